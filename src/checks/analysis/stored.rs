//! A stored column, and what its definition and profile say of it.

use crate::checks::wording;
use crate::domain::profile::{ColumnProfile, Shape};
use crate::domain::sensitivity::Sensitivity;
use crate::domain::{ColumnDef, ColumnType, TableDef, name_words};
use crate::sql::resolve::Field;

/// The stored column that a reference comes down to.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub field: Field,
    pub table: &'a TableDef,
    pub column: &'a ColumnDef,
    pub profile: Option<&'a ColumnProfile>,
}

impl Stored<'_> {
    /// In an asker's words: `invoice total`.
    pub fn label(&self) -> String {
        wording::column(self.table, &self.column.name)
    }

    /// As the model must type it.
    pub fn sql_name(&self) -> String {
        format!("{}.{}", self.table.sql_name, self.column.sql_name)
    }

    /// A probe for any row of its table that meets `condition`.
    pub fn any_row_where(&self, condition: &str) -> String {
        format!("SELECT 1 FROM {} WHERE {condition} LIMIT 1", self.table.sql_name)
    }

    pub fn sensitivity(&self) -> Sensitivity {
        let by_name = || Sensitivity::of_name(&self.table.name, &self.column.name, self.column.kind);
        self.profile.map_or_else(by_name, |profile| profile.sensitivity)
    }

    pub fn has_shape(&self, wanted: impl Fn(&Shape) -> bool) -> bool {
        self.profile.is_some_and(|profile| profile.forms.iter().any(|form| wanted(&form.shape)))
    }

    pub fn is_date(&self) -> bool {
        match self.profile {
            _ if matches!(self.column.kind, ColumnType::Date | ColumnType::Timestamp) => true,
            Some(profile) => profile.dates.is_some(),
            None => self.is_named("date day time timestamp datetime at on dt ts created"),
        }
    }

    /// Whether the last word of its name is one of the space-separated `words`.
    pub fn is_named(&self, words: &str) -> bool {
        name_words(&self.column.name).last().is_some_and(|word| wording::among(words, word))
    }

    /// Whether both are the same column, through whichever relation.
    pub fn is(&self, other: &Stored) -> bool {
        std::ptr::eq(self.column, other.column)
    }

    /// Its table's rows, in an asker's words.
    pub fn rows(&self) -> String {
        wording::rows(self.table)
    }

    pub fn name(&self) -> String {
        wording::name(&self.column.name)
    }

    pub fn may_be_null(&self) -> bool {
        // A profile with no NULL in it may be old or a sample, so it settles nothing.
        self.column.nullable && !self.table.primary_key.contains(&self.column.name)
    }
}
