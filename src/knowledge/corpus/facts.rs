//! The `facts` of a table in `tables.yaml`, as people write them.

use itertools::Itertools;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::domain::{Catalog, Fact, TableDef, Value, among};
use crate::sql::resolve::resolve;

/// Units for which `divide_by: 100` goes without saying.
const HUNDREDTHS: &str = "cent cents pence";
const FORMS: &str = "a fact is one of: `column` with `missing`, `values`, `unit`, `unit_column` or `time_zone`; \
    `unique`; `one_row_per`, perhaps with `latest`; `exclude`, perhaps with `cascade`; `snapshot`, perhaps with `column`";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FactNote {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    #[serde(alias = "columns", skip_serializing_if = "Words::is_empty")]
    pub column: Words,
    #[serde(skip_serializing_if = "Words::is_empty")]
    pub missing: Words,
    #[serde(skip_serializing_if = "Words::is_empty")]
    pub values: Words,
    #[serde(skip_serializing_if = "Words::is_empty")]
    pub unique: Words,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divide_by: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit_column: Option<String>,
    #[serde(alias = "timezone", skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    #[serde(skip_serializing_if = "Words::is_empty")]
    pub one_row_per: Words,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cascade: bool,
    pub status: Status,
    /// The evidence is for people only. It never reaches the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Confirmed,
    Unconfirmed,
    Dismissed,
}

impl FactNote {
    /// Whether the keys make up one of the forms. The error is for the person who wrote them.
    pub fn check(&self) -> Result<(), String> {
        self.read(&|name| Ok(name.to_owned()), &|_, text| text.into()).map(drop)
    }

    /// Resolves the note to one fact for each column. The error names what the database lacks.
    pub fn facts(&self, table: &TableDef, catalog: &Catalog) -> Result<Vec<Fact>, String> {
        let column = |name: &str| {
            let found = table.column(name).map(|column| column.name.clone());
            found.ok_or_else(|| format!("{}.{name}", table.sql_name))
        };
        let value = |column: &str, text: &str| {
            let is_number = table.column(column).is_some_and(|column| column.kind.is_number());
            text.parse().ok().filter(|_| is_number).map_or_else(|| text.into(), Value::float)
        };
        let mut facts = self.read(&column, &value)?;
        if let [Fact::Exclude { condition, reads, .. }] = &mut facts[..] {
            let unreadable = format!("{}: exclude {condition}", table.sql_name);
            let query = resolve(&format!("SELECT 1 FROM {} WHERE {condition}", table.sql_name), catalog);
            let query = query.ok().filter(|query| query.unresolved.is_empty()).ok_or(&unreadable)?;
            *condition = query.text(query[query.top()].filter.ok_or(&unreadable)?).to_owned();
            let read = query.exprs().flat_map(|expr| query.base_columns(expr));
            *reads = read.map(|it| (it.table.sql_name.clone(), it.column.name.clone())).unique().collect();
        }
        Ok(facts)
    }

    fn read(
        &self,
        name: &dyn Fn(&str) -> Result<String, String>,
        value: &dyn Fn(&str, &str) -> Value,
    ) -> Result<Vec<Fact>, String> {
        let names = |words: &Words| words.0.iter().map(|word| name(word)).collect::<Result<Vec<_>, _>>();
        let (columns, mut facts) = (names(&self.column)?, Vec::new());
        for column in &columns {
            if !self.missing.is_empty() {
                let values = self.missing.0.iter().map(|text| value(column, text)).collect();
                facts.push(Fact::StandIns { column: column.clone(), values });
            }
            if !self.values.is_empty() {
                let values = self.values.0.iter().map(|text| value(column, text)).collect();
                facts.push(Fact::Values { column: column.clone(), values });
            }
            if let Some(unit) = &self.unit {
                let usual = among(HUNDREDTHS, &unit.to_lowercase()).then_some(100);
                let divisor = self.divide_by.or(usual).filter(|divisor| *divisor > 1);
                facts.push(Fact::Unit { column: column.clone(), unit: unit.clone(), divisor });
            }
            if let Some(by) = &self.unit_column {
                facts.push(Fact::UnitColumn { column: column.clone(), by: name(by)? });
            }
            if let Some(zone) = &self.time_zone {
                let unknown = |_| format!("`{zone}` is not a time zone such as UTC or Europe/Berlin");
                facts.push(Fact::TimeZone { column: column.clone(), zone: zone.parse().map_err(unknown)? });
            }
        }
        let is_of_columns = !self.missing.is_empty()
            || !self.values.is_empty()
            || [&self.unit, &self.unit_column, &self.time_zone].iter().any(|key| key.is_some());
        let has_key = !self.one_row_per.is_empty();
        let is_whole =
            (self.latest.is_none() || has_key) && (self.divide_by.is_none() || self.unit.is_some());
        match (is_of_columns, has_key, &self.exclude, &self.snapshot) {
            (_, _, None, _) if self.cascade => Err("`cascade` needs `exclude`".into()),
            _ if !is_whole => Err("`latest` needs `one_row_per`, and `divide_by` needs `unit`".into()),
            (false, false, None, None) if !self.unique.is_empty() && columns.is_empty() => {
                Ok(vec![Fact::Unique { key: names(&self.unique)? }])
            }
            _ if !self.unique.is_empty() => Err(FORMS.into()),
            (true, false, None, None) if !columns.is_empty() => Ok(facts),
            (false, true, None, None) if columns.is_empty() => {
                let latest = self.latest.as_deref().map(name).transpose()?;
                Ok(vec![Fact::OneRowPer { key: names(&self.one_row_per)?, latest }])
            }
            (false, false, Some(condition), None) if columns.is_empty() && !condition.trim().is_empty() => {
                Ok(vec![Fact::Exclude {
                    condition: condition.clone(),
                    reads: Vec::new(),
                    cascade: self.cascade,
                }])
            }
            (false, false, None, Some(date)) => {
                Ok(vec![Fact::Snapshot { date: name(date)?, measures: columns }])
            }
            _ => Err(FORMS.into()),
        }
    }
}

/// A list of names or values, as they were typed. One alone needs no brackets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words(pub Vec<String>);

impl Words {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for Words {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let plain = |word: &String| {
            let number = word.parse().ok().filter(|number: &i64| number.to_string() == *word);
            number.map_or_else(|| Value::Text(word.clone()), Value::Int)
        };
        match &self.0[..] {
            [only] => plain(only).serialize(serializer),
            words => serializer.collect_seq(words.iter().map(plain)),
        }
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Words {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a text, a number or a list such as `[a, b]`")
    }

    fn visit_str<E>(self, word: &str) -> Result<Self, E> {
        Ok(Self(vec![word.to_owned()]))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self(vec![number.to_string()]))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(vec![number.to_string()]))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        Ok(Self(vec![number.to_string()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut words: A) -> Result<Self, A::Error> {
        while let Some(word) = words.next_element()? {
            self.0.push(word);
        }
        Ok(self)
    }
}
