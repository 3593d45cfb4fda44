//! Changes that were planted, and ones that were not.

use chrono::Datelike;
use serde_json::json;

use super::{Firm, REVENUE, SALES, Sale, assert_says, sales, text};
use crate::support::{mcp, plans};

/// Keeps one in `kept` of the sales that `is_hit` picks.
fn thinned(is_hit: impl Fn(&Sale) -> bool, kept: usize) -> Vec<Sale> {
    let all = sales(40, 1).into_iter().enumerate();
    all.filter(|(place, sale)| !is_hit(sale) || place % kept == kept / 2 && kept < 100)
        .map(|it| it.1)
        .collect()
}

fn count(sales: &[Sale], month: u32, is_counted: impl Fn(&Sale) -> bool) -> i64 {
    sales.iter().filter(|sale| sale.day.month() == month && is_counted(sale)).count() as i64
}

#[tokio::test]
async fn one_segment_is_named_with_exact_figures_a_waterfall_and_a_query_that_gives_them() {
    let is_phone = |sale: &Sale| sale.channel == "phone's";
    let sales = thinned(|sale| sale.is_in_june() && is_phone(sale), 3);
    let firm = Firm::with(&sales, "").await;
    let answer = firm.why(SALES, "last month").await;
    let ([was, now], result) = ([5, 6].map(|month| count(&sales, month, is_phone)), &answer["results"][0]);
    let [others, rest] = [5, 6].map(|month| count(&sales, month, |sale| !is_phone(sale)));
    let rows =
        json!([["channel “phone's”", was, now, now - was], ["Everything else", others, rest, rest - others]]);
    assert_eq!(result["rows"], rows);
    assert_says(
        &answer,
        &format!("Channel “phone's” accounts for {} of the {} change", now - was, now + rest - was - others),
    );
    let all = answer.to_string();
    assert!(
        all.contains("Ruled out: an unfinished period")
            && all.contains("store area")
            && all.contains("buyer tier"),
        "{all}"
    );
    assert!(result["chart"].is_string() && answer["usage"]["model_calls"] == 1, "{answer}");
    let (_, again) = firm.tally.json(&["sql", result["sql"].as_str().unwrap()]).await;
    assert_eq!(again["results"][0]["rows"], rows);
}

#[tokio::test]
async fn with_values_off_an_mcp_client_is_not_told_the_segment() {
    let sales = thinned(|sale| sale.is_in_june() && sale.channel == "app", 4);
    let firm = Firm::with(&sales, "[policy]\nsend_values = false").await;
    assert!(firm.why(SALES, "last month").await["results"][0]["sql"].as_str().unwrap().contains("'app'"));
    firm.model.reply(plans::change(SALES, "last month", "Sales"));
    let answer = mcp::Client::start(&firm.tally).answer("ask", json!({"question": "Why did it fall?"})).await;
    assert_eq!(answer["results"][0]["sql"], SALES);
}

#[tokio::test]
async fn a_pair_is_named_and_neither_half_alone() {
    let sales = thinned(|sale| sale.is_in_june() && sale.channel == "web" && sale.buyer % 3 == 1, 4);
    let answer = Firm::with(&sales, "").await.why(SALES, "2026-06").await;
    let rows = answer["results"][0]["rows"].as_array().unwrap();
    let first = rows[0][0].as_str().unwrap();
    assert!(
        rows.len() == 2 && first.contains("“web”") && first.contains("buyer tier “tier 1”"),
        "{}",
        text(&answer)
    );
}

#[tokio::test]
async fn two_separate_changes_are_both_named() {
    let sales = thinned(|sale| sale.is_in_june() && (sale.channel == "app" || sale.store == 3), 4);
    let answer = Firm::with(&sales, "").await.why(SALES, "last month").await;
    assert_says(&answer, "Channel “app” accounts for");
    assert_says(&answer, "Store “Store 3” (less the above) accounts for");
}

#[tokio::test]
async fn volume_is_parted_from_price() {
    let mut sales = sales(40, 1);
    sales.iter_mut().filter(|sale| sale.is_in_june() && sale.store % 4 == 2).for_each(|sale| sale.price *= 2);
    let answer = Firm::with(&sales, "").await.why(REVENUE, "last month").await;
    assert_says(&answer, "Store area “East” accounts for +");
    let units = |month| {
        sales
            .iter()
            .filter(|it| it.day.month() == month && it.store % 4 == 2)
            .map(|it| it.quantity)
            .sum::<usize>()
    };
    assert_says(&answer, &format!("(quantity: {} to {}), and the average for +", units(5), units(6)));
}

#[tokio::test]
async fn mix_is_parted_from_rate() {
    let average = "SELECT sold, AVG(price) AS price FROM sales GROUP BY 1";
    let firm = Firm::with(&thinned(|sale| sale.is_in_june() && sale.channel == "app", 3), "").await;
    let answer = firm.why(average, "last month").await;
    assert_says(&answer, "A shift in the mix accounts for -");
    assert_says(&answer, "Channel “app” went from 2");

    // The reason for a return tells which sales were returned, and so explains nothing.
    let mut sales = sales(40, 1);
    let hit = sales.iter_mut().filter(|sale| sale.is_in_june() && sale.buyer % 3 == 0);
    hit.step_by(3).for_each(|sale| sale.is_returned = true);
    let firm = Firm::with(&sales, "").await;
    for figure in
        ["return_rate", "SELECT sold, 100.0 * SUM(returned) / COUNT(*) AS return_pct FROM sales GROUP BY 1"]
    {
        let answer = firm.why(figure, "last month").await;
        assert_says(&answer, "Buyer tier “tier 0” accounts for +");
        assert!(
            text(&answer).contains(" pp of the +") && !text(&answer).contains("mix"),
            "{}",
            text(&answer)
        );
    }
}

#[tokio::test]
async fn stalled_loading_comes_first() {
    let is_late = |sale: &Sale| sale.day.ordinal() > 171;
    let sales = thinned(is_late, 100);
    let answer = Firm::with(&sales, "").await.why(SALES, "last month").await;
    assert!(
        text(&answer).starts_with("Loading may have stalled: there are no rows for 21–30 Jun 2026"),
        "{answer}"
    );
    assert_eq!(
        answer["results"][0]["rows"].to_string(),
        r#"[["Days with no rows (21–30 Jun 2026)",440,0,-440],["Everything else",800,800,0]]"#
    );

    let firm = Firm::with(&thinned(|sale| is_late(sale) && sale.store == 2, 100), "").await;
    assert_says(
        &firm.why(SALES, "last month").await,
        "Store “Store 2” has no rows for 21–30 Jun 2026, so its loading",
    );
}

#[tokio::test]
async fn a_shorter_month_and_an_unfinished_one_are_not_taken_for_a_fall() {
    let firm = Firm::with(&sales(40, 1), "").await;
    let answer = firm.why(SALES, "2026-02").await;
    assert_says(&answer, "Nothing stands out");
    assert_says(&answer, "with 28 days against 31, would make a change of about -120.");
    assert_says(&firm.why(SALES, "this month").await, "from 360 in 1–9 Jun 2026 to 360 in 1–9 Jul 2026");
}

#[tokio::test]
async fn noise_and_a_change_that_all_share_have_no_contributor() {
    for seed in 2..5 {
        let mut sales = sales(25, seed);
        sales.iter_mut().filter(|sale| sale.is_in_june()).for_each(|sale| sale.price *= 2);
        let firm = Firm::with(&sales, "").await;
        assert_says(&firm.why(REVENUE, "2026-05").await, "Nothing stands out");
        let answer = firm.why(REVENUE, "2026-06").await;
        assert_says(&answer, "Nothing stands out");
        assert_says(&answer, "The change is larger than any");
    }
}

#[tokio::test]
async fn new_is_parted_from_lost() {
    let sales = thinned(|sale| sale.is_in_june() && sale.buyer % 3 == 2, 100);
    let buyers = "SELECT sold, COUNT(DISTINCT buyer_id) AS buyers FROM sales GROUP BY 1";
    let answer = Firm::with(&sales, "").await.why(buyers, "last month").await;
    let has = |buyer, month| count(&sales, month, |sale| sale.buyer == buyer) > 0;
    let [new, lost] =
        [(6, 5), (5, 6)].map(|(one, other)| (0..300).filter(|it| has(*it, one) && !has(*it, other)).count());
    assert_says(&answer, "Buyer tier “tier 2” accounts for");
    assert_says(&answer, &format!("In the later period alone: {new}. In the earlier alone: {lost}."));
}

#[tokio::test]
async fn what_cannot_be_split_is_said_or_sent_back() {
    let firm = Firm::with(&sales(5, 1), "").await;
    let highest = firm.why("SELECT sold, MAX(price) AS price FROM sales GROUP BY 1", "last month").await;
    assert_says(&highest, "Only a sum, a count, an average or a ratio");
    let fanned = "SELECT s.sold, SUM(s.price) AS total FROM sales s JOIN sales t ON t.buyer_id = s.buyer_id GROUP BY 1";
    for (figure, complaint) in [
        ("running", "reaches over several periods"),
        ("SELECT COUNT(*) FROM sales", "a date or timestamp"),
        ("SELECT sold, COUNT(*) FROM sales GROUP BY 1 HAVING COUNT(*) > 1", "no HAVING"),
        ("SELECT date(sold, 'weekday 0'), COUNT(*) FROM sales GROUP BY 1", "not cut to a week"),
        ("SELECT substr(sold, 1, 7), COUNT(*) FROM sales GROUP BY 1", "not cut to a week"),
        ("SELECT sold, channel, COUNT(*) FROM sales GROUP BY 1, 2", "no further group"),
        (fanned, "checks against the data"),
    ] {
        firm.model.reply(plans::change(figure, "last month", "Sales")).reply(plans::reply("I cannot."));
        assert_eq!(text(&firm.tally.json(&["ask", "Why?"]).await.1), "I cannot.");
        let told = firm.model.requests().last().unwrap().last_message().to_owned();
        assert!(told.contains(complaint), "{told}");
    }
}

#[tokio::test]
async fn what_the_policy_hides_is_never_named() {
    let sales = thinned(|sale| sale.is_in_june() && sale.buyer % 3 == 1, 4);
    for policy in ["deny = [\"buyers\"]", "deny = [\"buyers.tier\"]", "mask = [\"buyers.tier\"]"] {
        let answer = Firm::with(&sales, &format!("[policy]\n{policy}")).await.why(SALES, "last month").await;
        let shown = answer["text"].to_string() + &answer["results"].to_string();
        assert!(
            answer["status"] == "answered" && !shown.contains("tier 1") && !shown.contains("[hidden"),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn costs_below_zero_and_one_outsized_row_are_found() {
    let mut sales = thinned(|sale| sale.is_in_june() && sale.channel == "app", 3);
    sales.iter_mut().find(|sale| sale.day.month() == 4).unwrap().price = 900_000;
    let firm = Firm::with(&sales, "").await;
    let costs = "SELECT sold, SUM(-quantity) AS cost FROM sales GROUP BY 1";
    assert_says(&firm.why(costs, "last month").await, "Channel “app” accounts for +");
    let prices = "SELECT sold, SUM(price) AS total FROM sales GROUP BY 1";
    assert_says(&firm.why(prices, "2026-04").await, "One row alone accounts for +900,000");
}

#[tokio::test]
async fn a_follow_up_shows_no_stored_value_to_a_model_that_may_see_none() {
    let sales = thinned(|sale| sale.is_in_june() && sale.buyer % 3 == 1, 4);
    let firm = Firm::with(&sales, "[policy]\nsend_values = false").await;
    assert_says(&firm.why(SALES, "last month").await, "“tier 1”");
    firm.why(SALES, "2026-05").await;
    let seen = firm.model.requests()[1].messages.concat();
    assert!(seen.contains("Change: ") && !seen.contains("tier 1"), "{seen}");
}
