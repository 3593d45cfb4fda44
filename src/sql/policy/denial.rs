//! Refuses a query for the tables and columns that it names.
//!
//! It and `reading` import each other: a reading returns a denial, which is worded from that reading.

use std::collections::HashSet;

use itertools::Itertools;

use super::reading::Reading;
use crate::domain::{Dialect, TableDef};
use crate::say;
use crate::sql::Refusal;
use crate::sql::lexer::{Lexeme, lex};
use crate::sql::refusal::excerpt;
use crate::sql::resolve::{BlockId, Field, Kind, RelationId, Source, Unknown};

#[derive(Clone, Debug)]
pub struct Denial {
    pub refusal: Refusal,
    /// Whether the cause may be a mere mistake, which the engine would describe better.
    pub may_be_mistake: bool,
}

impl From<Refusal> for Denial {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, may_be_mistake: false }
    }
}

impl Reading<'_> {
    /// A table that the catalog lacks could be anything: a partition of a protected one, say.
    pub(super) fn check_tables(&self) -> Result<(), Denial> {
        let query = &self.query;
        let unlisted = query.relations().map(|id| &query[id]).filter(|relation| {
            let words = self.words_in(&relation.span);
            let is_unknown = matches!(relation.source, Source::Unknown);
            is_unknown && (self.rules.confined || !describes_structure(words, self.dialect()))
                || self.dialect().schemas.only && words.first().is_some_and(|word| word.is("only"))
        });
        let after_in = query.unresolved.iter().filter(|unknown| {
            let before = self.words_in(&(0..unknown.span.start)).last();
            unknown.what == Unknown::Construct && before.is_some_and(|word| word.is("in"))
        });
        let mut spans = unlisted.map(|relation| &relation.span).chain(after_in.map(|unknown| &unknown.span));
        spans.next().map_or(Ok(()), |span| {
            let name = excerpt(query.slice(span));
            Err(self.perhaps_a_mistake(format!("`{name}` is not one of the tables that you may read.")))
        })
    }

    pub(super) fn check_columns(&self) -> Result<(), Denial> {
        let unknown = self.query.unresolved.iter().filter(|unknown| unknown.what == Unknown::Column);
        let names = unknown.flat_map(|unknown| self.words_in(&unknown.span)).filter_map(Lexeme::name);
        for name in names {
            for (_, table) in self.tables() {
                let mut denied = self.rules.of(table).denied.iter();
                if let Some(column) = denied.find(|column| column.eq_ignore_ascii_case(&name)) {
                    return Err(is_denied(&format!("{}.{column}", table.name)).into());
                }
            }
        }
        Ok(())
    }

    /// Some releases put a value from `WITH` in the place of a column of its name, even in a row filter.
    pub(super) fn check_named_values(&self) -> Result<(), Refusal> {
        let rules = self.tables().map(|(_, table)| self.rules.of(table));
        let filters = rules.flat_map(|rule| rule.filter.iter().chain(&rule.definition));
        let words = filters
            .filter(|_| !self.query.named_values.is_empty())
            .flat_map(|sql| lex(sql, self.dialect()))
            .flatten();
        let taken: HashSet<_> = words.filter_map(|word| word.name()).collect();
        match self.query.named_values.iter().find(|(name, _)| taken.contains(&*name.to_ascii_lowercase())) {
            Some((name, _)) => {
                Err(Refusal::forbidden(format!("Give the value {} another name.", excerpt(name))))
            }
            None => Ok(()),
        }
    }

    /// The engine's own message could name what a role hides.
    pub(super) fn perhaps_a_mistake(&self, message: String) -> Denial {
        Denial { refusal: Refusal::forbidden(message), may_be_mistake: !self.rules.confined }
    }

    /// Rows that differ only in a denied column would be taken for the same, and figures be wrong.
    pub(super) fn check_whole_rows(&self) -> Result<(), Refusal> {
        let query = &self.query;
        let cut = self.tables().filter(|(_, table)| !self.rules.of(table).denied.is_empty()).collect_vec();
        let Some((_, first)) = cut.first() else { return Ok(()) };
        let is_bare =
            |&&(id, table): &&(RelationId, &TableDef)| table.columns.is_empty() && self.is_taken_whole(id);
        if let Some((_, table)) = cut.iter().find(is_bare) {
            return Err(Refusal::forbidden(format!("Every column of {} is protected.", table.name)));
        }
        let is_shared = |&(own, table): &(RelationId, &TableDef)| {
            query.relations().filter(|&other| other != own).any(|other| {
                let denied = query[other].table().into_iter().flat_map(|table| &self.rules.of(table).denied);
                let mut names = query[other].columns.iter().chain(denied);
                names.any(|name| self.rules.of(table).denied.iter().any(|own| own.eq_ignore_ascii_case(name)))
            })
        };
        // A key keeps one table's rows apart, but not those of two.
        let keyless = cut.iter().filter(|(_, table)| table.primary_key.is_empty()).map(|(id, _)| *id);
        let (short, alike) = (
            self.blocks_starring(cut.iter().map(|(id, _)| *id).collect()),
            self.blocks_starring(keyless.collect()),
        );
        let merges = self.mentions("natural") && cut.iter().any(is_shared)
            || short.iter().any(|&block| query[block].arms.len() > 1 && !query[block].union_all)
            || alike.iter().any(|&block| query[block].distinct);
        if !merges {
            return Ok(());
        }
        Err(Refusal::forbidden(format!(
            "Some columns of {} are protected, so its whole rows cannot be compared by DISTINCT, UNION, \
             INTERSECT, EXCEPT or NATURAL JOIN. Name the columns, or use UNION ALL.",
            first.name
        )))
    }

    /// The blocks to whose outputs `*` carries the columns of those relations.
    fn blocks_starring(&self, relations: HashSet<RelationId>) -> HashSet<BlockId> {
        let (query, mut found) = (&self.query, HashSet::new());
        loop {
            let known = found.len();
            for block in query.blocks() {
                let carries = |field: &Field| {
                    relations.contains(&field.relation)
                        || query[field.relation].query().is_some_and(|inner| found.contains(&inner))
                };
                let stars = query[block].outputs.iter().map(|output| &query[output.expr]).any(|expr| {
                    expr.implied.is_some()
                        && matches!(&expr.kind, Kind::Column(fields) if fields.iter().any(carries))
                });
                if stars || query[block].arms.iter().any(|arm| found.contains(arm)) {
                    found.insert(block);
                }
            }
            if found.len() == known {
                return found;
            }
        }
    }
}

/// The guard has already refused the parts of an engine's catalog that hold values.
fn describes_structure(name: &[Lexeme], dialect: Dialect) -> bool {
    let names: Option<Vec<_>> = name.iter().step_by(2).map(Lexeme::name).collect();
    let splits = dialect.names.hold_paths;
    let parts = names
        .iter()
        .flatten()
        .flat_map(|name| name.split(move |letter| splits && letter == '.'))
        .collect_vec();
    let [qualifiers @ .., table] = &parts[..] else { return false };
    let schema = qualifiers.last().copied();
    schema == Some("information_schema") || (dialect.describes_structure)(schema, table)
}

pub(super) fn is_denied(column: &str) -> Refusal {
    Refusal::worded(|| say!("refusal-protected", column = column.to_string()))
}
