//! Prometheus metrics. Labels come from closed sets, so they hold nothing that anyone asked.

use std::time::Instant;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::domain::{Action, Answer, Ask, Origin, Question, Status, Step};
use crate::render::json::word;

const SECONDS: [f64; 12] = [0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 60.0, 180.0];

type Labels<const COUNT: usize> = [(&'static str, String); COUNT];

pub struct Metrics {
    registry: Registry,
    turns: Family<Labels<2>, Counter>,
    steps: Family<Labels<1>, Histogram>,
    http_turns: Histogram,
    model_calls: Counter,
    tokens: Family<Labels<1>, Counter>,
    cache_hits: Family<Labels<1>, Counter>,
    repairs: Counter,
    findings: Family<Labels<2>, Counter>,
    queues: Family<Labels<1>, Gauge>,
    running: Gauge,
}

/// Counts an HTTP turn as cancelled unless it is finished.
pub struct TurnTimer<'a> {
    metrics: &'a Metrics,
    origin: Origin,
    started: Option<Instant>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("tally");
        macro_rules! register {
            ($name:literal, $help:literal, $metric:expr) => {{
                let metric = $metric;
                registry.register($name, $help, Clone::clone(&metric));
                metric
            }};
        }
        let histogram: fn() -> Histogram = || Histogram::new(SECONDS);
        let metrics = Self {
            turns: register!("turns", "Turns that ended", Family::default()),
            steps: register!("step_seconds", "Time in each step", Family::new_with_constructor(histogram)),
            http_turns: register!(
                "http_turn_seconds",
                "Time from an HTTP request to its answer",
                histogram()
            ),
            model_calls: register!("model_calls", "Calls to the model", Counter::default()),
            tokens: register!("tokens", "The model's tokens. Input includes those cached", Family::default()),
            cache_hits: register!("cache_hits", "Turns that a cache made cheaper", Family::default()),
            repairs: register!("repairs", "Queries sent back to the model", Counter::default()),
            findings: register!("findings", "Findings shown with an answer", Family::default()),
            queues: register!(
                "queue_depth",
                "HTTP turns waiting, and chat requests unfinished",
                Family::default()
            ),
            running: register!("http_turns_running", "HTTP turns at work", Gauge::default()),
            registry,
        };
        // A rate over a series needs the series to exist before its first event.
        for status in [Status::Answered, Status::Clarify, Status::Refused, Status::Failed] {
            metrics.count_outcome(Origin::Http, word(status), 0);
        }
        metrics.count_costs(&Answer::default(), false);
        metrics
    }

    pub fn count_turn(&self, question: &Question, answer: &Answer) {
        self.count_outcome(question.asker.origin, word(answer.status), 1);
        for time in &answer.steps {
            self.steps.get_or_create(&[("step", word(time.step))]).observe(time.seconds);
        }
        for finding in answer.results.iter().flat_map(|result| &result.findings) {
            self.findings
                .get_or_create(&[("kind", word(finding.kind)), ("severity", word(finding.severity()))])
                .inc();
        }
        let planned = answer.steps.iter().any(|time| time.step == Step::Plan);
        self.count_costs(answer, matches!(question.ask, Ask::Question(_)) && !planned);
    }

    fn count_outcome(&self, origin: Origin, outcome: String, turns: u64) {
        self.turns.get_or_create(&[("origin", origin.name().into()), ("outcome", outcome)]).inc_by(turns);
    }

    fn count_costs(&self, answer: &Answer, needed_no_plan: bool) {
        let usage = answer.usage;
        self.model_calls.inc_by(usage.model_calls.into());
        self.repairs.inc_by(usage.repairs.into());
        for (kind, tokens) in [
            ("input", usage.input_tokens),
            ("output", usage.output_tokens),
            ("cache_read", usage.cache_read_tokens),
            ("cache_write", usage.cache_write_tokens),
        ] {
            self.tokens.get_or_create(&[("kind", kind.into())]).inc_by(tokens);
        }
        let replayed = answer.results.first().filter(|_| needed_no_plan && answer.action == Action::Query);
        for (cache, hit) in [
            ("verified", replayed.is_some_and(|result| result.query.verified)),
            ("plan", replayed.is_some_and(|result| !result.query.verified)),
            ("prompt", usage.cache_read_tokens > 0),
        ] {
            self.cache_hits.get_or_create(&[("cache", cache.into())]).inc_by(hit.into());
        }
    }

    pub fn time_turn(&self, origin: Origin) -> TurnTimer<'_> {
        TurnTimer { metrics: self, origin, started: Some(Instant::now()) }
    }

    pub fn set_queue(&self, queue: &str, depth: usize) {
        self.queues.get_or_create(&[("queue", queue.into())]).set(depth as i64);
    }

    pub fn set_running(&self, turns: usize) {
        self.running.set(turns as i64);
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("it is written to memory");
        text
    }
}

impl TurnTimer<'_> {
    pub fn finish(mut self) {
        if let Some(started) = self.started.take() {
            self.metrics.http_turns.observe(started.elapsed().as_secs_f64());
        }
    }
}

impl Drop for TurnTimer<'_> {
    fn drop(&mut self) {
        if self.started.is_some() {
            self.metrics.count_outcome(self.origin, "cancelled".into(), 1);
        }
    }
}
