//! Chooses the language of a turn.

use super::Service;
use crate::domain::{Ask, ResultRef, Subject};
use crate::locale::{self, Language};

impl Service {
    /// The language of the question. A button follows its answer, and a few words follow their conversation.
    pub async fn language(&self, conversation: &str, ask: &Ask) -> Language {
        let text = match ask {
            Ask::Replay { queries, .. } => return queries.first().map(|it| it.language).unwrap_or_default(),
            Ask::Rerun { answer }
            | Ask::Decide { answer, .. }
            | Ask::Rechart { of: ResultRef { answer, .. }, .. }
            | Ask::Schedule { subject: Subject::Answer(answer), .. } => {
                return self.language_of(answer).await;
            }
            Ask::Question(text) | Ask::Report(text) | Ask::Schedule { subject: Subject::Topic(text), .. } => {
                text
            }
            _ => "",
        };
        let told = locale::detect(text);
        if let Some(language) = told.filter(|_| !locale::is_brief(text)) {
            return language;
        }
        // A store that is down is reported by whatever needs it next.
        let last = self.store.recent_turns(conversation, 1, self.now()).await.unwrap_or_default();
        last.first().map(|turn| turn.answer.language).or(told).unwrap_or_default()
    }

    /// The language of the stored answer with this id.
    pub async fn language_of(&self, answer: &str) -> Language {
        self.outline(answer).await.ok().flatten().map(|turn| turn.answer.language).unwrap_or_default()
    }
}
