//! Planted values. Fixtures put them in protected columns, and the fakes and the harness fail any
//! test in which one reaches the model, a chat, a log, the terminal or Tally's own state.

const MARK: &[u8] = b"plantedvalue";

/// A table to add to a SQLite fixture, so that its tests would notice a leak too.
pub const PLANTED_TABLE: &str = "
    CREATE TABLE logins (login_no INTEGER PRIMARY KEY, email TEXT, password TEXT);
    INSERT INTO logins VALUES (1, 'plantedvalue@example.com', 'plantedvalue-hunter2');";

#[track_caller]
pub fn assert_none_in(place: &str, bytes: impl AsRef<[u8]>) {
    let bytes = bytes.as_ref();
    if let Some(start) = bytes.windows(MARK.len()).position(|part| part.eq_ignore_ascii_case(MARK)) {
        let around = &bytes[start.saturating_sub(200)..bytes.len().min(start + 100)];
        panic!("a planted value reached {place}: {}", String::from_utf8_lossy(around));
    }
}

#[test]
#[should_panic(expected = "a planted value reached the log")]
fn a_marker_is_found_in_any_letter_case() {
    assert_none_in("the log", "user PlantedValue@example.com");
}
