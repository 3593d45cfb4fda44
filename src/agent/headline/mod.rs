//! Headlines. The model writes a template before the rows exist; code fills in every figure, and
//! declines when the sentence would not be true of these rows.

mod format;
mod placeholder;
mod plain;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;
use regex::Regex;

pub use placeholder::change_in_words;
use placeholder::{Claims, Placeholder};
pub use plain::plain;

use crate::audit::Whole;
use crate::domain::{ColumnRole, Table, name_words};
use crate::render::number;

const LONGEST_TEMPLATE: usize = 1000;
const TREND_WORDS: [&str; 16] = [
    "rose",
    "fell",
    "grew",
    "increased",
    "decreased",
    "declined",
    "dropped",
    "doubled",
    "halved",
    "surged",
    "improved",
    "rising",
    "falling",
    "growing",
    "declining",
    "outperformed",
];
const HIGH_WORDS: [&str; 6] = ["leads", "highest", "most", "largest", "biggest", "longest"];
const LOW_WORDS: [&str; 7] = ["lowest", "least", "fewest", "smallest", "shortest", "cheapest", "trails"];

static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is valid"));

/// What a headline may draw on.
pub struct Facts<'a> {
    pub table: &'a Table,
    /// Present when rows were left out.
    pub whole: Option<&'a Whole>,
    pub today: NaiveDate,
    /// The question and the SQL: a template may repeat their numbers and words, and no others.
    pub known: &'a str,
}

impl Facts<'_> {
    fn is_cut(&self) -> bool {
        self.table.truncated || self.whole.is_some()
    }
}

/// `None` when the template does not fit the result.
pub fn fill(template: &str, facts: &Facts) -> Option<String> {
    if template.len() > LONGEST_TEMPLATE || facts.table.rows.is_empty() {
        return None;
    }
    let (mut sentence, mut wording, mut claims) = (String::new(), String::new(), Claims::default());
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('{') {
        let (inside, after) = after.split_once('}')?;
        sentence += before;
        sentence += &Placeholder::parse(inside)?.fill(facts, &mut claims)?;
        wording += &format!("{before} ");
        rest = after;
    }
    let has_placeholder = rest.len() < template.len();
    sentence += rest;
    wording += rest;
    let fits = has_placeholder
        && !wording.contains('}')
        && asserts_nothing(&wording, facts)
        && first_row_stands_out(&wording, &claims, facts.table);
    fits.then(|| finished(&sentence, &claims, facts))
}

/// Whether the template's own words hold no figure or trend that the model made up.
fn asserts_nothing(wording: &str, facts: &Facts) -> bool {
    let numbers = |text: &str| -> Vec<String> {
        DIGITS.find_iter(text).map(|digits| digits.as_str().trim_start_matches('0').to_owned()).collect()
    };
    let year = facts.today.year();
    let known = numbers(&format!("{} {year} {}", facts.known, year - 1));
    let asked = name_words(facts.known);
    numbers(wording).iter().all(|number| known.contains(number))
        && name_words(wording)
            .iter()
            .all(|word| !TREND_WORDS.contains(&word.as_str()) || asked.contains(word))
}

/// A sentence about the first of several rows needs that row to be the clear highest or lowest.
fn first_row_stands_out(wording: &str, claims: &Claims, table: &Table) -> bool {
    let varies = |column: &usize| !table.values(*column).all_equal();
    if !claims.first_row.iter().any(varies) {
        return true;
    }
    let with_role = |columns: &[usize], roles: &[ColumnRole]| -> Vec<usize> {
        columns.iter().copied().filter(|&column| roles.contains(&table.role(column))).collect()
    };
    let every_column: Vec<usize> = (0..table.columns.len()).collect();
    let candidates = [
        with_role(&claims.first_row, &[ColumnRole::Measure]),
        with_role(&every_column, &[ColumnRole::Measure]),
        with_role(&every_column, &[ColumnRole::Time, ColumnRole::Year]),
    ];
    let words = name_words(wording);
    let says = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let (high, low) = (says(&HIGH_WORDS), says(&LOW_WORDS));
    let ranked = candidates.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default();
    ranked.into_iter().any(|column| {
        let alone_at = |highest| placeholder::extreme_rows(table, column, highest) == [0];
        alone_at(true) && (high || !low) || alone_at(false) && (low || !high)
    })
}

fn finished(sentence: &str, claims: &Claims, facts: &Facts) -> String {
    let mut sentence = sentence.trim().to_owned();
    let shown = format!("of the {} shown", number::rows(facts.table.rows.len() as u64));
    let caveats =
        [(claims.of_rows_shown, shown.as_str()), (claims.open_period, "the last period is not over yet")];
    let caveats = caveats.iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat).join("; ");
    if !caveats.is_empty() {
        sentence = format!("{} ({caveats})", sentence.trim_end_matches('.'));
    }
    let in_spaced_script = !sentence.contains(|letter| ('\u{3000}'..='\u{9fff}').contains(&letter));
    if in_spaced_script && !sentence.ends_with(['.', '!', '?', '…']) {
        sentence.push('.');
    }
    sentence
}

/// "A, B and C", or "A, B and 7 more" when there are `total` and only `most` fit.
pub fn list(items: impl Iterator<Item = String>, total: u64, most: usize) -> String {
    let mut items: Vec<String> = items.take(most).collect();
    if let left_out @ 1.. = total.saturating_sub(items.len() as u64) {
        items.push(format!("{} more", number::count(left_out)));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}
