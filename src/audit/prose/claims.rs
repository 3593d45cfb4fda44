//! Checks the words that claim a direction or a rank: rose, fell, highest, ahead of.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::Itertools;

use super::figures::selections;
use super::sentence::{Mention, Sentence};
use super::sheet::{Measure, Sheet};
use super::tokens::Class;

pub const UP: &str = "rose risen rises rise rising grew grown grows grow growing increased increases increase increasing \
    climbed climbs climbing jumped jumps jump surged soared gained gain rebounded recovered up doubled tripled \
    subio subieron aumento aumentaron crecio cresceu subiu augmente hausse stieg stiegen gestiegen 增 升 涨";
pub const DOWN: &str = "fell fallen falls fall falling dropped drops drop dropping declined declines decline declining \
    decreased decreases decrease decreasing shrank shrunk dipped dips dip slipped slid plunged sank down halved \
    bajaron cayo cayeron disminuyo caiu baisse chute sanken gesunken fiel 降 减 跌";
const HIGHEST: &str = "highest largest biggest greatest strongest busiest most top tops leads led leader leading peak peaked peaks best";
const LOWEST: &str = "lowest smallest weakest quietest fewest least bottomed worst";
const MORE: &str = "higher more larger bigger greater above ahead exceeds exceeded outsold outsells outperformed beat beats leads followed";
const LESS: &str = "lower less fewer smaller below behind trails trailed lags";
/// After these, a direction is denied, supposed or asked about, not stated.
const UNSTATED: &str =
    "not no never t neither nor without may might could would if whether why should will rather";
const CHANGES: &str = "change diff difference delta growth increase mom yoy";
const EARLIER: &str = "previous prev prior last before earlier old";

pub fn hold(sentence: &Sentence, sheets: &[Sheet]) -> bool {
    let stated = (0..sentence.tokens.len())
        .filter(|&at| !sentence.is_label(at) && !sentence.sees_before(at, 3, UNSTATED));
    let stated = stated.collect_vec();
    let moves = stated.iter().filter_map(|&at| Some((at, movement(sentence, at)?))).collect_vec();
    let on_a_sheet = |at: usize, holds: &dyn Fn(&Claim) -> Option<bool>| {
        let verdicts = sheets
            .iter()
            .enumerate()
            .filter_map(|(index, sheet)| holds(&Claim { sentence, sheet, index, at }));
        verdicts.reduce(|one, other| one || other)
    };
    // Each direction owns the words up to the clause of the next.
    let starts = moves
        .iter()
        .skip(1)
        .map(|&(at, _)| sentence.clauses.iter().position(|&it| it == sentence.clauses[at]).unwrap_or(at));
    let bounds = [0].into_iter().chain(starts).chain([sentence.tokens.len()]).tuple_windows();
    let directions_hold = moves.iter().zip(bounds).all(|(&(at, way), (start, end))| {
        let is_noun = sentence.tokens[at].is("rise increase jump gain fall drop decline decrease dip");
        on_a_sheet(at, &|claim| claim.moved(way, start.min(at)..end.max(at + 1), is_noun))
            .unwrap_or(is_noun || sheets.iter().all(|it| it.measures.len() > 1))
    });
    directions_hold
        && stated.iter().all(|&at| {
            let compared =
                side(sentence, at, MORE, LESS).and_then(|way| on_a_sheet(at, &|claim| claim.compared(way)));
            let ranked = || {
                side(sentence, at, HIGHEST, LOWEST).and_then(|way| on_a_sheet(at, &|claim| claim.ranked(way)))
            };
            // Where a label is translated, nothing ties it to a row, so a figure has to vouch for the rank.
            let translated = || {
                let way = foreign_superlative(sentence, at)?;
                Some(on_a_sheet(at, &|claim| claim.ranked(way)).unwrap_or(!sentence.figures.is_empty()))
            };
            compared.or_else(ranked).or_else(translated).unwrap_or(true)
        })
}

fn side(sentence: &Sentence, at: usize, greater: &str, less: &str) -> Option<Ordering> {
    let token = &sentence.tokens[at];
    token.is(greater).then_some(Ordering::Greater).or(token.is(less).then_some(Ordering::Less))
}

/// "Highest" and "lowest" in Spanish, Portuguese, French, German and Chinese.
fn foreign_superlative(sentence: &Sentence, at: usize) -> Option<Ordering> {
    let (greater, less) = match () {
        () if sentence.says("que segundo segunda tercer terceiro deuxieme troisieme entre parmi 第") => {
            return None;
        }
        () if sentence.sees(at, -1, "最") => ("高 多 大", "低 少 小"),
        () if sentence.sees(at, -1, "mas mais plus") => (
            "alto alta altos altas eleve elevee eleves haut grand grands",
            "bajo baja bajos bajas baixo baixa bas faible faibles",
        ),
        () if sentence.sees(at, -1, "el la los las o os a as") => {
            ("mayor mayores maior maiores", "menor menores")
        }
        () => (
            "lidera hochste hochsten grosste grossten meisten",
            "niedrigste niedrigsten geringsten wenigsten",
        ),
    };
    side(sentence, at, greater, less)
}

fn movement(sentence: &Sentence, at: usize) -> Option<Ordering> {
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
        || sentence.sees(at, -1, "to");
    side(sentence, at, UP, DOWN).filter(|_| !is_particle && !is_idiom)
}

/// "Rose every month" claims each step, unless the sentence makes an exception.
fn is_unbroken(sentence: &Sentence) -> bool {
    sentence.says("every consistently continuously") && !sentence.says("almost nearly except but apart until")
}

/// One word of a sentence, read against one sheet. A verdict of `None` means that the sheet is silent.
struct Claim<'a> {
    sentence: &'a Sentence,
    sheet: &'a Sheet,
    index: usize,
    at: usize,
}

impl Claim<'_> {
    fn mentions(&self, tokens: Range<usize>) -> Vec<&Mention> {
        self.sentence
            .mentions
            .iter()
            .filter(|it| it.sheet == self.index && tokens.contains(&it.tokens.start))
            .collect()
    }

    fn is_time(&self, mention: &Mention) -> bool {
        self.sheet.axis_of(mention.groups[0]).is_time
    }

    fn clause(&self) -> Range<usize> {
        let clauses = &self.sentence.clauses;
        clauses.partition_point(|&it| it < clauses[self.at])
            ..clauses.partition_point(|&it| it <= clauses[self.at])
    }

    fn moved(&self, way: Ordering, tokens: Range<usize>, is_noun: bool) -> Option<bool> {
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
        let mut steps = Vec::new();
        for (measure, context) in sheet.measures.iter().cartesian_product(contexts) {
            let is_named = named.iter().any(|it| std::ptr::eq(*it, measure));
            if measure.is_named(CHANGES) {
                let rows = times
                    .last()
                    .map(|it| it.groups[0])
                    .or(context)
                    .map_or(sheet.rows(), |it| sheet.rows_in(it, context));
                steps.extend(measure.sum(&rows).map(|change| (0.0, change)));
            } else if is_named && sheet.time_axes().next().is_some() {
                steps.extend(self.steps(measure, context, &times, is_noun));
            } else if sheet.time_axes().next().is_none() {
                steps.extend(self.across_columns(measure, context));
            }
        }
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
                to.value().total_cmp(&from.value()) == way
                    && (times.len() < 2 || steps.iter().any(|(from, to)| to.total_cmp(from) == way)),
            );
        }
        let goes = |(from, to): &(f64, f64)| to.total_cmp(from) == way;
        let is_of_all = times.is_empty() && named.len() == 1 && labels.is_empty() && is_unbroken(sentence);
        (!steps.is_empty()).then(|| if is_of_all { steps.iter().all(goes) } else { steps.iter().any(goes) })
    }

    /// Each earlier and later figure that the periods named could be comparing.
    fn steps(
        &self,
        measure: &Measure,
        context: Option<usize>,
        times: &[&Mention],
        is_noun: bool,
    ) -> Vec<(f64, f64)> {
        let Self { sentence, sheet, .. } = *self;
        let mut steps = Vec::new();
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
                [] if times.is_empty() && is_unbroken(sentence) && !is_coarser => {
                    pairs.extend((0..=last).tuple_windows::<(_, _)>())
                }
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
                        pairs.extend(if looks_on {
                            vec![(at, (at + 1).min(last)), (at, last)]
                        } else {
                            vec![(at.saturating_sub(1), at)]
                        });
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
            steps.extend(pairs.into_iter().map(|(from, to)| (series[from].1, series[to].1)));
        }
        steps
    }

    /// Periods side by side, as in `revenue_2023` and `revenue_2024`.
    fn across_columns(&self, later: &Measure, context: Option<usize>) -> Vec<(f64, f64)> {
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
            .filter_map(|earlier| earlier.of(&rows).zip(later.of(&rows)))
            .collect()
    }

    /// "A sold more than B."
    fn compared(&self, way: Ordering) -> Option<bool> {
        let Self { sentence, sheet, index, at } = *self;
        let rival = *self.mentions(at..(at + 6).min(sentence.tokens.len())).first()?;
        let is_direct = rival.tokens.start <= at + 2 && !sentence.sees(at, 1, "in")
            || (at..rival.tokens.start).any(|it| sentence.sees(it, 0, "than"));
        let axis = sheet.groups[rival.groups[0]].axis;
        let subjects = self
            .mentions(0..at)
            .into_iter()
            .filter(|it| sheet.groups[it.groups[0]].axis == axis)
            .collect_vec();
        if !is_direct || subjects.is_empty() || sentence.says("combined together") {
            return None;
        }
        let measures = sentence.measures(sheet, self.clause().start..rival.tokens.start);
        let holds = |(group, context): (usize, Option<usize>), measure: &Measure| {
            let value = |group| measure.of(&sheet.rows_in(group, context));
            rival.groups.iter().any(|&other| {
                value(group).zip(value(other)).is_some_and(|(own, other)| own.total_cmp(&other) == way)
            })
        };
        let derived = sheet.measures.len() > 1 && sentence.says("per average each");
        Some(
            derived
                || selections(sentence, sheet, index, &subjects)
                    .into_iter()
                    .any(|it| measures.iter().any(|measure| holds(it, measure))),
        )
    }

    /// "A is the highest", "the second largest is B".
    fn ranked(&self, way: Ordering) -> Option<bool> {
        let Self { sentence, sheet, index, at } = *self;
        let is_loose = sentence.sees_before(at, 4, "among one next other at near after from below behind")
            || sentence.sees(at, 1, "of to recent likely by")
            || sentence.tokens[at].is("most") && !sentence.sees(at, -1, "the")
            || sentence.count_at(at + 1).or(at.checked_sub(1).and_then(|it| sentence.count_at(it))).is_some()
            || sheet.measures.len() > 1 && sentence.says("per average ratio");
        let own = self.mentions(self.clause());
        let (before, after): (Vec<_>, Vec<_>) = own.iter().copied().partition(|it| it.tokens.start < at);
        let subjects = if before.is_empty() { after } else { before };
        if is_loose || subjects.is_empty() || sheet.measures.is_empty() {
            return None;
        } else if sheet.is_cut
            && way == Ordering::Less
            && !sentence.says("shown listed these top ten five")
            && is_descending(sheet)
        {
            return Some(false);
        }
        let ordinals = ["second", "third", "fourth", "fifth"];
        let ordinal =
            ordinals.iter().position(|word| sentence.sees_before(at, 2, word)).map(|place| place + 1);
        let of_change = (1..=3).find_map(|ahead| {
            sentence.tokens.get(at + ahead).and_then(|_| side(sentence, at + ahead, UP, DOWN))
        });
        let measures = sentence.measures(sheet, if of_change.is_some() { 0..0 } else { self.clause() });
        let holds = |(group, context): (usize, Option<usize>), measure: &Measure| {
            let axis = sheet.axis_of(group);
            let mut series = sheet.series(measure, axis, context);
            if of_change.is_some() && !measure.is_named(CHANGES) {
                if !axis.is_time {
                    return true;
                }
                series =
                    series.iter().tuple_windows().map(|(before, now)| (now.0, now.1 - before.1)).collect();
            }
            let Some(&(_, value)) = series.iter().find(|it| it.0 == group) else { return false };
            let ahead = |way| series.iter().filter(|other| other.1.total_cmp(&value) == way).count();
            let peers = subjects
                .iter()
                .filter(|it| sheet.groups[it.groups[0]].axis == sheet.groups[group].axis)
                .count();
            let fits = |way| ordinal.map_or(ahead(way) < peers, |place| ahead(way) == place);
            // Whether much is good depends on what is measured.
            let either_end = sentence.tokens[at].is("best worst")
                && measure.is_named("time delay error cost churn rank refund day");
            (series.len() > 1 || subjects.len() == 1)
                && (fits(of_change.unwrap_or(way)) || either_end && fits(way.reverse()))
        };
        let mut chosen = selections(sentence, sheet, index, &subjects);
        // In "the best month of 2024 was May", the year only narrows the field.
        let wider = own.iter().flat_map(|it| &it.groups).copied().collect_vec();
        let is_narrowed = own.iter().map(|it| sheet.groups[it.groups[0]].axis).unique().count() > 1;
        chosen.extend(
            wider
                .iter()
                .cartesian_product(&wider)
                .filter(|(one, other)| is_narrowed && sheet.groups[**one].axis != sheet.groups[**other].axis)
                .map(|(&one, &other)| (one, Some(other))),
        );
        Some(chosen.into_iter().any(|it| measures.iter().any(|measure| holds(it, measure))))
    }
}

fn is_descending(sheet: &Sheet) -> bool {
    sheet
        .measures
        .iter()
        .any(|measure| measure.values.iter().flatten().is_sorted_by(|one, other| one >= other))
}
