//! The subcommands of `tally learn`, which manage what people have taught.

use anyhow::{Result, ensure};
use chrono::TimeDelta;
use itertools::Itertools;
use serde_json::json;

use super::learn::{Printed, joined};
use crate::domain::Asker;
use crate::knowledge::{Entry, Export, Lesson, Rule};
use crate::service::{Pending, Ruling, Service};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what was taught, the proposals that wait, and rated turns
    List,
    /// Add a definition to the glossary, kept in the state
    Teach { term: String, definition: String },
    /// Add a rule in your own words, kept in the state
    Rule {
        wording: String,
        /// A table that it bears on. With none, it bears on every query
        #[arg(long = "table", value_name = "TABLE")]
        tables: Vec<String>,
    },
    /// Put a proposal in force
    Approve { id: String },
    /// Put a proposal in force, in other words
    Edit { id: String, wording: String },
    /// Turn a proposal down
    Reject { id: String },
    /// Remove a lesson, or a turn's ratings
    Remove { id: String },
    /// Print the disliked answers, and the suspicions that keep coming up
    Digest {
        #[arg(long, default_value_t = 7)]
        days: u16,
    },
    /// Print what was taught as corpus YAML, or the disliked turns as evaluation cases
    Export {
        #[arg(value_enum)]
        what: Export,
    },
}

pub async fn manage(command: &Command, service: &Service) -> Result<Printed> {
    let (knowledge, operator) = (service.admin().knowledge(), Asker::operator());
    let keep = async |entry: Entry| -> Result<Printed> {
        let remarks = knowledge.remarks(&entry, None).await;
        let id = knowledge.keep(&entry, operator.origin.name()).await?;
        Ok((json!({"id": id, "remarks": remarks}), format!("Stored as {id}.\n{}", joined(&remarks))))
    };
    let settle = async |id: &str, ruling: Ruling| -> Result<Printed> {
        let settled = service.settle(&operator, id, &ruling).await??;
        let lines = settled.text.lines().map(String::from).collect_vec();
        Ok((json!({"proposal": id, "id": settled.kept.as_ref().map(Entry::id)}), joined(&lines)))
    };
    match command {
        Command::List => list(service).await,
        Command::Teach { term, definition } => keep(Entry::term(term, definition)?).await,
        Command::Rule { wording, tables } => {
            if !tables.is_empty() {
                let reader = service.admin().reader().await?;
                let unknown = tables.iter().filter(|name| reader.catalog().table(name).is_none()).join(", ");
                ensure!(unknown.is_empty(), "the database has no table {unknown}");
            }
            keep(Entry::Rule(Rule { tables: tables.clone(), ..Rule::new(wording)? })).await
        }
        Command::Approve { id } => settle(id, Ruling::Approve).await,
        Command::Edit { id, wording } => settle(id, Ruling::Edit(wording.clone())).await,
        Command::Reject { id } => settle(id, Ruling::Reject).await,
        Command::Remove { id } => {
            ensure!(knowledge.forget(id).await?, "nothing has the id {id}. See `tally learn list`");
            Ok((json!({"removed": id}), format!("Removed {id}.")))
        }
        Command::Digest { days } => {
            let end = service.clock().now().date_naive() + TimeDelta::days(1);
            let review = service.review(&operator, end - TimeDelta::days((*days).into())..end).await??;
            let text = Some(review.paragraphs().join("\n\n")).filter(|text| !text.is_empty());
            Ok((
                json!(review),
                text.unwrap_or_else(|| "No answer was disliked, and no suspicion recurred.".into()),
            ))
        }
        Command::Export { what } => {
            let entries = knowledge.export(*what).await?;
            // `[]` would spoil a file that this is appended to.
            let yaml = if entries.is_empty() { String::new() } else { serde_saphyr::to_string(&entries)? };
            Ok((entries.into(), yaml))
        }
    }
}

async fn list(service: &Service) -> Result<Printed> {
    let knowledge = service.admin().knowledge();
    let (lessons, ratings) = (knowledge.lessons().await?, knowledge.ratings().await?);
    let (rules, conflicts) = (knowledge.rules().await, knowledge.conflicts().await);
    let proposals = service.proposals(&Asker::operator()).await??;
    let taught = lessons.iter().flat_map(|Lesson { id, by, entry }| {
        let verb = if matches!(entry, Entry::Example(_)) { "approved" } else { "taught" };
        let heir = rules.iter().find(|rule| rule.replaces.contains(id)).map(|rule| &rule.id);
        let heir = heir.or_else(|| Some(&lessons.iter().find(|it| it.entry.replaces().contains(id))?.id));
        let fate = heir.map(|heir| format!(", replaced by {heir}")).unwrap_or_default();
        let line = format!("{id}  {} ({verb} by {by}{fate})", entry.wording());
        [line].into_iter().chain(entry.enforced().map(|it| format!("  {it}")))
    });
    let written = rules.iter().filter(|rule| !lessons.iter().any(|lesson| lesson.id == rule.id));
    let written = written.map(|rule| format!("{}  {} (in rules.yaml)", rule.id, rule.rule));
    let waiting = proposals.iter().flat_map(|Pending { proposal, wording, remarks, .. }| {
        let line = format!("{}  {wording} (proposed by {}, waiting for approval)", proposal.id, proposal.by);
        [line].into_iter().chain(remarks.iter().map(|it| format!("  {it}")))
    });
    let rated = ratings.iter().map(|rating| {
        format!(
            "{}  {} {} ({})",
            rating.turn,
            if rating.good { "👍" } else { "👎" },
            rating.question,
            rating.by
        )
    });
    let doubts = conflicts.iter().map(|conflict| format!("Conflict: {conflict}."));
    let lines = taught.chain(written).chain(waiting).chain(rated).chain(doubts).collect_vec();
    let text = if lines.is_empty() { "Nothing has been taught or rated.".into() } else { joined(&lines) };
    let listed = json!({
        "lessons": lessons, "rules": rules, "proposals": proposals, "ratings": ratings, "conflicts": conflicts,
    });
    Ok((listed, text))
}
