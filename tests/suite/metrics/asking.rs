//! The model chooses a metric, and code does the rest.

use itertools::Itertools;
use tallybot::domain::{Ask, Asker, Progress, Question};

use super::{METRICS, TRADE, rows, with_metrics};
use crate::support::model::FakeModel;
use crate::support::plans;
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::{Tally, question};

async fn trade() -> (Tally, FakeModel, TestDatabase) {
    let (model, database) = (FakeModel::start().await, servers::sqlite(&TRADE.replace("DATE '", "'")).await);
    let tally = with_metrics(Tally::default().env("TALLY_DATABASE_URL", database.url()));
    (
        model.variables().into_iter().fold(tally, |tally, (name, value)| tally.env(name, value)),
        model,
        database,
    )
}

#[tokio::test]
async fn one_call_gives_the_figure_its_definition_and_a_request_to_follow_up() {
    let (tally, model, _database) = trade().await;
    model.reply(plans::metric("revenue; in month to date; vs last year")).reply(plans::metric("revenue"));
    let answer = tally.json(&["ask", "How are sales so far this month?", "--conversation", "c"]).await.1;
    let result = &answer["results"][0];
    let headline = result["headline"].as_str().unwrap();
    assert!(["$150", "against $100", "+50.0%"].iter().all(|part| headline.contains(part)), "{headline}");
    assert_eq!(result["definition"], "revenue = SUM(total) of bills where state = 'paid' by issued in $.");
    assert_eq!(answer["usage"]["model_calls"], 1);
    tally.json(&["ask", "And in all?", "--conversation", "c"]).await;
    let told = model.requests()[1].text();
    assert!(told.contains(r#"Metric: "revenue; in month to date; vs last year""#), "{told}");
    assert!(told.contains("- revenue (sales): SUM(total)") && told.contains("Weeks start on Monday"));
}

#[tokio::test]
async fn a_declined_request_goes_back_and_sql_that_departs_says_so() {
    let (tally, model, _database) = trade().await;
    model.reply(plans::metric("revenue; by items.kind"));
    model.reply(plans::value("SELECT sum(total) AS revenue FROM bills", "Revenue", ""));
    let answer = tally.json(&["ask", "Revenue by kind"]).await.1;
    assert!(model.requests()[1].last_message().contains("counted once for each"));
    assert!(
        answer["text"].as_str().unwrap().contains("not worked out from the agreed definition of Revenue")
    );
    assert!(answer["results"][0]["definition"].is_null());

    let faithful = "SELECT round(sum(b.total), 2) AS revenue FROM bills b WHERE b.state = 'paid'";
    let built = "SELECT max(revenue) AS revenue FROM metric('revenue; by town; where town <> ''Oslo''') m";
    for (sql, expected) in [(faithful, "597"), (built, "290")] {
        model.reply(plans::value(sql, "Revenue", ""));
        let answer = tally.json(&["ask", "Some other revenue"]).await.1;
        assert_eq!(rows(&answer), expected);
        assert!(!answer["text"].as_str().unwrap().contains("agreed"), "{answer}");
    }
}

#[tokio::test]
async fn a_stored_metric_moves_on_with_the_calendar() {
    let (tally, model, _database) = trade().await;
    model.reply(plans::metric("revenue; in this month"));
    let service = tally.service().await;
    let first = service.turn(question("c", "Sales this month"), &Progress::default()).await;
    assert_eq!(first.text, "Revenue, May 2024: $150");
    service.clock().set("2024-01-31T12:00:00Z".parse().unwrap());
    let queries = vec![first.results[0].query.clone()];
    let replay = Ask::Replay { database: None, kind: first.kind, queries };
    let later = service.turn(Question::new("d", Asker::operator(), replay), &Progress::default()).await;
    assert_eq!(later.text, "Revenue, January 2024: $300");
}

#[tokio::test]
async fn of_a_thousand_metrics_the_right_ones_are_recalled_in_a_bounded_prompt() {
    let (tally, _model, _database) = trade().await;
    let words = |list: &'static str| list.split(' ');
    let ids = itertools::iproduct!(
        words("gross net average median deferred recurring expected disputed refunded overdue"),
        words("retail wholesale partner online outlet export trial renewal upgrade franchise"),
        words("bookings fees margin discounts shipments credits deposits rebates royalties taxes")
    );
    let ids = ids.map(|(kind, line, what)| format!("{kind}_{line}_{what}")).collect_vec();
    let entries = ids.iter().map(|id| format!("- {{id: {id}, table: bills, value: SUM(total)}}\n")).join("");
    tally.write("corpus/metrics.yaml", METRICS.to_owned() + &entries);
    for id in ids.iter().step_by(97) {
        let [kind, line, what] = id.split('_').collect_array().unwrap();
        let asked = format!("How much were {kind} {what} from {line} by town last month?");
        let found = tally.json(&["context", &asked, "--prompt"]).await.1;
        let prompt = found["prompt"].as_str().unwrap();
        assert_eq!(found["metrics"][0], **id);
        assert!(
            prompt.contains(&format!("- {id}:"))
                && prompt.contains("- dimension town")
                && prompt.len() < 6_000
        );
    }
}

#[tokio::test]
async fn a_cached_plan_follows_a_definition_that_the_prompt_does_not_hold() {
    let (tally, model, _database) = trade().await;
    let define = |condition: &str| {
        let gross =
            format!("- {{id: gross, hidden: true, table: bills, value: SUM(total), where: {condition}}}");
        tally.write("corpus/metrics.yaml", format!("{gross}\n- {{id: net, formula: gross * 1}}"));
    };
    let service = tally.service().await;
    let built = plans::value("SELECT max(net) AS most FROM metric('net') m", "Most", "");
    for (asked, plan) in [("Net please", plans::metric("net")), ("The most", built)] {
        model.reply(plan);
        for (condition, figure) in [("total > 0", "1,596"), ("state = 'paid'", "597")] {
            define(condition);
            let asked = question(&servers::unique_name("c"), asked);
            let answer = service.turn(asked, &Progress::default()).await;
            assert!(answer.text.contains(figure), "{}", answer.text);
        }
    }
}

#[tokio::test]
async fn a_metric_names_the_business_zone_to_someone_who_may_mean_their_own() {
    let (tally, model, _database) = trade().await;
    model.reply(plans::introduce("", "Asia/Tokyo", ""));
    tally.json(&["ask", "My zone is Tokyo"]).await;
    model.respond(|_| plans::metric("revenue; in this week"));
    for (asked, is_named) in [("Sales this week my time", true), ("Sales this week", false)] {
        let answer = tally.json(&["ask", asked]).await.1;
        assert_eq!(answer["text"].as_str().unwrap().contains("are those of UTC"), is_named, "{answer}");
    }
}
