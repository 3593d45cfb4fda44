//! A report as one self-contained HTML file, to forward or print.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use pulldown_cmark::Event;

use super::sql;
use super::text_table::TextTable;
use crate::domain::{Answer, QueryResult};
use crate::say;

const MAX_ROWS: usize = 100;

pub fn report(answer: &Answer) -> String {
    answer.language.speak(|| page(answer))
}

fn page(answer: &Answer) -> String {
    let title = escape(answer.kind.title().unwrap_or("Report"));
    let summary =
        paragraphs("summary", answer.text.lines().chain(answer.comment.iter().flat_map(|text| text.lines())));
    let sections = (1..).zip(&answer.results).map(|(number, result)| section(number, result)).join("");
    let notes = paragraphs("note", answer.notes.iter().map(String::as_str));
    let style = include_str!("report.css");
    format!(
        "<!doctype html>\n<html><head><meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{style}</style></head>\n\
         <body>\n<h1>{title}</h1>\n{summary}{sections}<footer>{notes}</footer>\n</body></html>\n"
    )
}

fn section(number: usize, result: &QueryResult) -> String {
    let troubled = result.failed || result.is_wrong();
    let headline = if result.failed {
        say!("layout-this-section-failed", why = result.headline)
    } else {
        result.headline.clone()
    };
    let mut body = paragraphs(if troubled { "trouble" } else { "headline" }, [headline.as_str()].into_iter());
    body += &paragraphs("note", result.caveats());
    if let Some(chart) = &result.chart {
        let (png, alt) = (STANDARD.encode(&chart.png), escape(&chart.alt));
        body += &format!("<img src=\"data:image/png;base64,{png}\" alt=\"{alt}\">\n");
    }
    body.extend(TextTable::of(result, MAX_ROWS).as_ref().map(table));
    body += &paragraphs("note", result.rests_on().into_iter());
    if !result.query.sql.is_empty() {
        let definitions = paragraphs("note", result.query.metric.iter().flat_map(|it| it.definition.lines()));
        body += &format!(
            "<details><summary>SQL</summary>{definitions}<pre>{}</pre></details>\n",
            escape(&sql::laid_out(&result.query.sql))
        );
    }
    format!("<section>\n<h2>{number}. {}</h2>\n{body}</section>\n", escape(&result.query.title))
}

fn table(text: &TextTable) -> String {
    let row = |tag: &str, cells: &[String]| {
        let mut cells = cells.iter().zip(&text.measures).map(|(cell, &measure)| {
            format!("<{tag}{}>{}</{tag}>", if measure { " class=\"figure\"" } else { "" }, escape(cell))
        });
        format!("<tr>{}</tr>\n", cells.join(""))
    };
    let (head, rows) = (row("th", &text.headers), text.rows.iter().map(|cells| row("td", cells)).join(""));
    let cut = paragraphs("note", text.caption().as_deref().into_iter());
    format!(
        "<div class=\"rows\"><table>\n<thead>{head}</thead>\n<tbody>\n{rows}</tbody></table></div>\n{cut}"
    )
}

fn paragraphs<'a>(class: &str, lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| format!("<p class=\"{class}\">{}</p>\n", escape(line))).join("")
}

/// Escapes text for use in an element or in a double-quoted attribute.
fn escape(text: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, [Event::Text(text.into())].into_iter());
    html.replace('"', "&quot;")
}
