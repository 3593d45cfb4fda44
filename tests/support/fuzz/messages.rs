//! An answer's text and table, split into messages that each platform would accept.

use std::sync::{Arc, LazyLock};

use tallybot::chat::{Card, ChatPlatform, Style};
use tallybot::domain::QueryResult;
use tallybot::frontend::discord::Discord;
use tallybot::frontend::slack::Slack;
use tallybot::render::text_table::TextTable;

use super::line_and_table;
use crate::support::platforms::rules;

const NOWHERE: &str = "http://127.0.0.1:9";

static SLACK: LazyLock<Slack> =
    LazyLock::new(|| Slack::new("xoxb-a", "xapp-a", Some(NOWHERE), &Default::default()).unwrap());
static DISCORD: LazyLock<Discord> =
    LazyLock::new(|| Discord::new("a", vec![], Some(NOWHERE.into()), &Default::default()).unwrap());

pub fn messages(input: &str) {
    let (line, table) = line_and_table(input);
    // Repeated, a short input reaches the limits too. That is slow, so most inputs are not.
    let long = input.repeat(1 + 4500 / (input.len() + 1));
    let mut card = Card::text(if input.len().is_multiple_of(8) { &long } else { input });
    card.heading = Some(line.into());
    card.table = TextTable::of(&QueryResult { table: Arc::new(table), ..QueryResult::default() }, 25);
    card.sql = Some(if input.len().is_multiple_of(9) { long } else { line.into() });
    card.footer = vec![input.into()];
    for style in [Style::Rich, Style::Plain] {
        SLACK.lay_out(&card, style).pages.iter().try_for_each(rules::slack).unwrap();
    }
    DISCORD.lay_out(&card, Style::Rich).pages.iter().try_for_each(rules::discord).unwrap();
}
