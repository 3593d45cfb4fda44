use std::sync::Arc;

use tallybot::domain::{Catalog, Progress};
use tallybot::knowledge::Scope;

use super::{Bench, freight, patient, tally};
use crate::support::model::FakeModel;
use crate::support::plans;
use crate::support::servers::sqlite;

const PEOPLE: &str = r#"
CREATE TABLE people (id INTEGER PRIMARY KEY, tier TEXT, email TEXT, password TEXT, reach TEXT, blob7 TEXT, remark TEXT, extra TEXT);
INSERT INTO people VALUES
  (1, 'gold', 'marker1', 'marker2', 'marker3@example.com', '$2b$12$marker4abcdefghijklmnop', 'fine',
   '{"plan": "pro", "phone": "marker5", "address": {"town": "marker6"}, "cc": ["marker7@example.com"], "marker8@example.com": 1}'),
  (2, 'gold', 'marker1', 'marker2', 'marker3b@example.com', '$2b$12$marker4bbcdefghijklmnop', 'ask marker9@example.com', '{}');
CREATE TABLE settings (key TEXT, value TEXT);
INSERT INTO settings VALUES ('theme', 'dark'), ('smtp_password', 'marker10');
CREATE VIEW logins AS SELECT id, password AS word FROM people;
"#;

#[tokio::test]
async fn secrets_and_contact_details_reach_no_prompt_and_no_file() {
    let (database, model) = (sqlite(PEOPLE).await, FakeModel::start().await);
    let mut tally = tally(&database).env("TALLY_CORPUS", "corpus");
    model.variables().into_iter().for_each(|(name, value)| tally.set(name, value));
    assert_eq!(tally.run(&["learn", "--no-model"]).await.code, 0);
    model.reply(plans::reply("Hello."));
    assert_eq!(tally.run(&["ask", "Who is on the gold tier?"]).await.code, 0);

    let prompt = model.requests()[0].text();
    assert!(
        prompt.contains("'gold'") && prompt.contains("= 'pro'") && prompt.contains("'theme'"),
        "{prompt}"
    );
    assert!(!prompt.contains("marker"), "{prompt}");
    for folder in ["corpus", "state"] {
        for file in std::fs::read_dir(tally.home().join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
            assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("marker"), "{file:?}");
        }
    }
}

#[tokio::test]
async fn what_an_asker_cannot_read_is_absent_from_recall() {
    let bench = Bench::new(sqlite(&freight::script()).await);
    bench.write("examples.yaml", "- {id: a, question: Claims, sql: SELECT count(*) FROM damage_reports}");
    bench.write("notes.md", "## One\nMind the zone.\n## Two\nMind the gap.");
    let (knowledge, whole) = (bench.knowledge(patient()).await, bench.reader().await);
    let mut tables = whole.catalog().tables().to_vec();
    tables.retain(|table| table.name != "damage_reports");
    tables
        .iter_mut()
        .for_each(|table| table.columns.retain(|column| !["zone", "charge_total"].contains(&&*column.name)));
    let visible = Arc::new(Catalog::new(whole.dialect(), tables));
    let scope = Scope { whole: &whole, visible: &visible, filtered: &["scans".into()], masked: &[] };

    let (question, progress) = ("Claims in nord and Kiel", Progress::default());
    let open = knowledge.recall(&whole, question, &[], &progress).await;
    let closed = knowledge.recall(scope, question, &[], &progress).await;
    let told = format!("{} {} {:?}", closed.prefix, closed.recalled, closed.profiles);
    for hidden in ["damage_reports", "the zone", "NORD", "charge_total", "Kiel"] {
        assert!(!told.contains(hidden), "{hidden} in {told}");
    }
    assert!(open.prefix.contains("NORD") && open.recalled.contains("Kiel") && open.examples == ["a"]);
    assert!(
        closed.prefix.contains("scans(")
            && closed.prefix.contains("Mind the gap")
            && closed.examples.is_empty()
    );
}
