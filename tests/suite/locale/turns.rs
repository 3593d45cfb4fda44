//! The language of whole turns.

use tallybot::domain::{AnswerKind, Ask, Asker, Progress, Question};
use tallybot::locale::Language;

use super::shop;
use crate::support::plans;
use crate::support::tally::question;

const TOTAL: &str = "SELECT sum(total) AS revenue FROM orders";

#[tokio::test]
async fn a_follow_up_a_button_and_a_scheduled_run_keep_the_questions_language() {
    let shop = shop().await;
    let (service, progress) = (shop.tally.service().await, &Progress::default());
    let mut answers = Vec::new();
    for asked in ["Wie hoch ist der Umsatz?", "all time", "What is the revenue in all?", "und insgesamt?"] {
        shop.model.reply(plans::query(TOTAL, "Total", "none", "{revenue:$}"));
        answers.push(service.turn(question("thread", asked), progress).await);
    }
    let again = Ask::Rerun { answer: answers[0].id.clone() };
    let stored = serde_json::to_string(&answers[0].results[0].query).unwrap();
    let queries = vec![serde_json::from_str(&stored).unwrap()];
    for ask in [again, Ask::Replay { database: None, kind: AnswerKind::Single, queries }] {
        answers.push(service.turn(Question::new("thread", Asker::operator(), ask), progress).await);
    }
    let (german, english) = ((Language::German, "48.218,50\u{a0}$."), (Language::English, "$48,218.50."));
    let told: Vec<_> = answers.iter().map(|answer| (answer.language, answer.text.as_str())).collect();
    assert_eq!(told, [german, german, english, english, german, german]);
}

#[tokio::test]
async fn the_asker_reads_a_finding_in_their_language_and_the_model_in_english() {
    let shop = shop().await;
    let sql = "SELECT sum(total) AS revenue FROM orders WHERE country = 'brazil'";
    shop.model.reply(plans::query(sql, "Ventes", "none", "{revenue}")).reply(plans::fix(sql));
    let (_, answer) = shop.tally.json(&["ask", "Quelles sont les ventes au Brésil ?"]).await;
    let text = super::text(&answer).replace('\u{a0}', " ");
    assert!(
        text.starts_with(
            "Ne vous fiez pas à ce résultat. Dans « orders », « country » ne vaut jamais « brazil »"
        ),
        "{text}"
    );
    let told = shop.model.requests()[1].last_message().to_owned();
    assert!(told.contains("No order has the country “brazil”; it is stored as “Brazil”."), "{told}");
}

#[tokio::test]
async fn json_keeps_raw_values_and_a_refusal_is_translated() {
    let shop = shop().await;
    shop.model.reply(plans::query(TOTAL, "Ventas", "none", "{revenue}"));
    let (_, answer) = shop.tally.json(&["ask", "¿Cuánto vendimos?"]).await;
    assert!(super::text(&answer).contains("48.218,5"), "{answer}");
    assert_eq!(answer["results"][0]["rows"][0][0], 48218.5);

    let (_, refused) = shop.tally.json(&["ask", &"売上はいくらですか".repeat(2000)]).await;
    assert!(super::text(&refused).starts_with("長すぎます。"), "{refused}");
}
