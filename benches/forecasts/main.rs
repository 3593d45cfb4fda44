//! The figures of docs/forecasts.md. `built` as an argument gives the sets that Tally was built against.

mod made;

use std::collections::BTreeMap;
use std::process::Command;

use fastrand::Rng;
use made::{DAILY_KINDS, KINDS, Maker};
use serde_json::Value;
use tallybot::forecast::Series;

const SERIES_OF_A_KIND: usize = 100;
const YEARS_OF_A_KIND: usize = 20;

#[derive(Default)]
struct Score {
    /// For each series, the share of its held-out periods that the range held.
    held: Vec<f64>,
    totals_held: usize,
    /// For each held-out period, whether the usual range of 90% held it.
    usual: Vec<bool>,
    /// For each series, the error over that of repeating the last season.
    ratios: Vec<f64>,
}

impl Score {
    fn add(&mut self, series: &Series, ahead: usize) {
        let (values, known) = (series.filled(), series.values.len() - ahead);
        let history = series.part(0..known);
        let forecast = history.forecast(ahead);
        let cycle = series.cycles().first().copied().filter(|cycle| *cycle <= known).unwrap_or(1);
        let (mut held, mut error, mut repeated) = (0.0, 0.0, 0.0);
        for (steps, &actual) in values[known..].iter().enumerate() {
            let estimate = history.rounded(forecast.periods[steps]);
            held += f64::from(estimate.holds(actual));
            self.usual.extend(series.usual(known + steps, 0.9).map(|range| range.holds(actual)));
            error += (estimate.value - actual).abs();
            repeated += (values[known - cycle + steps % cycle] - actual).abs();
        }
        self.held.push(held / ahead as f64);
        self.totals_held += usize::from(forecast.total(0..ahead).holds(values[known..].iter().sum()));
        self.ratios.extend((error > 0.0 && repeated > 0.0).then(|| error / repeated));
    }

    fn print(&self, name: &str) {
        let count = self.held.len() as f64;
        let [held, totals] = [self.held.iter().sum(), self.totals_held as f64].map(|sum| 100.0 * sum / count);
        let ratio = (self.ratios.iter().map(|it| it.ln()).sum::<f64>() / self.ratios.len() as f64).exp();
        let usual = 100.0 * self.usual.iter().filter(|held| **held).count() as f64 / self.usual.len() as f64;
        println!("| {name} | {count} | {held:.0}% | {totals:.0}% | {ratio:.2} | {usual:.0}% |");
    }
}

fn made(seed: u64) {
    for (kind, number) in KINDS.into_iter().zip(0..) {
        let (mut maker, mut score) = (Maker(Rng::with_seed(seed + number)), Score::default());
        for _ in 0..SERIES_OF_A_KIND {
            let (series, ahead) = maker.series(kind);
            score.add(&series, ahead);
        }
        score.print(&format!("Made: {kind}"));
    }
}

fn real(set: &str) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/forecasts/real.py");
    let output = Command::new("python3").args([script, set]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut scores = BTreeMap::<String, Score>::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let series = Series {
            grain: serde_json::from_value(case["grain"].clone()).unwrap(),
            start: serde_json::from_value(case["start"].clone()).unwrap(),
            values: serde_json::from_value(case["values"].clone()).unwrap(),
            is_amount: true,
        };
        let ahead = case["ahead"].as_u64().unwrap() as usize;
        for group in case["groups"].as_array().unwrap() {
            scores.entry(group.as_str().unwrap().to_owned()).or_default().add(&series, ahead);
        }
    }
    scores.iter().for_each(|(group, score)| score.print(group));
}

/// Each year follows 90 days of history. Its faults are then planted in a copy, one every 30 days or so.
fn alerts(seed: u64) {
    println!(
        "\n| Days | False alarms a year | Most | No rows | Halved | Doubled |\n|---|---|---|---|---|---|"
    );
    for (kind, number) in DAILY_KINDS.into_iter().zip(0..) {
        let mut maker = Maker(Rng::with_seed(seed + number));
        let (mut alarms, mut caught, mut planted) = (Vec::new(), [0.0; 3], [0.0; 3]);
        for _ in 0..YEARS_OF_A_KIND {
            let mut days = maker.quiet_days(kind, 90 + 365);
            let is_unusual = |days: &Series, at| days.check(at).unwrap().is_unusual;
            alarms.push((90..days.values.len()).filter(|&at| is_unusual(&days, at)).count());
            for month in 0..12 {
                let (at, fault) = (90 + 30 * month + maker.0.usize(..25), month % 3);
                let Some(value) = days.values[at] else { continue };
                let changed = |factor: f64| {
                    Some(if value.fract() == 0.0 { (value * factor).round() } else { value * factor })
                };
                days.values[at] = [None, changed(0.5), changed(2.0)][fault];
                planted[fault] += 1.0;
                caught[fault] += f64::from(is_unusual(&days, at));
            }
        }
        let (mean, most) =
            (alarms.iter().sum::<usize>() as f64 / alarms.len() as f64, alarms.iter().max().unwrap());
        let [empty, halved, doubled] = [0, 1, 2].map(|fault| 100.0 * caught[fault] / planted[fault]);
        println!("| {kind} | {mean:.1} | {most} | {empty:.0}% | {halved:.0}% | {doubled:.0}% |");
    }
}

fn main() {
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    let (set, seed) = if has("built") { ("built", 100) } else { ("unseen", 200) };
    if !has("alerts") {
        println!(
            "| Series | Count | Range held | Total's held | Error | Usual held |\n|---|---|---|---|---|---|"
        );
        made(seed);
        real(set);
    }
    if !has("forecasts") {
        alerts(seed);
    }
}
