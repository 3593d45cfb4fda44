//! Sums and averages over rows that a join has multiplied.

use itertools::Itertools;

use super::missing_join::islands;
use super::repeat_counts::repeat_count;
use super::{Verdict, graded, wrong};
use crate::checks::aggregate_inputs::{
    AVERAGES, Intake, SHIFTS_AVERAGE, groups, measured, measured_paths, operand, takes_rows,
};
use crate::checks::analysis::Analysis;
use crate::checks::analysis::path::{Path, end};
use crate::checks::prober::NoFinding::{self, CouldNotAnalyse, Pass};
use crate::checks::prober::{Prober, require};
use crate::checks::unique_keys::{Evidence, is_unique, only_looks_up};
use crate::checks::wording::{among, plural};
use crate::domain::ColumnType;
use crate::domain::FindingKind::FanOut;
use crate::locale::in_english;
use crate::say;
use crate::sql::Edit;
use crate::sql::resolve::{BlockId, Call, ExprId, Field, JoinKind, Kind, RelationId};

/// Adding one of these once for each sale can be just what is meant.
const PER_UNIT: &str = "price rate cost fee weight";
/// A factor that splits or multiplies a row on purpose.
const WEIGHTS: &str = "weight share fraction percent pct quantity qty units";

/// A relation that keys do not keep from repeating the rows at the ends of `paths`.
pub fn multiplier(query: &Analysis, block: BlockId, groups: &[ExprId], paths: &[Path]) -> Option<RelationId> {
    let heads = paths.iter().filter_map(|path| path.first().copied()).unique().collect_vec();
    let fixed = query.fixed(block, groups, &heads);
    let loose = query[block].relations.iter().copied().find(|relation| !fixed.relations.contains(relation));
    loose.or_else(|| {
        heads.iter().find_map(|&head| {
            let below = paths.iter().filter(|path| path[0] == head && path.len() > 1);
            let below = below.map(|path| path[1..].to_vec()).collect_vec();
            let fields =
                groups.iter().filter_map(|&key| query.field(key)).filter(|field| field.relation == head);
            let groups = fields.filter_map(|field| query.behind(field)).collect_vec();
            let inner = query[*below.first()?.first()?].block;
            if query.passes_on(head).is_some() {
                return multiplier(query, inner, &groups, &below);
            }
            // A block that folds rows repeats one only for the keys that do not follow from it.
            let fixed = query.fixed(inner, &groups, &below.iter().map(|path| path[0]).collect_vec());
            let key = query.grain(inner).into_iter().find(|&key| !query.is_fixed(key, &fixed))?;
            query.relations_read(key).into_iter().find(|relation| !fixed.relations.contains(relation))
        })
    })
}

/// Whether a range lays the rows of `source` over those of `by`, as in a running total.
fn is_by_range(query: &Analysis, source: RelationId, by: RelationId, groups: &[ExprId]) -> bool {
    let is_range = |&it: &ExprId| {
        let orders = match query[it].kind {
            Kind::Compare(how) => how != how.flipped(),
            ref kind => matches!(kind, Kind::Between { .. }),
        };
        orders && query.relations_read(it).len() > 1
    };
    let parts = query.conditions(query[by].block).into_iter().flat_map(|it| query.within(it));
    let columns = parts.filter(is_range).flat_map(|it| query.columns(it));
    let mut bounds = columns.filter(|&it| query.field(it).is_some_and(|field| field.relation == by));
    // Where each group has a bound of its own, a row that comes twice in it is still a fault.
    let fixed = query.fixed(query[by].block, groups, &[]);
    bounds.any(|it| !query.is_fixed(it, &fixed))
        && (query[by].table() == query[source].table() || !refers_to(query, by, source))
}

/// Whether `by` is paired with `source` on purpose, by a cross join or by a range.
fn is_spread(query: &Analysis, source: RelationId, by: RelationId, groups: &[ExprId]) -> bool {
    let (block, table) = (query[by].block, query[by].table());
    let is_apart = islands(query, block).iter().any(|it| it.contains(&by) && !it.contains(&source));
    let is_declared = query[block].joins.iter().any(|join| join.kind == JoinKind::Cross);
    is_apart && query[source].block == block && (is_declared || table.is_none())
        || is_by_range(query, source, by, groups)
}

/// A part of what is added up, with the way down to the block that it is written in.
struct Term {
    above: Path,
    expr: ExprId,
    /// The `+` or `-` that joins it to other terms.
    sign: Option<char>,
}

fn terms(query: &Analysis, term: Term) -> Vec<Term> {
    let expr = query.unaliased(term.expr);
    let inner = |expr, sign| terms(query, Term { above: term.above.clone(), expr, sign });
    let varying = query[expr].children.iter().copied().filter(|&it| !query.is_constant(it)).collect_vec();
    let is_wrapper = matches!(query[expr].kind, Kind::Cast(_) | Kind::Negate | Kind::Arithmetic(_))
        || query.call_of(expr, "coalesce ifnull round").is_some();
    let passed_on =
        query.field(expr).filter(|field| query.passes_on(field.relation).is_some() && query.step());
    let behind = passed_on.and_then(|field| Some((field.relation, query.behind(field)?)));
    match (&query[expr].kind, &varying[..], behind) {
        (_, &[only], _) if is_wrapper => inner(only, term.sign),
        (&Kind::Arithmetic(sign @ ('+' | '-')), &[left, right], _) => {
            [left, right].into_iter().flat_map(|it| inner(it, Some(sign))).collect()
        }
        (_, _, Some((relation, expr))) if query.is_rowwise(expr) && query.is_local(expr) => {
            terms(query, Term { above: [term.above, vec![relation]].concat(), expr, sign: term.sign })
        }
        _ => vec![term],
    }
}

/// The rows that one aggregate folds, in its own block or in one arm of a `UNION ALL` that it reads.
pub struct Fold<'a> {
    pub query: &'a Analysis<'a>,
    prober: &'a Prober<'a>,
    pub keys: Vec<ExprId>,
    pub intake: Intake,
}

/// Rows of `source` that a join to `by` has repeated.
pub struct Repeat {
    pub source: RelationId,
    pub by: RelationId,
    /// `None` where some repeat was evidence enough.
    pub most: Option<u64>,
    /// False if it rests on a learnt key, which may no longer hold.
    pub is_proved: bool,
}

impl Repeat {
    /// Whether `source` only adds details to each row of `by`, or may do so because its keys are not yet known.
    pub fn is_lookup(&self, query: &Analysis) -> bool {
        let is_unprofiled =
            query[self.source].table().is_some_and(|it| query.profiles.table(&it.sql_name).is_none());
        let fixed = query.fixed(query[self.by].block, &[], &[self.by]);
        self.by < self.source
            && (fixed.relations.contains(&self.source)
                || is_unprofiled && query.unique_keys(self.source).is_empty())
    }

    /// A clause that says how often `what` is counted.
    pub fn describe(&self, query: &Analysis, what: &str) -> String {
        let id = if self.is_proved { "check-repeated" } else { "check-seems-repeated" };
        let fact = say!(id, what = what, row = query.row(self.by));
        match self.most {
            Some(most) => say!("check-repeated-up-to", fact = fact, most = most),
            None => fact,
        }
    }
}

impl<'a> Fold<'a> {
    pub fn of(query: &'a Analysis<'a>, prober: &'a Prober<'a>, expr: ExprId, call: &Call) -> Self {
        let keys = groups(query, query[expr].block, call.window.as_ref());
        Self { query, prober, keys, intake: Intake::of(query, expr, call) }
    }

    /// The same fold over each arm, with that arm's value, if it reads a plain `UNION ALL` and nothing else.
    fn arms(&self, value: ExprId, call: &Call) -> Option<Vec<(Self, ExprId)>> {
        let (query, outer) = (self.query, &self.query[self.intake.block]);
        let union = &query[query[*outer.relations.iter().exactly_one().ok()?].query()?];
        let is_plain =
            outer.filter.is_none() && call.filter.is_none() && union.union_all && union.limit.is_none();
        let of_arm = |&arm: &BlockId| {
            let own = Some(&query[arm]).filter(|it| !it.aggregated && !it.distinct && it.limit.is_none())?;
            let output = |it: ExprId| {
                Some(own.outputs.get(query.field(it)?.column)?.expr).filter(|&it| query.is_rowwise(it))
            };
            let (value, keys) =
                (output(value)?, self.keys.iter().map(|&it| output(it)).collect::<Option<Vec<_>>>()?);
            let keys = keys.into_iter().filter(|&it| !query.is_constant(it)).collect_vec();
            let (groups, sql) = (keys.iter().map(|&it| query.sql_of(it)).collect(), query.sql_of(value));
            let intake =
                Intake { block: arm, groups, conditions: vec![format!("({sql}) IS NOT NULL")], value: sql };
            Some((Self { keys, intake, ..*self }, value))
        };
        (is_plain && !union.recursive && !union.open).then(|| union.arms.iter().filter_map(of_arm).collect())
    }

    /// Proves that some group takes the rows at the ends of `paths` more than once, where `also` holds.
    pub async fn repeat(&self, paths: &[Path], also: &str) -> Result<Repeat, NoFinding> {
        let (query, prober, source) = (self.query, self.prober, end(paths.first().ok_or(Pass)?));
        // A row of a lateral subquery is a new row for each outer row.
        let outer = paths.iter().flat_map(|path| {
            let beside = move |depth: usize| {
                query.lateral_to(path[depth]).into_iter().map(move |it| [&path[..depth], &[it]].concat())
            };
            (0..path.len()).flat_map(beside)
        });
        let paths = paths.iter().cloned().chain(outer).unique().collect_vec();
        let by = multiplier(query, self.intake.block, &self.keys, &paths).ok_or(Pass)?;
        let beside =
            paths[0].iter().copied().find(|&it| query[it].block == query[by].block).unwrap_or(source);
        require(!is_spread(query, beside, by, &self.keys))?;
        require(prober.known_rows(query, self.intake.block) != Some(false))?;
        for path in paths.iter().filter(|path| path.len() == 1) {
            let counted =
                repeat_count(query, &self.intake, path[0]).filter(|_| self.intake.block == query.top());
            let counted = counted.and_then(|it| Some((*prober.fetched.repeats.get(&it.sql)?, it)));
            let (mut evidence, mut is_likely) = (Evidence::Remembered, false);
            if let Some((repeats, count)) = counted {
                require(repeats || !count.is_complete)?;
                if repeats {
                    evidence = Evidence::Fresh;
                }
                if repeats && paths.len() == 1 && also.is_empty() {
                    let key = vec![count.column];
                    let is_learnt = query.unique_keys(source).contains(&key);
                    if is_learnt {
                        prober.budget.raise();
                    }
                    match is_unique(query, prober, source, &key, evidence).await {
                        Ok(true) => return Ok(Repeat { source, by, most: None, is_proved: true }),
                        Ok(false) => {}
                        Err(_) => is_likely = is_learnt,
                    }
                }
            }
            require(!only_looks_up(query, prober, self.intake.block, &self.keys, path[0], evidence).await)?;
            if is_likely {
                return Ok(Repeat { source, by, most: None, is_proved: false });
            }
        }

        let mut edits = Vec::<Edit>::new();
        let identity = query.identities(&paths, &mut edits).ok_or(CouldNotAnalyse)?;
        let intake = self.intake.where_present(&identity);
        let is_large =
            [source, by].iter().any(|&it| query[it].table().is_some_and(|table| query.is_large(table)));
        let most =
            match is_large && also.is_empty() && intake.repeats_early(query, prober, &edits, &identity).await
            {
                true => None,
                false => Some(intake.repeats(query, prober, &edits, &identity, "COUNT(*)", also).await?),
            };
        for path in &paths {
            if has_identical_rows(query, prober, end(path)).await? {
                return Err(CouldNotAnalyse);
            }
        }
        Ok(Repeat { source, by, most, is_proved: true })
    }

    async fn added_up(&self, aggregate: ExprId, term: Term, is_average: bool) -> Verdict {
        let query = self.query;
        let paths_of = |expr: ExprId| {
            let below = query.paths(expr, &|it| measured(query, it));
            below.into_iter().map(|path| [term.above.clone(), path].concat()).collect_vec()
        };
        let (paths, columns) = (paths_of(term.expr), measured(query, term.expr));
        let is_weight = |&it: &ExprId| query.stored(it).is_some_and(|it| it.is_named(WEIGHTS));
        // The time between two dates belongs to neither's table, and a benchmark is taken from every row.
        let is_amount = |&it: &ExprId| {
            query.stored(it).is_some_and(|it| !it.is_date())
                || query.call_of(query.source(it), "sum").is_some()
        };
        require(term.sign != Some('-') || columns.iter().all(is_amount))?;
        require(!is_allocated(query, term.expr))?;
        let also = if is_average { SHIFTS_AVERAGE } else { "" };
        let (column, repeat) = match self.repeat(&paths, also).await {
            Err(Pass) if paths.len() > 1 && !is_average => {
                let (column, by) = multiplied_by_many(query, &columns).ok_or(Pass)?;
                let of_by = |&&it: &&ExprId| query.field(it).is_some_and(|field| field.relation == by);
                require(!columns.iter().filter(of_by).any(is_weight))?;
                (column, self.repeat(&paths_of(column), also).await?)
            }
            repeat => (*columns.first().ok_or(Pass)?, repeat?),
        };

        let (noun, other) = (query.noun(repeat.source), query.noun(repeat.by));
        let is_part = other.starts_with(&noun);
        let label = in_english(|| query.label(column)).to_lowercase();
        let label = label.trim_end_matches("” value");
        let is_per_unit =
            PER_UNIT.split(' ').any(|word| label.ends_with(word)) && !is_part && !label.contains("total");
        let is_looked_up = repeat.is_lookup(query) && !is_part;
        let is_meant = match term.sign {
            // A group's average, taken once for each of its rows, is what those rows were expected to give.
            _ if query.call_of(query.source(column), "avg").is_some() => true,
            // A difference between a row and the one that it looks up is a margin or a gap.
            Some(sign) => sign == '-' && (is_per_unit || noun == other || consults_catalogue(query, &repeat)),
            None => is_looked_up && (is_per_unit || consults_catalogue(query, &repeat)),
        };
        require(!is_meant)?;
        // An average may be meant for each joined row, and a price for each sale.
        let may_be_meant = term.sign.is_none()
            && match is_average {
                true => repeat.is_lookup(query),
                false => is_per_unit && refers_to(query, repeat.by, repeat.source),
            };
        let effect = match (may_be_meant, is_average) {
            (true, _) => "check-fact",
            _ if !repeat.is_proved => "check-may-be-inflated",
            (_, true) => "check-skewed",
            (_, false) => "check-inflated",
        };
        Ok(graded(
            !may_be_meant && repeat.is_proved,
            FanOut,
            || say!(effect, fact = repeat.describe(query, &query.label(column))),
            format!(
                "{0} repeats each {noun} for every {other}. Aggregating the {1} before the join, or filtering with EXISTS, takes each once. DISTINCT inside the aggregate would drop equal amounts.",
                query.text(aggregate),
                plural(&other)
            ),
        ))
    }
}

pub async fn repeated(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId, call: &Call) -> Verdict {
    require(call.name != "count" && takes_rows(query, expr, call))?;
    let (value, fold) = (operand(query, expr).ok_or(Pass)?, Fold::of(query, prober, expr, call));
    require(!weighs_a_mean(query, expr, value))?;
    let (is_average, mut outcome) = (among(AVERAGES, &call.name), Pass);
    let arms = fold.arms(value, call).unwrap_or_default();
    for (fold, value) in [(fold, value)].into_iter().chain(arms) {
        let whole = Term { above: Path::new(), expr: value, sign: None };
        for term in if is_average { vec![whole] } else { terms(query, whole) } {
            match fold.added_up(expr, term, is_average).await {
                Err(Pass) => {}
                Err(stop) => outcome = stop,
                found => return found,
            }
        }
    }
    Err(outcome)
}

/// Whether `expr` is divided by a count or a total, which shares a value out among the rows that repeat it.
fn is_allocated(query: &Analysis, expr: ExprId) -> bool {
    let mut quotients = query.parts(expr).into_iter().filter(|&it| query[it].kind == Kind::Arithmetic('/'));
    quotients.any(|it| query[it].children.last().is_some_and(|&divisor| query.is_total(divisor)))
}

/// Whether the aggregate is the divisor in `SUM(weight * x) / SUM(weight)`, which needs a weight for each `x`.
fn weighs_a_mean(query: &Analysis, aggregate: ExprId, weight: ExprId) -> bool {
    let is_weighted = |it: ExprId| {
        let factors = &query[it].children;
        query[it].kind == Kind::Arithmetic('*')
            && factors.iter().any(|&it| query.same(it, weight))
            && query.relations_read(it).len() > query.relations_read(weight).len()
    };
    query.ancestors(aggregate).any(|it| match (&query[it].kind, &query[it].children[..]) {
        (Kind::Arithmetic('/'), &[dividend, _]) => query.within(dividend).into_iter().any(is_weighted),
        _ => false,
    })
}

/// In a product of two tables' columns, a factor that meets many rows of the other table, since the
/// join leaves part of that table's key open: an amount, and rates by day and currency.
fn multiplied_by_many(query: &Analysis, columns: &[ExprId]) -> Option<(ExprId, RelationId)> {
    let factors = columns.iter().filter_map(|&it| Some((it, query.stored_here(it)?))).collect_vec();
    let fixed_by = |relation: RelationId| query.fixed(query[relation].block, &[], &[relation]);
    let has_grain = factors.iter().any(|(_, one)| {
        let fixed = fixed_by(one.field.relation);
        factors.iter().all(|(_, other)| fixed.relations.contains(&other.field.relation))
    });
    let mut pairs = factors.iter().cartesian_product(&factors).filter(|_| !has_grain);
    let is_partly_joined = |from: RelationId, relation: RelationId| {
        let fixed = fixed_by(from);
        let is_joined = |&column: &usize| fixed.fields.contains(&Field { relation, column });
        !fixed.relations.contains(&relation)
            && query.unique_keys(relation).iter().any(|key| key.iter().any(is_joined))
    };
    pairs.find_map(|((column, own), (_, other))| {
        let (from, to) = (own.field.relation, other.field.relation);
        // Two lists that each meet the other on part of their key are multiplied pair by pair on purpose.
        (own.table != other.table && is_partly_joined(from, to) && !is_partly_joined(to, from))
            .then_some((*column, to))
    })
}

fn refers_to(query: &Analysis, child: RelationId, parent: RelationId) -> bool {
    query[child].table().zip(query[parent].table()).is_some_and(|(child, parent)| {
        child.primary_key.len() < 2 && query.links(child).any(|link| link.table == parent.sql_name)
    })
}

/// Whether events look up a table that has no dates, as plays look up a song's length.
fn consults_catalogue(query: &Analysis, repeat: &Repeat) -> bool {
    let is_dated = |relation: RelationId| {
        let mut columns = (0..query[relation].columns.len())
            .filter_map(|column| query.stored_field(Field { relation, column }));
        columns.any(|it| it.is_date())
    };
    let is_event = is_dated(repeat.by)
        || query[repeat.by].table().is_some_and(|it| query.links(it).unique_by(|it| &it.table).count() > 1);
    repeat.is_lookup(query) && is_event && query[repeat.source].table().is_some() && !is_dated(repeat.source)
}

/// A grand total of subtotals that overlap: sales by tag, where a product has several.
pub async fn overlapping_groups(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let (outer, subtotal) = (&query[query[expr].block], query.source(operand(query, expr).ok_or(Pass)?));
    let call = query.call_of(subtotal, "sum").filter(|it| it.window.is_none() && !it.distinct).ok_or(Pass)?;
    let (block, argument) = (query[subtotal].block, operand(query, subtotal).ok_or(Pass)?);
    require(query[expr].block == query.top() && query.is_aggregate(expr) && outer.group.is_empty())?;
    require(
        outer.filter.is_none() && matches!(outer.relations[..], [only] if query[only].query() == Some(block)),
    )?;
    require(query[block].limit.is_none() && query[block].having.is_none() && !is_allocated(query, argument))?;
    // As a divisor it weighs the groups, and is no total of its own.
    require(
        !query
            .ancestors(expr)
            .any(|it| query[it].kind == Kind::Arithmetic('/') && !query.is_constant(query[it].children[1])),
    )?;

    let (mut edits, paths) = (Vec::new(), measured_paths(query, subtotal));
    let intake = Intake { groups: Vec::new(), ..Intake::of(query, subtotal, call) };
    require(!paths.is_empty() && paths.iter().all(|path| path.len() == 1))?;
    let identity = query.identities(&paths, &mut edits).ok_or(Pass)?;
    let fixed = query.fixed(block, &[], &paths.concat());
    let key = groups(query, block, None).into_iter().find(|&it| !query.is_fixed(it, &fixed)).ok_or(Pass)?;
    let (source, sides) = (query.relations_read(argument), query.relations_read(key));
    require(!source.iter().cartesian_product(sides).any(|(&source, by)| is_spread(query, source, by, &[])))?;
    let count = format!("COUNT(DISTINCT {})", query.sql_of(key));
    let most = intake.where_present(&identity).repeats(query, prober, &edits, &identity, &count, "").await?;

    Ok(wrong(
        FanOut,
        || {
            say!(
                "check-overlapping-groups",
                value = query.label(argument),
                group = query.label(key),
                most = most
            )
        },
        format!(
            "The groups that {} adds up overlap. A total of the rows themselves takes each once.",
            query.text(expr)
        ),
    ))
}

/// Whether [`Analysis::identity`] has only values to go by, and two rows share them all.
async fn has_identical_rows(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    relation: RelationId,
) -> Result<bool, NoFinding> {
    let Some(table) = query[relation].table().filter(|_| query.unique_keys(relation).is_empty()) else {
        return Ok(false);
    };
    let columns =
        table.columns.iter().filter(|it| it.kind != ColumnType::Json).map(|it| &it.sql_name).join(", ");
    let sql = format!("SELECT 1 FROM {} GROUP BY {columns} HAVING COUNT(*) > 1 LIMIT 1", table.sql_name);
    Ok(!query.has_row_ids(table) && prober.any_row(sql).await?)
}
