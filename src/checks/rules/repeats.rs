//! Results that take in one thing twice: double imports and superseded versions.

use itertools::Itertools;

use super::{Verdict, confirmed, suspected};
use crate::checks::aggregate_inputs::{Intake, groups, measured_paths, takes_rows};
use crate::checks::analysis::Analysis;
use crate::checks::analysis::path::{Path, end, tables_read};
use crate::checks::prober::NoFinding::{self, Pass};
use crate::checks::prober::{Prober, require};
use crate::checks::wording;
use crate::domain::FindingKind::DirtyData;
use crate::domain::profile::RepeatKind;
use crate::domain::{Fact, Finding, TableDef};
use crate::sql::resolve::{Call, Comparison, ExprId, Kind, RelationId};
use crate::{locale, say};

/// The columns that say which rows of a table are the same thing.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub table: &'a TableDef,
    pub columns: &'a [String],
    /// What orders the rows, if they are versions.
    pub latest: Option<&'a str>,
}

pub async fn repeated_rows(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId, call: &Call) -> Verdict {
    require(takes_rows(query, expr, call))?;
    let paths = measured_paths(query, expr);
    let is_of_rows = paths.is_empty() || call.distinct;
    for path in if is_of_rows { tables_read(query, query[expr].block) } else { paths } {
        let Some(table) = query[end(&path)].table() else { continue };
        let stated = query.profiles.facts(&table.sql_name).iter().filter_map(|fact| match fact {
            Fact::OneRowPer { key, latest } => Some(Key { table, columns: key, latest: latest.as_deref() }),
            _ => None,
        });
        let mut keys = stated.collect_vec();
        let is_confirmed = !keys.is_empty();
        if !is_confirmed {
            let repeats = query.profiles.table(&table.sql_name).into_iter().flat_map(|it| &it.repeats);
            let copies = repeats.filter(|it| it.kind == RepeatKind::Copies);
            keys.extend(copies.map(|it| Key { table, columns: &it.columns, latest: None }));
        }
        for key in keys {
            match key.repeats_in(query, prober, expr, call, &path).await {
                Err(Pass) => {}
                found => return found.map(|()| key.finding(is_confirmed)),
            }
        }
    }
    Err(Pass)
}

/// A query that reads a table of versions as if each row were current.
pub async fn superseded(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    relation: RelationId,
    key: Key<'_>,
) -> Verdict {
    let (table, latest) = (key.table, key.latest.ok_or(Pass)?);
    let is_shown = query[query.top()].outputs.iter().any(|output| key.is_column(query, output.expr, latest));
    require(!is_shown && query.uses(table, latest).is_empty() && !key.is_examined(query))?;
    // The first of something, and the state on some day, rightly come from older rows.
    let looks_back = |used: ExprId| {
        let is_bound = |it: ExprId| match query[it].kind {
            Kind::Compare(how) => {
                how != Comparison::Equal && query.stored(used).is_some_and(|it| it.is_date())
            }
            ref kind => matches!(kind, Kind::Between { .. }) || query.call_of(it, "min").is_some(),
        };
        query.ancestors(used).any(is_bound)
    };
    require(!table.columns.iter().flat_map(|column| query.uses(table, &column.name)).any(looks_back))?;

    let names = key.columns.iter().map(String::as_str).chain([latest]);
    let own: Vec<_> = names.map(|name| query.column_of(relation, name)).collect::<Option<_>>().ok_or(Pass)?;
    let stored = key.columns.iter().map(|name| query.dialect.quote(name)).join(", ");
    let is_current = format!(
        "{} IS NULL OR ({}) IN (SELECT {stored}, MAX({}) FROM {} GROUP BY {stored})",
        own.join(" IS NULL OR "),
        own.join(", "),
        query.dialect.quote(latest),
        table.sql_name
    );
    prober.matters_beyond_ties(query, query.only_rows(relation, &is_current)).await?;
    Ok(key.finding(true))
}

impl Key<'_> {
    fn is_column(&self, query: &Analysis, expr: ExprId, name: &str) -> bool {
        query.stored(expr).is_some_and(|it| it.table == self.table && it.column.name == name)
    }

    fn is_among(&self, query: &Analysis, exprs: &[ExprId]) -> bool {
        self.columns.iter().all(|name| exprs.iter().any(|&it| self.is_column(query, it, name)))
    }

    /// Whether the query numbers or counts the rows of each key, and so knows that they repeat.
    fn is_examined(&self, query: &Analysis) -> bool {
        query.exprs().filter_map(|expr| Some((query[expr].block, query.call(expr)?))).any(|(block, call)| {
            let counts_keys = |&it: &ExprId| {
                query
                    .call_of(it, "count")
                    .is_some_and(|it| it.distinct && self.is_among(query, &it.arguments))
            };
            match &call.window {
                Some(window) => self.is_among(query, &window.partition),
                None if call.name == "count" && !call.distinct => {
                    self.is_among(query, &query[block].group)
                        || query.aggregates(block).iter().any(counts_keys)
                }
                None => false,
            }
        })
    }

    /// Goes on only if the aggregate takes in two rows with one key.
    async fn repeats_in(
        &self,
        query: &Analysis<'_>,
        prober: &Prober<'_>,
        expr: ExprId,
        call: &Call,
        path: &Path,
    ) -> Result<(), NoFinding> {
        let counts_rows = matches!(&self.table.primary_key[..], [id]
            if call.arguments.iter().any(|&it| self.is_column(query, it, id)));
        require((!call.distinct || counts_rows) && !self.is_examined(query))?;
        let grouped = groups(query, query[expr].block, call.window.as_ref());
        // The average of one key's copies is a way to keep one of them.
        require(call.name == "sum" || !self.is_among(query, &grouped))?;
        if let Some(latest) = self.latest {
            // Changes in a period, or by period, are history.
            let mut keys = grouped.iter().flat_map(|&key| query.base_columns(key));
            require(!keys.any(|it| it.table == self.table && it.column.name == latest))?;
            require(call.name == "sum" || query.uses(self.table, latest).is_empty())?;
        }
        let (mut edits, mut intake) = (Vec::new(), Intake::of(query, expr, call));
        let shared = self.columns.iter().map(|name| query.lift_column(path, name, &mut edits));
        let shared: Vec<String> = shared.collect::<Option<_>>().ok_or(Pass)?;
        intake.conditions.push(format!("{} IS NOT NULL", shared.first().ok_or(Pass)?));
        let count = if path.iter().all(|&it| query[query[it].block].relations.len() == 1) {
            "COUNT(*)".to_owned()
        } else {
            // A join can repeat a row that is stored once.
            let identity = query.identity(path, &mut edits).and_then(|mut key| key.pop()).ok_or(Pass)?;
            format!("COUNT(DISTINCT {identity})")
        };
        intake.repeats(query, prober, &edits, &shared, &count, "").await.map(drop)
    }

    fn finding(&self, is_confirmed: bool) -> Finding {
        let (table, key, rows) =
            (&self.table.sql_name, self.columns.join(", "), || wording::rows(self.table));
        let remedy = format!("Keep one row of {table} for each ({key}) before counting or adding up.");
        match self.latest {
            Some(latest) => confirmed(
                DirtyData,
                || say!("check-superseded", rows = rows()),
                format!(
                    "Take the row of {table} with the latest {latest} for each ({key}), and only then filter."
                ),
            ),
            None if is_confirmed => confirmed(DirtyData, || say!("check-copies", rows = rows()), remedy),
            None => {
                let key = || locale::all_of(self.columns.iter().map(|name| wording::name(name)));
                suspected(DirtyData, || say!("check-same-key", rows = rows(), key = key()), remedy)
            }
        }
    }
}
