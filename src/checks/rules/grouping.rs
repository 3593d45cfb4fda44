//! Groups that show one row's value for many, or that merge different things.

use itertools::Itertools;

use super::{Verdict, suspected, wrong};
use crate::checks::aggregate_inputs::{Intake, groups, measured};
use crate::checks::analysis::path::{Path, end, tables_read};
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{self, among};
use crate::domain::FindingKind::Grouping;
use crate::domain::name_words;
use crate::say;
use crate::sql::Edit;
use crate::sql::resolve::{BlockId, Clause, ExprId, Kind};

const PERSONAL: &str =
    "first last full given family firstname lastname fullname surname fname lname forename";

/// The parts of `expr` that are neither aggregated nor grouped by.
fn loose(query: &Analysis, expr: ExprId, keys: &[ExprId]) -> Vec<ExprId> {
    match query[expr].kind {
        _ if query.is_aggregate(expr) || keys.iter().any(|&key| query.same(key, expr)) => Vec::new(),
        Kind::Column(_) if query.is_local(expr) => vec![expr],
        _ => query[expr].children.iter().flat_map(|&child| loose(query, child, keys)).collect(),
    }
}

pub async fn bare_column(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let own = &query[block];
    require(own.aggregated && own.from.is_some() && query.dialect.ungrouped.any_row)?;
    require(!query.exprs().any(|it| query[it].kind == Kind::Exists(block)))?;
    let aggregates = query.aggregates(block);
    let extremes = aggregates.iter().filter(|&&it| query.call_of(it, "min max").is_some());
    let extremes = extremes.map(|&it| query.text(it).to_lowercase()).unique().count();
    require(!query.dialect.ungrouped.follow_extreme || extremes != 1)?;

    let keys = groups(query, block, None);
    let fixed = query.fixed(block, &keys, &[]);
    let shown = own.outputs.iter().map(|output| output.expr);
    let deciding = own.order.iter().filter(|_| own.limit.is_some()).map(|key| key.expr);
    let used = shown.chain(own.having).chain(deciding);
    let bare = used.flat_map(|it| loose(query, it, &keys)).filter(|&it| !query.is_fixed(it, &fixed));
    for column in bare.unique_by(|&it| query.field(it)).take(8).collect_vec() {
        let root = query.ancestors(column).last().unwrap_or(column);
        let column =
            if query[root].clause == Clause::Select && query.is_rowwise(root) { root } else { column };
        let sql = query.sql_of(column);
        let intake = Intake::of_block(query, block);
        let count = format!("COUNT(DISTINCT {sql}) + MAX(CASE WHEN ({sql}) IS NULL THEN 1 ELSE 0 END)");
        let most = match intake.repeats(query, prober, &[], &[], &count, "").await {
            Err(Pass) => continue,
            most => most?,
        };
        // Any of a month's days sorts it rightly, and an outer query may never read the column.
        let mut is_proved = block == query.top() && query[column].clause != Clause::OrderBy;
        // The groups in which it varies may not be among those that are kept.
        if query[column].implied.is_none() && query[column].clause == Clause::Select {
            let output =
                own.outputs.iter().find(|it| it.expr == column && !it.aliased && !it.name.is_empty());
            let alias = output.map_or(String::new(), |it| format!(" AS {}", query.dialect.quote(&it.name)));
            let nulls = format!("CASE WHEN COUNT({sql}) = COUNT(*) THEN MIN({sql}) END{alias}");
            let (least, greatest) =
                (query.replace(column, nulls), query.replace(column, format!("MAX({sql}){alias}")));
            match prober.differ(&[least], &[greatest]).await {
                Ok(false) => continue,
                differs => is_proved |= differs.is_ok(),
            }
        }
        if !is_proved {
            continue;
        }
        return Ok(wrong(
            Grouping,
            || say!("check-any-row", label = query.label(column), most = most),
            format!(
                "{sql} is neither grouped nor aggregated. It can join the GROUP BY, or a window function can pick its row."
            ),
        ));
    }
    Err(Pass)
}

/// Whether the column is what its table's rows are called, as opposed to a kind that they belong to.
fn is_own_name(column: Stored) -> bool {
    let (words, noun) = (name_words(&column.column.name), wording::noun(column.table));
    let is_personal = words.iter().any(|word| among(PERSONAL, word));
    let is_name = |word: &String| among("name title", word) || among(PERSONAL, word);
    let is_noun = |word: &String| among(&noun, word) || *word == format!("{}name", noun.replace(' ', ""));
    let mostly_differs = column.profile.is_none_or(|profile| profile.distinct * 2 > profile.present);
    words.iter().all(|word| is_name(word) || is_noun(word)) && (is_personal || mostly_differs)
}

pub async fn shared_name(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let keys = groups(query, block, None);
    let last = *query[block].group.last().filter(|_| !query.aggregates(block).is_empty()).ok_or(Pass)?;
    require(!query.asks("names surname surnames duplicate duplicates same share"))?;
    let (fixed, tables) = (query.fixed(block, &keys, &[]), tables_read(query, block));
    let named = keys.iter().flat_map(|&key| query.columns(query.unaliased(key))).flat_map(|it| {
        let inner = query.source(it);
        let parts = if query.stored(inner).is_some() { vec![inner] } else { query.columns(inner) };
        parts.into_iter().filter(move |_| query.is_rowwise(inner)).filter_map(|it| query.stored(it))
    });
    let named = named.unique_by(|column| column.field).collect_vec();
    for &column in &named {
        let relation = column.field.relation;
        let Some(path) = tables.iter().find(|path| end(path) == relation) else { continue };
        let is_cut = |&key: &ExprId| {
            query.parts(key).iter().any(|&it| query.call_of(it, "substr left length").is_some())
        };
        if fixed.relations.contains(&path[0]) || keys.iter().any(is_cut) {
            continue;
        }
        let (mut edits, things) = (Vec::new(), wording::plural(&wording::noun(column.table)));
        let is_entity = is_own_name(column)
            && adds_up_each(query, block, path, &tables)
            && !query.unique_keys(relation).is_empty();
        let key = query.identity(path, &mut edits).filter(|_| is_entity);
        let Some(identity) = key.and_then(|key| key.into_iter().exactly_one().ok()) else { continue };
        // Where a probe would be billed, a profile in which no name repeats will do.
        let never_repeats = column.profile.is_some_and(|it| it.distinct >= it.present);
        if query.dialect.is_paid() && never_repeats {
            continue;
        }
        // The names' own table is far quicker to ask than the join.
        let names =
            named.iter().filter(|it| it.field.relation == relation).map(|it| &it.column.sql_name).join(", ");
        let shared =
            format!("SELECT 1 FROM {} GROUP BY {names} HAVING COUNT(*) > 1 LIMIT 1", column.table.sql_name);
        if !prober.any_row(shared).await? {
            continue;
        }
        let count = format!("COUNT(DISTINCT {identity})");
        match Intake::of_block(query, block).repeats(query, prober, &edits, &[], &count, "").await {
            Err(Pass) => continue,
            most => most?,
        };
        edits.push(Edit::after(&query[last].span, format!(", {identity}")));
        prober.unless_harmless(&edits).await?;
        return Ok(suspected(
            Grouping,
            || say!("check-shared-name", rows = column.rows(), name = column.name()),
            format!(
                "{} is shared by several {things}. Grouping by their key as well keeps them apart.",
                column.sql_name()
            ),
        ));
    }
    Err(Pass)
}

/// Whether the figures are about each named thing. Counting how many share a name is not.
fn adds_up_each(query: &Analysis, block: BlockId, path: &Path, tables: &[Path]) -> bool {
    let relation = end(path);
    let fixed = query.fixed(query[relation].block, &[], &[relation]);
    let has_children = query[query[relation].block].relations.iter().any(|it| !fixed.relations.contains(it))
        || tables.iter().any(|other| other[0] != path[0]) && path.len() > 1;
    let aggregates = query.aggregates(block);
    let counts = aggregates.iter().any(|&it| query.call_of(it, "count").is_some());
    let sums = aggregates.iter().filter_map(|&it| query.call_of(it, "sum")?.arguments.first());
    has_children || !counts && { sums }.any(|&it| !measured(query, it).is_empty())
}
