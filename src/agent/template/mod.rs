//! Grounds the model's words. It writes templates, and code fills in every figure, label and
//! direction from the rows. A sentence that says more than they do is rejected.

mod agreement;
mod facts;
mod figures;
mod filler;
mod format;
mod hints;
mod observations;
mod pairing;
mod placeholder;
mod plain;
mod ranking;
mod sentence;
mod summary;
mod wording;

pub use facts::{ResultFacts, names_open_period};
pub use figures::Given;
pub use filler::change_in_words;
pub use hints::hints;
pub use observations::{Observation, observations};
pub use plain::plain;
use sentence::Sentence;
pub use summary::summary;
pub use wording::{misquotes, states_an_outcome};

use crate::locale::is_unspaced;
use crate::say;

/// Fills a headline, or one sentence of a comment, that the model wrote. `None` if it is rejected.
pub fn fill(template: &str, sections: &[ResultFacts], given: &Given) -> Option<String> {
    fill_and_cite(template, sections, given).map(|(text, _)| text)
}

/// The same, with the sections that the sentence rests on.
pub fn fill_and_cite(
    template: &str,
    sections: &[ResultFacts],
    given: &Given,
) -> Option<(String, Vec<usize>)> {
    let mut sentence = Sentence::fill(template, sections)?;
    let holds = wording::cite_typed_labels(&mut sentence, sections, given)
        && wording::holds(&sentence, sections, given)
        && pairing::every_figure_has_its_label(&sentence)
        && pairing::holds(&sentence, sections)
        && ranking::first_row_stands_out(&sentence, sections)
        && ranking::words_hold(&mut sentence, sections, given);
    let cited = sentence.citations.iter().map(|citation| citation.section).collect();
    Some((holds.then(|| finished(&sentence))??, cited))
}

/// Fills a verified headline. Its wording is trusted, but it is rejected if the rows do not fit it.
pub fn fill_verified(template: &str, facts: &ResultFacts) -> Option<String> {
    let sections = std::slice::from_ref(facts);
    let sentence = Sentence::fill(template, sections)?;
    ranking::first_row_stands_out(&sentence, sections).then(|| finished(&sentence))?
}

/// Whether a template takes a figure from rows that were left out: by the row cap if `is_capped`, or by a `LIMIT`.
pub fn shows_sums(template: &str, is_capped: bool) -> bool {
    let calls = template.replace(' ', "");
    calls.contains("share(") || is_capped && calls.contains("sum(")
}

fn finished(sentence: &Sentence) -> Option<String> {
    let mut ones = sentence.ones.iter().rev();
    let mut text =
        ones.try_fold(sentence.text.clone(), |text, &at| agreement::with_one(&text, at))?.trim().to_owned();
    let caveats = &sentence.caveats;
    let caveats = [
        caveats.rows_shown.map(|rows| say!("headline-of-rows-shown", rows = say!("rows", count = rows))),
        caveats.open_period.then(|| say!("headline-open-period")),
        caveats.skips_periods.then(|| say!("headline-skips-periods")),
    ];
    let caveats = caveats.into_iter().flatten().collect::<Vec<_>>().join("; ");
    if !caveats.is_empty() {
        text = say!("headline-aside", text = text.trim_end_matches(['.', '。']), aside = caveats);
    }
    if !text.contains(is_unspaced) && !text.ends_with(['.', '!', '?', '…']) {
        text.push('.');
    }
    Some(text)
}
