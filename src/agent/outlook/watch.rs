//! Whether the last whole period is unusual enough for an alert.

use chrono::NaiveDateTime;
use itertools::Itertools;

use super::usual::placed;
use super::{Telling, band, too_little_history};
use crate::agent::Turn;
use crate::agent::actions::why;
use crate::domain::{Grain, Table, Value, Verdict};
use crate::forecast::{Check, Context, Timeline};
use crate::say;

const MAX_ROWS: usize = 15;

/// The last period that is over, and how many up to it come after the last row.
fn last_and_missing(timeline: &Timeline, now: NaiveDateTime) -> (usize, usize) {
    let last = (timeline.series.index(now) - 1).max(0) as usize;
    (last, (last + 1).saturating_sub(timeline.next_row()))
}

/// How many periods behind the rows are, if that is short enough to be how they are loaded.
pub fn lag(timeline: &Timeline, now: NaiveDateTime) -> usize {
    let (last, missing) = last_and_missing(timeline, now);
    let most = match timeline.series.grain {
        Grain::Hour => 48,
        Grain::Day => 4,
        _ => 1,
    };
    let is_late = missing <= most && timeline.series.check(last).is_some_and(|it| it.is_unusual);
    if is_late { missing } else { 0 }
}

/// Judges the latest period that is loaded, or that should be with the normal `lag`.
pub async fn tell(
    turn: Turn<'_>,
    timeline: &Timeline,
    title: &str,
    context: &Context<'_>,
    lag: usize,
) -> Telling {
    let series = &timeline.series;
    let (over, missing) = last_and_missing(timeline, context.now);
    let due = over.saturating_sub(missing.min(lag));
    let last = due.saturating_sub(timeline.split_weeks.contains(&due).into());
    let Some(Check { figure, usual, is_unusual }) = series.check(last) else {
        return too_little_history(title, series.count(), series.least_to_watch() + 1);
    };
    let (period, usual) = (timeline.name(last), timeline.capped(usual));
    let verdict = match figure {
        _ if !is_unusual => Verdict::Usual,
        None => Verdict::Empty,
        Some(figure) if figure > usual.value => Verdict::Higher,
        Some(_) => Verdict::Lower,
    };
    let mut headline = match figure {
        None if is_unusual => {
            let latest = timeline.name(series.values.iter().rposition(Option::is_some).unwrap_or(0));
            say!("unusual-empty", title = title, period = period, latest = latest)
        }
        None => say!("unusual-empty-as-usual", title = title, period = period),
        // A zero can be rare though the range, which is wide, reaches down to it.
        Some(figure) if is_unusual && usual.holds(figure) => {
            say!("unusual-zero", title = title, period = period)
        }
        Some(figure) => placed(timeline, title, &period, figure, usual),
    };
    if matches!(verdict, Verdict::Higher | Verdict::Lower) && series.grain >= Grain::Day {
        let contributors = contributors(turn, timeline, context.sql, last).await;
        headline = [headline].into_iter().chain(contributors).join("\n");
    }

    let shown = (last + 1).saturating_sub(MAX_ROWS)..last + 1;
    let figure = |at: usize| series.values.get(at).copied().flatten().map_or(Value::Null, band::cell);
    let rows = shown.clone().map(|at| vec![timeline.cell(at), figure(at)]).collect();
    let range =
        |at| if at == last { Some(usual) } else { series.check(at).map(|it| timeline.capped(it.usual)) };
    let table = band::added(
        Table { rows, truncated: false, ..timeline.table.head(0) },
        &shown.map(range).collect_vec(),
        false,
    );
    Telling {
        headline,
        table: Some(table),
        verdict: Some(verdict),
        method: Some(say!("usual-method")),
        notes: Vec::from_iter((due < over).then(|| say!("unusual-late", period = timeline.name(due)))),
    }
}

/// What sets the period at `last` apart from the ordinary ones like it before.
async fn contributors(turn: Turn<'_>, timeline: &Timeline, sql: &str, last: usize) -> Option<String> {
    let series = &timeline.series;
    let days = |at: usize| (series.time(at).date(), series.time(at + 1).date());
    let stride = if series.grain == Grain::Day { 7 } else { 1 };
    let earlier = (1..=8).filter_map(|steps| last.checked_sub(steps * stride));
    let ordinary = earlier.filter(|&at| series.check(at).is_none_or(|it| !it.is_unusual));
    let usual = ordinary.map(days).collect_vec();
    Some(why::contributors(turn, sql, &usual, days(last)).await?.headline)
}
