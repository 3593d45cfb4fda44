//! Expressions that are recognised by their exact wording.

use itertools::Itertools;

use super::reading::Reading;
use crate::sql::lexer::Lexeme;
use crate::sql::resolve::{Call, ExprId, Kind, Span};

/// With `$` for the address, `substr` for `substring` and a comma for `FROM`.
const DOMAIN_SPLITS: [&str; 3] = ["split_part($,'@',2)", "split_part($,'@',-1)", "substring_index($,'@',-1)"];
const PLACES_OF_THE_AT: [&str; 4] = ["instr($,'@')", "strpos($,'@')", "locate('@',$)", "position('@'in$)"];
const ONE_PATH: [&str; 4] = ["json_extract", "jsonb_extract", "json_extract_scalar", "json_value"];

impl Reading<'_> {
    /// Whether `call` takes what follows the `@` of its first argument.
    pub(super) fn takes_domain(&self, expr: ExprId, call: &Call) -> bool {
        let Some(&address) = call.arguments.first() else { return false };
        let (mut rest, address) = (self.words_of(expr), self.words_of(address));
        // The address is written twice, and a second reading of a table would not be rewritten.
        if address.iter().any(|word| word.is_any("select table")) {
            return false;
        }
        let mut shape = String::new();
        while let Some(first) = rest.first() {
            let texts = |words: &[Lexeme]| words.iter().map(|word| word.text).join(" ");
            let is_address = !address.is_empty()
                && rest.get(..address.len()).is_some_and(|start| texts(start) == texts(address));
            shape += &match first.text.to_lowercase() {
                _ if is_address => "$".into(),
                word if word.contains('$') => return false,
                word if word == "substring" => "substr".into(),
                word if word == "from" => ",".into(),
                word => word,
            };
            rest = &rest[if is_address { address.len() } else { 1 }..];
        }
        let start = shape.strip_prefix("substr($,").and_then(|rest| rest.strip_suffix(')'));
        DOMAIN_SPLITS.contains(&&*shape)
            || start
                .is_some_and(|start| PLACES_OF_THE_AT.contains(&start.strip_suffix("+1").unwrap_or(start)))
    }

    /// Makes a domain NULL where there is no `@`, as the whole value would be taken for it.
    pub(super) fn domain_guard(&self, expr: ExprId) -> Vec<(Span, String)> {
        let own = &self.query[expr];
        let Kind::Call(call) = &own.kind else { return Vec::new() };
        let (start, end, address) = (own.span.start, own.span.end, self.query.text(call.arguments[0]));
        vec![
            (start..start, format!(" CASE WHEN {address} NOT LIKE '%@%' THEN NULL ELSE ")),
            (end..end, " END ".into()),
        ]
    }

    /// The operand of `COLLATE`.
    pub(super) fn collated(&self, expr: ExprId) -> Option<ExprId> {
        let &[operand] = &self.query[expr].children[..] else { return None };
        let rest = self.words_of(expr).get(self.words_of(operand).len()..)?;
        matches!(rest, [keyword, _] if keyword.is("collate")).then_some(operand)
    }

    /// The document and the keys of a plain path into JSON, without any array indexes.
    pub(super) fn json_path(&self, expr: ExprId) -> Option<(ExprId, Vec<&str>)> {
        let own = &self.query[expr];
        let (&document, steps) = own.children.split_first()?;
        let is_lookup = match &own.kind {
            Kind::Call(call) if call.arguments == own.children => {
                call.name.contains("_extract_path") || steps.len() == 1 && ONE_PATH.contains(&&*call.name)
            }
            Kind::Other if steps.len() == 1 => {
                let between =
                    self.words_in(&(self.query[document].span.end..self.query[steps[0]].span.start));
                matches!(between, [operator] if operator.is_any("-> ->> #> #>>"))
            }
            _ => false,
        };
        let mut keys = Vec::new();
        for &step in steps.iter().filter(|_| is_lookup) {
            match &self.query[step].kind {
                Kind::Number(_) => {}
                Kind::Text(path) => keys.extend(keys_of(path)?),
                _ => return None,
            }
        }
        is_lookup.then_some((document, keys))
    }
}

/// Of `plan`, `$.billing.tags[0]` or `{billing,tags,0}`.
fn keys_of(path: &str) -> Option<Vec<&str>> {
    let parts = path.trim_start_matches('$').split(['.', '[', '{', '}', ',']);
    let is_index = |part: &str| part.trim_end_matches(']').bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = |key: &str| key.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    parts.filter(|part| !is_index(part)).map(|key| is_plain(key).then_some(key)).collect()
}

/// Whether a `LIKE` pattern can only tell the domain of an address: `%@example.%`, `%.org`.
pub(super) fn matches_only_domain(pattern: &str) -> bool {
    let Some(rest) = pattern.strip_prefix('%') else { return false };
    rest.starts_with('@') || rest.starts_with('.') && rest.len() <= 7 && !rest.contains(['%', '_', '@', '\\'])
}
