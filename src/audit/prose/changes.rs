//! The differences and ratios that a figure may state: between labels, and between periods.

use itertools::Itertools;

use super::candidates::{AVERAGING, Candidates, Reading};
use super::sheet::{FEW_ROWS, Measure};

impl Reading<'_> {
    pub fn across_measures(&self, measure: &Measure, rows: &[usize], found: &mut Candidates) {
        let others = self.sheet.measures.iter().filter(|other| !std::ptr::eq(*other, measure));
        for (own, other, alike) in
            others.filter_map(|other| Some((measure.of(rows)?, other.of(rows)?, other)))
        {
            if self.sentence.hints(AVERAGING) {
                found.amounts.push(own / other);
            }
            // A part of another column, or the same thing at another time.
            if self.sentence.hints("rate of margin")
                && own <= other
                && self.sentence.measures(self.sheet, 0..self.sentence.tokens.len()).len() > 1
            {
                found.percentages.push(own / other * 100.0);
            }
            if self.compares()
                && (alike.words.iter().any(|word| measure.words.contains(word))
                    || (0.2..5.0).contains(&(own / other)))
            {
                found.compare(other, own);
            }
        }
    }

    pub fn against_others(
        &self,
        measure: &Measure,
        group: usize,
        context: Option<usize>,
        found: &mut Candidates,
    ) {
        let Self { sentence, sheet, index, .. } = *self;
        let Some(own) = measure.of(&sheet.rows_in(group, context)) else { return };
        let (axis, all) = (sheet.axis_of(group), sentence.mentions.iter().filter(|it| it.sheet == index));
        let rivals = all
            .flat_map(|it| &it.groups)
            .filter(|&&it| it != group && sheet.groups[it].axis == sheet.groups[group].axis)
            .collect_vec();
        let follows = |group| {
            sentence
                .mentions
                .iter()
                .any(|it| it.sheet == index && it.groups.contains(&group) && it.tokens.start > self.figure.at)
        };
        let names_base =
            self.figure.multiple && sentence.is_english && (!axis.is_time || sentence.says("as"));
        for &&rival in rivals.iter().take(FEW_ROWS) {
            let Some(other) = measure.of(&sheet.rows_in(rival, context)) else { continue };
            match (axis.is_time, sheet.groups[rival].place < sheet.groups[group].place) {
                // In "A earns twice as much as B", B is the base.
                _ if names_base && follows(rival) && !follows(group) => found.compare(other, own),
                _ if names_base && follows(group) && !follows(rival) => found.compare(own, other),
                (true, true) => found.compare(other, own),
                (true, false) if !sentence.says("than below above") => found.compare(own, other),
                _ => found.compare_both_ways(own, other),
            }
        }
        let series = sheet.series(measure, axis, context);
        let place = series.iter().position(|&(it, _)| it == group).unwrap_or_default();
        let at = |distance: isize| Some(series.get(place.checked_add_signed(distance)?)?.1);
        if axis.is_time {
            let year = if axis.name == "quarter" { -4 } else { -12 };
            let earlier = [
                at(-1),
                at(year).filter(|_| sentence.hints("year yoy")),
                at(-(place as isize)).filter(|_| sentence.hints("start first since")),
            ];
            earlier.into_iter().flatten().for_each(|earlier| found.compare(earlier, own));
            let later = [at(1), series.last().map(|last| last.1)];
            later
                .into_iter()
                .flatten()
                .filter(|_| rivals.is_empty() && sentence.hints("since after from then"))
                .for_each(|later| found.compare(own, later));
        } else if rivals.is_empty() {
            let neighbours = [at(1), at(-1), at(-(place as isize))];
            neighbours
                .into_iter()
                .flatten()
                .filter(|_| sentence.hints("next second runner nearest leader first any"))
                .for_each(|other| found.compare(other, own));
        }
        if sentence.hints(AVERAGING) {
            found.compare(series.iter().map(|it| it.1).sum::<f64>() / series.len() as f64, own);
        }
        if context.is_none() {
            self.over_time(measure, Some(group), found);
        }
        // How much of the whole change one label accounts for.
        if let (Some(context), Some(earlier), true) = (context, at(-1), axis.is_time) {
            let whole = measure
                .of(&sheet.groups[group].rows)
                .zip(measure.of(&sheet.groups[series[place - 1].0].rows));
            found.percentages.extend(
                whole
                    .filter(|_| context != group)
                    .map(|(now, before)| (own - earlier) / (now - before) * 100.0),
            );
        }
    }

    /// First to last, and the latest step.
    pub fn over_time(&self, measure: &Measure, context: Option<usize>, found: &mut Candidates) {
        for axis in self
            .sheet
            .time_axes()
            .filter(|axis| context.is_none_or(|it| self.sheet.axis_of(it).column != axis.column))
        {
            let change = |context| {
                let series = self.sheet.series(measure, axis, context);
                Some([series.first()?.1, series.get(series.len().checked_sub(2)?)?.1, series.last()?.1])
            };
            let Some([first, previous, last]) = change(context) else { continue };
            found.compare(first, last);
            found.compare(previous, last);
            if let Some([_, all_before, all_now]) = change(None).filter(|_| context.is_some()) {
                found.percentages.push((last - previous) / (all_now - all_before) * 100.0);
            }
        }
    }
}
