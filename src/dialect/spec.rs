//! The questions that every dialect answers. None has a default, so a new engine does not compile
//! until it has answered them all.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::clock::{Pin, Pinning};
use super::lexeme::{Cursor, Lexeme};
pub use super::literal_table::{Form, LiteralTable};
use super::rewrites::{Insertion, Rewrite};

pub struct Spec {
    /// What people and the model call the engine.
    pub name: &'static str,
    /// What a query costs.
    pub cost: Cost,
    /// How many times the usual time limit a small query gets.
    pub slowness: Slowness,
    /// What a policy can ask of the engine.
    pub server: Server,
    /// What the model is told about the dialect, a point to a line.
    pub guidance: &'static str,

    // The lexer.
    /// Where a comment starts and ends.
    pub comments: Comments,
    /// Where a string starts and ends.
    pub strings: Strings,
    /// How a name is written.
    pub names: Names,
    /// What the other characters mean.
    pub symbols: Symbols,

    // The parser and the guard.
    /// The nearest of sqlparser's dialects.
    pub grammar: &'static (dyn sqlparser::dialect::Dialect + Sync),
    /// Tokens for a word, given in lower case, that the engine reads and `grammar` does not.
    pub rewrite_tokens: fn(Cursor, &str) -> Rewrite,
    /// Two strings on consecutive lines are one.
    pub continues_strings: bool,
    /// Tokens that `grammar` needs and the engine does not, in the order that they go in.
    pub insert_tokens: fn(&[Lexeme]) -> Vec<Insertion>,
    /// The words, other than the standard ones, that can start a query.
    pub query_starts: &'static str,
    /// Those of other engines' keywords that this one has too.
    pub keywords: &'static str,
    /// Why a spelling that parses as part of a query may not run.
    pub forbidden: fn(Cursor) -> Option<&'static str>,
    /// The words before `JOIN` that the engine would take for a table's alias.
    pub missing_joins: &'static str,
    /// The fault in a spelling that the engine accepts, and gives a wrong result for.
    pub misreading: fn(Cursor) -> Option<String>,
    /// The names that may stand before `(`: syntax, types, and built-ins that only compute a value.
    pub safe_functions: LazyLock<HashSet<&'static str>>,
    /// What else is known about calls.
    pub calls: Calls,
    /// The schema that may qualify a built-in's name.
    pub builtin_schema: Option<&'static str>,
    /// If `x.f` can run `f(x)`, whether a name is that of a built-in with an effect.
    pub dot_calls: Option<fn(&str) -> bool>,
    /// Whether a table, after its qualifiers, shows files, settings, credentials, others' queries or samples.
    pub is_internal: fn(&[String], &str) -> bool,
    /// Constants for the readings of the clock, and the edits that keep the engine from giving a
    /// figure that SQL would not. They are in the order of the text, with no overlaps.
    pub pin_clock: fn(&Pinning) -> Vec<Pin>,

    // The resolver.
    /// The name that the engine makes of an identifier, given whether it is quoted.
    pub fold_name: fn(&str, bool) -> String,
    /// Whether two folded names are one.
    pub same_name: fn(&str, &str) -> bool,
    /// What stands before the name of a table.
    pub schemas: Schemas,
    /// What a name can reach.
    pub scopes: Scopes,
    /// Where the select list's aliases can be used.
    pub aliases: Aliases,
    /// How a column with no alias is named.
    pub outputs: Outputs,
    /// How joins bind, and order their columns.
    pub joins: Joins,
    /// What a CTE can read and do.
    pub ctes: Ctes,
    /// Whether a word picks or adds rows in a way that the resolver does not describe.
    pub changes_rows: fn(Cursor) -> bool,
    /// The columns that every table has and none lists.
    pub system_columns: &'static [&'static str],

    // The policy.
    /// Whether a table, after its schema, is in the engine's own catalog.
    pub describes_structure: fn(Option<&str>, &str) -> bool,
    /// Follows a `WHERE` condition, keeps every row, and has no outer condition moved past it.
    pub fence: &'static str,
    /// Stands after a table but not after a subquery, and says what the session does anyway.
    pub table_modifier: Option<&'static str>,
    /// The outermost select list and sort keys are computed only for rows that pass every filter.
    pub selects_after_filtering: bool,
    /// How protected parts of a text are hidden inside the engine.
    pub redaction: Redaction,
    /// How text is compared and measured.
    pub text: Text,

    // Checks, probes and samples.
    /// How strict types are.
    pub types: Types,
    /// What `CAST` takes and does.
    pub casts: Casts,
    /// When `/` loses a fraction.
    pub division: Division,
    /// What becomes of a column that is neither grouped nor aggregated.
    pub ungrouped: Ungrouped,
    /// What a subquery may do.
    pub subqueries: Subqueries,
    /// `SELECT DISTINCT` can be sorted by what it does not select.
    pub sorts_distinct_by_anything: bool,
    /// Whether NULLs come first by default, given whether the sort is descending.
    pub puts_nulls_first: fn(bool) -> bool,
    /// The system columns that together tell a table's rows apart.
    pub row_id: &'static [&'static str],
    /// An indexed system column that numbers the rows, and is the primary key if that is an integer.
    pub row_number: Option<&'static str>,
    /// SQL for a nested or semi-structured value as JSON text, where a cast does not give that.
    pub json_text: Option<fn(&str) -> String>,
    /// SQL that joins texts.
    pub concat: fn(&[String]) -> String,
    /// SQL for a time plus a number of minutes, both given as SQL.
    pub add_minutes: fn(&str, &str) -> String,
    /// What follows a table's name to read about that percentage of it, or else that many rows.
    pub sample: fn(f64, usize) -> String,
    /// How a file's rows travel inside a query.
    pub literal_table: LiteralTable,

    // Metrics.
    /// How periods are cut and moved.
    pub times: Times,
    /// It has `PERCENTILE_CONT(…) WITHIN GROUP` as an aggregate.
    pub has_percentiles: bool,
}

pub struct Times {
    /// SQL for the start of the millisecond, second, minute, hour, day, week, month, quarter or year that
    /// holds a time. From a day up it is a date, and a week starts on Monday.
    pub start_of: fn(&str, &str) -> String,
    /// SQL for a time plus a count, given as SQL, of a unit up to a day, or of months. Days and months are
    /// added to a date, and give one. A month too short for the day ends it.
    pub add: fn(&str, &str, &str) -> String,
    /// SQL for a time's `year`, `quarter`, `month`, `day`, `doy` or `dow`, which is 1 on Monday.
    pub part: fn(&str, &str) -> String,
    /// SQL for a date written as `2026-01-31`.
    pub date: fn(&str) -> String,
    /// A time can be compared with a text that spells one.
    pub reads_text: bool,
    /// The type to cast a text to before it serves as a time, where that is needed.
    pub timestamp: Option<&'static str>,
}

#[derive(PartialEq, Eq)]
pub enum Cost {
    Nothing,
    Time,
    Money,
}

pub enum Redaction {
    /// A function of one text, which the driver registers.
    Function(&'static str),
    /// `regexp_replace`, with the last arguments that make it replace every match.
    RegexpReplace { flags: &'static str },
    /// The same with no flags, where every group captures.
    PosixReplace,
}

pub struct Slowness {
    /// For a check's probes.
    pub probes: f64,
    /// For the profiler's samples.
    pub samples: u32,
}

pub struct Server {
    /// It estimates a query's cost before it runs it.
    pub estimates_cost: bool,
    /// It can run a query as another role.
    pub has_roles: bool,
}

pub struct Comments {
    /// `/*` inside a comment opens another.
    pub nest: bool,
    /// A carriage return ends a line comment.
    pub end_at_return: bool,
    /// `#` opens a line comment.
    pub hash: bool,
    /// `--` opens one only before white space.
    pub need_space: bool,
    /// The server acts on `/*! */`, `/*M! */` and `/*+ */`.
    pub execute: bool,
    /// `//` opens a line comment.
    pub slashes: bool,
    /// Releases differ, or the rules are not published. A comment that could end in two places is refused.
    pub uncertain: bool,
    /// The optimiser hints that only choose how tables are joined.
    pub harmless_hints: &'static str,
}

pub struct Strings {
    /// The marks that open one.
    pub quotes: &'static str,
    /// The letters that may stand before `'`. After `e` a backslash escapes, and after `r` it does not.
    pub prefixes: &'static str,
    /// A backslash escapes in every string.
    pub backslashes: bool,
    /// `U&'…'` is a string.
    pub unicode: bool,
    /// `''` inside one is a quote.
    pub doubled_quotes: bool,
    /// Three quotes open one, which three close.
    pub triple_quotes: bool,
    /// Which dollar signs open one.
    pub dollars: Dollars,
}

#[derive(PartialEq, Eq)]
pub enum Dollars {
    None,
    /// `$$…$$`
    Bare,
    /// `$tag$…$tag$` too.
    Tagged,
}

pub struct Names {
    /// The marks that open a quoted one. Tally writes the first.
    pub quotes: &'static str,
    /// `U&"…"` is a name.
    pub unicode: bool,
    /// A backslash escapes in a quoted one.
    pub backslashes: bool,
    /// One pair of quotes may hold all of `project.dataset.table`.
    pub hold_paths: bool,
    /// A bare name may start with a digit.
    pub digit_first: bool,
    /// Letter case may keep two tables apart, depending on the server's set-up.
    pub case_may_matter: bool,
}

pub struct Symbols {
    /// Those that operators are made of.
    pub operators: &'static str,
    /// Those that open a variable or a parameter.
    pub variables: &'static str,
    /// `::` casts.
    pub casts: bool,
    /// `_` may stand between digits.
    pub digit_groups: bool,
    /// The letters that give a number its type, as in `1L`.
    pub number_suffixes: &'static str,
    /// `${name}` is replaced before the text is read, even in strings and comments.
    pub substitutes: bool,
}

pub struct Calls {
    /// The safe aggregates, beyond those that every dialect is taken to have.
    pub aggregates: &'static str,
    /// The endings that make one of those into another, as in `sumIf`.
    pub combinators: &'static str,
    /// The functions that may stand in `FROM`. `None` where any safe one is safe there too.
    pub in_from: Option<&'static str>,
    /// `x.f(y)` is `f(x, y)`.
    pub chained: bool,
    /// Those that can make several columns of one item of the select list.
    pub widening: &'static str,
}

pub struct Schemas {
    /// The schema of a table for which the catalog gives none.
    pub implicit: Option<&'static str>,
    /// A database's name before the schema can only be the connection's own.
    pub one_database: bool,
    /// The catalog gives a table's schema as `catalog.schema`.
    pub in_catalogs: bool,
    /// `FROM ONLY t` leaves out the tables that inherit from `t`.
    pub only: bool,
}

pub struct Scopes {
    /// In `t.c`, the nearest `t` hides the others even if it has no `c`.
    pub nearest_hides: bool,
    /// A table's name alone is its whole row.
    pub row_values: bool,
    /// That row comes ahead of a column of the same name.
    pub rows_first: bool,
    /// `c:m` is a member of the column `c`.
    pub colon_members: bool,
    /// `FROM t, t.c` reads the items of the array `c`.
    pub array_paths: bool,
    /// The engine has so many ways to read a name that the policy must allow for each of them.
    pub contested: bool,
    /// `c.m` is a member of the column `c`.
    pub dot_members: bool,
    /// `FROM dual` reads no table.
    pub has_dual: bool,
}

pub struct Aliases {
    /// Later in the select list.
    pub in_select: bool,
    /// Everywhere, ahead of a column or a table of the same name.
    pub always_win: bool,
    /// In `ON`, `WHERE` and the expressions of `GROUP BY`.
    pub in_where: bool,
    /// In `HAVING`.
    pub in_having: bool,
    /// In `HAVING`, ahead of a column of the same name.
    pub win_having: bool,
    /// Inside an expression of `ORDER BY`, ahead of such a column.
    pub win_order: bool,
}

pub struct Outputs {
    /// After the function that makes it, even through a cast.
    pub named_after_call: bool,
    /// After its own SQL.
    pub named_after_text: bool,
}

pub struct Joins {
    /// A comma binds as tightly as `JOIN`.
    pub comma_joins: bool,
    /// `ON` can name a table that is joined later.
    pub on_sees_all: bool,
    /// The columns of `USING` move to the front of `*`.
    pub using_leads: bool,
    /// After them, a `RIGHT JOIN` lists its right side's columns first.
    pub right_leads: bool,
    /// A semi-join or an anti-join gives the columns of one side only.
    pub semi_hides: bool,
}

pub struct Ctes {
    /// Itself, even without `RECURSIVE`.
    pub always_recursive: bool,
    /// A later CTE, if it can read itself.
    pub read_later: bool,
    /// A list after its name can rename its columns.
    pub column_lists: bool,
}

pub struct Text {
    /// `=` ignores letter case by default.
    pub ignores_case: bool,
    /// `substr` takes text in second place for a pattern.
    pub substr_matches: bool,
    /// `length` counts bytes.
    pub length_in_bytes: bool,
    /// The engine's own ways to take the domain of the address `#`, without spaces. They give
    /// nothing of a text that has no `@`.
    pub domains: &'static str,
}

pub struct Types {
    /// Each value has its own type whatever its column declares, and dates are text or numbers.
    pub dynamic: bool,
    /// Values of different types can be compared without an error.
    pub mix: bool,
    /// Beside a number, a text counts as its first digits.
    pub compare_leading_digits: bool,
}

pub struct Casts {
    /// The type for text of any length.
    pub text: &'static str,
    /// The type for a number with a fraction.
    pub number: &'static str,
    /// Every type can be cast to text.
    pub all_to_text: bool,
    /// A cast of `$1,200` to a number fails or is right.
    pub read_money: bool,
}

pub struct Division {
    /// An integer divided by an integer is an integer.
    pub truncates: bool,
    /// A quotient has only as many decimals as its operands, so `1.0 *` is no cure.
    pub keeps_scale: bool,
    /// `EXTRACT` and a sum of counts give decimals.
    pub widens: bool,
}

pub struct Ungrouped {
    /// It is allowed only if its table's primary key is grouped.
    pub follow_key: bool,
    /// It comes from any row of the group.
    pub any_row: bool,
    /// Beside a single `MIN` or `MAX`, it comes from that row.
    pub follow_extreme: bool,
}

pub struct Subqueries {
    /// As a value it gives its first row, where several would be an error.
    pub take_first_row: bool,
    /// In `FROM` it keeps its order without a limit.
    pub keep_order: bool,
    /// In `FROM` it may have two columns of one name.
    pub repeat_names: bool,
    /// Beside a false condition it is known never to run, so that no error can quote a value.
    pub are_skipped: bool,
}

pub fn starts_with_any(name: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| name.starts_with(prefix))
}

pub fn same_in_lower_case(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}

/// Any other name is refused, so a function that a release or an extension adds is closed until it is listed.
pub fn standard_functions_and(own: &'static str) -> HashSet<&'static str> {
    let lines = STANDARD_FUNCTIONS.lines().chain(own.lines());
    lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

const STANDARD_FUNCTIONS: &str = "\
# Keywords that may stand before a parenthesis
all and any array as between both by case cast columns cube distinct else escape except exists filter first for from
group grouping groups having in intersect interval is join lateral leading like limit next not offset on only or over
range rollup row rows select sets some then trailing union using values when where zone
# Types
bigint binary bit char character dec decimal double float int integer nchar numeric nvarchar precision real smallint
text time timestamp varbinary varchar varying
# Aggregates and windows
avg count cume_dist dense_rank first_value lag last_value lead max min nth_value ntile percent_rank rank row_number
sum
# Numbers
abs acos asin atan atan2 ceil ceiling cos degrees exp floor ln log log10 mod pi pow power radians round sign sin sqrt
tan
# Text, dates and NULL
coalesce concat concat_ws date format json_array json_object length lower ltrim nullif replace rtrim substr substring
trim upper";
