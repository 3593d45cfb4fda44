//! Checks on queries that run but mislead.
//!
//! Keys and profiles say where to look, and a probe gets the evidence. A finding is proved only if it
//! holds whatever the data means. Names may withhold such a finding, but alone they raise a suspicion at most.

mod aggregate_inputs;
mod analysis;
mod budget;
mod derivation;
mod empty_result;
mod grounds;
mod inline;
mod links;
mod lookup;
mod merged;
mod period;
mod prober;
mod rules;
mod same_pass;
mod spelling;
mod totals;
mod unique_keys;
mod unmatched;
mod values;
mod wording;

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::database::{Reader, Widened};
use crate::domain::profile::Profiles;
use crate::domain::{DataEnd, Finding, FindingKind, Purpose, Table};
use crate::sql::resolve::{Unknown, resolve};
use crate::{locale, say};
use analysis::Analysis;
use budget::{Budget, Harm};
pub use grounds::Grounds;
use prober::{NoFinding, Probes};
pub use same_pass::Fetched;
use same_pass::Plan;
pub use totals::Whole;
pub use unique_keys::KeyMemory;
pub use unmatched::unmatched_rows;

/// Checks recurse over blocks and expressions, on a runtime's small stack.
const MAX_BLOCKS: usize = 100;
const MAX_EXPRESSION_DEPTH: usize = 64;
const MAX_EXPRESSIONS: usize = 10_000;
const MAX_RELATIONS: usize = 200;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The longest that the probes of one query may take together. On large tables they get less.
    pub budget_seconds: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { budget_seconds: 15.0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assessment {
    /// Those that make the figure wrong come first. At most one is suspected.
    pub findings: Vec<Finding>,
    /// Which checks did not run.
    pub notes: Vec<String>,
}

/// All that the checks learnt about a query's result.
#[derive(Default)]
pub struct Report {
    pub assessment: Assessment,
    /// Present if rows were left out.
    pub whole: Option<Whole>,
    pub why_blank: Option<String>,
    pub data_end: Option<DataEnd>,
    /// What is left of the budget.
    pub time_left: Duration,
}

/// The checks of one query. They advise the pipeline, and never run the query as an answer.
pub struct Checks<'a> {
    reader: &'a Reader,
    profiles: &'a Profiles,
    keys: &'a KeyMemory,
    sql: &'a str,
    question: Option<&'a str>,
    /// The query with its views left as they are. `None` if it does not parse.
    as_written: Option<Analysis<'a>>,
    plan: Option<Plan>,
}

impl<'a> Checks<'a> {
    pub fn new(
        reader: &'a Reader,
        profiles: &'a Profiles,
        keys: &'a KeyMemory,
        sql: &'a str,
        question: Option<&'a str>,
    ) -> Self {
        let as_written = resolve(sql, reader.catalog()).ok().map(|it| Analysis::new(it, profiles, question));
        Self { reader, profiles, keys, sql, question, as_written, plan: None }
    }

    /// Plans what the query should fetch for the checks. Returns it with that added, if anything is.
    pub fn widen(&mut self, shows_sums: bool) -> Option<Widened> {
        let query = self.as_written.as_ref().filter(|it| is_followed(it) && !is_too_intricate(it))?;
        self.plan = Plan::new(query, self.reader.limits().rows, shows_sums);
        self.plan.as_ref()?.widened.clone()
    }

    /// Parts the rows of the widened query from what they hold for the checks, and its `notes` likewise.
    pub fn split(&self, table: Table, notes: &mut Vec<String>) -> Option<Fetched> {
        notes.retain(|note| !note.contains(same_pass::PREFIX) || self.sql.contains(same_pass::PREFIX));
        self.plan.as_ref().filter(|plan| plan.fits(&table)).map(|plan| plan.split(table))
    }

    /// For the rows of the query as it is written.
    pub fn unsplit(&self, table: Table) -> Fetched {
        match self.plan.as_ref().filter(|plan| plan.widened.is_none() && plan.fits(&table)) {
            Some(plan) => plan.split(table),
            None => Fetched::alone(Arc::new(table)),
        }
    }

    /// Gives the columns their meaning, and checks a query that ran in `took`.
    pub async fn report(&self, fetched: &mut Fetched, took: Duration, settings: &Settings) -> Report {
        let Some(query) = &self.as_written else { return Report::default() };
        derivation::mark_derivations(Arc::make_mut(&mut fetched.table), query);
        let time = Budget::time_for(query, self.profiles, took, settings);
        let probes = self.probes(fetched, took, time);
        // This comes first, as its one pass answers much of what the checks ask of an empty result.
        let why_blank = empty_result::explain_blank(&probes, self.sql, self.profiles).await;
        let totalling = probes.on(query, Purpose::Total, Harm::Lesser);
        let (mut assessment, whole) =
            tokio::join!(biased; self.assess(&probes), totals::beyond_limit(query, &totalling));
        let data_end = assessment.findings.iter().find_map(|finding| finding.data_end);
        let why_blank =
            why_blank.and_then(|why| said_once(why, &mut assessment.findings, &probes.fetched.table));
        let is_filtered =
            query.blocks().any(|it| !query.conditions(it).is_empty() || query[it].having.is_some());
        let is_explained =
            why_blank.is_some() || assessment.findings.iter().any(|it| it.kind == FindingKind::UnknownValue);
        if query.dialect.is_paid() && probes.fetched.is_nothing() && is_filtered && !is_explained {
            assessment.notes.push(say!("check-empty-too-dear"));
        }
        Report { assessment, whole, why_blank, data_end, time_left: probes.budget.time_left() }
    }

    /// What the query's figures rest on. It is empty unless the whole query can be followed.
    pub fn grounds(&self) -> Grounds {
        let query = self.as_written.as_ref().filter(|it| is_followed(it) && !is_too_intricate(it));
        query.map(|query| grounds::of(query, self.reader.now().naive_local())).unwrap_or_default()
    }

    /// Counts and sums the whole of which `table` is a part, in what is left of its budget.
    pub async fn total(&self, table: Arc<Table>, time_left: Duration) -> Option<Whole> {
        let (query, fetched) = (self.as_written.as_ref()?, Fetched::alone(table));
        let probes = self.probes(&fetched, Duration::ZERO, time_left);
        totals::totalled(query, &probes.on(query, Purpose::Total, Harm::Lesser)).await
    }

    fn probes<'b>(&'b self, fetched: &'b Fetched, took: Duration, time: Duration) -> Probes<'b> {
        Probes::new(
            self.reader,
            Budget::new(self.reader, self.profiles, self.sql, took, time),
            fetched,
            self.keys,
        )
    }

    async fn assess(&self, probes: &Probes<'_>) -> Assessment {
        let &Self { reader, profiles, sql, question, .. } = self;
        let Ok(resolved) = resolve(sql, reader.catalog()) else { return Assessment::default() };
        let query = Analysis::new(inline::written_out(resolved, profiles), profiles, question);
        let [prober, grave] = [Harm::Lesser, Harm::Grave].map(|harm| probes.on(&query, Purpose::Check, harm));
        let intricate = || say!("check-too-intricate");
        if is_too_intricate(&query) {
            return Assessment { findings: Vec::new(), notes: vec![intricate()] };
        }
        if !is_followed(&query) {
            return Assessment { findings: Vec::new(), notes: vec![say!("check-cannot-follow")] };
        }
        let checks = rules::all(&query, &prober, &grave).into_iter().enumerate();
        let checks = checks.sorted_by_key(|(_, (kind, _))| rules::urgency(*kind));
        let checks = checks.map(|(place, (kind, check))| check.map(move |verdict| (place, kind, verdict)));
        let done = join_all(checks.collect_vec()).await.into_iter().sorted_by_key(|(place, ..)| *place);
        let (kinds, verdicts): (Vec<FindingKind>, Vec<_>) =
            done.map(|(_, kind, verdict)| (kind, verdict)).unzip();

        let not_run = |stop: NoFinding, id: &str| {
            let stopped =
                kinds.iter().zip(&verdicts).filter(|(_, verdict)| verdict.as_ref().err() == Some(&stop));
            let subjects = locale::any_of(stopped.map(|(&kind, _)| rules::subject(kind)).unique());
            (!subjects.is_empty()).then(|| say!(id, subjects = subjects))
        };
        let notes = [
            not_run(NoFinding::OutOfTime, "check-out-of-time"),
            not_run(NoFinding::TooDear, "check-too-dear"),
            not_run(NoFinding::CouldNotAnalyse, "check-could-not"),
            (!query.step()).then(intricate),
        ];
        let found =
            verdicts.into_iter().flatten().sorted_by_key(|it| (Reverse(it.severity()), it.is_suspected()));
        let mut findings = found.unique_by(|finding| finding.message.clone()).collect();
        Finding::keep_one_suspicion([&mut findings]);
        Assessment { findings, notes: notes.into_iter().flatten().collect() }
    }
}

/// Merges an explanation with a finding of the same absent value. A blank result keeps it as its headline.
fn said_once(why: String, findings: &mut [Finding], table: &Table) -> Option<String> {
    for finding in findings.iter_mut().filter(|it| it.kind == FindingKind::UnknownValue) {
        if why.starts_with(finding.message.trim_end_matches(['.', '。'])) {
            finding.message = why.clone();
        }
        if finding.message.contains(&why) {
            return table.is_blank().then(|| finding.message.clone());
        }
    }
    Some(why)
}

fn is_followed(query: &Analysis) -> bool {
    query.unresolved.iter().all(|unknown| unknown.what == Unknown::ViewDefinition)
}

fn is_too_intricate(query: &Analysis) -> bool {
    query.blocks().count() > MAX_BLOCKS
        || query.relations().count() > MAX_RELATIONS
        || query.exprs().count() > MAX_EXPRESSIONS
        || query.exprs().any(|expr| query.ancestors(expr).nth(MAX_EXPRESSION_DEPTH).is_some())
}
