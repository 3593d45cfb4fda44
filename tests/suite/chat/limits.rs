//! Any answer fits each platform's limits, keeps all its words, and stays text.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tallybot::chat::{Card, ChatPlatform, Style};
use tallybot::domain::{Answer, AnswerKind, Query, QueryResult, Table, Value};
use tallybot::frontend::discord::Discord;
use tallybot::frontend::slack::Slack;

use crate::support::platforms::rules;

const AWKWARD: [&str; 24] = [
    "word",
    " ",
    "\n",
    "`",
    "```",
    "*",
    "_",
    "\\",
    "&",
    "<!channel>",
    "<@12>",
    "@everyone",
    "https://a.example",
    "[a](b)",
    "# ",
    "> ",
    "- ",
    "||",
    "😀",
    "東京",
    "\"",
    "\u{1}",
    "é",
    "\r\n",
];

fn text(longest: usize) -> impl Strategy<Value = String> + Clone {
    let pieces = vec(prop::sample::select(&AWKWARD[..]), 0..8);
    (pieces, prop_oneof![3 => 1..3_usize, 1 => 1..longest])
        .prop_map(|(pieces, times)| pieces.concat().repeat(times))
}

fn table() -> impl Strategy<Value = Table> {
    let value = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::Int),
        any::<f64>().prop_map(Value::float),
        text(40).prop_map(Value::Text),
    ];
    let names = prop_oneof![vec(text(20), 1..4), vec(text(20), 1..30)];
    (names, vec(value, 1..12), 0..40_usize).prop_map(|(names, values, rows)| {
        let mut values = values.into_iter().cycle();
        let rows = (0..rows).map(|_| values.by_ref().take(names.len()).collect()).collect();
        Table::from_rows(&names.iter().map(String::as_str).collect::<Vec<_>>(), rows)
    })
}

fn answer() -> impl Strategy<Value = Answer> {
    let result = (table(), text(900), text(20), text(200), vec(text(60), 0..4), any::<bool>()).prop_map(
        |(table, sql, title, headline, notes, failed)| QueryResult {
            query: Query { sql, title, ..Query::default() },
            table: Arc::new(table),
            other_charts: ["bar", "line", "area", "pie", "waterfall", "treemap"].map(String::from).into(),
            headline,
            notes,
            failed,
            ..QueryResult::default()
        },
    );
    let words = (prop::option::of(text(40)), text(300), text(600), vec(text(20), 0..5), vec(text(200), 0..3));
    (words, vec(result, 0..3)).prop_map(|((title, text, comment, options, notes), mut results)| {
        results.truncate(if title.is_some() { 3 } else { 1 });
        let kind = title.map_or(AnswerKind::Single, AnswerKind::Sections);
        Answer { kind, text, comment: Some(comment), options, notes, results, ..Answer::default() }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn every_message_fits_and_no_word_is_dropped(answer in answer()) {
        let nowhere = "http://127.0.0.1:9";
        let slack = Slack::new("xoxb", "xapp", Some(nowhere), &Default::default()).unwrap();
        let discord = Discord::new("token", Vec::new(), Some(nowhere.into()), &Default::default()).unwrap();
        type Rules = fn(&serde_json::Value) -> Result<(), String>;
        let platforms: [(&dyn ChatPlatform, Rules); 2] = [(&slack, rules::slack), (&discord, rules::discord)];
        for card in Card::all_of(&answer, "slack-C0123456789-0123456789abcdef01234567", answer.text.len().is_multiple_of(2)) {
            for ((platform, rules), style) in platforms.iter().flat_map(|platform| [(platform, Style::Rich), (platform, Style::Plain)]) {
                let pages = platform.lay_out(&card, style).pages;
                for page in &pages {
                    prop_assert_eq!(rules(page), Ok(()), "{}", page);
                }
                let count = |text: String| text.matches('東').count();
                let written = count(card.paragraphs.concat() + &card.footer.concat());
                prop_assert!(count(pages.iter().map(rules::shown).collect()) >= written);
            }
        }
    }
}
