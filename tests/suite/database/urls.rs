//! Database URLs as people type them.

use tallybot::database::{QueryError, connect};

#[test]
fn a_wrong_url_is_explained_without_its_password() {
    for (url, expected) in [
        ("oracle://me:s3cret@127.0.0.1/db", "must start with"),
        ("shop.sqlite", "must start with"),
        ("sqlite:", "path of a file"),
        ("postgres:me:s3cret", "// must follow"),
        ("postgres://me:s3cret/x@127.0.0.1/db", "Percent-encode"),
        ("postgres://me:12/s3cret@127.0.0.1/db", "Percent-encode"),
        ("postgres://me:12?s3cret@127.0.0.1/db", "Percent-encode"),
        ("mysql://me:s3cret#1@127.0.0.1/db", "Percent-encode"),
        ("postgres://me@127.0.0.1/db?sslmode=s3cret", "wrong value"),
        ("trino://me:s3cret@127.0.0.1/hive?tls=false", "only sent over TLS"),
        ("trino://me:s3cret@127.0.0.1", "name a catalog"),
        ("trino://127.0.0.1/hive?s3cret", "options are"),
    ] {
        let message = connect(url).err().unwrap_or_else(|| panic!("{url}")).to_string();
        assert!(message.contains(expected) && !message.contains("s3cret"), "{url}: {message}");
    }
}

#[tokio::test]
async fn a_server_that_is_down_gives_the_cause() {
    for scheme in ["postgres", "PostgreSQL", "mysql", "mariadb", "trino"] {
        let database = connect(&format!(" {scheme}://me:s3cret@127.0.0.1:9/db\n")).unwrap();
        let error = database.schema(None).await.unwrap_err();
        assert!(
            matches!(&error, QueryError::Unavailable(cause) if cause.contains("refused")),
            "{scheme}: {error}"
        );
    }
}
