//! Puts a conversation's files, and any other database that a question needs, beside the turn's own.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use itertools::Itertools;

use super::Source;
use super::files::ReadFile;
use super::run::Run;
use crate::database::{FileTable, LookUpCap, OtherDatabase, Reader, Terms, plain_name};
use crate::domain::{
    Answer, Ask, Catalog, ColumnDef, Progress, Table, TableDef, has_word, name_words, singular,
};
use crate::say;
use crate::store::StoredTurn;

/// A database that the question does not name may hold it up this long.
const PATIENCE: Duration = Duration::from_secs(1);

impl Run<'_> {
    /// Also returns a line on each file that is new.
    pub(super) async fn attach(&self, reader: Reader, history: &[StoredTurn]) -> (Reader, Vec<String>) {
        let &Self { service, source, question, brought, .. } = self;
        let Some(own) = reader.restriction() else { return (reader, Vec::new()) };
        let (mut files, mut lines) = (Vec::<FileTable>::new(), brought.notes.clone());
        let grant = source.policy.grant_of(&question.asker).unwrap_or_else(|| source.policy.unconfined());
        let is_protected =
            |table: &TableDef, column: &ColumnDef| source.policy.protects(&grant, table, column);
        for ReadFile { stored, sheets, is_new } in &brought.files {
            for (number, sheet) in sheets.iter().enumerate() {
                let is_free = |name: &String| {
                    own.whole.catalog().named(name).next().is_none()
                        && files.iter().all(|file| file.sheet.name != *name)
                };
                let others = (2..).map(|number| format!("{}_{number}", sheet.name));
                let mut names =
                    [sheet.name.clone(), format!("{}_file", sheet.name)].into_iter().chain(others);
                let mut sheet = sheet.clone();
                if let Some(name) = names.find(is_free).filter(|name| *name != sheet.name) {
                    Arc::make_mut(&mut sheet).name = name;
                }
                lines.extend(is_new.then(|| sheet.summary()));
                let id = format!("{} {number}", stored.details.digest);
                files.push(FileTable::new(id, stored.name.clone(), sheet, reader.dialect(), is_protected));
            }
        }
        let sources = service.sources.all().iter().filter(|other| other.name != source.name);
        let others =
            join_all(sources.map(|other| self.other(other, own.whole.catalog(), &own.terms, history)));
        let mut others = others.await.into_iter().flatten().collect_vec();
        // SQL that names another database may well name its own too.
        if matches!(question.ask.without_forecast(), Ask::Sql { .. } | Ask::Rerun { .. } | Ask::Replay { .. })
            && !others.is_empty()
        {
            others.extend(self.other(source, own.whole.catalog(), &own.terms, history).await);
        }
        let (store, person) = (service.store.clone(), service.person(&question.asker));
        let cap = LookUpCap { store, person, values: service.limits.masked_look_ups };
        (reader.beside(files, others, cap), lines)
    }

    /// `other`, if the turn needs it, and the asker and everyone present may read it alike.
    async fn other(
        &self,
        other: &Source,
        own: &Catalog,
        terms: &Terms,
        history: &[StoredTurn],
    ) -> Option<OtherDatabase> {
        let &Self { service, question, entry, .. } = self;
        let asked = match &question.ask {
            Ask::Question(text) | Ask::Report(text) => Some(text.as_str()),
            _ => None,
        };
        let prefix = format!("{}.", plain_name(&other.name));
        let is_named = self.settled_sql(history).await.to_lowercase().contains(&prefix)
            || asked.is_some_and(|text| has_word(text, &other.name));
        if !is_named && (asked.is_none() || !other.database.has_free_catalog().await) {
            return None;
        }
        let opening = async {
            service.check_once(other).await.ok()?.ok()?;
            service.audience(other, &question.asker).await.ok().filter(|audience| audience.is_even())
        };
        let patience = if is_named { service.limits.query.time } else { PATIENCE };
        let audience = tokio::time::timeout(patience, opening).await.ok()??.tagged(entry.tag());
        let words = name_words(asked.unwrap_or_default()).iter().map(|word| singular(word)).collect_vec();
        let is_meant = |table: &TableDef| {
            own.named(&table.name).next().is_none()
                && name_words(&table.name).iter().all(|word| words.contains(&singular(word)))
        };
        // Its rows would reach the model in this database's results.
        let is_shy = !other.policy.settings.send_values && !terms.withholds_values;
        if is_shy || !is_named && !audience.rights.rules.catalog.tables().iter().any(is_meant) {
            return None;
        }
        let hold = other.policy.hold().filter(|_| !question.asker.is_operator());
        let terms = Terms { typed: terms.typed.clone(), hold, ..service.terms(other, &question.asker) };
        let reader = audience.reader(other, terms, Arc::default());
        let mut description = String::new();
        if let Some(text) = asked {
            let recall = other.agent.knowledge.recall(&reader, text, &[], &Progress::default()).await;
            description = format!("{}{}", recall.prefix, recall.recalled);
        }
        Some(OtherDatabase::new(&other.name, reader, description, own))
    }

    /// The SQL that the turn is to run, or may build on.
    async fn settled_sql(&self, history: &[StoredTurn]) -> String {
        let of_answer = |answer: &Answer| answer.results.iter().map(|result| &result.query.sql).join("\n");
        match self.question.ask.without_forecast() {
            Ask::Sql { sql, .. } => sql.clone(),
            Ask::Replay { queries, .. } => queries.iter().map(|query| &query.sql).join("\n"),
            Ask::Rerun { answer } => {
                let earlier = self.service.outline(answer).await.ok().flatten();
                earlier.map(|turn| of_answer(&turn.answer)).unwrap_or_default()
            }
            _ => history.iter().map(|turn| of_answer(&turn.answer)).join("\n"),
        }
    }

    /// Whether a file has come with no question.
    pub(super) fn is_only_a_file(&self) -> bool {
        let is_blank = matches!(&self.question.ask, Ask::Question(text) if text.trim().is_empty());
        (is_blank || self.question.ask == Ask::Help) && self.brought.files.iter().any(|file| file.is_new)
    }

    /// Notes which files `answer` rests on, and keeps those for as long as its rows.
    pub(super) async fn note_files(&self, reader: &Reader, answer: &mut Answer) {
        let Some(attached) = reader.attached() else { return };
        // Stored rows that are shown again have not been through this turn's reader.
        for result in &answer.results {
            attached.finish(&result.query.sql, &mut Table::head(&result.table, 100), false);
        }
        answer.is_withheld |= attached.has_shown_private();
        let held = answer.approval.iter().flat_map(|approval| &approval.queries);
        let repeated = answer.repeat.iter().flat_map(|repeat| &repeat.routine.queries);
        let queries = answer.results.iter().map(|result| &result.query).chain(held).chain(repeated);
        let read = queries.flat_map(|query| attached.files_read_by(&query.sql));
        answer.files = read.map(|file| file.file.clone()).unique().collect();
        if !answer.files.is_empty() && answer.repeat.take().is_some() {
            *answer = Answer { files: answer.files.clone(), ..Answer::refused(say!("files-no-schedule")) };
        }
        for file in self.brought.files.iter().filter(|file| answer.files.contains(&file.stored.name)) {
            if let Err(error) = self.service.store.renew_file(&file.stored, self.service.rows_expire()).await
            {
                tracing::warn!("a file will expire before the rows that came of it: {error:#}");
            }
        }
    }
}
