//! The clauses that code writes, and how the model may join them.

use tallybot::agent::template::{ResultFacts, observations};
use tallybot::domain::{Table, Value};

use super::{Firm, sales};
use crate::support::plans;

fn clauses(names: &[&str], rows: impl Iterator<Item = (String, i64)>, is_cut: bool) -> String {
    let rows = rows.map(|(label, size)| vec![Value::Text(label), size.into()]).collect();
    let table = Table { truncated: is_cut, ..Table::from_rows(names, rows) };
    let facts = ResultFacts::new(&table, None, "2026-09-15".parse().unwrap());
    observations("", &facts, 0).into_iter().map(|it| it.clause + "\n").collect()
}

fn of_ranking(measure: &str, sizes: &[i64], is_cut: bool) -> String {
    clauses(&["town", measure], ('A'..).map(String::from).zip(sizes.iter().copied()), is_cut)
}

fn of_months(sizes: &[i64]) -> String {
    clauses(
        &["month", "sales"],
        (1..).map(|month| format!("2026-{month:02}")).zip(sizes.iter().copied()),
        false,
    )
}

#[test]
fn a_ranking_has_a_leader_a_concentration_a_gap_and_a_tail() {
    assert_eq!(
        of_ranking("sales", &[400, 300, 110, 100, 90], false),
        "A accounts for 40.0% of sales, well ahead of B (30.0%)\n\
         the top 2 stand well clear of the rest, with 70.0% of the total\n\
         outside the top 2, the figures are closely bunched, from C (110) to E (90)\n\
         E contributes the least, at 9.0%\n\
         sales totalled 1,000\n"
    );
}

#[test]
fn nothing_is_said_that_the_rows_do_not_determine() {
    let cut = of_ranking("sales", &[400, 300, 110, 100, 90], true);
    assert!(
        cut.contains("of the list’s combined") && !cut.contains("accounts for") && !cut.contains("lowest"),
        "{cut}"
    );
    assert!(!of_ranking("sales", &[1, 2, 3, 9, 20], true).contains("tops the list"));
    assert!(!of_ranking("sales", &[5, 5, 3, 2], false).contains("accounts for"));
    for sums in
        [of_ranking("avg_price", &[9, 5, 3, 2, 1], false), of_ranking("profit", &[9, 5, 3, -2, -9], false)]
    {
        assert!(sums.contains("tops the list") && !sums.contains('%'), "{sums}");
    }
}

#[test]
fn a_series_has_a_trend_a_turning_point_or_an_outlier_only_where_it_does() {
    let patterns = [
        "rose in 7 of the 7",
        "turned down after a peak of 160 in April 2026",
        "April 2026 stands out at 300",
    ];
    let series = [
        [100, 110, 120, 130, 140, 150, 160, 170],
        [100, 120, 140, 160, 150, 130, 120, 110],
        [100, 102, 99, 300, 101, 98, 103, 100],
    ];
    for (own, sizes) in series.iter().enumerate() {
        let said = of_months(sizes);
        assert_eq!(patterns.map(|it| said.contains(it)), [0, 1, 2].map(|it| it == own), "{said}");
    }
    let flat = of_months(&[100, 102, 99, 104, 101, 98, 103, 100]);
    assert!(
        !flat.contains("turned") && !flat.contains("stands out") && !flat.contains("periods after"),
        "{flat}"
    );
}

#[test]
fn an_unfinished_period_is_no_fall() {
    let said = of_months(&[100, 110, 120, 130, 140, 150, 160, 170, 20]);
    assert!(said.contains("to 170 in August 2026") && !said.contains("September"), "{said}");
}

#[tokio::test]
async fn the_model_joins_observations_and_cannot_make_one_the_cause_of_another() {
    let firm = Firm::with(&sales(5, 1), "").await;
    let sql = "SELECT name, 100 * id * id AS revenue FROM stores ORDER BY 2 DESC";
    firm.model.reply(plans::explained(sql, "Revenue", "none", "{name} leads with {revenue:$}"));
    firm.model.reply(plans::prose("[1], while [3] because [2]. [1] [99]."));
    let (_, answer) = firm.tally.json(&["ask", "What stands out?"]).await;
    let comment = answer["text"].as_str().unwrap().lines().last().unwrap();
    assert!(comment.starts_with("Store 7 accounts for 35.0% of revenue"), "{answer}");
    assert!(comment.contains(" to Store 0 ($0). "), "{answer}");
    assert!(comment.contains(", while outside the top") && !comment.contains("because"), "{answer}");
    assert_eq!(comment.matches("accounts for").count(), 1);
}

#[test]
fn each_of_several_series_has_its_own_course() {
    let row = |(year, town, sales): (i64, &str, i64)| vec![year.into(), town.into(), sales.into()];
    let rows = [(2024, "Lima", 10), (2024, "Oslo", 40), (2025, "Lima", 50), (2025, "Oslo", 30)].map(row);
    let table = Table::from_rows(&["year", "town", "sales"], rows.into());
    let said = observations("", &ResultFacts::new(&table, None, "2026-09-15".parse().unwrap()), 0);
    assert!(said[0].clause.starts_with("sales for Lima rose 400.0%, from 10"), "{said:?}");
    assert!(said[1].clause.starts_with("sales for Oslo fell 25.0%, from 40"), "{said:?}");
}
