//! Looks around a lexeme.

use super::Lexeme;

/// A place among the lexemes, from which its neighbours can be read without bounds checks.
#[derive(Clone, Copy)]
pub(in crate::sql) struct Cursor<'l, 'a> {
    pub lexemes: &'l [Lexeme<'a>],
    pub index: usize,
}

impl<'l, 'a> Cursor<'l, 'a> {
    pub fn all(lexemes: &'l [Lexeme<'a>]) -> impl Iterator<Item = Self> {
        (0..lexemes.len()).map(move |index| Self { lexemes, index })
    }

    pub fn here(self) -> &'l Lexeme<'a> {
        &self.lexemes[self.index]
    }

    pub fn at(self, distance: isize) -> Option<&'l Lexeme<'a>> {
        self.lexemes.get(self.index.checked_add_signed(distance)?)
    }

    /// Whether the lexeme `distance` away is one of the space-separated `words`.
    pub fn sees(self, distance: isize, words: &str) -> bool {
        self.at(distance).is_some_and(|lexeme| lexeme.is_any(words))
    }

    pub fn step(self, distance: isize) -> Option<Self> {
        self.at(distance).map(|_| Self { index: self.index.wrapping_add_signed(distance), ..self })
    }

    /// The bracket that the cursor stands in, or closes.
    pub fn opener(self) -> Option<Self> {
        self.here().opener.map(|index| Self { index, ..self })
    }

    /// Whether the cursor stands directly in a call of one of the space-separated `names`.
    pub fn is_in_call(self, names: &str) -> bool {
        self.opener().is_some_and(|opener| opener.sees(-1, names))
    }

    /// How many lexemes the parentheses that follow the cursor span.
    pub fn parenthesised(self) -> Option<usize> {
        self.step(1).filter(|opener| opener.sees(0, "("))?.bracketed()
    }

    /// How many lexemes the brackets that open at the cursor span.
    pub fn bracketed(self) -> Option<usize> {
        let closes = |lexeme: &Lexeme| lexeme.opener == Some(self.index) && lexeme.is_any(") ]");
        self.sees(0, "( [")
            .then(|| self.lexemes[self.index..].iter().position(closes))?
            .map(|close| close + 1)
    }

    /// What stands directly in the same brackets, going on from the cursor in `direction`, 1 or -1.
    pub fn neighbours(self, direction: isize) -> impl Iterator<Item = Self> {
        let opener = self.here().opener;
        std::iter::successors(self.step(direction), move |at| at.step(direction))
            .take_while(move |at| {
                Some(at.index) != opener && !(at.here().opener == opener && at.sees(0, ") ]"))
            })
            .filter(move |at| at.here().opener == opener)
    }
}
