//! The built-in sample: an online shop.

mod generate;
mod world;

use std::path::{Path, PathBuf};

use anyhow::Context;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor};

/// Raise the number whenever the schema or the rows change, or users keep their old file.
const FILE_NAME: &str = "shop-1.sqlite";

/// The shop's knowledge files, by name.
pub const CORPUS: &[(&str, &str)] = &[
    ("examples.yaml", include_str!("../../corpora/shop/examples.yaml")),
    ("glossary.yaml", include_str!("../../corpora/shop/glossary.yaml")),
    ("metrics.yaml", include_str!("../../corpora/shop/metrics.yaml")),
    ("notes.md", include_str!("../../corpora/shop/notes.md")),
    ("reports.yaml", include_str!("../../corpora/shop/reports.yaml")),
    ("tables.yaml", include_str!("../../corpora/shop/tables.yaml")),
];

/// The shop's SQLite file in `folder`, built on first use.
pub async fn database(folder: &Path) -> anyhow::Result<PathBuf> {
    let path = folder.join(FILE_NAME);
    if path.exists() {
        return Ok(path);
    }
    // Built under a name of its own, so that no reader ever meets half a file.
    let draft = folder.join(format!(".{FILE_NAME}.{:016x}", fastrand::u64(..)));
    let built = async {
        tokio::fs::create_dir_all(folder).await?;
        build(&draft).await?;
        // A link, unlike a rename, leaves alone a copy that another process has just opened.
        if tokio::fs::hard_link(&draft, &path).await.is_err() && !path.exists() {
            tokio::fs::rename(&draft, &path).await?;
        }
        anyhow::Ok(())
    };
    let built = built.await;
    tokio::fs::remove_file(&draft).await.ok();
    built.with_context(|| format!("could not write the sample database in {}", folder.display()))?;
    Ok(path)
}

async fn build(path: &Path) -> anyhow::Result<()> {
    let script = format!("BEGIN;\n{}{}COMMIT;", include_str!("schema.sql"), generate::inserts());
    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Memory)
        .foreign_keys(false)
        .disable_statement_logging();
    let mut connection = options.connect().await?;
    connection.execute(AssertSqlSafe(script)).await?;
    Ok(connection.close().await?)
}
