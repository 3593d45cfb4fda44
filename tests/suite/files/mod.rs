//! Files beside the database, through the binary.

mod databases;
pub mod export;
mod joins;
mod keeping;
mod privacy;

use serde_json::Value;

use crate::support::model::FakeModel;
use crate::support::sales::patient;
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::Tally;

const SHOP: &str = "
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, country TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id), total INTEGER);
    INSERT INTO customers VALUES (1, 'Ada', 'ada@example.org', 'Peru'), (2, 'Bo', 'bo@example.org', 'Peru'),
                                 (3, 'Cy', 'cy@example.org', 'Chile');
    INSERT INTO orders VALUES (1, 1, 10), (2, 1, 25), (3, 2, 40), (4, 3, 80);";

/// Ada and Bo are customers. The budgets add up to 1,300.50.
const LEADS: &str = "Customer ID;E-mail;Budget\n1;ADA@example.org;1.000,25\n2;bo@example.org;200,25\n9;zed@example.net;100,00\n";
const KNOWN: &str = "SELECT count(*) AS known FROM leads l JOIN customers c ON c.id = l.customer_id";

struct Shop {
    tally: Tally,
    model: FakeModel,
    _database: TestDatabase,
}

async fn shop(settings: &str) -> Shop {
    on(servers::sqlite(SHOP).await, settings).await
}

async fn on(database: TestDatabase, settings: &str) -> Shop {
    let model = FakeModel::start().await;
    let tally = Tally::default().settings(&patient(settings)).env("TALLY_DATABASE_URL", database.url());
    let tally = model.variables().into_iter().fold(tally, |tally, (name, value)| tally.env(name, value));
    tally.write("in/leads.csv", LEADS);
    Shop { tally: tally.env("TALLY_NOW", "2025-06-15T09:00:00Z"), model, _database: database }
}

impl Shop {
    /// Runs `command` in the conversation `c`, with the files of these names.
    async fn run(&self, command: &str, text: &str, files: &[&str]) -> Value {
        let files = files.iter().map(|name| format!("--file=in/{name}")).collect::<Vec<_>>();
        let arguments =
            [command, text, "--conversation=c"].into_iter().chain(files.iter().map(String::as_str));
        self.tally.json(&arguments.collect::<Vec<_>>()).await.1
    }

    fn prompts(&self) -> String {
        self.model.requests().iter().map(|request| request.text()).collect()
    }
}

/// The first result's rows, with numbers in one form whatever the engine.
#[track_caller]
pub fn rows(answer: &Value) -> String {
    let rows =
        answer["results"][0]["rows"].as_array().unwrap_or_else(|| panic!("no rows: {}", answer["text"]));
    let cell = |cell: &Value| {
        let text = cell.as_str().map_or_else(|| cell.to_string(), String::from);
        text.parse::<f64>().map_or(text, |number| number.to_string())
    };
    let row = |row: &Value| row.as_array().unwrap().iter().map(cell).collect::<Vec<_>>().join(" ");
    rows.iter().map(row).collect::<Vec<_>>().join("; ")
}

#[track_caller]
pub fn assert_says(answer: &Value, words: &str) {
    assert!(answer["text"].as_str().unwrap().contains(words), "{words:?} is not in {}", answer["text"]);
}
