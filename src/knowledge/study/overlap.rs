//! Counts the rows of one table that are also in a look-alike.

use std::collections::HashSet;

use itertools::Itertools;

use super::cells::{Cells, Rows, hash};
use super::sampling::MOST_KEYS;
use super::{Study, Subject, names};
use crate::knowledge::text::fold;

const WEEK_SECONDS: i64 = 7 * 86_400;

/// A column of one table, and the column that plays its part in the other.
pub type Pair<'s> = (&'s Cells, &'s Cells);

#[derive(Default)]
pub struct Overlap {
    pub checked: u64,
    pub also_there: u64,
    /// The column that names a shared row in both tables, if one does.
    pub key: Option<String>,
}

pub fn identifies(subject: &Subject<'_>, cells: &Cells) -> bool {
    cells.entries.len() * 10 >= subject.rows.len * 8
        && cells.is_code()
        && subject.parent(&cells.name).is_none()
}

/// Systems recode statuses and change units, so rows are matched in several ways, each on few columns.
pub async fn find(study: &Study<'_>, one: &Subject<'_>, other: &Subject<'_>, pairs: &[Pair<'_>]) -> Overlap {
    let is_dating = |mine: &Cells| one.profile.dated_by.as_ref() == Some(&mine.name);
    let is_measure = |mine: &Cells| one.measures().any(|measure| measure.name == mine.name);
    let chosen = |wanted: &dyn Fn(&Cells) -> bool| {
        pairs.iter().copied().filter(|(mine, _)| wanted(mine)).collect_vec()
    };
    let who_and_when = chosen(&|mine| one.parent(&mine.name).is_some() || is_dating(mine));
    let is_sharp = who_and_when.len() > 1
        && who_and_when.iter().any(|(mine, theirs)| mine.has_clock() && theirs.has_clock());
    let varied = chosen(&|mine| !identifies(one, mine) && mine.entries.len() > 12);
    let facts = if is_sharp { who_and_when } else { varied.clone() };
    let but_measures = facts.iter().copied().filter(|(mine, _)| !is_measure(mine)).collect_vec();
    // Sound monthly figures, such as a budget and its outcome, agree in all but their measures too.
    let is_of_events = but_measures.iter().any(|(mine, _)| mine.is_time() && mine.entries.len() > 120);
    let is_other_way = is_of_events && (2..facts.len()).contains(&but_measures.len());
    let (code, when) = (chosen(&|mine| identifies(one, mine)), chosen(&is_dating));

    let mut ways = Vec::from_iter(code.first().map(|&code| Way::Key(vec![code])));
    ways.extend(numbering(one, other).zip(when.first()).map(|(number, &day)| Way::Key(vec![number, day])));
    ways.push(Way::Facts(facts));
    ways.extend(is_other_way.then_some(Way::Facts(but_measures)));
    let (tables, mut found) = (Tables { study, one, other }, Overlap::default());
    for way in ways {
        let (counted, key) = match way {
            Way::Key(key) => (tables.count_by_key(&key, &varied).await, Some(key[0])),
            Way::Facts(facts) if tells_rows_apart(one, &facts) => (tables.count(&facts).await, None),
            Way::Facts(_) => continue,
        };
        (found.checked, found.also_there) = counted.unwrap_or((found.checked, 0));
        if found.also_there > 0 {
            return Overlap { key: key.map(|(mine, _)| mine.name.clone()), ..found };
        }
    }
    found
}

enum Way<'s> {
    /// A code, or a number and its day.
    Key(Vec<Pair<'s>>),
    Facts(Vec<Pair<'s>>),
}

fn tells_rows_apart(one: &Subject<'_>, columns: &[Pair<'_>]) -> bool {
    let prints = prints(&one.rows, columns, |pair| pair.0, 0);
    prints.is_some_and(|prints| prints.iter().unique().count() * 10 >= prints.len() * 7)
}

/// A column, with one name in both tables, that numbers their rows or the things that they are versions of.
fn numbering<'s>(one: &'s Subject<'_>, other: &'s Subject<'_>) -> Option<Pair<'s>> {
    let numbers = |subject: &Subject<'_>, cells: &Cells| {
        names::identified(&cells.name).is_some()
            && subject.parent(&cells.name).is_none()
            && cells.entries.len() * 4 >= subject.rows.len
    };
    let namesake = |mine: &'s Cells| {
        let theirs = other.ordinary().find(|theirs| theirs.name.eq_ignore_ascii_case(&mine.name))?;
        (numbers(one, mine) && numbers(other, theirs)).then_some((mine, theirs))
    };
    // A business's own number outlives a move to another system, where a bare `id` may not.
    one.ordinary().filter_map(namesake).max_by_key(|(mine, _)| mine.name.len())
}

struct Tables<'t, 'a> {
    study: &'t Study<'a>,
    one: &'t Subject<'a>,
    other: &'t Subject<'a>,
}

impl Tables<'_, '_> {
    /// The rows looked for, and those found.
    async fn count(&self, columns: &[Pair<'_>]) -> Option<(u64, u64)> {
        let (lead, their_lead) = columns.iter().max_by_key(|(mine, _)| mine.entries.len())?;
        let matches =
            self.study.matching(self.other, &their_lead.name, lead.spread(MOST_KEYS).collect()).await?;
        let there: HashSet<u64> = prints(&matches.rows, columns, |pair| pair.1, 0)?.into_iter().collect();
        let asked = (0..self.one.rows.len).filter(|row| matches.covers(lead.at(*row).key)).collect_vec();
        let matching = |shift: i64| {
            let own = prints(&self.one.rows, columns, |pair| pair.0, shift)?;
            Some(asked.iter().filter(|row| there.contains(&own[**row])).count())
        };
        let found = matching(0)?;
        // As many rows as would match had they happened a week later, match by chance.
        let is_chance =
            columns.iter().any(|(mine, _)| mine.is_time()) && found <= 2 + 2 * matching(WEEK_SECONDS)?;
        Some((asked.len() as u64, if is_chance { 0 } else { found as u64 }))
    }

    /// Two systems can each count from 1, so most rows that share a key must agree in another column too.
    async fn count_by_key(&self, key: &[Pair<'_>], varied: &[Pair<'_>]) -> Option<(u64, u64)> {
        let (checked, found) = self.count(key).await?;
        let is_other = |(mine, _): &&Pair<'_>| key.iter().all(|(part, _)| part.name != mine.name);
        let others = varied.iter().filter(is_other).copied().collect_vec();
        if found == 0 || others.is_empty() && key[0].0.is_code() {
            return Some((checked, found));
        }
        for other in others {
            if self.count(&[key, &[other]].concat()).await?.1 * 2 > found {
                return Some((checked, found));
            }
        }
        Some((checked, 0))
    }
}

/// A hash of what each row means in one `side` of `columns`, with its times `shift` seconds later.
fn prints<'s>(
    rows: &Rows,
    columns: &[Pair<'s>],
    side: fn(Pair<'s>) -> &'s Cells,
    shift: i64,
) -> Option<Vec<u64>> {
    let mut prints = vec![0_u64; rows.len];
    for &pair in columns {
        let (cells, by_minute) = (rows.column(&side(pair).name)?, pair.0.has_clock() && pair.1.has_clock());
        let meanings = cells.entries.iter().map(|entry| match (entry.time, entry.number) {
            _ if entry.missing => 0,
            (Some(time), _) => {
                ((time.and_utc().timestamp() + shift) / if by_minute { 60 } else { 86_400 }) as u64
            }
            (_, Some(number)) => number.to_bits(),
            _ => hash(fold(&entry.value.as_text())),
        });
        let meanings = meanings.collect_vec();
        for (print, code) in prints.iter_mut().zip(&cells.codes) {
            *print = hash((*print, meanings[*code as usize]));
        }
    }
    Some(prints)
}
