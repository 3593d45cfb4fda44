//! Finds the rows that add up other rows, so that no figure is counted twice.

use std::collections::VecDeque;

use super::Note;
use super::grid::Grid;
use super::number::Number;
use crate::domain::among;

const WORDS: [&str; 27] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sum",
    "overall",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "zwischensumme",
    "insgesamt",
    "totale",
    "totaal",
    "totalt",
    "totaux",
    "totales",
    "suma",
    "summa",
    "razem",
    "celkem",
    "toplam",
    "итого",
    "всего",
    "合計",
    "合计",
    "小計",
];
/// Words that leave "total" meaning the same.
const FILLERS: [&str; 7] = ["grand", "sub", "sous", "general", "général", "geral", "all"];
const AVERAGES: &str = "average avg mean durchschnitt mittelwert moyenne promedio media média 平均";
/// These are names and categories too, so they count only below a total or an average.
const STATISTICS: &str = "median min minimum max maximum count";
/// A footer of statistics lies within this many rows of the end.
const MAX_FOOTER_ROWS: usize = 8;
/// A subtotal is compared with the rows since each of this many earlier breaks.
const MAX_BREAKS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    None,
    /// "North total", but also "Total Energies".
    Partly,
    Wholly,
}

fn label(text: &str) -> Label {
    if !(3..=60).contains(&text.len()) || text.is_ascii() && !has_stem(text.as_bytes()) {
        return Label::None;
    }
    let lower = text.to_lowercase();
    let words = lower.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty() && !FILLERS.contains(word)).collect();
    match words[..] {
        [only] if WORDS.contains(&only) => Label::Wholly,
        [first, .., last] if WORDS.contains(&first) || WORDS.contains(&last) => Label::Partly,
        _ => Label::None,
    }
}

/// Spares most cells the cost of being split into words.
fn has_stem(text: &[u8]) -> bool {
    text.windows(3).any(|three| {
        let lower = [three[0] | 0x20, three[1] | 0x20, three[2] | 0x20];
        matches!(&lower, b"tot" | b"sum" | b"ges" | b"ove" | b"raz" | b"cel" | b"top")
    })
}

pub fn is_label(text: &str) -> bool {
    label(text) != Label::None
}

#[derive(Clone, Copy)]
struct Figure {
    value: f64,
    places: usize,
    is_percent: bool,
}

/// The sums of the data rows up to some point.
#[derive(Clone)]
struct Sums {
    rows: usize,
    columns: Vec<f64>,
}

impl Sums {
    /// Whether each of `figures` is its column's mean, as far as it is written out.
    fn has_mean(&self, figures: &[Option<Figure>]) -> bool {
        let fits = figures.iter().zip(&self.columns).filter_map(|(figure, sum)| {
            let Figure { value, places, .. } = (*figure)?;
            Some((sum / self.rows as f64 - value).abs() <= 0.51 * 0.1_f64.powi(places.min(9) as i32))
        });
        self.rows > 1 && { fits }.min() == Some(true)
    }
}

/// How well the figures of a row fit some sums.
#[derive(Default)]
struct Fit {
    rows: usize,
    exact: usize,
    /// These include the exact ones. Each part of a sum may have been rounded.
    rounded: usize,
    misses: usize,
    /// The digits of the exact figures. The more there are, the less likely a fit is chance.
    digits: usize,
}

impl Fit {
    fn new(figures: &[Option<Figure>], from: &Sums, to: &Sums) -> Self {
        let mut fit = Self { rows: to.rows - from.rows, ..Self::default() };
        for (column, figure) in figures.iter().enumerate() {
            let Some(figure) = figure.filter(|figure| figure.value != 0.0) else { continue };
            let gap = (to.columns[column] - from.columns[column] - figure.value).abs();
            let step = 0.1_f64.powi(figure.places.min(12) as i32);
            if gap <= 1e-11 * to.columns[column].abs() + step / 1000.0 {
                fit.exact += 1;
                fit.digits += (figure.value.abs() / step).round().to_string().trim_end_matches('0').len();
            } else if gap > (step * fit.rows as f64 / 2.0).min(figure.value.abs() / 100.0) {
                fit.misses += usize::from(!figure.is_percent);
                continue;
            }
            fit.rounded += 1;
        }
        fit
    }

    /// The less the row says it is a total, the better its figures must fit.
    fn proves(&self, label: Label, is_emptier: bool) -> bool {
        let is_majority = self.exact > 0 && self.exact >= self.misses;
        match label {
            _ if self.rows == 0 => false,
            Label::Wholly if is_emptier || self.misses == 0 => self.rounded > 0,
            Label::Wholly => self.rows > 1 && self.digits >= 3 - usize::from(is_majority),
            Label::Partly if is_emptier => self.rounded > 0 && self.rounded >= self.misses,
            Label::Partly => is_majority && self.rows > 1 && self.digits >= 3,
            Label::None if is_emptier => {
                is_majority && self.rows > 1 && (self.digits >= 3 || self.misses == 0 && self.rows > 2)
            }
            Label::None => is_majority && self.rows > 2 && self.digits >= 4 + 2 * self.misses.min(2),
        }
    }
}

#[derive(Default)]
pub struct Totals {
    /// Rows of the grid, in order.
    pub rows: Vec<u32>,
    pub notes: Vec<Note>,
}

/// `marks` has, for each column of numbers, whether it has a decimal comma. `always_filled` has the
/// columns that nearly every row fills.
pub fn find(grid: &Grid, rows: &[u32], marks: &[Option<bool>], always_filled: &[bool]) -> Totals {
    let mut totals = Totals::default();
    if marks.iter().all(Option::is_none) {
        return totals;
    }
    let zero = Sums { rows: 0, columns: vec![0.0; marks.len()] };
    let (mut sums, mut breaks) = (zero.clone(), VecDeque::new());
    let (mut figures, mut first) = (Vec::new(), None);
    let (mut unproved, mut first_sums_next) = (0, false);
    let mut follows_partial_label = false;
    for (position, &row) in rows.iter().enumerate() {
        let (mut row_label, mut is_emptier) = (Label::None, false);
        figures.clear();
        for (column, text) in grid.padded(row as usize).enumerate() {
            let figure = marks[column].and_then(|comma| {
                let number = Number::parse(text)?;
                let is_percent = number.unit == Some("%");
                Some(Figure { value: number.to_f64(comma), places: number.places(comma), is_percent })
            });
            if figure.is_none() {
                row_label = row_label.max(label(text));
                is_emptier |= text.is_empty() && always_filled[column];
            }
            figures.push(figure);
        }
        let is_last = position + 1 == rows.len();
        let has_figures = figures.iter().any(Option::is_some);
        let is_named = |words: &str| {
            grid.cells(row as usize)
                .any(|text| among(words, text.to_lowercase().trim_end_matches([':', '.'])))
        };
        let follows_total = position > 0 && totals.rows.last() == Some(&rows[position - 1]);
        if rows.len() - position <= MAX_FOOTER_ROWS
            && (follows_total && (is_named(AVERAGES) || is_named(STATISTICS))
                || is_named(AVERAGES) && sums.has_mean(&figures))
        {
            totals.rows.push(row);
            continue;
        }
        let is_break = position > 0 && row > rows[position - 1] + 1 || !has_figures;
        let proved_from = |from: &Sums| {
            let fit = Fit::new(&figures, from, &sums);
            // Among other subtotals, a group of one row has one too.
            let is_among_others = row_label == Label::Partly && follows_partial_label && fit.misses == 0;
            fit.proves(row_label, is_emptier || is_among_others)
        };
        let is_total = if row_label != Label::None {
            proved_from(&zero) || breaks.iter().any(proved_from)
        } else {
            (is_last
                || is_emptier
                    && grid
                        .cells(row as usize)
                        .zip(&figures)
                        .all(|(text, figure)| text.is_empty() || figure.is_some()))
                && (proved_from(&zero) || is_emptier && breaks.back().is_some_and(proved_from))
        };
        let is_closing = is_last && position > 1 && row_label == Label::Wholly && is_emptier;
        if is_total || is_break {
            if breaks.len() == MAX_BREAKS {
                breaks.pop_front();
            }
            breaks.push_back(sums.clone());
        }
        if is_total || is_closing {
            totals.rows.push(row);
            totals.notes.extend((!is_total && has_figures).then_some(Note::TotalDiffers));
            follows_partial_label |= row_label == Label::Partly;
            continue;
        }
        unproved += usize::from(
            has_figures && (row_label == Label::Wholly || row_label == Label::Partly && is_emptier),
        );
        if is_last {
            let fit = Fit::new(&figures, &zero, &sums);
            totals.notes.extend((fit.rows > 2 && fit.exact > fit.misses).then_some(Note::LastRowSumsOthers));
        }
        sums.rows += 1;
        for (sum, figure) in sums.columns.iter_mut().zip(&figures) {
            *sum += figure.map_or(0.0, |figure| figure.value);
        }
        match &first {
            None => {
                first = Some(First {
                    row,
                    label: row_label,
                    is_emptier,
                    figures: figures.clone(),
                    sums: sums.clone(),
                })
            }
            Some(first) if sums.rows < 5_000 && !first_sums_next => {
                let fit = Fit::new(&first.figures, &first.sums, &sums);
                first_sums_next = fit.rows > 1 && fit.exact > fit.misses && fit.digits >= 7;
            }
            Some(_) => {}
        }
    }
    match first {
        Some(first) if first.is_total_of(&sums) => {
            totals.rows.insert(0, first.row);
            unproved -= usize::from(first.label == Label::Wholly || first.is_emptier);
        }
        Some(first) if first_sums_next || first.tops_levels(&sums) => {
            totals.notes.push(Note::FirstRowSumsOthers)
        }
        _ => {}
    }
    totals.notes.extend((unproved > 0).then_some(Note::UnprovedTotals { rows: unproved }));
    totals
}

/// The first row, which can be a total of the rows below it.
struct First {
    row: u32,
    label: Label,
    is_emptier: bool,
    figures: Vec<Option<Figure>>,
    sums: Sums,
}

impl First {
    /// Where a country, its regions and their towns are all listed, the rest is a multiple of the first row.
    fn tops_levels(&self, all: &Sums) -> bool {
        let levels = self.figures.iter().zip(&all.columns).filter_map(|(figure, sum)| {
            let figure = figure.filter(|figure| figure.value >= 1000.0)?;
            let ratio = sum / figure.value;
            ((ratio - ratio.round()).abs() < 0.002).then_some(ratio.round() as usize)
        });
        let levels: Vec<_> =
            levels.filter(|levels| (2..=8).contains(levels) && all.rows > 3 * levels).collect();
        levels.len() > 1 && levels.iter().all(|count| *count == levels[0])
    }

    fn is_total_of(&self, all: &Sums) -> bool {
        let fit = Fit::new(&self.figures, &self.sums, all);
        self.label != Label::None && fit.rows > 1 && fit.proves(self.label, self.is_emptier)
    }
}
