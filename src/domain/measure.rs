//! What may be done with a column of quantities. Its SQL tells best, and failing that its name.

use serde::{Deserialize, Serialize};

use super::{ColumnRole, Table, Value, among, name_words};

const PERCENT_WORDS: &str = "pct percent percentage";
const RATE_WORDS: &str = "avg average mean median rate ratio per min max minimum maximum lowest highest \
    share margin growth score rating rank index aov arpu ltv ctr conversion stddev variance percentile \
    p50 p90 p95 p99 running cumulative rolling moving ytd";
/// Counts of things that may fall in several groups, and levels such as a price.
const DOUBTFUL_WORDS: &str = "distinct unique customers customer users user buyers visitors people active \
    price age balance duration length";
const AMOUNT_WORDS: &str = "sum total count n num revenue sales amount quantity qty units sold spend spent \
    cost costs profit income refunds refunded orders invoices rentals payments tracks films items tickets";

/// Whether the sum of a column's values means something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sum {
    Meaningless,
    Doubtful,
    Meaningful,
}

/// What the SQL shows of a column. `None` where it shows nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Derivation {
    pub sum: Option<Sum>,
    /// For a ratio or an average, whether it was multiplied by 100.
    pub times_100: Option<bool>,
}

impl Table {
    pub fn sum_of(&self, column: usize) -> Sum {
        let name = &self.columns[column].name;
        let has = |list: &str| self.is_named(column, list);
        let is_percent = self.is_named_percent(column);
        let is_shares = (has("share") || is_percent && has("of total")) && {
            let total: f64 = self.values(column).filter_map(Value::as_f64).sum();
            (total - 100.0).abs() < 0.5 || (total - 1.0).abs() < 0.005
        };
        match self.columns[column].derivation.sum {
            _ if is_shares => Sum::Meaningful,
            Some(sum) => sum,
            None if is_percent || has(RATE_WORDS) || name.contains('/') => Sum::Meaningless,
            None if has(AMOUNT_WORDS) && !has(DOUBTFUL_WORDS) => Sum::Meaningful,
            None => Sum::Doubtful,
        }
    }

    /// Whether a total, a mean or a share of this column may be stated in words.
    pub fn adds_up(&self, column: usize) -> bool {
        let least =
            if self.columns[column].derivation.sum.is_some() { Sum::Meaningful } else { Sum::Doubtful };
        self.role(column) == ColumnRole::Measure && self.sum_of(column) >= least
    }

    pub fn is_named_percent(&self, column: usize) -> bool {
        self.is_named(column, PERCENT_WORDS) || self.columns[column].name.contains('%')
    }

    fn is_named(&self, column: usize, list: &str) -> bool {
        name_words(&self.columns[column].name).iter().any(|word| among(list, word))
    }
}
