//! Defined metrics: compiled, asked for in words, imported from dbt and drafted.

mod asking;
mod compiling;
mod learning;
mod metricflow;

use itertools::Itertools;
use serde_json::Value;

use crate::support::tally::Tally;

/// It runs on every engine. Today is Wednesday 2024-05-15.
pub const TRADE: &str = "
    CREATE TABLE towns (id integer, name varchar(20));
    INSERT INTO towns VALUES (1, 'Lima'), (2, 'Oslo');
    CREATE TABLE clients (id integer, name varchar(20), town_id integer, staff integer);
    INSERT INTO clients VALUES (1, 'Ada', 1, 0), (2, 'Ada', 2, 0), (3, 'Bo', NULL, 1);
    CREATE TABLE bills (id integer, client_id integer, state varchar(9), total integer, issued date);
    INSERT INTO bills VALUES (1, 1, 'paid', 100, DATE '2023-05-10'), (2, 1, 'paid', 40, DATE '2023-05-20'),
        (3, 2, 'paid', 300, DATE '2024-01-31'), (4, 2, 'void', 999, DATE '2024-02-04'),
        (5, 3, 'paid', 7, DATE '2024-02-04'), (6, 1, 'paid', 150, DATE '2024-05-12');
    CREATE TABLE items (id integer, bill_id integer, kind varchar(9), quantity integer);
    INSERT INTO items VALUES (1, 1, 'tea', 1), (2, 1, 'cups', 2), (3, 3, 'tea', 4), (4, 3, 'tea', 4), (5, 6, 'cups', 3);
    CREATE TABLE stock (town_id integer, counted date, boxes integer);
    INSERT INTO stock VALUES (1, DATE '2024-03-01', 5), (1, DATE '2024-03-31', 8), (2, DATE '2024-03-15', 2),
        (1, DATE '2024-04-30', 3);
    CREATE TABLE trips (origin_id integer, target_id integer);
    INSERT INTO trips VALUES (1, 2), (1, 2), (2, 1)";

const KEYS: &str = "
- {name: clients, keys: {town_id: towns.id}}
- {name: bills, keys: {client_id: clients.id}}
- {name: items, keys: {bill_id: bills.id}}
- {name: stock, keys: {town_id: towns.id}}
- {name: trips, keys: {origin_id: towns.id, target_id: towns.id}}
";

const METRICS: &str = r#"
- {id: revenue, aliases: [sales], table: bills, value: SUM(total), where: "state = 'paid'", time: issued, unit: $}
- {id: units, table: items, value: SUM(quantity), time: bills.issued}
- {id: unit_price, formula: revenue / units}
- {id: running, formula: revenue, cumulative: all time}
- {id: trailing, formula: revenue, cumulative: 7 days}
- {id: prior, formula: revenue, offset: 1 month}
- {id: running_before, formula: running, offset: 1 month, hidden: true}
- {id: added, formula: running - running_before}
- {id: monthly, table: bills, value: SUM(total), time: issued, grain: month}
- {id: boxes, table: stock, value: SUM(boxes), time: counted, balance: last, per: [town_id]}
- {id: trips, table: trips, value: COUNT(*)}
- {id: town, dimension: towns.name}
- {id: client, dimension: clients.name, key: clients.id}
- {id: large, segment: bills.total >= 150}
"#;

/// `tally`, with the metrics of [`TRADE`] as its corpus.
pub fn with_metrics(tally: Tally) -> Tally {
    tally.write("corpus/tables.yaml", KEYS);
    tally.write("corpus/metrics.yaml", METRICS);
    let corpus = tally.home().join("corpus").display().to_string();
    tally.env("TALLY_CORPUS", corpus).env("TALLY_NOW", "2024-05-15T12:00:00Z")
}

/// Rows as `Lima 290; Oslo 300`, with numbers to two places and dates without a time.
pub fn rows(answer: &Value) -> String {
    let cell = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        text.parse::<f64>()
            .map_or(text.replace(" 00:00:00", ""), |it| ((it * 100.0).round() / 100.0).to_string())
    };
    let rows = answer["results"][0]["rows"].as_array().unwrap_or_else(|| panic!("{answer}"));
    rows.iter().map(|row| row.as_array().unwrap().iter().map(cell).join(" ")).join("; ")
}

/// Runs `tally metric` with arguments that `|` separates.
pub async fn metric(tally: &Tally, arguments: &str) -> Value {
    tally.json(&["metric"].into_iter().chain(arguments.split('|')).collect_vec()).await.1
}

/// One request of each kind, with its rows.
pub const ON_EVERY_ENGINE: [(&str, &str); 10] = [
    ("revenue,units,unit_price|--by|town", "Oslo 300 8 37.5; Lima 290 6 48.33; null 7 null null"),
    ("revenue|--by|quarter|--from|2024-01-31|--to|2024-05-12", "2024-01-01 307; 2024-04-01 150"),
    ("revenue|--by|week|--by|weekday|--in|2024-02", "2024-01-29 7 7"),
    ("revenue|--in|month to date|--vs|last year", "150 100 50"),
    ("running|--by|month|--in|2024-01..2024-03", "2024-01-01 440; 2024-02-01 447; 2024-03-01 447"),
    ("trailing|--by|day|--in|2024-02-06..2024-02-07", "2024-02-06 307; 2024-02-07 7"),
    ("prior|--by|month|--in|2024-Q1", "2024-02-01 300; 2024-03-01 7"),
    ("added|--by|month|--in|2024-02", "2024-02-01 7"),
    ("boxes|--by|month", "2024-03-01 10; 2024-04-01 3"),
    ("revenue|--by|client|--top|2", "Ada 300; Ada 290"),
];
