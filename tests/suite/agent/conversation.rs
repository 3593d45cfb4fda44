//! Follow-ups, recharts, looks and comments.

use serde_json::json;
use tallybot::domain::{Event, Progress};

use super::*;
use crate::support::model::{Gate, Script};
use crate::support::plans;
use crate::support::tally::question;

fn by_country() -> String {
    plans::query(BY_COUNTRY, "Revenue by country", "auto", "{country} leads")
}

#[tokio::test]
async fn history_survives_a_restart_and_stays_in_its_conversation() {
    let shop = shop().await;
    shop.model.respond(|_| by_country());
    shop.say("a", "Revenue by country").await;
    shop.say("b", "Anything").await;
    shop.say("a", "Only Brazil").await;
    let requests = shop.model.requests();
    assert!(!requests[1].last_message().contains(BY_COUNTRY));
    assert!(
        requests[2].last_message().contains(BY_COUNTRY) && !requests[2].last_message().contains("Anything")
    );
}

#[tokio::test]
async fn a_long_thread_costs_no_more_a_turn_than_a_short_one() {
    let shop = shop().await;
    let service = shop.tally.service().await;
    shop.model.respond(|_| plans::query(TOTAL, "Total", "none", "{revenue}"));
    for turn in 0..200 {
        service.turn(question("long", &format!("Question {turn:03}")), &Progress::default()).await;
    }
    let requests = shop.model.requests();
    assert_eq!(requests[199].text().len(), requests[19].text().len());
}

#[tokio::test]
async fn rechart_uses_the_stored_rows_until_they_expire() {
    let mut shop = shop().await;
    shop.model.reply(by_country());
    shop.model.respond(|_| plans::rechart("pie"));
    shop.say("a", "Revenue by country").await;
    shop.database.execute("UPDATE invoices SET total = 214 WHERE id = 5").await;

    let stored = shop.say("a", "Show that as a pie").await;
    assert_eq!((&stored["action"], &stored["results"][0]["rows"][2][1]), (&json!("rechart"), &json!(213.0)));
    assert_png(&stored["results"][0]["chart"]);

    shop.tally.set("TALLY_NOW", "2025-06-19T09:00:00Z");
    let fresh = shop.say("a", "As a pie again").await;
    assert_eq!(fresh["results"][0]["rows"][2][1], 214.0);
    assert_says(&fresh, "ran the query again");
}

#[tokio::test]
async fn a_rechart_that_cannot_be_drawn_says_so() {
    let shop = shop().await;
    shop.model.reply(plans::rechart("pie"));
    assert_says(&shop.say("a", "As a pie").await, "no earlier result");
    shop.model.reply(by_country());
    shop.model.reply(plans::rechart("pie x=country y=profit"));
    shop.say("a", "Revenue by country").await;
    let answer = shop.say("a", "Profit as a pie").await;
    assert_eq!(answer["status"], "failed");
    assert_says(&answer, "couldn't draw");
}

#[tokio::test]
async fn a_clarifying_question_and_its_options_reach_the_next_turn() {
    let shop = shop().await;
    shop.model.reply(plans::clarify("Best by what?", &["Revenue", "Invoices"]));
    shop.model.reply(by_country());
    let asked = shop.say("a", "Best country?").await;
    assert_eq!(
        (asked["status"].as_str(), text(&asked)),
        (Some("clarify"), "Best by what?\n1. Revenue\n2. Invoices")
    );
    shop.say("a", "1").await;
    let next = shop.model.requests()[1].last_message().to_owned();
    assert!(next.contains("Best country?") && next.contains(r#"["Revenue","Invoices"]"#), "{next}");
}

#[tokio::test]
async fn look_runs_guarded_probes_and_plans_again() {
    let shop = shop().await;
    shop.model.reply(plans::look(&["SELECT name FROM genres", "DROP TABLE genres"], &[]));
    shop.model.reply(by_country());
    let (_, answer) = shop.ask("Where do we sell?").await;
    assert_eq!((&answer["action"], text(&answer)), (&json!("look"), "Brazil leads."));
    let seen = shop.model.requests()[1].last_message().to_owned();
    assert!(seen.contains(r#"["R&B/Soul"]"#) && seen.contains("Probe 2 failed"), "{seen}");
}

#[tokio::test]
async fn looking_is_bounded() {
    let shop = shop().await;
    shop.model.respond(|_| plans::look(&["SELECT 1"], &[]));
    let (code, answer) = shop.ask("Hmm?").await;
    assert_eq!((code, &answer["usage"]["model_calls"]), (1, &json!(3)));
}

#[tokio::test]
async fn a_comment_follows_the_visible_answer_and_drops_what_the_rows_do_not_bear_out() {
    let shop = shop().await;
    let answer_visible = Gate::default();
    shop.model.reply(plans::explained(BY_COUNTRY, "Revenue by country", "none", "{country} leads"));
    let comment = plans::prose("{#1} made **{revenue#1}**. {#2} made 91,555. {@Peru} made {revenue@Peru}.");
    shop.model.reply(Script::new(comment).gate(&answer_visible));
    let (sender, streamed) = std::sync::mpsc::channel();
    let progress = Progress::new(move |event| match event {
        Event::Draft(_) => answer_visible.open(),
        Event::Text(piece) => sender.send(piece).unwrap(),
        _ => {}
    });
    let answer = shop.tally.service().await.turn(question("a", "Explain revenue"), &progress).await;
    assert_eq!(streamed.try_iter().collect::<Vec<_>>(), ["Brazil made 31,000.", " Peru made 213."]);
    assert_eq!(answer.comment.as_deref(), Some("Brazil made 31,000. Peru made 213."));
}

#[tokio::test]
async fn a_comment_on_a_large_result_sees_a_bounded_digest_with_whole_totals() {
    let shop = shop().await;
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) SELECT 'rental ' || i AS name, sum(3) AS amount FROM n GROUP BY i";
    shop.model.reply(plans::explained(sql, "Rentals", "none", "{count()} rentals"));
    shop.model.reply(plans::prose("They total {sum(amount)}."));
    assert_says(&shop.ask("Summarise every rental").await.1, "20,000 rentals.\nThey total 60,000.");
    let prompt = shop.model.requests()[1].text();
    assert!(prompt.len() < 16_000 && prompt.replace(',', "").contains("60000"), "{prompt}");
}

#[tokio::test]
async fn one_turn_id_is_answered_once() {
    let shop = shop().await;
    shop.model.reply(by_country());
    let asked = question("a", "Revenue by country");
    let first = shop.tally.service().await.turn(asked.clone(), &Progress::default()).await;
    let again = shop.tally.service().await.turn(asked, &Progress::default()).await;
    assert!(first == again && again.results[0].chart.is_some());
}

#[tokio::test]
async fn the_terminal_names_the_other_reading() {
    let shop = shop().await;
    shop.model.respond(|_| crate::support::plans::value(TOTAL, "Revenue", "All invoices | Last 30 days"));
    let shown = shop.tally.run(&["ask", "Revenue?"]).await.stdout;
    assert!(shown.contains("Another reading: Last 30 days") && !shown.contains(" | "), "{shown}");
    let other = &shop.ask("Revenue?").await.1["results"][0]["other_reading"];
    assert_eq!(other["question"], "Revenue → Last 30 days");
}
