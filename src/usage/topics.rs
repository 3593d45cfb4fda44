//! Groups the questions that Tally could not answer by the words that it lacks.
//!
//! No list says which words matter. A word tells the more, the longer it is, the rarer in ordinary prose,
//! and the more often Tally's reply repeats it, since a reply says what is missing. It tells nothing if
//! the questions that were answered use it about as often.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;

use crate::knowledge::stem;
use crate::locale::{all_wordings, is_unspaced};

/// A word of this many letters is as telling as any longer one.
const FULL_LENGTH: f64 = 6.0;
/// How much more a word tells if every reply repeats it.
const ECHO: f64 = 3.0;
/// A word must be this many times as common among the unanswered questions as among the answered.
const MIN_CONTRAST: f64 = 3.0;
const MIN_WEIGHT: f64 = 0.2;
/// A question joins only the topics of words that tell this share of what its best word does.
const MIN_SHARE_OF_BEST: f64 = 0.4;
/// A long question adds nothing but time after this many words.
const MAX_WORDS: usize = 60;

/// In how many of Tally's own messages each word stands. They are its sample of ordinary prose.
static IN_PROSE: LazyLock<HashMap<String, usize>> =
    LazyLock::new(|| all_wordings().flat_map(|line| stems(line).into_iter()).counts());

pub struct Unanswered<'a> {
    pub question: &'a str,
    /// What Tally said, or nothing. It only weighs the question's words, and is never quoted.
    pub reply: &'a str,
    pub count: u64,
}

struct Word<'a> {
    stem: String,
    /// The question, and where in it the word stands.
    text: &'a str,
    start: usize,
    end: usize,
}

/// The `most` largest topics: the words that each stands for, and the places of its questions in `open`.
pub fn topics(open: &[Unanswered], answered: &[&str], most: usize) -> Vec<(String, Vec<usize>)> {
    let questions = open.iter().map(|it| words(it.question)).collect_vec();
    let weights = weights(open, &questions, answered);
    let mut members: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (place, words) in questions.iter().enumerate() {
        let weighed = words.iter().filter_map(|word| weights.get_key_value(&*word.stem)).collect_vec();
        let best = weighed.iter().map(|(_, weight)| **weight).fold(0.0, f64::max);
        let telling = weighed.into_iter().filter(|(_, weight)| **weight >= best * MIN_SHARE_OF_BEST);
        telling.map(|(stem, _)| *stem).unique().for_each(|stem| members.entry(stem).or_default().push(place));
    }
    let asked = |places: &[usize]| places.iter().map(|place| open[*place].count).sum::<u64>();
    let mut topics = Vec::new();
    while topics.len() < most {
        // Each further wording is evidence that the word is what they have in common.
        let worth =
            |stem: &str, places: &[usize]| weights[stem] * (asked(places) * places.len() as u64) as f64;
        let best =
            members.iter().max_by(|one, other| worth(one.0, one.1).total_cmp(&worth(other.0, other.1)));
        let Some((stem, places)) = best.map(|(stem, places)| (*stem, places.clone())) else { break };
        let taken: HashSet<&usize> = places.iter().collect();
        members.retain(|_, own| {
            own.retain(|place| !taken.contains(place));
            !own.is_empty()
        });
        let own = places.iter().map(|place| &questions[*place][..]).collect_vec();
        topics.push((phrase(stem, &own, &questions, &weights), places));
    }
    topics.sort_by_key(|(_, places)| std::cmp::Reverse(asked(places)));
    topics
}

/// How much each word of the open questions tells. One that tells too little is left out.
fn weights<'a>(open: &[Unanswered], questions: &'a [Vec<Word>], answered: &[&str]) -> HashMap<&'a str, f64> {
    let in_answered = answered.iter().flat_map(|question| stems(question).into_iter()).counts();
    // For each word: the questions that have it, the replies that repeat it, and its length.
    let mut seen: HashMap<&str, (f64, f64, f64)> = HashMap::new();
    for (Unanswered { question, reply, .. }, words) in open.iter().zip(questions) {
        let (echoed, is_shouted) = (stems(reply), !question.contains(char::is_lowercase));
        for word in words.iter().unique_by(|word| &word.stem) {
            let (count, echoes, length) = seen.entry(&word.stem).or_default();
            *count += 1.0;
            *echoes += f64::from(echoed.contains(&word.stem));
            *length = length.max(word.length(is_shouted));
        }
    }
    let weigh = |(stem, (count, echoes, length)): (&'a str, (f64, f64, f64))| {
        // One more than were answered, so that a single answered question rules out no word.
        let share_of_answered = *in_answered.get(stem).unwrap_or(&0) as f64 / (answered.len() + 1) as f64;
        let contrast = count / open.len() as f64 / share_of_answered;
        let in_prose = *IN_PROSE.get(stem).unwrap_or(&0) as f64;
        let weight = (length / FULL_LENGTH).powi(2) * (1.0 + ECHO * echoes / count) / (1.0 + in_prose).sqrt();
        (contrast >= MIN_CONTRAST && weight >= MIN_WEIGHT).then_some((stem, weight))
    };
    seen.into_iter().filter_map(weigh).collect()
}

/// The word `stem` as the first of its `questions` spells it, with the telling neighbours that most of them
/// give it and that the rest of `all` questions seldom have.
fn phrase(stem: &str, questions: &[&[Word]], all: &[Vec<Word>], weights: &HashMap<&str, f64>) -> String {
    let first = questions[0];
    let is_own = |word: &Word| {
        let has_it = |words: &&Vec<Word>| words.iter().any(|it| it.stem == word.stem);
        word.stem == stem
            || weights.contains_key(&*word.stem) && all.iter().filter(has_it).count() < questions.len() * 2
    };
    let is_joined = |place: usize| {
        let [one, next] = [&first[place], &first[place + 1]];
        let has_pair =
            |words: &&&[Word]| words.windows(2).any(|it| it[0].stem == one.stem && it[1].stem == next.stem);
        let gap = one.text.get(one.end..next.start).unwrap_or_default();
        is_own(one)
            && is_own(next)
            && matches!(gap, "" | " " | "-")
            && questions.iter().filter(has_pair).count() * 2 > questions.len()
    };
    let place = first.iter().position(|word| word.stem == stem).unwrap_or_default();
    let start = (0..place).rev().take_while(|place| is_joined(*place)).last().unwrap_or(place);
    let end = place + (place..first.len() - 1).take_while(|place| is_joined(*place)).count();
    first[start].text[first[start].start..first[end].end].to_owned()
}

impl Word<'_> {
    /// An abbreviation stands for long words, and so does a pair of ideographs.
    fn length(&self, is_shouted: bool) -> f64 {
        let written = &self.text[self.start..self.end];
        let letters = written.chars().count();
        let is_abbreviation = !is_shouted && letters > 1 && written.chars().all(char::is_uppercase);
        // Hiragana spells endings and particles.
        let is_dense = written.chars().all(|letter| is_unspaced(letter) && letter >= '\u{30a0}');
        if is_abbreviation || is_dense { FULL_LENGTH } else { FULL_LENGTH.min(letters as f64) }
    }
}

fn stems(text: &str) -> HashSet<String> {
    words(text).into_iter().map(|word| word.stem).collect()
}

/// Runs of letters. In a script without spaces, each pair of letters is a word. No digit is part of one.
fn words(text: &str) -> Vec<Word<'_>> {
    let class = |&(_, letter): &(usize, char)| letter.is_alphabetic().then(|| is_unspaced(letter));
    let mut words = Vec::new();
    for (class, run) in &text.char_indices().chunk_by(class) {
        let Some(is_unspaced) = class else { continue };
        let run = run.collect_vec();
        for letters in run.windows(if is_unspaced { 2 } else { run.len() }) {
            let ((start, _), (last, letter)) = (letters[0], letters[letters.len() - 1]);
            let end = last + letter.len_utf8();
            words.push(Word { stem: stem(&text[start..end].to_lowercase()), text, start, end });
        }
        if words.len() >= MAX_WORDS {
            break;
        }
    }
    words.truncate(MAX_WORDS);
    words
}
