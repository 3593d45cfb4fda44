//! Finds the segments that account for a change: single values first, then pairs within the best.

use std::collections::BTreeMap;

use futures::future::join_all;
use itertools::Itertools;

use super::cell::{Cell, without};
use super::contrast::{Sides, Signal};
use super::days::{Days, TELLING_ROWS};
use super::dimensions::{Dimensions, Segment};
use super::significance::{Subject, Verdict, judge};
use super::survey::{Split, Survey};
use super::windows::{EARLIER, LATER, Window, Windows};
use crate::domain::Value;

const MAX_CONTRIBUTORS: usize = 3;
/// How many of the best single values are searched for pairs, and by dimensions of how many values.
const PARENTS: usize = 5;
const MAX_PAIRED_VALUES: usize = 60;
/// The chance that noise alone yields a single value, and a pair. Each is shared among all that are tried.
const SINGLE_RISK: f64 = 0.06;
const PAIR_RISK: f64 = 0.04;
/// A contributor makes at least this share of the change, and of the figure.
const MIN_SHARE_OF_CHANGE: f64 = 0.2;
const MIN_SHARE_OF_FIGURE: f64 = 0.005;
/// After the first, it need make only this part of that.
const LATER_SHARE: f64 = 0.5;
/// A segment that moves this many times the whole has only traded rows with another.
const MAX_TIMES_CHANGE: f64 = 4.0;
/// A pair must differ by this score from the rest of each half, and beat any single value by this much.
const MIN_PAIR_SCORE: f64 = 2.0;
const PAIR_HANDICAP: f64 = 0.95;

#[derive(Clone, Debug)]
pub struct Contributor {
    /// Without the rows of the contributors before it.
    pub segment: Segment,
    pub signal: Signal,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug)]
pub struct Findings {
    pub whole: Vec<Cell>,
    pub contributors: Vec<Contributor>,
    /// The dimensions that were tested.
    pub searched: Vec<usize>,
    /// Those that ran out of time or of bytes, or may not be read.
    pub missed: Vec<usize>,
}

struct Candidate {
    contributor: Contributor,
    strength: f64,
    is_significant: bool,
    /// Its excess, as a share of the change.
    share: f64,
}

struct Search<'a> {
    survey: &'a Survey<'a>,
    windows: &'a Windows,
    days: &'a Days,
    dimensions: &'a Dimensions,
    /// The rows that no contributor has taken.
    whole: Vec<Cell>,
    splits: BTreeMap<usize, Split>,
    found: Vec<Contributor>,
    /// The least excess that is worth naming.
    least: f64,
}

/// `None` if not even the figure's own sums could be had.
pub async fn search(
    survey: &Survey<'_>,
    windows: &Windows,
    days: &Days,
    dimensions: &Dimensions,
) -> Option<Findings> {
    let all = (0..dimensions.all.len()).collect_vec();
    let (whole, mut splits) = survey.splits(windows, dimensions, &all, None, &[]).await?;
    let missed = all.into_iter().filter(|it| !splits.contains_key(it)).collect();
    let is_ratio = survey.figure.is_ratio();
    splits.retain(|_, split| {
        split.len() > 1 && !follows_the_calendar(split) && !(is_ratio && is_the_outcome(split))
    });
    let searched = splits.keys().copied().collect();
    let mut search = Search {
        survey,
        windows,
        days,
        dimensions,
        whole: whole.clone(),
        splits,
        found: Vec::new(),
        least: 0.0,
    };
    let size = whole[EARLIER].value(is_ratio).unwrap_or_default().abs();
    search.least = (search.change().abs() * MIN_SHARE_OF_CHANGE).max(size * MIN_SHARE_OF_FIGURE);
    while let Some(best) = search.best().await {
        let is_left_known = search.found.len() + 1 < MAX_CONTRIBUTORS && search.take_out(&best).await;
        search.found.push(best);
        if !is_left_known {
            break;
        }
    }
    Some(Findings { whole, contributors: search.found, searched, missed })
}

impl Search<'_> {
    /// The change to account for: as it stands, or net of the calendar if that hides some of it.
    fn change(&self) -> f64 {
        let figure = self.survey.figure;
        let [now, then] =
            [LATER, EARLIER].map(|it| self.whole[it].value(figure.is_ratio()).unwrap_or_default());
        let factor = self.days.calendar_factor(self.windows.0[LATER], self.windows.0[EARLIER]);
        let net = if figure.is_ratio() || !figure.adds_up() { 0.0 } else { now - then * factor };
        if net.abs() > (now - then).abs() { net } else { now - then }
    }

    fn cells_of<'s>(&self, split: &'s Split, value: &Value) -> Option<&'s [Cell]> {
        let key = self.survey.key(value);
        split.iter().find(|(other, _)| self.survey.key(other) == key).map(|(_, cells)| &cells[..])
    }

    fn taken(&self) -> Vec<Segment> {
        self.found.iter().map(|found| found.segment.clone()).collect()
    }

    async fn best(&self) -> Option<Contributor> {
        if self.change().abs() < self.least {
            return None;
        }
        let singles = self.splits.iter().flat_map(|(dimension, split)| {
            split
                .iter()
                .map(|(value, cells)| (Segment(vec![(*dimension, value.clone())]), &cells[..], *dimension))
        });
        let mut candidates = self.candidates(singles.collect(), SINGLE_RISK / self.splits.len() as f64);
        if self.found.is_empty() {
            candidates.extend(self.pairs(&candidates).await);
        }
        let fit = candidates.into_iter().filter(|candidate| candidate.is_significant);
        // Of equals, the first is the nearest.
        fit.min_by(|one, other| other.strength.total_cmp(&(one.strength * (1.0 + 1e-9))))
            .map(|it| it.contributor)
    }

    async fn pairs(&self, singles: &[Candidate]) -> Vec<Candidate> {
        // A pair's whole excess shows in its parent, however faintly.
        let promise = |it: &Candidate| it.strength * it.share.min(1.0);
        let parents = singles.iter().sorted_by(|one, other| promise(other).total_cmp(&promise(one)));
        let parents =
            parents.map(|it| &it.contributor).unique_by(|it| it.segment.0[0].0).take(PARENTS).collect_vec();
        let narrow = self
            .splits
            .iter()
            .filter(|(_, split)| split.len() <= MAX_PAIRED_VALUES)
            .map(|it| *it.0)
            .collect_vec();
        let fetches = parents.iter().map(|parent| {
            let others = narrow.iter().copied().filter(|it| *it != parent.segment.0[0].0).collect_vec();
            async move {
                self.survey.splits(self.windows, self.dimensions, &others, Some(&parent.segment), &[]).await
            }
        });
        let fetched = join_all(fetches.collect_vec()).await;
        let splits = parents.iter().zip(&fetched).flat_map(|(parent, fetched)| {
            fetched
                .iter()
                .flat_map(move |(whole, splits)| splits.iter().map(move |split| (*parent, whole, split)))
        });
        let (mut pairs, mut halves) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (group, (parent, whole, (dimension, split))) in splits.enumerate() {
            for (value, cells) in split {
                let Some(other) = self.cells_of(&self.splits[dimension], value) else { continue };
                let segment = Segment(vec![parent.segment.0[0].clone(), (*dimension, value.clone())]);
                pairs.push((segment, &cells[..], group));
                halves[0].push(Subject { cells, whole, group });
                halves[1].push(Subject { cells, whole: other, group });
            }
        }
        // Otherwise one half says it all.
        let within =
            halves.map(|half| self.signals().iter().map(|signal| judge(&half, *signal)).collect_vec());
        let stands_out = |place: &usize| {
            within.iter().all(|half| {
                half.iter().filter_map(|it| it[*place]).any(|it| it.score.abs() >= MIN_PAIR_SCORE)
            })
        };
        let distinct = (0..pairs.len()).filter(stands_out).map(|place| pairs[place].0.clone()).collect_vec();
        let tried = (narrow.len().pow(2) / 2).max(1) as f64;
        let candidates = self.candidates(pairs, PAIR_RISK / tried).into_iter();
        candidates
            .filter(|pair| distinct.contains(&pair.contributor.segment))
            .map(|pair| Candidate { strength: pair.strength * PAIR_HANDICAP, ..pair })
            .collect()
    }

    fn signals(&self) -> &'static [Signal] {
        let Cell { amount, amount_squares, .. } = self.whole[EARLIER];
        match self.survey.figure.is_ratio() {
            true => &[Signal::Rate, Signal::Base],
            // Each row of a count adds one.
            false if amount == amount_squares => &[Signal::Amount],
            false => &[Signal::Amount, Signal::Base, Signal::Rate],
        }
    }

    /// The segments that moved the figure the way it went. `risk` is what one group of them may take.
    fn candidates(&self, segments: Vec<(Segment, &[Cell], usize)>, risk: f64) -> Vec<Candidate> {
        let (whole, change, is_ratio) = (&self.whole[..], self.change(), self.survey.figure.is_ratio());
        let subjects =
            segments.iter().map(|&(_, cells, group)| Subject { cells, whole, group }).collect_vec();
        let mut verdicts =
            self.signals().iter().map(|signal| (*signal, judge(&subjects, *signal))).collect_vec();
        let risk = risk / verdicts.len().min(2) as f64;
        if self.found.is_empty() {
            verdicts.push((Signal::Stop, subjects.iter().map(|subject| self.stop(subject.cells)).collect()));
        }
        let candidate = |place: usize, signal: Signal, verdict: Option<Verdict>| {
            let ((segment, cells, _), verdict) = (&segments[place], verdict?);
            let usual = cells[EARLIER].amount / cells[EARLIER].rows;
            let excess = match signal {
                Signal::Stop if !is_ratio => -self.lacking(cells, LATER) * usual,
                _ => Sides::of(cells, whole, LATER, 1)?.excess(signal, is_ratio)?,
            };
            let agrees = match signal {
                Signal::Rate => verdict.score * excess > 0.0,
                // A mix can move a ratio either way, whichever way the segment's share went.
                _ if is_ratio => true,
                _ => verdict.score * excess * (cells[LATER] + cells[EARLIER]).amount > 0.0,
            };
            let size = (cells[LATER] + cells[EARLIER]).rows / (whole[LATER] + whole[EARLIER]).rows;
            let is_material = (self.least..=change.abs() * MAX_TIMES_CHANGE).contains(&excess.abs());
            (agrees && excess * change > 0.0).then(|| Candidate {
                contributor: Contributor { segment: segment.clone(), signal, cells: cells.to_vec() },
                strength: verdict.score.abs(),
                is_significant: is_material && verdict.chance <= risk * size,
                share: excess / change,
            })
        };
        let all = verdicts
            .iter()
            .flat_map(|(signal, own)| own.iter().enumerate().map(|(place, it)| (place, *signal, *it)));
        all.sorted_by_key(|it| it.0)
            .filter_map(|(place, signal, verdict)| candidate(place, signal, verdict))
            .collect()
    }

    /// The rows that the segment would have had in one window, after its last.
    fn lacking(&self, cells: &[Cell], place: usize) -> f64 {
        let window = self.windows.0[place];
        let start = cells[place].last_day.and_then(|day| day.succ_opt()).unwrap_or(window.start);
        cells[EARLIER].rows / self.whole[EARLIER].rows * self.days.rows_in(Window { start, ..window })
    }

    /// Whether the segment's rows end early in the later period, as they did in none before.
    fn stop(&self, cells: &[Cell]) -> Option<Verdict> {
        let lacking = |place: usize| self.lacking(cells, place);
        let before =
            (EARLIER..cells.len()).filter(|place| cells[*place].rows > 0.0).map(lacking).fold(1.0, f64::max);
        // Rows that come in bursts leave longer silences.
        let surprise = lacking(LATER) / (before / 4.0).max(1.0);
        (surprise >= TELLING_ROWS)
            .then(|| Verdict { score: -(2.0 * surprise).sqrt(), chance: (-surprise).exp() })
    }

    /// Removes the contributor's rows, so that what only echoes it stands out no more. Returns whether it could.
    async fn take_out(&mut self, contributor: &Contributor) -> bool {
        self.whole = without(&self.whole, &contributor.cells);
        self.least *= if self.found.is_empty() { LATER_SHARE } else { 1.0 };
        if self.change().abs() < self.least {
            return false;
        }
        let (all, taken) = (self.splits.keys().copied().collect_vec(), self.taken());
        let fetched =
            self.survey.splits(self.windows, self.dimensions, &all, Some(&contributor.segment), &taken);
        let Some((_, inside)) = fetched.await else { return false };
        self.splits.retain(|dimension, _| inside.contains_key(dimension));
        let mut splits = std::mem::take(&mut self.splits);
        for (dimension, split) in &mut splits {
            for (value, cells) in split {
                if let Some(own) = self.cells_of(&inside[dimension], value) {
                    *cells = without(cells, own);
                }
            }
        }
        self.splits = splits;
        true
    }
}

/// Whether hardly a value is in both periods, as with a column for the month.
fn follows_the_calendar(split: &Split) -> bool {
    let shared: f64 = split.iter().map(|(_, cells)| cells[LATER].rows.min(cells[EARLIER].rows)).sum();
    let rows = |window: usize| split.iter().map(|(_, cells)| cells[window].rows).sum::<f64>();
    shared < 0.1 * rows(LATER).min(rows(EARLIER))
}

/// Whether the dimension tells for sure which rows count towards a rate, as a reason for a refund does.
fn is_the_outcome(split: &Split) -> bool {
    let rates = split.iter().flat_map(|(_, cells)| cells).filter_map(|cell| cell.rate());
    let rates = rates.map(|rate| (rate * 1e6).round() as i64).unique().take(3).collect_vec();
    rates.len() == 2 && rates.contains(&0)
}
