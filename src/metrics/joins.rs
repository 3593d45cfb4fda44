//! The ways from one table to another that repeat no row.

use itertools::Itertools;

use super::{Compiler, Definition, Kind, Result, decline};
use crate::domain::profile::LinkSource;
use crate::domain::{ForeignKey, TableDef};

const MAX_HOPS: usize = 5;
/// Bounds the search in a schema where everything refers to everything.
const MAX_PATHS: usize = 5_000;

/// A join that finds at most one row of `to`.
#[derive(Clone, Debug)]
pub struct Hop<'a> {
    pub to: &'a TableDef,
    /// Pairs of expressions that must be equal: on the table before, and on `to`.
    pub on: Vec<(String, String)>,
    pub entity: Option<&'a str>,
}

pub type Path<'a> = Vec<Hop<'a>>;

impl PartialEq for Hop<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.to.sql_name == other.to.sql_name && self.on == other.on
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn table(&self, name: &str) -> Result<&'a TableDef> {
        match self.catalog.table(name.trim()) {
            Some(table) => Ok(table),
            None => decline!("The database has no table {name} that you may read."),
        }
    }

    pub(super) fn is_table(&self, name: &str, table: &TableDef) -> bool {
        self.catalog.table(name).is_some_and(|found| found.sql_name == table.sql_name)
    }

    pub(super) fn dimensions_of(
        &self,
        table: &'a TableDef,
    ) -> impl Iterator<Item = &'a Definition> + use<'a> {
        let (compiler, all) = (*self, self.metrics.of_kind(Kind::Dimension));
        all.filter(move |it| it.table.as_ref().is_some_and(|own| compiler.is_table(own, table)))
    }

    /// The entity's key in `table`, if it has the entity.
    pub(super) fn key_of(&self, entity: &'a Definition, table: &TableDef) -> Option<&'a str> {
        let mut holders = entity.identifies.iter().chain(&entity.referenced_by);
        holders.find(|(name, _)| self.is_table(name, table)).map(|(_, key)| key.as_str())
    }

    pub(super) fn hops_by_entity(&self, from: &'a TableDef, entity: &'a Definition) -> Vec<Hop<'a>> {
        let Some(key) = self.key_of(entity, from).filter(|key| !key.is_empty()) else { return Vec::new() };
        let hop = |(name, own): (&String, &String)| {
            let to = self.catalog.table(name).filter(|to| to.sql_name != from.sql_name && !own.is_empty())?;
            Some(Hop { to, on: vec![(key.to_owned(), own.clone())], entity: Some(&entity.id) })
        };
        entity.identifies.iter().filter_map(hop).collect()
    }

    /// Fails if the rows show that `hop`, which no constraint vouches for, finds more than one.
    pub fn check_finds_one(&self, hop: &Hop) -> Result<()> {
        let [(_, key)] = &hop.on[..] else { return Ok(()) };
        let column = hop.to.columns.iter().find(|it| it.sql_name.eq_ignore_ascii_case(key));
        let profile = self.profiles.table(&hop.to.sql_name).filter(|profile| !profile.sampled);
        match profile.zip(column).and_then(|(profile, column)| profile.column(&column.name)) {
            Some(counts) if counts.distinct < counts.present => decline!(
                "Several rows of {} share one {key}, so joining it would count some rows more than once.",
                hop.to.sql_name
            ),
            _ => Ok(()),
        }
    }

    fn hop(&self, from: &TableDef, key: &ForeignKey) -> Option<Hop<'a>> {
        let to = self.catalog.table(&key.table)?;
        let references = if key.references.is_empty() { &to.primary_key } else { &key.references };
        let pair = |(own, theirs): (&String, &String)| {
            Some((from.column(own)?.sql_name.clone(), to.column(theirs)?.sql_name.clone()))
        };
        let on = key.columns.iter().zip(references).map(pair).collect::<Option<Vec<_>>>()?;
        (on.len() == key.columns.len()).then_some(Hop { to, on, entity: None })
    }

    /// By entities, declared keys and the corpus's keys, and by learnt ones where those say nothing.
    pub fn hops(&self, from: &'a TableDef) -> Vec<Hop<'a>> {
        let mut hops =
            self.metrics.of_kind(Kind::Entity).flat_map(|it| self.hops_by_entity(from, it)).collect_vec();
        let written = self.metrics.written_keys.get(&from.sql_name).into_iter().flatten();
        for hop in from.foreign_keys.iter().chain(written).filter_map(|key| self.hop(from, key)) {
            if !hops.iter().any(|known| known.to.sql_name == hop.to.sql_name && known.on == hop.on) {
                hops.push(hop);
            }
        }
        let links = self.profiles.table(&from.sql_name).into_iter().flat_map(|profile| &profile.links);
        let learnt = links.filter(|link| link.source == LinkSource::Learnt && link.holds());
        for hop in learnt.filter_map(|link| self.hop(from, &link.key)) {
            if !hops.iter().any(|known| known.on[0].0 == hop.on[0].0) {
                hops.push(hop);
            }
        }
        hops
    }

    /// Every path from `from` that meets no table twice, shortest first.
    pub(super) fn paths(&self, from: &'a TableDef) -> Vec<Path<'a>> {
        let (mut paths, mut done) = (vec![Path::new()], 0);
        while let Some(path) =
            paths.get(done).filter(|it| it.len() < MAX_HOPS && paths.len() < MAX_PATHS).cloned()
        {
            let is_new = |hop: &Hop| {
                let mut met = path.iter().map(|it| it.to).chain([from]);
                // A second hop by one entity ends where a single one does.
                let repeats_entity =
                    hop.entity.is_some() && path.last().is_some_and(|it| it.entity == hop.entity);
                !repeats_entity && met.all(|table| table.sql_name != hop.to.sql_name)
            };
            let onward = self.hops(path.last().map_or(from, |hop| hop.to)).into_iter().filter(is_new);
            paths.extend(onward.map(|hop| [path.clone(), vec![hop]].concat()));
            done += 1;
        }
        paths
    }

    /// The one path from `from` to `to`.
    pub(super) fn path(&self, from: &'a TableDef, to: &'a TableDef) -> Result<Path<'a>> {
        if from.sql_name == to.sql_name {
            return Ok(Path::new());
        }
        let ends_at =
            |path: &Path, end: &TableDef| path.last().is_some_and(|hop| hop.to.sql_name == end.sql_name);
        let mut paths = self.paths(from).into_iter().filter(|path| ends_at(path, to)).collect_vec();
        if paths.is_empty() {
            paths.extend(self.paths_to_only_child(from, to));
        }
        let (start, end) = (&from.sql_name, &to.sql_name);
        match &paths[..] {
            [] if self.paths(to).iter().any(|path| ends_at(path, from)) => {
                decline!(
                    "One row of {start} can have many rows of {end}, so it would be counted once for each."
                )
            }
            [] => decline!("No known key leads from a row of {start} to one row of {end}."),
            [_] => Ok(paths.swap_remove(0)),
            _ if self.agree(from, &paths) => Ok(paths.swap_remove(0)),
            _ => {
                let step = |hop: &Hop| hop.on[0].0.clone();
                let ways = paths.iter().take(4).map(|path| path.iter().map(step).join(".")).join(", or ");
                decline!(
                    "There is more than one path from {start} to {end}, and they can give different figures. \
                     Put the keys to follow before the column's name: {ways}."
                )
            }
        }
    }

    /// A key that is unique in the child also leads from the parent to one row.
    fn paths_to_only_child(&self, parent: &'a TableDef, child: &'a TableDef) -> Vec<Path<'a>> {
        let is_unique =
            |key: &&ForeignKey| child.primary_key == key.columns || child.unique_keys.contains(&key.columns);
        let up = child.foreign_keys.iter().filter(is_unique).filter_map(|key| self.hop(child, key));
        let down = |hop: Hop| {
            vec![Hop { to: child, on: hop.on.into_iter().map(|(a, b)| (b, a)).collect(), entity: None }]
        };
        up.filter(|hop| hop.to.sql_name == parent.sql_name).map(down).collect()
    }

    /// Whether the first of `paths` is the table's own key, and the profile compared the others with it
    /// and found them to lead to the same rows.
    fn agree(&self, from: &TableDef, paths: &[Path]) -> bool {
        let Some(profile) = self.profiles.table(&from.sql_name) else { return false };
        let is_direct = |path: &Path| path.len() == 1;
        is_direct(&paths[0])
            && !paths[1..].iter().any(is_direct)
            && paths[1..].iter().all(|path| {
                let keys = path.iter().map(|hop| &hop.to.sql_name).collect_vec();
                profile
                    .agreeing_paths
                    .iter()
                    .any(|known| known.iter().map(|key| &key.table).eq(keys.iter().copied()))
            })
    }
}
