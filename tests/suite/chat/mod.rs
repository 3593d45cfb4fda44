//! `tally serve`, run against fakes of Slack and Discord.

/// Makes a test for each platform out of each `async fn name(platform: Platform)`.
macro_rules! on_both_platforms {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use crate::support::platforms::Platform;

            #[tokio::test]
            async fn slack() {
                super::$name(Platform::Slack).await;
            }

            #[tokio::test]
            async fn discord() {
                super::$name(Platform::Discord).await;
            }
        }
    )*};
}

mod access;
mod asker;
pub mod bot;
mod buttons;
mod conversation;
mod corrections;
mod destinations;
mod fault_run;
mod faults;
mod feedback;
mod files;
mod first_sign;
mod gateway;
mod limits;
mod network;
mod readers;
mod reports;
mod restarts;
mod schedule_year;
mod schedules;
mod set_up;
mod showcase;
mod snapshots;
mod specs;
mod unusual;
mod usage;

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}
