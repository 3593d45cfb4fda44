//! The sums that stand for some rows in one window. They add and subtract, so no row is ever fetched.

use std::iter::Sum;
use std::ops::{Add, Sub};

use chrono::NaiveDate;

/// A total is `amount`. A ratio is `amount / base`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub rows: f64,
    pub amount: f64,
    /// A ratio's denominator, or the volume behind a total.
    pub base: f64,
    /// Sums over the rows, which tell how far chance moves the two above.
    pub amount_squares: f64,
    pub base_squares: f64,
    pub products: f64,
    /// The most that one row adds, and the last row's day. Subtracting leaves these as they are.
    pub largest: f64,
    pub last_day: Option<NaiveDate>,
}

impl Cell {
    pub fn rate(self) -> Option<f64> {
        (self.base > 0.0).then(|| self.amount / self.base)
    }

    pub fn value(self, is_ratio: bool) -> Option<f64> {
        if is_ratio { self.rate() } else { Some(self.amount) }
    }

    /// The variance of the rate over one unit of the base.
    pub fn spread(self) -> Option<f64> {
        let rate = self.rate()?;
        let squares = self.amount_squares - 2.0 * rate * self.products + rate * rate * self.base_squares;
        // What is left of equal rows is rounding.
        Some(if squares > self.amount_squares * 1e-9 { squares / self.base } else { 0.0 })
    }

    fn plus(self, other: Self, sign: f64) -> Self {
        Self {
            rows: self.rows + sign * other.rows,
            amount: self.amount + sign * other.amount,
            base: self.base + sign * other.base,
            amount_squares: self.amount_squares + sign * other.amount_squares,
            base_squares: self.base_squares + sign * other.base_squares,
            products: self.products + sign * other.products,
            largest: self.largest.max(other.largest),
            last_day: self.last_day.max(other.last_day),
        }
    }
}

impl Add for Cell {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.plus(other, 1.0)
    }
}

impl Sub for Cell {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.plus(other, -1.0)
    }
}

impl Sum for Cell {
    fn sum<I: Iterator<Item = Self>>(cells: I) -> Self {
        cells.fold(Self::default(), Add::add)
    }
}

/// `whole` without `part`, window by window.
pub fn without(whole: &[Cell], part: &[Cell]) -> Vec<Cell> {
    whole.iter().zip(part).map(|(whole, part)| *whole - *part).collect()
}
