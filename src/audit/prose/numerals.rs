//! Reads the figures of a sentence: digits and words, with their scale, unit and hedge.

use super::sentence::{MONTHS, Sentence};
use super::sheet::{Measure, Sheet};
use super::tokens::{Class, readings};

const SMALL_NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve";
/// How far a figure may be from the truth after `about`, `over` or `nearly`.
const ABOUT: f64 = 0.05;
const BEYOND: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hedge {
    None,
    About,
    Over,
    Under,
}

#[derive(Clone, Debug)]
pub struct Figure {
    pub at: usize,
    /// Each possible value, with the size of its last digit.
    readings: Vec<(f64, f64)>,
    pub percent: bool,
    /// `3x`, `three times`, `doubled`.
    pub multiple: bool,
    pub hedge: Hedge,
    /// Digits alone, with no separator, unit or currency.
    plain: bool,
}

impl Figure {
    pub fn value(&self) -> f64 {
        self.readings[0].0
    }

    pub fn whole(&self) -> Option<usize> {
        self.plain.then(|| self.value() as usize)
    }

    pub fn year(&self) -> Option<i32> {
        self.whole().filter(|year| (1900..=2100).contains(year)).map(|year| year as i32)
    }

    pub fn repeats(&self, given: &Self) -> bool {
        self.percent == given.percent && given.readings.iter().any(|&(value, _)| self.fits(value))
    }

    /// Whether this is a fair way to write `truth`. Words carry the sign.
    pub fn fits(&self, truth: f64) -> bool {
        let truth = truth.abs();
        self.readings.iter().any(|&(value, digit)| {
            // 2,300 is 2,328.60 to two digits, but 500 is not 523 unless the writer says "about".
            let is_round = |step: &f64| {
                digit >= 1.0 && value >= 10.0 * step && value % step == 0.0 && self.year().is_none()
            };
            let step = std::iter::successors(Some(digit * 10.0), |step| Some(step * 10.0))
                .take_while(is_round)
                .last();
            let rounding = step.unwrap_or(digit) * 0.500_001;
            let is_coarse =
                digit >= 1.0 && value % (10.0 * digit) == 0.0 || self.multiple || value < 10.0 * digit;
            let slack = |share: f64| if is_coarse { value * share } else { digit.min(value * share) };
            let (below, above) = match self.hedge {
                Hedge::None => (0.0, 0.0),
                Hedge::About => (slack(ABOUT), slack(ABOUT)),
                Hedge::Over => return truth >= value && truth - value <= slack(BEYOND).max(rounding),
                Hedge::Under => return truth <= value && value - truth <= slack(BEYOND).max(rounding),
            };
            (value - below.max(rounding)..=value + above.max(rounding)).contains(&truth)
        })
    }
}

impl Sentence {
    /// A whole number in digits or in words.
    pub fn count_at(&self, at: usize) -> Option<usize> {
        let text = &self.tokens.get(at)?.text;
        text.parse().ok().or_else(|| SMALL_NUMBERS.split(' ').position(|word| word == text))
    }

    pub fn figure_at(&self, at: usize) -> Option<Figure> {
        let token = &self.tokens[at];
        let next = self.tokens.get(at + 1);
        let mut figure = Figure {
            at,
            readings: Vec::new(),
            percent: false,
            multiple: false,
            hedge: self.hedge(at),
            plain: false,
        };
        if token.class == Class::Word {
            (figure.readings, figure.multiple, figure.percent) = match self.in_words(at)? {
                (times, true) => (vec![(times, times * 0.2)], true, false),
                (percent, false) => (vec![(percent, percent * 0.2)], false, true),
            };
            return Some(figure);
        }
        let scale = match next.map_or("", |next| next.text.as_str()) {
            "k" | "thousand" | "mil" | "tausend" | "千" => 1e3,
            "万" | "萬" => 1e4,
            "lakh" => 1e5,
            "m" | "mm" | "mn" | "mio" | "million" | "millions" | "millones" | "millionen" | "milhoes" => 1e6,
            "crore" => 1e7,
            "亿" | "億" => 1e8,
            "b" | "bn" | "billion" | "mrd" | "milliards" | "milliarden" => 1e9,
            "tn" | "trillion" => 1e12,
            _ => 1.0,
        };
        let in_code = token.joined
            && self.tokens[at - 1].class == Class::Word
            && self.tokens[at - 1].text.is_ascii()
            && !self.sees(at, -1, "usd eur gbp rs");
        let is_ordinal = next.is_some_and(|next| next.joined && next.is("st nd rd th er e o º ª"))
            || self.sees(at, -1, "# section");
        let in_date = token.text.len() <= 2
            && (self.sees(at, 1, MONTHS)
                || self.sees(at, -1, MONTHS) && !self.sees(at, 1, "%")
                || self.sees(at, 1, "月 日")
                || self.sees(at, 1, "de") && !self.is_english
                || token.joined && self.sees(at, -1, "- / :") && at > 1 && self.is_date_part(at - 2)
                || self.sees(at, 1, ": /")
                    && self.tokens.get(at + 2).is_some_and(|it| it.joined && it.class == Class::Number));
        let is_bullet = at == 0 && self.sees(at, 1, ". )") && self.tokens.len() > 2;
        if token.class != Class::Number || in_code || is_ordinal || in_date || is_bullet {
            return None;
        }
        let all = readings(&token.text).into_iter().take(if self.is_english { 1 } else { 2 });
        figure.readings = all.map(|(value, digit)| (value * scale, digit * scale)).collect();
        let range_end = if self.sees(at, 1, "- – to and") { 3 } else { 1 };
        figure.percent = [1, range_end]
            .iter()
            .any(|&it| self.sees(at, it, "% ％ percent pct percentage points pp prozent"))
            || self.sees(at, 1, "per por pour") && self.sees(at, 2, "cent ciento cento");
        figure.multiple = self.sees(at, 1, "x × times fold 倍 veces fois mal");
        figure.plain = token.text.bytes().all(|byte| byte.is_ascii_digit())
            && scale == 1.0
            && !figure.percent
            && !self.sees(at, -1, "$ € £ ¥");
        (!figure.readings.is_empty()).then_some(figure)
    }

    /// "Eleven tracks", where a measure counts tracks. Other small numbers count labels or periods.
    pub fn spelt_amount(&self, at: usize, sheets: &[Sheet]) -> Option<Figure> {
        let count = self.count_at(at).filter(|&count| count > 1 && self.tokens[at].class == Class::Word)?;
        let is_counted = |measure: &Measure| measure.words.len() == 1 && self.names(at + 1, measure);
        let is_amount = self.tokens.get(at + 1)?.text.ends_with('s')
            && sheets.iter().flat_map(|it| &it.measures).any(is_counted);
        (is_amount && !self.sees(at, -1, "the these those top first last -")).then(|| Figure {
            at,
            readings: vec![(count as f64, 1.0)],
            percent: false,
            multiple: false,
            hedge: self.hedge(at),
            plain: true,
        })
    }

    fn is_date_part(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        token.class == Class::Number
            && (token.text.len() == 4 || !self.figures.iter().any(|figure| figure.at == at))
    }

    /// A multiple or a percentage that is spelt out, and whether it is a multiple.
    fn in_words(&self, at: usize) -> Option<(f64, bool)> {
        let count = if self.sees(at, -1, "a") {
            Some(1)
        } else {
            at.checked_sub(1 + usize::from(self.sees(at, -1, "-"))).and_then(|it| self.count_at(it))
        };
        let is_period = self.sees_before(at, 1, "first second last latter each")
            || self.sees(at, 1, "earlier later before ago year");
        match self.tokens[at].text.as_str() {
            "double" | "doubled" | "doubling" | "twice"
                if !self.sees(at, 1, "- digit digits counted import imports")
                    && !self.sees(at, -1, "counted fell rose dipped") =>
            {
                Some((2.0, true))
            }
            "triple" | "tripled" | "tripling" => Some((3.0, true)),
            "quadrupled" => Some((4.0, true)),
            "halved" => Some((0.5, true)),
            "half" if self.sees(at, 1, "as") => Some((0.5, true)),
            // "Fell three times in a row" is a count.
            _ if self.sees(at, 1, "times")
                && self.tokens.get(at + 2).is_some_and(|it| {
                    it.class == Class::Word && !it.is("in during over this since and between before a")
                }) =>
            {
                Some((self.count_at(at)? as f64, true))
            }
            word if word.ends_with("fold") => {
                let count = SMALL_NUMBERS.split(' ').position(|it| word.strip_suffix("fold") == Some(it))?;
                Some((count as f64, true))
            }
            _ if is_period => None,
            "half" => Some((50.0, false)),
            "third" | "thirds" => Some((count? as f64 * 100.0 / 3.0, false)),
            "quarter" | "quarters" if self.sees(at, 1, "of") && count? < 4 => {
                Some((count? as f64 * 25.0, false))
            }
            "fifth" | "fifths" => Some((count? as f64 * 20.0, false)),
            _ => None,
        }
    }

    fn hedge(&self, at: usize) -> Hedge {
        let mut before = (0..at).rev().filter(|&it| !self.tokens[it].is("$ € £ ¥ a two three than - us usd"));
        let Some(word) = before.next() else { return Hedge::None };
        let is = |words| self.tokens[word].is(words);
        match () {
            () if is("over above more least exceeding exceeded exceeds exceed topped past >") => Hedge::Over,
            () if is("under below less fewer nearly almost <") => Hedge::Under,
            () if is(
                "about around roughly approximately some near between ~ ≈ unos environ etwa rund cerca 约",
            ) =>
            {
                Hedge::About
            }
            () if is("to") && self.sees(word, -1, "close") => Hedge::About,
            () => Hedge::None,
        }
    }
}
