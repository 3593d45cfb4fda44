//! Checks each figure of a sentence against the rows.

use itertools::Itertools;

use super::candidates::{AVERAGING, Candidates, Reading, TOTALLING};
use super::numerals::Figure;
use super::sentence::Sentence;
use super::sheet::Sheet;
use super::thresholds::{is_only_threshold, is_true_threshold};

pub fn hold(sentence: &Sentence, sheets: &[Sheet], is_given: impl Fn(&Figure) -> bool) -> bool {
    let from_rows = |figure: &Figure| {
        let mut readers = sheets.iter().enumerate().map(|(index, sheet)| Reading {
            sentence,
            figure,
            sheets,
            sheet,
            index,
        });
        readers.find_map(|reading| reading.candidates().found(figure))
    };
    let truths = sentence.figures.iter().map(from_rows).collect_vec();
    // "From 100 to 120, up 20%" derives a figure from its neighbours.
    let stated = sentence.figures.iter().zip(&truths).filter(|(figure, _)| !figure.multiple);
    let stated = stated.filter_map(|(figure, truth)| Some((figure.percent, (*truth)?))).collect_vec();
    let mut derived = Candidates::default();
    for [&(percent, one), &(_, other)] in
        stated.iter().array_combinations::<2>().filter(|[one, other]| one.0 == other.0)
    {
        if percent {
            derived.percentages.extend([one - other, one + other]);
            continue;
        }
        derived.compare_both_ways(one, other);
        derived.percentages.push(one.min(other) / one.max(other) * 100.0);
        derived.amounts.extend(sentence.hints(TOTALLING).then_some(one + other));
        derived.amounts.extend([one / other, other / one].into_iter().filter(|_| sentence.hints(AVERAGING)));
    }
    let is_threshold =
        |figure: &Figure| sheets.iter().any(|sheet| is_true_threshold(sentence, figure, sheet));
    sentence.figures.iter().zip(truths).all(|(figure, truth)| {
        let is_value = truth.is_some() || is_given(figure) || derived.found(figure).is_some();
        is_value && !is_only_threshold(sentence, figure, sheets) || is_threshold(figure)
    })
}
