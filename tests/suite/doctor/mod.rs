//! `tally doctor`, each check against a set-up that is broken in that one way.

mod chat;
mod data;
mod model;
mod settings;

use serde_json::Value;

use crate::support::tally::Tally;

/// Every password and token in these tests holds it.
const SECRET: &str = "s3cr3t";

struct Report {
    code: i32,
    checks: Vec<Value>,
}

/// Also holds the report to its rules: a remedy for each fault, an exit code that agrees, no secret.
async fn doctor(tally: &Tally) -> Report {
    let output = tally.run(&["doctor", "--json"]).await;
    assert!(!output.stdout.contains(SECRET) && !output.stderr.contains(SECRET), "{output:?}");
    let printed: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let report = Report { code: output.code, checks: printed["checks"].as_array().unwrap().clone() };
    for check in &report.checks {
        let is_fault = check["status"] == "failed" || check["status"] == "warning";
        assert_eq!(check["remedy"].is_string(), is_fault, "{check}");
    }
    assert_eq!(
        (report.code == 0, &printed["ok"]),
        (report.failed().is_empty(), &report.failed().is_empty().into())
    );
    report
}

impl Report {
    fn failed(&self) -> Vec<&str> {
        let failed = self.checks.iter().filter(|check| check["status"] == "failed");
        failed.map(|check| check["name"].as_str().unwrap()).collect()
    }

    /// `words` are in the message or the remedy.
    #[track_caller]
    fn says(&self, name: &str, status: &str, words: &[&str]) -> &Self {
        let is_it = |check: &Value| {
            let said = format!("{} {}", check["message"], check["remedy"]);
            check["name"] == name && check["status"] == status && words.iter().all(|word| said.contains(word))
        };
        assert!(self.checks.iter().any(is_it), "no {name} {status} {words:?} in {:#?}", self.checks);
        self
    }

    #[track_caller]
    fn fails_only(&self, name: &str, words: &[&str]) -> &Self {
        assert_eq!(self.says(name, "failed", words).failed(), [name], "{:#?}", self.checks);
        self
    }
}
