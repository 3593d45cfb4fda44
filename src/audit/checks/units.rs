//! Totals in another unit than they seem to be, or in several at once.

use super::{Verdict, wrong};
use crate::audit::case::Stop::Sound;
use crate::audit::case::{Case, require};
use crate::audit::intake::{Intake, measured};
use crate::audit::path::end;
use crate::audit::period::period_between;
use crate::audit::reading::Stored;
use crate::audit::wording::{self, among};
use crate::domain::FindingKind::DirtyData;
use crate::domain::name_words;
use crate::domain::profile::SplitKind;
use crate::sql::resolve::{Call, Clause, ExprId, Kind};

/// The column, and its parent's, by which the digest found `column` to be in hundredths.
fn yardstick(case: &Case, column: Stored) -> Option<String> {
    let (table, name) = (&column.table.sql_name, &column.column.name);
    let ratios =
        case.profiles.tables.iter().flat_map(|(child, it)| it.ratios.iter().map(move |ratio| (child, ratio)));
    let firm = ratios.filter(|(_, ratio)| {
        !ratio.is_mixed && ratio.matching * 2 > ratio.compared && ratio.measure.is_some()
    });
    let other = firm.filter_map(|(child, ratio)| match ratio.factor.abs() {
        100.0 if child == table && ratio.measure.as_ref() == Some(name) => {
            Some(format!("{}.{}", ratio.parent, ratio.parent_column))
        }
        0.01 if ratio.parent == *table && ratio.parent_column == *name => {
            Some(format!("{child}.{}", ratio.measure.as_ref()?))
        }
        _ => None,
    });
    other.min()
}

pub async fn hundredths(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    let argument = *call.arguments.first().filter(|_| case[expr].clause == Clause::Select).ok_or(Sound)?;
    let mut columns = measured(case, argument).into_iter().filter_map(|it| case.stored(it));
    let (column, other) = columns.find_map(|it| Some((it, yardstick(case, it)?))).ok_or(Sound)?;
    let says_cents = name_words(&column.column.name).iter().any(|word| among("cents cent minor pence", word));
    require(
        !case.speaks_of("cents cent pence minor")
            && (!says_cents || case.speaks_of("dollars usd euros eur pounds gbp")),
    )?;
    // Any division may be the conversion, or a ratio in which the unit cancels.
    let converts = |it: ExprId| match &case[it].kind {
        Kind::Arithmetic('/') => {
            case.base_columns(it).iter().any(|base| std::ptr::eq(base.column, column.column))
        }
        Kind::Number(digits) => digits.parse() == Ok(0.01),
        _ => false,
    };
    require(!case.exprs().any(converts))?;
    let outputs = &case[case.top()].outputs;
    require(
        outputs
            .iter()
            .flat_map(|it| case.base_columns(it.expr))
            .any(|base| std::ptr::eq(base.column, column.column)),
    )?;
    Ok(wrong(
        DirtyData,
        format!(
            "The {} is stored in hundredths (cents), so the figure is 100 times too large.",
            column.label()
        ),
        format!(
            "{} is in hundredths of {other}. Divide it by 100.0, or name the result …_cents.",
            column.sql_name()
        ),
    ))
}

/// A column that is in cents in some rows only, added up as it stands.
pub async fn partly_hundredths(case: &Case<'_>, call: &Call) -> Verdict {
    let column = call.arguments.first().and_then(|&it| case.stored(it)).ok_or(Sound)?;
    let ratios = case.profiles.table(&column.table.sql_name).into_iter().flat_map(|profile| &profile.ratios);
    let mut mixed = ratios.filter(|it| it.is_mixed && it.measure.as_ref() == Some(&column.column.name));
    let when = mixed.find_map(|it| it.when.as_ref()).ok_or(Sound)?;
    require(case.mentions(case.catalog.table(&when.table).ok_or(Sound)?, &when.column).is_empty())?;
    Ok(wrong(
        DirtyData,
        format!(
            "The unit of the {} differs by {}, and both are mixed.",
            column.label(),
            wording::plain(&when.column)
        ),
        format!(
            "The unit of {} depends on {}.{}. Convert it to one unit.",
            column.sql_name(),
            when.table,
            when.column
        ),
    ))
}

/// A sum across currencies, or across the day on which the unit changed.
pub async fn mixed(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    let argument = *call.arguments.first().ok_or(Sound)?;
    let column = case.stored(argument).filter(|_| case.is_local(argument)).ok_or(Sound)?;
    let path = case
        .paths(argument, &|it| case.columns(it))
        .pop()
        .filter(|it| end(it) == column.field.relation)
        .ok_or(Sound)?;
    let splits = case.profiles.table(&column.table.sql_name).into_iter().flat_map(|profile| &profile.splits);
    let mut splits = splits.filter(|it| it.measure == column.column.name);
    let split = splits
        .find(|it| {
            matches!(
                it.kind,
                SplitKind::Unit | SplitKind::Conversion | SplitKind::Scale | SplitKind::Since(_)
            )
        })
        .ok_or(Sound)?;
    let (mut edits, intake) = (Vec::new(), Intake::of(case, expr, call));
    let by = case.lift_column(&path, &split.by, &mut edits).ok_or(Sound)?;
    let (label, by_name) = (column.label(), wording::plain(&split.by));
    let message = if let SplitKind::Since(day) = split.kind {
        let sql =
            format!("SELECT MIN({by}), MAX({by}) {}", case.rows_of(intake.block, &edits, &intake.conditions));
        let ends = case.first_row(case.beside(intake.block, &edits, sql)).await?;
        require(
            ends.and_then(|ends| period_between(&ends)).is_some_and(|it| it.first < day && day <= it.last),
        )?;
        format!("The {label} changed its unit on {}, and both units are mixed.", wording::day(day))
    } else {
        intake
            .repeats(case, &edits, &[], &format!("COUNT(DISTINCT upper({}))", case.dialect.as_text(&by)), "")
            .await?;
        format!("The unit of the {label} differs by {by_name}, and several are mixed as if they were one.")
    };
    let remedy = format!(
        "The unit of {} depends on {}. Convert it to one unit, or report each apart.",
        column.sql_name(),
        split.by
    );
    Ok(wrong(DirtyData, message, remedy))
}
