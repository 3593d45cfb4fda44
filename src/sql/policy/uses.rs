//! The ways in which an expression may use a protected value. Every other is refused.

use std::collections::HashSet;

use super::flow::Flow;
use super::shapes::matches_only_domain;
use super::taint::{CLEAN, Class, Taint, unprotected};
use crate::domain::among;
use crate::sql::resolve::{Call, Comparison, ExprId, Kind};

/// A fixed list, as sorting among texts of the asker's choice would spell a value out.
const PLACEHOLDERS: &str =
    "n/a,na,none,null,unknown,missing,not provided,-,?,no email,no phone,no fax,no address";
pub(super) const TIDYING: [&str; 10] =
    ["lower", "upper", "initcap", "trim", "ltrim", "rtrim", "btrim", "json_unquote", "lowerutf8", "trimboth"];
const MEASURING: &str =
    "length char_length character_length json_valid isnull typeof len lengthutf8 isnotnull empty notempty";
const PICKING: &str = "any_value arbitrary first_value last_value lag lead any anylast first last tonullable";
const ESTIMATING: &str = "approx_distinct approx_count_distinct uniq uniqexact countdistinct";
const JOINING: [&str; 6] = ["concat", "concat_ws", "group_concat", "string_agg", "listagg", "array_agg"];

impl<'a> Flow<'a> {
    /// An error holds the protected value that `expr` misuses.
    pub(super) fn evaluate(&self, expr: ExprId) -> Result<Taint<'a>, Taint<'a>> {
        let mut meanings = self.reading.query.meanings(expr);
        meanings.try_fold(Taint::default(), |all, kind| Ok(all.or(self.evaluate_as(expr, kind)?)))
    }

    fn evaluate_as(&self, expr: ExprId, kind: &Kind) -> Result<Taint<'a>, Taint<'a>> {
        let query = &self.reading.query;
        let own = &query[expr];
        let operands = self.any_of(own.children.iter().copied());
        let require = |allowed: bool, taint: Taint<'a>| if allowed { Ok(taint) } else { Err(operands) };
        let clean_if = |allowed: bool| require(allowed || !operands.is_protected(), CLEAN);
        if let Some(member) = self.member(expr) {
            return Ok(member);
        }
        if self.tests_open_members(expr) || self.leads_to_domain(expr) {
            return Ok(CLEAN);
        }
        if operands.is_protected() && self.may_bind_otherwise(expr) {
            return Err(operands);
        }
        match (kind, &own.children[..]) {
            (Kind::Null, _) => Ok(Taint::default()),
            (Kind::Text(text), _) if is_placeholder(text) => Ok(Taint::default()),
            (Kind::Column(fields), _) => {
                let taint = fields.iter().fold(Taint::default(), |all, &field| all.or(self.field(field)));
                let is_star = own.implied.is_some() && own.parent.is_none();
                if taint.class == Class::Sealed && !is_star { Err(taint) } else { Ok(taint) }
            }
            (Kind::Row(_), _) if own.parent.is_some_and(|parent| self.counts_rows(parent, expr)) => Ok(CLEAN),
            (Kind::Row(relation), _) => unprotected(self.row(*relation)),
            (Kind::Output(output), _) => Ok(self.of(*output)),
            (Kind::Either(sources), _) => Ok(self.any_of(sources.iter().copied())),
            (Kind::Subquery(block), []) => {
                let is_scalar = query.text(expr).starts_with('(');
                Ok(if is_scalar { self.outputs(*block) } else { self.outputs(*block).or(CLEAN) })
            }
            (Kind::Subquery(block), _) => unprotected(operands.or(self.outputs(*block))),
            (Kind::InQuery { query: block, .. }, sides) => {
                let found = query[*block].outputs.iter().map(|output| output.expr);
                let both =
                    self.any_of(sides.iter().copied().chain(found).filter(|&it| !self.is_supplied(it)));
                if both.is_comparable() { Ok(CLEAN) } else { Err(both) }
            }
            (Kind::IsNull { .. }, _) => Ok(CLEAN),
            (_, sides) if self.tests_equality(expr) => {
                let is_known = |side: ExprId| self.is_known_to_asker(side) || self.is_supplied(side);
                let unknown = sides.iter().copied().filter(|&side| !is_known(side));
                clean_if(self.any_of(unknown).is_whole())
            }
            (_, &[one, other]) if self.finds_the_at(expr, one) || self.finds_the_at(expr, other) => Ok(CLEAN),
            (Kind::Compare(_), _) => clean_if(operands.is_whole()),
            (Kind::Like { .. }, &[subject, pattern]) => clean_if(self.is_fair_match(expr, subject, pattern)),
            (Kind::Cast(target), &[_]) if self.keeps_text(target, operands) => Ok(operands),
            (Kind::Concat, _) => Ok(operands.or(CLEAN)),
            (Kind::Case { operand }, parts) => {
                let (subject, branches) = parts.split_at(usize::from(*operand));
                let tests = branches.chunks_exact(2).map(|branch| branch[0]);
                let results = branches.chunks(2).filter_map(<[ExprId]>::last);
                unprotected(self.any_of(tests.chain(subject.iter().copied())))?;
                Ok(self.any_of(results.copied()))
            }
            (Kind::Call(call), _) => self.call(expr, call).ok_or(operands),
            // A member of a masked row is masked too.
            (Kind::Member(_), &[_]) if operands.is_whole() && self.reading.is_dotted_name(expr) => {
                Ok(Taint { class: Class::Whole { is_email: false }, ..operands })
            }
            (Kind::Other, &[_]) if self.reading.collated(expr).is_some() => Ok(operands),
            _ => clean_if(false),
        }
    }

    pub(super) fn tests_equality(&self, expr: ExprId) -> bool {
        match self.reading.query[expr].kind {
            Kind::Compare(Comparison::Equal | Comparison::NotEqual) | Kind::InList { .. } => true,
            Kind::Other => self.reading.is_null_safe_equality(expr),
            _ => false,
        }
    }

    /// Whether `call` is `count(t.*)`, which only asks if `row` is there.
    fn counts_rows(&self, call: ExprId, row: ExprId) -> bool {
        matches!(&self.reading.query[call].kind,
            Kind::Call(own) if own.name == "count" && !own.distinct && own.arguments == [row])
    }

    /// The parser reads `1 DIV phone = '0'` as a test of `phone`, and the engine as a division by it.
    fn may_bind_otherwise(&self, test: ExprId) -> bool {
        let (query, own) = (&self.reading.query, &self.reading.query[test]);
        let is_test = self.tests_equality(test)
            || matches!(
                own.kind,
                Kind::Compare(_) | Kind::IsNull { .. } | Kind::InQuery { .. } | Kind::Like { .. }
            );
        let is_bare = own.children.first().is_some_and(|&first| query[first].span.start <= own.span.start);
        let stands_apart = own.parent.is_none_or(|parent| {
            matches!(
                query[parent].kind,
                Kind::And | Kind::Or | Kind::Not | Kind::Case { .. } | Kind::Call(_) | Kind::Cast(_)
            )
        });
        is_test && is_bare && !stands_apart
    }

    /// `None` if the call misuses a protected value.
    fn call(&self, expr: ExprId, call: &Call) -> Option<Taint<'a>> {
        let (query, name) = (&self.reading.query, call.name.as_str());
        let given = self.any_of(call.arguments.iter().copied());
        let is_key = |part: ExprId| {
            let mut windows = call.window.iter();
            windows.any(|own| own.partition.contains(&part) || own.order.iter().any(|key| key.expr == part))
                && !self.reading.words_of(expr).iter().any(|word| word.is("range"))
                || JOINING.contains(&name) && call.filter != Some(part)
        };
        let arguments: HashSet<&ExprId> = call.arguments.iter().collect();
        let mut others = query[expr].children.iter().filter(|part| !arguments.contains(part));
        if !others.all(|&part| !self.of(part).is_protected() || self.of(part).is_whole() && is_key(part)) {
            return None;
        }
        let first = call.arguments.first().map(|&first| self.of(first)).unwrap_or_default();
        let is_text = |expr: ExprId, test: fn(&str) -> bool| matches!(&query[expr].kind, Kind::Text(text) if test(text));
        match (name, &call.arguments[..]) {
            _ if call.distinct && !first.is_comparable() => None,
            ("coalesce" | "ifnull" | "nvl", _) => Some(given),
            ("if" | "iif" | "iff", &[_, then, otherwise]) if !first.is_protected() => {
                Some(self.any_of([then, otherwise]))
            }
            (_, [_]) if TIDYING.contains(&name) || among(PICKING, name) => Some(given),
            ("min" | "max", [_]) if given.is_comparable() => Some(given),
            ("nullif", &[_, other]) if first.is_comparable() && self.is_known_to_asker(other) => Some(first),
            // Taking out punctuation, so as to compare phone numbers.
            ("replace", &[_, from, to]) if is_text(from, is_punctuation) && is_text(to, str::is_empty) => {
                match first.class {
                    Class::Whole { .. } => Some(Taint { class: Class::Whole { is_email: false }, ..first }),
                    _ => (!first.is_protected()).then_some(first),
                }
            }
            _ if !given.is_protected() => Some(CLEAN),
            ("count", [_]) => Some(CLEAN),
            (_, [_]) if among(ESTIMATING, name) && given.is_whole() => Some(CLEAN),
            ("uniqif" | "uniqexactif", &[_, test]) if first.is_whole() && !self.of(test).is_protected() => {
                Some(CLEAN)
            }
            ("parse_json" | "try_parse_json", [_]) if matches!(given.class, Class::Documents(_)) => {
                Some(given)
            }
            // The value of the row that another value picks.
            ("max_by" | "min_by" | "argmax" | "argmin" | "arg_max" | "arg_min", &[_, key])
                if !self.of(key).is_protected() =>
            {
                Some(first)
            }
            ("count", parts) if parts.iter().all(|&part| self.of(part).is_comparable()) => Some(CLEAN),
            (_, [_]) if among(MEASURING, name) && given.class != Class::Mixed => Some(CLEAN),
            // Several keys, or a sort by one of them, could be the asker's own.
            _ if JOINING.contains(&name) && !self.sorts_by_position(expr) => Some(given.or(CLEAN)),
            _ => self.is_domain(expr).then_some(CLEAN),
        }
    }

    /// MySQL lets `group_concat(x ORDER BY 1)` sort by an argument.
    fn sorts_by_position(&self, expr: ExprId) -> bool {
        let query = &self.reading.query;
        query[expr].children.iter().any(|&part| matches!(query[part].kind, Kind::Number(_)))
    }

    pub(super) fn is_domain(&self, expr: ExprId) -> bool {
        let Kind::Call(call) = &self.reading.query[expr].kind else { return false };
        call.arguments
            .first()
            .is_some_and(|&first| self.of(first).is_email() && self.reading.takes_domain(expr, first))
    }

    /// Whether `expr` is, or is the first step of, one of the engine's own ways to take a domain.
    fn leads_to_domain(&self, expr: ExprId) -> bool {
        let query = &self.reading.query;
        let Kind::Call(call) = &query[expr].kind else { return false };
        let mut addresses = call.arguments.iter().filter(|&&argument| self.of(argument).is_email());
        addresses.any(|&address| {
            [expr]
                .into_iter()
                .chain(query[expr].parent)
                .any(|whole| self.reading.takes_domain_natively(whole, address))
        })
    }

    fn finds_the_at(&self, expr: ExprId, address: ExprId) -> bool {
        self.of(address).is_email() && self.reading.finds_the_at(expr, address)
    }

    /// What a path takes from a document that has protected members.
    fn member(&self, expr: ExprId) -> Option<Taint<'a>> {
        let whole = self.of(*self.reading.query[expr].children.first()?);
        let Class::Documents(members) = whole.class else { return None };
        let (_, keys) = self.reading.json_path(expr)?;
        // An engine has members of its own, such as a map's `values`.
        let is_known = !matches!(self.reading.query[expr].kind, Kind::Member(_))
            || keys.iter().all(|key| members.has(key));
        Some(match keys.last() {
            _ if keys.iter().any(|key| members.protects(key)) => Taint { class: Class::Mixed, ..whole },
            _ if !is_known => Taint { class: Class::Mixed, ..whole },
            Some(last) if !members.may_hold_protected(last) => CLEAN,
            _ => whole,
        })
    }

    /// Whether `expr` asks if a document contains members that may be read: `properties @> '{"os":"ios"}'`.
    fn tests_open_members(&self, expr: ExprId) -> bool {
        let Some((document, wanted)) = self.reading.containment(expr) else { return false };
        let Class::Documents(members) = self.of(document).class else { return false };
        serde_json::from_str(wanted)
            .is_ok_and(|json: serde_json::Value| json.is_object() && members.leave_open(&json))
    }

    /// A cast to a length would cut the value, and one to another type could fail on it.
    pub(super) fn keeps_text(&self, target: &str, operand: Taint) -> bool {
        matches!(target, "text" | "varchar" | "string")
            || target == self.reading.dialect().casts.text.to_lowercase()
            || matches!(target, "json" | "jsonb") && matches!(operand.class, Class::Documents(_))
    }

    fn is_fair_match(&self, like: ExprId, subject: ExprId, pattern: ExprId) -> bool {
        let Kind::Text(text) = &self.reading.query[pattern].kind else { return false };
        let is_exact = !text.contains(['%', '_']) && self.is_known_to_asker(pattern);
        !self.reading.words_of(like).iter().any(|word| word.is("escape"))
            && (is_exact && self.of(subject).is_whole()
                || self.of(subject).is_email() && matches_only_domain(text))
    }

    /// Whether `expr` is a constant that the asker gave, and so not a guess by the model.
    fn is_known_to_asker(&self, expr: ExprId) -> bool {
        let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
        let wraps_known =
            || matches!(self.reading.query[expr].children[..], [only] if self.is_known_to_asker(only));
        match &self.reading.query[expr].kind {
            // Some engines compare a number with only the first digits of a text.
            Kind::Number(number)
                if number.len() < 7 && self.reading.dialect().types.compare_leading_digits =>
            {
                false
            }
            Kind::Text(text) | Kind::Number(text) => {
                let text = text.trim().to_lowercase();
                let is_phone = !text.contains(char::is_alphabetic) && digits(&text).len() >= 6;
                self.typed.is_none_or(|typed| {
                    typed.contains(&text)
                        || is_placeholder(&text)
                        || is_phone && digits(typed).contains(&digits(&text))
                })
            }
            Kind::Call(call) if TIDYING.contains(&&*call.name) => wraps_known(),
            Kind::Cast(target) if self.keeps_text(target, CLEAN) => wraps_known(),
            Kind::Other => self.reading.collated(expr).is_some_and(|inner| self.is_known_to_asker(inner)),
            _ => false,
        }
    }
}

pub(super) fn is_punctuation(text: &str) -> bool {
    text.len() == 1 && " -+().".contains(text)
}

fn is_placeholder(text: &str) -> bool {
    let bare = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    text.is_empty() || PLACEHOLDERS.split(',').any(|own| own.eq_ignore_ascii_case(bare))
}
