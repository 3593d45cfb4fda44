use chrono::NaiveDate;
use tallybot::domain::profile::Dates;
use tallybot::domain::{Cutoff, Grain, Table, Value};
use tallybot::forecast::{Context, Timeline};

fn context(sql: &str) -> Context<'_> {
    Context {
        now: NaiveDate::from_ymd_opt(2026, 6, 15).unwrap().into(),
        sql,
        covered: None,
        cutoff: Cutoff::Unknown,
        adds_up: None,
        withholds_values: false,
    }
}

fn table(time: &str, cells: &str, figures: &[i64]) -> Table {
    let cell = |text: &str| text.parse::<i64>().map_or(text.into(), Value::Int);
    let rows =
        cells.split(',').zip(figures.iter().cycle()).map(|(text, it)| vec![cell(text), Value::Int(*it)]);
    Table::from_rows(&[time, "orders"], rows.collect())
}

#[test]
fn periods_are_read_in_any_order_and_continued_as_they_are_written() {
    for (name, cells, grain, next) in [
        ("t", "2025-12,2025-10,2025-11", Grain::Month, "2026-01"),
        ("t", "2025-10-01 00:00:00+00,2025-11-01 00:00:00+00", Grain::Month, "2025-12-01 00:00:00+00"),
        ("t", "2025-11-30,2025-12-31,2026-01-31", Grain::Month, "2026-02-28"),
        ("t", "2025-03-31,2025-06-30,2025-09-30", Grain::Quarter, "2025-12-31"),
        ("t", "Apr 2025,May 2025", Grain::Month, "Jun 2025"),
        ("t", "2025/11,2025/12", Grain::Month, "2026-01"),
        ("t", "202511,202512", Grain::Month, "2026-01"),
        ("t", "2025-Q3,2025-Q4", Grain::Quarter, "2026-Q1"),
        ("t", "Q3 2025,Q4 2025", Grain::Quarter, "2026-Q1"),
        ("year", "2023,2024", Grain::Year, "2025"),
        ("week", "2025-W52,2026-W01", Grain::Week, "2026-01-05"),
        ("week_ending", "2026-01-04,2026-01-11", Grain::Week, "2026-01-18"),
        ("t", "2026-02-27,2026-02-28", Grain::Day, "2026-03-01"),
        ("t", "2026-02-28T22:00:00,2026-02-28T23:00:00", Grain::Hour, "2026-03-01T00:00:00"),
        ("t", "2026-02-28 22,2026-02-28 23", Grain::Hour, "2026-03-01 00:00"),
    ] {
        let read = Timeline::read(&table(name, cells, &[5]), &context("")).unwrap();
        let cell = read.cell(read.series.values.len());
        assert_eq!((read.series.grain, &*cell.as_text()), (grain, next), "{cells}");
    }
}

#[test]
fn a_numbered_week_that_the_new_year_splits_is_one_week() {
    let weeks = table("week", "2025-51,2025-52,2026-00,2026-01", &[70, 30, 40, 70]);
    assert_eq!(Timeline::read(&weeks, &context("strftime('%Y-%W', d)")).unwrap().series.filled(), [70.0; 3]);

    let level = Context { adds_up: Some(false), ..context("strftime('%Y-%W', d)") };
    let read = Timeline::read(&weeks, &level).unwrap();
    assert_eq!(read.series.values, [Some(70.0), None, Some(70.0)]);
    assert!(read.notes[0].contains("new year splits"));
}

#[test]
fn a_refusal_tells_nothing_of_rows_that_are_withheld() {
    for cells in ["2026-01,2026-01,2026-02", "1970-01-02,2026-01-02,2026-01-03"] {
        let context = Context { withholds_values: true, ..context("") };
        let why = Timeline::read(&table("t", cells, &[1]), &context).err().unwrap();
        assert!(why.contains("series") && !why.contains(char::is_numeric), "{why}");
    }
}

#[test]
fn periods_that_are_not_whole_are_left_out_and_said() {
    let months = "2025-12,2026-01,2026-02,2026-03,2026-05,2026-06,2026-07";
    let read = Timeline::read(&table("t", months, &[20, 100, 104, 98, 102, 51, 3]), &context("")).unwrap();
    assert_eq!((read.series.filled(), read.so_far), (vec![100.0, 104.0, 98.0, 100.0, 102.0], Some(51.0)));
    assert!(read.notes[0].contains("future: 1 row") && read.notes[1].contains("incomplete: December 2025"));

    // A fall is kept, unless the table's last day shows that the month was cut short. A monthly table's does not.
    let old = table("t", "2024-01,2024-02,2024-03,2024-04,2024-05", &[100, 104, 98, 102, 70]);
    for (day, days, kept) in [(31, 152, 5), (20, 141, 4), (1, 5, 5)] {
        let date = |month, day| NaiveDate::from_ymd_opt(2024, month, day).unwrap();
        let covered = Some(Dates { first: date(1, 1), last: date(5, day), days });
        let context = Context { covered, ..context("") };
        let mut read = Timeline::read(&old, &context).unwrap();
        read.settle_end(&context, true);
        assert_eq!(read.series.values.len(), kept);
    }
}

#[test]
fn what_is_no_series_is_refused_with_its_cause() {
    for (table, cause) in [
        (table("city", "Oslo,Lima", &[1]), "“city” holds none"),
        (table("t", "2026-01,2026-01,2026-02", &[1]), "several for January 2026"),
        (table("t", "2026-01-01 10:12:00,2026-01-01 10:40:00", &[1]), "moments, not periods"),
        (table("t", "1970-01-02,2026-01-02,2026-01-03", &[1]), "Only 3 of"),
        (table("t", "2031-01,2031-02", &[1]), "in the future"),
        (table("t", "2026-01,2026-02", &[1]).head(1), "cut short"),
        (Table::from_rows(&["t"], vec![vec!["2026-01".into()]]), "two columns"),
        (Table::from_rows(&["t", "n"], vec![vec!["2026-01".into(), "many".into()]]), "other than numbers"),
    ] {
        let why = Timeline::read(&table, &context("")).err().unwrap();
        assert!(why.contains(cause), "{why}");
    }
}
