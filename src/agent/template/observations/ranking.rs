//! Observations on rows that are ranked: the leader, concentration, a gap and the tail.

use super::Reading;
use crate::{locale, say};

/// A figure this many times the next is well ahead of it, and one within the second is close to it.
const APART: f64 = 1.25;
const CLOSE: f64 = 1.1;
const FEW: usize = 3;

impl Reading<'_> {
    pub(super) fn of_ranking(&self) -> Vec<Option<String>> {
        let (facts, sizes, last, measure) = (self.facts, &self.sizes, self.rows.len() - 1, &self.measure);
        let [has_top, has_bottom] =
            [true, false].map(|highest| !facts.may_hide_extreme(self.column, highest));
        let times = |high: usize, low: usize| (sizes[low] > 0.0).then(|| sizes[high] / sizes[low]);
        let gap_before = |place: &usize| times(place - 1, *place).unwrap_or_default();
        let widest =
            (2..last.min(FEW + 2)).max_by(|one, other| gap_before(one).total_cmp(&gap_before(other)));
        let apart = widest.filter(|place| has_top && gap_before(place) >= APART && place * 2 <= last + 1);
        let top = apart.unwrap_or(FEW);

        let even = times(0, last).filter(|times| *times <= CLOSE && !facts.is_cut());
        let even = even
            .map(|_| say!("seen-even", measure = measure, high = self.valued(0), low = self.valued(last)));
        let leader = (has_top && sizes[0] > sizes[1]).then(|| {
            let margin = match times(0, 1) {
                Some(times) if times >= APART => "wide",
                Some(times) if times <= CLOSE => "narrow",
                _ => "plain",
            };
            let mut next = (1..=last.min(2)).map(|place| self.sized(place));
            // Only the runner-up is known to be close.
            let next = match (margin, next.next(), next.next()) {
                ("narrow", Some(second), Some(third)) => say!("seen-then", first = second, second = third),
                (_, second, third) => locale::all_of(second.into_iter().chain(third)),
            };
            let (name, ahead) = (&self.names[0], say!("seen-ahead", margin = margin, next = next));
            match self.whole_share(0) {
                Some(share) => {
                    say!("seen-share", name = name, share = share, measure = measure, ahead = ahead)
                }
                None => say!(
                    "seen-leader",
                    name = name,
                    measure = measure,
                    figure = self.figure(0),
                    ahead = ahead
                ),
            }
        });
        let concentration = (has_top && top < last && sizes[top - 1] > sizes[top]).then(|| {
            let (share, total) = (self.share(0..top)?, self.written(&self.total()?));
            let id = if facts.is_cut() { "seen-top-of-shown" } else { "seen-top" };
            Some(say!(id, count = top, share = share, total = total, shown = last + 1))
        });
        let gap = apart.map(|count| say!("seen-gap", count = count, next = self.valued(count)));
        let pack = (last >= top + 2).then(|| {
            let id = if times(top, last).is_some_and(|it| it <= APART) { "seen-pack" } else { "seen-spread" };
            say!(id, count = last + 1 - top, high = self.valued(top), low = self.valued(last))
        });
        let lowest =
            (has_bottom && last > 2 && sizes[last] < sizes[last - 1]).then(|| match self.whole_share(last) {
                Some(share) => say!("seen-least", name = self.names[last], share = share),
                None => say!("seen-lowest", name = self.names[last], figure = self.figure(last)),
            });
        vec![even, leader, concentration.flatten(), gap, pack, lowest]
    }

    fn whole_share(&self, place: usize) -> Option<String> {
        self.share(place..place + 1).filter(|_| !self.facts.is_cut())
    }

    fn valued(&self, place: usize) -> String {
        say!("headline-aside", text = self.names[place], aside = self.figure(place))
    }

    /// A name with its share, or else with its figure.
    fn sized(&self, place: usize) -> String {
        let shared = |share| say!("headline-aside", text = self.names[place], aside = share);
        self.whole_share(place).map_or_else(|| self.valued(place), shared)
    }
}
