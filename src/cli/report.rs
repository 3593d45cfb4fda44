//! `tally report`

use std::process::ExitCode;

use crate::config::Config;
use crate::domain::Ask;

#[derive(clap::Args)]
pub struct Args {
    /// A saved report's id, or any topic. Leave it out to list the saved ones
    topic: Vec<String>,
    /// Follow up later with `tally ask --conversation NAME`
    #[arg(long, value_name = "NAME")]
    conversation: Option<String>,
    #[command(flatten)]
    files: super::Files,
    #[command(flatten)]
    export: super::Export,
}

pub async fn run(args: Args, config: Config) -> anyhow::Result<ExitCode> {
    super::answer(Ask::Report(args.topic.join(" ")), args.conversation, &args.files, args.export, config)
        .await
}
