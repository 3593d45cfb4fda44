//! The paths of the API, which its routes, its links and its OpenAPI document share.

use crate::domain::Answer;

pub const ASK: &str = "/v1/ask";
pub const REPORT: &str = "/v1/report";
pub const FILES: &str = "/v1/files";
pub const DECISION: &str = "/v1/answers/{id}/decision";
pub const STARTERS: &str = "/v1/starters";
pub const ANSWER: &str = "/v1/answers/{id}";
pub const TURN: &str = "/v1/answers/{id}/turn";
pub const SHARE: &str = "/v1/answers/{id}/share";
pub const CONVERSATIONS: &str = "/v1/conversations";
pub const CONVERSATION: &str = "/v1/conversations/{name}";
/// An answer on the page. It is a fragment, so that the page's own addresses stay relative.
pub const LINK: &str = "/#/answers/{id}";
pub const HTML: &str = "/v1/answers/{id}/report.html";
pub const XLSX: &str = "/v1/answers/{id}/answer.xlsx";
pub const CHART: &str = "/v1/answers/{id}/results/{position}/chart.png";
pub const CSV: &str = "/v1/answers/{id}/results/{position}/rows.csv";
pub const USAGE: &str = "/v1/usage";
pub const QUEUE: &str = "/v1/usage/queue";
pub const QUEUE_ITEM: &str = "/v1/usage/queue/{id}";

pub fn fill(template: &str, answer: &Answer, position: usize) -> String {
    template.replace("{id}", &answer.id).replace("{position}", &position.to_string())
}
