//! What one `{section.function(column#row,…):format|up|down}` of a template stands for.

use itertools::Itertools;

use super::ResultFacts;
use super::filler::Filler;
use super::format::Format;
use super::sentence::{Citation, Sentence};
use crate::domain::{Table, among};
use crate::locale;
use crate::say;

pub struct Placeholder<'a> {
    /// The section's number, which counts from 1.
    pub section: Option<usize>,
    call: &'a str,
    pub format: Option<Format>,
    /// The words that the template offers for a rise and for a fall.
    pub offered: Option<(&'a str, &'a str)>,
    pub before_percent_sign: bool,
    /// The template's text after the placeholder.
    pub after: &'a str,
}

/// A column, some rows, or both: `revenue`, `revenue#2`, `revenue#1-3`, `revenue@Peru`, `#2` or `@Peru`.
pub struct Argument {
    pub column: Option<usize>,
    pub rows: Option<Vec<usize>>,
    /// The column in which a label was found.
    found_in: Option<usize>,
}

impl Argument {
    fn read(text: &str, facts: &ResultFacts) -> Option<Self> {
        let column_named = |name: &str| facts.table.column_index(name.trim().trim_matches('"'));
        if let Some(column) = column_named(text) {
            return Some(Self { column: Some(column), rows: None, found_in: None });
        }
        let (name, selector) = text.trim().split_at(text.trim().find(['#', '@'])?);
        let column = if name.is_empty() { None } else { Some(column_named(name)?) };
        if let Some(numbers) = selector.strip_prefix('#') {
            let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
            let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
            let exist = 1 <= first && first <= last && last <= facts.table.rows.len();
            return exist.then(|| Self { column, rows: Some((first - 1..last).collect()), found_in: None });
        }
        let label = selector[1..].trim().trim_matches('"').to_lowercase();
        let find = |within: usize| {
            let row = (0..facts.table.rows.len())
                .find(|&row| facts.spellings(row, within).any(|it| it.to_lowercase() == label))?;
            Some(Self { column, rows: Some(facts.rows_like(row, within)), found_in: Some(within) })
        };
        facts.label_columns().into_iter().filter_map(find).exactly_one().ok()
    }
}

impl<'a> Placeholder<'a> {
    pub fn parse(inside: &'a str, after: &'a str) -> Self {
        let (inside, offered) = match inside.split('|').map(str::trim).collect_tuple() {
            Some((inside, up, down)) => (inside, Some((up, down))),
            None => (inside.trim(), None),
        };
        let formatted =
            inside.rsplit_once(':').and_then(|(call, format)| Some((call, Format::parse(format.trim())?)));
        let (call, format) = formatted.map_or((inside, None), |(call, format)| (call.trim(), Some(format)));
        let numbered = call.split_once('.').and_then(|(section, call)| Some((section.parse().ok()?, call)));
        let (section, call) = numbered.map_or((None, call), |(section, call)| (Some(section), call));
        Self {
            section,
            call,
            format,
            offered,
            after,
            before_percent_sign: after.trim_start().starts_with('%'),
        }
    }

    /// The column in whose unit the placeholder's figure is.
    pub fn measure(&self, table: &Table) -> Option<usize> {
        let name = match self.call.strip_suffix(')').and_then(|call| call.split_once('(')) {
            Some((function, name)) if among("sum avg min max first last", function.trim()) => name,
            _ if self.call.is_empty() && table.columns.len() == 1 => return Some(0),
            _ => self.call,
        };
        table.column_index(name.split(['#', '@']).next()?.trim().trim_matches('"'))
    }

    pub fn fill(
        &self,
        facts: &ResultFacts,
        section: usize,
        sentence: &mut Sentence,
    ) -> Option<(String, Citation)> {
        let (function, arguments) = match Argument::read(self.call, facts) {
            Some(only) => ("", vec![only]),
            // `{}` stands for the only cell of a one-cell result.
            None if self.call.is_empty() && facts.table.rows.len() == 1 && facts.roles.len() == 1 => {
                ("", vec![Argument { column: Some(0), rows: None, found_in: None }])
            }
            None => {
                let (function, arguments) = self.call.strip_suffix(')')?.split_once('(')?;
                let arguments = arguments.split(',').filter(|text| !text.trim().is_empty());
                (function.trim(), arguments.map(|text| Argument::read(text, facts)).collect::<Option<_>>()?)
            }
        };
        let mut filler = Filler { placeholder: self, facts, section, sentence };
        match (function, &arguments[..]) {
            ("change" | "diff", _) => filler.difference(function, &arguments),
            _ if self.offered.is_some() => None,
            ("count", []) => {
                filler.sentence.counts_rows = true;
                Some((row_count(facts), Citation::default()))
            }
            (_, [Argument { column: None, rows: Some(rows), found_in }]) => {
                filler.name(function, rows, *found_in)
            }
            (_, [Argument { column: Some(column), rows, .. }]) => {
                filler.of_column(function, *column, rows.as_deref())
            }
            ("top" | "bottom", [label, by]) => {
                let rows = by.rows.clone().unwrap_or_else(|| facts.all_rows());
                let row =
                    filler.extremes(&rows, by.column?, function == "top").into_iter().exactly_one().ok()?;
                let (text, citation) = filler.cell(row, label.column?)?;
                Some((text, Citation { ranked_by: by.column, ..citation }))
            }
            _ => None,
        }
    }
}

fn row_count(facts: &ResultFacts) -> String {
    let kept = locale::count(facts.table.rows.len() as u64);
    match (facts.table.truncated, facts.table.total_rows, facts.whole.as_ref().map(|whole| whole.rows)) {
        (true, Some(all), _) => locale::count(all),
        (true, None, _) => say!("count-more-than", count = kept),
        (false, _, Some(Some(all))) => say!("count-of", count = kept, all = all),
        (false, _, Some(None)) => say!("count-at-least", count = kept),
        (false, _, None) => kept,
    }
}
