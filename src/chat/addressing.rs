//! Which messages in a thread are meant for Tally, and what they ask.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::curation::Curation;
use super::request::{Target, Task};
use crate::domain::{Ask, among};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressee {
    /// A mention of Tally, or a direct message.
    Tally,
    /// A reply to one of Tally's messages.
    Answer,
    Nobody,
    /// A message that mentions someone else, or replies to them.
    Others,
}

/// A message in Tally's thread that is addressed to nobody. The model decides whether it wants an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Overheard {
    /// It asks something, or its author has asked before. If the model cannot be asked, they are told why.
    Likely,
    /// If the model cannot be asked, nothing is said.
    Unlikely,
}

const THANKS: &str =
    "thanks thank thx ty cheers gracias merci danke obrigado obrigada grazie 谢谢 ありがとう";
const PRAISE: &str = "agreed amazing awesome brilliant cool exactly excellent good got great haha helpful k lol \
    love lovely neat nice noted ok okay perfect sense super sweet useful";
/// These say nothing beside thanks or praise. Alone they may be a doubt, as in "oh really".
const FILLERS: &str = "a bot for help i is it job looks makes many much needed oh really so sounds tally that \
    that's the this very was what work wow you your";

/// Signs of approval that are not one word. Slack sends an emoji by its name.
static APPROVAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"thanks a lot|\+1|[👍👌👏🙏🙌🎉✅✔💯🔥🚀❤😀😃😄😊🙂][\u{fe0f}\u{1f3fb}-\u{1f3ff}]*",
        r"|:(thumbsup|ok_hand|clap|pray|raised_hands|tada|white_check_mark|heavy_check_mark|100|fire|rocket|heart",
        r"|grinning|smiley|smile|blush|slightly_smiling_face):|:skin-tone-\d:",
    ))
    .expect("a valid pattern")
});

/// Whether `text` is only thanks, praise or an approving emoji, which is not worth a model call.
pub(super) fn is_plain_thanks(text: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    let text = APPROVAL.replace_all(&text, " thanks ");
    // Any other sign, such as a question mark or 👎, stays as part of a word, which is then in no list.
    let is_gap = |letter: char| letter.is_whitespace() || ".,!:;)*_~-–—。、！".contains(letter);
    let words: Vec<&str> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
    let is_warm = |word: &&str| among(THANKS, word) || among(PRAISE, word);
    // People leave the question mark out of "so is that good".
    let opening = words.iter().find(|word| !among("so ok okay oh", word) && !among(THANKS, word));
    let is_question =
        opening.is_some_and(|word| among("is was what help", word)) || words.last() == Some(&"really");
    let is_warm_only = words.iter().any(is_warm) && words.iter().all(|it| is_warm(it) || among(FILLERS, it));
    text.trim().is_empty() || is_warm_only && !is_question
}

/// Whether a message may be about someone, and not to them: "and how did @Bob do?".
pub(super) fn mentions_in_passing(text: &str) -> bool {
    text.contains('@') && !text.trim_start_matches('<').starts_with('@')
}

pub(super) fn has_question_mark(text: &str) -> bool {
    text.contains(['?', '？'])
}

/// Whether `text` could answer a clarifying question. Even "all" or "that one" can, but thanks cannot.
pub(super) fn could_be_a_choice(text: &str) -> bool {
    let text = text.to_lowercase();
    let first = text.split(|letter: char| !letter.is_alphanumeric()).find(|word| !word.is_empty());
    first.is_some_and(|word| !among(THANKS, word))
}

/// Matches `teach: revenue = …`, with `=`, `:` or `means` between the term and its definition.
static LESSON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^(?i-u:teach)[: ] *([^=:?\n]+?) *(?:=|:| means )(.+)$").expect("a valid pattern")
});

/// Strips the colon or comma that people put after a mention.
pub(super) fn after_mention(text: &str) -> &str {
    text.trim().trim_start_matches([':', ',']).trim_start()
}

/// What follows a slash command. Slack has none in threads, so there people type one after a mention.
pub(super) fn after_command<'a>(text: &'a str, command: &str) -> Option<&'a str> {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    word.eq_ignore_ascii_case(command).then(|| rest.trim())
}

pub(super) fn task_of(text: &str) -> Task {
    let text = after_mention(text);
    let bare = text.trim_matches(|letter: char| letter.is_ascii_punctuation() || letter.is_whitespace());
    let is = |word: &str| bare.eq_ignore_ascii_case(word);
    let is_for_tally = |term: &str| !matches!(term.to_lowercase().split(' ').next(), Some("me" | "us"));
    if let Some((_, [term, definition])) = LESSON.captures(text).map(|found| found.extract())
        && is_for_tally(term)
    {
        let term = term.trim_matches(['"', '“', '”', '*', '`']).into();
        return Task::Teach { term, definition: definition.trim().into() };
    }
    if let Some(task) = Curation::read(text) {
        return Task::Curate(task);
    }
    Task::turn(match after_command(text, "/report") {
        Some(topic) => Ask::Report(topic.into()),
        _ if is("approve") || is("approve answer") => return Task::Verify(Target::Answer(None)),
        _ if bare.is_empty() || is("help") => Ask::Help,
        _ => Ask::Question(text.into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_thanks_are_kept_from_the_model() {
        for text in [
            "thanks",
            "Thank you so much!",
            "thanks for the help",
            "Perfect, that’s exactly what I needed :tada:",
            "👍",
            ":+1::skin-tone-3:",
            "+1",
            "thanks a lot 🙏🏽",
            "wow, really helpful",
            "ok",
            "",
        ] {
            assert!(is_plain_thanks(text), "{text}");
        }
        for text in [
            "is that good?",
            "so is that good",
            "I think that is wrong, March looks too high",
            "Thanks! Now split it by country",
            "that's not it",
            "Brazil",
            "that's a lot",
            "ok wow that is a lot",
            "oh really",
            "👎",
            "❓",
            "thanks :thinking_face:",
            ":-1:",
            "help",
            "巴西呢？",
        ] {
            assert!(!is_plain_thanks(text), "{text}");
        }
    }

    #[test]
    fn nothing_or_help_asks_for_help() {
        assert_eq!([task_of(" "), task_of(": Help!")], [Ask::Help, Ask::Help].map(Task::turn));
        assert_eq!(task_of("/report weekly "), Task::turn(Ask::Report("weekly".into())));
        assert_eq!(task_of(", help desk tickets?"), Task::turn(Ask::Question("help desk tickets?".into())));
    }

    #[test]
    fn a_lesson_is_told_from_a_question() {
        let lesson = Task::Teach { term: "big sale".into(), definition: "amount >= 10: any city".into() };
        for opening in ["teach big sale = ", "Teach: big sale: ", "teach “big sale” means "] {
            assert_eq!(task_of(&format!("{opening}amount >= 10: any city")), lesson);
        }
        assert_eq!(task_of("Approve."), Task::Verify(Target::Answer(None)));
        for text in ["teach me what churn means for us", "teachers by school: top 5", "approve rate by month"]
        {
            assert_eq!(task_of(text), Task::turn(Ask::Question(text.into())));
        }
    }
}
