//! Words, in the forms in which they are compared.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::domain::name_words;

/// Lower-case ASCII letters and digits only: `Motörhead` and `motor-head` give the same.
pub fn fold(text: &str) -> String {
    let mut folded = deunicode::deunicode(text);
    folded.retain(|letter| letter.is_ascii_alphanumeric());
    folded.make_ascii_lowercase();
    folded
}

/// An id made of the first few words.
pub fn slug(text: &str) -> String {
    name_words(&deunicode::deunicode(text)).iter().take(6).join("_")
}

pub fn hash(text: &str) -> String {
    Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `text` on one line, with single spaces.
pub fn squeeze(text: &str) -> String {
    crate::render::text_table::one_line(text).split_whitespace().join(" ")
}
