//! Observations on one series in time: its course, extremes, trend, turning point and outlier.

use itertools::Itertools;

use super::Reading;
use crate::agent::template::change_in_words;
use crate::say;

/// An outlier is this many usual steps from its neighbours, and this share of its own size.
const OUTLIER: (f64, f64) = (4.0, 0.2);
/// Each side of a turning point covers this share of the series' range, and this many of its usual steps.
const MIN_LEG: (f64, f64) = (0.4, 2.0);
const RUN: usize = 3;

impl Reading<'_> {
    /// A figure, and when it was. A day or a week takes no "in".
    fn dated(&self, place: usize) -> String {
        let (figure, name) = (self.figure(place), &self.names[place]);
        match self.facts.periods().is_some_and(|(grain, _)| grain.months().is_some()) {
            true => say!("seen-in", figure = figure, period = name),
            false => say!("headline-aside", text = figure, aside = name),
        }
    }

    /// How a figure moved between two rows. A percentage of a percentage would be read as points.
    fn change(&self, from: usize, to: usize) -> Option<String> {
        let is_plain = !self.facts.column(self.column).format.symbol().is_percentage();
        change_in_words(&self.amount(from..from + 1).filter(|_| is_plain)?, &self.amount(to..to + 1)?)
    }

    pub(super) fn course(&self, from: usize, to: usize) -> String {
        let ([was, now], measure) = ([from, to].map(|place| self.dated(place)), &self.measure);
        // From next to nothing, a percentage only misleads.
        match self.change(from, to).filter(|_| self.sizes[to] < self.sizes[from] * 10.0) {
            Some(change) => say!("seen-change", measure = measure, change = change, was = was, now = now),
            None => say!("seen-course", measure = measure, was = was, now = now),
        }
    }

    pub(super) fn of_series(&self) -> Vec<Option<String>> {
        let (sizes, last, measure) = (&self.sizes, self.rows.len() - 1, &self.measure);
        let only =
            |sign: f64| (0..=last).max_set_by(|a, b| (sign * sizes[*a]).total_cmp(&(sign * sizes[*b])));
        let [peak, low] =
            [1.0, -1.0].map(|sign| only(sign).into_iter().exactly_one().ok().filter(|_| last >= RUN));
        // A period that is not over may be higher already.
        let peak = peak
            .filter(|at| self.facts.extremes(&self.facts.all_rows(), self.column, true) == [self.rows[*at]]);
        let extremes =
            [("seen-peak", peak), ("seen-low", low)].map(|(id, at)| Some(say!(id, figure = self.dated(at?))));
        // A missing period would make two rows neighbours that are not.
        let is_regular = last >= 2 * RUN - 1 && !self.facts.has_gaps();
        let steps = sizes.iter().tuple_windows().map(|(one, next)| next - one).collect_vec();
        let trend = [("seen-rising", 1.0), ("seen-falling", -1.0)].into_iter().find_map(|(id, sign)| {
            let count = steps.iter().filter(|step| sign * **step > 0.0).count();
            (count * 4 >= last * 3).then(|| say!(id, measure = measure, count = count, steps = last))
        });
        let turn = peak.zip(low).and_then(|(peak, low)| {
            let is_turn = |at: &usize| {
                let leg = (sizes[*at] - sizes[0]).abs().min((sizes[*at] - sizes[last]).abs());
                let least = (MIN_LEG.0 * (sizes[peak] - sizes[low])).max(MIN_LEG.1 * self.usual_step());
                (2..last - 1).contains(at) && leg >= least && Some(*at) != self.outlier()
            };
            let at = [peak, low].into_iter().filter(is_turn).max()?;
            let id = if at == peak { "seen-turned-down" } else { "seen-turned-up" };
            Some(say!(id, measure = measure, at = self.dated(at), now = self.dated(last)))
        });
        let outlier = self.outlier().map(|at| {
            let [before, after] = [at - 1, at + 1].map(|place| self.figure(place));
            let figure = match self.share(at..at + 1) {
                Some(share) => say!("seen-with-share", figure = self.figure(at), share = share),
                None => self.figure(at),
            };
            say!("seen-outlier", name = self.names[at], figure = figure, before = before, after = after)
        });
        let sharpest = steps.iter().position_max_by(|one, other| one.abs().total_cmp(&other.abs()));
        let sharpest = sharpest.and_then(|at| {
            Some(say!(
                "seen-sharpest",
                name = self.names[at + 1],
                measure = measure,
                change = self.change(at, at + 1)?
            ))
        });
        let busiest = sizes.windows(RUN).map(|run| run.iter().sum::<f64>()).position_max_by(f64::total_cmp);
        let busiest = busiest.and_then(|at| {
            let share = self.share(at..at + RUN)?;
            Some(say!("seen-busiest", first = self.names[at], last = self.names[at + RUN - 1], share = share))
        });
        let patterns = [trend, turn, outlier, sharpest, busiest].into_iter().filter(|_| is_regular);
        let total = self.amount(0..last + 1).filter(|_| last > 1).map(|total| {
            say!(
                "seen-total",
                measure = measure,
                total = self.written(&total),
                first = self.names[0],
                last = self.names[last]
            )
        });
        let latest = (last > 1).then(|| say!("seen-latest", change = self.course(last - 1, last)));
        [Some(self.course(0, last)), total]
            .into_iter()
            .chain(extremes)
            .chain(patterns)
            .chain([latest])
            .collect()
    }

    fn usual_step(&self) -> f64 {
        let steps = self.sizes.iter().tuple_windows().map(|(one, next)| (next - one).abs());
        steps.sorted_by(f64::total_cmp).nth(self.sizes.len() / 2 - 1).unwrap_or_default()
    }

    /// The row that is far above both its neighbours, or far below.
    fn outlier(&self) -> Option<usize> {
        let distance = |(before, own, after): (&f64, &f64, &f64)| {
            if (own - before) * (own - after) > 0.0 {
                (own - before).abs().min((own - after).abs())
            } else {
                0.0
            }
        };
        let distances = self.sizes.iter().tuple_windows().map(distance).collect_vec();
        let at = distances.iter().copied().position_max_by(f64::total_cmp)?;
        (distances[at] > OUTLIER.0 * self.usual_step() && distances[at] > OUTLIER.1 * self.sizes[at].abs())
            .then_some(at + 1)
    }
}
