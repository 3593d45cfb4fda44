//! Joins on keys that have nothing to do with each other.

use itertools::Itertools;

use super::{Verdict, graded, qualifies, suspected};
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::links::{advice, entity, is_linked, links_between, stem};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{self, singular};
use crate::domain::FindingKind::WrongJoin;
use crate::domain::{ForeignKey, TableDef, name_words};
use crate::say;
use crate::sql::resolve::{BlockId, ExprId, Kind};

/// `buyer_customer_id` and `cust_id` both speak of `customers`.
fn names_table(column: Stored, table: &TableDef) -> bool {
    let (words, noun) = (name_words(&column.column.name), wording::noun(table));
    let own = words.iter().map(|word| singular(word.strip_suffix("id").unwrap_or(word)));
    own.filter(|word| word.len() > 2)
        .any(|word| noun.rsplit(' ').next().is_some_and(|it| it.starts_with(&word)))
}

/// The two columns that `=`, `IN`, `EXCEPT` or `INTERSECT` matches with each other.
fn matched<'a>(query: &Analysis<'a>, expr: ExprId) -> Option<(Stored<'a>, Stored<'a>)> {
    let only_output = |block: BlockId| Some(query[block].outputs.iter().exactly_one().ok()?.expr);
    let [one, other] = match &query[expr].kind {
        &Kind::InQuery { query: inner, .. } => [*query[expr].children.first()?, only_output(inner)?],
        Kind::Either(sides) => {
            let [first, second] = query[query[expr].block].arms[..].try_into().ok()?;
            let span = |arm: BlockId| &query[arm].span;
            let operator = query.slice(&(span(first).end..span(second).start));
            sides[..].try_into().ok().filter(|_| !operator.to_lowercase().contains("union"))?
        }
        _ => query.equality(expr)?,
    };
    let column = |side: ExprId| match query[side].kind {
        Kind::Subquery(block) => query.stored(only_output(block)?),
        Kind::Cast(_) => query.stored(*query[side].children.first()?),
        _ => query.stored(side),
    };
    column(one).zip(column(other))
}

fn not_a_key<'a>(query: &Analysis<'a>, one: Stored<'a>, other: Stored<'a>) -> String {
    let (left, right) = (one.sql_name(), other.sql_name());
    format!("{left} = {right} is not a key relationship. {}", advice(query, one.table, other.table))
}

pub async fn unrelated(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let (one, other) = matched(query, expr).ok_or(Pass)?;
    require(one.field.relation != other.field.relation && !one.is(&other))?;
    require(!is_linked(query, one, other) && !is_linked(query, other, one))?;
    // Only some engines let a number be compared with a text, and then the probe decides.
    let are_alike = one.column.kind.is_number() == other.column.kind.is_number() || !query.dialect.types.mix;
    if are_alike && !query.is_key(one) && !query.is_key(other) {
        // `NATURAL` matches every pair of columns that happen to share a name.
        let is_natural = [one, other].iter().any(|it| query[it.field.relation].span == query[expr].span);
        require(is_natural && !links_between(query, one.table, other.table).is_empty())?;
        let message =
            || say!("check-also-matched", rows = one.rows(), others = other.rows(), name = one.name());
        return Ok(suspected(WrongJoin, message, not_a_key(query, one, other)));
    }
    let is_bare_id = |column: Stored| stem(&column.column.name).is_some_and(|stem| stem.is_empty());
    let same_name = name_words(&one.column.name).concat() == name_words(&other.column.name).concat();
    let are_linked = !links_between(query, one.table, other.table).is_empty();
    let remedy = not_a_key(query, one, other);
    let naming = |id| say!(id, left = one.label(), right = other.label());
    match entity(query, one).zip(entity(query, other)) {
        Some((own, theirs)) if own.sql_name == theirs.sql_name => return Err(Pass),
        _ if same_name && !is_bare_id(one) => require(!are_alike)?,
        Some((own, theirs)) => {
            let has_both_ids = is_bare_id(one) && is_bare_id(other);
            let by_name = |column, own, theirs| {
                !refers(column) && !names_table(column, own) && names_table(column, theirs)
            };
            let may_be_alike =
                are_twins(own, theirs) || by_name(one, own, theirs) || by_name(other, theirs, own);
            let are_halves =
                could_share_ids(query, own, theirs) && links_between(query, own, theirs).is_empty();
            if !(may_be_alike || has_both_ids && are_halves) {
                // Declared keys prove what each side identifies. Names and learnt links only suggest it.
                let is_declared =
                    |it: Stored| refers(it) || it.table.primary_key == [it.column.name.as_str()];
                let is_keyed = refers(one) || refers(other) || are_linked;
                let message = || naming("check-different-things");
                return Ok(graded(
                    is_declared(one) && is_declared(other) && is_keyed && !are_halves,
                    WrongJoin,
                    message,
                    remedy,
                ));
            }
        }
        None if are_linked && one.table != other.table && is_only_tie(query, expr) => {
            let message = || naming("check-not-their-key");
            return Ok(suspected(WrongJoin, message, remedy));
        }
        None => {}
    }
    require(!one.table.may_hide_rows() && !other.table.may_hide_rows() && !prober.was_met(query, expr))?;
    // The probe compares the columns as they are stored, not as a cast makes them.
    require(!query[expr].children.iter().any(|&it| matches!(query[it].kind, Kind::Cast(_))))?;
    let present = |column: Stored| {
        let (table, name) = (&column.table.sql_name, &column.column.sql_name);
        format!("SELECT {name} FROM {table} WHERE {name} IS NOT NULL")
    };
    let shared = format!("{} AND {} IN ({})", present(one), one.column.sql_name, present(other));
    let sql = format!("SELECT ({shared} LIMIT 1), ({} LIMIT 1), ({} LIMIT 1)", present(one), present(other));
    let row = prober.first_row(sql).await?.ok_or(Pass)?;
    require(row[0].is_null() && !row[1].is_null() && !row[2].is_null())?;
    Ok(qualifies(WrongJoin, || naming("check-never-equal"), remedy))
}

/// Whether `expr` is an equality, and the one condition that joins one of its two relations.
fn is_only_tie(query: &Analysis, expr: ExprId) -> bool {
    let mut ties = query.conditions(query[expr].block);
    ties.retain(|&it| query.relations_read(it).len() > 1);
    let relations = query.relations_read(expr);
    let is_tied = |relation| ties.iter().any(|&it| it != expr && query.relations_read(it).contains(relation));
    query.equality(expr).is_some() && ties.contains(&expr) && !relations.iter().all(is_tied)
}

/// Whether the column is part of a declared foreign key.
fn refers(column: Stored) -> bool {
    column.table.foreign_keys.iter().any(|key| key.columns.contains(&column.column.name))
}

/// A table and its archive have the same columns, and the same ids.
fn are_twins(one: &TableDef, other: &TableDef) -> bool {
    let shared = one.columns.iter().filter(|column| other.column(&column.name).is_some()).count();
    shared >= 4 && shared == one.columns.len().min(other.columns.len())
}

/// `users` and `user_profiles` can be two halves of one row.
fn could_share_ids(query: &Analysis, one: &TableDef, other: &TableDef) -> bool {
    let words = |table: &TableDef| name_words(&table.name).iter().map(|word| singular(word)).collect_vec();
    let rows = |table: &TableDef| query.profiles.table(&table.sql_name).map(|profile| profile.rows);
    words(one).iter().any(|word| words(other).contains(word)) || rows(one) == rows(other)
}

/// A table joined to itself row for row, where it has a key that leads to another of its rows.
pub fn with_itself(query: &Analysis, expr: ExprId) -> Verdict {
    let [one, other] = query.equality(expr).ok_or(Pass)?.map(|side| query.stored_here(side));
    let (one, other) = one.zip(other).ok_or(Pass)?;
    let relations = [one.field.relation, other.field.relation];
    require(
        one.is(&other)
            && relations[0] != relations[1]
            && query[relations[0]].block == query[relations[1]].block,
    )?;
    let is_target = |(_, link): &(_, &ForeignKey)| link.references == [one.column.name.as_str()];
    require(links_between(query, one.table, one.table).iter().any(is_target))?;
    let remedy =
        format!("{} pairs each row with itself. {}", query.text(expr), advice(query, one.table, one.table));
    Ok(suspected(WrongJoin, || say!("check-matched-with-itself", row = wording::row(one.table)), remedy))
}
