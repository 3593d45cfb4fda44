//! `tally chat`

use std::io::IsTerminal;
use std::process::ExitCode;

use super::input::Lines;
use super::until_interrupted;
use crate::app;
use crate::config::{Config, ConfigError};
use crate::domain::{Ask, Asker, Question};

#[derive(clap::Args)]
pub struct Args {
    /// The same name continues a conversation
    #[arg(long, value_name = "NAME")]
    conversation: Option<String>,
    #[command(flatten)]
    files: super::Files,
}

pub async fn run(args: Args, config: Config) -> anyhow::Result<ExitCode> {
    if config.json {
        return Err(
            ConfigError("chat has no --json: use `tally ask --conversation NAME --json`".into()).into()
        );
    }
    let mut files = args.files.read()?;
    let (service, terminal) = (app::service(&config).await?, super::terminal(&config));
    service.tidy().await;
    service.profile_in_background();
    let mut conversation = super::conversation(args.conversation);
    let interactive = std::io::stdin().is_terminal();
    if interactive {
        eprintln!(
            "Ask a question. Also: help, /report TOPIC, /new to start afresh, /quit. Ctrl-C stops an answer."
        );
    }
    let mut lines = Lines::of_stdin();
    loop {
        if interactive {
            eprint!("\n> ");
        }
        let Some(line) = until_interrupted(lines.read()).await.transpose()?.flatten() else { break };
        let (word, rest) = line.split_once(' ').unwrap_or((&line, ""));
        let ask = match (word.to_lowercase().as_str(), rest) {
            ("", _) => continue,
            ("/quit" | "/exit" | "quit" | "exit", "") => break,
            ("/new", "") => {
                conversation = super::conversation(None);
                continue;
            }
            ("/help" | "help", "") => Ask::Help,
            ("/report", topic) => Ask::Report(topic.to_owned()),
            _ => Ask::Question(line.clone()),
        };
        let files = std::mem::take(&mut files);
        let question = Question { files, ..Question::new(conversation.clone(), Asker::operator(), ask) };
        if until_interrupted(terminal.show(&service, question)).await.transpose()?.is_none() {
            eprintln!("Stopped.");
        }
    }
    Ok(ExitCode::SUCCESS)
}
