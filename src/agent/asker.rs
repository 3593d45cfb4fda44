//! What the model is told of the asker, and which of its plans rest on that.

use std::sync::{LazyLock, Mutex};

use chrono::DateTime;
use chrono_tz::Tz;
use itertools::Itertools;
use regex::Regex;

use super::prompt::quoted;
use crate::dialect::lexeme::{Kind, Lexeme};
use crate::domain::{Answer, Asker, Dialect, Query, locked};
use crate::say;
use crate::sql::lex;
use crate::store::askers::Introduction;

const MAX_NAME_WORDS: usize = 3;
const MAX_NAME_LENGTH: usize = 40;
pub(super) const MAX_WHO_LENGTH: usize = 120;
/// The comments with which the model marks its SQL.
const OWN_ROWS: &str = "/*me*/";
const OWN_TIME: &str = "/*my time*/";

/// These two back the marks up, as a model can forget one.
static POSSESSIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(my|myself|mein(e[mnrs]?)?|mon|mes|mis|meus?|minhas?)\b|\b(mi|ma) \w|私の|僕の|自分の|我的")
});
static FIRST_PERSON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(i|mine|(to|for|by|of|with|under) me|ich|mir|je|j'ai|moi|yo|tengo|eu|tenho)\b|私|僕|我")
});

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the pattern is valid")
}

pub struct KnownAsker {
    /// The prompt's line on the asker. It is empty if nothing is known.
    pub(super) line: String,
    /// Whether a plan made with that line in view may be given to others. A display name could hold orders.
    pub(super) is_harmless: bool,
    /// The asker's name, and whatever else finds them in the data, in lower case.
    pub aliases: Vec<String>,
    /// What the asker says of themselves, once the model has heard it. `None` where nothing can be kept.
    pub(super) introduction: Option<Mutex<Introduction>>,
    /// The words of the linked table's and column's names.
    link_words: Vec<String>,
    profile_zone: Option<Tz>,
    business_zone: Tz,
}

impl KnownAsker {
    /// `link` is a column and the literals that stand for the asker in it.
    pub fn new(
        asker: &Asker,
        link: Option<(String, Vec<String>)>,
        introduction: Option<Introduction>,
        now: DateTime<Tz>,
    ) -> Self {
        let Introduction { who, zone } = introduction.clone().unwrap_or_default();
        let shown = asker.details.name.as_deref();
        let name = shown.map(plain_name).filter(|name| !name.is_empty());
        let link = link.map(|(column, values)| (column, values.join(", ")));
        // What they said themselves comes first, as it may put a wrong link right.
        let in_data = match &link {
            _ if !who.is_empty() => Some(who.clone()),
            Some((column, values)) => Some(format!("{column} IN ({values})")),
            None => None,
        };
        let parts = [
            name.as_ref().map(|name| format!("Name: {}.", quoted(name, MAX_NAME_LENGTH))),
            zone.or(asker.details.zone).map(|zone| describe_zone(zone, now)),
            in_data.map(|text| format!("In the data: {}.", quoted(&text, 4 * MAX_WHO_LENGTH))),
        ];
        let line = parts.into_iter().flatten().join(" ");
        Self {
            line: if line.is_empty() { line } else { format!("Asker. {line}") },
            is_harmless: name.as_deref() == shown && who.split_whitespace().count() <= 2 * MAX_NAME_WORDS,
            link_words: link.as_ref().map(|(column, _)| words(column)).unwrap_or_default(),
            aliases: name
                .into_iter()
                .chain([who])
                .chain(link.map(|it| it.1))
                .map(|it| it.to_lowercase())
                .collect(),
            introduction: introduction.map(Mutex::new),
            profile_zone: asker.details.zone,
            business_zone: now.timezone(),
        }
    }

    pub fn introduction(&self) -> Option<Introduction> {
        self.introduction.as_ref().map(|told| locked(told).clone())
    }

    fn zone(&self) -> Option<Tz> {
        self.introduction().and_then(|told| told.zone).or(self.profile_zone)
    }

    /// A note that the days are the business's, if `question` may have meant the asker's own.
    pub(super) fn business_days_note(&self, question: &str) -> Option<String> {
        let own = self.zone().filter(|zone| *zone != self.business_zone)?;
        let names_it = words(own.name()).last().is_some_and(|city| words(question).contains(city));
        (names_it || self.may_shape(question))
            .then(|| say!("asker-own-zone", zone = self.business_zone.name()))
    }

    /// Whether the answer to `question` may differ with who asks it.
    pub(super) fn may_shape(&self, question: &str) -> bool {
        !self.line.is_empty() && (POSSESSIVE.is_match(question) || FIRST_PERSON.is_match(question))
    }

    /// Marks the queries that are right for this asker alone, and names the zone of any that uses theirs.
    /// `opening` is the question, if it is the first of its conversation.
    pub(super) fn mark(&self, answer: &mut Answer, opening: &str, dialect: Dialect) {
        for result in &mut answer.results {
            result.notes.extend(self.mark_query(&mut result.query, opening, dialect));
        }
        let held = answer.approval.iter_mut().flat_map(|approval| &mut approval.queries);
        for query in held.chain(answer.repeat.iter_mut().flat_map(|repeat| &mut repeat.routine.queries)) {
            self.mark_query(query, opening, dialect);
        }
    }

    /// Returns the note that it added to the query, if any.
    fn mark_query(&self, query: &mut Query, opening: &str, dialect: Dialect) -> Option<String> {
        let (sql, asked) = (query.sql.to_lowercase(), words(opening));
        let is_used = |zone: &Tz| {
            let is_own =
                *zone != self.business_zone && !words(zone.name()).iter().any(|it| asked.contains(it));
            sql.contains(OWN_TIME) || is_own && query.sql.contains(zone.name())
        };
        let zone = self.zone().filter(is_used);
        let lexemes = lex(&sql, dialect).unwrap_or_default();
        let texts = lexemes.iter().filter(|lexeme| lexeme.kind == Kind::Text);
        let own = words(&self.aliases.join(" "));
        let names_asker = texts
            .map(|text| words(text.text))
            .any(|text| text.iter().all(|it| own.contains(it)) && text.iter().any(|it| !asked.contains(it)));
        let (picked, written) = (picked_values(&lexemes), words(&sql));
        let has_own_number = picked.iter().any(|&(column, value)| {
            let count = |words: &[String]| words.iter().filter(|word| *word == value).count();
            // These two are mostly flags, so they count only beside a name like the link's.
            let is_flag =
                matches!(value, "0" | "1") && !words(column).iter().any(|it| self.link_words.contains(it));
            count(&own) > 0 && count(&written) > count(&asked) && !is_flag
        });
        // "Can I see revenue by month" picks nobody out.
        let says_my = [opening, &query.title]
            .iter()
            .any(|it| self.may_shape(it) && (POSSESSIVE.is_match(it) || !picked.is_empty()));
        query.is_personal |=
            sql.contains(OWN_ROWS) || zone.is_some() || names_asker || has_own_number || says_my;

        let zone = zone.filter(|zone| !query.assumption.contains(zone.name()))?;
        let note = say!("asker-own-zone", zone = zone.name());
        let joint = if query.assumption.is_empty() { "" } else { "; " };
        query.assumption += &format!("{joint}{note}");
        Some(note)
    }
}

/// Each literal that a query tests for equality, with the name on the other side.
fn picked_values<'a>(lexemes: &[Lexeme<'a>]) -> Vec<(&'a str, &'a str)> {
    let is_literal = |lexeme: &Lexeme| matches!(lexeme.kind, Kind::Number | Kind::Text);
    let is_name = |lexeme: &&Lexeme| matches!(lexeme.kind, Kind::Word | Kind::QuotedName);
    let is_test = |lexeme: &Lexeme| ["=", "==", "<>", "!=", "in", "like", "ilike"].contains(&lexeme.text);
    let mut picked = Vec::new();
    for place in lexemes.iter().positions(is_test) {
        let (before, after) = (&lexemes[..place], &lexemes[place + 1..]);
        let column = before.iter().rfind(is_name).map_or("", |name| name.text);
        let list = after.iter().take_while(|it| is_literal(it) || ["(", ","].contains(&it.text));
        picked.extend(list.chain(before.last()).filter(|it| is_literal(it)).map(|it| (column, it.text)));
    }
    picked
}

fn describe_zone(zone: Tz, now: DateTime<Tz>) -> String {
    let theirs = now.with_timezone(&zone);
    let (day, own, business) = (theirs.format("%A %Y-%m-%d"), theirs.format("%:z"), now.format("%:z"));
    format!("Time zone: {zone} (UTC{own}; the business's is UTC{business}), where it is {day}.")
}

/// Keeps only what a name is made of, which leaves little room for anything else.
fn plain_name(name: &str) -> String {
    let is_kept = |letter: char| letter.is_alphanumeric() || "'’-._".contains(letter);
    let words = name.split(|letter| !is_kept(letter)).filter(|word| !word.is_empty());
    words.take(MAX_NAME_WORDS).collect_vec().join(" ").chars().take(MAX_NAME_LENGTH).collect()
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
