//! `tally state`

use std::process::ExitCode;

use crate::config::{Config, Misuse};
use crate::render::number;
use crate::store::{self, Store};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    job: Job,
}

#[derive(clap::Subcommand)]
enum Job {
    /// Copy the state folder into an empty PostgreSQL database. Stop Tally first
    Copy {
        #[arg(value_name = "POSTGRES_URL")]
        target: String,
    },
}

pub async fn run(Args { job: Job::Copy { target } }: Args, config: Config) -> anyhow::Result<ExitCode> {
    if config.state_url.is_some() || !store::is_postgres_url(&target) {
        return Err(Misuse("copy goes from the folder in TALLY_STATE to a postgres:// URL".into()).into());
    }
    if !Store::exists_in(&config.state) {
        return Err(Misuse(format!("there is no state in {}", config.state.display())).into());
    }
    let copied = Store::open(&config.state).await?.copy_into(&Store::connect(&target).await?).await?;
    if config.json {
        println!("{}", serde_json::json!({ "rows": copied }));
    } else {
        println!("Copied {}. Now set TALLY_STATE to that URL.", number::rows(copied));
    }
    Ok(ExitCode::SUCCESS)
}
