//! The ways that SQL writes a period.

use chrono::{Datelike, Days, NaiveDate, NaiveDateTime, Weekday};
use itertools::Itertools;

use crate::domain::meaning::has;
use crate::domain::{Column, ColumnType, Grain, Table, Value};

/// A pattern that a table's own reading lacks, what completes it to a time, and the pattern that replaces it.
const OTHER_PATTERNS: [(&str, &str, &str); 8] = [
    ("%Y/%m %d %R", " 1 0:0", "%Y-%m"),
    ("%Y.%m %d %R", " 1 0:0", "%Y-%m"),
    ("%m/%Y %d %R", " 1 0:0", "%Y-%m"),
    ("%Y%m%d %R", " 0:0", "%Y-%m-%d"),
    ("%Y%m %d %R", " 1 0:0", "%Y-%m"),
    ("%Y/%m/%d %R", " 0:0", "%Y-%m-%d"),
    ("%Y-%m-%d %R", ":0", "%Y-%m-%d %R"),
    ("%Y-%m-%dT%R", ":0", "%Y-%m-%d %R"),
];
/// Longer ones come first, as a cell need only begin with one.
const PATTERNS: &str = "%Y-%m-%d %H|%Y-%m-%dT%H|%Y-%m-%d|%Y-%m|%Y-Q%q|%Y Q%q|%YQ%q|%B %Y|%b %Y|%Y";

/// Rewrites a column of periods that [`Table::periods`] cannot read, such as `2026-W09`, as one that it can.
pub fn standardise(table: &mut Table, column: usize, sql: &str) {
    let own = &table.columns[column];
    let are_weeks = own.derivation.grain == Some(Grain::Week)
        || has(&own.name, "week wk yearweek")
        || table.values(column).any(|cell| cell.as_text().contains('W'));
    let read = |cell: &Value| match cell.as_text() {
        _ if cell.is_null() => Some(Value::Null),
        text if are_weeks => week(&text, sql).map(|monday| Value::Text(monday.to_string())),
        text => other(&text).map(Value::Text),
    };
    let Some(cells) = table.values(column).map(read).collect::<Option<Vec<_>>>().filter(|_| !own.is_fiscal())
    else {
        return;
    };
    let unit = if are_weeks { "week" } else { "" }.into();
    table.columns[column] = Column { unit, ..Column::new(&own.name, ColumnType::Text) };
    table.rows.iter_mut().zip(cells).for_each(|(row, cell)| row[column] = cell);
}

fn other(text: &str) -> Option<String> {
    if let Some((quarter @ ("Q1" | "Q2" | "Q3" | "Q4"), year)) = text.split([' ', '-']).collect_tuple() {
        return Some(format!("{year}-{quarter}"));
    }
    // Six digits would also read as a day, such as 2026-1-2.
    let patterns =
        OTHER_PATTERNS.iter().filter(|(pattern, ..)| text.len() == 8 || !pattern.starts_with("%Y%m%d"));
    patterns.filter(|_| text.len() >= 6).find_map(|(pattern, rest, standard)| {
        let time = NaiveDateTime::parse_from_str(&format!("{text}{rest}"), pattern).ok()?;
        (1800..=2200).contains(&time.year()).then(|| time.format(standard).to_string())
    })
}

/// The first day of a numbered week. The number is ISO's, unless the SQL counts from the first Monday or Sunday.
fn week(text: &str, sql: &str) -> Option<NaiveDate> {
    let (year, number) = text.split_at_checked(4)?;
    let (year, number): (i32, u32) =
        (year.parse().ok()?, number.trim_start_matches(['-', ' ', 'W']).parse().ok()?);
    let sql = sql.to_lowercase();
    let first_day = match () {
        () if sql.contains("strftime") && sql.contains("%w") => Weekday::Mon,
        () if sql.contains("strftime") && sql.contains("%u") => Weekday::Sun,
        () if ["%v", "iw", "iso"].iter().any(|it| sql.contains(it)) || text.contains('W') => {
            return NaiveDate::from_isoywd_opt(year, number, Weekday::Mon);
        }
        () => return None,
    };
    let first = NaiveDate::from_weekday_of_month_opt(year, 1, first_day, 1).filter(|_| number <= 53)?;
    first.checked_add_days(Days::new(7 * u64::from(number)))?.checked_sub_days(Days::new(7))
}

/// A cell for `time`, written as the `known` cells are.
pub fn like(known: &[(NaiveDateTime, &Value)], time: NaiveDateTime) -> Value {
    let Some((last_time, Value::Text(last))) = known.last() else { return i64::from(time.year()).into() };
    let fits = |pattern: &&str| {
        let mut latest = known.iter().rev().take(24);
        latest.all(|(time, cell)| cell.as_text().starts_with(&time.format(pattern).to_string()))
    };
    Value::Text(match PATTERNS.split('|').find(fits) {
        Some(pattern) => {
            format!("{}{}", time.format(pattern), &last[last_time.format(pattern).to_string().len()..])
        }
        None => time.date().to_string(),
    })
}
