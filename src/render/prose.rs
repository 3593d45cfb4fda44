//! The words of an answer, without its tables.

use itertools::Itertools;

use crate::domain::{Answer, Query};
use crate::{locale, say};

/// All the words of an answer as one text, so that no headline is shown without its caveats.
pub fn whole(answer: &Answer) -> String {
    let caveats = answer.results.iter().flat_map(|result| {
        let place = if answer.has_sections() { format!("{}: ", result.query.title) } else { String::new() };
        let trouble = (answer.has_sections() && (result.failed || result.is_wrong()))
            .then_some(result.headline.as_str());
        trouble.into_iter().chain(result.caveats()).map(move |caveat| format!("{place}{caveat}"))
    });
    let lines = [answer.text.clone()].into_iter().chain(caveats).chain(answer.comment.clone());
    lines.chain(choices(answer)).chain(answer.notes.iter().cloned()).join("\n")
}

/// Says that a person stands behind the query, if one does.
pub fn mark(query: &Query) -> Option<String> {
    match query.metric {
        Some(_) => Some(say!("layout-defined-metric")),
        None => query.verified.then(|| say!("layout-verified")),
    }
}

/// The options of a clarifying question, or the questions to try.
pub fn choices(answer: &Answer) -> Vec<String> {
    let options = (1..).zip(&answer.options).map(|(number, option)| format!("{number}. {option}"));
    let heading = (!answer.suggestions.is_empty()).then(|| say!("layout-questions-to-try"));
    let suggestions = answer.suggestions.iter().map(|question| format!("• {question}"));
    options.chain(heading).chain(suggestions).collect()
}

/// Lists at most `most` of `total` items, as in "A, B and C" or "A, B and 7 more", for the operator.
pub fn list(items: impl Iterator<Item = String>, total: u64, most: usize) -> String {
    locale::in_english(|| locale::some_of(items, total, most))
}

/// Rewrites a Markdown table as a line for each row. A model may write one, and no front end draws it.
pub fn without_table_markup(text: &str) -> String {
    fn cells(line: &str) -> Vec<&str> {
        line.trim().trim_matches('|').split('|').map(|cell| cell.trim().trim_matches(['*', '`'])).collect()
    }
    let is_rule =
        |line: &&str| line.contains('|') && line.contains('-') && line.chars().all(|it| "|-: ".contains(it));
    let (mut lines, mut headings, mut written) = (text.lines().peekable(), Vec::new(), Vec::new());
    while let Some(line) = lines.next() {
        if line.contains('|') && lines.next_if(is_rule).is_some() {
            headings = cells(line);
        } else if line.contains('|') && (!headings.is_empty() || line.trim_start().starts_with('|')) {
            let row = cells(line);
            let field = |column: usize| match headings.get(column).filter(|_| row.len() > 2) {
                Some(heading) => format!("{heading} {}", row[column]),
                None => row[column].to_owned(),
            };
            let fields = (1..row.len()).map(field).join(" · ");
            written.push(format!("• {}{}{fields}", row[0], if fields.is_empty() { "" } else { ": " }));
        } else {
            headings.clear();
            written.push(line.to_owned());
        }
    }
    written.join("\n")
}

/// A name for a result's files, made only of characters that are safe in a path or a header.
pub fn file_stem(title: &str) -> String {
    let ascii = deunicode::deunicode(title).to_lowercase();
    let mut words =
        ascii.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.join("-").chars().take(60).collect();
    if stem.is_empty() { "result".into() } else { stem }
}
