//! Sums, averages and counts over rows that a join has multiplied.

use itertools::Itertools;

use super::{Verdict, graded, qualifies, wrong};
use crate::audit::case::{Case, Stop, require};
use crate::audit::intake::{
    AVERAGES, Intake, SHIFTS_AVERAGE, claims_to_count, groups, measured, measured_paths, operand,
    speaks_of_counting, takes_rows, telling_words,
};
use crate::audit::path::{Path, end, tables_read};
use crate::audit::splice::Edit;
use crate::audit::wording::{self, among, plural};
use crate::domain::Finding;
use crate::domain::FindingKind::FanOut;

use crate::sql::resolve::{BlockId, Call, ExprId, Kind, RelationId};

/// Adding one of these once for each sale or each copy can be just what is meant.
const PER_UNIT: &str = "price rate cost fee weight";

/// A relation that keys do not keep from repeating the rows at the ends of `paths`.
fn multiplier(case: &Case, block: BlockId, groups: &[ExprId], paths: &[Path]) -> Option<RelationId> {
    let heads = paths.iter().filter_map(|path| path.first().copied()).unique().collect_vec();
    let fixed = case.fixed(block, groups, &heads);
    let loose = case[block].relations.iter().copied().find(|relation| !fixed.relations.contains(relation));
    loose.or_else(|| {
        heads.iter().find_map(|&head| {
            let below = paths.iter().filter(|path| path[0] == head && path.len() > 1);
            let below = below.map(|path| path[1..].to_vec()).collect_vec();
            let fields =
                groups.iter().filter_map(|&key| case.field(key)).filter(|field| field.relation == head);
            let groups = fields.filter_map(|field| case.behind(field)).collect_vec();
            let inner = case[*below.first()?.first()?].block;
            if case.passes_on(head).is_some() {
                return multiplier(case, inner, &groups, &below);
            }
            // A block that folds rows repeats one only for the keys that do not follow from it.
            let fixed = case.fixed(inner, &groups, &below.iter().map(|path| path[0]).collect_vec());
            let key = case.grain(inner).into_iter().find(|&key| !case.is_fixed(key, &fixed))?;
            case.relations_read(key).into_iter().find(|relation| !fixed.relations.contains(relation))
        })
    })
}

/// An aggregate over a column of `source`, whose rows `by` may repeat.
struct Suspect {
    aggregate: ExprId,
    column: ExprId,
    source: RelationId,
    by: RelationId,
    /// Whether `source` only adds details to each row of `by`.
    is_looked_up: bool,
    intake: Intake,
    /// Tells apart the rows of `source`, once `edits` are made.
    identity: Vec<String>,
    edits: Vec<Edit>,
}

pub async fn repeated(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    require(takes_rows(case, expr, call))?;
    let paths = measured_paths(case, expr);
    let Some(source) = paths.first().map(end) else { return repeated_rows(case, expr, call).await };
    let keys = groups(case, case[expr].block, call.window.as_ref());
    let by = multiplier(case, case[expr].block, &keys, &paths).ok_or(Stop::Sound)?;
    let mut edits = Vec::new();
    let suspect = Suspect {
        aggregate: expr,
        column: operand(case, expr)
            .and_then(|it| measured(case, it).into_iter().next())
            .ok_or(Stop::Sound)?,
        source,
        by,
        is_looked_up: by < source && case.fixed(case[by].block, &[], &[by]).relations.contains(&source),
        intake: Intake::of(case, expr, call),
        identity: case.identities(&paths, &mut edits).ok_or(Stop::Sound)?,
        edits,
    };
    match call.name.as_str() {
        "count" => suspect.counted(case, &keys).await,
        name => suspect.added_up(case, among(AVERAGES, name)).await,
    }
}

impl Suspect {
    async fn most_repeats(&self, case: &Case<'_>, also: &str) -> Result<u64, Stop> {
        self.intake.repeats(case, &self.edits, &self.identity, "COUNT(*)", also).await
    }

    async fn counted(&self, case: &Case<'_>, keys: &[ExprId]) -> Verdict {
        let Self { aggregate, column, source, by, is_looked_up, .. } = *self;
        let is_named =
            |it: RelationId| case[it].table().is_some_and(|table| speaks_of_counting(case, aggregate, table));
        let mut equalities = case.conditions(case[by].block).into_iter().filter_map(|it| case.equality(it));
        let is_join_key = equalities.any(|sides| {
            sides.iter().any(|&side| case.field(side) == case.field(case.source(column)))
                && sides.iter().any(|&side| case.field(side).is_some_and(|field| field.relation == by))
        });
        let is_label = |&key: &ExprId| {
            case.stored(key).is_some_and(|it| it.field.relation == source && it.is_named("name title"))
        };
        // Counting any column of the joined rows is a common way to count them.
        let means_joined_rows = is_named(by)
            || is_looked_up && (!is_join_key || !telling_words(case, aggregate).is_empty())
            || keys.iter().any(is_label);
        require(is_named(source) || !means_joined_rows)?;
        let most = self.most_repeats(case, "AND COUNT(*) > 1").await?;
        Ok(counted_again(case, aggregate, [source, by], most, is_named(source) || !is_looked_up))
    }

    async fn added_up(&self, case: &Case<'_>, is_average: bool) -> Verdict {
        let Self { aggregate, column, source, by, is_looked_up, .. } = *self;
        let (noun, other, others) = (case.noun(source), case.noun(by), plural(&case.noun(by)));
        let per_unit = case.stored(column).is_some_and(|stored| stored.is_named(PER_UNIT));
        // A price taken once for each sale is revenue, and once for each copy is the value of the stock.
        let is_worth = per_unit
            && case.fixes_row(case[by].block, &case.fixed(case[by].block, &[], &[by]))
            && case.speaks_of("revenue sales sold spent income stock inventory");
        require(!is_looked_up || !(is_worth || (per_unit || is_average) && case.asks(&others)))?;

        let is_large =
            [source, by].iter().any(|&it| case[it].table().is_some_and(|table| case.is_large(table)));
        let how_often = if is_large
            && !is_average
            && self.intake.repeats_early(case, &self.edits, &self.identity).await
        {
            String::new()
        } else {
            format!(
                ", up to {} times",
                self.most_repeats(case, if is_average { SHIFTS_AVERAGE } else { "" }).await?
            )
        };
        let repeated =
            format!("Each {} is counted once for every {other} joined to it{how_often}", case.label(column));
        let remedy = format!(
            "{} repeats each {noun} row for every {other} row. Aggregate the {others} in a subquery before joining, filter with EXISTS instead of joining, or use a measure of the {others} themselves. DISTINCT inside the aggregate is no fix.",
            case.text(aggregate)
        );
        let is_child = case[by].table().zip(case[source].table()).is_some_and(|(child, parent)| {
            child.primary_key.len() < 2 && case.links(child).any(|link| link.table == parent.sql_name)
        });
        if per_unit && (is_child || is_looked_up) || is_average && is_looked_up {
            return Ok(qualifies(FanOut, format!("{repeated}."), remedy));
        }
        let effect = if is_average { "the average is skewed" } else { "the total is inflated" };
        Ok(wrong(FanOut, format!("{repeated}, so {effect}."), remedy))
    }
}

fn counted_again(
    case: &Case,
    count: ExprId,
    [source, by]: [RelationId; 2],
    most: u64,
    is_wrong: bool,
) -> Finding {
    let (noun, other) = (case.noun(source), case.noun(by));
    graded(
        is_wrong,
        FanOut,
        format!("Each {noun} is counted once for every {other} joined to it, up to {most} times."),
        format!(
            "{} counts joined rows. Use COUNT(DISTINCT …) on the {noun}'s key, or EXISTS in place of the join. If the joined rows are meant, use COUNT(*) and name it after them.",
            case.text(count)
        ),
    )
}

/// `COUNT(*)` and its kin say nothing of what they count, unless the alias does or nothing fits.
async fn repeated_rows(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    require(!among(AVERAGES, &call.name))?;
    let (block, keys) = (case[expr].block, groups(case, case[expr].block, call.window.as_ref()));
    let (tables, intake) = (tables_read(case, block), Intake::of(case, expr, call));
    require(tables.len() > 1)?;
    let repeats = async |path: &Path| {
        let by = multiplier(case, block, &keys, std::slice::from_ref(path)).ok_or(Stop::Sound)?;
        let mut edits = Vec::new();
        let identity = case.identity(path, &mut edits).ok_or(Stop::Sound)?;
        let mut intake = intake.clone();
        intake.conditions.extend(identity.first().map(|key| format!("{key} IS NOT NULL")));
        Ok::<_, Stop>((by, intake.repeats(case, &edits, &identity, "COUNT(*)", "").await?))
    };
    let is_named =
        |path: &&Path| case[end(path)].table().is_some_and(|table| speaks_of_counting(case, expr, table));
    if let Ok(path) = tables.iter().filter(is_named).exactly_one() {
        // `FROM sales JOIN products` counts products sold, under either name. Lines are never orders.
        let own = case.noun(end(path));
        let is_apart =
            |by: RelationId| by > end(path) || case.noun(by).starts_with(&own) || wording::is_person(&own);
        require(multiplier(case, block, &keys, std::slice::from_ref(path)).is_some_and(is_apart))?;
        let (by, most) = repeats(path).await?;
        return Ok(counted_again(case, expr, [end(path), by], most, true));
    }

    // Two lists that hang off one parent: each row is a pair, which nobody means to count.
    let is_keyed = |path: &Path| {
        case[end(path)]
            .table()
            .is_some_and(|table| case.links(table).next().is_some() || !table.primary_key.is_empty())
    };
    let distinct_tables =
        tables.iter().filter_map(|path| case[end(path)].table()).map(|table| &table.sql_name).all_unique();
    require(
        distinct_tables
            && tables.iter().all(is_keyed)
            && case[block].relations.iter().all(|&it| tables.iter().any(|path| path[0] == it)),
    )?;
    require(tables.iter().all(|path| multiplier(case, block, &keys, std::slice::from_ref(path)).is_some()))?;
    let mut causes = Vec::new();
    for path in &tables {
        causes.push(repeats(path).await?.0);
    }
    let nouns = wording::joined(causes.into_iter().unique().take(2).map(|by| plural(&case.noun(by))), "and");
    Ok(wrong(
        FanOut,
        format!("The count is of every combination of the joined {nouns}, so it is inflated."),
        format!(
            "{} counts combinations of {nouns}. Use COUNT(DISTINCT key) of what is meant, or aggregate each in its own subquery.",
            case.text(expr)
        ),
    ))
}

/// A grand total of subtotals that overlap: sales by category, where a film has several.
pub async fn overlapping_groups(case: &Case<'_>, expr: ExprId) -> Verdict {
    let (outer, subtotal) = (&case[case[expr].block], case.source(operand(case, expr).ok_or(Stop::Sound)?));
    let call = case.call_of(subtotal, "sum count").filter(|it| it.window.is_none()).ok_or(Stop::Sound)?;
    let (block, argument) = (case[subtotal].block, operand(case, subtotal).ok_or(Stop::Sound)?);
    require(case[expr].block == case.top() && case.is_aggregate(expr) && outer.group.is_empty())?;
    require(
        outer.filter.is_none() && matches!(outer.relations[..], [only] if case[only].query() == Some(block)),
    )?;
    require(
        case[block].limit.is_none()
            && case[block].having.is_none()
            && call.distinct == (call.name == "count"),
    )?;
    // As a divisor it weighs the groups, and is no total of its own.
    require(
        !case
            .ancestors(expr)
            .any(|it| case[it].kind == Kind::Arithmetic('/') && !case.is_constant(case[it].children[1])),
    )?;

    let (mut edits, paths) = (Vec::new(), measured_paths(case, subtotal));
    let intake = Intake { groups: Vec::new(), ..Intake::of(case, subtotal, call) };
    let (identity, fixed) = match call.distinct {
        true => (vec![intake.value.clone()], case.fixed(block, &[argument], &[])),
        false => {
            require(!paths.is_empty() && paths.iter().all(|path| path.len() == 1))?;
            (case.identities(&paths, &mut edits).ok_or(Stop::Sound)?, case.fixed(block, &[], &paths.concat()))
        }
    };
    let key =
        groups(case, block, None).into_iter().find(|&it| !case.is_fixed(it, &fixed)).ok_or(Stop::Sound)?;
    let most =
        intake.repeats(case, &edits, &identity, &format!("COUNT(DISTINCT {})", case.sql_of(key)), "").await?;
    Ok(wrong(
        FanOut,
        format!(
            "Each {} is counted once for every {} that it falls under, up to {most} times, so the total is inflated.",
            case.label(argument),
            case.label(key)
        ),
        format!(
            "The groups that {} adds up overlap. Take the total from the rows themselves.",
            case.text(expr)
        ),
    ))
}

/// `COUNT(customer_id) AS customers` on a table of orders counts orders.
pub async fn counted_references(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    let column = call.arguments.first().and_then(|&argument| case.stored(argument)).ok_or(Stop::Sound)?;
    let link = case.links(column.table).find(|link| link.columns == [column.column.name.as_str()]);
    let parent = link.and_then(|link| case.catalog.table(&link.table)).ok_or(Stop::Sound)?;
    require(claims_to_count(case, expr, parent) && parent != column.table)?;
    let intake = Intake::of(case, expr, call);
    let most = intake
        .repeats(case, &[], std::slice::from_ref(&intake.value), "COUNT(*)", "AND COUNT(*) > 1")
        .await?;
    let (noun, others) = (wording::noun(parent), wording::noun(column.table));
    let message = format!("Each {noun} is counted once for every {others}, up to {most} times.");
    let remedy = format!("Use COUNT(DISTINCT {}) to count {}.", intake.value, plural(&noun));
    // A row of a table of sales or of memberships stands for one of its parent.
    let is_item = case.links(column.table).map(|link| &link.table).unique().count() > 1;
    Ok(graded(!is_item, FanOut, message, remedy))
}
