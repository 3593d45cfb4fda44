//! The public data sets, each in a fresh database. Only ignored tests may load them.

use super::{TestDatabase, mariadb, postgres, sqlite};
use crate::support::tally::shared;

pub const SQL_EVAL_DATABASES: [&str; 7] =
    ["academic", "advising", "atis", "geography", "restaurants", "scholar", "yelp"];

fn read(path: &str) -> String {
    std::fs::read_to_string(shared(path)).unwrap()
}

/// A copy, so a test may change it.
pub async fn chinook_sqlite() -> TestDatabase {
    let database = sqlite("").await;
    std::fs::write(database.path(), std::fs::read(shared("data/chinook/chinook.sqlite")).unwrap()).unwrap();
    database
}

pub async fn chinook_postgres() -> TestDatabase {
    postgres(read("data/chinook/chinook-postgres.sql").split_once("\\c chinook;").unwrap().1).await
}

pub async fn chinook_mariadb() -> TestDatabase {
    mariadb(read("data/chinook/chinook-mysql.sql").split_once("USE `Chinook`;").unwrap().1).await
}

pub async fn pagila() -> TestDatabase {
    let database = postgres("").await;
    database.psql(&[shared("data/pagila/pagila-schema.sql"), shared("data/pagila/pagila-data.sql")]).await;
    database.execute("ANALYZE").await;
    database
}

/// An invented software company, whose today is 2027-01-02 in Los Angeles.
pub async fn saas() -> TestDatabase {
    let script = std::process::Command::new("python3").arg(shared("data/saas/make.py")).output().unwrap();
    let (database, file) = (postgres("").await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, script.stdout).unwrap();
    database.psql(&[file.path().to_owned()]).await;
    database
}

/// `name` is one of [`SQL_EVAL_DATABASES`].
pub async fn sql_eval(name: &str) -> TestDatabase {
    let database = postgres("").await;
    database.psql(&[shared(&format!("data/sql-eval/databases/{name}.sql"))]).await;
    database
}
