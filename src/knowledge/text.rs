//! Words, in the forms in which they are compared.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::domain::name_words;
pub use crate::domain::{among, singular};
use crate::render::text_table::one_line;

/// Keeps only ASCII letters and digits, in lower case, so `Motörhead` and `motor-head` are equal.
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
    one_line(text).split_whitespace().join(" ")
}

/// Whether `word` says nothing about what is asked for.
pub fn is_filler(word: &str) -> bool {
    static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        "a an the of in on at to for by with from and or is are was were be been being do does did has \
         have had what which who whom whose when where how many much that this these those there their \
         its it his her they them as all any each every some not no than then also please list show give \
         find return tell me us we our i you can could would should most least more less among between \
         per both either about into over under only ever out up down s"
            .split(' ')
            .collect()
    });
    FILLERS.contains(word)
}

/// A word's stem, which `rates`, `rated` and `rating` share.
pub fn stem(word: &str) -> String {
    let word = singular(word);
    let bare =
        word.strip_suffix("ing").or(word.strip_suffix("ed")).filter(|bare| bare.len() >= 3).unwrap_or(&word);
    bare.strip_suffix(['e', 'y']).filter(|shorter| shorter.len() >= 3).unwrap_or(bare).to_owned()
}

/// The lower-case ASCII words of prose or of a name, without fillers.
pub fn words(text: &str) -> Vec<String> {
    let mut words = name_words(&deunicode::deunicode(text));
    words.retain(|word| !is_filler(word));
    words
}

/// What could be the name of a table or a column in SQL or prose, in lower case.
pub fn identifiers(text: &str) -> impl Iterator<Item = String> {
    let bare = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let quoted = text.split(['"', '`']).skip(1).step_by(2);
    bare.chain(quoted).filter(|name| !name.is_empty()).map(str::to_lowercase)
}

/// Whether `phrase` has words, and `text` has each of them in some form.
pub fn is_within(phrase: &str, text: &str) -> bool {
    let stems = |text: &str| words(text).iter().map(|word| stem(word)).collect::<HashSet<_>>();
    let wanted = stems(phrase);
    !wanted.is_empty() && wanted.is_subset(&stems(text))
}
