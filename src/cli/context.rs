//! `tally context`: what recall finds for a question.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::input::Lines;
use crate::app;
use crate::config::{Config, ConfigError};
use crate::domain::Progress;
use crate::knowledge::Recall;
use crate::render::text_table::one_line;
use crate::service::Service;

#[derive(clap::Args)]
pub struct Args {
    /// The question, or `-` to read a question a line from standard input
    #[arg(required = true)]
    question: Vec<String>,
    /// Also print all that the model would be told about the database
    #[arg(long)]
    prompt: bool,
}

pub async fn run(args: Args, config: Config) -> Result<ExitCode> {
    let question = args.question.join(" ");
    if question.trim().is_empty() {
        return Err(ConfigError("the question is empty".into()).into());
    }
    let service = app::service(&config).await?;
    // A failure is logged, and search goes on without embeddings.
    service.admin().knowledge().embed(&service.admin().reader().await?).await.ok();
    if question != "-" {
        return show(&service, &question, &args, &config).await.map(|()| ExitCode::SUCCESS);
    }
    let mut lines = Lines::of_stdin();
    while let Some(question) = lines.read().await? {
        if !question.is_empty() {
            show(&service, &question, &args, &config).await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn show(service: &Service, question: &str, args: &Args, config: &Config) -> Result<()> {
    let reader = service.admin().reader().await?;
    let Recall { prefix, recalled, notes, tables, values, glossary, examples, metrics, .. } =
        service.admin().knowledge().recall(&reader, question, &[], &Progress::default()).await;
    let prompt = args.prompt.then(|| format!("{prefix}{recalled}"));
    let mut out = std::io::stdout().lock();
    if config.json {
        let mut found = json!({"tables": tables, "values": values, "glossary": glossary, "examples": examples, "metrics": metrics, "notes": notes});
        if let Some(prompt) = prompt {
            found["prompt"] = prompt.into();
        }
        return Ok(writeln!(out, "{found}")?);
    }
    write!(out, "{}", prompt.unwrap_or_default())?;
    let values = values.iter().map(|found| format!("{}.{} = {}", found.table, found.column, found.value));
    for (label, items) in [
        ("Tables", tables),
        ("Values", values.collect()),
        ("Glossary", glossary),
        ("Examples", examples),
        ("Metrics", metrics),
    ] {
        let items = if items.is_empty() { "none".into() } else { one_line(&items.join(", ")) };
        writeln!(out, "{label:<9} {items}")?;
    }
    Ok(notes.iter().try_for_each(|note| writeln!(out, "{}", one_line(note)))?)
}
