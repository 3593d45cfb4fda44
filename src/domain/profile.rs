//! What the rows of a table really hold.
//!
//! Tables are named by `sql_name` and columns by `name`. Every count is of the rows read, which
//! are all of them unless the table is `sampled`. A profile can be some minutes old, so it gives
//! grounds for a probe, not proof.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::sensitivity::Sensitivity;
use super::{Fact, Facts, ForeignKey, Value};

/// Raise this whenever a stored profile would be misread, so that it is made afresh.
pub const PROFILE_FORMAT: u32 = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profiles {
    pub tables: HashMap<String, Arc<TableProfile>>,
    /// The confirmed facts. A table can have facts without having a profile.
    pub facts: Facts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableProfile {
    /// The table's row count. When `sampled`, it is an estimate or a lower bound.
    pub rows: u64,
    pub rows_read: u64,
    /// Whether only a sample was read. If so, the profile cannot show that a value or a duplicate is absent.
    pub sampled: bool,
    pub columns: Vec<ColumnProfile>,
    /// The column that says when each row happened.
    pub dated_by: Option<String>,
    /// Undeclared unique keys of one or two columns. The list is empty when `sampled`.
    pub unique_keys: Vec<Vec<String>>,
    /// Foreign keys: declared, from the corpus, and learnt.
    pub links: Vec<Link>,
    pub repeats: Vec<Repeat>,
    /// How this table's measures compare with those of its parents.
    pub ratios: Vec<Ratio>,
    pub splits: Vec<Split>,
    pub similar_tables: Vec<SimilarTable>,
    pub rivals: Vec<Rivals>,
    /// Paths that led every row to the same parent as one of the table's own keys does.
    pub agreeing_paths: Vec<Vec<ForeignKey>>,
    pub dependences: Vec<Dependence>,
    pub test_rows: Option<TestRows>,
}

/// Rows whose `column` has the `mark` seem to be test data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestRows {
    pub column: String,
    pub mark: TestMark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TestMark {
    Among(Vec<Value>),
    StartsWith(String),
}

impl TestMark {
    pub fn is_on(&self, value: &Value) -> bool {
        match self {
            Self::Among(values) => values.contains(value),
            Self::StartsWith(start) => value.as_text().starts_with(start),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnProfile {
    pub name: String,
    /// The profile of a sensitive column holds counts and nothing else.
    pub sensitivity: Sensitivity,
    pub nulls: u64,
    /// How many rows are not NULL.
    pub present: u64,
    pub distinct: u64,
    /// The most common values, most frequent first. A column with few values has all of them listed.
    pub values: Vec<Counted>,
    /// Whether `values` lists every value in the rows that were read.
    pub all_values: bool,
    /// Suspected sentinels for a missing value: `''`, `n/a`, -1, 9999-12-31. They are left out of `forms`,
    /// `range` and `dates`.
    pub placeholders: Vec<Counted>,
    /// Groups of stored values that differ only in case, accents, spacing or punctuation.
    pub spellings: Vec<Vec<String>>,
    /// How the values are written, most frequent first.
    pub forms: Vec<Form>,
    /// The least and the greatest number, including numbers stored as text.
    pub range: Option<(f64, f64)>,
    pub has_fractions: bool,
    /// The span of the column's dates, in any format, epochs included.
    pub dates: Option<Dates>,
    /// The members of JSON objects, named by path (`plan`, `billing.city`, `tags[]`).
    pub json_keys: Vec<ColumnProfile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counted {
    pub value: Value,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub shape: Shape,
    pub count: u64,
    /// One value in this form. It is empty for JSON and for prose.
    pub example: String,
    pub dates: Option<(NaiveDate, NaiveDate)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    Number,
    /// Text that a cast reads correctly: `1200`, `-12.50`.
    NumberAsText,
    /// Text that a cast misreads. Holds the pattern: `$9,999`, `9,99`, `(9)`, `9 kg`.
    DecoratedNumber(String),
    /// A date or a timestamp. Holds the pattern: `YYYY-MM-DD`, `MM/DD/YYYY hh:mm`,
    /// `YYYY-MM-DDThh:mm:ssZ`, `DD Mon YYYY`, `YYYYMMDD`.
    Date(String),
    /// Time since 1970, in units of which this many make a second.
    Epoch(i64),
    Json,
    /// One word with digits in it. Holds the pattern: `INV-9`, or `*` if there is none.
    Code(String),
    /// Numbers among units and colons. Holds the pattern: `9:9`, `9h 9m`.
    Compound(String),
    Text,
}

impl Shape {
    /// This suffix marks the pattern of a date such as `01/02/2025`, in a column that holds both orders.
    pub const EITHER_ORDER: &str = " (either order)";

    pub fn is_either_order(&self) -> bool {
        matches!(self, Self::Date(pattern) if pattern.contains(Self::EITHER_ORDER))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dates {
    pub first: NaiveDate,
    pub last: NaiveDate,
    /// How many different days occur.
    pub days: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub key: ForeignKey,
    pub source: LinkSource,
    /// How many rows had their key looked up in the parent. NULLs and sentinels are skipped.
    pub checked: u64,
    /// How many of the checked rows have no parent.
    pub orphans: u64,
    /// How many orphans do have a parent once case, spaces, punctuation and leading zeros are ignored.
    pub respelt: u64,
    /// An example of such a key, and how the parent spells it.
    pub respelling: Option<(Value, Value)>,
    /// The keys that are most common among the remaining orphans.
    pub strays: Vec<Counted>,
    /// The share of the parent's rows that have a child here, if both tables were read whole.
    pub parents_used: Option<f64>,
    /// Whether some rows refer to a test row of the parent.
    pub reaches_test_rows: bool,
}

impl Link {
    /// Whether a plain join on the key finds the parent of most rows.
    pub fn holds(&self) -> bool {
        self.orphans * 2 < self.checked
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkSource {
    Declared,
    Corpus,
    Learnt,
}

/// An identifier that several rows share. Its `kind` is a suspicion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    /// The identifier or, where the copies have none, all the columns in which they agree.
    pub columns: Vec<String>,
    pub kind: RepeatKind,
    /// Whether the identifier repeats with different case, spaces or punctuation.
    pub respelt: bool,
    /// How many distinct identifiers the checked rows have.
    pub distinct: u64,
    pub rows: u64,
    /// The columns in which rows that share the identifier differ.
    pub differing: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RepeatKind {
    /// The rows are the same record, stored again.
    Copies,
    /// The rows are versions of one record. The latest has the greatest `order_by`.
    Versions { order_by: String },
    /// The record is repeated within a minute, as by a retry. Only its time differs.
    Echoes,
    /// The rows agree in some columns and differ in others.
    Shared,
}

/// `measure`, summed for each parent or taken row by row, is `factor` times the parent's figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ratio {
    /// The column that is compared, or `None` if the count of rows is.
    pub measure: Option<String>,
    /// A column that multiplies `measure` if `summed`, and otherwise multiplies the parent's figure.
    pub quantity: Option<String>,
    pub summed: bool,
    /// The keys that lead to the parent: one, or two for a grandparent.
    pub path: Vec<ForeignKey>,
    pub parent: String,
    pub parent_column: String,
    /// The factor is 100 for cents against dollars, and negative where the signs are opposed.
    pub factor: f64,
    pub matching: u64,
    pub compared: u64,
    /// The parent's figure is a stale total: it leaves out rows after this day.
    pub stale_after: Option<NaiveDate>,
    /// Whether units are mixed, so that another ratio gives the factor of other rows.
    pub is_mixed: bool,
    /// Where units are mixed, this picks out the rows that have this factor.
    pub when: Option<Condition>,
}

/// Picks out some rows of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub table: String,
    pub column: String,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Test {
    Among(Vec<Value>),
    NotAmong(Vec<Value>),
    Before(NaiveDate),
    Since(NaiveDate),
}

/// A column has a trait in the rows that a condition picks out, and hardly ever in others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependence {
    pub column: String,
    pub what: Trait,
    pub when: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trait {
    Filled,
    Negative,
    /// Its dates put the day before the month.
    DayFirst,
}

/// A measure whose size depends on another column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub measure: String,
    pub by: String,
    pub kind: SplitKind,
    pub medians: Vec<(Value, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SplitKind {
    /// `by` names a unit or a currency, so a sum across its values means nothing.
    Unit,
    /// The measure has two sizes far apart, which may or may not be different units.
    Size,
    /// The measure is a rating on several scales. `medians` holds the top of each.
    Scale,
    /// The size jumps at this value of the date `by`. `medians` holds the sizes before and after.
    Since(NaiveDate),
}

/// A table with similar columns, which shares rows with this one or takes over from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SimilarTable {
    pub table: String,
    /// How many rows of this table were looked for in the other. `also_there` counts those found.
    pub checked: u64,
    pub also_there: u64,
    /// The columns of this table in which those rows match.
    pub on: Vec<String>,
}

/// Join paths from this table to `target` that end at different rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rivals {
    pub target: String,
    pub paths: Vec<JoinPath>,
    pub compared: u64,
    pub disagreeing: u64,
    /// The column that each path's `totals` add up, or `None` if they count rows.
    pub measure: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JoinPath {
    pub keys: Vec<ForeignKey>,
    /// The total along this path for each of the target's first few keys.
    pub totals: Vec<(Value, f64)>,
}

impl Profiles {
    pub fn facts(&self, table: &str) -> &[Fact] {
        self.facts.get(table).map_or(&[], Vec::as_slice)
    }

    /// The confirmed facts that say what the values of a column mean.
    pub fn facts_of<'a>(&'a self, table: &str, column: &'a str) -> impl Iterator<Item = &'a Fact> + use<'a> {
        self.facts(table).iter().filter(move |fact| fact.describes(column))
    }

    pub fn table(&self, sql_name: &str) -> Option<&TableProfile> {
        self.tables.get(sql_name).map(Arc::as_ref)
    }

    pub fn column(&self, table: &str, column: &str) -> Option<&ColumnProfile> {
        self.table(table)?.column(column)
    }

    /// The last day of a table that was filled steadily and then stopped, while others went on.
    pub fn stopped(&self, table: &str) -> Option<NaiveDate> {
        let own = self.table(table)?.dates().filter(|dates| dates.days >= 20)?;
        let mut ends: Vec<NaiveDate> =
            self.tables.values().filter_map(|other| Some(other.dates()?.last)).collect();
        ends.sort_unstable();
        // The upper quartile is used, as the very latest date may belong to a table of future plans.
        let others_end = ends[ends.len() * 3 / 4];
        let usual_silence = (own.last - own.first).num_days() / own.days as i64;
        ((others_end - own.last).num_days() > 45.max(12 * usual_silence)).then_some(own.last)
    }

    /// The child table and the comparison that show a column to be a stale total.
    pub fn stale_total(&self, table: &str, column: &str) -> Option<(&str, &Ratio)> {
        let ratios = self
            .tables
            .iter()
            .flat_map(|(child, profile)| profile.ratios.iter().map(move |ratio| (child.as_str(), ratio)));
        ratios
            .filter(|(_, ratio)| {
                ratio.stale_after.is_some() && ratio.parent == table && ratio.parent_column == column
            })
            .max_by_key(|(child, ratio)| (ratio.factor == 1.0, ratio.matching, *child))
    }
}

impl TableProfile {
    pub fn column(&self, name: &str) -> Option<&ColumnProfile> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }

    /// The days that the table covers.
    pub fn dates(&self) -> Option<&Dates> {
        self.column(self.dated_by.as_deref()?)?.dates.as_ref()
    }
}

impl ColumnProfile {
    pub fn null_share(&self) -> f64 {
        self.nulls as f64 / (self.nulls + self.present).max(1) as f64
    }
}
