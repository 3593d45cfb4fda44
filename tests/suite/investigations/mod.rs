//! Why a figure changed, open questions, and the observations behind comments.

mod exploring;
mod observations;
mod why;

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;
use serde_json::Value;

use crate::support::model::FakeModel;
use crate::support::tally::Tally;
use crate::support::{plans, servers};

const REVENUE: &str = "SELECT sold, SUM(quantity * price) AS revenue FROM sales GROUP BY 1";
const SALES: &str = "SELECT sold, COUNT(*) AS sales FROM sales GROUP BY 1";

const KEYS: &str = "
- {name: stores, keys: {area_id: areas.id}}
- {name: sales, keys: {store_id: stores.id, buyer_id: buyers.id}}
";
const METRICS: &str = r#"
- {id: revenue, table: sales, value: SUM(quantity * price), time: sold, unit: $}
- {id: count, table: sales, value: COUNT(*), time: sold}
- {id: returns, table: sales, value: COUNT(*), where: "returned = 1", time: sold}
- {id: return_rate, formula: 100 * returns / count, unit: "%"}
- {id: running, formula: revenue, cumulative: all time}
"#;

#[derive(Clone)]
pub struct Sale {
    day: NaiveDate,
    store: usize,
    buyer: usize,
    channel: &'static str,
    quantity: usize,
    price: usize,
    is_returned: bool,
}

impl Sale {
    fn is_in_june(&self) -> bool {
        self.day.month() == 6
    }
}

/// Sales from January to 9 July 2026, which differ from month to month by chance alone.
fn sales(each_day: usize, seed: u64) -> Vec<Sale> {
    let mut random = fastrand::Rng::with_seed(seed);
    let days = NaiveDate::from_ymd_opt(2026, 1, 1).unwrap().iter_days().take(190);
    let sale = |day| {
        let channel = ["web", "web", "app", "phone's"][random.usize(..4)];
        let (store, buyer, quantity) = (random.usize(..8), random.usize(..300), random.usize(1..4));
        let price = random.usize(10..30) * if channel == "app" { 3 } else { 1 };
        Sale { day, store, buyer, channel, quantity, price, is_returned: random.f64() < 0.1 }
    };
    days.flat_map(|day| std::iter::repeat_n(day, each_day)).map(sale).collect()
}

/// Any engine runs it. Store 1 and store 5 are in the north.
fn script(sales: &[Sale]) -> String {
    let sale = |(id, sale): (usize, &Sale)| {
        let Sale { day, store, buyer, quantity, price, is_returned, .. } = sale;
        let (channel, reason) =
            (sale.channel.replace('\'', "''"), if *is_returned { "'faulty'" } else { "NULL" });
        format!(
            "({id}, DATE '{day}', {store}, {buyer}, '{channel}', {quantity}, {price}, {}, {reason})",
            u8::from(*is_returned)
        )
    };
    format!(
        "CREATE TABLE areas (id integer, name varchar(20));
         INSERT INTO areas VALUES (0, 'South'), (1, 'North'), (2, 'East'), (3, 'West');
         CREATE TABLE stores (id integer, name varchar(20), area_id integer);
         INSERT INTO stores VALUES {};
         CREATE TABLE buyers (id integer, tier varchar(20));
         INSERT INTO buyers VALUES {};
         CREATE TABLE sales (id integer, sold date, store_id integer, buyer_id integer, channel varchar(20),
             quantity integer, price decimal(10, 2), returned integer, reason varchar(20));
         INSERT INTO sales VALUES {}",
        (0..8).map(|id| format!("({id}, 'Store {id}', {})", id % 4)).join(", "),
        (0..300).map(|id| format!("({id}, 'tier {}')", id % 3)).join(", "),
        sales.iter().enumerate().map(sale).join(", ")
    )
}

struct Firm {
    tally: Tally,
    model: FakeModel,
    _database: Option<servers::TestDatabase>,
}

impl Firm {
    async fn on(tally: Tally) -> Self {
        let model = FakeModel::start().await;
        tally.write("corpus/tables.yaml", KEYS);
        tally.write("corpus/metrics.yaml", METRICS);
        let corpus = tally.home().join("corpus").display().to_string();
        let tally = tally.env("TALLY_CORPUS", corpus).env("TALLY_NOW", "2026-07-10T09:00:00Z");
        let tally = model.variables().into_iter().fold(tally, |tally, (name, value)| tally.env(name, value));
        Self { tally, model, _database: None }
    }

    async fn with(sales: &[Sale], settings: &str) -> Self {
        let database = servers::sqlite(&script(sales).replace("DATE '", "'")).await;
        let firm =
            Self::on(Tally::default().env("TALLY_DATABASE_URL", database.url()).settings(settings)).await;
        Self { _database: Some(database), ..firm }
    }

    async fn why(&self, figure: &str, period: &str) -> Value {
        self.model.reply(plans::change(figure, period, "Sales"));
        self.tally.json(&["ask", "Why did it change?", "--conversation", "c"]).await.1
    }
}

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}

#[track_caller]
fn assert_says(answer: &Value, words: &str) {
    assert!(text(answer).contains(words), "{words:?} is not in:\n{}", text(answer));
}

/// A few sales a day, of which June lacks all that were in the north.
fn lost_north() -> Vec<Sale> {
    let mut sales = sales(6, 1);
    sales.retain(|sale| sale.day.month() > 3 && !(sale.is_in_june() && sale.store % 4 == 1));
    sales.iter_mut().for_each(|sale| sale.channel = ["web", "app"][sale.buyer % 2]);
    sales
}

pub fn script_for_any_engine() -> String {
    script(&lost_north())
}

/// `tally` reads [`script_for_any_engine`].
pub async fn finds_the_lost_area(tally: Tally) {
    let answer = Firm::on(tally).await.why("revenue", "last month").await;
    let is_lost = |sale: &&Sale| sale.day.month() == 5 && sale.store % 4 == 1;
    let lost: usize = lost_north().iter().filter(is_lost).map(|sale| sale.quantity * sale.price).sum();
    let row = &answer["results"][0]["rows"][0];
    assert_eq!(row[0].as_str().unwrap().to_lowercase(), "store area “north”", "{}", text(&answer));
    let change = row[3].as_f64().or_else(|| row[3].as_str()?.parse().ok());
    assert_eq!(change, Some(-(lost as f64)));
}
