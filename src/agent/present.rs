//! Turns rows into what the asker sees: a headline, notes and a chart.

use std::sync::Arc;

use itertools::Itertools;

use super::Conversation;
use super::template::{self, ResultFacts};
use crate::chart::{self, ChartError, Charts, Drawn};
use crate::database::QueryError;
use crate::domain::{
    Action, Answer, ChartChoice, FindingKind, Limited, Progress, Query, QueryResult, Status, Step, Table,
};
use crate::locale::{self, Language};
use crate::pipeline::Rows;
use crate::say;

/// The outcome of drawing a chart, or `None` if no chart was called for.
pub type Picture = Option<Result<Drawn, ChartError>>;

#[derive(Clone, Copy)]
pub struct Presenter<'a> {
    pub charts: &'a Arc<Charts>,
    pub conversation: Conversation<'a>,
    pub progress: &'a Progress,
}

impl Presenter<'_> {
    /// Gives the columns what the query's hints and its headline say of them. Returns whether that was news.
    pub fn apply_hints(&self, query: &Query, rows: &mut Rows) -> bool {
        let units = |table: &Table| table.columns.iter().map(|column| column.unit.clone()).collect_vec();
        let table = Arc::make_mut(&mut rows.table);
        let before = units(table);
        table.apply(&query.hints);
        table.apply(&template::hints(&query.template, table));
        table.mark_open_periods(self.conversation.today);
        units(table) != before
    }

    pub async fn picture(&self, query: &Query, rows: &mut Rows) -> Picture {
        self.apply_hints(query, rows);
        let table = &rows.table;
        let single_value = table.rows.len() == 1 && table.columns.len() == 1;
        if rows.is_wrong() || table.is_blank() || single_value {
            return None;
        }
        let spec = match &query.chart {
            ChartChoice::None => return None,
            ChartChoice::Auto => chart::suggest(table)?,
            ChartChoice::Spec(spec) => spec.clone(),
        };
        let mut drawn = self.draw(&spec, table, limited(rows), &query.title).await;
        if let Err(error @ ChartError::NoSuchColumn { .. }) = drawn.clone()
            && let Some(usual) = chart::suggest(table)
        {
            drawn = self.draw(&usual, table, limited(rows), &query.title).await;
            // Only someone who wrote the query, which then has no title, can mend the name.
            if let Some(drawn) = drawn.as_mut().ok().filter(|_| query.title.is_empty()) {
                drawn.notes.push(error.to_string());
            }
        }
        Some(drawn)
    }

    pub async fn draw(
        &self,
        spec: &serde_json::Value,
        table: &Arc<Table>,
        limited: Option<Limited>,
        title: &str,
    ) -> Result<Drawn, ChartError> {
        let mut step = self.progress.start(Step::Chart);
        // A chart treats rows that a LIMIT left out like those that the row cap left out.
        let table = match limited {
            Some(Limited { of }) => {
                Arc::new(Table { truncated: true, total_rows: of, ..Table::clone(table) })
            }
            None => table.clone(),
        };
        let drawn = self.charts.draw(spec, table, title, self.conversation.today).await;
        step.set_completed(drawn.is_ok());
        drawn
    }

    pub fn present(&self, mut query: Query, rows: Rows, picture: Picture) -> QueryResult {
        query.language = Language::current();
        query.sql = rows.requoted.clone().unwrap_or(query.sql);
        // Its button would turn a figure that the model made up into the asker's own words.
        if self
            .conversation
            .given()
            .with_query(&query.sql, &query.title)
            .invents_a_figure(&query.other_reading)
        {
            query.other_reading.clear();
        }
        let headline = self.headline(&mut query, &rows);
        let assumption = Some(query.assumption.clone()).filter(|line| !line.is_empty());
        let why_blank = rows.why_blank.clone().filter(|why| !headline.contains(why));
        let notes = [why_blank, assumption, self.cut_note(&rows)].into_iter().flatten();
        let mut result = QueryResult {
            notes: notes.chain(rows.notes.iter().cloned()).unique().collect(),
            limited: limited(&rows),
            rests_on: rows.grounds.line,
            method: rows.grounds.steps,
            table: rows.table,
            findings: rows.findings,
            data_end: rows.data_end,
            headline,
            query,
            ..QueryResult::default()
        };
        attach(&mut result, picture);
        result
    }

    /// Says that rows were left out, unless the asker asked for just so many.
    fn cut_note(&self, rows: &Rows) -> Option<String> {
        let (table, kept) = (&rows.table, rows.table.rows.len());
        let was_asked = || kept == 1 || self.conversation.given().asks_for(kept);
        Some(match (limited(rows), table.total_rows) {
            _ if !table.truncated && (rows.whole.is_none() || was_asked()) => return None,
            (Some(Limited { of: Some(all) }), _) => say!("note-limited", kept = kept, all = all),
            (Some(Limited { of: None }), _) => say!("note-limited-uncounted", kept = kept),
            (None, Some(all)) => say!("note-capped", kept = kept, rows = say!("rows", count = all)),
            (None, None) => say!("note-capped-uncounted", kept = kept),
        })
    }

    fn headline(&self, query: &mut Query, rows: &Rows) -> String {
        if rows.is_wrong() {
            let problems = rows.findings.iter().filter(|finding| finding.is_wrong());
            let problems = locale::sentences(problems.map(|wrong| wrong.message.clone()));
            return say!("headline-unreliable", problems = problems);
        }
        if rows.table.is_blank() || rows.is_inconclusive {
            let id = if rows.table.rows.is_empty() { "headline-no-rows" } else { "headline-no-value" };
            return rows.why_blank.clone().unwrap_or_else(|| say!(id));
        }
        let facts = ResultFacts::new(&rows.table, rows.whole.clone(), self.conversation.today);
        // With one row kept, a finding about the ranking means that it may not be the winner.
        let doubtful_winner = rows.table.rows.len() == 1
            && rows.findings.iter().any(|finding| finding.kind == FindingKind::Ranking);
        let mut filled = template::fill_verified(&query.template, &facts);
        if filled.is_some() && !query.is_vouched_for() {
            let given = self.conversation.given().with_query(&query.sql, &query.title);
            // A single figure's title was checked already and is shown either way, so it is skipped.
            let untitled = query.template.strip_prefix(&format!("{}: ", query.title));
            let is_single = rows.table.rows.len() == 1 && rows.table.columns.len() == 1;
            let fill = |words| template::fill(words, std::slice::from_ref(&facts), &given);
            filled = match untitled.filter(|_| is_single) {
                Some(words) => fill(words).and(filled),
                None => fill(&query.template),
            };
            // A rejected template is cleared, or a 👍 would vouch for words that nobody saw.
            if filled.is_none() {
                query.template.clear();
            }
        }
        filled.filter(|_| !doubtful_winner).unwrap_or_else(|| template::plain(&query.title, &facts))
    }
}

pub fn attach(result: &mut QueryResult, picture: Picture) {
    match picture {
        Some(Ok(Drawn { chart, notes })) => {
            result.other_charts = chart::alternatives(&result.table, &chart.kind);
            result.chart = Some(chart);
            result.chart_notes = notes;
        }
        Some(Err(error)) => result.chart_notes = vec![say!("note-no-chart", why = error.to_string())],
        None => {}
    }
}

/// Takes out the notes that every section has, to be said once under the whole answer.
pub fn take_shared_notes(results: &mut [QueryResult]) -> Vec<String> {
    let answered = results.iter().filter(|result| !result.failed).collect_vec();
    let [first, _, ..] = answered[..] else { return Vec::new() };
    let is_shared = |note: &&String| answered.iter().all(|result| result.notes.contains(note));
    let shared = first.notes.iter().filter(is_shared).cloned().collect_vec();
    results.iter_mut().for_each(|result| result.notes.retain(|note| !shared.contains(note)));
    shared
}

pub fn single(action: Action, result: QueryResult) -> Answer {
    Answer { action, text: result.headline.clone(), results: vec![result], ..Answer::default() }
}

pub fn query_failure(error: &QueryError) -> Answer {
    let status = if matches!(error, QueryError::Refused(_)) { Status::Refused } else { Status::Failed };
    let text = match error {
        QueryError::Refused(_) => say!("failure-not-run", why = error.for_asker()),
        QueryError::Invalid(_) => say!("failure-query", why = error.for_asker()),
        _ => error.for_asker(),
    };
    Answer { action: Action::Query, ..Answer::message(status, text) }
}

fn limited(rows: &Rows) -> Option<Limited> {
    rows.whole.as_ref().filter(|_| !rows.table.truncated).map(|whole| Limited { of: whole.rows })
}
