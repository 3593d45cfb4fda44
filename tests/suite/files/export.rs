//! Answers as workbooks, read back by another library than the one that wrote them.

use calamine::{Data, Reader, Xlsx};

use super::*;
use crate::support::plans;

const BY_COUNTRY: &str = "SELECT c.country, sum(o.total) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 1";

/// The cells of each sheet.
pub fn sheets(bytes: &[u8]) -> Vec<Vec<Data>> {
    let mut book = Xlsx::new(std::io::Cursor::new(bytes)).unwrap();
    book.worksheets()
        .into_iter()
        .map(|(_, cells)| cells.used_cells().map(|it| it.2.clone()).collect())
        .collect()
}

fn saved(answer: &Value) -> Vec<u8> {
    std::fs::read(answer["xlsx"].as_str().expect("no workbook")).unwrap()
}

#[tokio::test]
async fn the_flag_writes_real_values_a_chart_and_the_sql() {
    let shop = shop("").await;
    assert!(shop.run("sql", BY_COUNTRY, &[]).await["xlsx"].is_null());
    let bytes =
        saved(&shop.tally.json(&["sql", BY_COUNTRY, "--chart=bar x=country y=revenue", "--xlsx"]).await.1);
    let [rows, about] = &sheets(&bytes)[..] else { panic!("not two sheets") };
    assert_eq!(rows[2..], ["Chile".into(), Data::Float(80.0), "Peru".into(), Data::Float(75.0)]);
    let about = format!("{about:?}");
    assert!(about.contains(BY_COUNTRY) && about.contains("2025-06-15 09:00"), "{about}");
    assert!(bytes.windows(16).any(|name| name == b"xl/charts/chart1"));
}

#[tokio::test]
async fn words_export_the_last_answer_with_no_model_or_a_new_one_with_it() {
    let shop = shop("").await;
    assert_says(&shop.run("ask", "Export to Excel", &[]).await, "no result here to export");
    shop.model.respond(|_| plans::query(BY_COUNTRY, "Revenue", "none", "Here."));
    shop.run("ask", "Where do we sell?", &[]).await;
    let again = sheets(&saved(&shop.run("ask", "export that to Excel, please", &[]).await));
    assert!(again[1].contains(&"Where do we sell?".into()) && shop.model.requests().len() == 1);
    assert_eq!(
        sheets(&saved(&shop.run("ask", "Revenue by country as an Excel file", &[]).await))[0],
        again[0]
    );
}
