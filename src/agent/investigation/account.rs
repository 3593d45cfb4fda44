//! All that is known of one change, and how its figures and segments are written.

use bigdecimal::{BigDecimal, Signed};

use crate::domain::{Symbol, Table, Value};
use crate::investigate::{
    Days, Dimensions, EARLIER, Figure, Findings, Gap, LATER, Segment, Turnover, Window, Windows,
};
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;
use crate::render::text_table::{one_line, shorten};
use crate::{locale, say};

const MAX_LABEL_LENGTH: usize = 60;
/// The search's own sums may differ from the figure by this share, as that may be rounded.
const TOLERANCE: f64 = 0.02;

pub struct Account<'a> {
    pub figure: &'a Figure<'a>,
    pub windows: &'a Windows,
    /// Each window in words.
    pub periods: Vec<String>,
    /// Whether the windows were cut to the days that are over, or else the latest is not over.
    pub is_cut: bool,
    pub is_open: bool,
    pub gap: Option<Gap>,
    pub dimensions: Dimensions,
    pub findings: Option<Findings>,
    pub turnover: Option<Turnover>,
    pub subject: String,
    pub values: Vec<Option<f64>>,
    pub days: &'a Days,
    pub format: ColumnFormat,
}

impl<'a> Account<'a> {
    pub fn new(
        figure: &'a Figure<'a>,
        series: &Table,
        subject: String,
        periods: Vec<String>,
        values: Vec<Option<f64>>,
        windows: &'a Windows,
        days: &'a Days,
    ) -> Self {
        let format = ColumnFormat::new(series, 1, Digits::Readable);
        let (is_cut, is_open, gap, dimensions, findings, turnover) = Default::default();
        Self {
            figure,
            windows,
            periods,
            is_cut,
            is_open,
            gap,
            dimensions,
            findings,
            turnover,
            subject,
            values,
            days,
            format,
        }
    }

    pub fn change(&self) -> Option<f64> {
        Some(self.values[LATER]? - self.values[EARLIER]?)
    }

    pub fn can_be_split(&self) -> bool {
        self.figure.formula.is_some() && self.change().is_some()
    }

    /// Whether the search read the figure as the database computes it.
    pub fn agrees_with(&self, findings: &Findings) -> bool {
        [LATER, EARLIER].into_iter().all(|window| {
            let both = findings.whole[window].value(self.figure.is_ratio()).zip(self.values[window]);
            both.is_some_and(|(own, theirs)| (own - theirs).abs() <= TOLERANCE * theirs.abs().max(own.abs()))
        })
    }

    /// Empty days take from a total, and leave a ratio much as it was.
    pub fn gap_that_counts(&self) -> Option<Gap> {
        self.gap.filter(|_| self.can_be_split() && !self.figure.is_ratio())
    }

    pub fn is_percentage(&self) -> bool {
        self.format.symbol().is_percentage()
    }

    pub fn name(&self, segment: &Segment) -> String {
        let names = segment.0.iter().map(|(dimension, value)| {
            let dimension = &self.dimensions.all[*dimension].name;
            let value = match value {
                Value::Null => return say!("why-no-value", dimension = dimension),
                Value::Bool(truth) => say!(if *truth { "layout-yes" } else { "layout-no" }),
                Value::Text(text) => say!("quoted", text = shorten(&one_line(text), MAX_LABEL_LENGTH)),
                number => number.as_text().into_owned(),
            };
            say!("headline-cell", heading = dimension, value = value)
        });
        names.reduce(|one, other| say!("why-pair", one = one, other = other)).unwrap_or_default()
    }

    pub fn days_of(&self, days: Window) -> String {
        locale::days(days.start, days.last_day())
    }

    pub fn calendar_factor(&self, place: usize) -> f64 {
        let applies = self.figure.adds_up() && !self.figure.is_ratio();
        if applies {
            self.days.calendar_factor(self.windows.0[place], self.windows.0[place + 1])
        } else {
            1.0
        }
    }

    /// A step of the waterfall, to the places that the sentences give it.
    pub fn rounded(&self, size: f64) -> Value {
        let scale = if *self.format.symbol() == Symbol::Fraction { 2 } else { 0 };
        Value::Decimal(decimal(size).round(self.format.places() + scale).to_plain_string())
    }

    /// A difference. That between two percentages is in points.
    pub fn signed(&self, size: f64) -> String {
        let size = self.rounded(size).as_decimal().unwrap_or_default();
        let written = format!("{}{}", if size.is_positive() { "+" } else { "" }, self.format.figure(&size));
        match written.strip_suffix('%') {
            Some(points) => format!("{} {}", points.trim_end(), say!("why-points")),
            None => written,
        }
    }
}

pub fn decimal(value: f64) -> BigDecimal {
    Value::float(value).as_decimal().unwrap_or_default()
}
