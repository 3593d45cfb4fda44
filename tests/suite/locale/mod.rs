//! What Tally itself says: its languages, its sentences, and what a figure rests on.

mod detection;
mod grounds;
mod messages;
mod public_data;
mod sentences;
mod turns;

use serde_json::Value;

use crate::support::model::FakeModel;
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::Tally;

const SHOP: &str = "
    CREATE TABLE orders (id INTEGER PRIMARY KEY, country TEXT NOT NULL, status TEXT NOT NULL,
                         occurred_at DATE NOT NULL, total REAL NOT NULL, runs_scored INTEGER NOT NULL);
    CREATE TABLE ball_by_ball (id INTEGER PRIMARY KEY, order_id INTEGER NOT NULL REFERENCES orders (id));
    INSERT INTO orders VALUES (1, 'Brazil', 'paid', '2025-04-05', 30000.5, 4), (2, 'Chile', 'paid', '2025-05-20', 10000, 6),
        (3, 'Brazil', 'open', '2025-05-02', 1000, 1), (4, 'Chile', 'paid', '2025-05-31', 7000, 2),
        (5, 'Peru', 'paid', '2025-06-10', 213, 3), (6, 'Cuba', 'paid', '2025-06-11', 5, 0);
    INSERT INTO ball_by_ball VALUES (1, 1), (2, 1), (3, 2), (4, 2), (5, 2), (6, 3);";

struct Shop {
    tally: Tally,
    model: FakeModel,
    _database: TestDatabase,
}

async fn asking(database: TestDatabase) -> Shop {
    let model = FakeModel::start().await;
    let mut tally =
        Tally::default().env("TALLY_DATABASE_URL", database.url()).env("TALLY_NOW", "2025-06-15T09:00:00Z");
    for (name, value) in model.variables() {
        tally.set(name, value);
    }
    Shop { tally: tally.settings("[knowledge]\nwait_seconds = 300\n"), model, _database: database }
}

async fn shop() -> Shop {
    asking(servers::sqlite(SHOP).await).await
}

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}
