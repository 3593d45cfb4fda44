//! The notes on what an investigation ruled out, searched and could not search.

use itertools::Itertools;

use super::account::Account;
use crate::investigate::{LATER, Signal};
use crate::{locale, say};

const MAX_DIMENSIONS_NAMED: usize = 6;

impl Account<'_> {
    pub fn notes(&self) -> Vec<String> {
        let cut = self.is_cut.then(|| say!("why-like-for-like"));
        let Some(findings) = &self.findings else { return cut.into_iter().collect() };
        let has_stopped = findings.contributors.iter().any(|it| it.signal == Signal::Stop);
        let ruled_out = [
            ("why-not-unfinished", !self.is_open),
            (
                "why-not-calendar",
                self.calendar().is_none() && self.days.are_steady() && !self.is_open && self.figure.adds_up(),
            ),
            (
                "why-not-stalled",
                self.gap.is_none() && !has_stopped && self.days.reach_end_of(self.windows.0[LATER]),
            ),
        ];
        let ruled_out =
            ruled_out.into_iter().filter(|(_, is_out)| *is_out).map(|(id, _)| say!(id)).collect_vec();
        let named = findings.contributors.iter().flat_map(|it| &it.segment.0).map(|it| it.0).collect_vec();
        let list = |dimensions: &[usize]| {
            let names = dimensions
                .iter()
                .filter(|it| !named.contains(it))
                .map(|it| self.dimensions.all[*it].name.clone());
            let names = names.collect_vec();
            (!names.is_empty())
                .then(|| locale::some_of(names.clone(), names.len() as u64, MAX_DIMENSIONS_NAMED))
        };
        let lines = [
            (!ruled_out.is_empty()).then(|| say!("why-ruled-out", causes = locale::all_of(ruled_out))),
            list(&findings.searched).map(|it| {
                say!(if named.is_empty() { "why-searched" } else { "why-also-searched" }, dimensions = it)
            }),
            (!named.is_empty()).then(|| say!("why-not-cause")),
        ];
        let missed = list(&findings.missed).map(|dimensions| say!("why-missed", dimensions = dimensions));
        let checked = Some(locale::sentences(lines.into_iter().flatten())).filter(|line| !line.is_empty());
        cut.into_iter().chain(checked).chain(missed).collect()
    }
}
