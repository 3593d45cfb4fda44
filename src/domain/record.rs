//! The audit log's account of one turn. It holds no value from any result.

use serde::{Deserialize, Serialize};

use super::{Ask, Origin, Question, Usage};
use crate::locale::is_unspaced;

/// A question that is refused for its length is still logged, cut to this many characters.
const MAX_QUESTION_CHARACTERS: usize = 20_000;
const MAX_WORDS_OF_SMALL_TALK: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub turn: String,
    /// When the turn began, in Unix seconds.
    pub at: i64,
    pub origin: Origin,
    pub user: String,
    /// The person's display name, if their platform told it. They can edit it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub channel: Option<String>,
    pub conversation: String,
    pub database: Option<String>,
    pub roles: Vec<String>,
    pub question: String,
    #[serde(default)]
    pub form: Form,
    pub decision: Decision,
    /// Whether the asker corrected an earlier answer, in a way that Tally could learn from.
    #[serde(default)]
    pub corrects: bool,
    /// Whether the answer was kept from the channel.
    pub private: bool,
    pub queries: Vec<Attempt>,
    /// How many rows the answer's results have in all.
    pub rows: u64,
    pub usage: Usage,
    /// Whether the turn counts against the budgets.
    pub charged: bool,
    /// How long the turn took. Entries from before state format 4 do not say.
    #[serde(default)]
    pub milliseconds: Option<u64>,
}

/// What the text of a question is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// Somebody's own words, or a request for metrics.
    #[default]
    Words,
    Sql,
    /// A button, a command, a scheduled run, or a call over MCP that is no question.
    Action,
}

/// The state's index of the log stores each by its position, so a new one goes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Answered,
    Clarify,
    Refused,
    Failed,
    NotAdmitted,
    OverBudget,
    Held,
    Approved,
    Rejected,
    Stopped,
    Silent,
    /// The model said in words that the data cannot answer it.
    Declined,
    /// A greeting or thanks, and the reply to it.
    SmallTalk,
}

/// One query that a person or the model wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub sql: String,
    pub outcome: Outcome,
    pub rows: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ran,
    Refused,
    Failed,
    /// The query waits for approval.
    Held,
    Stopped,
}

impl Record {
    /// The entry of a turn that has only begun.
    pub fn new(question: &Question, at: i64) -> Self {
        let mut text = question.ask.text();
        for file in &question.files {
            text += &format!(" [{}]", if file.name.is_empty() { "pasted list" } else { &file.name });
        }
        Self {
            turn: question.id.clone(),
            at,
            origin: question.asker.origin,
            user: question.asker.user.clone(),
            name: question.asker.details.name.clone(),
            channel: question.asker.channel.clone(),
            conversation: question.conversation.clone(),
            database: None,
            roles: Vec::new(),
            question: text.trim_start().chars().take(MAX_QUESTION_CHARACTERS).collect(),
            form: Form::of(&question.ask),
            decision: Decision::Stopped,
            corrects: false,
            private: false,
            queries: Vec::new(),
            rows: 0,
            usage: Usage::default(),
            charged: false,
            milliseconds: None,
        }
    }

    /// The decision under which a report on usage counts the turn.
    pub fn counted_as(&self) -> Decision {
        let had = |outcome| self.queries.iter().any(|query| query.outcome == outcome);
        match self.decision {
            // The log keeps what the approver decided, whatever became of the queries.
            Decision::Approved if self.rows > 0 || had(Outcome::Ran) => Decision::Approved,
            Decision::Approved if had(Outcome::Refused) => Decision::Refused,
            Decision::Approved => Decision::Failed,
            // A client's model read about the data, and asked nothing.
            Decision::Answered | Decision::Clarify
                if self.origin.capabilities().is_read_by_model && self.form == Form::Action =>
            {
                Decision::Silent
            }
            decision => decision,
        }
    }

    /// The tokens that count against a budget. Cache reads are left out, as providers charge little for them.
    pub fn tokens(&self) -> u64 {
        self.usage.input_tokens.saturating_sub(self.usage.cache_read_tokens) + self.usage.output_tokens
    }
}

impl Form {
    pub fn of(ask: &Ask) -> Self {
        match ask {
            Ask::Question(text) | Ask::Report(text) if text.trim().is_empty() => Self::Action,
            Ask::Question(_) | Ask::Report(_) | Ask::Metric { .. } => Self::Words,
            Ask::Sql { .. } => Self::Sql,
            _ => Self::Action,
        }
    }
}

impl Decision {
    /// What a reply in words alone came to before state format 4. The model then greeted and declined with
    /// the same action, so the two are told apart by their shape. In doubt, it declined.
    pub fn of_older_reply(message: &str, reply: &str) -> Self {
        let words = |text: &str| -> Vec<String> {
            let parts = text.split(|letter: char| !letter.is_alphanumeric());
            parts.filter(|word| !word.is_empty()).map(Into::into).collect()
        };
        let said = words(&message.to_lowercase());
        let length = said.len().max(message.chars().filter(|letter| is_unspaced(*letter)).count() / 2);
        // A greeting is returned at once, and what is missing is named further on.
        let (opening, rest) = reply.split_at(reply.find([',', '.', '!', '、', '。', '！']).unwrap_or(0));
        let opening = Some(words(&opening.to_lowercase())).filter(|it| it.len() <= MAX_WORDS_OF_SMALL_TALK);
        let is_returned = opening.iter().flatten().next().is_some_and(|first| said.first() == Some(first));
        let body = words(if opening.is_some() && rest.starts_with('!') { rest } else { reply });
        // A short word, such as "you", tells nothing unless it is an abbreviation.
        let is_telling = |word: &&String| word.len() > 3 || word.len() > 1 && word.to_uppercase() == **word;
        let is_taken_up = body.iter().filter(is_telling).any(|word| said.contains(&word.to_lowercase()));
        let is_chatty = length == 1 || rest.contains(['!', '?', '！', '？']);
        let may_be_talk = length <= MAX_WORDS_OF_SMALL_TALK && !message.contains(['?', '？']);
        if may_be_talk && (is_returned || is_chatty && !is_taken_up) {
            Self::SmallTalk
        } else {
            Self::Declined
        }
    }

    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}
