//! A query's values and conditions in words. What has no plain words is named by the columns that it reads.

use std::collections::HashMap;

use itertools::Itertools;

use super::calendar::{Calendar, Constant, Unit};
use super::span::{Part, point};
use crate::checks::analysis::Analysis;
use crate::checks::wording::{self, among, quoted};
use crate::domain::ColumnType;
use crate::locale::Language;
use crate::sql::resolve::{BlockId, Call, Clause, Comparison, ExprId, Kind};
use crate::{locale, say};

const MAX_LISTED: usize = 5;
/// These change how a value is written, and not what it is.
const TIDYING: &str = "lower upper trim ltrim rtrim";

pub struct Phrases<'a> {
    query: &'a Analysis<'a>,
    calendar: Calendar<'a>,
    /// The number of the step that gives each block's result.
    pub steps: HashMap<BlockId, usize>,
}

impl<'a> Phrases<'a> {
    pub fn new(calendar: Calendar<'a>) -> Self {
        Self { query: calendar.query, calendar, steps: HashMap::new() }
    }

    /// Whether `condition` compares a stored column with written values, and narrows more than its gaps do.
    pub fn is_plain(&self, condition: ExprId) -> bool {
        let query = self.query;
        let is_column = |it: ExprId| query.stored(self.untidied(it)).is_some();
        let is_written = |&it: &ExprId| query.literal(it).is_some() || self.truth(it).is_some();
        match (&query[condition].kind, &query[condition].children[..]) {
            (Kind::Column(_), _) => true,
            (Kind::Not | Kind::IsNull { negated: false }, &[inner]) => is_column(inner),
            (
                Kind::Compare(_) | Kind::InList { .. } | Kind::Between { .. } | Kind::Like { .. },
                [subject, rest @ ..],
            ) => is_column(*subject) && rest.iter().all(is_written),
            _ => false,
        }
    }

    pub fn condition(&self, expr: ExprId) -> String {
        let (query, expr) = (self.query, self.query.unaliased(expr));
        let is =
            |id: &str, subject: ExprId, value: String| say!(id, name = self.value(subject), value = value);
        let pick = |negated: bool, plain, denial| if negated { denial } else { plain };
        let each =
            |parts: &[ExprId]| parts.iter().map(|&it| self.bracketed(it, self.condition(it))).collect_vec();
        match (&query[expr].kind, &query[expr].children[..]) {
            _ if let Some(words) = self.flag(expr) => words,
            (Kind::And, parts) => locale::all_of(each(parts)),
            (Kind::Or, parts) => locale::any_of(each(parts)),
            (Kind::Column(_), _) => is("basis-is", expr, say!("basis-true")),
            (Kind::Not, &[inner]) if query.field(inner).is_some() => {
                is("basis-is", inner, say!("basis-false"))
            }
            (Kind::Not, &[inner]) => say!("basis-not", condition = self.condition(inner)),
            (&Kind::IsNull { negated }, &[inner]) => {
                is(pick(negated, "basis-is-empty", "basis-is-filled"), inner, String::new())
            }
            (&Kind::Compare(how), &[left, right]) => {
                let is_time =
                    query.stored(left).is_some_and(|it| it.is_date()) || self.calendar.time(right).is_some();
                is(comparison(how, is_time), left, self.bound(left, right))
            }
            (&Kind::Between { negated }, &[subject, low, high]) => {
                let ends = locale::all_of([low, high].map(|end| self.bound(subject, end)));
                is(pick(negated, "basis-is-between", "basis-is-not-between"), subject, ends)
            }
            (&Kind::InList { negated }, [subject, items @ ..]) => {
                let listed = items.iter().map(|&item| self.bound(*subject, item));
                let listed = match items.len() {
                    ..=MAX_LISTED => locale::any_of(listed),
                    count => say!("basis-one-of", count = count),
                };
                is(pick(negated, "basis-is", "basis-is-not"), *subject, listed)
            }
            (&Kind::Like { negated, .. }, &[subject, pattern])
                if let Some(pattern) = query.literal(pattern) =>
            {
                let core = pattern.trim_matches('%');
                let how = match (pattern.starts_with('%'), pattern.ends_with('%')) {
                    _ if core.contains(['%', '_']) => None,
                    (true, true) => Some("basis-contains"),
                    (false, true) => Some("basis-starts-with"),
                    _ => None,
                };
                match how {
                    Some(id) if !negated => is(id, subject, quoted(core)),
                    Some("basis-contains") => is("basis-lacks", subject, quoted(core)),
                    _ => is(
                        pick(negated, "basis-is-like", "basis-is-not-like"),
                        subject,
                        quoted(&pattern.replace('%', "…")),
                    ),
                }
            }
            (&Kind::InQuery { negated, query: list }, &[subject]) => {
                is(pick(negated, "basis-is-in", "basis-is-not-in"), subject, self.result_of(list))
            }
            (&Kind::Exists(inner), _) => {
                let negated = query.text(expr).trim_start_matches('(').to_lowercase().starts_with("not");
                say!(pick(negated, "basis-has-match", "basis-has-no-match"), result = self.result_of(inner))
            }
            _ => say!("basis-other-condition", names = self.names(expr)),
        }
    }

    /// A test of a column such as `is_internal`, as "account is not internal". Only English can say it so.
    fn flag(&self, condition: ExprId) -> Option<String> {
        let query = self.query;
        let (flag, holds) = match (&query[condition].kind, &query[condition].children[..]) {
            (Kind::Column(_), _) => (condition, true),
            (Kind::Not, &[flag]) => (flag, false),
            (Kind::Compare(Comparison::Equal), &[flag, value]) => {
                match query.text(value).to_lowercase().as_str() {
                    "1" | "true" => (flag, true),
                    "0" | "false" => (flag, false),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let column = query.stored(flag).filter(|_| Language::current().is_english())?;
        let quality = wording::plain(&column.column.name).strip_prefix("is ")?.to_owned();
        Some(say!(
            if holds { "basis-is" } else { "basis-is-not" },
            name = wording::row(column.table),
            value = quality
        ))
    }

    pub fn value(&self, expr: ExprId) -> String {
        let (query, expr) = (self.query, self.untidied(expr));
        if let Some(field) = query.field(expr) {
            let own = || wording::name(&query[field.relation].columns[field.column]);
            return query.stored(expr).map_or_else(own, |column| column.label());
        } else if let Some(unit) = Part::of(query, expr).and_then(Part::unit) {
            return say!(period(unit), name = self.names(expr));
        }
        match (&query[expr].kind, &query[expr].children[..], self.calendar.value(expr)) {
            (Kind::Number(digits), ..) => digits.replace('.', &locale::separators().1.to_string()),
            (.., Some(Constant::Number(number))) => number.to_string(),
            (.., Some(constant)) if let Some(time) = constant.clone().time() => point(time),
            (.., Some(Constant::Text(text))) => {
                if text.is_empty() {
                    say!("check-blank")
                } else {
                    quoted(&text)
                }
            }
            _ if let Some(truth) = self.truth(expr) => truth,
            (Kind::Null, ..) => say!("check-blank"),
            (Kind::Negate, &[inner], _) => format!("-{}", self.bracketed(inner, self.value(inner))),
            (Kind::Arithmetic(sign), &[left, right], _) if !query.is_constant(expr) => {
                let sign = sign.to_string().replace('*', "×").replace('/', "÷").replace('-', "−");
                let [left, right] = [left, right].map(|it| self.bracketed(it, self.value(it)));
                format!("{left} {sign} {right}")
            }
            (&Kind::Subquery(inner), ..) => self.result_of(inner),
            (Kind::Call(call), ..) if query.is_aggregate(expr) => self.aggregate(expr, call),
            (Kind::Call(call), ..) if let Some(words) = self.window(expr, call) => words,
            (Kind::Call(call), &[first, other], _) if among("coalesce ifnull", &call.name) => {
                say!("basis-or-else", value = self.value(first), other = self.value(other))
            }
            (Kind::Call(call), &[value, other], _) if call.name == "nullif" => {
                let condition = say!("basis-is-not", name = self.value(value), value = self.value(other));
                say!("basis-where", value = self.value(value), condition = condition)
            }
            (Kind::Case { operand: false }, &[condition, then, ref rest @ ..], _) if rest.len() < 2 => {
                let value =
                    say!("basis-where", value = self.value(then), condition = self.condition(condition));
                match rest.iter().find(|&&other| !self.is_nothing(other, expr)) {
                    Some(&other) => say!("basis-otherwise", value = value, other = self.value(other)),
                    None => value,
                }
            }
            _ if query.is_constant(expr) => say!("basis-fixed-value"),
            _ => say!("basis-calculation", names = self.names(expr)),
        }
    }

    pub fn result_of(&self, block: BlockId) -> String {
        self.steps
            .get(&block)
            .map_or_else(|| say!("basis-earlier-rows"), |step| say!("basis-result-of", step = step))
    }

    fn aggregate(&self, expr: ExprId, call: &Call) -> String {
        let query = self.query;
        let operand = call.arguments.first().copied().filter(|&it| query.literal(it).is_none());
        let id = match (call.name.as_str(), call.distinct) {
            ("count", true) => "basis-count-distinct",
            ("count", _) => "basis-count",
            ("sum" | "total", false) => "basis-sum",
            ("avg", false) => "basis-average",
            ("median", false) => "basis-median",
            ("min", _) => "basis-least",
            ("max", _) => "basis-greatest",
            _ => return say!("basis-calculation", names = self.names(expr)),
        };
        let value = match operand {
            Some(operand) => say!(id, value = self.bracketed(operand, self.value(operand))),
            None if call.name == "count" => say!("basis-count-rows"),
            None => say!("basis-fixed-value"),
        };
        match call.filter {
            Some(filter) => say!("basis-where", value = value, condition = self.condition(filter)),
            None => value,
        }
    }

    /// A rank, or a total over a whole group. Other windows have frames that plain words would gloss over.
    fn window(&self, expr: ExprId, call: &Call) -> Option<String> {
        let window = call.window.as_ref()?;
        let value = match window.order.first() {
            Some(key) if among("rank dense_rank row_number", &call.name) => {
                say!(
                    if key.descending { "basis-rank-down" } else { "basis-rank-up" },
                    key = self.value(key.expr)
                )
            }
            None if call.aggregate => say!("basis-overall", value = self.aggregate(expr, call)),
            _ => return None,
        };
        let keys = locale::all_of(window.partition.iter().map(|&key| self.value(key)));
        Some(if keys.is_empty() { value } else { say!("basis-within", value = value, keys = keys) })
    }

    /// A value that `subject` is compared with. A flag's 1 and 0 are yes and no.
    fn bound(&self, subject: ExprId, bound: ExprId) -> String {
        let is_flag = self.query.stored(subject).is_some_and(|it| {
            it.column.kind == ColumnType::Boolean
                || ["is ", "has "].iter().any(|start| wording::plain(&it.column.name).starts_with(start))
        });
        match self.query.literal(bound).as_deref() {
            Some("1") if is_flag => say!("basis-true"),
            Some("0") if is_flag => say!("basis-false"),
            _ => self.value(bound),
        }
    }

    fn truth(&self, expr: ExprId) -> Option<String> {
        let text = self.query.text(expr).to_lowercase();
        among("true false", &text).then(|| say!(if text == "true" { "basis-true" } else { "basis-false" }))
    }

    /// Whether `other`, the `ELSE` of `case`, changes no figure. A zero lowers an average, and is counted.
    fn is_nothing(&self, other: ExprId, case: ExprId) -> bool {
        let query = self.query;
        let is_summed = query[case].parent.is_some_and(|it| query.call_of(it, "sum total").is_some());
        query[other].kind == Kind::Null || is_summed && query.literal(other).is_some_and(|it| it == "0")
    }

    fn names(&self, expr: ExprId) -> String {
        let names = self.query.columns(expr).into_iter().map(|it| self.value(it)).unique().collect_vec();
        let total = names.len() as u64;
        if names.is_empty() { say!("basis-earlier-rows") } else { locale::some_of(names, total, MAX_LISTED) }
    }

    fn untidied(&self, expr: ExprId) -> ExprId {
        let query = self.query;
        let inner = |&expr: &ExprId| {
            let is_cast = matches!(&query[expr].kind, Kind::Cast(to) if to != "date" && !to.contains("int"));
            let is_shown_rounded =
                query.call_of(expr, "round").is_some() && query[expr].clause == Clause::Select;
            let guards_division = query.call_of(expr, "nullif").is_some()
                && query[expr].parent.is_some_and(|it| {
                    query[it].kind == Kind::Arithmetic('/') && query[it].children[1] == expr
                });
            let is_tidying =
                (is_cast || is_shown_rounded || guards_division || query.call_of(expr, TIDYING).is_some())
                    && !query.is_constant(expr);
            query[expr].children.first().filter(|_| is_tidying).map(|&it| query.unaliased(it))
        };
        std::iter::successors(Some(query.unaliased(expr)), inner).last().unwrap_or(expr)
    }

    fn bracketed(&self, expr: ExprId, words: String) -> String {
        let has_parts = matches!(
            self.query[self.untidied(expr)].kind,
            Kind::And | Kind::Or | Kind::Arithmetic(_) | Kind::Case { .. }
        );
        if has_parts && !self.query.is_constant(expr) { format!("({words})") } else { words }
    }
}

fn comparison(how: Comparison, is_time: bool) -> &'static str {
    match (how, is_time) {
        (Comparison::Equal, _) => "basis-is",
        (Comparison::NotEqual, _) => "basis-is-not",
        (Comparison::Less, false) => "basis-is-below",
        (Comparison::LessOrEqual, false) => "basis-is-at-most",
        (Comparison::Greater, false) => "basis-is-above",
        (Comparison::GreaterOrEqual, false) => "basis-is-at-least",
        (Comparison::Less, true) => "basis-is-before",
        (Comparison::LessOrEqual, true) => "basis-is-no-later",
        (Comparison::Greater, true) => "basis-is-after",
        (Comparison::GreaterOrEqual, true) => "basis-is-no-earlier",
    }
}

fn period(unit: Unit) -> &'static str {
    match unit {
        Unit::Second | Unit::Minute | Unit::Hour => "basis-time-of",
        Unit::Day => "basis-day-of",
        Unit::Week => "basis-week-of",
        Unit::Month => "basis-month-of",
        Unit::Quarter => "basis-quarter-of",
        Unit::Year => "basis-year-of",
    }
}
