//! Numbers as people write them: `1.234,50`, `$1,200`, `(1,200)` and `12%`.

use super::grid::STORED_NUMBER;

const UNITS: [&str; 32] = [
    "%", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "₫", "฿", "₱", "₦", "￥", "円", "R$", "US$", "A$",
    "C$", "CA$", "NZ$", "HK$", "zł", "Kč", "kr", "USD", "EUR", "GBP", "CHF", "CAD", "AUD",
];

#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    is_negative: bool,
    /// The digits with their separators.
    body: &'a str,
    exponent: &'a str,
    pub unit: Option<&'static str>,
    /// Whether it is well formed with a decimal point, and with a decimal comma.
    pub fits_point: bool,
    pub fits_comma: bool,
    /// The file stored it as a number, so it says nothing of how numbers in text are written.
    pub is_stored: bool,
    /// It has nothing but digits and a sign.
    pub is_whole: bool,
    /// As a number it would lose something: a leading zero, a phone number's plus, or its last digits.
    pub is_code: bool,
}

impl<'a> Number<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        let stored = cell.strip_prefix(STORED_NUMBER);
        let text = stored.unwrap_or(cell);
        let first = text.bytes().position(|byte| byte.is_ascii_digit())?;
        let first = first - usize::from(text[..first].ends_with(['.', ',']));
        let end = text.bytes().rposition(|byte| byte.is_ascii_digit())? + 1;
        let (is_negative, unit) = read_affixes(&text[..first], &text[end..])?;
        let digits = &text[first..end];
        let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
        let (body, exponent) = if is_whole { (digits, "") } else { split_exponent(digits)? };
        let fits_point = is_whole || is_well_formed(body, b'.', ',');
        let fits_comma = is_whole || stored.is_none() && is_well_formed(body, b',', '.');
        let is_code = is_whole
            && unit.is_none()
            && (body.len() > 1 && body.starts_with('0')
                || body.len() > 18 && body.parse::<i64>().is_err()
                || body.len() > 8 && text.starts_with('+'));
        let is_stored = stored.is_some();
        let number =
            Self { is_negative, body, exponent, unit, fits_point, fits_comma, is_stored, is_whole, is_code };
        (fits_point || fits_comma).then_some(number)
    }

    /// Whether it has two readings, as `1.234` has.
    pub fn is_ambiguous(&self) -> bool {
        !self.is_whole && self.fits_point && self.fits_comma && self.body.contains(['.', ','])
    }

    pub fn has_exponent(&self) -> bool {
        !self.exponent.is_empty()
    }

    /// The whole part with its separators, and the fraction.
    fn parts(&self, decimal_comma: bool) -> (&'a str, &'a str) {
        let mark = if self.fits_comma && (decimal_comma || !self.fits_point) { b',' } else { b'.' };
        split_at_byte(self.body, mark).unwrap_or((self.body, ""))
    }

    /// How many decimal places it has, without trailing zeros.
    pub fn places(&self, decimal_comma: bool) -> usize {
        self.parts(decimal_comma).1.trim_end_matches('0').len()
    }

    /// The number in plain digits. Trailing zeros go, since a workbook of the same data has none.
    pub fn digits(&self, decimal_comma: bool) -> String {
        let (whole, fraction) = self.parts(decimal_comma);
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let mut digits = String::with_capacity(self.body.len() + 2);
        if self.is_negative && !(whole.is_empty() && fraction.is_empty()) {
            digits.push('-');
        }
        if whole.is_empty() {
            digits.push('0');
        }
        for digit in whole.bytes().filter(u8::is_ascii_digit) {
            digits.push(digit.into());
        }
        if !fraction.is_empty() {
            digits.push('.');
            digits.push_str(fraction);
        }
        digits.push_str(self.exponent);
        digits
    }

    pub fn to_f64(self, decimal_comma: bool) -> f64 {
        self.digits(decimal_comma).parse().unwrap_or_default()
    }
}

/// The currency or percent sign that `text` is, in any of its spellings.
pub fn unit_named(text: &str) -> Option<&'static str> {
    UNITS.into_iter().find(|unit| *unit == text)
}

/// Whether the number is negative, and its unit. `None` if anything else stands around the digits.
fn read_affixes(before: &str, after: &str) -> Option<(bool, Option<&'static str>)> {
    if before.is_empty() && after.is_empty() {
        return Some((false, None));
    }
    let is_sign =
        |letter: char| matches!(letter, '-' | '−' | '–' | '+' | '(' | ')') || letter.is_whitespace();
    let unit = match (before.trim_matches(is_sign), after.trim_matches(is_sign)) {
        ("", "") => None,
        // Without a space, `CAD001` is a code.
        (unit, "")
            if unit.bytes().all(|byte| byte.is_ascii_alphabetic())
                && !before.ends_with(char::is_whitespace) =>
        {
            return None;
        }
        (unit, "") | ("", unit) => Some(unit_named(unit)?),
        _ => return None,
    };
    let minuses = before.matches(['-', '−', '–']).count() + after.matches(['-', '−']).count();
    let in_brackets = before.contains('(');
    let is_sound = in_brackets == after.contains(')')
        && minuses + usize::from(in_brackets) <= 1
        && !before.contains(')')
        && !after.contains(['+', '(', '–']);
    is_sound.then_some((minuses == 1 || in_brackets, unit))
}

fn split_at_byte(text: &str, mark: u8) -> Option<(&str, &str)> {
    text.bytes().position(|byte| byte == mark).map(|at| (&text[..at], &text[at + 1..]))
}

/// An exponent needs a sign or a fraction, since `12E3` is more often a code.
fn split_exponent(digits: &str) -> Option<(&str, &str)> {
    let Some(at) = digits.bytes().position(|byte| byte | 0x20 == b'e') else { return Some((digits, "")) };
    let (body, power) = (&digits[..at], &digits[at + 1..]);
    let is_marked = power.starts_with(['+', '-']) || body.contains(['.', ',']);
    let is_finite = power.parse::<i16>().is_ok_and(|power| (-330..300).contains(&power));
    (is_marked && is_finite && !body.is_empty()).then(|| digits.split_at(at))
}

fn is_well_formed(body: &str, decimal_mark: u8, group_mark: char) -> bool {
    let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = split_at_byte(body, decimal_mark).unwrap_or((body, ""));
    if !all_digits(fraction) {
        return false;
    }
    let Some(mark) = whole.chars().find(|letter| !letter.is_ascii_digit()) else { return true };
    if mark != group_mark && !matches!(mark, ' ' | '\u{202f}' | '\u{2009}' | '\'' | '’') {
        return false;
    }
    let mut groups = whole.split(mark);
    let (first, last) = (groups.next().unwrap_or_default(), groups.next_back().unwrap_or_default());
    // India groups by two above the thousands.
    let is_middle = |group: &str| all_digits(group) && (group.len() == 3 || group.len() == 2 && mark == ',');
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && all_digits(last)
        && groups.all(is_middle)
}
