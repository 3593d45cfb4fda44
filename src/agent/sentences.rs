//! Cuts streamed prose into whole sentences of plain text. Models write Markdown even when told not to.

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag};

const MARKUP: [char; 7] = ['*', '_', '\\', '<', '[', '~', '&'];

#[derive(Default)]
pub struct Sentences {
    released: usize,
}

impl Sentences {
    /// Returns the new complete sentences in `text`, which is the whole reply so far. Each starts with the
    /// space or line break that sets it off from the one before.
    pub fn ready(&mut self, text: &str) -> Vec<String> {
        let mut ready = Vec::new();
        while let Some(rest) = text.get(self.released..)
            && let start = rest.len() - rest.trim_start().len()
            && let Some(length) = sentence_length(&rest[start..])
        {
            let gap = if rest[..start].contains('\n') { "\n" } else { &" "[..start.min(1)] };
            let plain = plain(&rest[start..start + length]);
            if !plain.is_empty() {
                ready.push(format!("{gap}{plain}"));
            }
            self.released += start + length;
        }
        ready
    }
}

fn plain(markdown: &str) -> String {
    if let Some(row) = markdown.strip_prefix('|') {
        let cells = row.split('|').filter(|cell| !cell.trim_matches([' ', '-', ':']).is_empty());
        return cells.map(|cell| plain(cell.trim())).join(" · ");
    }
    // Markup inside placeholders is escaped, so that the Markdown parser leaves it alone.
    let (mut escaped, mut in_placeholder) = (String::new(), false);
    for letter in markdown.replace('`', "").chars() {
        in_placeholder = letter == '{' || in_placeholder && letter != '}';
        escaped
            .extend((in_placeholder && MARKUP.contains(&letter)).then_some('\\').into_iter().chain([letter]));
    }
    let words = Parser::new_ext(&escaped, Options::ENABLE_STRIKETHROUGH).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => Some(text),
        Event::Start(Tag::Item) => Some("• ".into()),
        _ => None,
    });
    words.format("").to_string().trim().to_owned()
}

/// Where the first sentence ends, once that is certain.
fn sentence_length(text: &str) -> Option<usize> {
    let line = text.split('\n').next().unwrap_or(text);
    let ends = line.char_indices().filter_map(|(index, letter)| {
        let (sentence, after) = line.split_at(index + letter.len_utf8());
        // "1. Rock" opens a list, and "vs. last year" goes on in lower case.
        let next_starts = after
            .strip_prefix(' ')
            .and_then(|next| next.chars().next())
            .is_some_and(|next| !next.is_lowercase());
        let stops = matches!(letter, '。' | '！' | '？')
            || matches!(letter, '.' | '!' | '?')
                && next_starts
                && sentence.contains([' ', ']'])
                && !is_abbreviation(sentence);
        let markup_closed = ["**", "`"].iter().all(|mark| sentence.matches(mark).count().is_multiple_of(2));
        let in_placeholder = sentence.rfind('{') > sentence.rfind('}');
        (stops && markup_closed && !in_placeholder && !line.starts_with('|')).then_some(sentence.len())
    });
    ends.min().or((line.len() < text.len()).then_some(line.len()))
}

fn is_abbreviation(sentence: &str) -> bool {
    let word = sentence.rsplit([' ', '(']).next().unwrap_or_default().trim_end_matches('.');
    let initial =
        word.rsplit('.').next().is_some_and(|last| last.len() == 1 && last.starts_with(char::is_alphabetic));
    initial || ["vs", "approx", "No", "St", "Dr", "Mr", "Mrs", "Ms"].contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn streamed(text: &str) -> Vec<String> {
        let mut sentences = Sentences::default();
        let text = format!("{text}\n");
        let prefixes = text.char_indices().map(|(index, letter)| &text[..index + letter.len_utf8()]);
        prefixes.flat_map(|prefix| sentences.ready(prefix)).collect()
    }

    #[test]
    fn a_sentence_is_released_whole() {
        assert_eq!(
            streamed("Rock made 826.65 vs. 382.14 for Latin. The U.S. led.\n\n巴西最多。其次是智利。"),
            ["Rock made 826.65 vs. 382.14 for Latin.", " The U.S. led.", "\n巴西最多。", "其次是智利。"]
        );
    }

    #[test]
    fn markdown_becomes_plain_text() {
        let text = "## Top\n**Rock leads. By far.** See:\n| Genre | Sales |\n|---|--:|\n| R&B/Soul | 41 |\n- `Jazz` fell";
        assert_eq!(
            streamed(text).concat(),
            "Top\nRock leads. By far. See:\nGenre · Sales\nR&B/Soul · 41\n• Jazz fell"
        );
    }

    #[test]
    fn placeholders_keep_their_punctuation() {
        let cited = r"{@F**k *Me*. Pumps} sold {diff(a,b)|_ more|_ less}";
        assert_eq!(streamed(&format!("{cited} *here*.")), [format!("{cited} here.")]);
    }
}
