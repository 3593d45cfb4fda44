//! Listing, searching and sharing turns, on SQLite and on PostgreSQL.

use tallybot::domain::{Answer, Ask, Asker, Origin, Question, Record, Status};
use tallybot::store::{Search, Store};

use super::file_url;
use super::format_1::install;
use crate::support::servers::{self, on_both_stores};
use crate::support::tally::Tally;

const ANN: &str = "http:ann:0000aaaa:";

async fn save(store: &Store, conversation: &str, text: &str, at: i64) -> String {
    let asker = Asker::new(Origin::Http, conversation.split(':').nth(1).unwrap());
    let question = Question::new(conversation, asker, Ask::Question(text.into()));
    let answer = Answer::message(Status::Answered, "Done.");
    store.save_turn(&question, &answer, "", &Record::new(&question, at), 9).await.unwrap();
    question.id
}

async fn names(store: &Store, owner: &str, words: &str) -> Vec<String> {
    let listed = store.list(owner, &Search::new(words).unwrap(), i64::MAX, 10).await.unwrap();
    listed.into_iter().map(|it| it.conversation[owner.len()..].to_owned()).collect()
}

#[tokio::test]
async fn a_search_is_literal_ignores_case_and_accents_and_follows_deletion() {
    on_both_stores(async |store| {
        let old = save(store, &format!("{ANN}a"), "Umsätze in SÃO PAULO", 1).await;
        save(store, &format!("{ANN}b:c"), "東京の売上 over 50% in net_sales, \0 now!", 5).await;
        let new = save(store, &format!("{ANN}a"), "over 500 in net sales", 5).await;
        save(store, "http:ann:0000bbbb:a", "A replaced token's", 5).await;
        save(store, "http:bob:0000aaaa:d", "sao paulo", 5).await;
        for (words, found) in [
            ("", &["a", "b:c"][..]),
            ("paulo sao umsatz", &["a"]),
            ("売上", &["b:c"]),
            ("over", &["a", "b:c"]),
            ("50%", &["b:c"]),
            ("net_sales \0 now!", &["b:c"]),
            ("done", &["a", "b:c"]),
            ("replaced", &[]),
            ("' OR 1=1 --\\", &[]),
        ] {
            assert_eq!(names(store, ANN, words).await, found, "{words}");
        }
        for id in [&old, &new, &new] {
            store.share(id, 5).await.unwrap();
        }
        assert!(store.place(&old).await.unwrap().unwrap().is_shared);
        assert_eq!(store.places(&format!("{ANN}a"), 2, 9).await.unwrap()[0].id, old);
        let openings = store.openings(&[&format!("{ANN}a"), "absent"], 1).await.unwrap();
        let read: Vec<_> = openings.iter().map(|it| (&it.question.id, it.turns, it.last_asked_at)).collect();
        assert_eq!(read, [(&old, 2, 5)]);
        assert_eq!(store.clearances_before(&format!("{ANN}a"), 9, 9).await.unwrap().len(), 2);

        store.drop_older(2, 0).await.unwrap();
        assert!(names(store, ANN, "paulo").await.is_empty());
        assert_eq!(names(store, ANN, "").await, ["a", "b:c"]);
        store.erase("ann").await.unwrap();
        assert!(names(store, ANN, "over").await.is_empty());
        assert_eq!(names(store, "http:bob:0000aaaa:", "").await, ["d"]);
    })
    .await;
}

#[tokio::test]
async fn the_turns_of_an_older_format_are_listed_at_once_and_searched_once_read() {
    let copies = "
        WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < 600)
        INSERT INTO turns SELECT 'c' || n, 'http:ann:0000aaaa:' || (n % 2), n, n,
               replace(question, 'by channel', 'number' || n || '.'), answer, 'ann', ''
        FROM copy, turns WHERE conversation = 'terminal:kept'";
    for on_postgres in [false, true] {
        let mut tally = Tally::default();
        let state = install(&mut tally, on_postgres, "sample").await;
        let url = state.as_ref().map_or_else(|| file_url(&tally), |state| state.url());
        servers::execute(&url, copies).await.unwrap();
        let store = tally.store().await;
        assert_eq!(names(&store, ANN, "").await, ["0", "1"]);
        assert!(store.read_older_turns().await.unwrap());
        assert!(!store.read_older_turns().await.unwrap());
        assert_eq!(names(&store, ANN, "number1.").await, ["1"]);
    }
}

#[tokio::test]
async fn a_search_reaches_the_oldest_of_many_turns_and_names_a_conversation_once() {
    let tally = Tally::default();
    let store = tally.store().await;
    let many = format!(
        "PRAGMA foreign_keys = OFF;
         WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < 45000)
         INSERT INTO listed_turns SELECT n, '{ANN}', '{ANN}' || iif(n = 1, 'first', 'long'), n, 0, 'sales ' || n || '.' FROM copy"
    );
    servers::execute(&file_url(&tally), &many).await.unwrap();
    assert_eq!(names(&store, ANN, "sales").await, ["long", "first"]);
    for edge in 24_999..=25_001 {
        assert_eq!(names(&store, ANN, &format!("{edge}.")).await, ["long"]);
    }
}
