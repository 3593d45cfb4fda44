//! Writes drafts into corpus files, leaving all that a person wrote, edited or deleted as it is.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::knowledge::corpus::files::{self, FileKind};
use crate::knowledge::corpus::{TableNote, note_sections};
use crate::knowledge::text;
use crate::metrics::Definition;

/// This file holds a hash of each draft. A draft that no longer matches its hash has been edited.
const LEDGER: &str = ".drafts.json";

/// One section of the notes, or one entry of a list.
pub struct Unit {
    pub key: String,
    pub text: String,
    /// The drafted facts that the file's entry lacks. They are added even if a person has edited the entry.
    pub facts: Vec<Unit>,
}

#[derive(Debug, Default, Serialize)]
pub struct Drafted {
    pub path: PathBuf,
    pub written: usize,
    /// How many drafts were not written, because a person had edited or deleted them.
    pub kept: usize,
}

pub struct Folder<'a> {
    path: &'a Path,
    ledger: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    /// Whether an unedited entry that is no longer drafted is removed, as a note always is.
    pub drops_undrafted: bool,
}

impl Unit {
    pub fn yaml(key: &str, entry: &impl Serialize) -> Result<Self> {
        Ok(Self { key: key.to_owned(), text: serde_saphyr::to_string(&[entry])?, facts: Vec::new() })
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
        Ok(Self { path, ledger, warnings: Vec::new(), drops_undrafted: false })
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
                    self.record(key, &draft);
                    after += &indented(&draft);
                    outcome.written += 1;
                }
                // An unedited note that is no longer drafted no longer holds, so it is dropped.
                (Some(key), None) if is_untouched && (kind == FileKind::Notes || self.drops_undrafted) => {
                    drop(self.ledger.remove(&key))
                }
                (Some(key), Some(draft)) => {
                    outcome.kept += 1;
                    after += &self.add_facts(part, indent, &key, draft);
                }
                _ => after += part,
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
            self.record(entry(&draft.key), &draft);
            after += &indented(&draft);
            outcome.written += 1;
        }
        if after != before || !outcome.path.exists() {
            write(&outcome.path, &after)?;
        }
        write(&self.path.join(LEDGER), &serde_json::to_string_pretty(&self.ledger)?)?;
        Ok(outcome)
    }

    fn record(&mut self, key: String, draft: &Unit) {
        self.ledger.extend(draft.facts.iter().map(|fact| (format!("{key} {}", fact.key), print(&fact.text))));
        self.ledger.insert(key, print(&draft.text));
    }

    /// Adds to a person's entry those of the draft's facts that were never offered before.
    fn add_facts(&mut self, entry: &str, indent: &str, key: &str, draft: Unit) -> String {
        let mut entry = entry.to_owned();
        for fact in draft.facts {
            let Entry::Vacant(record) = self.ledger.entry(format!("{key} {}", fact.key)) else { continue };
            let Some(longer) = with_fact(&entry, indent, &fact.text) else {
                let problem = "has facts to draft. Write its entry and its `facts` over several lines";
                self.warnings.push(format!("{} {problem}.", draft.key));
                break;
            };
            record.insert(print(&fact.text));
            entry = longer;
        }
        entry
    }
}

/// Inserts a fact as text, so that comments survive. `None` if the entry's YAML style leaves no place for it.
fn with_fact(entry: &str, indent: &str, fact: &str) -> Option<String> {
    let margin = |line: &str| line.len() - line.trim_start().len();
    let mut lines: Vec<String> = entry.lines().map(String::from).collect();
    let heading =
        lines.iter().position(|line| line.trim_start().starts_with("facts:")).unwrap_or_else(|| {
            let end = lines.iter().rposition(|line| is_content(line)).map_or(0, |last| last + 1);
            lines.insert(end, format!("{indent}  facts:"));
            end
        });
    let first = lines[heading + 1..].iter().find(|line| is_content(line));
    let depth = margin(first.filter(|line| line.trim_start().starts_with('-')).unwrap_or(&lines[heading]));
    lines.splice(heading + 1..heading + 1, fact.lines().map(|line| format!("{:depth$}{line}", "")));
    let longer = lines.join("\n") + "\n";
    serde_saphyr::from_str::<Vec<TableNote>>(&longer).is_ok().then_some(longer)
}

fn is_content(line: &str) -> bool {
    !matches!(line.trim(), "" | "---") && !line.trim_start().starts_with('#')
}

fn read(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(files::clean(&text))
}

/// Writes the file atomically, as a running bot may read it at any moment.
fn write(path: &Path, text: &str) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let beside = path.with_extension("new");
    let written = std::fs::write(&beside, text).and_then(|()| std::fs::rename(&beside, &path));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Splits a file into its entries, after whatever precedes the first. Also returns their indentation.
fn split(kind: FileKind, text: &str) -> Option<(&str, Vec<&str>)> {
    if kind == FileKind::Notes {
        return Some(("", note_sections(text).collect()));
    }
    let indent = match text.lines().find(|line| is_content(line)) {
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
    if kind == FileKind::Metrics {
        return serde_saphyr::from_str::<Vec<Definition>>(part).ok()?.first().map(key_of_definition);
    }
    let [entry]: [serde_json::Value; 1] = serde_saphyr::from_str::<Vec<_>>(part).ok()?.try_into().ok()?;
    ["id", "name", "table"].iter().find_map(|field| Some(entry.get(field)?.as_str()?.to_owned()))
}

/// A metric and an entity may share an id.
pub fn key_of_definition(definition: &Definition) -> String {
    format!("{} {}", definition.kind().name(), definition.id)
}
