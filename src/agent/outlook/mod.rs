//! Answers that code works out from a series: a forecast, the usual range, and whether to raise an alert.

mod ahead;
mod band;
mod usual;
mod watch;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::Turn;
use crate::domain::profile::Dates;
use crate::domain::{Outlook, Query, QueryResult, Table, Verdict, name_words};
use crate::forecast::{Context, Timeline};
use crate::pipeline::Rows;
use crate::sql::resolve;
use crate::{locale, say};

/// What takes the place of a query's own rows and headline.
#[derive(Default)]
struct Telling {
    headline: String,
    /// `None` leaves the rows as they are.
    table: Option<Table>,
    notes: Vec<String>,
    /// How it was worked out, for whoever asks.
    method: Option<String>,
    verdict: Option<Verdict>,
}

/// Presents the rows of a query that has an outlook. The error is a sentence on why they do not suit it.
pub fn present(
    turn: Turn<'_>,
    mut query: Query,
    mut rows: Rows,
) -> BoxFuture<'_, Result<QueryResult, String>> {
    let presenting = async move {
        let Some(outlook) = query.outlook.clone().filter(|_| !rows.is_wrong() && !rows.table.is_blank())
        else {
            return Ok(turn.presenter().present(query, rows, None));
        };
        turn.presenter().apply_hints(&query, &mut rows);
        let (now, covered) = (turn.reader.now().naive_local(), covered(turn, &query.sql).await);
        let context = Context {
            now,
            sql: &query.sql,
            covered,
            cutoff: rows.grounds.cutoff,
            adds_up: query.adds_up,
            withholds_values: turn.reader.withholds_values(),
        };
        let mut timeline = Timeline::read(&rows.table, &context)?;
        let title = match query.title.trim_end_matches(['.', '?']) {
            "" => timeline.table.heading(1),
            title => title.to_owned(),
        };
        let period =
            |words| turn.agent.knowledge.calendar().period(words, now.date()).map_err(|declined| declined.0);
        if outlook != Outlook::Watch {
            timeline.settle_end(&context, !matches!(outlook, Outlook::Usual(_)));
        }
        let mut telling = match &outlook {
            Outlook::Ahead(periods) => ahead::by(&timeline, &title, usize::from(*periods), now).await?,
            Outlook::Through(words) => ahead::through(&timeline, &title, period(words)?, now).await?,
            Outlook::Usual(words) => usual::tell(&timeline, &title, period(words)?, now)?,
            Outlook::Watch => {
                let lag = *query.lag.get_or_insert_with(|| watch::lag(&timeline, now));
                watch::tell(turn, &timeline, &title, &context, lag).await
            }
        };
        let is_forecast =
            matches!(outlook, Outlook::Ahead(_) | Outlook::Through(_)) && telling.table.is_some();
        if let Some(dropped) = timeline.so_far.filter(|_| is_forecast && timeline.is_end_guessed) {
            let [figure] = band::in_words(&timeline.table, [dropped]);
            let warning = say!("forecast-dropped", period = timeline.last_name(), figure = figure);
            telling.headline = locale::sentences([telling.headline, warning]);
        }

        if let Some(table) = telling.table {
            (rows.table, rows.whole) = (Arc::new(table), None);
        }
        // The far end of the history hardly bears on one recent period.
        rows.notes.extend(timeline.notes.into_iter().filter(|_| outlook != Outlook::Watch));
        rows.notes.extend(telling.notes);
        let picture = turn.presenter().picture(&query, &mut rows).await;
        let mut result = turn.presenter().present(query, rows, picture);
        let is_followed = !result.method.is_empty();
        result.method.extend(telling.method.filter(|_| is_followed));
        Ok(QueryResult { headline: telling.headline, verdict: telling.verdict, ..result })
    };
    presenting.boxed()
}

/// The days of the one dated table whose date the query reads.
async fn covered(turn: Turn<'_>, sql: &str) -> Option<Dates> {
    let (profiles, _) = turn.agent.knowledge.profiles_for(turn.reader, sql, turn.progress).await;
    let (tables, words) = (resolve::tables(sql, turn.reader.catalog()), name_words(sql).concat());
    let mut dated = tables.iter().filter_map(|table| profiles.table(table)).filter(|profile| {
        profile.dated_by.as_ref().is_some_and(|column| words.contains(&name_words(column).concat()))
    });
    // A sample may miss the newest rows.
    dated.next().filter(|profile| !profile.sampled && dated.next().is_none())?.dates().cloned()
}

fn too_little_history(title: &str, has: usize, needs: usize) -> Telling {
    Telling {
        headline: say!("forecast-too-short", title = title, has = has, needs = needs),
        ..Telling::default()
    }
}
