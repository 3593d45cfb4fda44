//! Draws an earlier result another way, from its stored rows.

use super::{Turn, present};
use crate::chart;
use crate::domain::{Action, Answer, ChartChoice, QueryResult, ResultRef, Status};

impl Turn<'_> {
    /// `section` counts from 1.
    pub(super) async fn rechart_last(&self, form: &str, section: usize) -> Answer {
        let Some(last) = self.history.iter().rev().find(|turn| !turn.answer.results.is_empty()) else {
            return Answer::failed("There is no earlier result here to chart. Ask a question first.");
        };
        let position = if last.answer.has_sections() { section.saturating_sub(1) } else { 0 };
        self.rechart(&ResultRef { answer: last.answer.id.clone(), position }, form).await
    }

    pub(super) async fn rechart(&self, of: &ResultRef, form: &str) -> Answer {
        let answer = match self.redraw(of, form).await {
            Ok(result) => present::single(Action::Rechart, result),
            Err(reason) => Answer::message(Status::Failed, format!("I couldn't draw that chart. {reason}")),
        };
        Answer { action: Action::Rechart, ..answer }
    }

    async fn redraw(&self, of: &ResultRef, form: &str) -> Result<QueryResult, String> {
        self.agent.charts.warm();
        let stored = self.archive.turn(&of.answer).await?;
        let found = stored.answer.results.into_iter().nth(of.position).filter(|result| !result.failed);
        let mut result = found.ok_or("That answer has no such result.")?;
        let earlier = result.chart.take().map(|chart| chart.spec);
        if stored.rows_expired {
            result.query.chart = ChartChoice::None;
            result = self.run(result.query).await.map_err(|error| error.to_string())?;
            result.notes.push("The earlier rows had expired, so I ran the query again.".into());
        }
        if result.is_wrong() || result.table.is_blank() {
            return Err(result.headline);
        }
        let spec = match chart::parse(form).map_err(|error| error.to_string())? {
            ChartChoice::Spec(spec) => chart::complete(&spec, earlier.as_ref(), &result.table),
            ChartChoice::Auto => chart::suggest(&result.table).ok_or("No kind of chart suits these rows.")?,
            ChartChoice::None => {
                result.query.chart = ChartChoice::None;
                return Ok(QueryResult { chart_notes: Vec::new(), other_charts: Vec::new(), ..result });
            }
        };
        let drawn = self.draw(&spec, &result.table, result.limited, &result.query.title).await;
        present::attach(&mut result, Some(Ok(drawn.map_err(|error| error.to_string())?)));
        result.query.chart = ChartChoice::Spec(spec);
        Ok(result)
    }
}
