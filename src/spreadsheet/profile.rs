//! Settles the type of a column from all of its cells.

use super::cell::{Cell, Conversion};
use super::date::Date;
use super::number::Number;
use super::{FileError, Hints, Note};
use crate::domain::ColumnType;
use crate::{locale, say};

/// A column of amounts or dates keeps its type with one other cell in this many.
const CELLS_PER_MISFIT: isize = 20;

/// Counts of the kinds of cell in a column.
#[derive(Clone, Debug, Default)]
pub struct Profile<'a> {
    filled: isize,
    stand_ins: isize,
    bools: isize,
    times: isize,
    numbers: isize,
    codes: isize,
    /// Numbers with a separator or a unit, which ids do not have.
    amounts: isize,
    exponents: isize,
    /// Numbers with a fraction, when read with a decimal point and with a decimal comma.
    fractions: [isize; 2],
    /// Numbers that can be read only with a decimal point, and only with a decimal comma.
    only_mark: [isize; 2],
    ambiguous_number: Option<&'a str>,
    units: Vec<&'static str>,
    /// Numbers other than zero that have no unit.
    bare: isize,
    dates: isize,
    timestamps: isize,
    offsets: isize,
    short_years: isize,
    /// Dates that can be read only month first, and only day first.
    only_order: [isize; 2],
    ambiguous_date: Option<(&'a str, Date)>,
}

pub struct Settled {
    pub conversion: Conversion,
    pub unit: Option<&'static str>,
    pub notes: Vec<Note>,
}

impl<'a> Profile<'a> {
    /// A `weight` of -1 takes back a cell of a row that turned out to be a total.
    pub fn count(&mut self, text: &'a str, weight: isize) {
        match Cell::of(text) {
            Cell::Empty => return,
            Cell::StandIn => self.stand_ins += weight,
            Cell::Bool(_) => self.bools += weight,
            Cell::Time => self.times += weight,
            Cell::Number(number) => self.count_number(text, number, weight),
            Cell::Date(date) => self.count_date(text, date, weight),
            Cell::Text => {}
        }
        self.filled += weight;
    }

    fn count_number(&mut self, text: &'a str, number: Number, weight: isize) {
        let when = |holds: bool| if holds { weight } else { 0 };
        self.numbers += weight;
        self.codes += when(number.is_code);
        self.amounts += when(!number.is_whole || number.unit.is_some());
        match number.unit {
            Some(unit) if !self.units.contains(&unit) => self.units.push(unit),
            Some(_) => {}
            None => self.bare += when(text.bytes().any(|byte| matches!(byte, b'1'..=b'9'))),
        }
        if number.is_whole {
            return;
        }
        self.exponents += when(number.has_exponent());
        self.fractions[0] += when(number.places(false) > 0);
        self.fractions[1] += when(number.places(true) > 0);
        // A total's spelling is still evidence, so it is not taken back.
        if number.fits_point != number.fits_comma && !number.is_stored {
            self.only_mark[usize::from(number.fits_comma)] += 1;
        } else if self.ambiguous_number.is_none() && number.is_ambiguous() {
            self.ambiguous_number = Some(text);
        }
    }

    fn count_date(&mut self, text: &'a str, date: Date, weight: isize) {
        let when = |holds: bool| if holds { weight } else { 0 };
        self.dates += weight;
        self.timestamps += when(date.has_time());
        self.offsets += when(date.offset != 0);
        self.short_years += when(date.has_short_year);
        if date.day_first.is_some() != date.month_first.is_some() {
            self.only_order[usize::from(date.day_first.is_some())] += weight;
        } else if self.ambiguous_date.is_none() && date.day_first != date.month_first {
            self.ambiguous_date = Some((text, date));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.filled == 0
    }

    pub fn is_mostly_numbers(&self) -> bool {
        self.numbers > 0 && 2 * self.numbers >= self.filled - self.stand_ins
    }

    /// Whether the column's own cells show a decimal comma.
    pub fn decimal_comma(&self) -> Option<bool> {
        one_sided(self.only_mark).filter(|_| self.is_mostly_numbers())
    }

    /// Whether the column's own cells show that the day is first.
    pub fn day_first(&self) -> Option<bool> {
        one_sided(self.only_order).filter(|_| 2 * self.dates > self.filled - self.stand_ins)
    }

    /// Whether the decimal mark is a comma, by the column's cells, then `known`, then custom.
    pub fn likely_decimal_comma(&self, known: Hints, is_comma_separated: bool) -> Option<bool> {
        self.decimal_comma().or(known.decimal_comma).or_else(|| {
            let Some(example) = self.ambiguous_number else { return Some(false) };
            let is_english = is_comma_separated || matches!(self.units[..], ["$" | "£" | "¥" | "₹"]);
            (example.contains(',') && is_english).then_some(false)
        })
    }

    /// `known` is what the asker or the other columns say. `given` is what the asker alone said.
    pub fn settle(
        &self,
        name: &str,
        known: Hints,
        given: Hints,
        is_comma_separated: bool,
    ) -> Result<Settled, FileError> {
        let values = self.filled - self.stand_ins;
        let column = name.to_owned();
        let mut settled = Settled { conversion: Conversion::default(), unit: None, notes: Vec::new() };
        let fitting = if values == 0 || self.codes > 0 && self.codes >= self.amounts {
            return Ok(settled);
        } else if self.times == self.filled {
            settled.conversion.kind = ColumnType::Time;
            self.times
        } else if self.bools == values {
            settled.conversion.kind = ColumnType::Boolean;
            self.bools
        } else if self.is_mostly_numbers() {
            let others = values - self.numbers;
            let has_percents = self.units.contains(&"%");
            if self.units.len() > 1 || has_percents && self.bare > 0 {
                settled.notes.push(Note::MixedUnits { column });
                return Ok(settled);
            } else if self.only_mark.iter().all(|count| *count > 0) {
                settled.notes.push(Note::MixedSpellings { column });
                return Ok(settled);
            } else if others > 0 && (self.amounts == 0 || others * CELLS_PER_MISFIT > values) {
                settled.notes.push(Note::KeptAsText {
                    column,
                    cells: others as usize,
                    wanted: "sheet-no-number",
                });
                return Ok(settled);
            }
            let decimal_comma = self.likely_decimal_comma(known, is_comma_separated);
            let decimal_comma = decimal_comma.ok_or_else(|| self.ask_about_numbers(name, given))?;
            let kind = match (self.exponents, self.fractions[usize::from(decimal_comma)]) {
                (0, 0) => ColumnType::Integer,
                (0, _) => ColumnType::Decimal,
                _ => ColumnType::Float,
            };
            settled.conversion = Conversion { kind, decimal_comma, day_first: false };
            settled.unit = self.units.first().copied();
            self.numbers
        } else if 2 * self.dates > values {
            let others = values - self.dates;
            if self.only_order.iter().all(|count| *count > 0) {
                settled.notes.push(Note::MixedSpellings { column });
                return Ok(settled);
            } else if others * CELLS_PER_MISFIT > values {
                settled.notes.push(Note::KeptAsText {
                    column,
                    cells: others as usize,
                    wanted: "sheet-no-date",
                });
                return Ok(settled);
            }
            self.settle_dates(name, known, given, &mut settled)?;
            self.dates
        } else {
            return Ok(settled);
        };
        if fitting < self.filled {
            let wanted = match settled.conversion.kind {
                ColumnType::Boolean => "sheet-no-truth",
                ColumnType::Date | ColumnType::Timestamp => "sheet-no-date",
                _ => "sheet-no-number",
            };
            settled.notes.push(Note::ReadAsEmpty { column, cells: (self.filled - fitting) as usize, wanted });
        }
        Ok(settled)
    }

    fn settle_dates(
        &self,
        name: &str,
        known: Hints,
        given: Hints,
        settled: &mut Settled,
    ) -> Result<(), FileError> {
        let day_first = match (self.day_first().or(known.day_first), self.ambiguous_date) {
            (Some(day_first), _) => day_first,
            (None, Some((text, date))) if !date.is_dotted => {
                return Err(ask_about_dates(name, text, date, given));
            }
            (None, _) => true,
        };
        let kind = if self.timestamps > 0 { ColumnType::Timestamp } else { ColumnType::Date };
        settled.conversion = Conversion { kind, decimal_comma: false, day_first };
        if self.offsets > 0 && self.timestamps > 0 {
            settled.notes.push(Note::MovedToUtc { column: name.into() });
        }
        if self.short_years > 0 {
            settled.notes.push(Note::ShortYears { column: name.into(), day_first });
        }
        Ok(())
    }

    fn ask_about_numbers(&self, name: &str, given: Hints) -> FileError {
        let example = self.ambiguous_number.unwrap_or_default();
        let option = |decimal_comma: bool| {
            let digits =
                Number::parse(example).map(|number| number.digits(decimal_comma)).unwrap_or_default();
            let mark = say!(if decimal_comma { "sheet-decimal-comma" } else { "sheet-decimal-point" });
            let label = match digits.split_once('.') {
                Some((whole, _)) => format!("{} ({mark})", say!("sheet-a-little-over", whole = whole)),
                None => format!("{digits} ({mark})"),
            };
            (label, Hints { decimal_comma: Some(decimal_comma), ..given })
        };
        FileError::Ambiguous {
            question: say!("sheet-ask-number", column = name, example = example),
            options: vec![option(false), option(true)],
        }
    }
}

fn ask_about_dates(name: &str, example: &str, date: Date, given: Hints) -> FileError {
    let option = |day_first: bool| {
        let words = date.local(day_first).map(|moment| locale::day(moment.date())).unwrap_or_default();
        let order = say!(if day_first { "sheet-day-first" } else { "sheet-month-first" });
        (format!("{words} ({order})"), Hints { day_first: Some(day_first), ..given })
    };
    FileError::Ambiguous {
        question: say!("sheet-ask-date", column = name, example = example),
        options: vec![option(true), option(false)],
    }
}

/// The side that all the evidence is on, if there is one.
pub fn one_sided(counts: [isize; 2]) -> Option<bool> {
    ((counts[0] > 0) != (counts[1] > 0)).then_some(counts[1] > 0)
}
