//! Turns one sentence of the model's prose into text: observations that it cites by number, or its own template.

use std::sync::LazyLock;

use chrono::NaiveDate;
use itertools::Itertools;
use regex::Regex;

use super::template::{self, Given, Observation, ResultFacts};
use crate::domain::{QueryResult, has_word};
use crate::{locale, say};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[(\d{1,4})\]").expect("the pattern is valid"));

/// Each observation on some results, with the place of its result. They are numbered from 1.
pub struct Remarks {
    all: Vec<(usize, Observation)>,
    /// Each result's title, and whether it says something that its observations and the question do not.
    titles: Vec<(String, bool)>,
    used: Vec<usize>,
    /// The place of the result that was spoken of last.
    topic: Option<usize>,
}

/// A finished sentence, and the places of the results that it rests on.
pub type Remark = (String, Vec<usize>);

impl Remarks {
    pub fn on(question: &str, results: &[QueryResult], today: NaiveDate) -> Self {
        let of = |place: usize, result: &QueryResult| match result.query.change {
            // An investigation's rows are parts of a change, of which its own words say what matters.
            Some(_) => {
                let findings = locale::sentences(result.headline.lines().take(2).map(String::from));
                vec![Observation {
                    clause: findings.trim_end_matches(['.', '。']).into(),
                    opens_with_name: true,
                    names_measure: true,
                }]
            }
            None => template::observations(&result.query.title, &ResultFacts::of(result, today), place),
        };
        let all = results
            .iter()
            .enumerate()
            .flat_map(|(place, result)| of(place, result).into_iter().map(move |it| (place, it)));
        let title = |result: &QueryResult| {
            let (title, table) = (&result.query.title, &result.table);
            let is_known = |word: &str| {
                table.columns.iter().any(|column| has_word(&column.name.replace('_', " "), word))
                    || has_word(question, word) && results.iter().all(|it| has_word(&it.query.title, word))
            };
            let is_small = |word: &str| word.len() <= 2 && word.chars().all(char::is_lowercase);
            let mut words = title.split(|letter: char| !letter.is_alphanumeric());
            let is_named = result.query.change.is_some() || table.columns.len() == 1;
            let adds = !is_named && !words.all(|word| is_small(word) || is_known(word));
            (title.trim_end_matches(['.', '?']).to_owned(), adds)
        };
        Self {
            all: all.collect(),
            titles: results.iter().map(title).collect(),
            used: Vec::new(),
            topic: None,
        }
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.all.iter().map(|(place, _)| *place)
    }

    /// The list that the model picks from. Clauses are quoted, as they hold stored text.
    pub fn listed(&self, has_sections: bool) -> String {
        let mut lines = (1..).zip(&self.all).map(|(number, (place, Observation { clause, .. }))| {
            let section = if has_sections { format!(" (section {})", place + 1) } else { String::new() };
            format!("[{number}]{section} {}", serde_json::json!(clause))
        });
        lines.join("\n")
    }

    /// What `words` come to. There is nothing if the rows do not bear them out.
    pub fn fill(&mut self, words: &str, sections: &[ResultFacts], given: &Given) -> Vec<Remark> {
        if !REFERENCE.is_match(words) {
            self.topic = None;
            return template::fill_and_cite(words, sections, given).into_iter().collect();
        }
        let (mut remarks, mut done) = (Vec::<Remark>::new(), 0);
        for reference in REFERENCE.captures_iter(words) {
            let (whole, number) = (reference.get_match(), reference[1].parse::<usize>().unwrap_or_default());
            let link = &words[std::mem::replace(&mut done, whole.end())..whole.start()];
            let known = number.checked_sub(1).and_then(|index| self.all.get(index));
            let Some((place, observation)) = known.filter(|_| !self.used.contains(&number)) else { continue };
            self.used.push(number);
            let is_new_topic = self.topic.replace(*place) != Some(*place);
            let (title, says_more) = &self.titles[*place];
            if is_new_topic && self.titles.len() > 1 && (*says_more || !observation.names_measure) {
                remarks
                    .push((say!("headline-titled", title = title, text = observation.clause), vec![*place]));
                continue;
            }
            match remarks.last_mut().filter(|_| is_connective(link)) {
                Some((text, places)) => {
                    text.extend([link, &observation.clause]);
                    places.push(*place);
                }
                None if observation.opens_with_name => {
                    remarks.push((observation.clause.clone(), vec![*place]))
                }
                None => remarks.push((locale::capitalised(&observation.clause), vec![*place])),
            }
        }
        remarks.into_iter().map(|(text, places)| (say!("seen-sentence", clause = text), places)).collect()
    }
}

/// Whether `link` joins two clauses and claims nothing, as "because" would.
fn is_connective(link: &str) -> bool {
    let words = link.trim_start_matches([',', ';', ':']).trim();
    link.ends_with(' ')
        && link != " "
        && (words.is_empty() || say!("seen-connectives").split(", ").any(|it| it == words))
}
