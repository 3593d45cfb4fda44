//! A scorecard for people, in a file or in the terminal.

use itertools::Itertools;

use super::scorecard::{Scorecard, TurnScore};

impl Scorecard {
    pub fn markdown(&self) -> String {
        let subject = if self.plain_prompt { ", plain prompt" } else { "" };
        let mut blocks = vec![format!("# {}{subject}", inline(&self.suite)), self.summary()];
        if let Some(changes) = &self.baseline {
            let lists = [("Better", &changes.better), ("Worse", &changes.worse), ("New", &changes.new)];
            let line = |(label, ids): (&str, &Vec<String>)| match ids.as_slice() {
                [] => format!("- {label}: none"),
                ids => format!("- {label}: {}", inline(&ids.join(", "))),
            };
            blocks.extend(["## Against the baseline".into(), lists.map(line).join("\n")]);
        }
        if self.passed < self.total {
            blocks.push("## Failures".into());
        }
        for case in &self.cases {
            for (number, turn) in (1..).zip(&case.turns).filter(|(_, turn)| !turn.passed) {
                let place = if case.turns.len() > 1 { format!(", turn {number}") } else { String::new() };
                blocks.push(format!("### {}{place}", inline(&case.id)));
                blocks.extend(failure(turn));
            }
        }
        blocks.join("\n\n") + "\n"
    }

    fn summary(&self) -> String {
        let share = |passed: usize, total: usize, [low, high]: [f64; 2]| {
            let [share, low, high] = [passed as f64 / total as f64, low, high].map(|share| share * 100.0);
            format!("{passed} of {total}, {share:.1}% (95% interval {low:.1}% to {high:.1}%)")
        };
        let usage = self.usage;
        let each = self.model_calls_per_answer.map(|calls| format!(", {calls:.2} for an answer with rows"));
        let mut rows = vec![("Cases passed", share(self.passed, self.total, self.interval))];
        if self.turns > self.total {
            rows.push(("Turns passed", share(self.turns_passed, self.turns, self.turns_interval)));
        }
        rows.extend([
            ("Silently wrong", self.silently_wrong.to_string()),
            ("Answerable but declined", self.declined.to_string()),
            ("Could not be checked", format!("{} (gold SQL failed in {})", self.errors, self.gold_failed)),
            ("Model calls", format!("{}{}", usage.model_calls, each.unwrap_or_default())),
            ("Repairs", usage.repairs.to_string()),
            ("Tokens", format!("{} in, {} out", usage.input_tokens, usage.output_tokens)),
            (
                "Cached tokens",
                format!("{} read, {} written", usage.cache_read_tokens, usage.cache_write_tokens),
            ),
            ("Seconds a turn", format!("median {:.2}, p95 {:.2}", self.median_seconds, self.p95_seconds)),
            ("Model", inline(self.model.as_deref().unwrap_or("none"))),
            ("Commit", inline(self.commit.as_deref().unwrap_or("unknown"))),
        ]);
        let heading = [("Measure", "Result".to_owned()), ("---", "---".to_owned())];
        heading
            .into_iter()
            .chain(rows)
            .map(|(measure, result)| format!("| {measure:23} | {result} |"))
            .join("\n")
    }
}

fn failure(turn: &TurnScore) -> Vec<String> {
    let mut facts = vec![("Asked", &turn.question)];
    facts.extend((!turn.text.is_empty()).then_some(("Answered", &turn.text)));
    let verdict = if turn.silently_wrong { "Silently wrong" } else { "Failed" };
    facts.extend(turn.failures.iter().map(|reason| (verdict, reason)));
    facts.extend(turn.errors.iter().map(|reason| ("Error", reason)));
    let mut blocks =
        vec![facts.iter().map(|(label, text)| format!("- {label}: {}", inline(text))).join("\n")];

    let rows = |rows: &[Vec<String>]| rows.iter().map(|row| format!("\n-- {}", row.join(" | "))).join("");
    if !turn.sql.is_empty() {
        blocks.push(code("SQL", &format!("{}{}", turn.sql.join(";\n"), rows(&turn.rows))));
    }
    if let Some(gold) = &turn.gold_sql {
        blocks.push(code("Gold", &format!("{}{}", gold.trim(), rows(&turn.gold_rows))));
    }
    blocks
}

/// One line that Markdown and a terminal both show as text. An underscore inside a word is safe.
fn inline(text: &str) -> String {
    let mut safe = String::new();
    for letter in text.chars() {
        if "\\`*[<&|~".contains(letter) || letter == '_' && !safe.ends_with(char::is_alphanumeric) {
            safe.push('\\');
        }
        safe.push(if letter.is_control() { ' ' } else { letter });
    }
    safe
}

/// An indented block, which no content can close.
fn code(label: &str, text: &str) -> String {
    let lines = text.lines().map(|line| format!("    {}", line.replace(char::is_control, " ")));
    format!("{label}:\n\n{}", lines.format("\n"))
}
