//! A fresh database for each test, on servers that end with the test process.

mod bigquery;
mod clickhouse;
mod daemon;
mod duckdb;
mod mariadb;
pub mod peer;
mod postgres;
mod services;
mod trino;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection, Executor, MySqlConnection, PgConnection, Row, SqliteConnection};
use tempfile::TempDir;

pub use bigquery::{BIGQUERY_ACTIVITY, bigquery, bigquery_post};
pub use clickhouse::{CLICKHOUSE_PASSWORD, clickhouse};
pub use daemon::{Daemon, find_program, prefix};
pub use duckdb::{duckdb, duckdb_shell, duckdb_variables};
pub use mariadb::{database_on, mariadb, mysql, start_mariadb};
pub use postgres::{PgBouncer, PostgresServer, postgres};
pub use services::{databricks, snowflake};
pub use trino::{TRINO_PASSWORD, TRINO_TOKEN, TrinoServer, trino};

pub struct TestDatabase {
    url: String,
    _folder: Option<TempDir>,
}

/// A new SQLite file, after `script`.
pub async fn sqlite(script: &str) -> TestDatabase {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("test.sqlite");
    std::fs::write(&path, "").unwrap();
    let database = TestDatabase { url: format!("sqlite:{}", path.display()), _folder: Some(folder) };
    database.execute(script).await;
    database
}

impl TestDatabase {
    /// Connects as an all-powerful user.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// Connects as `user`, which may be `name:password`.
    pub fn url_as(&self, user: &str) -> String {
        let (scheme, rest) = self.url.split_once("://").unwrap();
        format!("{scheme}://{user}@{}", rest.split_once('@').unwrap().1)
    }

    /// The file of a SQLite or DuckDB database.
    pub fn path(&self) -> &Path {
        Path::new(self.url.split_once(':').unwrap().1)
    }

    /// Runs any number of statements, on a connection of their own.
    pub async fn execute(&self, script: &str) {
        execute(&self.url, script).await.unwrap();
    }

    /// What `pg_dump` writes.
    pub async fn dump(&self) -> Vec<u8> {
        let mut command = tokio::process::Command::new(postgres::program("pg_dump"));
        command.args(["--no-owner", &self.url]).output().await.unwrap().stdout
    }

    /// Runs dumps that only `psql` can read.
    pub async fn psql(&self, files: &[PathBuf]) {
        let mut command = tokio::process::Command::new(postgres::program("psql"));
        command.args(["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", &self.url]);
        for file in files {
            command.arg("--file").arg(file);
        }
        let output = command.output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

/// Runs `script` with none of Tally's fences, and returns the first value of each row.
pub async fn execute(url: &str, script: &str) -> anyhow::Result<Vec<String>> {
    macro_rules! through {
        ($connect:expr, $script:expr) => {{
            let mut connection = $connect.await?;
            let rows = connection.fetch_all(AssertSqlSafe($script)).await?;
            connection.close().await?;
            Ok(rows.iter().map(|row| row.try_get_unchecked(0).unwrap_or_default()).collect())
        }};
    }
    match url.split_once(':').unwrap().0 {
        "sqlite" => through!(SqliteConnection::connect(url), format!("PRAGMA synchronous = OFF; {script}")),
        "postgres" => {
            // PgBouncer refuses that start-up parameter.
            let options = url.parse::<PgConnectOptions>()?.extra_float_digits(None);
            through!(PgConnection::connect_with(&options), script.to_owned())
        }
        "mysql" => through!(MySqlConnection::connect(url), format!("DO 0; {script}")),
        "bigquery" => bigquery::execute(url, script).await,
        "snowflake" | "databricks" => services::execute(url, script).await,
        "duckdb" => duckdb::execute(url, script).await,
        "clickhouse" => clickhouse::execute(url, script).await,
        _ => trino::execute(url, script).await,
    }
}

/// A name that no other test in this process has, for a database or a role.
pub fn unique_name(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
