//! PostgreSQL's own spellings.

use sqlparser::tokenizer::Token;

use super::{Respelling, keywords, operator};
use crate::sql::lexer::Cursor;

const RECORD_CALLS: &str = "json_to_record json_to_recordset jsonb_to_record jsonb_to_recordset";

pub(super) fn respelling(at: Cursor, word: &str) -> Respelling {
    let prefix = |word: &str| vec![Token::Placeholder(word.to_owned()), operator("")];
    Some(match word {
        "symmetric" if at.sees(-1, "between") => (1, prefix("SYMMETRIC")),
        "asymmetric" if at.sees(-1, "between") => (1, vec![]),
        "variadic" if at.sees(-1, "( ,") => (1, prefix("VARIADIC")),
        "rows"
            if at.sees(1, "from")
                && at.sees(-1, "from join lateral ,")
                && at.sees(2, "(")
                && at.sees(4, "(")
                && !at.sees(3, "select values") =>
        {
            (2, keywords("UNNEST"))
        }
        ":" if at.sees(1, "=") => (2, vec![Token::RArrow]),
        "::" if at.sees(1, "interval") && at.sees(2, "preceding following") => (2, vec![]),
        // Columns with no alias before them. The function's name then stands as one.
        "as" if at.sees(1, "(") && at.sees(-1, ")") && at.step(-1)?.is_in_call(RECORD_CALLS) => {
            (1, vec![Token::make_keyword("AS"), Token::make_word(at.step(-1)?.opener()?.at(-1)?.text, None)])
        }
        "name" if at.sees(-1, "(") && at.sees(-2, "xmlelement") && at.sees(2, ", )") => {
            (2, vec![Token::SingleQuotedString(at.at(1)?.name()?.into())])
        }
        "content" | "document" if at.sees(-1, "(") && at.sees(-2, "xmlserialize") => (1, vec![]),
        _ => return None,
    })
}
