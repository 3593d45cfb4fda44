//! A column that sorts rows into slots: along an axis, into series, or into panels.

use std::collections::HashMap;

use itertools::Itertools;

use crate::chart::axis::{Axis, Notation, widened};
use crate::chart::measure::{coordinates, notation};
use crate::chart::text;
use crate::domain::{ColumnRole, Grain, Table, Value};
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;

#[derive(Clone, Debug)]
pub struct Slot {
    pub label: String,
    /// The slot's position on a scale of time or numbers.
    pub key: Option<f64>,
    /// Whether this is the "Other" slot, which stands for those that were left out.
    pub is_other: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Scale {
    Periods(Grain),
    Numbers(Notation),
}

pub struct Dimension {
    /// The name is empty when the form names no column, and all rows share one slot.
    pub name: String,
    pub slots: Vec<Slot>,
    /// What the keys are, if the column has any.
    pub scale: Option<Scale>,
    /// Whether slots lie at their keys, rather than side by side as categories.
    pub is_scaled: bool,
    /// The distance between neighbours on the scale, if they keep to one.
    pub step: Option<f64>,
}

impl Dimension {
    /// Reads a column into slots, in the order of their first rows. Also returns each row's slot.
    pub fn read(table: &Table, column: Option<usize>) -> (Self, Vec<usize>) {
        let mut dimension =
            Self { name: String::new(), slots: Vec::new(), scale: None, is_scaled: false, step: None };
        let Some(column) = column else {
            dimension.slots.push(Slot { label: String::new(), key: None, is_other: false });
            return (dimension, vec![0; table.rows.len()]);
        };
        dimension.name = text::caption(table, column);
        let mut keys = coordinates(table, column);
        if let Some((grain, positions)) = Grain::detect(table, column) {
            (dimension.scale, keys) = (Some(Scale::Periods(grain)), positions);
        } else if table.holds_period_codes(column) {
            // Week 202501 follows week 202452, so such codes stand in even steps.
            keys.fill(None);
        } else if keys.iter().any(Option::is_some) && table.role(column) != ColumnRole::Label {
            dimension.scale = Some(Scale::Numbers(notation(table, column)));
        }

        let format = ColumnFormat::new(table, column, Digits::Readable);
        let label = |value: &Value, key| match (dimension.scale, key) {
            (Some(Scale::Periods(grain)), Some(position)) => grain.label(position),
            _ if value.is_null() => text::NULL_LABEL.into(),
            _ => Some(text::clean(&format.write(value)))
                .filter(|label| !label.is_empty())
                .unwrap_or("(blank)".into()),
        };
        let mut known = HashMap::new();
        let mut slots = Vec::new();
        let mut slot_of = |(value, key): (_, Option<f64>)| {
            let identity = match (dimension.scale, key) {
                (Some(Scale::Periods(_)), _) => (key.map(f64::to_bits), None),
                _ => (None, Some(Value::as_text(value)).filter(|_| !value.is_null())),
            };
            *known.entry(identity).or_insert_with(|| {
                slots.push(Slot { label: label(value, key), key, is_other: false });
                slots.len() - 1
            })
        };
        let mut rows = table.reading_order();
        // The first year may start in March, but the axis that the years share starts in January.
        if let Some(places) = table.places_in_cycle(column).filter(|_| table.is_year_on_year(column)) {
            rows.sort_by_key(|&row| places[row]);
        }
        let mut slot_of_row = vec![0; rows.len()];
        for row in rows {
            slot_of_row[row] = slot_of((&table.rows[row][column], keys[row]));
        }
        dimension.slots = slots;
        (dimension, slot_of_row)
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn labels(&self) -> Vec<&str> {
        self.slots.iter().map(|slot| slot.label.as_str()).collect()
    }

    /// A slot's label for use away from its axis, where a bare `2` would say nothing.
    pub fn full_label(&self, slot: usize) -> String {
        match (self.scale, &self.slots[slot]) {
            (Some(Scale::Numbers(_)), Slot { label, key: Some(_), .. }) => format!("{} {label}", self.name),
            (_, Slot { label, .. }) => label.clone(),
        }
    }

    /// The slots in order of time, number or alphabet.
    pub fn natural_order(&self) -> Vec<usize> {
        let key = |slot: usize| self.slots[slot].key.unwrap_or(f64::INFINITY);
        let by_label = (0..self.len())
            .sorted_by_cached_key(|&slot| deunicode::deunicode(&self.slots[slot].label).to_lowercase());
        by_label.sorted_by(|&one, &other| key(one).total_cmp(&key(other))).collect()
    }

    /// Whether the query put the rows in the order of this column.
    pub fn is_in_order(&self) -> bool {
        let keys = || self.slots.iter().filter_map(|slot| slot.key);
        keys().is_sorted() || keys().map(|key| -key).is_sorted()
    }

    /// The step of the scale. `None` if the values fill so little of it that they are just scattered.
    pub fn regular_step(&self) -> Option<f64> {
        let keys = self.slots.iter().filter_map(|slot| slot.key).sorted_by(f64::total_cmp).collect_vec();
        let span = keys.last()? - keys.first()?;
        let gaps = || keys.iter().tuple_windows().map(|(one, next)| next - one);
        let step = match self.scale? {
            Scale::Periods(grain) => grain.step()?,
            Scale::Numbers(notation) => notation.whole.then_some(1.0)?,
        };
        // Evenly spaced keys, such as decades or bins of ten, set a larger step.
        let least = gaps().fold(f64::INFINITY, f64::min);
        let step =
            if keys.len() > 2 && least > step && gaps().all(|gap| gap == least) { least } else { step };
        let is_long_period = matches!(
            self.scale,
            Some(Scale::Periods(Grain::Week | Grain::Month | Grain::Quarter | Grain::Year))
        );
        let fullness = if is_long_period { 0.05 } else { 0.4 };
        (keys.len() as f64 >= fullness * span / step).then_some(step)
    }

    pub fn position(&self, slot: usize) -> f64 {
        self.slots[slot].key.filter(|_| self.is_scaled).unwrap_or(slot as f64)
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.position(0), self.position(self.len() - 1)]
    }

    /// The width of a slot, on its axis.
    pub fn pitch(&self) -> f64 {
        self.step.unwrap_or(1.0)
    }

    /// The axis along the bottom. Wide marks, such as bars, need half a slot free at each end.
    pub fn axis(&self, width: f64, has_wide_marks: bool) -> Axis {
        let Some(scale) = self.scale.filter(|_| self.is_scaled) else {
            return Axis::categories_across(&self.labels(), width);
        };
        let [first, last] = self.ends();
        let range = match self.step {
            Some(step) if has_wide_marks || self.len() <= 4 => [first - step / 2.0, last + step / 2.0],
            _ => {
                let [low, high] = widened(first, last);
                [low - (high - low) * 0.02, high + (high - low) * 0.02]
            }
        };
        match scale {
            Scale::Periods(grain) => Axis::periods(grain, [first, last], range, width),
            Scale::Numbers(notation) => Axis::numbers_across(range, notation, width),
        }
    }

    /// Numbers do not say what they are, so their axis needs a name.
    pub fn caption(&self) -> String {
        if matches!(self.scale, Some(Scale::Numbers(_))) { self.name.clone() } else { String::new() }
    }
}
