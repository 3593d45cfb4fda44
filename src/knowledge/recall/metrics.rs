//! The metrics, dimensions and segments that the model is told of.

use itertools::Itertools;

use super::ranking::Asked;
use super::search::Index;
use crate::knowledge::definitions::section;
use crate::metrics::{Definition, Kind, Metrics};

/// How many metrics come with a question when they do not all fit, and how many dimensions and segments.
const MAX_RECALLED: usize = 12;

pub struct MetricSearch {
    /// The metrics, and then the rest: each one's id and line, and an index of them.
    groups: [(Vec<(String, String)>, Index); 2],
    fits: bool,
}

impl MetricSearch {
    pub fn new(metrics: &Metrics, most_bytes: usize) -> Self {
        let groups = [true, false].map(|wants_metrics| {
            let own = metrics.definitions().iter().filter(|it| (it.kind() == Kind::Metric) == wants_metrics);
            let (lines, texts): (Vec<_>, _) =
                own.filter_map(|it| Some(((it.id.clone(), it.told()?), texts(it)))).unzip();
            (lines, Index::new(texts))
        });
        let bytes: usize = groups.iter().flat_map(|(lines, _)| lines).map(|(_, line)| line.len()).sum();
        Self { groups, fits: bytes <= most_bytes }
    }

    /// What the cached prefix says.
    pub fn prefix(&self) -> String {
        let mut lines = self.groups.iter().flat_map(|(lines, _)| lines).map(|(_, line)| line);
        match self.groups[0].0.len() {
            0 => String::new(),
            _ if self.fits => section("Metrics", &(Metrics::guide() + &lines.join(""))),
            all => section(
                "Metrics",
                &format!(
                    "{}Of {all} metrics, those that seem to fit come with each question.",
                    Metrics::guide()
                ),
            ),
        }
    }

    /// The ids of what fits the question, and what the prefix lacks of their lines.
    pub fn recall(&self, asked: &Asked) -> (Vec<String>, String) {
        let found = self.groups.iter().flat_map(|(lines, index)| {
            asked.choose(index, &[], MAX_RECALLED).into_iter().map(move |place| lines[place].clone())
        });
        let (ids, lines): (Vec<_>, String) = found.unzip();
        (ids, if self.fits { String::new() } else { section("Metrics that seem to fit", &lines) })
    }
}

fn texts(definition: &Definition) -> Vec<(&str, f32)> {
    let names = definition.wordings().chain([&definition.id]).map(|name| (name.as_str(), 2.0));
    names
        .chain(definition.description.iter().chain(&definition.table).map(|text| (text.as_str(), 0.3)))
        .collect()
}
