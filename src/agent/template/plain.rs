//! A plain true sentence, for a result that no template fits.

use itertools::Itertools;

use super::ResultFacts;
use crate::domain::heading::in_sentence;
use crate::domain::{ColumnRole, Sum, Value, name_words};
use crate::render::text_table::shorten;
use crate::{locale, say};

const MAX_CELLS: usize = 4;
const MAX_NAMED: usize = 3;
const MAX_COMPARED: usize = 500;
const MAX_NAME_CHARS: usize = 60;
/// A longer title is the whole question, which the asker need not be told again.
const MAX_TITLE_CHARS: usize = 100;

pub fn plain(title: &str, facts: &ResultFacts) -> String {
    let table = facts.table;
    let title = title.trim().trim_end_matches(['.', '?', ':', '。', '？', ' ']).trim_start_matches('¿');
    let title = Some(title).filter(|title| (1..=MAX_TITLE_CHARS).contains(&title.chars().count()));
    let text = match (table.rows.len(), table.columns.len()) {
        (1, 1) if title.is_some() && !table.truncated => facts.written(0, 0),
        (1, _) if !table.truncated => only_row(facts, title.is_some()),
        _ => {
            let of_measure = |column| course(facts, column).or_else(|| extreme(facts, column));
            let told =
                main_measure(facts).and_then(|column| of_measure(column).or_else(|| range(facts, column)));
            told.or_else(|| listing(facts)).unwrap_or_else(|| size(facts))
        }
    };
    match title {
        Some(title) => say!("headline-titled", title = title, text = text),
        None if opens_with_heading(facts, &text) => locale::capitalised(&text),
        None => text,
    }
}

fn only_row(facts: &ResultFacts, is_titled: bool) -> String {
    let filled = (0..facts.roles.len()).filter(|&column| !facts.table.rows[0][column].is_null());
    let (labels, others): (Vec<_>, Vec<_>) = filled.partition(|&it| facts.roles[it] == ColumnRole::Label);
    let name = name(facts, 0, &labels[..labels.len().min(MAX_NAMED)]).filter(|_| labels.len() <= MAX_NAMED);
    let (name, told) = match name {
        Some(name) if is_titled || !others.is_empty() => (Some(name), others),
        _ => (None, labels.into_iter().chain(others).collect()),
    };
    let figures_first = told.iter().sorted_by_key(|&&column| !facts.is_measure(column));
    let cells = figures_first.take(MAX_CELLS).sorted().map(|&column| {
        let (heading, value) = (heading(facts, column), facts.written(0, column));
        match is_titled || name.is_some() {
            true => say!("headline-cell", heading = heading, value = value),
            false => say!("headline-titled", title = heading, text = value),
        }
    });
    match (locale::series(cells), &name) {
        (cells, Some(name)) if !cells.is_empty() => say!("headline-aside", text = name, aside = cells),
        (cells, name) => name.clone().unwrap_or(cells),
    }
}

/// The measure that the rows are sorted by, or else the first one. A row's place in a ranking is no measure.
pub(super) fn main_measure(facts: &ResultFacts) -> Option<usize> {
    let is_place =
        |column| facts.table.values(column).zip(1..).all(|(it, place)| it.as_f64() == Some(place.into()));
    let compares =
        |&column: &usize| facts.varies(column) && facts.table.sum_within(column, &[]) != Sum::MixedUnits;
    let rank = |&it: &usize| (is_place(it), !is_sorted(facts, it, true), !is_sorted(facts, it, false));
    facts.measures().into_iter().filter(compares).min_by_key(rank)
}

fn is_sorted(facts: &ResultFacts, column: usize, descending: bool) -> bool {
    let mut pairs = facts.ranked(&facts.all_rows(), column).into_iter().tuple_windows();
    pairs.all(|(one, next)| {
        if descending { facts.compare(column, one, next) } else { facts.compare(column, next, one) }.is_ge()
    })
}

/// The first and the last figure of one series in time.
fn course(facts: &ResultFacts, column: usize) -> Option<String> {
    let (time, rows) = (facts.time?, facts.ranked(&facts.all_rows(), column));
    let is_alone = facts.label_columns().into_iter().all(|it| it == time || !facts.varies(it));
    let is_in_order = is_sorted(facts, time, true) || is_sorted(facts, time, false);
    let (first, last) = facts.ends(&rows).filter(|_| is_alone && is_in_order && !facts.is_cut())?;
    let point = |row| {
        let when = name(facts, row, &[time])?;
        let is_open = facts.open_rows().contains(&row);
        let when = if is_open { say!("headline-so-far", period = when) } else { when };
        Some(say!("headline-aside", text = facts.written(row, column), aside = when))
    };
    Some(say!("headline-course", measure = heading(facts, column), from = point(first)?, to = point(last)?))
}

/// The highest row, or all that tie for it. Rows that are sorted upwards were asked for the lowest.
fn extreme(facts: &ResultFacts, column: usize) -> Option<String> {
    // Two rows are as likely as not to rise by chance.
    let highest = !is_sorted(facts, column, false) || facts.table.rows.len() == 2 && !facts.is_cut();
    let rows = facts.extremes(&facts.all_rows(), column, highest);
    let columns = naming(facts);
    let names = rows.iter().map(|&row| name(facts, row, &columns)).collect::<Option<Vec<_>>>()?;
    let names = names.into_iter().unique().collect_vec();
    let measure = match facts.may_hide_extreme(column, highest) {
        true => say!("headline-of-those-shown", measure = heading(facts, column)),
        false => heading(facts, column),
    };
    let (count, figure) = (names.len(), facts.written(*rows.first()?, column));
    let names = locale::some_of(names, count as u64, MAX_NAMED);
    let id = if highest { "headline-highest" } else { "headline-lowest" };
    Some(say!(id, names = names, count = count, measure = measure, figure = figure))
}

fn range(facts: &ResultFacts, column: usize) -> Option<String> {
    let end =
        |highest| Some(facts.written(*facts.extremes(&facts.all_rows(), column, highest).first()?, column));
    let measure = match facts.is_cut() {
        true => say!("headline-of-those-shown", measure = heading(facts, column)),
        false => heading(facts, column),
    };
    Some(say!("headline-range", measure = measure, least = end(false)?, most = end(true)?))
}

/// The first few rows by name, and how many follow.
fn listing(facts: &ResultFacts) -> Option<String> {
    let (table, columns) = (facts.table, naming(facts));
    let names = (0..table.rows.len().min(MAX_CELLS + 1)).map(|row| name(facts, row, &columns));
    let names = names.collect::<Option<Vec<_>>>().filter(|names| names.iter().all_unique())?;
    let total = if table.truncated { table.total_rows? } else { table.rows.len() as u64 };
    let most = if total as usize == names.len() { names.len() } else { MAX_NAMED };
    let names = locale::some_of(names, total, most);
    Some(say!("headline-list", names = names))
}

fn size(facts: &ResultFacts) -> String {
    match facts.table.total_rows {
        Some(total) => say!("headline-rows", rows = say!("rows", count = total)),
        None => say!("headline-more-rows", rows = say!("rows", count = facts.table.rows.len())),
    }
}

/// The first columns that tell rows apart, with names before dates and ids, and no more than it takes.
pub(super) fn naming(facts: &ResultFacts) -> Vec<usize> {
    let kinds = |columns: &[usize]| {
        let key = |row: &Vec<Value>| columns.iter().map(|&it| row[it].as_text().into_owned()).collect_vec();
        facts.table.rows.iter().take(MAX_COMPARED).map(key).unique().count()
    };
    let mut chosen: Vec<usize> = Vec::new();
    for column in facts.label_columns().into_iter().sorted_by_key(|&it| facts.roles[it] != ColumnRole::Label)
    {
        let tells_more =
            || chosen.len() < MAX_NAMED && kinds(&[&chosen[..], &[column]].concat()) > kinds(&chosen);
        if chosen.last().is_some_and(|&last| are_one_name(facts, last, column)) || tells_more() {
            chosen.push(column);
        }
    }
    chosen
}

/// What a row is called by these columns. `None` if they are all empty in it.
pub(super) fn name(facts: &ResultFacts, row: usize, columns: &[usize]) -> Option<String> {
    let (mut name, mut previous) = (String::new(), None);
    for &column in columns.iter().filter(|&&it| !facts.table.rows[row][it].as_text().trim().is_empty()) {
        let value = shorten(&facts.written(row, column), MAX_NAME_CHARS);
        name +=
            previous.map_or("", |previous| if are_one_name(facts, previous, column) { " " } else { " / " });
        // A bare number names nothing.
        name += &match facts.roles[column] {
            ColumnRole::Code => say!("headline-cell", heading = heading(facts, column), value = value),
            _ => value,
        };
        previous = Some(column);
    }
    previous.map(|_| name)
}

/// Whether two columns are a person's first and last name.
fn are_one_name(facts: &ResultFacts, one: usize, other: usize) -> bool {
    let has = |column: usize, words: &str| {
        let name = name_words(&facts.table.columns[column].name).concat();
        words.split(' ').any(|word| name.ends_with(word))
    };
    has(one, "firstname forename givenname") && has(other, "lastname surname familyname")
}

pub(super) fn heading(facts: &ResultFacts, column: usize) -> String {
    let heading = facts.table.heading(column);
    // An expression with no alias is named by its SQL.
    if heading.contains('(') && !heading.contains(" (") {
        say!("headline-unnamed")
    } else {
        in_sentence(&heading)
    }
}

/// Whether `text` starts with a heading. A stored value keeps its own capitals.
fn opens_with_heading(facts: &ResultFacts, text: &str) -> bool {
    (0..facts.roles.len()).any(|column| text.starts_with(&heading(facts, column)))
}
