//! `tally learn`: drafts the corpus, and manages what people have taught.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::lessons::{Command, manage};
use crate::app;
use crate::config::{Config, ConfigError};
use crate::knowledge::Learning;
use crate::render::text_table::one_line;

const MAX_FINDINGS_SHOWN: usize = 15;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Import metrics, descriptions and tests from dbt's target folder, or either manifest
    #[arg(long, value_name = "PATH")]
    dbt: Option<PathBuf>,
    /// Draft from the data alone, even if a model is set up
    #[arg(long)]
    no_model: bool,
}

/// What to print with and without `--json`.
pub(super) type Printed = (serde_json::Value, String);

pub async fn run(args: Args, config: Config) -> Result<ExitCode> {
    let (json, text) = match &args.command {
        Some(command) => manage(command, &*app::service_for_teaching(&config).await?).await?,
        None => draft(&args, &config).await?,
    };
    let printed = if config.json { json.to_string() } else { text };
    writeln!(std::io::stdout(), "{}", printed.trim_end())?;
    Ok(ExitCode::SUCCESS)
}

async fn draft(args: &Args, config: &Config) -> Result<Printed> {
    let chosen = config.databases()?.swap_remove(0);
    let folder = chosen.corpus.as_deref();
    let folder = folder
        .ok_or_else(|| ConfigError("name the folder to write, with --corpus or TALLY_CORPUS".into()))?;
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let service = app::service(config).await?;
    let reader = service.admin().reader().await?;
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{spinner} {msg} {bar:30} {pos}/{len} tables")?);
    bar.enable_steady_tick(Duration::from_millis(100));
    let progress = |stage: &'static str, done: usize, all: usize| {
        bar.set_message(stage);
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    };
    let model = service.admin().model().filter(|_| !args.no_model);
    let learning =
        Learning { folder, name: &chosen.name, dbt: args.dbt.as_deref(), model, progress: &progress };
    let learnt = service.admin().knowledge().learn(&reader, learning).await;
    bar.finish_and_clear();
    let learnt = learnt?;

    let mut lines = vec![format!("Tables profiled: {}. Findings: {}.", learnt.tables, learnt.findings.len())];
    lines.extend(learnt.findings.iter().take(MAX_FINDINGS_SHOWN).map(|heading| format!("  {heading}")));
    lines.extend((learnt.findings.len() > MAX_FINDINGS_SHOWN).then(|| "  …".into()));
    lines.extend(learnt.files.iter().map(|file| {
        format!("{}: {} drafted, {} left as you had them", file.path.display(), file.written, file.kept)
    }));
    lines.extend((learnt.unconfirmed > 0).then(|| {
        format!(
            "Unconfirmed facts: {}. Set the status of each to confirmed or dismissed.",
            learnt.unconfirmed
        )
    }));
    lines.extend((learnt.draft_metrics > 0).then(|| {
        format!("Drafted metrics: {}. Check each, and remove its `draft` to adopt it.", learnt.draft_metrics)
    }));
    lines.extend(learnt.skipped.iter().map(|what| format!("Skipped {what}.")));
    lines.extend(learnt.warnings.iter().cloned());
    Ok((json!(learnt), joined(&lines)))
}

pub(super) fn joined(lines: &[String]) -> String {
    lines.iter().map(|line| one_line(line) + "\n").collect()
}
