//! Finds the words of a sentence that claim a direction or a rank, and tries each on every sheet.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::Itertools;

use super::direction::movement;
use super::mentions::Mention;
use super::rank::{comparative, foreign_superlative, superlative};
use super::sentence::Sentence;
use super::sheet::Sheet;

/// After these, a direction is denied, supposed or asked about, not stated.
const UNSTATED: &str =
    "not no never t neither nor without may might could would if whether why should will rather";
pub const CHANGES: &str = "change diff difference delta growth increase mom yoy";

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
    // Each direction owns the words up to the clause of the next, or in one clause up to the next itself.
    let starts = moves.iter().tuple_windows().map(|(&(before, _), &(at, _))| {
        Some(sentence.clauses.partition_point(|&it| it < sentence.clauses[at]))
            .filter(|&start| start > before)
            .unwrap_or(at)
    });
    let bounds = [0].into_iter().chain(starts).chain([sentence.tokens.len()]).tuple_windows();
    let directions_hold = moves.iter().zip(bounds).all(|(&(at, way), (start, end))| {
        let is_noun = sentence.tokens[at].is("rise increase jump gain fall drop decline decrease dip");
        on_a_sheet(at, &|claim| claim.moved(way, start.min(at)..end.max(at + 1), is_noun))
            .unwrap_or(is_noun || sheets.iter().all(|it| it.measures.len() > 1))
    });
    directions_hold
        && stated.iter().all(|&at| {
            let compared =
                comparative(sentence, at).and_then(|way| on_a_sheet(at, &|claim| claim.compared(way)));
            let ranked =
                || superlative(sentence, at).and_then(|way| on_a_sheet(at, &|claim| claim.ranked(way)));
            // Where a label is translated, nothing ties it to a row, so a figure has to vouch for the rank.
            let translated = || {
                let way = foreign_superlative(sentence, at)?;
                Some(on_a_sheet(at, &|claim| claim.ranked(way)).unwrap_or(!sentence.figures.is_empty()))
            };
            let is_most = sentence.tokens[at].is("most majority bulk") && sentence.sees(at, 1, "of");
            let most = || is_most.then(|| on_a_sheet(at, &|claim| claim.is_most()))?;
            let is_flat = sentence.tokens[at].is("flat steady stable unchanged");
            let flat = || is_flat.then(|| on_a_sheet(at, &|claim| claim.stayed_flat()))?;
            compared.or_else(ranked).or_else(translated).or_else(most).or_else(flat).unwrap_or(true)
        })
}

pub fn side(sentence: &Sentence, at: usize, greater: &str, less: &str) -> Option<Ordering> {
    let token = &sentence.tokens[at];
    token.is(greater).then_some(Ordering::Greater).or(token.is(less).then_some(Ordering::Less))
}

/// One word of a sentence, read against one sheet. A verdict of `None` means that the sheet is silent.
pub struct Claim<'a> {
    pub sentence: &'a Sentence,
    pub sheet: &'a Sheet,
    pub index: usize,
    pub at: usize,
}

impl Claim<'_> {
    pub fn mentions(&self, tokens: Range<usize>) -> Vec<&Mention> {
        self.sentence
            .mentions
            .iter()
            .filter(|it| it.sheet == self.index && tokens.contains(&it.tokens.start))
            .collect()
    }

    pub fn is_time(&self, mention: &Mention) -> bool {
        self.sheet.axis_of(mention.groups[0]).is_time
    }

    pub fn clause(&self) -> Range<usize> {
        let clauses = &self.sentence.clauses;
        clauses.partition_point(|&it| it < clauses[self.at])
            ..clauses.partition_point(|&it| it <= clauses[self.at])
    }
}
