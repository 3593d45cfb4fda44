//! Reading a chart: the short form, as one line or as JSON, and telling it from the long form.

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::{ChartError, invalid, text};
use crate::domain::{ChartChoice, Table};
use crate::say;

const MAX_FORM_LENGTH: usize = 32 * 1024;
const MAX_BINS: u64 = 200;

pub enum Form<'a> {
    Short(Box<Short>),
    Long(&'a Map<String, Json>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Bar,
    Line,
    Area,
    Scatter,
    Pie,
    Funnel,
    Waterfall,
    Treemap,
    Histogram,
    Box,
    Heatmap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stack {
    Off,
    Values,
    Percent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Ascending,
    Descending,
    Label,
}

/// The short form of a chart. A field that is `None` is chosen from the shape of the result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Short {
    pub kind: Kind,
    pub x: Option<String>,
    pub y: Vec<String>,
    pub z: Option<String>,
    pub color: Option<String>,
    pub facet: Option<String>,
    pub title: Option<String>,
    pub stack: Option<Stack>,
    pub sort: Option<Sort>,
    pub horizontal: Option<bool>,
    pub log_x: bool,
    pub log_y: bool,
    pub bins: Option<u64>,
}

impl Kind {
    const NAMES: [(Self, &str); 11] = [
        (Self::Bar, "bar"),
        (Self::Line, "line"),
        (Self::Area, "area"),
        (Self::Scatter, "scatter"),
        (Self::Pie, "pie"),
        (Self::Funnel, "funnel"),
        (Self::Waterfall, "waterfall"),
        (Self::Treemap, "treemap"),
        (Self::Histogram, "histogram"),
        (Self::Box, "box"),
        (Self::Heatmap, "heatmap"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    fn named(name: &str) -> Result<Self, ChartError> {
        let name = name.trim().to_lowercase();
        let usual = match name.as_str() {
            "column" | "bars" => "bar",
            "donut" | "doughnut" => "pie",
            "boxplot" => "box",
            other => other,
        };
        match Self::NAMES.iter().find(|(_, known)| *known == usual) {
            Some((kind, _)) => Ok(*kind),
            None => invalid(format!(
                "There is no chart type \"{}\". The types are {}.",
                text::clean(&name),
                Self::NAMES.iter().map(|(_, name)| name).join(", ")
            )),
        }
    }
}

impl<'a> Form<'a> {
    pub fn read(spec: &'a Json) -> Result<Self, ChartError> {
        check_length(&spec.to_string())?;
        let short = match spec {
            Json::Object(figure) if figure.contains_key("data") => return Ok(Self::Long(figure)),
            Json::Object(fields) => Short::from_fields(fields),
            Json::String(line) => Short::from_fields(&fields_of_line(line)),
            _ => invalid(
                "A chart is a JSON object, such as {\"type\": \"bar\", \"x\": \"genre\", \"y\": \"revenue\"}.",
            ),
        };
        Ok(Self::Short(Box::new(short?)))
    }
}

impl Short {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    fn from_fields(fields: &Map<String, Json>) -> Result<Self, ChartError> {
        let Some(kind) = fields.get("type").and_then(Json::as_str) else {
            return invalid("A chart needs a \"type\", or \"data\" if it is a whole Plotly figure.");
        };
        let mut short = Self::of(Kind::named(kind)?);
        for (option, value) in fields.iter().filter(|(_, value)| !value.is_null() && *value != "") {
            short.set(&option.to_lowercase(), value)?;
        }
        Ok(short)
    }

    fn set(&mut self, option: &str, value: &Json) -> Result<(), ChartError> {
        let word = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
        let takes = |what: &str| ChartError::Invalid(format!("The chart's \"{option}\" must be {what}."));
        let column = |value: &Json| {
            value.as_str().map(str::to_owned).ok_or_else(|| takes("a column's name, never typed-in values"))
        };
        let switch = || match word.as_str() {
            "true" | "yes" => Ok(true),
            "false" | "no" => Ok(false),
            _ => Err(takes("true or false")),
        };
        match (option, word.as_str()) {
            ("type", _) => {}
            ("x", _) => self.x = Some(column(value)?),
            ("y", _) => {
                let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                self.y = names.iter().map(column).try_collect()?;
            }
            ("z", _) => self.z = Some(column(value)?),
            ("color" | "colour", _) => self.color = Some(column(value)?),
            ("facet", _) => self.facet = Some(column(value)?),
            ("title", _) => self.title = Some(value.as_str().ok_or_else(|| takes("text"))?.to_owned()),
            ("stack" | "stacked", "percent") => self.stack = Some(Stack::Percent),
            ("stack" | "stacked", _) => {
                let stacked = switch().map_err(|_| takes("true, false or percent"))?;
                self.stack = Some(if stacked { Stack::Values } else { Stack::Off });
            }
            ("sort", "asc" | "ascending") => self.sort = Some(Sort::Ascending),
            ("sort", "desc" | "descending" | "true") => self.sort = Some(Sort::Descending),
            ("sort", "label" | "x") => self.sort = Some(Sort::Label),
            ("sort", "none" | "false") => self.sort = None,
            ("sort", _) => return Err(takes("asc, desc or label")),
            ("horizontal", _) => self.horizontal = Some(switch()?),
            ("vertical", _) => self.horizontal = Some(!switch()?),
            ("log_x", _) => self.log_x = switch()?,
            ("log_y" | "log", _) => self.log_y = switch()?,
            ("bins", _) => {
                let bins = word.parse().ok().filter(|bins| (1..=MAX_BINS).contains(bins));
                self.bins = Some(bins.ok_or_else(|| takes(&format!("a number from 1 to {MAX_BINS}")))?);
            }
            _ => {
                return invalid(format!(
                    "A chart has no option \"{}\". The options are x, y, z, color, facet, title, stack, sort, \
                     horizontal, log_x, log_y and bins.",
                    text::clean(option)
                ));
            }
        }
        Ok(())
    }

    pub fn to_json(&self) -> Json {
        let mut spec = json!({
            "type": self.kind.name(),
            "x": self.x,
            "y": if self.y.len() > 1 { json!(self.y) } else { json!(self.y.first()) },
            "z": self.z,
            "color": self.color,
            "facet": self.facet,
            "title": self.title,
            "stack": self.stack.map(|stack| match stack {
                Stack::Percent => json!("percent"),
                _ => json!(stack == Stack::Values),
            }),
            "sort": self.sort.map(|sort| match sort {
                Sort::Ascending => "asc",
                Sort::Descending => "desc",
                Sort::Label => "label",
            }),
            "horizontal": self.horizontal,
            "log_x": self.log_x.then_some(true),
            "log_y": self.log_y.then_some(true),
            "bins": self.bins,
        });
        if let Some(fields) = spec.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        spec
    }
}

/// The name of a kind of chart in the asker's language.
pub fn kind_in_words(kind: &str) -> String {
    let index = Kind::NAMES.iter().position(|(_, name)| *name == kind);
    index
        .and_then(|index| say!("chart-kinds").split(", ").nth(index).map(str::to_owned))
        .unwrap_or_else(|| kind.into())
}

/// Reads `auto`, `none`, a line such as `bar x=genre y=revenue stack`, or JSON in either form.
pub fn parse(text: &str) -> Result<ChartChoice, ChartError> {
    check_length(text)?;
    let text = text.trim_start_matches('\u{feff}').trim().trim_matches('`');
    let spec = if text.starts_with(['{', '[', '"']) {
        serde_json::from_str(text)
            .or_else(|error| invalid(format!("The chart is not valid JSON: {error}.")))?
    } else {
        Json::from(text)
    };
    match spec.get("type").unwrap_or(&spec).as_str().map(str::to_lowercase).as_deref() {
        Some("" | "auto") => Ok(ChartChoice::Auto),
        Some("none") => Ok(ChartChoice::None),
        _ => Ok(ChartChoice::Spec(match Form::read(&spec)? {
            Form::Short(short) => short.to_json(),
            Form::Long(_) => spec,
        })),
    }
}

fn check_length(form: &str) -> Result<(), ChartError> {
    if form.len() > MAX_FORM_LENGTH {
        return invalid(format!(
            "The chart is longer than {} KB. It should name columns, not hold data.",
            MAX_FORM_LENGTH / 1024
        ));
    }
    Ok(())
}

fn fields_of_line(line: &str) -> Map<String, Json> {
    let mut words = split_outside_quotes(line.trim(), char::is_whitespace).into_iter();
    let mut fields = Map::from_iter([("type".to_owned(), words.next().unwrap_or_default().into())]);
    for word in words {
        let (option, value) = match word.split_once('=') {
            Some((option @ ("y" | "Y"), names)) => (
                option,
                split_outside_quotes(names, |letter| letter == ',').into_iter().map(unquoted).collect(),
            ),
            Some((option, value)) => (option, unquoted(value)),
            None => (word, true.into()),
        };
        fields.insert(option.to_owned(), value);
    }
    fields
}

/// Splits outside quotes. A separator that follows a comma does not split, so `y=a, b` stays whole.
fn split_outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut quote = None;
    let mut previous = ' ';
    let splits = |letter: char| {
        let splits = quote.is_none() && previous != ',' && is_separator(letter);
        if quote == Some(letter) {
            quote = None;
        } else if quote.is_none() && "\"'".contains(letter) && "=, ".contains(previous) {
            quote = Some(letter);
        }
        previous = letter;
        splits
    };
    text.split(splits).filter(|piece| !piece.is_empty()).collect()
}

fn unquoted(text: &str) -> Json {
    let text = text.trim();
    let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inside.unwrap_or(text).into()
}

/// The column that a form names, with or without the long form's `$`.
pub fn column(table: &Table, name: &str) -> Result<usize, ChartError> {
    let bare = name.strip_prefix('$').unwrap_or(name);
    if let Some(index) = table.column_index(name).or_else(|| table.column_index(bare)) {
        return Ok(index);
    }
    let names = || table.columns.iter().map(|column| column.name.as_str());
    let shown = text::clean(bare);
    if names().any(|other| other.to_lowercase() == bare.to_lowercase()) {
        return invalid(format!(
            "Several columns are named \"{shown}\", so the chart cannot tell them apart."
        ));
    }
    Err(ChartError::NoSuchColumn { name: shown, columns: text::clean(&names().join(", ")) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(text: &str) -> Json {
        match parse(text).unwrap() {
            ChartChoice::Spec(spec) => spec,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_line_and_json_give_the_same_form() {
        let form = json!({"type": "bar", "x": "Sales rep", "y": ["paid", "due"], "title": "Who's ahead", "stack": true});
        assert_eq!(spec(r#"Bar x="Sales rep" y=paid, due stack title="Who's ahead""#), form);
        assert_eq!(spec(&form.to_string()), form);
        assert_eq!(spec(" pie\r\n"), json!({"type": "pie"}));
    }

    #[test]
    fn auto_and_none_are_choices() {
        assert_eq!(parse(""), Ok(ChartChoice::Auto));
        assert_eq!(parse("\"Auto\""), Ok(ChartChoice::Auto));
        assert_eq!(parse("None"), Ok(ChartChoice::None));
    }

    #[test]
    fn a_mistake_is_named() {
        for (form, named) in [
            ("radar x=a", "\"radar\""),
            ("bar wobble=3", "\"wobble\""),
            ("bar sort=up", "asc, desc or label"),
            ("histogram bins=0", "1 to 200"),
            (r#"{"type": "bar", "y": [1, 2]}"#, "typed-in"),
            (r#"{"type": "bar""#, "not valid JSON"),
            (&"x".repeat(40_000), "32 KB"),
        ] {
            let message = parse(form).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }

    #[test]
    fn every_kind_reads_back_from_its_name() {
        for (kind, _) in Kind::NAMES {
            assert_eq!(Kind::named(kind.name()), Ok(kind));
        }
    }
}
