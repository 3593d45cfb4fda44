//! dbt's metrics as definitions. One that cannot be compiled stays, with the reason, so that it is declined
//! by name and never improvised.

use std::collections::HashMap;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use super::semantic_models::{SemanticModel, expression, grain};
use super::{Imported, items, text, word};
use crate::domain::Dialect;
use crate::metrics::{Definition, Take, TimeUnit, without_templates};

type Reason = String;

struct Importer<'a> {
    models: &'a [SemanticModel<'a>],
    dialect: Dialect,
    /// The hidden metrics that the one being read needs as inputs.
    inputs: Vec<Definition>,
}

pub fn import(manifest: &Value, models: &[SemanticModel], dialect: Dialect, imported: &mut Imported) {
    for metric in items(&manifest["metrics"]) {
        let (id, mut importer) = (word(&metric["name"]), Importer { models, dialect, inputs: Vec::new() });
        let named = Definition {
            label: text(&metric["label"]).filter(|label| *label != id),
            description: text(&metric["description"]),
            hidden: metric["type_params"]["is_private"] == true,
            id,
            ..Definition::default()
        };
        let read = importer.read(metric, named.clone());
        let check = |it: Definition| {
            importer.inputs.iter().chain([&it]).try_for_each(Definition::check)?;
            Ok(it)
        };
        match read.and_then(check) {
            Ok(definition) => imported.definitions.extend([definition].into_iter().chain(importer.inputs)),
            Err(why) => {
                imported.skipped.push(format!("metric {}: {why}", named.id));
                imported.definitions.push(Definition { unsupported: Some(why), ..named });
            }
        }
    }
}

impl Importer<'_> {
    fn read(&mut self, metric: &Value, mut named: Definition) -> Result<Definition, Reason> {
        let parameters = &metric["type_params"];
        let meta = &metric["config"]["meta"];
        (named.unit, named.aliases) =
            (text(&meta["unit"]), items(&meta["synonyms"]).filter_map(text).collect());
        named.default_grain = word(&metric["time_granularity"]).parse().ok();
        named.condition = condition(&[&metric["filter"]]);
        let id = named.id.clone();
        let formula = match word(&metric["type"]).as_str() {
            "simple" => {
                named.condition = condition(&[&metric["filter"], &parameters["measure"]["filter"]]);
                return self.simple(parameters, named);
            }
            "ratio" => {
                let top = self.input(&format!("{id}__numerator"), &parameters["numerator"])?;
                format!("{top} / {}", self.input(&format!("{id}__denominator"), &parameters["denominator"])?)
            }
            "derived" => {
                let mut ids = HashMap::new();
                for input in items(&parameters["metrics"]) {
                    let alias =
                        text(&input["alias"]).or(text(&input["name"])).unwrap_or_default().to_lowercase();
                    ids.insert(alias.clone(), self.input(&format!("{id}__{alias}"), input)?);
                }
                let rename =
                    |name: &Captures| ids.get(&name[0].to_lowercase()).cloned().unwrap_or(name[0].into());
                let words = Regex::new(r"'[^']*'|\w+").expect("the pattern is valid");
                words
                    .replace_all(&text(&parameters["expr"]).ok_or("it has no expression")?, rename)
                    .into_owned()
            }
            "cumulative" => self.cumulative(parameters, &mut named)?,
            other => return Err(format!("{other} metrics are not compiled")),
        };
        Ok(Definition { formula: Some(formula), ..named })
    }

    /// Sets the window of `named`, and returns the id of what it accumulates.
    fn cumulative(&mut self, parameters: &Value, named: &mut Definition) -> Result<String, Reason> {
        let own = &parameters["cumulative_type_params"];
        let either = |key: &str| if own[key].is_null() { &parameters[key] } else { &own[key] };
        let to_date = text(either("grain_to_date")).map(|unit| format!("{} to date", unit.to_lowercase()));
        named.cumulative = Some(length(either("window"))?.or(to_date).unwrap_or("all time".into()));
        named.take = Some(serde_json::from_value(word(&own["period_agg"]).into()).unwrap_or(Take::First));
        let id = format!("{}__input", named.id);
        if parameters["measure"].is_null() {
            return self.input(&id, &own["metric"]);
        }
        let condition = condition(&[&parameters["measure"]["filter"]]);
        let input = Definition { id: id.clone(), condition, hidden: true, ..Definition::default() };
        self.inputs.push(self.simple(parameters, input)?);
        Ok(id)
    }

    /// The id of the input metric, or that of a hidden one with the input's filter and offset.
    fn input(&mut self, id: &str, input: &Value) -> Result<String, Reason> {
        let to_start =
            text(&input["offset_to_grain"]).map(|unit| format!("start of {}", unit.to_lowercase()));
        let (offset, condition) =
            (length(&input["offset_window"])?.or(to_start), condition(&[&input["filter"]]));
        if offset.is_none() && condition.is_none() {
            return Ok(word(&input["name"]));
        }
        let formula = Some(word(&input["name"]));
        self.inputs.push(Definition {
            id: id.into(),
            formula,
            offset,
            condition,
            hidden: true,
            ..Definition::default()
        });
        Ok(id.into())
    }

    /// An older manifest names a measure, and a newer one holds the same keys in the metric.
    fn simple(&self, parameters: &Value, named: Definition) -> Result<Definition, Reason> {
        let (input, own) = (&parameters["measure"], &parameters["metric_aggregation_params"]);
        let measured = self
            .models
            .iter()
            .find_map(|model| Some((model, model.find("measures", &word(&input["name"]))?)));
        let (model, measure, sql) = match measured {
            Some((model, measure)) => (model, measure, expression(measure)),
            None => {
                let model =
                    self.models.iter().find(|it| word(&it.json["name"]) == word(&own["semantic_model"]));
                let sql = text(&parameters["expr"]).or(text(&own["expr"])).unwrap_or(named.id.clone());
                (model.ok_or("its measure is not in the manifest")?, own, sql)
            }
        };
        let time = text(&measure["agg_time_dimension"])
            .unwrap_or(word(&model.json["defaults"]["agg_time_dimension"]));
        let time = model.find("dimensions", &time.to_lowercase());
        let balance = &measure["non_additive_dimension"];
        let defined = |list, name: &Value| {
            model.find(list, &word(name)).map(expression).ok_or("its balance names an unknown column")
        };
        let fill = [input, parameters].into_iter().find_map(|it| it["fill_nulls_with"].as_i64());
        Ok(Definition {
            table: Some(model.table.ok_or("its table is not in the database")?.sql_name.clone()),
            value: Some(self.aggregate(measure, &sql)?),
            time: time.map(expression),
            grain: time.and_then(grain),
            balance: balance
                .is_object()
                .then(|| if word(&balance["window_choice"]) == "max" { Take::Last } else { Take::First }),
            as_of: balance.is_object().then(|| defined("dimensions", &balance["name"])).transpose()?,
            per: items(&balance["window_groupings"]).map(|name| defined("entities", name)).try_collect()?,
            every_period: [input, parameters].iter().any(|it| it["join_to_timespine"] == true),
            fill,
            ..named
        })
    }

    fn aggregate(&self, measure: &Value, sql: &str) -> Result<String, Reason> {
        let parameters = &measure["agg_params"];
        Ok(match word(&measure["agg"]).as_str() {
            name @ ("sum" | "min" | "max" | "count") => format!("{}({sql})", name.to_uppercase()),
            "average" => format!("AVG({sql})"),
            "count_distinct" => format!("COUNT(DISTINCT {sql})"),
            "sum_boolean" => format!("SUM(CASE WHEN {sql} THEN 1 ELSE 0 END)"),
            "median" | "percentile" if parameters["use_approximate_percentile"] == true => {
                return Err("an approximate percentile would not match dbt's".into());
            }
            "median" | "percentile" if self.dialect.has_percentiles => {
                let kind = if parameters["use_discrete_percentile"] == true { "DISC" } else { "CONT" };
                let share = parameters["percentile"].as_f64().unwrap_or(0.5);
                format!("PERCENTILE_{kind}({share}) WITHIN GROUP (ORDER BY {sql})")
            }
            other => return Err(format!("{} has no exact {other}", self.dialect.name())),
        })
    }
}

/// All the filters as one condition.
fn condition(filters: &[&Value]) -> Option<String> {
    // The oldest manifests have one filter, not a list.
    let each = filters.iter().flat_map(|filter| items(&filter["where_filters"]).chain([*filter]));
    let parts =
        each.filter_map(|it| text(&it["where_sql_template"])).map(|it| without_templates(&it).into_owned());
    match &parts.unique().collect_vec()[..] {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(
            several
                .iter()
                .map(|part| if part.contains("--") { format!("({part}\n)") } else { format!("({part})") })
                .join(" AND "),
        ),
    }
}

fn length(window: &Value) -> Result<Option<String>, Reason> {
    let unit = word(&window["granularity"]);
    match text(&window["count"]) {
        Some(count) if unit.parse::<TimeUnit>().is_ok() && !unit.starts_with("fiscal") => {
            Ok(Some(format!("{count} {unit}")))
        }
        Some(_) => Err(format!("it moves by the custom period {unit}")),
        None => Ok(None),
    }
}
