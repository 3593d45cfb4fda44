//! MetricFlow's own cases, through `tally learn --dbt` and `tally metric`.

use itertools::Itertools;
use serde_json::Value;

use crate::support::servers;
use crate::support::tally::{Tally, shared, shared_lines};

const DATA: &str = "data/metricflow/data.sql";

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

/// Sorted, with the columns in the order of `wanted` and numbers to seven digits.
fn comparable(rows: &Value, columns: &[&str], wanted: &[&str]) -> Vec<Vec<String>> {
    let cell = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_fraction = text.contains(':') && text.contains('.');
        let text = if is_fraction { text.trim_end_matches('0') } else { text.trim_end_matches(" 00:00:00") }
            .to_owned();
        text.parse::<f64>().map_or(text, |number| format!("{:.6e}", number * (1.0 + 1e-10) + 0.0))
    };
    // Where a case asks by a short name, its gold rows have the whole path.
    let place = |name: &&str| {
        let by_end = || columns.iter().position(|it| name.ends_with(&format!("__{it}")));
        columns.iter().position(|it| it == name).or_else(by_end)
    };
    let places = wanted.iter().map(place).collect_vec();
    let row =
        |row: &Value| places.iter().map(|place| place.map_or("?".into(), |it| cell(&row[it]))).collect();
    rows.as_array().unwrap().iter().map(row).sorted().collect()
}

async fn score(tally: Tally) {
    let (mut right, mut declined, mut doubted, mut wrong) = (0, Vec::new(), Vec::new(), Vec::new());
    let tally = tally.settings("limits.query_seconds = 120\nknowledge.wait_seconds = 120");
    for model in ["simple", "multi_hop"] {
        let manifest = shared(&format!("data/metricflow/{model}/semantic_manifest.json"));
        let learnt = tally.run(&["learn", "--corpus", model, "--dbt", manifest.to_str().unwrap()]).await;
        assert_eq!(learnt.code, 0, "{learnt:?}");
    }
    for case in shared_lines("data/metricflow/cases.jsonl") {
        let (id, metrics) = (case["id"].as_str().unwrap().to_owned(), texts(&case["metrics"]).join(","));
        if metrics.is_empty() || metrics.contains("conversion") {
            continue;
        }
        let mut arguments = vec!["metric", &metrics, "--corpus", case["model"].as_str().unwrap()];
        arguments.extend(texts(&case["group_by"]).into_iter().flat_map(|name| ["--by", name]));
        for flag in ["--where", "--from", "--to"] {
            arguments.extend(case[&flag[2..]].as_str().into_iter().flat_map(|value| [flag, value]));
        }
        let answer = tally.json(&arguments).await.1;
        let Some(result) = answer["results"].get(0) else {
            declined.push(format!("{id}: {}", answer["text"]));
            assert!(answer["status"] == "refused", "{id}: {answer}");
            continue;
        };
        let columns =
            result["columns"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect_vec();
        let wanted = texts(&case["columns"]);
        let [found, gold] =
            [(&result["rows"], &columns), (&case["rows"], &wanted)].map(|it| comparable(it.0, it.1, &wanted));
        if found == gold {
            right += 1;
        } else {
            let first = found.iter().zip(&gold).find(|(found, gold)| found != gold);
            wrong.push(format!("{id}: {} rows for {}, {columns:?} {first:?}", found.len(), gold.len()));
        }
        doubted.extend(
            result["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["severity"] == "wrong")
                .map(|it| format!("{id}: {}", it["message"])),
        );
    }
    println!("{right} right\ndeclined: {declined:#?}\ncalled wrong by the checks: {doubted:#?}");
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(right >= 136 && doubted.is_empty());
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn on_postgres() {
    let database = servers::postgres(&(std::fs::read_to_string(shared(DATA)).unwrap() + "ANALYZE")).await;
    score(Tally::default().env("TALLY_DATABASE_URL", database.url())).await;
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn on_a_duck_file() {
    let database = servers::duckdb("CREATE SCHEMA public").await;
    database.execute(&format!(".read {}", shared(DATA).display())).await;
    let tally = Tally::default().env("TALLY_DATABASE_URL", database.url());
    score(servers::duckdb_variables().into_iter().fold(tally, |tally, (name, value)| tally.env(name, value)))
        .await;
}
