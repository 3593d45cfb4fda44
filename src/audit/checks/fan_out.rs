//! Sums, averages and counts over rows that a join has multiplied.

use itertools::Itertools;

use super::{Verdict, qualifies, wrong};
use crate::audit::case::{Case, Stop, require};
use crate::audit::intake::{
    AVERAGES, Intake, SHIFTS_AVERAGE, claims_to_count, end, groups, measured, measured_paths, operand,
    speaks_of_counting, tables_read, telling_words,
};
use crate::audit::keys::Path;
use crate::audit::wording::{self, among, plural};
use crate::domain::FindingKind::FanOut;
use crate::domain::profile::RepeatKind;
use crate::sql::resolve::{BlockId, Call, ExprId, RelationId};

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

pub async fn repeated(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    let block = case[expr].block;
    require(call.arguments.iter().all(|&argument| case.is_rowwise(argument) && case.is_local(argument)))?;
    require(call.window.is_none() || !case[block].aggregated)?;
    let paths = measured_paths(case, expr);
    if paths.is_empty() {
        return repeated_rows(case, expr, call).await;
    }
    let keys = groups(case, case[expr].block, call.window.as_ref());
    let by = multiplier(case, block, &keys, &paths).ok_or(Stop::Sound)?;
    let (mut edits, source) = (Vec::new(), end(&paths[0]));
    let identity: Option<Vec<_>> = paths.iter().map(|path| case.identity(path, &mut edits)).collect();
    let identity = identity.ok_or(Stop::Sound)?.concat();
    let (noun, others) = (case.noun(source), case.noun(by));
    let column =
        operand(case, expr).and_then(|it| measured(case, it).into_iter().next()).ok_or(Stop::Sound)?;
    let (intake, sql) = (Intake::of(case, expr, call), case.text(expr));
    let is_looked_up = by < source && case.fixed(case[by].block, &[], &[by]).relations.contains(&source);

    if call.name == "count" {
        // Counting any column of the joined rows is a common way to count them.
        let named = case[source].table().is_some_and(|table| speaks_of_counting(case, expr, table));
        let names_other = case[by].table().is_some_and(|table| speaks_of_counting(case, expr, table));
        let is_join_key =
            case.conditions(case[by].block).into_iter().filter_map(|it| case.equality(it)).any(|sides| {
                sides.iter().any(|&side| case.field(side) == case.field(case.source(column)))
                    && sides.iter().any(|&side| case.field(side).is_some_and(|field| field.relation == by))
            });

        let is_label = |&key: &ExprId| {
            case.stored(key).is_some_and(|it| it.field.relation == source && it.is_named("name title"))
        };
        require(
            named
                || !names_other && !(is_looked_up && (!is_join_key || !telling_words(case, expr).is_empty())),
        )?;
        require(named || !keys.iter().any(is_label))?;
        let most = intake.repeats(case, &edits, &identity, "COUNT(*)", "AND COUNT(*) > 1").await?;
        let message =
            format!("Each {noun} is counted once for every {others} joined to it, up to {most} times.");
        let remedy = format!(
            "{sql} counts joined rows. Use COUNT(DISTINCT …) on the {noun}'s key, or EXISTS in place of the join; to count the joined rows, use COUNT(*)."
        );
        return Ok(if named || !is_looked_up {
            wrong(FanOut, message, remedy)
        } else {
            qualifies(FanOut, message, remedy)
        });
    }

    let is_average = among(AVERAGES, &call.name);
    let per_unit = case.stored(column).is_some_and(|stored| stored.is_named(PER_UNIT));
    // A price taken once for each sale is revenue, and once for each copy is the value of the stock.
    let is_each_once =
        is_looked_up && case.fixes_row(case[by].block, &case.fixed(case[by].block, &[], &[by]));
    require(
        !(per_unit && is_each_once && case.speaks_of("revenue sales sold spent income stock inventory")),
    )?;
    let is_large = [source, by].iter().any(|&it| case[it].table().is_some_and(|table| case.is_large(table)));
    let how_often = if is_large && !is_average && intake.repeats_early(case, &edits, &identity).await {
        String::new()
    } else {
        let also = if is_average { SHIFTS_AVERAGE } else { "" };
        format!(", up to {} times", intake.repeats(case, &edits, &identity, "COUNT(*)", also).await?)
    };
    let effect = if is_average { "so the average is skewed" } else { "so the total is inflated" };
    let repeated =
        format!("Each {} is counted once for every {others} joined to it{how_often}", case.label(column));
    let remedy = format!(
        "{sql} repeats each {noun} row for every {others} row. Aggregate the {} in a subquery before joining, filter with EXISTS instead of joining, or use a measure of the {} themselves. DISTINCT inside the aggregate is no fix.",
        plural(&others),
        plural(&others)
    );
    let is_child = case[by].table().zip(case[source].table()).is_some_and(|(child, parent)| {
        child.primary_key.len() < 2 && case.links(child).any(|link| link.table == parent.sql_name)
    });
    if per_unit && (is_child || is_looked_up) || is_average && is_looked_up {
        require(!is_looked_up || case.question.is_none() || !case.asks(&plural(&others)))?;
        return Ok(qualifies(FanOut, format!("{repeated}."), remedy));
    }
    Ok(wrong(FanOut, format!("{repeated}, {effect}."), remedy))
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
        let (noun, others) = (case.noun(end(path)), case.noun(by));
        return Ok(wrong(
            FanOut,
            format!("Each {noun} is counted once for every {others} joined to it, up to {most} times."),
            format!(
                "{} counts joined rows. Use COUNT(DISTINCT …) on the {noun}'s key, or EXISTS in place of the join.",
                case.text(expr)
            ),
        ));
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
    let nouns = wording::list(causes.into_iter().unique().take(2).map(|by| plural(&case.noun(by))), "and");
    Ok(wrong(
        FanOut,
        format!("The count is of every combination of the joined {nouns}, so it is inflated."),
        format!(
            "{} counts combinations of {nouns}. Use COUNT(DISTINCT key) of what is meant, or aggregate each in its own subquery.",
            case.text(expr)
        ),
    ))
}

/// `SUM(DISTINCT x)` is a tempting cure for repeats that also drops equal amounts.
pub async fn distinct_amounts(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    let argument = *call.arguments.first().ok_or(Stop::Sound)?;
    require(case.is_rowwise(argument) && !case.asks("distinct unique different"))?;
    let path = measured_paths(case, expr).into_iter().exactly_one().map_err(|_| Stop::Sound)?;
    let (mut edits, intake) = (Vec::new(), Intake::of(case, expr, call));
    let key = case.identity(&path, &mut edits).and_then(|mut keys| keys.pop()).ok_or(Stop::Sound)?;
    intake
        .repeats(case, &edits, std::slice::from_ref(&intake.value), &format!("COUNT(DISTINCT {key})"), "")
        .await?;
    let rows = plural(&case.noun(end(&path)));
    Ok(wrong(
        FanOut,
        format!("Different {rows} with the same {} are counted only once.", case.label(argument)),
        format!(
            "{} drops equal amounts of different {rows}. Remove DISTINCT, and take each row once by aggregating before any join.",
            case.text(expr)
        ),
    ))
}

/// The same cure in a subquery: `SELECT DISTINCT customer_id, total` over a join.
pub async fn distinct_rows(case: &Case<'_>, expr: ExprId) -> Verdict {
    let amount = case.source(operand(case, expr).ok_or(Stop::Sound)?);
    let (block, column) = (case[amount].block, case.stored_here(amount).ok_or(Stop::Sound)?);
    require(block != case[expr].block && case[block].distinct && case[block].relations.len() > 1)?;
    // Where the table itself holds copies, DISTINCT is there to remove them.
    require(
        case.profiles
            .table(&column.table.sql_name)
            .is_some_and(|profile| profile.repeats.iter().all(|repeat| repeat.kind == RepeatKind::Shared)),
    )?;
    let (table, grain) = (column.field.relation, case.grain(block));
    require(!grain.is_empty() && !case.fixed(block, &grain, &[]).relations.contains(&table))?;
    let reader = case.relations().find(|&it| case[it].query() == Some(block)).ok_or(Stop::Sound)?;
    let mut edits = Vec::new();
    case.identity(&[reader, table], &mut edits).ok_or(Stop::Sound)?;
    case.matters(&edits).await?;
    Ok(wrong(
        FanOut,
        format!("Different {} with the same {} are counted only once.", column.rows(), column.name()),
        format!("SELECT DISTINCT drops equal amounts. Select the key of {} too.", column.table.sql_name),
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
    Ok(if is_item { qualifies(FanOut, message, remedy) } else { wrong(FanOut, message, remedy) })
}
