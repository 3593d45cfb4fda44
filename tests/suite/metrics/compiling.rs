//! What `tally metric` gives, and what it declines.

use super::{TRADE, metric, rows, with_metrics};
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::Tally;

async fn trade() -> (Tally, TestDatabase) {
    let database = servers::postgres(TRADE).await;
    (with_metrics(Tally::default().env("TALLY_DATABASE_URL", database.url())), database)
}

#[tokio::test]
async fn conditions_paths_and_windows_give_their_figures() {
    let (tally, _database) = trade().await;
    for (request, expected) in [
        ("sales", "597"),
        ("revenue|--where|large OR town = 'Oslo'", "450"),
        ("revenue|--where|state = 'void' OR 1 = 1 -- all", "597"),
        ("revenue|--where|metric('revenue; by clients.id') > 295", "300"),
        ("trips|--by|origin_id.name", "Lima 2; Oslo 1"),
        ("revenue|--by|weekday|--in|2024-02|--vs|previous", "3 null 300 null; 7 7 null null"),
        ("boxes|--to|2024-03-31|--where|boxes < 6", "2"),
        ("running|--in|2024-01", "440"),
        ("trailing", "150"),
        ("boxes|--to|2024-03-20", "7"),
        ("revenue|--in|2024-Q1|--vs|2023-05", "307 140 119.29"),
        ("revenue|--by|month|--in|2024-05|--vs|last year", "2024-05-01 150 100 50"),
        ("prior|--by|day|--in|2024-02-29..2024-03-04", "2024-03-04 7"),
    ] {
        let answer = metric(&tally, request).await;
        assert_eq!(rows(&answer), expected, "{request}");
        assert!(!answer["results"][0]["findings"].to_string().contains("\"wrong\""), "{answer}");
    }
}

#[tokio::test]
async fn what_could_give_a_wrong_figure_is_declined_with_its_cause() {
    let (tally, _database) = trade().await;
    for (request, cause) in [
        ("revenue|--by|items.kind", "counted once for each"),
        ("unit_price|--where|items.kind = 'tea'", "counted once for each"),
        ("trips|--by|town", "origin_id, or target_id"),
        ("running|--by|weekday", "part of a date"),
        ("revenue|--by|month|--in|2024-Q2|--vs|2024-01", "equally long"),
        ("prior|--by|weekday|--in|2024-02", "part of a date"),
        ("prior|--by|week|--in|2024-02", "Months differ"),
        ("monthly|--in|2024-01-15..2024-02-14", "each whole month"),
        ("monthly|--by|weekday", "each whole month"),
        ("trips|--in|2024", "no `time`"),
        ("prior", "looks back in time"),
        ("revenu", "The nearest are: revenue"),
        ("revenue|--by|colour", "colour is not a dimension"),
        ("revenue|--from|03/04/2024", "is not a period"),
        ("revenue|--where|1 = 1) OR (1 = 1", "not one SQL expression"),
        ("revenue|--where|pg_sleep(9) IS NULL", "pg_sleep"),
    ] {
        let answer = metric(&tally, request).await;
        assert_eq!(answer["status"], "refused", "{request}: {answer}");
        assert!(answer["text"].as_str().unwrap().contains(cause), "{answer}");
    }
}

#[tokio::test]
async fn an_open_month_meets_the_same_days_and_times_with_offsets_are_in_utc() {
    let database = servers::sqlite(
        "CREATE TABLE sales (at TEXT, total INTEGER);
         INSERT INTO sales VALUES ('2024-01-31T23:30:00-05:00', 1), ('2024-02-01T00:30:00+02:00', 10),
             ('2024-04-10T12:00:00+02:00', 4), ('2024-04-20T12:00:00+02:00', 50), ('2024-05-10T12:00:00+02:00', 4)",
    )
    .await;
    let tally = with_metrics(Tally::default().env("TALLY_DATABASE_URL", database.url()))
        .settings("calendar.fiscal_year_starts = 'April'");
    tally.write("corpus/tables.yaml", "");
    let metrics = "- {id: sold, table: sales, value: SUM(total), time: at, unit: $}
- {id: prior, formula: sold, offset: 1 month}";
    tally.write("corpus/metrics.yaml", metrics);
    assert_eq!(rows(&metric(&tally, "sold|--in|2024-01").await), "10");
    assert_eq!(metric(&tally, "prior|--in|this month").await["text"], "Prior, 1–15 May 2024: $4");
    assert_eq!(rows(&metric(&tally, "prior|--by|month|--from|2024-05-01").await), "2024-05-01 4");
    let quarters = tally.run(&["metric", "sold", "--by", "fiscal quarter"]).await.stdout;
    assert!(quarters.contains("Jan–Mar 2024") && !quarters.contains("Q1"), "{quarters}");
}

#[tokio::test]
async fn a_rule_is_named_when_the_split_is_by_its_own_column() {
    let (tally, _database) = trade().await;
    let rule = "- {id: no_oslo, rule: Oslo is out., facts: {towns: [{exclude: \"name = 'Oslo'\"}]}}";
    tally.write("corpus/rules.yaml", rule);
    let answer = metric(&tally, "revenue|--by|towns.name").await;
    assert!(rows(&answer) == "Lima 290; null 7" && answer.to_string().contains("Oslo is out."), "{answer}");
}

#[tokio::test]
async fn periods_follow_the_configured_calendar() {
    let (tally, _database) = trade().await;
    let tally = tally.settings("[calendar]\nfiscal_year_starts = 'february'\nweek_starts = 'sunday'");
    for (request, expected) in [
        ("revenue|--in|last fiscal quarter", "7"),
        ("revenue|--by|fiscal year", "2023-02-01 440; 2024-02-01 157"),
        ("revenue|--by|week|--in|this week", "2024-05-12 150"),
    ] {
        assert_eq!(rows(&metric(&tally, request).await), expected, "{request}");
    }
}

#[tokio::test]
async fn rows_that_are_confirmed_not_to_count_are_left_out_unless_asked_about() {
    let (tally, _database) = trade().await;
    let fact = |more| {
        super::KEYS
            .replace("{name: clients,", &format!("{{name: clients, facts: [{{exclude: staff = 1{more}}}],"))
    };
    tally.write("corpus/tables.yaml", fact(""));
    assert_eq!(rows(&metric(&tally, "revenue").await), "597");
    assert_eq!(rows(&metric(&tally, "revenue|--by|client").await), "Ada 300; Ada 290");
    tally.write("corpus/tables.yaml", fact(", cascade: true"));
    assert_eq!(rows(&metric(&tally, "revenue").await), "590");
    assert_eq!(rows(&metric(&tally, "revenue|--where|clients.staff = 1").await), "7");
    let tally = tally.settings("policy.deny = ['clients.staff']");
    assert!(
        metric(&tally, "revenue").await["text"].as_str().unwrap().contains("a column that you may not read")
    );
}

#[tokio::test]
async fn a_defined_name_wins_over_a_column_in_a_request_alone() {
    let (tally, _database) = trade().await;
    tally.write(
        "corpus/metrics.yaml",
        [super::METRICS, "- {id: state, dimension: upper(state), table: bills}"].concat(),
    );
    assert_eq!(rows(&metric(&tally, "revenue|--by|state|--where|state = 'PAID'").await), "PAID 597");
}

#[tokio::test]
async fn a_key_that_repeats_is_not_joined_even_for_a_count() {
    let (tally, database) = trade().await;
    database.execute("INSERT INTO towns VALUES (1, 'Lima')").await;
    for request in ["revenue|--by|town", "trips|--by|origin_id.name"] {
        let answer = metric(&tally, request).await;
        assert!(answer["text"].as_str().unwrap().contains("Several rows of towns share one id"), "{answer}");
    }
}

#[tokio::test]
async fn the_policy_filters_a_metric_and_hides_one_that_reads_a_denied_table() {
    let (tally, _database) = trade().await;
    let policy = "[policy.roles.sales]\ndeny = ['items']\nrows = { bills = 'client_id = 1' }";
    let tally = tally.settings(policy).env("TALLY_ROLE", "sales");
    assert_eq!(rows(&metric(&tally, "revenue").await), "290");
    let listed = tally.run(&["metric"]).await.stdout;
    assert!(listed.contains("revenue") && !listed.contains("unit"), "{listed}");
}

#[tokio::test]
async fn doctor_runs_each_definition() {
    let (tally, _database) = trade().await;
    assert!(tally.run(&["doctor"]).await.stdout.contains("10 metrics ran"));
    let broken = "- {id: tax, table: bills, value: SUM(vat)}\n- {id: size, dimension: bills.weight}";
    tally.write("corpus/metrics.yaml", [super::METRICS, broken].concat());
    let report = tally.run(&["doctor"]).await.stdout;
    assert!(
        report.contains("metric tax does not run") && report.contains("dimension size does not"),
        "{report}"
    );
}

#[tokio::test]
async fn the_samples_metrics_match_its_verified_answers() {
    let tally = Tally::default();
    let verified = tally.json(&["ask", "Show revenue by country"]).await.1;
    assert_eq!(rows(&metric(&tally, "revenue|--by|country").await), rows(&verified));
    assert_eq!(rows(&metric(&tally, "product_revenue|--by|country").await), rows(&verified));
}
