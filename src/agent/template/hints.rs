//! What a headline's formats say of the columns, so that the table and the chart can say it too.

use itertools::Itertools;

use super::placeholder::Placeholder;
use crate::domain::{ColumnHint, ColumnRole, Meaning, Symbol, Table};

/// The units in `{revenue:$}`, `{share:.1%}` and `{margin}%`.
pub fn hints(template: &str, table: &Table) -> Vec<ColumnHint> {
    let hint = |piece: &str| {
        let (inside, after) = piece.split_once('}')?;
        let placeholder = Placeholder::parse(inside, after);
        let column = placeholder.measure(table).filter(|&it| table.role(it) == ColumnRole::Measure)?;
        let (format, times_100) =
            (placeholder.format.unwrap_or_default(), table.columns[column].derivation.times_100);
        // One sign cannot stand for amounts whose rows each name their currency.
        let is_mixed =
            || (0..table.columns.len()).any(|it| table.holds_units(it) && !table.values(it).all_equal());
        let unit = match Symbol::read(&format.currency) {
            _ if table.meaning(column) == Meaning::Count || table.is_named_percent(column) => return None,
            Symbol::Currency(currency) if !is_mixed() => currency,
            _ if times_100 == Some(true) && (format.percent || placeholder.before_percent_sign) => "%",
            _ if format.percent && !placeholder.before_percent_sign => "fraction",
            _ if placeholder.before_percent_sign && times_100.is_none() && !format.percent => "%",
            _ => return None,
        };
        Some(ColumnHint {
            column: table.columns[column].name.clone(),
            unit: unit.into(),
            ..ColumnHint::default()
        })
    };
    template.split('{').skip(1).filter_map(hint).collect()
}
