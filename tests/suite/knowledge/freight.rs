//! An invented freight company whose records went wrong in many ways. Runs on SQLite, PostgreSQL and MariaDB.

use chrono::{Days, NaiveDate, NaiveTime};
use fastrand::Rng;

const SCHEMA: &str = "
CREATE TABLE shippers (shipper_no INTEGER PRIMARY KEY, title TEXT, zone TEXT, n_loads INTEGER, joined TEXT, meta TEXT);
CREATE TABLE consignments (
  cid INTEGER PRIMARY KEY, waybill TEXT, shp_no INTEGER, booked BIGINT, charge_total NUMERIC(12, 2), weight TEXT,
  stars INTEGER, delivered TEXT);
CREATE TABLE charge_items (id INTEGER PRIMARY KEY, doc TEXT, units INTEGER, unit_price INTEGER);
CREATE TABLE ledger (id INTEGER PRIMARY KEY, side TEXT, amount NUMERIC, posted INTEGER);
CREATE TABLE tolls (id INTEGER PRIMARY KEY, ccy TEXT, fee NUMERIC, axle_load INTEGER, scale TEXT, paid_on TEXT);
CREATE TABLE scans (id INTEGER PRIMARY KEY, depot TEXT, pallets INTEGER, scanned_at TEXT, loaded_at TEXT);
CREATE TABLE tariffs (id INTEGER PRIMARY KEY, shipper_no INTEGER, revision INTEGER, rate NUMERIC);
CREATE TABLE claims (id INTEGER PRIMARY KEY, shipper_no INTEGER, filed TEXT, cause TEXT);
CREATE TABLE damage_reports (id INTEGER PRIMARY KEY, shp_no INTEGER, reported_at TEXT, category TEXT);
";

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn insert(table: &str, rows: impl IntoIterator<Item = String>) -> String {
    let numbered: Vec<String> = (1..).zip(rows).map(|(id, row)| format!("({id}, {row})")).collect();
    format!("INSERT INTO {table} VALUES {};\n", numbered.join(","))
}

pub fn script() -> String {
    let random = &mut Rng::with_seed(7);
    let day = |offset: usize| NaiveDate::from_ymd_opt(2024, 1, 1).unwrap() + Days::new(offset as u64);
    let moment = |offset: usize, random: &mut Rng| {
        day(offset).and_time(NaiveTime::from_num_seconds_from_midnight_opt(random.u32(..86_400), 0).unwrap())
    };
    let (mut consignments, mut items, mut counted) = (Vec::new(), Vec::new(), [0; 200]);
    for number in 0..1_400 {
        let offset = number / 2;
        let shipper = match number % 50 {
            0 => 0,
            1 => 150 + number % 7,
            _ => random.usize(1..=120),
        };
        counted[shipper] += usize::from(offset < 400);
        let lines: Vec<(u32, u32)> =
            (0..random.usize(1..4)).map(|_| (random.u32(1..9), random.u32(500..9_000))).collect();
        items.extend(lines.iter().map(|(units, cents)| format!("'WB{number:06}', {units}, {cents}")));
        let charge = f64::from(lines.iter().map(|(units, cents)| units * cents).sum::<u32>()) / 100.0;
        let weight = match number % 9 {
            0 => "TBD".into(),
            1..=4 => format!("{},5 kg", random.u32(1..900)),
            _ => random.u32(1..900).to_string(),
        };
        let stars = if number % 3 == 0 { 99 } else { random.u32(1..=5) };
        let delivered = if number % 11 == 0 {
            "01-Jan-1900".into()
        } else {
            day(offset + 3).format("%d-%b-%Y").to_string()
        };
        let booked = moment(offset, random).and_utc().timestamp() * if offset < 600 { 1 } else { 1_000 };
        consignments.push(format!(
            "'WB{number:06}', {shipper}, {booked}, {charge}, '{weight}', {stars}, '{delivered}'"
        ));
    }
    let mut script =
        SCHEMA.to_owned() + &insert("consignments", consignments) + &insert("charge_items", items);
    script += &insert(
        "shippers",
        (1..=120).map(|number| {
            let zone = pick(random, &["Nord", "NORD", "nord ", "Süd", "Sud", "West"]);
            let meta = format!(
                r#"{{"billing": {{"{}": "{}"}}}}"#,
                pick(random, &["terms", "trm"]),
                pick(random, &["net30", "prepaid"])
            );
            format!(
                "'Shipper {number}', '{zone}', {}, '{}', '{meta}'",
                counted[number],
                day(number * 5).format("%d.%m.%Y")
            )
        }),
    );
    script += &insert(
        "ledger",
        (0..700).map(|offset| {
            let (side, sign) = if offset % 4 == 0 { ("CR", -1) } else { ("DR", 1) };
            let amount = sign * random.i32(50..400) * if offset < 517 { 1 } else { 100 };
            format!("'{side}', {amount}, {}", day(offset).format("%Y%m%d"))
        }),
    );
    script += &insert(
        "tolls",
        (0..700).map(|offset| {
            let (currency, rate) = if offset % 5 == 0 { ("SEK", 11) } else { ("EUR", 1) };
            let (scale, per_tonne) = if offset % 3 == 0 { ("new", 1_000) } else { ("old", 1) };
            format!(
                "'{currency}', {}, {}, '{scale}', '{}'",
                rate * random.u32(5..60),
                per_tonne * random.u32(4..30),
                day(offset)
            )
        }),
    );
    let scans: Vec<String> = (0..700)
        .map(|offset| {
            format!(
                "'{}', {}, '{}'",
                pick(random, &["Kiel", "Ulm", "Graz"]),
                random.u32(1..30),
                moment(offset, random)
            )
        })
        .collect();
    let loaded = scans.iter().enumerate().map(|(offset, scan)| format!("{scan}, '{}'", day(offset)));
    script +=
        &insert("scans", loaded.chain(scans[300..340].iter().map(|scan| format!("{scan}, '{}'", day(699)))));
    let revisions =
        (1..=120).flat_map(|shipper| (1..=1 + shipper % 4).map(move |revision| (shipper, revision)));
    script += &insert(
        "tariffs",
        revisions.map(|(shipper, revision)| format!("{shipper}, {revision}, {}", random.u32(100..999))),
    );
    let claims: Vec<_> = (0..700)
        .map(|offset| (random.u32(1..=120), moment(offset, random), pick(random, &["wet", "lost"])))
        .collect();
    script += &insert(
        "claims",
        claims[..380]
            .iter()
            .map(|(shipper, at, cause)| format!("{shipper}, '{}', '{cause}'", at.format("%d/%m/%Y %H:%M"))),
    );
    let reports = claims[342..]
        .iter()
        .map(|(shipper, at, cause)| format!("{shipper}, '{at}', '{}'", cause.to_uppercase()));
    script + &insert("damage_reports", reports)
}
