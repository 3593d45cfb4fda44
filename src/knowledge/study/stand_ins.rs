//! Which numbers and dates stand in for a missing value.

use chrono::Datelike;
use itertools::Itertools;

use super::cells::{Cells, Entry};
use super::names;
use crate::domain::ColumnType;
use crate::knowledge::text::among;

/// These are real categories too, so they count only among numbers and dates.
const NOT_A_FIGURE: &str = "na n.a. none nil unknown unk tbd tba missing never pending x .";

pub fn mark(cells: &mut Cells) {
    let figures = cells.real().filter(|entry| entry.number.is_some() || entry.time.is_some()).count();
    if figures * 2 <= cells.real().count() {
        return;
    }
    let ordinary = cells.real().filter_map(|entry| entry.number).filter(|number| !is_round_stand_in(*number));
    let (others, low, high) =
        ordinary.fold((0, f64::MAX, f64::MIN), |(seen, low, high), n| (seen + 1, low.min(n), high.max(n)));
    let count_of =
        |wanted: f64| cells.real().find(|entry| entry.number == Some(wanted)).map_or(0, |e| e.count);
    let zero_is_unrated = names::has(&cells.name, names::RATING)
        && (3.0..=10.0).contains(&high)
        && count_of(0.0) > 2 * count_of(1.0).max(count_of(2.0)).max(2);
    let may_be_negative = names::has(&cells.name, names::QUANTITY);
    let is_price = names::has(&cells.name, names::MONEY) || cells.kind == ColumnType::Decimal;
    let is_key = names::identified(&cells.name).is_some();
    let is_historic =
        cells.real().filter_map(|entry| entry.time).any(|time| (1902..1970).contains(&time.year()));
    for entry in &mut cells.entries {
        entry.missing |= match (entry.number, entry.time) {
            (Some(0.0), _) => zero_is_unrated,
            (Some(-1.0), _) => others >= 2 && low >= 0.0 && !may_be_negative,
            (Some(number), _) if is_round_stand_in(number) && others >= 2 => {
                let stands_out = number.abs() > 3.0 * high.abs().max(low.abs());
                number < 0.0 && (low >= 0.0 && !is_price || stands_out)
                    || stands_out && entry.count >= 3 && !is_key && (!is_price || number > 9_000.0)
            }
            (Some(_), _) => false,
            (_, Some(time)) => match (time.year(), time.month(), time.day()) {
                (2900.., ..) | (..=1, ..) | (2099 | 2100 | 2199, 12, 31) | (2099 | 2100, 1, 1) => true,
                (1753 | 1800 | 1900 | 1901, 1, 1) | (1899, 12, 30 | 31) => entry.count > 1 || !is_historic,
                (1970, 1, 1) => entry.count > 5 || !is_historic,
                _ => false,
            },
            _ => among(NOT_A_FIGURE, &entry.value.as_text().trim().to_lowercase()),
        };
        if entry.missing {
            (entry.number, entry.time) = (None, None);
        }
    }
    if !is_key {
        mark_far_extremes(cells, is_price);
    }
}

/// A least or greatest value that many rows share, further from the others than they are spread.
fn mark_far_extremes(cells: &mut Cells, is_price: bool) {
    let position = |entry: &Entry| entry.number.or(entry.time.map(|time| time.and_utc().timestamp() as f64));
    let positions = || cells.real().filter_map(position);
    let Some((least, most)) = positions().minmax().into_option().filter(|_| positions().nth(30).is_some())
    else {
        return;
    };
    let inner = positions().filter(|at| least < *at && *at < most).minmax().into_option();
    let Some((low, high)) = inner else { return };
    let usual = cells.real_rows() / cells.real().count();
    for entry in cells.entries.iter_mut().filter(|entry| entry.count as usize >= 5.max(3 * usual)) {
        let is_far = position(entry).is_some_and(|at| (low - at).max(at - high) > 1.5 * (high - low));
        // Something can be free, or very dear.
        if is_far && !entry.number.is_some_and(|number| is_price && number >= 0.0) {
            (entry.missing, entry.number, entry.time) = (true, None, None);
        }
    }
}

/// -1, and runs of nines.
fn is_round_stand_in(number: f64) -> bool {
    let digits = (number.abs() + 1.0).log10().round();
    let short_of_power = 10_f64.powf(digits) - number.abs();
    number == -1.0
        || number == -9.0
        || digits >= 2.0 && [1.0, 0.1, 0.01].iter().any(|by| (short_of_power - by).abs() < 1e-6)
}
