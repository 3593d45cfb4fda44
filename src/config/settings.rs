//! `tally.toml`. An unknown key is an error, so that a typo never leaves a default in force.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{DatabaseSettings, Misuse, http};
use crate::service::TurnLimits;
use crate::{access, audit, chart, chat, database, knowledge, model};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub database: Option<String>,
    pub corpus: Option<PathBuf>,
    pub databases: BTreeMap<String, DatabaseSettings>,
    pub default_database: Option<String>,
    pub state: Option<String>,
    pub out: Option<PathBuf>,
    pub time_zone: Option<String>,
    pub limits: LimitSettings,
    pub access: access::People,
    pub policy: access::PolicySettings,
    pub budgets: access::BudgetSettings,
    pub retention: access::Retention,
    pub model: model::Settings,
    pub charts: chart::Settings,
    pub chat: chat::Settings,
    pub http: http::Settings,
    pub knowledge: knowledge::Settings,
    pub audit: audit::Settings,
}

impl Settings {
    /// A path in the settings file is relative to the `folder` that holds it.
    pub(super) fn anchor(&mut self, folder: &Path) {
        let (mut urls, mut paths) = (vec![&mut self.database], vec![&mut self.corpus, &mut self.out]);
        for table in self.databases.values_mut() {
            urls.push(&mut table.url);
            paths.push(&mut table.corpus);
        }
        for url in urls.into_iter().flatten() {
            if let Some(path) = super::sqlite_path(url) {
                *url = format!("sqlite:{}", folder.join(path).display());
            }
        }
        for path in paths.into_iter().flatten() {
            *path = folder.join(&*path);
        }
        if let Some(state) = self.state.as_mut().filter(|state| !state.contains("://")) {
            *state = folder.join(&*state).display().to_string();
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitSettings {
    pub query_seconds: f64,
    pub query_cost: f64,
    pub rows: usize,
    pub result_megabytes: usize,
    pub turn_seconds: f64,
    pub question_characters: usize,
    pub rows_kept_hours: f64,
    pub cached_plans: u64,
}

impl Default for LimitSettings {
    fn default() -> Self {
        let query = database::Limits::default();
        Self {
            query_seconds: query.time.as_secs_f64(),
            query_cost: query.cost,
            rows: query.rows,
            result_megabytes: query.bytes >> 20,
            turn_seconds: 180.0,
            question_characters: 4000,
            rows_kept_hours: 72.0,
            cached_plans: 1000,
        }
    }
}

impl LimitSettings {
    pub fn for_turns(&self) -> Result<TurnLimits, Misuse> {
        const YEAR_SECONDS: f64 = 366.0 * 24.0 * 3600.0;
        let span = |key: &str, seconds: f64| match seconds {
            _ if seconds > 0.0 && seconds <= YEAR_SECONDS => Ok(Duration::from_secs_f64(seconds)),
            _ => Err(Misuse(format!("limits.{key} must be more than zero and at most a year"))),
        };
        let amount = |key: &str, amount: usize| match amount {
            0 => Err(Misuse(format!("limits.{key} must be more than zero"))),
            _ => Ok(amount),
        };
        Ok(TurnLimits {
            query: database::Limits {
                time: span("query_seconds", self.query_seconds)?,
                rows: amount("rows", self.rows)?,
                bytes: amount("result_megabytes", self.result_megabytes)?.saturating_mul(1 << 20),
                cost: self.query_cost,
            },
            time: span("turn_seconds", self.turn_seconds)?,
            question_characters: amount("question_characters", self.question_characters)?,
            rows_kept: span("rows_kept_hours", self.rows_kept_hours * 3600.0)?,
        })
    }
}
