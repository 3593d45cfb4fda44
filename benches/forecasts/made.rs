//! Made series of many kinds. A seed decides each one's size, noise, trend and pattern.

use std::f64::consts::TAU;

use chrono::{Datelike, NaiveDate};
use fastrand::Rng;
use tallybot::domain::Grain;
use tallybot::forecast::Series;

pub const KINDS: [&str; 9] = [
    "flat",
    "seasons",
    "line",
    "line and seasons",
    "growth and seasons",
    "bend",
    "walk",
    "small counts",
    "money",
];
pub const DAILY_KINDS: [&str; 9] = [
    "steady counts",
    "small counts",
    "weekly pattern",
    "closed at weekends",
    "growth",
    "heavy-tailed money",
    "yearly seasons",
    "billed on the 1st",
    "a rate",
];

pub struct Maker(pub Rng);

impl Maker {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.0.f64()).ln()).sqrt() * (TAU * self.0.f64()).cos()
    }

    fn count(&mut self, mean: f64) -> f64 {
        if mean > 200.0 {
            return (mean + mean.sqrt() * self.normal()).round();
        }
        let (mut count, mut product) = (0.0, self.0.f64());
        while product > (-mean).exp() {
            (count, product) = (count + 1.0, product * self.0.f64());
        }
        count
    }

    /// The sum of about `orders` amounts, a few of them large.
    fn money(&mut self, orders: f64) -> f64 {
        (0..self.count(orders) as usize).map(|_| 40.0 * self.normal().exp()).sum()
    }

    /// A series, and how many of its last periods to hold out.
    pub fn series(&mut self, kind: &str) -> (Series, usize) {
        let (grain, cycle, counts, ahead) = [
            (Grain::Month, 12, 24..72, 6),
            (Grain::Month, 12, 36..72, 12),
            (Grain::Month, 12, 12..24, 3),
            (Grain::Day, 7, 60..400, 14),
            (Grain::Day, 7, 120..800, 28),
            (Grain::Week, 52, 60..200, 8),
            (Grain::Quarter, 4, 12..40, 4),
            (Grain::Hour, 24, 200..700, 24),
        ][self.0.usize(..8)]
        .clone();
        let count = self.0.usize(counts) + ahead;
        let (noise, swing, phase) =
            (self.between(0.02, 0.08), self.between(0.1, 0.3), self.between(0.0, TAU));
        let rise = if self.0.usize(..4) == 0 { self.between(-0.6, -0.3) } else { self.between(0.5, 2.5) };
        let wave = |place: usize| (TAU * place as f64 / cycle as f64 + phase).sin();
        let pattern: Vec<f64> = (0..cycle).map(|place| swing * (wave(place) + 0.3 * self.normal())).collect();
        let (size, bend, mut walk) = (10_f64.powf(self.between(2.0, 6.0)), self.between(0.3, 0.8), 0.0);
        let few = self.between(2.0, 12.0);
        let value = |at: usize| {
            let (time, season, error) =
                (at as f64 / count as f64, pattern[at % cycle], noise * self.normal());
            walk += error / 2.0;
            match kind {
                "flat" => size * (1.0 + error),
                "seasons" => size * (1.0 + season + error),
                "line" => size * (1.0 + rise * time + error),
                "line and seasons" => size * (1.3 + rise * time + season + error),
                "growth and seasons" => size * (0.7 * rise * time + season + error).exp(),
                "bend" => {
                    size * (1.3 + rise * (0.3 * time + (time - bend).max(0.0))) * (season + error).exp()
                }
                "walk" => size * walk.exp(),
                "small counts" => self.count(few * season.exp()),
                _ => self.money(5.0 * few * season.exp()),
            }
        };
        (series(grain, (0..count).map(value).map(Some).collect(), true), ahead)
    }

    /// Days on which nothing goes wrong.
    pub fn quiet_days(&mut self, kind: &str, count: usize) -> Series {
        let (size, weekend, noise) =
            (self.between(80.0, 600.0), self.between(0.4, 0.8), self.between(0.02, 0.07));
        let (few, mut days) = (self.between(1.0, 8.0), series(Grain::Day, Vec::new(), kind != "a rate"));
        for at in 0..count {
            let (day, years) = (days.time(at), at as f64 / 365.0);
            let is_weekend = day.weekday().number_from_monday() > 5;
            let mean = size * (noise * self.normal()).exp() * if is_weekend { weekend } else { 1.0 };
            let value = match kind {
                "steady counts" => self.count(size),
                "small counts" => self.count(few),
                "closed at weekends" if is_weekend => 0.0,
                "growth" => self.count(mean * 2_f64.powf(years)),
                "heavy-tailed money" => self.money(mean / 2.0),
                "yearly seasons" => self.count(mean * (1.0 + 0.4 * (TAU * years).sin())),
                "billed on the 1st" if day.day() == 1 => self.count(3.0 * mean),
                "a rate" => 100.0 * self.count(mean) / (20.0 * mean),
                _ => self.count(mean),
            };
            days.values.push(Some(value).filter(|value| *value != 0.0));
        }
        days
    }
}

fn series(grain: Grain, values: Vec<Option<f64>>, is_amount: bool) -> Series {
    Series { grain, start: NaiveDate::from_ymd_opt(2018, 1, 1).unwrap().into(), values, is_amount }
}
