//! A result's numbers, each filed under its place on the axis, its series and its panel.
//!
//! Whatever reshapes them here also says so on the page.

use std::collections::HashMap;

use itertools::Itertools;

use super::dimension::{Dimension, Scale, Slot};
use crate::chart::form::Sort;
use crate::chart::measure::Measure;
use crate::chart::page::Page;
use crate::chart::{ChartError, invalid, text};
use crate::domain::heading::in_sentence;
use crate::domain::{ColumnRole, Sum, Table, Value, name_words};
use crate::{locale, say};

/// Indexes of [`Cube::dimensions`] and [`Point::at`].
pub const X: usize = 0;
pub const SERIES: usize = 1;
pub const FACET: usize = 2;
/// An extra index for [`Cube::sum`], which stands for rows that are drawn in one place.
pub const REPEATS: usize = 3;

#[derive(Clone, Debug)]
pub struct Point {
    pub at: [usize; 3],
    pub measure: usize,
    pub row: usize,
    pub value: f64,
    /// The value with all its digits.
    pub cell: Value,
}

/// What becomes of the slots that do not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Omit,
    /// They are added up as "Other".
    Gather,
}

pub struct Cube {
    pub dimensions: [Dimension; 3],
    pub measures: Vec<Measure>,
    /// A NULL value gets no point.
    pub points: Vec<Point>,
    /// Whether every measure adds up along each dimension and, in the last item, within one place.
    sums: [Sum; 4],
}

impl Cube {
    pub fn new(table: &Table, columns: [Option<usize>; 3], measures: &[usize]) -> Result<Self, ChartError> {
        let measures: Vec<Measure> =
            measures.iter().map(|&column| Measure::new(table, column)).try_collect()?;
        let [(x, x_of), (series, series_of), (facets, facet_of)] =
            columns.map(|column| Dimension::read(table, column));
        let point = |(row, measure): (usize, usize)| {
            let cell = &table.rows[row][measures[measure].column];
            let at = [x_of[row], series_of[row], facet_of[row]];
            Some(Point { at, measure, row, value: measures[measure].coordinates[row]?, cell: cell.clone() })
        };
        let points = (0..table.rows.len()).cartesian_product(0..measures.len()).filter_map(point).collect();
        let sums = [X, SERIES, FACET, REPEATS].map(|along| {
            let shared = (0..3).filter(|&it| it != along).filter_map(|it| columns[it]).collect_vec();
            measures.iter().map(|it| table.sum_within(it.column, &shared)).min().unwrap_or(Sum::Unproved)
        });
        let mut cube = Self { dimensions: [x, series, facets], measures, points, sums };
        for dimension in [SERIES, FACET] {
            if cube.dimensions[dimension].scale.is_some() {
                cube.keep(dimension, &cube.dimensions[dimension].natural_order(), Rest::Omit);
            }
        }
        Ok(cube)
    }

    pub fn x(&self) -> &Dimension {
        &self.dimensions[X]
    }

    /// Whether points that differ only in this dimension may be added up.
    pub fn sum(&self, along: usize) -> Sum {
        self.sums[along]
    }

    pub fn has_negatives(&self) -> bool {
        self.points.iter().any(|point| point.value < 0.0)
    }

    pub fn write(&self, point: &Point) -> String {
        self.measures[point.measure].write(&point.cell)
    }

    /// Keeps only these slots of a dimension, in this order.
    pub fn keep(&mut self, dimension: usize, kept: &[usize], rest: Rest) {
        let slots = &mut self.dimensions[dimension].slots;
        let left_out = slots.len() - kept.len();
        let gathers = rest == Rest::Gather && left_out > 0;
        let mut moved = vec![gathers.then_some(kept.len()); slots.len()];
        for (new, &old) in kept.iter().enumerate() {
            moved[old] = Some(new);
        }
        *slots = kept.iter().map(|&old| slots[old].clone()).collect();
        self.points
            .retain_mut(|point| moved[point.at[dimension]].map(|new| point.at[dimension] = new).is_some());
        if gathers {
            let label = say!("chart-other", count = left_out);
            slots.push(Slot { label, key: None, is_other: true });
            self.add_up();
        }
        self.points.sort_by_key(|point| point.at[X]);
    }

    fn add_up(&mut self) {
        self.points.sort_by_key(|point| (point.at, point.measure));
        let same_place =
            self.points.chunk_by(|one, other| (one.at, one.measure) == (other.at, other.measure));
        let sum = |points: &[Point]| match points {
            [only] => only.clone(),
            _ => Point {
                value: points.iter().map(|point| point.value).sum(),
                cell: self.measures[points[0].measure].total(points.iter().map(|point| &point.cell)),
                ..points[0].clone()
            },
        };
        self.points = same_place.map(sum).collect();
    }

    /// Puts the x slots at their times or numbers. A row that has none cannot be placed.
    pub fn place_on_scale(&mut self, page: &mut Page) -> Result<(), ChartError> {
        let mut order = self.x().natural_order();
        order.retain(|&slot| self.x().slots[slot].key.is_some());
        let unplaced = self.points.iter().filter(|point| self.x().slots[point.at[X]].key.is_none());
        let unplaced = unplaced.map(|point| point.row).unique().count() as u64;
        let name = in_sentence(&self.x().name);
        self.keep(X, &order, Rest::Omit);
        if self.points.is_empty() {
            return invalid(format!("No row has both a value and its {name}."));
        }
        if unplaced > 0 {
            page.remark(say!("chart-leaves-out-empty", rows = say!("rows", count = unplaced), name = name));
        }
        self.dimensions[X].step = self.x().regular_step();
        self.dimensions[X].is_scaled = true;
        Ok(())
    }

    /// Adds up or separates the rows that would be drawn in one place.
    pub fn resolve_repeats(&mut self, table: &Table, page: &mut Page) -> Result<(), ChartError> {
        let place = |point: &Point| (point.at, point.measure);
        let Some(repeated) = self.points.iter().duplicates_by(|point| place(point)).next() else {
            return Ok(());
        };
        let places = self.points.iter().map(place).unique().count();
        let name = in_sentence(&self.x().name);
        // A few repeats are different things with one name. Many are the details of each group.
        let are_details = self.x().is_scaled || self.points.len() >= (2 * places).max(6);
        if are_details && self.sum(REPEATS) == Sum::Meaningful {
            page.remark(say!("chart-repeats-added", name = name));
            self.add_up();
        } else if self.x().is_scaled {
            return invalid(format!(
                "Several rows share the {name} {}, and their values cannot be added up. \
                 The chart needs one row for each, or a color column that tells them apart.",
                self.x().slots[repeated.at[X]].label
            ));
        } else {
            page.remark(say!("chart-repeats-apart", name = name));
            self.separate(table);
        }
        Ok(())
    }

    /// Gives each repeat a slot of its own, named by a column that tells them apart, or else numbered.
    fn separate(&mut self, table: &Table) {
        self.points.sort_by_key(|point| point.row);
        let mut turns: HashMap<[usize; 3], usize> = HashMap::new();
        // Each new slot is (the old slot, which repeat of it this is, its first row).
        let mut slots: Vec<(usize, usize, usize)> = Vec::new();
        let mut known = HashMap::new();
        for row in self.points.chunk_by_mut(|one, other| one.row == other.row) {
            let (old, turn) =
                (row[0].at[X], *turns.entry(row[0].at).and_modify(|turn| *turn += 1).or_insert(1));
            let new = *known.entry((old, turn)).or_insert_with(|| {
                slots.push((old, turn, row[0].row));
                slots.len() - 1
            });
            row.iter_mut().for_each(|point| point.at[X] = new);
        }
        let is_repeated = |old: usize| known.contains_key(&(old, 2));
        let tells_apart = |&column: &usize| {
            table.role(column) != ColumnRole::Measure
                && slots.iter().map(|&(old, _, row)| (old, table.rows[row][column].as_text())).all_unique()
        };
        let detail = (0..table.columns.len())
            .filter(tells_apart)
            .min_by_key(|&column| table.columns[column].kind.is_number());
        let slot = |&(old, turn, row): &(usize, usize, usize)| {
            let mut slot = self.x().slots[old].clone();
            if is_repeated(old) {
                let detail =
                    detail.map_or(turn.to_string(), |column| text::clean(&table.rows[row][column].as_text()));
                slot.label = format!("{} ({detail})", slot.label);
            }
            slot
        };
        self.dimensions[X].slots = slots.iter().map(slot).collect();
    }

    /// Each slot's size by the first measure: its sum if that means anything, else its mean.
    fn sizes(&self, dimension: usize) -> Vec<Option<f64>> {
        let mut sums = vec![(0.0, 0.0); self.dimensions[dimension].len()];
        for point in self.points.iter().filter(|point| point.measure == 0) {
            let (sum, count) = &mut sums[point.at[dimension]];
            (*sum, *count) = (*sum + point.value, *count + 1.0);
        }
        let adds = self.sum(REPEATS) > Sum::Meaningless;
        sums.into_iter()
            .map(|(sum, count)| (count > 0.0).then(|| if adds { sum } else { sum / count }))
            .collect()
    }

    /// Whether the x slots already stand in order of size.
    pub fn is_ranked(&self) -> bool {
        let sizes = self.sizes(X).into_iter().flatten();
        sizes.clone().is_sorted() || sizes.rev().is_sorted()
    }

    pub fn sort(&mut self, sort: Sort) {
        let sizes = self.sizes(X);
        let sign = if sort == Sort::Descending { -1.0 } else { 1.0 };
        let size = |slot: usize| sizes[slot].map_or(f64::INFINITY, |size| sign * size);
        let order = match sort {
            Sort::Label => self.x().natural_order(),
            _ => (0..sizes.len()).sorted_by(|&one, &other| size(one).total_cmp(&size(other))).collect(),
        };
        self.keep(X, &order, Rest::Omit);
    }

    /// Cuts a dimension down to its `most` largest slots, or its smallest if it is ranked that way.
    pub fn limit(&mut self, dimension: usize, most: usize, rest: Rest, page: &mut Page) {
        let sizes = self.sizes(dimension);
        if sizes.len() <= most {
            return;
        }
        let ranked = sizes.iter().flatten();
        let rises = dimension == X && ranked.clone().is_sorted() && !ranked.clone().all_equal();
        let rank =
            |slot: usize| sizes[slot].map_or(f64::INFINITY, |size| if rises { size } else { -size.abs() });
        let count = if rest == Rest::Gather { most - 1 } else { most };
        let by_rank = (0..sizes.len()).sorted_by(|&one, &other| rank(one).total_cmp(&rank(other)));
        let kept = by_rank.take(count).sorted().collect_vec();

        let name = &self.dimensions[dimension].name;
        let (all, others) = (sizes.len(), sizes.len() - count);
        let which = match rises {
            true => say!("chart-lowest", name = name, count = count, all = all),
            false => say!("chart-largest", name = name, count = count, all = all),
        };
        page.remark(match (rest, self.measures.as_slice()) {
            (Rest::Gather, _) => say!("chart-rest-gathered", kept = which),
            (Rest::Omit, [measure]) if self.sums.iter().all(|sum| *sum == Sum::Meaningful) => {
                let omitted = self.points.iter().filter(|point| !kept.contains(&point.at[dimension]));
                let sum = measure.write(&measure.total(omitted.map(|point| &point.cell)));
                say!("chart-rest-omitted", kept = which, others = others, sum = sum)
            }
            (Rest::Omit, _) => which + ".",
        });
        self.keep(dimension, &kept, rest);
    }

    /// "Other" is drawn only if it is a true sum, and would not dwarf the `most` bars beside it.
    pub fn rest_for_bars(&self, most: usize) -> Rest {
        let sizes = self.sizes(X).into_iter().flatten().map(f64::abs).collect_vec();
        let rises = sizes.is_sorted();
        let sizes = sizes.into_iter().sorted_by(|one, other| other.total_cmp(one)).collect_vec();
        let is_modest =
            sizes.first().is_some_and(|largest| sizes.iter().skip(most - 1).sum::<f64>() <= 1.5 * largest);
        if self.sum(X) == Sum::Meaningful && is_modest && !rises { Rest::Gather } else { Rest::Omit }
    }

    /// Takes out a row that is the total of the others, as `ROLLUP` gives, and returns its label.
    pub fn remove_total(&mut self) -> Option<String> {
        const TOTAL_WORDS: [&str; 8] =
            ["total", "all", "overall", "sum", "net", "closing", "ending", "profit"];
        let sizes = self.sizes(X);
        let half = sizes.iter().flatten().sum::<f64>() / 2.0;
        let is_total = |&slot: &usize| {
            let label = &self.x().slots[slot].label;
            sizes[slot].is_some_and(|size| (size - half).abs() <= half.abs() * 1e-4)
                && (label == text::NULL_LABEL && slot + 1 == sizes.len() && sizes.len() > 3
                    || name_words(label).iter().any(|word| TOTAL_WORDS.contains(&word.as_str())))
        };
        let total = (0..sizes.len()).rfind(is_total).filter(|_| sizes.len() > 2 && half != 0.0)?;
        let label = self.x().slots[total].label.clone();
        self.keep(X, &(0..sizes.len()).filter(|&slot| slot != total).collect_vec(), Rest::Omit);
        Some(label)
    }

    /// What the points are, and where the first measure peaks, for the alt text.
    pub fn describe(&self) -> String {
        let mut text = self.subject();
        if let (Some(Scale::Periods(_)), true, [first, .., last]) =
            (self.x().scale, self.x().is_scaled, &self.x().slots[..])
        {
            text = say!("chart-alt-span", subject = text, first = first.label, last = last.label);
        }
        let named = |point: &Point| {
            let places =
                self.dimensions.iter().zip(point.at).filter(|(dimension, _)| !dimension.name.is_empty());
            let place = places
                .map(|(dimension, slot)| dimension.full_label(slot).chars().take(60).collect::<String>())
                .join(", ");
            if place.is_empty() { self.write(point) } else { format!("{} ({place})", self.write(point)) }
        };
        let is_own = |point: &&Point| {
            point.measure == 0
                && self
                    .dimensions
                    .iter()
                    .zip(point.at)
                    .all(|(dimension, slot)| !dimension.slots[slot].is_other)
        };
        match self.points.iter().filter(is_own).minmax_by(|one, other| one.value.total_cmp(&other.value)) {
            itertools::MinMaxResult::MinMax(low, high) => {
                say!("chart-alt-extremes", subject = text, high = named(high), low = named(low))
            }
            itertools::MinMaxResult::OneElement(only) => format!("{text}: {}.", named(only)),
            itertools::MinMaxResult::NoElements => text + ".",
        }
    }

    /// What the chart shows, such as `Revenue by month and country`.
    pub fn subject(&self) -> String {
        let measures = self.measures.iter().enumerate();
        let measures =
            measures.map(
                |(index, measure)| {
                    if index == 0 { measure.name.clone() } else { in_sentence(&measure.name) }
                },
            );
        let by = self
            .dimensions
            .iter()
            .map(|dimension| in_sentence(&dimension.name))
            .filter(|name| !name.is_empty());
        match (locale::all_of(measures), locale::all_of(by)) {
            (figure, keys) if keys.is_empty() => figure,
            (figure, keys) => say!("layout-by", figure = figure, keys = keys),
        }
    }
}
