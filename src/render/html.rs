//! Any answer as one dated, self-contained HTML file, to forward or print.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use pulldown_cmark::Event;
use unicode_width::UnicodeWidthStr;

use super::text_table::TextTable;
use super::{prose, sql};
use crate::domain::{Answer, QueryResult};
use crate::say;

const MAX_ROWS_OF_A_SECTION: usize = 100;
const MAX_ROWS_ALONE: usize = 1_000;
/// How many characters of a table fit across an upright page, and how many a column's padding takes.
const PAPER_WIDTH: usize = 84;
const PADDING: usize = 2;
/// On paper, text wraps rather than make its column wider than this.
const WRAPPED_WIDTH: usize = 24;

pub fn report(answer: &Answer) -> String {
    answer.language.speak(|| page(answer))
}

pub fn title(answer: &Answer) -> &str {
    let stated = answer.results.first().map(|result| result.query.title.as_str());
    let asked = answer.asked.as_ref().map(|asked| asked.question.trim());
    [answer.kind.title(), stated, asked].into_iter().flatten().find(|it| !it.is_empty()).unwrap_or("Tally")
}

fn page(answer: &Answer) -> String {
    let (title, language) = (escape(title(answer)), answer.language.code());
    let date = paragraphs("date", answer.asked.iter().map(|asked| asked.at.as_str()));
    let comment = answer.comment.iter().flat_map(|text| text.lines());
    let body = match &answer.results[..] {
        [alone] if !answer.has_sections() => {
            let lead = Some(answer.text.as_str()).filter(|text| *text != alone.headline);
            paragraphs("summary", lead.into_iter())
                + &result(alone, &paragraphs("comment", comment), MAX_ROWS_ALONE)
        }
        sections => {
            let choices = prose::choices(answer);
            let words = answer.text.lines().chain(comment).chain(choices.iter().map(String::as_str));
            paragraphs("summary", words)
                + &(1..).zip(sections).map(|(number, it)| section(number, it)).join("")
        }
    };
    let notes = paragraphs("note", answer.notes.iter().map(String::as_str));
    let style = include_str!("report.css");
    format!(
        "<!doctype html>\n<html lang=\"{language}\"><head><meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{style}</style></head>\n\
         <body>\n<h1>{title}</h1>\n{date}{body}<footer>{notes}</footer>\n</body></html>\n"
    )
}

fn section(number: usize, own: &QueryResult) -> String {
    let (title, body) = (escape(&own.query.title), result(own, "", MAX_ROWS_OF_A_SECTION));
    format!("<section>\n<h2>{number}. {title}</h2>\n{body}</section>\n")
}

/// `comment` is HTML.
fn result(result: &QueryResult, comment: &str, max_rows: usize) -> String {
    let troubled = result.failed || result.is_wrong();
    let headline = if result.failed {
        say!("layout-this-section-failed", why = result.headline)
    } else {
        result.headline.clone()
    };
    let mut body = paragraphs(if troubled { "trouble" } else { "headline" }, [headline.as_str()].into_iter());
    body += &paragraphs("note", result.caveats());
    body += comment;
    if let Some(chart) = &result.chart {
        let (png, alt) = (STANDARD.encode(&chart.png), escape(&chart.alt));
        body += &format!("<img src=\"data:image/png;base64,{png}\" alt=\"{alt}\">\n");
    }
    body.extend(TextTable::of(result, max_rows).as_ref().map(table));
    body += &paragraphs("note", result.rests_on().into_iter());
    if !result.query.sql.is_empty() {
        let definitions = paragraphs("note", result.query.metric.iter().flat_map(|it| it.definition.lines()));
        body += &format!(
            "<details><summary>SQL</summary>{definitions}<pre>{}</pre></details>\n",
            escape(&sql::laid_out(&result.query.sql))
        );
    }
    body
}

/// Paper cannot scroll, so a wide table is printed in parts.
fn table(text: &TextTable) -> String {
    let (all, parts) = ((0..text.headers.len()).collect_vec(), parts_for_paper(text));
    let tables = match &parts[..] {
        [] | [_] => columns(text, &all, "rows"),
        _ => {
            columns(text, &all, "rows screen")
                + &parts.iter().map(|part| columns(text, part, "rows paper")).join("")
        }
    };
    tables + &paragraphs("note", text.caption().as_deref().into_iter())
}

/// Runs of columns that each fit a page. All start with the first, which names the row.
fn parts_for_paper(text: &TextTable) -> Vec<Vec<usize>> {
    let width = |column: usize| {
        let cells = text.rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let heading = text.headers[column].split(' ').map(UnicodeWidthStr::width).max().unwrap_or(0);
        PADDING + heading.max(if text.measures[column] { cells } else { cells.min(WRAPPED_WIDTH) })
    };
    let widths = (0..text.headers.len()).map(width).collect_vec();
    let mut parts = Vec::<Vec<usize>>::new();
    for (column, own) in widths.iter().enumerate().skip(1) {
        match parts.last_mut() {
            Some(part) if part.iter().map(|&it| widths[it]).sum::<usize>() + own <= PAPER_WIDTH => {
                part.push(column)
            }
            _ => parts.push(vec![0, column]),
        }
    }
    parts
}

fn columns(text: &TextTable, columns: &[usize], class: &str) -> String {
    let row = |tag: &str, cells: &[String]| {
        let cell = |&column: &usize| {
            let is_long = cells[column].width() > WRAPPED_WIDTH;
            let class = match text.measures[column] {
                true => " class=\"figure\"",
                false if is_long => " class=\"long\"",
                false => "",
            };
            format!("<{tag}{class}>{}</{tag}>", escape(&cells[column]))
        };
        format!("<tr>{}</tr>\n", columns.iter().map(cell).join(""))
    };
    let (head, rows) = (row("th", &text.headers), text.rows.iter().map(|cells| row("td", cells)).join(""));
    format!("<div class=\"{class}\"><table>\n<thead>{head}</thead>\n<tbody>\n{rows}</tbody></table></div>\n")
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
