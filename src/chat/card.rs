//! An answer as the messages that show it, in no platform's form. All text is plain.

use std::sync::Arc;

use itertools::Itertools;

use super::button::{Act, Button};
use super::fingerprint;
use crate::domain::{Action, Answer, QueryResult, Status, StepTime, Table, TeachingStage};
use crate::render::text_table::{one_line, rows_left_out, shorten};
use crate::render::{csv, html, prose};

/// This is under Discord's 10 MiB, which leaves room for a chart beside the file.
const MAX_FILE_SIZE: usize = 8 << 20;
const MAX_CHART_BUTTONS: usize = 3;
const MAX_OPTIONS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    pub heading: Option<String>,
    pub paragraphs: Vec<String>,
    pub table: Option<Arc<Table>>,
    pub sql: Option<String>,
    pub footer: Vec<String>,
    pub buttons: Vec<Button>,
    pub files: Vec<File>,
    /// The card's files are named after this.
    subject: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub name: String,
    /// What the file holds. For a chart, this is its alt text.
    pub description: String,
    pub bytes: Arc<[u8]>,
}

impl File {
    fn new(subject: &str, extension: &str, description: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        let stem = prose::file_stem(subject);
        let description = shorten(&one_line(description), 500);
        Self { name: format!("{stem}.{extension}"), description, bytes: bytes.into() }
    }

    pub fn is_picture(&self) -> bool {
        self.name.ends_with(".png")
    }

    pub(super) fn fingerprint(&self) -> String {
        fingerprint(&[self.name.as_bytes(), &self.bytes[..]])
    }
}

impl Card {
    pub fn text(text: impl Into<String>) -> Self {
        Self { paragraphs: vec![text.into()], ..Self::default() }
    }

    /// The card for the answer itself or, in a report, for its summary.
    pub fn answer(answer: &Answer, id: &str) -> Self {
        let result = answer.results.first().filter(|_| !answer.has_sections());
        let mut card = match result {
            Some(result) => Self::result(result, &answer.text, id, 0),
            None => Self { heading: answer.kind.title().map(Into::into), ..Self::text(&answer.text) },
        };
        let failed =
            answer.results.iter().zip(1..).filter(|(result, _)| result.failed && answer.has_sections());
        // A summary that the model wrote may pass over a failure.
        let failed =
            failed.filter(|(result, _)| !answer.text.contains(&format!("{}: failed", result.query.title)));
        card.paragraphs.extend(
            failed.map(|(result, number)| format!("⚠ Section {number} failed: {}", result.query.title)),
        );
        card.paragraphs.extend(answer.comment.as_deref().map(without_table_markup));
        card.paragraphs.push(prose::choices(answer).join("\n"));
        card.footer.splice(..0, answer.notes.iter().cloned());
        card.footer.push(step_times(&answer.steps).into_iter().map(|(_, line)| line).join(" · "));
        let options = answer.options.iter().enumerate().take(MAX_OPTIONS);
        card.buttons.extend(options.map(|(index, option)| Button::new(option, Act::Choose(index), id)));
        if answer.results.iter().any(|result| !result.failed) {
            card.buttons.insert(card.buttons.len().min(2), Button::new("Run again", Act::Again, id));
            if answer.repeat.is_none() {
                card.buttons
                    .insert(card.buttons.len().min(3), Button::new("Schedule", Act::Schedule(None), id));
            }
        }
        if answer.teaching.as_ref().is_some_and(|it| it.stage == TeachingStage::Offered) {
            card.buttons.insert(0, Button::new(crate::say!("feedback-remember"), Act::Remember, id));
        }
        if let Some(approval) = &answer.approval {
            card.sql = Some(approval.queries.iter().map(|query| query.sql.trim()).join("\n\n"));
            card.buttons = [("Approve", true), ("Reject", false)]
                .map(|(label, approve)| Button::new(label, Act::Decide(approve), id))
                .into();
        } else if answer.results.is_empty() && answer.status == Status::Failed && answer.database.is_some() {
            card.buttons.push(Button::new("👎", Act::Rate(0, false), id));
        }
        card
    }

    /// Everything that shows an answer, in order.
    pub fn all_of(answer: &Answer, id: &str) -> Vec<Self> {
        let mut cards = vec![Self::answer(answer, id)];
        let Some(title) = answer.kind.title().filter(|_| !answer.results.is_empty()) else {
            return cards;
        };
        if answer.action == Action::Report {
            let page = html::report(answer).into_bytes();
            cards[0].files.push(File::new(title, "html", "The whole report, to forward or print", page));
        }
        cards.extend(answer.results.iter().enumerate().map(|(position, result)| Self {
            heading: Some(format!("{}. {}", position + 1, result.query.title)),
            ..Self::result(result, &result.headline, id, position)
        }));
        cards
    }

    fn result(result: &QueryResult, headline: &str, id: &str, position: usize) -> Self {
        if result.failed {
            let verdict = if headline.contains("failed") { "" } else { "This section failed. " };
            return Self::text(format!("⚠ {verdict}{headline}"));
        }
        let subject = result.query.title.clone();
        let chart = result.chart.iter().filter(|chart| !chart.png.is_empty());
        let other_charts = result.other_charts.iter().unique().take(MAX_CHART_BUTTONS);
        let mut buttons = vec![Button::new("Show SQL", Act::Sql(position), id)];
        buttons.push(Button::new("Download CSV", Act::Csv(position), id));
        buttons.extend(
            other_charts
                .map(|kind| Button::new(format!("As {kind} chart"), Act::Chart(position, kind.clone()), id)),
        );
        let other = Some(&result.query.other_reading).filter(|other| !other.is_empty());
        buttons.extend(other.map(|other| Button::new(format!("↔ {other}"), Act::Other(position), id)));
        buttons.extend(
            [("👍", true), ("👎", false)]
                .map(|(label, good)| Button::new(label, Act::Rate(position, good), id)),
        );
        Self {
            heading: None,
            paragraphs: vec![
                headline.into(),
                result.caveats().map(|line| format!("Note: {line}")).join("\n"),
            ],
            table: Some(Arc::clone(&result.table)),
            sql: Some(result.query.sql.clone()),
            footer: result.query.verified.then(|| "✓ Verified query".to_owned()).into_iter().collect(),
            buttons,
            files: chart
                .map(|chart| File::new(&subject, "png", &chart.alt, Arc::clone(&chart.png)))
                .collect(),
            subject,
        }
    }

    pub(super) fn csv(result: &QueryResult) -> Self {
        let subject = result.query.title.clone();
        let mut card = Self { subject, ..Self::text(format!("The rows as CSV. {}", result.query.title)) };
        card.attach_csv(&result.table);
        card
    }

    pub(super) fn attach_csv(&mut self, table: &Table) {
        let mut rows = table.rows.len();
        let mut bytes = csv::write(table);
        while bytes.len() > MAX_FILE_SIZE && rows > 0 {
            rows = rows * 3 / 4;
            bytes = csv::write(&table.head(rows));
        }
        self.footer
            .extend(rows_left_out(table, rows).map(|cut| format!("The CSV file is not whole. {cut}.")));
        self.files.push(File::new(&self.subject, "csv", "The rows as CSV", bytes));
    }

    pub(super) fn attach_sql(&mut self, sql: &str) {
        self.files.push(File::new("query", "sql", "The whole query", sql.as_bytes()));
    }

    /// Adds a note that `file` could not be attached.
    pub(super) fn note_missing(&mut self, file: &File, why: &str) {
        let what = if file.is_picture() { "The chart" } else { &file.name };
        self.paragraphs.push(format!("⚠ {what} could not be attached: {why}."));
    }
}

/// One line for each kind of step. A report's sections run side by side, so the longest time is shown.
pub(super) fn step_times(steps: &[StepTime]) -> Vec<(char, String)> {
    let longest = |first: &StepTime| {
        let same = steps.iter().filter(|other| other.step == first.step);
        let last = same.clone().next_back().unwrap_or(first);
        let outcome = if last.incomplete { " (not completed)" } else { "" };
        let seconds = same.map(|other| other.seconds).fold(0.0, f64::max);
        let places = if seconds < 0.095 { 2 } else { 1 };
        (last.mark(), format!("{} {seconds:.places$} s{outcome}", first.step.label()))
    };
    steps.iter().unique_by(|time| time.step).map(longest).collect()
}

/// A model may write a Markdown table in spite of its instructions, and neither platform draws one.
fn without_table_markup(text: &str) -> String {
    let line = |line: &str| match line.trim().strip_prefix('|').and_then(|row| row.strip_suffix('|')) {
        Some(row) if row.chars().all(|letter| "|-: ".contains(letter)) => None,
        Some(row) => Some(row.split('|').map(str::trim).join(" · ")),
        None => Some(line.to_owned()),
    };
    text.lines().filter_map(line).join("\n")
}
