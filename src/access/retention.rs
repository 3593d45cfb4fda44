//! How long conversations and the audit log are kept.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::store::Store;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub history_days: NonZeroU32,
    pub audit_days: NonZeroU32,
}

impl Default for Retention {
    fn default() -> Self {
        let days = |days: u32| days.try_into().expect("it is not zero");
        Self { history_days: days(90), audit_days: days(365) }
    }
}

impl Retention {
    /// Deletes whatever in the state has been kept long enough.
    pub async fn enforce(&self, store: &Store, now: i64) -> anyhow::Result<()> {
        // A clock that is set ahead for an evaluation must not erase the real record.
        let Some(now) = store.trusted_time(now.min(chrono::Utc::now().timestamp())).await? else {
            return Ok(());
        };
        let before = |days: NonZeroU32| now - i64::from(days.get()) * 24 * 3600;
        store.drop_older(before(self.history_days), before(self.audit_days)).await?;
        store.drop_old_plan_evictions(now).await?;
        store.drop_sample_bytes(before(self.audit_days)).await?;
        store.drop_expired_files(now).await?;
        store.drop_expired_rows(now).await
    }
}
