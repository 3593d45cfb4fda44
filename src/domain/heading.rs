//! A column's name in words.

use itertools::Itertools;

use super::symbol::CODES_IN_NAMES;
use super::{Symbol, Table, among, name_words};
use crate::locale::Language;

const INITIALS: &str = "id sku aov mrr arr ltv arpu arpa acv cac nrr grr nps csat ctr dau wau mau sla url api \
    utm vat gmv roi ytd mtd qtd fy q1 q2 q3 q4 csm ip";
const SHORTENED: [(&str, &str); 9] = [
    ("avg", "average"),
    ("qty", "quantity"),
    ("cnt", "count"),
    ("amt", "amount"),
    ("prev", "previous"),
    ("pct", "%"),
    ("yoy", "year-on-year"),
    ("mom", "month-on-month"),
    ("qoq", "quarter-on-quarter"),
];

impl Table {
    /// A column's label, or else its name in words, less a unit that its cells show.
    pub fn heading(&self, column: usize) -> String {
        let (own, symbol) = (&self.columns[column], self.symbol(column));

        let short = stem(&own.name);
        // `churn` and `churn_pct` must still be told apart.
        let is_distinct = self.columns.iter().filter(|other| stem(&other.name) == short).count() == 1;
        let is_shown = symbol.is_percentage() || matches!(symbol, Symbol::Currency(_));
        let ends_well = short.last().is_some_and(|word| !among("in as", word));
        let heading = match () {
            () if !own.label.is_empty() => own.label.clone(),
            () if is_shown && is_distinct && ends_well && is_identifier(&own.name) => {
                in_words(&short.join("_"))
            }
            () => in_words(&own.name),
        };
        match symbol {
            Symbol::Word(unit) if !heading.to_lowercase().contains(&unit.to_lowercase()) => {
                format!("{heading} ({unit})")
            }
            _ => heading,
        }
    }
}

/// The words of a name, less any currency or percentage at its end.
pub fn stem(name: &str) -> Vec<String> {
    let mut words = name_words(name);
    words.pop_if(|word| among("pct percent", word) || among(CODES_IN_NAMES, word));
    words
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// `total_revenue` becomes `Total revenue`. A name that is not an identifier only gains a capital.
pub fn in_words(name: &str) -> String {
    let spell = |word: String| match SHORTENED.iter().find(|(short, _)| *short == word) {
        Some((_, whole)) => (*whole).to_owned(),
        None if among(INITIALS, &word) || among(CODES_IN_NAMES, &word) => word.to_uppercase(),
        None => word,
    };
    let words = match name {
        "n" => "count".into(),
        "?column?" => "value".into(),
        _ if is_identifier(name) && name.contains(char::is_alphanumeric) => {
            name_words(name).into_iter().map(spell).join(" ")
        }
        _ if name.contains('(') => return name.into(),
        _ => name.to_owned(),
    };
    let mut letters = words.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// A heading inside a sentence, where only initials keep their capitals.
pub fn in_sentence(heading: &str) -> String {
    // German nouns have capitals.
    if Language::current() == Language::German {
        return heading.into();
    }
    let lower = |word: &str| {
        if word.chars().skip(1).any(|it| it.is_uppercase() || it.is_ascii_digit()) {
            word.into()
        } else {
            word.to_lowercase()
        }
    };
    heading.split(' ').map(lower).join(" ")
}
