//! What rows that share an identifier are to each other: copies, versions, or neither.
//!
//! Dropping rows that should count is as wrong as counting copies. So where parts or events would
//! look the same, the verdict is a "maybe", which the model settles by what the names mean.

use itertools::Itertools;

use super::cells::{Cells, median};
use super::groups::varies;
use super::{Subject, names};
use crate::domain::name_words;
use crate::domain::profile::RepeatKind;
use crate::knowledge::text::among;

const STATES: &str = "price status state stage rate salary pay tier plan owner level grade title";
/// Identifiers that stand for one event in any table.
const ONE_EVENT: &str = "ext external source src legacy txn tx transaction psp gateway processor provider \
    idempotency event message msg request trace auth charge payment";
/// What can happen to one thing several times, each of which counts.
const EVENTS: &str = "paid pay payment ship shipped sent delivered delivery filled visit service";
/// Nothing recurs much sooner than weekly, and few retries come later.
const RECURRENCE_SECONDS: f64 = 5.0 * 86_400.0;

pub struct Sharing<'a> {
    pub subject: &'a Subject<'a>,
    pub identifier: &'a Cells,
    pub distinct: usize,
    /// The rows of each identifier that repeats.
    pub groups: Vec<Vec<usize>>,
    pub differing: Vec<&'a Cells>,
    pub agreeing: Vec<&'a Cells>,
}

/// Whether the table's name, or a flag for the current row, says that it keeps old states.
pub fn is_history(subject: &Subject<'_>) -> bool {
    let is_flag = |cells: &Cells| {
        names::has(&cells.name, "current latest superseded") && (2..=3).contains(&cells.entries.len())
    };
    names::has(&subject.def.name, "versions revisions") || subject.rows.columns.iter().any(is_flag)
        // A history of purchases, or of logins, holds events.
        || names::has(&subject.def.name, "history hist changes") && names::has(&subject.def.name, STATES)
}

/// Whole numbers that fill their range, as those handed out by a counter do.
pub fn is_serial(cells: &Cells) -> bool {
    let numbers = || cells.real().filter_map(|entry| entry.number);
    let span = numbers().minmax().into_option().map_or(f64::MAX, |(low, high)| high - low + 1.0);
    let distinct = numbers().count();
    distinct >= 50
        && distinct as f64 >= 0.95 * span
        && cells.is_whole_numbers()
        && !names::is_figure(&cells.name)
}

fn has_more_than(values: usize, cells: &Cells) -> bool {
    cells.real().nth(values).is_some()
}

impl Sharing<'_> {
    pub fn kind(&self) -> Option<RepeatKind> {
        if let Some((order, is_sure)) = self.order()
            && self.changing().any(|other| other.name != order.name)
        {
            let order_by = order.name.clone();
            return Some(match is_sure {
                true => RepeatKind::Versions { order_by },
                false => RepeatKind::MaybeVersions { order_by },
            });
        }
        let facts = self.facts();
        let is_bare_number = names::identified(&self.identifier.name).is_none() && is_serial(self.identifier);
        if self.is_reference() || facts < 2 && is_bare_number {
            return None;
        }
        let is_restamped = self.changing().all(Cells::is_time)
            && (self.agreeing.iter().any(|other| other.is_time()) || self.groups.len() * 3 < self.distinct);
        if facts >= 1 && self.changing().next().is_none() || facts >= 2 && is_restamped {
            let is_sure = !self.may_be_like_items() && !self.changing().any(|time| self.may_recur(time));
            return Some(if is_sure { RepeatKind::Copies } else { RepeatKind::MaybeCopies });
        }
        // With nothing else in common, a shared value is a coincidence or a category.
        (facts > 0 || self.groups.len() >= 5).then_some(RepeatKind::Shared)
    }

    /// The column that would order the rows as versions, and whether they surely are.
    fn order(&self) -> Option<(&Cells, bool)> {
        let ordering = || self.differing.iter().copied().filter(|other| self.orders(other));
        let is_history = is_history(self.subject);
        if let Some(order) = ordering().find(|other| self.is_version(other)) {
            // One customer can hold several policies, each effective from its own day.
            let is_sure = !self.is_reference() && !self.has_parts()
                || !names::has(&order.name, "valid effective eff")
                || among(STATES, &names::head(&self.subject.def.name))
                || self.has_one_open_row();
            return Some((order, is_history || is_sure));
        }
        let changed = ordering().find(|other| names::has(&other.name, names::CHANGE));
        if let Some(order) = changed.filter(|_| self.may_be_states()) {
            // Stops have a sequence, and readings are recorded.
            let is_sure = self.names_one_row() || !names::has(&order.name, "seq recorded");
            return Some((order, is_history || is_sure && !self.has_parts()));
        }
        let time = ordering().find(|other| other.is_time())?;
        match is_history || self.is_one_thing_over_time() {
            true => Some((time, is_history || !names::has(&time.name, EVENTS))),
            false => self.is_restated().then(|| (time, self.names_one_row())),
        }
    }

    fn orders(&self, cells: &Cells) -> bool {
        !names::has(&cells.name, "to until end due")
            && cells.mostly(|entry| entry.time.is_some() || entry.number.is_some())
            && self.share_of_groups(|group| group.iter().map(|row| cells.codes[*row]).all_unique()) >= 0.8
    }

    /// A number must count from the first row, as `app_version`, or `rev` for revenue, does not.
    fn is_version(&self, cells: &Cells) -> bool {
        let has_first =
            |group: &[usize]| group.iter().any(|row| cells.at(*row).number.is_some_and(|n| n <= 1.0));
        names::has(&cells.name, names::VERSION)
            && (cells.is_time() || self.names_one_row() || self.share_of_groups(has_first) >= 0.5)
    }

    fn share_of_groups(&self, test: impl Fn(&[usize]) -> bool) -> f64 {
        self.groups.iter().filter(|group| test(group)).count() as f64 / self.groups.len() as f64
    }

    /// The differences that are more than a row's own key or bookkeeping.
    fn changing(&self) -> impl Iterator<Item = &Cells> {
        let differing = self.differing.iter().copied();
        differing.filter(|other| !self.subject.is_bookkeeping(&other.name) && !self.is_row_key(other))
    }

    fn is_row_key(&self, cells: &Cells) -> bool {
        self.subject.is_own_key(&cells.name)
            || cells.is_unique() && !cells.is_time() && names::identified(&cells.name).is_some()
    }

    /// In how many columns the rows agree by more than chance.
    fn facts(&self) -> usize {
        self.agreeing.iter().filter(|other| has_more_than(5, other)).count()
    }

    fn is_reference(&self) -> bool {
        self.subject.parent(&self.identifier.name).is_some()
    }

    fn stem(&self) -> Vec<String> {
        names::identified(&self.identifier.name).unwrap_or_else(|| name_words(&self.identifier.name))
    }

    /// As `policy_no` does in `policies`, and `wo` in `work_orders`.
    fn names_the_table(&self) -> bool {
        let table = &self.subject.def.name;
        let initials: String = name_words(table).iter().filter_map(|word| word.get(..1)).collect();
        let is_own = |word: String| word == initials || names::abbreviates(&word, &names::head(table));
        !self.is_reference() && self.stem().pop().is_some_and(is_own)
    }

    fn names_one_row(&self) -> bool {
        self.names_the_table()
            || !self.is_reference() && self.stem().iter().all(|word| among(ONE_EVENT, word))
    }

    fn has_one_moving_time(&self) -> bool {
        self.differing.iter().filter(|other| other.is_time()).count() == 1
    }

    /// The rows of one parent are more often its parts or its events than its states.
    fn may_be_states(&self) -> bool {
        !self.is_reference()
            || self.has_one_moving_time()
                && (self.agreeing.iter().any(|other| other.is_time() && has_more_than(5, other))
                    || self.differing.iter().any(|other| names::has(&other.name, "changed")))
    }

    fn is_one_thing_over_time(&self) -> bool {
        let refers_widely =
            |other: &Cells| self.subject.parent(&other.name).is_some() && has_more_than(20, other);
        self.names_the_table()
            && self.facts() >= 1
            && self.has_one_moving_time()
            && !self.changing().any(refers_widely)
    }

    /// An amount that every row restates, beside a status that moves on.
    fn is_restated(&self) -> bool {
        let is_measure = |cells: &Cells| self.subject.measures().any(|measure| measure.name == cells.name);
        !self.is_reference()
            && self.agreeing.iter().any(|other| has_more_than(20, other) && is_measure(other))
            && self.changing().any(|other| names::has(&other.name, "status state stage"))
    }

    /// Whether nearly every group names several things, as an order's lines name products.
    fn has_parts(&self) -> bool {
        self.changing().any(|other| {
            names::identified(&other.name).is_some()
                && !names::has(&other.name, "by user owner")
                && has_more_than(20, other)
                && varies(other, &self.groups) * 10 > self.groups.len() * 9
        })
    }

    /// Whether each period but a group's last has ended.
    fn has_one_open_row(&self) -> bool {
        let is_open_once = |end: &Cells| {
            self.share_of_groups(|group| group.iter().filter(|row| end.at(**row).missing).count() == 1) >= 0.7
        };
        self.differing.iter().any(|other| names::has(&other.name, "to until end") && is_open_once(other))
    }

    /// Such as the seats of one booking, which come in threes and fours or have numbers of their own.
    fn may_be_like_items(&self) -> bool {
        let is_attempt = |other: &Cells| names::has(&other.name, "attempt");
        let is_numbered = |other: &Cells| self.is_row_key(other) && !self.subject.is_own_key(&other.name);
        let is_import = |other: &&Cells| self.subject.is_bookkeeping(&other.name) && !is_attempt(other);
        !self.names_one_row()
            && !self.differing.iter().any(is_import)
            && (self.differing.iter().any(|other| is_numbered(other) || is_attempt(other))
                || self.share_of_groups(|group| group.len() > 2) > 0.15)
    }

    /// Such as the refills of one prescription.
    fn may_recur(&self, time: &Cells) -> bool {
        let wait =
            |group: &Vec<usize>| Some((time.at(group[0]).time? - time.at(group[1]).time?).num_seconds());
        let mut waits = self.groups.iter().filter_map(wait).map(|wait| wait.abs() as f64).collect_vec();
        let is_stamp = names::has(&time.name, "created updated modified")
            && self.agreeing.iter().any(|other| other.is_time());
        !is_stamp && !waits.is_empty() && median(&mut waits) > RECURRENCE_SECONDS
    }
}
