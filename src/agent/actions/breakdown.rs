//! Why a total changed. The model picks the dimensions; code finds the largest contributors.

use async_trait::async_trait;
use bigdecimal::{BigDecimal, Zero};
use futures::future::try_join_all;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::{Draft, Turn, present, streaming, template};
use crate::database::QueryError;
use crate::domain::{
    self, Answer, AnswerKind, ChartChoice, Dialect, Finding, Progress, Query, QueryResult, Step, Sum,
    name_words,
};
use crate::locale::Language;
use crate::model::ModelError;
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;
use crate::say;

const MAX_DIMENSIONS: usize = 4;
const EARLIER: usize = 1;
const LATER: usize = 2;

#[derive(Deserialize, JsonSchema)]
pub struct Breakdown {
    #[serde(rename = "breakdown")]
    measure: String,
    from: String,
    to: String,
    by: Vec<Dimension>,
}

/// The short field comes last, as some models end an array after an item that ends in a long one.
#[derive(Deserialize, JsonSchema)]
struct Dimension {
    sql: String,
    name: String,
}

#[async_trait]
impl Action for Breakdown {
    const PROMPT: &str = r#"{"breakdown":"Revenue","from":"February 2026","to":"March 2026","by":[{"sql":"…","name":"country"},…]} for why a total changed between two periods. 2 or 3 likely dimensions. Each SQL returns (label, total in the earlier period, total in the later one), with every label and no ORDER BY or LIMIT."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(mut self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let turn = planner.turn;
        planner.sent_back = None;
        self.by.truncate(MAX_DIMENSIONS);
        let given = self.by.iter().fold(turn.conversation.given(), |given, by| given.with_query(&by.sql, ""));
        if given.invents_a_figure(&self.measure) {
            return Err(ModelError::Malformed("it states a figure that no query gave".into()).into());
        }
        if self.by.is_empty() {
            return Err(ModelError::Malformed("its breakdown has no dimensions".into()).into());
        }
        let kind = AnswerKind::Sections(say!(
            "breakdown-title",
            measure = self.measure,
            to = self.to,
            from = self.from
        ));
        let queries =
            self.by.iter().map(|by| ranked_by_change(&self, by, turn.reader.dialect())).collect_vec();
        let mut step = turn.progress.start(Step::Look);
        let quiet = Turn { progress: &Progress::default(), ..turn };
        let runs = self.by.iter().zip(&queries).map(|(by, query)| run(quiet, &by.sql, query.clone()));
        let results: Option<Vec<_>> = try_join_all(runs.collect_vec()).await?.into_iter().collect();
        let Some(mut results) = results else { return Ok(Answer::held(kind, queries).into()) };
        step.set_completed(true);

        Finding::keep_one_suspicion(results.iter_mut().map(|result| &mut result.findings));
        let notes = present::take_shared_notes(&mut results);
        let contributors = results.iter().map(|result| result.headline.clone()).unique();
        let is_open = template::names_open_period(&self.to, turn.conversation.today);
        let caveat = is_open.then(|| say!("breakdown-open", period = self.to));
        let text = overall(&self, &results).into_iter().chain(caveat).chain(contributors).join("\n");
        let comment = turn.commenter().comment(&results);
        let answer = Answer { action: domain::Action::Look, kind, text, results, notes, ..Answer::default() };
        Ok(Draft { answer, comment }.into())
    }
}

/// Runs one dimension's query, or returns `None` if it is held. `written` is the SQL that the model wrote.
async fn run(turn: Turn<'_>, written: &str, query: Query) -> Result<Option<QueryResult>, AttemptError> {
    let outcome = turn.pipeline(Some("")).run(&query.sql, Some(&query.title)).await;
    let Some(mut rows) = streaming::sound(written, outcome)? else { return Ok(None) };
    if rows.table.columns.iter().any(|it| it.derivation.sum == Some(Sum::Meaningless)) {
        let error =
            QueryError::Invalid("only a sum or a count has a breakdown. Compare these with sql.".into());
        return Err(AttemptError::Query { sql: written.to_owned(), error });
    }
    let picture = turn.presenter().picture(&query, &mut rows).await;
    Ok(Some(turn.presenter().present(query, *rows, picture)))
}

fn ranked_by_change(plan: &Breakdown, dimension: &Dimension, dialect: Dialect) -> Query {
    let label =
        Some(name_words(&dimension.name).join("_")).filter(|name| !name.is_empty() && name != "change");
    let label = label.unwrap_or_else(|| "label".into());
    let [name, from, to, change] = [&label, &plan.from, &plan.to, "change"].map(|name| dialect.quote(name));
    let parts = dimension.sql.trim().trim_end_matches(';');
    let difference = "coalesce(later, 0) - coalesce(earlier, 0)";
    Query {
        sql: format!(
            "WITH parts (part, earlier, later) AS (\n{parts}\n)\n\
             SELECT part AS {name}, coalesce(earlier, 0) AS {from}, coalesce(later, 0) AS {to}, {difference} AS {change}\n\
             FROM parts ORDER BY abs({difference}) DESC"
        ),
        title: say!(
            "breakdown-section",
            measure = if Language::current().is_english() {
                plan.measure.to_lowercase()
            } else {
                plan.measure.clone()
            },
            dimension = dimension.name
        ),
        chart: ChartChoice::Spec(json!({"type": "bar", "x": label, "y": "change"})),
        template: say!(
            "breakdown-movers",
            dimension = label.replace('_', " "),
            movers = format!("{{movers({label},change)}}")
        ),
        ..Query::default()
    }
}

/// The change in the total, which is stated only if every dimension adds up to the same.
fn overall(plan: &Breakdown, results: &[QueryResult]) -> Option<String> {
    // Groups may overlap, or be in different currencies.
    if results.iter().any(|result| result.table.sum_within(LATER, &[]) < Sum::Unproved) {
        return None;
    }
    let totals = |result: &QueryResult| {
        let sum =
            |column| result.table.values(column).filter_map(|value| value.as_decimal()).sum::<BigDecimal>();
        (!result.table.truncated && result.limited.is_none())
            .then(|| [sum(EARLIER).round(2), sum(LATER).round(2)])
    };
    let Ok(Some([earlier, later])) = results.iter().map(totals).all_equal_value() else {
        return Some(say!("breakdown-totals-differ"));
    };
    let Breakdown { measure, from, to, .. } = plan;
    let format = ColumnFormat::new(&results.first()?.table, LATER, Digits::Readable);
    let [was, now] = [&earlier, &later].map(|total| format.figure(total));
    Some(match template::change_in_words(&earlier, &later) {
        _ if later.is_zero() => say!("breakdown-nothing", measure = measure, to = to, was = was, from = from),
        Some(change) => say!(
            "breakdown-changed",
            measure = measure,
            change = change,
            was = was,
            from = from,
            now = now,
            to = to
        ),
        None => say!("breakdown-went", measure = measure, was = was, from = from, now = now, to = to),
    })
}
