//! What a name stands for: a column, a dimension, a segment, an entity or a period of one of those.

use itertools::Itertools;

use super::expression::enclosed;
use super::joins::{Hop, Path};
use super::source::Source;
use super::time::Cut;
use super::{Compiler, Definition, Kind, Result, TimeUnit, decline};
use crate::domain::profile::Shape;
use crate::domain::{ColumnDef, ColumnType};

/// The name of each metric's own time.
pub const METRIC_TIME: &str = "metric_time";

#[derive(Clone, Debug, Default)]
pub struct Field<'a> {
    pub sql: String,
    /// Present if `sql` is nothing but this column.
    column: Option<&'a ColumnDef>,
    pub definition: Option<&'a Definition>,
    /// SQL that keeps apart two things which read the same.
    pub key: Option<String>,
    pub cut: Option<Cut>,
    /// Whether the name left the cut to the dimension's own grain.
    pub has_implied_cut: bool,
    pub is_metric_time: bool,
}

impl Field<'_> {
    pub fn of(sql: String) -> Self {
        Self { sql, ..Self::default() }
    }
}

impl<'a> Source<'a> {
    /// Sets when a row counts.
    pub fn set_time(&mut self, time: &str, grain: Option<TimeUnit>) -> Result<()> {
        let field = self.whole(time, &[])?;
        (self.own_time, self.grain) = (Some(self.as_time(&field)?), grain);
        Ok(())
    }

    /// A dimension, which is one name.
    pub fn named(&mut self, name: &str, at: &[Hop<'a>]) -> Result<Field<'a>> {
        let parts =
            name.split('.').map(|part| part.trim().trim_matches(['"', '`']).to_lowercase()).collect_vec();
        match self.field(&parts, at)? {
            Some(field) => Ok(field),
            None => decline!(
                "{name} is not a dimension of {}. Name a defined one, a period such as month, or table.column.",
                self.root.sql_name
            ),
        }
    }

    /// `None` for a word that is not a name here, such as a keyword.
    pub fn field(&mut self, parts: &[String], at: &[Hop<'a>]) -> Result<Option<Field<'a>>> {
        let Some((last, steps)) = parts.split_last() else { return Ok(None) };
        let suffixed = last.rsplit_once("__").and_then(|(stem, cut)| Some((stem, self.compiler.cut(cut)?)));
        // A dimension may itself be named like a period, as `order__month`.
        let (field, cut) = match (self.uncut(steps, last, at), suffixed) {
            (Ok(None) | Err(_), Some((stem, cut))) => (self.uncut(steps, stem, at)?, Some(cut)),
            (found, _) => (found?, None),
        };
        let Some(mut field) = field else { return Ok(None) };
        let own_grain = field.definition.and_then(|it| it.grain);
        if cut.is_none() && own_grain.is_none() && !field.is_metric_time {
            let shown = self.shown_time.clone().filter(|_| self.own_time.as_ref() == Some(&field.sql));
            field.is_metric_time = self.own_time.as_ref() == Some(&field.sql);
            return Ok(Some(Field { sql: shown.unwrap_or(field.sql), ..field }));
        }
        let mut time = self.as_time(&field)?;
        let is_metric_time = self.own_time.as_ref() == Some(&time);
        let grain = if field.is_metric_time { self.grain } else { own_grain };
        time = self.shown_time.clone().filter(|_| is_metric_time).unwrap_or(time);
        let implied = own_grain.unwrap_or(self.grain.unwrap_or(TimeUnit::Day).max(TimeUnit::Day));
        let (has_implied_cut, cut) = (cut.is_none(), cut.unwrap_or(Cut::Start(implied)));
        if let (Cut::Start(unit), Some(grain)) = (&cut, grain)
            && *unit < grain
        {
            decline!("{last} is recorded by the {}, so it has no {}s.", grain.words(), unit.words());
        }
        let sql = self.cut_time(&time, &cut)?;
        Ok(Some(Field { sql, column: None, cut: Some(cut), has_implied_cut, is_metric_time, ..field }))
    }

    fn cut_time(&mut self, time: &str, cut: &Cut) -> Result<String> {
        let compiler = self.compiler;
        match (cut, compiler.spine_table(TimeUnit::Day)) {
            (Cut::Start(unit), _) => Ok(compiler.start_of(time, *unit)),
            (Cut::Part(part), _) => Ok((compiler.catalog.dialect.times.part)(time, part)),
            (Cut::Listed(column), Some(Definition { table: Some(table), spine: Some(day), .. })) => {
                let (table, time) =
                    (&compiler.table(table)?.sql_name, compiler.start_of(time, TimeUnit::Day));
                let known = self.calendar_joins.iter().position(|join| join.ends_with(&format!(" = {time}")));
                let alias = format!("calendar_{}", known.unwrap_or(self.calendar_joins.len()));
                let day = compiler.start_of(&format!("{alias}.{day}"), TimeUnit::Day);
                let join = format!("LEFT JOIN {table} AS {alias} ON {day} = {time}");
                self.calendar_joins.extend(known.is_none().then_some(join));
                Ok(format!("{alias}.{column}"))
            }
            (Cut::Listed(column), _) => decline!("No spine lists {column}."),
        }
    }

    fn as_time(&self, field: &Field) -> Result<String> {
        let timestamp = self.compiler.catalog.dialect.times.timestamp;
        match (field.column, timestamp) {
            (Some(column), _) if column.kind.is_number() => {
                decline!(
                    "{} holds numbers, not times. Define it by an expression that gives a date.",
                    field.sql
                )
            }
            (Some(ColumnDef { kind: ColumnType::Text, .. }), Some(kind)) => {
                Ok(format!("CAST({} AS {kind})", field.sql))
            }
            // Such text is compared as it is written, but grouped in UTC.
            (Some(column), None) if self.has_offsets(column) => {
                Ok(self.compiler.start_of(&field.sql, TimeUnit::Second))
            }
            _ => Ok(field.sql.clone()),
        }
    }

    fn has_offsets(&self, column: &ColumnDef) -> bool {
        let Compiler { catalog, profiles, .. } = self.compiler;
        let table =
            catalog.tables().iter().find(|table| table.columns.iter().any(|it| std::ptr::eq(it, column)));
        let profile = table.and_then(|table| profiles.column(&table.sql_name, &column.name));
        profile
            .into_iter()
            .flat_map(|it| &it.forms)
            .any(|form| matches!(&form.shape, Shape::Date(it) if it.contains("±zone")))
    }

    /// All of `text` as one field, with its times as they are stored.
    fn whole(&mut self, text: &str, at: &[Hop<'a>]) -> Result<Field<'a>> {
        let outer = (self.shown_time.take(), std::mem::take(&mut self.reads_request));
        let found = self.expression(text, at);
        (self.shown_time, self.reads_request) = outer;
        let (sql, fields) = found?;
        let column = fields.first().filter(|only| only.sql == sql).and_then(|only| only.column);
        Ok(Field { column, ..Field::of(enclosed(sql, self.compiler.catalog.dialect)) })
    }

    fn uncut(&mut self, steps: &[String], name: &str, at: &[Hop<'a>]) -> Result<Option<Field<'a>>> {
        let Some(path) = self.follow(steps, at)? else { return Ok(None) };
        let (table, metrics) = (self.table_at(&path), self.compiler.metrics);
        let defined = metrics.named(Kind::Dimension, name).or(metrics.named(Kind::Segment, name));
        let is_asked_for =
            |it: &&Definition| self.reads_request && steps.is_empty() && it.id.eq_ignore_ascii_case(name);
        if let Some(definition) = defined.filter(is_asked_for).filter(|_| !name.contains("__")) {
            return self.defined(definition, &path).map(Some);
        }
        if let Some(column) = table.columns.iter().find(|it| it.name.to_lowercase() == name.to_lowercase()) {
            let sql = format!("{}.{}", self.alias(&path)?, column.sql_name);
            return Ok(Some(Field { column: Some(column), ..Field::of(sql) }));
        }
        if name == METRIC_TIME {
            let Some(time) = self.own_time.clone() else {
                decline!("That metric of {} has no `time`, so it has no periods.", self.root.sql_name)
            };
            return Ok(Some(Field { is_metric_time: true, ..Field::of(time) }));
        }
        if let Some(field) = self.by_entities(name, &path)? {
            return Ok(Some(field));
        }
        let own = self.compiler.dimensions_of(table).find(|it| it.short_name().eq_ignore_ascii_case(name));
        let by_short_name =
            || metrics.of_kind(Kind::Dimension).filter(|it| it.short_name() == name).exactly_one().ok();
        match defined.or(own).or_else(by_short_name) {
            Some(definition) => self.defined(definition, &path).map(Some),
            None if steps.is_empty() => Ok(None),
            None => decline!("{} has no column {name} that you may read.", table.sql_name),
        }
    }

    /// Each step is a table, or the key that leads to one. `None` if the first is neither.
    fn follow(&self, mut steps: &[String], at: &[Hop<'a>]) -> Result<Option<Path<'a>>> {
        let (compiler, mut path) = (self.compiler, at.to_vec());
        while let Some(step) = steps.first() {
            let here = self.table_at(&path);
            let is_key = |hop: &Hop| hop.on[0].0.trim_matches(['"', '`']).eq_ignore_ascii_case(step);
            let qualified = steps.get(1).and_then(|name| compiler.catalog.table(&format!("{step}.{name}")));
            let own = Some(here).filter(|it| it.name.eq_ignore_ascii_case(step));
            match qualified.or(own).or(compiler.catalog.table(step)) {
                Some(table) => path.extend(compiler.path(here, table)?),
                None => match compiler.hops(here).into_iter().filter(is_key).exactly_one() {
                    Ok(hop) => path.push(hop),
                    Err(_) if path.len() == at.len() => return Ok(None),
                    Err(_) => decline!("{step} is not a table, or one key of {}.", here.sql_name),
                },
            }
            steps = &steps[1 + usize::from(qualified.is_some())..];
        }
        Ok(Some(path))
    }

    fn defined(&mut self, definition: &'a Definition, at: &[Hop<'a>]) -> Result<Field<'a>> {
        let mut path = at.to_vec();
        if let Some(table) = &definition.table {
            path.extend(self.compiler.path(self.table_at(at), self.compiler.table(table)?)?);
        }
        let text = definition.dimension.as_ref().or(definition.segment.as_ref());
        let field = self.whole(text.map_or("", String::as_str), &path)?;
        let key = definition.key.as_ref().map(|key| self.whole(key, &path)).transpose()?.map(|it| it.sql);
        Ok(Field { definition: Some(definition), key, ..field })
    }

    /// Reads dbt's names: entities to join by, then a dimension or an entity, with `__` between them.
    fn by_entities(&mut self, name: &str, at: &[Hop<'a>]) -> Result<Option<Field<'a>>> {
        let compiler = self.compiler;
        let entity = |name: &str| compiler.metrics.named(Kind::Entity, name);
        let parts = name.split("__").collect_vec();
        let (last, links) = (parts[parts.len() - 1], &parts[..parts.len() - 1]);
        let Some(links) = links.iter().map(|link| entity(link)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let ending = |path: &Path<'a>| {
            let table = self.table_at(path);
            let dimension =
                compiler.dimensions_of(table).find(|it| !links.is_empty() && it.short_name() == last);
            let key = entity(last).and_then(|it| compiler.key_of(it, table)).filter(|key| !key.is_empty());
            dimension.map(Ok).or(key.map(Err)).map(|end| (path.clone(), end))
        };
        let onward = |paths: Vec<Path<'a>>, link: &&'a Definition| {
            let hops = |path: &Path<'a>| compiler.hops_by_entity(self.table_at(path), link);
            paths
                .iter()
                .flat_map(|path| hops(path).into_iter().map(|hop| [path.clone(), vec![hop]].concat()))
                .collect_vec()
        };
        let ends_from = |starts| links.iter().fold(starts, onward).iter().filter_map(ending).collect_vec();
        let identifies_own =
            |it: &Definition| it.identifies.keys().any(|own| compiler.is_table(own, self.table_at(at)));
        let local = ending(&at.to_vec()).filter(|_| matches!(links[..], [only] if identifies_own(only)));
        let mut ends = local.map_or_else(|| ends_from(vec![at.to_vec()]), |local| vec![local]);
        // As in dbt, the first entity may be left out where only one fits.
        if ends.is_empty() && !links.is_empty() {
            let others = compiler.metrics.of_kind(Kind::Entity).filter(|it| it.id != links[0].id);
            ends = ends_from(others.flat_map(|first| onward(vec![at.to_vec()], &first)).collect());
        }
        match &ends[..] {
            [] if links.is_empty() => Ok(None),
            [] => {
                decline!("{name} cannot be reached from {} without counting a row twice.", self.root.sql_name)
            }
            [(path, Ok(dimension))] => self.defined(dimension, path).map(Some),
            [(path, Err(key))] => self.whole(key, path).map(Some),
            _ => decline!("There is more than one path from {} to {name}.", self.root.sql_name),
        }
    }
}
