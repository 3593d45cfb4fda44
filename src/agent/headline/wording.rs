//! Whether a template's own words are true of the rows that fill it.

use itertools::Itertools;

use super::placeholder::{self, Claims};
use super::{Facts, series};
use crate::agent::figures;
use crate::domain::{ColumnRole, Table, among, name_words};

const TRENDS: &str = "rose fell grew increased decreased declined dropped doubled halved surged improved \
    rising falling growing declining outperformed";
const HIGH: &str = "leads led tops highest most largest biggest longest best strongest busiest";
const LOW: &str = "lowest least fewest smallest shortest cheapest trails worst weakest quietest";
const ORDINALS: &str = "second third fourth fifth next nd rd th";

fn says(words: &[String], list: &str) -> bool {
    words.iter().any(|word| among(list, word))
}

/// `wording` is the template without its placeholders.
pub fn holds(wording: &str, claims: &Claims, facts: &Facts) -> bool {
    let words = name_words(wording);
    let is_verdict = ["yes", "no"]
        .iter()
        .any(|verdict| wording.trim_start().to_lowercase().starts_with(&format!("{verdict},")));
    !is_verdict
        && figures::all_known(wording, facts.known, facts.today)
        && states_no_trend(&words, facts)
        && first_row_stands_out(&words, claims, facts)
        && labels_tell_rows_apart(claims, facts.table)
        && !(claims.counts_rows && counts_something_else(&words, facts.table))
        // "Fell, from {first} to {last}" would read a series that is newest first backwards.
        && (!(claims.reads_ends && claims.reads_change) || series::ends(facts.table).is_some_and(|(from, to)| from < to))
}

/// The asker's own word may describe a filter, as in "3 products declined", but not a series or a pair.
fn states_no_trend(words: &[String], facts: &Facts) -> bool {
    let (table, asked) = (facts.table, name_words(facts.known));
    let is_pair = table.rows.len() == 1
        && (0..table.columns.len()).filter(|&it| table.role(it) == ColumnRole::Measure).count() > 1;
    let mut trends = words.iter().filter(|word| among(TRENDS, word)).peekable();
    trends.peek().is_none()
        || !is_pair && series::time_column(table).is_none() && trends.all(|word| asked.contains(word))
}

/// A sentence about the first of several rows needs that row to be the clear highest or lowest.
fn first_row_stands_out(words: &[String], claims: &Claims, facts: &Facts) -> bool {
    let table = facts.table;
    let (high, low) = (says(words, HIGH), says(words, LOW));
    if (high || low) && says(&name_words(facts.known), "offset") && !says(words, ORDINALS) {
        return false;
    }
    let mut named = claims.first_row.clone();
    named.extend(claims.first_labels.iter().filter(|_| high || low));
    if named.iter().all(|&column| table.values(column).all_equal()) {
        return true;
    }
    let with_role = |columns: &[usize], roles: &[ColumnRole]| -> Vec<usize> {
        columns.iter().copied().filter(|&column| roles.contains(&table.role(column))).collect()
    };
    let every_column: Vec<usize> = (0..table.columns.len()).collect();
    let measures = with_role(&every_column, &[ColumnRole::Measure]);
    let is_spelt_out =
        |&column: &usize| name_words(&table.columns[column].name).iter().all(|word| words.contains(word));
    // A superlative is about the measure that the sentence names first.
    let most = if high || low { 1 } else { usize::MAX };
    let candidates = [
        with_role(&named, &[ColumnRole::Measure]).into_iter().take(most).collect(),
        measures.iter().copied().filter(is_spelt_out).collect(),
        measures,
        with_role(&every_column, &[ColumnRole::Time, ColumnRole::Year]),
    ];
    let ranked = candidates.into_iter().find(|columns: &Vec<usize>| !columns.is_empty()).unwrap_or_default();
    ranked.into_iter().any(|column| {
        let alone_at = |highest| placeholder::extreme_rows(table, column, highest) == [0];
        alone_at(true) && (high || !low) || alone_at(false) && (low || !high)
    })
}

/// By country and year, "{country} leads with {revenue}" would pass one year off as the whole.
fn labels_tell_rows_apart(claims: &Claims, table: &Table) -> bool {
    let by_row = claims.labels.iter().copied().into_group_map();
    by_row.into_iter().all(|(row, columns)| {
        let is_alike =
            |other: &&Vec<_>| columns.iter().all(|&column| other[column] == table.rows[row][column]);
        let is_filter = columns.iter().all(|&column| table.values(column).all_equal());
        is_filter || table.rows.iter().filter(is_alike).count() == 1
    })
}

/// By country and year, "{count()} countries" would count each country once a year.
fn counts_something_else(words: &[String], table: &Table) -> bool {
    let labels =
        (0..table.columns.len()).filter(|&column| table.role(column) != ColumnRole::Measure).collect_vec();
    let is_counted = |column: usize| {
        let name = name_words(&table.columns[column].name);
        let stem = name.first().map_or("", |word| word.trim_end_matches('y'));
        words.iter().any(|word| word.len() > stem.len() && word.starts_with(stem))
    };
    let repeats = |column: usize| {
        table.values(column).map(|value| value.as_text()).unique().count() * 5 < table.rows.len() * 4
    };
    labels.len() > 1 && labels.into_iter().any(|column| is_counted(column) && repeats(column))
}
