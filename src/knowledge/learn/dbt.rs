//! Descriptions and relationship tests from a dbt manifest.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::TableNotes;
use crate::domain::{Catalog, TableDef};
use crate::knowledge::corpus::files;

#[derive(Deserialize)]
struct Manifest {
    nodes: BTreeMap<String, Node>,
    #[serde(default)]
    sources: BTreeMap<String, Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    resource_type: String,
    name: String,
    alias: Option<String>,
    /// A source's name in the database.
    identifier: Option<String>,
    schema: Option<String>,
    description: Option<String>,
    columns: BTreeMap<String, Column>,
    test_metadata: Option<Test>,
    column_name: Option<String>,
    attached_node: Option<String>,
    depends_on: Dependencies,
}

#[derive(Deserialize)]
struct Column {
    description: Option<String>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    #[serde(default)]
    kwargs: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependencies {
    nodes: Vec<String>,
}

impl Node {
    fn table<'a>(&self, catalog: &'a Catalog) -> Option<&'a TableDef> {
        let name = self.alias.as_ref().or(self.identifier.as_ref()).unwrap_or(&self.name);
        let qualified = self.schema.as_ref().and_then(|schema| catalog.table(&format!("{schema}.{name}")));
        // A manifest is often built against another schema than the one in production.
        qualified.or_else(|| catalog.table(name).filter(|_| catalog.named(name).count() == 1))
    }
}

/// Returns a warning if some of the manifest's tables are not in the database.
pub fn import(path: &Path, catalog: &Catalog, notes: &mut TableNotes) -> Result<Option<String>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let Manifest { mut nodes, sources } = serde_json::from_str(&files::clean(&text))
        .with_context(|| format!("{} is not a dbt manifest", path.display()))?;
    nodes.extend(sources);
    let written = |text: &Option<String>| {
        text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(String::from)
    };
    let mut absent = Vec::new();
    for node in nodes
        .values()
        .filter(|node| ["model", "seed", "snapshot", "source"].contains(&node.resource_type.as_str()))
    {
        let Some((table, note)) =
            node.table(catalog).and_then(|table| Some((table, notes.get_mut(&table.sql_name)?)))
        else {
            absent.push(node.name.as_str());
            continue;
        };
        if let Some(description) = written(&node.description) {
            note.description = description;
        }
        let described = |(name, column): (&String, &Column)| {
            Some((table.column(name)?.name.clone(), written(&column.description)?))
        };
        note.columns.extend(node.columns.iter().filter_map(described));
    }
    for (table, column, target) in nodes.values().filter_map(|node| relationship(node, &nodes, catalog)) {
        if let Some(note) = notes.get_mut(table) {
            note.keys.insert(column, target);
        }
    }
    let some = absent[..absent.len().min(5)].join(", ");
    Ok((!absent.is_empty())
        .then(|| format!("Not in the database: {} of the manifest's tables ({some}).", absent.len())))
}

/// The child table, its column, and the `table.column` that it refers to.
fn relationship<'a>(
    test: &Node,
    nodes: &BTreeMap<String, Node>,
    catalog: &'a Catalog,
) -> Option<(&'a str, String, String)> {
    let arguments = &test.test_metadata.as_ref().filter(|test| test.name == "relationships")?.kwargs;
    let argument = |name: &str| arguments.get(name).or(arguments["arguments"].get(name))?.as_str();
    let mut involved = test.depends_on.nodes.iter().filter_map(|id| nodes.get(id));
    // `to` is like `ref('customers')` or `source('shop', 'customers')`.
    let wanted = argument("to")?.split(['\'', '"']).skip(1).step_by(2).last()?;
    let parent = involved.clone().chain(nodes.values()).find(|node| node.name == wanted)?;
    let attached = test.attached_node.as_ref().and_then(|id| nodes.get(id));
    let child = attached.or_else(|| involved.find(|node| !std::ptr::eq(*node, parent))).unwrap_or(parent);
    let (child, parent) = (child.table(catalog)?, parent.table(catalog)?);
    let column =
        child.column(test.column_name.as_deref().or(argument("column_name"))?.trim_matches(['"', '`']))?;
    let field = parent.column(argument("field")?.trim_matches(['"', '`']))?;
    Some((&child.sql_name, column.name.clone(), format!("{}.{}", parent.sql_name, field.name)))
}
