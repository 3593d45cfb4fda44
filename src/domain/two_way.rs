//! Results with one figure for each pair of two keys, such as a cohort and its age.

use itertools::Itertools;

use super::meaning::has;
use super::{ColumnRole, Table};

const AGE_WORDS: &str =
    "month months week weeks day days quarter quarters year years period periods age offset index";

/// A result's columns, by their place in a table that is pivoted.
pub struct TwoWay {
    pub down: usize,
    pub across: usize,
    pub figure: usize,
    /// Figures that depend on `down` alone, such as a cohort's size.
    pub beside: Vec<usize>,
    /// Whether `across` counts the periods since `down`.
    pub is_cohort: bool,
}

impl Table {
    pub fn two_way(&self) -> Option<TwoWay> {
        if self.truncated || self.rows.len() < 4 || !(3..=5).contains(&self.columns.len()) {
            return None;
        }
        let distinct = |columns: &[usize]| {
            self.rows
                .iter()
                .map(|row| columns.iter().map(|&it| row[it].as_text()).collect_vec())
                .unique()
                .count()
        };
        let is_age = |column: usize| {
            let is_small = |number: f64| number.fract() == 0.0 && (0.0..=400.0).contains(&number);
            has(&self.columns[column].name, AGE_WORDS)
                && self.values(column).all(|value| value.as_f64().is_some_and(is_small))
        };
        let (mut measures, mut keys): (Vec<_>, Vec<_>) =
            (0..self.columns.len()).partition(|&it| self.role(it) == ColumnRole::Measure);
        if keys.len() == 1 {
            keys.push(measures.remove(measures.iter().position(|&it| is_age(it))?));
        }
        let [one, other] = keys[..] else { return None };
        let (ones, others) = (distinct(&[one]), distinct(&[other]));
        // A cohort's triangle is half full. A list whose rows merely have two labels is far emptier.
        let is_grid = ones.min(others) > 1
            && 2 * self.rows.len() >= ones * others
            && self.rows.len() > ones.max(others);
        if !is_grid || distinct(&keys) < self.rows.len() {
            return None;
        }
        let is_cohort = self.role(one) == ColumnRole::Time && is_age(other);
        let (down, across) = if is_cohort || ones >= others { (one, other) } else { (other, one) };
        let (beside, mut figures): (Vec<_>, Vec<_>) =
            measures.into_iter().partition(|&it| distinct(&[down, it]) == distinct(&[down]));
        // A cohort's counts only restate its percentages.
        if is_cohort && figures.len() == 2 {
            figures.retain(|&it| self.symbol(it).is_percentage());
        }
        let [figure] = figures[..] else { return None };
        Some(TwoWay { down, across, figure, beside, is_cohort })
    }
}
