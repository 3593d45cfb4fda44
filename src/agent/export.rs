//! Answers a question that asks for a workbook. The front end writes it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Draft, Turn, planner};
use crate::domain::{Answer, among};
use crate::say;

/// Tells the model that the workbook is not its job.
const TASK: &str =
    "Tally itself attaches the Excel workbook. To export an earlier result, give its SQL again.";

/// "in Excel" and "the Excel file" may be about a file that the asker sent.
static WORKBOOK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?-u:\b)(export|download|exportier|herunterlad|descarg|baix|télécharg).*(excel|xlsx|spreadsheet|workbook)(?-u:\b)
        | (?-u:\b)(to|as|into|als|nach|vers|como|para)\ (an?\ |eine?\ |una?\ |um\ )?\.?(excel|xlsx|spreadsheet|workbook)(?-u:\b)
        | ^\.?(excel|xlsx)(\ please)?[.!?]?$
        | (excel|エクセル).*(エクスポート|出力|ダウンロード)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The words of a request that names nothing new to export.
const BARE: &str = "a an as can could download excel export file get give i in into it me please put report result \
    results save send spreadsheet that the these this those to workbook xlsx you";

pub fn is_wanted(question: &str) -> bool {
    let lower = question.to_lowercase();
    ["excel", "xlsx", "spreadsheet", "workbook", "エクセル"].iter().any(|word| lower.contains(word))
        && WORKBOOK.is_match(lower.trim())
}

pub async fn answer(turn: Turn<'_>, question: &str) -> Draft {
    let mut draft = match of_last(turn, question).await {
        Some(last) => last.into(),
        None => planner::answer(turn, question, &format!("{TASK}\nQuestion: {question}")).await,
    };
    draft.answer.wants_workbook = true;
    draft
}

/// The last answer again, if `question` asks for nothing but its workbook.
async fn of_last(turn: Turn<'_>, question: &str) -> Option<Answer> {
    let lower = question.to_lowercase();
    let mut words = lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    if !words.all(|word| among(BARE, word)) {
        return None;
    }
    let Some(last) = turn.conversation.last_with_rows() else {
        return (!turn.reader.has_files()).then(|| Answer::failed(say!("files-nothing-to-export")));
    };
    Some(match turn.archive.turn(&last.answer.id).await {
        Ok(stored) if stored.rows_expired => return None,
        Ok(stored) => {
            let Answer { action, kind, text, comment, results, is_withheld, asked, .. } = stored.answer;
            Answer { action, kind, text, comment, results, is_withheld, asked, ..Answer::default() }
        }
        Err(why) => Answer::failed(why),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workbook_is_told_from_a_file_that_was_sent() {
        for text in ["Export to Excel", "top customers as an xlsx", "Excel please", "nach Excel exportieren"]
        {
            assert!(is_wanted(text), "{text}");
        }
        for text in ["Sum the amounts in the Excel file", "Sales of the Excelsior", "exports to Brazil"] {
            assert!(!is_wanted(text), "{text}");
        }
    }
}
