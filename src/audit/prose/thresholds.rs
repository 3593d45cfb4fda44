//! Figures that rows are said to lie above or below.

use itertools::Itertools;

use super::candidates::{PERCENTAGES, REMAINING};
use super::numerals::{Figure, Hedge};
use super::sentence::Sentence;
use super::sheet::Sheet;
use super::tokens::Token;
use crate::audit::wording::singular;
use crate::domain::name_words;

/// Whether the figure is a bar that rows are counted against, so that a cell near it proves nothing.
pub fn is_only_threshold(sentence: &Sentence, figure: &Figure, sheets: &[Sheet]) -> bool {
    let counts_rows = |at: usize| {
        let is_axis = |word: &Token| {
            sheets
                .iter()
                .flat_map(|it| &it.axes)
                .any(|axis| name_words(&axis.name).contains(&singular(&word.text)))
        };
        sentence.count_at(at).is_some()
            && !sentence.sees(at, -1, "the these those top first last bottom all other")
            && sentence.tokens.get(at + 1).is_some_and(is_axis)
    };
    let mut before = (0..figure.at).filter(|&at| sentence.clauses[at] + 1 >= sentence.clauses[figure.at]);
    matches!(figure.hedge, Hedge::Over | Hedge::Under)
        && !figure.percent
        && !figure.multiple
        && !sentence.sees_before(figure.at, 2, "nearly almost")
        && sentence.mentions.is_empty()
        && !sentence.says("together combined total account accounts average")
        && before.any(|at| counts_rows(at) || sentence.sees(at, 0, "never always every"))
}

/// "Five countries are above 100", "no month fell below 20".
pub fn is_true_threshold(sentence: &Sentence, figure: &Figure, sheet: &Sheet) -> bool {
    let counts = (0..figure.at).filter_map(|at| sentence.count_at(at)).collect_vec();
    let mentioned = sentence.subjects(figure.at).len();
    thresholds(sentence, figure, sheet).any(|(past, all)| {
        counts.contains(&past)
            || past == all && sentence.says("all every each always stayed remained stays consistently")
            || past == 0 && sentence.says("no none never")
            || past * 2 > all && sentence.says("most majority")
            || past == mentioned && sentence.says("only")
            || past + mentioned == all && sentence.says(REMAINING)
    })
}

/// For each measure, how many cells lie past a figure such as "over 100", and how many there are.
pub fn thresholds<'a>(
    sentence: &Sentence,
    figure: &'a Figure,
    sheet: &'a Sheet,
) -> impl Iterator<Item = (usize, usize)> + use<'a> {
    let named = sentence.measures(sheet, 0..sentence.tokens.len());
    named.into_iter().filter(|_| matches!(figure.hedge, Hedge::Over | Hedge::Under)).map(|measure| {
        let cells = measure.values.iter().flatten();
        let scale = if figure.percent && !measure.is_named(PERCENTAGES) {
            100.0 / cells.clone().sum::<f64>()
        } else {
            1.0
        };
        let past =
            cells.clone().filter(|&&cell| (cell * scale >= figure.value()) == (figure.hedge == Hedge::Over));
        (past.count(), cells.count())
    })
}
