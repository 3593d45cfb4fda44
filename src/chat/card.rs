//! An answer as the messages that show it, in no platform's form. All text is plain.

use std::sync::Arc;

use itertools::Itertools;

use super::button::{Act, Button};
use super::fingerprint;
use crate::chart::kind_in_words;
use crate::domain::{Action, Answer, QueryResult, ResultRef, Status, StepTime, Table, TeachingStage};
use crate::render::text_table::{TextTable, one_line, rows_left_out, shorten};
use crate::render::{csv, html, prose, sql};
use crate::{say, spreadsheet};

/// This is under Discord's 10 MiB, which leaves room for a chart beside the file.
const MAX_FILE_SIZE: usize = 8 << 20;
const MAX_ROWS: usize = 25;
const MAX_OPTIONS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    pub heading: Option<String>,
    pub paragraphs: Vec<String>,
    pub table: Option<TextTable>,
    /// The rows behind the table, which are attached as CSV if it cannot show them all.
    pub rows: Option<Arc<Table>>,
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
            answer.results.iter().zip(1_usize..).filter(|(result, _)| result.failed && answer.has_sections());
        // A summary that the model wrote may pass over a failure.
        let failed =
            failed.filter(|(result, _)| !answer.text.contains(&format!("{}: failed", result.query.title)));
        card.paragraphs.extend(failed.map(|(result, number)| {
            format!("⚠ {}", say!("layout-section-failed", number = number, title = result.query.title))
        }));
        card.paragraphs.extend(answer.comment.as_deref().map(prose::without_table_markup));
        card.paragraphs.push(prose::choices(answer).join("\n"));
        card.footer.splice(..0, answer.notes.iter().cloned());
        let options = answer.options.iter().enumerate().take(MAX_OPTIONS);
        card.buttons.extend(options.map(|(index, option)| Button::new(option, Act::Choose(index), id)));
        if answer.results.iter().any(|result| !result.failed) {
            let mut again = vec![Button::new(say!("button-again"), Act::Again, id)];
            if answer.repeat.is_none()
                && answer.files.is_empty()
                && !result.is_some_and(QueryResult::is_wrong)
            {
                again.push(Button::new(say!("button-schedule"), Act::Schedule(None), id));
            }
            if card.table.is_some() || answer.has_sections() {
                // It goes after the buttons for the SQL and the CSV.
                card.buttons.insert(card.buttons.len().min(2), Button::new("Excel", Act::Workbook, id));
            }
            let before_ratings = card.buttons.len().saturating_sub(2);
            card.buttons.splice(before_ratings..before_ratings, again);
        }
        if answer.teaching.as_ref().is_some_and(|it| it.stage == TeachingStage::Offered) {
            card.buttons.insert(0, Button::new(crate::say!("feedback-remember"), Act::Remember, id));
        }
        if let Some(approval) = &answer.approval {
            card.sql = Some(approval.queries.iter().map(|query| query.sql.trim()).join("\n\n"));
            card.buttons = [(say!("button-approve"), true), (say!("button-reject"), false)]
                .map(|(label, approve)| Button::new(label, Act::Decide(approve), id))
                .into();
        } else if answer.results.is_empty() && answer.status == Status::Failed && answer.database.is_some() {
            card.buttons.push(Button::new("👎", Act::Rate(0, false), id));
        }
        card
    }

    /// Everything that shows an answer, in order.
    pub fn all_of(answer: &Answer, id: &str, show_sql: bool) -> Vec<Self> {
        let mut cards = Self::with_sections(answer, id);
        if show_sql {
            cards[0].show_workings(answer.results.first().filter(|_| !answer.has_sections()), &answer.steps);
            for (card, result) in cards[1..].iter_mut().zip(&answer.results).filter(|(_, it)| !it.failed) {
                card.show_workings(Some(result), &[]);
            }
        }
        cards
    }

    /// Adds what otherwise waits behind the SQL button: any definitions, the SQL and the timings.
    pub(super) fn show_workings(&mut self, result: Option<&QueryResult>, steps: &[StepTime]) {
        if let Some(result) = result {
            self.paragraphs.extend(result.query.metric.as_ref().map(|metric| metric.definition.clone()));
            self.sql = Some(sql::laid_out(&result.query.sql));
        }
        self.footer.push(step_times(steps).into_iter().map(|(_, line)| line).join(" · "));
    }

    fn with_sections(answer: &Answer, id: &str) -> Vec<Self> {
        let first = Self::answer(answer, id);
        let mut cards = vec![if answer.wants_workbook { first.with_workbook(answer) } else { first }];
        let Some(title) = answer.kind.title().filter(|_| !answer.results.is_empty()) else {
            return cards;
        };
        let sections = answer.results.iter().enumerate();
        // An exploration is one message, whose sentences cite queries that open on a click.
        if answer.action == Action::Look {
            let queries = sections.filter(|(_, result)| !result.failed).collect_vec();
            let titles =
                queries.iter().map(|(position, it)| format!("[{}] {}", position + 1, it.query.title));
            cards[0].footer.insert(0, { titles }.join("\n"));
            let open = |(position, _): &(usize, _)| {
                Button::new(format!("[{}]", position + 1), Act::Open(*position), id)
            };
            cards[0].buttons.splice(..0, queries.iter().map(open));
            let warnings = queries.iter().flat_map(|(position, result)| {
                result
                    .caveats()
                    .map(move |line| say!("layout-note", note = format!("{line} [{}]", position + 1)))
            });
            cards[0].paragraphs.push({ warnings }.join("\n"));
            return cards;
        }
        let page = html::report(answer).into_bytes();
        cards[0].files.push(File::new(title, "html", &say!("layout-whole-report"), page));
        cards.extend(sections.map(|(position, result)| Self::section(result, id, position)));
        cards
    }

    fn section(result: &QueryResult, id: &str, position: usize) -> Self {
        let heading = Some(format!("{}. {}", position + 1, result.query.title));
        Self { heading, ..Self::result(result, &result.headline, id, position) }
    }

    /// One query of an exploration, with its SQL.
    pub(super) fn opened(result: &QueryResult, of: &ResultRef) -> Self {
        let sql = Some(sql::laid_out(&result.query.sql));
        Self { sql, buttons: Vec::new(), ..Self::section(result, &of.answer, of.position) }
    }

    fn result(result: &QueryResult, headline: &str, id: &str, position: usize) -> Self {
        if result.failed {
            let verdict = say!("layout-this-section-failed", why = headline);
            return Self::text(format!(
                "⚠ {}",
                if headline.contains("failed") { headline } else { &verdict }
            ));
        }
        let subject = result.query.title.clone();
        let chart = result.chart.iter().filter(|chart| !chart.png.is_empty());
        // The top few are not the parts of a whole.
        let suits = |kind: &&String| result.limited.is_none() || !["pie", "treemap"].contains(&kind.as_str());
        let other_chart = result.other_charts.iter().find(suits);
        let table = TextTable::of(result, MAX_ROWS);
        let mut buttons = vec![Button::new(say!("button-sql"), Act::Sql(position), id)];
        if table.is_some() {
            buttons.push(Button::new(say!("button-csv"), Act::Csv(position), id));
        }
        buttons.extend(other_chart.map(|kind| {
            Button::new(
                say!("button-chart", kind = kind_in_words(kind)),
                Act::Chart(position, kind.clone()),
                id,
            )
        }));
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
                result.caveats().map(|line| say!("layout-note", note = line)).join("\n"),
            ],
            table,
            rows: Some(Arc::clone(&result.table)),
            sql: None,
            footer: prose::mark(&result.query)
                .map(|mark| format!("✓ {mark}"))
                .into_iter()
                .chain(result.rests_on().map(String::from))
                .collect(),
            buttons,
            files: chart
                .map(|chart| File::new(&subject, "png", &chart.alt, Arc::clone(&chart.png)))
                .collect(),
            subject,
        }
    }

    pub(super) fn csv(result: &QueryResult) -> Self {
        let subject = result.query.title.clone();
        let mut card =
            Self { subject, ..Self::text(format!("{}. {}", say!("layout-csv"), result.query.title)) };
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
        self.footer.extend(rows_left_out(table, rows).map(|cut| say!("layout-csv-cut", cut = cut)));
        self.files.push(File::new(&self.subject, "csv", &say!("layout-csv"), bytes));
    }

    pub(super) fn with_workbook(mut self, answer: &Answer) -> Self {
        let Some(all) = answer.results.iter().filter(|it| !it.failed).map(|it| it.table.rows.len()).max()
        else {
            return self;
        };
        let mut rows = all;
        loop {
            match spreadsheet::answer::write(answer, rows) {
                Ok(bytes) if bytes.len() > MAX_FILE_SIZE && rows > 0 => rows /= 2,
                Ok(bytes) => {
                    self.paragraphs.extend((rows < all).then(|| say!("files-workbook-cut", rows = rows)));
                    let subject = spreadsheet::answer::subject(answer);
                    break self.files.push(File::new(subject, "xlsx", &say!("files-workbook"), bytes));
                }
                Err(why) => break self.paragraphs.push(format!("⚠ {why}")),
            }
        }
        self
    }

    pub(super) fn attach_sql(&mut self, sql: &str) {
        self.files.push(File::new("query", "sql", "The whole query", sql.as_bytes()));
    }

    /// Adds a note that `file` could not be attached.
    pub(super) fn note_missing(&mut self, file: &File, why: &str) {
        let what = if file.is_picture() { say!("layout-chart") } else { file.name.clone() };
        self.paragraphs.push(format!("⚠ {}", say!("layout-not-attached", file = what, why = why)));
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
