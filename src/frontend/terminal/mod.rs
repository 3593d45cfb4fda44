//! The terminal: live steps on stderr, the answer on stdout, charts and CSV in files.

mod files;
mod steps;
mod text;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use tokio::sync::mpsc;

use crate::domain::{Answer, Event, Progress, Question};
use crate::render::json::AnswerJson;
use crate::service::Service;
use files::Saved;
use steps::Steps;

pub struct Terminal {
    /// When the user names a folder, every result is also written there as CSV.
    pub out: Option<PathBuf>,
    pub json: bool,
    /// Whether every answer is also written as a workbook.
    pub xlsx: bool,
}

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    answer: AnswerJson<'a>,
    /// The path of a report's HTML file.
    html: Option<&'a str>,
    /// The path of the workbook, if one was asked for.
    xlsx: Option<&'a str>,
}

impl Terminal {
    /// Runs one turn and prints it.
    pub async fn show(&self, service: &Service, question: Question) -> Result<Answer> {
        let language = service.language(&question.conversation, &question.ask).await;
        language.scope(self.watch(service, question)).await
    }

    async fn watch(&self, service: &Service, question: Question) -> Result<Answer> {
        let (sender, mut events) = mpsc::unbounded_channel();
        let turn = async {
            let progress = Progress::new(move |event| drop(sender.send(event)));
            service.turn(question, &progress).await
        };
        let watching = async {
            let mut steps = Steps::new(!self.json);
            let mut early = None;
            while let Some(event) = events.recv().await {
                match event {
                    // A report waits for its summary, which goes first.
                    Event::Draft(draft) if !self.json && !draft.text.is_empty() => {
                        steps = Steps::new(false);
                        early = Some(self.print_body(&draft)?);
                        print("\n")?;
                    }
                    Event::Text(piece) if early.is_some() => print(&text::printable(&piece))?,
                    event => steps.show(&event),
                }
            }
            anyhow::Ok(early)
        };
        let (mut answer, early) = tokio::join!(turn, watching);

        let is_wanted = self.xlsx || answer.wants_workbook;
        let written =
            is_wanted.then(|| files::save_workbook(&answer, self.out.as_deref())).flatten().transpose();
        let xlsx = written.map_err(|trouble| answer.notes.push(trouble)).ok().flatten();
        if self.json {
            let saved = files::save(&answer, self.out.as_deref());
            answer.notes.extend(saved.trouble);
            let printed = Printed {
                answer: AnswerJson::new(&answer, &saved.results),
                html: saved.html.as_deref(),
                xlsx: xlsx.as_deref(),
            };
            print(&(serde_json::to_string(&printed)? + "\n"))?;
            return Ok(answer);
        }
        let saved = match early? {
            Some(saved) => print("\n").map(|()| saved)?,
            None => self.print_body(&answer)?,
        };
        print(&text::footer(&answer, &saved))?;
        xlsx.iter().try_for_each(|path| print(&text::printable(&format!("Excel: {path}\n"))))?;
        Ok(answer)
    }

    fn print_body(&self, answer: &Answer) -> Result<Saved> {
        let saved = files::save(answer, self.out.as_deref());
        print(&answer.language.speak(|| text::body(answer, &saved)))?;
        Ok(saved)
    }
}

fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}
