//! A query as the steps that a person would take by hand.

use itertools::Itertools;

use super::calendar::Calendar;
use super::phrases::Phrases;
use super::span::Span;
use crate::checks::analysis::Analysis;
use crate::checks::wording;
use crate::domain::{has_word, name_words};
use crate::sql::resolve::{BlockId, Clause, ExprId, JoinKind, Kind, Output, RelationId};
use crate::{locale, say};

/// Nobody would read more. A longer query is only outlined.
const MAX_STEPS: usize = 24;
const EXCEPT: &str = "method-except";

struct Steps<'a> {
    query: &'a Analysis<'a>,
    calendar: Calendar<'a>,
    phrases: Phrases<'a>,
    started: Vec<BlockId>,
    list: Vec<String>,
}

pub fn of(calendar: Calendar) -> Vec<String> {
    let (query, phrases) = (calendar.query, Phrases::new(calendar));
    if !query.blocks().all(|block| has_plain_words(query, block)) {
        return Vec::new();
    }
    let mut steps = Steps { query, calendar, phrases, started: Vec::new(), list: Vec::new() };
    steps.block(query.top());
    if steps.list.len() <= MAX_STEPS {
        return steps.list;
    }
    let tables = query.relations().filter_map(|it| query[it].table()).map(wording::rows).unique();
    vec![say!("method-take", rows = locale::all_of(tables)), say!("method-too-long")]
}

impl Steps<'_> {
    fn block(&mut self, block: BlockId) {
        let (query, own) = (self.query, &self.query[block]);
        if self.started.contains(&block) || self.list.len() > MAX_STEPS {
            return;
        }
        self.started.push(block);
        let read = own.relations.iter().filter_map(|&it| query[it].query()).chain(own.arms.iter().copied());
        read.chain(query.exprs_in(block).filter_map(|it| query.subquery(it)))
            .for_each(|inner| self.block(inner));

        let (phrases, before) = (&self.phrases, self.list.len());
        let keys = own.group.iter().map(|&key| phrases.value(key)).unique().collect_vec();
        let steps = [
            self.sources(block),
            Some(self.conditions(block))
                .filter(|it| !it.is_empty())
                .map(|it| say!("method-keep", conditions = locale::all_of(it))),
            (!keys.is_empty()).then(|| say!("method-group", keys = locale::all_of(keys))),
            self.figures(block),
            own.having.map(|it| say!("method-keep-groups", conditions = phrases.condition(it))),
            own.distinct.then(|| say!("method-distinct")),
            own.order.first().map(|key| {
                let id = if key.descending { "method-sort-down" } else { "method-sort-up" };
                say!(
                    id,
                    key = query
                        .alias_of(query.unaliased(key.expr))
                        .filter(|it| it.len() > 2)
                        .map_or_else(|| phrases.value(key.expr), named)
                )
            }),
            (!own.distinct_on.is_empty()).then(|| {
                say!(
                    "method-first-of-each",
                    keys = locale::all_of(own.distinct_on.iter().map(|&it| phrases.value(it)))
                )
            }),
            own.limit.as_ref().filter(|it| it.offset > 0).map(|it| say!("method-skip", count = it.offset)),
            own.limit.as_ref().and_then(|it| it.rows).map(|count| say!("method-limit", count = count)),
        ];
        let steps = steps.into_iter().flatten().collect_vec();
        // A block that only passes rows on is no step of its own.
        if let ([_], &[only]) = (&steps[..], &own.relations[..])
            && let Some(&step) = query[only].query().and_then(|inner| phrases.steps.get(&inner))
        {
            self.phrases.steps.insert(block, step);
            return;
        }
        self.list.extend(steps);
        if self.list.len() == before {
            self.list.push(say!("method-take", rows = say!("basis-fixed-value")));
        }
        self.phrases.steps.insert(block, self.list.len());
    }

    fn sources(&self, block: BlockId) -> Option<String> {
        let (query, own) = (self.query, &self.query[block]);
        if !own.arms.is_empty() {
            let results =
                |arms: &[BlockId]| locale::all_of(arms.iter().map(|&arm| self.phrases.result_of(arm)));
            return Some(match set_operation(query, block)? {
                EXCEPT => say!(EXCEPT, rows = results(&own.arms[..1]), results = results(&own.arms[1..])),
                id => say!(id, results = results(&own.arms)),
            });
        }
        let rows = |&relation: &RelationId| match (query[relation].table(), query[relation].query()) {
            (Some(table), _) => say!("method-table", rows = wording::rows(table)),
            (_, Some(inner)) => self.phrases.result_of(inner),
            _ => say!("method-generated"),
        };
        let (first, others) = own.relations.split_first()?;
        let is_paired = |it: &&RelationId| {
            own.joins.iter().any(|join| join.kind == JoinKind::Cross && join.right.contains(it))
        };
        let (paired, matched): (Vec<_>, Vec<_>) = others.iter().partition(is_paired);
        let (optional, required): (Vec<_>, Vec<_>) = matched.into_iter().partition(|&&it| query[it].optional);
        let added = [("method-match", required), ("method-add", optional), ("method-pair", paired)];
        let added = added.into_iter().filter(|(_, relations)| !relations.is_empty());
        let added = added
            .map(|(id, relations)| say!(id, rows = locale::all_of(relations.into_iter().map(rows).unique())));
        Some(locale::sentences([say!("method-take", rows = rows(first))].into_iter().chain(added)))
    }

    /// All but the equalities that join, with those on one date told as a period.
    fn conditions(&self, block: BlockId) -> Vec<String> {
        let query = self.query;
        let is_link = |&it: &ExprId| {
            query.is_local(it)
                && query.relations_read(it).len() > 1
                && query
                    .equality(it)
                    .is_some_and(|sides| sides.iter().all(|&side| query.field(side).is_some()))
        };
        let conditions = query[block]
            .first_filter
            .into_iter()
            .chain(query.conditions(block))
            .filter(|it| !is_link(it))
            .collect_vec();
        let column = |it: ExprId| query.on_table(it).map(|(column, _)| column);
        let tell = |&condition: &ExprId| {
            let period = column(condition).and_then(|own| {
                let on_it = conditions
                    .iter()
                    .copied()
                    .filter(|&it| column(it).is_some_and(|it| it.field == own.field));
                Some(say!(
                    "basis-is-within",
                    name = own.label(),
                    value = Span::of(self.calendar, on_it)?.describe()
                ))
            });
            let told = period.unwrap_or_else(|| self.phrases.condition(condition));
            let is_of_outer_join = query[condition].clause == Clause::On && !query.is_required(condition);
            match (is_of_outer_join, query[condition].kind == Kind::Or && conditions.len() > 1) {
                (true, _) => say!("method-for-matching", condition = told),
                (_, true) => format!("({told})"),
                _ => told,
            }
        };
        conditions.iter().map(tell).unique().collect()
    }

    fn figures(&self, block: BlockId) -> Option<String> {
        let (query, own) = (self.query, &self.query[block]);
        let is_worked_out = |output: &&Output| {
            let is_key = own.group.iter().any(|&key| query.same(key, output.expr));
            own.arms.is_empty()
                && query.field(output.expr).is_none()
                && !is_key
                && query.literal(output.expr).is_none()
        };
        let figure = |output: &Output| match self.phrases.value(output.expr) {
            value if output.aliased && (output.name.len() > 2 || block != query.top()) => {
                say!("method-named", name = named(&output.name), value = value)
            }
            value => value,
        };
        let figures = own.outputs.iter().filter(is_worked_out).map(figure).collect_vec();
        (!figures.is_empty()).then(|| say!("method-work-out", figures = figures.join("; ")))
    }
}

/// The steps name a column by its table, and tell a join as if its first table kept its rows.
fn has_plain_words(query: &Analysis, block: BlockId) -> bool {
    let own = &query[block];
    own.relations.iter().filter_map(|&it| query[it].table()).map(|table| &table.sql_name).all_unique()
        && !own.joins.iter().any(|join| matches!(join.kind, JoinKind::Right | JoinKind::Full))
        && (own.arms.len() < 2 || set_operation(query, block).is_some())
}

/// The message for the operator between the arms, if it is the same throughout.
fn set_operation(query: &Analysis, block: BlockId) -> Option<&'static str> {
    let operators = query[block].arms.iter().tuple_windows().map(|(&one, &next)| {
        let has = |word| has_word(query.slice(&(query[one].span.end..query[next].span.start)), word);
        match () {
            () if has("union") => Some(if has("all") { "method-stack" } else { "method-combine" }),
            () if has("all") => None,
            () if has("intersect") => Some("method-intersect"),
            () => Some(EXCEPT),
        }
    });
    { operators }.all_equal_value().ok()?
}

fn named(alias: &str) -> String {
    say!("quoted", text = wording::spelt(&name_words(alias)))
}
