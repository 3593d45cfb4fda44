//! A filled template, with a record of which rows each part of it speaks of.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::ResultFacts;
use super::placeholder::Placeholder;

const MAX_TEMPLATE_BYTES: usize = 1000;
/// This character stands for a placeholder among the template's own words.
pub const MARK: &str = "\u{fffc}";

/// A set of rows, each given as (section, row).
pub type Rows = BTreeSet<(usize, usize)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    /// The text names its rows.
    Label,
    /// The figure belongs to its rows, and must stand beside their label.
    Figure,
    /// A change that ends at its rows, or their lead over others when `in_time` is false.
    Difference { from: Rows, in_time: bool },
    /// A total or an average of every row.
    Total,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Citation {
    /// The placeholder's byte offset in the sentence's `wording`.
    pub at: usize,
    pub kind: Kind,
    pub rows: Rows,
    pub section: usize,
    pub column: Option<usize>,
    /// The column by which `top` or `bottom` chose the row.
    pub ranked_by: Option<usize>,
    /// Whether the placeholder named no row, and so took the first.
    pub is_first_row: bool,
    /// Whether the row is clear with no label: it is the only one, or words such as "the highest" pick it.
    pub needs_no_label: bool,
    pub rises: Option<bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Caveats {
    /// How many rows a figure covers, if others were left out.
    pub rows_shown: Option<usize>,
    pub open_period: bool,
    pub skips_periods: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Sentence {
    pub text: String,
    /// The template with a [`MARK`] for each placeholder.
    pub wording: String,
    /// The citations are in the order of the sentence.
    pub citations: Vec<Citation>,
    pub caveats: Caveats,
    /// The words that placeholders offer for up and for down.
    pub offered: Vec<(String, String)>,
    /// Where each figure that is exactly 1 ends in `text`.
    pub ones: Vec<usize>,
    pub counts_rows: bool,
    pub reads_series_backwards: bool,
}

impl Sentence {
    /// Fills `template`. Returns `None` if it cites nothing, or anything that the rows do not determine.
    pub fn fill(template: &str, sections: &[ResultFacts]) -> Option<Self> {
        if template.len() > MAX_TEMPLATE_BYTES || template.contains(MARK) {
            return None;
        }
        let (mut sentence, mut rest) = (Self::default(), template);
        while let Some((before, after)) = rest.split_once('{') {
            let (inside, after) = after.split_once('}')?;
            sentence.text += before;
            sentence.wording += before;
            sentence = sentence.with(&Placeholder::parse(inside, after), sections)?;
            rest = after;
        }
        sentence.text += rest;
        sentence.wording += rest;
        let is_backwards = sentence.reads_series_backwards && sentence.directions().next().is_some();
        (!sentence.citations.is_empty() && !sentence.wording.contains('}') && !is_backwards)
            .then_some(sentence)
    }

    /// Appends a placeholder. If it names no section, it takes the previous one's, or the only one that fits.
    fn with(&self, placeholder: &Placeholder, sections: &[ResultFacts]) -> Option<Self> {
        let within = |section: usize| {
            let facts = sections.get(section).filter(|facts| !facts.table.rows.is_empty())?;
            let mut longer = self.clone();
            let (text, citation) = placeholder.fill(facts, section, &mut longer)?;
            if text == "1" && citation.kind != Kind::Label {
                longer.ones.push(self.text.len() + text.len());
            }
            longer.citations.push(Citation { at: self.wording.len(), section, ..citation });
            longer.text += &text;
            longer.wording += MARK;
            Some(longer)
        };
        match placeholder.section {
            Some(number) => within(number.checked_sub(1)?),
            None => (self.citations.last().and_then(|last| within(last.section)))
                .or_else(|| (0..sections.len()).filter_map(within).exactly_one().ok()),
        }
    }

    pub fn labels(&self) -> impl DoubleEndedIterator<Item = &Citation> + Clone {
        self.citations.iter().filter(|citation| citation.kind == Kind::Label)
    }

    pub fn directions(&self) -> impl Iterator<Item = bool> {
        self.citations.iter().filter_map(|citation| citation.rises)
    }

    pub fn in_one_clause(&self, one: usize, other: usize) -> bool {
        !self.wording[one.min(other)..one.max(other)].contains([',', ';', ')', '，', '；', '。'])
    }

    /// Each word and [`MARK`] of the wording, with its two neighbours.
    pub fn words(&self) -> Vec<Word<'_>> {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[\p{L}\p{N}]+|\x{fffc}").expect("the pattern is valid"));
        let found = WORD.find_iter(&self.wording).collect_vec();
        let lower =
            |index: usize| found.get(index).map(|word| word.as_str().to_lowercase()).unwrap_or_default();
        let word = |(index, word): (usize, &regex::Match)| Word {
            at: word.start(),
            typed: &self.wording[word.range()],
            lower: lower(index),
            previous: lower(index.wrapping_sub(1)),
            next: lower(index + 1),
        };
        found.iter().enumerate().map(word).collect()
    }
}

pub struct Word<'a> {
    pub at: usize,
    pub typed: &'a str,
    pub lower: String,
    pub previous: String,
    pub next: String,
}
