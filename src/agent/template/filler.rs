//! Works out a placeholder's text, the rows that it speaks of, and the caveats that it needs.
//!
//! It, `placeholder` and `sentence` import each other, as filling a placeholder writes into its sentence.

use bigdecimal::{BigDecimal, Signed, Zero};
use itertools::Itertools;

use super::format::Format;
use super::placeholder::{Argument, Placeholder};
use super::sentence::{Citation, Kind, Rows, Sentence};
use super::{ResultFacts, names_open_period};
use crate::domain::{ColumnRole, Grain, Sum, Symbol, Unit, read_time};
use crate::locale::{self, some_of};
use crate::render::number;
use crate::say;

const MAX_LISTED: usize = 5;
const STARTS_OF_PERIODS: &str = "week of,week,week starting,week starting on,quarter starting,year starting,\
    month starting,week beginning,quarter beginning,week commencing,woche ab,woche vom,woche ab dem,semaine du,\
    semana del,semana de";
const SPELT_UNITS: [(&str, &str); 5] = [
    ("percent prozent point pp パーセント", "%"),
    ("dollar dólar usd ドル", "$"),
    ("eur", "€"),
    ("gbp pound", "£"),
    ("円", "¥"),
];
const GROWTH: [&str; 3] = ["change-rose", "change-fell", "change-stayed"];

/// Fills one placeholder from one section's rows.
pub struct Filler<'a> {
    pub placeholder: &'a Placeholder<'a>,
    pub facts: &'a ResultFacts<'a>,
    pub section: usize,
    pub sentence: &'a mut Sentence,
}

impl Filler<'_> {
    pub fn name(
        &mut self,
        function: &str,
        rows: &[usize],
        found_in: Option<usize>,
    ) -> Option<(String, Citation)> {
        let facts = self.facts;
        let text = match (function, found_in) {
            ("count", _) => {
                self.covers_rows_shown(found_in.is_some());
                locale::count(rows.len() as u64)
            }
            ("", Some(column)) => facts.written(rows[0], column),
            ("", None) => {
                let mut columns = facts.label_columns();
                columns.retain(|&column| facts.varies(column) || facts.table.rows.len() == 1);
                // An id adds nothing to a name, but a month's number does.
                if columns.iter().any(|&column| facts.roles[column] == ColumnRole::Label) {
                    columns.retain(|&it| {
                        facts.roles[it] != ColumnRole::Code
                            || facts.time == Some(it)
                            || facts.rows_like(rows[0], it).len() > 1
                    });
                }
                columns.first()?;
                let names =
                    rows.iter().map(|&row| columns.iter().map(|&it| facts.written(row, it)).join(" / "));
                some_of(names, rows.len() as u64, MAX_LISTED)
            }
            _ => return None,
        };
        Some((text, self.cite(Kind::Label, rows, found_in)))
    }

    pub fn of_column(
        &mut self,
        function: &str,
        column: usize,
        chosen: Option<&[usize]>,
    ) -> Option<(String, Citation)> {
        let (facts, all) = (self.facts, self.facts.all_rows());
        let (rows, first) = (chosen.unwrap_or(&all), chosen.unwrap_or(&[0]));
        let unlabelled = |(text, citation)| (text, Citation { needs_no_label: true, ..citation });
        let of_rows = if chosen.is_some() { Kind::Figure } else { Kind::Total };
        if facts.is_measure(column) && (chosen.is_some() || function == "avg") {
            self.touches_periods(rows);
        }
        let (text, citation) = match function {
            "" => self.cell(*first.iter().exactly_one().ok()?, column)?,
            "first" | "last" => {
                let row = if function == "first" { rows[0] } else { rows[rows.len() - 1] };
                self.covers_rows_shown(function == "last");
                self.sentence.reads_series_backwards |= facts.ends(rows).is_some_and(|(from, to)| from > to);
                if function == "last" && facts.is_measure(column) {
                    self.touches_periods(&[row]);
                }
                unlabelled(self.cell(row, column)?)
            }
            "max" | "min" => {
                let tied = self.extremes(rows, column, function == "max");
                unlabelled(self.cell(*tied.first()?, column)?)
            }
            "list" if chosen.is_none() => {
                let cells = rows.iter().take(MAX_LISTED).map(|&row| Some(self.cell(row, column)?.0));
                let total = if facts.table.truncated { facts.table.total_rows? } else { rows.len() as u64 };
                (some_of(cells.collect::<Option<Vec<_>>>()?, total, MAX_LISTED), Citation::default())
            }
            "rank" => {
                let row = *facts.ranked(first, column).iter().exactly_one().ok()?;
                let ahead = facts.ranked(&all, column).into_iter();
                let ahead = ahead.filter(|&other| facts.compare(column, other, row).is_gt());
                self.covers_rows_shown(facts.may_hide_extreme(column, true));
                (locale::count(ahead.count() as u64 + 1), self.cite(Kind::Figure, first, Some(column)))
            }
            _ if !facts.column(column).adds_up && (function != "sum" || rows.len() > 1) => return None,
            "sum" => {
                // After a LIMIT, a sum covers the rows asked for. After the row cap, it covers all rows.
                let whole = facts.whole_sum(column).filter(|_| facts.table.truncated && chosen.is_none());
                self.covers_rows_shown(whole.is_none());
                let sum = whole.or_else(|| facts.amount(rows, column))?;
                (self.figure(column, &sum)?, self.cite(of_rows, rows, Some(column)))
            }
            "avg" => {
                self.covers_rows_shown(true);
                self.sentence.caveats.skips_periods |= facts.has_gaps();
                let present = rows.iter().filter(|&&row| !facts.table.rows[row][column].is_null()).count();
                let mean = facts.amount(rows, column)? / BigDecimal::from(present as u64);
                let text = match &self.placeholder.format {
                    _ if facts.table.unit(column) != Unit::None
                        || matches!(facts.table.symbol(column), Symbol::Currency(_)) =>
                    {
                        self.figure(column, &mean)?
                    }
                    Some(format) => format.write(&mean, 2),
                    None => locale::respelt(&number::readable(&mean)),
                };
                (text, self.cite(of_rows, rows, Some(column)))
            }
            "share" => {
                let whole = facts.whole_sum(column);
                self.covers_rows_shown(whole.is_none());
                let total = whole.or_else(|| facts.amount(&all, column)).filter(Signed::is_positive)?;
                let are_parts = (all.len() > 1 || facts.is_cut())
                    && !facts.column(column).sizes.iter().flatten().any(Signed::is_negative);
                let share = facts.amount(first, column).filter(|_| are_parts)? / total;
                (self.percentage().write(&share, 1), self.cite(Kind::Figure, first, Some(column)))
            }
            _ => return None,
        };
        let is_first_row = chosen.is_none() && ["", "share", "rank"].contains(&function);
        Some((text, Citation { is_first_row, ..citation }))
    }

    /// Fills `change` or `diff`: between the ends of a series, between two columns, or between sets of rows.
    pub fn difference(&mut self, function: &str, arguments: &[Argument]) -> Option<(String, Citation)> {
        let facts = self.facts;
        let (from, to) = (arguments.first()?, arguments.last().filter(|_| arguments.len() <= 2)?);
        let from_column = from.column.or(to.column)?;
        let to_column = to.column.unwrap_or(from_column);
        let chosen = to.rows.clone().or_else(|| from.rows.clone());
        let (from_rows, to_rows) = if arguments.len() == 1 {
            let (earliest, latest) = facts.ends(&chosen.clone().unwrap_or_else(|| facts.all_rows()))?;
            (vec![earliest], vec![latest])
        } else {
            let to_rows = chosen.clone().unwrap_or(vec![0]);
            (from.rows.clone().unwrap_or_else(|| to_rows.clone()), to_rows)
        };
        let (was, now) = (facts.amount(&from_rows, from_column)?, facts.amount(&to_rows, to_column)?);
        let order = facts.time.map(|time| facts.compare(time, from_rows[0], to_rows[0]));
        if order.is_some_and(|order| order.is_gt()) || (from_rows == to_rows) == (from_column == to_column) {
            return None;
        }
        if from_rows != to_rows && facts.table.sum_within(to_column, &[]) == Sum::MixedUnits {
            return None;
        }
        self.covers_rows_shown(arguments.len() == 1 || from_rows.len() > 1 || to_rows.len() > 1);
        self.touches_periods(&[&from_rows[..], &to_rows].concat());
        self.sentence.caveats.open_period |=
            from_column != to_column && names_open_period(&facts.table.columns[to_column].name, facts.today);

        let in_time = from_rows == to_rows || order.is_some_and(|order| order.is_lt());
        let (is_relative, format) = (function == "change", self.placeholder.format.as_ref());
        let change = if is_relative { growth(&was, &now)? } else { &now - &was };
        let size = match is_relative {
            true => self.percentage().write(&change.abs(), 1),
            // From 10% to 12% is a rise of two points, not of 2%.
            false => self.figure(to_column, &change.abs()).map(|size| match size.strip_suffix('%') {
                Some(points) => format!("{} pp", points.trim_end()),
                None => size,
            })?,
        };
        let size = size.trim_start_matches('+');
        let is_signed = format.is_some_and(|format| format.signed || is_relative && format.percent);
        let rises = (!change.is_zero()).then(|| change.is_positive());
        let text = match self.placeholder.offered {
            Some((up, down)) => {
                self.sentence.offered.push((up.into(), down.into()));
                match by_direction(rises, [up, down, "±_"]) {
                    words if words.contains('_') => words.replace('_', size),
                    words => format!("{words} {size}"),
                }
            }
            None if is_signed => format!("{}{size}", by_direction(rises, ["+", "-", ""])),
            None if !in_time => {
                say!(by_direction(rises, ["change-above", "change-below", "change-level"]), size = size)
            }
            None if is_relative => say!(by_direction(rises, GROWTH), size = size),
            None => say!(by_direction(rises, ["change-up", "change-down", "change-unchanged"]), size = size),
        };
        let citation = match (arguments.len(), &chosen) {
            (1, None) => Citation { kind: Kind::Total, ..Citation::default() },
            (1, Some(rows)) => self.cite(Kind::Figure, rows, None),
            _ if from_rows == to_rows => self.cite(Kind::Figure, &to_rows, None),
            _ => self.cite(
                Kind::Difference { from: self.rows(&from_rows), in_time },
                &to_rows,
                Some(to_column),
            ),
        };
        Some((text, Citation { rises, is_first_row: arguments.len() == 2 && chosen.is_none(), ..citation }))
    }

    pub fn cell(&self, row: usize, column: usize) -> Option<(String, Citation)> {
        let (facts, value) = (self.facts, &self.facts.table.rows[row][column]);
        if value.as_text().trim().is_empty() {
            return None;
        }
        let figure = facts.amount(&[row], column);
        let text =
            figure.as_ref().map_or_else(|| Some(self.label(row, column)), |it| self.figure(column, it))?;
        let citation = match () {
            () if facts.table.rows.len() > 1 && !facts.varies(column) => Citation::default(),
            () if facts.is_measure(column) => self.cite(Kind::Figure, &[row], Some(column)),
            () => self.cite(Kind::Label, &facts.rows_like(row, column), Some(column)),
        };
        let rises = figure.filter(|_| text.starts_with(['+', '-'])).map(|figure| figure.is_positive());
        Some((text, Citation { rises, ..citation }))
    }

    /// After words such as "the week of" or "the quarter starting", a period is its first day.
    fn label(&self, row: usize, column: usize) -> String {
        let before = self.sentence.text.to_lowercase();
        let names_start = STARTS_OF_PERIODS.split(',').any(|words| before.trim_end().ends_with(words));
        let is_named_after = self.placeholder.after.starts_with("の週");
        let start = read_time(&self.facts.table.rows[row][column], false)
            .filter(|(_, written)| *written == Grain::Instant && (names_start || is_named_after));
        start.map_or_else(|| self.facts.written(row, column), |(time, _)| crate::locale::day(time.date()))
    }

    fn figure(&self, column: usize, figure: &BigDecimal) -> Option<String> {
        let (table, format) = (self.facts.table, self.placeholder.format.clone().unwrap_or_default());
        if table.unit(column) != Unit::None {
            return Some(self.facts.column(column).format.figure(figure));
        }
        let own = &self.facts.column(column).format;
        let times_100 = match own.symbol() {
            Symbol::Percent => Some(true),
            Symbol::Fraction => {
                return Some(self.percentage().write(figure, 1))
                    .filter(|_| !self.placeholder.before_percent_sign);
            }
            _ => table.columns[column].derivation.times_100,
        };
        let may_be_fractions = || table.may_be_fractions(column);
        // A percentage must not come out a hundred times too large or too small.
        if format.percent && times_100 == Some(true) {
            return Some(format.write(&(figure / 100), 1));
        } else if format.percent
            && (table.is_named_percent(column) && times_100.is_none() || !may_be_fractions())
            || self.placeholder.before_percent_sign
                && (format.percent || times_100 == Some(false) && may_be_fractions())
        {
            return None;
        }
        // The column's unit is added unless the template spells one out beside the figure.
        let next = self.placeholder.after.trim_start().to_lowercase();
        let spelt = self.spelt_unit(&next);
        let is_spelt = spelt.is_some();
        let format = if is_spelt { format } else { format.in_unit(own.symbol()) };
        let is_wrong =
            |unit: Symbol| matches!(unit, Symbol::Currency(sign) if !table.may_be_in(column, sign));
        if spelt.into_iter().chain([Symbol::read(&format.currency)]).any(is_wrong) {
            return None;
        }
        let text = format.write(figure, own.places());
        Some(match own.symbol() {
            Symbol::Percent if !is_spelt => text + "%",
            Symbol::Word(unit) if !is_spelt && !next.starts_with(char::is_alphabetic) => {
                format!("{text} {unit}")
            }
            _ => text,
        })
    }

    /// The currency or percentage that stands just before the placeholder, or at the start of `next`.
    fn spelt_unit(&self, next: &str) -> Option<Symbol> {
        let beside = next.chars().take(1).chain(self.sentence.text.trim_end().chars().next_back());
        let words =
            SPELT_UNITS.iter().filter(|(words, _)| words.split(' ').any(|word| next.starts_with(word)));
        let units = beside.map(String::from).chain(words.map(|(_, sign)| sign.to_string()));
        units
            .map(|unit| Symbol::read(&unit))
            .find(|unit| matches!(unit, Symbol::Currency(_) | Symbol::Percent))
    }

    fn percentage(&self) -> Format {
        self.placeholder.format.clone().filter(|format| format.percent).unwrap_or_else(Format::percentage)
    }

    pub fn extremes(&mut self, rows: &[usize], column: usize, highest: bool) -> Vec<usize> {
        self.covers_rows_shown(self.facts.may_hide_extreme(column, highest));
        if !highest {
            self.touches_periods(rows);
        }
        self.facts.extremes(rows, column, highest)
    }

    fn covers_rows_shown(&mut self, applies: bool) {
        if applies && self.facts.is_cut() {
            self.sentence.caveats.rows_shown = Some(self.facts.table.rows.len());
        }
    }

    fn touches_periods(&mut self, rows: &[usize]) {
        self.sentence.caveats.open_period |= self.facts.open_rows().iter().any(|row| rows.contains(row));
    }

    fn rows(&self, rows: &[usize]) -> Rows {
        rows.iter().map(|&row| (self.section, row)).collect()
    }

    fn cite(&self, kind: Kind, rows: &[usize], column: Option<usize>) -> Citation {
        let needs_no_label =
            self.facts.table.rows.len() == 1 && !self.facts.roles.contains(&ColumnRole::Label);
        Citation { kind, rows: self.rows(rows), column, needs_no_label, ..Citation::default() }
    }
}

/// Words a change, as in "rose 5.2%". Returns `None` from zero or below, where a percentage means nothing.
pub fn change_in_words(from: &BigDecimal, to: &BigDecimal) -> Option<String> {
    let size = Format::percentage().write(&growth(from, to)?.abs(), 1);
    Some(say!(by_direction((to != from).then(|| to > from), GROWTH), size = size))
}

fn by_direction(rises: Option<bool>, [up, down, level]: [&str; 3]) -> &str {
    rises.map_or(level, |rises| if rises { up } else { down })
}

fn growth(from: &BigDecimal, to: &BigDecimal) -> Option<BigDecimal> {
    from.is_positive().then(|| (to - from) / from)
}
