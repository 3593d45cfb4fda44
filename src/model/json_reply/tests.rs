use fastrand::Rng;
use serde_json::{Value, json};

use super::JsonReply;

fn read(text: &str) -> JsonReply {
    let mut reply = JsonReply::default();
    reply.push(text);
    reply
}

#[test]
fn only_finished_values_show() {
    let so_far = |text| read(text).so_far().unwrap();
    assert_eq!(so_far(r#"{"do":{"sql":"SELECT 1"#), json!({"do": {}}));
    assert_eq!(so_far(r#"{"do":{"sql":"SELECT 1""#), json!({"do": {"sql": "SELECT 1"}}));
    assert_eq!(so_far(r#"{"a":1,"b":12"#), json!({"a": 1}));
    assert_eq!(so_far(r#"{"a":["x","y"#), json!({"a": ["x"]}));
    assert_eq!(so_far(r#"{"a":[{"b":1},{"b":2,"#), json!({"a": [{"b": 1}]}));
}

#[test]
fn an_open_string_leaves_out_a_half_written_escape() {
    let open = |text| read(text).open_string();
    assert_eq!(open(r#"{"text":"São\n\ud83d\ude0"#).as_deref(), Some("São\n"));
    assert_eq!(open(r#"{"text":"a\"#).as_deref(), Some("a"));
    assert_eq!(open(r#"{"te"#), None);
    assert_eq!(open(r#"{"text":"a""#), None);
}

#[test]
fn a_draft_in_reasoning_is_never_shown() {
    let reasoning = "Maybe\n```json\n{\"sql\":\"draft\"}\n```\nNo.";
    assert_eq!(read(reasoning).so_far(), None);
    let whole = read(&format!("{reasoning}</think>\n```json\n{{\"sql\":\"final\"}}\n```"));
    assert_eq!(whole.finish(), Ok(json!({"sql": "final"})));
    assert!(read(&format!("<think>{reasoning}")).finish().is_err());
    assert!(read(&format!("{reasoning}</think>")).finish().is_err());
    assert_eq!(read(r#"{"a":1} no</think>{"a":2}"#).finish(), Ok(json!({"a": 2})));
}

#[test]
fn an_object_after_prose_is_read_at_the_end() {
    assert_eq!(read(r#"Using {x} é: {"a":{"b":1}} Done."#).finish(), Ok(json!({"a": {"b": 1}})));
    assert!(read(r#"First {"a":1}, rather {"a":{"b":2},"#).finish().is_err());
    assert!(read(&"{\"a\":".repeat(100_000)).finish().is_err());
}

fn random_text(rng: &mut Rng) -> String {
    const PIECES: [&str; 12] = ["a", " ", "\"", "\\", "\n", "é", "😀", "{", "]", "</think>", "```", "\u{1}"];
    (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn random_object(rng: &mut Rng, depth: u32) -> Value {
    let field = |index| (format!("{index}{}", random_text(rng)), random_value(rng, depth));
    Value::Object((0..3).map(field).collect())
}

fn random_value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!(f64::from(rng.i16(..)) / 8.0),
        3 | 4 => json!(random_text(rng)),
        5 => (0..rng.usize(..3)).map(|_| random_value(rng, depth - 1)).collect(),
        _ => random_object(rng, depth - 1),
    }
}

fn is_beginning_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), _) => part.iter().all(|(key, value)| is_beginning_of(value, &whole[key])),
        (Value::Array(part), Value::Array(whole)) => whole.starts_with(part),
        _ => part == whole,
    }
}

#[test]
fn every_split_reads_the_same() {
    let mut rng = Rng::with_seed(14);
    for round in 0..90 {
        let value = random_object(&mut rng, 2);
        let text = match round % 3 {
            0 => value.to_string(),
            1 => format!("```json\n{value:#}\n```"),
            _ => format!("Hmm, {{\"0\": \"é\"}}?</think>\n\n```\n{value}```"),
        };
        let mut stepwise = JsonReply::default();
        for (split, letter) in text.char_indices() {
            let mut halves = read(&text[..split]);
            assert_eq!(halves.so_far(), stepwise.so_far(), "{text} at {split}");
            assert_eq!(halves.open_string(), stepwise.open_string(), "{text} at {split}");
            assert_eq!(halves.so_far().is_some(), halves.object.is_some(), "{text} at {split}");
            assert!(halves.so_far().is_none_or(|part| is_beginning_of(&part, &value)), "{text} at {split}");
            halves.push(&text[split..]);
            assert_eq!(halves.finish().as_ref(), Ok(&value), "{text} at {split}");
            stepwise.push(letter.encode_utf8(&mut [0; 4]));
        }
        assert_eq!(stepwise.so_far(), Some(value));
    }
}

#[test]
fn noise_never_panics() {
    const PIECES: [&str; 12] = ["{", "}", "[", "]", "\"", "\\", ":", ",", "é", "1", "</think>", "`"];
    let mut rng = Rng::with_seed(15);
    for _ in 0..3000 {
        let mut reply = JsonReply::default();
        for _ in 0..12 {
            reply.push(PIECES[rng.usize(..PIECES.len())]);
            reply.open_string();
            assert!(reply.so_far().into_iter().chain(reply.finish()).all(|value| value.is_object()));
        }
    }
}
