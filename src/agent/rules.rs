//! Says under an answer which rules it applied, and which it may not follow.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Turn;
use crate::domain::{Basis, Query};
use crate::knowledge::TAG_LENGTH;
use crate::pipeline::Rows;
use crate::say;

const MAX_NEWER_NAMED: usize = 3;

static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"[ (\[,]*#([a-z]{{{TAG_LENGTH}}})(?-u:\b)[)\]]?")).expect("the pattern is valid")
});

/// Parts the model's note into its words and the tags that it cites.
pub fn citations(note: &str) -> (String, Vec<String>) {
    let tags = CITATION.captures_iter(note).map(|found| found[1].to_owned()).unique().collect_vec();
    if tags.is_empty() {
        return (note.to_owned(), tags);
    }
    let words = CITATION.replace_all(note, "");
    (words.split(';').map(str::trim).filter(|clause| clause.contains(char::is_alphanumeric)).join("; "), tags)
}

impl Turn<'_> {
    /// Adds the notes on rules. A query that was just written is marked as knowing those now in force.
    pub(super) async fn note_rules(self, query: &mut Query, rows: &mut Rows) {
        let rules = self.agent.knowledge.rules_for(self.reader, query).await;
        query.known_rules.get_or_insert_with(|| rules.iter().map(|rule| rule.tag.clone()).collect());
        let breaks_a_fact = rows.findings.iter().any(|finding| finding.basis() == Basis::Confirmed);
        let applied = rules.iter().filter(|rule| rule.is_applied && !(rule.has_facts && breaks_a_fact));
        rows.notes.extend(applied.map(|rule| say!("feedback-applied", rule = rule.wording)));
        let newer = rules.iter().filter(|rule| rule.is_newer && !rule.is_applied).collect_vec();
        let named = newer.iter().take(MAX_NEWER_NAMED);
        rows.notes.extend(named.map(|rule| say!("feedback-newer", rule = rule.wording)));
        if newer.len() > MAX_NEWER_NAMED {
            rows.notes.push(say!("feedback-more", count = newer.len() - MAX_NEWER_NAMED));
        }
    }

    /// The verified answer to exactly this question. If it predates a rule, the model decides instead.
    pub(super) async fn verified(self, question: &str) -> Option<Query> {
        let knowledge = &self.agent.knowledge;
        let query = knowledge.verified(question, self.conversation.today).await?;
        let is_in_doubt = self.agent.model.is_some()
            && knowledge.rules_for(self.reader, &query).await.iter().any(|rule| rule.is_newer);
        (!is_in_doubt).then_some(query)
    }
}

#[cfg(test)]
mod tests {
    use super::citations;

    #[test]
    fn tags_are_taken_out_of_a_note() {
        for (note, words, tags) in [
            ("#abcd", "", vec!["abcd"]),
            ("Cents as dollars; #abcd, #wxyz.", "Cents as dollars", vec!["abcd", "wxyz"]),
            ("Paid only (#abcd); in UTC", "Paid only; in UTC", vec!["abcd"]),
            ("Posts in #general", "Posts in #general", vec![]),
        ] {
            let (left, cited) = citations(note);
            assert_eq!((left.as_str(), cited), (words, tags.into_iter().map(String::from).collect()));
        }
    }
}
