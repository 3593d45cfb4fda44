//! Which functions a query may call.
//!
//! The lists beside this file name the built-ins that only compute a value. Any other name is
//! refused, so a function that a new release or an extension adds is closed until it is listed.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::domain::Dialect;

/// What a database declares about its functions. Names are in lower case.
#[derive(Clone, Debug, Default)]
pub struct Functions {
    /// Every function of the name is declared to depend on its arguments alone.
    pub pure: HashSet<String>,
    /// Others, which PostgreSQL would call for `(value).name`.
    pub impure_on_values: HashSet<String>,
    /// Others, which PostgreSQL would call for `table.name`.
    pub impure_on_rows: HashSet<String>,
}

type List = LazyLock<HashSet<&'static str>>;

static COMMON: List = LazyLock::new(|| words(include_str!("common.txt")));
static SQLITE: List = LazyLock::new(|| words(include_str!("sqlite.txt")));
static POSTGRES: List = LazyLock::new(|| words(include_str!("postgres.txt")));
static MYSQL: List = LazyLock::new(|| words(include_str!("mysql.txt")));
static TRINO: List = LazyLock::new(|| words(include_str!("trino.txt")));

fn words(list: &'static str) -> HashSet<&'static str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

/// Whether `name(…)` is syntax, a type, or a built-in that only computes a value.
pub(super) fn is_harmless(name: &str, dialect: Dialect) -> bool {
    let own = match dialect {
        Dialect::Sqlite => &SQLITE,
        Dialect::Postgres => &POSTGRES,
        Dialect::MySql => &MYSQL,
        Dialect::Trino => &TRINO,
    };
    COMMON.contains(name) || own.contains(name)
}

/// The built-ins that `(value).name` must not reach, even when no database has been asked.
pub(super) fn is_postgres_administration(name: &str) -> bool {
    const PREFIXES: &str = "pg_ lo_ loread dblink txid_ brin_ gin_clean binary_upgrade_ nextval currval setseed \
        current_setting ts_stat";
    PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
}
