//! A two-way result as a grid: one key down the side, the other across the top.

use std::collections::HashMap;

use itertools::Itertools;

use super::column::{ColumnFormat, DASH};
use super::number::Digits;
use super::text_table::{TextTable, cells, one_line};
use crate::domain::heading::in_sentence;
use crate::domain::{ColumnRole, Table, TwoWay, Value};
use crate::{locale, say};

/// This is a year of months, and the month that a cohort starts in.
const MAX_ACROSS: usize = 13;

pub(super) fn pivoted(table: &Table) -> Option<TextTable> {
    let TwoWay { down, across, figure, beside, is_cohort } = table.two_way()?;
    let (downs, mut acrosses) = (first_rows(table, down), first_rows(table, across));
    let whole = acrosses.len() <= MAX_ACROSS;
    if !whole && !is_cohort {
        return None;
    }
    let all = acrosses.len();
    acrosses.truncate(MAX_ACROSS);
    let written = |column| cells(table, column, &ColumnFormat::new(table, column, Digits::Readable));
    let (figures, tops) = (written(figure), written(across));
    let sides = [down].into_iter().chain(beside).collect_vec();
    let side_cells = sides.iter().map(|&column| written(column)).collect_vec();
    let key = |of_down: usize, of_across: usize| {
        (table.rows[of_down][down].as_text(), table.rows[of_across][across].as_text())
    };
    let row_of: HashMap<_, _> = (0..table.rows.len()).map(|row| (key(row, row), row)).collect();
    let line = |&row: &usize| {
        let cell = |&top: &usize| row_of.get(&key(row, top)).map_or(DASH.into(), |&at| figures[at].clone());
        side_cells.iter().map(|cells| cells[row].clone()).chain(acrosses.iter().map(cell)).collect()
    };
    let top = |row: usize| match table.role(across) {
        // A bare `2` says nothing, except as a cohort's age, where there are too many to name each.
        ColumnRole::Code if !is_cohort => {
            one_line(&format!("{} {}", table.heading(across).trim_end_matches(" ID"), tops[row]))
        }
        ColumnRole::Label if !tops[row].contains(char::is_uppercase) => {
            locale::capitalised(&tops[row].replace('_', " "))
        }
        _ => tops[row].clone(),
    };
    let headers = sides.iter().map(|&column| one_line(&table.heading(column)));
    let keys = locale::all_of([down, across].map(|column| in_sentence(&table.heading(column))));
    let cut = (!whole).then(|| say!("layout-first-columns", shown = MAX_ACROSS, total = all));
    let legend =
        [say!("layout-by", figure = table.heading(figure), keys = keys)].into_iter().chain(cut).join(" · ");
    Some(TextTable {
        headers: headers.chain(acrosses.iter().map(|&row| top(row))).collect(),
        measures: (0..sides.len() + acrosses.len()).map(|column| column > 0).collect(),
        rows: downs.iter().map(line).collect(),
        legend: Some(one_line(&legend)),
        total_rows: Some(downs.len() as u64),
        fetched_rows: downs.len(),
        keeps_newest: table.periods(down).is_some(),
        has_every_column: whole && table.columns.len() == sides.len() + 2,
    })
}

/// The first row of each value in a column. Periods and numbers come in their own order.
fn first_rows(table: &Table, column: usize) -> Vec<usize> {
    let firsts = table.reading_order().into_iter().unique_by(|&row| table.rows[row][column].as_text());
    let places = match (table.periods(column), table.places_in_cycle(column)) {
        (Some(periods), _) => periods.positions,
        (_, Some(places)) if table.is_year_on_year(column) => {
            places.into_iter().map(|it| Some(it.into())).collect()
        }
        _ if table.holds_period_codes(column) => {
            return firsts.sorted_by_key(|&row| table.rows[row][column].as_text()).collect();
        }
        _ => table.values(column).map(Value::as_f64).collect(),
    };
    let place = |row: usize| places[row].unwrap_or(f64::INFINITY);
    firsts.sorted_by(|&one, &other| place(one).total_cmp(&place(other))).collect()
}
