//! Takes the figures out of what people typed, as a question or a proposal can quote an answer.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::domain::{Table, Value};
use crate::render::text_table::one_line;
use crate::store::usage::Shown;

const MASK: &str = "#";
const YEARS: std::ops::RangeInclusive<u64> = 1990..=2049;

/// Digits with their separators, and any letters that follow at once, as in `48k`.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\d+(?:[.,'’]\d+|[ \u{a0}\u{202f}]\d{3}\b)*)([a-zA-Z]*)").expect("the pattern is valid")
});
/// A string of SQL. An apostrophe within a word opens none.
static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\B'((?:[^']|'')+)'").expect("the pattern is valid"));

/// What the answers to one person held. The default knows nothing, and so masks every number and string.
#[derive(Debug, Default)]
pub struct Figures {
    is_known: bool,
    /// Each figure as it might be quoted: cut or rounded, and in thousands, millions or per cent.
    numbers: HashSet<u64>,
    cells: HashSet<String>,
}

impl Figures {
    /// Whether [`Self::mask`] depends on the figures.
    pub fn bear_on(text: &str) -> bool {
        NUMBER.is_match(text) || LITERAL.is_match(text)
    }

    pub fn of<'a>(answers: impl IntoIterator<Item = &'a Shown>) -> Self {
        let mut figures = Self { is_known: true, ..Self::default() };
        for Shown { question, answer, tables } in answers {
            // Rows that have expired, or were not loaded, could hold anything.
            figures.is_known &= tables.len() == answer.results.len() && tables.iter().all(is_whole);
            // The 10 of "the top 10" came from the asker.
            let typed: HashSet<u64> = leading_parts(&question.ask.text()).collect();
            let of_results = answer.results.iter().flat_map(|it| it.caveats().chain([&*it.headline]));
            // A lesson that is quoted back holds only what the asker said.
            if answer.teaching.is_some() && answer.results.is_empty() {
                continue;
            }
            let texts =
                [&answer.text].into_iter().chain(&answer.comment).map(|text| &**text).chain(of_results);
            figures.numbers.extend(texts.flat_map(leading_parts).filter(|part| !typed.contains(part)));
            tables
                .iter()
                .flat_map(|table| table.rows.iter().flatten())
                .for_each(|cell| figures.add(cell, &typed));
        }
        figures
    }

    fn add(&mut self, cell: &Value, typed: &HashSet<u64>) {
        let Some(size) = cell.as_f64().filter(|_| cell.is_number()).map(f64::abs) else {
            self.cells.insert(cell.as_text().to_lowercase());
            return;
        };
        let scaled = [size, size / 1e3, size / 1e6, size / 1e9, if size < 1.0 { size * 100.0 } else { size }];
        let quoted = scaled.into_iter().flat_map(|size| [size.floor() as u64, size.round() as u64]);
        self.numbers.extend(quoted.filter(|number| !(YEARS.contains(number) && typed.contains(number))));
    }

    /// `text` on one line, with `#` for each number but a year or a whole one under 1,000 that no answer
    /// held, and for each string of SQL that one did.
    pub fn mask(&self, text: &str) -> String {
        let text = one_line(text);
        let text = LITERAL.replace_all(&text, |found: &Captures| {
            let is_open = self.is_known && !self.cells.contains(&found[1].replace("''", "'").to_lowercase());
            if is_open { found[0].to_owned() } else { format!("'{MASK}'") }
        });
        let masked = NUMBER.replace_all(&text, |found: &Captures| {
            let plain = found[0].parse().ok().filter(|number| *number < 1000 || YEARS.contains(number));
            let is_open = self.is_known && plain.is_some_and(|number| !self.numbers.contains(&number));
            if is_open { found[0].to_owned() } else { format!("{MASK}{}", &found[2]) }
        });
        masked.into_owned()
    }
}

fn is_whole(table: &Table) -> bool {
    !table.truncated && table.total_rows.is_none_or(|total| total <= table.rows.len() as u64)
}

/// The digits before the first separator of each number, which reads the same in every language. One
/// with a separator may also be rounded up.
fn leading_parts(text: &str) -> impl Iterator<Item = u64> {
    NUMBER.captures_iter(text).flat_map(|found| {
        let digits = found[1].split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default();
        let part = digits.parse::<u64>().ok();
        part.into_iter()
            .chain(part.filter(|_| digits.len() < found[1].len()).map(|part| part.saturating_add(1)))
    })
}
