//! `tally audit`

use std::collections::VecDeque;
use std::io::{BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, TimeDelta};
use chrono_tz::Tz;
use futures::TryStreamExt;
use itertools::Itertools;
use serde_json::json;

use crate::app;
use crate::config::{Config, ConfigError};
use crate::domain::{Decision, Record, Table, Value, start_of_day};
use crate::render::text_table::{one_line, shorten};
use crate::render::{csv, number};
use crate::store::Store;

const COLUMNS: [&str; 15] = [
    "time",
    "turn",
    "origin",
    "user",
    "channel",
    "database",
    "roles",
    "decision",
    "private",
    "question",
    "sql",
    "rows",
    "model_calls",
    "input_tokens",
    "output_tokens",
];
const LISTED_UNLESS_ASKED: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// Only this person's turns, by id
    #[arg(long, value_name = "ID")]
    user: Option<String>,
    /// Only turns in this channel, by id
    #[arg(long, value_name = "ID")]
    channel: Option<String>,
    /// Only turns that ended this way
    #[arg(long, value_enum, ignore_case = true)]
    decision: Option<Decision>,
    /// Only turns whose question or SQL holds this text, such as a table's name
    #[arg(long, value_name = "TEXT")]
    contains: Option<String>,
    /// From this day (2026-07-10) or time (RFC 3339) on
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Up to the end of this day, or before this time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Only the newest N [default: 50, or all with --csv or --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print CSV
    #[arg(long)]
    csv: bool,
    /// Delete this person's questions, answers, rows, ratings and audit entries
    #[arg(long, value_name = "ID", conflicts_with_all = ["user", "channel", "decision", "contains", "since", "until", "limit", "csv"])]
    erase: Option<String>,
}

pub async fn run(args: Args, config: Config) -> Result<ExitCode> {
    if args.csv && config.json {
        return Err(ConfigError("give either --csv or --json".into()).into());
    }
    let now = config.clock.now();
    let since = args.since.as_deref().map_or(Ok(i64::MIN), |text| moment(text, 0, now.timezone()))?;
    let until = args.until.as_deref().map_or(Ok(i64::MAX), |text| moment(text, 1, now.timezone()))?;
    let store = app::store(&config).await?;
    if let Some(user) = &args.erase {
        return erase(&store, user, config.json).await;
    }

    let limit = args.limit.unwrap_or(if args.csv || config.json { usize::MAX } else { LISTED_UNLESS_ASKED });
    let (mut found, mut matches) = (VecDeque::new(), 0);
    let mut records = std::pin::pin!(store.records(since, until));
    while let Some(record) = records.try_next().await? {
        if args.wants(&record) {
            matches += 1;
            found.push_back(record);
            found.drain(..found.len().saturating_sub(limit));
        }
    }
    let time = |record: &Record| {
        DateTime::from_timestamp(record.at, 0).unwrap_or_default().with_timezone(&now.timezone())
    };
    let mut out = BufWriter::new(std::io::stdout().lock());
    if config.json {
        let entries = found.iter().map(|record| {
            let mut entry = json!(record);
            entry["at"] = time(record).to_rfc3339().into();
            entry
        });
        writeln!(out, "{}", json!({ "entries": entries.collect_vec() }))?;
    } else if args.csv {
        let rows = found.iter().map(|record| row(record, time(record).to_rfc3339()));
        out.write_all(csv::write(&Table::from_rows(&COLUMNS, rows.collect())).as_ref())?;
    } else {
        for record in &found {
            writeln!(out, "{}", paragraph(record, time(record)))?;
        }
        writeln!(out, "{} of {matches} entries.", found.len())?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn wants(&self, record: &Record) -> bool {
        let texts = || record.queries.iter().map(|query| &query.sql).chain([&record.question]);
        self.user.as_ref().is_none_or(|user| *user == record.user)
            && (self.channel.is_none() || self.channel == record.channel)
            && self.decision.is_none_or(|decision| decision == record.decision)
            && self
                .contains
                .iter()
                .all(|part| texts().any(|text| text.to_lowercase().contains(&part.to_lowercase())))
    }
}

async fn erase(store: &Store, user: &str, as_json: bool) -> Result<ExitCode> {
    let erased = store.erase(user).await?;
    let text = match as_json {
        true => json!(erased).to_string(),
        false => format!(
            "Erased {} turns and {} audit entries of {}.",
            erased.turns,
            erased.audit_entries,
            one_line(user)
        ),
    };
    writeln!(std::io::stdout(), "{text}")?;
    Ok(ExitCode::SUCCESS)
}

/// Parses a time, or a day. A day gives the start of the one `days_later` after it.
fn moment(text: &str, days_later: i64, zone: Tz) -> Result<i64, ConfigError> {
    let of_day =
        |day: NaiveDate| Some(start_of_day(day.checked_add_signed(TimeDelta::days(days_later))?, zone));
    let time = DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp());
    time.or_else(|| of_day(text.parse().ok()?)).ok_or_else(|| {
        ConfigError(format!(
            "{text:?} is not a day such as 2026-07-10, or a time such as 2026-07-10T09:00:00Z"
        ))
    })
}

fn row(record: &Record, time: String) -> Vec<Value> {
    let texts = [
        time,
        record.turn.clone(),
        record.origin.name().into(),
        record.user.clone(),
        record.channel.clone().unwrap_or_default(),
        record.database.clone().unwrap_or_default(),
        record.roles.join(" "),
        record.decision.name(),
        record.private.to_string(),
        record.question.clone(),
        record.queries.iter().map(|query| &query.sql).join(";\n"),
    ];
    let usage = record.usage;
    let counts = [record.rows, usage.model_calls.into(), usage.input_tokens, usage.output_tokens];
    texts.map(Value::Text).into_iter().chain(counts.map(|count| Value::Int(count as i64))).collect()
}

fn paragraph(record: &Record, time: DateTime<Tz>) -> String {
    let (Record { user, usage, .. }, rows) = (record, number::rows(record.rows));
    let place = record.channel.iter().map(|channel| format!(" in {channel}")).join("");
    let heading = format!(
        "{}  {} {user}{place}  {}{}, {rows}, {} tokens  {}",
        time.format("%Y-%m-%d %H:%M:%S"),
        record.origin.name(),
        record.decision.name(),
        if record.private { " privately" } else { "" },
        usage.input_tokens + usage.output_tokens,
        record.turn,
    );
    let queries = record.queries.iter().map(|query| format!("{:?}: {}", query.outcome, query.sql));
    let lines = [record.question.clone()].into_iter().chain(queries);
    format!(
        "{}\n{}",
        one_line(&heading),
        lines.map(|line| format!("  {}\n", shorten(&one_line(&line), 200))).join("")
    )
}
