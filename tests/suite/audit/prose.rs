//! Which sentences the rows bear out.

use std::sync::Arc;

use chrono::NaiveDate;
use tallybot::audit::prose::Evidence;
use tallybot::domain::{QueryResult, Table, Value};

fn result(names: &[&str], rows: &[(&str, f64, i64)]) -> QueryResult {
    let rows =
        rows.iter().map(|&(label, amount, count)| vec![Value::from(label), amount.into(), count.into()]);
    QueryResult { table: Arc::new(Table::from_rows(names, rows.collect())), ..QueryResult::default() }
}

fn by_country() -> QueryResult {
    let rows = [
        ("USA", 523_060.4, 91),
        ("Canada", 303_960.0, 56),
        ("France", 195_100.0, 35),
        ("Brazil", 190_100.0, 38),
    ];
    result(&["country", "revenue", "orders"], &rows)
}

fn by_month() -> QueryResult {
    let rows =
        [("2024-01", 1200.0, 40), ("2024-02", 1500.0, 48), ("2024-03", 900.0, 31), ("2024-04", 1800.0, 52)];
    result(&["month", "revenue", "orders"], &rows)
}

/// `+` before a sentence that must be shown, and `-` before one that must not.
#[track_caller]
fn assert_judged(results: &[&QueryResult], sentences: &str) {
    let evidence =
        Evidence::new(results, "How are the top 4 doing?", NaiveDate::from_ymd_opt(2024, 5, 10).unwrap());
    let lines = sentences.lines().map(str::trim).filter(|line| !line.is_empty());
    let wrong: Vec<_> = lines.filter(|line| evidence.supports(&line[2..]) != line.starts_with('+')).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn figures_may_be_rounded_and_derived_but_not_invented() {
    assert_judged(
        &[&by_country()],
        "+ The USA leads with $523,060.40.
         + The USA brought in about $523k from 91 orders.
         + Revenue totals $1.2 million across 4 countries.
         + The USA accounts for 43% of revenue.
         + The USA and Canada together make up 68.2% of the total.
         + The USA is $219,100 ahead of Canada.
         + The USA earns 1.7 times as much as Canada.
         + The USA earns 72% more than Canada.
         + France and Brazil are close, at roughly $195,000 and $190,000.
         + Canada has a quarter of the revenue.
         + The average country brings in $303,055.
         + Each USA order is worth about $5,748.
         + There were 220 orders in all.
         + It may be worth looking at pricing.
         - The USA leads with $532,060.
         - Canada brought in $523,060.
         - The USA accounts for 52% of revenue.
         - Revenue totals $1.5 million.
         - France had 38 orders.
         - The USA earns 3 times as much as Canada.
         + France and Brazil earned $195,100 and $190,100 respectively.
         - Brazil and France earned $195,100 and $190,100 respectively.
         + Two countries exceed $300,000.
         - Three countries exceed $300,000.
         - France had eleven orders.
         + Most of the revenue comes from the USA and Canada.
         - The majority of revenue comes from the USA.",
    );
}

#[test]
fn rankings_must_be_those_of_the_rows() {
    assert_judged(
        &[&by_country()],
        "+ The USA has the highest revenue.
         + Brazil has the lowest revenue.
         + France has the fewest orders.
         + Canada is second.
         + France earns more than Brazil.
         + Brazil has more orders than France.
         - Canada has the highest revenue.
         - France has the lowest revenue.
         + Brasil tiene los menores ingresos.
         - Canada tiene los mayores ingresos.
         - 加拿大的收入最高。
         - Sales in the USA are nearly ten times those of Canada.
         - Brazil leads.
         - France is second.
         - Brazil is in first place.
         + The top two markets are the USA and Canada.
         - The top two markets are the USA and France.
         - Canada earns 1.7 times as much as the USA.
         + The remaining 2 countries share 31.8% of revenue.
         - Canada overtook the USA.
         - Canada is well ahead of the USA.
         - Revenue in France exceeded that of Canada.
         - Brazil earns more revenue than Canada.",
    );
}

#[test]
fn directions_must_be_those_of_the_rows() {
    assert_judged(
        &[&by_month()],
        "+ Revenue rose 50% from January to April 2024.
         + Revenue fell 40% in March.
         + Revenue doubled from March to April.
         + Revenue peaked in April at $1,800.
         + March was the weakest month, with 31 orders.
         + After a dip in March, revenue recovered to $1.8k.
         + Revenue grew from $1,200 to $1,800, up $600.
         + Revenue averaged $1,350 a month in 2024.
         + Q1 revenue was $3,600.
         - Revenue fell 50% from January to April.
         - Revenue rose in March.
         - Revenue peaked in February.
         - Revenue rose every month.
         - Revenue declined over the period.
         - Revenue rose 35% in February.
         + Revenue recovered in April after a dip in March.
         + The sharpest rise came in April.
         - The sharpest rise came in February.
         - Revenue has grown steadily since January.
         - Revenue was flat from January through March.
         - Revenue is higher in March than in February.
         - Revenue hit a record in February.
         - The low point was January.
         - Revenue slumped in February.
         - Revenue has been on a downward trend since January.
         + Revenue was $900 in March, down from $1,500.
         + March earned half as much as April.
         + March dipped to 900, 40% below February.
         + Revenue moved around, ending at 1,800 against 1,200 in January.
         + Revenue never fell below $850.
         - Revenue never fell below $1,000.
         + Revenue stood at $1,500 until March.",
    );
}

#[test]
fn a_summary_draws_on_every_section() {
    assert_judged(
        &[&by_country(), &by_month()],
        "+ The USA leads with $523,060, and April was the best month at $1,800.
         - The USA leads with $1,800.
         - Canada leads, and April was the best month.",
    );
}

#[test]
fn a_superlative_is_held_to_the_measure_that_it_means() {
    let rows = [("Rock", 4.5, 30), ("Opera", 39.0, 30), ("Jazz", 6.0, 30)];
    assert_judged(
        &[&result(&["genre", "minutes", "tracks"], &rows)],
        "+ Opera tracks are the longest.
         - Rock tracks are the longest.
         - Jazz is the biggest.",
    );
}

#[test]
fn a_label_is_ranked_among_its_own_periods_or_by_its_change() {
    let years = [("2022", [100, 50]), ("2023", [130, 40]), ("2024", [135, 70])];
    let rows = years.into_iter().flat_map(|(year, sales)| {
        let stores = ["Leeds, UK", "Lyon, France"].into_iter().zip(sales);
        stores
            .map(move |(store, amount): (_, i64)| vec![Value::from(store), Value::from(year), amount.into()])
    });
    let table = Arc::new(Table::from_rows(&["store", "year", "revenue"], rows.collect()));
    assert_judged(
        &[&QueryResult { table, ..QueryResult::default() }],
        "+ Leeds had its worst year in 2022.
         - Leeds had its best year in 2023.
         - Leeds peaked in 2022.
         + Lyon grew the most in 2024.
         - Lyon grew the most in 2023.
         - Leeds grew the most in 2024.
         + The gap between Leeds and Lyon narrowed to 65 in 2024.",
    );
}
