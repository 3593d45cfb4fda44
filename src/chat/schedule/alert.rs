//! Reads an alert's result, and decides whether it is worth posting.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::domain::{Answer, Comparison, DataEnd, QueryResult, Status, Threshold, Verdict};
use crate::render::number;
use crate::render::text_table::one_line;
use crate::{locale, say};

const MAX_NAMED: usize = 5;

/// An alert's state after its latest run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    pub met: bool,
    pub failing: bool,
    pub has_stopped: bool,
    /// In what way the figure was last unusual, as another way is news.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

pub struct Observation {
    pub met: bool,
    /// Whether the data ends before the period watched, so that the figure means nothing.
    pub has_stopped: bool,
    pub verdict: Option<Verdict>,
    pub sentence: String,
}

/// Compares the rows with the threshold. The error says why they prove nothing either way.
pub fn read(answer: &Answer, threshold: &Threshold, today: NaiveDate) -> Result<Observation, String> {
    let sound =
        answer.results.first().filter(|result| answer.status == Status::Answered && !result.is_wrong());
    let result = sound.ok_or_else(|| answer.text.clone())?;
    let Threshold::Compared(comparison) = threshold else {
        let (verdict, sentence) = (result.verdict, result.headline.clone());
        let met = verdict.ok_or_else(|| sentence.clone())? != Verdict::Usual;
        return Ok(Observation { met, has_stopped: false, verdict, sentence });
    };
    let reading = compare(result, comparison);
    // A quiet night is no news, unless the lack of rows would set the alert off. A whole day with none is.
    let is_telling = |end: &DataEnd| {
        !reading.as_ref().is_ok_and(|it| !it.met) || end.was_daily && (today - end.last).num_days() > 1
    };
    let Some(end) = result.data_end.filter(is_telling) else { return reading };
    let sentence = say!("alert-stopped", day = locale::day(end.last), title = result.query.title);
    Ok(Observation { met: false, has_stopped: true, verdict: None, sentence })
}

fn compare(result: &QueryResult, threshold: &Comparison) -> Result<Observation, String> {
    let (table, title) = (&result.table, &result.query.title);
    let figures = table.rows.iter().filter_map(|row| {
        let (figure, labels) = row.split_last()?;
        Some((figure.as_decimal().filter(|_| figure.is_number())?, labels))
    });
    let figures: Vec<_> = figures.collect();
    let meeting: Vec<_> = figures.iter().filter(|(figure, _)| threshold.is_met_by(figure)).collect();
    let met = !meeting.is_empty();
    // A group with nothing in it has no row, though its figure of zero may meet the threshold.
    let hides_a_zero = table.rows.is_empty() && (table.columns.len() == 1 || threshold.is_met_by(&0.into()));
    if !met && (hides_a_zero || figures.len() < table.rows.len()) {
        return Err(say!("alert-figure-missing"));
    } else if !met && (table.truncated || result.limited.is_some() && figures.len() > 1) {
        return Err(say!("alert-rows-missing"));
    }
    let threshold = threshold.to_string();
    let sentence = match &figures[..] {
        [(figure, [])] => {
            let figure = number::readable(figure);
            match met {
                true => say!("alert-met", title = title, figure = figure, threshold = threshold),
                false => say!("alert-not-met", title = title, figure = figure, threshold = threshold),
            }
        }
        _ if met => {
            let named = meeting.iter().map(|(figure, labels)| {
                let labels: Vec<String> = labels.iter().map(|label| one_line(&label.as_text())).collect();
                format!("{} ({})", labels.join(", "), number::readable(figure))
            });
            let rows = locale::some_of(named, meeting.len() as u64, MAX_NAMED);
            say!("alert-met-for", title = title, threshold = threshold, rows = rows)
        }
        _ => say!("alert-met-for-none", title = title, threshold = threshold),
    };
    Ok(Observation { met, has_stopped: false, verdict: None, sentence })
}

impl Standing {
    /// The alert's new state, and what to post if anything has changed.
    pub fn after(self, reading: &Observation) -> (Self, Option<String>) {
        let met = if reading.has_stopped { self.met } else { reading.met };
        let opening = match (self.met, met) {
            _ if reading.has_stopped => (!self.has_stopped).then(|| "⚠".to_owned()),
            (false, true) => Some(say!("alert-raised")),
            (true, true) if self.verdict != reading.verdict => Some(say!("alert-raised")),
            (true, false) => Some(say!("alert-cleared")),
            _ if self.has_stopped => Some(say!("alert-resumed")),
            _ => self.failing.then(|| say!("alert-mended")),
        };
        (
            Self { met, failing: false, has_stopped: reading.has_stopped, verdict: reading.verdict },
            opening.map(|opening| format!("{opening} {}", reading.sentence)),
        )
    }
}
