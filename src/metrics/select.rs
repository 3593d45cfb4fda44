//! A query under construction.

use itertools::Itertools;

use super::Take;

/// A query, short of its select list.
pub struct Select {
    /// The dimensions, then the keys that keep their values apart.
    pub groups: Vec<String>,
    pub values: Vec<String>,
    pub from: String,
    pub is_aggregate: bool,
}

impl Select {
    /// The query with `outputs`, which begin with the first `shown` groups.
    pub fn with(&self, outputs: &[String], shown: usize) -> String {
        let groups = (1..=shown).map(|place| place.to_string()).chain(self.groups[shown..].iter().cloned());
        let grouping = match self.is_aggregate && !self.groups.is_empty() {
            true => format!("\nGROUP BY {}", { groups }.join(", ")),
            false => String::new(),
        };
        format!("SELECT {}\nFROM {}{grouping}", outputs.join(", "), self.from)
    }

    /// The query, with columns named `d0`, `d1`, … and `v0`, `v1`, ….
    pub fn numbered(&self) -> String {
        let groups = self.groups.iter().enumerate().map(|(place, sql)| format!("{sql} AS d{place}"));
        let values = self.values.iter().enumerate().map(|(place, sql)| format!("{sql} AS v{place}"));
        self.with(&groups.chain(values).collect_vec(), self.groups.len())
    }

    /// A query over this one's rows, which are named `alias`.
    pub fn nested(&self, alias: &str) -> Self {
        let columns = |letter, count| (0..count).map(|place| format!("{alias}.{letter}{place}")).collect();
        let (groups, values) = (columns('d', self.groups.len()), columns('v', self.values.len()));
        Self { groups, values, from: format!("({}) AS {alias}", self.numbered()), is_aggregate: false }
    }
}

pub fn filtered(tables: &str, conditions: &[String]) -> String {
    match conditions {
        [] => tables.to_owned(),
        _ => format!("{tables}\nWHERE {}", conditions.iter().unique().join("\n  AND ")),
    }
}

/// Reduces `select`, whose last group is the day, to one value for each of the others.
pub fn one_day_each(select: Select, take: Take) -> Select {
    let mut daily = select.nested("daily");
    let day = daily.groups.pop().unwrap_or_default();
    let (periods, order) = (daily.groups.join(", "), if take == Take::Last { " DESC" } else { "" });
    for value in &mut daily.values {
        *value = match take {
            Take::Average => format!("AVG({value})"),
            _ => format!("FIRST_VALUE({value}) OVER (PARTITION BY {periods} ORDER BY {day}{order})"),
        };
    }
    if take != Take::Average {
        daily = daily.nested("taken");
        daily.values.iter_mut().for_each(|value| *value = format!("MAX({value})"));
    }
    Select { is_aggregate: true, ..daily }
}
