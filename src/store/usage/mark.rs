//! One entry of the audit log in some thirty bytes, with no text.

use clap::ValueEnum;
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::domain::{Decision, Form, Record, Usage};
use crate::store::older_records::Logged;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub at: i64,
    pub person: u64,
    pub question: u64,
    pub decision: Decision,
    pub is_in_words: bool,
    pub has_name: bool,
    pub corrects: bool,
    pub tried_query: bool,
    pub milliseconds: Option<u64>,
    /// Whether the time is a sum of steps, from an entry that has none of its own.
    pub is_estimated: bool,
    /// Without repairs and cache writes.
    pub usage: Usage,
}

pub fn person_key(record: &Record) -> u64 {
    key(&format!("{} {}", record.origin.name(), record.user))
}

/// Wordings share it if they differ only in case, spacing and punctuation. All SQL shares one.
pub fn question_key(record: &Record) -> u64 {
    if record.form == Form::Sql {
        return 0;
    }
    let is_kept = |letter: char| letter.is_alphanumeric() || "<>=%".contains(letter);
    key(&record
        .question
        .to_lowercase()
        .split(|letter| !is_kept(letter))
        .filter(|it| !it.is_empty())
        .join(" "))
}

fn key(text: &str) -> u64 {
    Sha256::digest(text)[..8].iter().fold(0, |key, byte| key << 8 | u64::from(*byte))
}

impl Mark {
    pub(super) fn of(Logged { record, step_milliseconds }: &Logged) -> Self {
        Self {
            at: record.at,
            person: person_key(record),
            question: question_key(record),
            decision: record.counted_as(),
            is_in_words: record.form == Form::Words,
            has_name: record.name.is_some(),
            corrects: record.corrects,
            tried_query: !record.queries.is_empty(),
            milliseconds: record.milliseconds.or(*step_milliseconds),
            is_estimated: step_milliseconds.is_some(),
            usage: Usage { repairs: 0, cache_write_tokens: 0, ..record.usage },
        }
    }

    /// `origin` is the start of its block, which keeps the time short.
    pub(super) fn write(&self, origin: i64, out: &mut Vec<u8>) {
        let flags = [self.is_in_words, self.has_name, self.corrects, self.tried_query, self.is_estimated];
        out.extend([self.decision as u8, flags.iter().rfold(0, |bits, flag| bits << 1 | u8::from(*flag))]);
        out.extend([self.person, self.question].iter().flat_map(|key| key.to_le_bytes()));
        let optional = |number: Option<u64>| number.map_or(0, |number| number.saturating_add(1));
        for mut number in [
            self.at.abs_diff(origin),
            optional(self.milliseconds),
            self.usage.model_calls.into(),
            self.usage.input_tokens,
            self.usage.output_tokens,
            self.usage.cache_read_tokens,
            optional(self.usage.scanned_bytes),
        ] {
            // Seven bits to a byte. The eighth says that more follow.
            while number >= 0x80 {
                out.push(number as u8 | 0x80);
                number >>= 7;
            }
            out.push(number as u8);
        }
    }

    /// Takes one mark off the front of `bytes`. `None` if they are damaged.
    pub(super) fn read(origin: i64, bytes: &mut &[u8]) -> Option<Self> {
        let (&[decision, flags], rest) = bytes.split_first_chunk::<2>()?;
        let (person, rest) = rest.split_first_chunk::<8>()?;
        let (question, mut rest) = rest.split_first_chunk::<8>()?;
        let mut numbers = [0_u64; 7];
        for number in &mut numbers {
            for shift in (0..64).step_by(7) {
                let byte = *rest.split_off_first()?;
                *number |= u64::from(byte & 0x7f) << shift;
                if byte < 0x80 {
                    break;
                }
            }
        }
        *bytes = rest;
        let [after, milliseconds, model_calls, input_tokens, output_tokens, cache_read_tokens, scanned] =
            numbers;
        let flag = |place: u8| flags >> place & 1 == 1;
        Some(Self {
            at: origin.checked_add_unsigned(after)?,
            person: u64::from_le_bytes(*person),
            question: u64::from_le_bytes(*question),
            decision: *Decision::value_variants().get(usize::from(decision))?,
            is_in_words: flag(0),
            has_name: flag(1),
            corrects: flag(2),
            tried_query: flag(3),
            is_estimated: flag(4),
            milliseconds: milliseconds.checked_sub(1),
            usage: Usage {
                model_calls: model_calls.try_into().ok()?,
                input_tokens,
                output_tokens,
                cache_read_tokens,
                scanned_bytes: scanned.checked_sub(1),
                ..Usage::default()
            },
        })
    }
}
