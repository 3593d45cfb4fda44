//! Queries that are kept, to be run again on a schedule with no model.
//!
//! It and `answer` import each other, as an answer carries the schedule that was asked for.

use std::fmt;

use bigdecimal::BigDecimal;
use serde::{Deserialize, Serialize};

use super::{AnswerKind, Query};
use crate::{locale, say};

/// What someone wants scheduled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The conversation's latest answer that has rows.
    Last,
    Answer(String),
    /// A saved report's id, or a question.
    Topic(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduledQuery {
    pub database: Option<String>,
    #[serde(rename = "title")]
    pub kind: AnswerKind,
    pub queries: Vec<Query>,
    /// A threshold makes this an alert, which watches the last column of its one query.
    pub threshold: Option<Threshold>,
}

/// A request to schedule some queries. `when` is in the asker's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    pub when: String,
    pub routine: ScheduledQuery,
}

/// What sets off an alert, written as `>500` or `unusual`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Threshold {
    Compared(Comparison),
    Unusual,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    sign: &'static Sign,
    amount: BigDecimal,
}

#[derive(Debug, PartialEq, Eq)]
struct Sign {
    symbol: &'static str,
    message: &'static str,
    /// Whether the comparison holds when the figure is less than, equal to and greater than the amount.
    holds: [bool; 3],
}

static SIGNS: [Sign; 6] = [
    Sign { symbol: ">=", message: "threshold-at-least", holds: [false, true, true] },
    Sign { symbol: "<=", message: "threshold-at-most", holds: [true, true, false] },
    Sign { symbol: "!=", message: "threshold-other-than", holds: [true, false, true] },
    Sign { symbol: ">", message: "threshold-above", holds: [false, false, true] },
    Sign { symbol: "<", message: "threshold-below", holds: [true, false, false] },
    Sign { symbol: "=", message: "threshold-exactly", holds: [false, true, false] },
];

impl ScheduledQuery {
    pub fn name(&self) -> String {
        let title = self.kind.title().or(self.queries.first().map(|query| &*query.title)).unwrap_or_default();
        match &self.threshold {
            Some(Threshold::Compared(comparison)) => format!("{title} {comparison}"),
            Some(Threshold::Unusual) => say!("unusual-name", title = title),
            None => title.to_owned(),
        }
    }
}

impl Comparison {
    pub fn is_met_by(&self, figure: &BigDecimal) -> bool {
        self.sign.holds[(figure.cmp(&self.amount) as i8 + 1) as usize]
    }
}

impl TryFrom<String> for Threshold {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("unusual") {
            return Ok(Self::Unusual);
        }
        let read = |sign: &'static Sign| {
            let digits = text.trim().strip_prefix(sign.symbol)?.trim();
            // An exponent is refused, as comparing 1e999999999 would take all memory.
            let is_plain = digits.len() < 40 && !digits.contains(['e', 'E']);
            Some(Self::Compared(Comparison { sign, amount: digits.parse().ok().filter(|_| is_plain)? }))
        };
        SIGNS.iter().find_map(read).ok_or_else(|| format!("`{text}` is not a comparison such as >500"))
    }
}

impl From<Threshold> for String {
    fn from(threshold: Threshold) -> Self {
        match threshold {
            Threshold::Compared(it) => format!("{}{}", it.sign.symbol, it.amount.to_plain_string()),
            Threshold::Unusual => "unusual".into(),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let amount = locale::number(&self.amount, self.amount.fractional_digit_count().max(0));
        formatter.write_str(&say!(self.sign.message, amount = amount))
    }
}
