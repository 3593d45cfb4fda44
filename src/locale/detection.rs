//! Tells the language of a question.
//!
//! Statistics of letters need a few sentences, and are misled by names. A question has a few words, of which
//! many are names. So this sets names aside, and weighs the words that questions are built from.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Language;

const VOCABULARY: &str = include_str!("vocabulary.txt");
/// The index that stands for every language with no messages. Its askers get English.
const OTHER: usize = Language::ALL.len();
const ENGLISH: usize = Language::English as usize;
const GERMAN: usize = Language::German as usize;
const JAPANESE: usize = Language::Japanese as usize;
/// The weight of a word that also occurs in names or is borrowed, such as "de" or "revenue".
const WEAK: u32 = 1;
const STRONG: u32 = 3;
/// These stand between the capitalised words of one name.
const JOINTS: [&str; 14] =
    ["of", "the", "and", "de", "del", "do", "da", "dos", "la", "du", "von", "und", "y", "e"];
const MAX_WORDS: usize = 60;

type Weights = [u32; OTHER + 1];

struct Word {
    lower: String,
    /// Without accents, which people often leave out.
    folded: String,
    is_capitalised: bool,
    weights: Weights,
}

/// The language of `text`, unless it has too little to tell by.
pub fn detect(text: &str) -> Option<Language> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#""[^"]*"|[“„][^“”]*[“”]|«[^»]*»|「[^」]*」|`[^`]*`|(?:^| )['‘][^'’]*['’]|[!-~]*[_@/][!-~]*"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let text = QUOTED.replace_all(text, " ");
    let words = words(&text);
    let (mut scores, mut shared, mut margin) = (Weights::default(), Weights::default(), WEAK);
    for (index, word) in words.iter().enumerate().filter(|(index, _)| !is_in_name(&words, *index)) {
        let english = word.weights[ENGLISH];
        let is_shared = english == WEAK && word.weights[ENGLISH + 1..].iter().any(|weight| *weight > 0);
        // Nouns are borrowed, but English grammar makes an English question.
        margin += if english == STRONG { STRONG } else { 0 };
        for (language, &weight) in word.weights.iter().enumerate() {
            let opens = index == 0 && weight == STRONG;
            let total = if is_shared { &mut shared } else { &mut scores };
            total[language] += if opens { weight + WEAK } else { weight };
        }
    }
    scores[Language::Spanish as usize] += if text.contains(['¿', '¡']) { 2 * STRONG } else { 0 };
    scores[JAPANESE] = japanese(&text);
    let rank = |language: &usize| (2 * scores[*language] + shared[*language], OTHER - language);
    let best = (ENGLISH + 1..=OTHER).max_by_key(rank)?;
    let is_enough = scores[best] >= STRONG || scores[ENGLISH] == 0 && scores[best] > WEAK && shared[best] > 0;
    if is_enough && scores[best] > scores[ENGLISH] + margin {
        return Some(Language::ALL.get(best).copied().unwrap_or_default());
    }
    (scores[ENGLISH] >= STRONG && scores[ENGLISH] > scores[best]).then_some(Language::English)
}

/// Whether `text` is too short to change the language of a conversation.
pub fn is_brief(text: &str) -> bool {
    text.split_whitespace().count() + text.chars().filter(|letter| is_unspaced(*letter)).count() / 3 <= 2
}

fn words(text: &str) -> Vec<Word> {
    let typed = text.split(|letter: char| !letter.is_alphanumeric() || is_unspaced(letter));
    let typed = typed.filter(|word| !word.is_empty() && !word.contains(char::is_numeric)).take(MAX_WORDS);
    let is_shouted = !text.contains(char::is_lowercase);
    let word = |typed: &str| Word {
        lower: typed.to_lowercase(),
        folded: deunicode::deunicode(typed).to_lowercase(),
        is_capitalised: typed.starts_with(char::is_uppercase) && !is_shouted,
        weights: Weights::default(),
    };
    let mut words = typed.map(word).collect_vec();
    for (language, kind, entry) in entries().filter(|entry| matches!(entry.1, "strong" | "weak")) {
        for word in words.iter_mut().filter(|word| word.folded == entry || word.lower == entry) {
            word.weights[language] = if kind == "weak" { WEAK } else { STRONG };
        }
    }
    let parts = entries().filter(|entry| matches!(entry.1, "endings" | "letters")).collect_vec();
    for word in words.iter_mut().filter(|word| word.weights == Weights::default()) {
        for &(language, kind, entry) in &parts {
            let weight = match kind {
                "endings" if word.lower.len() > entry.len() + 1 && word.lower.ends_with(entry) => WEAK,
                "letters" if word.lower.contains(entry) => 2 * WEAK,
                _ => continue,
            };
            // German capitalises its nouns, and so do names with an umlaut.
            if !word.is_capitalised || language == GERMAN && kind == "endings" {
                word.weights[language] = (word.weights[language] + weight).min(STRONG);
            }
        }
    }
    words
}

/// Each entry of the vocabulary, with its language and its kind.
fn entries() -> impl Iterator<Item = (usize, &'static str, &'static str)> {
    let lines = VOCABULARY.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.splitn(3, ' ').collect_tuple()).flat_map(|(code, kind, entries)| {
        let language = Language::ALL.iter().position(|language| language.code() == code).unwrap_or(OTHER);
        entries.split(' ').map(move |entry| (language, kind, entry))
    })
}

/// Whether a word is part of a name, as each one of "Los Angeles" and "Banco do Brasil" is.
fn is_in_name(words: &[Word], index: usize) -> bool {
    let is_name = |index: usize| {
        words.get(index).is_some_and(|word| {
            let is_german_noun =
                word.weights[GERMAN] == STRONG || word.weights[GERMAN] > 0 && word.lower.len() > 5;
            word.is_capitalised && !is_german_noun && (index > 0 || !word.weights.contains(&STRONG))
        })
    };
    let word = &words[index];
    match index {
        0 => is_name(0) && is_name(1),
        _ if word.is_capitalised => is_name(index) && (word.weights[ENGLISH] != WEAK || is_name(index - 1)),
        _ => {
            let is_joint = |index: &usize| {
                words.get(*index).is_some_and(|it| !it.is_capitalised && JOINTS.contains(&&*it.lower))
            };
            let sides = [(0..index).rev().find(|it| !is_joint(it)), (index..).find(|it| !is_joint(it))];
            is_joint(&index) && sides.into_iter().all(|side| side.is_some_and(is_name))
        }
    }
}

/// Names are written in katakana or kanji, so the evidence is in hiragana, and in words that Chinese lacks.
fn japanese(text: &str) -> u32 {
    let hiragana = text.chars().filter(|letter| ('\u{3041}'..='\u{3096}').contains(letter)).count();
    if !text.contains(is_unspaced) {
        return 0;
    }
    let known =
        entries().filter(|(language, _, entry)| *language == JAPANESE && text.contains(entry)).count();
    let is_katakana = |letter| ('\u{30a1}'..='\u{30fa}').contains(&letter);
    let stands_alone = !text.contains(|letter: char| letter.is_ascii_lowercase());
    let has_kana = hiragana > 0 || text.contains(is_katakana);
    hiragana.min(STRONG as usize) as u32 + STRONG * (known as u32 + u32::from(stands_alone && has_kana))
}

/// Whether a letter is of a script that puts no spaces between words.
pub fn is_unspaced(letter: char) -> bool {
    ('\u{3000}'..='\u{9fff}').contains(&letter)
}
