//! Takes in the files that come with a question, and finds those that its conversation already has.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;
use moka::future::Cache;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::Service;
use crate::domain::{Action, Answer, Ask, Asker, Question, Status, Upload, has_word};
use crate::locale::Language;
use crate::render::text_table::{one_line, shorten};
use crate::say;
use crate::spreadsheet::{self, FileError, Hints, Sheet};
use crate::store::StoredTurn;
use crate::store::files::{FileDetails, StoredFile};

const LIST: &str = "pasted_list";
/// Discord sends a long message as a file of this name.
const LONG_MESSAGE: &str = "message.txt";
const CELLS_KEPT: u64 = 10_000_000;
const KEPT_IDLE: Duration = Duration::from_secs(600);
/// A longer reply to a question about a file is taken for a new question.
const MAX_WORDS_OF_A_CHOICE: usize = 4;

type Sheets = Result<Vec<Arc<Sheet>>, FileError>;

/// The files that were read lately. The state has their bytes.
pub(super) struct Shelf {
    read: Cache<String, Sheets>,
    /// Reading takes memory and a whole core.
    reading: Arc<Semaphore>,
}

/// What a turn can read beside the database.
#[derive(Default)]
pub(super) struct Brought {
    pub files: Vec<ReadFile>,
    /// On files that cannot be used yet.
    pub notes: Vec<String>,
}

pub(super) struct ReadFile {
    pub stored: StoredFile,
    pub sheets: Vec<Arc<Sheet>>,
    /// Whether the asker has yet to be told what was read.
    pub is_new: bool,
}

impl Default for Shelf {
    fn default() -> Self {
        let cells = |_: &String, sheets: &Sheets| {
            let cells = sheets.iter().flatten().map(|sheet| sheet.len() * sheet.columns.len());
            u32::try_from(cells.sum::<usize>() + 1_000).unwrap_or(u32::MAX)
        };
        let read = Cache::builder().weigher(cells).max_capacity(CELLS_KEPT).time_to_idle(KEPT_IDLE).build();
        Self { read, reading: Arc::new(Semaphore::new(1)) }
    }
}

impl Shelf {
    pub async fn tidy(&self) {
        self.read.run_pending_tasks().await;
    }
}

/// Moves long lists out of the question and the thread before it, so that no log or prompt holds it.
pub(super) fn lift_list(question: &mut Question) {
    let mut earlier = None;
    for said in &mut question.context {
        if let Some((words, _)) = spreadsheet::read_list(&said.text) {
            earlier = Some(std::mem::replace(&mut said.text, words));
        }
    }
    let (Ask::Question(text) | Ask::Report(text)) = &mut question.ask else { return };
    let long = question.files.iter().position(|file| file.name == LONG_MESSAGE);
    let rest = long.and_then(|at| Some((at, str::from_utf8(&question.files[at].bytes).ok()?)));
    let whole = rest.map_or_else(|| text.clone(), |(_, rest)| format!("{text}\n{rest}"));
    if let Some((words, _)) = spreadsheet::read_list(&whole) {
        if let Some((at, _)) = rest {
            question.files.remove(at);
        }
        *text = words;
        question.files.push(Upload::new("", whole.into_bytes()));
    }
    // As with a file, the last list in the thread serves a question that brings none.
    if question.files.is_empty() {
        question.files.extend(earlier.map(|list| Upload::new("", list.into_bytes())));
    }
}

impl Service {
    /// Breaks if a file cannot be read, or can be read in two ways. When the question settles that, it
    /// becomes the one that came with the file.
    pub(super) async fn take_in_files(
        &self,
        question: &mut Question,
        history: &[StoredTurn],
    ) -> Result<ControlFlow<Answer, Brought>> {
        let Question { conversation, asker, .. } = &*question;
        let mut known = self.store.files(conversation, self.now()).await?;
        known.retain(|file| is_open_to(file, asker));
        let (mut fresh, said) = (Vec::new(), question.ask.text());
        for upload in &question.files {
            let mut file = self.describe(upload, question, &known);
            let mut sheets = self.read(&file, Some(upload)).await?;
            while settle(&mut file, &sheets, &said) {
                sheets = self.read(&file, Some(upload)).await?;
            }
            match sheets {
                Ok(_) | Err(FileError::Ambiguous { .. }) => {}
                Err(why) => return Ok(ControlFlow::Break(Answer::failed(about(&file, &why)))),
            }
            self.store.save_file(conversation, &file, &upload.bytes, self.rows_expire()).await?;
            known.retain(|other| other.id != file.id);
            fresh.push((file.id.clone(), sheets));
            known.push(file);
        }
        // Saving a file may have pushed the oldest out.
        if !fresh.is_empty() {
            let kept = self.store.files(conversation, self.now()).await?;
            known.retain(|file| {
                kept.iter().any(|it| it.id == file.id) || fresh.iter().any(|it| it.0 == file.id)
            });
        }
        let is_about_a_file = |turn: &&StoredTurn| {
            turn.answer.status == Status::Clarify
                && !turn.answer.files.is_empty()
                && turn.answer.database.is_none()
        };
        let waiting = history.iter().rev().take_while(is_about_a_file).last().filter(|_| fresh.is_empty());
        // A label is in the language that it was offered in, so it counts by its place.
        let offered = history.last().filter(|_| waiting.is_some()).map_or(&[][..], |it| &it.answer.options);
        let chosen = offered.iter().positions(|label| names(&said, label)).exactly_one().ok();
        let choice = chosen.map_or_else(|| said.clone(), |place| (place + 1).to_string());
        let (mut brought, mut is_settled) = (Brought::default(), false);
        for mut stored in known {
            let own = fresh.iter().find(|(id, _)| *id == stored.id).map(|(_, sheets)| sheets.clone());
            let mut is_new =
                own.is_some() || waiting.is_some_and(|turn| turn.answer.files.contains(&stored.name));
            let mut sheets = match own {
                Some(sheets) => sheets,
                None => self.read(&stored, None).await?,
            };
            if fresh.is_empty() && !is_settled && settle(&mut stored, &sheets, &choice) {
                self.store.renew_file(&stored, self.rows_expire()).await?;
                (sheets, is_settled, is_new) = (self.read(&stored, None).await?, true, true);
            }
            let is_choice = said.split_whitespace().count() <= MAX_WORDS_OF_A_CHOICE;
            match sheets {
                Ok(sheets) => brought.files.push(ReadFile { stored, sheets, is_new }),
                Err(FileError::Ambiguous { question, options })
                    if is_new && (is_settled || is_choice || waiting.is_none()) =>
                {
                    let earlier = brought.files.into_iter().filter(|it| it.is_new).map(|it| it.stored.name);
                    return Ok(ControlFlow::Break(Answer {
                        action: Action::Clarify,
                        options: options.into_iter().map(|(label, _)| label).collect(),
                        files: earlier.chain([stored.name.clone()]).collect(),
                        ..Answer::message(Status::Clarify, about(&stored, &question))
                    }));
                }
                Err(_) => brought.notes.push(say!("files-not-settled", file = stored.name)),
            }
        }
        if let Some(turn) = waiting.filter(|_| is_settled) {
            question.ask = turn.question.ask.clone();
        }
        Ok(ControlFlow::Continue(brought))
    }

    pub(super) fn rows_expire(&self) -> i64 {
        self.now() + self.limits.rows_kept.as_secs() as i64
    }

    /// The name under which a person's files and look-ups are kept, and erased.
    pub(super) fn person(&self, asker: &Asker) -> String {
        if asker.user.is_empty() { self.operator.clone() } else { asker.user.clone() }
    }

    /// A file replaces one of its name. Each list is kept, under a number.
    fn describe(&self, upload: &Upload, question: &Question, known: &[StoredFile]) -> StoredFile {
        let (asker, digest, is_pasted) = (&question.asker, hash(&[&upload.bytes]), upload.name.is_empty());
        let numbered = |number: usize| if number == 1 { LIST.into() } else { format!("{LIST}_{number}") };
        let is_free = |name: &String| known.iter().all(|it| it.name != *name || it.details.digest == digest);
        let name = match is_pasted {
            true => (1..).map(numbered).find(is_free).unwrap_or_default(),
            false => shorten(&one_line(upload.name.rsplit(['/', '\\']).next().unwrap_or_default()), 200),
        };
        let (person, is_shared) = (self.person(asker), asker.channel.is_some());
        let owner = if is_shared { "" } else { &person };
        let id = hash(&[question.conversation.as_bytes(), owner.as_bytes(), name.as_bytes()]);
        let Hints { day_first, decimal_comma } = stated(&upload.reading);
        let details =
            FileDetails { origin: asker.origin, is_shared, is_pasted, digest, day_first, decimal_comma };
        StoredFile { id, name, asker: person, details }
    }

    async fn read(&self, file: &StoredFile, upload: Option<&Upload>) -> Result<Sheets> {
        let FileDetails { day_first, decimal_comma, is_pasted, .. } = file.details;
        let key = format!("{} {} {day_first:?} {decimal_comma:?}", file.details.digest, file.name);
        let cached = self.shelf.read.get(&key).await;
        // A question is in the language of whoever read the file first.
        if let Some(sheets) = cached.filter(|it| it.is_ok() || upload.is_none()) {
            return Ok(sheets);
        }
        let permit = self.shelf.reading.clone().acquire_owned().await?;
        let bytes = match upload {
            Some(upload) => upload.bytes.clone(),
            None => Arc::new(self.store.file_bytes(&file.id).await?),
        };
        ensure!(
            upload.is_some() || hash(&[&bytes]) == file.details.digest,
            "{} changed as it was read",
            file.id
        );
        let (name, language) = (file.name.clone(), Language::current());
        let reading = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            if !is_pasted {
                return language
                    .speak(|| spreadsheet::read(&name, &bytes, Hints { day_first, decimal_comma }));
            }
            let (_, mut sheet) =
                spreadsheet::read_list(&String::from_utf8_lossy(&bytes)).ok_or(FileError::Empty)?;
            sheet.name = name;
            Ok(vec![sheet])
        });
        let sheets = reading.await?.map(|sheets| sheets.into_iter().map(Arc::new).collect());
        self.shelf.read.insert(key, sheets.clone()).await;
        Ok(sheets)
    }
}

/// One that was sent in private is open only to its owner.
fn is_open_to(file: &StoredFile, asker: &Asker) -> bool {
    let is_own = asker.is_operator() || file.asker == asker.user && asker.channel.is_none();
    file.details.origin == asker.origin && (file.details.is_shared || is_own)
}

/// The readings that `said` names, as in `day-first` or "Day first". To name both of a pair is to name neither.
fn stated(said: &str) -> Hints {
    let said = said.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).join(" ");
    let one_of = |yes, no| Some(has_word(&said, yes)).filter(|is_yes| *is_yes != has_word(&said, no));
    Hints {
        day_first: one_of("day first", "month first"),
        decimal_comma: one_of("decimal comma", "decimal point"),
    }
}

/// If the file has two readings and `said` picks one, notes that and returns true.
fn settle(file: &mut StoredFile, sheets: &Sheets, said: &str) -> bool {
    let Err(FileError::Ambiguous { options, .. }) = sheets else { return false };
    let (named, details) = (stated(said), &mut file.details);
    let is_picked = |(number, (_, hints)): &(usize, &(String, Hints))| {
        let is_named = match hints.day_first.filter(|_| details.day_first.is_none()) {
            Some(day_first) => named.day_first == Some(day_first),
            None => named.decimal_comma == Some(hints.decimal_comma == Some(true)),
        };
        said.trim() == number.to_string() || is_named
    };
    let Ok((_, &(_, hints))) = (1..).zip(options).filter(is_picked).exactly_one() else { return false };
    let is_news = (details.day_first, details.decimal_comma) != (hints.day_first, hints.decimal_comma);
    (details.day_first, details.decimal_comma) = (hints.day_first, hints.decimal_comma);
    is_news
}

/// Whether `said` has the words that end an option's label, as in "3 April (day first)".
fn names(said: &str, label: &str) -> bool {
    let words = label.rsplit('(').next().unwrap_or_default().trim_end_matches(')');
    has_word(said, words)
}

fn about(file: &StoredFile, words: &impl std::fmt::Display) -> String {
    format!("{}: {words}", file.name)
}

fn hash(parts: &[&[u8]]) -> String {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
    hash.finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
