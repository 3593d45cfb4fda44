//! Makes typed sheets from the cells of a grid.

use std::sync::Arc;

use super::cell::Conversion;
use super::grid::Grid;
use super::layout::{self, Layout};
use super::profile::{Profile, Settled, one_sided};
use super::{FileError, Hints, Note, Sheet, SheetColumn, names, totals};

/// What to do with a column that has two readings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ambiguity {
    Ask,
    KeepText,
}

pub fn sheets(grid: Grid, hints: Hints, ambiguity: Ambiguity) -> Result<Vec<Sheet>, FileError> {
    let grid = Arc::new(grid);
    layout::tables(&grid)?.into_iter().map(|layout| sheet(&grid, layout, hints, ambiguity)).collect()
}

pub fn sheet(
    grid: &Arc<Grid>,
    layout: Layout,
    hints: Hints,
    ambiguity: Ambiguity,
) -> Result<Sheet, FileError> {
    let Layout { headings, mut rows, mut left_out, notes: layout_notes } = layout;
    let mut profiles = vec![Profile::default(); grid.width()];
    count(&mut profiles, grid, &rows, 1);
    let known = Hints {
        day_first: hints.day_first.or(agreed(profiles.iter().map(Profile::day_first))),
        decimal_comma: hints.decimal_comma.or(agreed(profiles.iter().map(Profile::decimal_comma))),
    };

    let mark = |profile: &Profile| {
        let decimal_comma = profile.likely_decimal_comma(known, grid.is_comma_separated);
        profile.is_mostly_numbers().then_some(decimal_comma.unwrap_or_default())
    };
    let marks: Vec<_> = profiles.iter().map(mark).collect();
    let totals = totals::find(grid, &rows, &marks, &always_filled(grid, &rows));
    count(&mut profiles, grid, &totals.rows, -1);
    rows.retain(|row| totals.rows.binary_search(row).is_err());
    left_out.total_rows = totals.rows.len();
    let mut notes = [totals.notes, layout_notes].concat();

    let used: Vec<_> =
        (0..grid.width()).filter(|at| !headings[*at].is_empty() || !profiles[*at].is_empty()).collect();
    if used.windows(4).any(|four| four[2] > four[1] + 1) {
        notes.push(Note::SideBySide);
    }
    let names = names::column_names(used.iter().map(|at| headings[*at].as_str()));
    let (mut columns, mut conversions) = (Vec::new(), vec![None; grid.width()]);
    for (at, name) in used.into_iter().zip(names) {
        let settled = match profiles[at].settle(&name, known, hints, grid.is_comma_separated) {
            Err(_) if ambiguity == Ambiguity::KeepText => Settled {
                conversion: Conversion::default(),
                unit: None,
                notes: vec![Note::TwoReadings { column: name.clone() }],
            },
            settled => settled?,
        };
        notes.extend(settled.notes);
        conversions[at] = Some(settled.conversion);
        let (heading, unit) = (headings[at].clone(), settled.unit.map(Into::into));
        columns.push(SheetColumn { name, heading, kind: settled.conversion.kind, unit });
    }
    notes.extend(grid.notes.iter().cloned());
    Ok(Sheet { name: grid.name.clone(), columns, left_out, notes, grid: grid.clone(), rows, conversions })
}

fn count<'a>(profiles: &mut [Profile<'a>], grid: &'a Grid, rows: &[u32], weight: isize) {
    for row in rows {
        for (profile, text) in profiles.iter_mut().zip(grid.cells(*row as usize)) {
            profile.count(text, weight);
        }
    }
}

/// What the columns that have an answer agree on.
fn agreed(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut counts = [0, 0];
    answers.flatten().for_each(|answer| counts[usize::from(answer)] += 1);
    one_sided(counts)
}

/// The columns that the rows nearly always fill, so that a gap in one marks a row as different.
fn always_filled(grid: &Grid, rows: &[u32]) -> Vec<bool> {
    let is_plain = |row: &&u32| !grid.cells(**row as usize).any(totals::is_label);
    let sample: Vec<_> = rows[..rows.len().saturating_sub(1)].iter().take(500).filter(is_plain).collect();
    let mut filled = vec![0; grid.width()];
    for row in &sample {
        for (count, text) in filled.iter_mut().zip(grid.cells(**row as usize)) {
            *count += usize::from(!text.is_empty());
        }
    }
    filled.into_iter().map(|count| count > 0 && 4 * count >= 3 * sample.len()).collect()
}
