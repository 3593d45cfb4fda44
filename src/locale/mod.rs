//! Tally's own words, numbers and dates, in the asker's language.
//!
//! The language belongs to the running task, so no signature carries it. Outside a
//! [`Language::scope`] it is English.

mod dates;
mod detection;
mod messages;
mod numbers;

use std::cell::Cell;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use dates::{
    day, days, moment, month, month_abbreviation, month_name, quarter, short_month, week, weekday,
};
pub use detection::{detect, is_brief, is_unspaced};
pub use messages::{Argument, all_wordings, message};
pub use numbers::{count, money, number, percent, respelt, separators};

/// The message with this id in the asker's language, as in `say!("rows", count = 3)`.
///
/// An integer gets separators and selects a plural form, so pass a year or an id as text.
#[macro_export]
macro_rules! say {
    ($id:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::locale::message($id, &[$((stringify!($name), &$value as &dyn $crate::locale::Argument)),*])
    };
}

tokio::task_local! {
    static CURRENT: Cell<Language>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "de")]
    German,
    #[serde(rename = "fr")]
    French,
    #[serde(rename = "es")]
    Spanish,
    #[serde(rename = "pt")]
    Portuguese,
    #[serde(rename = "ja")]
    Japanese,
}

impl Language {
    pub const ALL: [Self; 6] =
        [Self::English, Self::German, Self::French, Self::Spanish, Self::Portuguese, Self::Japanese];

    pub fn code(self) -> &'static str {
        ["en", "de", "fr", "es", "pt", "ja"][self as usize]
    }

    pub fn current() -> Self {
        CURRENT.try_with(Cell::get).unwrap_or_default()
    }

    pub fn is_english(&self) -> bool {
        *self == Self::English
    }

    /// Runs `work` in this language. A task or a thread that it spawns needs a scope of its own.
    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(Cell::new(self), work)
    }

    /// The same as [`Self::scope`], for work that does not wait.
    pub fn speak<T>(self, work: impl FnOnce() -> T) -> T {
        CURRENT.sync_scope(Cell::new(self), work)
    }

    /// Makes this the language of the rest of the enclosing scope.
    pub fn adopt(self) {
        let _ = CURRENT.try_with(|current| current.set(self));
    }
}

/// Runs `write` in English, for what the model or the log is told.
pub fn in_english<T>(write: impl FnOnce() -> T) -> T {
    Language::English.speak(write)
}

/// Joins items, as in "A, B and C".
pub fn all_of(items: impl IntoIterator<Item = String>) -> String {
    joined(items, |first, last| say!("list-and", first = first, last = last))
}

/// Joins items, as in "A, B or C".
pub fn any_of(items: impl IntoIterator<Item = String>) -> String {
    joined(items, |first, last| say!("list-or", first = first, last = last))
}

/// Lists at most `most` of `total` items, as in "A, B and C" or "A, B and 7 more".
pub fn some_of(items: impl IntoIterator<Item = String>, total: u64, most: usize) -> String {
    let items = items.into_iter().take(most).collect_vec();
    match total.saturating_sub(items.len() as u64) {
        0 => all_of(items),
        more => say!("list-more", first = series(items), count = more),
    }
}

/// Joins items with commas alone.
pub fn series(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().join(&say!("list-comma"))
}

/// Joins whole sentences.
pub fn sentences(sentences: impl IntoIterator<Item = String>) -> String {
    sentences.into_iter().join(if Language::current() == Language::Japanese { "" } else { " " })
}

/// `text` with a capital, to open a sentence.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn joined(items: impl IntoIterator<Item = String>, join: impl Fn(String, String) -> String) -> String {
    let mut items = items.into_iter().collect_vec();
    match items.pop() {
        Some(last) if !items.is_empty() => join(series(items), last),
        only => only.unwrap_or_default(),
    }
}
