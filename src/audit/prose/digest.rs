//! Describes a result to the model that comments on it, so that it need do no arithmetic.

use itertools::Itertools;

use super::sheet::{Axis, Measure, Sheet};
use crate::domain::Value;
use crate::render::number;

const LONGEST_CELL: usize = 60;
const GROUPS_LISTED: usize = 8;
const LEFT_OUT_LINE: usize = 40;

pub fn describe(sheet: &Sheet, budget: usize) -> String {
    let shown = sheet.table.rows.len() as u64;
    let size = match (sheet.is_cut, sheet.whole_rows) {
        (false, _) => number::rows(shown),
        (true, whole) => format!(
            "only {} of {} rows. Totals and shares below are of these rows, not of the whole; say so if you use one",
            number::count(shown),
            whole.map_or("more".into(), number::count)
        ),
    };
    let mut text = String::new();
    let mut add = |line: String, limit: usize| {
        let fits = text.len() + line.len() < limit;
        if fits {
            text += &format!("{line}\n");
        }
        fits
    };
    add(format!("## {} ({size})", clip(&sheet.title, 200)), budget);
    let summaries =
        sheet.measures.iter().filter(|_| shown > 1).map(|measure| summary(sheet, measure)).collect_vec();
    // The first line of every measure comes before the second of any.
    for depth in 0..summaries.iter().map(Vec::len).max().unwrap_or(0) {
        for line in summaries.iter().filter_map(|lines| lines.get(depth)) {
            add(line.clone(), budget * 2 / 3);
        }
    }
    add(sheet.table.columns.iter().map(|column| clip(&column.name, LONGEST_CELL)).join(" | "), budget);
    text.clone() + &rows(sheet, budget.saturating_sub(text.len()))
}

/// As many rows as fit: from the top, and for a series in time also from the end.
fn rows(sheet: &Sheet, budget: usize) -> String {
    let all = sheet.rows();
    let is_series = sheet.time_axes().next().is_some();
    let shared = sheet.measures.iter().find(|it| it.additive && it.cells(&all).all(|cell| cell >= 0.0));
    let shared = shared
        .filter(|_| all.len() > 1)
        .and_then(|measure| Some((measure, measure.sum(&all).filter(|&sum| sum > 0.0)?)));
    let line = |row: usize| {
        let share = shared.and_then(|(measure, total)| {
            Some(format!(
                " ({:.1}% of {})",
                measure.values[row]? / total * 100.0,
                clip(&measure.name, LONGEST_CELL)
            ))
        });
        format!(
            "{}{}\n",
            sheet.table.rows[row].iter().map(cell).join(" | "),
            share.filter(|_| !is_series).unwrap_or_default()
        )
    };
    let (mut head, mut tail, mut used) = (Vec::new(), Vec::new(), LEFT_OUT_LINE);
    while head.len() + tail.len() < all.len() {
        let from_end = is_series && tail.len() < head.len();
        let next = line(if from_end { all.len() - 1 - tail.len() } else { head.len() });
        used += next.len();
        if used > budget {
            let left_out =
                format!("… {} not listed\n", number::rows((all.len() - head.len() - tail.len()) as u64));
            head.extend((left_out.len() <= budget).then_some(left_out));
            break;
        }
        if from_end { tail.push(next) } else { head.push(next) }
    }
    head.into_iter().chain(tail.into_iter().rev()).collect()
}

fn summary(sheet: &Sheet, measure: &Measure) -> Vec<String> {
    let (all, name) = (sheet.rows(), clip(&measure.name, LONGEST_CELL));
    let cells = all.iter().filter_map(|&row| Some((row, measure.values[row]?)));
    let Some((least, most)) = cells.minmax_by(|one, other| one.1.total_cmp(&other.1)).into_option() else {
        return Vec::new();
    };
    let extreme = |(row, value): (usize, f64)| {
        let ties = measure.cells(&all).filter(|&cell| cell == value).count();
        let columns = sheet.axes.iter().map(|axis| axis.column).dedup().take(3);
        let label = columns.map(|column| cell(&sheet.table.rows[row][column])).join(", ");
        format!("{} ({})", figure(value), if ties > 1 { format!("{ties} rows tie") } else { label })
    };
    let total = measure.sum(&all).filter(|_| measure.additive).map(|sum| format!("total {}, ", figure(sum)));
    let mean = measure.mean(&all).map(figure).unwrap_or_default();
    let mut lines = vec![format!(
        "{name}: {}average {mean}, highest {}, lowest {}",
        total.unwrap_or_default(),
        extreme(most),
        extreme(least)
    )];
    let time = sheet.time_axes().next();
    lines.extend(
        time.and_then(|axis| trend(sheet, measure, axis)).map(|trend| format!("{name} over time: {trend}")),
    );
    for axis in
        sheet.axes.iter().filter(|axis| measure.additive && (2..all.len()).contains(&axis.groups.len()))
    {
        let mut series = sheet.series(measure, axis, None);
        if !axis.is_time {
            series.sort_by(|one, other| other.1.total_cmp(&one.1));
            lines.extend(time.and_then(|time| contributors(sheet, measure, time, axis)));
        } else if series.len() > GROUPS_LISTED {
            continue;
        }
        let listed = series
            .iter()
            .take(GROUPS_LISTED)
            .map(|&(group, sum)| format!("{} {}", label(sheet, group), figure(sum)));
        lines.push(format!("{name} by {}: {}", clip(&axis.name, LONGEST_CELL), listed.format("; ")));
    }
    if time.is_none() && measure.additive && all.len() > 4 && least.1 >= 0.0 && most.1 > 0.0 {
        let top: f64 = measure.cells(&all).sorted_by(|one, other| other.total_cmp(one)).take(3).sum();
        lines.extend(
            measure
                .sum(&all)
                .map(|sum| format!("{name} of the top 3 rows: {} ({:.1}%)", figure(top), top / sum * 100.0)),
        );
    }
    lines
}

fn trend(sheet: &Sheet, measure: &Measure, axis: &Axis) -> Option<String> {
    let series = sheet.series(measure, axis, None);
    let step = |(from, to): (&(usize, f64), &(usize, f64))| {
        let percent =
            if from.1 > 0.0 { format!(", {:+.1}%", (to.1 - from.1) / from.1 * 100.0) } else { String::new() };
        let (start, end) = (label(sheet, from.0), label(sheet, to.0));
        format!("{start} {} to {end} {} ({}{percent})", figure(from.1), figure(to.1), signed(to.1 - from.1))
    };
    let steps = series.iter().tuple_windows::<(_, _)>();
    let (fall, rise) = steps
        .clone()
        .minmax_by(|one, other| (one.1.1 - one.0.1).total_cmp(&(other.1.1 - other.0.1)))
        .into_option()?;
    let mut parts = vec![step((series.first()?, series.last()?))];
    if series.len() > 2 {
        parts.extend(steps.last().map(|latest| format!("latest step {}", step(latest))));
        parts.extend((rise.1.1 > rise.0.1).then(|| format!("largest rise {}", step(rise))));
        parts.extend((fall.1.1 < fall.0.1).then(|| format!("largest fall {}", step(fall))));
    }
    Some(parts.join("; "))
}

/// Which labels moved most between the last two periods.
fn contributors(sheet: &Sheet, measure: &Measure, time: &Axis, axis: &Axis) -> Option<String> {
    let &[before, now] = time.groups.last_chunk()?;
    let sum = |group, period| measure.sum(&sheet.rows_in(group, Some(period))).unwrap_or(0.0);
    let changes = axis.groups.iter().map(|&group| (group, sum(group, now) - sum(group, before)));
    let largest = changes.sorted_by(|one, other| other.1.abs().total_cmp(&one.1.abs())).take(GROUPS_LISTED);
    let listed =
        largest.map(|(group, change)| format!("{} {}", label(sheet, group), signed(change))).join("; ");
    Some(format!(
        "Change in {} from {} to {}: {listed}",
        clip(&measure.name, LONGEST_CELL),
        label(sheet, before),
        label(sheet, now)
    ))
}

fn label(sheet: &Sheet, group: usize) -> String {
    clip(&sheet.groups[group].label, LONGEST_CELL)
}

fn figure(value: f64) -> String {
    Value::float(value).as_decimal().map_or_else(|| value.to_string(), |exact| number::readable(&exact))
}

fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, figure(value))
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Float(_) | Value::Decimal(_) => {
            value.as_decimal().map(|exact| number::readable(&exact)).unwrap_or_default()
        }
        _ => clip(&value.as_text(), LONGEST_CELL),
    }
}

/// On one line, so that a cell cannot pose as part of the description.
fn clip(text: &str, letters: usize) -> String {
    let kept = text
        .chars()
        .take(letters)
        .map(|letter| if letter.is_control() || letter == '|' { ' ' } else { letter });
    kept.chain(text.chars().nth(letters).map(|_| '…')).collect()
}
