//! A sentence as tokens and clauses, with the labels and figures found in it.

use std::ops::Range;

use itertools::Itertools;

use super::mentions::Mention;
use super::numerals::Figure;
use super::sheet::{Measure, Sheet};
use super::tokens::{Token, tokens};
use crate::audit::wording::singular;

const ENGLISH: &str = "the of with is was are were and at by to from for has had than its while rose fell \
    much more most this that which";
pub const MONTHS: &str = "january february march april may june july august september october november december \
    jan feb mar apr jun jul aug sep sept oct nov dec";
const BREAKS: &str =
    ", ; : — – ， ； 、 while whereas but and than versus vs against compared followed ahead behind to then";

pub struct Sentence {
    pub tokens: Vec<Token>,
    /// The clause of each token.
    pub clauses: Vec<usize>,
    pub mentions: Vec<Mention>,
    pub figures: Vec<Figure>,
    pub is_english: bool,
}

impl Sentence {
    pub fn new(text: &str, sheets: &[Sheet]) -> Self {
        let tokens = tokens(text);
        let is_english = tokens.iter().any(|token| token.is(ENGLISH));
        let mut sentence =
            Self { tokens, clauses: Vec::new(), mentions: Vec::new(), figures: Vec::new(), is_english };
        let mut at = 0;
        while at < sentence.tokens.len() {
            let found = sentence.mentions_at(at, sheets);
            let figure = || sentence.figure_at(at).or_else(|| sentence.spelt_amount(at, sheets));
            let figure = found.is_empty().then(figure).flatten();
            at = found.first().map_or(at + 1, |mention| mention.tokens.end);
            sentence.mentions.extend(found);
            sentence.figures.extend(figure);
        }
        let breaks = (0..sentence.tokens.len()).map(|at| usize::from(sentence.breaks_at(at)));
        sentence.clauses =
            breaks.scan(0, |clause, more| Some(*clause + more).inspect(|next| *clause = *next)).collect();
        sentence
    }

    /// Whether the token so far from `at` is one of the space-separated `words`.
    pub fn sees(&self, at: usize, distance: isize, words: &str) -> bool {
        at.checked_add_signed(distance)
            .and_then(|at| self.tokens.get(at))
            .is_some_and(|token| token.is(words))
    }

    pub fn sees_before(&self, at: usize, reach: isize, words: &str) -> bool {
        (1..=reach).any(|back| self.sees(at, -back, words))
    }

    pub fn is_label(&self, at: usize) -> bool {
        self.mentions.iter().any(|mention| mention.tokens.contains(&at))
    }

    pub fn says(&self, words: &str) -> bool {
        self.tokens.iter().enumerate().any(|(at, token)| token.is(words) && !self.is_label(at))
    }

    /// Whether the wording allows a kind of derived figure. Other languages allow them all.
    pub fn hints(&self, words: &str) -> bool {
        !self.is_english || self.says(words)
    }

    /// Whether the word at `at` is part of the measure's name.
    pub fn names(&self, at: usize, measure: &Measure) -> bool {
        let word = self.tokens.get(at).filter(|token| !self.is_label(at) && !token.is("total of per in by"));
        word.is_some_and(|word| measure.words.contains(&singular(&word.text)))
    }

    /// The measures that the words at `tokens` name, or all if they name none.
    pub fn measures<'s>(&self, sheet: &'s Sheet, tokens: Range<usize>) -> Vec<&'s Measure> {
        let named =
            sheet.measures.iter().filter(|it| tokens.clone().any(|at| self.names(at, it))).collect_vec();
        if named.is_empty() { sheet.measures.iter().collect() } else { named }
    }

    /// A comma or `and` between two labels, or two figures of one kind, only continues a list.
    fn breaks_at(&self, at: usize) -> bool {
        let next = (at + 1..self.tokens.len()).find(|&next| !self.tokens[next].is(", and the $ € £"));
        let previous = (0..at).rev().find(|&previous| !self.tokens[previous].is(", and %"));
        let both = |is: &dyn Fn(usize) -> bool| previous.is_some_and(is) && next.is_some_and(is);
        let in_list = self.tokens[at].is(", and 、")
            && (both(&|it| self.is_label(it))
                || [true, false].into_iter().any(|percent| {
                    both(&|it| self.figures.iter().any(|figure| figure.at == it && figure.percent == percent))
                }));
        let is_colon_after_label = self.tokens[at].is(":") && previous.is_some_and(|it| self.is_label(it));
        self.tokens[at].is(BREAKS) && !self.is_label(at) && !in_list && !is_colon_after_label
    }
}
