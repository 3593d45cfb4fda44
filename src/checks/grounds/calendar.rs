//! Works out a query's constant dates, such as `CURRENT_DATE - 7`. Where engines disagree, it gives nothing.

use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, TimeDelta};
use itertools::Itertools;

use crate::checks::analysis::Analysis;
use crate::checks::wording::among;
use crate::sql::resolve::{Call, ExprId, Kind};

const TRUNCATIONS: &str = "date_trunc datetrunc timestamp_trunc datetime_trunc trunc";
const ADDITIONS: &str = "date_add dateadd adddate timestamp_add timestampadd datetime_add";
const SUBTRACTIONS: &str = "date_sub subdate timestamp_sub datetime_sub";

#[derive(Clone, Copy)]
pub struct Calendar<'a> {
    pub query: &'a Analysis<'a>,
    pub now: NaiveDateTime,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Time(NaiveDateTime),
    Number(i64),
    Text(String),
    Interval(i64, Unit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Second,
    Minute,
    Hour,
    Day,
    /// From Monday.
    Week,
    Month,
    Quarter,
    Year,
}

impl Calendar<'_> {
    pub fn value(self, expr: ExprId) -> Option<Constant> {
        use Constant::{Interval, Number, Text, Time};
        let query = self.query;
        Some(match (&query[expr].kind, &query[expr].children[..]) {
            (Kind::Text(text), _) => Text(text.clone()),
            (Kind::Number(digits), _) => Number(digits.parse().ok()?),
            (Kind::Negate, &[inner]) => Number(self.number(inner)?.checked_neg()?),
            (Kind::Cast(to), &[inner]) if to.contains("int") && to != "interval" => {
                match self.value(inner)? {
                    Text(digits) => Number(digits.parse().ok()?),
                    _ => Number(self.number(inner)?),
                }
            }
            // Where types are dynamic, a cast to a date keeps only the year.
            (Kind::Cast(_), _) if query.dialect.types.dynamic => return None,
            (Kind::Cast(to), &[inner]) if to == "interval" => interval(&query.literal(inner)?)?,
            (Kind::Cast(to), &[inner]) if to == "date" => Time(Unit::Day.floor(self.time(inner)?)?),
            (Kind::Cast(to), &[inner]) if to.starts_with("timestamp") || to == "datetime" => {
                Time(self.time(inner)?)
            }
            (&Kind::Arithmetic(sign @ ('+' | '-')), &[left, right]) => {
                let sign = if sign == '+' { 1 } else { -1 };
                match (self.value(left)?, self.value(right)?) {
                    (Number(left), Number(right)) => Number(left.checked_add(right.checked_mul(sign)?)?),
                    (left, Interval(count, unit)) => Time(unit.add(left.time()?, count.checked_mul(sign)?)?),
                    // Where types mix, a date less a number is a number.
                    (Time(time), Number(days)) if !query.dialect.types.mix => {
                        Time(Unit::Day.add(time, days.checked_mul(sign)?)?)
                    }
                    _ => return None,
                }
            }
            (Kind::Call(call), _) => self.call(expr, call)?,
            _ => return None,
        })
    }

    pub fn time(self, expr: ExprId) -> Option<NaiveDateTime> {
        self.value(expr)?.time()
    }

    fn number(self, expr: ExprId) -> Option<i64> {
        if let Constant::Number(number) = self.value(expr)? { Some(number) } else { None }
    }

    fn call(self, expr: ExprId, call: &Call) -> Option<Constant> {
        use Constant::{Interval, Number, Text, Time};
        let (query, name) = (self.query, call.name.as_str());
        let sign = if among(SUBTRACTIONS, name) || name.starts_with("subtract") { -1 } else { 1 };
        let shift =
            |time, count, unit: Unit| unit.add(self.time(time)?, self.number(count)?.checked_mul(sign)?);
        Some(match call.arguments[..] {
            [] if among("current_date curdate today", name) => Time(self.now.date().into()),
            [] if among("now current_timestamp localtimestamp current_datetime", name) => Time(self.now),
            [_] if name == "interval" => {
                let text = query.text(expr).to_lowercase().replace(['\'', '(', ')'], " ");
                interval(text.trim().strip_prefix("interval")?)?
            }
            [first, ref modifiers @ ..] if query.dialect.types.dynamic && among("date datetime", name) => {
                let time = self.modified(first, modifiers)?;
                Time(if name == "date" { time.date().into() } else { time })
            }
            [layout, first, ref modifiers @ ..] if query.dialect.types.dynamic && name == "strftime" => {
                Text(formatted(self.modified(first, modifiers)?, &query.literal(layout)?)?)
            }
            [time, layout] if among("date_format to_char", name) => {
                Text(formatted(self.time(time)?, &query.literal(layout)?)?)
            }
            [unit, count, time] if among(ADDITIONS, name) => {
                Time(shift(time, count, Unit::named(query.text(unit))?)?)
            }
            [time, amount] if among(ADDITIONS, name) || among(SUBTRACTIONS, name) => {
                match self.value(amount)? {
                    Interval(count, unit) => Time(unit.add(self.time(time)?, count.checked_mul(sign)?)?),
                    _ => Time(shift(time, amount, Unit::Day)?),
                }
            }
            // Some engines move a month's last day to the other month's last, and some do not.
            [time, count] if name == "add_months" => Time(
                shift(time, count, Unit::Month)
                    .filter(|_| self.time(time).is_some_and(|it| it.day() < 28))?,
            ),
            [time, count] if let Some(unit) = name.strip_prefix("add").or(name.strip_prefix("subtract")) => {
                Time(shift(time, count, Unit::named(unit)?)?)
            }
            _ => match (truncation(query, expr), year_of(query, expr)) {
                (Some((unit, time)), _) => Time(unit.floor(self.time(time)?)?),
                (_, Some(time)) => Number(self.time(time)?.year().into()),
                _ => return None,
            },
        })
    }

    /// A time after modifiers such as `'start of month'` and `'-1 month'`.
    fn modified(self, first: ExprId, modifiers: &[ExprId]) -> Option<NaiveDateTime> {
        let is_now = self.query.literal(first).is_some_and(|it| it == "now");
        let start = if is_now { self.now } else { self.time(first)? };
        modifiers.iter().try_fold(start, |time, &modifier| {
            let modifier = self.query.literal(modifier)?.to_lowercase();
            match (modifier.strip_prefix("start of "), modifier.strip_prefix("weekday "), interval(&modifier))
            {
                _ if modifier == "localtime" && is_now => Some(time),
                (Some(unit), ..) if among("day month year", unit) => Unit::named(unit)?.floor(time),
                (_, Some(day), _) => {
                    let ahead = day.parse::<u8>().ok().filter(|day| *day < 7).map(i64::from)?
                        - i64::from(time.weekday().num_days_from_sunday());
                    Unit::Day.add(time, ahead.rem_euclid(7))
                }
                // The days that a shorter month lacks run over into the next.
                (.., Some(Constant::Interval(count, unit @ (Unit::Month | Unit::Year)))) => {
                    Unit::Day.add(unit.add(time.with_day(1)?, count)?, time.day0().into())
                }
                (.., Some(Constant::Interval(count, unit)))
                    if !matches!(unit, Unit::Week | Unit::Quarter) =>
                {
                    unit.add(time, count)
                }
                _ => None,
            }
        })
    }
}

impl Constant {
    pub fn time(self) -> Option<NaiveDateTime> {
        match self {
            Self::Time(time) => Some(time),
            Self::Text(text) if text.len() == 10 => text.parse::<NaiveDate>().ok().map(Into::into),
            Self::Text(text) => text.replacen(' ', "T", 1).parse().ok(),
            Self::Number(_) | Self::Interval(..) => None,
        }
    }
}

impl Unit {
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_lowercase().trim_matches(['\'', '"']).trim_end_matches('s') {
            "second" => Self::Second,
            "minute" => Self::Minute,
            "hour" => Self::Hour,
            "day" => Self::Day,
            "week" | "isoweek" | "week(monday)" => Self::Week,
            "month" => Self::Month,
            "quarter" => Self::Quarter,
            "year" => Self::Year,
            _ => return None,
        })
    }

    pub fn add(self, time: NaiveDateTime, count: i64) -> Option<NaiveDateTime> {
        let seconds = |each: i64| time.checked_add_signed(TimeDelta::try_seconds(count.checked_mul(each)?)?);
        let months = |each: u64| {
            let months = Months::new(count.unsigned_abs().checked_mul(each)?.try_into().ok()?);
            if count < 0 { time.checked_sub_months(months) } else { time.checked_add_months(months) }
        };
        match self {
            Self::Second => seconds(1),
            Self::Minute => seconds(60),
            Self::Hour => seconds(3600),
            Self::Day => seconds(86_400),
            Self::Week => seconds(7 * 86_400),
            Self::Month => months(1),
            Self::Quarter => months(3),
            Self::Year => months(12),
        }
    }

    /// The start of the day, or the longer period, that holds `time`.
    pub fn floor(self, time: NaiveDateTime) -> Option<NaiveDateTime> {
        let day = time.date();
        let first = match self {
            Self::Second | Self::Minute | Self::Hour => None,
            Self::Day => Some(day),
            Self::Week => day.week(chrono::Weekday::Mon).checked_first_day(),
            Self::Month => day.with_day(1),
            Self::Quarter => day.with_day(1)?.with_month0(day.month0() / 3 * 3),
            Self::Year => day.with_ordinal(1),
        };
        first.map(Into::into)
    }
}

/// The period that `expr` cuts a time down to, and that time.
pub fn truncation(query: &Analysis, expr: ExprId) -> Option<(Unit, ExprId)> {
    let unit = |it: ExprId| Unit::named(query.text(it));
    let Some(call) = query.call(expr) else {
        let is_day = query[expr].kind == Kind::Cast("date".into()) && !query.dialect.types.dynamic;
        return query[expr].children.first().filter(|_| is_day).map(|&time| (Unit::Day, time));
    };
    match call.arguments[..] {
        [time] if among("date todate to_date", &call.name) => Some((Unit::Day, time)),
        [time] if call.name == "tomonday" => Some((Unit::Week, time)),
        [time] => Some((Unit::named(call.name.strip_prefix("tostartof").filter(|it| *it != "week")?)?, time)),
        [first, time]
            if among(TRUNCATIONS, &call.name) && query.literal(first).is_some() && unit(first).is_some() =>
        {
            Some((unit(first)?, time))
        }
        // With the unit last, a plain week starts on Sunday in some engines.
        [time, last]
            if among(TRUNCATIONS, &call.name)
                && !query.text(last).trim_matches('\'').eq_ignore_ascii_case("week") =>
        {
            Some((unit(last)?, time))
        }
        _ => None,
    }
}

/// The time whose year `expr` takes, as a number.
pub fn year_of(query: &Analysis, expr: ExprId) -> Option<ExprId> {
    let call = query.call(expr)?;
    match call.arguments[..] {
        [time] if call.name == "extract year" || among("year toyear", &call.name) => Some(time),
        [part, time] if call.name == "date_part" && Unit::named(query.text(part)) == Some(Unit::Year) => {
            Some(time)
        }
        _ => None,
    }
}

/// A layout of years, months and days in that order, as `strftime` spells it.
pub fn iso_layout(layout: &str) -> Option<String> {
    let layout = layout.replace("YYYY", "%Y").replace("MM", "%m").replace("DD", "%d");
    among("%Y %Y-%m %Y-%m-%d %Y-%m-01 %Y-01-01", &layout).then_some(layout)
}

fn formatted(time: NaiveDateTime, layout: &str) -> Option<String> {
    Some(time.format(&iso_layout(layout)?).to_string())
}

fn interval(text: &str) -> Option<Constant> {
    let (count, unit) = text.split_whitespace().collect_tuple()?;
    Some(Constant::Interval(count.parse().ok()?, Unit::named(unit)?))
}
