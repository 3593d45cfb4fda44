//! The parts of [`Times`](super::spec::Times) that several engines spell alike.

pub fn is_whole_days(unit: &str) -> bool {
    matches!(unit, "day" | "week" | "month" | "quarter" | "year")
}

/// `time` as a date, if it was cut or moved by whole days.
pub fn dated(time: String, unit: &str) -> String {
    if is_whole_days(unit) { format!("CAST({time} AS DATE)") } else { time }
}

pub fn date_trunc(time: &str, unit: &str) -> String {
    dated(format!("DATE_TRUNC('{unit}', {time})"), unit)
}

pub fn add_interval(time: &str, count: &str, unit: &str) -> String {
    dated(format!("({time} + {count} * INTERVAL '1 {unit}')"), unit)
}

/// `weekday` is the engine's word for the day of the week that counts from Monday.
pub fn extract(time: &str, part: &str, weekday: &str) -> String {
    format!("CAST(EXTRACT({} FROM {time}) AS INTEGER)", if part == "dow" { weekday } else { part })
}

pub fn date(text: &str) -> String {
    format!("DATE '{text}'")
}
