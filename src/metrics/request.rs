//! What is asked of the metrics, and its one-line form: `revenue; by country; in last month; top 10`.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::{Declined, Result, decline};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub metrics: Vec<String>,
    pub by: Vec<String>,
    pub conditions: Vec<String>,
    /// In words, so that a stored request moves on with the calendar.
    pub period: String,
    /// The period to compare with: `previous`, `last year` or another period.
    pub versus: String,
    pub ranking: Option<Ranking>,
    pub title: String,
    /// Whether the asker wants the result interpreted in words.
    pub why: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    Top(u32),
    Bottom(u32),
}

impl Request {
    /// Splits a list at its commas.
    pub fn names(list: &str) -> Vec<String> {
        list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).unique().collect()
    }

    /// Leaves out those that are blank.
    pub fn conditions(list: &[String]) -> Vec<String> {
        list.iter().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect()
    }

    /// The period from one day to another. Either may be empty.
    pub fn days(from: &str, to: &str) -> String {
        if from.is_empty() && to.is_empty() { String::new() } else { format!("{from}..{to}") }
    }

    /// The one-line form, unless that would be read as another request.
    pub fn line(&self) -> Option<String> {
        Some(self.to_string()).filter(|line| line.parse().as_ref() == Ok(self))
    }
}

impl FromStr for Request {
    type Err = Declined;

    fn from_str(text: &str) -> Result<Self> {
        let (metrics, mut rest) = text.split_once(';').unwrap_or((text, ""));
        let mut request = Self { metrics: Self::names(metrics), ..Self::default() };
        while !rest.trim().is_empty() {
            let clause;
            (clause, rest) = next_clause(rest.trim_start());
            let (word, words) = clause.split_once(char::is_whitespace).unwrap_or((clause, ""));
            let words = words.trim().to_owned();
            let rows = words.parse().ok().filter(|rows| *rows > 0);
            match (word.to_lowercase().as_str(), rows) {
                ("", _) => {}
                ("by", _) => request.by.extend(Self::names(&words)),
                ("where", _) => request.conditions.push(words),
                ("in", _) if request.period.is_empty() => request.period = words,
                ("vs", _) if request.versus.is_empty() => request.versus = words,
                ("top", Some(rows)) => request.ranking = Some(Ranking::Top(rows)),
                ("bottom", Some(rows)) => request.ranking = Some(Ranking::Bottom(rows)),
                ("title", _) => request.title = words,
                ("why", _) => request.why = true,
                _ => decline!("“{clause}” is not one of by, where, in, vs, top N, bottom N, title and why."),
            }
        }
        if request.metrics.is_empty() {
            decline!("Name a metric.");
        }
        Ok(request)
    }
}

/// In a condition, a semicolon inside quotes does not end the clause.
fn next_clause(text: &str) -> (&str, &str) {
    let is_condition = text.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("where"));
    let mut is_quoted = false;
    let end = text.find(|letter| {
        is_quoted ^= is_condition && letter == '\'';
        letter == ';' && !is_quoted
    });
    end.map_or((text.trim_end(), ""), |end| (text[..end].trim_end(), &text[end + 1..]))
}

impl fmt::Display for Request {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let ranking = match self.ranking {
            Some(Ranking::Top(rows)) => ("top", rows.to_string()),
            Some(Ranking::Bottom(rows)) => ("bottom", rows.to_string()),
            None => ("", String::new()),
        };
        let clauses = [
            ("by", self.by.join(", ")),
            ("in", self.period.clone()),
            ("vs", self.versus.clone()),
            ranking,
            ("title", self.title.clone()),
        ];
        let conditions = self.conditions.iter().map(|condition| ("where", condition.clone()));
        out.write_str(&self.metrics.join(", "))?;
        let mut written = clauses.into_iter().chain(conditions).filter(|(_, words)| !words.is_empty());
        written.try_for_each(|(word, words)| write!(out, "; {word} {words}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_reads_back_as_it_is_written() {
        let text = "revenue, units; by country, month; in last year; vs previous; top 3; where note = 'a; b'";
        assert_eq!(text.parse::<Request>().unwrap().to_string(), text);
        let titled: Request = "revenue;WHERE a = 'x';title Ann's sales;why;".parse().unwrap();
        assert_eq!((titled.title.as_str(), titled.why, titled.conditions.len()), ("Ann's sales", true, 1));
    }

    #[test]
    fn a_clause_that_is_not_understood_is_never_dropped() {
        for text in ["revenue; since 2025", "revenue; top ten", "revenue; in 2025; in 2026", "; by month"] {
            assert!(text.parse::<Request>().is_err(), "{text}");
        }
    }
}
