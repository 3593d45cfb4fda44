//! What has been said so far, and which figures the model's own words may therefore repeat.

use chrono::NaiveDate;
use itertools::Itertools;

use super::KnownAsker;
use super::template::{self, Given, ResultFacts};
use crate::domain::Question;
use crate::knowledge::without_rounded_counts;
use crate::model::Request;
use crate::store::StoredTurn;

/// A reply may repeat a figure from this many rows of an earlier result.
const MAX_QUOTED_ROWS: usize = 25;

#[derive(Clone, Copy)]
pub struct Conversation<'a> {
    pub question: &'a Question,
    pub asker: &'a KnownAsker,
    /// The last turns, oldest first.
    pub history: &'a [StoredTurn],
    pub today: NaiveDate,
}

impl<'a> Conversation<'a> {
    pub(super) fn stands_alone(&self) -> bool {
        self.history.is_empty() && self.question.context.is_empty()
    }

    pub(super) fn last_with_rows(&self) -> Option<&'a StoredTurn> {
        self.history.iter().rfind(|turn| !turn.answer.results.is_empty())
    }

    /// The words and figures that the model may repeat because the asker said them in this conversation.
    pub(super) fn given(&self) -> Given {
        let questions = self.history.iter().map(|turn| &turn.question).chain([self.question]);
        Given::new(&questions.map(|question| question.ask.text()).join("\n"), self.today)
    }

    /// Whether a reply with no query states a figure that appears nowhere in the conversation.
    pub(super) fn is_ungrounded(&self, text: &str, request: &Request, is_question: bool) -> bool {
        let mut given = self.given();
        for message in
            self.history.iter().flat_map(|turn| &turn.question.context).chain(&self.question.context)
        {
            given = given.with_figures(&message.text);
        }
        for answer in self.history.iter().map(|turn| &turn.answer) {
            given = given.with_figures(&crate::render::prose::whole(answer));
            for result in &answer.results {
                let shown = result.table.head(MAX_QUOTED_ROWS);
                if template::misquotes(text, &ResultFacts::new(&shown, None, self.today)) {
                    return true;
                }
                given = given.with_query(&result.query.sql, &result.headline).with_rows(&shown);
            }
        }
        let prompt = request.texts().join("\n");
        given.invents_a_figure_in_reply(text, &without_rounded_counts(&prompt), is_question)
    }
}
