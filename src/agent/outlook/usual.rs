//! A period beside the one before, the same one a year earlier, and its usual range.

use chrono::{NaiveDateTime, NaiveTime};
use itertools::Itertools;

use super::{Telling, band};
use crate::agent::actions::metric::period_words;
use crate::domain::{Column, ColumnType, Grain, Symbol, Table, Value};
use crate::forecast::{Estimate, Series, Timeline};
use crate::metrics::{Length, Period, TimeUnit};
use crate::render::json::word;
use crate::{locale, say};

/// The share of ordinary periods that the usual range holds.
const COVERAGE: f64 = 0.9;
const MAX_EARLIER: i64 = 400;
const MAX_ROWS: usize = 14;

/// Judges `asked`, or as much of it as is over. If none is, it judges the period before.
pub fn tell(timeline: &Timeline, title: &str, asked: Period, now: NaiveDateTime) -> Result<Telling, String> {
    let series = &timeline.series;
    let (Some(start), Some(end), Some(length)) = (asked.start, asked.end, asked.length) else {
        return Err(say!("forecast-endless"));
    };
    let (known, present, has_stopped) = (series.values.len(), series.index(now), has_stopped(timeline, now));
    let whole_until = series.time(if has_stopped { known } else { present.max(0) as usize });
    let from = series.index(start);
    let so_far = timeline.so_far.filter(|_| from == known as i64);
    if from < 0 || known == 0 || start > now || start >= whole_until && has_stopped && so_far.is_none() {
        return Ok(no_figure(timeline, title, asked));
    }
    // "Month to date" is one month of a series of months.
    let is_one =
        Period { start: Some(series.time(from as usize + 1)), ..asked }.earlier(length).start == Some(start);
    let is_open = end > whole_until || is_one && series.time(from as usize + 1) > end;
    if series.time(from as usize) != start || !is_one && series.time(series.index(end) as usize) != end {
        return Err(say!("forecast-misfit", period = name(asked)));
    } else if !is_one && !timeline.adds_up {
        return Err(say!("usual-no-sum", period = name(asked)));
    } else if is_one
        && is_open
        && timeline.adds_up
        && series.grain > Grain::Day
        && timeline.has_finer_dates == Some(true)
    {
        return Err(say!("usual-needs-days", period = name(asked)));
    }

    let mut telling = if !is_open {
        compared(timeline, title, asked, length, true)
    } else if start < whole_until && !is_one {
        let mut telling =
            compared(timeline, title, Period { end: Some(whole_until), ..asked }, length, false);
        telling.notes.insert(0, say!("usual-like-for-like"));
        telling
    } else {
        let opening = match so_far {
            Some(figure) => say!("usual-so-far", period = name(asked), figure = written(timeline, figure)),
            None => say!("usual-just-begun", period = name(asked)),
        };
        let before =
            compared(timeline, title, Period { end: Some(start), ..asked.earlier(length) }, length, true);
        Telling { headline: locale::sentences([opening, before.headline.clone()]), ..before }
    };
    telling.notes.extend((is_open && has_stopped).then(|| say!("usual-ends", period = timeline.last_name())));
    Ok(telling)
}

/// Sets `period` beside those like it, each `length` before the next.
fn compared(timeline: &Timeline, title: &str, period: Period, length: Length, is_whole: bool) -> Telling {
    let series = &timeline.series;
    let Some(figure) = figure_of(series, period) else { return no_figure(timeline, title, period) };
    let back = |steps: i64| period.earlier(Length { count: length.count * steps, ..length });
    let mut periods =
        (0..=MAX_EARLIER).map(back).take_while(|it| it.start >= Some(series.start)).collect_vec();
    periods.reverse();
    let grain = Grain::named(length.unit.words().trim_start_matches("fiscal ")).filter(|_| length.count == 1);
    let alike = Series {
        grain: grain.unwrap_or(Grain::Instant),
        start: periods[0].start.unwrap_or(series.start),
        values: periods.iter().map(|it| figure_of(series, *it)).collect(),
        is_amount: series.is_amount,
    };
    let shown = periods.len().saturating_sub(MAX_ROWS)..periods.len();
    let ranges =
        shown.clone().map(|at| alike.usual(at, COVERAGE).map(|it| timeline.capped(it))).collect_vec();
    let range = ranges.last().copied().flatten();

    let mut sentences = vec![match range {
        Some(range) => placed(timeline, title, &name(period), figure, range),
        None => {
            say!("usual-unknown", title = title, period = name(period), figure = written(timeline, figure))
        }
    }];
    // A day or a week is compared with the same days of the week.
    let (count, unit) =
        if length.unit < TimeUnit::Month { (364, TimeUnit::Day) } else { (1, TimeUnit::Year) };
    let (previous, last_year) = (back(1), period.earlier(Length { count, unit }));
    let earlier = [("usual-period-before", previous), ("usual-year-before", last_year)];
    for (id, other) in earlier.into_iter().skip(usize::from(previous.start == last_year.start)) {
        sentences.extend(figure_of(series, other).map(|before| {
            say!(
                id,
                period = name(other),
                figure = written(timeline, before),
                change = change(timeline, before, figure)
            )
        }));
    }
    let table = rows(timeline, &periods[shown], grain.filter(|_| is_whole));
    Telling {
        headline: locale::sentences(sentences),
        table: Some(if range.is_some() { band::added(table, &ranges, false) } else { table }),
        notes: Vec::from_iter(range.map(|_| say!("usual-basis"))),
        method: range.map(|_| say!("usual-method")),
        verdict: None,
    }
}

/// Says whether `figure` is within `range`, higher or lower.
pub fn placed(timeline: &Timeline, title: &str, period: &str, figure: f64, range: Estimate) -> String {
    let id = match () {
        () if range.holds(figure) => "usual-is-within",
        () if figure > range.high => "usual-is-higher",
        () => "usual-is-lower",
    };
    let [low, high] = band::in_words(&timeline.table, [range.low, range.high]);
    say!(id, title = title, period = period, figure = written(timeline, figure), low = low, high = high)
}

fn no_figure(timeline: &Timeline, title: &str, period: Period) -> Telling {
    let (first, last) = (timeline.name(0), timeline.last_name());
    let headline = say!("usual-no-rows", title = title, period = name(period), first = first, last = last);
    Telling { headline, ..Telling::default() }
}

/// Whether the rows end before the present, and for longer than they ever paused.
fn has_stopped(timeline: &Timeline, now: NaiveDateTime) -> bool {
    let Series { values, .. } = &timeline.series;
    let longest = values.split(Option::is_some).map(<[_]>::len).max().unwrap_or(0);
    let missing = timeline.series.index(now) - values.len() as i64;
    missing > longest as i64 || missing > 0 && timeline.so_far.is_some()
}

/// `None` if the series starts too late for `period`, or has no figure for it.
fn figure_of(series: &Series, period: Period) -> Option<f64> {
    let [from, to] = [period.start?, period.end?].map(|time| usize::try_from(series.index(time)).ok());
    let figures = series.values.iter().take(to?).skip(from?).flatten().copied();
    figures.reduce(|sum, figure| sum + figure).or(series.is_amount.then_some(0.0))
}

fn name(period: Period) -> String {
    let days = period_words(period).unwrap_or_default();
    match period.end.filter(|end| end.time() != NaiveTime::MIN) {
        Some(end) => say!("usual-until", days = days, time = end.format("%H:%M").to_string()),
        None => days,
    }
}

fn written(timeline: &Timeline, figure: f64) -> String {
    let [figure] = band::in_words(&timeline.table, [figure]);
    figure
}

/// A percentage changes by points, and no figure changes by a share of zero or less.
fn change(timeline: &Timeline, before: f64, now: f64) -> String {
    let sign = if now > before { "+" } else { "" };
    let signed = |size: f64| {
        format!("{sign}{}", locale::number(&Value::float(size).as_decimal().unwrap_or_default(), 1))
    };
    match timeline.table.symbol(1) {
        Symbol::Percent => say!("usual-points", points = signed(now - before)),
        Symbol::Fraction => say!("usual-points", points = signed(100.0 * (now - before))),
        _ if before > 0.0 => locale::percent(&signed(100.0 * (now / before - 1.0))),
        _ => format!("{sign}{}", written(timeline, now - before)),
    }
}

/// A row for each period. Unless each is one whole `grain`, it has its last day as well as its first.
fn rows(timeline: &Timeline, periods: &[Period], grain: Option<Grain>) -> Table {
    let date = |name: &str, label: String| Column { label, ..Column::new(name, ColumnType::Date) };
    let mut columns = match grain {
        Some(grain) => vec![Column { unit: word(grain), ..date("period", say!("usual-period")) }],
        None => vec![date("first_date", say!("usual-from")), date("last_date", say!("usual-to"))],
    };
    let row = |period: &Period| {
        let days =
            [period.start.map(|start| start.date()), period.last_day()].into_iter().take(columns.len());
        let figure = figure_of(&timeline.series, *period).map_or(Value::Null, band::cell);
        days.map(|day| day.map_or(Value::Null, |day| Value::Text(day.to_string()))).chain([figure]).collect()
    };
    let rows = periods.iter().map(row).collect_vec();
    columns.push(timeline.table.columns[1].clone());
    Table { columns, total_rows: Some(rows.len() as u64), rows, truncated: false }
}
