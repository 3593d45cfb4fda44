//! Mends a sentence that was written for several things, once its figure turns out to be 1.

use crate::domain::{among, singular};
use crate::locale::Language;

/// A noun is looked for in this many words after the figure.
const MAX_WORDS: usize = 3;
const VERBS: [(&str, &str); 4] = [("are", "is"), ("were", "was"), ("have", "has"), ("do", "does")];
/// These end a noun phrase, and do not change with its number.
const NEUTRAL: &str = "of in on at by for from to with without per and or but since during across over under \
    between against before after than as out each so this last next total overall today yesterday ago is was has \
    does had did can could will would made sold paid left won lost came went got took bought spent sent";

/// `text` in agreement with the 1 that ends at `at`. `None` where code cannot inflect it safely.
pub fn with_one(text: &str, at: usize) -> Option<String> {
    let (before, after) = text.split_at(at);
    let Some(after) = after.strip_prefix(' ') else { return Some(text.to_owned()) };
    let end = after.find(|letter: char| !letter.is_alphabetic() && !" -".contains(letter));
    let (clause, rest) = after.split_at(end.unwrap_or(after.len()));
    let mut words: Vec<String> = clause.split(' ').map(str::to_owned).collect();
    let mut first = words.iter().take(2);
    match Language::current() {
        Language::English => inflect(&mut words)?,
        Language::Japanese => {}
        Language::German if first.any(|word| word.starts_with(char::is_uppercase)) => return None,
        Language::German => {}
        _ if first.any(|word| word.len() > 4 && word.ends_with(['s', 'x'])) => return None,
        _ => {}
    }
    let before = VERBS.iter().fold(before.to_owned(), |before, (plural, singular)| {
        before
            .strip_suffix(&format!("here {plural} 1"))
            .map(|start| format!("{start}here {singular} 1"))
            .unwrap_or(before)
    });
    Some(format!("{before} {}{rest}", words.join(" ")))
}

fn inflect(words: &mut [String]) -> Option<()> {
    let singular_verb = |word: &str| VERBS.iter().find(|verb| verb.0 == word).map(|verb| verb.1);
    let is_plural = |word: &str| singular(word) != word && !among(NEUTRAL, word);
    let phrase =
        words.iter().take(MAX_WORDS).take_while(|it| !among(NEUTRAL, it) && singular_verb(it).is_none());
    let length = phrase.count();
    // In "sales reps", only the last word is the noun.
    let noun = words[..length].iter().rposition(|word| is_plural(word));
    if let Some(noun) = noun {
        words[noun] = singular(&words[noun]);
    }
    let following = words.iter_mut().skip(noun.map_or(length, |noun| noun + 1));
    let mut following = following.filter(|word| !among("who that which still never also", word));
    let Some(next) = following.next().filter(|word| !word.is_empty()) else { return Some(()) };
    match singular_verb(next) {
        Some(verb) => *next = verb.into(),
        None if noun.is_none() || among(NEUTRAL, next) || next.ends_with("ed") || next.ends_with("ing") => {}
        None => return None,
    }
    Some(())
}
