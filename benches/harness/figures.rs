//! A benchmark's command line and output: `[NAME…] [--json]`, and a line for each measurement.

use serde_json::Value as Json;

/// With no name on the command line, everything is wanted.
pub fn is_wanted(scenario: &str) -> bool {
    let names: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    names.is_empty() || names.iter().any(|name| scenario.contains(name))
}

pub fn print(mut line: Json) {
    let fields = line.as_object_mut().expect("a line is an object");
    for value in fields.values_mut().filter(|value| value.is_f64()) {
        let number = value.as_f64().unwrap_or_default();
        let scale = if number < 10.0 { 1000.0 } else { 10.0 };
        *value = ((number * scale).round() / scale).into();
    }
    if std::env::args().any(|word| word == "--json") {
        return println!("{line}");
    }
    let cell = |(name, value): (&String, &Json)| match value {
        Json::String(text) => format!("{text:<20}"),
        _ => format!("{:>8} {name}", value.to_string()),
    };
    println!("{}", fields.iter().map(cell).collect::<String>());
}

/// The value that this share of the values do not exceed.
pub fn percentile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * share).ceil() as usize - 1]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 0.5)
}
