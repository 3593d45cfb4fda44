//! What each stored column that a query reads can hold.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::reading::Reading;
use super::taint::{Class, Taint};
use super::{Content, Contents, Level};
use crate::domain::{TableDef, name_words};

impl<'a> Reading<'a> {
    /// The `sql_name` of each table whose contents [`Self::admit`] needs.
    pub fn to_examine(&self) -> Vec<&'a str> {
        let mut tables = Vec::new();
        for (_, table, used) in &self.reached {
            for index in self.exposed(table, used) {
                let rule = &self.rules.of(table).columns[index];
                let is_text = Content::may_be_in(table.columns[index].kind);
                if rule.level == Level::Contact || rule.level == Level::Ordinary && is_text {
                    tables.extend(rule.sources.iter().flatten().map(|(table, _)| table.as_str()));
                    tables.extend(rule.sources.is_none().then_some(table.sql_name.as_str()));
                }
            }
        }
        tables.into_iter().unique().collect()
    }

    pub(super) fn taint_of<'c>(
        &self,
        table: &'c TableDef,
        index: usize,
        contents: &'c HashMap<String, Arc<Contents>>,
    ) -> Taint<'c> {
        let (column, rule) = (&table.columns[index].name, &self.rules.of(table).columns[index]);
        let class_of = |table: &str, column: &str| {
            let content = contents.get(table).and_then(|contents| contents.get(column));
            match (rule.level, content) {
                (Level::Allowed, _) | (Level::Contact, Some(Content::Flags)) => Class::Clean,
                (Level::Masked | Level::Denied, _) => Class::Whole { is_email: false },
                (_, Some(Content::Secret)) => Class::Sealed,
                (_, Some(Content::Emails)) => Class::Whole { is_email: true },
                (_, Some(Content::Contact)) => Class::Whole { is_email: false },
                (Level::Contact, _) => Class::Whole { is_email: is_named_email(column) },
                (_, Some(Content::Documents(members))) => Class::Documents(members),
                (_, Some(Content::Flags) | None) => Class::Clean,
            }
        };
        let class = match rule.sources.as_deref() {
            None | Some([]) => class_of(&table.sql_name, column),
            // Under another name it may have been cut or respelt, so that what follows an `@` is no domain.
            Some([(table, source)]) => match class_of(table, source) {
                Class::Whole { .. } if source != column => Class::Whole { is_email: false },
                class => class,
            },
            // The view made these, not the asker, so they are as safe to compare as stored values.
            Some(sources) => {
                match sources.iter().map(|(table, column)| class_of(table, column)).collect_vec() {
                    classes if classes.contains(&Class::Sealed) => Class::Sealed,
                    classes if classes.iter().all(|class| *class == Class::Clean) => Class::Clean,
                    _ => Class::Whole { is_email: false },
                }
            }
        };
        Taint { class, column }
    }
}

fn is_named_email(column: &str) -> bool {
    name_words(column).iter().any(|word| word == "mail" || word.starts_with("email"))
}
