//! One table that is being profiled: its rows, and the roles of its columns.

use std::sync::Arc;

use super::cells::{Cells, Rows};
use super::quoting::Quoting;
use super::row_gathering::RowGathering;
use super::sampling::{self, Sample, Sampler};
use super::{columns, names, test_rows};
use crate::database::{PiiScanner, QueryError, Reader};
use crate::domain::profile::{ColumnProfile, Shape, TableProfile};
use crate::domain::sensitivity::{Sensitivity, settings};
use crate::domain::{ColumnDef, ColumnType, Table, TableDef, Value, name_words};
use crate::knowledge::text::{among, identifiers};
use crate::sql::policy::Content;
use crate::sql::resolve::resolve;

pub struct SampledTable<'a> {
    pub def: &'a TableDef,
    pub rows: Arc<Rows>,
    pub profile: TableProfile,
}

impl<'a> SampledTable<'a> {
    pub async fn new(
        def: &'a TableDef,
        mut sample: Sample,
        sampler: Sampler<'_>,
        scanner: &PiiScanner,
    ) -> Result<Self, QueryError> {
        let (rows, table, today) = (sample.rows.clone(), def.clone(), sampler.reader.now().date_naive());
        if let Some(contents) = sample.contents.take() {
            scanner.note(sampler.reader, &def.sql_name, contents).await;
        }
        let derived = made_of_protected(def, sampler.reader, scanner).await?;
        let profiling = tokio::task::spawn_blocking(move || {
            let columns = profile_columns(&table, &sample, &derived);
            TableProfile {
                rows: sample.total,
                rows_read: sample.rows.len as u64,
                sampled: !sample.is_whole,
                dated_by: dated_by(&columns, today),
                columns,
                ..TableProfile::default()
            }
        });
        let profile = profiling.await.map_err(|error| QueryError::Unavailable(error.to_string()))?;
        let mut subject = Self { def, rows, profile };
        subject.profile.test_rows = test_rows::find(&subject);
        Ok(subject)
    }

    pub fn ordinary(&self) -> impl Iterator<Item = &Cells> {
        let is_ordinary = |name: &str| {
            self.profile
                .column(name)
                .is_some_and(|column| column.sensitivity.is_ordinary() && column.present > 0)
        };
        self.rows.columns.iter().filter(move |cells| is_ordinary(&cells.name))
    }

    /// The table that a column refers to.
    pub fn parent(&self, column: &str) -> Option<&str> {
        let link = self.profile.links.iter().find(|link| link.key.columns.iter().any(|own| own == column));
        link.map(|link| link.key.table.as_str())
    }

    pub fn is_own_key(&self, column: &str) -> bool {
        self.def.primary_key == [column]
    }

    /// Whether a column says how a row came to be stored, not what happened.
    pub fn is_bookkeeping(&self, column: &str) -> bool {
        // In some trades a job or a load is a business record, with a table and figures of its own.
        let is_fact = names::is_figure(column)
            || self.parent(column).is_some_and(|parent| {
                among("job run load", &names::head(parent)) && name_words(parent).len() == 1
            });
        (names::has(column, names::BOOKKEEPING) || names::has(column, names::ARRIVAL)) && !is_fact
    }

    /// The columns that hold quantities, including those stored as text.
    pub fn measures(&self) -> impl Iterator<Item = &Cells> {
        let is_measure = |cells: &&Cells| {
            !self.def.primary_key.contains(&cells.name)
                && self.parent(&cells.name).is_none()
                && names::identified(&cells.name).is_none()
                && !names::has(
                    &cells.name,
                    "year month version rev revision zip lat lon lng latitude longitude",
                )
                && cells.real().nth(2).is_some()
                && cells.mostly(|entry| entry.number.is_some())
        };
        self.ordinary().filter(is_measure).take(8)
    }

    /// Columns of names and labels, which a question might mention.
    pub fn label_columns(&self) -> impl Iterator<Item = &Cells> {
        self.ordinary().filter(|cells| {
            let words = cells.real().filter(|entry| *cells.shape(entry) == Shape::Text).count();
            let length: usize = cells.real().take(100).map(|entry| entry.value.as_text().len()).sum();
            let is_prose = length > 60 * cells.entries.len().min(100);
            let is_labels = words * 2 > cells.entries.len()
                || cells.entries.len() <= 1_000 && (words > 0 || cells.is_code());
            is_labels && !is_prose && cells.quoting != Quoting::Never
        })
    }
}

/// The columns that the policy protects by their contents, or by those of what they are made from.
async fn made_of_protected(
    table: &TableDef,
    reader: &Reader,
    scanner: &PiiScanner,
) -> Result<Vec<String>, QueryError> {
    let mut inputs: Vec<(String, &TableDef, &ColumnDef)> = Vec::new();
    if !table.is_view() {
        for column in &table.columns {
            inputs.extend(table.made_of(column).into_iter().map(|input| (column.name.clone(), table, input)));
        }
    } else if let Ok(query) = resolve(&format!("SELECT * FROM {}", table.sql_name), reader.catalog()) {
        for output in &query[query.top()].outputs {
            let bases = query.base_columns(output.expr).into_iter();
            inputs.extend(bases.map(|base| (output.name.clone(), base.table, base.column)));
        }
    }
    let mut found = Vec::new();
    for (name, owner, input) in inputs {
        let contents = scanner.contents(reader, &owner.sql_name).await?;
        // A part of a text may be a part of the secret inside it.
        let is_hidden =
            |own: &Content| own.is_protected() || name != input.name && matches!(own, Content::Mentions(_));
        found.extend(contents.get(&input.name).is_some_and(is_hidden).then_some(name));
    }
    Ok(found)
}

/// The columns' profiles, from the first `rows` of a table that no query need read.
pub fn of_rows(table: &TableDef, rows: &[Vec<Value>], total: usize) -> TableProfile {
    let (mut gathering, is_whole) = (RowGathering::new(table), rows.len() == total);
    let places = sampling::readable(table).filter_map(|own| table.columns.iter().position(|it| it == own));
    let places: Vec<usize> = places.collect();
    let rows = rows.iter().map(|row| places.iter().map(|&place| row[place].clone()).collect()).collect();
    gathering.add(Table { rows, ..Table::default() });
    let rows = Arc::new(gathering.finish());
    let sample = Sample { rows, is_whole, is_head: !is_whole, total: total as u64, contents: None };
    TableProfile {
        rows: sample.total,
        rows_read: sample.rows.len as u64,
        sampled: !is_whole,
        columns: profile_columns(table, &sample, &[]),
        ..TableProfile::default()
    }
}

fn profile_columns(table: &TableDef, sample: &Sample, derived: &[String]) -> Vec<ColumnProfile> {
    // Values are quoted in prompts, so a setting's name is enough, whatever stands beside it.
    let names_a_secret = sample.rows.columns.iter().any(|cells| {
        settings::names_settings(&cells.name)
            && cells.real().take(1_000).any(|entry| {
                Sensitivity::of_name("", &entry.value.as_text(), ColumnType::Text) == Sensitivity::Secret
            })
    });
    // A view can pass a protected column on under another name.
    let mut viewed = table.view_sql.iter().flat_map(|sql| identifiers(sql));
    let may_disguise = table.runs_functions()
        || viewed.any(|name| !Sensitivity::of_name("", &name, ColumnType::Text).is_ordinary());
    let profile = |column: &ColumnDef| match sample.rows.column(&column.name) {
        Some(cells) => {
            let class =
                match names_a_secret && !column.kind.is_number() && settings::holds_settings(&column.name) {
                    true => Sensitivity::Secret,
                    false => columns::sensitivity(table, cells),
                };
            let may_disguise = may_disguise && !column.kind.is_number() && !cells.is_time();
            if class.is_ordinary() && (may_disguise || derived.contains(&column.name)) {
                return ColumnProfile { name: column.name.clone(), ..ColumnProfile::default() };
            }
            let mut profile = columns::profile((table, sample.rows.population), cells, class);
            if sample.is_head {
                // The first rows do not show where the data starts and ends, so their ranges are dropped.
                (profile.dates, profile.range) = (None, None);
                profile.forms.iter_mut().for_each(|form| form.dates = None);
                profile.values.retain(|_| !cells.is_time());
            }
            profile
        }
        None => ColumnProfile {
            name: column.name.clone(),
            sensitivity: Sensitivity::of_name(&table.name, &column.name, column.kind),
            ..ColumnProfile::default()
        },
    };
    table.columns.iter().map(profile).collect()
}

fn dated_by(columns: &[ColumnProfile], today: chrono::NaiveDate) -> Option<String> {
    let rank = |column: &ColumnProfile| {
        let dates = column.dates.as_ref().filter(|dates| dates.days > 1)?;
        let stand_ins: u64 = column.placeholders.iter().map(|placeholder| placeholder.count).sum();
        let is_filled = (column.nulls + stand_ins) * 4 < column.nulls + column.present;
        let is_aside =
            names::has(&column.name, names::BOOKKEEPING) || names::has(&column.name, names::CHANGE);
        (is_filled && !names::has(&column.name, names::SIDE_DATE)).then_some((is_aside, dates.last > today))
    };
    let ranked = columns.iter().filter_map(|column| Some((rank(column)?, &column.name)));
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, name)| name.clone())
}
