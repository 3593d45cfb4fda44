//! Made-up results.

use itertools::Itertools;
use tallybot::domain::{Table, Value};

/// Rows end at `;` and cells at `|`. The first row names the columns.
pub fn table(text: &str) -> Table {
    let cell = |text: &str| match (text.parse::<i64>(), text.parse::<f64>()) {
        _ if text == "NULL" => Value::Null,
        (Ok(whole), _) => whole.into(),
        (_, Ok(_)) => Value::Decimal(text.into()),
        _ => text.into(),
    };
    let mut rows = text.split(';').map(|row| row.split('|').map(str::trim));
    let names = rows.next().unwrap().collect_vec();
    Table::from_rows(&names, rows.map(|row| row.map(cell).collect()).collect())
}

pub fn generated(
    names: &[&str],
    rows: usize,
    mut row: impl FnMut(usize, &mut fastrand::Rng) -> Vec<Value>,
) -> Table {
    let mut random = fastrand::Rng::with_seed(7);
    Table::from_rows(names, (0..rows).map(|index| row(index, &mut random)).collect())
}

pub fn money(amount: f64) -> Value {
    Value::Decimal(format!("{amount:.2}"))
}

/// Counted from January 2024.
pub fn month(index: usize) -> Value {
    Value::Text(format!("{}-{:02}", 2024 + index / 12, index % 12 + 1))
}

fn bell(random: &mut fastrand::Rng) -> f64 {
    (0..6).map(|_| random.f64()).sum::<f64>() - 3.0
}

pub fn categories() -> Table {
    table(
        "category|revenue; Kitchen|48213.50; Garden|39120.00; Books|27480.25; Toys|19904.10; Audio|12377.80; Sport|8450.00",
    )
}

pub fn top_ten() -> Table {
    table(
        "product|revenue; Cast-iron casserole, 24 cm|18240.50; Noise-cancelling headphones|15980.00; \
         Crème brûlée torch|12411.75; Cedar raised bed|9920.00; Espresso grinder|8765.20; Trail running shoes|7310.00; \
         Wooden train set|6125.40; Linen apron|4480.00; Atlas of São Paulo|3215.90; Yoga mat|2890.00",
    )
}

/// Up to the month of `TODAY`, with none for August 2024.
pub fn monthly() -> Table {
    let mut table = generated(&["month", "revenue", "orders"], 18, |index, random| {
        let season = if index == 17 { 0.4 } else { 1.0 + 0.25 * (index as f64 / 1.8).cos() };
        let revenue = (30_000.0 + 900.0 * index as f64 + 3000.0 * random.f64()) * season;
        vec![month(index), money(revenue), ((revenue / (70.0 + 25.0 * random.f64())) as i64).into()]
    });
    table.rows.remove(7);
    table.total_rows = Some(17);
    table
}

pub fn by_country(months: usize, countries: usize) -> Table {
    let names = [
        "Brazil",
        "Germany",
        "Japan",
        "United States",
        "France",
        "India",
        "Kenya",
        "Mexico",
        "Norway",
        "Peru",
        "Spain",
    ];
    generated(&["month", "country", "revenue"], months * countries, |index, random| {
        let (period, country) = (index / countries, index % countries);
        let revenue = (9000.0 + 500.0 * period as f64 + 2500.0 * random.f64()) / (1.0 + 0.6 * country as f64);
        vec![month(period), names[country].into(), money(revenue)]
    })
}

pub fn orders(rows: usize) -> Table {
    generated(&["channel", "weight_kg", "order_value"], rows, |index, random| {
        let weight = (1.0 + 0.7 * bell(random)).exp();
        let value = (20.0 + weight * (9.0 + 4.0 * (index % 3) as f64)) * (0.3 * bell(random)).exp();
        vec![["Web", "App", "Phone"][index % 3].into(), money(weight), money(value)]
    })
}

pub fn many_categories(rows: usize, measure: &str) -> Table {
    generated(&["artist", measure], rows, |index, _| {
        vec![Value::Text(format!("Artist number {}", index + 1)), money(5000.0 / (index + 3) as f64)]
    })
}

/// A reading each minute.
pub fn readings(rows: usize) -> Table {
    let start = chrono::NaiveDate::from_ymd_opt(2025, 1, 1).unwrap().and_hms_opt(0, 0, 0).unwrap();
    generated(&["taken_at", "load"], rows, |index, random| {
        let time = start + chrono::TimeDelta::minutes(index as i64);
        vec![
            Value::Text(time.to_string()),
            money(50.0 + 20.0 * (index as f64 / 2000.0).sin() + 4.0 * bell(random)),
        ]
    })
}
