//! Tells the language of the questions  in two files.

use tallybot::locale;

use crate::suite::manual::read;

/// The questions that get the wrong language: those in English, then the others.
fn mistakes(file: &str) -> [Vec<String>; 2] {
    let (text, mut wrong, mut counts) =
        (read(format!("tests/suite/locale/{file}")), [vec![], vec![]], [0, 0]);
    for (code, question) in
        text.lines().filter(|line| !line.starts_with('#')).filter_map(|it| it.split_once(' '))
    {
        let (told, kind) = (locale::detect(question).unwrap_or_default(), usize::from(code != "en"));
        counts[kind] += 1;
        wrong[kind].extend((told.code() != code).then(|| format!("{question}: {told:?}")));
    }
    println!("{file}: of {} in English and {} others, these are wrong: {wrong:#?}", counts[0], counts[1]);
    assert!(counts[0] >= 20 && counts[1] >= 60);
    wrong
}

#[test]
fn short_questions_are_told_apart_and_names_mislead_nobody() {
    assert!(mistakes("questions.txt").concat().is_empty());
}

#[test]
fn so_are_most_that_the_vocabulary_was_not_fitted_to() {
    let [false_alarms, misses] = mistakes("held_out.txt");
    assert!(false_alarms.len() <= 1 && misses.len() <= 6);
}
