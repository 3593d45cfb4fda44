//! The few values that a figure may be, given the labels and wording around it.

use itertools::Itertools;

use super::direction::{DOWN, UP};
use super::mentions::{Mention, selections};
use super::numerals::Figure;
use super::sentence::Sentence;
use super::sheet::{FEW_ROWS, Measure, Sheet};
use super::thresholds::thresholds;

const COMPARING: &str = "than gap difference change changed ahead behind lead leads trails trailing above below versus vs \
    compared growth more less fewer higher lower swing added lost spread margin short + − separates apart within";
pub const AVERAGING: &str =
    "average averaged averages averaging mean median typical typically per each monthly daily weekly";
pub const TOTALLING: &str =
    "total totals totalled totaled totalling totaling overall all combined together of across sum whole";
pub const REMAINING: &str = "rest other others remaining remainder outside excluding else";
const SHOWN: &str = "shown listed these top those together combined them";
const COUNTED: &str = "top first last bottom next largest biggest leading smallest past final latest best";
const PERIODS: &str = "day days week weeks month months quarter quarters year years consecutive straight of";
pub const PERCENTAGES: &str = "pct percent percentage share rate ratio growth change margin";

/// The values that one figure may be.
#[derive(Default)]
pub struct Candidates {
    pub amounts: Vec<f64>,
    pub percentages: Vec<f64>,
    pub multiples: Vec<f64>,
}

impl Candidates {
    pub fn compare(&mut self, from: f64, to: f64) {
        self.amounts.push(to - from);
        self.percentages.push((to - from) / from * 100.0);
        self.multiples.push(to / from);
    }

    pub fn compare_both_ways(&mut self, one: f64, other: f64) {
        self.compare(one, other);
        self.compare(other, one);
    }

    pub fn found(&self, figure: &Figure) -> Option<f64> {
        let lists: &[&Vec<f64>] = match (figure.percent, figure.multiple) {
            (true, _) => &[&self.percentages],
            // "Rented 34 times" is a count.
            (_, true) if figure.whole().is_some() => &[&self.multiples, &self.amounts],
            (_, true) => &[&self.multiples],
            _ => &[&self.amounts],
        };
        lists.iter().copied().flatten().copied().find(|&truth| figure.fits(truth))
    }
}

/// One figure, read against one sheet.
pub struct Reading<'a> {
    pub sentence: &'a Sentence,
    pub figure: &'a Figure,
    pub sheets: &'a [Sheet],
    pub sheet: &'a Sheet,
    pub index: usize,
}

impl Reading<'_> {
    pub fn compares(&self) -> bool {
        self.figure.multiple || [COMPARING, UP, DOWN].iter().any(|words| self.sentence.hints(words))
    }

    fn clause_says(&self, words: &str) -> bool {
        let Sentence { tokens, clauses, .. } = self.sentence;
        tokens
            .iter()
            .zip(clauses)
            .any(|(token, clause)| *clause == clauses[self.figure.at] && token.is(words))
    }

    pub fn candidates(&self) -> Candidates {
        let Self { sentence, figure, sheet, index, .. } = *self;
        let mut found = Candidates::default();
        let subjects = sentence.subjects(figure.at);
        let chosen = selections(sentence, sheet, index, &subjects);
        let is_labelled =
            subjects.iter().any(|it| sentence.clauses[it.tokens.start] == sentence.clauses[figure.at]);
        self.counts(&chosen, &mut found);
        let unit = if figure.percent || figure.multiple || sentence.sees(figure.at, 2, "per") {
            0..0
        } else {
            figure.at + 1..figure.at + 2
        };
        for measure in sentence.measures(sheet, unit) {
            for &(group, context) in &chosen {
                self.of_rows(measure, &sheet.rows_in(group, context), [Some(group), context], &mut found);
                if self.compares() {
                    self.against_others(measure, group, context, &mut found);
                    // "The gap between A and B in 2025" compares the labels within the period.
                    if let Some(label) = context.filter(|_| sentence.says("gap difference lead")) {
                        self.against_others(measure, label, Some(group), &mut found);
                    }
                }
                // "Held at 83 until 2025" and "80 in 2025, down from 83" speak of the period before.
                let looks_back = self.clause_says("until before")
                    || !is_labelled && sentence.sees_before(figure.at, 2, "from");
                let before = sheet.before(group).filter(|_| looks_back);
                found.amounts.extend(before.and_then(|it| measure.of(&sheet.rows_in(it, context))));
            }
            self.of_several(measure, &chosen, &mut found);
            self.of_ends(measure, &mut found);
            let about_all = !is_labelled || chosen.is_empty() && subjects.iter().any(|it| self.may_cover(it));
            if about_all || self.clause_says(TOTALLING) && !figure.percent || self.clause_says(AVERAGING) {
                self.of_all(measure, subjects.is_empty(), &mut found);
            }
        }
        found
    }

    /// Whether a label of another sheet may be true of this whole one: a period, or one in its title.
    fn may_cover(&self, mention: &Mention) -> bool {
        let (other, title) = (&self.sheets[mention.sheet], self.sheet.title.to_lowercase());
        let group = mention.groups[0];
        other.axis_of(group).is_time || title.contains(&other.groups[group].label.to_lowercase())
    }

    fn counts(&self, chosen: &[(usize, Option<usize>)], found: &mut Candidates) {
        let Self { sentence, figure, sheet, .. } = *self;
        let Some(count) = figure.whole() else { return };
        let (at, rows) = (figure.at, sheet.table.rows.len());
        let is_name = |words: &String| {
            sentence
                .tokens
                .get(at + 1)
                .is_some_and(|next| words.to_lowercase().starts_with(next.text.get(..4).unwrap_or("?")))
        };
        let counts_rows = chosen.is_empty()
            || !sheet.measures.iter().any(|measure| is_name(&measure.name))
                && sentence.tokens.get(at + 1).is_some_and(|next| next.text.len() > 2);
        let mut counts = sheet
            .axes
            .iter()
            .map(|axis| axis.groups.len())
            .chain([rows, sentence.mentions.len()])
            .collect_vec();
        counts.extend(
            sheet
                .whole_rows
                .iter()
                .flat_map(|&whole| [whole as usize, (whole as usize).saturating_sub(rows)]),
        );
        counts.extend(chosen.iter().map(|&(group, context)| sheet.rows_in(group, context).len()));
        counts.extend(
            sentence
                .figures
                .iter()
                .flat_map(|other| thresholds(sentence, other, sheet))
                .map(|(past, _)| past),
        );
        let is_selection = sentence.sees(at, -1, COUNTED)
            || sentence.sees(at, 1, COUNTED)
            || sentence.sees(at, 1, PERIODS)
            || sentence.sees(at, 1, REMAINING)
            || sentence.sees(at, -1, REMAINING)
            || sentence.says("tie tied ties");
        let is_code =
            sheet.names.get(&count.to_string()).is_some_and(|groups| sheet.axis_of(groups[0]).is_code);
        if counts_rows && counts.contains(&count)
            || is_selection && count <= rows
            || is_code && chosen.is_empty()
        {
            found.amounts.push(count as f64);
        }
    }

    fn add(&self, measure: &Measure, value: f64, found: &mut Candidates) {
        found.amounts.push(value);
        if measure.is_named(PERCENTAGES) || !measure.additive {
            found.percentages.extend([value, value * 100.0]);
            found.multiples.push(value);
        }
        if self.figure.percent && value.abs() <= 1.0 {
            found.percentages.push(value * 100.0);
        }
    }

    /// The total that shares are of. That of a cut result counts only if the sentence says so.
    fn total(&self, measure: &Measure) -> Option<f64> {
        measure.sum(&self.sheet.rows()).filter(|_| !self.sheet.is_cut || self.sentence.hints(SHOWN))
    }

    fn add_part(&self, measure: &Measure, part: f64, found: &mut Candidates) {
        found.amounts.push(part);
        if let Some(total) = self.total(measure) {
            found.percentages.push(part / total * 100.0);
            if self.sentence.says(REMAINING) {
                found.amounts.push(total - part);
                found.percentages.push(100.0 - part / total * 100.0);
            }
        }
    }

    fn of_rows(&self, measure: &Measure, rows: &[usize], wholes: [Option<usize>; 2], found: &mut Candidates) {
        let Some((own, sum)) = measure.of(rows).zip(measure.sum(rows)) else { return };
        self.add(measure, own, found);
        self.add_part(measure, sum, found);
        let larger = wholes
            .into_iter()
            .flatten()
            .map(|whole| &self.sheet.groups[whole].rows)
            .filter(|all| all.len() > rows.len());
        found.percentages.extend(larger.filter_map(|all| Some(sum / measure.sum(all)? * 100.0)));
        if rows.len() <= FEW_ROWS
            && self
                .sentence
                .hints("peak peaked high low highest lowest best worst from between range ranged month")
        {
            measure.cells(rows).for_each(|cell| self.add(measure, cell, found));
        }
        if self.sentence.hints(AVERAGING) {
            found.amounts.extend(measure.mean(rows));
        }
        self.across_measures(measure, rows, found);
    }

    /// Labels taken together, a span of periods, and "the top three".
    fn of_several(&self, measure: &Measure, chosen: &[(usize, Option<usize>)], found: &mut Candidates) {
        let Self { sentence, sheet, index, .. } = *self;
        let named = sentence
            .mentions
            .iter()
            .filter(|it| it.sheet == index)
            .map(|it| it.groups[it.groups.len() - 1])
            .collect_vec();
        let contexts = chosen.iter().map(|it| it.1).chain([None]).unique().collect_vec();
        for (axis, context) in sheet.axes.iter().cartesian_product(contexts) {
            let own = named
                .iter()
                .copied()
                .filter(|&group| std::ptr::eq(sheet.axis_of(group), axis))
                .unique()
                .collect_vec();
            let near =
                own.iter().copied().filter(|group| chosen.iter().any(|it| it.0 == *group)).collect_vec();
            let span = own.iter().map(|&group| sheet.groups[group].place).minmax().into_option();
            let mut sets = vec![own, near];
            sets.extend(
                span.filter(|_| axis.is_time).map(|(first, last)| axis.groups[first..=last].to_vec()),
            );
            for at in (0..sentence.tokens.len()).filter(|&at| {
                sentence.sees(at, -1, COUNTED)
                    || sentence.sees(at, 1, COUNTED)
                    || sentence.sees(at, -1, "these just only the remaining other")
                    || at == 0
            }) {
                let Some(count) =
                    sentence.count_at(at).or(sentence.sees(at, 0, "half").then_some(axis.groups.len() / 2))
                else {
                    continue;
                };
                let mut series = sheet.series(measure, axis, context);
                if !axis.is_time || sentence.says("top best largest biggest") {
                    series.sort_by(|one, other| other.1.total_cmp(&one.1));
                }
                if sentence.sees_before(at, 1, "last bottom smallest past final latest remaining other")
                    || sentence.sees(at, 1, "smallest")
                {
                    series.reverse();
                }
                let skipped = if sentence.sees(at, -1, "next") { sets[0].len().max(1) } else { 0 };
                sets.push(series.iter().skip(skipped).take(count).map(|it| it.0).collect());
            }
            for set in sets.iter().filter(|set| set.len() > 1) {
                let rows = set.iter().flat_map(|&group| sheet.rows_in(group, context)).collect_vec();
                measure.sum(&rows).into_iter().for_each(|sum| self.add_part(measure, sum, found));
                found.amounts.extend(measure.mean(&rows).filter(|_| sentence.hints(AVERAGING)));
            }
        }
    }

    /// "Ending at 450" names no period.
    fn of_ends(&self, measure: &Measure, found: &mut Candidates) {
        let Self { sentence, sheet, figure, .. } = *self;
        let Some(axis) = sheet.time_axes().next().filter(|_| sheet.axes.iter().all(|it| it.is_time)) else {
            return;
        };
        let series = sheet.series(measure, axis, None);
        let first =
            series.first().filter(|_| sentence.sees_before(figure.at, 4, "starting started began opened"));
        let last =
            series.last().filter(|_| sentence.sees_before(figure.at, 4, "ending ended finishing finished"));
        found.amounts.extend(first.into_iter().chain(last).map(|it| it.1));
    }

    fn of_all(&self, measure: &Measure, unlabelled: bool, found: &mut Candidates) {
        let Self { sentence, sheet, .. } = *self;
        let rows = sheet.rows();
        let sorted = measure.cells(&rows).sorted_by(f64::total_cmp).collect_vec();
        let (Some(&least), Some(&most)) = (sorted.first(), sorted.last()) else { return };
        found.amounts.extend(self.total(measure));
        if sentence.hints(AVERAGING) {
            let median = f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2]);
            measure
                .mean(&rows)
                .into_iter()
                .chain([median])
                .for_each(|middle| self.add(measure, middle, found));
            found.amounts.extend(
                sheet.axes.iter().filter_map(|axis| Some(self.total(measure)? / axis.groups.len() as f64)),
            );
        }
        if self.compares() {
            self.over_time(measure, None, found);
        }
        if rows.len() == 1 || unlabelled || sentence.says("range ranges ranged ranging between") {
            [least, most].into_iter().for_each(|end| self.add(measure, end, found));
        }
        if rows.len() == 1 || unlabelled {
            self.across_measures(measure, &rows, found);
        }
        if unlabelled {
            // A label may be translated or shortened, so a cell can appear with none that is known.
            let is_exact =
                rows.len() <= FEW_ROWS || self.figure.value().fract() != 0.0 || self.figure.value() >= 1000.0;
            sorted.iter().filter(|_| is_exact).for_each(|&cell| self.add(measure, cell, found));
            sorted
                .iter()
                .rev()
                .take(if sentence.is_english { 1 } else { FEW_ROWS })
                .for_each(|&cell| self.add_part(measure, cell, found));
            if self.compares() && sorted.len() > 1 {
                found.compare_both_ways(least, most);
                found.compare(sorted[sorted.len() - 2], most);
            }
        } else if sentence.says(REMAINING) || sentence.says("next second runner") {
            sorted.iter().rev().take(FEW_ROWS).for_each(|&cell| self.add(measure, cell, found));
        }
    }
}
