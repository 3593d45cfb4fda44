//! What one secret or contact detail looks like.

use std::net::Ipv4Addr;

use crate::domain::among;

/// They make `1 TB Hard Drive` no street.
const HARDWARE: &str = "tb gb mb hard flash disk usb thumb wheel speed";
const STREET_WORDS: &str = "street st avenue ave road rd boulevard blvd lane ln drive dr way parkway \
    pkwy court ct place terrace highway hwy";
const KEY_PREFIXES: [&str; 12] = [
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "sk-",
    "whsec_",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
];

pub(super) fn is_credential(text: &str) -> bool {
    if text.len() < 20 {
        return false;
    }
    if text.contains("PRIVATE KEY-----") {
        return true;
    }
    if text.contains(' ') {
        return false;
    }
    let is_crypt = ["$", "pbkdf2", "scrypt", "SCRAM-"].iter().any(|start| text.starts_with(start))
        && text.matches(['$', ':']).count() >= 3;
    let has_login = text.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.split_once('@'));
    is_crypt
        || is_hash(text)
        || has_login.is_some_and(|(login, _)| login.contains(':'))
        || is_issued_key(text)
}

pub(super) fn is_issued_key(text: &str) -> bool {
    let has_prefix = KEY_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    text.starts_with("eyJ") && text.contains('.')
        || has_prefix && text.bytes().any(|byte| byte.is_ascii_digit())
}

/// A digest, or a long run of random characters.
pub(super) fn is_hash(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let is_digest = matches!(text.len(), 32 | 40 | 56 | 64 | 96 | 128)
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && has(u8::is_ascii_alphabetic);
    let is_random = text.len() >= 32
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.".contains(&byte))
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && {
            let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
            let changes = text.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1]));
            changes.count() * 5 > text.len() * 2
        };
    is_digest || is_random
}

pub(super) fn is_card_number(text: &str) -> bool {
    if !(15..=19).contains(&text.len()) || !text.bytes().all(|byte| b"0123456789 -".contains(&byte)) {
        return false;
    }
    let digits: Vec<u32> = text.chars().filter_map(|letter| letter.to_digit(10)).collect();
    let weigh =
        |(place, digit): (usize, &u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
    matches!((digits.len(), digits.first()), (15, Some(3)) | (16, Some(2..=6)))
        && digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

/// Whether `text` has a digit wherever `pattern` has a 9, and is otherwise the same.
fn fits(text: &str, pattern: &str) -> bool {
    let same = |(byte, wanted): (u8, u8)| if wanted == b'9' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() == pattern.len() && text.bytes().zip(pattern.bytes()).all(same)
}

pub(super) fn is_national_id(text: &str) -> bool {
    fits(text, "999-99-9999") || fits(text, "999.999.999-99")
}

pub(super) fn is_iban(text: &str) -> bool {
    let starts_right = matches!(text.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..]);
    if !starts_right || !(15..=42).contains(&text.len()) {
        return false;
    }
    let mut moved = text[4..].chars().chain(text[..4].chars()).filter(|letter| *letter != ' ');
    let remainder = moved.try_fold(0, |sum, letter| {
        letter.to_digit(36).map(|digit| (sum * if digit > 9 { 100 } else { 10 } + digit) % 97)
    });
    remainder == Some(1)
}

pub(super) fn is_email(text: &str) -> bool {
    let Some((name, host)) = text.split_once('@') else { return false };
    let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
    !name.is_empty() && !text.contains(' ') && ending.len() >= 2 && ending.chars().all(char::is_alphabetic)
}

pub(super) fn is_phone(text: &str) -> bool {
    if !(9..=22).contains(&text.len()) || !text.bytes().all(|byte| b"0123456789+-(). ".contains(&byte)) {
        return false;
    }
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_decimal = text.matches('.').count() == 1 && !text.contains([' ', '-']);
    let is_marked = text.starts_with('+') || text.starts_with('(') && !text.ends_with(')');
    let is_national =
        text.starts_with('0') && text.contains(' ') && !text.contains(['-', '.']) && digits >= 10;
    (9..=15).contains(&digits)
        && !is_decimal
        && text.parse::<Ipv4Addr>().is_err()
        && (is_marked
            || is_national
            || ["999-999-9999", "999.999.9999", "999 999 9999", "9-999-999-9999"]
                .iter()
                .any(|pattern| fits(text, pattern)))
}

pub(super) fn is_street(text: &str) -> bool {
    if !text.starts_with(|letter: char| letter.is_ascii_digit()) {
        return false;
    }
    let mut words = text.split([' ', ',', '.']).filter(|word| !word.is_empty());
    words.next().is_some_and(|number| number.len() <= 6)
        && !words.clone().any(|word| among(HARDWARE, &word.to_lowercase()))
        && words.skip(1).take(4).any(|word| among(STREET_WORDS, &word.to_lowercase()))
}
