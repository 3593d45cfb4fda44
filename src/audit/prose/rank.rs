//! Checks the words that claim a place among the rows: highest, third, ahead of.

use std::cmp::Ordering;

use itertools::Itertools;

use super::claims::{CHANGES, Claim, side};
use super::direction::{DOWN, UP};
use super::mentions::selections;
use super::sentence::Sentence;
use super::sheet::{Measure, Sheet};

const HIGHEST: &str = "highest largest biggest greatest strongest busiest most top tops leads led leader leading peak peaked peaks best \
    sharpest steepest fastest heaviest longest dominates dominated";
const LOWEST: &str = "lowest smallest weakest quietest fewest least bottomed worst shortest cheapest rarest";
const MORE: &str = "higher more larger bigger greater above ahead exceeds exceeded outsold outsells outperformed beat beats leads followed \
    overtook overtakes surpassed surpasses outpaced outpaces outearned stronger";
const LESS: &str = "lower less fewer smaller below behind trails trailed lags lagged weaker";
const ORDINALS: [&str; 4] = ["second", "third", "fourth", "fifth"];
/// Superlatives that say which measure they rank by.
const OWN_MEASURES: [(&str, &str); 2] = [
    ("longest shortest", "length duration time millisecond second minute hour day week"),
    ("cheapest", "price cost rate fee"),
];

pub fn comparative(sentence: &Sentence, at: usize) -> Option<Ordering> {
    side(sentence, at, MORE, LESS)
}

/// "Highest", "lowest", and the bare ordinal of "Brazil is third".
pub fn superlative(sentence: &Sentence, at: usize) -> Option<Ordering> {
    let is_place = ORDINALS.contains(&&*sentence.tokens[at].text)
        && sentence.sees(at, -1, "is was ranks ranked comes came placed")
        && (at + 1 == sentence.tokens.len() || sentence.sees(at, 1, ". , ; at with in by"));
    side(sentence, at, HIGHEST, LOWEST).or(is_place.then_some(Ordering::Greater))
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
        let rival = *self.mentions(at..(at + 6).min(sentence.tokens.len())).first()?;
        let is_direct = rival.tokens.start <= at + 2 && !sentence.sees(at, 1, "in")
            || (at..rival.tokens.start).any(|it| sentence.sees(it, 0, "than that those"));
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

    /// "A is the highest", "the second largest is B".
    pub fn ranked(&self, way: Ordering) -> Option<bool> {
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
        let is_said = |word: &&str| {
            (at.saturating_sub(2)..=at).any(|it| sentence.sees(it, 0, word) && !sentence.is_label(it))
        };
        let ordinal = ORDINALS.iter().position(is_said).map(|place| place + 1);
        let of_change = (1..=3).find_map(|ahead| {
            sentence.tokens.get(at + ahead).and_then(|_| side(sentence, at + ahead, UP, DOWN))
        });
        let measures = match OWN_MEASURES.iter().find(|(words, _)| sentence.tokens[at].is(words)) {
            Some((_, names)) => sheet.measures.iter().filter(|it| it.is_named(names)).collect(),
            None => sentence.measures(sheet, if of_change.is_some() { 0..0 } else { self.clause() }),
        };
        // With no measure named, a tie on one of them does not make a label the best.
        let may_tie = measures.len() == 1 || sentence.says("tie ties tied joint jointly level each also");
        if measures.is_empty() {
            return None;
        }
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
