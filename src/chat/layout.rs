//! Fits a card into messages. Words are never dropped: the table and the SQL give way to them,
//! and what still does not fit goes on in another message.

use super::Card;
use crate::render::text_table::{TextTable, shorten};
use crate::say;

const MAX_COLUMNS: usize = 20;
const MAX_CELL_LENGTH: usize = 200;
const MAX_HEADING_LENGTH: usize = 140;
/// This much room is kept for the line that says how many rows are shown.
const CAPTION_ROOM: usize = 160;

/// How a platform writes each kind of plain text, so that it stays plain.
pub trait Markup {
    type Piece;
    /// What the sizes of one message's pieces may add up to.
    const PAGE: usize;
    /// The largest size of a piece of prose.
    const PROSE: usize;
    const MAX_PIECES: usize = usize::MAX;

    fn heading(text: &str) -> Self::Piece;
    fn text(text: &str) -> Self::Piece;
    fn small_print(text: &str) -> Self::Piece;
    fn sql(text: &str) -> Self::Piece;
    fn table(table: &TextTable) -> Self::Piece;
    fn size(piece: &Self::Piece) -> usize;
}

#[derive(Clone, Debug)]
pub struct Laid<T> {
    /// There is always at least one page. Buttons and files go on the first.
    pub pages: Vec<T>,
    pub whole_table: bool,
    pub whole_sql: bool,
}

impl<T> Laid<T> {
    /// `finish` is also told whether the page is the first.
    pub fn map<U>(self, finish: impl Fn(T, bool) -> U) -> Laid<U> {
        let pages = self.pages.into_iter().enumerate().map(|(index, page)| finish(page, index == 0));
        Laid { pages: pages.collect(), whole_table: self.whole_table, whole_sql: self.whole_sql }
    }
}

/// The length in UTF-16 units, which is the most that either platform counts.
pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Puts a zero-width space between backticks, so that none of them ends a code block.
pub fn without_fences(text: &str) -> String {
    text.replace("``", "`\u{200b}`").replace("``", "`\u{200b}`")
}

/// Puts a zero-width space in each of the ASCII `words` that a platform would act on.
pub fn defused(text: String, words: &[&str]) -> String {
    words.iter().fold(text, |text, word| text.replace(word, &format!("{}\u{200b}{}", &word[..1], &word[1..])))
}

pub fn lay_out<M: Markup>(card: &Card) -> Laid<Vec<M::Piece>> {
    let heading = card.heading.iter().filter(|heading| !heading.trim().is_empty());
    let mut pieces: Vec<M::Piece> =
        heading.map(|text| M::heading(&shorten(text, MAX_HEADING_LENGTH))).collect();
    pieces.extend(card.paragraphs.iter().flat_map(|text| prose::<M>(text, M::text)));
    let footer: Vec<M::Piece> =
        card.footer.iter().flat_map(|text| prose::<M>(text, M::small_print)).collect();

    let used: usize = pieces.iter().chain(&footer).map(M::size).sum();
    let room = M::PAGE.checked_sub(used).filter(|room| *room > M::PAGE / 3).unwrap_or(M::PAGE);
    let table = card.table.as_ref();
    let sql = card.sql.as_deref().filter(|sql| !sql.trim().is_empty());
    let sql_share = sql.map_or(0, |sql| M::size(&M::sql(sql)).min(room / 2));
    let (table, whole_table) =
        table.map_or((Vec::new(), true), |table| fit_table::<M>(table, room - sql_share));
    let sql_room = room.saturating_sub(table.iter().map(M::size).sum()).max(sql_share);
    pieces.extend(table);
    let mut whole_sql = true;
    if let Some(sql) = sql {
        let fits = |text: &str| M::size(&M::sql(text)) <= sql_room;
        whole_sql = fits(sql);
        let cut = |start: &str| format!("{start}\n… ({})", say!("layout-cut-short"));
        let shown = if whole_sql { sql.into() } else { cut(longest_start(sql, |start| fits(&cut(start)))) };
        pieces.push(M::sql(&shown));
    }
    pieces.extend(footer);
    if pieces.is_empty() {
        pieces.push(M::text("…"));
    }
    Laid { pages: paginate::<M>(pieces), whole_table, whole_sql }
}

fn paginate<M: Markup>(pieces: Vec<M::Piece>) -> Vec<Vec<M::Piece>> {
    let mut pages: Vec<Vec<M::Piece>> = Vec::new();
    let mut used = 0;
    for piece in pieces {
        let size = M::size(&piece);
        used += size;
        match pages.last_mut().filter(|page| used <= M::PAGE && page.len() < M::MAX_PIECES) {
            Some(page) => page.push(piece),
            None => {
                pages.push(vec![piece]);
                used = size;
            }
        }
    }
    pages
}

/// Splits long text at a line break or a space, where there is one.
fn prose<M: Markup>(text: &str, write: fn(&str) -> M::Piece) -> Vec<M::Piece> {
    let mut pieces = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let candidate = &rest[..rest.floor_char_boundary(M::PROSE * 4)];
        let mut start = longest_start(candidate, |start| M::size(&write(start)) <= M::PROSE);
        if start.len() < rest.len() {
            start = &start[..start.rfind('\n').or_else(|| start.rfind(' ')).unwrap_or(start.len())];
        }
        pieces.push(write(start));
        rest = rest[start.len()..].trim_start();
    }
    pieces
}

/// The longest start of `text` that fits, and at least its first character.
fn longest_start(text: &str, fits: impl Fn(&str) -> bool) -> &str {
    if fits(text) {
        return text;
    }
    let ends: Vec<usize> = text.char_indices().map(|(index, letter)| index + letter.len_utf8()).collect();
    let fitting = ends.partition_point(|end| fits(&text[..*end]));
    &text[..ends.get(fitting.saturating_sub(1)).copied().unwrap_or(0)]
}

/// Fits as many rows as it can, or as many columns of the first row. Also returns whether all fitted.
fn fit_table<M: Markup>(table: &TextTable, room: usize) -> (Vec<M::Piece>, bool) {
    let mut shown = table.clone();
    shown.keep_columns(MAX_COLUMNS);
    shown.legend = shown.legend.map(|legend| shorten(&legend, CAPTION_ROOM / 2));
    let mut whole_cells = true;
    for cell in shown.rows.iter_mut().flatten().chain(&mut shown.headers) {
        let short = shorten(cell, MAX_CELL_LENGTH);
        whole_cells &= short == *cell;
        *cell = short;
    }
    let piece = loop {
        let piece = M::table(&shown);
        match (shown.rows.len(), shown.headers.len()) {
            _ if M::size(&piece) + CAPTION_ROOM <= room => break piece,
            (1, 1) => break piece,
            (1, columns) => shown.keep_columns(columns - 1),
            (rows, _) => shown.keep_rows(rows - 1),
        }
    };
    let (columns, all) = (shown.headers.len(), table.headers.len());
    let columns_left_out =
        (columns < all).then(|| say!("layout-first-columns", shown = columns, total = all));
    let caption: Vec<String> = shown.caption().into_iter().chain(columns_left_out).collect();
    let mut pieces = vec![piece];
    pieces.extend(prose::<M>(&caption.join(" · "), M::small_print));
    (pieces, whole_cells && shown.has_every_column && shown.has_every_row())
}
