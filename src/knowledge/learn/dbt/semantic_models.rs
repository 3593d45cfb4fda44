//! The entities, dimensions and time spines of dbt's semantic models.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Imported, TableNotes, items, text, word};
use crate::domain::{Catalog, TableDef};
use crate::metrics::{Definition, TimeUnit};

pub struct SemanticModel<'a> {
    pub json: &'a Value,
    /// `None` if it is not in the database.
    pub table: Option<&'a TableDef>,
}

impl SemanticModel<'_> {
    /// The entry of `list`, such as `measures`, with this name.
    pub fn find(&self, list: &str, name: &str) -> Option<&Value> {
        items(&self.json[list]).find(|entry| word(&entry["name"]) == name)
    }
}

/// The SQL of an entity, a dimension or a measure.
pub fn expression(entry: &Value) -> String {
    text(&entry["expr"]).or(text(&entry["name"])).unwrap_or_default()
}

/// Times are told apart down to the millisecond.
pub fn grain(dimension: &Value) -> Option<TimeUnit> {
    let name = text(&dimension["type_params"]["time_granularity"])?;
    Some(name.parse().unwrap_or(TimeUnit::Millisecond))
}

fn table_of<'a>(node: &Value, catalog: &'a Catalog) -> Option<&'a TableDef> {
    let relation = &node["node_relation"];
    super::table(catalog, relation["schema_name"].as_str(), relation["alias"].as_str()?)
}

pub fn import<'a>(
    manifest: &'a Value,
    catalog: &'a Catalog,
    notes: &mut TableNotes,
    imported: &mut Imported,
) -> Vec<SemanticModel<'a>> {
    let models = items(&manifest["semantic_models"])
        .map(|json| SemanticModel { json, table: table_of(json, catalog) });
    let (models, mut entities): (Vec<_>, BTreeMap<String, Definition>) = (models.collect(), BTreeMap::new());
    for SemanticModel { json, table } in &models {
        let name = word(&json["name"]);
        let Some(table) = table.map(|table| &table.sql_name) else {
            imported.skipped.push(format!("semantic model {name}: its table is not in the database"));
            continue;
        };
        if let Some(note) = notes.get_mut(table).filter(|note| note.description.is_empty()) {
            note.description = text(&json["description"]).filter(|it| *it != name).unwrap_or_default();
        }
        // Such a table has a row for each version of a thing, so a plain join would repeat rows.
        let has_versions =
            items(&json["dimensions"]).any(|it| !it["type_params"]["validity_params"].is_null());
        if has_versions {
            imported.skipped.push(format!("joins to the semantic model {name}: it has validity windows"));
        }
        let mut primary = word(&json["primary_entity"]);
        if !primary.is_empty() {
            entities.entry(primary.clone()).or_default().identifies.insert(table.clone(), String::new());
        }
        for entity in items(&json["entities"]) {
            let (kind, own) = (word(&entity["type"]), entities.entry(word(&entity["name"])).or_default());
            if kind != "foreign" && (kind == "primary" || primary.is_empty()) {
                primary = word(&entity["name"]);
            }
            let is_one = matches!(kind.as_str(), "primary" | "unique") && !has_versions;
            let holders = if is_one { &mut own.identifies } else { &mut own.referenced_by };
            holders.insert(table.clone(), expression(entity));
        }
        for dimension in items(&json["dimensions"]) {
            let own = word(&dimension["name"]);
            let is_taken = |id: &String| imported.definitions.iter().any(|known| known.id == *id);
            let id = Some(format!("{primary}__{own}")).filter(|id| !primary.is_empty() && !is_taken(id));
            imported.definitions.push(Definition {
                id: id.unwrap_or_else(|| format!("{name}_model__{own}")),
                label: text(&dimension["label"]),
                description: text(&dimension["description"]),
                table: Some(table.clone()),
                dimension: Some(expression(dimension)),
                grain: grain(dimension),
                partition: dimension["is_partition"] == true,
                ..Definition::default()
            });
        }
    }
    imported.definitions.extend(entities.into_iter().map(|(id, entity)| Definition { id, ..entity }));
    import_spines(&manifest["project_configuration"], catalog, imported);
    models
}

fn import_spines(project: &Value, catalog: &Catalog, imported: &mut Imported) {
    let current = items(&project["time_spines"]).map(|spine| {
        let periods = items(&spine["custom_granularities"]).map(|period| {
            let name = word(&period["name"]);
            (name.clone(), text(&period["column_name"]).unwrap_or(name))
        });
        let column = &spine["primary_column"];
        (
            table_of(spine, catalog),
            text(&column["name"]),
            word(&column["time_granularity"]),
            periods.collect(),
        )
    });
    let older = items(&project["time_spine_table_configurations"])
        .filter(|_| items(&project["time_spines"]).count() == 0);
    let older = older.map(|spine| {
        let location = word(&spine["location"]).replace(['"', '`'], "");
        let mut parts = location.rsplit('.');
        let table = parts.next().and_then(|name| super::table(catalog, parts.next(), name));
        (table, text(&spine["column_name"]), word(&spine["grain"]), BTreeMap::new())
    });
    for (table, spine, unit, periods) in current.chain(older) {
        match (table, unit.parse()) {
            (Some(table), Ok(grain)) => imported.definitions.push(Definition {
                id: format!("each_{unit}"),
                table: Some(table.sql_name.clone()),
                grain: Some(grain),
                spine,
                periods,
                ..Definition::default()
            }),
            (None, _) => {
                imported.skipped.push(format!("time spine by the {unit}: it is not in the database"))
            }
            (_, Err(())) => {
                imported.skipped.push(format!("time spine by the {unit}: the least is a millisecond"))
            }
        }
    }
}
