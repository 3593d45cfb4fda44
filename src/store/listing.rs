//! Lists and searches the conversations of one owner.

use anyhow::Result;
use itertools::Itertools;
use sqlx::{AnyConnection, AssertSqlSafe};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Store;
use crate::domain::{Answer, Question};

/// PostgreSQL's limit on an entry of an index leaves this much.
const MAX_WORDS_BYTES: usize = 1_500;
/// SQLite has one connection, so a search lets others use it after this many turns.
const SEARCHED_AT_ONCE: i64 = 20_000;
const READ_AT_ONCE: i64 = 400;

/// A conversation's last turn, or its last that matches.
#[derive(Clone, Debug)]
pub struct Listed {
    pub conversation: String,
    pub turn: String,
    pub sequence: i64,
}

/// Words that a turn must all hold, whole or in part, whatever their case and accents.
#[derive(Clone, Debug, Default)]
pub struct Search(Vec<String>);

impl Search {
    pub const MAX_WORDS: usize = 12;

    /// `None` if there are too many words.
    pub fn new(text: &str) -> Option<Self> {
        let words = words(text);
        (words.len() <= Self::MAX_WORDS).then_some(Self(words))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, text: &str) -> bool {
        let held = words(text).join(" ");
        self.0.iter().all(|word| held.contains(word))
    }

    fn patterns(&self) -> impl Iterator<Item = String> {
        let escaped = |word: &String| word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        self.0.iter().map(move |word| format!("%{}%", escaped(word)))
    }
}

impl Store {
    /// Newest first, from before that sequence number.
    pub async fn list(&self, owner: &str, search: &Search, before: i64, most: u32) -> Result<Vec<Listed>> {
        if !search.is_empty() {
            return self.search(owner, search, before, most).await;
        }
        let select = sqlx::query_as(
            "SELECT conversation, turn, sequence FROM listed_turns
             WHERE owner = $1 AND sequence < $2 AND is_last = 1 ORDER BY sequence DESC LIMIT $3",
        );
        let rows = select.bind(owner).bind(before).bind(i64::from(most)).fetch_all(&self.pool).await?;
        Ok(rows
            .into_iter()
            .map(|(conversation, turn, sequence)| Listed { conversation, turn, sequence })
            .collect())
    }

    async fn search(&self, owner: &str, search: &Search, mut before: i64, most: u32) -> Result<Vec<Listed>> {
        let tests =
            (5..5 + search.0.len()).map(|mark| format!("words LIKE ${mark} ESCAPE '!'")).join(" AND ");
        let sql = format!(
            "SELECT conversation, (SELECT min(turn) FROM listed_turns WHERE owner = $1 AND sequence = latest), latest
             FROM (SELECT conversation, max(sequence) AS latest FROM listed_turns
                   WHERE owner = $1 AND sequence >= $2 AND sequence < $3 AND {tests}
                   GROUP BY conversation ORDER BY latest DESC LIMIT $4) found
             ORDER BY latest DESC"
        );
        let mut found = Vec::<Listed>::new();
        while before > 0 && found.len() < most as usize {
            let edge = sqlx::query_scalar(
                "SELECT sequence FROM listed_turns WHERE owner = $1 AND sequence < $2
                 ORDER BY sequence DESC LIMIT 1 OFFSET $3",
            );
            let edge = edge.bind(owner).bind(before).bind(SEARCHED_AT_ONCE);
            let from: i64 = edge.fetch_optional(&self.pool).await?.unwrap_or(0);
            let select = sqlx::query_as(AssertSqlSafe(sql.clone()));
            let select = select.bind(owner).bind(from).bind(before).bind(i64::from(most));
            let select = search.patterns().fold(select, |select, pattern| select.bind(pattern));
            for (conversation, turn, sequence) in select.fetch_all(&self.pool).await? {
                if found.iter().all(|it| it.conversation != conversation) {
                    found.push(Listed { conversation, turn, sequence });
                }
            }
            before = from;
        }
        found.truncate(most as usize);
        Ok(found)
    }

    /// Makes the newest turns that an older format left searchable. Returns whether more may remain.
    pub async fn read_older_turns(&self) -> Result<bool> {
        let select = sqlx::query_as(
            "SELECT id, question, answer FROM turns
             WHERE id IN (SELECT turn FROM listed_turns WHERE words IS NULL ORDER BY sequence DESC LIMIT $1)",
        );
        let turns: Vec<(String, String, String)> = select.bind(READ_AT_ONCE).fetch_all(&self.pool).await?;
        if turns.is_empty() {
            return Ok(false);
        }
        let read = |question: &str, answer: &str| {
            Some(words_of(&serde_json::from_str(question).ok()?, &serde_json::from_str(answer).ok()?))
        };
        let values = (0..turns.len()).map(|row| format!("(${}, ${})", 2 * row + 1, 2 * row + 2)).join(", ");
        let mut update = sqlx::query(AssertSqlSafe(format!(
            "UPDATE listed_turns SET words = own.column2 FROM (VALUES {values}) AS own WHERE turn = own.column1"
        )));
        for (id, question, answer) in &turns {
            update = update.bind(id).bind(read(question, answer).unwrap_or_default());
        }
        update.execute(&self.pool).await?;
        Ok(turns.len() as i64 == READ_AT_ONCE)
    }
}

/// Lists a turn that has just been stored, if its conversation has an owner.
pub(super) async fn list_turn(
    connection: &mut AnyConnection,
    question: &Question,
    answer: &Answer,
) -> Result<()> {
    let Some(owner) = question.owner() else { return Ok(()) };
    // Turns that ended together on two replicas may both count as the last.
    let earlier = sqlx::query(
        "UPDATE listed_turns SET is_last = 0 WHERE is_last <> 0
         AND turn IN (SELECT id FROM turns WHERE conversation = $1 ORDER BY position DESC LIMIT 8)",
    );
    earlier.bind(&question.conversation).execute(&mut *connection).await?;
    let insert = sqlx::query(
        "INSERT INTO listed_turns (turn, owner, conversation, sequence, is_last, words) VALUES ($1, $2, $3, $4, 1, $5)",
    );
    let insert = insert.bind(&question.id).bind(owner).bind(&question.conversation);
    let insert = insert.bind(chrono::Utc::now().timestamp_micros()).bind(words_of(question, answer));
    Ok(insert.execute(connection).await.map(drop)?)
}

fn words_of(question: &Question, answer: &Answer) -> String {
    let asked = question.ask.text();
    let results = answer.results.iter().flat_map(|result| [&result.query.title, &result.headline]);
    let said = answer.files.iter().chain([&answer.text]).chain(results).map(String::as_str);
    let mut all =
        words(&[asked.as_str()].into_iter().chain(answer.kind.title()).chain(said).join(" ")).join(" ");
    all.truncate(all.floor_char_boundary(MAX_WORDS_BYTES));
    all
}

/// Each word once, in lower case and with no accents.
fn words(text: &str) -> Vec<String> {
    let plain: String = text.nfkd().filter(|letter| !is_combining_mark(*letter)).collect();
    let plain = plain.to_lowercase();
    let words = plain.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).unique().map(String::from).collect()
}
