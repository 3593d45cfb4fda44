//! Finds figures that a model typed itself, which nothing has computed.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;
use regex::{Captures, Regex};

use super::Turn;
use super::plan::QueryPlan;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let digits = r"(?<digits>[0-9]+(?:,[0-9]{3})*(?<fraction>\.[0-9]+)?)";
    let unit = r"(?<percent> ?%)|(?<scale>(?:[kKM]|bn| thousand| million| billion)(?-u:\b))";
    Regex::new(&format!("(?<money>[$€£¥])?{digits}(?:{unit})?")).expect("the pattern is valid")
});

/// The same for any two ways to write one number.
fn key(number: f64) -> String {
    format!("{number:.14e}")
}

fn number(found: &Captures) -> f64 {
    let scale = match found.name("scale").map(|scale| scale.as_str().trim()) {
        None => 1.0,
        Some("k" | "K" | "thousand") => 1e3,
        Some("M" | "million") => 1e6,
        Some(_) => 1e9,
    };
    found["digits"].replace(',', "").parse().unwrap_or(f64::NAN) * scale
}

fn numbers(known: &str) -> HashSet<String> {
    // In SQL a comma separates numbers, and in prose it groups digits.
    let apart = known.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    NUMBER.captures_iter(known).map(|found| number(&found)).chain(apart).map(key).collect()
}

/// Whether every number in `text` is in `known`, or is this year or the last.
pub fn all_known(text: &str, known: &str, today: NaiveDate) -> bool {
    let known = LazyCell::new(|| numbers(&format!("{known} {} {}", today.year(), today.year() - 1)));
    NUMBER.captures_iter(text).all(|found| known.contains(&key(number(&found))))
}

/// Whether `text` holds an amount that is not in `known`. Years and days of the month are none.
pub fn invents_an_amount(text: &str, known: &str) -> bool {
    let is_amount = |found: &Captures| {
        let is_date = number(found) <= 31.0 || (1900.0..2100.0).contains(&number(found));
        !is_date || ["money", "fraction", "percent", "scale"].iter().any(|part| found.name(part).is_some())
    };
    let known = LazyCell::new(|| numbers(known));
    NUMBER.captures_iter(text).filter(is_amount).any(|found| !known.contains(&key(number(&found))))
}

impl Turn<'_> {
    /// The question stands in for a title that holds such an amount, and a note loses that clause.
    pub(super) fn without_invented_amounts(&self, plan: QueryPlan, question: &str) -> QueryPlan {
        let known = format!("{} {question} {}", self.asked_so_far(), plan.sql);
        let title =
            plan.title.map(|title| if invents_an_amount(&title, &known) { question.into() } else { title });
        let note = plan
            .note
            .map(|note| note.split("; ").filter(|clause| !invents_an_amount(clause, &known)).join("; "));
        QueryPlan { title, note, ..plan }
    }

    pub(super) fn asked_so_far(&self) -> String {
        let earlier = self.history.iter().map(|turn| &turn.question);
        earlier.chain([self.question]).map(|question| question.ask.text()).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_known_by_its_value() {
        let known = "Who spent over $1,500.50? SELECT a FROM t WHERE b IN (1000,250) GROUP BY 1 ORDER BY 2";
        for invented in ["$1.2M", "1.2 million", "4.7 stars", "up 0%", "2k orders", "99 shops"] {
            assert!(invents_an_amount(invented, known), "{invented}");
        }
        for repeated in ["over $1500.5", "$1k or 250", "12 March 2025", "B2B in Q1."] {
            assert!(!invents_an_amount(repeated, known), "{repeated}");
        }
    }
}
