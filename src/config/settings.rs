//! `tally.toml`. An unknown key is an error, so that a typo never leaves a default in force.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{DatabaseSettings, http, paths};
use crate::{access, chart, chat, checks, database, knowledge, metrics, model};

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
    pub calendar: metrics::Calendar,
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
    pub audit: checks::Settings,
}

impl Settings {
    /// A path in the settings file is relative to the `folder` that holds it.
    pub(super) fn anchor(&mut self, folder: &Path) {
        let (mut urls, mut folders) = (vec![&mut self.database], vec![&mut self.corpus, &mut self.out]);
        for table in self.databases.values_mut() {
            urls.push(&mut table.url);
            folders.push(&mut table.corpus);
        }
        for url in urls.into_iter().flatten() {
            *url = paths::resolve_url(folder, url);
        }
        for path in folders.into_iter().flatten() {
            *path = paths::resolve(folder, &*path);
        }
        if let Some(state) = self.state.as_mut().filter(|state| !state.contains("://")) {
            *state = paths::resolve(folder, &*state).display().to_string();
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitSettings {
    pub query_seconds: f64,
    pub query_cost: f64,
    pub query_gigabytes: f64,
    pub approved_query_gigabytes: f64,
    pub daily_sample_gigabytes: f64,
    pub rows: usize,
    pub result_megabytes: usize,
    pub turn_seconds: f64,
    pub question_characters: usize,
    pub rows_kept_hours: f64,
    pub cached_plans: u64,
    pub masked_look_ups: usize,
}

impl Default for LimitSettings {
    fn default() -> Self {
        let query = database::Limits::default();
        Self {
            query_seconds: query.time.as_secs_f64(),
            query_cost: query.cost,
            query_gigabytes: query.scan as f64 / 1e9,
            approved_query_gigabytes: query.approved_scan as f64 / 1e9,
            daily_sample_gigabytes: 50.0,
            rows: query.rows,
            result_megabytes: query.bytes >> 20,
            turn_seconds: 180.0,
            question_characters: 4000,
            rows_kept_hours: 72.0,
            cached_plans: 1000,
            masked_look_ups: 2000,
        }
    }
}
