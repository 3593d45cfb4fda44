//! Totals that take in a row twice: double imports, superseded versions and overlapping tables.

use itertools::Itertools;

use super::{Verdict, wrong};
use crate::audit::case::Stop::{self, Sound};
use crate::audit::case::{Case, require};
use crate::audit::intake::{Intake, groups, measured, measured_paths, takes_rows};
use crate::audit::path::{Path, end, tables_read};
use crate::audit::wording;
use crate::domain::FindingKind::DirtyData;
use crate::domain::TableDef;
use crate::domain::profile::{Repeat, RepeatKind};
use crate::sql::resolve::{BlockId, Call, Clause, Comparison, ExprId, Kind};

/// An aggregate, and one of the tables whose rows it adds up.
struct Total<'a> {
    expr: ExprId,
    call: &'a Call,
    path: Path,
    table: &'a TableDef,
    repeat: &'a Repeat,
}

pub async fn repeated_rows(case: &Case<'_>, expr: ExprId, call: &Call) -> Verdict {
    let block = case[expr].block;
    require(takes_rows(case, expr, call))?;
    let paths = measured_paths(case, expr);
    let is_of_rows = paths.is_empty() || call.distinct;
    for path in if is_of_rows { tables_read(case, block) } else { paths } {
        let Some(table) = case[end(&path)].table() else { continue };
        for repeat in case.profiles.table(&table.sql_name).iter().flat_map(|profile| &profile.repeats) {
            let total = Total { expr, call, path: path.clone(), table, repeat };
            let verdict = match &repeat.kind {
                RepeatKind::Copies => total.copies(case).await,
                RepeatKind::Versions { order_by } => total.versions(case, order_by).await,
                _ => continue,
            };
            if verdict != Err(Sound) {
                return verdict;
            }
        }
    }
    Err(Sound)
}

impl Total<'_> {
    fn is_grouped_by(&self, case: &Case, column: &str) -> bool {
        let keys = groups(case, case[self.expr].block, self.call.window.as_ref());
        let mut bases = keys.into_iter().flat_map(|key| case.base_columns(key));
        bases.any(|base| base.table == self.table && base.column.name == column)
    }

    fn counts(&self, case: &Case, call: &Call, columns: &[String]) -> bool {
        let counted = call.arguments.first().and_then(|&it| case.stored(it));
        counted.is_some_and(|it| it.table == self.table && columns == [it.column.name.as_str()])
    }

    /// The most rows of the table that share an identifier within one group.
    async fn most_repeats(&self, case: &Case<'_>) -> Result<u64, Stop> {
        let (mut edits, mut intake) = (Vec::new(), Intake::of(case, self.expr, self.call));
        let shared = self.repeat.columns.iter().map(|name| case.lift_column(&self.path, name, &mut edits));
        let mut shared: Vec<String> = shared.collect::<Option<_>>().ok_or(Sound)?;
        if self.repeat.respelt {
            shared.iter_mut().for_each(|sql| *sql = format!("lower(trim({}))", case.dialect.as_text(sql)));
        }
        intake.conditions.push(format!("{} IS NOT NULL", shared.first().ok_or(Sound)?));
        let count = match tables_read(case, intake.block).len() {
            1 => "COUNT(*)".to_owned(),
            _ => {
                let mut key = case.identity(&self.path, &mut edits).ok_or(Sound)?;
                format!("COUNT(DISTINCT {})", if key.len() == 2 { key.remove(1) } else { key.remove(0) })
            }
        };
        intake.repeats(case, &edits, &shared, &count, "").await
    }

    async fn copies(&self, case: &Case<'_>) -> Verdict {
        let key = &self.repeat.columns;
        require(!self.call.distinct || self.counts(case, self.call, &self.table.primary_key))?;
        require(!case.speaks_of("duplicate duplicates duplicated copies twice raw"))?;
        // Such a query is about the copies, or is the step that removes them.
        let counts_originals =
            |&it: &ExprId| case.call(it).is_some_and(|it| it.distinct && self.counts(case, it, key));
        let is_about_them = key.iter().all(|name| self.is_grouped_by(case, name))
            || case.aggregates(case[self.expr].block).iter().any(counts_originals)
                && self.call.arguments.is_empty();
        require(!is_about_them || self.call.name == "sum")?;
        self.most_repeats(case).await?;
        let rows = wording::nouns(self.table);
        Ok(wrong(
            DirtyData,
            format!("Some {rows} are stored more than once, and every copy is counted."),
            format!(
                "{} holds duplicates. Keep one row per ({}) before {}.",
                self.table.sql_name,
                key.join(", "),
                case.text(self.expr)
            ),
        ))
    }

    async fn versions(&self, case: &Case<'_>, order_by: &str) -> Verdict {
        let key = &self.repeat.columns;
        require(!case.speaks_of("history historical versions version changes changed revisions ever"))?;
        require(!self.is_grouped_by(case, order_by))?;
        // Rows that other tables refer to, and that merely share a parent, are things of their own.
        let is_referred_to = case
            .catalog
            .tables()
            .iter()
            .flat_map(|it| &it.foreign_keys)
            .any(|it| it.table == self.table.sql_name);
        require(!is_referred_to || !case.links(self.table).any(|link| link.columns == *key))?;
        require(self.call.name == "sum" || !key.iter().all(|name| self.is_grouped_by(case, name)))?;
        let changing =
            self.repeat.differing.iter().flat_map(|name| case.mentions(self.table, name)).collect_vec();
        require(!self.call.distinct || !changing.is_empty())?;
        let bounds_time = |&it: &ExprId| {
            let is_range = |it: ExprId| match case[it].kind {
                Kind::Compare(how) => how != Comparison::Equal || case.test(it).is_some(),
                ref kind => matches!(kind, Kind::Between { .. } | Kind::Like { .. }),
            };
            case.stored(it).is_some_and(|it| it.is_date() || it.column.name == order_by)
                && case.ancestors(it).any(is_range)
        };
        let takes_first = |&it: &ExprId| {
            let is_first = |user: ExprId| {
                case.call_of(user, "min").is_some()
                    || case
                        .call(user)
                        .and_then(|it| it.window.as_ref()?.order.first())
                        .is_some_and(|it| !it.descending)
            };
            case[it].parent.is_some_and(is_first)
        };
        if changing.iter().any(|it| bounds_time(it) || takes_first(it)) {
            // The state on some day rightly includes rows that have been superseded since.
            let mut measures = self.call.arguments.iter().flat_map(|&it| measured(case, it));
            require(
                self.call.name == "sum"
                    && measures.all(|it| case.stored(it).is_some_and(|it| it.table == self.table)),
            )?;
            require(tables_read(case, case[self.expr].block).iter().all(|path| {
                path == &self.path
                    || case
                        .fixed(case[end(&self.path)].block, &[], &[end(&self.path)])
                        .relations
                        .contains(&end(path))
            }))?;
            self.most_repeats(case).await?;
        } else {
            require(self.takes_superseded(case, order_by).await?)?;
        }
        let rows = wording::nouns(self.table);
        Ok(wrong(
            DirtyData,
            format!(
                "The {rows} keep a row for every change, and rows that have been superseded are counted too."
            ),
            format!(
                "Take the row of {} with the latest {order_by} per {} first, and only then filter and add up.",
                self.table.sql_name,
                key.join(", ")
            ),
        ))
    }

    async fn takes_superseded(&self, case: &Case<'_>, order_by: &str) -> Result<bool, Stop> {
        let (mut edits, intake) = (Vec::new(), Intake::of(case, self.expr, self.call));
        let names = [self.repeat.columns.first().ok_or(Sound)?, order_by];
        let [key, order] = names.map(|name| case.lift_column(&self.path, name, &mut edits));
        let [stored_key, stored_order] = names.map(|name| case.dialect.quote(name));
        let (key, order) = key.zip(order).ok_or(Sound)?;
        let rows = case.rows_of(intake.block, &edits, &intake.conditions);
        let sql = format!(
            "SELECT 1 FROM (SELECT {key} AS k, {order} AS o {rows}) tally_taken \
             JOIN (SELECT {stored_key} AS k, MAX({stored_order}) AS o FROM {} GROUP BY 1) tally_latest \
             ON tally_latest.k = tally_taken.k WHERE tally_taken.o < tally_latest.o LIMIT 1",
            self.table.sql_name
        );
        case.any_row(case.beside(intake.block, &edits, sql)).await
    }
}

/// `UNION ALL` of a table and its successor, which was filled with the same rows.
pub async fn overlapping_tables(case: &Case<'_>, block: BlockId) -> Verdict {
    require(case[block].union_all && case[block].arms.len() > 1)?;
    let is_divided = |&arm: &BlockId| {
        let filtered = case.exprs_in(arm).filter(|&it| case[it].clause == Clause::Where).collect_vec();
        filtered.iter().any(|&it| matches!(case[it].kind, Kind::Exists(_) | Kind::InQuery { .. }))
            || filtered.iter().filter_map(|&it| case.stored(it)).any(|it| it.is_date() || case.is_key(it))
    };
    let arms = &case[block].arms;
    let bounds = |&arm: &BlockId| {
        let tests = case.conditions(arm).into_iter().filter_map(|it| case.test(it));
        let dated = tests.filter(|test| case.on_table(test.subject).is_some_and(|(it, _)| it.is_date()));
        dated.flat_map(|test| test.bounds).map(|(how, bound)| (how, case.text(bound))).collect_vec()
    };
    let same_period = arms.iter().map(bounds).all_equal() && !bounds(&arms[0]).is_empty();
    require((same_period || !arms.iter().any(is_divided)) && !arms.iter().any(|&arm| case[arm].aggregated))?;
    // Whoever unites the tables and then removes repeats has seen to it.
    require(case.blocks().any(|it| case[it].aggregated) && !case.blocks().any(|it| case[it].distinct))?;
    require(
        !case.exprs().any(|it| case.call(it).is_some_and(|call| call.distinct || call.window.is_some())),
    )?;
    let tables = arms.iter().filter_map(|&arm| case[*case[arm].relations.first()?].table()).collect_vec();
    for (one, other) in tables.iter().cartesian_product(&tables) {
        let mut twins = case.profiles.table(&one.sql_name).into_iter().flat_map(|profile| &profile.twins);
        if twins.any(|twin| twin.table == other.sql_name && twin.also_there > 0) {
            let (rows, others) = (wording::nouns(one), wording::nouns(other));
            return Ok(wrong(
                DirtyData,
                format!("Some {rows} are also among the {others}, and are counted twice."),
                format!(
                    "{} and {} overlap. Read only the fuller one, or take each row once.",
                    one.sql_name, other.sql_name
                ),
            ));
        }
    }
    Err(Sound)
}
