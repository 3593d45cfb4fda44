//! A chart in either form, over a table, as far as the figure that the renderer gets.

use tallybot::chart::{alternatives, bind, complete, parse, suggest};
use tallybot::domain::ChartChoice;

use super::{line_and_table, now};

pub fn chart(input: &str) {
    let (form, table) = line_and_table(input);
    let suggested = suggest(&table);
    alternatives(&table, "bar");
    let asked = match parse(form) {
        Ok(ChartChoice::Spec(spec)) => Some(complete(&spec, suggested.as_ref(), &table)),
        _ => None,
    };
    for spec in asked.iter().chain(&suggested) {
        if let Ok((drawn, _)) = bind(spec, &table, "Title", now().date_naive()) {
            let figure = &drawn.chart.figure;
            assert!(figure["data"].is_array() && figure["layout"]["images"].is_null(), "{figure}");
        }
    }
}
