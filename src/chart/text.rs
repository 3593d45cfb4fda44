//! Text on a chart: measured, fitted, and kept from being read as Plotly's markup.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::fonts::{self, Weight};
use crate::domain::Table;
use crate::domain::heading::in_sentence;

/// No label is shown longer than this, so more need not be measured or stored.
const LONGEST: usize = 300;
pub const NULL_LABEL: &str = "(none)";

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub size: f64,
    pub weight: Weight,
}

impl Type {
    pub const fn regular(size: f64) -> Self {
        Self { size, weight: Weight::Regular }
    }

    pub const fn bold(size: f64) -> Self {
        Self { size, weight: Weight::Bold }
    }

    /// The line height that Plotly uses.
    pub fn line_height(self) -> f64 {
        self.size * 1.3
    }

    /// The width of the longest line, in pixels.
    pub fn width(self, text: &str) -> f64 {
        text.lines().map(|line| fonts::width(line, self.weight) * self.size).fold(0.0, f64::max)
    }

    pub fn height(self, text: &str) -> f64 {
        text.lines().count() as f64 * self.line_height()
    }

    pub fn widest(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f64::max)
    }

    /// Cuts the middle out of a long label, since labels that begin alike differ at the end.
    pub fn shorten(self, text: &str, width: f64) -> String {
        if self.width(text) <= width {
            return text.to_owned();
        }
        let room = width - self.width("…");
        let start: String = self.fitting(text.chars(), room * 0.65).collect();
        let end = self.fitting(text.chars().rev(), room - self.width(&start)).collect_vec();
        format!("{}…{}", start.trim_end(), end.iter().rev().collect::<String>().trim_start())
    }

    /// Breaks `text` into at most `lines` lines, between words where it has any.
    pub fn wrap(self, text: &str, width: f64, lines: usize) -> String {
        if lines <= 1 || self.width(text) <= width {
            return self.shorten(text, width);
        }
        let fits: usize = self.fitting(text.chars(), width).map(char::len_utf8).sum();
        let at_space = if text[fits..].starts_with(' ') { Some(fits) } else { text[..fits].rfind(' ') };
        let (line, rest) = text.split_at(at_space.unwrap_or(fits));
        format!("{line}\n{}", self.wrap(rest.trim_start(), width, lines - 1))
    }

    fn fitting(self, letters: impl Iterator<Item = char>, width: f64) -> impl Iterator<Item = char> {
        letters.scan(0.0, move |used, letter| {
            *used += self.width(letter.encode_utf8(&mut [0; 4]));
            (*used <= width).then_some(letter)
        })
    }
}

/// One line, with nothing in it that XML forbids or that reorders the text around it.
pub fn clean(text: &str) -> String {
    let is_unwanted = |letter: char| {
        letter.is_whitespace()
            || letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let words = text.split(is_unwanted).filter(|word| !word.is_empty());
    let mut line: String = words.flat_map(|word| word.chars().chain([' '])).take(LONGEST).collect();
    line.truncate(line.trim_end().len());
    line
}

/// Escapes plain text, so that Plotly shows it as it is.
pub fn markup(text: &str) -> String {
    // Plotly's export, which Kaleido uses, takes `&name;` for an entity even when it is escaped.
    let ampersand = if text.contains(';') { "&amp;\u{200b}" } else { "&amp;" };
    text.replace('&', ampersand)
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace("%{", "%&#123;")
        .replace('\n', "<br>")
}

/// Undoes [`markup`] for one line.
pub fn plain(markup: &str) -> String {
    let entities =
        [("&#123;", "{"), ("&gt;", ">"), ("&lt;", "<"), ("&amp;\u{200b}", "&amp;"), ("&amp;", "&")];
    entities.iter().fold(markup.to_owned(), |text, (entity, sign)| text.replace(entity, sign))
}

/// A column's heading, as one line.
pub fn caption(table: &Table, column: usize) -> String {
    clean(&table.heading(column))
}

/// A column's heading inside a sentence.
pub fn noun(table: &Table, column: usize) -> String {
    in_sentence(&caption(table, column))
}

/// A title less the words that ask for it, where the asker's own question has to serve as one.
pub fn subject(title: &str) -> String {
    static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
        let chart = r"(?:an?\s)?(?:\w+\s){0,2}(?:chart|graph|plot)";
        let verb = r"(?:please\s|can\syou\s)*(?:show|give|plot|chart|graph|draw|what\s(?:is|are|was|were))";
        let pattern = format!(
            r"(?i)^{verb}\s(?:me\s)?(?:{chart}\sof\s)?(?:the\s|our\s)?(.{{8,}}?)(?:,?\s(?:as|in)\s{chart})?[.?]?$"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let title = clean(title);
    // In "Chart of accounts", the first word is no verb.
    let Some(found) = REQUEST.captures(&title).filter(|it| !it[1].starts_with("of ")) else { return title };
    let mut letters = found[1].chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TYPE: Type = Type::regular(20.0);

    #[test]
    fn a_shortened_label_fits_and_keeps_both_ends() {
        let short = TYPE.shorten("The Complete Recordings of the Orchestra, Disc 2", 250.0);
        assert!(TYPE.width(&short) <= 250.0);
        assert!(short.starts_with("The Complete") && short.ends_with("Disc 2"), "{short}");
    }

    #[test]
    fn text_wraps_between_words_or_else_anywhere() {
        assert_eq!(TYPE.wrap("United States of America", 135.0, 2), "United States\nof America");
        assert_eq!(TYPE.wrap("東京都千代田区", 85.0, 2), "東京都千\n代田区");
    }

    #[test]
    fn control_characters_become_one_space() {
        assert_eq!(clean(" a\u{0}\r\n b\u{202e}c "), "a b c");
    }
}
