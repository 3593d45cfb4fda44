//! Checks the words that claim a place among the rows: highest, third, ahead of.

use std::cmp::Ordering;

use itertools::Itertools;

use super::claims::{CHANGES, Claim, side};
use super::direction::{DOWN, UP};
use super::mentions::{Mention, selections};
use super::sentence::Sentence;
use super::sheet::{Measure, Sheet};

const HIGHEST: &str = "highest largest biggest greatest strongest busiest most top tops leads led leader leading peak peaked peaks best \
    sharpest steepest fastest heaviest longest dominates dominated maximum";
const LOWEST: &str =
    "lowest smallest weakest quietest fewest least bottomed worst shortest cheapest rarest minimum trough";
const MORE: &str = "higher more larger bigger greater above ahead exceeds exceeded outsold outsells outperformed beat beats leads followed \
    overtook overtakes surpassed surpasses outpaced outpaces outearned stronger";
const LESS: &str = "lower less fewer smaller below behind trails trailed lags lagged weaker";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth";
/// Superlatives that say which measure they rank by.
const OWN_MEASURES: [(&str, &str); 2] = [
    ("longest shortest", "length duration time millisecond second minute hour day week"),
    ("cheapest", "price cost rate fee"),
];

pub fn comparative(sentence: &Sentence, at: usize) -> Option<Ordering> {
    side(sentence, at, MORE, LESS)
}

/// "Highest", "the low point", "a record", and the bare ordinal of "Brazil is third".
pub fn superlative(sentence: &Sentence, at: usize) -> Option<Ordering> {
    let is_place = sentence.sees(at, 1, "place")
        || sentence.sees(at, -1, "is was ranks ranked comes came placed")
            && (at + 1 == sentence.tokens.len() || sentence.sees(at, 1, ". , ; at with in by"));
    match () {
        () if is_place => side(sentence, at, ORDINALS, ""),
        () if sentence.sees(at, 1, "point") || sentence.sees(at, -1, "record") => {
            side(sentence, at, "high", "low")
        }
        () if sentence.sees(at, -1, "a") && sentence.sees(at, 1, "in year quarter month week day") => {
            side(sentence, at, "record", "")
        }
        () => None,
    }
    .or(side(sentence, at, HIGHEST, LOWEST))
}

/// "Highest" and "lowest" in Spanish, Portuguese, French, German and Chinese.
pub fn foreign_superlative(sentence: &Sentence, at: usize) -> Option<Ordering> {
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

impl Claim<'_> {
    /// "A sold more than B."
    pub fn compared(&self, way: Ordering) -> Option<bool> {
        let Self { sentence, sheet, index, at } = *self;
        let than = (at..self.clause().end + 1).find(|&it| sentence.sees(it, 0, "than")).unwrap_or(at);
        let rival = *self.mentions(than..than + 6).first()?;
        let is_direct = rival.tokens.start <= at + 2 + usize::from(sentence.sees(at, 2, "the"))
            && !sentence.sees(at, 1, "in")
            || (at..rival.tokens.start).any(|it| sentence.sees(it, 0, "than that those"));
        let axis = sheet.groups[rival.groups[0]].axis;
        let subjects = self
            .mentions(0..than)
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
    pub fn ranked(&self, way: Ordering) -> Option<bool> {
        let Self { sentence, sheet, index, at } = *self;
        let (subjects, is_narrowed) = self.ranked_labels();
        let of_change = self.change_ranked();
        let measures = match OWN_MEASURES.iter().find(|(words, _)| sentence.tokens[at].is(words)) {
            Some((_, names)) => sheet.measures.iter().filter(|it| it.is_named(names)).collect(),
            None => sentence.measures(sheet, if of_change.is_some() { 0..0 } else { self.clause() }),
        };
        if subjects.is_empty() || measures.is_empty() || self.is_loose(subjects.len()) {
            return None;
        }
        let is_of_shown = sentence.says("shown listed these top ten five");
        if sheet.is_cut && way == Ordering::Less && !is_of_shown && is_descending(sheet) {
            return Some(false);
        }
        let is_said = |word: &str| {
            (at.saturating_sub(2)..=at).any(|it| sentence.sees(it, 0, word) && !sentence.is_label(it))
        };
        let ordinal = ORDINALS.split(' ').position(is_said).filter(|&place| place > 0);
        // With no measure named, a tie on one of them does not make a label the best.
        let may_tie = measures.len() == 1 || sentence.says("tie ties tied joint jointly level each also");
        let holds = |(group, context): (usize, Option<usize>), measure: &Measure| {
            let series = match of_change.is_some() && !measure.is_named(CHANGES) {
                true => self.changes(measure, group, context),
                false => Some(sheet.series(measure, sheet.axis_of(group), context)),
            };
            let Some(series) = series else { return true };
            let Some(&(_, value)) = series.iter().find(|it| it.0 == group) else { return false };
            let ahead = |way| series.iter().filter(|other| other.1.total_cmp(&value) == way).count();
            let peers = subjects
                .iter()
                .filter(|it| sheet.groups[it.groups[0]].axis == sheet.groups[group].axis)
                .count();
            let fits = |way| {
                ordinal.map_or(ahead(way) < peers, |place| ahead(way) == place)
                    && (may_tie || ahead(Ordering::Equal) <= peers)
            };
            // Whether much is good depends on what is measured.
            let either_end = sentence.tokens[at].is("best worst")
                && measure.is_named("time delay error cost churn rank refund day");
            (series.len() > 1 || subjects.len() == 1)
                && (fits(of_change.unwrap_or(way)) || either_end && fits(way.reverse()))
        };
        let mut chosen = selections(sentence, sheet, index, &subjects);
        if is_narrowed && chosen.iter().any(|it| it.1.is_some()) {
            chosen.retain(|it| it.1.is_some());
        }
        // In "the best month of 2024 was May", the year only narrows the field.
        let wider = self.mentions(self.clause()).into_iter().flat_map(|it| it.groups.clone()).collect_vec();
        let crossing = wider
            .iter()
            .cartesian_product(&wider)
            .filter(|(one, other)| sheet.groups[**one].axis != sheet.groups[**other].axis);
        chosen.extend(crossing.map(|(&one, &other)| (one, Some(other))));
        let held =
            chosen.into_iter().filter(|&it| measures.iter().any(|measure| holds(it, measure))).collect_vec();
        // "The top two are A and B" claims a place for each.
        let is_placed = |mention: &&Mention| held.iter().any(|(group, _)| mention.groups.contains(group));
        Some(if sentence.count_at(at + 1).is_some() {
            subjects.iter().all(is_placed)
        } else {
            !held.is_empty()
        })
    }

    /// The labels that a superlative is about, and whether another label confines their contest.
    fn ranked_labels(&self) -> (Vec<&Mention>, bool) {
        let Self { sentence, at, .. } = *self;
        let own = self.mentions(self.clause());
        let (times, labels): (Vec<_>, Vec<_>) = own.iter().copied().partition(|it| self.is_time(it));
        let is_history =
            sentence.sees(at, -1, "its their") || sentence.tokens[at].is("peak peaked peaks bottomed");
        if is_history && !times.is_empty() && !labels.is_empty() {
            return (times, true);
        }
        let (before, after): (Vec<_>, Vec<_>) = own.into_iter().partition(|it| it.tokens.start < at);
        let is_in_period =
            !labels.is_empty() && times.iter().any(|it| sentence.sees(it.tokens.start, -1, "in during"));
        (if before.is_empty() { after } else { before }, is_in_period)
    }

    /// "Among the highest" and "completes the top five" name no one place.
    fn is_loose(&self, subjects: usize) -> bool {
        let Self { sentence, sheet, at, .. } = *self;
        let count = sentence.count_at(at + 1).or(at.checked_sub(1).and_then(|it| sentence.count_at(it)));
        sentence.sees_before(at, 4, "among one next other at near after from below behind")
            || sentence.sees(at, 1, "of to recent likely by")
            || sentence.tokens[at].is("most") && !sentence.sees(at, -1, "the")
            || count.is_some_and(|count| count != subjects || count < 2)
            || sheet.measures.len() > 1 && sentence.says("per average ratio")
    }

    /// The way of the change in "the largest drop" or "grew the most".
    fn change_ranked(&self) -> Option<Ordering> {
        let Self { sentence, at, .. } = *self;
        let before = [-1, -2].into_iter().filter(|_| sentence.tokens[at].is("most fastest"));
        before.chain(1..=3).find_map(|distance| {
            let sees = |words| sentence.sees(at, distance, words);
            (sees(UP) || sees("growth"))
                .then_some(Ordering::Greater)
                .or((sees(DOWN) || sees("lost")).then_some(Ordering::Less))
        })
    }

    /// How each of the peers of `group` changed from the period before. `None` if no period is named.
    fn changes(&self, measure: &Measure, group: usize, context: Option<usize>) -> Option<Vec<(usize, f64)>> {
        let (sheet, is_relative) = (self.sheet, self.sentence.tokens[self.at].is("fastest"));
        let change = |peer: usize| {
            let (period, label) =
                if sheet.axis_of(peer).is_time { (peer, context) } else { (context?, Some(peer)) };
            let value = |period| measure.of(&sheet.rows_in(period, label));
            let (before, now) = (value(sheet.before(period)?)?, value(period)?);
            Some((peer, (now - before) / if is_relative { before.abs() } else { 1.0 }))
        };
        let has_period = [Some(group), context].into_iter().flatten().any(|it| sheet.axis_of(it).is_time);
        has_period.then(|| sheet.axis_of(group).groups.iter().copied().filter_map(change).collect())
    }

    /// "Most of the revenue comes from A."
    pub fn is_most(&self) -> Option<bool> {
        let Self { sentence, sheet, at, .. } = *self;
        let is_said = |measure: &&Measure| (2..4).any(|ahead| sentence.names(at + ahead, measure));
        let measure = sheet.measures.iter().find(is_said).filter(|it| it.additive && !sheet.is_cut)?;
        // "Most of the revenue lost" is a share of something else.
        let is_of_change = sentence.says(UP) || sentence.says(DOWN) || sentence.says("growth lost loss gap");
        let groups = self.mentions(self.clause()).into_iter().flat_map(|it| &it.groups).collect_vec();
        let all = self.mentions(0..sentence.tokens.len()).into_iter().flat_map(|it| &it.groups);
        all.map(|&it| sheet.groups[it].axis)
            .all_equal_value()
            .ok()
            .filter(|_| !groups.is_empty() && !is_of_change)?;
        let rows = groups.into_iter().flat_map(|&it| sheet.rows_in(it, None)).unique().collect_vec();
        Some(measure.sum(&rows)? * 2.0 > measure.sum(&sheet.rows())?)
    }
}

fn is_descending(sheet: &Sheet) -> bool {
    sheet
        .measures
        .iter()
        .any(|measure| measure.values.iter().flatten().is_sorted_by(|one, other| one >= other))
}
