//! No key, token or database.

use tallybot::domain::{Ask, Asker, Progress, Question};
use tokio::io::AsyncWriteExt;

use super::*;

#[tokio::test]
async fn the_first_command_gives_a_headline_a_table_the_sql_and_a_chart() {
    let output = Tally::default().run(&["ask", "Show monthly revenue"]).await;
    assert_eq!(output.code, 0, "{output:?}");
    for part in ["$", "│ Jan 2024", "SELECT", "Chart: ", "built-in sample"] {
        assert!(output.stdout.contains(part), "{part} is not in {}", output.stdout);
    }
}

#[tokio::test]
async fn every_verified_question_of_the_sample_fills_its_headline_and_raises_nothing() {
    let tally = Tally::default();
    let (_, examples) = tallybot::sample::CORPUS.iter().find(|(name, _)| *name == "examples.yaml").unwrap();
    let examples: Vec<Value> = serde_saphyr::from_str(examples).unwrap();
    let verified: Vec<&Value> = examples.iter().filter(|example| example["verified"] == true).collect();
    assert!(verified.len() >= 12);
    for example in verified {
        let (code, answer) = tally.json(&["ask", example["question"].as_str().unwrap()]).await;
        let result = &answer["results"][0];
        assert_eq!(
            (code, &result["findings"], &result["verified"]),
            (0, &serde_json::json!([]), &true.into()),
            "{answer}"
        );
        let last_words =
            example["headline"].as_str().unwrap().split(['{', '}']).step_by(2).max_by_key(|part| part.len());
        assert_says(&answer, last_words.unwrap().trim_end_matches('.'));
        if example["chart"].is_object() {
            assert_png(&result["chart"]);
        }
    }
}

#[tokio::test]
async fn any_other_question_names_the_keys_and_what_to_try() {
    let (code, answer) = Tally::default().json(&["ask", "Show monthly revenue in Peru"]).await;
    assert_eq!((code, answer["status"].as_str()), (1, Some("failed")));
    for words in ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "• Show monthly revenue"] {
        assert_says(&answer, words);
    }
}

#[tokio::test]
async fn sql_exits_with_the_documented_codes() {
    let tally = Tally::default();
    for (sql, code, status) in [
        ("SELECT 1", 0, "answered"),
        ("SELECT nope FROM orders", 1, "failed"),
        ("DELETE FROM orders", 3, "refused"),
    ] {
        let (exit, answer) = tally.json(&["sql", sql]).await;
        assert_eq!((exit, answer["status"].as_str()), (code, Some(status)), "{answer}");
    }
    assert_eq!(tally.run(&["sql"]).await.code, 2);
}

#[tokio::test]
async fn every_digit_reaches_text_table_json_and_csv() {
    let database = servers::postgres("").await;
    let tally = Tally::default().env("TALLY_DATABASE_URL", database.url());
    let sql = "SELECT 9007199254740993::bigint AS a, 12345678901234567890.12::numeric AS a";
    let (_, answer) = tally.json(&["sql", sql, "--out", "files"]).await;
    let result = &answer["results"][0];
    assert_eq!(result["rows"], serde_json::json!([["9007199254740993", "12345678901234567890.12"]]));
    let csv = std::fs::read_to_string(result["csv"].as_str().unwrap()).unwrap();
    assert_eq!(csv, "\u{feff}a,a\n9007199254740993,12345678901234567890.12\n");
    let printed = tally.run(&["sql", sql]).await.stdout;
    for figure in ["9,007,199,254,740,993", "12,345,678,901,234,567,890.12"] {
        assert_eq!(printed.matches(figure).count(), 2, "{printed}");
    }
}

#[tokio::test]
async fn stored_text_cannot_drive_the_terminal() {
    let output = Tally::default().run(&["sql", "SELECT char(27) || '[2J' || char(13) || 'x' AS v"]).await;
    assert!(output.stdout.contains("[2J") && !output.stdout.contains(['\u{1b}', '\r']), "{output:?}");
}

#[tokio::test]
async fn chat_answers_each_line() {
    let tally = Tally::default();
    let mut command = tally.command(&["chat"]);
    let mut chat =
        command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    chat.stdin.take().unwrap().write_all(b"help\r\n\r\n/report\r\nshow MONTHLY revenue?\r\n").await.unwrap();
    let output = chat.wait_with_output().await.unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success());
    for part in ["Questions to try", "• weekly", "SQL (verified)"] {
        assert!(printed.contains(part), "{part} is not in {printed}");
    }
}

#[tokio::test]
async fn help_needs_no_model() {
    let output = Tally::default().run(&["ask", "Help"]).await;
    assert!(output.code == 0 && output.stdout.contains("• Orders, by "), "{output:?}");
    assert!(!output.stdout.contains("order_items"), "{output:?}");
}

#[tokio::test]
async fn what_help_suggests_works_with_no_corpus_and_no_model() {
    let database = servers::sqlite(
        "CREATE TABLE dim_SalesRep (id INTEGER PRIMARY KEY, name TEXT);
         CREATE TABLE support_tickets (id INTEGER PRIMARY KEY, rep_id INTEGER REFERENCES dim_SalesRep (id),
                                       \"group\" TEXT, opened_on DATE);
         INSERT INTO dim_SalesRep VALUES (1, 'Ann');
         INSERT INTO support_tickets VALUES (1, 1, 'billing', '2025-01-02'), (2, 1, 'billing', '2025-01-03'),
             (3, 1, 'billing', '2025-01-04'), (4, 1, 'login', '2025-01-05'), (5, 1, 'login', '2025-01-06')",
    )
    .await;
    let tally =
        Tally::default().env("TALLY_DATABASE_URL", database.url()).settings("knowledge.wait_seconds = 110");
    let help = tally.json(&["ask", "help"]).await.1;
    assert_says(&help, "• Support tickets, by group or sales rep, and over time\n• Sales reps\n");
    let (_, suggested) = text(&help).split_once("Questions to try:\n").unwrap();
    let mut rows = Vec::new();
    for question in suggested.lines() {
        rows.push(
            tally.json(&["ask", question.trim_start_matches("• ")]).await.1["results"][0]["rows"].to_string(),
        );
    }
    assert_eq!(rows, [r#"[["billing",3],["login",2]]"#, "[[1]]"], "{suggested}");
}

#[tokio::test]
async fn help_suggests_no_question_about_a_denied_table() {
    let mut shop = shop().await;
    let examples = "- {id: a, question: How many lines, sql: SELECT count(*) FROM lines, verified: true}
- {id: b, question: How many genres, sql: SELECT count(*) FROM genres, verified: true}";
    shop.tally.write("corpus/examples.yaml", examples);
    shop.tally = shop.tally.settings("corpus = 'corpus'\n[policy]\ndeny = ['genres']");
    let help = Question::new("a", Asker::operator(), Ask::Help);
    let help = shop.tally.service().await.turn(help, &Progress::default()).await;
    assert_eq!(help.suggestions[0], "How many lines");
    assert!(!format!("{} {:?}", help.text, help.suggestions).to_lowercase().contains("genre"), "{help:?}");
}

#[tokio::test]
async fn help_offers_the_defined_metrics_and_one_can_have_another_reading() {
    let mut shop = shop().await;
    let metrics =
        "- {id: billed, description: Before refunds., table: invoices, value: SUM(total), time: day}";
    shop.tally.write("corpus/metrics.yaml", metrics);
    let corpus = shop.tally.home().join("corpus").display().to_string();
    let alone = Tally::default().env("TALLY_DATABASE_URL", shop.database.url()).env("TALLY_CORPUS", &corpus);
    let help = alone.json(&["ask", "help"]).await.1;
    assert_says(&help, "Defined figures:\n• Billed: Before refunds.");
    assert_says(&help, "Questions to try:\n• Billed by month");
    let months = alone.json(&["ask", "Billed by month"]).await.1;
    assert_eq!(months["results"][0]["rows"][0][1].as_f64(), Some(40_000.0), "{months}");

    shop.tally.set("TALLY_CORPUS", corpus);
    shop.model.reply(r#"{"do":{"metric":"billed; or This year's only"}}"#.to_owned());
    let answer = shop.ask("How much did we bill?").await.1;
    assert_says(&answer, "48,213");
    assert_eq!(answer["results"][0]["other_reading"]["label"], "This year's only");
}
