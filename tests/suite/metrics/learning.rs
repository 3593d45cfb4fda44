//! `tally learn` imports metrics from dbt, or drafts them.

use serde_json::{Value, json};

use super::{TRADE, metric, rows};
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::Tally;

async fn trade() -> (Tally, TestDatabase) {
    let (database, tally) = (servers::sqlite(&TRADE.replace("DATE '", "'")).await, Tally::default());
    let corpus = tally.home().join("corpus").display().to_string();
    (tally.env("TALLY_DATABASE_URL", database.url()).env("TALLY_CORPUS", corpus), database)
}

fn semantic_manifest(metrics: &[Value]) -> String {
    let bills = json!({"name": "bills", "node_relation": {"alias": "bills", "schema_name": "dev"},
        "defaults": {"agg_time_dimension": "issued"},
        "entities": [{"name": "bill", "type": "primary", "expr": "id"}, {"name": "client", "type": "foreign", "expr": "client_id"}],
        "dimensions": [{"name": "state"}, {"name": "issued", "type_params": {"time_granularity": "day"}}],
        "measures": [{"name": "billed", "agg": "sum", "expr": "total"}]});
    let clients = json!({"name": "clients", "node_relation": {"alias": "clients"},
        "entities": [{"name": "client", "type": "primary", "expr": "id"}], "dimensions": [{"name": "is_staff", "expr": "staff = 1"}]});
    json!({"semantic_models": [bills, clients], "metrics": metrics}).to_string()
}

#[tokio::test]
async fn dbt_gives_metrics_facts_and_marts_and_a_list_of_what_was_skipped() {
    let (tally, _database) = trade().await;
    let filter = |text: &str| json!({"where_filters": [{"where_sql_template": text}]});
    let older = json!({"name": "revenue", "type": "simple", "filter": filter("{{ Dimension('bill__state') }} = 'paid'"),
        "type_params": {"measure": {"name": "billed", "filter": filter("NOT {{ Dimension('client__is_staff') }}")}}});
    let newer = json!({"name": "client", "type": "simple", "type_params": {"expr": "client_id",
        "metric_aggregation_params": {"semantic_model": "bills", "agg": "count_distinct"}}});
    let funnel = json!({"name": "funnel", "type": "conversion"});
    tally.write("dbt/target/semantic_manifest.json", semantic_manifest(&[older.clone(), newer, funnel]));
    let test = |name: &str, config: Value| {
        json!({"resource_type": "test", "name": name, "attached_node": "bills", "config": config,
        "column_name": if name == "unique" { "id" } else { "state" }, "test_metadata": {"name": name, "kwargs": {"values": ["paid", "void"]}}})
    };
    let nodes = json!({
        "bills": {"resource_type": "model", "name": "bills", "depends_on": {"nodes": ["items"]}},
        "items": {"resource_type": "model", "name": "items", "fqn": ["trade", "staging", "items"]},
        "a": test("unique", json!({})), "b": test("accepted_values", json!({})), "c": test("not_null", json!({}))});
    tally.write("dbt/target/manifest.json", json!({ "nodes": nodes }).to_string());

    let learnt = tally.run(&["learn", "--dbt", "dbt/target"]).await.stdout;
    assert!(
        learnt.contains("Skipped metric funnel: conversion") && learnt.contains("Skipped test not_null"),
        "{learnt}"
    );
    assert_eq!(
        rows(&metric(&tally, "revenue,client|--by|metric_time__year").await),
        "2023-01-01 140 1; 2024-01-01 450 3"
    );
    assert!(metric(&tally, "funnel").await["text"].as_str().unwrap().contains("cannot work out funnel"));
    let prompt = tally.run(&["context", "bills", "--prompt"]).await.stdout;
    for told in ["(id) is unique", "state is only ever 'paid', 'void'", "Prefer bills"] {
        assert!(prompt.contains(told), "{prompt}");
    }

    tally.write("dbt/target/semantic_manifest.json", semantic_manifest(&[older]));
    tally.run(&["learn", "--dbt", "dbt/target/manifest.json"]).await;
    assert_eq!(tally.json(&["metric"]).await.1["metrics"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn an_often_asked_aggregate_is_drafted_and_waits_for_a_person() {
    let (tally, _database) = trade().await;
    std::fs::create_dir(tally.home().join("corpus")).unwrap();
    for more in ["AND b.client_id = 1", "AND b.issued >= '2024-01-01'", ""] {
        let sql =
            format!("SELECT round(sum(b.total), 2) AS takings FROM bills b WHERE b.state = 'paid' {more}");
        tally.run(&["sql", &sql]).await;
    }
    tally.run(&["sql", "SELECT sum(quantity) AS once FROM items"]).await;
    assert_eq!(tally.json(&["learn"]).await.1["draft_metrics"], 1);
    assert_eq!(metric(&tally, "takings").await["status"], "refused");
    let drafted = std::fs::read_to_string(tally.home().join("corpus/metrics.yaml")).unwrap();
    tally.write("corpus/metrics.yaml", drafted.replace("  draft: true\n", ""));
    assert_eq!(rows(&metric(&tally, "takings|--by|year").await), "2023-01-01 140; 2024-01-01 457");
}
