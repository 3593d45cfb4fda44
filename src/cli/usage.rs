//! `tally usage`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use comfy_table::{CellAlignment, presets};
use itertools::Itertools;
use serde_json::json;

use crate::app;
use crate::config::{Config, ConfigError};
use crate::domain::Asker;
use crate::render::number::{bytes, count};
use crate::render::text_table::one_line;
use crate::usage::{Item, Kind, Latency, Outcomes, Person, Queue, Report, Topic, Waiting, Wanted};

const MAX_PEOPLE_PRINTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    ruling: Option<Ruling>,
    #[command(flatten)]
    period: Wanted,
}

#[derive(clap::Subcommand)]
enum Ruling {
    /// Put a proposal in force, or confirm a suspicion
    #[command(visible_alias = "confirm")]
    Approve { id: String },
    /// Turn a proposal down, or dismiss a suspicion
    #[command(visible_alias = "dismiss")]
    Reject { id: String },
}

pub async fn run(args: Args, config: Config) -> Result<ExitCode> {
    let text = match &args.ruling {
        Some(Ruling::Approve { id }) => settle(id, true, &config).await?,
        Some(Ruling::Reject { id }) => settle(id, false, &config).await?,
        None => report(&args.period, &config).await?,
    };
    writeln!(std::io::stdout(), "{text}")?;
    Ok(ExitCode::SUCCESS)
}

async fn settle(id: &str, approved: bool, config: &Config) -> Result<String> {
    let service = app::service_for_teaching(config).await?;
    let settled = service.settle_waiting(&Asker::operator(), id, approved).await?;
    let settled = settled.with_context(|| format!("nothing waits as {}. See `tally usage`", one_line(id)))?;
    let undoing = format!("To undo that, run: tally learn remove {id}");
    Ok(match (settled.kind, approved) {
        _ if config.json => json!(settled).to_string(),
        (Kind::Proposal, true) => format!("Approved {id}."),
        (Kind::Proposal, false) => format!("Rejected {id}."),
        (Kind::Suspicion, true) => format!("Confirmed {id}. {undoing}"),
        (Kind::Suspicion, false) => format!("Dismissed {id}. {undoing}"),
    })
}

async fn report(wanted: &Wanted, config: &Config) -> Result<String> {
    let now = config.clock.now();
    let period = wanted.period(now.date_naive(), now.timezone()).map_err(ConfigError)?;
    let (service, operator) = (app::service(config).await?, Asker::operator());
    let (report, queue) = tokio::try_join!(service.usage(&operator, period), service.queue(&operator))?;
    let (report, queue) = report.zip(queue).context("this is for admins")?;
    if config.json {
        let mut all = json!(report);
        all["queue"] = json!(queue);
        return Ok(all.to_string());
    }
    let parts = [
        summary(&report),
        section("To define next", report.to_define.iter().map(topic)),
        people(&report),
        items("Commonest questions", &report.commonest_questions),
        items("Declined", &report.declined_questions),
        items("Failed", &report.failed_questions),
        items("Refused", &report.refused_questions),
        items("Corrected", &report.corrected_questions),
        items("Rated down", &report.rated_down_questions),
    ];
    Ok(parts.into_iter().chain(waiting(&queue)).filter(|part| !part.is_empty()).join("\n\n"))
}

fn summary(report: &Report) -> String {
    let Report { since, until, tokens, .. } = report;
    let Outcomes { turns, answered, declined, asked_back, refused, failed, other, corrected } =
        report.outcomes;
    if turns == 0 {
        return format!("Nobody asked anything from {since} to {until}.");
    }
    let share = |part: u64| format!("{} ({:.0}%)", count(part), part as f64 * 100.0 / turns as f64);
    let scanned = (report.warehouse_bytes > 0 || report.sample_bytes > 0).then(|| {
        format!(
            "{} by questions, {} by Tally's samples",
            bytes(report.warehouse_bytes),
            bytes(report.sample_bytes)
        )
    });
    let spent = [tokens.input, tokens.cached, tokens.output].map(count);
    let calls = counted(tokens.model_calls, "model call", "model calls");
    let lines = [
        ("Answered", Some(share(answered))),
        ("Declined", Some(share(declined))),
        ("Asked back", Some(share(asked_back))),
        ("Refused", Some(share(refused))),
        ("Failed", Some(share(failed))),
        ("Other", (other > 0).then(|| share(other))),
        ("Corrected", Some(count(corrected))),
        ("Rated down", Some(count(report.rated_down))),
        ("Latency", latency(&report.latency)),
        ("Tokens", Some(format!("{} in ({} cached), {} out, in {calls}", spent[0], spent[1], spent[2]))),
        ("Scanned", scanned),
    ];
    let heading =
        format!("{} from {}, {since} to {until}", counted(turns, "turn", "turns"), some(report.people_count));
    section(&heading, lines.into_iter().filter_map(|(label, text)| Some(format!("{label:<12}{}", text?))))
}

fn latency(latency: &Latency) -> Option<String> {
    let (median, p95, most) = (latency.median_seconds?, latency.p95_seconds?, latency.max_seconds?);
    let estimated = match latency.estimated {
        0 => String::new(),
        older => format!(" (estimated for {})", counted(older, "older turn", "older turns")),
    };
    Some(format!("median {median:.2} s, 95% within {p95:.2} s, slowest {most:.2} s{estimated}"))
}

fn people(report: &Report) -> String {
    if report.people.is_empty() {
        return String::new();
    }
    let headings = ["Person", "Where", "Turns", "Answered", "Declined", "Failed", "Tokens", "Scanned"];
    let width = headings.len() - usize::from(report.warehouse_bytes == 0);
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::UTF8_FULL_CONDENSED).set_header(&headings[..width]);
    for Person { name, id, origin, outcomes, tokens, warehouse_bytes } in
        report.people.iter().take(MAX_PEOPLE_PRINTED)
    {
        let who = if name == id { name.clone() } else { format!("{name} ({id})") };
        let counts =
            [outcomes.turns, outcomes.answered, outcomes.declined, outcomes.failed, *tokens].map(count);
        grid.add_row(
            [who, origin.clone()].into_iter().chain(counts).chain([bytes(*warehouse_bytes)]).take(width),
        );
    }
    grid.column_iter_mut().skip(2).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    match report.people_count.saturating_sub(MAX_PEOPLE_PRINTED as u64) {
        0 => grid.to_string(),
        more => format!("{grid}\nAnd {} more.", count(more)),
    }
}

fn topic(Topic { term, count: asked, people, examples }: &Topic) -> String {
    let examples = examples.iter().map(|example| format!("\n    {example}")).join("");
    format!("{term}: asked {} by {}{examples}", counted(*asked, "time", "times"), some(*people))
}

fn items(heading: &str, items: &[Item]) -> String {
    let width = items.iter().map(|item| count(item.count).len()).max().unwrap_or(0);
    let line = |Item { question, count: asked, people, note, .. }: &Item| {
        let by = if *people > 1 { format!(" ({})", some(*people)) } else { String::new() };
        let note = note.iter().map(|note| format!("\n  {:width$}   → {note}", "")).join("");
        format!("{:>width$}×  {question}{by}{note}", count(*asked))
    };
    section(heading, items.iter().map(line))
}

fn waiting(queue: &Queue) -> [String; 3] {
    let line = |Waiting { id, wording, remarks, by, is_masked, .. }: &Waiting| {
        let by = by.iter().map(|by| format!(" (from {by})")).join("");
        let masked =
            is_masked.then_some("# may be from a private answer. `tally learn list` has it in full.");
        let under = remarks.iter().map(|remark| &**remark).chain(masked);
        format!("{id}  {wording}{by}{}", under.map(|text| format!("\n            {text}")).join(""))
    };
    let more = (queue.more > 0).then(|| format!("{} more wait behind these.", count(queue.more)));
    [
        section("Proposals (tally usage approve ID, or reject ID)", queue.proposals.iter().map(line)),
        section("Suspicions (tally usage confirm ID, or dismiss ID)", queue.suspicions.iter().map(line)),
        more.iter().chain(&queue.notes).join("\n"),
    ]
}

/// Nothing, if there are no lines.
fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let body = lines.map(|line| format!("\n  {line}")).join("");
    if body.is_empty() { body } else { format!("{heading}{body}") }
}

fn some(people: u64) -> String {
    counted(people, "person", "people")
}

fn counted(number: u64, one: &str, several: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { several })
}
