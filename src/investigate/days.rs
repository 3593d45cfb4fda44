//! What the calendar and the loading of the data do to a comparison, from the number of rows on each day.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;

use super::windows::{EARLIER, LATER, Window, Windows};

/// Days that should have had this many rows are not empty by chance.
pub const TELLING_ROWS: f64 = 15.0;
const USUAL_DAYS: usize = 112;

#[derive(Clone, Debug, Default)]
pub struct Days {
    rows: BTreeMap<NaiveDate, f64>,
    /// The rows that each day of the week usually has, from Monday.
    usual: [f64; 7],
}

/// Days with no rows at all, in one of the two periods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub window: usize,
    pub days: Window,
}

impl Days {
    pub fn new(rows: BTreeMap<NaiveDate, f64>, windows: &Windows) -> Self {
        let mut days = Self { rows, usual: [0.0; 7] };
        let (first, last) = (days.first(), days.rows.keys().next_back().copied());
        let before = windows.0[EARLIER..].iter().flat_map(|window| window.days().rev());
        let recent = before.filter(|day| Some(*day) >= first && Some(*day) <= last).take(USUAL_DAYS);
        for (weekday, alike) in recent.into_group_map_by(weekday) {
            let counts = alike.iter().map(|day| days.on(*day)).sorted_by(f64::total_cmp).collect_vec();
            days.usual[weekday] = counts[(counts.len() - 1) / 2];
        }
        days
    }

    pub fn first(&self) -> Option<NaiveDate> {
        self.rows.keys().next().copied()
    }

    fn on(&self, day: NaiveDate) -> f64 {
        self.rows.get(&day).copied().unwrap_or_default()
    }

    pub fn rows_in(&self, window: Window) -> f64 {
        window.days().map(|day| self.on(day)).sum()
    }

    /// Whether each period's rows all bear one date, as those of a monthly table do.
    pub fn date_whole_periods(&self, windows: &Windows) -> bool {
        let dates = |window: &Window| window.days().filter(|day| self.on(*day) > 0.0).count();
        let earlier = &windows.0[EARLIER];
        windows.0.iter().all(|window| dates(window) <= 1) && dates(earlier) == 1 && earlier.length() > 1
    }

    pub fn follow_each_other(&self) -> bool {
        self.rows.keys().tuple_windows().any(|(one, next)| one.succ_opt() == Some(*next))
    }

    /// Whether rows came steadily, up to the end of `window`.
    pub fn reach_end_of(&self, window: Window) -> bool {
        let last_due = window.days().rfind(|day| self.usual[weekday(day)] > 0.0);
        self.are_steady() && last_due.is_some_and(|day| self.on(day) > 0.0)
    }

    /// Whether rows come on most days, so that their absence and a period's length mean something.
    pub fn are_steady(&self) -> bool {
        self.usual.iter().filter(|rows| **rows > 0.0).count() >= 4
    }

    fn expected(&self, window: Window) -> f64 {
        window.days().map(|day| self.usual[weekday(&day)]).sum()
    }

    /// How many times the rows of `earlier` the days of `later` would bring, if nothing else changed.
    pub fn calendar_factor(&self, later: Window, earlier: Window) -> f64 {
        let factor = self.expected(later) / self.expected(earlier);
        if self.are_steady() && factor.is_normal() { factor } else { 1.0 }
    }

    /// The run of empty days that lacks the most rows, unless such runs are usual.
    pub fn gap(&self, windows: &Windows, today: NaiveDate) -> Option<Gap> {
        let widest = |window: &Window| {
            let runs = window.days().filter(|day| *day < today).chunk_by(|day| self.on(*day) == 0.0);
            let empty = runs.into_iter().filter(|(is_empty, _)| *is_empty).filter_map(|(_, days)| {
                let (start, last) = days.minmax().into_option()?;
                Some(Window { start, end: last.succ_opt()? })
            });
            empty.max_by(|one, other| self.expected(*one).total_cmp(&self.expected(*other)))
        };
        let lack = |days: Option<Window>| days.map_or(0.0, |days| self.expected(days));
        let older = windows.0[EARLIER + 1..]
            .iter()
            .map(|it| lack(widest(it)))
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let least = TELLING_ROWS.max(2.0 * older.get(older.len() / 2).unwrap_or(&0.0));
        let gaps = [LATER, EARLIER].into_iter().filter_map(|window| {
            let days = widest(&windows.0[window]).filter(|days| self.expected(*days) >= least)?;
            Some(Gap { window, days })
        });
        gaps.max_by(|one, other| lack(Some(one.days)).total_cmp(&lack(Some(other.days))))
    }
}

fn weekday(day: &NaiveDate) -> usize {
    day.weekday().num_days_from_monday() as usize
}
