//! Stands in for the audit, which is not built yet: nothing is checked.
use crate::{
    database::Reader,
    domain::{profile::Profiles, *},
};
#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
pub struct Settings {}
#[derive(Clone)]
pub struct Whole {
    pub rows: Option<u64>,
    pub sums: Vec<Option<bigdecimal::BigDecimal>>,
}
#[derive(Default)]
pub struct Audit {
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}
pub async fn check(_: &Reader, _: &Profiles, _: &str, _: Option<&str>, _: &Settings) -> Audit {
    Audit::default()
}
pub async fn beyond_limit(_: &Reader, _: &str, _: &Table, _: &Settings) -> Option<Whole> {
    None
}
pub async fn explain_blank(_: &Reader, _: &str, _: &Table, _: &Settings) -> Option<String> {
    None
}
pub mod prose {
    use super::*;
    pub struct Evidence;
    impl Evidence {
        pub fn new(_: &[&QueryResult], _: &str, _: chrono::NaiveDate) -> Self {
            Self
        }
        pub fn supports(&self, _: &str) -> bool {
            true
        }
        pub fn digest(&self, _: usize) -> String {
            String::new()
        }
    }
}
pub mod resolve {
    pub fn tables(_: &str, _: &crate::domain::Catalog) -> Vec<String> {
        vec![]
    }
}
