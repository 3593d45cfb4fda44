//! A figure for each of a run of periods.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDateTime, TimeDelta};

use super::backtest::Forecast;
use super::numbers::{Estimate, closed_places, mean, median};
use super::usual;
use crate::domain::Grain;

/// Checked daily, a quiet series leaves this range about once a year.
const ALERT_COVERAGE: f64 = 0.996;

#[derive(Clone, Debug)]
pub struct Series {
    pub grain: Grain,
    pub start: NaiveDateTime,
    /// `None` for a period with no row.
    pub values: Vec<Option<f64>>,
    /// Whether it is a sum or a count, so that no row means zero.
    pub is_amount: bool,
}

/// How a period compares with its usual range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    pub figure: Option<f64>,
    pub usual: Estimate,
    pub is_unusual: bool,
}

impl Series {
    /// When the period at `index` starts. It may lie past the last.
    pub fn time(&self, index: usize) -> NaiveDateTime {
        let later = match self.grain.months() {
            Some(months) => self.start.checked_add_months(Months::new(months * index as u32)),
            None => self.start.checked_add_signed(TimeDelta::hours(self.hours() * index as i64)),
        };
        later.unwrap_or(NaiveDateTime::MAX)
    }

    /// The period that holds `time`, which is negative before the first.
    pub fn index(&self, time: NaiveDateTime) -> i64 {
        let month = |time: NaiveDateTime| i64::from(time.year() * 12) + i64::from(time.month0());
        match self.grain.months() {
            Some(months) => (month(time) - month(self.start)).div_euclid(months.into()),
            None => (time - self.start).num_seconds().div_euclid(3600 * self.hours()),
        }
    }

    fn hours(&self) -> i64 {
        (self.grain.step().unwrap_or(1.0) * 24.0).round() as i64
    }

    pub fn part(&self, periods: Range<usize>) -> Self {
        let values = periods.clone().map(|at| self.values.get(at).copied().flatten()).collect();
        Self { start: self.time(periods.start), values, ..*self }
    }

    /// The lengths that may repeat, shortest first.
    pub fn cycles(&self) -> &'static [usize] {
        match self.grain {
            Grain::Hour => &[24, 168],
            Grain::Day => &[7, 365],
            Grain::Week => &[52],
            Grain::Month => &[12],
            Grain::Quarter => &[4],
            Grain::Instant | Grain::Year => &[],
        }
    }

    /// Whether a period with no row is best taken as zero. Where a figure is never near zero, the rows
    /// were more likely lost.
    pub fn gaps_are_zero(&self) -> bool {
        let present: Vec<f64> = self.values.iter().flatten().copied().collect();
        let least = present.iter().copied().fold(f64::INFINITY, f64::min);
        let is_often_empty =
            10 * present.len() < 9 * self.values.len() && self.values.len() > present.len() + 3;
        self.is_amount && (is_often_empty || least <= 1.0 || least < 0.2 * median(present))
    }

    /// Every period's value. A gap is zero, or on the line between its neighbours.
    pub fn filled(&self) -> Vec<f64> {
        let mut filled: Vec<f64> = self.values.iter().map(|value| value.unwrap_or(0.0)).collect();
        let known: Vec<usize> = (0..filled.len()).filter(|&at| self.values[at].is_some()).collect();
        if self.gaps_are_zero() || known.is_empty() {
            return filled;
        }
        for at in (0..filled.len()).filter(|&at| self.values[at].is_none()) {
            let next = known.partition_point(|&known| known < at);
            let (from, to) = (known[next.saturating_sub(1)], known[next.min(known.len() - 1)]);
            let share = if from == to { 0.0 } else { (at - from) as f64 / (to - from) as f64 };
            filled[at] = filled[from] + (filled[to] - filled[from]) * share;
        }
        filled
    }

    /// How many periods have a figure.
    pub fn count(&self) -> usize {
        self.values.iter().flatten().count()
    }

    /// The days in each period up to `count`, if the figure is steadier by the day. Otherwise all are 1.
    fn lengths(&self, values: &[f64], count: usize) -> Vec<f64> {
        let days = |at| (self.time(at + 1) - self.time(at)).num_days() as f64;
        let days: Vec<f64> = (0..count).map(days).collect();
        let roughness = |values: &[f64]| {
            values.windows(3).map(|near| (near[0] - 2.0 * near[1] + near[2]).abs()).sum::<f64>()
                / mean(values).abs()
        };
        let daily: Vec<f64> = values.iter().zip(&days).map(|(value, days)| value / days).collect();
        let is_daily =
            self.is_amount && self.grain == Grain::Month && roughness(&daily) < 0.9 * roughness(values);
        if is_daily { days } else { vec![1.0; count] }
    }

    /// The next `ahead` periods, not yet rounded.
    pub fn forecast(&self, ahead: usize) -> Forecast {
        let values = self.filled();
        let lengths = self.lengths(&values, values.len() + ahead);
        let even: Vec<f64> = values.iter().zip(&lengths).map(|(value, length)| value / length).collect();
        let mut forecast = Forecast::of(&even, self.cycles(), ahead);
        for (period, length) in forecast.periods.iter_mut().zip(&lengths[values.len()..]) {
            *period = period.map(|figure| figure * length);
        }
        forecast
    }

    pub fn rounded(&self, estimate: Estimate) -> Estimate {
        estimate.rounded(&self.values.iter().flatten().copied().collect::<Vec<_>>())
    }

    /// The range that those before it set for the period at `index`, if they are enough.
    pub fn usual(&self, index: usize, coverage: f64) -> Option<Estimate> {
        let before = self.part(0..index);
        if before.count() < usual::MIN_HISTORY {
            return None;
        }
        let values = before.filled();
        let lengths = self.lengths(&values, index + 1);
        let even: Vec<f64> = values.iter().zip(&lengths).map(|(value, length)| value / length).collect();
        // A level that follows the days follows their seasons too.
        let cycles = if self.grain == Grain::Day { &self.cycles()[..1] } else { self.cycles() };
        let range = usual::expected(&even, cycles, &self.echoes(index), coverage);
        Some(before.rounded(range.map(|figure| figure * lengths[index])))
    }

    /// The same day of the last three months, counted from their starts and from their ends.
    fn echoes(&self, index: usize) -> Vec<Vec<usize>> {
        let from = |days: usize| {
            let earlier =
                (1..=3).filter_map(|months| self.time(index + days).checked_sub_months(Months::new(months)));
            earlier.filter_map(|time| usize::try_from(self.index(time) - days as i64).ok()).collect()
        };
        if self.grain == Grain::Day { vec![from(0), from(1)] } else { Vec::new() }
    }

    /// The least history for an alert. A day must be seen beside the same day of other weeks.
    pub fn least_to_watch(&self) -> usize {
        match self.grain {
            Grain::Hour => 15 * 24,
            Grain::Day => 21,
            _ => 8,
        }
    }

    fn alert_range(&self, index: usize) -> Option<Estimate> {
        (index >= self.least_to_watch()).then(|| self.usual(index, ALERT_COVERAGE))?
    }

    /// Whether the period at `index` is worth an alert. `None` if too few came before it.
    pub fn check(&self, index: usize) -> Option<Check> {
        let figure = self.values.get(index).copied().flatten();
        let is_empty =
            |at: usize| self.values.get(at).copied().flatten().is_none_or(|it| it == 0.0 && self.is_amount);
        if !is_empty(index) {
            let usual = self.alert_range(index)?;
            return Some(Check { figure, usual, is_unusual: figure.is_some_and(|it| !usual.holds(it)) });
        }
        // An outage must not become usual by lasting, so it is judged by what came before it began.
        let began = (0..index).rfind(|&at| !is_empty(at)).map_or(index, |at| at + 1);
        let had_rows: Vec<f64> = (0..began).map(|at| f64::from(!is_empty(at))).collect();
        let cycle =
            self.cycles().iter().copied().rfind(|cycle| *cycle < 365 && began >= 3 * cycle).unwrap_or(1);
        let closed = closed_places(&had_rows, cycle);
        let open: Vec<f64> = (0..began).filter(|at| !closed[at % cycle]).map(|at| had_rows[at]).collect();
        let mut missed = (began..=index).filter(|at| !closed[at % cycle]);
        let Some(first) = missed.next() else {
            return Some(Check { figure, usual: self.alert_range(index)?, is_unusual: false });
        };
        let usual = self.alert_range(first)?;
        let chance = (open.iter().filter(|had| **had == 0.0).count() as f64 + 0.5) / (open.len() + 1) as f64;
        let is_rare = chance.powi(1 + missed.count() as i32) < if self.is_amount { 0.004 } else { 0.03 };
        Some(Check { figure, usual, is_unusual: is_rare || self.is_amount && !usual.holds(0.0) })
    }
}
