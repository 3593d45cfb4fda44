//! Splits prose and labels into words, numbers and marks, in the same way.

use deunicode::deunicode;
use itertools::Itertools;

use crate::audit::wording::among;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Mark,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub class: Class,
    /// A word is in lower case, without accents.
    pub text: String,
    pub capital: bool,
    /// Whether it touches the token before it.
    pub joined: bool,
}

impl Token {
    /// Whether it is one of the space-separated `words`.
    pub fn is(&self, words: &str) -> bool {
        among(words, &self.text)
    }
}

/// Scripts with no spaces are read a character at a time.
fn stands_alone(letter: char) -> bool {
    letter >= '\u{2e80}'
}

pub fn tokens(text: &str) -> Vec<Token> {
    let letters = text.chars().collect_vec();
    let (mut tokens, mut start) = (Vec::<Token>::new(), 0);
    while let Some(&first) = letters.get(start) {
        let rest = &letters[start..];
        let joined = start > 0 && !letters[start - 1].is_whitespace();
        let (class, length) = match first {
            '0'..='9' => (Class::Number, number_length(rest, joined && letters[start - 1].is_alphabetic())),
            _ if first.is_alphabetic() && stands_alone(first) => (Class::Word, 1),
            _ if first.is_alphabetic() => {
                (Class::Word, rest.iter().take_while(|&&it| it.is_alphabetic() && !stands_alone(it)).count())
            }
            _ => (Class::Mark, 1),
        };
        let written: String = rest[..length].iter().collect();
        let text = if class == Class::Word && !stands_alone(first) {
            deunicode(&written).to_lowercase()
        } else {
            written
        };
        if !first.is_whitespace() {
            tokens.push(Token { class, text, capital: !first.is_lowercase(), joined });
        }
        start += length;
    }
    tokens
}

fn number_length(letters: &[char], in_a_code: bool) -> usize {
    let digits = |from: usize| letters.iter().skip(from).take_while(|letter| letter.is_ascii_digit()).count();
    let (lead, mut length) = (digits(0), digits(0));
    loop {
        let next = digits(length + 1);
        let continues = match letters.get(length) {
            Some('.' | ',') => next > 0,
            Some(' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’') => {
                next == 3 && lead <= 3 && !in_a_code && !letters[..length].iter().any(|it| ".,".contains(*it))
            }
            _ => false,
        };
        if !continues {
            return length;
        }
        length += 1 + next;
    }
}

/// A label as it is looked up: its words and numbers, without marks.
pub fn key(label: &str) -> String {
    tokens(label).iter().filter(|token| token.class != Class::Mark).map(|token| &token.text).join(" ")
}

/// Each value that `written` can be, with the size of its last digit. The English reading is first.
pub fn readings(written: &str) -> Vec<(f64, f64)> {
    let read = |point: char| {
        let (whole, fraction) = written.split_once(point).unwrap_or((written, ""));
        let groups = whole.split(|letter: char| !letter.is_ascii_digit()).collect_vec();
        // India groups by twos before the last three.
        let grouped = match &groups[..] {
            [first, middle @ .., last] => {
                first.len() <= 3 && last.len() == 3 && middle.iter().all(|it| matches!(it.len(), 2 | 3))
            }
            _ => true,
        };
        let value = format!("{}.{fraction}0", groups.concat()).parse().ok().filter(|_| grouped)?;
        Some((value, 10_f64.powi(-(fraction.len() as i32))))
    };
    ['.', ','].into_iter().filter_map(read).dedup().collect()
}
