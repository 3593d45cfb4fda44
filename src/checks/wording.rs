//! Names, values and dates as an asker would say them.

use chrono::{Datelike, NaiveDate};

use crate::domain::heading::{in_sentence, in_words};
use crate::domain::sensitivity::Sensitivity;
use crate::domain::{TableDef, name_words};
pub use crate::domain::{among, plural, singular};
use crate::locale::{self, Language};
use crate::say;

const MAX_QUOTE_LENGTH: usize = 60;
/// A name with one of these in it is no noun, and so cannot follow "each" or "the".
const FUNCTION_WORDS: &str = "at on by in to for from with per is has was can as and or";
const UNCOUNTABLE: &str = "data info information staff personnel history inventory equipment stock feedback \
    traffic weather usage spend revenue pay payroll billing support marketing news metadata series";
/// These say where a table stands in a warehouse, and nothing of its rows.
const TABLE_PREFIXES: &str = "dim fact fct tbl stg raw vw";

pub fn plain(name: &str) -> String {
    name_words(name).join(" ")
}

/// The singular of a table's name, for comparing with other names.
pub fn noun(table: &TableDef) -> String {
    singular(&plain(&table.name))
}

/// One row of `table`, as a sentence calls it: `invoice line`, `staff record` or `“ball by ball” record`.
pub fn row(table: &TableDef) -> String {
    let words = table_words(table);
    match words.last() {
        _ if !Language::current().is_english() => as_name(&spelt(&words)),
        _ if !is_named_by_a_noun(table) => format!("{} record", as_name(&spelt(&words))),
        Some(last) if among(UNCOUNTABLE, last) => format!("{} record", spelt(&words)),
        _ => singular(&spelt(&words)),
    }
}

/// Whether the table's name says what one of its rows is.
pub fn is_named_by_a_noun(table: &TableDef) -> bool {
    let words = table_words(table);
    // Several words that do not end in a plural seldom name one kind of thing.
    let is_title = words.len() > 2 && words.last().is_some_and(|last| singular(last) == *last);
    is_noun(&words) && !is_title
}

/// The same as [`row`], for a sentence that says that there is none.
pub fn visible_row(table: &TableDef) -> String {
    if table.may_hide_rows() { say!("check-readable-row", row = row(table)) } else { row(table) }
}

pub fn rows(table: &TableDef) -> String {
    several(row(table))
}

/// The plural of what [`row`] gives. Other languages quote the name, and do not inflect it.
pub fn several(row: String) -> String {
    if Language::current().is_english() { plural(&row) } else { row }
}

/// A column's name as a singular noun: `unit price`, `paid date`, or `“runs scored” value`.
pub fn name(column: &str) -> String {
    let words = name_words(column);
    match &words[..] {
        _ if !Language::current().is_english() => as_name(&spelt(&words)),
        [event @ .., last] if among("at on", last) && !event.is_empty() => {
            format!("{} date", spelt(event))
        }
        [first, _, ..] if among("is has was can", first) => format!("{} flag", as_name(&spelt(&words))),
        [.., last] if is_noun(&words) && singular(last) == *last => spelt(&words),
        _ => format!("{} value", as_name(&spelt(&words))),
    }
}

/// The same with its table, where it would say too little alone: `invoice total`.
pub fn column(table: &TableDef, column: &str) -> String {
    let (row, name) = (row(table), name(column));
    let is_bare = |words: &str| words.chars().all(|letter| letter.is_alphanumeric() || letter == ' ');
    let repeats = row.split(' ').any(|word| name.to_lowercase().contains(&word.to_lowercase()));
    let needs_table =
        row.split(' ').count() <= 2 && !name.contains(' ') && is_bare(&name) && is_bare(&row) && !repeats;
    if needs_table { format!("{} {name}", row.trim_end_matches(" record")) } else { name }
}

/// A name with its indefinite article, which only English needs here.
pub fn any(name: &str) -> String {
    let start = name.trim_start_matches('“');
    let starts = |starts: &str| starts.split(' ').any(|it| start.starts_with(it));
    match Language::current() {
        Language::English if starts("a e i o u hour") && !starts("uni us ur ut eu one") => {
            format!("an {name}")
        }
        Language::English => format!("a {name}"),
        _ => name.to_owned(),
    }
}

/// Words as a heading spells them, such as `MRR` and `average`.
pub fn spelt(words: &[String]) -> String {
    locale::in_english(|| in_sentence(&in_words(&words.join("_"))))
}

fn table_words(table: &TableDef) -> Vec<String> {
    let mut words = name_words(&table.name);
    if words.len() > 1 && among(TABLE_PREFIXES, &words[0]) {
        words.remove(0);
    }
    words
}

fn is_noun(words: &[String]) -> bool {
    let is_participle = |word: &str| word.len() > 3 && word.ends_with("ed") && !word.ends_with("eed");
    let is_word = |word: &str| word.len() > 1 && word.chars().all(char::is_alphabetic);
    words.last().is_some_and(|last| {
        is_word(last)
            && !is_participle(last)
            && !among("sold paid won lost sent daily weekly monthly yearly", last)
    }) && !words.iter().any(|word| among(FUNCTION_WORDS, word))
}

fn as_name(words: &str) -> String {
    say!("quoted", text = words)
}

/// A value in quotes, cut short, on one line. What looks private is not shown.
pub fn quoted(value: &str) -> String {
    if !Sensitivity::of_text(value).is_ordinary() {
        return say!("check-private-value");
    }
    let shown: String =
        value.chars().take(MAX_QUOTE_LENGTH).map(|c| if c.is_control() { ' ' } else { c }).collect();
    as_name(&(shown + if value.chars().count() > MAX_QUOTE_LENGTH { "…" } else { "" }))
}

pub fn all_quoted(values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    locale::all_of(values.into_iter().map(|value| quoted(value.as_ref())))
}

pub fn any_quoted(values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    locale::any_of(values.into_iter().map(|value| quoted(value.as_ref())))
}

/// A clause as a sentence, with the clause that explains it, if there is one.
pub fn sentence(fact: &str, detail: Option<String>) -> String {
    match detail {
        Some(detail) => say!("check-fact-and-detail", fact = fact, detail = detail),
        None => say!("check-fact", fact = fact),
    }
}

pub fn day(date: NaiveDate) -> String {
    let month = locale::month_name(date.month());
    say!("date-day", day = date.day(), month = month, year = date.year().to_string())
}
