//! Measures whose size or sign depends on a category, or changed one day.

use itertools::Itertools;

use super::cells::{Cells, median};
use super::{Subject, names, units};
use crate::domain::Value;
use crate::domain::profile::{Split, SplitKind};
use crate::knowledge::text::fold;

const MOST_CATEGORIES: usize = 30;
/// With more categories than this, only signs and units are worth listing.
const FEW_CATEGORIES: usize = 8;
const LEAST_GROUP: usize = 8;
/// These sort things, whose sizes differ whatever they are measured in.
const SORTS: &str = "type kind class category species breed mode service size model sex gender";

pub fn find(subject: &Subject<'_>) -> Vec<Split> {
    let measures: Vec<&Cells> = subject.measures().collect();
    // A column of a few small numbers may be a measure, or a code.
    let is_category = |cells: &&Cells| {
        let is_measure = measures.iter().any(|measure| measure.name == cells.name);
        cells.is_category(MOST_CATEGORIES)
            && (!is_measure || names::has(&cells.name, "type kind status source"))
    };
    let categories = subject.ordinary().filter(is_category).sorted_by_key(|cells| cells.entries.len());
    let categories: Vec<&Cells> = categories.take(12).collect();
    let dated = subject.profile.dated_by.as_deref().and_then(|name| subject.rows.column(name));
    let mut found = Vec::new();
    for measure in &measures {
        let others = categories.iter().filter(|category| category.name != measure.name);
        let splits = others.filter_map(|category| by_category(measure, category, &measures));
        let splits = splits.sorted_by(|one, other| other.0.total_cmp(&one.0)).map(|(_, split)| split);
        let mut own: Vec<Split> = splits.take(2).collect();
        own.extend(dated.and_then(|dated| by_date(measure, dated)));
        if own.iter().any(|split| split.kind != SplitKind::Tendency) {
            own.retain(|split| split.kind != SplitKind::Tendency);
        } else if let Some(split) = two_sizes(measure) {
            own = vec![split];
        }
        found.extend(own);
    }
    found
}

fn split(measure: &Cells, by: &Cells, kind: SplitKind, medians: Vec<(Value, f64)>) -> Split {
    Split { measure: measure.name.clone(), by: by.name.clone(), kind, medians, boundary: None }
}

/// Small values and large ones, with an empty stretch between.
fn two_sizes(measure: &Cells) -> Option<Split> {
    let sizes: Vec<f64> = measure.figures().map(f64::abs).sorted_unstable_by(f64::total_cmp).collect();
    let margin = (sizes.len() / 50).max(2 * LEAST_GROUP);
    let gap = |cut: &usize| sizes[*cut] / sizes[cut - 1];
    let cut =
        (margin..sizes.len().checked_sub(margin)?).max_by(|one, other| gap(one).total_cmp(&gap(other)))?;
    let (small, large) = sizes.split_at(cut);
    let (low, high) = (small[cut / 2], large[large.len() / 2]);
    let is_varied = |part: &[f64]| part.iter().dedup().nth(3).is_some();
    (gap(&cut) >= 4.0 && high >= 30.0 * low && is_varied(small) && is_varied(large)).then(|| Split {
        boundary: Some(10_f64.powf((sizes[cut] * sizes[cut - 1]).sqrt().log10().round()))
            .filter(|round| sizes[cut - 1] < *round && *round <= sizes[cut])
            .or(Some((sizes[cut] * sizes[cut - 1]).sqrt())),
        ..split(measure, measure, SplitKind::Unexplained, vec![("small".into(), low), ("large".into(), high)])
    })
}

/// How far apart two levels are, if the medians, in order, stand at two that each span less than `spread`.
fn two_levels(medians: &[f64], spread: f64) -> Option<f64> {
    let cut = medians.windows(2).map(|two| two[1] / two[0]).position_max_by(f64::total_cmp)?;
    let (small, large) = medians.split_at(cut + 1);
    let is_level = |part: &[f64]| part[part.len() - 1] < spread * part[0];
    (is_level(small) && is_level(large)).then(|| large[large.len() / 2] / small[small.len() / 2])
}

fn is_conversion(measure: &Cells, medians: &[f64]) -> bool {
    two_levels(medians, 1.3).is_some_and(|apart| {
        units::conversions(&measure.name).iter().any(|factor| (apart / factor - 1.0).abs() < 0.1)
    })
}

fn is_leap(medians: &[f64]) -> bool {
    let sizes = medians.iter().map(|median| median.abs()).sorted_by(f64::total_cmp).collect_vec();
    two_levels(&sizes, if sizes.len() <= 3 { 15.0 } else { 2.5 }).is_some_and(|apart| apart >= 30.0)
}

/// The split, and how striking it is.
fn by_category(measure: &Cells, category: &Cells, measures: &[&Cells]) -> Option<(f64, Split)> {
    let mut groups: Vec<Vec<f64>> = vec![Vec::new(); category.entries.len()];
    for (row, code) in category.codes.iter().enumerate() {
        groups[*code as usize].extend(measure.at(row).number.filter(|number| *number != 0.0));
    }
    let mut groups: Vec<(&Value, f64, Vec<f64>)> = (category.entries.iter().zip(groups))
        .filter(|(_, numbers)| numbers.len() >= LEAST_GROUP)
        .map(|(entry, mut numbers)| (&entry.value, median(&mut numbers), numbers))
        .collect();
    groups.sort_by(|one, other| one.1.total_cmp(&other.1));
    let [(_, low, lows), .., (_, high, highs)] = &groups[..] else { return None };
    let share = |numbers: &[f64], test: &dyn Fn(f64) -> bool| {
        numbers.iter().filter(|number| test(**number)).count() as f64 / numbers.len() as f64
    };
    let apart = (high / low).max(low / high);
    let between = (high * low).sqrt().copysign(*high);
    let separation = share(lows, &|number| number < between).min(share(highs, &|number| number > between));
    let several_units = !groups.iter().map(|(value, ..)| fold(&value.as_text())).all_equal();
    let top = |numbers: &[f64]| numbers.iter().copied().fold(f64::MIN, f64::max);
    let tops = groups.iter().map(|(value, _, numbers)| ((*value).clone(), top(numbers))).collect_vec();
    let least = lows.len().min(highs.len());
    let is_scales = names::has(&measure.name, names::RATING)
        && least >= 30
        && tops.iter().all(|(_, top)| [5.0, 7.0, 10.0, 100.0].contains(top))
        && !tops.iter().map(|(_, top)| top).all_equal();
    if is_scales {
        return Some((1e8, split(measure, category, SplitKind::Scale, tops)));
    }
    let middles = groups.iter().map(|(_, middle, _)| *middle).collect_vec();
    let is_count = names::has(&measure.name, names::QUANTITY) || names::has(&measure.name, "bytes");
    let (kind, strength) = match () {
        () if share(lows, &|number| number < 0.0) > 0.9 && share(highs, &|number| number > 0.0) > 0.9 => {
            (SplitKind::Sign, 1e9)
        }
        () if several_units && units::is_named_by(measure, category, measures, apart > 1.5) => {
            (SplitKind::Unit, 1e10)
        }
        () if least >= 30 && !names::has(&category.name, SORTS) && is_conversion(measure, &middles) => {
            (SplitKind::Conversion, 1e7 / groups.len() as f64)
        }
        () if separation > 0.9 && !is_count && is_leap(&middles) => {
            (SplitKind::Size, 1e6 / groups.len() as f64)
        }
        () if groups.len() <= FEW_CATEGORIES
            && least >= 20
            && apart >= 1.5
            && (separation >= 0.6 || least >= 100) =>
        {
            (SplitKind::Tendency, separation)
        }
        () => return None,
    };
    let medians = groups.iter().map(|(value, middle, _)| ((*value).clone(), *middle)).collect();
    Some((strength, split(measure, category, kind, medians)))
}

fn by_date(measure: &Cells, dated: &Cells) -> Option<Split> {
    let points =
        (0..dated.codes.len()).filter_map(|row| Some((dated.at(row).time?, measure.at(row).number?.abs())));
    let (times, sizes): (Vec<_>, Vec<f64>) =
        points.filter(|(_, size)| *size > 0.0).sorted_by_key(|(time, _)| *time).unzip();
    // A physical quantity's units can be close together, which takes more rows to see.
    let is_physical = !units::conversions(&measure.name).is_empty() && sizes.len() >= 800;
    let (window, least_jump) = if is_physical { (100, 1.45) } else { (25, 15.0) };
    if sizes.len() < 4 * window {
        return None;
    }
    let middle = |part: &[f64]| median(&mut part.to_vec());
    let apart = |one: f64, other: f64| (one / other).max(other / one);
    let (early, late) = (middle(&sizes[..window]), middle(&sizes[sizes.len() - window..]));
    if apart(early, late) < least_jump {
        return None;
    }
    let is_late = |size: f64| (size > (early * late).sqrt()) == (late > early);
    // The cut that leaves the fewest values on the wrong side.
    let lead = sizes.iter().scan(0_i64, |lead, size| {
        *lead += if is_late(*size) { -1 } else { 1 };
        Some(*lead)
    });
    let cut = lead.position_max()? + 1;
    let (before, after) = (sizes.get(cut.checked_sub(window / 2)?..cut)?, sizes.get(cut..cut + window / 2)?);
    let misplaced =
        sizes.iter().enumerate().filter(|(place, size)| is_late(**size) != (*place >= cut)).count();
    if !is_physical && misplaced * 4 > cut.min(sizes.len() - cut) {
        return None;
    }
    let (earlier, later) = (middle(&sizes[..cut]), middle(&sizes[cut..]));
    // Steady growth has no step in it.
    let is_step = apart(middle(before), middle(after)) >= least_jump;
    let is_unit = apart(earlier, later) >= 15.0
        || is_physical && is_conversion(measure, &[earlier.min(later), earlier.max(later)]);
    let medians = vec![("before".into(), earlier), ("since".into(), later)];
    (is_step && is_unit).then(|| Split {
        boundary: two_sizes(measure).and_then(|split| split.boundary),
        ..split(measure, dated, SplitKind::Since(times[cut].date()), medians)
    })
}
