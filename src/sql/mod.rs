//! Reading SQL. No I/O.

mod calls;
mod checked;
mod clock;
mod definitions;
mod guard;
mod keyword_columns;
mod lexer;
mod outline;
pub mod policy;
mod refusal;
pub mod resolve;
mod splice;
mod token_rewrites;
mod tree;

pub use calls::Functions;
pub use checked::{CheckedSql, check, check_with};
pub use definitions::{formulas, view_query};
pub use keyword_columns::quote_keyword_columns;
pub use lexer::{MAX_SQL_LENGTH, lex};
pub use outline::outline;
pub use refusal::Refusal;
pub use splice::{Edit, splice};
pub use tree::{reads_as_name, with_tree};
