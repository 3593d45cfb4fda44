//! Who may be shown an answer: its asker, the channel, and those who come to it later.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use itertools::Itertools;

use super::{Service, Source};
use crate::access::{Clearance, Grant, Rights};
use crate::agent::Archive;
use crate::database::{Allowance, QueryError, QueryLog, Reader, Restriction, Session, Tag, Terms};
use crate::domain::{Answer, Ask, Asker, Basis, Progress, Question, Subject, locked};
use crate::knowledge::{Entry, Scope};
use crate::say;
use crate::sql::Refusal;
use crate::sql::policy::Rules;
use crate::store::{RowsWanted, StoredTurn};

/// The asker's rights on one database, and the channel's.
pub(super) struct Audience<'a> {
    service: &'a Service,
    pub asker: &'a Asker,
    pub rights: Rights,
    /// The channel's rights, if there is a channel and its grant has the asker's database role.
    channel: Option<Rights>,
    /// Neither reader has a policy. `own` uses the asker's database role, and `whole` the connection's.
    own: Reader,
    whole: Reader,
}

impl Service {
    pub(super) async fn audience<'a>(
        &'a self,
        source: &Source,
        asker: &'a Asker,
    ) -> Result<Audience<'a>, QueryError> {
        self.people.admit(asker).map_err(Refusal::forbidden)?;
        let grant =
            source.policy.grant_of(asker).ok_or_else(|| Refusal::worded(|| say!("refusal-no-role")))?;
        let (own, whole) = self.open(source, &grant).await?;
        let rights = source.policy.rights(grant, own.catalog(), whole.catalog()).await?;
        let of_channel = asker.channel.as_ref().and_then(|channel| source.policy.grant_of_channel(channel));
        let channel = match of_channel.filter(|grant| grant.database_role == rights.grant.database_role) {
            Some(grant) => Some(source.policy.rights(grant, own.catalog(), whole.catalog()).await?),
            None => None,
        };
        Ok(Audience { service: self, asker, rights, channel, own, whole })
    }

    /// Opens two readers with no policy: one with the grant's database role, and one with the connection's.
    pub(super) async fn open(&self, source: &Source, grant: &Grant) -> Result<(Reader, Reader), QueryError> {
        let (store, database) = (self.store.clone(), source.name.clone());
        let allowance = Some(Allowance { store, database, bytes: self.limits.daily_sample_bytes });
        let session = Session { allowance, ..Session::new(self.limits.query, self.clock.now()) };
        let whole = Reader::open_as(source.database.clone(), session.clone()).await?;
        let own = match grant.database_role.clone() {
            None => whole.clone(),
            role => Reader::open_as(source.database.clone(), Session { role, ..session }).await?,
        };
        Ok((own, whole))
    }

    /// Whether both the asker and their channel may see `turn`.
    pub(super) async fn may_see(
        &self,
        source: &Source,
        asker: &Asker,
        turn: &StoredTurn,
    ) -> Result<bool, QueryError> {
        self.people.admit(asker).map_err(Refusal::forbidden)?;
        let grants = [source.policy.grant_of(asker)].into_iter();
        let mut grants =
            grants.chain(asker.channel.iter().map(|channel| source.policy.grant_of_channel(channel)));
        let clearance = clearance_of(turn);
        // The usual case needs no catalog, and so works while the database is down.
        if grants.all(|grant| grant.is_some_and(|grant| grant.key == clearance.grant)) {
            return Ok(is_open_to(turn, asker) && self.clears_others(asker, &clearance));
        }
        let audience = self.audience(source, asker).await?;
        Ok(audience.asker_may_see(turn) && audience.channel_may_see(turn))
    }

    /// The keys of the asker's grant on `database`, and of their channel's. `None` if either has none.
    fn grant_keys(&self, database: &str, asker: &Asker) -> Option<Vec<String>> {
        let policy = &self.sources.named(database)?.policy;
        let of_channel = asker.channel.iter().map(|channel| policy.grant_of_channel(channel));
        of_channel.chain([policy.grant_of(asker)]).map(|grant| grant.map(|grant| grant.key)).collect()
    }

    /// Whether, on each other database of an answer, the asker and their channel hold a grant that it was
    /// open to. A wider grant does not do, as telling that it is wider would need that database's catalog.
    pub(super) fn clears_others(&self, asker: &Asker, clearance: &Clearance) -> bool {
        clearance.others.iter().all(|(database, keys)| {
            self.grant_keys(database, asker).is_some_and(|own| own.iter().all(|key| keys.contains(key)))
        })
    }

    /// Whether `reader`, alone, may be sent the answer with this id, which someone else asked for.
    pub async fn may_be_sent(&self, answer: &str, reader: &Asker) -> anyhow::Result<bool> {
        let turn = self.outline(answer).await?;
        let Some((source, turn)) = turn.and_then(|turn| Some((self.source_of(&turn)?, turn))) else {
            return Ok(false);
        };
        match self.audience(&source, reader).await {
            Ok(audience) => Ok(audience.asker_clears(&clearance_of(&turn))
                && !audience.quotes_hidden_rule(&source, &audience.rights, &turn.answer).await),
            Err(QueryError::Refused(_)) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Loads a turn with its rows and charts. The error is a sentence for the asker.
    pub(super) async fn stored_turn(&self, id: &str) -> Result<StoredTurn, String> {
        let stored = self.store.turn(id, RowsWanted::AllAndCharts, self.now()).await;
        let stored = stored.inspect_err(|error| tracing::error!("turn {id} cannot be read: {error:#}"));
        stored.ok().flatten().ok_or_else(|| say!("refusal-not-found"))
    }
}

impl Audience<'_> {
    /// The same audience, whose statements carry `tag`.
    pub fn tagged(self, tag: Tag) -> Self {
        Self { own: self.own.tagged(tag.clone()), whole: self.whole.tagged(tag), ..self }
    }

    pub fn reader(&self, source: &Source, terms: Terms, query_log: Arc<QueryLog>) -> Reader {
        let terms = Terms { grant: self.rights.grant.key.clone(), ..terms };
        let (rules, pii_scanner) = (self.rights.rules.clone(), source.policy.pii_scanner.clone());
        self.own.clone().under(Restriction {
            rules,
            pii_scanner,
            whole: self.whole.clone(),
            terms,
            query_log,
            attached: None,
        })
    }

    /// Whether everyone who will see the answer may see all that the asker may.
    pub fn is_even(&self) -> bool {
        self.asker.channel.is_none()
            || self.channel.as_ref().is_some_and(|channel| channel.cover(&self.rights))
    }

    fn scope<'a>(&'a self, rights: &'a Rights) -> Scope<'a> {
        let Rules { catalog: visible, unprofiled: filtered, masked, .. } = &*rights.rules;
        Scope { whole: &self.whole, visible, filtered, masked }
    }

    /// The remarks on a lesson that both the asker and their channel may read.
    pub async fn remarks_on(&self, source: &Source, entry: &Entry) -> Vec<String> {
        let knowledge = &source.agent.knowledge;
        let mut remarks = knowledge.remarks(entry, Some(self.scope(&self.rights))).await;
        if !self.is_even() {
            let Some(channel) = &self.channel else { return Vec::new() };
            let open = knowledge.remarks(entry, Some(self.scope(channel))).await;
            remarks.retain(|remark| open.contains(remark));
        }
        remarks
    }

    /// Whether a note or a finding under `answer` comes of a rule that `rights` do not show.
    pub async fn quotes_hidden_rule(&self, source: &Source, rights: &Rights, answer: &Answer) -> bool {
        let knowledge = &source.agent.knowledge;
        for result in &answer.results {
            let open = knowledge.rules_for(self.scope(rights), &result.query).await;
            let all = knowledge.rules_for(&self.whole, &result.query).await;
            let breaks_a_fact = result.findings.iter().any(|finding| finding.basis() == Basis::Confirmed);
            let is_quoted = |wording: &str| result.notes.iter().any(|note| note.contains(wording));
            let mut hidden = all.iter().filter(|rule| open.iter().all(|it| it.tag != rule.tag));
            if hidden.any(|rule| is_quoted(&rule.wording) || rule.has_facts && breaks_a_fact) {
                return true;
            }
        }
        false
    }

    /// Whether `answer` quotes a rule that is hidden from the channel, or the model's own words repeat something
    /// that its prompt had, and a prompt for the channel would not. `reader` is the asker's.
    pub async fn is_given_away_by(
        &self,
        source: &Source,
        question: &Question,
        reader: &Reader,
        answer: &Answer,
    ) -> bool {
        let Some(channel) = &self.channel else { return false };
        self.gives_away(source, question, reader.into(), channel, answer).await
    }

    pub fn own_scope(&self) -> Scope<'_> {
        self.scope(&self.rights)
    }

    /// The same for anyone with `rights`, where the answer's prompt was made from `seen`.
    pub async fn gives_away(
        &self,
        source: &Source,
        question: &Question,
        seen: Scope<'_>,
        rights: &Rights,
        answer: &Answer,
    ) -> bool {
        if self.quotes_hidden_rule(source, rights, answer).await {
            return true;
        }
        let (Ask::Question(asked)
        | Ask::Report(asked)
        | Ask::Schedule { subject: Subject::Topic(asked), .. }) = &question.ask
        else {
            return false;
        };
        let words = |text: &str| -> HashSet<String> {
            let plain = text.to_lowercase().replace(',', "");
            plain
                .split(|letter: char| !letter.is_alphanumeric())
                .filter(|word| word.len() > 2)
                .map(Into::into)
                .collect()
        };
        let prompt = async |scope: Scope<'_>| {
            let recall = source.agent.knowledge.recall(scope, asked, &[], &Progress::default()).await;
            words(&format!("{} {} {asked}", recall.prefix, recall.recalled))
        };
        let open = prompt(self.scope(rights)).await;
        let private = &prompt(seen).await - &open;
        let written = answer.queries().map(|it| {
            format!(
                "{} {} {} {} {} {:?}",
                it.title, it.template, it.assumption, it.other_reading, it.sql, it.chart
            )
        });
        let prose = [answer.kind.title(), answer.comment.as_deref(), Some(&answer.text)]
            .into_iter()
            .flatten()
            .map(String::from);
        let lessons = answer.teaching.iter().flat_map(|it| it.remarks.iter().chain([&it.wording]).cloned());
        written.chain(prose).chain(lessons).any(|text| !words(&text).is_disjoint(&private))
    }

    fn asker_clears(&self, clearance: &Clearance) -> bool {
        self.rights.clear(clearance) && self.service.clears_others(self.asker, clearance)
    }

    pub fn channel_clears(&self, clearance: &Clearance) -> bool {
        self.asker.channel.is_none() || self.channel.as_ref().is_some_and(|channel| channel.clear(clearance))
    }

    pub fn asker_may_see(&self, turn: &StoredTurn) -> bool {
        is_open_to(turn, self.asker) && (self.heard_here(turn) || self.asker_clears(&clearance_of(turn)))
    }

    pub fn channel_may_see(&self, turn: &StoredTurn) -> bool {
        self.heard_here(turn) || self.channel_clears(&clearance_of(turn))
    }

    /// Whether the turn has no results and was already shown openly in this channel.
    fn heard_here(&self, StoredTurn { question, answer, .. }: &StoredTurn) -> bool {
        let is_here = question.asker.channel.is_some() && question.asker.channel == self.asker.channel;
        is_here && answer.private_to.is_none() && answer.results.is_empty()
    }

    /// `reader` is the turn's, with what was attached to it.
    pub fn clearance_for(
        &self,
        answer: &Answer,
        reader: &Reader,
        query_log: &QueryLog,
        built_on: &[Clearance],
    ) -> Clearance {
        let has_own_words = answer.results.iter().any(|result| result.failed)
            || answer.results.is_empty() && answer.approval.is_none();
        let earlier = built_on.iter().map(|clearance| clearance.reads.clone());
        let parts: Option<Vec<_>> = earlier.chain([(!has_own_words).then(|| query_log.reads())]).collect();
        let attached = reader.attached().into_iter().flat_map(|attached| &attached.others);
        let others = attached.map(|other| {
            (other.name.clone(), self.service.grant_keys(&other.name, self.asker).unwrap_or_default())
        });
        let inherited = built_on.iter().flat_map(|clearance| clearance.others.clone());
        let grant = &self.rights.grant;
        Clearance {
            grant: grant.key.clone(),
            database_role: grant.database_role.clone(),
            reads: parts.map(|parts| parts.into_iter().flatten().collect()),
            others: others.chain(inherited).unique().collect(),
            had_files: Some(reader.has_files()),
        }
    }
}

/// Whether `asker` may reach the turn. One asked or answered in private is open only to its owner.
pub(super) fn is_open_to(StoredTurn { question, answer, .. }: &StoredTurn, asker: &Asker) -> bool {
    let is_shared = question.asker.channel.is_some() && answer.private_to.is_none();
    question.asker.origin == asker.origin && (is_shared || question.asker.user == asker.user)
}

/// The turn's stored clearance. If it cannot be parsed, the default lets nobody in.
pub(super) fn clearance_of(turn: &StoredTurn) -> Clearance {
    serde_json::from_str(&turn.clearance).unwrap_or_default()
}

/// The stored turns that one asker may build on.
pub(super) struct Records<'a> {
    pub service: &'a Service,
    pub audience: &'a Audience<'a>,
    /// The clearance of each turn that was handed to the agent.
    pub lent: Mutex<Vec<Clearance>>,
    /// Whether only the turns' queries are wanted, to run again under the asker's own rights.
    pub for_rerun: bool,
}

#[async_trait]
impl Archive for Records<'_> {
    async fn turn(&self, id: &str) -> Result<StoredTurn, String> {
        let stored = self.service.stored_turn(id).await?;
        if self.for_rerun && stored.answer.private_to.is_none() && is_open_to(&stored, self.audience.asker) {
            return Ok(stored);
        }
        if !self.audience.asker_may_see(&stored) {
            return Err(say!("refusal-not-yours"));
        }
        locked(&self.lent).push(clearance_of(&stored));
        Ok(stored)
    }
}
