//! Open questions, which take a few rounds of queries.

use super::{Firm, SALES, assert_says, sales, text};
use crate::support::plans;

const BY_CHANNEL: &str = "SELECT channel, COUNT(*) AS sales FROM sales GROUP BY 1 ORDER BY 2 DESC";
const TOTAL: &str = "SELECT COUNT(*) AS sales FROM sales";

#[tokio::test]
async fn the_model_sees_results_and_each_claim_cites_its_query() {
    let firm = Firm::with(&sales(5, 1), "").await;
    firm.model
        .reply(plans::explore(&[("SELECT nothing FROM sales", "", "Broken"), (TOTAL, "", "All sales")]))
        .reply(plans::explore(&[
            (BY_CHANNEL, "", "Sales by channel, 77 of them"),
            (SALES, "last month", "Sales"),
        ]))
        .reply(plans::explore(&[]))
        .reply(plans::prose("[1]. Sales fell by 40%. {2.#1} has {2.sales#1}."));
    let (_, answer) = firm.tally.json(&["ask", "What is going on with sales?"]).await;
    let seen = firm.model.requests();
    assert!(seen[1].last_message().contains("Query 1 failed") && seen[1].last_message().contains("[950]"));
    assert!(seen[2].last_message().contains("Nothing stands out"), "{}", seen[2].last_message());
    let web = &answer["results"][1]["rows"][0][1];
    assert_eq!(
        text(&answer).lines().next(),
        Some(&*format!("All sales came to 950. [1] web has {web}. [2]"))
    );
    let titles: Vec<_> = answer["results"].as_array().unwrap().iter().map(|it| &it["title"]).collect();
    assert_eq!(titles, ["All sales", "Query 3", "Sales: June 2026 against May 2026"]);
}

#[tokio::test]
async fn the_loop_is_bounded_and_keeps_what_it_found_if_the_model_gives_up() {
    let firm = Firm::with(&sales(5, 1), "").await;
    firm.model.reply(plans::explore(&[(TOTAL, "", "All sales")])).reply(plans::reply("Sales are fine."));
    firm.model.reply(plans::prose("[1]."));
    assert_says(&firm.tally.json(&["ask", "How are sales?"]).await.1, "All sales came to 950. [1]");

    firm.model.respond(|_| plans::explore(&[(TOTAL, "", "All sales"); 9]));
    let (_, answer) = firm.tally.json(&["ask", "And how else?"]).await;
    assert_eq!(
        (answer["results"].as_array().unwrap().len(), &answer["usage"]["model_calls"]),
        (10, &4.into())
    );
}
