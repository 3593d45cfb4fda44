//! Places an aggregation's rows in time: by its period, its offsets and its window.

use itertools::Itertools;

use super::aggregation::Aggregation;
use super::definition::{Offset, Window};
use super::names::Field;
use super::period::{Length, Period};
use super::select::filtered;
use super::time::Cut;
use super::{Compiler, Result, Take, TimeUnit, decline};

pub const SPINE_TIME: &str = "spine.t";

impl Aggregation<'_, '_> {
    pub(super) fn time_places(&self) -> impl Iterator<Item = usize> + use<> {
        self.fields.iter().positions(|field| field.is_metric_time).collect_vec().into_iter()
    }

    /// The shortest period by which the metric's own time is split.
    pub(super) fn finest(&self) -> Option<TimeUnit> {
        let unit = |field: &Field| if let Some(Cut::Start(unit)) = field.cut { unit } else { TimeUnit::Day };
        self.fields.iter().filter(|field| field.is_metric_time).map(unit).min()
    }

    /// The period at which a window or an offset is worked out.
    pub(super) fn base(&self) -> TimeUnit {
        self.slice.grain.unwrap_or(TimeUnit::Day).min(self.finest().unwrap_or(TimeUnit::Day))
    }

    pub(super) fn has_spine_table(&self) -> bool {
        self.source.compiler.spine_table(self.base()).is_some()
    }

    /// Whether a window is worked out for each day of a longer period. With a declared spine it is, as in dbt.
    pub(super) fn needs_each_day(&self, take: Take) -> bool {
        let is_by_base =
            self.fields.iter().any(|it| it.is_metric_time && it.cut == Some(Cut::Start(self.base())));
        !is_by_base && (take == Take::Average || self.has_spine_table())
    }

    /// Applies the period, the offsets and the window. Returns any spine to join, and the conditions.
    pub(super) fn place_in_time(&mut self) -> Result<(Option<String>, Vec<String>)> {
        let (slice, compiler) = (self.slice, self.source.compiler);
        let moves = !slice.offsets.is_empty() || slice.window.is_some();
        let Some(time) = self.source.own_time.clone() else {
            if moves || slice.period != Period::default() {
                decline!("That metric of {} has no `time`, so it has no periods.", slice.table);
            }
            return Ok((None, Vec::new()));
        };
        self.check_grain()?;
        let Some(finest) = self.finest() else {
            let is_plain =
                slice.offsets.is_empty() && matches!(slice.window, None | Some((Window::AllTime, _)));
            if !is_plain && self.conditions.iter().flat_map(|(_, fields)| fields).any(|it| it.is_metric_time)
            {
                decline!(
                    "A cumulative, offset or compared metric takes its dates as a period, not as a condition."
                );
            }
            return Ok((None, self.one_period()?.conditions(&time, compiler.catalog.dialect)));
        };
        let parts =
            self.time_places().filter(|&place| matches!(self.fields[place].cut, Some(Cut::Part(_)))).count();
        let is_compared = matches!(slice.offsets[..], [Offset::Compared(_), ..]);
        if parts == self.time_places().count()
            && is_compared
            && slice.offsets.len() == 1
            && slice.window.is_none()
        {
            // A Monday is compared with the other period's Mondays, not with the same date.
            return Ok((None, self.one_period()?.conditions(&time, compiler.catalog.dialect)));
        }
        // dbt gives such splits a meaning of its own, and its projects all have a spine.
        let is_own_offset = !slice.offsets.is_empty() && !self.has_spine_table();
        if parts > 0 && (is_compared || is_own_offset || slice.window.is_some()) {
            decline!("That metric or comparison cannot be split by a part of a date, such as the weekday.");
        }
        let is_by_months = |offset: &Offset| match *offset {
            Offset::Back(Length { count, unit }) | Offset::Compared(Length { count, unit }) => {
                matches!(unit.in_plain_units(count), (months, TimeUnit::Month) if months % 12 != 0)
            }
            Offset::ToStartOf(_) => false,
        };
        if is_own_offset && finest == TimeUnit::Week && slice.offsets.iter().any(is_by_months) {
            decline!("Months differ in length, so a week has no like week some months before it.");
        }
        if let (Some(named), [Offset::Compared(length), ..]) = (slice.named_period, &slice.offsets[..])
            && slice.period.earlier(*length).end != named.end
        {
            decline!("Periods that are compared piece by piece must be equally long.");
        }
        // A month has no 31st to move every 31st to, so days are matched backwards, from a list of them.
        let shifts = |offset: &Offset| match *offset {
            Offset::Back(length) | Offset::Compared(length) if length.unit < TimeUnit::Month => Some(length),
            Offset::Back(length) if self.has_spine_table() => Some(length).filter(|_| finest == length.unit),
            Offset::Back(length) | Offset::Compared(length) => {
                Some(length).filter(|_| finest > TimeUnit::Day)
            }
            Offset::ToStartOf(unit) => (unit == finest).then_some(Length { count: 0, unit }),
        };
        match slice.offsets.iter().map(shifts).collect::<Option<Vec<_>>>().filter(|_| slice.window.is_none())
        {
            Some(lengths) => {
                let unit =
                    lengths.iter().map(|it| it.unit).chain([finest, TimeUnit::Day]).min().unwrap_or(finest);
                let start = Ok(compiler.start_of(&time, unit));
                let shown = lengths.iter().rev().fold(start, |time, it| self.moved(&time?, *it, 1, unit))?;
                self.source.shown_time = moves.then_some(shown);
                Ok((
                    None,
                    lengths
                        .into_iter()
                        .fold(slice.period, Period::earlier)
                        .conditions(&time, compiler.catalog.dialect),
                ))
            }
            None => self.match_to_spine(&time, finest),
        }
    }

    /// A row that stands for a whole month cannot be shared among that month's days.
    fn check_grain(&self) -> Result<()> {
        let Compiler { calendar, today, .. } = self.source.compiler;
        let Some(grain) = self.slice.grain.filter(|grain| *grain > TimeUnit::Day) else { return Ok(()) };
        // The period that is under way counts whole, as in "year to date".
        let Period { start, end, .. } = self.slice.period;
        let end = end.filter(|end| end.date() <= today && !self.has_spine_table());
        let cuts_one = start.into_iter().chain(end).any(|bound| calendar.start_of(bound, grain) != bound);
        let is_by_day = self
            .time_places()
            .any(|place| matches!(self.fields[place].cut, Some(Cut::Part("day" | "dow" | "doy"))));
        if cuts_one || is_by_day {
            decline!("That metric of {} is known only for each whole {}.", self.slice.table, grain.words());
        }
        Ok(())
    }

    /// `time`, which is the start of a `grain`, moved by `length` in the direction of `sign`.
    fn moved(&self, time: &str, length: Length, sign: i64, grain: TimeUnit) -> Result<String> {
        let (count, unit) = length.unit.in_plain_units(length.count * sign);
        match unit {
            TimeUnit::Day if grain < unit => Ok(self.source.compiler.add(time, count * 24, TimeUnit::Hour)),
            _ if (grain < TimeUnit::Day) != (unit < TimeUnit::Day) => {
                decline!("A time by the {} cannot be moved by {}s.", grain.words(), unit.words())
            }
            _ => Ok(self.source.compiler.add(time, count, unit)),
        }
    }

    fn match_to_spine(&mut self, time: &str, finest: TimeUnit) -> Result<(Option<String>, Vec<String>)> {
        let (slice, compiler) = (self.slice, self.source.compiler);
        let is_daily = slice.window.is_some() || self.has_spine_table() || finest == TimeUnit::Week;
        let grain = if is_daily { self.base() } else { finest };
        let (own, mut anchor) = (compiler.start_of(time, grain), SPINE_TIME.to_owned());
        let is_by_last_day =
            finest > grain && !self.has_spine_table() && matches!(slice.window, Some((_, Take::Last)));
        for offset in &slice.offsets {
            anchor = match *offset {
                // A month before the end of February is the end of January, and not its 28th.
                Offset::Back(length) | Offset::Compared(length)
                    if is_by_last_day && grain == TimeUnit::Day =>
                {
                    let next = self.moved(&compiler.add(&anchor, 1, grain), length, -1, grain)?;
                    let same_day = self.moved(&anchor, length, -1, grain)?;
                    let ends_month = format!(
                        "{} = 1",
                        (compiler.catalog.dialect.times.part)(&compiler.add(&anchor, 1, grain), "day")
                    );
                    format!(
                        "CASE WHEN {ends_month} THEN {} ELSE {same_day} END",
                        compiler.add(&next, -1, grain)
                    )
                }
                Offset::Back(length) | Offset::Compared(length) => self.moved(&anchor, length, -1, grain)?,
                Offset::ToStartOf(unit) => compiler.start_of(&anchor, unit),
            };
        }
        let mut matching =
            vec![format!("{own} {} {anchor}", if slice.window.is_some() { "<=" } else { "=" })];
        match slice.window {
            Some((Window::Trailing(length), _)) => {
                matching.push(format!("{own} > {}", self.moved(&anchor, length, -1, grain)?))
            }
            Some((Window::ToDate(unit), _)) => {
                matching.push(format!("{own} >= {}", compiler.start_of(&anchor, unit)))
            }
            _ => {}
        }
        if finest > grain
            && slice.window.is_none()
            && slice.offsets.iter().any(|it| matches!(it, Offset::ToStartOf(_)))
        {
            // Otherwise the first day's value would count once for each day of a period.
            let units = self.fields.iter().filter(|it| it.is_metric_time).filter_map(|it| match it.cut {
                Some(Cut::Start(unit)) => {
                    Some(format!("{} = {SPINE_TIME}", compiler.start_of(SPINE_TIME, unit)))
                }
                _ => None,
            });
            matching.push(format!("({})", { units }.join(" OR ")));
        }
        // dbt works out a window only on the days of the period, also where an offset then looks before them.
        if slice.window.is_some() && self.has_spine_table() && matches!(slice.offsets[..], [Offset::Back(_)])
        {
            matching.extend(slice.period.conditions(&anchor, compiler.catalog.dialect));
        }
        let (times, from) = self.periods(grain, &[])?;
        let spine = match slice.window {
            // One day stands for each period, so only that day is worked out.
            Some((_, take)) if finest > grain && !self.needs_each_day(take) => {
                let edge = if take == Take::First { "MIN" } else { "MAX" };
                format!("SELECT {edge}({SPINE_TIME}) AS t FROM {from} GROUP BY {}", times.join(", "))
            }
            _ => format!("SELECT {SPINE_TIME} AS t FROM {from}"),
        };
        Ok((Some(spine), matching))
    }

    /// The time dimensions as they read from a spine, and that spine under the conditions on time alone,
    /// among them any of `own`.
    pub(super) fn periods(&mut self, grain: TimeUnit, own: &[String]) -> Result<(Vec<String>, String)> {
        let compiler = self.source.compiler;
        let period =
            if self.has_spine_table() { self.slice.period } else { self.slice.period.up_to(compiler.today) };
        let first_day = compiler.start_of(self.source.own_time.as_deref().unwrap_or_default(), TimeUnit::Day);
        let spine = compiler.spine(
            grain,
            period,
            &format!("SELECT MIN({first_day}) FROM {}", self.source.tables()),
        )?;
        self.source.shown_time = Some(SPINE_TIME.into());
        self.source.calendar_joins.clear();
        let times = self
            .time_places()
            .map(|place| Ok(self.source.named(&self.by[place], &[])?.sql))
            .collect::<Result<_>>()?;
        let start = period.start.map(|start| compiler.calendar.start_of(start, grain));
        let mut kept = Period { start, ..period }.conditions(SPINE_TIME, compiler.catalog.dialect);
        for text in self.conditions.iter().map(|(text, _)| text).chain(own).cloned().collect_vec() {
            let fields = self.source.expression(&text, &[])?.1;
            if !fields.is_empty() && fields.iter().all(|field| field.is_metric_time) {
                kept.push(self.condition(&text)?);
            }
        }
        let tables = [format!("({spine}) AS spine")].iter().chain(&self.source.calendar_joins).join("\n");
        Ok((times, filtered(&tables, &kept)))
    }

    /// The rows' own period, where the result is not split by time.
    fn one_period(&self) -> Result<Period> {
        let (slice, Compiler { calendar, today, .. }) = (self.slice, self.source.compiler);
        let mut period = match slice.window {
            Some((Window::AllTime, _)) if slice.offsets.is_empty() => slice.period,
            Some(_) => slice.period.up_to(today),
            None => slice.period,
        };
        let start_of =
            |period: Period, unit| period.last_day().map(|day| calendar.start_of(day.into(), unit));
        for offset in &slice.offsets {
            period = match *offset {
                Offset::Back(length) | Offset::Compared(length) if period != Period::default() => slice
                    .named_period
                    .filter(|_| matches!(offset, Offset::Compared(_)))
                    .unwrap_or(period.earlier(length)),
                Offset::ToStartOf(unit) if slice.window.is_some() => {
                    Period { end: start_of(period, unit).map(|day| TimeUnit::Day.add(day, 1)), ..period }
                }
                _ => decline!(
                    "That metric looks back in time. Split it by a period such as month, or give it dates."
                ),
            };
        }
        let start = match slice.window {
            None => period.start,
            Some((Window::AllTime, _)) => None,
            Some((Window::Trailing(length), _)) => period.earlier(length).end,
            Some((Window::ToDate(unit), _)) => start_of(period, unit),
        };
        Ok(Period { start, ..period })
    }
}
