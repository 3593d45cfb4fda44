//! Tables, headlines and charts as an asker reads them, from the binary on PostgreSQL.

use itertools::Itertools;
use serde_json::{Value, json};
use tallybot::chart;
use tallybot::chat::Card;
use tallybot::domain::{Answer, ColumnHint, DefinedMetric, Progress, Query, QueryResult, Table};
use tallybot::locale::Language;
use tallybot::render::number::Digits;
use tallybot::render::text_table::TextTable;
use tallybot::render::{csv, prose, sql};

use crate::support::model::{FakeModel, Script};
use crate::support::plans;
use crate::support::sales::patient;
use crate::support::servers::postgres;
use crate::support::tally::{Tally, question};

const SALES: &str = "
    CREATE TABLE sales (at timestamptz, city text, amount numeric, fee numeric, weight numeric);
    INSERT INTO sales SELECT timestamptz '2024-03-15 12:00Z' + n * interval '1 month', city, 1000.25 + n, 2, 3
    FROM generate_series(0, 29) AS n, unnest(ARRAY['Oslo', 'Lima']) AS city";
const FACTS: &str = "- {name: sales, facts: [{column: fee, unit: EUR}, {column: weight, unit: kg}]}";

async fn answer_to(reply: impl Into<Script>) -> Answer {
    let (database, model) = (postgres(SALES).await, FakeModel::start().await);
    let mut tally = Tally::default()
        .settings(&patient(""))
        .env("TALLY_DATABASE_URL", database.url())
        .env("TALLY_TIME_ZONE", "Europe/Berlin")
        .env("TALLY_NOW", "2026-08-20T10:00:00Z");
    let corpus = tally.write("corpus/tables.yaml", FACTS);
    tally.set("TALLY_CORPUS", corpus.parent().unwrap().to_str().unwrap());
    model.variables().into_iter().for_each(|(name, value)| tally.set(name, value));
    model.reply(reply);
    tally.service().await.turn(question("", "How are the sales?"), &Progress::default()).await
}

async fn result(sql: &str, chart: &str, headline: &str) -> QueryResult {
    let mut answer =
        answer_to(plans::query(sql, "Show me sales over time as a chart", chart, headline)).await;
    answer.results.pop().unwrap_or_else(|| panic!("{answer:?}"))
}

fn lines(text: &TextTable) -> Vec<String> {
    [&text.headers].into_iter().chain(&text.rows).map(|row| row.join("|")).chain(text.caption()).collect()
}

fn shown(result: &QueryResult, rows: usize) -> Vec<String> {
    lines(&TextTable::of(result, rows).unwrap())
}

fn table(names: &[&str], rows: Value) -> Table {
    Table::from_rows(names, serde_json::from_value(rows).unwrap())
}

fn written(table: &Table) -> Vec<String> {
    lines(&TextTable::new(table, 9, Digits::Readable))
}

fn ticks(figure: &Value, axis: &str) -> Vec<String> {
    serde_json::from_value(figure["layout"][axis]["ticktext"].clone()).unwrap()
}

fn drawn(table: &Table, kind: &str) -> tallybot::domain::Chart {
    let today = "2027-01-02".parse().unwrap();
    chart::bind(&json!({"type": kind}), table, "", today).unwrap().0.chart
}

#[tokio::test]
async fn a_currency_in_the_headline_reaches_the_table_and_the_chart_but_not_the_csv() {
    let sql = "SELECT date_trunc('month', at) AS m, sum(amount) AS takings FROM sales GROUP BY 1 ORDER BY 1";
    let result = result(sql, "auto", "Sales peaked in {top(m,takings)} at {max(takings):$}").await;
    assert!(result.headline.starts_with("Sales peaked in August 2026 at $2,058.50"), "{}", result.headline);
    assert_eq!(
        shown(&result, 2),
        ["M|Takings", "Jul 2026|$2,056.50", "Aug 2026 (so far)|$2,058.50", "Latest 2 of 30 rows"]
    );
    let chart = result.chart.unwrap();
    assert!(ticks(&chart.figure, "yaxis").iter().all(|tick| tick.starts_with('$')));
    for part in ["Line chart: Sales over time.", "$2,059 (Aug 2026)", "Aug 2026 is not over yet"] {
        assert!(chart.alt.contains(part), "{}", chart.alt);
    }
    let file = String::from_utf8(csv::write(&result.table)).unwrap();
    assert!(file.contains("m,takings\n2024-03-01 00:00:00+01,2000.50\n"), "{file}");
}

#[tokio::test]
async fn a_confirmed_unit_outranks_the_model_and_no_currency_is_guessed() {
    let sql = "SELECT city, sum(fee) AS fees, sum(weight) AS shipped, sum(fee * amount) AS cost, NULL::int AS gap \
               FROM sales WHERE city = 'Oslo' GROUP BY 1";
    let result = result(sql, "none", "{city} paid {fees:$}").await;
    assert_eq!(result.headline, "Oslo paid €60.");
    assert_eq!(written(&result.table), ["City|Fees|Shipped (kg)|Cost|Gap", "Oslo|€60|90|60,885|–"]);
}

#[tokio::test]
async fn the_models_sign_never_stands_against_what_is_known() {
    for (columns, headline, expected) in [
        ("sum(fee) AS fees", "It is ${fees}", "€120"),
        ("sum(fee) AS fees", "It is {fees} dollars", "€120"),
        ("count(*) * 2.0 * max(fee) AS paid_cents", "It is {paid_cents:$}", "240 cents"),
        ("'EUR' AS currency, sum(amount) AS takings", "It is {takings:$}", "takings 60,885"),
        ("sum(amount) * 2 AS revenue_plus_5_pct", "It is {revenue_plus_5_pct:$}", "It is $121,770."),
        ("sum(amount) AS paid_to_date_usd", "It is {paid_to_date_usd}", "$60,885"),
        ("sum(weight) / sum(fee) AS nrr_pct", "It is {nrr_pct:.1%}", "It is 150.0%."),
        ("avg(amount / 20) AS margin", "It is {margin:.1%}", ": 50.7"),
        ("100.0 * 2999 / (count(*) * 50) AS uptime", "It is {uptime:.1f}%", "It is 99.97%."),
    ] {
        let said = result(&format!("SELECT {columns} FROM sales"), "none", headline).await.headline;
        assert!(said.contains(expected), "{columns}: {said}");
    }
}

#[tokio::test]
async fn a_count_that_is_stacked_under_an_amount_gets_no_sign() {
    let sql =
        "SELECT 'Fees' AS item, sum(fee) AS value FROM sales UNION ALL SELECT 'Sales', count(*) FROM sales";
    assert_eq!(shown(&result(sql, "none", "{item} are {value:€}").await, 9)[2], "Sales|60");
}

#[tokio::test]
async fn a_first_date_is_no_period_and_a_made_up_figure_is_no_other_reading() {
    let value = "SELECT min(date '2026-09-01' + 0 * fee::int) AS first_of_year FROM sales";
    let reply =
        json!({"do": {"value": value, "title": "First", "unit": "", "note": "|Paid only would be 4,210"}});
    let answer = answer_to(reply.to_string()).await;
    assert!(answer.text.contains("1 Sep 2026"), "{}", answer.text);
    assert_eq!(answer.results[0].query.other_reading, "");
}

#[tokio::test]
async fn a_chart_that_names_a_missing_column_is_drawn_as_auto_would() {
    let sql = "SELECT city, sum(amount) AS revenue FROM sales GROUP BY 1";
    let result = result(sql, "pie x=city y=Total", "{count()} cities").await;
    assert_eq!((result.chart.unwrap().kind.as_str(), result.chart_notes), ("bar", vec![]));
}

#[tokio::test]
async fn month_names_that_were_sorted_as_text_are_read_in_calendar_order() {
    let sql = "SELECT * FROM (VALUES ('Apr 2025', 4), ('Feb 2025', 2), ('Jan 2025', 1), ('Mar 2025', 3)) AS t (month, n)";
    let result = result(sql, "bar", "Orders {change(n)}").await;
    assert_eq!(result.headline, "Orders rose 300.0%.");
    assert_eq!(shown(&result, 9), ["Month|Count", "Jan 2025|1", "Feb 2025|2", "Mar 2025|3", "Apr 2025|4"]);
    assert_eq!(result.chart.unwrap().figure["data"][0]["y"], json!([1.0, 2.0, 3.0, 4.0]));
}

#[tokio::test]
async fn a_difference_of_percentages_is_in_points() {
    let sql = "SELECT * FROM (VALUES ('2025-01', 10.5), ('2025-02', 12.5)) AS t (month, churn_pct)";
    let result = result(sql, "none", "Churn is {diff(churn_pct)}, at {last(churn_pct)}").await;
    assert_eq!(result.headline, "Churn is up 2.0 pp, at 12.5%.");
}

#[tokio::test]
async fn a_week_is_called_one_only_once() {
    let sql = "SELECT * FROM (VALUES (date '2025-01-06', 1), ('2025-01-13', 2)) AS t (week, n)";
    for headline in ["Orders peaked in {top(week,n)}", "Orders peaked in the week of {top(week,n)}"] {
        assert_eq!(result(sql, "none", headline).await.headline, "Orders peaked in the week of 13 Jan 2025.");
    }
}

#[tokio::test]
async fn a_markdown_table_in_a_reply_becomes_lines() {
    let reply =
        "I have:\n| Table | Holds | Kept |\n|---|:--|---|\n| **sales** | takings | daily |\nAsk away.";
    assert_eq!(
        answer_to(plans::reply(reply)).await.text,
        "I have:\n• sales: Holds takings · Kept daily\nAsk away."
    );
    assert_eq!(prose::without_table_markup("a | b"), "a | b");
}

#[test]
fn names_and_hints_give_headings_and_units() {
    let names = ["step_conversion_pct", "mrr_usd", "avg_csat", "share", "eur_to_usd", "order_num"];
    let mut table = table(&names, json!([[68.123456789012, -1200.5, 4.5, 0.256, 1.1, 100234]]));
    table.apply(&[ColumnHint { column: "share".into(), label: "Won".into(), unit: "fraction".into() }]);
    assert_eq!(
        written(&table),
        [
            "Step conversion|MRR|Average CSAT|Won|EUR to USD|Order num",
            "68.1%|-$1,200.50|4.5|25.6%|1.1|100234"
        ]
    );
    let german = Language::German.speak(|| written(&table)).remove(1).replace('\u{a0}', " ");
    assert_eq!(german, "68,1 %|-1.200,50 $|4,5|25,6 %|1,1|100234");
}

#[test]
fn dates_that_fall_on_a_boundary_by_chance_keep_their_day() {
    let cells =
        |name, values: &[&str]| written(&table(&[name], json!(values.iter().map(|it| [it]).collect_vec())));
    assert_eq!(cells("hired", &["2021-03-01", "2024-07-01"])[1], "1 Mar 2021");
    assert_eq!(cells("d", &["2026-01-03", "2026-05-02", "2026-03-07", "2026-08-01"])[1], "3 Jan 2026");
    assert_eq!(cells("at", &["2026-11-11 17:39:44.999049-08"])[1], "11 Nov 2026 17:39");
    assert_eq!(cells("at", &["2026-11-11 17:39:44", "2026-11-11 17:39:50"])[1], "11 Nov 2026 17:39:44");
    assert_eq!(cells("due_date", &["2026-05-01", "2026-08-01", "2026-11-01"])[1], "1 May 2026");
    assert_eq!(cells("week_ending", &["2026-12-20", "2026-12-27", "2027-01-03"])[1], "20 Dec 2026");
    assert_eq!(cells("account", &["4000-01", "5100-10"])[1], "4000-01");
    assert_eq!(cells("season", &["2010-11", "2011-12"])[1], "2010-11");
}

#[test]
fn figures_among_text_keep_their_fraction() {
    assert_eq!(written(&table(&["score"], json!([["n/a"], [0.36]])))[1..], ["n/a", "0.36"]);
}

#[test]
fn a_list_by_date_keeps_its_first_rows() {
    let rows = json!([["2027-01-05", "Ann", 9], ["2027-02-11", "Bo", 8], ["2027-06-30", "Cy", 7]]);
    let result =
        QueryResult { table: table(&["renews_on", "name", "fee"], rows).into(), ..Default::default() };
    assert_eq!(shown(&result, 1)[1..], ["5 Jan 2027|Ann|9", "First 1 of 3 rows"]);
}

#[test]
fn week_codes_stand_as_stored_in_even_steps() {
    let weeks = table(&["week", "n"], json!([["2025-02", 1], ["2025-03", 2], ["2025-11", 3]]));
    assert_eq!(ticks(&drawn(&weeks, "line").figure, "xaxis"), ["2025-02", "2025-03", "2025-11"]);
    assert_eq!(written(&weeks)[1], "2025-02|1");
    let numbers = table(&["week", "n"], json!([[202451, 1], [202452, 2], [202501, 3]]));
    assert_eq!(ticks(&drawn(&numbers, "line").figure, "xaxis"), ["202451", "202452", "202501"]);
    assert_eq!(written(&numbers)[1], "202451|1");
}

#[test]
fn years_that_are_compared_share_an_axis_from_january() {
    let rows =
        json!([[2024, "Mar", 3], [2024, "Apr", 4], [2025, "Jan", 1], [2025, "Feb", 2], [2025, "Mar", 5]]);
    let chart = drawn(&table(&["year", "month", "sales"], rows), "line");
    assert_eq!(ticks(&chart.figure, "xaxis"), ["Jan", "Feb", "Mar", "Apr"]);
}

#[test]
fn fiscal_quarters_get_a_tick_a_bar_and_the_open_one_is_marked() {
    let rows = json!([["2026-05-01", 100], ["2026-08-01", 110], ["2026-11-01", 88]]);
    let chart = drawn(&table(&["starts", "sales"], rows), "bar");
    assert_eq!(chart.figure["layout"]["xaxis"]["tickvals"], chart.figure["data"][0]["x"]);
    assert_eq!(ticks(&chart.figure, "xaxis")[2], "Nov–Jan<br>2026");
    assert!(chart.alt.contains("Nov 2026–Jan 2027 is not over yet"), "{}", chart.alt);
}

#[test]
fn cohorts_and_two_way_results_are_pivoted_and_lists_are_not() {
    let laid =
        |names, rows| shown(&QueryResult { table: table(names, rows).into(), ..Default::default() }, 9);
    let cohorts = json!([
        ["2026-01", 40, 0, 100],
        ["2026-01", 40, 1, 80],
        ["2026-01", 40, 2, 75],
        ["2026-02", 50, 0, 100],
        ["2026-02", 50, 1, 90]
    ]);
    assert_eq!(
        laid(&["cohort", "size", "months_since", "retention_pct"], cohorts),
        [
            "Cohort|Size|0|1|2",
            "Jan 2026|40|100%|80%|75%",
            "Feb 2026|50|100%|90%|–",
            "Retention by cohort and months since"
        ]
    );
    let grid = json!([["Oslo", "Tea", 1], ["Oslo", "Jam", 2], ["Lima", "Jam", 3], ["Lima", "Tea", 4]]);
    assert_eq!(laid(&["city", "item", "sold"], grid)[..3], ["City|Tea|Jam", "Oslo|1|2", "Lima|4|3"]);
    let flags = json!([["Oslo", "y", 1], ["Oslo", "n", 2], ["Lima", "y", 3], ["Lima", "n", 4]]);
    assert!(laid(&["city", "gift", "sold"], flags)[0].ends_with("Y|N"));
    let list = json!([["Ann", "Oslo", 9], ["Bo", "Lima", 8], ["Cy", "Oslo", 7], ["Di", "Lima", 6]]);
    assert_eq!(laid(&["name", "city", "sold"], list)[1], "Ann|Oslo|9");
}

#[test]
fn a_figure_has_a_table_only_if_its_headline_lacks_it() {
    let has_table = |headline: &str| {
        let table = table(&["n"], json!([[25]])).into();
        TextTable::of(&QueryResult { table, headline: headline.into(), ..Default::default() }, 9).is_some()
    };
    assert_eq!(["Orders in 2025: 25.", "Orders in 2025 are below."].map(has_table), [false, true]);
    let result = QueryResult {
        table: table(&["orders", "refunds"], json!([[120, 30]])).into(),
        query: Query { template: "{orders} orders in 30 days".into(), ..Default::default() },
        headline: "120 orders in 30 days.".into(),
        ..Default::default()
    };
    assert!(TextTable::of(&result, 9).is_some());
}

#[test]
fn a_postgis_shape_is_readable() {
    let rows = json!([
        ["0101000020E61000000000000000802A400000000000404A40"],
        ["0101000020E61000000000000000802A400000000000404A"]
    ]);
    assert_eq!(
        written(&table(&["place"], rows))[1..],
        ["POINT(13.25 52.5)", "0101000020E61000000000000000802A400000000000404A"]
    );
}

#[test]
fn a_csv_drops_the_noise_of_floats_and_nothing_else() {
    let rows = json!([[218.04000000000002], [826.6500000000061], [0.3333333333333333], [1234567890123.25]]);
    let file = String::from_utf8(csv::write(&table(&["x"], rows))).unwrap();
    assert!(file.ends_with("x\n218.04\n826.65\n0.3333333333333333\n1234567890123.25\n"), "{file}");
}

#[test]
fn sql_is_laid_out_only_if_no_word_changes() {
    let terse = "SELECT a.city,sum(a.amount)::int total FROM sales a WHERE a.city<>'New  York' GROUP BY 1 ORDER BY 2 DESC";
    let laid = sql::laid_out(terse);
    assert!(laid.starts_with("SELECT\n  a.city,\n") && laid.contains("'New  York'"), "{laid}");
    let remarked = format!("{terse} /* why */");
    assert_eq!(sql::laid_out(&remarked), remarked);
}

#[test]
fn a_defined_metric_is_marked_and_its_definition_goes_with_the_sql() {
    let metric = Some(DefinedMetric { definition: "Revenue: paid invoices".into(), ..Default::default() });
    let query = Query { sql: "SELECT 1".into(), metric, ..Default::default() };
    let answer = Answer { results: vec![QueryResult { query, ..Default::default() }], ..Default::default() };
    for show_sql in [false, true] {
        let card = Card::all_of(&answer, "id", show_sql).remove(0);
        assert!(card.footer.concat().contains("✓ Defined metric"));
        assert_eq!(card.paragraphs.concat().contains("paid invoices"), show_sql);
    }
}
