//! Observations on rows that are ranked: the leader, concentration, a gap and the tail.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::Reading;
use crate::agent::template::plain::{heading, naming};
use crate::domain::meaning::has;
use crate::{locale, say};

/// A figure this many times the next is well ahead of it, and one within the others is close or level.
const APART: f64 = 1.25;
const CLOSE: f64 = 1.1;
const LEVEL: f64 = 1.03;
const FEW: usize = 3;

impl Reading<'_> {
    pub(super) fn of_ranking(&self, section: usize) -> Vec<Option<String>> {
        let (facts, sizes, last, measure) = (self.facts, &self.sizes, self.rows.len() - 1, &self.measure);
        let [has_top, has_bottom] =
            [true, false].map(|highest| !facts.may_hide_extreme(self.column, highest));
        let gap_before = |place: &usize| self.times(place - 1, *place).unwrap_or_default();
        let widest =
            (2..last.min(FEW + 2)).max_by(|one, other| gap_before(one).total_cmp(&gap_before(other)));
        let apart = widest.filter(|place| has_top && gap_before(place) >= APART && place * 2 <= last + 1);
        let top = apart.unwrap_or(FEW);
        let listed = |places: RangeInclusive<usize>| locale::all_of(places.map(|place| self.valued(place)));

        let even = (self.is_within(CLOSE, 0, last) && !facts.is_cut()).then(|| match last <= FEW {
            true => say!("seen-similar", measure = measure, all = listed(0..=last)),
            false => say!("seen-even", measure = measure, high = self.valued(0), low = self.valued(last)),
        });
        let leader =
            (has_top && sizes[0] > sizes[1]).then(|| self.leader(top.min(FEW).min(last + 1), section));
        let total =
            self.total().filter(|_| facts.column(self.column).adds_up).map(|total| self.written(&total));
        let concentration = (has_top && top < last && sizes[top - 1] > sizes[top]).then(|| {
            let whole = match total.as_ref().filter(|_| facts.is_cut()) {
                Some(total) => say!("seen-of-list", total = total),
                None => say!("seen-of-total"),
            };
            match (self.share(0..top), apart) {
                (Some(share), Some(_)) => {
                    Some(say!("seen-top-apart", count = top, share = share, whole = whole))
                }
                (Some(share), None) => Some(say!("seen-top", count = top, share = share, whole = whole)),
                (None, apart) => apart.map(|_| say!("seen-gap", count = top, next = self.valued(top))),
            }
        });
        let pack = (last >= top + 2).then(|| {
            let id = if self.is_within(APART, top, last) { "seen-pack" } else { "seen-spread" };
            say!(id, count = top, high = self.valued(top), low = self.valued(last))
        });
        let tail = (last >= top + FEW && self.is_within(LEVEL, last + 1 - FEW, last))
            .then(|| say!("seen-tail", names = listed(last + 1 - FEW..=last)));
        let lowest =
            (has_bottom && last > 2 && sizes[last] < sizes[last - 1]).then(|| match self.whole_share(last) {
                Some(share) => say!("seen-least", name = self.names[last], share = share),
                None => say!("seen-lowest", name = self.names[last], figure = self.figure(last)),
            });
        let total =
            total.filter(|_| !facts.is_cut()).map(|total| say!("seen-sum", measure = measure, total = total));
        vec![even, leader, concentration.flatten(), pack, tail, lowest, total]
    }

    /// The first of `named` rows, and how far ahead of the others it is.
    fn leader(&self, named: usize, section: usize) -> String {
        let margin = match () {
            () if self.times(0, 1).is_some_and(|times| times >= APART) => "wide",
            () if self.is_within(CLOSE, 0, 1) => "narrow",
            () => "plain",
        };
        let second = self.sized(1);
        let next = match (named > 2).then(|| self.sized(2)) {
            None => second,
            Some(third) if margin == "narrow" && !self.is_within(CLOSE, 0, 2) => {
                say!("seen-then", first = second, second = third)
            }
            Some(third) if self.is_within(LEVEL, 1, 2) => say!("seen-level", first = second, second = third),
            Some(third) => locale::all_of([second, third]),
        };
        let (name, measure, ahead) =
            (&self.names[0], &self.measure, say!("seen-ahead", margin = margin, next = next));
        let Some(share) = self.whole_share(0) else {
            return say!(
                "seen-leader",
                name = name,
                measure = measure,
                figure = self.figure(0),
                ahead = ahead
            );
        };
        let kind =
            naming(self.facts).into_iter().exactly_one().ok().map(|column| heading(self.facts, column));
        match kind
            .filter(|kind| !has(kind, "name label title"))
            .zip([None, Some("seen-share-by"), Some("seen-share-largest")][section % 3])
        {
            Some((kind, id)) => {
                say!(id, kind = kind, name = name, share = share, measure = measure, ahead = ahead)
            }
            None => say!("seen-share", name = name, share = share, measure = measure, ahead = ahead),
        }
    }

    fn times(&self, high: usize, low: usize) -> Option<f64> {
        (self.sizes[low] > 0.0).then(|| self.sizes[high] / self.sizes[low])
    }

    fn is_within(&self, most: f64, high: usize, low: usize) -> bool {
        self.times(high, low).is_some_and(|times| times <= most)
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
