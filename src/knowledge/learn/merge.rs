//! Writes drafts into corpus files, leaving all that a person wrote, edited or deleted as it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::knowledge::corpus::files::{self, FileKind};
use crate::knowledge::corpus::note_sections;
use crate::knowledge::text;

/// Remembers a hash of each draft. One that no longer matches has been edited.
const LEDGER: &str = ".drafts.json";

/// One section of the notes, or one entry of a list.
pub struct Unit {
    pub key: String,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Drafted {
    pub path: PathBuf,
    pub written: usize,
    /// Drafts that gave way to a person's version, or to its deletion.
    pub kept: usize,
}

pub struct Folder<'a> {
    path: &'a Path,
    ledger: BTreeMap<String, String>,
}

impl Unit {
    pub fn yaml(key: &str, entry: &impl Serialize) -> Result<Self> {
        Ok(Self { key: key.to_owned(), text: serde_saphyr::to_string(&[entry])? })
    }
}

fn print(unit: &str) -> String {
    text::hash(&text::squeeze(unit))
}

impl<'a> Folder<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = path.join(LEDGER);
        let ledger = match file.exists() {
            true => serde_json::from_str(&read(&file)?)
                .with_context(|| format!("cannot read {}", file.display()))?,
            false => BTreeMap::new(),
        };
        Ok(Self { path, ledger })
    }

    pub fn merge(&mut self, kind: FileKind, mut drafts: Vec<Unit>) -> Result<Drafted> {
        let found = files::list(self.path)?.into_iter().find(|path| FileKind::of(path) == Some(kind));
        // Deleting a whole file asks for a fresh draft of it.
        if found.is_none() {
            self.ledger.retain(|entry, _| !entry.starts_with(kind.file_name()));
        }
        let before = found.as_deref().map(read).transpose()?.unwrap_or_default();
        let mut outcome =
            Drafted { path: found.unwrap_or_else(|| self.path.join(kind.file_name())), ..Drafted::default() };
        let entry = |key: &str| format!("{} {}", kind.file_name(), key.to_lowercase());
        let (indent, parts) = split(kind, &before).with_context(|| {
            format!("{} must be a list of `- ` entries for drafts to be added to it", outcome.path.display())
        })?;
        let indented =
            |unit: &Unit| unit.text.lines().map(|line| format!("{indent}{line}\n")).collect::<String>();
        let mut after = String::new();
        for part in parts {
            let key = key_of(kind, part).map(|key| entry(&key));
            let draft = drafts.extract_if(.., |draft| Some(entry(&draft.key)) == key).next();
            let is_untouched = key.as_ref().and_then(|key| self.ledger.get(key)) == Some(&print(part));
            match (key, draft) {
                (Some(key), Some(draft)) if is_untouched => {
                    self.ledger.insert(key, print(&draft.text));
                    after += &indented(&draft);
                    outcome.written += 1;
                }
                // A finding that no longer holds.
                (Some(key), None) if is_untouched && kind == FileKind::Notes => {
                    drop(self.ledger.remove(&key))
                }
                (_, draft) => {
                    outcome.kept += usize::from(draft.is_some());
                    after += part;
                }
            }
        }
        for draft in drafts {
            if self.ledger.contains_key(&entry(&draft.key)) {
                outcome.kept += 1;
                continue;
            }
            if !after.is_empty() && !after.ends_with('\n') {
                after.push('\n');
            }
            self.ledger.insert(entry(&draft.key), print(&draft.text));
            after += &indented(&draft);
            outcome.written += 1;
        }
        if after != before || !outcome.path.exists() {
            write(&outcome.path, &after)?;
        }
        write(&self.path.join(LEDGER), &serde_json::to_string_pretty(&self.ledger)?)?;
        Ok(outcome)
    }
}

fn read(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(files::clean(&text))
}

/// Whole or not at all, as a running bot may read the file at any moment.
fn write(path: &Path, text: &str) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let beside = path.with_extension("new");
    let written = std::fs::write(&beside, text).and_then(|()| std::fs::rename(&beside, &path));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// The indentation of a file's units, and the units with whatever stands before the first.
fn split(kind: FileKind, text: &str) -> Option<(&str, Vec<&str>)> {
    if kind == FileKind::Notes {
        return Some(("", note_sections(text).collect()));
    }
    let is_content = |line: &&str| !matches!(line.trim(), "" | "---") && !line.trim_start().starts_with('#');
    let indent = match text.lines().find(is_content) {
        Some(first) if first.trim() == "[]" => {
            return Some(("", text.split_inclusive('\n').filter(|line| !is_content(line)).collect()));
        }
        Some(first) => {
            first.split_once('-').map(|(indent, _)| indent).filter(|indent| indent.trim().is_empty())?
        }
        None => "",
    };
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        if line.strip_prefix(indent).is_some_and(|rest| rest.starts_with("- ") || rest == "-\n") {
            parts.push(&text[start..end]);
            start = end;
        }
        end += line.len();
    }
    parts.push(&text[start..]);
    Some((indent, parts))
}

fn key_of(kind: FileKind, part: &str) -> Option<String> {
    if kind == FileKind::Notes {
        return Some(part.lines().next()?.strip_prefix("## ")?.trim().to_owned());
    }
    let [entry]: [serde_json::Value; 1] = serde_saphyr::from_str::<Vec<_>>(part).ok()?.try_into().ok()?;
    ["id", "name", "table"].iter().find_map(|field| Some(entry.get(field)?.as_str()?.to_owned()))
}
