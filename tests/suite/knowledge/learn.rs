use serde_json::json;

use super::{freight, tally};
use crate::support::model::FakeModel;
use crate::support::servers::sqlite;
use crate::support::tally::Tally;

/// A sale reaches a shop through its till, and through its seller's posting.
const SHOPS: &str = "CREATE TABLE shops (id INTEGER PRIMARY KEY, open INTEGER);
    CREATE TABLE tills (id INTEGER PRIMARY KEY, shop_id INTEGER REFERENCES shops (id));
    CREATE TABLE sellers (id INTEGER PRIMARY KEY, shop_id INTEGER, deleted_at TEXT, badge TEXT);
    CREATE TABLE sales (id INTEGER PRIMARY KEY, till_id INTEGER, seller_id INTEGER, amount NUMERIC);
    CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60) SELECT i FROM n;
    INSERT INTO shops SELECT i, 1 FROM n WHERE i <= 6;
    INSERT INTO tills SELECT i, 1 + i % 2 FROM n WHERE i <= 6;
    INSERT INTO sellers SELECT i, 1 + (i > 5), CASE i WHEN 1 THEN '2025-01-01' END, NULL FROM n WHERE i <= 6;
    INSERT INTO sales SELECT i, 1 + i % 6, 1 + i % 6, 10 + i % 3 FROM n;";

fn read(tally: &Tally, name: &str) -> String {
    std::fs::read_to_string(tally.home().join("corpus").join(name)).unwrap()
}

#[tokio::test]
async fn findings_are_drafted_under_headings_with_their_figures() {
    let database = sqlite(SHOPS).await;
    let tally = tally(&database);
    assert_eq!(tally.run(&["learn"]).await.code, 2);
    let before = tally.run(&["context", "Sales by shop", "--prompt"]).await.stdout;
    assert!(before.contains("paths to shops disagree for 67% of rows"), "{before}");

    assert_eq!(tally.run(&["learn", "--corpus", "corpus"]).await.code, 0);
    let notes = read(&tally, "notes.md");
    for expected in [
        "## Paths from sales to shops disagree",
        "- sales.seller_id -> sellers.shop_id (shops 1: 540.00; shops 2: 120.00)",
        "- till_id -> tills.id: 60 of 60 rows match.",
        "- tills.shop_id refers to 2 of its 6 rows.",
        "- deleted_at is set on 17% of rows.",
        "- badge is NULL in every row.",
        "- open is 1 in every row.",
    ] {
        assert!(notes.contains(expected), "{expected} is not in\n{notes}");
    }
    let after = tally.run(&["context", "Sales", "--prompt", "--corpus", "corpus"]).await.stdout;
    assert!(after.contains("till_id INTEGER? -> tills.id"), "{after}");
}

#[tokio::test]
async fn a_second_run_updates_drafts_and_keeps_what_a_person_did() {
    let database = sqlite(&freight::script()).await;
    let tally = tally(&database).env("TALLY_CORPUS", "corpus");
    tally.write(
        "corpus/tables.yml",
        "# Ours\r\n  - name: scans  # by hand\r\n    description: Gate scans.\r\n",
    );
    tally.write("corpus/notes.md", "Weights are gross.");
    assert_eq!(tally.run(&["learn"]).await.code, 0);
    let (notes, tables) = (read(&tally, "notes.md"), read(&tally, "tables.yml"));
    assert!(
        tables.starts_with("# Ours\n  - name: scans  # by hand\n")
            && tables.contains("doc: consignments.waybill")
    );

    let [edited, deleted, ..] = notes.split("## ").skip(1).collect::<Vec<_>>()[..] else { panic!("{notes}") };
    let ours = format!("{edited}Ask Finance.\n");
    let changed = notes.replace(&format!("## {deleted}"), "").replace(edited, &ours);
    tally.write("corpus/notes.md", changed.replace('\n', "\r\n"));
    assert_eq!(tally.run(&["learn"]).await.code, 0);
    assert_eq!(
        (read(&tally, "notes.md").replace("\r\n", "\n"), read(&tally, "tables.yml")),
        (changed, tables)
    );

    database.execute("CREATE TABLE depots (open); INSERT INTO depots VALUES (1), (1), (1), (1), (1)").await;
    tally.run(&["learn"]).await;
    assert!(read(&tally, "notes.md").contains("- open is 1 in every row."));
    database.execute("INSERT INTO depots VALUES (0)").await;
    tally.run(&["learn"]).await;
    let again = read(&tally, "notes.md");
    assert!(again.starts_with("Weights are gross.\n") && again.contains(&ours) && !again.contains("depots"));
}

#[tokio::test]
async fn a_model_drafts_entries_that_run_and_are_never_verified() {
    let (database, model) = (sqlite(SHOPS).await, FakeModel::start().await);
    let mut tally = tally(&database).env("TALLY_CORPUS", "corpus");
    model.variables().into_iter().for_each(|(name, value)| tally.set(name, value));
    let drafts = json!({
        "tables": [{"name": "sales", "description": "One sale.", "columns": [{"name": "nothing", "description": "Invented."}]}],
        "glossary": [{"term": "Takings", "aliases": [], "definition": "Sum of sales.amount."}],
        "examples": [
            {"question": "Total takings", "sql": "SELECT sum(amount) FROM sales", "verified": true},
            {"question": "Broken", "sql": "SELECT nothing FROM sales"},
            {"question": "Harmful", "sql": "DELETE FROM sales"},
        ],
    });
    model.reply(drafts.to_string());
    let (code, learnt) = tally.json(&["learn"]).await;
    assert_eq!((code, learnt["warnings"].as_array().unwrap().len()), (0, 2), "{learnt}");
    let examples = read(&tally, "examples.yaml");
    assert!(examples.contains("verified: false") && examples.matches("question:").count() == 1, "{examples}");

    assert_eq!(tally.run(&["learn", "--no-model"]).await.code, 0);
    let prompt = tally.run(&["context", "Takings", "--prompt"]).await.stdout;
    assert!(
        prompt.contains("/* One sale. */")
            && prompt.contains("- Takings: Sum")
            && !prompt.contains("Invented")
    );
}

#[tokio::test]
async fn a_dbt_manifest_gives_descriptions_and_keys() {
    let database = sqlite("CREATE TABLE dim_people (pk INTEGER); CREATE TABLE visits (who INTEGER)").await;
    let tally = tally(&database).env("TALLY_CORPUS", "corpus");
    let manifest = json!({"nodes": {
        "model.p.people": {"resource_type": "model", "name": "people", "alias": "dim_people", "schema": "dev",
            "description": "One person.", "columns": {"PK": {"name": "PK", "description": "Surrogate."}}},
        "model.p.visits": {"resource_type": "model", "name": "visits", "description": ""},
        "model.p.gone": {"resource_type": "model", "name": "gone"},
        "test.p.one": {"resource_type": "test", "name": "one", "column_name": "who", "attached_node": "model.p.visits",
            "depends_on": {"nodes": ["model.p.people", "model.p.visits"]},
            "test_metadata": {"name": "relationships", "kwargs": {"to": "ref('people')", "field": "pk"}}},
    }});
    tally.write("manifest.json", manifest.to_string());
    assert!(
        tally
            .run(&["learn", "--dbt", "manifest.json"])
            .await
            .stdout
            .contains("model gone: it is not in the database")
    );
    let prompt = tally.run(&["context", "Visits", "--prompt"]).await.stdout;
    assert!(
        prompt.contains("/* Surrogate. */) /* One person. */") && prompt.contains("-> dim_people.pk"),
        "{prompt}"
    );

    tally.write("manifest.json", "{}");
    assert!(tally.run(&["learn", "--dbt", "manifest.json"]).await.stderr.contains("not a dbt manifest"));
}
