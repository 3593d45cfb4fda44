//! `tally completions`

use std::process::ExitCode;

use crate::config::{Config, Misuse};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, _: Config) -> anyhow::Result<ExitCode> {
    Err(Misuse("this build has no `completions` command".into()).into())
}
