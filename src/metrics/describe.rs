//! Definitions in words: for the model, for whoever asks to see one, and beside SQL that departs from one.

use itertools::Itertools;

use super::expression::{conjuncts, skeleton, without_templates};
use super::{Definition, Kind, Metrics, Request, period};
use crate::domain::{Dialect, name_words, singular};
use crate::render::text_table::shorten;

const MAX_LINE_LENGTH: usize = 500;

impl Definition {
    pub fn name(&self) -> String {
        self.label.clone().unwrap_or_else(|| {
            let words = self.short_name().replace('_', " ");
            let first = words.ceil_char_boundary(1);
            words[..first].to_uppercase() + &words[first..]
        })
    }

    /// What it computes, on one line.
    pub fn formula_text(&self) -> String {
        let part = |word: &str, text: &Option<String>| text.as_ref().map(|text| format!("{word}{text}"));
        let balance = self.balance.map(|take| crate::render::json::word(take) + " of each period");
        let parts = [
            part("not available: ", &self.unsupported),
            self.value.clone().or(self.formula.clone()).or(self.dimension.clone()).or(self.segment.clone()),
            part("of ", &self.table),
            part("where ", &self.condition),
            part("by ", &self.time),
            part("at the ", &balance),
            part("offset ", &self.offset),
            part("cumulative over ", &self.cumulative),
            part("in ", &self.unit),
        ];
        parts.iter().flatten().flat_map(|part| part.split_whitespace()).join(" ")
    }

    /// Its line in the prompt. `None` for what the model never names.
    pub fn told(&self) -> Option<String> {
        let kind = match self.kind() {
            Kind::Metric if !self.hidden => "",
            Kind::Dimension => "dimension ",
            Kind::Segment => "segment ",
            _ => return None,
        };
        let others = self.wordings().filter(|it| name_words(it) != name_words(&self.id)).join(", ");
        let others = if others.is_empty() { others } else { format!(" ({others})") };
        let description = self.description.as_ref().map(|text| format!(". {text}")).unwrap_or_default();
        let line = format!("- {kind}{}{others}: {}{description}", self.id, self.formula_text());
        Some(shorten(&line.split_whitespace().join(" "), MAX_LINE_LENGTH) + "\n")
    }
}

impl Metrics {
    /// How the model asks for metrics.
    pub fn guide() -> String {
        include_str!("guide.md").replace("{periods}", period::FORMS)
    }

    /// The definitions behind `request`, one to a line.
    pub fn definition_text(&self, request: &Request) -> String {
        let metrics = request.metrics.iter().filter_map(|name| self.metric(name).ok());
        let mut lines = metrics.flat_map(|it| self.with_inputs(it)).unique_by(|it| &it.id).map(|it| {
            let description =
                it.description.as_ref().map(|text| format!(" {}", text.trim())).unwrap_or_default();
            format!("{} = {}.{description}", it.id, it.formula_text())
        });
        lines.join("\n")
    }

    /// The name of each metric of `request`.
    pub fn names_in(&self, request: &Request) -> Vec<String> {
        request.metrics.iter().filter_map(|name| self.metric(name).ok()).map(Definition::name).collect()
    }

    /// The metric that a column of `sql` is named after, if the query does not compute what it defines.
    pub fn departed_from(&self, sql: &str, columns: &[&str], dialect: Dialect) -> Option<&Definition> {
        let stems = |text: &str| name_words(text).iter().map(|word| singular(word)).collect_vec();
        let (written, columns) = (
            skeleton(sql, dialect),
            columns.iter().map(|it| stems(it.trim_start_matches("total_"))).collect_vec(),
        );
        let is_computed = |metric: &Definition| {
            self.with_inputs(metric).iter().all(|input| {
                let conditions = input
                    .condition
                    .iter()
                    .flat_map(|it| conjuncts(&without_templates(it), dialect).unwrap_or_default());
                let mut parts = conditions.chain(input.value.clone());
                input.unsupported.is_none() && parts.all(|part| written.contains(&skeleton(&part, dialect)))
            })
        };
        let names =
            |metric: &Definition| metric.wordings().chain([&metric.id]).map(|it| stems(it)).collect_vec();
        let named = self.offered().find(|metric| names(metric).iter().any(|name| columns.contains(name)))?;
        // `revenue` by product may rightly come from `product_revenue`.
        let is_kin = |other: &&Definition| {
            names(other).iter().any(|name| names(named).iter().any(|own| name.ends_with(own)))
        };
        (!self.offered().filter(is_kin).any(is_computed)).then_some(named)
    }
}
