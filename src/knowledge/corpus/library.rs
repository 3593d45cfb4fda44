//! The corpus as it now stands: its files, reloaded when edited, with the lessons from the state.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use tokio::sync::Mutex;

use super::{Corpus, CorpusError, CorpusSource, Term, files, matching};
use crate::knowledge::lesson::TaughtMetric;
use crate::knowledge::{Entry, Lesson, feedback};
use crate::store::Store;

/// Lessons are cached this long, which is how soon another process's lesson is noticed.
const LESSONS_KEPT_FOR: Duration = Duration::from_secs(1);

type Stamps = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

pub struct Library {
    folder: Option<PathBuf>,
    shelf: Mutex<Shelf>,
}

struct Shelf {
    stamps: Result<Stamps, CorpusError>,
    written: Corpus,
    lessons: Vec<Lesson>,
    lessons_read: Option<Instant>,
    whole: Arc<Corpus>,
}

impl Library {
    pub fn open(source: CorpusSource) -> Result<Self, CorpusError> {
        let (folder, stamps, written) = match source {
            CorpusSource::None => (None, Vec::new(), Corpus::default()),
            CorpusSource::Embedded(embedded) => {
                let named = embedded.iter().map(|(name, text)| (name.into(), (*text).to_owned()));
                (None, Vec::new(), files::parse(named.collect())?)
            }
            CorpusSource::Folder(folder) => {
                let (stamps, written) = (stamps(&folder)?, files::read(&folder)?);
                (Some(folder), stamps, written)
            }
        };
        let whole = Arc::default();
        let mut shelf = Shelf { stamps: Ok(stamps), written, lessons: Vec::new(), lessons_read: None, whole };
        shelf.combine();
        Ok(Self { folder, shelf: Mutex::new(shelf) })
    }

    /// Returns the corpus. It is the same `Arc` for as long as nothing changes.
    pub async fn current(&self, store: &Store, database: &str) -> Arc<Corpus> {
        let mut shelf = self.shelf.lock().await;
        if self.folder.as_ref().is_some_and(|folder| shelf.reload(folder)) {
            shelf.combine();
        }
        if shelf.lessons_read.is_none_or(|read| read.elapsed() > LESSONS_KEPT_FOR) {
            match feedback::load(store, database).await {
                Ok(lessons) if lessons == shelf.lessons => {}
                Ok(lessons) => {
                    shelf.lessons = lessons;
                    shelf.combine();
                }
                Err(error) => tracing::warn!("cannot read what was taught: {error:#}"),
            }
            shelf.lessons_read = Some(Instant::now());
        }
        shelf.whole.clone()
    }

    pub async fn lessons_changed(&self) {
        self.shelf.lock().await.lessons_read = None;
    }
}

impl Shelf {
    fn reload(&mut self, folder: &Path) -> bool {
        let now = stamps(folder);
        if now == self.stamps {
            return false;
        }
        self.stamps = now;
        files::read(folder)
            .map(|written| self.written = written)
            .inspect_err(|mistake| {
                tracing::error!("{mistake}. The last good version of the corpus stays in use")
            })
            .is_ok()
    }

    /// A lesson replaces a written entry for the same question or term, or a rule with its id.
    fn combine(&mut self) {
        let mut whole = self.written.clone();
        let (mut examples, mut terms, mut metrics) = (Vec::new(), Vec::new(), Vec::new());
        let mut facts = Vec::new();
        for lesson in &self.lessons {
            match lesson.entry.clone() {
                Entry::Example(example) => examples.push(example),
                Entry::Term(term) => terms.push(Term { is_taught: true, ..term }),
                Entry::Metric(TaughtMetric { term, definition }) => {
                    metrics.push((term.id.clone(), *definition));
                    terms.push(Term { is_taught: true, ..term });
                }
                Entry::Fact(settled) => facts.push((settled.table, settled.fact)),
                Entry::Rule(rule) => {
                    whole.rules.retain(|written| written.id != rule.id);
                    whole.rules.push(rule);
                }
            }
        }
        supersede(&mut whole.examples, examples, |example| (&example.question, &mut example.aliases));
        supersede(&mut whole.glossary, terms, |term| (&term.term, &mut term.aliases));
        whole.settle_rules();
        whole.add_settled(facts);
        // Whatever replaces a metric's term replaces the metric.
        for (_, metric) in metrics.into_iter().filter(|(id, _)| whole.glossary.iter().any(|it| it.id == *id))
        {
            whole.metrics.retain(|written| !written.is_metric_named(&metric.id));
            whole.metrics.push(metric);
        }
        whole.index_wordings();
        self.whole = Arc::new(whole);
    }
}

/// Each taught entry takes the place, and the aliases, of written ones with the same wording.
fn supersede<T>(written: &mut Vec<T>, mut taught: Vec<T>, parts: fn(&mut T) -> (&String, &mut Vec<String>)) {
    let mut by_wording: HashMap<_, _> =
        taught.iter_mut().map(parts).map(|(wording, aliases)| (matching::key(wording), aliases)).collect();
    written.retain_mut(|entry| {
        let (wording, aliases) = parts(entry);
        by_wording.get_mut(&matching::key(wording)).map(|heir| heir.append(aliases)).is_none()
    });
    written.append(&mut taught);
}

fn stamps(folder: &Path) -> Result<Stamps, CorpusError> {
    let stamp = |path: PathBuf| {
        let seen = path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        (path, seen)
    };
    Ok(files::list(folder)?.into_iter().map(stamp).collect())
}
