//! Metrics: figures with one definition each, from which code writes the SQL. No I/O.

mod aggregation;
mod calendar;
mod compile;
mod definition;
mod describe;
mod expression;
mod joins;
mod names;
mod period;
mod request;
mod select;
mod source;
mod terms;
mod time;
mod timing;

use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::Itertools;

pub use calendar::{Calendar, TimeUnit};
pub use compile::Compiled;
pub use definition::{Definition, Kind, Take};
pub use expression::{requests_in, without_templates};
pub use period::{Length, Period};
pub use request::{Ranking, Request};
pub use source::exclusions_in;

use crate::domain::profile::Profiles;
use crate::domain::{Catalog, ForeignKey};

/// Why a request cannot be compiled, as a sentence that names what stands in the way.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

type Result<T> = std::result::Result<T, Declined>;

macro_rules! decline {
    ($($text:tt)*) => { return Err($crate::metrics::Declined(format!($($text)*))) };
}
use decline;

/// The definitions that one asker may use.
#[derive(Debug, Default)]
pub struct Metrics {
    definitions: Vec<Definition>,
    /// Indexes into `definitions`, by id, label and alias in lower case. Ids come first.
    by_name: HashMap<String, Vec<usize>>,
    /// The foreign keys that only the corpus states, by table.
    written_keys: HashMap<String, Vec<ForeignKey>>,
}

/// All that a request is compiled against.
#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    pub metrics: &'a Metrics,
    pub catalog: &'a Catalog,
    pub profiles: &'a Profiles,
    /// The tables whose confirmed exclusion reads what the asker may not, and whether it cascades.
    pub withheld_exclusions: &'a [(String, bool)],
    pub calendar: Calendar,
    pub today: NaiveDate,
}

impl Metrics {
    /// Leaves out the drafts, and any metric that builds on one which is not among `definitions`.
    pub fn new(mut definitions: Vec<Definition>, written_keys: HashMap<String, Vec<ForeignKey>>) -> Self {
        definitions.retain(|it| !it.draft);
        loop {
            let metrics = definitions.iter().filter(|it| it.kind() == Kind::Metric);
            let ids = metrics.map(|it| it.id.to_lowercase()).counts();
            let is_whole = |it: &Definition| it.inputs().iter().all(|input| ids.contains_key(input));
            if definitions.extract_if(.., |it| !is_whole(it)).count() == 0 {
                break;
            }
        }
        let ids = definitions.iter().map(|it| &it.id).zip(0..);
        let others =
            definitions.iter().zip(0..).flat_map(|(it, place)| it.wordings().map(move |name| (name, place)));
        let by_name = ids.chain(others).map(|(name, place)| (name.to_lowercase(), place)).into_group_map();
        Self { definitions, by_name, written_keys }
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// The metrics that people may ask for.
    pub fn offered(&self) -> impl Iterator<Item = &Definition> {
        self.of_kind(Kind::Metric).filter(|it| !it.hidden)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(move |it| it.kind() == kind)
    }

    /// The definition with this id, or else the only one with this label or alias.
    fn named(&self, kind: Kind, name: &str) -> Option<&Definition> {
        let places = self.by_name.get(&name.to_lowercase())?.iter().unique();
        let found =
            places.map(|&place| &self.definitions[place]).filter(|it| it.kind() == kind).collect_vec();
        found.first().copied().filter(|first| found.len() == 1 || first.id.eq_ignore_ascii_case(name))
    }

    pub fn metric(&self, name: &str) -> Result<&Definition> {
        if let Some(found) = self.named(Kind::Metric, name) {
            return Ok(found);
        }
        let likeness = |it: &&Definition| (strsim::jaro_winkler(&it.id, &name.to_lowercase()) * -1e3) as i32;
        match self.offered().k_smallest_by_key(3, likeness).map(|it| &it.id).join(", ").as_str() {
            "" => {
                decline!("No metric is defined, so there is none named {name}. Define one in metrics.yaml.")
            }
            nearest => decline!("No metric is named {name}. The nearest are: {nearest}."),
        }
    }

    /// The tables whose rows the metrics of `request` aggregate.
    pub fn tables_of(&self, request: &Request) -> Vec<String> {
        let metrics = request.metrics.iter().filter_map(|name| self.metric(name).ok());
        metrics.flat_map(|it| self.with_inputs(it)).filter_map(|it| it.table.clone()).unique().collect()
    }

    /// Whether all that `metric` aggregates has a time.
    pub fn has_time(&self, metric: &Definition) -> bool {
        self.with_inputs(metric).iter().all(|it| it.value.is_none() || it.time.is_some())
    }

    /// `metric`, then each metric that it builds on, once.
    pub fn with_inputs<'a>(&'a self, metric: &'a Definition) -> Vec<&'a Definition> {
        let (mut found, mut done) = (vec![metric], 0);
        while let Some(next) = found.get(done).copied() {
            for input in next.inputs().iter().filter_map(|id| self.named(Kind::Metric, id)) {
                if !found.iter().any(|known| known.id == input.id) {
                    found.push(input);
                }
            }
            done += 1;
        }
        found
    }
}
