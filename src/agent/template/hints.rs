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
        let (format, derivation) = (placeholder.format.unwrap_or_default(), table.columns[column].derivation);
        let (times_100, is_named) = (derivation.times_100, table.is_named_percent(column));
        let is_fraction = format.percent && !placeholder.before_percent_sign;
        // One sign cannot stand for amounts whose rows each name their unit.
        let is_mixed =
            || (0..table.columns.len()).any(|it| table.holds_units(it) && !table.values(it).all_equal());
        let unit = match Symbol::read(&format.currency) {
            _ if table.meaning(column) == Meaning::Count || derivation.mixes_measures => return None,
            _ if is_fraction && table.may_be_fractions(column) && (!is_named || times_100.is_some()) => {
                "fraction"
            }
            _ if is_named => return None,
            Symbol::Currency(sign) if !is_mixed() && table.may_be_in(column, sign) => sign,
            _ if times_100 == Some(true) && (format.percent || placeholder.before_percent_sign) => "%",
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
