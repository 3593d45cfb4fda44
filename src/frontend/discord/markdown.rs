//! Cards as Discord messages. Plain text is escaped so that it shows exactly as it is.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::chat::layout::{self, Laid, Markup, defused, length, without_fences};
use crate::chat::{Button, Card, Style, grid};
use crate::render::text_table::{TextTable, one_line};

/// No link in the message gets a preview.
pub(super) const SUPPRESS_EMBEDS: u64 = 4;
const BUTTONS_IN_A_ROW: usize = 5;

pub(super) fn lay_out(card: &Card, style: Style) -> Laid<Value> {
    layout::lay_out::<Markdown>(card).map(|lines, first| {
        let buttons = if first && style == Style::Rich { &card.buttons[..] } else { &[] };
        let row =
            |buttons: &[Button]| json!({"type": 1, "components": buttons.iter().map(button).collect_vec()});
        json!({
            "content": lines.join("\n"),
            "components": buttons.chunks(BUTTONS_IN_A_ROW).map(row).collect_vec(),
            "allowed_mentions": {"parse": []},
            "flags": SUPPRESS_EMBEDS,
        })
    })
}

fn button(button: &Button) -> Value {
    json!({"type": 2, "style": 2, "label": button.label, "custom_id": button.value})
}

struct Markdown;

impl Markup for Markdown {
    type Piece = String;
    const PAGE: usize = 2_000;
    const PROSE: usize = Self::PAGE;

    fn heading(text: &str) -> String {
        format!("**{}**", escape(one_line(text).trim()))
    }

    fn text(text: &str) -> String {
        text.lines().map(escape).join("\n")
    }

    fn small_print(text: &str) -> String {
        text.lines().map(|line| format!("-# {}", escape(line))).join("\n")
    }

    fn sql(text: &str) -> String {
        format!("```sql\n{}\n```", without_fences(text))
    }

    fn table(table: &TextTable) -> String {
        format!("```\n{}\n```", without_fences(&grid(table)))
    }

    fn size(text: &String) -> usize {
        length(text) + 1
    }
}

fn escape(line: &str) -> String {
    let mut escaped = String::new();
    for (index, letter) in line.char_indices() {
        let (before, after) = (&line[..index], &line[index + letter.len_utf8()..]);
        let is_word = |letter: char| letter.is_ascii_alphanumeric();
        let opens_line = || before.trim_start().is_empty();
        let is_markup = match letter {
            '\\' | '*' | '~' | '`' | '|' | '[' | ']' | '<' => true,
            '_' => !(before.ends_with(is_word) && after.starts_with(is_word)),
            '>' | '#' | '-' => opens_line(),
            // Discord renumbers a list.
            '.' => after.starts_with(' ') && before.trim_start().parse::<u64>().is_ok(),
            // An address, or an emoji's name.
            ':' => after.starts_with(|next: char| next == '/' || next.is_ascii_alphabetic()),
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    // No backslash stops these, and an invitation gets its preview whatever the flags say.
    defused(escaped, &["@everyone", "@here", "discord.gg", "discord.com/invite"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_ordinary_text_is_left_alone() {
        let ordinary = "R&B/Soul: 48,213 (-3.5%) at 10:30, set OPENAI_API_KEY";
        assert_eq!(escape(ordinary), ordinary);
        assert_eq!(escape(r"# F**k \ _it_ <@1>"), r"\# F\*\*k \\ \_it\_ \<@1>");
        assert_eq!(escape("2024. [a](https://b.example)"), r"2024\. \[a\](https\://b.example)");
    }
}
