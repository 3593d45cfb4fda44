//! Finds figures that a model typed itself, which nothing has computed.

use std::collections::HashSet;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;
use regex::Regex;

use super::Turn;
use super::plan::QueryPlan;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<money>[$€£¥])?(?<digits>[0-9]+(?:,[0-9]{3})*)(?<percent> ?%)?")
        .expect("the pattern is valid")
});

fn digits(found: &regex::Captures) -> String {
    found["digits"].replace(',', "").trim_start_matches('0').to_owned()
}

fn numbers(known: &str) -> HashSet<String> {
    // In SQL a comma separates numbers, and in prose it groups digits.
    let apart = known
        .split(|letter: char| !letter.is_ascii_digit())
        .map(|digits| digits.trim_start_matches('0').to_owned());
    NUMBER.captures_iter(known).map(|found| digits(&found)).chain(apart).collect()
}

/// Whether every number in `text` is in `known`, or is this year or the last.
pub fn all_known(text: &str, known: &str, today: NaiveDate) -> bool {
    let known = numbers(&format!("{known} {} {}", today.year(), today.year() - 1));
    NUMBER.captures_iter(text).all(|found| known.contains(&digits(&found)))
}

/// Whether `text` holds an amount that is not in `known`. Years and days of the month are none.
pub fn invents_an_amount(text: &str, known: &str) -> bool {
    let is_amount = |found: &regex::Captures| {
        let is_date =
            found["digits"].parse().is_ok_and(|number: u32| number <= 31 || (1900..2100).contains(&number));
        !is_date || found.name("money").is_some() || found.name("percent").is_some()
    };
    let mut amounts = NUMBER.captures_iter(text).filter(is_amount).peekable();
    amounts.peek().is_some() && {
        let known = numbers(known);
        amounts.any(|found| !known.contains(&digits(&found)))
    }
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
