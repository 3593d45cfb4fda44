//! Turns through the real binary, on a small music shop, with a scripted model.

mod comments;
mod conversation;
mod databases;
mod headlines;
mod newcomer;
mod plan_cache;
mod planning;
mod reports;
mod rules;
mod settings;
mod snapshots;
mod templates;
mod void_replies;

use serde_json::Value;

use crate::support::markers::PLANTED_TABLE;
use crate::support::model::FakeModel;
use crate::support::servers;
use crate::support::tally::Tally;

const SHOP: &str = "
    CREATE TABLE genres (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE invoices (id INTEGER PRIMARY KEY, country TEXT NOT NULL, day TEXT NOT NULL, total REAL NOT NULL);
    CREATE TABLE lines (id INTEGER PRIMARY KEY, invoice_id INTEGER NOT NULL REFERENCES invoices (id),
                        genre_id INTEGER NOT NULL REFERENCES genres (id), amount REAL NOT NULL);
    INSERT INTO genres VALUES (1, 'Rock'), (2, 'Jazz'), (3, 'R&B/Soul');
    INSERT INTO invoices VALUES (1, 'Brazil', '2024-02-05', 30000), (2, 'Chile', '2024-02-20', 10000),
                                (3, 'Brazil', '2024-03-02', 1000), (4, 'Chile', '2024-03-09', 7000),
                                (5, 'Peru', '2024-03-30', 213);
    INSERT INTO lines VALUES (1, 1, 1, 20000), (2, 1, 2, 10000), (3, 2, 1, 10000), (4, 3, 3, 1000),
                             (5, 4, 1, 3000), (6, 4, 2, 4000), (7, 5, 3, 213);";

const TOTAL: &str = "SELECT sum(total) AS revenue FROM invoices";
const BY_COUNTRY: &str = "SELECT country, sum(total) AS revenue FROM invoices GROUP BY 1 ORDER BY 2 DESC";
const FANNED_OUT: &str = "SELECT sum(i.total) AS revenue FROM invoices i JOIN lines l ON l.invoice_id = i.id";

struct Shop {
    tally: Tally,
    model: FakeModel,
    database: servers::TestDatabase,
}

async fn shop() -> Shop {
    let (model, database) =
        (FakeModel::start().await, servers::sqlite(&[SHOP, PLANTED_TABLE].concat()).await);
    let mut tally =
        Tally::default().env("TALLY_DATABASE_URL", database.url()).env("TALLY_NOW", "2025-06-15T09:00:00Z");
    for (name, value) in model.variables() {
        tally.set(name, value);
    }
    Shop { tally, model, database }
}

impl Shop {
    async fn ask(&self, question: &str) -> (i32, Value) {
        self.tally.json(&["ask", question]).await
    }

    async fn say(&self, conversation: &str, question: &str) -> Value {
        self.tally.json(&["ask", question, "--conversation", conversation]).await.1
    }
}

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}

#[track_caller]
fn assert_says(answer: &Value, words: &str) {
    assert!(text(answer).contains(words), "{words:?} is not in {:?}", text(answer));
}

#[track_caller]
fn assert_png(path: &Value) {
    assert!(std::fs::read(path.as_str().expect("no chart")).unwrap().starts_with(b"\x89PNG"));
}
