//! Names, values and dates as an asker would say them.

use chrono::NaiveDate;

use crate::domain::sensitivity::Sensitivity;
use crate::domain::{TableDef, name_words};
pub use crate::domain::{among, plural, singular};
pub use crate::render::prose::joined;

const MAX_QUOTE_LENGTH: usize = 60;

pub fn plain(name: &str) -> String {
    name_words(name).join(" ")
}

/// One row of `table`: `invoice line`.
pub fn noun(table: &TableDef) -> String {
    singular(&plain(&table.name))
}

/// The same, for a sentence that says that there is none.
pub fn visible_noun(table: &TableDef) -> String {
    noun(table) + if table.may_hide_rows() { " that Tally may read" } else { "" }
}

pub fn nouns(table: &TableDef) -> String {
    plural(&noun(table))
}

/// `invoice total`, and `invoice date` rather than `invoice invoice date`.
pub fn column(table: &TableDef, column: &str) -> String {
    let (noun, column) = (noun(table), plain(column));
    if column.contains(&noun) { column } else { format!("{noun} {column}") }
}

/// A value in quotes, cut short, on one line. What looks private is not shown.
pub fn quoted(value: &str) -> String {
    if !Sensitivity::of_text(value).is_ordinary() {
        return "a private value".into();
    }
    let shown: String =
        value.chars().take(MAX_QUOTE_LENGTH).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("“{shown}{}”", if value.chars().count() > MAX_QUOTE_LENGTH { "…" } else { "" })
}

pub fn quoted_list(values: impl IntoIterator<Item = impl AsRef<str>>, last_joint: &str) -> String {
    joined(values.into_iter().map(|value| quoted(value.as_ref())), last_joint)
}

pub fn day(date: NaiveDate) -> String {
    date.format("%-d %B %Y").to_string()
}
