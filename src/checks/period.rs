//! The days that a query asks for, and the days that the data covers.

use chrono::{DateTime, Datelike, Months, NaiveDate};

use super::analysis::{Analysis, Stored, Test};
use super::prober::{NoFinding, Prober};
use super::wording::day;
use crate::domain::{ColumnDef, ColumnType, Value};
use crate::sql::resolve::{Comparison, ExprId};
use crate::{locale, say};

/// Month first where both readings are possible, as most SQL engines do.
const DAY_FORMATS: &str = "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%m/%d/%Y|%d/%m/%Y|%d.%m.%Y|%d-%m-%Y|%m-%d-%Y|%d %B %Y|%B %d, %Y|%B %d %Y|%d-%B-%Y";
const MONTH_FORMATS: &str = "%Y-%m|%Y/%m|%m/%Y|%m-%Y|%B %Y";

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub first: NaiveDate,
    pub last: NaiveDate,
}

impl Period {
    pub const ALWAYS: Self = Self { first: NaiveDate::MIN, last: NaiveDate::MAX };

    /// A day, a month or a year in any usual spelling, a timestamp, or a time since 1970.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let read = |text: &str, format: &str| {
            let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
            ((1000..=9999).contains(&date.year()) && (rest.is_empty() || rest.contains(':'))).then_some(date)
        };
        let (first, months) = match (text.parse::<u64>().ok(), text.len()) {
            (Some(_), 4) => (read(&format!("{text}0101"), "%Y%m%d")?, 12),
            (Some(_), 6) => (read(&format!("{text}01"), "%Y%m%d")?, 1),
            (Some(_), ..=8) => (read(text, "%Y%m%d").filter(|_| text.len() == 8)?, 0),
            (Some(number), digits) => {
                let seconds = if digits > 11 { number / 1000 } else { number };
                (DateTime::from_timestamp(seconds as i64, 0)?.date_naive(), 0)
            }
            (None, _) => {
                let month = |format| Some((read(&format!("1 {text}"), &format!("%d {format}"))?, 1));
                let day = DAY_FORMATS.split('|').find_map(|format| Some((read(text, format)?, 0)));
                day.or_else(|| MONTH_FORMATS.split('|').find_map(month))?
            }
        };
        let last =
            if months == 0 { first } else { first.checked_add_months(Months::new(months))?.pred_opt()? };
        Some(Self { first, last })
    }

    pub fn and(self, other: Self) -> Self {
        Self { first: self.first.max(other.first), last: self.last.min(other.last) }
    }

    pub fn is_empty(self) -> bool {
        self.first > self.last
    }

    pub fn describe(self) -> String {
        let whole_months =
            self.first.day() == 1 && ends_month(self.last) && self.first.year() == self.last.year();
        match (self.first, self.last) {
            (NaiveDate::MIN, NaiveDate::MAX) => say!("period-unknown"),
            (NaiveDate::MIN, last) => say!("period-until", last = day(last)),
            (first, NaiveDate::MAX) => say!("period-since", first = day(first)),
            (first, last) if first == last => say!("period-day", day = day(first)),
            (first, last) if whole_months && first.month() == last.month() => {
                say!("period-month", month = locale::month(first))
            }
            (first, last) if whole_months && last.month() - first.month() == 11 => {
                say!("period-year", year = first.year().to_string())
            }
            (first, last) => say!("period-range", first = day(first), last = day(last)),
        }
    }
}

fn ends_month(date: NaiveDate) -> bool {
    date.succ_opt().is_some_and(|next| next.day() == 1)
}

/// Says that nothing falls in the period `asked`, and what the data does cover.
pub fn nothing_in(column: Stored, asked: Period, covered: Period) -> String {
    let (rows, when, first, last) = (column.rows(), asked.describe(), day(covered.first), day(covered.last));
    let is_dated = |it: &&ColumnDef| matches!(it.kind, ColumnType::Date | ColumnType::Timestamp);
    // The column is worth naming only if the reader could think of another.
    let range = match column.table.columns.iter().filter(is_dated).any(|it| it.name != column.column.name) {
        true => say!("check-column-runs", name = column.name(), first = first, last = last),
        false => say!("check-data-runs", first = first, last = last),
    };
    match () {
        () if asked.first > covered.last => {
            say!("check-none-after", rows = rows, last = last, when = when, range = range)
        }
        () if asked.last < covered.first => {
            say!("check-none-before", rows = rows, first = first, when = when, range = range)
        }
        () => say!("check-none-within", rows = rows, when = when, range = range),
    }
}

/// The period between a least and a greatest value, if they are dates of a kind that sorts.
pub fn period_between(ends: &[Value]) -> Option<Period> {
    let sorts = |end: &&Value| end.as_text().bytes().take(4).all(|byte| byte.is_ascii_digit());
    let read = |end: Option<&Value>| Period::parse(&end.filter(sorts)?.as_text());
    Some(Period { first: read(ends.first())?.first, last: read(ends.get(1))?.last })
}

/// The value of a constant, which the database works out unless it is a literal.
pub async fn value_of(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    constant: ExprId,
) -> Result<String, NoFinding> {
    if let Some(text) = query.literal(constant) {
        return Ok(text);
    }
    let row = prober.first_row(format!("SELECT {}", query.sql_of(constant))).await?;
    Ok(row.iter().flatten().map(Value::as_text).collect())
}

/// The days that all of `tests` let through, as far as their bounds are dates.
pub async fn period_asked(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    tests: &[Test],
) -> Result<Period, NoFinding> {
    let mut asked = Period::ALWAYS;
    for test in tests.iter().filter(|test| !test.negated) {
        let mut any_of = None::<Period>;
        for &(how, bound) in &test.bounds {
            let Some(mut named) = Period::parse(&value_of(query, prober, bound).await?) else { continue };
            if query.call_of(query.source(test.subject), "date_trunc").is_some() && named.first.day() == 1 {
                let unit = query.text(query.source(test.subject)).to_lowercase();
                let months = [("'month'", 1), ("'quarter'", 3), ("'year'", 12)];
                let months = months.iter().find(|(name, _)| unit.contains(name));
                let end = months.and_then(|&(_, months)| (named.first + Months::new(months)).pred_opt());
                named.last = end.unwrap_or(named.last);
            }
            let Period { mut first, mut last } = Period::ALWAYS;
            match how {
                Comparison::Less => last = named.first.pred_opt().unwrap_or(last),
                Comparison::LessOrEqual => last = named.last,
                Comparison::Greater | Comparison::GreaterOrEqual => first = named.first,
                Comparison::Equal | Comparison::NotEqual => {
                    let so_far = any_of.unwrap_or(named);
                    any_of = Some(Period {
                        first: so_far.first.min(named.first),
                        last: so_far.last.max(named.last),
                    });
                }
            }
            asked = asked.and(Period { first, last });
        }
        asked = asked.and(any_of.unwrap_or(Period::ALWAYS));
    }
    Ok(asked)
}

/// For the least and the greatest value of a column.
pub fn ends_probe(stored: Stored) -> String {
    format!("SELECT MIN({0}), MAX({0}) FROM {1}", stored.column.sql_name, stored.table.sql_name)
}

/// The first and last day of a column, read afresh.
pub async fn period_stored(prober: &Prober<'_>, stored: Stored<'_>) -> Result<Option<Period>, NoFinding> {
    Ok(prober.first_row(ends_probe(stored)).await?.and_then(|ends| period_between(&ends)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_in_many_spellings() {
        let read = |text| Period::parse(text).map(Period::describe);
        for text in
            ["2024-03-15", "2024-3-15 10:00:00+00", "03/15/2024", "15.03.2024", "20240315", "1710500000"]
        {
            assert_eq!(read(text).as_deref(), Some("on 15 March 2024"), "{text}");
        }
        assert_eq!(read("2024-02").as_deref(), Some("in February 2024"));
        assert_eq!(read("2024").as_deref(), Some("in 2024"));
        assert_eq!((read("03"), read("paid")), (None, None));
    }
}
