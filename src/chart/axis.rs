//! An axis with its ticks worked out, so that the room for its labels is known before Plotly draws.

use std::f64::consts::FRAC_1_SQRT_2;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::period::Ticks;
use super::text::{Type, markup};
use super::theme::{self, LABEL, SMALL};
use crate::domain::{Grain, Value};
use crate::locale::{self, Language};

/// The gap between an axis and its labels, in pixels.
const STANDOFF: f64 = 10.0;
/// The gap between two labels side by side, in pixels.
const LABEL_GAP: f64 = 16.0;
const SLANTED_LABEL_WIDTH: f64 = 190.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Notation {
    /// Whether the values are whole numbers, so that no tick falls between two.
    pub whole: bool,
    /// Whether the numbers are years or codes, which get no separators.
    pub plain: bool,
    /// What follows each number: a percent sign, or a unit of time.
    pub suffix: &'static str,
    /// The sign or code of the currency, or empty.
    pub currency: &'static str,
}

#[derive(Clone, Debug)]
pub struct Axis {
    /// The ends of the axis. On a log axis they are powers of ten.
    pub range: [f64; 2],
    pub ticks: Ticks,
    pub style: Type,
    pub is_log: bool,
    pub has_grid: bool,
    pub has_labels: bool,
    pub has_zero_line: bool,
    is_slanted: bool,
}

impl Axis {
    fn new(range: [f64; 2], ticks: Ticks, style: Type) -> Self {
        let (is_log, has_grid, has_zero_line, is_slanted) = Default::default();
        Self { range, ticks, style, is_log, has_grid, has_zero_line, is_slanted, has_labels: true }
    }

    /// An axis with no ticks, for marks that carry their own figures.
    pub fn bare(range: [f64; 2]) -> Self {
        Self { has_zero_line: true, ..Self::new(range, Vec::new(), LABEL) }
    }

    /// An axis with about `count` round ticks that take in `low` to `high`.
    pub fn linear([low, high]: [f64; 2], notation: Notation, count: f64) -> Self {
        let [low, high] = widened(low, high);
        let step = round_step((high - low) / count.max(2.0)).max(if notation.whole { 1.0 } else { 0.0 });
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let values = (0..=(last - first) as usize).map(|index| (first + index as f64) * step).collect_vec();
        let largest = low.abs().max(high.abs());
        let ticks = values.iter().map(|&value| (value, write(value, step, largest, notation))).collect();
        // The slack leaves room for a marker that sits on the outermost tick.
        let slack = (last - first) * step * 0.02;
        let range = [first * step - if first == 0.0 { 0.0 } else { slack }, last * step + slack];
        Self { has_grid: true, has_zero_line: true, ..Self::new(range, ticks, LABEL) }
    }

    /// A log axis. `low` must be above zero.
    pub fn logarithmic([low, high]: [f64; 2], notation: Notation) -> Self {
        let range = [low.log10() - 0.2, high.log10() + 0.2];
        let decades = range[1] - range[0];
        let multiples: &[f64] = if decades < 2.6 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (range[0].floor() as i32..=range[1] as i32).step_by((decades / 7.0).ceil() as usize);
        let values =
            powers.cartesian_product(multiples).map(|(power, multiple)| multiple * 10f64.powi(power));
        let ticks = values
            .filter(|value| (range[0]..=range[1]).contains(&value.log10()))
            .map(|value| (value, write(value, value, value, notation)));
        Self { is_log: true, has_grid: true, ..Self::new(range, ticks.collect(), LABEL) }
    }

    /// A horizontal axis of numbers, with as many ticks inside `range` as fit.
    pub fn numbers_across(range: [f64; 2], notation: Notation, width: f64) -> Self {
        let choices =
            [32.0, 16.0, 8.0, 5.0, 3.0, 2.0].into_iter().filter(|&count| notation.plain || count < 20.0);
        let choices = choices.map(|count| {
            let ticks = Self::linear(range, notation, count).ticks.into_iter();
            ticks.filter(|(value, _)| (range[0]..=range[1]).contains(value)).collect()
        });
        Self::densest(range, choices, width, 2.0 * LABEL_GAP)
    }

    pub fn periods(grain: Grain, [first, last]: [f64; 2], range: [f64; 2], width: f64) -> Self {
        let mut axis = match grain.fiscal_ticks(first, last) {
            Some(choices) => Self::densest(range, choices, width, LABEL_GAP),
            None => Self::densest(range, grain.tick_choices(first, last), width, 1.5 * LABEL_GAP),
        };
        if axis.ticks.is_empty() {
            axis.ticks.push((first, grain.label(first)));
        }
        axis
    }

    fn densest(range: [f64; 2], choices: impl Iterator<Item = Ticks>, width: f64, gap: f64) -> Self {
        let style = if width < 500.0 { SMALL } else { LABEL };
        let scale = width / (range[1] - range[0]);
        let fits = |ticks: &Ticks| {
            let mut pairs = ticks.iter().tuple_windows();
            pairs.all(|((at, one), (next, other))| {
                (next - at) * scale >= (style.width(one) + style.width(other)) / 2.0 + gap
            })
        };
        Self::new(range, choices.find_or_last(fits).unwrap_or_default(), style)
    }

    /// A horizontal axis of categories, if their labels fit upright with no word broken.
    pub fn upright_categories(labels: &[&str], width: f64) -> Option<Self> {
        let room = width / labels.len() as f64 - LABEL_GAP;
        [LABEL, SMALL].into_iter().find_map(|style| {
            let wrap = |label: &&str| {
                let wrapped = style.wrap(label, room, 2);
                (wrapped.replace('\n', " ") == *label).then_some(wrapped)
            };
            let wrapped: Vec<String> = labels.iter().map(wrap).collect::<Option<_>>()?;
            Some(Self::new([-0.5, labels.len() as f64 - 0.5], numbered(wrapped, 1), style))
        })
    }

    pub fn categories_across(labels: &[&str], width: f64) -> Self {
        Self::upright_categories(labels, width).unwrap_or_else(|| {
            let range = [-0.5, labels.len() as f64 - 0.5];
            let room = width / labels.len() as f64 - LABEL_GAP;
            if room >= SLANTED_LABEL_WIDTH * 0.7 {
                return Self::new(
                    range,
                    numbered(labels.iter().map(|label| SMALL.wrap(label, room, 3)), 1),
                    SMALL,
                );
            }
            let every = (labels.len() as f64 * 1.8 * SMALL.size / width).ceil() as usize;
            let shown = labels.iter().step_by(every).map(|label| SMALL.shorten(label, SLANTED_LABEL_WIDTH));
            Self { is_slanted: true, ..Self::new(range, numbered(shown, every), SMALL) }
        })
    }

    /// A vertical axis of categories, the first at the top.
    pub fn categories_down(labels: &[&str], width: f64, height: f64) -> Self {
        let row = height / labels.len() as f64;
        let mut style = Type::regular((row * 0.85).clamp(14.0, LABEL.size).floor());
        if style.widest(labels) > width {
            style.size = style.size.min(SMALL.size);
        }
        let lines = ((row - 8.0) / style.line_height()).clamp(1.0, 3.0) as usize;
        let every = (style.size / row).ceil() as usize;
        let shown = labels.iter().step_by(every).map(|label| style.wrap(label, width, lines));
        Self::new([labels.len() as f64 - 0.5, -0.5], numbered(shown, every), style)
    }

    /// Stretches the range, so that `share` of the axis is free at the chosen ends.
    pub fn make_room(&mut self, ends: [bool; 2], share: f64) {
        let [before, after] = ends.map(|is_chosen| if is_chosen { share.clamp(0.0, 0.4) } else { 0.0 });
        let span = (self.range[1] - self.range[0]) / (1.0 - before - after);
        self.range = [self.range[0] - before * span, self.range[1] + after * span];
    }

    fn labels(&self) -> impl Iterator<Item = &str> {
        self.ticks.iter().filter(|_| self.has_labels).map(|(_, label)| label.as_str())
    }

    /// The room that the labels take beside a vertical axis.
    pub fn breadth(&self) -> f64 {
        self.labels().map(|label| self.style.width(label) + STANDOFF).fold(0.0, f64::max)
    }

    /// The room that the labels take below a horizontal axis.
    pub fn depth(&self) -> f64 {
        let depth = |label| match self.is_slanted {
            true => (self.style.width(label) + self.style.size) * FRAC_1_SQRT_2,
            false => self.style.height(label),
        };
        self.labels().map(|label| depth(label) + STANDOFF).fold(0.0, f64::max)
    }

    /// How far the labels of a horizontal axis of that width reach past its left and right ends.
    pub fn overhang(&self, width: f64) -> [f64; 2] {
        self.ticks.iter().fold([0.0, 0.0], |[left, right], (value, label)| {
            let (at, label) = (self.share(*value) * width, self.style.width(label));
            let (before, after) =
                if self.is_slanted { (label * FRAC_1_SQRT_2, 0.0) } else { (label / 2.0, label / 2.0) };
            [f64::max(left, before - at), f64::max(right, at + after - width)]
        })
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (if self.is_log { value.log10() } else { value } - self.range[0]) / (self.range[1] - self.range[0])
    }

    pub fn to_json(&self) -> Json {
        json!({
            "type": if self.is_log { "log" } else { "linear" },
            "range": self.range,
            "ticks": "",
        "tickmode": "array",
            "tickvals": self.ticks.iter().map(|(value, _)| value).collect_vec(),
            "ticktext": self.ticks.iter().map(|(_, label)| markup(label)).collect_vec(),
            "showticklabels": self.labels().next().is_some(),
            "tickfont": theme::font(self.style, if self.has_grid { theme::MUTED } else { theme::INK }),
            "tickangle": if self.is_slanted { -45 } else { 0 },
            "ticklabelstandoff": STANDOFF - 2.0,
            "ticklabeloverflow": "allow",
            "showgrid": self.has_grid,
            "gridcolor": theme::GRID,
            "gridwidth": 2,
            "zeroline": self.has_zero_line,
            "zerolinecolor": theme::BASELINE,
            "zerolinewidth": 2,
        })
    }
}

fn numbered(labels: impl IntoIterator<Item = String>, every: usize) -> Ticks {
    labels.into_iter().enumerate().map(|(index, label)| ((index * every) as f64, label)).collect()
}

/// The least and the greatest of `values`, or zeros if there are none.
pub fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().minmax_by(f64::total_cmp).into_option().unwrap_or_default().into()
}

/// Widens a range that has no length, as when all values are the same.
pub fn widened(low: f64, high: f64) -> [f64; 2] {
    match high - low {
        span if span > high.abs() * 1e-12 && span > 1e-100 => [low, high],
        _ if high.abs() < 1e-100 => [0.0, 1.0],
        _ => [low - low.abs() * 0.1, high + high.abs() * 0.1],
    }
}

/// The least of 1, 2, 5, 10, 20 and so on that is `rough` or more.
pub fn round_step(rough: f64) -> f64 {
    let power = 10f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|multiple| multiple * power)
        .find(|step| *step >= rough)
        .unwrap_or(10.0 * power)
}

/// A tick's label. Ticks are round, so `1.5M` loses nothing.
pub fn write(value: f64, step: f64, largest: f64, notation: Notation) -> String {
    if value != 0.0 && !(1e-9..1e18).contains(&largest) {
        return format!("{value:.2e}");
    }
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M")];
    // A billion is a different number in other languages, so they count in millions.
    let units = &units[if Language::current().is_english() { 0 } else { 2 }..];
    let applies =
        |(size, _): &(f64, &str)| !notation.plain && value != 0.0 && largest >= *size && step >= size / 100.0;
    let (size, unit) = units.iter().copied().find(applies).unwrap_or((1.0, ""));
    let places = (-((step / size).log10() + 1e-9).floor()).max(0.0) as i64;
    let digits = locale::number(&Value::float(value / size).as_decimal().unwrap_or_default(), places);
    let digits = if notation.plain { digits.replace(locale::separators().0, "") } else { digits };
    match notation.suffix {
        "%" => locale::percent(&format!("{digits}{unit}")),
        suffix => locale::money(&format!("{digits}{unit}{suffix}"), notation.currency),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(range: [f64; 2], whole: bool) -> Vec<String> {
        let axis = Axis::linear(range, Notation { whole, ..Notation::default() }, 5.0);
        axis.labels().map(str::to_owned).collect()
    }

    #[test]
    fn ticks_are_round_and_formatted() {
        assert_eq!(labels([0.0, 48_213.0], true), ["0", "10,000", "20,000", "30,000", "40,000", "50,000"]);
        assert_eq!(labels([0.0, 1_400_000.0], true), ["0", "0.5M", "1.0M", "1.5M"]);
        assert_eq!(labels([-0.1, 0.3], false), ["-0.1", "0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels([0.0, 2.0], true), ["0", "1", "2"]);
        assert_eq!(labels([0.0, 0.0], true), ["0", "1"]);
    }
}
