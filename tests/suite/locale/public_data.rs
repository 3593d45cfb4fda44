//! Tally's own words on outside questions and data. `--nocapture` prints the figures of `docs/wording.md`.

use itertools::Itertools;
use regex::Regex;
use tallybot::domain::Progress;
use tallybot::locale;
use tallybot::render::prose;

use super::asking;
use crate::support::tally::{question, shared, shared_lines};
use crate::support::{plans, servers};

#[test]
#[ignore = "reads ../shared"]
fn no_english_question_is_taken_for_another_language() {
    let sets = [
        "real/questions",
        "spider/questions",
        "sql-eval/questions",
        "sql-eval/unanswerable",
        "spider/dialogues",
    ];
    let cases = sets.iter().flat_map(|set| shared_lines(&format!("data/{set}.jsonl")));
    let turns = cases.flat_map(|case| case["turns"].as_array().cloned().unwrap_or(vec![case]));
    let questions = turns.filter_map(|turn| turn["question"].as_str().map(str::to_owned)).collect_vec();
    let flipped =
        questions.iter().filter(|it| !locale::detect(it).unwrap_or_default().is_english()).collect_vec();
    println!("{} of {} English questions are taken for another language", flipped.len(), questions.len());
    assert!(questions.len() > 1000 && flipped.is_empty(), "{flipped:#?}");
}

/// The model is scripted to give each question's sound query and no headline, so every headline is a fallback.
#[tokio::test]
#[ignore = "reads ../shared, and needs xz"]
async fn real_results_are_told_in_sentences() {
    let cases =
        shared_lines("data/real/questions.jsonl").into_iter().filter(|it| it["sound_sql"].is_string());
    let count_of_rows = Regex::new(r"(^|: )(more than )?[\d,]+ rows?\.$").unwrap();
    let raw_name = Regex::new(r"\w_\w|\p{Ll}\p{Lu}|\w\(|NULL").unwrap();
    let (mut total, mut counts, mut raw) = (0, 0, Vec::new());
    for (name, cases) in cases
        .into_group_map_by(|case| case["db"].as_str().unwrap().to_owned())
        .into_iter()
        .sorted_by_key(|it| it.0.clone())
    {
        let database = servers::sqlite("").await;
        let packed = shared(&format!("data/real/db/{name}.sqlite.xz"));
        std::fs::write(
            database.path(),
            std::process::Command::new("xz").arg("-dc").arg(packed).output().unwrap().stdout,
        )
        .unwrap();
        let shop = asking(database).await;
        let service = shop.tally.service().await;
        for case in cases {
            let [id, asked, sql] = ["id", "question", "sound_sql"].map(|key| case[key].as_str().unwrap());
            shop.model.reply(plans::query(sql, "Result", "none", ""));
            let answer = service.turn(question(id, asked), &Progress::default()).await;
            let result = answer.results.first().unwrap_or_else(|| panic!("{id}: {}", answer.text));
            let said =
                [prose::whole(&answer), result.rests_on.clone(), result.method.join(" ")].join("\n    ");
            println!("{id}: {said}");
            // What the data or the query holds as a value is not Tally's own word.
            let is_value = |word: &str| {
                result.table.rows.iter().flatten().any(|cell| cell.as_text().contains(word))
                    || sql.split('\'').skip(1).step_by(2).any(|literal| literal.contains(word))
            };
            let words =
                said.split([' ', '\n', '“', '”']).map(|it| it.trim_matches([',', '.', '(', ')', '…']));
            raw.extend(
                words.filter(|it| raw_name.is_match(it) && !is_value(it)).map(|it| format!("{id}: {it}")),
            );
            counts += usize::from(count_of_rows.is_match(&result.headline));
            total += 1;
        }
    }
    println!("{counts} of {total} headlines are a count of rows, and {} raw names are shown", raw.len());
    assert!(total > 100 && counts * 50 <= total && raw.is_empty(), "{raw:#?}");
}
