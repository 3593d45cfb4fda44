//! What waits for a curator: people's proposals, and Tally's own suspicions about the data.

use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use itertools::Itertools;

use super::usage::display_name;
use super::{Admin, Pending, Ruling, Service};
use crate::database::Reader;
use crate::domain::{Asker, Record};
use crate::knowledge::Scope;
use crate::render::text_table::one_line;
use crate::usage::{Kind, Queue, Settlement, Waiting};

const MAX_OF_A_KIND: usize = 30;
/// The rest of the queue is not held up for longer by a database that does not answer.
const SCHEMA_WAIT: Duration = Duration::from_secs(10);

impl Service {
    /// `None` unless `asker` is an admin.
    pub async fn queue(&self, asker: &Asker) -> Result<Option<Queue>> {
        if !self.is_admin(asker) {
            return Ok(None);
        }
        let mut queue = Queue { may_settle: self.people.is_curator(asker), ..Queue::default() };
        let readers = self.readers(asker).await;
        let pending = pending_for(asker, &readers).await?;
        queue.more = pending.len().saturating_sub(MAX_OF_A_KIND) as u64;
        for proposal in pending.into_iter().take(MAX_OF_A_KIND) {
            queue.proposals.push(self.as_waiting(proposal).await?);
        }
        for (admin, reader) in &readers {
            let database = &admin.source.name;
            let Some(reader) = reader else {
                let missing = if asker.is_operator() { "suspicions" } else { "proposals and suspicions" };
                queue.notes.push(format!("The {missing} about {database} could not be read."));
                continue;
            };
            let found = admin.knowledge().suspicions(reader).await;
            queue.suspicions.extend(found.iter().map(|suspicion| Waiting {
                id: suspicion.id.clone(),
                database: database.clone(),
                wording: one_line(&suspicion.claim()),
                remarks: suspicion.evidence().map(one_line).into_iter().collect(),
                by: None,
                is_masked: false,
            }));
        }
        queue.more += queue.suspicions.len().saturating_sub(MAX_OF_A_KIND) as u64;
        queue.suspicions.truncate(MAX_OF_A_KIND);
        Ok(Some(queue))
    }

    /// Approves or rejects a proposal, or confirms or dismisses a suspicion. `None` if no such thing waits
    /// for `asker`, who must be a curator. The outcome quotes nothing, as a lesson's id is made of its words.
    pub async fn settle_waiting(
        &self,
        asker: &Asker,
        id: &str,
        approved: bool,
    ) -> Result<Option<Settlement>> {
        if self.requires_curator(asker).is_err() {
            return Ok(None);
        }
        let settlement = |kind| Some(Settlement { id: id.to_owned(), kind, approved });
        let readers = self.readers(asker).await;
        if pending_for(asker, &readers).await?.iter().any(|it| it.proposal.id == id) {
            let ruling = if approved { Ruling::Approve } else { Ruling::Reject };
            return Ok(self.settle(asker, id, &ruling).await?.ok().and(settlement(Kind::Proposal)));
        }
        for (admin, reader) in &readers {
            let Some(reader) = reader else { continue };
            let found = admin.knowledge().suspicions(reader).await;
            if let Some(suspicion) = found.into_iter().find(|it| it.id == id) {
                admin.knowledge().keep(&suspicion.settled(approved), self.name_of(asker)).await?;
                return Ok(settlement(Kind::Suspicion));
            }
        }
        Ok(None)
    }

    /// Each database on which `asker` has a role, with their reader unless it cannot be opened.
    async fn readers(&self, asker: &Asker) -> Vec<(Admin<'_>, Option<Reader>)> {
        let mut reading = Vec::new();
        for admin in
            self.admin_of_each().filter(|it| it.source.policy.grant_of(asker).is_some()).collect_vec()
        {
            reading.push(async move {
                let reader = tokio::time::timeout(SCHEMA_WAIT, admin.reader_as(asker)).await;
                (admin, reader.ok().and_then(Result::ok))
            });
        }
        join_all(reading).await
    }

    async fn as_waiting(&self, Pending { proposal, database, wording, remarks }: Pending) -> Result<Waiting> {
        let whole = format!("{wording} {}", remarks.join(" "));
        let figures = self.figures(&whole, &proposal.by, proposal.at, "").await?;
        let mut by = one_line(&proposal.by);
        let times = self.store.times_asked(&proposal.by).await?;
        let visit = |record: Record| {
            let is_theirs =
                record.user == proposal.by && record.origin == proposal.origin && record.name.is_some();
            if is_theirs {
                by = display_name(&record);
            }
            !is_theirs
        };
        self.store.visit_records(&times, visit).await?;
        Ok(Waiting {
            id: proposal.id,
            database,
            wording: figures.mask(&wording),
            remarks: remarks.iter().map(|remark| figures.mask(remark)).collect(),
            by: Some(by),
            is_masked: figures.mask(&whole) != one_line(&whole),
        })
    }
}

/// The proposals that `asker` may see, with remarks that quote nothing else.
async fn pending_for(asker: &Asker, readers: &[(Admin<'_>, Option<Reader>)]) -> Result<Vec<Pending>> {
    let mut all: Vec<Pending> = Vec::new();
    for (admin, reader) in readers {
        // Without a schema, nothing says what is hidden. Nothing is from the operator.
        let scope = match reader {
            _ if asker.is_operator() => None,
            Some(reader) => Some(Scope::from(reader)),
            None => continue,
        };
        for proposal in admin.knowledge().proposals().await? {
            // Two sources can share their lessons.
            let is_new = all.iter().all(|it| it.proposal.id != proposal.id);
            if is_new && scope.is_none_or(|scope| scope.shows_lesson(&proposal.entry)) {
                let remarks = admin.knowledge().remarks(&proposal.entry, scope).await;
                let (wording, database) = (proposal.entry.wording(), admin.source.name.clone());
                all.push(Pending { proposal, database, wording, remarks });
            }
        }
    }
    Ok(all)
}
