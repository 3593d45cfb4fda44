//! Templates filled from rows, with no model or database.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tallybot::agent::template::{self, Given, ResultFacts, plain};
use tallybot::checks::Whole;
use tallybot::domain::{ColumnType, Table, Value};

const TODAY: &str = "2025-03-10";

fn table(names: [&str; 2], rows: &[(&str, f64)]) -> Table {
    Table::from_rows(&names, rows.iter().map(|&(label, figure)| vec![label.into(), figure.into()]).collect())
}

fn genres() -> Table {
    table(["genre", "revenue"], &[("Rock", 1500.5), ("Latin", 400.0), ("Jazz", 99.5)])
}

fn facts<'a>(table: &'a Table, whole: Option<&'a Whole>) -> ResultFacts<'a> {
    ResultFacts::new(table, whole.cloned(), TODAY.parse().unwrap())
}

fn fill(template: &str, facts: ResultFacts) -> Option<String> {
    template::fill(template, &[facts], &Given::new("Top 3 genres", TODAY.parse().unwrap()))
}

fn filled(template: &str, table: &Table) -> Option<String> {
    fill(template, facts(table, None))
}

#[test]
fn figures_come_from_the_rows() {
    assert_eq!(
        filled(
            "{genre} leads the top 3 with {revenue:$,.2f}, {share(revenue)} of {sum(revenue):$}",
            &genres()
        )
        .unwrap(),
        "Rock leads the top 3 with $1,500.50, 75.0% of $2,000.00."
    );
    assert_eq!(
        filled("{count()} genres: {list(genre)}; {bottom(genre,revenue)} made {min(revenue):.2s}", &genres())
            .unwrap(),
        "3 genres: Rock, Latin and Jazz; Jazz made 99.50."
    );
}

#[test]
fn a_template_cannot_assert_what_it_has_not_seen() {
    for template in [
        "Rock leads",
        "{genre} leads with 826.65",
        "Revenue rose to {revenue}",
        "{genre} has the lowest revenue, {revenue}",
        "{artist} leads",
        "{genre",
        "{median(revenue)}",
        "{sum(genre)}",
    ] {
        assert_eq!(filled(template, &genres()), None, "{template}");
    }
}

#[test]
fn a_tie_or_an_unsorted_result_has_no_leader() {
    let tied = table(["genre", "revenue"], &[("Rock", 0.1 + 0.2), ("Latin", 0.3), ("Jazz", 0.1)]);
    assert_eq!(filled("{genre} leads with {revenue}", &tied), None);
    assert_eq!(filled("{top(genre,revenue)} leads", &tied), None);
    assert_eq!(
        plain("Genres", &facts(&tied, None)),
        "Genres: Rock and Latin tie for highest on revenue, at 0.30."
    );
    let unsorted = table(["genre", "revenue"], &[("Latin", 4.0), ("Rock", 8.0), ("Jazz", 1.0)]);
    assert_eq!(filled("{genre} 领先", &unsorted), None);
}

#[test]
fn null_never_fills_a_template() {
    let rows = vec![vec![Value::Null, 9.into()], vec!["Rock".into(), 2.into()]];
    assert_eq!(filled("{genre} leads", &Table::from_rows(&["genre", "n"], rows)), None);
}

#[test]
fn a_share_of_a_cut_result_is_of_the_whole_or_says_so() {
    let genres = genres();
    let counted = Whole { rows: Some(24), sums: vec![None, Some(3001.into())] };
    let uncounted = Whole { rows: None, sums: vec![None, None] };
    let fill_cut = |template, whole| fill(template, facts(&genres, Some(whole))).unwrap();
    assert_eq!(fill_cut("{genre} has {share(revenue)}", &counted), "Rock has 50.0%.");
    assert_eq!(fill_cut("{genre} has {share(revenue)}", &uncounted), "Rock has 75.0% (of the 3 rows shown).");
    assert_eq!(fill_cut("Total {sum(revenue)}", &counted), "Total 2,000.00 (of the 3 rows shown).");
    assert_eq!(fill_cut("{count()} genres", &counted), "3 of 24 genres.");
}

#[test]
fn change_follows_time_and_marks_an_open_period() {
    let newest_first = table(["month", "sales"], &[("2025-02", 90.0), ("2025-01", 120.0)]);
    assert_eq!(filled("Sales {change(sales)}", &newest_first).unwrap(), "Sales fell 25.0%.");
    let open = table(["month", "sales"], &[("2025-02-01", 100.0), ("2025-03-01", 30.0)]);
    assert_eq!(filled("{change(sales):+.0%}", &open).unwrap(), "-70% (the last period is not over yet).");
}

#[test]
fn averages_are_not_added_up() {
    assert_eq!(filled("{sum(avg_price)}", &table(["genre", "avg_price"], &[("a", 2.0), ("b", 1.0)])), None);
}

#[test]
fn years_and_small_figures_survive_their_format() {
    let row = Table::from_rows(&["year", "rate"], vec![vec![2024.into(), 0.00004.into()]]);
    assert_eq!(filled("{year:,d}: {rate:.1%}", &row).unwrap(), "2024: 0.004%.");
}

#[test]
fn durations_rank_by_size_and_nan_has_no_rank() {
    let rows = vec![vec!["Red".into(), "9 days".into()], vec!["Blue".into(), "12 days".into()]];
    let mut waits = Table::from_rows(&["team", "wait"], rows);
    waits.columns[1].kind = ColumnType::Other;
    assert_eq!(filled("{top(team,wait)} waits {max(wait)}", &waits).unwrap(), "Blue waits 12 days.");
    let mut scores = table(["team", "score"], &[("Red", f64::NAN), ("Blue", 2.0), ("Green", 1.0)]);
    scores.columns[1].kind = ColumnType::Float;
    assert_eq!(filled("{top(team,score)} leads", &scores).unwrap(), "Blue leads.");
}

#[test]
fn a_persons_words_are_their_own() {
    let template = "{genre} climbed past Latin and 1,000, to {revenue:$,.2f}";
    assert_eq!(filled(template, &genres()), None);
    let verified = template::fill_verified(template, &facts(&genres(), None));
    assert_eq!(verified.unwrap(), "Rock climbed past Latin and 1,000, to $1,500.50.");
}

#[test]
fn a_summary_builds_no_months_from_weeks_and_marks_the_open_one() {
    let weeks = [("2025-02-17", 11.0), ("2025-02-24", 20.0), ("2025-03-03", 40.0), ("2025-03-10", 5.0)];
    assert_eq!(
        template::summary(&[facts(&table(["week", "orders"], &weeks), None)], &["Weekly"], 2000),
        r#"## "Weekly" (4 rows)
"orders": highest #3, lowest #4; total 76
["week","orders"]
#1 "2025-02-17" | 11
#2 "2025-02-24" | 20
#3 "2025-03-03" | 40
#4 "2025-03-10" | 5 (not over yet)
"#
    );
}

#[test]
fn a_summary_has_no_total_of_a_cut_result() {
    let whole = Whole { rows: Some(24), sums: Vec::new() };
    let summary = template::summary(&[facts(&genres(), Some(&whole))], &["Genres"], 2000);
    assert!(summary.contains("left out") && !summary.contains("total"), "{summary}");
}

/// Each line of the file is `? question`, `= sections`, `+ template => sentence` or `- template`.
#[test]
fn true_sentences_are_shown_and_false_ones_withheld() {
    let (mut tables, mut question) = (Vec::new(), "");
    let (mut true_ones, mut false_ones, mut false_alarms, mut missed) = (0, 0, Vec::new(), Vec::new());
    for (kind, line) in include_str!("sentences.txt").lines().filter_map(|line| line.split_once(' ')) {
        let fill = |template| {
            let sections: Vec<ResultFacts> = tables.iter().map(|table| facts(table, None)).collect();
            template::fill(template, &sections, &Given::new(question, TODAY.parse().unwrap()))
        };
        match kind {
            "?" => question = line,
            "=" => tables = line.split(" // ").map(parse_table).collect(),
            "+" | "+!" => {
                let (template, expected) = line.split_once(" => ").unwrap();
                let filled = fill(template);
                true_ones += 1;
                assert!(filled.as_ref().is_none_or(|filled| filled == expected), "{template}: {filled:?}");
                false_alarms.extend(filled.is_none().then_some((kind, template)));
            }
            "-" | "-!" => {
                false_ones += 1;
                missed.extend(fill(line).map(|_| (kind, line)));
            }
            _ => assert_eq!(kind, "#"),
        }
    }
    println!("{} of {false_ones} false sentences withheld", false_ones - missed.len());
    println!("{} of {true_ones} true sentences shown", true_ones - false_alarms.len());
    let unexpected: Vec<_> =
        false_alarms.iter().chain(&missed).filter(|(kind, _)| !kind.ends_with('!')).collect();
    assert!(unexpected.is_empty(), "{unexpected:#?}");
}

fn parse_table(text: &str) -> Table {
    let mut lines = text.split("; ").map(|line| line.split(',').collect::<Vec<_>>());
    let names = lines.next().unwrap();
    let cell = |text: &str| text.parse::<i64>().map_or_else(|_| Value::from(text), Value::from);
    Table::from_rows(&names, lines.map(|line| line.into_iter().map(cell).collect()).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_placeholder_is_ever_left_unfilled(template in r"(\{(sum|share|top|change|)\(?(genre|revenue|,|é){0,3}\)?(:[$€+,.%0-9fds]{0,5})?\}?| x){1,4}") {
        let sentence = filled(&template, &genres()).unwrap_or_default();
        prop_assert!(!sentence.contains(['{', '}']), "{}", sentence);
    }
}
