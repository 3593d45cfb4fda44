//! One entry of `metrics.yaml`, as people write it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::TimeUnit;
use super::expression::formula_inputs;
use super::period::Length;

/// A metric, or one of the things that metrics are split, filtered and joined by. Its keys tell which.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Definition {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(alias = "synonyms", skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// It is ignored until a person removes this mark.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub draft: bool,

    /// An aggregate over the rows of `table`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Arithmetic on the ids of other metrics.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// Why the metric, which is defined elsewhere, cannot be compiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<String>,
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// The shortest period that `time`, a dimension or a spine tells apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grain: Option<TimeUnit>,
    /// The period that `metric_time` alone stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_grain: Option<TimeUnit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cumulative: Option<String>,
    /// Which day's cumulative value stands for a longer period.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub take: Option<Take>,
    /// Only the rows of a period's first or last `as_of` count, found apart for each `per`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Take>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub per: Vec<String>,
    /// Stands in where the metric has no value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<i64>,
    /// A period with no rows is listed too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub every_period: bool,
    /// It only serves as an input to others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,

    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimension: Option<String>,
    /// Keeps apart two things whose `dimension` reads the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Two tables that both have this dimension also join on it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partition: bool,

    #[serde(skip_serializing_if = "Option::is_none")]
    pub segment: Option<String>,

    /// The tables with one row for each of this entity, and its key there. An empty key joins nothing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub identifies: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub referenced_by: BTreeMap<String, String>,

    /// The column of `table` that lists every day, or every `grain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spine: Option<String>,
    /// The spine's own kinds of period, and the column of each.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub periods: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Metric,
    Dimension,
    Segment,
    Entity,
    Spine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Take {
    First,
    Last,
    Average,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Offset {
    Back(Length),
    ToStartOf(TimeUnit),
    /// Back to the period that an answer compares with.
    Compared(Length),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Window {
    AllTime,
    Trailing(Length),
    ToDate(TimeUnit),
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Metric => "metric",
            Self::Dimension => "dimension",
            Self::Segment => "segment",
            Self::Entity => "entity",
            Self::Spine => "spine",
        }
    }
}

impl Definition {
    pub fn kind(&self) -> Kind {
        match self {
            Self { dimension: Some(_), .. } => Kind::Dimension,
            Self { segment: Some(_), .. } => Kind::Segment,
            Self { spine: Some(_), .. } => Kind::Spine,
            _ if !self.identifies.is_empty() || !self.referenced_by.is_empty() => Kind::Entity,
            _ => Kind::Metric,
        }
    }

    /// Whether the keys make up one kind of entry. The error is for the person who wrote them.
    pub fn check(&self) -> Result<(), String> {
        let is_word = self.id.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if !is_word || self.id.chars().next().is_none_or(|first| first.is_numeric()) {
            return Err(format!("`{}` is not an id. Write one word, such as net_revenue", self.id));
        }
        let (needed, allowed) = match self.kind() {
            Kind::Dimension => ("", "dimension table key grain partition"),
            Kind::Segment => ("", "segment table"),
            Kind::Entity => ("", "identifies referenced_by"),
            Kind::Spine => ("table", "spine table grain periods"),
            Kind::Metric if self.unsupported.is_some() => ("", "unsupported hidden"),
            Kind::Metric if self.formula.is_some() => {
                ("", "formula where default_grain offset cumulative take fill every_period hidden unit")
            }
            Kind::Metric => (
                "table value",
                "table value where time grain default_grain offset cumulative take balance as_of per fill \
                 every_period hidden unit",
            ),
        };
        let written = serde_json::to_value(self).unwrap_or_default();
        let keys = written.as_object().into_iter().flatten().collect_vec();
        if let Some(key) = needed.split_whitespace().find(|key| written.get(key).is_none()) {
            let other = if self.kind() == Kind::Metric { ", or else a `formula`" } else { "" };
            return Err(format!("the {} `{}` needs a `{key}`{other}", self.kind().name(), self.id));
        }
        if let Some((key, _)) =
            keys.iter().find(|(_, value)| value.as_str().is_some_and(|it| it.trim().is_empty()))
        {
            return Err(format!("`{}` has an empty `{key}`", self.id));
        }
        let fits = |key: &str| {
            allowed
                .split_whitespace()
                .chain(["id", "label", "aliases", "description", "draft"])
                .contains(&key)
        };
        if let Some((key, _)) = keys.iter().find(|(key, _)| !fits(key)) {
            return Err(format!(
                "`{key}` does not go with `{}`",
                allowed.split(' ').next().unwrap_or_default()
            ));
        }
        self.check_times()
    }

    fn check_times(&self) -> Result<(), String> {
        let moves = self.offset.is_some() || self.cumulative.is_some() || self.balance.is_some();
        Err(match self {
            Self { offset: Some(text), .. } if self.parsed_offset().is_none() => {
                format!("`{text}` is not an offset such as `1 month` or `start of year`")
            }
            Self { cumulative: Some(text), .. } if self.window().is_none() => {
                format!("`{text}` is not `all time`, a length such as `7 days`, or `month to date`")
            }
            Self { balance: Some(Take::Average), .. } => "a `balance` is `first` or `last`".into(),
            Self { balance: None, .. } if self.as_of.is_some() || !self.per.is_empty() => {
                "`as_of` and `per` need a `balance`".into()
            }
            Self { take: Some(_), cumulative: None, .. } => "`take` needs `cumulative`".into(),
            Self { value: Some(_), time: None, .. } if moves => format!("`{}` needs a `time`", self.id),
            _ => return Ok(()),
        })
    }

    /// The ids, in lower case, of the metrics in its formula.
    pub fn inputs(&self) -> Vec<String> {
        self.formula.as_deref().map(formula_inputs).unwrap_or_default()
    }

    pub fn is_metric_named(&self, id: &str) -> bool {
        self.kind() == Kind::Metric && self.id.eq_ignore_ascii_case(id)
    }

    pub fn wordings(&self) -> impl Iterator<Item = &String> {
        self.label.iter().chain(&self.aliases)
    }

    /// Every table and piece of SQL that it names.
    pub fn sql(&self) -> String {
        let Self { table, value, condition, time, as_of, dimension, key, segment, spine, .. } = self;
        let parts = [table, value, condition, time, as_of, dimension, key, segment, spine];
        parts.into_iter().flatten().chain(&self.per).join(" ")
    }

    pub(super) fn parsed_offset(&self) -> Option<Offset> {
        let text = self.offset.as_ref()?.to_lowercase();
        match text.strip_prefix("start of ") {
            Some(unit) => unit.parse().ok().map(Offset::ToStartOf),
            None => Length::read(&text).map(Offset::Back),
        }
    }

    pub(super) fn window(&self) -> Option<Window> {
        let text = self.cumulative.as_ref()?.to_lowercase();
        match text.strip_suffix(" to date") {
            _ if ["all time", "all", "true"].contains(&text.as_str()) => Some(Window::AllTime),
            Some(unit) => unit.parse().ok().map(Window::ToDate),
            None => Length::read(&text).map(Window::Trailing),
        }
    }

    /// A dimension's name without the entity before it.
    pub(super) fn short_name(&self) -> &str {
        self.id.rsplit("__").next().unwrap_or_default()
    }
}
