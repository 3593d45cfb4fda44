//! Finds secrets and contact details inside text.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use regex::{Regex, RegexSet};

use super::Sensitivity::{self, Contact, Secret};
use super::checksums::{aadhaar, dni, iban, luhn, nir};
use super::formats::{digit_count, is_amount, is_date, is_flag, is_random};
use super::names::{Confidence, Detail, Hint};
use super::vocabulary::{self, is};

pub const HIDDEN: &str = "[hidden]";
/// Left out of the patterns that an engine is given, as a column's character set may lack them.
const OTHER_LETTERS: &str = "À-žЀ-ӿ";
/// How far before a value its name may start, in characters.
const MAX_NAME: usize = 40;

/// Its pattern is in the syntax that all engines share. If that has a group, only the group is hidden.
struct Format {
    class: Sensitivity,
    pattern: &'static str,
    check: fn(&str) -> bool,
    /// Whether it counts only where it is not part of a longer code.
    stands_alone: bool,
}

const fn token(class: Sensitivity, pattern: &'static str, check: fn(&str) -> bool) -> Format {
    Format { class, pattern, check, stands_alone: false }
}

const fn number(class: Sensitivity, pattern: &'static str, check: fn(&str) -> bool) -> Format {
    Format { class, pattern, check, stands_alone: true }
}

const ANY: fn(&str) -> bool = |_| true;

#[rustfmt::skip]
const FORMATS: [Format; 23] = [
    token(Secret, "-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^-]*(?:-----END[A-Z ]*-----)?", ANY),
    token(Secret, "://[^ /:@]*:([^ /]+)@", ANY),
    token(Secret, "[?&](?:key|sig|[A-Za-z-]*[Ss]ignature|auth|code|session|sid)=([A-Za-z0-9%_.+-]{16,})", ANY),
    token(Secret, "(?:Bearer |Basic |hooks.slack.com/services/|/api/webhooks/)([A-Za-z0-9_.+/=-]{16,})", is_made_up),
    token(Secret, "(?:(?:sk|rk|key|api|secret)_(?:live|test|prod)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|shp(?:at|ss)_|dop_v1_)[A-Za-z0-9_-]{6,}", ANY),
    token(Secret, "(?:sk-|key-|hf_|npm_|pypi-|dapi|AIza|ya29[.]|SG[.])[A-Za-z0-9_.-]{16,}[A-Za-z0-9_-]", is_made_up),
    token(Secret, "(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[A-Za-z0-9_-]{8,}[.][A-Za-z0-9_.-]+[A-Za-z0-9_-]", ANY),
    token(Secret, "(?:[$](?:2[abxy]?|[156yPHS]|argon2[a-z]*|apr1|scrypt|pbkdf2[a-z0-9-]*)[$]|(?:pbkdf2|scrypt|SCRAM-)[A-Za-z0-9_-]*[$:]|[{]S?SHA[0-9]*[}])[A-Za-z0-9$./+=,:_-]{12,}", ANY),
    // Payment cards.
    number(Secret, "[2-6][0-9]{3}(?:[ -]?[0-9]{4}){3}|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5}", luhn),
    number(Secret, "[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?", iban),
    // National ids of the United States, Brazil, Russia, Switzerland, Belgium and Chile.
    number(Secret, "[0-9]{3}-[0-9]{2}-[0-9]{4}|[0-9]{3}[.][0-9]{3}[.][0-9]{3}-[0-9]{2}|[0-9]{3}-[0-9]{3}-[0-9]{3} [0-9]{2}|756[.][0-9]{4}[.][0-9]{4}[.][0-9]{2}|[0-9]{2}[.][0-9]{2}[.][0-9]{2}-[0-9]{3}[.][0-9]{2}|[0-9]{1,2}[.][0-9]{3}[.][0-9]{3}-[0-9kK]", ANY),
    // Those of China, Korea, Mexico, Italy and Britain.
    number(Secret, "[1-8][0-9]{5}(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]{4}[0-9Xx]|[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]-[1-4][0-9]{6}|[A-Z]{4}[0-9]{6}[HM][A-Z]{5}[A-Z0-9][0-9]|[A-Z]{6}[0-9]{2}[A-EHLMPR-T][0-9]{2}[A-Z][0-9]{3}[A-Z]|[A-Z]{2} [0-9]{2} [0-9]{2} [0-9]{2} [A-D]", ANY),
    number(Secret, r"(?:[0-9]{2}|[XYZ]-?[0-9])\.?[0-9]{3}\.?[0-9]{3}-?[A-Z]", dni),
    number(Secret, "[12] ?[0-9]{2} ?[01][0-9] ?[0-9]{2} ?[0-9]{3} ?[0-9]{3} ?[0-9]{2}", nir),
    number(Secret, "[2-9][0-9]{3} [0-9]{4} [0-9]{4}", aadhaar),
    // Sweden's.
    number(Secret, "(?:19|20)?[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]-[0-9]{4}", |text| text.len() >= 11 && luhn(&text[text.len() - 11..])),
    // A run of random characters, where it is not the whole value.
    token(Secret, "[ =:/]([A-Za-z0-9+_]{32,})", |text| digit_count(text) > 0 && is_random(text)),
    token(Contact, "[A-Za-z0-9À-žЀ-ӿ_][A-Za-z0-9À-žЀ-ӿ_.+'-]*(?:@|%40)(?:[A-Za-z0-9À-žЀ-ӿ-]+[.])+[A-Za-zÀ-žЀ-ӿ]{2,}", is_email),
    number(Contact, "[+][1-9][0-9 ().-]{6,20}[0-9]", is_phone),
    number(Contact, "(?:[18] ?)?[(][0-9]{2,3}[)] ?[0-9][0-9 -]{5,10}[0-9]|[(]0[0-9]{3,4}[)] ?[0-9][0-9 -]{3,9}[0-9]", is_phone),
    number(Contact, "(?:1[ .-])?(?:[0-9]{3}-[0-9]{3}-|[0-9]{3}[.][0-9]{3}[.]|[0-9]{3} [0-9]{3} )[0-9]{4}|1[3-9][0-9][ -][0-9]{4}[ -][0-9]{4}", ANY),
    number(Contact, "0[1-9](?:[ .][0-9]{2}){4}", ANY),
    number(Contact, "0[1-9][0-9]{0,3}[ /-](?:[0-9]{3,4}[ -])?[0-9]{3,8}", |text| (10..=12).contains(&digit_count(text))),
];

static ANY_FORMAT: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(FORMATS.iter().map(|format| format.pattern)).expect("the patterns are valid")
});
static COMPILED: [OnceLock<Regex>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];

fn is_made_up(text: &str) -> bool {
    text.split(['-', '_', '.', '/'])
        .any(|part| part.len() >= 12 && (digit_count(part) > 0 || is_random(part)))
}

/// `logo@2x.png` is a file.
fn is_email(text: &str) -> bool {
    !["@2x.", "@3x."].iter().any(|size| text.contains(size))
}

/// `+40.712776` is a measurement.
fn is_phone(text: &str) -> bool {
    let is_decimal = text.split(' ').any(|part| part.matches('.').count() == 1 && !part.contains('-'));
    (9..=15).contains(&digit_count(text)) && !is_decimal
}

#[derive(Clone, Debug)]
pub struct Found {
    pub range: Range<usize>,
    pub class: Sensitivity,
    cue: Cue,
}

#[derive(Clone, Copy, Debug)]
enum Cue {
    Format(usize),
    /// Where the word before the value starts.
    Name(usize),
}

impl Found {
    /// A regular expression with which an engine can find the like of it.
    pub fn pattern(&self, text: &str) -> String {
        match self.cue {
            Cue::Format(index) => FORMATS[index].pattern.replace(OTHER_LETTERS, ""),
            Cue::Name(start) => {
                let name = text[start..self.range.start]
                    .chars()
                    .map(|it| if it.is_alphanumeric() { it } else { '.' });
                format!("{}[^ &;]+(?: [0-9][0-9.-]*)*", name.collect::<String>())
            }
        }
    }
}

/// In order, and never overlapping.
pub fn find(text: &str) -> Vec<Found> {
    let mut found = by_name(text);
    for (index, range, is_valid) in candidates(text) {
        found.extend(is_valid.then(|| Found { range, class: FORMATS[index].class, cue: Cue::Format(index) }));
    }
    found.sort_by_key(|one| (one.range.start, usize::MAX - one.range.end));
    let merged = found.into_iter().coalesce(|one, next| match next.range.start < one.range.end {
        // With its host, the end of a URL's password looks like an e-mail address.
        true if text[one.range.end..].starts_with('@')
            && one.class == Secret
            && text[..one.range.start].ends_with(':') =>
        {
            Ok(one)
        }
        true => {
            let range = one.range.start..one.range.end.max(next.range.end);
            Ok(Found { range, class: one.class.max(next.class), ..one })
        }
        false => Err((one, next)),
    });
    merged.collect()
}

/// `text` with each of its `parts` replaced by what `label` gives for it.
pub fn replace(
    text: &str,
    parts: impl IntoIterator<Item = Range<usize>>,
    label: impl Fn(&str) -> String,
) -> String {
    let (mut kept, mut done) = (String::new(), 0);
    for range in parts {
        kept += &text[done..range.start];
        kept += &label(&text[range.clone()]);
        done = range.end;
    }
    kept + &text[done..]
}

pub fn hide(text: &str) -> Cow<'_, str> {
    match &find(text)[..] {
        [] => text.into(),
        found => replace(text, found.iter().map(|one| one.range.clone()), |_| HIDDEN.into()).into(),
    }
}

/// Whether all of `text` has the form of a protected number, and fails its check.
pub(super) fn is_lookalike(text: &str) -> bool {
    let whole = candidates(text).into_iter().filter(|(_, range, _)| range.len() == text.len()).collect_vec();
    !whole.is_empty() && whole.iter().all(|&(index, _, is_valid)| FORMATS[index].stands_alone && !is_valid)
}

/// The format, the place and whether the check passes.
fn candidates(text: &str) -> Vec<(usize, Range<usize>, bool)> {
    // Most cells are a few words or a date, and are not worth a search.
    let is_moment =
        text.len() <= 32 && text.bytes().all(|it| b"0123456789-/.: TZ+".contains(&it)) && is_date(text);
    let has_long_word =
        || text.split(' ').any(|word| word.len() >= 12 && !word.chars().all(char::is_lowercase));
    if is_moment
        || !(digit_count(text) >= 6 || text.contains('@') || text.contains("-----") || has_long_word())
    {
        return Vec::new();
    }
    let mut all = Vec::new();
    for index in ANY_FORMAT.matches(text) {
        let format = &FORMATS[index];
        let regex = COMPILED[index].get_or_init(|| Regex::new(format.pattern).expect("the pattern is valid"));
        for groups in regex.captures_iter(text) {
            let Some(Range { start, end }) = groups.iter().flatten().last().map(|it| it.range()) else {
                continue;
            };
            let is_inside_word =
                groups.len() == 1 && text[..start].ends_with(|it: char| it.is_ascii_alphanumeric());
            if is_inside_word || format.stands_alone && continues(text[..start].chars().rev()) {
                continue;
            }
            // The match may have run on into the next word.
            let ends = text[start..end].rmatch_indices(' ').map(|(place, _)| start + place);
            let mut ends = [end].into_iter().chain(ends);
            let holds = |&end: &usize| {
                let part = &text[start..end];
                (format.check)(part)
                    && (!format.stands_alone || !continues(text[end..].chars()) && regex.is_match(part))
            };
            let valid = ends.find(holds);
            all.push((index, start..valid.unwrap_or(end), valid.is_some()));
        }
    }
    all
}

/// Whether these neighbours, nearest first, make a number part of a longer code.
fn continues(mut neighbours: impl Iterator<Item = char>) -> bool {
    match neighbours.next() {
        Some('-' | '_') => neighbours.next().is_some_and(|next| next.is_ascii_alphanumeric()),
        Some('.') => neighbours.next().is_some_and(|next| next.is_ascii_digit()),
        next => next.is_some_and(|next| next.is_ascii_alphanumeric()),
    }
}

/// Values that only the words before them give away: `?token=abc123`, `her PIN is 4821`.
fn by_name(text: &str) -> Vec<Found> {
    let is_gap = |letter: char| " \t\n:=：#\"'".contains(letter);
    let mut found = Vec::new();
    if !text.contains(|letter: char| letter.is_ascii_digit() || ":=：".contains(letter)) {
        return found;
    }
    for ((_, previous), (start, first)) in text.char_indices().tuple_windows() {
        if !(is_gap(previous) || previous > '\u{2e80}') || !first.is_ascii_graphic() || is_gap(first) {
            continue;
        }
        let (name, rest) = (text[..start].trim_end_matches(is_gap), &text[start..]);
        let gap = &text[name.len()..start];
        let is_end = |letter: char| {
            !letter.is_ascii_graphic() && !letter.is_lowercase() || "&;,\"'<>".contains(letter)
        };
        let size =
            rest.char_indices().take(512).find(|&(_, letter)| is_end(letter)).map_or(rest.len(), |it| it.0);
        let word = rest[..size].trim_end_matches(['.', ')', '}']);
        let is_assigned = gap.contains('=') || gap.contains([':', '：']) && !rest[size..].starts_with(' ');
        let name = name
            .strip_suffix('.')
            .filter(|it| it.rsplit(' ').next().is_some_and(|it| it.len() <= 3))
            .unwrap_or(name);
        if word.len() < 3 || !name.ends_with(char::is_alphabetic) || !is_assigned && digit_count(word) == 0 {
            continue;
        }
        let Some(Hint { detail, confidence }) = hint_before(name) else { continue };
        let value = match detail {
            Detail::Password | Detail::Token | Detail::Pin => word,
            Detail::Email | Detail::Address => continue,
            _ => number_at(rest),
        };
        let holds = match detail {
            Detail::Password if confidence == Confidence::Certain => {
                let is_figure = is_date(value) || is_amount(value) && value.len() < 6;
                !is_flag(value)
                    && value != "null"
                    && value != HIDDEN
                    && (is_assigned || value.len() >= 5 && !is_figure)
            }
            Detail::Token => detail.fits(value) || gap == "=" && value.len() >= 6,
            _ => detail.fits(value),
        };
        let last_word = name.char_indices().rev().take(8).take_while(|(_, it)| it.is_alphabetic()).last();
        let cue = Cue::Name(last_word.map_or(name.len(), |(place, _)| place));
        found.extend(holds.then(|| Found { range: start..start + value.len(), class: detail.class(), cue }));
    }
    found
}

fn hint_before(text: &str) -> Option<Hint> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || " _-".contains(letter);
    let (start, _) = text.char_indices().rev().take(MAX_NAME).take_while(|&(_, it)| is_in_name(it)).last()?;
    thread_local! {
        /// Cell after cell of a column has the same words before its number, as in "Invoice 1042".
        static LAST: RefCell<(String, Option<Hint>)> = RefCell::default();
    }
    LAST.with_borrow_mut(|(name, hint)| {
        if *name != text[start..] {
            (*name, *hint) = (text[start..].to_owned(), hint_in(&text[start..]));
        }
        *hint
    })
}

fn hint_in(name: &str) -> Option<Hint> {
    let mut words = vocabulary::words(name);
    while words.pop_if(|last| is("link", last)).is_some() {}
    let last = &words[words.len().saturating_sub(6)..];
    let is_call = || vocabulary::at_end(last).contains(&"call");
    Hint::of_ending(last)
        .or_else(|| is_call().then_some(Hint { detail: Detail::Phone, confidence: Confidence::Possible }))
}

/// The groups of digits and capitals with which `text` starts.
fn number_at(text: &str) -> &str {
    let is_part = |it: char| it.is_ascii_digit() || it.is_ascii_uppercase() || "+-()./ ".contains(it);
    let run = &text[..text.char_indices().take(40).take_while(|&(_, it)| is_part(it)).count()];
    let groups = run.split_inclusive(' ').take_while(|group| digit_count(group) > 0);
    run[..groups.map(str::len).sum()].trim_end_matches(|it: char| !it.is_ascii_alphanumeric())
}

impl Sensitivity {
    /// The worst that one text is or mentions.
    pub fn of_text(text: &str) -> Self {
        find(text).iter().map(|found| found.class).max().unwrap_or_default()
    }
}
