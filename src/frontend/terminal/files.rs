//! Writes an answer's charts, CSV files and report.

use std::path::Path;

use crate::domain::{Action, Answer};
use crate::render::json::Files;
use crate::render::prose::file_stem;
use crate::render::{csv, html};
use crate::spreadsheet::answer as workbook;

/// The terminal shows this many rows, and a longer result is also saved as CSV.
pub const MAX_ROWS: usize = 40;
const DEFAULT_FOLDER: &str = "tally-out";

#[derive(Default)]
pub struct Saved {
    pub results: Vec<Files>,
    pub html: Option<String>,
    /// Why a file could not be written. The answer is still shown.
    pub trouble: Option<String>,
}

pub fn save(answer: &Answer, chosen: Option<&Path>) -> Saved {
    let (mut trouble, tag) = (None, tag(answer));
    let mut write = |name: String, contents: &[u8]| {
        write(chosen, &name, contents).map_err(|why| trouble = Some(why)).ok()
    };
    let mut saved = Saved::default();
    for (number, result) in (1..).zip(&answer.results) {
        let section = if answer.has_sections() { format!("-{number}") } else { String::new() };
        let stem = format!("{}-{tag}{section}", file_stem(&result.query.title));
        let wants_csv = !result.failed && (chosen.is_some() || result.table.rows.len() > MAX_ROWS);
        saved.results.push(Files {
            chart: result.chart.as_ref().and_then(|chart| write(format!("{stem}.png"), &chart.png)),
            csv: wants_csv.then(|| write(format!("{stem}.csv"), &csv::write(&result.table))).flatten(),
        });
    }
    if let (Action::Report, Some(title)) = (answer.action, answer.kind.title()) {
        saved.html = write(format!("{}-{tag}.html", file_stem(title)), html::report(answer).as_bytes());
    }
    Saved { trouble, ..saved }
}

/// Its path, or why it could not be written. `None` if the answer has no rows.
pub fn save_workbook(answer: &Answer, chosen: Option<&Path>) -> Option<Result<String, String>> {
    let name = format!("{}-{}.xlsx", file_stem(workbook::subject(answer)), tag(answer));
    let written =
        workbook::has_rows(answer).then(|| answer.language.speak(|| workbook::write(answer, usize::MAX)))?;
    Some(written.map_err(|why| why.to_string()).and_then(|bytes| write(chosen, &name, &bytes)))
}

/// The turn's id keeps one answer from overwriting another's files.
fn tag(answer: &Answer) -> &str {
    answer.id.get(..6).unwrap_or_default()
}

fn write(chosen: Option<&Path>, name: &str, contents: &[u8]) -> Result<String, String> {
    let folder = chosen.unwrap_or(Path::new(DEFAULT_FOLDER));
    let path = folder.join(name);
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, contents));
    written.map_err(|error| {
        format!("Could not write {}: {error}. Choose another folder with --out.", path.display())
    })?;
    Ok(std::path::absolute(&path).unwrap_or(path).display().to_string())
}
