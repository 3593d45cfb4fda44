//! When stored SQL may answer a question with no model.

use unicode_normalization::UnicodeNormalization;

/// These marks never change what a question asks, unless they are part of a number or an operator.
const PUNCTUATION: &str = ".,;:!?¿¡\"“”„«»()[]{}-–—_…`。，、？！：；「」（）";
const UNITS: &str = "hour day night week weekend fortnight month quarter year season q1 q2 q3 q4 fy \
    monday tuesday wednesday thursday friday saturday sunday january february march april may june \
    july august september october november december spring summer autumn fall winter";
const POINTERS: &str = "last this next past previous prior current coming trailing latest";
const RELATIVE_DAYS: &str = "yesterday tomorrow ago ytd mtd qtd wtd";
/// These name a period only if the SQL holds a date: "active today" needs none.
const PRESENT: &str = "today tonight now currently current recent recently lately latest overdue still far";
const CLOCK_WORDS: &str = "now current_date current_timestamp localtimestamp curdate sysdate utc_date";

/// A key that two wordings share if they differ only in case, spacing and punctuation.
pub fn key(question: &str) -> String {
    let letters: Vec<char> = question.to_lowercase().nfc().filter(|c| !"'’‘".contains(*c)).collect();
    let words = crate::domain::name_words(&question.to_lowercase());
    let brackets_group = ["and", "or"].iter().all(|joiner| words.iter().any(|word| word == joiner));
    let mut key = String::new();
    let mut open: Option<bool> = None;
    for (place, &letter) in letters.iter().enumerate() {
        let (before, after) = (&letters[..place], &letters[place + 1..]);
        let is_dropped = letter.is_whitespace()
            || PUNCTUATION.contains(letter)
                && !carries_meaning(letter, before, after)
                && !(brackets_group && "()".contains(letter));
        // In scripts that put no spaces between words, each character counts as a word.
        let class = (letter.is_alphanumeric() && letter < '\u{2e80}').then(|| letter.is_numeric());
        if !is_dropped {
            if !key.is_empty() && (class.is_none() || class != open) {
                key.push(' ');
            }
            key.push(if letter == '–' { '-' } else { letter });
        }
        open = class;
    }
    key
}

fn carries_meaning(mark: char, before: &[char], after: &[char]) -> bool {
    let digit = |letter: Option<&char>| letter.is_some_and(char::is_ascii_digit);
    let solid = |letter: &&char| !letter.is_whitespace();
    let follows_word = before.last().is_some_and(|letter| letter.is_alphabetic());
    match mark {
        '!' => after.first() == Some(&'='),
        '.' => digit(after.first()) && !follows_word,
        ',' | ':' => digit(before.last()) && digit(after.first()),
        '-' | '–' => {
            let is_sign =
                !follows_word && after.first().is_some_and(|c| c.is_ascii_digit() || "$€£.".contains(*c));
            let is_range = digit(before.iter().rev().find(solid)) && digit(after.iter().find(solid));
            let is_grade = follows_word && !after.first().is_some_and(|letter| letter.is_alphanumeric());
            is_sign || is_range || is_grade
        }
        _ => false,
    }
}

fn words(text: &str) -> Vec<String> {
    let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    parts.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn has_any(words: &[String], list: &str) -> bool {
    let is_listed =
        |word: &String| list.split(' ').any(|one| one == word || word.strip_suffix('s') == Some(one));
    words.iter().any(is_listed)
}

/// Whether the SQL holds a year, a date or an epoch that the question does not state.
pub fn adds_a_date(question: &str, sql: &str) -> bool {
    sql.split(|letter: char| !letter.is_ascii_digit()).any(|digits| match digits.len() {
        4 | 6 | 8 => {
            ("2001".."2099").contains(&&digits[..4]) && {
                // The end of a stated year is often written as the start of the next.
                let before = digits[..4].parse::<u32>().map_or(0, |year| year - 1).to_string();
                !question.contains(&digits[..4]) && !question.contains(&before)
            }
        }
        10 | 13 => ("11".."25").contains(&&digits[..2]) && !question.contains("20"),
        _ => false,
    })
}

/// Whether the question holds a number that none of `texts` does, as "top 10" beside "top 5".
pub fn adds_a_number<'a>(question: &str, texts: impl Iterator<Item = &'a String>) -> bool {
    let numbers = |text: &str| -> Vec<String> {
        let plain = text.replace(',', "");
        plain
            .split(|letter: char| !letter.is_ascii_digit())
            .filter(|it| !it.is_empty())
            .map(Into::into)
            .collect()
    };
    let known: Vec<String> = texts.flat_map(|text| numbers(text)).collect();
    numbers(question).iter().any(|number| !known.contains(number))
}

pub fn reads_clock(sql: &str) -> bool {
    has_any(&words(sql), CLOCK_WORDS)
}

/// Whether the question names a period that moves, and the SQL one that does not.
pub fn hard_codes_period(question: &str, sql: &str) -> bool {
    let asked = words(question);
    let points_at_unit = |place: usize| {
        has_any(&asked[place..=place], POINTERS) && has_any(&asked[place..asked.len().min(place + 4)], UNITS)
    };
    let to_date = asked.windows(3).any(|run| has_any(&run[..1], UNITS) && run[1] == "to" && run[2] == "date");
    let moves = to_date || has_any(&asked, RELATIVE_DAYS) || (0..asked.len()).any(points_at_unit);
    let follows_data = has_any(&words(sql), "max") || sql.to_lowercase().contains("desc limit");
    let follows_clock = reads_clock(sql) || follows_data;
    moves && (!follows_clock || adds_a_date("", sql))
        || has_any(&asked, PRESENT) && adds_a_date(question, sql)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_punctuation_do_not_matter() {
        for (one, other) in [
            ("Revenue by country", "  revenue,  BY country?! "),
            ("What's our top-5?", "whats our top 5."),
            ("Year-to-date sales", "“Year to date” sales"),
            ("Orders > 100", "orders>100"),
            ("São Paulo", "Sa\u{303}o Paulo"),
            ("巴西有多少客户？", "巴西 有多少客户"),
        ] {
            assert_eq!(key(one), key(other));
        }
    }

    #[test]
    fn marks_that_change_the_meaning_do() {
        for (one, other) in [
            ("orders > 100", "orders < 100"),
            ("orders >= 100", "orders > 100"),
            ("status != 1", "status = 1"),
            ("below -5", "below 5"),
            ("over 1.5", "over 15"),
            ("over 1.5", "over 1 5"),
            ("over .5", "over 5"),
            ("down 5%", "down 5"),
            ("in $", "in €"),
            ("C++ books", "C# books"),
            ("2020-2024", "2020, 2024"),
            ("grade A-", "grade A"),
            ("in active", "inactive"),
            ("(a or b) and c", "a or (b and c)"),
        ] {
            assert_ne!(key(one), key(other));
        }
    }

    #[test]
    fn a_moving_period_with_fixed_dates_is_noticed() {
        let fixed = "SELECT sum(n) FROM t WHERE day >= '2026-06-01'";
        for question in ["Sales last month", "Sales in the past 30 days", "Year to date", "Today's sales"] {
            assert!(hard_codes_period(question, fixed), "{question}");
        }
        assert!(hard_codes_period("Sales last month", "SELECT sum(n) FROM t WHERE month = 6"));
        assert!(!hard_codes_period("Sales last month", "SELECT 1 FROM t WHERE day > CURRENT_DATE - 30"));
        assert!(!hard_codes_period("Sales since June 2026", fixed));
        assert!(!hard_codes_period("Staff right now", "SELECT 1 FROM t WHERE left_on = '9999-12-31'"));
        assert!(!hard_codes_period("Customers by last name", "SELECT last_name FROM t"));
    }
}
