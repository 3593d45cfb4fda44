//! Rows that were made to try the system out, such as a test customer.

use std::collections::HashSet;

use itertools::Itertools;

use super::cells::{Cells, Entry, Rows};
use super::{Subject, columns, names};
use crate::domain::name_words;
use crate::domain::profile::TestRows;
use crate::knowledge::text::among;

const MARKS: &str = "test dummy demo sandbox qa";
/// Elsewhere a test or a demo is often real business: an exam, a lab test, a sales call.
const PARTIES: &str =
    "account acct customer cust client user member tenant org merchant subscriber buyer guest";
const KINDS: &str = "type kind status segment class category tier";
const MOST_VALUES: usize = 12;

pub fn find(subject: &Subject<'_>) -> Option<TestRows> {
    subject.ordinary().find_map(|cells| {
        let marked = marked(&subject.def.name, cells);
        let rows: usize = marked.iter().map(|entry| entry.count as usize).sum();
        let is_listable =
            marked.len() <= MOST_VALUES && marked.iter().all(|entry| columns::is_showable(&entry.value));
        (rows > 0 && rows * 5 <= subject.rows.len && is_listable).then(|| TestRows {
            column: cells.name.clone(),
            values: marked.iter().map(|entry| entry.value.clone()).collect(),
        })
    })
}

/// What `keys`, a column of `rows`, holds in the test rows of `subject`.
pub fn keys(subject: &Subject<'_>, rows: &Rows, keys: &Cells) -> HashSet<u64> {
    let Some(test) = &subject.profile.test_rows else { return HashSet::new() };
    let is_test = |row: &usize| {
        rows.column(&test.column).is_some_and(|cells| test.values.contains(&cells.at(*row).value))
    };
    (0..rows.len).filter(is_test).filter_map(|row| keys.key(row)).collect()
}

fn marked<'c>(table: &str, cells: &'c Cells) -> Vec<&'c Entry> {
    let words = |entry: &Entry| name_words(&entry.value.as_text());
    let holding =
        |wanted: &dyn Fn(&[String]) -> bool| cells.real().filter(|entry| wanted(&words(entry))).collect_vec();
    let own = name_words(&cells.name);
    let is_of_a_party = among(PARTIES, &names::head(table)) || names::has(&cells.name, PARTIES);
    if only_marks(&own, "is flag") {
        holding(&|value| matches!(value, [word] if among("1 true t y yes", word)))
    } else if is_of_a_party && names::has(&cells.name, KINDS) || names::has(&cells.name, "env environment") {
        holding(&|value| only_marks(value, ""))
    } else if names::has(&cells.name, "name company")
        && cells.real().any(|entry| names_a_stand_in(&words(entry)))
    {
        holding(&|value| names_a_stand_in(value) || value.iter().any(|word| word == "test"))
    } else {
        Vec::new()
    }
}

/// Whether `words` hold a mark, and otherwise only parties and `others`.
fn only_marks(words: &[String], others: &str) -> bool {
    let is_allowed = |word: &String| [MARKS, PARTIES, others].iter().any(|list| among(list, word));
    words.iter().any(|word| among(MARKS, word)) && words.iter().all(is_allowed)
}

/// "ZZ Test Customer", "Demo - do not bill".
fn names_a_stand_in(words: &[String]) -> bool {
    let pairs = || words.iter().tuple_windows::<(_, _)>();
    let warns = pairs().any(|(one, next)| one == "do" && next == "not");
    pairs().any(|(one, next)| among(MARKS, one) && among(PARTIES, next))
        || warns && words.iter().any(|word| among(MARKS, word))
}
