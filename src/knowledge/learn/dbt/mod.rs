//! Imports what a dbt project has compiled: descriptions and tests of its models, and its metrics.

mod metrics;
mod models;
mod semantic_models;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::TableNotes;
use crate::domain::{Catalog, TableDef};
use crate::knowledge::corpus::files;
use crate::metrics::Definition;

const MANIFESTS: [&str; 2] = ["manifest.json", "semantic_manifest.json"];

#[derive(Default)]
pub struct Imported {
    pub definitions: Vec<Definition>,
    /// What was left out, each with its reason.
    pub skipped: Vec<String>,
}

/// `path` is the project, its `target` folder, or a manifest. The other manifest is read if it lies beside it.
pub fn import(path: &Path, catalog: &Catalog, notes: &mut TableNotes) -> Result<Imported> {
    let folder = match path.is_dir() {
        true => Some(path.join("target")).filter(|it| it.is_dir()).unwrap_or(path.into()),
        false => path.parent().unwrap_or(path).into(),
    };
    let is_usual = path.is_dir() || MANIFESTS.iter().any(|name| path.ends_with(name) && path.exists());
    let paths = match is_usual {
        true => MANIFESTS.iter().map(|name| folder.join(name)).filter(|it| it.exists()).collect(),
        false => vec![path.to_owned()],
    };
    ensure!(
        !paths.is_empty(),
        "{} holds no {}. Run `dbt parse` first",
        folder.display(),
        MANIFESTS.join(" or ")
    );
    let (mut imported, mut semantics) = (Imported::default(), Value::Null);
    for path in paths {
        let text =
            std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let not_a_manifest = || format!("{} is not a dbt manifest", path.display());
        let manifest: Value = serde_json::from_str(&files::clean(&text)).with_context(not_a_manifest)?;
        ensure!(manifest.get("nodes").or(manifest.get("semantic_models")).is_some(), not_a_manifest());
        if manifest.get("nodes").is_some() {
            imported.skipped.extend(models::import(&manifest, catalog, notes).with_context(not_a_manifest)?);
        }
        // Both hold the metrics, and only the semantic one names the time spines.
        semantics = manifest;
    }
    let models = semantic_models::import(&semantics, catalog, notes, &mut imported);
    metrics::import(&semantics, &models, catalog.dialect, &mut imported);
    let saved = items(&semantics["saved_queries"]).filter_map(|query| text(&query["name"]));
    imported.skipped.extend(saved.map(|name| format!("saved query {name}: only its metrics are imported")));
    Ok(imported)
}

/// The table that dbt built under `name`.
fn table<'a>(catalog: &'a Catalog, schema: Option<&str>, name: &str) -> Option<&'a TableDef> {
    let qualified = schema.and_then(|schema| catalog.table(&format!("{schema}.{name}")));
    // A manifest is often built against another schema than the one in production.
    qualified.or_else(|| catalog.table(name).filter(|_| catalog.named(name).count() == 1))
}

/// One manifest has lists where the other has maps.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()))
}

/// A text that says something, or a number or a truth value as text.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A name or a keyword, in lower case.
fn word(value: &Value) -> String {
    text(value).unwrap_or_default().to_lowercase()
}
