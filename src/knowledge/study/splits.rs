//! Measures whose size or sign depends on a category, or changed one day.

use itertools::Itertools;

use super::cells::{Cells, median};
use super::{Subject, columns, names};
use crate::domain::Value;
use crate::domain::profile::{Split, SplitKind};
use crate::knowledge::text::fold;

const MOST_CATEGORIES: usize = 16;
const LEAST_GROUP: usize = 8;

pub fn find(subject: &Subject<'_>) -> Vec<Split> {
    let measures: Vec<&Cells> = subject.measures().collect();
    let is_category = |cells: &&Cells| {
        (2..=MOST_CATEGORIES).contains(&cells.entries.len())
            && !cells.is_time()
            && cells.real().all(|entry| entry.number.is_none_or(|number| number.fract() == 0.0))
            && (subject.parent(&cells.name).is_none() || is_unit(&cells.name))
            && measures.iter().all(|measure| measure.name != cells.name)
            && cells.entries.iter().all(|entry| columns::is_showable(&entry.value))
    };
    let categories: Vec<&Cells> = subject.ordinary().filter(is_category).take(12).collect();
    let dated = subject.profile.dated_by.as_deref().and_then(|name| subject.rows.column(name));
    let mut found = Vec::new();
    for measure in &measures {
        let splits = categories.iter().filter_map(|category| by_category(measure, category));
        found
            .extend(splits.sorted_by(|one, other| other.0.total_cmp(&one.0)).take(2).map(|(_, split)| split));
        found.extend(dated.and_then(|dated| by_date(measure, dated)));
    }
    found
}

fn is_unit(name: &str) -> bool {
    names::has(name, names::CURRENCY)
        || names::has(name, names::UNIT) && !names::has(name, "business org price cost")
}

/// The split, and how striking it is.
fn by_category(measure: &Cells, category: &Cells) -> Option<(f64, Split)> {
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
    let is_currency = names::has(&category.name, names::CURRENCY);
    let several_units = !groups.iter().map(|(value, ..)| fold(&value.as_text())).all_equal();
    let (kind, strength) =
        if share(lows, &|number| number < 0.0) > 0.9 && share(highs, &|number| number > 0.0) > 0.9 {
            (SplitKind::Sign, 1e9)
        } else if is_unit(&category.name)
            && several_units
            && (is_currency == names::has(&measure.name, names::MONEY) || apart > 1.5)
        {
            (SplitKind::Unit, 1e10)
        } else if apart >= 20.0 && separation > 0.7
            || apart >= 1.55 && separation > 0.8 && lows.len().min(highs.len()) >= 30
        {
            (SplitKind::Size, apart)
        } else {
            return None;
        };
    let medians = groups.iter().map(|(value, middle, _)| ((*value).clone(), *middle)).collect();
    Some((strength, Split { measure: measure.name.clone(), by: category.name.clone(), kind, medians }))
}

fn by_date(measure: &Cells, dated: &Cells) -> Option<Split> {
    const WINDOW: usize = 25;
    let points =
        (0..dated.codes.len()).filter_map(|row| Some((dated.at(row).time?, measure.at(row).number?.abs())));
    let (times, sizes): (Vec<_>, Vec<f64>) =
        points.filter(|(_, size)| *size > 0.0).sorted_by_key(|(time, _)| *time).unzip();
    if sizes.len() < 4 * WINDOW {
        return None;
    }
    let middle = |part: &[f64]| median(&mut part.to_vec());
    let is_jump = |one: f64, other: f64| (one / other).max(other / one) >= 15.0;
    let (early, late) = (middle(&sizes[..WINDOW]), middle(&sizes[sizes.len() - WINDOW..]));
    if !is_jump(early, late) {
        return None;
    }
    let is_late = |size: f64| (size > (early * late).sqrt()) == (late > early);
    // The cut that leaves the fewest values on the wrong side.
    let lead = sizes.iter().scan(0_i64, |lead, size| {
        *lead += if is_late(*size) { -1 } else { 1 };
        Some(*lead)
    });
    let cut = lead.position_max()? + 1;
    let (before, after) = (sizes.get(cut.checked_sub(WINDOW / 2)?..cut)?, sizes.get(cut..cut + WINDOW / 2)?);
    let medians = [middle(&sizes[..cut]), middle(&sizes[cut..])];
    // Steady growth has no step in it.
    (is_jump(middle(before), middle(after)) && is_jump(medians[0], medians[1])).then(|| Split {
        measure: measure.name.clone(),
        by: dated.name.clone(),
        kind: SplitKind::Since(times[cut].date()),
        medians: vec![("before".into(), medians[0]), ("since".into(), medians[1])],
    })
}
