//! Says what the data is about, and what to ask.

use itertools::Itertools;

use super::Turn;
use super::settled;
use crate::domain::{Answer, Ask, ChartChoice};
use crate::knowledge::{Overview, Topic, starter_query};
use crate::metrics::{Definition, Metrics};
use crate::render::text_table::one_line;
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
        let metrics = self.agent.knowledge.metrics(self.reader).await;
        let mut figures = named(&metrics);
        lines.extend(named(&metrics).next().map(|_| say!("help-metrics")));
        lines.extend(figures.by_ref().take(MAX_LISTED).map(|metric| match &metric.description {
            Some(description) => format!("• {}: {}", metric.name(), one_line(description).trim()),
            None => format!("• {}", metric.name()),
        }));
        let more = figures.map(Definition::name).collect_vec();
        lines.extend((!more.is_empty()).then(|| format!("• {}", say!("help-others", topics = list(&more)))));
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

    /// Answers a question that help may suggest, where there is no model. One does better, as it knows the
    /// data's flaws.
    pub(super) async fn starter(self, question: &str) -> Option<Answer> {
        if self.agent.model.is_some() {
            return None;
        }
        let knowledge = &self.agent.knowledge;
        let is_asked = |own: &str| knowledge.question_hash(own) == knowledge.question_hash(question);
        let offered = metric_questions(&*knowledge.metrics(self.reader).await);
        Some(match offered.into_iter().find(|(own, _)| is_asked(own)) {
            Some((_, request)) => {
                self.answer(&Ask::Metric { request, chart: ChartChoice::Auto }).await.answer
            }
            None => settled::answer(self, starter_query(question, self.reader.catalog())?).await,
        })
    }

    async fn suggestions(self, overview: Overview) -> Vec<String> {
        let verified = self.agent.knowledge.suggestions(self.reader).await;
        let starters = overview.topics.into_iter().map(|topic| topic.question);
        let figures = metric_questions(&*self.agent.knowledge.metrics(self.reader).await);
        let figures = figures.into_iter().map(|(question, _)| question).take(MAX_SUGGESTIONS / 2);
        verified.into_iter().chain(figures).chain(starters).unique().take(MAX_SUGGESTIONS).collect()
    }
}

/// The metrics to tell of. Of several with one name, the first stands for all.
fn named(metrics: &Metrics) -> impl Iterator<Item = &Definition> {
    metrics.offered().filter(|metric| metric.unsupported.is_none()).unique_by(|metric| metric.name())
}

/// A question on each metric, and the request that answers it.
fn metric_questions(metrics: &Metrics) -> Vec<(String, String)> {
    let question = |metric: &Definition| match metrics.has_time(metric) {
        true => (format!("{} by month", metric.name()), format!("{}; by month", metric.id)),
        false => (metric.name(), metric.id.clone()),
    };
    named(metrics).map(question).collect()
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
