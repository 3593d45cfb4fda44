//! Headlines. The model writes a template before the rows exist; code fills in every figure, and
//! declines when the sentence would not be true of these rows.

mod format;
mod placeholder;
mod plain;
mod series;
#[cfg(test)]
mod tests;
mod wording;

use chrono::NaiveDate;
use itertools::Itertools;

pub use placeholder::change_in_words;
use placeholder::{Claims, Placeholder};
pub use plain::plain;
pub use series::names_open_period;

use crate::audit::Whole;
use crate::domain::Table;
use crate::render::number;

const OPEN_PERIOD: &str = "the last period is not over yet";
const LONGEST_TEMPLATE: usize = 1000;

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
        sentence += &Placeholder::parse(inside, after)?.fill(facts, &mut claims)?;
        wording += &format!("{before} ");
        rest = after;
    }
    let has_placeholder = rest.len() < template.len();
    sentence += rest;
    wording += rest;
    let fits = has_placeholder && !wording.contains('}') && wording::holds(&wording, &claims, facts);
    fits.then(|| finished(&sentence, &claims, facts))
}

fn finished(sentence: &str, claims: &Claims, facts: &Facts) -> String {
    let mut sentence = sentence.trim().to_owned();
    let shown = format!("of the {} shown", number::rows(facts.table.rows.len() as u64));
    let caveats = [
        (claims.of_rows_shown, shown.as_str()),
        (claims.open_period, OPEN_PERIOD),
        (claims.skips_periods, "periods with no rows are left out of the average"),
    ];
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
