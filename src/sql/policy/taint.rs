//! How much of a protected column a value can hold.

use super::contents::Members;

/// What an expression can hold, and of which protected column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Taint<'a> {
    pub class: Class<'a>,
    pub column: &'a str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Class<'a> {
    /// NULL, empty text, or one of a few placeholders.
    #[default]
    Blank,
    Clean,
    /// Masked values and nothing else. Comparing them with each other tells nobody what they are.
    Whole {
        is_email: bool,
    },
    Documents(&'a Members),
    /// Masked values among others, which the asker could have chosen so as to compare them.
    Mixed,
    /// A secret that was found by its content. Only `*` may pass it on.
    Sealed,
}

pub(super) const CLEAN: Taint = Taint { class: Class::Clean, column: "" };

impl Taint<'_> {
    pub fn is_protected(self) -> bool {
        !matches!(self.class, Class::Blank | Class::Clean)
    }

    pub fn is_whole(self) -> bool {
        matches!(self.class, Class::Whole { .. })
    }

    pub fn is_email(self) -> bool {
        self.class == Class::Whole { is_email: true }
    }

    /// Whether rows may be sorted, grouped or told apart by it.
    pub fn is_comparable(self) -> bool {
        !self.is_protected() || self.is_whole()
    }

    /// What is one or the other.
    pub fn or(self, other: Self) -> Self {
        use Class::{Blank, Mixed, Sealed, Whole};
        let class = match (self.class, other.class) {
            (Blank, class) | (class, Blank) => class,
            (Sealed, _) | (_, Sealed) => Sealed,
            (Whole { is_email: one }, Whole { is_email: other }) => Whole { is_email: one && other },
            (one, other) if one == other => one,
            _ => Mixed,
        };
        Self { class, column: if self.is_protected() { self.column } else { other.column } }
    }
}

pub(super) fn unprotected(taint: Taint) -> Result<Taint, Taint> {
    if taint.is_protected() { Err(taint) } else { Ok(CLEAN) }
}
