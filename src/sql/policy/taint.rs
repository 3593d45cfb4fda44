//! Follows protected values through a query, and refuses every use that is not known to be safe.

use std::collections::{HashMap, HashSet};

use super::contents::Members;
use super::reading::Reading;
use super::shapes::matches_only_domain;
use crate::domain::Dialect;
use crate::sql::resolve::{BlockId, Call, Comparison, ExprId, Field, Kind, RelationId};

/// Each pass follows values through one more set operation.
const MOST_PASSES: usize = 200;
/// A fixed list, as sorting among texts of the asker's choice would spell a value out.
const PLACEHOLDERS: &str =
    "n/a,na,none,null,unknown,missing,not provided,-,?,no email,no phone,no fax,no address";
const TIDYING: [&str; 8] = ["lower", "upper", "initcap", "trim", "ltrim", "rtrim", "btrim", "json_unquote"];
const MEASURING: [&str; 6] = ["length", "char_length", "character_length", "json_valid", "isnull", "typeof"];
const PICKING: [&str; 6] = ["any_value", "arbitrary", "first_value", "last_value", "lag", "lead"];
const JOINING: [&str; 6] = ["concat", "concat_ws", "group_concat", "string_agg", "listagg", "array_agg"];

/// What an expression can hold, and of which protected column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Taint<'a> {
    pub class: Class<'a>,
    pub column: &'a str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Class<'a> {
    /// NULL, empty text, or one of a few placeholders.
    #[default]
    Blank,
    Clean,
    /// Masked values and nothing else. Comparing them with each other tells nobody what they are.
    Whole {
        is_email: bool,
    },
    Documents(&'a Members),
    /// Masked values among others, which the asker could have chosen so as to compare them.
    Mixed,
    /// A secret that was found by its content. Only `*` may pass it on.
    Sealed,
}

const CLEAN: Taint = Taint { class: Class::Clean, column: "" };

impl Taint<'_> {
    pub fn is_protected(self) -> bool {
        !matches!(self.class, Class::Blank | Class::Clean)
    }

    pub fn is_whole(self) -> bool {
        matches!(self.class, Class::Whole { .. })
    }

    fn is_email(self) -> bool {
        self.class == Class::Whole { is_email: true }
    }

    /// Whether rows may be sorted, grouped or told apart by it.
    fn is_comparable(self) -> bool {
        !self.is_protected() || self.is_whole()
    }

    /// What is one or the other.
    pub fn or(self, other: Self) -> Self {
        use Class::{Blank, Mixed, Sealed, Whole};
        let class = match (self.class, other.class) {
            (Blank, class) | (class, Blank) => class,
            (Sealed, _) | (_, Sealed) => Sealed,
            (Whole { is_email: one }, Whole { is_email: other }) => Whole { is_email: one && other },
            (one, other) if one == other => one,
            _ => Mixed,
        };
        Self { class, column: if self.is_protected() { self.column } else { other.column } }
    }
}

pub(super) struct Flow<'a> {
    reading: &'a Reading<'a>,
    stored: &'a HashMap<Field, Taint<'a>>,
    /// What people typed, in lower case. `None` if they wrote the SQL itself.
    typed: Option<&'a str>,
    taints: HashMap<ExprId, Taint<'a>>,
}

impl<'a> Flow<'a> {
    /// The taint of each column of the result, and the expressions that take a domain. An error
    /// holds the value that the query misuses.
    pub fn follow(
        reading: &'a Reading<'a>,
        stored: &'a HashMap<Field, Taint<'a>>,
        typed: Option<&'a str>,
    ) -> Result<(Vec<Taint<'a>>, Vec<ExprId>), Taint<'a>> {
        let mut flow = Self { reading, stored, typed, taints: HashMap::new() };
        let query = &reading.query;
        if !(0..MOST_PASSES).any(|_| flow.settle()) {
            return Err(stored.values().fold(CLEAN, |all, &one| all.or(one)));
        }
        query.exprs().try_for_each(|expr| flow.evaluate(expr).map(drop))?;
        flow.check_blocks()?;
        let outputs = query[query.top()].outputs.iter().map(|output| flow.of(output.expr));
        Ok((outputs.collect(), query.exprs().filter(|&expr| flow.is_domain(expr)).collect()))
    }

    /// Whether another pass changed nothing.
    fn settle(&mut self) -> bool {
        let mut settled = true;
        for expr in self.reading.query.exprs() {
            let known = self.of(expr);
            let taint = known.or(self.evaluate(expr).unwrap_or(CLEAN));
            settled &= taint.class == known.class;
            self.taints.insert(expr, taint);
        }
        settled
    }

    fn of(&self, expr: ExprId) -> Taint<'a> {
        self.taints.get(&expr).copied().unwrap_or_default()
    }

    fn any_of(&self, exprs: impl IntoIterator<Item = ExprId>) -> Taint<'a> {
        exprs.into_iter().fold(Taint::default(), |all, expr| all.or(self.of(expr)))
    }

    fn outputs(&self, block: BlockId) -> Taint<'a> {
        self.any_of(self.reading.query[block].outputs.iter().map(|output| output.expr))
    }

    fn field(&self, field: Field) -> Taint<'a> {
        let query = &self.reading.query;
        let behind = query.behind(field).map(|expr| self.of(expr));
        behind.or(self.stored.get(&field).copied()).unwrap_or(CLEAN)
    }

    fn row(&self, relation: RelationId) -> Taint<'a> {
        let columns = 0..self.reading.query[relation].columns.len();
        columns.fold(CLEAN, |all, column| all.or(self.field(Field { relation, column })))
    }

    /// An error holds the protected value that `expr` misuses.
    fn evaluate(&self, expr: ExprId) -> Result<Taint<'a>, Taint<'a>> {
        let query = &self.reading.query;
        let own = &query[expr];
        let operands = self.any_of(own.children.iter().copied());
        let require = |allowed: bool, taint: Taint<'a>| if allowed { Ok(taint) } else { Err(operands) };
        let clean_if = |allowed: bool| require(allowed || !operands.is_protected(), CLEAN);
        if let Some(member) = self.member(expr) {
            return Ok(member);
        }
        if operands.is_protected() && self.may_bind_otherwise(expr) {
            return Err(operands);
        }
        match (&own.kind, &own.children[..]) {
            (Kind::Null, _) => Ok(Taint::default()),
            (Kind::Text(text), _) if is_placeholder(text) => Ok(Taint::default()),
            (Kind::Column(fields), []) => {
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
            (Kind::InQuery { query: block, .. }, _) => {
                let both = operands.or(self.outputs(*block));
                if both.is_comparable() { Ok(CLEAN) } else { Err(both) }
            }
            (Kind::IsNull { .. }, _) => Ok(CLEAN),
            (_, sides) if self.tests_equality(expr) => {
                let unknown = sides.iter().copied().filter(|&side| !self.is_known_to_asker(side));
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
            (Kind::Other, &[_]) if self.reading.collated(expr).is_some() => Ok(operands),
            _ => clean_if(false),
        }
    }

    fn tests_equality(&self, expr: ExprId) -> bool {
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
            ("coalesce" | "ifnull", _) => Some(given),
            ("if" | "iif", &[_, then, otherwise]) if !first.is_protected() => {
                Some(self.any_of([then, otherwise]))
            }
            (_, [_]) if TIDYING.contains(&name) || PICKING.contains(&name) => Some(given),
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
            ("approx_distinct", [_]) if given.is_whole() => Some(CLEAN),
            ("count", parts) if parts.iter().all(|&part| self.of(part).is_comparable()) => Some(CLEAN),
            (_, [_]) if MEASURING.contains(&name) && given.class != Class::Mixed => Some(CLEAN),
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

    fn is_domain(&self, expr: ExprId) -> bool {
        let Kind::Call(call) = &self.reading.query[expr].kind else { return false };
        call.arguments
            .first()
            .is_some_and(|&first| self.of(first).is_email() && self.reading.takes_domain(expr, first))
    }

    fn finds_the_at(&self, expr: ExprId, address: ExprId) -> bool {
        self.of(address).is_email() && self.reading.finds_the_at(expr, address)
    }

    /// What a path takes from a document that has protected members.
    fn member(&self, expr: ExprId) -> Option<Taint<'a>> {
        let whole = self.of(*self.reading.query[expr].children.first()?);
        let Class::Documents(members) = whole.class else { return None };
        let (_, keys) = self.reading.json_path(expr)?;
        Some(match keys.last() {
            _ if keys.iter().any(|key| members.protects(key)) => Taint { class: Class::Mixed, ..whole },
            Some(last) if !members.may_hold_protected(last) => CLEAN,
            _ => whole,
        })
    }

    /// A cast to a length would cut the value, and one to another type could fail on it.
    fn keeps_text(&self, target: &str, operand: Taint) -> bool {
        matches!(target, "text" | "varchar")
            || target == "char" && self.reading.dialect() == Dialect::MySql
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
            // MySQL compares a number with only the first digits of a text.
            Kind::Number(number) if number.len() < 7 && self.reading.dialect() == Dialect::MySql => false,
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

    /// Checks the uses that a block, and not another expression, makes of a value.
    fn check_blocks(&self) -> Result<(), Taint<'a>> {
        let query = &self.reading.query;
        let mut accounted: HashSet<ExprId> = HashSet::new();
        for block in query.blocks().map(|id| &query[id]) {
            let outputs = || block.outputs.iter().map(|output| output.expr);
            let keys =
                block.group.iter().chain(&block.distinct_on).chain(block.order.iter().map(|key| &key.expr));
            let is_set = block.distinct || block.arms.len() > 1 && !block.union_all;
            // `GROUP BY ALL` names no keys.
            let groups_by_all = self
                .reading
                .words_in(&block.body)
                .windows(2)
                .any(|pair| pair[0].is("by") && pair[1].is("all"));
            let compared = keys.clone().copied().chain(outputs().filter(|_| is_set || groups_by_all));
            for taint in compared.map(|expr| self.of(expr)) {
                if !taint.is_comparable() {
                    return Err(taint);
                }
            }
            if block.open {
                unprotected(self.any_of(outputs()))?;
            }
            accounted.extend(keys.copied().chain(outputs()));
        }
        for expr in query.exprs() {
            if let Kind::Either(sources) = &query[expr].kind {
                accounted.extend(sources);
            }
        }
        let loose = query.exprs().filter(|expr| query[*expr].parent.is_none() && !accounted.contains(expr));
        unprotected(self.any_of(loose)).map(drop)
    }
}

fn unprotected(taint: Taint) -> Result<Taint, Taint> {
    if taint.is_protected() { Err(taint) } else { Ok(CLEAN) }
}

fn is_punctuation(text: &str) -> bool {
    text.len() == 1 && " -+().".contains(text)
}

fn is_placeholder(text: &str) -> bool {
    let bare = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    text.is_empty() || PLACEHOLDERS.split(',').any(|own| own.eq_ignore_ascii_case(bare))
}
