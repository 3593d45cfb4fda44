//! What its values say that a column holds.

use super::Sensitivity;
use super::formats::{
    is_card_number, is_credential, is_email, is_hash, is_iban, is_issued_key, is_national_id, is_phone,
    is_street,
};
use super::names::names_any_card;
use crate::domain::{among, name_words};

const IDS: &str = "id ids uuid guid uid ref reference sha commit checksum etag revision url slug path file tx txn sk hk pk fk hashkey hashdiff";
/// Before `key`, words that make it a credential and not a warehouse's surrogate key.
const KEY_OWNERS: &str = "api app auth access activation client consumer hmac master private read reset \
    secret session shared stream webhook write";

impl Sensitivity {
    /// By what a column's different values look like. A few stray ones do not decide it.
    pub fn of_values<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut seen, mut secrets, mut cards, mut contacts) = (0, 0, 0, 0);
        for text in values.into_iter().map(str::trim).filter(|text| !text.is_empty()) {
            seen += 1;
            match Self::of_whole(text) {
                Self::Secret if is_card_number(text) => cards += 1,
                Self::Secret => secrets += 1,
                Self::Contact => contacts += 1,
                Self::Ordinary => {}
            }
        }
        // One long number in ten passes a card's check digit by chance.
        if secrets * 3 > seen || cards * 3 > seen * 2 {
            Self::Secret
        } else if contacts * 3 > seen {
            Self::Contact
        } else {
            Self::Ordinary
        }
    }

    /// The same, knowing that a column which names or joins rows may well hold hashes as ids.
    pub fn of_column_values<'a>(
        column: &str,
        is_key: bool,
        values: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let words = name_words(column);
        let values: Vec<&str> = values.into_iter().collect();
        let is_long = |text: &&str| text.bytes().filter(u8::is_ascii_digit).count() >= 12;
        if names_any_card(&words) && values.iter().any(is_long) {
            return Self::Secret;
        }
        let is_surrogate =
            matches!(&words[..], [.., owner, last] if last == "key" && !among(KEY_OWNERS, owner));
        let is_id = is_key || is_surrogate || words.iter().any(|word| among(IDS, word));
        let is_hash = |text: &str| is_hash(text) && !is_issued_key(text);
        Self::of_values(values.into_iter().map(|text| if is_id && is_hash(text) { "id" } else { text }))
    }

    /// The worst that one text is or, as a note may, mentions.
    pub fn of_text(text: &str) -> Self {
        if text.len() < 6 {
            return Self::Ordinary;
        }
        let words = text.split(|letter: char| letter.is_whitespace() || "<>\"',;()[]{}=".contains(letter));
        let numbers = text.split(|letter: char| !letter.is_ascii_digit() && !"+-(). ".contains(letter));
        let parts = words.chain(numbers).map(|part| part.trim_matches([' ', '.', ':']));
        let parts = parts.filter(|part| part.len() >= 6 && part.len() < text.len());
        parts.chain([text.trim()]).map(Self::of_whole).max().unwrap_or_default()
    }

    /// Whether one value, with no others to go by, can only be a secret or an e-mail address.
    pub fn is_unmistakable(text: &str) -> bool {
        let is_address = is_email(text) && !text.contains(['/', ':']) && !text.contains("@2x.");
        is_address
            || is_national_id(text)
            || is_iban(text)
            || is_credential(text) && (is_issued_key(text) || !is_hash(text))
    }

    fn of_whole(text: &str) -> Self {
        if is_credential(text) || is_card_number(text) || is_national_id(text) || is_iban(text) {
            Self::Secret
        } else if is_email(text) || is_phone(text) || is_street(text) {
            Self::Contact
        } else {
            Self::Ordinary
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Sensitivity::{Contact, Ordinary, Secret};
    use super::*;

    #[test]
    fn content_is_judged_whatever_the_name() {
        let cases = [
            (Secret, "$2b$12$abcdefghijklmnopqrstuv|8cb2237d0679ca88db6464eac60da96345513964|078-05-1120"),
            (Secret, "4111 1111 1111 1111|GB82 WEST 1234 5698 7654 32|postgres://app:hunter2@db/main"),
            (Contact, "ana@example.com|+55 (12) 3923-5555|(415) 555-0100|415-555-0100|47 Mill Lane"),
            (Ordinary, "2024-01-02 12:15:27|INV-100001|1704100000000|tx_657344a|10.20.30.40|$1,200|@ana"),
            (Ordinary, "123e4567-e89b-12d3-a456-426614174000|+12.3456789012|2 Minutes To Midnight"),
        ];
        for (class, texts) in cases {
            for text in texts.split('|') {
                assert_eq!(Sensitivity::of_values([text]), class, "{text}");
                assert_eq!(Sensitivity::of_text(text), class, "{text}");
            }
        }
    }

    #[test]
    fn a_stray_address_marks_its_text_but_not_its_column() {
        let notes = ["Call back", "Paid", "Write to <ana@example.com>.", "Ring 415-555-0100 first"];
        assert_eq!(Sensitivity::of_values(notes), Ordinary);
        assert_eq!(notes.map(Sensitivity::of_text), [Ordinary, Ordinary, Contact, Contact]);
    }
}
