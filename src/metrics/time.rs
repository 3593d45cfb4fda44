//! SQL for times, by the business's calendar.

use chrono::Weekday;
use itertools::Itertools;

use super::period::Period;
use super::{Compiler, Definition, Kind, Result, TimeUnit, decline};

const PARTS: [&str; 6] = ["year", "quarter", "month", "day", "dow", "doy"];

/// How a time is turned into a group.
#[derive(Clone, Debug, PartialEq)]
pub enum Cut {
    Start(TimeUnit),
    /// A number such as the day of the week, from 1 for Monday.
    Part(&'static str),
    /// One of the spine's own kinds of period, by its column.
    Listed(String),
}

impl Compiler<'_> {
    /// Reads `month`, `extract_dow`, `weekday` or the name of one of the spine's periods.
    pub(super) fn cut(&self, name: &str) -> Option<Cut> {
        let name = name.to_lowercase();
        let part = if name == "weekday" { Some("dow") } else { name.strip_prefix("extract_") };
        let listed = || Some(Cut::Listed(self.spine_table(TimeUnit::Day)?.periods.get(&name)?.clone()));
        let unit = || name.parse().ok().filter(|_| !name.ends_with('s')).map(Cut::Start);
        PARTS.into_iter().find(|known| Some(*known) == part).map(Cut::Part).or_else(listed).or_else(unit)
    }

    pub(super) fn start_of(&self, time: &str, unit: TimeUnit) -> String {
        let (lag, step, plain) = match unit {
            TimeUnit::Week => {
                (self.calendar.week_starts.days_since(Weekday::Mon).into(), TimeUnit::Day, unit)
            }
            TimeUnit::FiscalQuarter => (self.calendar.fiscal_lag() % 3, TimeUnit::Month, TimeUnit::Quarter),
            TimeUnit::FiscalYear => (self.calendar.fiscal_lag(), TimeUnit::Month, TimeUnit::Year),
            _ => (0, unit, unit),
        };
        let start_of = self.catalog.dialect.times.start_of;
        match lag {
            0 => start_of(time, &plain.name()),
            _ => self.add(&start_of(&self.add(&start_of(time, "day"), -lag, step), &plain.name()), lag, step),
        }
    }

    /// `time` is a date if `unit` is a day or longer, and then so is the result.
    pub(super) fn add(&self, time: &str, count: i64, unit: TimeUnit) -> String {
        let (count, unit) = unit.in_plain_units(count);
        (self.catalog.dialect.times.add)(time, &count.to_string(), &unit.name())
    }

    /// The declared spine with the fewest rows that lists every `grain`.
    pub(super) fn spine_table(&self, grain: TimeUnit) -> Option<&Definition> {
        let own_grain = |it: &&Definition| it.grain.unwrap_or(TimeUnit::Day);
        self.metrics.of_kind(Kind::Spine).filter(|it| own_grain(it) <= grain).max_by_key(own_grain)
    }

    /// A query whose column `t` has each `grain` once. With no declared spine it counts back from the
    /// period's end, or today, to its start, or else to the day that the query `earliest` gives.
    pub(super) fn spine(&self, grain: TimeUnit, period: Period, earliest: &str) -> Result<String> {
        if let Some(Definition { table: Some(table), spine: Some(column), .. }) = self.spine_table(grain) {
            let table = &self.table(table)?.sql_name;
            return Ok(format!("SELECT DISTINCT {} AS t FROM {table}", self.start_of(column, grain)));
        }
        if grain < TimeUnit::Day {
            decline!("Listing every {} needs a `spine` of that grain in metrics.yaml.", grain.words());
        }
        let last = period.last_day().unwrap_or(self.today);
        let places = period.start.map_or(4, |start| (last - start.date()).num_days().to_string().len());
        if places > 5 {
            decline!("That period has too many days to list.");
        }
        let digits = (0..10).map(|digit| format!("SELECT {digit} AS n")).join(" UNION ALL ");
        let tables = (0..places).map(|place| format!("({digits}) AS n{place}")).join(" CROSS JOIN ");
        let count = (0..places).map(|place| format!("{} * n{place}.n", 10_u32.pow(place as u32))).join(" - ");
        let times = &self.catalog.dialect.times;
        let day = (times.add)(&(times.date)(&last.to_string()), &format!("(0 - {count})"), "day");
        let first =
            period.start.map_or_else(|| format!("({earliest})"), |it| (times.date)(&it.date().to_string()));
        let days = format!("SELECT {day} AS d FROM {tables}");
        Ok(format!(
            "SELECT DISTINCT {} AS t FROM ({days}) AS days WHERE d >= {first}",
            self.start_of("d", grain)
        ))
    }
}
