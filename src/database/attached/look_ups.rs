//! Caps the values that one person may look up in masked columns in a day.

use std::collections::HashSet;

use super::Attached;
use crate::database::QueryError;
use crate::say;
use crate::sql::Refusal;
use crate::store::Store;

pub struct LookUpCap {
    pub store: Store,
    pub person: String,
    pub values: usize,
}

impl Attached {
    /// A column is charged once a day, however many queries use it.
    pub(in crate::database) async fn charge(&self, columns: &[(String, String)]) -> Result<(), QueryError> {
        let LookUpCap { store, person, values: cap } = &self.cap;
        for (table, column) in columns {
            let Some(file) = self.file(table) else { continue };
            let Some(place) = file.table.columns.iter().position(|it| it.name == *column) else { continue };
            let mut distinct = HashSet::new();
            for row in file.sheet.rows().filter(|row| !row[place].is_null()) {
                if distinct.insert(row[place].as_text().into_owned()) && distinct.len() > *cap {
                    break;
                }
            }
            let (day, list) = (self.alone.now().date_naive(), format!("{} {place}", file.id));
            let taken =
                store.take_look_ups(person, day, &list, distinct.len(), *cap).await.map_err(|error| {
                    tracing::error!("the day's look-ups cannot be counted: {error:#}");
                    QueryError::Unavailable("Tally cannot count the day's look-ups in its state".into())
                })?;
            if !taken {
                let column = format!("{table}.{column}");
                return Err(Refusal::forbidden(say!("files-look-ups", column = column, cap = *cap)).into());
            }
        }
        Ok(())
    }
}
