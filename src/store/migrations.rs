//! The state's format. A released version is never edited: add the next one.

use anyhow::{Result, bail};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyPool, AssertSqlSafe, SqlSafeStr};

const VERSIONS: [&[&str]; 4] = [
    &[
        include_str!("schema/1_turns.sql"),
        include_str!("schema/1_inbox.sql"),
        include_str!("schema/1_knowledge.sql"),
        include_str!("schema/1_access.sql"),
        include_str!("schema/1_schedules.sql"),
    ],
    &[
        include_str!("schema/2_plans.sql"),
        include_str!("schema/2_clock.sql"),
        include_str!("schema/2_databases.sql"),
        include_str!("schema/2_samples.sql"),
        include_str!("schema/2_profiles.sql"),
    ],
    &[
        include_str!("schema/3_askers.sql"),
        include_str!("schema/3_files.sql"),
        include_str!("schema/3_proposals.sql"),
    ],
    &[include_str!("schema/4_usage.sql"), include_str!("schema/4_conversations.sql")],
];

/// `bytes_type` is the one thing that the two engines spell differently.
pub(super) async fn run(pool: &AnyPool, bytes_type: &str) -> Result<()> {
    let migrations = (1..).zip(VERSIONS).map(|(version, parts)| {
        // The text's checksum is stored, and must not depend on a checkout's line endings.
        let sql = AssertSqlSafe(parts.concat().replace('\r', "").replace("BYTEA", bytes_type)).into_sql_str();
        Migration::new(version, format!("format {version}").into(), MigrationType::Simple, sql, false)
    });
    match Migrator::with_migrations(migrations.collect()).run(pool).await {
        Err(MigrateError::VersionMissing(version)) => {
            bail!("it is in format {version}, from a newer release of Tally. Upgrade Tally to open it")
        }
        Err(MigrateError::VersionMismatch(_)) => {
            bail!(
                "it was made by another program, or by an unreleased build. Name a new place in TALLY_STATE"
            )
        }
        outcome => Ok(outcome?),
    }
}
