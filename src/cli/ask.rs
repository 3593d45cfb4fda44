//! `tally ask`

use std::process::ExitCode;

use crate::config::Config;
use crate::domain::Ask;

#[derive(clap::Args)]
pub struct Args {
    /// In plain words. `help` shows what can be asked
    #[arg(required = true)]
    question: Vec<String>,
    /// The same name continues a conversation
    #[arg(long, value_name = "NAME")]
    conversation: Option<String>,
    #[command(flatten)]
    files: super::Files,
    #[command(flatten)]
    export: super::Export,
}

pub async fn run(args: Args, config: Config) -> anyhow::Result<ExitCode> {
    let question = args.question.join(" ");
    let ask = if question.eq_ignore_ascii_case("help") { Ask::Help } else { Ask::Question(question) };
    super::answer(ask, args.conversation, &args.files, args.export, config).await
}
