//! Tally's own state, in SQLite or PostgreSQL. Each query is written once, in SQL that both accept.

pub mod askers;
mod audit_log;
mod backup;
mod clock;
mod conversations;
mod copy;
mod databases;
mod decisions;
pub mod files;
mod health;
pub mod inbox;
pub mod knowledge;
mod listing;
mod migrations;
mod older_records;
mod plan_evictions;
mod profiles;
pub mod proposals;
mod retention;
mod sample_bytes;
pub mod schedules;
mod turns;
pub mod usage;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor, Row};

use crate::connection::{PostgresUrl, check_version, describe_failure, normalized};

pub use audit_log::Spent;
pub use conversations::{Opening, Place};
pub use databases::KnownDatabase;
pub use listing::{Listed, Search};
pub use retention::Erased;
pub use turns::{RowsWanted, StoredTurn};

const FILE: &str = "state.sqlite";
const CONNECT_TIME: Duration = Duration::from_secs(10);

/// Copies share one pool.
#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    /// `None` on PostgreSQL.
    file: Option<Arc<Path>>,
    health: Arc<health::Health>,
}

impl Store {
    /// Opens the state in `folder`, creating and migrating it as needed.
    pub async fn open(folder: &Path) -> Result<Self> {
        let describe = || format!("cannot open Tally's state in {}", folder.display());
        ensure!(
            Self::exists_in(folder) || backup::unfinished_in(folder).is_empty(),
            "{} holds a backup that was never finished, and no state",
            folder.display()
        );
        let file = private_file_in(folder).with_context(describe)?;
        // SQLite has no lock for migrations, so processes that start together take turns.
        let lock = std::fs::File::create(folder.join("state.lock")).with_context(describe)?;
        let _lock =
            tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await?.with_context(describe)?;
        let pool = sqlite_pool(&file).await.with_context(describe)?;
        // The file keeps this mode. In `after_connect`, a damaged file would be retried and its error lost.
        pool.execute("PRAGMA journal_mode = WAL").await.with_context(describe)?;
        migrations::run(&pool, "BLOB").await.with_context(describe)?;
        Ok(Self { pool, file: Some(file.into()), health: Arc::default() }.with_log_indexed().await)
    }

    /// Opens the state in a PostgreSQL database, which replicas can share.
    pub async fn connect(url: &str) -> Result<Self> {
        const CANNOT: &str = "cannot open Tally's state in PostgreSQL";
        sqlx::any::install_default_drivers();
        let parsed = PostgresUrl::parse(url).context(CANNOT)?;
        let url = &parsed.for_session();
        // A pool would retry a refused connection until it timed out, and hide the cause.
        let first = tokio::time::timeout(CONNECT_TIME, check_server(&parsed)).await;
        first.context("it did not answer in time").context(CANNOT)?.context(CANNOT)?;
        let options = AnyPoolOptions::new().max_connections(8).acquire_timeout(CONNECT_TIME);
        let pool = options.connect(url).await.context(CANNOT)?;
        migrations::run(&pool, "BYTEA").await.context(CANNOT)?;
        Ok(Self { pool, file: None, health: Arc::default() }.with_log_indexed().await)
    }

    pub fn exists_in(folder: &Path) -> bool {
        folder.join(FILE).exists()
    }
}

pub fn is_postgres_url(text: &str) -> bool {
    normalized(text).split_once(':').is_some_and(|(scheme, _)| matches!(scheme, "postgres" | "postgresql"))
}

async fn check_server(url: &PostgresUrl) -> Result<()> {
    let connected = AnyConnection::connect(&url.for_session()).await;
    let mut connection = connected.map_err(|error| anyhow!(describe_failure(error)))?;
    check_version(&connection.fetch_one("SELECT version()").await?.try_get::<String, _>(0)?)?;
    url.check_schema(&sqlx::query_scalar(PostgresUrl::USABLE_SCHEMAS).fetch_all(&mut connection).await?)?;
    Ok(connection.close().await?)
}

async fn sqlite_pool(file: &Path) -> Result<AnyPool> {
    // A limit on the size of files must fail a write, as a full disk does, and not end the process.
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    let location =
        url::Url::from_file_path(std::path::absolute(file)?).ok().context("its path is not valid")?;
    sqlx::any::install_default_drivers();
    // SQLite has one writer. Queueing for one connection beats sleeping on its lock.
    let options = AnyPoolOptions::new().max_connections(1).test_before_acquire(false);
    let options = options.after_connect(|connection, _| {
        let set_up = "PRAGMA busy_timeout = 30000; PRAGMA secure_delete = ON";
        Box::pin(async move { connection.execute(set_up).await.map(drop) })
    });
    Ok(options.connect(&format!("sqlite://{}?mode=rw", location.path())).await?)
}

fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Creates the state's file if it is missing. It holds result rows, so other accounts may not read it.
fn private_file_in(folder: &Path) -> std::io::Result<PathBuf> {
    create_private_folder(folder)?;
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = std::path::absolute(folder.join(FILE))?;
    // Closing any handle on an open database would drop SQLite's locks, so one is never reopened.
    match options.write(true).create_new(true).open(&file) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(file),
    }
}
