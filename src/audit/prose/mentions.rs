//! Finds the labels that a sentence names, and the rows that they stand for.

use std::ops::Range;

use itertools::Itertools;

use super::sentence::{MONTHS, Sentence};
use super::sheet::{FEW_ROWS, Sheet};
use super::tokens::Class;

const LONGEST_NAME: usize = 16;

/// A label of one sheet. `March` can stand for several groups.
pub struct Mention {
    pub tokens: Range<usize>,
    pub sheet: usize,
    pub groups: Vec<usize>,
}

impl Sentence {
    pub fn mentions_at(&self, start: usize, sheets: &[Sheet]) -> Vec<Mention> {
        let first = &self.tokens[start];
        let words =
            self.tokens.iter().enumerate().skip(start).filter(|(_, token)| token.class != Class::Mark);
        let (mut name, mut found) = (String::new(), Vec::new());
        for (at, token) in words.take(if first.class == Class::Mark { 0 } else { LONGEST_NAME }) {
            name += &format!("{}{}", if name.is_empty() { "" } else { " " }, token.text);
            let mention = |(index, sheet): (usize, &Sheet)| {
                let groups = sheet.names.get(&name)?.iter().copied();
                let groups =
                    groups.filter(|&group| at > start || self.stands_for(start, sheet, group)).collect_vec();
                (!groups.is_empty()).then_some(Mention { tokens: start..at + 1, sheet: index, groups })
            };
            let longer = sheets.iter().enumerate().filter_map(mention).collect_vec();
            if !longer.is_empty() {
                found = longer;
            }
        }
        found
    }

    /// Whether a lone word or number is the label, and not just `may`, `other` or an amount.
    fn stands_for(&self, at: usize, sheet: &Sheet, group: usize) -> bool {
        let (token, axis) = (&self.tokens[at], sheet.axis_of(group));
        if token.class == Class::Number {
            let after_noun = at > 0
                && axis.name.to_lowercase().contains(&self.tokens[at - 1].text)
                && self.tokens[at - 1].text.len() > 1;
            return after_noun
                || self.sees(at, -1, "#")
                || !axis.is_code && token.text.len() >= 4 && !self.sees(at, -1, "$ € £");
        }
        let label = &sheet.groups[group].label;
        let is_lower_case = label.starts_with(char::is_lowercase);
        !token.is("a i in the total")
            && (token.capital || is_lower_case || !token.is(MONTHS) && token.text.len() > 5)
    }

    /// The label of the figure at `at`, in "A and B earned 1 and 2 respectively".
    fn paired(&self, at: usize) -> Option<Vec<&Mention>> {
        let starts = self.mentions.iter().map(|it| it.tokens.start).dedup().collect_vec();
        let place = self.figures.iter().position(|it| it.at == at)?;
        let start =
            *starts.get(place).filter(|_| self.says("respectively") && starts.len() == self.figures.len())?;
        Some(self.mentions.iter().filter(|it| it.tokens.start == start).collect())
    }

    /// The labels that a figure or a claim at `at` is about: its clause's, or else a neighbour's.
    pub fn subjects(&self, at: usize) -> Vec<&Mention> {
        let clause = |mention: &Mention| self.clauses[mention.tokens.start];
        let own = self.mentions.iter().filter(|mention| clause(mention) == self.clauses[at]).collect_vec();
        if let Some(paired) = self.paired(at) {
            return paired;
        } else if self.says("respectively") || !self.is_english && own.is_empty() {
            return self.mentions.iter().collect();
        } else if !own.is_empty() {
            return own;
        }
        let earlier = self.mentions.iter().filter(|mention| mention.tokens.start < at).collect_vec();
        let ends = [earlier.first().copied().or(self.mentions.first()), earlier.last().copied()];
        let clauses = ends.into_iter().flatten().map(clause).collect_vec();
        self.mentions.iter().filter(|mention| clauses.contains(&clause(mention))).collect()
    }
}

/// Each group that `mentions` stand for, alone and within each label of another column.
pub fn selections(
    sentence: &Sentence,
    sheet: &Sheet,
    index: usize,
    mentions: &[&Mention],
) -> Vec<(usize, Option<usize>)> {
    let groups = |mentions: &mut dyn Iterator<Item = &Mention>| {
        mentions
            .filter(|mention| mention.sheet == index)
            .flat_map(|mention| mention.groups.iter().copied().take(FEW_ROWS))
            .collect_vec()
    };
    let (near, all) = (groups(&mut mentions.iter().copied()), groups(&mut sentence.mentions.iter()));
    let within = |&group: &usize| {
        // A surname narrows a first name no further.
        let crosses = |other: &&usize| {
            sheet.axis_of(**other).column != sheet.axis_of(group).column
                && sheet.groups[**other].rows != sheet.groups[group].rows
        };
        let close = near.iter().filter(crosses).collect_vec();
        let contexts =
            if close.is_empty() { all.iter().filter(crosses).collect_vec() } else { close.clone() };
        let contexts = contexts
            .into_iter()
            .filter(|&&context| !sheet.rows_in(group, Some(context)).is_empty())
            .collect_vec();
        let alone = (close.is_empty() || contexts.is_empty()).then_some((group, None));
        contexts.into_iter().map(|&context| (group, Some(context))).chain(alone).collect_vec()
    };
    near.iter().flat_map(within).unique().collect()
}
