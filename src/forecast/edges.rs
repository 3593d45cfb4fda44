//! The two ends of a timeline: periods that are there only in part, and periods that had nothing.

use chrono::{Days, TimeDelta};
use itertools::Itertools;

use super::numbers::median;
use super::{Context, MAX_AHEAD, Series, Timeline};
use crate::domain::profile::Dates;
use crate::domain::{Cutoff, Value};
use crate::say;

impl Timeline {
    pub(super) fn leave_out_partial_start(&mut self, context: &Context) {
        let Series { values, is_amount, start, .. } = &self.series;
        let begins_late = context.covered.as_ref().is_some_and(|dates| {
            self.series.index(dates.first.into()) == 0 && self.is_long(dates.first - start.date(), dates)
        });
        let is_partial = *is_amount && falls_short(values.iter(), if begins_late { 1.0 } else { 0.75 });
        self.notes.extend(is_partial.then(|| say!("forecast-partial", period = self.name(0))));
        let first = values.iter().skip(is_partial.into()).position(Option::is_some).unwrap_or(0);
        self.series = self.series.part(first + usize::from(is_partial)..values.len());
    }

    /// Adds the periods that had nothing, or leaves out a last one that the query or the data stops short of.
    /// With `may_guess`, its figure alone can show that, where the dates do not.
    pub fn settle_end(&mut self, context: &Context, may_guess: bool) {
        if self.so_far.is_some() {
            return;
        }
        while self.series.values.pop_if(|value| value.is_none()).is_some() {}
        let Some(last) = self.series.values.len().checked_sub(1) else { return };
        let (start, end) = (self.series.time(last), self.series.time(last + 1));
        let cutoff = match context.cutoff {
            // The rows go past it, so it is on some other date.
            Cutoff::At(time) if time <= start => Cutoff::Unknown,
            cutoff => cutoff,
        };
        if matches!(cutoff, Cutoff::At(time) if time < end) && self.has_finer_dates != Some(false) {
            self.notes.push(say!("forecast-cut-off", period = self.name(last)));
            self.so_far = self.series.values.pop().flatten();
            return;
        }
        let last_day = end.date() - Days::new(1);
        let beyond = |dates: &Dates| self.series.index(dates.last.into()) - last as i64;
        let share = match context.covered.as_ref().map(|dates| (beyond(dates), dates)) {
            Some((0, dates)) if self.is_long(last_day - dates.last, dates) => 1.0,
            Some((0.., dates)) if cutoff != Cutoff::Unknown => return self.add_zeros(context, dates),
            // The table goes on, so only the query can have cut the period short.
            Some((1.., _)) if self.series.time(last + 2) > context.now => return,
            _ if may_guess => 0.5,
            _ => return,
        };
        if self.series.is_amount && falls_short(self.series.values.iter().rev(), share) {
            self.notes.push(say!("forecast-partial", period = self.name(last)));
            self.so_far = self.series.values.pop().flatten();
            self.is_end_guessed = true;
        }
    }

    /// An amount is zero in each later period that is over, and that both the table and the query cover.
    fn add_zeros(&mut self, context: &Context, dates: &Dates) {
        let mut reach = context.now.min((dates.last + Days::new(1)).into());
        if let Cutoff::At(time) = context.cutoff {
            reach = reach.min(time);
        }
        let empty = self.series.values.len()..self.series.index(reach).max(0) as usize;
        // A date in the future does not show that rows still arrive.
        let runs_on = dates.last <= context.now.date() + Days::new(1);
        if !self.series.is_amount || !runs_on || empty.is_empty() || empty.len() > MAX_AHEAD.into() {
            return;
        }
        self.notes.push(say!("forecast-zeros", period = self.name(empty.start - 1)));
        self.series.values.resize(empty.end, Some(0.0));
        for at in self.next_row()..empty.end {
            let row = vec![self.cell(at), Value::Int(0)];
            self.table.rows.push(row);
            self.starts.push(self.series.time(at));
        }
    }

    /// Whether a time with no rows is much of a period, and longer than the table's own pauses. A table of
    /// monthly figures has none after the 1st, and lacks nothing.
    fn is_long(&self, time: TimeDelta, dates: &Dates) -> bool {
        time * 10 > self.series.time(1) - self.series.start && time.num_days() as f64 > 2.5 * pause(dates)
    }
}

/// The mean number of days from one of a table's dates to the next.
pub fn pause(dates: &Dates) -> f64 {
    (dates.last - dates.first).num_days() as f64 / dates.days.max(1) as f64
}

/// Whether the first value is below `share` of each of the next twelve, and by more than they usually move.
fn falls_short<'a>(mut values: impl Iterator<Item = &'a Option<f64>>, share: f64) -> bool {
    let Some(Some(edge)) = values.next() else { return false };
    let next = values.take(12).collect_vec();
    // Among periods that are often empty, a small one is nothing odd.
    if 4 * next.iter().filter(|value| value.is_none()).count() > next.len() {
        return false;
    }
    let next = next.into_iter().flatten().copied().collect_vec();
    let step = median(next.iter().take(6).tuple_windows().map(|(one, other)| (one - other).abs()));
    match next.first() {
        Some(nearest) if next.len() >= 3 && *edge >= 0.0 && share >= 1.0 => *edge < nearest - step / 2.0,
        Some(nearest) if next.len() >= 3 && *edge >= 0.0 => {
            next.iter().all(|value| *edge < share * value) && nearest - edge > 2.0 * step
        }
        _ => false,
    }
}
