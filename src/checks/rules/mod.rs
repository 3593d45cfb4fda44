//! The checks, and which of them each part of a query gets.

mod coverage;
mod date_bound;
mod date_format;
mod excluded_rows;
mod false_distinct;
mod fan_out;
mod fan_out_counts;
mod first_row;
mod grouping;
mod integer_division;
mod missing_join;
mod null_logic;
mod outer_join;
mod ranking;
mod repeat_counts;
mod repeats;
mod snapshot;
mod stored_values;
mod text_order;
mod time_zone;
mod units;
mod unknown_value;
mod wrong_join;

pub(super) use units::confirmed_unit;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};

use super::aggregate_inputs::AVERAGES;
use super::wording::among;
use crate::checks::analysis::Analysis;
use crate::checks::prober::{NoFinding, Prober};
use crate::domain::FindingKind::*;
use crate::domain::{Basis, Fact, Finding, FindingKind, Severity};
use crate::say;
use crate::sql::resolve::{BlockId, Call, ExprId, Kind, RelationId};
pub use ranking::may_rank_badly;
pub use repeat_counts::repeat_counts;

type Verdict = Result<Finding, NoFinding>;

/// The figure is wrong whatever the data means.
fn wrong(kind: FindingKind, message: impl Fn() -> String, remedy: impl Into<String>) -> Finding {
    Finding::new(kind, Severity::Wrong, Basis::Proved, "", remedy).worded(message)
}

/// The query goes against a fact that a person confirmed.
fn confirmed(kind: FindingKind, message: impl Fn() -> String, remedy: impl Into<String>) -> Finding {
    Finding::new(kind, Severity::Wrong, Basis::Confirmed, "", remedy).worded(message)
}

/// A guess from names or distributions, which never makes a figure wrong.
fn suspected(kind: FindingKind, message: impl Fn() -> String, remedy: impl Into<String>) -> Finding {
    Finding::new(kind, Severity::Qualifies, Basis::Suspected, "", remedy).worded(message)
}

/// A proved fact that leaves the figure standing.
fn qualifies(kind: FindingKind, message: impl Fn() -> String, remedy: impl Into<String>) -> Finding {
    Finding::new(kind, Severity::Qualifies, Basis::Proved, "", remedy).worded(message)
}

/// Wrong if it is proved, and otherwise suspected.
fn graded(
    is_proved: bool,
    kind: FindingKind,
    message: impl Fn() -> String,
    remedy: impl Into<String>,
) -> Finding {
    if is_proved { wrong(kind, message, remedy) } else { suspected(kind, message, remedy) }
}

/// What a kind of check looks for, to finish "There was no time to check for …".
pub fn subject(kind: FindingKind) -> String {
    say!(match kind {
        FanOut => "check-subject-fan-out",
        UnknownValue => "check-subject-unknown-value",
        DirtyData => "check-subject-dirty-data",
        WrongJoin => "check-subject-wrong-join",
        NullLogic => "check-subject-null-logic",
        IntegerDivision => "check-subject-integer-division",
        DateBound => "check-subject-date-bound",
        OuterJoin => "check-subject-outer-join",
        Grouping => "check-subject-grouping",
        Ranking => "check-subject-ranking",
    })
}

/// Probes start in this order, so that time runs out for those that guard against the least harm.
pub fn urgency(kind: FindingKind) -> u8 {
    match kind {
        FanOut | WrongJoin => 0,
        UnknownValue | IntegerDivision | DateBound => 1,
        NullLogic | OuterJoin | DirtyData => 2,
        Grouping | Ranking => 3,
    }
}

/// `grave` is for the checks on totals that take some rows twice, and on values that no row holds.
pub fn all<'a>(
    query: &'a Analysis<'a>,
    prober: &'a Prober<'a>,
    grave: &'a Prober<'a>,
) -> Vec<(FindingKind, BoxFuture<'a, Verdict>)> {
    let mut checks = Rules { query, prober, grave, list: Vec::new() };
    // A wrong join explains the repeated rows that follow from it, so it is told first.
    query.blocks().for_each(|block| checks.add(WrongJoin, missing_join::untied(query, prober, block)));
    for expr in query.exprs() {
        match &query[expr].kind {
            Kind::Column(_) | Kind::Output(_) if query[expr].implied.is_none() => checks.reference(expr),
            Kind::Call(call) => checks.call(expr, call),
            Kind::Compare(_) | Kind::InList { .. } | Kind::Between { .. } => checks.comparison(expr),
            _ => checks.other(expr),
        }
    }
    query.blocks().for_each(|block| checks.block(block));
    query.relations().for_each(|relation| checks.relation(relation));
    query[query.top()]
        .outputs
        .iter()
        .for_each(|output| checks.add(DirtyData, units::undivided(query, prober, output)));
    checks.list
}

struct Rules<'a> {
    query: &'a Analysis<'a>,
    prober: &'a Prober<'a>,
    grave: &'a Prober<'a>,
    list: Vec<(FindingKind, BoxFuture<'a, Verdict>)>,
}

impl<'a> Rules<'a> {
    fn add(&mut self, kind: FindingKind, check: impl Future<Output = Verdict> + Send + 'a) {
        self.list.push((kind, check.boxed()));
    }

    fn block(&mut self, block: BlockId) {
        let Self { query, prober, .. } = *self;
        for &key in &query[block].group {
            self.add(DirtyData, stored_values::split_spellings(query, prober, key));
        }
        for outer in outer_join::outer_joins(query, block) {
            self.add(OuterJoin, outer_join::undone_by_where(query, prober, outer));
            self.add(OuterJoin, outer_join::undone_by_join(query, prober, outer));
        }
        self.add(Grouping, grouping::bare_column(query, prober, block));
        self.add(Grouping, grouping::shared_name(query, prober, block));
        self.add(Ranking, ranking::unordered(query, prober, block));
        self.add(Ranking, text_order::formatted(query, prober, block));
        self.add(Ranking, first_row::of_correlated(query, prober, block));
        self.add(Ranking, first_row::of_distinct_on(query, prober, block));
        self.add(Ranking, ranking::nulls_first(query, prober, block));
        self.add(Ranking, ranking::tie_at_limit(query, prober, block));
    }

    fn relation(&mut self, relation: RelationId) {
        let Self { query, prober, .. } = *self;
        let Some(table) = query[relation].table() else { return };
        self.add(DirtyData, coverage::period(query, prober, relation));
        for fact in query.profiles.facts(&table.sql_name) {
            match fact {
                Fact::Exclude { condition, .. } => {
                    self.add(DirtyData, excluded_rows::included(query, prober, relation, condition));
                }
                Fact::OneRowPer { key, latest } => {
                    let key = repeats::Key { table, columns: key, latest: latest.as_deref() };
                    self.add(DirtyData, repeats::superseded(query, prober, relation, key));
                }
                Fact::TimeZone { column, zone } => {
                    self.add(DirtyData, time_zone::unconverted(query, prober, relation, column, *zone));
                }
                _ => {}
            }
        }
    }

    fn reference(&mut self, expr: ExprId) {
        let Self { query, prober, .. } = *self;
        self.add(DateBound, date_format::read(query, prober, expr));
        self.add(DateBound, date_format::epoch(query, prober, expr));
        self.add(Ranking, text_order::stored(query, prober, expr));
        self.add(DirtyData, stored_values::number_as_text(query, prober, expr));
        self.add(DirtyData, stored_values::text_of_a_file(query, prober, expr));
        self.add(DirtyData, stored_values::placeholder(query, prober, expr));
    }

    fn call(&mut self, expr: ExprId, call: &'a Call) {
        let Self { query, prober, grave, .. } = *self;
        let is = |names| among(names, &call.name);
        if is("rank dense_rank row_number") {
            self.add(Ranking, ranking::in_window(query, prober, expr, call));
        }
        if is("sum total count") || is(AVERAGES) {
            if !call.distinct {
                self.add(FanOut, fan_out::repeated(query, grave, expr, call));
                self.add(FanOut, fan_out_counts::repeated(query, grave, expr, call));
            } else if !is("count") {
                self.add(FanOut, false_distinct::in_aggregate(query, prober, expr, call));
            }
            self.add(DirtyData, repeats::repeated_rows(query, prober, expr, call));
        }
        if is("sum total avg") {
            self.add(DirtyData, units::mixed(query, prober, expr, call));
        }
        if is("sum total") {
            self.add(DirtyData, snapshot::summed_over_time(query, prober, expr, call));
            self.add(FanOut, fan_out::overlapping_groups(query, grave, expr));
        }
        if is("concat") {
            self.add(NullLogic, null_logic::joined_with_null(query, prober, expr));
        }
        if is("count sum") {
            self.add(OuterJoin, outer_join::counts_unmatched(query, prober, expr, call));
        }
        if is("count") {
            self.add(NullLogic, null_logic::miscounted(query, prober, expr, call));
            if let (true, &[counted]) = (call.distinct, &call.arguments[..]) {
                self.add(DirtyData, stored_values::split_spellings(query, prober, counted));
            }
        }
    }

    fn comparison(&mut self, expr: ExprId) {
        let Self { query, prober, .. } = *self;
        self.add(WrongJoin, wrong_join::unrelated(query, prober, expr));
        self.add(WrongJoin, ready(wrong_join::with_itself(query, expr)));
        self.add(UnknownValue, unknown_value::absent(query, self.grave, expr));
        self.add(UnknownValue, unknown_value::some_spellings(query, prober, expr));
        self.add(NullLogic, null_logic::compared_with_null(query, prober, expr));
        self.add(NullLogic, null_logic::negative_filter(query, prober, expr));
        self.add(DateBound, date_format::compared(query, prober, expr));
        self.add(DateBound, date_format::formatted(query, prober, expr));
        self.add(DateBound, date_bound::edge(query, prober, expr));
        self.add(DateBound, date_bound::moment_against_day(query, prober, expr));
    }

    fn other(&mut self, expr: ExprId) {
        let Self { query, prober, .. } = *self;
        match query[expr].kind {
            Kind::Arithmetic('/') => {
                self.add(IntegerDivision, integer_division::truncated(query, prober, expr))
            }
            Kind::Arithmetic('+' | '-') => {
                self.add(NullLogic, null_logic::summed_with_null(query, prober, expr))
            }
            Kind::Exists(_) => self.add(WrongJoin, ready(missing_join::loose_subquery(query, expr))),
            Kind::Concat => self.add(NullLogic, null_logic::joined_with_null(query, prober, expr)),
            Kind::InQuery { .. } => {
                self.add(WrongJoin, ready(missing_join::loose_subquery(query, expr)));
                self.add(WrongJoin, wrong_join::unrelated(query, prober, expr));
                self.add(NullLogic, null_logic::not_in_nulls(query, prober, expr));
                self.add(NullLogic, null_logic::negative_filter(query, prober, expr));
            }
            Kind::Like { .. } => {
                self.add(UnknownValue, unknown_value::unmatched_pattern(query, self.grave, expr));
                self.add(NullLogic, null_logic::negative_filter(query, prober, expr));
                self.add(DateBound, date_format::matched(query, prober, expr));
            }
            Kind::Either(_) => self.add(WrongJoin, wrong_join::unrelated(query, prober, expr)),
            Kind::Subquery(block) => {
                self.add(WrongJoin, ready(missing_join::loose_subquery(query, expr)));
                self.add(Ranking, first_row::of_subquery(query, prober, block));
            }
            Kind::Other | Kind::Case { operand: true } => {
                self.add(UnknownValue, unknown_value::absent(query, self.grave, expr));
                self.add(UnknownValue, unknown_value::some_spellings(query, prober, expr));
                self.add(NullLogic, null_logic::compared_with_null(query, prober, expr));
            }
            _ => {}
        }
    }
}
