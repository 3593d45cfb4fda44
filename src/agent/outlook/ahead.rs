//! A forecast, as rows and a headline.

use chrono::{NaiveDateTime, TimeDelta};

use super::{Telling, band, too_little_history};
use crate::agent::actions::metric::period_words;
use crate::domain::Value;
use crate::forecast::{Estimate, Forecast, MAX_AHEAD, MIN_HISTORY, Timeline};
use crate::metrics::Period;
use crate::{locale, say};

/// Rows this recent may just not have been loaded yet.
const USUAL_LAG: TimeDelta = TimeDelta::days(4);

/// Forecasts `periods` more than the result has rows for.
pub async fn by(
    timeline: &Timeline,
    title: &str,
    periods: usize,
    now: NaiveDateTime,
) -> Result<Telling, String> {
    let first = timeline.next_row();
    if let Some(instead) = lack_of_history(timeline, title, first + periods) {
        return Ok(instead);
    }
    let forecast = forecast(timeline, first + periods).await?;
    Ok(Telling { headline: ends(timeline, &forecast, title, first), ..rows(timeline, &forecast, now) })
}

/// Forecasts to the end of `period`. If the figure adds up, that period's total leads.
pub async fn through(
    timeline: &Timeline,
    title: &str,
    period: Period,
    now: NaiveDateTime,
) -> Result<Telling, String> {
    let (series, known) = (&timeline.series, timeline.series.values.len());
    let (name, end) = period_words(period).zip(period.end).ok_or_else(|| say!("forecast-endless"))?;
    let start = period.start.unwrap_or(now);
    let (from, to) = (series.index(start), series.index(end).max(0) as usize);
    if end <= series.time(known) {
        return Err(say!("forecast-over", period = name));
    } else if series.time(to) != end {
        return Err(say!("forecast-misfit", period = name));
    } else if let Some(instead) = lack_of_history(timeline, title, to) {
        return Ok(instead);
    }
    let forecast = forecast(timeline, to).await?;
    let (first, mut telling) = (from.max(known as i64) as usize, rows(timeline, &forecast, now));
    let is_total =
        timeline.adds_up && to as i64 - from > 1 && series.index(start - TimeDelta::seconds(1)) < from;
    if !is_total {
        // Of a period that has begun, it is the end that was asked about.
        let first = if start <= now { to - 1 } else { first };
        return Ok(Telling { headline: ends(timeline, &forecast, title, first), ..telling });
    }
    let sum_until = |end: NaiveDateTime| {
        let rows = timeline.starts.iter().zip(timeline.table.values(1));
        let within = rows.filter(|(time, _)| (start..end).contains(*time));
        within.filter_map(|(_, figure)| figure.as_f64()).reduce(|sum, figure| sum + figure)
    };
    // A period that is over and has no rows may have had nothing, so a forecast cannot stand in for it.
    let unseen = first.max(known + usize::from(timeline.so_far.is_some()));
    if unseen < to && series.time(unseen + 1) <= now && now - series.time(unseen) > USUAL_LAG {
        let refusal = say!("forecast-no-total", title = title, period = name, last = timeline.last_name());
        let so_far = sum_until(end).map(|sum| {
            let [figure] = band::in_words(&timeline.table, [sum]);
            say!("forecast-until-then", figure = figure)
        });
        return Ok(Telling { headline: locale::sentences([refusal].into_iter().chain(so_far)), ..telling });
    }
    let actual = sum_until(series.time(known)).unwrap_or(0.0);
    let total = series.rounded(forecast.total(first - known..to - known).map(|figure| figure + actual));
    let [value, low, high] = band::in_words(&timeline.table, [total.value, total.low, total.high]);
    let count = (to as i64 - from) as usize;
    let mut sentences = vec![say!(
        "forecast-total",
        title = title,
        count = count,
        period = name,
        value = value,
        low = low,
        high = high
    )];
    if from < known as i64 {
        let ([figure], last) = (band::in_words(&timeline.table, [actual]), timeline.name(known - 1));
        sentences.push(say!("forecast-actual", figure = figure, period = last));
    }
    if series.index(timeline.starts[0]) > from {
        telling.notes.push(say!("forecast-begins", day = locale::day(timeline.starts[0].date())));
    }
    Ok(Telling { headline: locale::sentences(sentences), ..telling })
}

/// What to say, if the history is too short to forecast the periods before `end`.
fn lack_of_history(timeline: &Timeline, title: &str, end: usize) -> Option<Telling> {
    let (known, count) = (timeline.series.values.len(), timeline.series.count());
    if count < MIN_HISTORY {
        return Some(too_little_history(title, count, MIN_HISTORY));
    }
    // One more is allowed, for an unfinished period.
    let furthest = known + known.min(MAX_AHEAD.into());
    (end > furthest + 1).then(|| {
        let (last, furthest) = (timeline.name(known - 1), timeline.name(furthest));
        let headline = say!("forecast-too-far", title = title, has = known, last = last, furthest = furthest);
        Telling { headline, ..Telling::default() }
    })
}

async fn forecast(timeline: &Timeline, end: usize) -> Result<Forecast, String> {
    let series = timeline.series.clone();
    let only_grows = series.is_amount && series.values.iter().flatten().all(|value| *value >= 0.0);
    let work = tokio::task::spawn_blocking(move || series.forecast(end - series.values.len()));
    let mut forecast = work.await.map_err(|_| say!("forecast-failed"))?;
    if let Some((so_far, open)) = timeline.so_far.filter(|_| only_grows).zip(forecast.periods.first_mut()) {
        *open = open.map(|figure| figure.max(so_far));
    }
    let is_finite = forecast.periods.iter().all(|it| (it.high - it.low + it.value).is_finite());
    if is_finite { Ok(forecast) } else { Err(say!("forecast-failed")) }
}

fn estimate(timeline: &Timeline, forecast: &Forecast, index: usize) -> Option<Estimate> {
    let own = forecast.periods.get(index.checked_sub(timeline.series.values.len())?)?;
    Some(timeline.series.rounded(timeline.capped(*own)))
}

/// A sentence on the period at `first`, and one on the last.
fn ends(timeline: &Timeline, forecast: &Forecast, title: &str, first: usize) -> String {
    let last = timeline.series.values.len() + forecast.periods.len() - 1;
    let told = [(first, Some(title)), (last, None)].into_iter().take(if first == last { 1 } else { 2 });
    locale::sentences(told.filter_map(|(at, title)| {
        Some(sentence(timeline, title, &timeline.name(at), estimate(timeline, forecast, at)?))
    }))
}

fn sentence(timeline: &Timeline, title: Option<&str>, period: &str, estimate: Estimate) -> String {
    let [value, low, high] = band::in_words(&timeline.table, [estimate.value, estimate.low, estimate.high]);
    match title {
        Some(title) => {
            say!("forecast-headline", title = title, period = period, value = value, low = low, high = high)
        }
        None => say!("forecast-then", period = period, value = value, low = low, high = high),
    }
}

/// The result with the forecast's rows, and the notes on it.
fn rows(timeline: &Timeline, forecast: &Forecast, now: NaiveDateTime) -> Telling {
    let (series, known, mut table) = (&timeline.series, timeline.series.values.len(), timeline.table.clone());
    let ahead = timeline.next_row()..known + forecast.periods.len();
    let own = timeline.starts.iter().map(|start| usize::try_from(series.index(*start)).ok());
    let estimates: Vec<_> =
        own.chain(ahead.clone().map(Some)).map(|at| estimate(timeline, forecast, at?)).collect();
    table.rows.extend(ahead.map(|at| vec![timeline.cell(at), Value::Null]));

    let mut notes = vec![say!("forecast-basis", count = known)];
    if series.time(known + 1) <= now {
        notes.push(say!("forecast-ends", period = timeline.name(known - 1)));
    } else if timeline.so_far.is_some() {
        notes.push(say!("forecast-unfinished", period = timeline.name(known)));
    }
    if let gaps @ 1.. = known - series.count() {
        notes.push(say!(
            if series.gaps_are_zero() { "forecast-gaps-zero" } else { "forecast-gaps-filled" },
            count = gaps
        ));
    }
    let method = Some(say!("forecast-method", trials = forecast.trials));
    Telling { table: Some(band::added(table, &estimates, true)), notes, method, ..Telling::default() }
}
