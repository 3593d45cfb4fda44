//! What stands beside a column's figures: a currency, a percent sign or a unit.
//!
//! A currency is never guessed. A confirmed fact, a hint or the column's own name must state it.

use super::heading::stem;
use super::meaning::{MONEY_WORDS, has};
use super::{Column, ColumnHint, Meaning, Table, Value, among, name_words};

/// These go before a figure. Any other sign, such as `kr`, follows it as a word does.
const SIGNS: &str = "$ € £ ¥ ₹ ₩ ₽ ₺ ₪ ₫ ₱ ₦ ₴ ฿ R$ A$ C$ S$ AU$ CA$ HK$ MX$ NZ$ US$";
const USUAL_SIGNS: [(&str, &str); 7] =
    [("USD", "$"), ("EUR", "€"), ("GBP", "£"), ("JPY", "¥"), ("INR", "₹"), ("KRW", "₩"), ("BRL", "R$")];
/// The codes that a name may hold. Others, such as `ALL` and `TOP`, are more often words.
pub(super) const CODES_IN_NAMES: &str =
    "usd eur gbp jpy cad aud nzd chf cny hkd sgd inr krw brl mxn sek nok dkk pln czk huf zar aed";
/// A larger quotient is likelier a weighted average of percentages than over 1,000%.
const MAX_FRACTION: f64 = 10.0;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Symbol {
    #[default]
    None,
    /// A sign, or an ISO 4217 code.
    Currency(&'static str),
    /// The values run from 0 to 100.
    Percent,
    /// The values are shares of 1, and are shown as percentages.
    Fraction,
    /// A unit such as `days` or `kg`.
    Word(String),
}

impl Symbol {
    /// Reads the unit of a [`ColumnHint`] or of a fact.
    pub fn read(unit: &str) -> Self {
        let unit = unit.trim();
        let code = if among(CODES_IN_NAMES, unit) { unit.to_uppercase() } else { unit.to_owned() };
        let code = iso_currency::Currency::from_code(&code).map(|currency| currency.code());
        let usual = |code| USUAL_SIGNS.iter().find(|(of, _)| *of == code).map_or(code, |(_, sign)| *sign);
        match (SIGNS.split(' ').find(|sign| *sign == unit).or(code.map(usual)), unit) {
            (Some(sign), _) => Self::Currency(sign),
            (_, "") => Self::None,
            (_, "%" | "percent") => Self::Percent,
            (_, "fraction") => Self::Fraction,
            (_, word) => Self::Word(word.into()),
        }
    }

    /// What [`Self::read`] reads it from.
    pub fn unit(&self) -> String {
        match self {
            Self::None => "",
            Self::Currency(sign) => sign,
            Self::Percent => "%",
            Self::Fraction => "fraction",
            Self::Word(word) => word,
        }
        .to_owned()
    }

    pub fn is_percentage(&self) -> bool {
        matches!(self, Self::Percent | Self::Fraction)
    }
}

impl Column {
    /// What a fact, a hint or a name such as `revenue_usd` states.
    pub(super) fn stated_symbol(&self) -> Symbol {
        if !self.kind.is_number() || self.hinted_grain().is_some() {
            return Symbol::None;
        } else if !self.unit.is_empty() {
            return Symbol::read(&self.unit);
        }
        if let Some(cents) = stem(&self.name).pop().filter(|word| among("cents pence", word)) {
            return Symbol::Word(cents);
        }
        let words = name_words(&self.name);
        let is_amount = self.derivation.meaning.is_none_or(|meaning| meaning > Meaning::Count)
            && self.derivation.times_100 != Some(true)
            && Meaning::by_name(&self.name) != Some(Meaning::Percentage)
            && !words.windows(2).any(|pair| pair[0] == "to" && among(CODES_IN_NAMES, &pair[1]))
            && !has(&self.name, "rate fx share ratio count num n cents pence k m thousands millions");
        let first = words.first().filter(|_| has(&self.name, MONEY_WORDS));
        let code = words.last().into_iter().chain(first).find(|word| among(CODES_IN_NAMES, word));
        code.filter(|_| is_amount).map_or(Symbol::None, |code| Symbol::read(code))
    }
}

impl Table {
    pub fn symbol(&self, column: usize) -> Symbol {
        let own = &self.columns[column];
        match own.stated_symbol() {
            Symbol::None if self.meaning(column) == Meaning::Percentage && !self.may_be_fractions(column) => {
                Symbol::Percent
            }
            stated => stated,
        }
    }

    /// Whether the values could be shares of 1. A quotient that the SQL did not scale may well pass 1.
    pub fn may_be_fractions(&self, column: usize) -> bool {
        let derivation = self.columns[column].derivation;
        let most = if derivation.is_quotient { MAX_FRACTION } else { 1.0 };
        derivation.times_100 != Some(true)
            && self.values(column).filter_map(Value::as_f64).all(|value| value.abs() <= most)
    }

    /// Whether nothing that is known of the column, or that its rows say, speaks against the currency `sign`.
    pub fn may_be_in(&self, column: usize, sign: &str) -> bool {
        let is_other =
            |value: &Value| matches!(Symbol::read(&value.as_text()), Symbol::Currency(own) if own != sign);
        match self.symbol(column) {
            Symbol::None => {
                !(0..self.columns.len()).any(|it| self.holds_units(it) && self.values(it).any(is_other))
            }
            Symbol::Currency(own) => own.ends_with(sign),
            _ => false,
        }
    }

    /// Gives the columns their labels and units. A unit that is known already stands.
    pub fn apply(&mut self, hints: &[ColumnHint]) {
        for hint in hints {
            let Some(column) = self.column_index(&hint.column) else { continue };
            let is_open = self.columns[column].stated_symbol() == Symbol::None;
            let own = &mut self.columns[column];
            if is_open && !hint.unit.is_empty() {
                own.unit = hint.unit.clone();
            }
            if !hint.label.is_empty() {
                own.label = hint.label.clone();
            }
        }
    }

    /// Whether a column looks like money, and nothing has said in which currency.
    pub fn lacks_a_currency(&self) -> bool {
        (0..self.columns.len())
            .any(|it| self.meaning(it) == Meaning::Money && self.symbol(it) == Symbol::None)
    }
}
