//! The command line: one file a command.

mod ask;
mod audit;
mod chat;
mod completions;
mod context;
mod doctor;
mod eval;
mod files;
mod input;
mod learn;
mod lessons;
mod mcp;
mod metric;
mod report;
mod serve;
mod sql;
mod state;
mod trace;
mod usage;

use std::io::{ErrorKind, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use self::files::{Export, Files};
use crate::app;
use crate::config::{Config, ConfigError, Flags};
use crate::domain::{Ask, Asker, Question, Status};
use crate::frontend::terminal::Terminal;

const MISUSE: u8 = 2;
const REFUSED: u8 = 3;
const INTERRUPTED: u8 = 130;

/// Answers questions about a SQL database in Slack, Discord, HTTP and the terminal.
#[derive(Parser)]
#[command(
    name = "tally",
    version,
    after_help = "Try it with no set-up:\n  tally ask \"Show monthly revenue\""
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Answer one question
    Ask(ask::Args),
    /// Ask questions and follow-ups interactively
    Chat(chat::Args),
    /// Run a saved report, or write a new one on any topic
    Report(report::Args),
    /// Run your own SQL through the guard, the checks and charts, with no model
    Sql(sql::Args),
    /// Work out defined metrics, with no model, or list them
    Metric(metric::Args),
    /// Show what Tally recalls for a question
    Context(context::Args),
    /// Profile the database and draft its corpus
    Learn(learn::Args),
    /// Run evaluation cases
    Eval(eval::Args),
    /// Answer in Slack, Discord and over HTTP, whichever are configured
    Serve(serve::Args),
    /// Serve an MCP client, such as Claude or Cursor, on standard input and output
    Mcp(mcp::Args),
    /// Check the whole set-up and say how to mend it
    Doctor(doctor::Args),
    /// List, export or erase the record of who asked what
    Audit(audit::Args),
    /// Show who asks what, what fails and what it costs, and settle proposals
    Usage(usage::Args),
    /// Show a turn's steps, times and tokens
    Trace(trace::Args),
    /// Back up Tally's own state, or move it to PostgreSQL
    State(state::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    crate::memory::share_heaps();
    match start(Cli::parse()) {
        Ok(code) => code,
        // The reader of our output, such as `head`, has seen enough.
        Err(error)
            if error.downcast_ref().is_some_and(|io: &std::io::Error| io.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("tally: {error:#}");
            if error.is::<ConfigError>() { MISUSE.into() } else { ExitCode::FAILURE }
        }
    }
}

fn start(Cli { command, flags }: Cli) -> Result<ExitCode> {
    let json = flags.json;
    let config = match (&command, Config::load(flags)) {
        (Command::Completions(args), _) => return completions::run(args),
        (Command::Doctor(_), Err(mistake)) => return doctor::without_settings(mistake, json),
        (_, config) => config?,
    };
    start_logging(&config, matches!(command, Command::Serve(_)))?;
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(8 << 20).build()?;
    let outcome = runtime.block_on(run(command, config));
    runtime.block_on(crate::database::finish_cancelling());
    runtime.shutdown_background();
    outcome
}

async fn run(command: Command, config: Config) -> Result<ExitCode> {
    match command {
        Command::Ask(args) => Box::pin(ask::run(args, config)).await,
        Command::Chat(args) => Box::pin(chat::run(args, config)).await,
        Command::Report(args) => Box::pin(report::run(args, config)).await,
        Command::Sql(args) => Box::pin(sql::run(args, config)).await,
        Command::Metric(args) => Box::pin(metric::run(args, config)).await,
        Command::Context(args) => Box::pin(context::run(args, config)).await,
        Command::Learn(args) => Box::pin(learn::run(args, config)).await,
        Command::Eval(args) => Box::pin(eval::run(args, config)).await,
        Command::Serve(args) => Box::pin(serve::run(args, config)).await,
        Command::Mcp(args) => Box::pin(mcp::run(args, config)).await,
        Command::Doctor(args) => Box::pin(doctor::run(args, config)).await,
        Command::Audit(args) => Box::pin(audit::run(args, config)).await,
        Command::Usage(args) => Box::pin(usage::run(args, config)).await,
        Command::Trace(args) => Box::pin(trace::run(args, config)).await,
        Command::State(args) => Box::pin(state::run(args, config)).await,
        Command::Completions(args) => completions::run(&args),
    }
}

/// `TALLY_LOG` sets only Tally's own level: the client crates log tokens when they are verbose.
fn start_logging(config: &Config, serving: bool) -> Result<(), ConfigError> {
    let level = config.variable("TALLY_LOG").unwrap_or_else(|| if serving { "info" } else { "warn" }.into());
    let level: tracing::level_filters::LevelFilter = level
        .parse()
        .map_err(|_| ConfigError("TALLY_LOG must be off, error, warn, info, debug or trace".into()))?;
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("off,tallybot={level}")))
        .with_target(false)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal());
    match config.variable("TALLY_LOG_FORMAT").map(|format| format.to_lowercase()).as_deref() {
        None | Some("text") => logs.init(),
        Some("json") => logs.json().init(),
        Some(_) => return Err(ConfigError("TALLY_LOG_FORMAT must be text or json".into())),
    }
    Ok(())
}

/// The conversation's id. With no name it is random, so that nothing else shares it.
fn conversation(name: Option<String>) -> String {
    format!("terminal:{}", name.unwrap_or_else(|| format!("{:x}", fastrand::u128(..))))
}

fn terminal(config: &Config) -> Terminal {
    Terminal { out: config.out.clone(), json: config.json, xlsx: false }
}

/// Runs one turn in the terminal, and returns the documented exit code.
async fn answer(
    ask: Ask,
    name: Option<String>,
    files: &Files,
    export: Export,
    config: Config,
) -> Result<ExitCode> {
    let (files, terminal) = (files.read()?, Terminal { xlsx: export.xlsx, ..terminal(&config) });
    let service = app::service(&config).await?;
    service.tidy().await;
    let question = Question { files, ..Question::new(conversation(name), Asker::operator(), ask) };
    let Some(answer) = until_interrupted(terminal.show(&service, question)).await else {
        return Ok(INTERRUPTED.into());
    };
    Ok(match answer?.status {
        Status::Answered | Status::Clarify => ExitCode::SUCCESS,
        Status::Failed => ExitCode::FAILURE,
        Status::Refused => REFUSED.into(),
    })
}

/// Returns `None` after Ctrl-C, which drops the work and so cancels its query.
async fn until_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        outcome = work => Some(outcome),
        Ok(()) = tokio::signal::ctrl_c() => None,
    }
}
