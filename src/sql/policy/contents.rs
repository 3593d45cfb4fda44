//! What a column's values say about it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value as Json;

use crate::domain::ColumnType;
use crate::domain::sensitivity::Sensitivity;

const FLAGS: [&str; 10] = ["0", "1", "t", "f", "y", "n", "true", "false", "yes", "no"];

/// Of one table, by column name. A column that is missing holds nothing of note.
pub type Contents = HashMap<String, Content>;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Flags,
    Emails,
    Contact,
    Secret,
    /// JSON, some of whose members need protection.
    Documents(Members),
}

/// Keys, in lower case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Members {
    protected: HashSet<String>,
    /// Those with a protected member somewhere beneath them.
    holders: HashSet<String>,
}

impl Content {
    /// Whether values of this type can be recognised by their looks.
    pub fn may_be_in(kind: ColumnType) -> bool {
        matches!(kind, ColumnType::Text | ColumnType::Json | ColumnType::Other)
    }

    /// `None` for ordinary values. `is_key` says that the column joins tables.
    pub fn of(column: &str, is_key: bool, values: &[&str]) -> Option<Self> {
        let is_flag = |text: &&str| FLAGS.iter().any(|flag| flag.eq_ignore_ascii_case(text));
        if !values.is_empty() && values.iter().all(is_flag) {
            return Some(Self::Flags);
        }
        let (mut members, mut holds_protected, mut plain) = (Members::default(), false, Vec::new());
        for &text in values.iter().unique() {
            match text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text)) {
                Some(Ok(json)) => holds_protected |= members.note(&json),
                // A document that was too long to read whole could hold anything.
                Some(Err(_)) if text.contains("\":") => holds_protected = true,
                // An array, as PostgreSQL writes one.
                Some(Err(_)) => plain.extend(text.split(['{', '}', '[', ']', ',', '"'])),
                None => plain.push(text),
            }
        }
        plain.retain(|text| !text.trim().is_empty());
        match Sensitivity::of_column_values(column, is_key, plain.iter().copied()) {
            Sensitivity::Secret => Some(Self::Secret),
            Sensitivity::Ordinary => holds_protected.then_some(Self::Documents(members)),
            Sensitivity::Contact => {
                let mut details = plain.iter().filter(|text| !Sensitivity::of_text(text).is_ordinary());
                Some(if details.all(|text| text.contains('@')) { Self::Emails } else { Self::Contact })
            }
        }
    }
}

/// Whether a cell needs protection, whatever the rest of its column holds.
pub(super) fn is_stray(text: &str) -> bool {
    match text.starts_with(['{', '[']).then(|| serde_json::from_str::<Json>(text)) {
        Some(Ok(json)) => Members::default().note(&json),
        _ => Sensitivity::is_unmistakable(text.trim()),
    }
}

impl Members {
    /// Returns whether anything in `json` needs protection.
    fn note(&mut self, json: &Json) -> bool {
        let mut found = false;
        match json {
            Json::String(text) => {
                found = match text.starts_with(['{', '[']).then(|| serde_json::from_str::<Json>(text)) {
                    Some(Ok(inner)) => self.note(&inner),
                    _ => !Sensitivity::of_column_values("", true, [&**text]).is_ordinary(),
                }
            }
            Json::Array(items) => items.iter().for_each(|item| found |= self.note(item)),
            Json::Object(object) => {
                for (key, inner) in object {
                    let kind = match inner {
                        Json::Bool(_) => ColumnType::Boolean,
                        Json::Number(_) => ColumnType::Integer,
                        _ => ColumnType::Text,
                    };
                    let by_name = match Sensitivity::of_name("", key, kind) {
                        // `{"email": 12}` is a count.
                        Sensitivity::Contact => {
                            !inner.is_null() && inner.as_f64().is_none_or(|number| number >= 1e6)
                        }
                        class => !class.is_ordinary(),
                    };
                    found |= Sensitivity::is_unmistakable(key);
                    if by_name || self.note(inner) {
                        let is_leaf = by_name || inner.is_string();
                        if is_leaf { &mut self.protected } else { &mut self.holders }
                            .insert(key.to_lowercase());
                        found = true;
                    }
                }
            }
            _ => {}
        }
        found
    }

    pub(super) fn protects(&self, key: &str) -> bool {
        self.protected.contains(&key.to_lowercase())
            || !Sensitivity::of_name("", key, ColumnType::Text).is_ordinary()
    }

    pub(super) fn may_hold_protected(&self, key: &str) -> bool {
        self.holders.contains(&key.to_lowercase())
    }
}
