//! Says what the data is about, and what to ask.

use itertools::Itertools;

use super::Turn;
use crate::domain::{Answer, Query};
use crate::knowledge::{Overview, Topic, starter_query};
use crate::{locale, say};

const MAX_SUGGESTIONS: usize = 6;
const MAX_LISTED: usize = 6;

impl Turn<'_> {
    pub(super) async fn help(self) -> Answer {
        let overview = self.agent.knowledge.overview(self.reader, self.progress).await;
        if overview.topics.is_empty() {
            return Answer { text: say!("help-no-data"), ..Answer::default() };
        }
        let list = |names: &[String]| locale::some_of(names.iter().cloned(), names.len() as u64, MAX_LISTED);
        let mut lines = vec![say!("help-opening")];
        lines.extend(overview.topics.iter().map(describe));
        lines.extend(
            (!overview.others.is_empty())
                .then(|| format!("• {}", say!("help-others", topics = list(&overview.others)))),
        );
        let can_post_later = self.conversation.question.asker.origin.capabilities().can_post_later;
        lines.push(match (&self.agent.model, can_post_later) {
            (None, _) => say!("help-closing-without-model"),
            (_, false) => say!("help-closing"),
            (_, true) => say!("help-closing-in-chat"),
        });
        Answer { text: lines.join("\n"), suggestions: self.suggestions(overview).await, ..Answer::default() }
    }

    pub(super) async fn without_model(self) -> Answer {
        let text = say!("help-no-model");
        let overview = self.agent.knowledge.overview(self.reader, self.progress).await;
        Answer { suggestions: self.suggestions(overview).await, ..Answer::failed(text) }
    }

    /// The query of a question that help may suggest. A model does better, as it knows the data's flaws.
    pub(super) fn starter(self, question: &str) -> Option<Query> {
        self.agent.model.is_none().then(|| starter_query(question, self.reader.catalog()))?
    }

    async fn suggestions(self, overview: Overview) -> Vec<String> {
        let verified = self.agent.knowledge.suggestions(self.reader).await;
        let starters = overview.topics.into_iter().map(|topic| topic.question);
        verified.into_iter().chain(starters).unique().take(MAX_SUGGESTIONS).collect()
    }
}

fn describe(Topic { name, description, angles, is_dated, .. }: &Topic) -> String {
    let mut letters = name.chars();
    let topic: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let by = locale::any_of(angles.iter().cloned());
    let subject = match (angles.is_empty(), is_dated) {
        (true, false) => topic,
        (true, true) => say!("help-topic-dated", topic = topic),
        (false, false) => say!("help-topic-by", topic = topic, angles = by),
        (false, true) => say!("help-topic-by-dated", topic = topic, angles = by),
    };
    format!("• {}", [&subject].into_iter().chain(description).join(". "))
}
