//! What people have told Tally about themselves.

use anyhow::Result;
use chrono_tz::Tz;

use super::Store;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Introduction {
    /// Who they are in the data, in words, or empty.
    pub who: String,
    pub zone: Option<Tz>,
}

/// One person, as one database knows them.
#[derive(Clone, Copy)]
pub struct AskerKey<'a> {
    pub platform: &'a str,
    pub user: &'a str,
    pub source: &'a str,
}

impl Store {
    pub async fn introduction(&self, key: AskerKey<'_>) -> Result<Introduction> {
        let query = sqlx::query_as(
            "SELECT who, time_zone FROM askers WHERE platform = $1 AND asker = $2 AND source = $3",
        );
        let found =
            query.bind(key.platform).bind(key.user).bind(key.source).fetch_optional(&self.pool).await?;
        let (who, zone): (String, String) = found.unwrap_or_default();
        Ok(Introduction { who, zone: zone.parse().ok() })
    }

    pub async fn save_introduction(&self, key: AskerKey<'_>, told: &Introduction, now: i64) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO askers (platform, asker, source, who, time_zone, told_at) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (platform, asker, source)
             DO UPDATE SET who = excluded.who, time_zone = excluded.time_zone, told_at = excluded.told_at",
        );
        let query = query.bind(key.platform).bind(key.user).bind(key.source).bind(&told.who);
        Ok(query.bind(told.zone.map_or("", Tz::name)).bind(now).execute(&self.pool).await.map(drop)?)
    }
}
