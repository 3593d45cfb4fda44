//! Takes out of a profile the suspicion that a person has dismissed.

use crate::domain::Fact;
use crate::domain::profile::TableProfile;

/// Removes the dismissed `fact` about `table` from the profile of `owner`, which is it or a child of it.
pub fn strip(profile: &mut TableProfile, owner: &str, table: &str, fact: &Fact) {
    match fact {
        Fact::Unit { column, .. } => profile.ratios.retain(|ratio| {
            let is_about_it = owner == table && ratio.measure.as_ref() == Some(column)
                || ratio.parent == table && ratio.parent_column == *column;
            !is_about_it || ratio.factor.abs() == 1.0 && !ratio.is_mixed
        }),
        _ if owner != table => {}
        Fact::StandIns { column, values } => {
            let Some(column) = profile.columns.iter_mut().find(|it| it.name == *column) else { return };
            let real = column.placeholders.extract_if(.., |held| {
                values.iter().any(|value| match held.value.as_f64().zip(value.as_f64()) {
                    Some((held, dismissed)) => held == dismissed,
                    // A date also stands for its midnight.
                    None => {
                        held.value.as_text().trim_end_matches(" 00:00:00") == value.as_text()
                            || held.value.as_text() == value.as_text()
                    }
                })
            });
            for number in real.filter_map(|held| held.value.as_text().parse::<f64>().ok()) {
                column.range = column.range.map(|(low, high)| (low.min(number), high.max(number)));
            }
        }
        Fact::UnitColumn { column, by } => profile.splits.retain(|it| (&it.measure, &it.by) != (column, by)),
        Fact::OneRowPer { key, .. } => {
            profile.repeats.retain(|it| !key.iter().all(|name| it.columns.contains(name)))
        }
        Fact::Exclude { .. } => {
            profile.test_rows.take_if(|test| fact.columns(table).contains(&(table, &test.column)));
        }
        Fact::Unique { .. } | Fact::Values { .. } | Fact::Snapshot { .. } | Fact::TimeZone { .. } => {}
    }
}
