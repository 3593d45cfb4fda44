//! Descriptions, tests and layers of the models in dbt's `manifest.json`.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::{TableNotes, items, text};
use crate::domain::{Catalog, TableDef};
use crate::knowledge::corpus::facts::{FactNote, Words};

const TABLES: [&str; 4] = ["model", "seed", "snapshot", "source"];
const STAGING_FOLDERS: [&str; 3] = ["staging", "intermediate", "base"];
const STAGING_PREFIXES: [&str; 3] = ["stg_", "int_", "base_"];
const MAX_MARTS_NAMED: usize = 3;

type Nodes = BTreeMap<String, Node>;

#[derive(Deserialize)]
struct Manifest {
    nodes: Nodes,
    #[serde(default)]
    sources: Nodes,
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
    /// The project, the folders and the name.
    fqn: Vec<String>,
    description: Value,
    columns: BTreeMap<String, Value>,
    config: Value,
    test_metadata: Value,
    column_name: Option<String>,
    attached_node: Option<String>,
    depends_on: Dependencies,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependencies {
    nodes: Vec<String>,
}

impl Node {
    fn table<'a>(&self, catalog: &'a Catalog) -> Option<&'a TableDef> {
        let name = self.alias.as_ref().or(self.identifier.as_ref()).unwrap_or(&self.name);
        super::table(catalog, self.schema.as_deref(), name)
    }

    fn is_mart(&self) -> bool {
        self.resource_type == "model"
            && !self.fqn.iter().skip(1).any(|folder| STAGING_FOLDERS.contains(&folder.as_str()))
            && !STAGING_PREFIXES.iter().any(|prefix| self.name.starts_with(prefix))
    }

    fn argument(&self, name: &str) -> &Value {
        let arguments = &self.test_metadata["kwargs"];
        arguments.get(name).unwrap_or(&arguments["arguments"][name])
    }
}

/// Returns what it skipped.
pub fn import(manifest: &Value, catalog: &Catalog, notes: &mut TableNotes) -> Result<Vec<String>> {
    let Manifest { mut nodes, sources } = Manifest::deserialize(manifest)?;
    nodes.extend(sources);
    let (marts, mut skipped) = (marts_built_from(&nodes, catalog), Vec::new());
    for (id, node) in nodes.iter().filter(|(_, node)| TABLES.contains(&node.resource_type.as_str())) {
        let Some((table, note)) = node.table(catalog).and_then(|it| Some((it, notes.get_mut(&it.sql_name)?)))
        else {
            skipped.push(format!("{} {}: it is not in the database", node.resource_type, node.name));
            continue;
        };
        note.description = text(&node.description).unwrap_or(note.description.clone());
        let described = |(name, column): (&String, &Value)| {
            Some((table.column(name)?.name.clone(), text(&column["description"])?))
        };
        note.columns.extend(node.columns.iter().filter_map(described));
        note.prefer = marts.get(id.as_str()).cloned().unwrap_or_default();
    }
    for test in nodes.values().filter(|node| node.resource_type == "test") {
        skipped.extend(
            import_test(test, &nodes, catalog, notes).err().map(|why| format!("test {}: {why}", test.name)),
        );
    }
    Ok(skipped)
}

/// For each source and staging model, the marts that it feeds.
fn marts_built_from<'a>(nodes: &'a Nodes, catalog: &Catalog) -> BTreeMap<&'a str, Vec<String>> {
    let mut marts: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (mart, table) in
        nodes.values().filter(|it| it.is_mart()).filter_map(|it| Some((it, it.table(catalog)?)))
    {
        let (mut pending, mut seen) = (mart.depends_on.nodes.iter().collect_vec(), Vec::new());
        while let Some(id) = pending.pop() {
            let Some(node) = nodes.get(id).filter(|node| !node.is_mart() && !seen.contains(&id)) else {
                continue;
            };
            seen.push(id);
            pending.extend(&node.depends_on.nodes);
            let own = marts.entry(id).or_default();
            own.extend((own.len() < MAX_MARTS_NAMED).then(|| table.sql_name.clone()));
        }
    }
    marts
}

fn import_test(
    test: &Node,
    nodes: &Nodes,
    catalog: &Catalog,
    notes: &mut TableNotes,
) -> Result<(), &'static str> {
    const ABSENT: &str = "its table or column is not in the database";
    let kind = test.test_metadata["name"].as_str().unwrap_or_default();
    match kind {
        "unique" | "unique_combination_of_columns" | "accepted_values" | "relationships" => {}
        _ => return Err("only tests of keys and values are imported"),
    }
    // A key is only a way to join, and is checked against the data like any other.
    if kind != "relationships"
        && (text(&test.config["where"]).is_some() || super::word(&test.config["severity"]) == "warn")
    {
        return Err("it may fail, or covers only some rows");
    }
    let mut involved = test.depends_on.nodes.iter().filter_map(|id| nodes.get(id));
    // `to` is like `ref('customers')` or `source('shop', 'customers')`.
    let wanted = test.argument("to").as_str().and_then(|to| to.split(['\'', '"']).skip(1).step_by(2).last());
    let parent = involved.clone().chain(nodes.values()).find(|node| Some(node.name.as_str()) == wanted);
    let attached = test.attached_node.as_ref().and_then(|id| nodes.get(id));
    let tested = attached.or_else(|| involved.find(|node| Some(node.name.as_str()) != wanted)).or(parent);
    let table = tested.and_then(|node| node.table(catalog)).ok_or(ABSENT)?;
    let column = |table: &TableDef, name: Option<String>| {
        name.and_then(|name| Some(table.column(name.trim_matches(['"', '`']))?.name.clone())).ok_or(ABSENT)
    };
    let own = column(table, test.column_name.clone().or(text(test.argument("column_name"))));
    let note = notes.get_mut(&table.sql_name).ok_or(ABSENT)?;
    let fact = match kind {
        "relationships" => {
            let parent = parent.and_then(|node| node.table(catalog)).ok_or(ABSENT)?;
            note.keys.insert(
                own?,
                format!("{}.{}", parent.sql_name, column(parent, text(test.argument("field")))?),
            );
            return Ok(());
        }
        "unique" => FactNote { unique: Words(vec![own?]), ..FactNote::default() },
        "accepted_values" => {
            let values = Words(items(test.argument("values")).filter_map(text).collect());
            FactNote { column: Words(vec![own?]), values, ..FactNote::default() }
        }
        _ => {
            let columns =
                items(test.argument("combination_of_columns")).map(|name| column(table, text(name)));
            FactNote { unique: Words(columns.collect::<Result<_, _>>()?), ..FactNote::default() }
        }
    };
    fact.check().map_err(|_| "it lists no values or columns")?;
    note.facts.retain(|old| *old != fact && (old.values.0.is_empty() || old.column != fact.column));
    note.facts.push(fact);
    Ok(())
}
