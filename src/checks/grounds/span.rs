//! The stretch of time that conditions on one date column let through.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::calendar::{Calendar, Constant, Unit, iso_layout, truncation, year_of};
use crate::checks::analysis::{Analysis, Stored};
use crate::domain::ColumnType;
use crate::sql::resolve::{Comparison, ExprId, Kind};
use crate::{locale, say};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    from: Option<NaiveDateTime>,
    /// The first moment that is left out.
    pub until: Option<NaiveDateTime>,
}

/// What a condition compares of a date.
#[derive(Clone, Copy)]
pub enum Part {
    Moment,
    /// The start of its period.
    Start(Unit),
    YearNumber,
    /// Its year, month or day as text, such as `2026-03`.
    Text(Unit),
}

impl Span {
    /// `None` unless every condition is understood, and they bound the dates.
    pub fn of(calendar: Calendar, conditions: impl IntoIterator<Item = ExprId>) -> Option<Self> {
        let (query, mut span) = (calendar.query, Self::default());
        for condition in conditions {
            match (&query[condition].kind, &query[condition].children[..]) {
                (Kind::IsNull { negated: true }, _) => {}
                (Kind::Like { negated: false, .. }, &[subject, pattern]) => {
                    let pattern = query.literal(pattern).filter(|_| query.stored(subject).is_some())?;
                    let start = pattern.strip_suffix('%')?.trim_end_matches('-');
                    let unit = Part::of(query, subject).and(unit_of_length(start.len()))?;
                    span.narrow(Part::Text(unit), Comparison::Equal, Constant::Text(start.into()))?;
                }
                _ => {
                    let test = query.test(condition).filter(|test| !test.negated)?;
                    let is_list = test.bounds.len() > 1 && test.bounds[0].0 == Comparison::Equal;
                    let part = Part::of(query, test.subject).filter(|_| !is_list)?;
                    for (how, bound) in test.bounds {
                        let is_timed = query.call_of(bound, "datetime current_timestamp").is_some()
                            || query.literal(bound).is_some_and(|it| it.len() > 10);
                        // As text, a day sorts before its own midnight.
                        let is_mismatched =
                            query.dialect.types.dynamic && is_timed && !matches!(part, Part::Moment);
                        span.narrow(part, how, calendar.value(bound).filter(|_| !is_mismatched)?)?;
                    }
                }
            }
        }
        let is_empty = span.from.zip(span.until).is_some_and(|(from, until)| from >= until);
        (span != Self::default() && !is_empty).then_some(span)
    }

    fn narrow(&mut self, part: Part, how: Comparison, bound: Constant) -> Option<()> {
        let time = match (part, bound) {
            (Part::YearNumber, Constant::Number(year)) => {
                NaiveDate::from_yo_opt(year.try_into().ok()?, 1)?.into()
            }
            (Part::Text(unit), Constant::Text(text)) if unit_of_length(text.len()) == Some(unit) => {
                Constant::Text(format!("{text}{}", &"0000-01-01"[text.len()..])).time()?
            }
            (Part::YearNumber | Part::Text(_), _) => return None,
            (_, bound) => bound.time()?,
        };
        // The first start of a period at or after the bound, and the first one after it.
        let (at, after) = match part.unit() {
            None => (time, Unit::Second.add(time, 1)?),
            Some(unit) => {
                let next = unit.add(unit.floor(time)?, 1)?;
                (if unit.floor(time)? == time { time } else { next }, next)
            }
        };
        let (from, until) = match how {
            Comparison::GreaterOrEqual => (Some(at), None),
            Comparison::Greater => (Some(if part.unit().is_some() { after } else { at }), None),
            Comparison::Less => (None, Some(at)),
            Comparison::LessOrEqual => (None, Some(after)),
            Comparison::Equal if part.unit().is_some() => (Some(at), Some(after)),
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        *self = Self { from: self.from.max(from), until: self.until.into_iter().chain(until).min() };
        Some(())
    }

    pub fn describe(self) -> String {
        let last_day = |until: NaiveDateTime| until.date().pred_opt().filter(|_| is_midnight(until));
        let end = |until| last_day(until).map_or_else(|| point(until), locale::day);
        match (self.from, self.until) {
            (Some(from), Some(until)) => match last_day(until).filter(|_| is_midnight(from)) {
                Some(last) => locale::days(from.date(), last),
                None => say!("days-across-years", first = point(from), last = end(until)),
            },
            (Some(from), None) => say!("basis-since", first = point(from)),
            (None, until) => say!("basis-until", last = until.map(end).unwrap_or_default()),
        }
    }
}

impl Part {
    /// `None` unless `expr` is a part of a stored date that sorts as dates do.
    pub fn of(query: &Analysis, expr: ExprId) -> Option<Self> {
        let expr = query.source(expr);
        let of_date = |time: ExprId| query.stored(time).and_then(|it| precision(query, it));
        if let Some(column) = query.stored(expr) {
            return precision(query, column);
        } else if let Some((unit, time)) = truncation(query, expr) {
            return of_date(time).and(Some(Self::Start(unit)));
        } else if let Some(time) = year_of(query, expr) {
            return of_date(time).and(Some(Self::YearNumber));
        } else if let (Kind::Cast(to), &[inner]) = (&query[expr].kind, &query[expr].children[..]) {
            let is_year = matches!(Self::of(query, inner)?, Self::Text(Unit::Year) | Self::YearNumber);
            return (is_year && to.contains("int")).then_some(Self::YearNumber);
        }
        let call = query.call_of(expr, "strftime date_format to_char substr")?;
        let literals: Vec<String> = call.arguments.iter().filter_map(|&it| query.literal(it)).collect();
        let length = match &literals[..] {
            [first, length] if call.name == "substr" && first == "1" => length.parse().ok()?,
            [layout] if call.name != "substr" && !layout.ends_with("01") => iso_layout(layout)?.len() + 2,
            _ => return None,
        };
        let time = call.arguments.iter().find(|&&it| query.literal(it).is_none())?;
        of_date(*time)
            .filter(|_| call.arguments.len() == literals.len() + 1)
            .and(unit_of_length(length))
            .map(Self::Text)
    }

    pub fn unit(self) -> Option<Unit> {
        match self {
            Self::Moment => None,
            Self::Start(unit) | Self::Text(unit) => Some(unit),
            Self::YearNumber => Some(Unit::Year),
        }
    }
}

fn precision(query: &Analysis, column: Stored) -> Option<Part> {
    let patterns = column.date_patterns();
    let is_sortable =
        patterns.iter().all(|pattern| pattern.starts_with("YYYY-MM-DD")) && column.epoch_scale().is_none();
    let has_time = match column.column.kind {
        _ if query.is_written(column) && !patterns.is_empty() => patterns.iter().any(|it| it.contains("hh")),
        ColumnType::Date => false,
        ColumnType::Timestamp => true,
        _ => return None,
    };
    is_sortable.then_some(if has_time { Part::Moment } else { Part::Start(Unit::Day) })
}

fn unit_of_length(length: usize) -> Option<Unit> {
    [(4, Unit::Year), (7, Unit::Month), (10, Unit::Day)].into_iter().find(|it| it.0 == length).map(|it| it.1)
}

fn is_midnight(time: NaiveDateTime) -> bool {
    time.time() == NaiveTime::MIN
}

/// A day, or a moment to the minute.
pub fn point(time: NaiveDateTime) -> String {
    let minute = chrono::Timelike::with_second(&time, 0).unwrap_or(time);
    if is_midnight(time) { locale::day(time.date()) } else { locale::moment(minute) }
}
