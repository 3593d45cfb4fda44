//! The tables that stand beside a database's own for one turn: files, and those of other databases.
//!
//! They join its catalog, so the guard, the policy and the checks take them for any other table. Only
//! [`Joined`], the last step before the engine, knows better.

mod file;
mod guest;
mod joined;
mod look_ups;
mod other;
mod portable;
mod rewrite;
mod sides;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::BoxFuture;
use itertools::Itertools;

pub use file::FileTable;
pub(super) use guest::Guest;
pub(super) use joined::Joined;
pub use look_ups::LookUpCap;
pub use other::OtherDatabase;

use super::schema::typed_name;
use super::{QueryError, Reader};
use crate::domain::sensitivity::detector::{self, HIDDEN};
use crate::domain::{Catalog, ColumnDef, ColumnType, Dialect, Table, TableDef, Value, among};
use crate::sql::policy::{ColumnRule, Contents, Level, Rules, TableRule};
use crate::sql::resolve::{Kind, Resolved, resolve};

/// No prompt holds more of a result's rows.
const ROWS_SCREENED: usize = 1_000;
/// Words that the parser takes for names, and some engine does not.
const RESERVED: &str = "add all alter and any array as asc at between both by call case cast change check column \
    condition constraint create cross current database default delete desc distinct do drop else end exists false \
    fetch for foreign from full function grant group groups having in index inner insert interval into is join key \
    keys lag lead leading left like limit lines match natural new no not null of offset on only option or order \
    outer over partition primary range rank read references release right row rows sample select set show some \
    start system table then to transaction true union unique update usage use user using values when where window \
    with";

pub struct Attached {
    pub files: Vec<FileTable>,
    pub others: Vec<OtherDatabase>,
    /// The asker's rules, with these tables added.
    pub(super) rules: Rules,
    /// Reads the database alone, under no policy.
    pub(super) alone: Reader,
    cap: LookUpCap,
    has_shown_private: AtomicBool,
}

impl Attached {
    pub(super) fn new(
        alone: Reader,
        own: &Rules,
        files: Vec<FileTable>,
        others: Vec<OtherDatabase>,
        cap: LookUpCap,
    ) -> Self {
        let (mut tables, mut rules) = (own.catalog.tables().to_vec(), own.tables.clone());
        let of_files = files.iter().map(|file| (&file.table, true));
        for (table, is_supplied) in
            of_files.chain(others.iter().flat_map(|it| it.tables()).map(|it| (it, false)))
        {
            // People see their own file whole. Another database's policy speaks through `contents`.
            let is_allowed = |place| is_supplied || others.iter().any(|it| it.allows(&table.sql_name, place));
            let level = |place| if is_allowed(place) { Level::Allowed } else { Level::Contact };
            let columns =
                (0..table.columns.len()).map(|it| ColumnRule { level: level(it), sources: None }).collect();
            rules.insert(table.sql_name.clone(), TableRule { columns, is_supplied, ..TableRule::default() });
            tables.push(table.clone());
        }
        let rules = Rules {
            catalog: Arc::new(Catalog::new(own.catalog.dialect, tables)),
            tables: rules,
            confined: own.confined,
            unprofiled: Vec::new(),
            masked: Vec::new(),
        };
        Self { files, others, rules, alone, cap, has_shown_private: false.into() }
    }

    /// `table` is a `sql_name`.
    pub fn file(&self, table: &str) -> Option<&FileTable> {
        self.files.iter().find(|file| file.table.sql_name == table)
    }

    fn other(&self, table: &str) -> Option<&OtherDatabase> {
        self.others.iter().find(|other| other.original(table).is_some())
    }

    pub(super) fn has_table(&self, table: &str) -> bool {
        self.file(table).is_some() || self.other(table).is_some()
    }

    fn tables(&self) -> impl Iterator<Item = &TableDef> {
        self.files.iter().map(|file| &file.table).chain(self.others.iter().flat_map(OtherDatabase::tables))
    }

    /// The future is boxed because it recurses: another database's policy is asked in its turn.
    pub(super) fn contents<'a>(&'a self, table: &'a str) -> BoxFuture<'a, Result<Arc<Contents>, QueryError>> {
        Box::pin(async move {
            match self.other(table) {
                Some(other) => other.contents(table).await.map(Arc::new),
                None => Ok(Arc::default()),
            }
        })
    }

    pub fn files_read_by(&self, sql: &str) -> Vec<&FileTable> {
        let read = crate::sql::resolve::tables(sql, &self.rules.catalog);
        read.iter().filter_map(|table| self.file(table)).collect()
    }

    /// Whether a result has held something of a file that the model must not see.
    pub fn has_shown_private(&self) -> bool {
        self.has_shown_private.load(Ordering::Relaxed)
    }

    /// Keeps a file's private values from the model: they are hidden in the rows of its own `look`, and
    /// any other result that holds one is noted. Returns what the asker should know about the result.
    pub fn finish(&self, sql: &str, table: &mut Table, is_look: bool) -> Vec<String> {
        let Ok(query) = resolve(sql, &self.rules.catalog) else { return Vec::new() };
        for (column, is_private) in self.outputs_of_files(&query, table.columns.len()) {
            for cell in table.rows.iter_mut().take(ROWS_SCREENED).map(|row| &mut row[column]) {
                let text = cell.as_text();
                let shown = if is_private && !cell.is_null() { HIDDEN.into() } else { detector::hide(&text) };
                if shown != text && (is_private || !cell.is_number()) {
                    match is_look {
                        true => *cell = Value::Text(shown.into_owned()),
                        false => self.has_shown_private.store(true, Ordering::Relaxed),
                    }
                }
            }
        }
        let notes =
            query.tables().into_iter().filter_map(|it| self.other(&it.sql_name)?.note_on(&it.sql_name));
        notes.collect()
    }

    /// The columns of a result that hold a file's values, and whether those are private.
    fn outputs_of_files(&self, query: &Resolved, width: usize) -> Vec<(usize, bool)> {
        let top = &query[query.top()];
        if top.outputs.len() != width || !query.has_known_names() {
            let read = query.tables().into_iter().filter_map(|table| self.file(&table.sql_name));
            let is_private = read.map(|file| !file.private.is_empty()).max();
            return (0..width).filter_map(|column| Some((column, is_private?))).collect();
        }
        let passes_nothing_on = |kind: &Kind| match kind {
            Kind::Call(call) => among("count length row_number rank dense_rank", &call.name),
            _ => matches!(
                kind,
                Kind::IsNull { .. } | Kind::Compare(_) | Kind::Like { .. } | Kind::InQuery { .. }
            ),
        };
        let of_output = |column: usize| {
            let bases = query.base_columns_short_of(top.outputs[column].expr, &passes_nothing_on).into_iter();
            let own =
                bases.filter_map(|it| Some(self.file(&it.table.sql_name)?.private.contains(&it.column.name)));
            Some((column, own.max()?))
        };
        (0..width).filter_map(of_output).collect()
    }
}

/// `name` in lower case, with `_` for all that is not a letter or a digit.
pub fn plain_name(name: &str) -> String {
    let name = name.to_lowercase();
    let mut words = name.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
    words.join("_")
}

/// A plain name as the engine stores it, and as it must be typed.
fn names(plain: &str, dialect: Dialect) -> (String, String) {
    let name = (dialect.fold_name)(plain, false);
    let sql_name = match typed_name(plain, dialect, |word| among(RESERVED, word)) {
        bare if bare == plain => bare,
        _ => dialect.quote(&name),
    };
    (name, sql_name)
}

fn column(plain: &str, kind: ColumnType, dialect: Dialect) -> ColumnDef {
    let (name, sql_name) = names(plain, dialect);
    let declared_type = crate::render::json::word(kind);
    ColumnDef { name, sql_name, declared_type, kind, nullable: true, ..ColumnDef::default() }
}
