//! Checks the words that claim a movement: rose, fell, held steady.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::Itertools;

use super::claims::{CHANGES, Claim, side};
use super::mentions::Mention;
use super::sentence::Sentence;
use super::sheet::Measure;
use super::tokens::Class;

pub const UP: &str = "rose risen rises rise rising grew grown grows grow growing increased increases increase increasing \
    climbed climbs climbing jumped jumps jump surged soared gained gain rebounded recovered up doubled tripled \
    spiked spiking surging soaring leapt leaped expanded strengthened rebounding recovering upward \
    subio subieron aumento aumentaron crecio cresceu subiu augmente hausse stieg stiegen gestiegen 增 升 涨";
pub const DOWN: &str = "fell fallen falls fall falling dropped drops drop dropping declined declines decline declining \
    decreased decreases decrease decreasing shrank shrunk dipped dips dip slipped slid plunged sank down halved \
    eased easing slumped tumbled plummeted collapsed contracted softened weakened slipping sliding dipping \
    downward \
    bajaron cayo cayeron disminuyo caiu baisse chute sanken gesunken fiel 降 减 跌";
const EARLIER: &str = "previous prev prior last before earlier old";

const EXCEPTIONS: &str =
    "almost nearly except but apart aside until most mostly largely broadly fairly otherwise";
/// The largest step, as a share, that a series called flat may take.
const FLAT: f64 = 0.2;

pub fn movement(sentence: &Sentence, at: usize) -> Option<Ordering> {
    let is_particle = sentence.tokens[at].is("up down")
        && (sentence.sees(
            at,
            -1,
            "make makes made making add adds added break breaks broken drill sign signed follow -",
        ) || !sentence.sees(
            at,
            1,
            "from by on in about roughly nearly almost just only slightly sharply $ € £",
        ) && sentence.tokens.get(at + 1).is_none_or(|next| next.class != Class::Number)
            && !sentence.sees(at, -1, "is was are were went trended trending"));
    let is_idiom = sentence.sees(at, 1, "into within under outside short behind between below")
        || sentence.sees(at, -1, "to")
        || sentence.sees(at, -1, "the these those") && sentence.tokens[at].text.ends_with('s');
    side(sentence, at, UP, DOWN).filter(|_| !is_particle && !is_idiom)
}

/// "Rose every month" claims each step, unless the sentence makes an exception.
fn is_unbroken(sentence: &Sentence) -> bool {
    sentence.says("every consistently continuously steadily") && !sentence.says(EXCEPTIONS)
}

impl Claim<'_> {
    pub fn moved(&self, way: Ordering, tokens: Range<usize>, is_noun: bool) -> Option<bool> {
        let Self { sentence, sheet, at, .. } = *self;
        let everywhere = self.mentions(0..sentence.tokens.len());
        let (times, mut labels): (Vec<_>, Vec<_>) =
            self.mentions(tokens.clone()).into_iter().partition(|it| self.is_time(it));
        if labels.is_empty() {
            labels =
                everywhere.iter().copied().filter(|it| !self.is_time(it) && it.tokens.start < at).collect();
        }
        let mut contexts = labels.iter().flat_map(|it| &it.groups).map(|&group| Some(group)).collect_vec();
        if !labels.iter().any(|it| self.clause().contains(&it.tokens.start) && it.tokens.start < at)
            || is_noun
        {
            contexts.push(None);
        } else {
            let subjects = self.mentions(self.clause().start..at);
            contexts.retain(|context| {
                subjects.iter().any(|it| context.is_some_and(|group| it.groups.contains(&group)))
            });
        }
        let named = sentence.measures(sheet, if is_noun { 0..0 } else { self.clause().start..at });
        let mut spans = Vec::new();
        for (measure, context) in sheet.measures.iter().cartesian_product(contexts) {
            let is_named = named.iter().any(|it| std::ptr::eq(*it, measure));
            if measure.is_named(CHANGES) {
                let rows = times
                    .last()
                    .map(|it| it.groups[0])
                    .or(context)
                    .map_or(sheet.rows(), |it| sheet.rows_in(it, context));
                spans.extend(measure.sum(&rows).map(|change| vec![0.0, change]));
            } else if is_named && sheet.time_axes().next().is_some() {
                spans.extend(self.spans(measure, context, &times, is_noun));
            } else if sheet.time_axes().next().is_none() {
                spans.extend(self.across_columns(measure, context));
            }
        }
        let goes = |span: &Vec<f64>| match is_unbroken(sentence) && !is_noun {
            true => span.len() > 1 && span.iter().tuple_windows().all(|(from, to)| to.total_cmp(from) == way),
            false => span[span.len() - 1].total_cmp(&span[0]) == way,
        };
        // "Fell from 120 to 100" says which two figures it means, and they are checked apart.
        let after = |word| {
            sentence.figures.iter().find(|it| {
                it.at > at
                    && tokens.contains(&it.at)
                    && it.year().is_none()
                    && sentence.sees_before(it.at, 2, word)
            })
        };
        if let Some((from, to)) = after("from").zip(after("to")).filter(|(from, to)| from.at != to.at) {
            return Some(
                to.value().total_cmp(&from.value()) == way && (times.len() < 2 || spans.iter().any(goes)),
            );
        }
        (!spans.is_empty()).then(|| spans.iter().any(goes))
    }

    /// "Flat from January to April", of the periods that follow the word.
    pub fn stayed_flat(&self) -> Option<bool> {
        let Self { sentence, sheet, at, .. } = *self;
        let is_qualified = sentence.says(EXCEPTIONS)
            || sentence.sees(at, 1, "growth")
            || sentence.sees(at, 1, UP)
            || sentence.sees(at, 1, DOWN);
        let end = (at..sentence.tokens.len())
            .find(|&it| sentence.sees(it, 0, ", ; before after then and"))
            .unwrap_or(sentence.tokens.len());
        let times = self.mentions(at..end);
        if is_qualified || times.is_empty() || !self.mentions(0..end).iter().all(|it| self.is_time(it)) {
            return None;
        }
        let is_flat = |span: Vec<f64>| {
            span.iter().tuple_windows().all(|(from, to)| (to - from).abs() <= FLAT * from.abs())
        };
        let spans =
            sentence.measures(sheet, 0..at).into_iter().flat_map(|it| self.spans(it, None, &times, false));
        spans.map(is_flat).reduce(|one, other| one || other)
    }

    /// Each run of figures, from an earlier period to a later, that the periods named could mean.
    fn spans(
        &self,
        measure: &Measure,
        context: Option<usize>,
        times: &[&Mention],
        is_noun: bool,
    ) -> Vec<Vec<f64>> {
        let Self { sentence, sheet, .. } = *self;
        let mut spans = Vec::new();
        for axis in sheet.time_axes() {
            let series = sheet.series(measure, axis, context);
            let place = |group: &usize| series.iter().position(|it| it.0 == *group);
            let own = times
                .iter()
                .filter(|it| it.groups.iter().any(|group| axis.groups.contains(group)))
                .collect_vec();
            let Some(last) = series.len().checked_sub(1) else { continue };
            let is_in = |mention: &Mention| sentence.sees(mention.tokens.start, -1, "in during");
            let size = |at: usize| sheet.groups[series[at].0].rows.len();
            let is_coarser = sheet.time_axes().any(|other| other.groups.len() > axis.groups.len());
            let mut pairs = Vec::new();
            match own[..] {
                [] if times.is_empty() && (is_noun || sentence.says("then before again sometimes times")) => {
                    pairs.extend((0..=last).tuple_windows::<(_, _)>())
                }
                // A quarter that has only begun is no fall from the one before.
                [] if times.is_empty() && size(0) != size(last) && is_coarser => {}
                [] if times.is_empty()
                    && is_unbroken(sentence)
                    && is_coarser
                    && !sentence.says(&axis.name) => {}
                [] if times.is_empty() => {
                    pairs.push((0, last));
                    pairs.extend(
                        sentence
                            .says("latest last recent recently previous prior final end")
                            .then_some((last.saturating_sub(1), last)),
                    );
                }
                // "Rose through 2024" is about the months inside it.
                [] => {
                    let holds = |it: &Mention, group| {
                        it.groups.iter().any(|&whole| {
                            sheet.rows_in(group, Some(whole)).len() == sheet.groups[group].rows.len()
                        })
                    };
                    let inside = (0..=last).filter(|&at| times.iter().any(|it| holds(it, series[at].0)));
                    let year_on_year = times.len() > 1
                        || is_in(times[0])
                            && sheet.axis_of(times[0].groups[0]).groups.len() > 1
                            && sheet.groups[times[0].groups[0]].place > 0;
                    pairs.extend(inside.minmax().into_option().filter(|_| !year_on_year));
                }
                [only] => {
                    let looks_on = sentence.sees_before(only.tokens.start, 3, "since after from");
                    for at in only.groups.iter().filter_map(place) {
                        pairs.push(if looks_on { (at, last) } else { (at.saturating_sub(1), at) });
                        pairs.extend((looks_on && !is_unbroken(sentence)).then_some((at, at + 1)));
                        pairs.extend((!looks_on && !is_in(only)).then_some((0, at)));
                        pairs.extend(
                            at.checked_sub(12).filter(|_| sentence.says("year")).map(|before| (before, at)),
                        );
                    }
                }
                [first, .., latest] => {
                    let ends = first
                        .groups
                        .iter()
                        .filter_map(place)
                        .cartesian_product(latest.groups.iter().filter_map(place).collect_vec());
                    pairs.extend(ends.map(|(one, other)| (one.min(other), one.max(other))));
                    if !sentence.says("from between than versus vs compared on since") || own.len() > 2 {
                        pairs.extend(
                            first.groups.iter().filter_map(place).map(|at| (at.saturating_sub(1), at)),
                        );
                    }
                }
            }
            let runs = pairs.into_iter().map(|(from, to)| &series[from..=to.min(last)]);
            spans.extend(runs.map(|run| run.iter().map(|it| it.1).collect_vec()));
        }
        spans
    }

    /// Periods side by side, as in `revenue_2023` and `revenue_2024`.
    fn across_columns(&self, later: &Measure, context: Option<usize>) -> Vec<Vec<f64>> {
        let rows = context.map_or(self.sheet.rows(), |group| self.sheet.groups[group].rows.clone());
        let number = |measure: &Measure| {
            measure.name.chars().filter(char::is_ascii_digit).collect::<String>().parse::<u64>().ok()
        };
        let precedes = |earlier: &&Measure| match number(earlier).zip(number(later)) {
            Some((one, other)) => one < other,
            None => earlier.is_named(EARLIER) && !later.is_named(EARLIER),
        };
        self.sheet
            .measures
            .iter()
            .filter(precedes)
            .filter_map(|earlier| Some(vec![earlier.of(&rows)?, later.of(&rows)?]))
            .collect()
    }
}
