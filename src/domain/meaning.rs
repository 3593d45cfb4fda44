//! What a result column means, and whether its values may be added up.
//!
//! A confirmed fact or a hint tells best, then its type and its lineage, then its values. Its name is the last resort.
//!
//! It, `table`, `unit` and `period` import each other: a table stores what its SQL shows of each column,
//! and the meaning, unit and period are read from that and from the cells.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::period::{Grain, read_time};
use super::unit::is_unit;
use super::{Column, ColumnType, Symbol, Table, Unit, Value, among, name_words};
use crate::say;

const YEAR_WORDS: &str = "year yr fy ano año annee année jahr 年";
const PERIOD_WORDS: &str = "quarter month week day weekday dow hour";
pub const ID_WORDS: &str = "id key code cd no nr num number ref reference uuid guid fk sku";
/// These numbers are labels too, though they identify no row.
const LABEL_WORDS: &str = "zip postcode yyyymm yyyyww yearweek yearmonth";
/// These ordinary words end in "id", as `customerid` does, but name no identifier.
pub const NOT_ID_WORDS: &str = "paid unpaid prepaid valid invalid void bid grid liquid hybrid";
const COUNTING_WORDS: &str = "per this last previous prior count total sum avg average";
pub const MONEY_WORDS: &str = "amount amt total subtotal price cost fee fees revenue sales profit value paid \
    charge balance gross net spend spent cents tax salary fare rate";
const PERCENT_WORDS: &str = "pct percent percentage";
const RATIO_WORDS: &str = "rate ratio share margin growth conversion";
const RATE_WORDS: &str = "avg average mean median per min max minimum maximum lowest highest score rating \
    rank index aov arpu ltv ctr stddev variance percentile p50 p90 p95 p99 running cumulative rolling moving ytd";
/// These words name levels at a moment, which do not add up over time.
pub const LEVEL_WORDS: &str =
    "balance balances mrr arr headcount stock inventory hand level outstanding snapshot snapshots";
/// These words name things that may count in several groups, or attributes such as a price.
const DOUBTFUL_WORDS: &str = "distinct unique customers customer users user buyers visitors people active \
    price age duration length";
const AMOUNT_WORDS: &str = "sum total count n num revenue sales amount quantity qty units sold spend spent \
    cost costs fee fees profit income refunds refunded orders invoices payments items tickets";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    Label,
    /// A number that names something: an id, a postcode, a month from 1 to 12.
    Identifier,
    /// Years, dates, timestamps, or text such as `2024-03`.
    Period,
    /// A number of rows, which has no unit.
    Count,
    Number,
    Percentage,
    Money,
    Duration,
}

/// The part that a column's [`Meaning`] lets it play in a sentence or a chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnRole {
    Measure,
    /// A period held as a number.
    Year,
    Code,
    Time,
    Label,
}

/// Whether the sum of a column's values means something, and if not, why. Variants run from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sum {
    Meaningless,
    Repeated,
    MixedUnits,
    Snapshot,
    #[serde(alias = "doubtful")]
    Overlapping,
    /// Nothing shows the sum to be right or wrong. It is made only for a requested chart that needs one.
    Unproved,
    Meaningful,
}

/// What the SQL and the catalog show about a result column. A field is `None` where they show nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Derivation {
    pub meaning: Option<Meaning>,
    pub sum: Option<Sum>,
    /// Whether values of different periods add up.
    pub over_time: Option<Sum>,
    /// For a ratio or an average, whether it was multiplied by 100.
    pub times_100: Option<bool>,
    /// Whether one of the query's values was divided by another.
    pub is_quotient: bool,
    /// Whether some rows are counts and others amounts, as the arms of a `UNION` can be.
    pub mixes_measures: bool,
    /// Whether the column names the unit of each row's amounts.
    pub holds_units: bool,
    /// The period that a time was truncated to, or written as.
    pub grain: Option<Grain>,
}

impl Sum {
    /// Why values must not be added up, as a clause.
    pub fn objection(self) -> Option<String> {
        match self {
            Self::Meaningless => Some(say!("chart-why-rates")),
            Self::Repeated => Some(say!("chart-why-repeated")),
            Self::MixedUnits => Some(say!("chart-why-units")),
            Self::Snapshot => Some(say!("chart-why-levels")),
            Self::Overlapping => Some(say!("chart-why-overlap")),
            Self::Unproved | Self::Meaningful => None,
        }
    }

    /// Guesses from a quantity's names whether it adds up over time.
    pub fn over_time_by_name(names: &str) -> Self {
        match () {
            () if has(names, LEVEL_WORDS) => Self::Snapshot,
            () if has(names, AMOUNT_WORDS) => Self::Meaningful,
            () => Self::Unproved,
        }
    }
}

impl Meaning {
    /// Guesses the meaning of a numeric column from its name.
    pub fn by_name(name: &str) -> Option<Self> {
        let last = name_words(name).pop().unwrap_or_default();
        let runs_on = |ending: &str| last.len() > ending.len() + 2 && last.ends_with(ending);
        let is_id = among(ID_WORDS, &last) && !name.eq_ignore_ascii_case("num")
            || among(LABEL_WORDS, &last)
            || ["key", "code", "number"].into_iter().any(runs_on)
            || runs_on("id") && !NOT_ID_WORDS.split(' ').any(|ending| last.ends_with(ending));
        let is_money = has(name, MONEY_WORDS) && !has(name, RATIO_WORDS);
        // In `revenue_plus_5_pct`, the percentage is the 5.
        let is_stated = |pair: &[String]| pair[0].parse::<u8>().is_ok() && among(PERCENT_WORDS, &pair[1]);
        let is_percentage =
            has(name, PERCENT_WORDS) && !(is_money && name_words(name).windows(2).any(is_stated));
        match () {
            () if name.contains('%') || is_percentage => Some(Self::Percentage),
            () if is_id && !has(name, COUNTING_WORDS) => Some(Self::Identifier),
            () => is_money.then_some(Self::Money),
        }
    }
}

/// These methods read whole columns, so call them once per column, not once per cell.
impl Table {
    pub fn meaning(&self, column: usize) -> Meaning {
        let mut present = self.values(column).filter(|value| !value.is_null()).peekable();
        let may_hold_codes = self.columns[column].may_hold_codes();
        let is_time = |value| {
            let grain = read_time(value, false).map(|(_, grain)| grain);
            grain == Some(Grain::Instant) || grain == Some(Grain::Month) && !may_hold_codes
        };
        match (self.columns[column].kind, self.unit(column)) {
            (_, Unit::Seconds) => Meaning::Duration,
            (_, Unit::Currency { .. }) => Meaning::Money,
            (ColumnType::Date | ColumnType::Timestamp, _) => Meaning::Period,
            (kind, _) if kind.is_number() => self.meaning_of_numbers(column),
            _ if present.peek().is_some() && present.all(is_time) => Meaning::Period,
            _ => Meaning::Label,
        }
    }

    fn meaning_of_numbers(&self, column: usize) -> Meaning {
        let Column { name, derivation, .. } = &self.columns[column];
        let whole_within = |range: RangeInclusive<f64>| {
            let mut numbers = self.values(column).filter_map(Value::as_f64);
            numbers.all(|number| number.fract() == 0.0 && range.contains(&number))
        };
        let (derived, named) = (derivation.meaning, Meaning::by_name(name));
        let is_quantity = derived.map_or_else(
            || named > Some(Meaning::Identifier) || has(name, COUNTING_WORDS) || has(name, AMOUNT_WORDS),
            |derived| derived >= Meaning::Count,
        );
        let is_id = derived.or(named) == Some(Meaning::Identifier);
        let leads_a_series = column == 0 && self.rows.len() > 1 && self.columns.len() > 1;
        let is_period_number = name_words(name).last().is_some_and(|word| among(PERIOD_WORDS, word));
        let is_period_code =
            self.columns[column].stated_grain().is_some() && whole_within(190_001.0..=220_053.0);
        let symbol = self.columns[column].stated_symbol();
        match derived.max(named) {
            _ if symbol.is_percentage() => Meaning::Percentage,
            _ if matches!(symbol, Symbol::Currency(_)) => Meaning::Money,
            _ if symbol != Symbol::None && derived != Some(Meaning::Count) => Meaning::Number,
            _ if !is_quantity && is_period_code => Meaning::Identifier,
            _ if !is_quantity && has(name, YEAR_WORDS) && whole_within(1000.0..=9999.0) => Meaning::Period,
            _ if is_id && whole_within(f64::MIN..=f64::MAX) => Meaning::Identifier,
            _ if !is_quantity && leads_a_series && whole_within(1900.0..=2100.0) => Meaning::Period,
            _ if !is_quantity && is_period_number && whole_within(0.0..=366.0) => Meaning::Identifier,
            _ if derived == Some(Meaning::Period) => Meaning::Identifier,
            _ if derived == Some(Meaning::Count) => Meaning::Count,
            _ if named == Some(Meaning::Percentage) => Meaning::Percentage,
            _ if derivation.times_100 == Some(true) && has(name, RATIO_WORDS) => Meaning::Percentage,
            Some(Meaning::Money) => Meaning::Money,
            _ => Meaning::Number,
        }
    }

    pub fn role(&self, column: usize) -> ColumnRole {
        match self.meaning(column) {
            Meaning::Label => ColumnRole::Label,
            Meaning::Identifier => ColumnRole::Code,
            Meaning::Period if self.columns[column].kind.is_number() => ColumnRole::Year,
            Meaning::Period => ColumnRole::Time,
            _ => ColumnRole::Measure,
        }
    }

    /// Whether a total, a mean or a share of this column may be stated in words.
    pub fn adds_up(&self, column: usize) -> bool {
        self.role(column) == ColumnRole::Measure && self.sum_within(column, &[]) == Sum::Meaningful
    }

    /// Whether a column adds up over the rows that agree in the `shared` columns.
    pub fn sum_within(&self, column: usize, shared: &[usize]) -> Sum {
        let Column { name, derivation, .. } = &self.columns[column];
        let varies = |of: &dyn Fn(&[Value]) -> String| {
            let mut seen = HashMap::new();
            self.rows.iter().filter(|row| !row[column].is_null()).any(|row| {
                let group = shared.iter().map(|&it| row[it].as_text()).collect_vec();
                *seen.entry(group).or_insert_with(|| of(row)) != of(row)
            })
        };
        let is_split_by = |is_divider: fn(&Self, usize) -> bool| {
            let mut others = (0..self.columns.len()).filter(|&it| it != column && is_divider(self, it));
            others.any(|other| varies(&|row| row[other].as_text().to_lowercase()))
        };
        let (sum, meaning, unit) = (self.own_sum(column), self.meaning(column), self.unit(column));
        if meaning != Meaning::Count && is_split_by(Self::holds_units)
            || matches!(unit, Unit::Currency { .. }) && varies(&|row| Unit::currency_sign(&row[column]))
        {
            return sum.min(Sum::MixedUnits);
        }
        let by_name = || has(name, LEVEL_WORDS).then_some(Sum::Snapshot);
        match derivation.over_time.or_else(by_name) {
            Some(over_time) if over_time < sum && is_split_by(Self::holds_periods) => over_time,
            _ => sum,
        }
    }

    fn own_sum(&self, column: usize) -> Sum {
        let Column { name, derivation, .. } = &self.columns[column];
        let is_percent = self.is_named_percent(column);
        let is_shares = (has(name, "share") || is_percent && has(name, "of total")) && {
            let total: f64 = self.values(column).filter_map(Value::as_f64).sum();
            (total - 100.0).abs() < 0.5 || (total - 1.0).abs() < 0.005
        };
        let is_rate = is_percent || has(name, RATIO_WORDS) || has(name, RATE_WORDS) || name.contains('/');
        match derivation.sum {
            _ if is_shares => Sum::Meaningful,
            None | Some(Sum::Unproved) if is_rate => Sum::Meaningless,
            Some(sum) => sum,
            None if has(name, AMOUNT_WORDS) && !has(name, DOUBTFUL_WORDS) => Sum::Meaningful,
            None => Sum::Unproved,
        }
    }

    pub fn holds_units(&self, column: usize) -> bool {
        let Column { name, derivation, .. } = &self.columns[column];
        let mut present = self.values(column).filter(|value| !value.is_null()).peekable();
        derivation.holds_units
            || present.peek().is_some() && present.all(|value| is_unit(value.as_text().trim()))
            || (has(name, "currency ccy uom") || name.eq_ignore_ascii_case("unit"))
                && self.role(column) != ColumnRole::Measure
    }

    fn holds_periods(&self, column: usize) -> bool {
        let Column { name, derivation, .. } = &self.columns[column];
        match self.meaning(column) {
            Meaning::Label | Meaning::Identifier => {
                derivation.meaning == Some(Meaning::Period)
                    || has(name, PERIOD_WORDS)
                    || has(name, "date period yyyymm")
                    || Grain::detect(self, column).is_some()
            }
            meaning => meaning == Meaning::Period,
        }
    }

    pub fn is_named_percent(&self, column: usize) -> bool {
        let own = &self.columns[column];
        own.stated_symbol().is_percentage() || Meaning::by_name(&own.name) == Some(Meaning::Percentage)
    }
}

pub fn has(name: &str, list: &str) -> bool {
    name_words(name).iter().any(|word| among(list, word))
}
