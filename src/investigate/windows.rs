//! The two periods that are compared, and the ones before them that show what is ordinary.

use chrono::{Days, NaiveDate};
use itertools::Itertools;

use crate::dialect::Dialect;
use crate::metrics::{Calendar, Declined, Length, Period};

pub const LATER: usize = 0;
pub const EARLIER: usize = 1;
const WINDOWS: i64 = 10;
/// History stops here, so that comparing two years does not scan ten.
const MAX_HISTORY_DAYS: i64 = 1100;

/// From `start` up to, and not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: NaiveDate,
    pub end: NaiveDate,
}

/// The latest comes first. There are at least two, and none overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Windows(pub Vec<Window>);

impl Window {
    fn of(period: Period) -> Option<Self> {
        Some(Self { start: period.start?.date(), end: period.last_day()?.succ_opt()? })
    }

    pub fn period(self) -> Period {
        Period { start: Some(self.start.into()), end: Some(self.end.into()), length: None }
    }

    pub fn days(self) -> impl DoubleEndedIterator<Item = NaiveDate> + Clone {
        (0..self.length()).map(move |day| self.start + Days::new(day))
    }

    pub fn length(self) -> u64 {
        (self.end - self.start).num_days().max(0) as u64
    }

    pub fn last_day(self) -> NaiveDate {
        self.end - Days::new(1)
    }

    pub fn condition(self, time: &str, dialect: Dialect) -> String {
        self.period().conditions(time, dialect).join(" AND ")
    }
}

impl Windows {
    /// `period` and `versus` are in the words that a metric's request uses.
    pub fn read(period: &str, versus: &str, calendar: Calendar, today: NaiveDate) -> Result<Self, Declined> {
        let declined = |why: &str| Declined(why.into());
        let mut period = calendar.period(period, today)?;
        if period.end.is_none() {
            period = Period::between(period.start, period.up_to(today).end);
        }
        let (Some(later), Some(step)) = (Window::of(period), period.length) else {
            return Err(declined("Name a period that has a start."));
        };
        if later.start > today {
            return Err(declined("That period has not begun."));
        }
        let versus = if versus.trim().is_empty() { "previous" } else { versus };
        let (lag, named) = calendar.compared(versus, period, today)?;
        let earlier = named.or(lag.map(|lag| period.earlier(lag)));
        let (Some(before), Some(first)) =
            (earlier, earlier.and_then(Window::of).filter(|it| it.end <= later.start))
        else {
            return Err(declined("The period to compare with must end before the other starts."));
        };
        let step = before.length.unwrap_or(step);
        let older = (1..WINDOWS - 1)
            .filter_map(|steps| Window::of(before.earlier(Length { count: step.count * steps, ..step })))
            .take_while(|older| (first.start - older.start).num_days() <= MAX_HISTORY_DAYS);
        Ok(Self([later, first].into_iter().chain(older).collect()))
    }

    /// Cuts each window to as many days as the latest has behind it. `None` if that is over, or began today.
    pub fn like_for_like(&self, today: NaiveDate) -> Option<Self> {
        let Window { start, end } = self.0[LATER];
        let over = Days::new((today - start).num_days().try_into().ok()?);
        let cut = |window: &Window| Window { end: window.end.min(window.start + over), ..*window };
        (start < today && today < end).then(|| Self(self.0.iter().map(cut).collect()))
    }

    /// Leaves out the history from before the data was whole.
    pub fn since(mut self, first_day: NaiveDate) -> Self {
        let whole = self.0.iter().take_while(|window| window.start >= first_day).count();
        self.0.truncate(whole.max(EARLIER + 1));
        self
    }

    pub fn compared(&self) -> Self {
        Self(self.0[..=EARLIER].to_vec())
    }

    /// The condition that keeps the rows of any window.
    pub fn condition(&self, time: &str, dialect: Dialect) -> String {
        let join = |later: Window, earlier: Window| match earlier.end == later.start {
            true => Ok(Window { start: earlier.start, ..later }),
            false => Err((later, earlier)),
        };
        match &self.0.iter().copied().coalesce(join).collect_vec()[..] {
            [only] => only.condition(time, dialect),
            several => {
                format!("({})", several.iter().map(|it| it.condition(time, dialect)).join("\n    OR "))
            }
        }
    }

    /// SQL for the place of the window that holds `time`, which must be in one.
    pub fn place(&self, time: &str, dialect: Dialect) -> String {
        let mut arms = self.0.iter().enumerate().map(|(place, window)| {
            let from = Period { end: None, ..window.period() }.conditions(time, dialect).concat();
            format!("WHEN {from} THEN {place}")
        });
        format!("CASE {} END", arms.join("\n  "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn windows(period: &str, versus: &str) -> Result<Vec<String>, Declined> {
        let today = "2026-03-31".parse().unwrap();
        let whole = Windows::read(period, versus, Calendar::default(), today)?;
        let windows = whole.like_for_like(today).unwrap_or(whole).0;
        Ok(windows.iter().take(3).map(|it| format!("{} {}", it.start, it.last_day())).collect())
    }

    #[test]
    fn an_unfinished_period_meets_the_same_days_of_the_others() {
        assert_eq!(
            windows("this month", "").unwrap(),
            ["2026-03-01 2026-03-30", "2026-02-01 2026-02-28", "2026-01-01 2026-01-30"]
        );
        assert_eq!(
            windows("last month", "last year").unwrap(),
            ["2026-02-01 2026-02-28", "2025-02-01 2025-02-28", "2025-01-01 2025-01-31"]
        );
    }

    #[test]
    fn periods_that_cannot_be_compared_are_declined() {
        for (period, versus) in [("", ""), ("next month", ""), ("2026-Q1", "2026-02"), ("2025", "1 month")] {
            assert!(windows(period, versus).is_err(), "{period} against {versus}");
        }
    }
}
