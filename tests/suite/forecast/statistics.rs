use chrono::NaiveDate;
use fastrand::Rng;
use tallybot::domain::Grain;
use tallybot::forecast::{Estimate, MIN_HISTORY, Series};

use super::made::{DAILY_KINDS, KINDS, Maker};

fn series(grain: Grain, values: impl IntoIterator<Item = f64>) -> Series {
    let start = NaiveDate::from_ymd_opt(2018, 1, 1).unwrap().into();
    Series { grain, start, values: values.into_iter().map(Some).collect(), is_amount: true }
}

#[test]
fn the_range_holds_about_four_in_five_and_a_trend_beats_the_last_season() {
    let (mut maker, mut held, mut ratios) = (Maker(Rng::with_seed(1)), Vec::new(), Vec::new());
    for kind in KINDS.into_iter().cycle().take(36) {
        let (all, ahead) = maker.series(kind);
        let (values, known, cycle) = (all.filled(), all.values.len() - ahead, all.cycles()[0]);
        let periods = all.part(0..known).forecast(ahead).periods;
        let pairs = || periods.iter().zip(&values[known..]);
        held.push(pairs().filter(|(it, actual)| it.holds(**actual)).count() as f64 / ahead as f64);
        if kind.contains("line") {
            let repeated =
                (0..ahead).map(|at| (values[known + at] - values[known - cycle + at % cycle]).abs());
            ratios.push(
                pairs().map(|(it, actual)| (it.value - actual).abs()).sum::<f64>() / repeated.sum::<f64>(),
            );
        }
    }
    let [held, ratio] = [held, ratios].map(|all| all.iter().sum::<f64>() / all.len() as f64);
    assert!((0.7..0.9).contains(&held) && ratio < 0.7, "{held} {ratio}");
}

#[test]
fn awkward_series_give_ordered_finite_ranges_that_keep_their_sign() {
    let mut random = Rng::with_seed(2);
    for (case, count) in (0..7).flat_map(|case| [(case, MIN_HISTORY), (case, 29)]) {
        let value = |at: usize| match case {
            0 => 0.0,
            1 => 7.5,
            2 => (count - at) as f64,
            3 => f64::from(at == count - 1),
            4 => 1e15 * random.f64().powi(9),
            5 => 1e-7 * random.f64(),
            _ => random.f64() - 0.5,
        };
        let series = series([Grain::Day, Grain::Month][case % 2], (0..count).map(value));
        let forecast = series.forecast(count);
        let others = [forecast.total(0..count), series.usual(count, 0.9).unwrap()];
        for it in forecast.periods.iter().chain(&others).map(|it| series.rounded(*it)) {
            let is_sound = it.low <= it.value && it.value <= it.high && it.high.is_finite();
            assert!(is_sound && (it.low >= 0.0 || case == 6), "{case} {count} {it:?}");
        }
    }
}

#[test]
fn an_estimate_keeps_the_digits_that_its_range_deserves() {
    let rounded = |[value, low, high]: [f64; 3], history: f64| {
        let Estimate { value, low, high } = Estimate { value, low, high }.rounded(&[history]);
        [value, low, high]
    };
    assert_eq!(rounded([48_213.77, 41_007.1, 55_987.3], 0.5), [48_000.0, 41_000.0, 56_000.0]);
    assert_eq!(rounded([48_213.77, 48_101.1, 48_377.3], 0.5), [48_210.0, 48_100.0, 48_380.0]);
    assert_eq!(rounded([0.04312, 0.03871, 0.04779], 0.5), [0.0431, 0.0387, 0.0478]);
    assert_eq!(rounded([2.44, 0.3, 4.6], 3.0), [2.4, 0.0, 5.0]);
}

#[test]
fn quiet_days_seldom_raise_an_alert_and_faults_do() {
    let (mut maker, mut alarms) = (Maker(Rng::with_seed(3)), 0);
    for kind in DAILY_KINDS {
        // The last day is a Wednesday.
        let mut days = maker.quiet_days(kind, 122);
        alarms += (82..122).filter(|&at| days.check(at).unwrap().is_unusual).count();
        let figure = days.values[121].unwrap_or(0.0);
        for fault in
            [None, Some(figure * 0.2), Some(figure * 4.0)].into_iter().filter(|_| kind != "small counts")
        {
            days.values[121] = fault;
            assert!(days.check(121).unwrap().is_unusual, "{kind} {fault:?}");
        }
    }
    assert!(alarms <= 4, "{alarms} in 360 days");
}

#[test]
fn an_outage_stays_unusual_and_a_closed_day_never_is() {
    let days = Maker(Rng::with_seed(4)).quiet_days("closed at weekends", 68);
    let unusual: Vec<bool> = (68..120).map(|at| days.check(at).unwrap().is_unusual).collect();
    assert!(unusual[..2] == [false, false] && !unusual[2..].contains(&false), "{unusual:?}");
    assert_eq!(days.check(20), None);
}
