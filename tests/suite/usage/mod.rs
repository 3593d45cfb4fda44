//! How `tally usage` sorts replies, and groups what was not answered. The texts are model-written.

use itertools::Itertools;
use tallybot::domain::{
    Answer, Ask, Asker, Attempt, Decision, Form, Origin, Outcome, QueryResult, Question, Record, Table,
};
use tallybot::store::usage::Shown;
use tallybot::usage::{Figures, Unanswered, topics};

fn asked(text: &str) -> Question {
    Question::new("c", Asker::new(Origin::Http, "ops"), Ask::Question(text.into()))
}

#[test]
fn everything_is_masked_unless_every_row_is_known() {
    let masked = |tables| {
        let answer = Answer { results: vec![QueryResult::default()], ..Answer::default() };
        Figures::of([&Shown { question: asked("Pay"), answer, tables }]).mask("Why is 'Oslo' at 742?")
    };
    assert_eq!(masked(vec![Table::default()]), "Why is 'Oslo' at 742?");
    assert_eq!(masked(Vec::new()), "Why is '#' at #?");
    assert_eq!(masked(vec![Table { total_rows: Some(11), ..Table::default() }]), "Why is '#' at #?");
}

#[tokio::test]
async fn an_approved_query_counts_by_its_outcome_and_a_title_is_never_quoted() {
    let server = super::http::server::Server::prepare("").await;
    let tally = &server.tally;
    let store = tally.store().await;
    for (decision, outcome) in [
        (Decision::Approved, Outcome::Ran),
        (Decision::Approved, Outcome::Failed),
        (Decision::Failed, Outcome::Failed),
    ] {
        let queries = vec![Attempt { sql: "SELECT 1".into(), outcome, rows: None }];
        let begun = Record::new(&asked("Expenses of Quill"), crate::support::older_log::LAST_ASKED);
        let record = Record { decision, queries, form: Form::Action, milliseconds: Some(1), ..begun };
        store.save_record(&record, None).await.unwrap();
    }
    let (_, report) = tally.json(&["usage", "--since", "2026-07-09", "--until", "2026-07-11"]).await;
    assert_eq!([&report["answered"], &report["failed"]], [1, 2]);
    assert!(!report.to_string().contains("Quill"), "{report}");
}

#[test]
fn older_small_talk_is_told_from_a_question_that_was_declined() {
    for (message, reply) in [
        ("hi", "Hello! What would you like to know?"),
        ("Thanks", "You're welcome."),
        ("thank you!", "You're welcome!"),
        ("Good morning", "Good morning. Ask me about your data."),
        ("hey there", "Hi there! Ask me anything about the shop."),
        ("Guten Tag", "Guten Tag! Wie kann ich helfen?"),
        ("こんにちは", "こんにちは。データについて質問してください。"),
    ] {
        assert_eq!(Decision::of_older_reply(message, reply), Decision::SmallTalk, "{message}");
    }
    for (message, reply) in [
        ("NPS?", "I can't answer that."),
        ("churn", "Sorry, there is no churn data. Would orders do?"),
        ("Show employee satisfaction", "I can't answer that from this data."),
        ("show nps", "There is no NPS data. Would ratings do?"),
        ("churn rate", "Churn rate is not in this database."),
        ("Hi, show me the weather in Oslo", "Hi! I have no weather data."),
        ("先月の解約率を教えてください", "解約のデータはありません。"),
    ] {
        assert_eq!(Decision::of_older_reply(message, reply), Decision::Declined, "{message}");
    }
}

/// Of the pairs of questions on one subject, how many are grouped, and how many there are. Then the same
/// for the pairs on two subjects, where each one that is grouped is a false alarm.
fn pairs(set: &str, with_replies: bool, with_answered: bool) -> [usize; 4] {
    let lines = set.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(" | ").collect_vec());
    let (answered, open): (Vec<_>, Vec<_>) = lines.partition(|line| line[0] == "answered");
    let answered = answered.iter().map(|line| line[1]).filter(|_| with_answered).collect_vec();
    let reply = |own| if with_replies { own } else { "I can't answer that." };
    let asked = open.iter().map(|line| Unanswered { question: line[1], reply: reply(line[2]), count: 1 });
    let found = topics(&asked.collect_vec(), &answered, usize::MAX);
    let mut counts = [0; 4];
    for [one, other] in (0..open.len()).array_combinations() {
        let place = if open[one][0] == open[other][0] && open[one][0] != "alone" { 0 } else { 2 };
        counts[place] += usize::from(found.iter().any(|(_, own)| own.contains(&one) && own.contains(&other)));
        counts[place + 1] += 1;
    }
    let terms =
        found.iter().filter(|(_, own)| own.len() > 1).map(|(term, own)| format!("{term} {}", own.len()));
    println!("replies {with_replies}, answered {with_answered}: {counts:?} {}", { terms }.join(", "));
    counts
}

#[test]
fn questions_are_grouped_by_their_subject_and_not_by_their_phrasing() {
    let counts = [(true, true), (true, false), (false, true), (false, false)]
        .map(|(with_replies, with_answered)| pairs(include_str!("topics.txt"), with_replies, with_answered));
    for [grouped, alike, mixed, unlike] in counts {
        assert!(grouped == alike && mixed * 400 <= unlike, "{counts:?}");
    }
}
