//! The report on usage, for admins. It quotes only what people typed, and that without its figures.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::Service;
use crate::domain::{Asker, Decision, Form, Outcome, Record};
use crate::render::text_table::{one_line, shorten};
use crate::store::usage::{Disliked, person_key, question_key};
use crate::usage::{
    Counter, Counts, Entry, Figures, Group, Item, MAX_LISTED, Period, Person, Report, Topic, Unanswered,
    topics,
};

/// What somebody typed is held against this many of the answers that they had been given.
const ANSWERS_RECALLED: u32 = 20;
const MAX_QUESTION_LENGTH: usize = 300;
const MAX_NAME_LENGTH: usize = 80;
const MAX_EXAMPLES: usize = 3;
const SQL: &str = "(SQL)";
const ACTION: &str = "(a button, command or scheduled run)";
const GONE: &str = "(no longer kept)";

/// The entries that the lists quote, by person and time, and by wording.
type Records = HashMap<Entry, Record>;

impl Service {
    /// `None` unless `asker` is an admin.
    pub async fn usage(&self, asker: &Asker, period: Period) -> Result<Option<Report>> {
        if !self.is_admin(asker) {
            return Ok(None);
        }
        self.index_log().await;
        let mut counter = Counter::new(period);
        self.store.visit_marks(counter.times(), |mark| counter.add(mark)).await?;
        let counts = tokio::task::spawn_blocking(|| counter.finish()).await?;
        let records = &self.records_of(&counts).await?;
        let mut disliked = self.store.disliked(period.first, period.last).await?;
        let rated_down = disliked.iter().map(|it| it.count).sum();
        disliked.truncate(MAX_LISTED);
        Ok(Some(Report {
            rated_down,
            sample_bytes: self.store.sample_bytes(period.first, period.last).await?,
            commonest_questions: self.items(&counts.commonest, records, period, |_| None).await?,
            declined_questions: self.items(&counts.declined, records, period, |_| None).await?,
            refused_questions: self.items(&counts.refused, records, period, |it| Some(cause(it))).await?,
            failed_questions: self.items(&counts.failed, records, period, |it| Some(cause(it))).await?,
            corrected_questions: self.corrected(&counts.corrections, records, period).await?,
            rated_down_questions: self.rated_down(disliked).await?,
            to_define: self.things_to_define(&counts, records).await?,
            people: counts
                .people
                .into_iter()
                .filter_map(|(entry, it)| Some(named(it, records.get(&entry)?)))
                .collect(),
            ..counts.report
        }))
    }

    /// Brings the index of the audit log up to date, so that the next report need not.
    pub async fn index_log(&self) {
        self.store.index_log().await;
    }

    async fn records_of(&self, counts: &Counts) -> Result<Records> {
        let Counts { commonest, declined, refused, failed, corrections, unanswered, answered, .. } = counts;
        let groups = [commonest, declined, refused, failed, corrections, unanswered, answered];
        let entries = groups.into_iter().flatten().map(|group| group.latest);
        let mut wanted: HashSet<Entry> =
            entries.chain(counts.people.iter().map(|(entry, _)| *entry)).collect();
        let (times, mut records) = (wanted.iter().map(|entry| entry.at).collect_vec(), Records::new());
        let visit = |mut record: Record| {
            let mut entry =
                Entry { question: question_key(&record), person: person_key(&record), at: record.at };
            // An older entry does not say that it is SQL, which only its turn told the index.
            if record.milliseconds.is_none() && !wanted.contains(&entry) {
                record.form = Form::Sql;
                entry.question = question_key(&record);
            }
            if wanted.remove(&entry) {
                records.insert(entry, record);
            }
            !wanted.is_empty()
        };
        self.store.visit_records(&times, visit).await?;
        Ok(records)
    }

    /// The figures that `user` had been shown by the time `at`, as far as they bear on `text`.
    pub(super) async fn figures(&self, text: &str, user: &str, at: i64, but: &str) -> Result<Figures> {
        // The answers of that time are gone, so nothing says which numbers are harmless.
        let is_forgotten = at < self.now() - i64::from(self.retention.history_days.get()) * 24 * 3600;
        if is_forgotten || !Figures::bear_on(text) {
            return Ok(Figures::default());
        }
        let shown = self.store.shown_to(user, at, ANSWERS_RECALLED + 1).await?;
        Ok(Figures::of(shown.iter().filter(|it| it.question.id != but)))
    }

    /// `text`, from the turn with the id `turn`, as it may be shown.
    async fn quote(&self, text: &str, form: Form, user: &str, at: i64, turn: &str) -> Result<String> {
        Ok(match form {
            Form::Sql => SQL.into(),
            // Nobody typed it. A scheduled run's is the model's title, which may name what an answer held.
            Form::Action => ACTION.into(),
            Form::Words => {
                shorten(self.figures(text, user, at, turn).await?.mask(text).trim(), MAX_QUESTION_LENGTH)
            }
        })
    }

    async fn quote_record(&self, record: &Record) -> Result<String> {
        if matches!(record.decision, Decision::Approved | Decision::Rejected) {
            return Ok("(held queries)".into());
        }
        let mut form = record.form;
        // An older entry does not say its form. A scheduled run is neither charged nor needs a model.
        if record.milliseconds.is_none() && form == Form::Words {
            let may_be_scheduled =
                !record.charged && record.usage.model_calls == 0 && record.decision != Decision::OverBudget;
            match self.outline(&record.turn).await? {
                Some(turn) => form = Form::of(&turn.question.ask),
                None if may_be_scheduled => return Ok(GONE.into()),
                None => {}
            }
        }
        self.quote(&record.question, form, &record.user, record.at, &record.turn).await
    }

    /// The question of a stored turn. The model's `title` for it may name what the answer held, and so stands
    /// in only if a whole channel saw that.
    async fn quote_turn(&self, id: &str, title: Option<&str>) -> Result<Option<String>> {
        let Some((turn, (user, at))) = self.outline(id).await?.zip(self.store.asked_by(id).await?) else {
            return Ok(None);
        };
        let is_open = turn.question.asker.channel.is_some() && turn.answer.private_to.is_none();
        let (typed, form) = (turn.question.ask.text(), Form::of(&turn.question.ask));
        let title = title.filter(|title| is_open && !title.is_empty() && form != Form::Sql);
        let (text, form) = title.map_or((&*typed, form), |title| (title, Form::Words));
        self.quote(text, form, &user, at, id).await.map(Some)
    }

    async fn items(
        &self,
        groups: &[Group],
        records: &Records,
        period: Period,
        note: fn(&Record) -> Option<&'static str>,
    ) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for (group, record) in with_records(groups, records) {
            items.push(Item {
                question: self.quote_record(record).await?,
                count: group.count,
                people: group.people.len() as u64,
                last: period.day_of(record.at).to_string(),
                turn: record.turn.clone(),
                note: note(record).map(Into::into),
            });
        }
        Ok(items)
    }

    /// Each correction, under the question whose answer it corrected.
    async fn corrected(&self, groups: &[Group], records: &Records, period: Period) -> Result<Vec<Item>> {
        let mut items = self.items(groups, records, period, |_| None).await?;
        for item in &mut items {
            let earlier = match self.store.turn_before(&item.turn).await? {
                Some(id) => self.quote_turn(&id, None).await?,
                None => None,
            };
            item.note = Some(std::mem::replace(&mut item.question, earlier.unwrap_or_else(|| GONE.into())));
        }
        Ok(items)
    }

    async fn rated_down(&self, disliked: Vec<Disliked>) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for Disliked { title, count, people, mut turn, last } in disliked {
            let mut question = self.quote_turn(&turn, Some(&title)).await?;
            // A section's rating has the section's number after the turn's id.
            if let (None, Some(end)) = (&question, turn.rfind('-')) {
                turn.truncate(end);
                question = self.quote_turn(&turn, Some(&title)).await?;
            }
            let question = question.unwrap_or_else(|| GONE.into());
            items.push(Item { question, count, people, last: last.to_string(), turn, note: None });
        }
        Ok(items)
    }

    async fn things_to_define(&self, counts: &Counts, records: &Records) -> Result<Vec<Topic>> {
        let groups = with_records(&counts.unanswered, records);
        let replies =
            self.store.replies(&groups.iter().map(|(_, record)| &*record.turn).collect_vec()).await?;
        // A term is quoted from its question, so it is found where nothing could be a figure or a string.
        let bare = groups.iter().map(|(_, record)| Figures::default().mask(&record.question)).collect_vec();
        let mut open = Vec::new();
        for ((group, record), question) in groups.iter().zip(&bare) {
            let reply = replies.get(&record.turn).filter(|_| record.decision != Decision::Failed);
            open.push(Unanswered { question, reply: reply.map_or("", |it| it), count: group.count });
        }
        let answered =
            with_records(&counts.answered, records).into_iter().map(|it| &*it.1.question).collect_vec();
        let mut found = Vec::new();
        for (term, places) in topics(&open, &answered, MAX_LISTED) {
            let mut examples = Vec::new();
            for place in places.iter().take(MAX_EXAMPLES) {
                examples.push(self.quote_record(groups[*place].1).await?);
            }
            let count = places.iter().map(|place| groups[*place].0.count).sum();
            let people = places.iter().flat_map(|place| &groups[*place].0.people).unique().count() as u64;
            found.push(Topic { term: shorten(&term, MAX_NAME_LENGTH), count, people, examples });
        }
        Ok(found)
    }
}

/// An entry that was erased since it was counted is left out.
fn with_records<'a>(groups: &'a [Group], records: &'a Records) -> Vec<(&'a Group, &'a Record)> {
    groups.iter().filter_map(|group| Some((group, records.get(&group.latest)?))).collect()
}

fn named(person: Person, record: &Record) -> Person {
    Person {
        name: display_name(record),
        id: one_line(&record.user),
        origin: record.origin.name().into(),
        ..person
    }
}

pub(super) fn display_name(record: &Record) -> String {
    let name = record.name.as_ref().filter(|name| !name.trim().is_empty()).unwrap_or(&record.user);
    shorten(&one_line(name), MAX_NAME_LENGTH)
}

/// Why a turn was refused or failed. The reason that its asker got can quote the data, so this is not it.
fn cause(record: &Record) -> &'static str {
    match (record.counted_as(), record.queries.last().map(|query| query.outcome)) {
        (Decision::NotAdmitted, _) => "The asker is not served there",
        (Decision::OverBudget, _) => "Over budget",
        (Decision::Rejected, _) => "An approver said no",
        (_, Some(Outcome::Refused)) => "The guard or the policy refused its query",
        (_, Some(Outcome::Failed)) => "Its query failed",
        (_, Some(Outcome::Stopped)) => "Its query was stopped",
        (Decision::Failed, None) => {
            "No query was written: the model, the database or the set-up was at fault"
        }
        (Decision::Failed, _) => "It failed after a query had run",
        _ => "Not something that Tally does, or that the asker may see",
    }
}
