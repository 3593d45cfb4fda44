//! Through the binary, on a shop that has sold 100 a day since 2023, and 150 a day in June 2026.

use serde_json::{Value, json};
use tallybot::domain::{Ask, Asker, Progress, Question};

use crate::support::model::FakeModel;
use crate::support::tally::{Tally, question};
use crate::support::{plans, servers};

const SHOP: &str = "
    CREATE TABLE sales (id INTEGER PRIMARY KEY, sold_on DATE NOT NULL, amount INTEGER NOT NULL);
    WITH RECURSIVE days(day) AS (SELECT '2023-01-01' UNION ALL SELECT date(day, '+1 day') FROM days WHERE day < '2026-06-15')
    INSERT INTO sales (sold_on, amount) SELECT day, iif(day >= '2026-06', 150, 100) FROM days;
    CREATE TABLE lines (sold_on DATE, product TEXT, amount INTEGER);
    INSERT INTO lines SELECT sold_on, 'stopped', 100 FROM sales WHERE sold_on < '2026-02-01'
    UNION ALL SELECT sold_on, 'fallen', iif(sold_on < '2026-04-01', 100, 30) FROM sales;
    CREATE TABLE billing (month DATE, fee INTEGER);
    INSERT INTO billing SELECT sold_on, 50 FROM sales WHERE sold_on LIKE '%-01';
    CREATE TABLE visits (seen_on DATE);
    INSERT INTO visits SELECT sold_on FROM sales WHERE sold_on <= '2026-03-12'";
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

#[tokio::test]
async fn the_end_of_a_series_is_read_from_the_dates_of_its_table_and_its_query() {
    let (tally, model, _database) = shop().await;
    let ask = async |action: &str, series: &str, period: &str| {
        model.reply(plans::outlook(action, series, period, "Sales"));
        tally.json(&["ask", "How are sales?"]).await.1
    };
    let lines = |filter: &str| BY_MONTH.replace("sales", &format!("lines WHERE {filter}"));
    let stopped = lines("product = 'stopped'");
    let year = ask("forecast", &stopped, "this year").await;
    assert_says(&year, &["12 periods in 2026: about 3,100", "actual 3,100 up to the end of May 2026"]);
    assert_says(&ask("usual", &stopped, "last month").await, &["May 2026: 0,"]);

    let fallen = lines("product = 'fallen' AND sold_on < '2026-05-01'");
    let year = ask("forecast", &fallen, "this year").await;
    assert_says(&year, &["cannot give a total for 2026", "came to 9,900", "history ends with April 2026"]);
    let cut = lines("product = 'fallen' AND sold_on < '2026-03-21'");
    assert_says(&ask("forecast", &cut, "next month").await, &["only part of it: March 2026"]);

    let visits = "SELECT strftime('%Y-%m', seen_on) AS month, count(*) AS visits FROM visits GROUP BY 1";
    assert_says(&ask("forecast", visits, "next month").await, &["left out March 2026, as its 12 looks"]);
    model.reply(plans::outlook("usual", visits, "2026-03", "Visitors").replace("true", "false"));
    let march = tally.json(&["ask", "Is that good?"]).await.1;
    assert_says(&march, &["has 12 so far", "rows end with March 2026"]);
}

#[tokio::test]
async fn a_monthly_table_needs_no_days_and_its_levels_are_not_added_up() {
    let (tally, model, _database) = shop().await;
    let fees = "SELECT month, sum(fee) AS revenue FROM billing GROUP BY 1";
    model.reply(plans::outlook("usual", fees, "this month", "Fees"));
    assert_says(&tally.json(&["ask", "Is that good?"]).await.1, &["June 2026 has 50 so far", "May 2026: 50"]);

    let accounts = "SELECT month, count(*) AS paying_accounts FROM billing GROUP BY 1";
    model.reply(plans::outlook("forecast", accounts, "this year", "Accounts").replace("true", "false"));
    assert_says(&tally.json(&["ask", "Where will we land?"]).await.1, &["for December 2026: about 1 "]);
}
