//! Tally's state, on each of its back ends.

use tallybot::store::Store;

use super::postgres;

/// Runs `test` on a new state in SQLite, and then on one in PostgreSQL.
pub async fn on_both_stores(test: impl AsyncFn(&Store)) {
    let folder = tempfile::tempdir().unwrap();
    println!("on SQLite");
    test(&Store::open(folder.path()).await.unwrap()).await;
    println!("on PostgreSQL");
    test(&Store::connect(&postgres("").await.url()).await.unwrap()).await;
}
