use tallybot::domain::ColumnType;
use tallybot::spreadsheet::read_list;

use super::{kinds, lines, names};

fn numbered(count: usize, item: impl Fn(usize) -> String) -> Vec<String> {
    (0..count).map(item).collect()
}

#[test]
fn ids_are_found_with_any_separator_and_any_words_around_them() {
    let ids = numbered(200, |index| (1001 + index).to_string());
    let wrapped: Vec<_> = ids.chunks(10).map(|line| line.join(", ")).collect();
    let lists = ["\n", "\r\n", ",", ", ", " ", ",\n", "; "].map(|separator| ids.join(separator));
    for list in
        lists.into_iter().chain([wrapped.join(",\n"), wrapped.join("\n"), format!("'{}'", ids.join("','"))])
    {
        for (before, after) in [
            ("Which of these are customers? ", ""),
            ("Who ordered in 2024:\n", "\nThanks"),
            ("Sales of the top 10\n```\n", "\n```"),
            ("", "\nwhich ordered in 2024?"),
            ("Which of ", " are customers?"),
        ] {
            let message = format!("{before}{list}{after}");
            let (words, sheet) = read_list(&message).unwrap();
            let case = format!("{before:?} {:?}", &list[..20]);
            assert!(lines(&sheet) == ids, "{case}: {} rows, {words:?}", sheet.len());
            assert_eq!((names(&sheet), kinds(&sheet)), (vec!["value"], vec![ColumnType::Integer]), "{case}");
            let expected = format!("{before} {after}").replace('`', "");
            assert!(words.split_whitespace().eq(expected.split_whitespace()), "{case}: {words:?}");
        }
    }
}

#[test]
fn names_and_odd_items_stay_in_the_list() {
    let mut codes = numbered(60, |index| format!("{index:04}"));
    codes[40] = "oops".into();
    let people = numbered(40, |index| format!("Ann {}son", char::from(b'A' + index as u8 % 26)));
    let surnames_first = people.iter().map(|name| name.replace(' ', ", ")).collect();
    for (items, separator) in
        [(&codes, " "), (&codes, "\n"), (&people, ", "), (&people, "\n"), (&surnames_first, "\n")]
    {
        let (words, sheet) = read_list(&format!("Which are ours? {}", items.join(separator))).unwrap();
        assert_eq!((words.as_str(), &lines(&sheet)), ("Which are ours?", items));
    }
}

#[test]
fn pasted_rows_are_a_table() {
    for separator in ["\t", ","] {
        let rows = numbered(40, |index| format!("{index}{separator}{index}.5"));
        let message = format!("Hi, compare these\nid{separator}target\n{}\nwith sales", rows.join("\n"));
        let (words, sheet) = read_list(&message).unwrap();
        assert_eq!(
            (words.as_str(), names(&sheet), sheet.len()),
            ("Hi, compare these with sales", vec!["id", "target"], 40)
        );
    }
}

#[test]
fn questions_prose_and_code_are_not_lists() {
    let prose = "We sold 12 units in May, and the team would like to know how that compares with last year. ";
    let code = "  a.total = b.total and\n  x = 1 or\n";
    for message in
        ["Sales for 1, 2 and 3?".into(), prose.repeat(40), format!("{prose}\n").repeat(40), code.repeat(30)]
    {
        assert!(read_list(&message).is_none(), "{message}");
    }
}
