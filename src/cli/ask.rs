//! `tally ask`

use std::process::ExitCode;

use crate::config::Config;
use crate::domain::Ask;

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    question: Vec<String>,
    /// The same name continues a conversation
    #[arg(long, value_name = "NAME")]
    conversation: Option<String>,
}

pub async fn run(args: Args, config: Config) -> anyhow::Result<ExitCode> {
    super::answer(Ask::Question(args.question.join(" ")), args.conversation, config).await
}
