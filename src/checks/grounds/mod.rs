//! What a figure rests on, read from its query and the profiles. It asks nothing of the database.
//!
//! The catalog and the profiles are the asker's own, and the query is as it was before any policy rewrote it.
//! So nothing here can tell of what they may not see.

mod calendar;
mod phrases;
mod reads;
mod span;
mod steps;

use chrono::NaiveDateTime;
use itertools::Itertools;

use super::analysis::{Analysis, Stored};
use super::wording;
use crate::domain::meaning::has;
use crate::domain::{ColumnDef, ColumnType, Cutoff, TableDef};
use crate::sql::resolve::{ExprId, Kind};
use crate::{locale, say};
use calendar::Calendar;
use phrases::Phrases;
use reads::{Read, Reads};
use span::Span;

const MAX_PERIODS: usize = 2;
const MAX_FILTERS: usize = 3;
const MAX_FILTER_CHARS: usize = 90;

#[derive(Clone, Debug, Default)]
pub struct Grounds {
    /// The dates, the main filters and the age of the data, as far as they are certain.
    pub line: String,
    /// How the query works, in plain steps.
    pub steps: Vec<String>,
    pub cutoff: Cutoff,
}

/// `now` is the time that the query's clock was pinned at.
pub fn of(query: &Analysis, now: NaiveDateTime) -> Grounds {
    let (calendar, reads) = (Calendar { query, now }, Reads::of(query));
    let tables = reads.all.iter().map(|read| read.table).unique_by(|table| &table.sql_name).collect_vec();
    let periods = tables.iter().flat_map(|table| periods(calendar, &reads, table)).collect_vec();
    let filters = tables.iter().flat_map(|table| filters(calendar, &reads, table)).unique().collect_vec();
    let rows = |table: &&TableDef| query.profiles.table(&table.sql_name).map(|profile| profile.rows);
    let main =
        periods.first().map(|(column, _)| column.table).or_else(|| tables.iter().copied().max_by_key(rows));

    let dates = periods.iter().map(|(column, when)| say!("basis-period", name = column.label(), when = when));
    let left_out = filters.len().saturating_sub(MAX_FILTERS);
    let filters = filters.into_iter().take(MAX_FILTERS);
    let more = (left_out > 0).then(|| say!("basis-more-filters", count = left_out));
    let freshness = main.and_then(|table| freshness(calendar, table));
    let line = dates.take(MAX_PERIODS).chain(filters).chain(more).chain(freshness).join(" · ");
    Grounds { line: locale::capitalised(&line), steps: steps::of(calendar), cutoff: cutoff(calendar, &reads) }
}

/// It is known only if every condition on a time is understood, and nothing else can drop whole periods.
fn cutoff(calendar: Calendar, reads: &Reads) -> Cutoff {
    let query = calendar.query;
    let is_time = |it: &ColumnDef| {
        matches!(it.kind, ColumnType::Date | ColumnType::Timestamp)
            || has(&it.name, "year quarter month week day date period time timestamp at on")
    };
    let drops_rows = query.blocks().any(|it| query[it].limit.is_some() || query[it].having.is_some());
    if reads.all.is_empty() || drops_rows || reads.any_narrowed_elsewhere(is_time) {
        return Cutoff::Unknown;
    }
    let of_read = |read: &Read| {
        let bounds = read.conditions.iter().filter(|(column, condition)| {
            (column.is_date() || is_time(column.column))
                && !matches!(query[*condition].kind, Kind::IsNull { .. })
        });
        let bounds = bounds.map(|&(_, condition)| condition).collect_vec();
        let span = (!bounds.is_empty()).then(|| Span::of(calendar, bounds))?;
        Some(span.map_or(Cutoff::Unknown, |span| span.until.map_or(Cutoff::Open, Cutoff::At)))
    };
    let cutoffs = reads.all.iter().filter_map(of_read).dedup();
    cutoffs.at_most_one().map_or(Cutoff::Unknown, |only| only.unwrap_or(Cutoff::Open))
}

/// The days of each date column, if every reading of `table` is bounded by it.
fn periods<'a>(calendar: Calendar<'a>, reads: &Reads<'a>, table: &TableDef) -> Vec<(Stored<'a>, String)> {
    let own = reads.of_table(table);
    let columns = own.iter().flat_map(|read| &read.conditions).map(|&(column, _)| column);
    let period = |column: Stored<'a>| {
        let span = |read: &&Read| {
            let on_it = read.conditions.iter().filter(|(it, _)| it.is(&column));
            Span::of(calendar, on_it.map(|&(_, condition)| condition))
        };
        let spans: Vec<Span> = own.iter().map(span).collect::<Option<_>>()?;
        let spans = spans.into_iter().sorted().dedup().map(Span::describe).collect_vec();
        // Of two readings that only decide which rows count, one may well be of those to leave out.
        let most = if own.iter().all(|read| read.is_direct) { MAX_PERIODS } else { 1 };
        (spans.len() <= most && !reads.is_narrowed_elsewhere(column)).then(|| (column, locale::all_of(spans)))
    };
    columns.unique_by(|column| &column.column.name).filter_map(period).collect()
}

/// The plain conditions that every reading of `table` puts on its rows.
fn filters(calendar: Calendar, reads: &Reads, table: &TableDef) -> Vec<String> {
    let (query, phrases) = (calendar.query, Phrases::new(calendar));
    let is_plain = |&&(column, condition): &&(Stored, ExprId)| {
        let is_empty = query[condition].kind == Kind::IsNull { negated: false };
        column.sensitivity().is_ordinary() && (is_empty || !column.is_date()) && phrases.is_plain(condition)
    };
    let said = |read: &&Read| {
        let conditions = read.conditions.iter().filter(|_| read.is_direct).filter(is_plain);
        conditions.map(|&(_, condition)| phrases.condition(condition)).collect_vec()
    };
    let lists = reads.of_table(table).iter().map(said).collect_vec();
    let holds = |filter: &&String| {
        filter.chars().count() <= MAX_FILTER_CHARS && lists.iter().all(|it| it.contains(filter))
    };
    lists.iter().take(1).flatten().filter(holds).cloned().collect()
}

/// A profile can be some minutes old, so this says what was seen. A sample may miss the newest rows.
fn freshness(calendar: Calendar, table: &TableDef) -> Option<String> {
    let query = calendar.query;
    let profile = query.profiles.table(&table.sql_name).filter(|it| !it.sampled && !table.may_hide_rows())?;
    let last = profile.dates()?.last;
    let adds_up = query.blocks().any(|block| query[block].aggregated);
    let matters = adds_up || !query.mentions(table, profile.dated_by.as_ref()?).is_empty();
    let id = if wording::is_named_by_a_noun(table) { "basis-newest" } else { "basis-newest-data" };
    (matters && last <= calendar.now.date())
        .then(|| say!(id, row = wording::row(table), day = locale::day(last)))
}
