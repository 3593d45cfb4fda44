//! Finds a long list or table that was pasted into a message.

use std::ops::Range;
use std::sync::Arc;

use super::assemble::{self, Ambiguity};
use super::cell::Cell;
use super::grid::Grid;
use super::layout::Layout;
use super::{Hints, LeftOut, MAX_BYTES, Sheet, delimited};

/// A shorter list fits in a question.
const MIN_ITEMS: usize = 30;
const MAX_WORDS_IN_ITEM: usize = 8;
const NAME: &str = "pasted_list";
const QUOTES: [char; 11] = ['"', '\'', '`', '“', '”', '‘', '’', '(', ')', '[', ']'];

/// The words around the longest list in a message, and the list. Single values are in the column `value`.
pub fn read_list(pasted: &str) -> Option<(String, Sheet)> {
    if pasted.len() > MAX_BYTES {
        return None;
    }
    let (span, mut sheet) = table(pasted).or_else(|| values(pasted))?;
    sheet.name = NAME.into();
    let is_padding = |letter: char| letter.is_whitespace() || QUOTES.contains(&letter) || letter == ',';
    let before = pasted[..span.start]
        .trim_end_matches(|letter: char| letter.is_whitespace() || "`([".contains(letter));
    let after = pasted[span.end..].trim_start_matches(is_padding);
    Some((format!("{before} {after}").trim().into(), sheet))
}

/// The pieces between separators, without the spaces around them.
fn pieces(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    text.split(is_separator).map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

/// Where the first to the last of `pieces` lie in `text`, of which they are slices.
fn span(text: &str, pieces: &[&str]) -> Option<Range<usize>> {
    let offset = |piece: &str| piece.as_ptr() as usize - text.as_ptr() as usize;
    Some(offset(pieces.first()?)..offset(pieces.last()?) + pieces.last()?.len())
}

/// The longest run of pieces that fit. It goes on past two odd ones, so that a list is not cut at a typo.
fn longest_run(pieces: &[&str], fits: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let fitting: Vec<bool> = pieces.iter().map(|piece| fits(piece)).collect();
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    for chunk in fitting.chunk_by(|one, other| one == other) {
        let run = start..start + chunk.len();
        start = run.end;
        let is_sentence_end = |gap: Range<usize>| pieces[gap].iter().any(|piece| piece.ends_with([':', '?']));
        match runs.last_mut() {
            _ if !chunk[0] => {}
            Some(last)
                if run.start - last.end <= 2
                    && last.len().min(run.len()) > 1
                    && !is_sentence_end(last.end..run.start) =>
            {
                last.end = run.end
            }
            _ => runs.push(run),
        }
    }
    runs.into_iter().max_by_key(Range::len).filter(|run| run.len() >= MIN_ITEMS)
}

fn is_id(piece: &str) -> bool {
    piece.contains(|letter: char| letter.is_ascii_digit() || letter == '@')
        && !piece.contains(char::is_whitespace)
        && !piece.ends_with([':', '?'])
}

fn table(text: &str) -> Option<(Range<usize>, Sheet)> {
    let lines: Vec<_> =
        text.lines().map(|line| line.trim_matches('`')).filter(|line| !line.trim().is_empty()).collect();
    ['\t', ';', ',', '|'].into_iter().find_map(|separator| {
        let count = |line: &str| line.matches(separator).count();
        let usual = count(lines.get(lines.len() / 2)?);
        let is_row = |line: &str| match separator {
            '\t' => count(line) > 0,
            _ => usual > 0 && count(line) >= usual && !line.ends_with([':', '?']),
        };
        let mut rows = &lines[longest_run(&lines, is_row)?];
        // A sentence next to the rows has a space after its commas, where they have none.
        let is_prose = |line: &str| {
            separator == ','
                && line.matches(", ").count() == count(line)
                && !lines[lines.len() / 2].contains(", ")
        };
        rows =
            &rows[usize::from(is_prose(rows[0]))..rows.len() - usize::from(is_prose(rows[rows.len() - 1]))];
        // Ids that are wrapped over lines are all of one kind, and `Smith, John` is one value.
        let kind =
            |cell: &str| (is_id(cell), cell.contains(['.', '@']), matches!(Cell::of(cell), Cell::Date(_)));
        let split = |row| pieces(row, |letter| letter == separator);
        let (first, cells) = (split(rows[0]), split(rows[2]));
        let is_headed = first.len() == cells.len()
            && !rows[0].contains(|letter: char| letter.is_ascii_digit() || letter == '@');
        let is_varied = cells.iter().any(|cell| is_id(cell))
            && (is_headed || cells.iter().any(|cell| kind(cell) != kind(cells[0])));
        if separator != '\t'
            && (!is_varied || rows[1..4].iter().all(|row| row.trim_end().ends_with(separator)))
        {
            return None;
        }
        let span = span(text, rows)?;
        let grid = delimited::parse(&text[span.clone()]).ok()?;
        let [sheet] = assemble::sheets(grid, Hints::default(), Ambiguity::KeepText).ok()?.try_into().ok()?;
        Some((span, sheet))
    })
}

fn values(text: &str) -> Option<(Range<usize>, Sheet)> {
    let by_lines = items(text, |letter| letter == '\n');
    let by_commas = items(text, |letter| matches!(letter, '\n' | ',' | ';'));
    let words = pieces(text, |letter| letter.is_whitespace() || matches!(letter, ',' | ';'));
    let by_spaces = longest_run(&words, is_id).map(|run| words[run].to_vec());
    // A line is one value unless it is a row of several.
    let is_row = |line: &str| {
        let parts = pieces(line, |letter| matches!(letter, ' ' | ',' | ';'));
        pieces(line, |letter| letter == ',').len() > 2
            || parts.len() > 1 && parts.iter().all(|part| is_id(part)) && !Cell::of(line).is_typed()
    };
    let is_single = |items: &Vec<&str>| 2 * items.iter().filter(|item| is_row(item)).count() < items.len();
    let found = by_lines.filter(is_single).or(by_commas.filter(is_single)).or(by_spaces)?;

    let mut grid = Grid::default();
    for (row, item) in found.iter().enumerate() {
        let item = ["- ", "* ", "• "].iter().find_map(|bullet| item.strip_prefix(bullet)).unwrap_or(item);
        let item = item.trim_end_matches([',', ';']);
        let item =
            if row + 1 == found.len() && is_id(item) { item.trim_end_matches(['.', '!']) } else { item };
        let is_wrapped = is_id(item) || item.starts_with(QUOTES);
        grid.put(row, 0, if is_wrapped { item.trim_matches(QUOTES) } else { item }).ok()?;
    }
    let rows = (0..grid.height() as u32).filter(|row| !grid.is_blank(*row as usize)).collect::<Vec<_>>();
    rows.first()?;
    let layout =
        Layout { headings: vec!["value".into()], rows, left_out: LeftOut::default(), notes: Vec::new() };
    let sheet = assemble::sheet(&Arc::new(grid), layout, Hints::default(), Ambiguity::KeepText).ok()?;
    Some((span(text, &found)?, sheet))
}

/// The longest run of short pieces, with the items that share a piece with the words before and after it.
fn items(text: &str, is_separator: impl Fn(char) -> bool) -> Option<Vec<&str>> {
    let all = pieces(text, is_separator);
    let words = |piece: &str| piece.split_whitespace().count();
    let is_short = |piece: &str| {
        words(piece) <= MAX_WORDS_IN_ITEM && !piece.ends_with([':', '?']) && !piece.starts_with("```")
    };
    let mut run = longest_run(&all, is_short)?;
    let middle = &all[run.start + 3..run.end - 3];
    let are_ids = 10 * middle.iter().filter(|piece| is_id(piece)).count() >= 9 * middle.len();
    let most_words = middle.iter().map(|piece| words(piece)).max()?;
    let is_code_or_prose =
        |piece: &&&str| piece.contains(['=', '{', '}']) || words(piece) > 4 && piece.ends_with('.');
    if 10 * middle.iter().filter(is_code_or_prose).count() > middle.len() {
        return None;
    }
    let is_item = |piece: &str| {
        if are_ids {
            is_id(piece)
        } else {
            words(piece) <= most_words + 1 && is_short(piece) && !piece.contains([':', '?'])
        }
    };
    run.start += all[run.clone()].iter().take_while(|piece| !is_item(piece)).count();
    run.end -= all[run.clone()].iter().rev().take_while(|piece| !is_item(piece)).count();
    let inner = span(text, &all[run.clone()])?;
    let is_joined = |gap: &str| !gap.contains('\n') || gap.contains(',');
    // A word on another line is an item if it is as long as its neighbour, and is not the year asked about.
    let is_like = |word: &str, item: &str| {
        are_ids
            && word.trim_end_matches([',', ';']).len() == item.trim_end_matches([',', ';']).len()
            && !matches!(word.parse(), Ok(2000..2100))
    };
    let first = run.start.checked_sub(1).and_then(|at| {
        let after_mark = all[at].rsplit_once([':', '?']).map(|(_, item)| item.trim());
        let gap = &text[span(text, &all[at..=at])?.end..inner.start];
        after_mark.filter(|item| !item.is_empty() && is_item(item)).or_else(|| {
            all[at]
                .rsplit(' ')
                .next()
                .filter(|word| are_ids && is_id(word) && (is_joined(gap) || is_like(word, all[run.start])))
        })
    });
    let last = all.get(run.end).and_then(|piece| {
        let gap = &text[inner.end..span(text, &[piece])?.start];
        let piece = ["and ", "or "].iter().find_map(|word| piece.strip_prefix(word)).unwrap_or(piece);
        let item = if are_ids { piece.split(' ').next()? } else { piece.split(['?', '.']).next()? };
        let item = item.trim_end_matches(['?', '.', ':']);
        (!item.is_empty() && is_item(item) && (is_joined(gap) || is_like(item, all[run.end - 1])))
            .then_some(item)
    });
    Some(first.into_iter().chain(all[run].iter().copied()).chain(last).collect())
}
