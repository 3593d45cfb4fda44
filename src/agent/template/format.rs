//! The format after a placeholder's colon, such as `$,.2f` or `+.1%`.

use bigdecimal::{BigDecimal, Signed, Zero};

use crate::domain::Symbol;
use crate::locale;
use crate::render::number;

const MAX_PLACES: i64 = 12;

/// Figures always get separators and are never abbreviated, whatever the format asks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Format {
    pub signed: bool,
    pub currency: String,
    places: Option<i64>,
    pub percent: bool,
}

impl Format {
    pub fn parse(text: &str) -> Option<Self> {
        let (signed, text) = text.strip_prefix('+').map_or((false, text), |rest| (true, rest));
        let symbol_ends =
            text.find([',', '.', '%']).unwrap_or_else(|| text.trim_end_matches(['d', 'f']).len());
        let (currency, text) = text.split_at(symbol_ends);
        let text = text.trim_start_matches(',');
        let kind = text.trim_start_matches('.').trim_start_matches(|letter: char| letter.is_ascii_digit());
        let places = text[..text.len() - kind.len()].trim_start_matches('.').parse().ok();
        let valid = currency.chars().count() <= 4
            && !currency.contains(|letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit())
            && places.is_none_or(|places| places <= MAX_PLACES)
            && ["", "f", "d", "s", "%"].contains(&kind);
        let places = places.filter(|_| kind != "s");
        valid.then(|| Self { signed, currency: currency.to_owned(), places, percent: kind == "%" })
    }

    pub fn percentage() -> Self {
        Self { percent: true, ..Self::default() }
    }

    /// The same in a column's currency, which is better known than one that the template names.
    pub fn in_unit(self, symbol: &Symbol) -> Self {
        match symbol {
            Symbol::Currency(currency) => Self { currency: (*currency).into(), ..self },
            Symbol::None => self,
            _ => Self { currency: String::new(), ..self },
        }
    }

    /// `usual_places` applies when the format names none.
    pub fn write(&self, figure: &BigDecimal, usual_places: i64) -> String {
        let figure = if self.percent { figure * BigDecimal::from(100) } else { figure.clone() };
        let places = self.places.unwrap_or(match () {
            () if self.percent => 1,
            () if self.currency.is_empty() || usual_places == 0 && figure.is_integer() => usual_places,
            () => 2,
        });
        let places = number::places_short_of_100(&figure, places);
        // A small figure must not be rounded to zero.
        let vanishes = figure.round(places).is_zero() && !figure.is_zero();
        let digits = if vanishes {
            locale::respelt(&number::readable(&figure.abs()))
        } else {
            locale::number(&figure.abs(), places)
        };
        let sign = match () {
            () if figure.is_negative() => "-",
            () if self.signed && figure.is_positive() => "+",
            () => "",
        };
        let written = locale::money(&format!("{sign}{digits}"), &self.currency);
        if self.percent { locale::percent(&written) } else { written }
    }
}
