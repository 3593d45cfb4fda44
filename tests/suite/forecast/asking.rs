//! Through the binary, on a shop that has sold 100 a day since 2023, and 150 a day in June 2026.

use serde_json::{Value, json};
use tallybot::domain::{Ask, Asker, Progress, Question};

use crate::support::model::FakeModel;
use crate::support::tally::{Tally, question};
use crate::support::{plans, servers};

const SHOP: &str = "
    CREATE TABLE sales (id INTEGER PRIMARY KEY, sold_on DATE NOT NULL, amount INTEGER NOT NULL);
    WITH RECURSIVE days(day) AS (SELECT '2023-01-01' UNION ALL SELECT date(day, '+1 day') FROM days WHERE day < '2026-06-15')
    INSERT INTO sales (sold_on, amount) SELECT day, iif(day >= '2026-06', 150, 100) FROM days";
const METRICS: &str = "
- {id: revenue, table: sales, value: SUM(amount), time: sold_on, unit: $}
- {id: basket, table: sales, value: AVG(amount), time: sold_on, unit: $}";
const BY_MONTH: &str =
    "SELECT strftime('%Y-%m', sold_on) AS month, sum(amount) AS revenue FROM sales GROUP BY 1";
const BY_DAY: &str = "SELECT sold_on, sum(amount) AS revenue FROM sales GROUP BY 1";

async fn shop() -> (Tally, FakeModel, servers::TestDatabase) {
    let (model, database) = (FakeModel::start().await, servers::sqlite(SHOP).await);
    let mut tally =
        Tally::default().env("TALLY_DATABASE_URL", database.url()).env("TALLY_NOW", "2026-06-15T09:00:00Z");
    tally.write("corpus/metrics.yaml", METRICS);
    tally.set("TALLY_CORPUS", tally.home().join("corpus").display().to_string());
    model.variables().into_iter().for_each(|(name, value)| tally.set(name, value));
    (tally, model, database)
}

#[track_caller]
fn assert_says(answer: &Value, parts: &[&str]) {
    let text = answer["text"].as_str().unwrap();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[tokio::test]
async fn sql_and_a_metric_gain_rows_and_a_range_with_no_model() {
    let (tally, model, _database) = shop().await;
    let (code, answer) =
        tally.json(&["sql", &format!("{BY_MONTH} ORDER BY 1 DESC"), "--forecast", "3", "--xlsx"]).await;
    let result = &answer["results"][0];
    let names: Vec<_> = result["columns"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!((code, json!(names)), (0, json!(["month", "revenue", "forecast", "low", "high"])));
    let last = json!([
        ["2026-05", 3100, null, null, null],
        ["2026-06", 2250, 3000, 3000, 3000],
        ["2026-07", null, 3100, 3100, 3100],
        ["2026-08", null, 3100, 3100, 3100],
        ["2026-09", null, 3000, 3000, 3000]
    ]);
    assert_eq!(json!(result["rows"].as_array().unwrap()[40..]), last);
    assert_says(&answer, &["forecast for July 2026: about 3,100", "not over: June 2026"]);
    assert!(result["chart"].is_string() && answer["xlsx"].is_string());

    assert_says(&tally.json(&["metric", "revenue", "--forecast", "1"]).await.1, &["about $3,100"]);
    let short = tally.json(&["metric", "revenue", "--by", "year", "--forecast", "1"]).await.1;
    assert_says(&short, &["too little history", "has 3"]);
    assert_says(&tally.json(&["sql", BY_MONTH, "--forecast", "60"]).await.1, &["to forecast that far"]);
    let (code, wide) = tally.json(&["sql", "SELECT * FROM sales", "--forecast", "1"]).await;
    assert_says(&wide, &["two columns"]);
    assert!(code != 0 && model.requests().is_empty());
}

#[tokio::test]
async fn a_year_lands_on_its_total_and_keeps_its_band_when_run_or_drawn_again() {
    let (tally, model, _database) = shop().await;
    model.reply(plans::outlook("forecast", "revenue; by month", "this year", "Revenue"));
    let service = tally.service().await;
    let first = service.turn(question("c", "Where will we land?"), &Progress::default()).await;
    assert!(
        first.text.contains("2026: about $36,500") && first.text.contains("actual $15,100"),
        "{}",
        first.text
    );

    let of = tallybot::domain::ResultRef { answer: first.id.clone(), position: 0 };
    for ask in [Ask::Rerun { answer: first.id.clone() }, Ask::Rechart { of, kind: "line".into() }] {
        let again = service.turn(Question::new("c", Asker::operator(), ask), &Progress::default()).await;
        assert_eq!((&again.text, &again.results[0].table), (&first.text, &first.results[0].table));
        assert_eq!(again.results[0].chart.as_ref().unwrap().figure["data"][0]["fill"], "toself");
    }
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn a_figure_is_set_beside_earlier_ones_like_for_like() {
    let (tally, model, _database) = shop().await;
    let ask = async |series: &str, period: &str| {
        model.reply(plans::outlook("usual", series, period, "Sales"));
        tally.json(&["ask", "Is that good?"]).await.1
    };
    let so_far =
        ["1–14 Jun 2026: 2,100, higher than", "(1–14 May 2026: 1,400), that is +50.0%", "1–14 Jun 2025"];
    assert_says(&ask(BY_DAY, "this month").await, &so_far);
    assert_says(&ask("revenue", "2026-02").await, &["$2,800, within", "-9.7%", "(February 2025: $2,800)"]);
    assert_says(&ask("basket", "this month").await, &["June 2026 has $150 so far", "May 2026: $100, within"]);
    assert_says(&ask("revenue", "this year").await, &["too little history", "1 Jan – 14 Jun 2025: $16,500"]);
    assert_says(&ask("revenue", "2020").await, &["no whole figure for 2020"]);
    assert_eq!(model.requests().len(), 5);

    // Whole months cannot show half of one, so the series goes back to the model.
    model.reply(plans::outlook("usual", BY_MONTH, "this month", "Sales"));
    assert_says(&ask(BY_DAY, "this month").await, &so_far);
    assert!(model.requests()[6].last_message().contains("must be by day"));
}
