//! A year of schedules on a test clock. Real rate limits would make that take hours, so the
//! platform here only records.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use chrono::{DateTime, Datelike, NaiveDate, Utc, Weekday};
use chrono_tz::America::Chicago;
use serde_json::{Value, json};
use tallybot::chat::layout::Laid;
use tallybot::chat::{
    self, Card, Chat, ChatPlatform, Failure, Page, Person, PersonFacts, Place, SlashCommand, Style, Wanted,
};
use tallybot::domain::{Origin, Standing, ThreadMessage, Upload};

use crate::support::servers;
use crate::support::tally::Tally;

#[derive(Default)]
struct Recorder(Mutex<Vec<String>>);

#[async_trait]
impl ChatPlatform for Recorder {
    fn origin(&self) -> Origin {
        Origin::Slack
    }

    async fn listen(self: Arc<Self>, _: Arc<Chat>) -> anyhow::Result<Infallible> {
        std::future::pending().await
    }

    fn lay_out(&self, card: &Card, _: Style) -> Laid<Value> {
        let text = format!("{} {}", card.paragraphs.join(" "), card.footer.join(" "));
        Laid { pages: vec![json!(text)], whole_table: true, whole_sql: true }
    }

    async fn post(&self, _: &Place, key: &str, page: &Page) -> Result<String, Failure> {
        self.0.lock().unwrap().push(page.body.as_str().unwrap().to_owned());
        Ok(key.to_owned())
    }

    async fn find(&self, _: &Place, _: &str, _: &Page) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    async fn edit(&self, _: &Place, _: &str, _: &Page) -> Result<(), Failure> {
        Ok(())
    }

    async fn post_ephemeral(&self, _: &Place, _: &str, _: &Page) -> Result<(), Failure> {
        Err(Failure::Gone)
    }

    async fn read_thread(&self, _: &Place) -> Result<(Vec<ThreadMessage>, Vec<chat::Attachment>), Failure> {
        Ok(Default::default())
    }

    async fn download(&self, _: &chat::Attachment) -> Result<Upload, Failure> {
        Err(Failure::Gone)
    }

    fn can_spare_edit(&self, _: &Place, _: usize) -> bool {
        false
    }

    async fn look_up(&self, _: &Person, _: Wanted<'_>) -> PersonFacts {
        PersonFacts {
            standing: Standing::Member,
            channel_standing: Standing::Member,
            ..PersonFacts::default()
        }
    }

    async fn channel_for(&self, person: &Person, name: &str) -> Result<chat::Channel, Failure> {
        Ok(chat::Channel { place: person.place.clone(), name: name.into() })
    }

    async fn name_of(&self, user: &str) -> String {
        user.to_owned()
    }

    async fn open_direct(&self, _: &str) -> Result<Place, Failure> {
        Err(Failure::Gone)
    }
}

async fn replica(tally: &Tally, recorder: &Arc<Recorder>) -> Arc<Chat> {
    Chat::new(tally.service().await, tally.store().await, vec![recorder.clone()], chat::Settings::default())
}

async fn until_idle(chat: &Chat) {
    while chat.service().backlog().await.unwrap() > 0 {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_run_of_a_year_happens_once_on_two_replicas_that_restart() {
    let database = servers::sqlite("CREATE TABLE t (n INTEGER)").await;
    let tally =
        Tally::default().env("TALLY_DATABASE_URL", database.url()).env("TALLY_NOW", "2025-01-01T00:00:00Z");
    tally.write(
        "corpus/examples.yaml",
        "- {id: today, question: Today, sql: SELECT CURRENT_DATE AS day, verified: true}",
    );
    let corpus = tally.home().join("corpus").display().to_string();
    let (tally, recorder) = (tally.env("TALLY_CORPUS", corpus), Arc::default());
    let mut replicas = [replica(&tally, &recorder).await, replica(&tally, &recorder).await];
    // The clocks go back over the first time, and forward over the second.
    for when in ["daily at 01:30", "daily at 02:30", "Mondays at 08:00"] {
        let place = Place { scope: "test".into(), channel: "C1".into(), ..Place::default() };
        let from = Person { origin: Origin::Slack, user: "U1".into(), place, facts: PersonFacts::default() };
        let text = format!("Today {when} America/Chicago");
        replicas[0].command(from, when, (SlashCommand::Schedule, &text), async {}).await;
        until_idle(&replicas[0]).await;
    }
    recorder.0.lock().unwrap().clear();

    let (mut expected, mut ran) = (Vec::new(), Vec::new());
    for day in NaiveDate::from_ymd_opt(2025, 1, 1).unwrap().iter_days().take(365) {
        if day.day() == 9 {
            replicas = [replica(&tally, &recorder).await, replica(&tally, &recorder).await];
        }
        let is_skipped = (day.month(), day.day()) == (3, 9);
        expected.extend([
            format!("{day} 01:30 1"),
            format!("{day} {} 2", if is_skipped { "03:00" } else { "02:30" }),
        ]);
        expected.extend((day.weekday() == Weekday::Mon).then(|| format!("{day} 08:00 3")));
        for time in ["06:30", "07:30", "08:00", "08:30", "13:00", "14:00"] {
            let now: DateTime<Utc> = format!("{day}T{time}:00Z").parse().unwrap();
            replicas.iter().for_each(|chat| chat.service().clock().set(now));
            tokio::join!(
                replicas[0].queue_due_runs(Origin::Slack),
                replicas[1].queue_due_runs(Origin::Slack)
            );
            until_idle(&replicas[0]).await;
            for post in recorder.0.lock().unwrap().drain(..) {
                assert!(
                    post.contains(&tallybot::locale::day(day)) && !post.contains("Late"),
                    "{now}: {post}"
                );
                let number = &post.split_once("Schedule ").unwrap().1[..1];
                ran.push(format!("{} {number}", now.with_timezone(&Chicago).format("%F %R")));
            }
        }
    }
    assert_eq!(ran, expected);
}
