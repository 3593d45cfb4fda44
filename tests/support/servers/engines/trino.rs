//! A throwaway Trino, with the `memory` and `tpch` catalogs, TLS and the shipped access rules.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::bail;
use serde_json::Value;
use tokio::runtime::Handle;

use super::daemon::{Daemon, find_program, free_port, prefix};
use super::{TestDatabase, unique_name};

/// The password of `tally_reader`, percent-encoded.
pub const TRINO_PASSWORD: &str = "p%40ss+word";
const PASSWORD_FILE: &str = "tally_reader:1000:0011223344556677:a8a5df4404242f1c035ca73e43df466e2392f175";
/// A JWT for `tally_reader`, signed with [`TOKEN_KEY`].
pub const TRINO_TOKEN: &str =
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ0YWxseV9yZWFkZXIifQ.-Yu_qD4Dk9R8gvtQHCQlHYNG5V9rDM_2Ru7Jp4nAEmY";
const TOKEN_KEY: &str = "YSBrZXkgZm9yIHRlc3RzLCBhbmQgbm90aGluZyBlbHNlIGF0IGFsbA==";

static SHARED: LazyLock<TrinoServer> = LazyLock::new(TrinoServer::create);

pub struct TrinoServer {
    daemon: Daemon,
    pub tls_port: u16,
}

/// A new schema in the `memory` catalog, after `script`.
pub async fn trino(script: &str) -> TestDatabase {
    let (server, name) = (TrinoServer::shared().await, unique_name("test"));
    let database = TestDatabase { url: server.url(&format!("memory/{name}")), _folder: None };
    database.execute(&format!("CREATE SCHEMA {name}; {script}")).await;
    database
}

impl TrinoServer {
    pub async fn shared() -> &'static Self {
        tokio::task::spawn_blocking(|| &*SHARED).await.unwrap()
    }

    /// Plain HTTP, as an all-powerful user. `path` is `catalog/schema`.
    pub fn url(&self, path: &str) -> String {
        format!("trino://admin@127.0.0.1:{}/{path}", self.daemon.port)
    }

    pub fn certificate(&self) -> PathBuf {
        self.daemon.folder.join("certificate.pem")
    }

    fn create() -> Self {
        let prefix = prefix("trino");
        let home = prefix.join("opt/trino-server");
        assert!(home.is_dir(), "Trino is missing: run .ci/install-trino");
        let mut server = Self { daemon: Daemon::in_new_folder(), tls_port: free_port() };
        server.configure();
        let daemon = &mut server.daemon;
        // Loading the other plugins would take most of the start-up.
        std::fs::create_dir(daemon.folder.join("plugin")).unwrap();
        for plugin in ["plugin/memory", "plugin/tpch", "plugin/password-authenticators"] {
            std::os::unix::fs::symlink(home.join(plugin), daemon.folder.join(plugin)).unwrap();
        }
        let libraries = format!("{}/lib/*", home.display());
        let options = [
            "-Xmx1G",
            "-XX:TieredStopAtLevel=1",
            // That level shrinks the cache to 48 MB, which the code that queries generate can fill.
            "-XX:ReservedCodeCacheSize=256M",
            "-Djdk.attach.allowAttachSelf=true",
            "-Dfile.encoding=UTF-8",
        ];
        let main = ["-Dconfig=etc/config.properties", "-cp", &libraries, "io.trino.server.TrinoServer"];
        daemon.start(&prefix.join("bin/java"), &[&options[..], &main].concat(), "KILL");
        daemon.wait_until(|| daemon.log().contains("SERVER STARTED"));
        server.daemon.wait_until(|| server.can_scan());
        server
    }

    /// For some seconds after it has started, the server does not know that its one node holds the catalogs.
    fn can_scan(&self) -> bool {
        let script = "CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS id; SELECT id FROM ready;
            SELECT name FROM tpch.tiny.region; DROP TABLE ready";
        Handle::current().block_on(execute(&self.url("memory/default"), script)).is_ok()
    }

    fn configure(&self) {
        let (daemon, port, tls_port) = (&self.daemon, self.daemon.port, self.tls_port);
        let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=localhost \
            -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
        daemon.prepare(&find_program("openssl", []), &request.split(' ').collect::<Vec<_>>());
        daemon.prepare(&find_program("sh", []), &["-c", "cat key.pem certificate.pem > server.pem"]);
        let settings = format!(
            "node.environment=test node.internal-address=127.0.0.1 node.bind-ip=127.0.0.1
             http-server.http.port={port} discovery.uri=http://127.0.0.1:{port} http-server.log.enabled=false
             http-server.https.enabled=true http-server.https.port={tls_port} http-server.https.keystore.path=server.pem
             http-server.authentication.type=PASSWORD,JWT http-server.authentication.jwt.key-file=etc/token.key
             http-server.authentication.allow-insecure-over-http=true internal-communication.shared-secret=test
             failure-detector.enabled=false"
        );
        for (name, contents) in [
            ("config.properties", &*settings),
            ("catalog/memory.properties", "connector.name=memory"),
            ("catalog/tpch.properties", "connector.name=tpch"),
            (
                "password-authenticator.properties",
                "password-authenticator.name=file file.password-file=etc/passwords",
            ),
            ("access-control.properties", "access-control.name=file security.config-file=etc/rules.json"),
            ("passwords", PASSWORD_FILE),
            ("token.key", TOKEN_KEY),
        ] {
            daemon.write(&format!("etc/{name}"), &contents.split_whitespace().collect::<Vec<_>>().join("\n"));
        }
        daemon.write("etc/rules.json", include_str!("../../../../deploy/roles/trino.json"));
    }
}

/// Statements end at each semicolon.
pub(super) async fn execute(url: &str, script: &str) -> anyhow::Result<Vec<String>> {
    let (url, mut values) = (url::Url::parse(url)?, Vec::new());
    let (catalog, schema) = url.path()[1..].split_once('/').unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).build()?;
    for statement in script.split(';').filter(|statement| !statement.trim().is_empty()) {
        let post = client.post(format!("http://127.0.0.1:{}/v1/statement", url.port().unwrap()));
        let post = post.header("X-Trino-Catalog", catalog).header("X-Trino-Schema", schema);
        let mut next = Some(post.body(statement.to_owned()));
        while let Some(request) = next {
            let page: Value = request.header("X-Trino-User", url.username()).send().await?.json().await?;
            if let Some(message) = page["error"]["message"].as_str() {
                bail!("{message}");
            }
            let firsts = page["data"].as_array().into_iter().flatten().map(|row| &row[0]);
            values
                .extend(firsts.map(|first| first.as_str().map_or_else(|| first.to_string(), str::to_owned)));
            next = page["nextUri"].as_str().map(|uri| client.get(uri));
        }
    }
    Ok(values)
}
