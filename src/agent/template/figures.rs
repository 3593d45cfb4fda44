//! Finds figures that the model typed, in digits or in words, and tells whether someone gave them.

use std::collections::HashSet;
use std::sync::LazyLock;

use chrono::{Datelike, Month, NaiveDate};
use regex::{Captures, Regex};

use super::wording::{fold, places};
use crate::domain::{Table, Value, among};
use crate::say;

/// Each word's index is its value. "One" is left out, as it is mostly a pronoun.
const SMALL_NUMBERS: &str = "zero _ two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen twenty";
const TENS: &str = "_ _ _ thirty forty fifty sixty seventy eighty ninety hundred";
const OTHER_NUMBERS: &str = "hundreds thousands? millions? billions? trillions? dozens? half halved twice \
    doubled? doubling tripled? quadrupled [a-z]+fold thirds quarters.of (?:a|one).(?:third|fifth|tenth) \
    (?:a|one).quarter.of (?:only|just|exactly).one \
    zwei drei vier fünf sechs sieben acht neun zehn zwölf zwanzig [a-zäöü]*(?:hundert|tausend) millionen \
    milliarden? hälfte doppelt verdoppelte? halbierte? dos tres cuatro cinco seis siete ocho nueve diez veinte \
    cien mil millón millones mitad doble duplicó deux trois quatre cinq huit dix vingt mille milliards? moitié \
    doublé dois três quatro milhão milhões metade dobro";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    let words = [SMALL_NUMBERS, TENS, OTHER_NUMBERS].join(" ").replace("_ ", "").replace(' ', "|");
    let digits = r"(?<digits>\d+(?:[.,]\d+)*)";
    let unit = r"(?<percent> ?(?:%|per ?cent))|(?<scale>(?:k|m|bn| thousand| million| billion)\b)";
    let chinese = "[一二两三四五六七八九十百千万亿]{2,}|[二两三四五六七八九十][个個名倍成元]|一半|翻倍";
    pattern(&format!(
        r"(?<name>\b[a-wyz]{{1,2}}[0-9]{{1,2}}[a-z]?\b)|{digits}(?:{unit})?|\b(?:{words})\b|{chinese}|[¼-¾⅐-⅞]"
    ))
});

/// Matches the day of a date, which must not be taken for an amount.
static DAY: LazyLock<Regex> = LazyLock::new(|| {
    let month = r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b";
    let day = r"\b[0-3]?[0-9](?:st|nd|rd|th)?\b";
    pattern(&format!(
        r"{day} {month}|\b{month} {day}(?:[ ,.]|$)|{day}(?:\. | de )\w+ (?:de )?(?<year>\d{{4}})|(?<iso>\d{{4}})-\d\d(?:-\d\d)?\b"
    ))
});

fn key(number: f64) -> String {
    format!("{number:.12e}")
}

fn value(found: &Captures) -> Option<f64> {
    let place = |list: &str| list.split(' ').position(|word| word == &found[0]).map(|place| place as f64);
    let Some(digits) = found.name("digits").map(|digits| digits.as_str()) else {
        return place(SMALL_NUMBERS).or(place(TENS).map(|tens| tens * 10.0));
    };
    let scale = match found.name("scale").map(|scale| scale.as_str().trim()) {
        None => 1.0,
        Some("k" | "thousand") => 1e3,
        Some("m" | "million") => 1e6,
        Some(_) => 1e9,
    };
    Some(digits.replace(',', "").parse::<f64>().ok()? * scale)
}

/// The ways to read a figure. `1.000` may be a thousand, and `10%` is not the 10 of "top 10".
fn readings(found: &Captures) -> Vec<String> {
    let continental = found.name("digits").filter(|_| found.name("scale").is_none());
    let continental = continental.and_then(|it| it.as_str().replace('.', "").replace(',', ".").parse().ok());
    let is_grouped = found[0].split(['.', ',']).nth(1).is_some_and(|group| group.len() == 3);
    let continental = continental.filter(|_| is_grouped == found[0].contains('.'));
    let unit = if found.name("percent").is_some() { "%" } else { "" };
    let values = value(found).into_iter().chain(continental).map(|value| key(value) + unit);
    values.chain([found[0].to_owned()]).collect()
}

/// What the model may repeat: the asker's words, today's date, and what the queries filter on.
#[derive(Clone, Debug)]
pub struct Given {
    asked: String,
    queries: String,
    numbers: HashSet<String>,
    today: NaiveDate,
}

impl Given {
    pub fn new(asked: &str, today: NaiveDate) -> Self {
        let numbers = (-1..=1).map(|offset| (today.year() + offset).to_string()).collect();
        Self { asked: fold(asked), queries: String::new(), numbers, today }.with_figures(asked)
    }

    pub fn with_figures(mut self, text: &str) -> Self {
        for found in FIGURE.captures_iter(&fold(text)) {
            self.numbers.extend(readings(&found).into_iter().chain(value(&found).map(key)));
        }
        self
    }

    /// Adds the figures in a query and its title, except column positions in `GROUP BY` and `ORDER BY`.
    pub fn with_query(mut self, sql: &str, title: &str) -> Self {
        static POSITIONS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\b(?:group|order)\s+by(?:[\s\d,]|asc|desc)+"));
        let sql = POSITIONS.replace_all(&fold(sql), " ").replace(',', ", ");
        let fractions =
            FIGURE.captures_iter(&sql).filter_map(|found| value(&found)).filter(|it| 0.0 < *it && *it < 1.0);
        self.numbers.extend(fractions.map(|fraction| key(fraction * 100.0) + "%"));
        self.queries += &format!(" {sql} {}", fold(title));
        self.with_figures(&sql).with_figures(title)
    }

    /// Adds rows that the asker has been shown.
    pub fn with_rows(mut self, table: &Table) -> Self {
        for number in table.rows.iter().flatten().filter_map(Value::as_f64) {
            let rounded = [1.0, 10.0, 100.0].map(|scale| (number.abs() * scale).round() / scale);
            self.numbers
                .extend(rounded.into_iter().chain([number.abs()]).flat_map(|it| [key(it), key(it) + "%"]));
        }
        self
    }

    /// Whether the asker named this number of things, in digits or as a word of their language.
    pub fn asks_for(&self, count: usize) -> bool {
        let word = say!("number-words").split(' ').nth(count).map(str::to_owned);
        self.numbers.contains(&key(count as f64)) || word.is_some_and(|word| self.was_asked(&word))
    }

    pub(super) fn was_asked(&self, name: &str) -> bool {
        places(&self.asked, &fold(name)).next().is_some()
    }

    pub(super) fn holds(&self, name: &str) -> bool {
        self.was_asked(name) || places(&self.queries, &fold(name)).next().is_some()
    }

    pub(super) fn filters_on(&self, word: &str) -> bool {
        self.queries.contains(&format!("'{word}'"))
    }

    pub(super) fn skips_rows(&self) -> bool {
        places(&self.queries, "offset").next().is_some()
    }

    /// Whether `month` is this month, last month, or one that a query names by its number.
    pub(super) fn is_recent(&self, month: Month) -> bool {
        [month, month.succ()].iter().any(|month| month.number_from_month() == self.today.month())
            || self.queries.contains(&format!("-{:02}", month.number_from_month()))
    }

    pub(super) fn holds_number(&self, cell: &Value) -> bool {
        cell.as_f64().is_some_and(|it| {
            [it, (it * 100.0).round() / 100.0].iter().any(|it| self.numbers.contains(&key(it.abs())))
        })
    }

    /// Whether every figure typed in a template's own words was given.
    pub(super) fn holds_every_figure(&self, text: &str) -> bool {
        // "Q1" may be how the model writes the asker's "first quarter".
        let is_period = |found: &Captures| found[0].starts_with('q') && self.was_asked("quarter");
        !self.any_unknown(text, |found, _, _| is_period(found))
    }

    /// Whether a title or a note has a figure that nobody gave. A length of time is allowed.
    pub fn invents_a_figure(&self, text: &str) -> bool {
        self.any_unknown(text, |found, _, after| found.name("name").is_some() || is_duration(after))
    }

    /// Whether a reply has a figure that nobody gave. It may quote a year or a phrase such as "90 days" from
    /// its `prompt`, and a clarifying question may propose round numbers, as in "the top 5 or 10?".
    pub fn invents_a_figure_in_reply(&self, text: &str, prompt: &str, is_question: bool) -> bool {
        let prompt = fold(prompt);
        self.any_unknown(text, |found, before, after| {
            let is_year = found[0].parse().is_ok_and(|year: i32| (1900..2200).contains(&year));
            let is_round = value(found).is_some_and(|it| {
                it.fract() == 0.0 && it <= 1e5 && it.to_string().trim_end_matches('0').len() <= 1
            });
            let quotes = |phrase: &str| places(&prompt, phrase).next().is_some();
            found.name("name").is_some()
                || is_year
                    && (prompt.contains(&format!("{}-", &found[0]))
                        && !among("are were have has had", before)
                        || among("in for since from to until before after and", before) && after != "rows")
                || !among(" rows to", after) && quotes(&format!("{} {after}", &found[0]))
                || is_question && (is_round || is_duration(after) || among("top last", before))
        })
    }

    /// Whether `text` has a figure that nobody gave and `is_innocent`, seeing the words around it, rejects.
    fn any_unknown(&self, text: &str, is_innocent: impl Fn(&Captures, &str, &str) -> bool) -> bool {
        let text = fold(text);
        let text = DAY.replace_all(&text, " $year$iso ");
        FIGURE.captures_iter(&text).any(|found| {
            let place = found.get_match().range();
            let is_gap = |letter: char| !letter.is_alphanumeric();
            let before = text[..place.start].trim_end().rsplit(is_gap).next().unwrap_or_default();
            let after =
                text[place.end..].trim_start_matches([' ', '-']).split(is_gap).next().unwrap_or_default();
            let is_idiom = &found[0] == "two" && among("the these those", before)
                || &found[0] == "half" && among("first second", before) && self.queries.contains("-07-01")
                || &found[0] == "double" && among("counted counting count check", after);
            !is_idiom
                && !readings(&found).iter().any(|it| self.numbers.contains(it))
                && !is_innocent(&found, before, after)
        })
    }
}

fn is_duration(unit: &str) -> bool {
    among("hour day week month quarter year", unit.trim_end_matches('s'))
}
