//! Keeps a model's prose true to the rows: what it is shown, and which of its sentences may be.
//!
//! A figure is not looked up among every number that the rows could yield, as nearly any would be
//! found. The sentence's own labels and words say which few it can be.

mod candidates;
mod changes;
mod claims;
mod digest;
mod direction;
mod figures;
mod mentions;
mod numerals;
mod rank;
mod sentence;
mod sheet;
mod thresholds;
mod tokens;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;

use crate::domain::QueryResult;
use numerals::Figure;
use sentence::Sentence;
use sheet::Sheet;

pub struct Evidence {
    sheets: Vec<Sheet>,
    /// Figures that the asker typed, or that code wrote beside the rows.
    given: Vec<Figure>,
    today: NaiveDate,
}

impl Evidence {
    pub fn new(results: &[&QueryResult], question: &str, today: NaiveDate) -> Self {
        let results = results.iter().filter(|result| !result.failed).collect_vec();
        let sheets = results.iter().map(|result| Sheet::new(result)).collect_vec();
        let figures = |text: &str| Sentence::new(text, &[]).figures;
        let mut given = figures(question);
        for (result, sheet) in results.iter().zip(&sheets) {
            let beside =
                [result.query.title.as_str(), &result.query.assumption].into_iter().chain(result.caveats());
            given.extend(beside.flat_map(figures));
            given.extend(figures(&result.query.sql).into_iter().filter(|figure| figure.year().is_some()));
            // Only the headline knows the totals past a cut. Its other figures must keep their labels.
            let of_the_whole = |figure: &Figure| sheet.is_cut && !sheet.holds(figure);
            given.extend(figures(&result.headline).into_iter().filter(of_the_whole));
        }
        Self { sheets, given, today }
    }

    /// Whether every figure and every direction in `sentence` follows from the rows.
    pub fn supports(&self, sentence: &str) -> bool {
        let sentence = Sentence::new(sentence, &self.sheets);
        let is_given = |figure: &Figure| {
            figure.year().is_some_and(|year| (year - self.today.year()).abs() <= 1)
                || self.given.iter().any(|given| figure.repeats(given))
        };
        figures::hold(&sentence, &self.sheets, is_given) && claims::hold(&sentence, &self.sheets)
    }

    /// The rows in at most `budget_bytes`, with totals and changes worked out over all of them.
    pub fn digest(&self, budget_bytes: usize) -> String {
        let mut text = String::new();
        for (index, sheet) in self.sheets.iter().enumerate() {
            let share = budget_bytes.saturating_sub(text.len()) / (self.sheets.len() - index);
            text += &digest::describe(sheet, share);
        }
        text
    }
}
