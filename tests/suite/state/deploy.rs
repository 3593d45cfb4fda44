//! The example settings in `deploy/`. `.ci/check-deploy` checks the other files there.

use regex::Regex;

use crate::support::servers;
use crate::support::tally::Tally;

const SETTINGS: &str = include_str!("../../../deploy/tally.toml");
const VARIABLES: &str = include_str!("../../../deploy/.env.example");

#[tokio::test]
async fn the_examples_answer_from_the_sample_as_they_are() {
    let tally = Tally::default().settings(SETTINGS);
    tally.write(".env", VARIABLES);
    let (code, answer) = tally.json(&["ask", "Show monthly revenue"]).await;
    assert_eq!((code, answer["status"].as_str()), (0, Some("answered")), "{answer}");
}

#[tokio::test]
async fn the_examples_work_with_every_setting_switched_on() {
    let named =
        async |name: &str| servers::sqlite(&format!("CREATE TABLE which AS SELECT '{name}' AS name")).await;
    let (main, warehouse) = (named("main").await, named("warehouse").await);
    let settings = Regex::new(r"(?m)^#(\S)").unwrap().replace_all(SETTINGS, "$1");
    let tally = Tally::default().settings(&settings).env("WAREHOUSE_URL", warehouse.url());
    tally.write("corpus/notes.md", "");
    tally.write(
        ".env",
        VARIABLES.replace("TALLY_DATABASE_URL=", &format!("TALLY_DATABASE_URL={}", main.url())),
    );
    for (flags, expected) in [(&[][..], "main"), (&["--db", "warehouse"], "warehouse")] {
        let (_, answer) = tally.json(&[&["sql", "SELECT name FROM which"], flags].concat()).await;
        assert_eq!(answer["results"][0]["rows"][0][0], expected, "{answer}");
    }
}
