//! Turns that wait for a person's approval.

use super::{Service, Unavailable};
use crate::domain::Asker;

impl Service {
    /// Whether `asker` may approve or reject what the answer with this id is waiting on.
    pub async fn may_decide(&self, _answer: &str, _asker: &Asker) -> Result<(), Unavailable> {
        Err(Unavailable("That answer is not waiting for approval.".into()))
    }
}
