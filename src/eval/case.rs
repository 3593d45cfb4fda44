//! Reads a file of cases.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::predicates::{OneOrMore, Predicate};
use crate::domain::{Ask, Upload};

#[derive(Debug)]
pub struct Case {
    pub id: String,
    pub setting: Setting,
    pub(super) turns: Vec<Turn>,
}

/// The settings that a case overrides. Cases that agree on them share a service.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub database: Option<String>,
    pub corpus: Option<PathBuf>,
    pub now: Option<DateTime<Utc>>,
}

#[derive(Debug)]
pub(super) struct Turn {
    pub ask: Ask,
    pub files: Vec<Upload>,
    /// An answer that matches any one of these queries is right.
    pub gold_sql: Vec<String>,
    pub ordered: bool,
    pub expect: Vec<(String, Predicate)>,
}

/// A case or, without the fields from `id` to `turns`, one turn of a dialogue.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: Option<String>,
    database: Option<String>,
    corpus: Option<PathBuf>,
    now: Option<String>,
    turns: Option<Vec<Entry>>,
    question: Option<String>,
    report: Option<String>,
    files: Option<OneOrMore<PathBuf>>,
    gold_sql: Option<OneOrMore<String>>,
    ordered: Option<bool>,
    expect: Option<Map<String, Value>>,
}

pub fn load(path: &Path) -> Result<Vec<Case>> {
    let read = || parse(&std::fs::read_to_string(path)?, path.parent().unwrap_or(path));
    read().map_err(|error| anyhow!("{}: {error:#}", path.display()))
}

fn parse(text: &str, folder: &Path) -> Result<Vec<Case>> {
    let entries: Option<Vec<Entry>> = serde_saphyr::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| anyhow!("{}", error.without_snippet()))?;
    let (mut cases, mut ids) = (Vec::new(), HashSet::new());
    for (position, mut entry) in (1..).zip(entries.unwrap_or_default()) {
        let id = entry.id.take().with_context(|| format!("case {position} has no `id`"))?;
        ensure!(ids.insert(id.clone()), "two cases have the id `{id}`");
        cases.push(entry.into_case(id.clone(), folder).with_context(|| format!("case `{id}`"))?);
    }
    ensure!(!cases.is_empty(), "the file holds no cases");
    Ok(cases)
}

impl Entry {
    fn into_case(mut self, id: String, folder: &Path) -> Result<Case> {
        let now = self.now.take().map(|text| text.parse()).transpose();
        let setting = Setting {
            database: self.database.take().map(|database| database_url(&database, folder)),
            corpus: self.corpus.take().map(|corpus| folder.join(corpus)),
            now: now.context("`now` must be a time such as 2026-07-10T12:00:00Z")?,
        };
        let Some(turns) = self.turns.take() else {
            return Ok(Case { id, setting, turns: vec![self.into_turn(folder)?] });
        };
        ensure!(!turns.is_empty(), "`turns` is empty");
        ensure!(
            self.question.or(self.report).is_none()
                && self.files.is_none()
                && self.gold_sql.is_none()
                && self.expect.is_none(),
            "in a dialogue, questions and expectations belong to its `turns`"
        );
        let turn = |turn: Entry| Entry { ordered: turn.ordered.or(self.ordered), ..turn }.into_turn(folder);
        Ok(Case { id, setting, turns: turns.into_iter().map(turn).collect::<Result<_>>()? })
    }

    fn into_turn(self, folder: &Path) -> Result<Turn> {
        ensure!(
            self.id.or(self.database).or(self.now).is_none() && self.corpus.is_none() && self.turns.is_none(),
            "`id`, `database`, `corpus`, `now` and `turns` belong to the case, not to a turn"
        );
        let ask = match (self.question, self.report) {
            (Some(question), None) => Ask::Question(question),
            (None, Some(topic)) => Ask::Report(topic),
            _ => bail!("it needs either a `question` or a `report`"),
        };
        let predicate = |(name, argument): (String, Value)| {
            let predicate = serde_json::from_value(Value::from_iter([(name.clone(), argument)]));
            let predicate = predicate.map_err(|error| {
                anyhow!("`{name}`: {}", error.to_string().replace("unknown variant", "unknown predicate"))
            })?;
            Ok((name, predicate))
        };
        let open =
            |path: PathBuf| crate::spreadsheet::open(&folder.join(&path)).context(path.display().to_string());
        Ok(Turn {
            ask,
            files: self.files.into_iter().flat_map(|files| files.0).map(open).collect::<Result<_>>()?,
            gold_sql: self.gold_sql.map(|gold| gold.0).unwrap_or_default(),
            ordered: self.ordered.unwrap_or(true),
            expect: self.expect.unwrap_or_default().into_iter().map(predicate).collect::<Result<_>>()?,
        })
    }
}

/// Resolves a file's path relative to the file of cases. With no scheme it is SQLite's.
fn database_url(database: &str, folder: &Path) -> String {
    match crate::config::database_file(database) {
        Some((scheme, path)) => format!("{scheme}:{}", folder.join(path).display()),
        None if database.contains("://") || database.starts_with('$') => database.to_owned(),
        None => format!("sqlite:{}", folder.join(database).display()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_relative_to_the_file() {
        let text = "\u{feff}- id: 1\r\n  question: 2024\r\n  database: sqlite:a.db\r\n  corpus: c\r\n";
        let setting = &parse(text, Path::new("evals")).unwrap()[0].setting;
        assert_eq!(setting.database.as_deref(), Some("sqlite:evals/a.db"));
        assert_eq!(setting.corpus.as_deref(), Some(Path::new("evals/c")));
    }

    #[test]
    fn a_case_that_would_check_less_than_it_seems_to_is_refused() {
        for (text, cause) in [
            ("", "no cases"),
            ("- {id: a, question: q, expect: {chart_presnt: true}}", "unknown predicate `chart_presnt`"),
            ("- {id: a, question: q, expect: {action: dance}}", "dance"),
            ("- {id: a, question: q, expect: {text_mentions_all: []}}", "empty"),
            ("- {id: a, question: q, gold: SELECT 1}", "gold"),
            ("- {id: a, question: q}\n- {id: a, question: r}", "two cases"),
            ("- {id: a, gold_sql: SELECT 1, turns: [{question: q}]}", "belong to its `turns`"),
            ("- {id: a, turns: [{question: q, database: d}]}", "belong to the case"),
            ("- {id: a, question: q, now: yesterday}", "`now`"),
        ] {
            let error = format!("{:#}", parse(text, Path::new("")).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn the_shipped_suites_are_well_formed() {
        for (name, least) in [("shop", 40), ("pagila", 15)] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("evals/{name}.yaml"));
            assert!(load(&path).unwrap().len() >= least);
        }
    }
}
