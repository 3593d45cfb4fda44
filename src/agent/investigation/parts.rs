//! The contributors and all else, as one query that anyone can run, and the steps of their waterfall.

use itertools::Itertools;

use super::account::Account;
use crate::agent::Turn;
use crate::dialect::Dialect;
use crate::domain::{Column, ColumnType, Derivation, Meaning, Sum, Table, Value};
use crate::investigate::{Cell, Contributor, EARLIER, Gap, Grouping, LATER, Signal, Window, Windows};
use crate::say;

/// A smaller remainder than this share of the steps is rounding.
const NEGLIGIBLE: f64 = 0.005;

pub struct Parts {
    pub sql: String,
    /// Each part's label, its figure in the two periods, and the change.
    pub table: Table,
    pub steps: Table,
    /// What the policy hid.
    pub hidden: Vec<String>,
    /// Any days with no rows, then the contributors, then all else.
    pub each: Vec<Part>,
    /// What a ratio owes to the parts' changing weights.
    pub mix: f64,
}

pub struct Part {
    pub label: String,
    pub earlier: Option<f64>,
    pub later: Option<f64>,
    pub contribution: f64,
}

impl Parts {
    /// `None` if there is nothing to set apart, or the parts do not bear the search out.
    pub async fn fetch(turn: Turn<'_>, account: &Account<'_>, series: &Table) -> Option<Self> {
        let contributors = account.findings.as_ref().map_or(&[][..], |findings| &findings.contributors);
        let labels =
            account.gap_that_counts().map(|gap| say!("why-empty-days", days = account.days_of(gap.days)));
        let named = |(place, own): (usize, &Contributor)| {
            let shares_rows = labels.is_some()
                || contributors[..place].iter().any(|it| it.segment.may_overlap(&own.segment));
            let name = account.name(&own.segment);
            if shares_rows { say!("why-apart", segment = name) } else { name }
        };
        let labels = labels.clone().into_iter().chain(contributors.iter().enumerate().map(named));
        let labels = labels.chain([say!("why-rest")]).collect_vec();
        let sql = (labels.len() > 1).then(|| query(account, &labels))?;
        let (mut table, hidden) = turn.reader.answer(&sql, None).await.ok()?;
        let part = |label: String| {
            let row = table.rows.iter().find(|row| row[0].as_text() == label);
            let [earlier, later] = [1, 2].map(|column| row.and_then(|row| row[column].as_f64()));
            Part {
                label,
                earlier,
                later,
                contribution: later.unwrap_or_default() - earlier.unwrap_or_default(),
            }
        };
        let mut each = labels.into_iter().map(part).collect_vec();
        if each[..each.len() - 1].iter().any(|part| part.earlier.or(part.later).is_none()) {
            return None;
        }
        let mix = match &account.findings {
            Some(findings) if account.figure.is_ratio() => {
                let own = contributors.iter().map(|it| [it.cells[EARLIER], it.cells[LATER]]).collect_vec();
                weigh(&mut each, &own, [findings.whole[EARLIER], findings.whole[LATER]])
            }
            _ => 0.0,
        };
        let mut steps = each.iter().map(|part| (part.label.clone(), part.contribution)).collect_vec();
        if account.figure.is_ratio() {
            let leads = contributors.first().is_some_and(|first| first.signal != Signal::Rate);
            steps.insert(if leads { 0 } else { steps.len() }, (say!("why-mix-step"), mix));
        }
        let remainder = account.change()? - steps.iter().map(|step| step.1).sum::<f64>();
        if remainder.abs() > NEGLIGIBLE * steps.iter().map(|step| step.1.abs()).sum::<f64>() {
            // Something that is counted once in the whole may be in several parts, and a ratio may be rounded.
            if account.figure.adds_up() && !account.figure.is_ratio() {
                return None;
            }
            steps.push((say!("why-remainder"), remainder));
        }
        let change = change_column(series, account.is_percentage());
        for (column, name) in
            (1..).zip([&account.periods[EARLIER], &account.periods[LATER], &say!("metrics-change")])
        {
            let like = if column == 3 { change.clone() } else { figure_column(series) };
            let own = &table.columns[column];
            table.columns[column] =
                Column { name: own.name.clone(), kind: own.kind, label: name.clone(), ..like };
        }
        table.columns[0].label = say!("why-part");
        let rows =
            steps.into_iter().map(|(label, size)| vec![Value::Text(label), account.rounded(size)]).collect();
        let mut steps = Table::from_rows(&["part", "change"], rows);
        let derivation = Derivation { sum: Some(Sum::Meaningful), ..change.derivation };
        steps.columns[1] =
            Column { name: "change".into(), label: say!("metrics-change"), derivation, ..change };
        steps.columns[1].kind = ColumnType::Decimal;
        Some(Self { sql, table, steps, hidden, each, mix })
    }
}

/// Turns each part's change of rate into its contribution, and returns that of the mix. Together they are exact.
fn weigh(parts: &mut [Part], contributors: &[[Cell; 2]], whole: [Cell; 2]) -> f64 {
    let rest = [0, 1].map(|side| whole[side] - contributors.iter().map(|cells| cells[side]).sum());
    let effects = parts.iter_mut().zip(contributors.iter().chain([&rest])).map(|(part, cells)| {
        let [was, now] = [0, 1].map(|side| cells[side].base / whole[side].base);
        // A part that is in one period alone has only changed the mix.
        let [earlier, later] =
            [part.earlier.or(part.later), part.later.or(part.earlier)].map(Option::unwrap_or_default);
        part.contribution = (later - earlier) * (was + now) / 2.0;
        (now - was) * (earlier + later) / 2.0
    });
    effects.sum()
}

/// The figure's column, with the unit that its name or its SQL gave it.
fn figure_column(series: &Table) -> Column {
    let mut column = series.columns[1].clone();
    column.derivation.meaning = Some(series.meaning(1).max(Meaning::Count));
    column.unit = series.symbol(1).unit();
    column
}

fn change_column(series: &Table, is_percentage: bool) -> Column {
    let mut column = figure_column(series);
    if is_percentage && column.unit != "fraction" {
        (column.unit, column.derivation.meaning) = (say!("why-points"), Some(Meaning::Number));
    }
    column
}

fn query(account: &Account, labels: &[String]) -> String {
    let (figure, windows) = (account.figure, account.windows.compared());
    let dialect = figure.dialect;
    let inner = figure.grouped(&["part_number", "periods_back", "figure"], |place, source| {
        let contributors = account.findings.iter().flat_map(|findings| &findings.contributors);
        let reaches =
            contributors.map(|it| account.dimensions.condition(&it.segment, place, dialect)).collect_vec();
        let gap =
            account.gap_that_counts().map(|gap| same_days(gap, &windows).condition(&source.time, dialect));
        let tests = gap.into_iter().chain(reaches.iter().map(|reach| reach.sql.clone()));
        let arms = tests.enumerate().map(|(part, test)| format!("WHEN {test} THEN {part}")).join("\n  ");
        Grouping {
            groups: vec![
                format!("CASE {arms} ELSE {} END", labels.len() - 1),
                windows.place(&source.time, dialect),
            ],
            joins: reaches.into_iter().flat_map(|reach| reach.joins).collect(),
            conditions: vec![windows.condition(&source.time, dialect)],
        }
    });
    let [earlier, later] = [EARLIER, LATER].map(|window| {
        let own = format!("MAX(CASE WHEN periods_back = {window} THEN figure END)");
        if figure.is_ratio() { own } else { format!("COALESCE({own}, 0)") }
    });
    let [part, was, now, change] = ["part", "earlier", "later", "change"].map(|name| dialect.quote(name));
    figure.statement(&format!(
        "SELECT {} AS {part},\n  {earlier} AS {was},\n  {later} AS {now},\n  {later} - {earlier} AS {change}\n\
         FROM (\n{inner}\n) AS parts\nGROUP BY part_number\nORDER BY part_number",
        labelled("part_number", labels, dialect)
    ))
}

/// The gap, and the days in its place in the other period. One that ends its period ends the other too.
fn same_days(Gap { window, days, .. }: Gap, windows: &Windows) -> Windows {
    let own = windows.0[window];
    let moved = |other: &Window| {
        let [start, end] = [days.start, days.end].map(|day| (other.start + (day - own.start)).min(other.end));
        Window { start, end: if days.end == own.end { other.end } else { end } }
    };
    Windows(windows.0.iter().map(moved).collect())
}

/// SQL for the label that the column `number` picks.
pub fn labelled(number: &str, labels: &[String], dialect: Dialect) -> String {
    let mut arms = labels
        .iter()
        .enumerate()
        .map(|(place, label)| format!("WHEN {place} THEN {}", dialect.literal(label)));
    format!("CASE {number} {} END", arms.join(" "))
}
