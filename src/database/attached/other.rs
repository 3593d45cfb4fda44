//! Another configured database, whose tables a query names as `database.table`.

use std::collections::HashMap;

use futures::FutureExt;
use itertools::Itertools;

use super::{column, names, plain_name};
use crate::database::restriction::QueryKind;
use crate::database::{Limits, QueryError, Reader};
use crate::domain::{Catalog, Table, TableDef};
use crate::say;
use crate::sql::Refusal;
use crate::sql::policy::{Content, Contents, Level};

pub struct OtherDatabase {
    pub name: String,
    /// What stands before the names of its tables.
    pub prefix: String,
    /// What the model is told of its tables.
    pub description: String,
    /// It has the asker's policy for that database.
    pub(super) reader: Reader,
    /// Its tables as the query sees them, each with its place in its own catalog.
    tables: Vec<(TableDef, usize)>,
    places: HashMap<String, usize>,
}

impl OtherDatabase {
    /// A table of `host` that has the same name comes first.
    pub fn new(name: &str, reader: Reader, description: String, host: &Catalog) -> Self {
        let dialect = host.dialect;
        let (schema, prefix) = names(&plain_name(name), dialect);
        let as_seen = |(place, own): (usize, &TableDef)| {
            let (name, typed) = names(&plain_name(&own.sql_name), dialect);
            let mut taken = HashMap::new();
            let columns = own.columns.iter().map(|it| {
                let plain = plain_name(&it.name);
                let earlier = *taken.entry(plain.clone()).and_modify(|count| *count += 1).or_insert(0);
                let plain =
                    if earlier > 0 || plain.is_empty() { format!("{plain}__{earlier}") } else { plain };
                column(&plain, it.kind, dialect)
            });
            let columns = columns.collect_vec();
            let seen = |name: &String| {
                Some(columns[own.columns.iter().position(|it| it.name == *name)?].name.clone())
            };
            let table = TableDef {
                primary_key: own.primary_key.iter().map(seen).collect::<Option<_>>().unwrap_or_default(),
                is_attached: true,
                schema: Some(schema.clone()),
                name,
                sql_name: format!("{prefix}.{typed}"),
                columns,
                estimated_rows: own.estimated_rows,
                ..TableDef::default()
            };
            (table, place)
        };
        let tables = reader.catalog().tables().iter().enumerate().map(as_seen);
        let tables = tables.filter(|(it, _)| host.table(&it.sql_name).is_none());
        let tables = tables.unique_by(|(it, _)| it.sql_name.clone()).collect_vec();
        let places = tables.iter().enumerate().map(|(at, (it, _))| (it.sql_name.clone(), at)).collect();
        Self { name: name.to_owned(), prefix, description, reader, tables, places }
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &TableDef> {
        self.tables.iter().map(|(table, _)| table)
    }

    /// The table as the query sees it, and as its own database has it. Their columns are in one order.
    pub(super) fn original(&self, table: &str) -> Option<(&TableDef, &TableDef)> {
        let (seen, place) = &self.tables[*self.places.get(table)?];
        Some((seen, &self.reader.catalog().tables()[*place]))
    }

    /// Whether its policy shows the column at `place` whatever that holds.
    pub(super) fn allows(&self, table: &str, place: usize) -> bool {
        let rule = self
            .original(table)
            .and_then(|(_, own)| self.reader.restriction()?.rules.tables.get(&own.sql_name));
        rule.is_some_and(|rule| rule.columns[place].level == Level::Allowed)
    }

    /// Asks its own policy what each column is, so that the whole query is held to that.
    pub(super) async fn contents(&self, table: &str) -> Result<Contents, QueryError> {
        let (mut contents, open) = (Contents::new(), self.reader.unrestricted());
        let Some(((seen, own), restriction)) = self.original(table).zip(self.reader.restriction()) else {
            return Ok(contents);
        };
        for (seen, column) in seen.columns.iter().zip(&own.columns) {
            let sql = format!("SELECT {} FROM {}", column.sql_name, own.sql_name);
            let content = match restriction.admit(&open, &sql).await? {
                Ok(admitted) => admitted.has_masks().then_some(Content::Contact),
                Err(_) => Some(Content::Secret),
            };
            contents.extend(content.map(|content| (seen.name.clone(), content)));
        }
        Ok(contents)
    }

    pub(super) async fn fetch(&self, sql: &str, limits: Limits) -> Result<Table, QueryError> {
        let limits = Limits { time: limits.time, ..self.reader.limits() };
        match self.reader.read(sql, limits, QueryKind::Side).boxed().await {
            // Those who could approve this query need not be that database's approvers.
            Err(QueryError::NeedsApproval) => {
                Err(Refusal::forbidden(say!("files-other-needs-approval", database = self.prefix)).into())
            }
            read => Ok(read?.0),
        }
    }

    pub(super) fn note_on(&self, table: &str) -> Option<String> {
        let (_, own) = self.original(table)?;
        let is_filtered = self.reader.restriction()?.rules.tables.get(&own.sql_name)?.is_filtered();
        (is_filtered || own.may_hide_rows()).then(|| say!("files-other-filtered", table = table))
    }
}
