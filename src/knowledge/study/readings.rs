//! What each value of a column stands for, which only the whole column can settle.

use std::collections::HashMap;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};

use super::cells::{Cells, Entry};
use super::{names, shapes};
use crate::domain::profile::Shape;
use crate::domain::{ColumnType, Value};
use crate::knowledge::text::among;

const NEVER_A_VALUE: &str = "n/a #n/a null (null) \\n - -- --- ? ?? undefined nan infinity -infinity";
/// These are real categories too, so they count only among numbers and dates.
const NOT_A_FIGURE: &str = "na n.a. none nil unknown unk tbd tba missing never pending x .";

pub fn read(cells: &mut Cells) {
    let mut votes: HashMap<char, i64> = HashMap::new();
    for entry in &cells.entries {
        if let Value::Text(text) = &entry.value
            && let Some((mark, day_first)) = shapes::day_order(text)
        {
            *votes.entry(mark).or_default() += if day_first { 1 } else { -1 };
        }
    }
    let mut shapes: Vec<Shape> = cells
        .entries
        .iter_mut()
        .map(|entry| read_alone(entry, |mark| votes.get(&mark).map(|n| *n > 0)))
        .collect();
    if names::has(&cells.name, "zip zipcode postal postcode") {
        for (entry, shape) in
            cells.entries.iter_mut().zip(&mut shapes).filter(|(entry, _)| !entry.value.is_number())
        {
            (entry.number, entry.time, *shape) = (None, None, Shape::Text);
        }
    }
    read_numbers_as_times(cells, &mut shapes);
    let mut places: HashMap<Shape, u32> = HashMap::new();
    for (entry, shape) in cells.entries.iter_mut().zip(shapes) {
        entry.shape = *places.entry(shape).or_insert_with_key(|shape| {
            cells.shapes.push(shape.clone());
            cells.shapes.len() as u32 - 1
        });
    }
    mark_placeholders(cells);
}

fn read_alone(entry: &mut Entry, day_first: impl Fn(char) -> Option<bool>) -> Shape {
    let Value::Text(whole) = &entry.value else {
        entry.number = entry.value.as_f64();
        return if entry.number.is_some() { Shape::Number } else { Shape::Text };
    };
    let text = whole.trim();
    if text.is_empty()
        || text.starts_with("0000-00")
        || text.len() < 10 && among(NEVER_A_VALUE, &text.to_lowercase())
    {
        entry.missing = true;
        Shape::Text
    } else if text.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() {
        Shape::Json
    } else if let Some((pattern, time)) = shapes::date(text, day_first) {
        entry.time = Some(time);
        Shape::Date(pattern)
    } else if let Some((pattern, number)) = shapes::number(text) {
        entry.number = Some(number);
        pattern.map_or(Shape::NumberAsText, Shape::DecoratedNumber)
    } else {
        shapes::code(text).map_or(Shape::Text, Shape::Code)
    }
}

fn as_time(number: f64, is_named: bool) -> Option<(Shape, NaiveDateTime)> {
    let since_1970 = |seconds: f64| DateTime::from_timestamp(seconds as i64, 0).map(|time| time.naive_utc());
    let epochs = if is_named { 1e8..3e11 } else { 1.2e9..2e9 };
    let per_second = [1_000_000_000, 1_000_000, 1_000, 1].into_iter().find(|scale| {
        epochs.contains(&(number / *scale as f64)) && (*scale == 1 || number / *scale as f64 >= 3e8)
    });
    let (pattern, time) = match number {
        _ if let Some(scale) = per_second => {
            return Some((Shape::Epoch(scale), since_1970(number / scale as f64)?));
        }
        19_000_101.0..=21_001_231.0 | 99_991_231.0 if number.fract() == 0.0 => {
            let digits = number as u32;
            let day = NaiveDate::from_ymd_opt(digits as i32 / 10_000, digits / 100 % 100, digits % 100)?;
            ("YYYYMMDD", day.and_time(NaiveTime::MIN))
        }
        2_440_000.0..2_480_000.0 if is_named => {
            ("Julian day", since_1970((number - 2_440_587.5) * 86_400.0)?)
        }
        36_500.0..50_000.0 if is_named => {
            ("days since 1899-12-30", since_1970((number - 25_569.0) * 86_400.0)?)
        }
        _ => return None,
    };
    Some((Shape::Date(pattern.into()), time))
}

fn read_numbers_as_times(cells: &mut Cells, shapes: &mut [Shape]) {
    let is_named = names::is_time(&cells.name) || cells.entries.iter().any(|entry| entry.time.is_some());
    if !is_named && (names::identified(&cells.name).is_some() || names::has(&cells.name, names::MONEY)) {
        return;
    }
    let numbers = cells.entries.iter().filter_map(|entry| entry.number).filter(|number| *number > 0.0);
    let (all, times) = numbers.fold((0, 0), |(all, times), number| {
        (all + 1, times + usize::from(number > 3e4 && as_time(number, is_named).is_some()))
    });
    if times < if is_named { 1 } else { 10 } || times * 20 < all * 19 {
        return;
    }
    for (entry, shape) in cells.entries.iter_mut().zip(shapes) {
        match entry.number.take().map(|number| as_time(number, is_named)) {
            Some(Some((found, time))) => (*shape, entry.time) = (found, Some(time)),
            Some(None) => entry.missing = true,
            None => {}
        }
    }
}

fn mark_placeholders(cells: &mut Cells) {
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
}

/// -1, and runs of nines.
fn is_round_stand_in(number: f64) -> bool {
    let digits = (number.abs() + 1.0).log10().round();
    let short_of_power = 10_f64.powf(digits) - number.abs();
    number == -1.0
        || number == -9.0
        || digits >= 2.0 && [1.0, 0.1, 0.01].iter().any(|by| (short_of_power - by).abs() < 1e-6)
}
