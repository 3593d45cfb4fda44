//! What a column holds, for when a filter asks for something else.

use itertools::Itertools;

use super::analysis::{Analysis, Stored};
use super::prober::{NoFinding, Prober};
use super::spelling::{self, Likeness};
use super::wording::{self, all_quoted, any_quoted};
use crate::say;

/// Past this many different values, only those that start like the typed one are compared.
pub const MAX_VALUES: usize = 5_000;
/// So few values are simply listed.
const FEW_VALUES: usize = 8;

/// What is known of a value that a column does not hold.
pub struct Absence {
    pub nearest: Option<(Likeness, Vec<String>)>,
    /// Every stored value, if there are only a few.
    all: Vec<String>,
}

impl Absence {
    pub fn describe(&self, column: Stored, typed: &str) -> String {
        let (row, name) = (wording::visible_row(column.table), column.name());
        if !column.sensitivity().is_ordinary() {
            return say!("check-no-such-private", row = row, name = name);
        }
        let detail = match &self.nearest {
            Some(nearest) => Some(instead(nearest)),
            None if self.all.is_empty() || column.table.may_hide_rows() => None,
            None => Some(say!("check-holds-only", values = all_quoted(&self.all))),
        };
        wording::sentence(
            &say!("check-no-such", row = row, name = name, value = wording::quoted(typed)),
            detail,
        )
    }
}

/// A clause that gives the stored values which are most like a missing one.
pub fn instead((likeness, values): &(Likeness, Vec<String>)) -> String {
    match likeness {
        Likeness::Same => say!("check-stored-as", values = all_quoted(values)),
        _ => say!("check-nearest", values = any_quoted(values)),
    }
}

/// For the different values of `subject`, which is SQL on the column's table, in rows that meet `condition`.
pub fn values_probe(column: Stored, subject: &str, condition: Option<&str>) -> String {
    let (table, limit) = (&column.table.sql_name, MAX_VALUES + 1);
    let also = condition.map(|it| format!("AND {it}")).unwrap_or_default();
    format!("SELECT DISTINCT {subject} FROM {table} WHERE {subject} IS NOT NULL {also} LIMIT {limit}")
}

/// A condition that `subject` starts as `typed` does.
pub fn starts_like(query: &Analysis, subject: &str, typed: &str) -> String {
    let start: String = typed.chars().take_while(|letter| letter.is_alphanumeric()).take(3).collect();
    like_in_any_case(query, subject, &format!("{start}%"))
}

/// A condition that `subject` is like `pattern` in any capitals, or holds it if it has no `%`.
pub fn like_in_any_case(query: &Analysis, subject: &str, pattern: &str) -> String {
    let pattern = if pattern.contains('%') { pattern.to_owned() } else { format!("%{pattern}%") };
    format!(
        "lower({}) LIKE {}",
        query.dialect.as_text(subject),
        query.dialect.literal(&pattern.to_lowercase())
    )
}

/// What a [`values_probe`] finds, and whether that is all.
async fn distinct_values(prober: &Prober<'_>, sql: String) -> Result<(Vec<String>, bool), NoFinding> {
    let found = prober.probe(sql, MAX_VALUES).await?;
    Ok((found.values(0).map(|value| value.as_text().into_owned()).collect(), !found.truncated))
}

pub async fn absence(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    column: Stored<'_>,
    subject: &str,
    typed: &str,
) -> Result<Absence, NoFinding> {
    if !column.sensitivity().is_ordinary() {
        return Ok(Absence { nearest: None, all: Vec::new() });
    }
    // Listing the values of a large table again could take all the time that there is, or be billed.
    let is_listed =
        (query.is_large(column.table) || query.dialect.is_paid()) && subject == column.column.sql_name;
    let profile = column.profile.filter(|it| it.all_values && is_listed);
    let (mut values, complete) = match profile {
        Some(profile) => (profile.values.iter().map(|it| it.value.as_text().into_owned()).collect(), true),
        None => distinct_values(prober, values_probe(column, subject, None)).await?,
    };
    if !complete {
        let alike = values_probe(column, subject, Some(&starts_like(query, subject, typed)));
        values.extend(distinct_values(prober, alike).await?.0);
    }
    let values = values.into_iter().sorted().dedup().collect_vec();
    let nearest = spelling::nearest(typed, &values);
    Ok(Absence {
        nearest,
        all: if values.len() <= FEW_VALUES && profile.is_none() { values } else { Vec::new() },
    })
}
