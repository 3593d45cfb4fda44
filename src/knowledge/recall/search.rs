//! Ranks tables, and corpus entries, by the words that they share with a question.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;

use itertools::Itertools;

use crate::domain::{Catalog, TableDef};
use crate::knowledge::corpus::Corpus;
use crate::knowledge::text::{among, stem, words};

const NAME: f32 = 1.5;
const DESCRIPTION: f32 = 0.6;
/// A word that only begins, or is begun by, the one asked for.
const PARTIAL: f32 = 0.5;
/// These mostly say what to compute, not from where.
const ARITHMETIC: &str =
    "number count average total percentage name names different highest lowest maximum minimum order";
/// A larger family holds nearly every word, so belonging to it shows nothing.
const LARGEST_FAMILY: usize = 80;

/// Stems, each with its weight.
pub type Terms = BTreeMap<String, f32>;

#[derive(Default)]
pub struct Index {
    postings: BTreeMap<String, Vec<(usize, f32)>>,
    len: usize,
}

impl Index {
    /// Each document is a list of texts with their weights. A word counts for more in a short text.
    pub fn new(documents: Vec<Vec<(&str, f32)>>) -> Self {
        let split = |(text, weight): (&str, f32)| {
            let bare = words(text)
                .into_iter()
                .map(|word| word.trim_matches(|c: char| c.is_ascii_digit()).to_owned());
            (bare.filter(|word| !word.is_empty()).collect_vec(), weight)
        };
        let documents: Vec<Vec<(Vec<String>, f32)>> =
            documents.into_iter().map(|texts| texts.into_iter().map(split).collect()).collect();
        let stems = documents.iter().flat_map(|texts| texts.iter().flat_map(|(words, _)| words).unique());
        let known: HashSet<String> = stems.map(|word| stem(word)).duplicates().collect();
        // `countrylanguage` is also `country` and `language`.
        let halves = |word: &str| {
            let cuts = (3..word.len().saturating_sub(2)).filter(|_| (7..30).contains(&word.len()));
            cuts.map(|cut| [stem(&word[..cut]), stem(&word[cut..])])
                .find(|two| two.iter().all(|half| known.contains(half)))
        };
        let mut analysed: HashMap<&str, Vec<String>> = HashMap::new();
        let mut index = Self { len: documents.len(), ..Self::default() };
        for (place, texts) in documents.iter().enumerate() {
            for (words, weight) in texts {
                let weight = weight * (1.0 + 0.5 / words.len() as f32);
                for word in words {
                    let terms = analysed
                        .entry(word)
                        .or_insert_with(|| halves(word).into_iter().flatten().chain([stem(word)]).collect());
                    for term in terms {
                        let list = index.postings.entry(term.clone()).or_default();
                        match list.last_mut() {
                            Some((last, most)) if *last == place => *most = most.max(weight),
                            _ => list.push((place, weight)),
                        }
                    }
                }
            }
        }
        index
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn knows(&self, word: &str) -> bool {
        self.postings.contains_key(&stem(word))
    }

    /// Adds the words of `text` to a search.
    pub fn add_terms(&self, terms: &mut Terms, text: &str, weight: f32) {
        let mut add = |term: String, own: f32| {
            let most = terms.entry(term).or_default();
            *most = most.max(own * weight);
        };
        let words = words(text);
        for word in &words {
            match word.parse::<u64>() {
                Ok(1900..=2099) => ["year", "date"].into_iter().for_each(|implied| add(stem(implied), 0.3)),
                Ok(_) => {}
                Err(_) => add(stem(word), if among(ARITHMETIC, word) { 0.4 } else { 1.0 }),
            }
        }
        for joined in words.windows(2).map(|two| two.concat()).filter(|joined| self.knows(joined)) {
            add(stem(&joined), 1.0);
        }
    }

    /// Each document that holds the term, or a longer or shorter form of it, with its best weight.
    fn hits(&self, term: &str) -> Vec<(usize, f32)> {
        let mut hits = self.postings.get(term).cloned().unwrap_or_default();
        if term.len() >= 4 {
            let after = self.postings.range::<str, _>((Bound::Excluded(term), Bound::Unbounded));
            let longer = after.take_while(|(other, _)| other.starts_with(term)).map(|(_, list)| list);
            let shorter = (4..term.len()).filter_map(|end| self.postings.get(&term[..end]));
            hits.extend(longer.chain(shorter).flatten().map(|(place, weight)| (*place, weight * PARTIAL)));
            hits.sort_unstable_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
            hits.dedup_by_key(|(place, _)| *place);
        }
        hits
    }

    pub fn scores(&self, terms: &Terms) -> Vec<f32> {
        let mut scores = vec![0.0; self.len];
        for (term, weight) in terms {
            let hits = self.hits(term);
            let rarity = rarity(self.len, hits.len());
            hits.iter().for_each(|(place, own)| scores[*place] += weight * own * rarity);
        }
        scores
    }
}

fn rarity(all: usize, having: usize) -> f32 {
    (all as f32 / having.max(1) as f32).ln_1p()
}

/// Scales the greatest score to 1.
pub fn normalise(scores: &mut [f32]) {
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter_mut().for_each(|score| *score /= best);
}

/// The places of the `most` greatest scores, best first.
pub fn best(scores: &[f32], most: usize) -> Vec<usize> {
    (0..scores.len())
        .k_smallest_by(most, |one, other| scores[*other].total_cmp(&scores[*one]).then(one.cmp(other)))
        .collect()
}

pub struct TableSearch {
    pub index: Index,
    neighbours: Vec<Vec<usize>>,
    /// Tables that are joined by keys, or share a schema or a `prefix__`, are a family.
    family: Vec<usize>,
    family_sizes: Vec<usize>,
}

impl TableSearch {
    pub fn new(catalog: &Catalog, corpus: &Corpus, places: &HashMap<String, usize>) -> Self {
        let (tables, notes) = (catalog.tables(), corpus.table_notes(catalog));
        let has_schemas = !tables.iter().map(|table| &table.schema).all_equal();
        let home = |table: &'_ TableDef| -> Option<String> {
            let prefix = table.name.split_once("__").map(|(prefix, _)| prefix.to_owned());
            prefix.or(table.schema.clone().filter(|_| has_schemas))
        };
        let homes: Vec<Option<String>> = tables.iter().map(home).collect();
        let mut documents = Vec::new();
        let mut neighbours = vec![Vec::new(); tables.len()];
        for (place, table) in tables.iter().enumerate() {
            let note = notes.get(table.sql_name.as_str());
            let column_weight = 1.0 / (1.0 + 0.2 * (table.columns.len() as f32 / 10.0).ln_1p());
            let mut texts =
                vec![(table.name.split_once("__").map_or(table.name.as_str(), |(_, name)| name), NAME)];
            texts.extend(homes[place].as_deref().map(|home| (home, 0.75)));
            texts.extend(table.columns.iter().map(|column| (column.name.as_str(), column_weight)));
            let comments = table.columns.iter().filter_map(|column| column.comment.as_ref());
            let described = comments.chain(note.iter().flat_map(|note| note.columns.values()));
            texts.extend(described.map(|text| (text.as_str(), DESCRIPTION)));
            texts.extend(
                table
                    .comment
                    .iter()
                    .chain(note.map(|note| &note.description))
                    .map(|text| (text.as_str(), 2.0 * DESCRIPTION)),
            );
            documents.push(texts);
            let written = note.map(|note| note.foreign_keys(table, catalog)).unwrap_or_default();
            let declared =
                table.foreign_keys.iter().chain(&written).filter_map(|key| catalog.table(&key.table));
            for parent in declared
                .chain(named_parents(table, catalog))
                .filter_map(|parent| places.get(&parent.sql_name))
            {
                if *parent != place && !neighbours[place].contains(parent) {
                    neighbours[place].push(*parent);
                    neighbours[*parent].push(place);
                }
            }
        }
        let family = families(&homes, &neighbours);
        let mut family_sizes = vec![0; family.iter().max().map_or(0, |last| last + 1)];
        family.iter().for_each(|own| family_sizes[*own] += 1);
        Self { index: Index::new(documents), neighbours, family, family_sizes }
    }

    /// A question's words are spread over the tables that it joins. So a table scores for its own
    /// words, for those of its neighbours, and for those of its family.
    pub fn scores(&self, terms: &Terms) -> Vec<f32> {
        let (tables, families) = (self.family.len(), self.family_sizes.len());
        let (mut own, mut near, mut shared) = (vec![0.0; tables], vec![0.0; tables], vec![0.0; families]);
        for (term, weight) in terms {
            let hits = self.index.hits(term);
            let (mut in_reach, mut in_family) = (vec![0.0_f32; tables], vec![0.0_f32; families]);
            for &(place, hit) in &hits {
                own[place] += weight * hit * rarity(tables, hits.len());
                in_family[self.family[place]] = in_family[self.family[place]].max(hit);
                in_reach[place] = in_reach[place].max(hit);
                self.neighbours[place]
                    .iter()
                    .for_each(|other| in_reach[*other] = in_reach[*other].max(0.8 * hit));
            }
            let among_families = rarity(families, in_family.iter().filter(|hit| **hit > 0.0).count());
            let weight =
                weight * if families >= 20 { among_families } else { 0.7 * rarity(tables, hits.len()) };
            near.iter_mut().zip(in_reach).for_each(|(sum, hit)| *sum += weight * hit);
            shared.iter_mut().zip(in_family).for_each(|(sum, hit)| *sum += weight * hit);
        }
        let score = |place: usize| {
            let size = self.family_sizes[self.family[place]];
            let kin = if size > LARGEST_FAMILY { near[place] } else { shared[self.family[place]] };
            0.4 * own[place] + 0.5 * near[place] + kin / (1.0 + 0.1 * (size.min(LARGEST_FAMILY) as f32).ln())
        };
        let mut scores: Vec<f32> = (0..tables).map(score).collect();
        normalise(&mut scores);
        scores
    }

    /// Adds likeness in meaning, of the table and of the best of its family.
    pub fn add_meaning(&self, scores: &mut [f32], likeness: &[f32]) {
        let mut best = vec![f32::MIN; self.family_sizes.len()];
        self.family.iter().zip(likeness).for_each(|(family, own)| best[*family] = best[*family].max(*own));
        for ((score, own), family) in scores.iter_mut().zip(likeness).zip(&self.family) {
            *score += 0.4 * own
                + 0.4 * if self.family_sizes[*family] > LARGEST_FAMILY { *own } else { best[*family] };
        }
    }

    /// Draws each table towards its best neighbour, so that the tables in between come too.
    pub fn widen(&self, scores: &[f32]) -> Vec<f32> {
        let widened = |(own, neighbours): (&f32, &Vec<usize>)| {
            let best = neighbours.iter().map(|other| scores[*other]).fold(*own, f32::max);
            own + 0.3 * (best - own) + 0.02 * own * (neighbours.len() as f32).ln_1p()
        };
        scores.iter().zip(&self.neighbours).map(widened).collect()
    }
}

/// Where keys are not declared, `customer_id` still leads to the `customers` beside it.
fn named_parents<'a>(table: &'a TableDef, catalog: &'a Catalog) -> impl Iterator<Item = &'a TableDef> {
    let prefix = table.name.find("__").map_or("", |end| &table.name[..end + 2]);
    table.columns.iter().filter(|_| table.foreign_keys.is_empty()).filter_map(move |column| {
        let stem = crate::knowledge::study::names::identified(&column.name)
            .filter(|stem| !stem.is_empty())?
            .join("_");
        let names = ["", "s", "es"].map(|ending| format!("{prefix}{stem}{ending}"));
        names.iter().find_map(|name| catalog.named(name).find(|parent| parent.schema == table.schema))
    })
}

fn families(homes: &[Option<String>], neighbours: &[Vec<usize>]) -> Vec<usize> {
    let mut family = vec![usize::MAX; homes.len()];
    let mut named: HashMap<&str, usize> = HashMap::new();
    let mut count = 0;
    for start in 0..homes.len() {
        if family[start] != usize::MAX {
            continue;
        }
        let number = homes[start].as_deref().map_or(count, |home| *named.entry(home).or_insert(count));
        count += usize::from(number == count);
        let mut reached = vec![start];
        while let Some(place) = reached.pop() {
            family[place] = number;
            reached.extend(
                neighbours[place]
                    .iter()
                    .filter(|other| family[**other] == usize::MAX && homes[**other] == homes[start]),
            );
        }
    }
    family
}
