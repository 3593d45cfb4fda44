//! Days and hours read from a timestamp that is stored in another zone than the business's.

use chrono::{DateTime, Days, NaiveDate, NaiveTime, Offset, TimeZone};
use chrono_tz::Tz;
use itertools::Itertools;

use super::{Verdict, confirmed};
use crate::checks::analysis::Analysis;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{self, among};
use crate::domain::FindingKind::DirtyData;
use crate::domain::{ColumnType, Dialect};
use crate::say;
use crate::sql::resolve::{ExprId, Kind, RelationId};

/// Older rows are shifted as those of the first of these days are.
const MAX_DAYS_BACK: usize = 15 * 365;

pub async fn unconverted(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    relation: RelationId,
    name: &str,
    zone: Tz,
) -> Verdict {
    let (table, now) = (query[relation].table().ok_or(Pass)?, prober.reader.now());
    let column = table.column(name).filter(|column| !column.has_time_zone()).ok_or(Pass)?;
    require(column.kind == ColumnType::Timestamp || query.dialect.types.dynamic)?;
    // UTC is also what Tally has when nobody has said which days the business keeps.
    require(now.timezone() != Tz::UTC && now.timezone() != zone)?;
    let place = wording::plain(zone.name().rsplit('/').next().unwrap_or_default());
    require(
        !query[query.top()].outputs.iter().any(|it| it.aliased && wording::plain(&it.name).ends_with(&place)),
    )?;
    let uses = query.uses(table, name).into_iter().filter(|&it| reads_calendar(query, it));
    let edits =
        uses.map(|it| query.replace(it, shifted(query.dialect, &query.sql_of(it), zone, now))).collect_vec();
    require(!edits.is_empty())?;
    prober.matters(&edits).await?;
    let business = now.timezone();
    Ok(confirmed(
        DirtyData,
        || {
            say!(
                "check-time-zone",
                label = wording::column(table, name),
                zone = zone.name(),
                business = business.name()
            )
        },
        format!("Convert {}.{} from {zone} to {business} first.", table.sql_name, column.sql_name),
    ))
}

/// Whether the timestamp is cut into days or hours, or compared with midnights, just as it is stored.
fn reads_calendar(query: &Analysis, reference: ExprId) -> bool {
    let Some(user) = query[reference].parent else { return false };
    let literals = || query[user].children.iter().filter_map(|&it| query.literal(it));
    let is_midnight = |bound: ExprId| {
        let text = query.literal(bound).unwrap_or_default();
        text.trim_end_matches(" 00:00:00").parse::<NaiveDate>().is_ok()
    };
    let is_cut = match &query[user].kind {
        Kind::Cast(to) => to == "date",
        Kind::Call(call) if call.name.starts_with("extract ") => call.name != "extract epoch",
        Kind::Call(call) if call.arguments.len() == 1 => among("date year month day hour", &call.name),
        Kind::Call(call) if call.arguments.len() == 2 => {
            among("date_trunc date_part strftime to_char date_format", &call.name)
                && !literals().any(|part| part == "%s" || part == "epoch")
        }
        _ => query.test(user).is_some_and(|test| test.bounds.iter().all(|&(_, bound)| is_midnight(bound))),
    };
    // Arithmetic on the hour may be the conversion.
    is_cut && !query[user].parent.is_some_and(|it| matches!(query[it].kind, Kind::Arithmetic('+' | '-')))
}

/// `sql` in the zone of `now`. Not every engine knows the zones, so their offsets are written out.
fn shifted(dialect: Dialect, sql: &str, stored: Tz, now: DateTime<Tz>) -> String {
    let minutes = |day: &NaiveDate| {
        let noon = day.and_time(NaiveTime::MIN) + chrono::TimeDelta::hours(12);
        let offset = |zone: Tz| zone.offset_from_utc_datetime(&noon).fix().local_minus_utc() / 60;
        offset(now.timezone()) - offset(stored)
    };
    let first = now.date_naive() - Days::new(MAX_DAYS_BACK as u64);
    let changes =
        first.iter_days().take(MAX_DAYS_BACK + 365).dedup_by(|one, other| minutes(one) == minutes(other));
    let branch = |day: &NaiveDate| format!("WHEN {} >= '{day}' THEN {}", dialect.as_text(sql), minutes(day));
    let branches = changes.collect_vec().iter().rev().map(branch).join(" ");
    let shift = format!("(CASE {branches} ELSE {} END)", minutes(&first));
    (dialect.add_minutes)(sql, &shift)
}
