//! DuckDB.

use std::sync::LazyLock;

use sqlparser::tokenizer::Token;

use super::clock::{ClockCall, Pin, Pinning, arguments, reading_or};
use super::lexeme::{Cursor, Kind};
use super::rewrites::*;
use super::spec::*;
use super::times;

const GUIDANCE: &str = "\
/ always keeps the fraction, and // divides whole numbers.
Dates: date_trunc('month', d), d - INTERVAL 7 DAY, date_diff('day', earlier, later), strftime(d, '%Y-%m').
Read a struct's member as c.member, JSON as c->>'$.member', and a list's items with UNNEST(c).
Start a query with SELECT or WITH, not FROM. Write a lambda as lambda x: x + 1.";
/// A name that is no table is tried as a file, if it ends in one of these.
const FILE_ENDINGS: &str = "arrow arrows avro blob csv db ddb duckdb fgb geojson gpkg gz json jsonl lance ndjson \
    parquet shp sqlite tsv txt vortex xlsx zst";
const LAMBDA_CALLS: &str = "apply array_apply array_filter array_reduce array_transform filter list_apply \
    list_filter list_reduce list_transform reduce";
const SAMPLE_WORDS: &str = "% percent rows ( ) , bernoulli system reservoir repeatable";
const DOMAINS: &str = "split(#,'@')[2] string_split(#,'@')[2] str_split(#,'@')[2] regexp_extract(#,'@(.+)') \
    regexp_extract(#,'@(.*)')";
const AGGREGATES: &str = "approx_count_distinct approx_quantile approx_top_k arg_max arg_max_null arg_min \
    arg_min_null argmax argmin bitstring_agg count_star countif entropy favg first fsum geomean geometric_mean \
    histogram histogram_exact kahan_sum kurtosis kurtosis_pop last list mad mean product quantile quantile_cont \
    quantile_disc regr_avgx regr_avgy regr_count regr_sxx regr_sxy regr_syy reservoir_quantile sem skewness \
    sumkahan wavg weighted_avg";

pub static SPEC: Spec = Spec {
    name: "DuckDB",
    cost: Cost::Nothing,
    slowness: Slowness { probes: 1.0, samples: 1 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: GUIDANCE,
    comments: Comments {
        nest: true,
        end_at_return: true,
        hash: false,
        need_space: false,
        execute: false,
        slashes: false,
        uncertain: false,
        harmless_hints: "",
    },
    strings: Strings {
        quotes: "'",
        prefixes: "xbe",
        backslashes: false,
        unicode: false,
        doubled_quotes: true,
        triple_quotes: false,
        dollars: Dollars::Tagged,
    },
    names: Names {
        quotes: "\"",
        unicode: true,
        backslashes: false,
        hold_paths: false,
        digit_first: false,
        case_may_matter: false,
    },
    symbols: Symbols {
        operators: "+-*/<>=~!%^&|@",
        variables: "?#",
        casts: true,
        digit_groups: true,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &super::grammars::DuckDb,
    rewrite_tokens,
    continues_strings: true,
    insert_tokens: bare_from,
    query_starts: "from pivot unpivot",
    keywords: "anti exclude pivot qualify semi struct unpivot",
    forbidden: |_| None,
    missing_joins: "",
    misreading,
    safe_functions: LazyLock::new(|| standard_functions_and(include_str!("functions/duckdb.txt"))),
    calls: Calls {
        aggregates: AGGREGATES,
        combinators: "",
        in_from: Some("generate_series json_each json_tree range unnest"),
        chained: true,
        widening: "columns unnest unpack",
    },
    builtin_schema: None,
    dot_calls: None,
    is_internal,
    pin_clock: edits,
    fold_name: |name, _| name.to_owned(),
    same_name: |one, other| one.eq_ignore_ascii_case(other),
    schemas: Schemas { implicit: Some("main"), one_database: true, in_catalogs: false, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: true,
        rows_first: false,
        colon_members: false,
        array_paths: false,
        contested: true,
        dot_members: true,
        has_dual: false,
    },
    aliases: Aliases {
        in_select: true,
        always_win: false,
        in_where: true,
        in_having: true,
        win_having: true,
        win_order: false,
    },
    outputs: Outputs { named_after_call: false, named_after_text: true },
    joins: Joins {
        comma_joins: false,
        on_sees_all: false,
        using_leads: false,
        right_leads: false,
        semi_hides: true,
    },
    ctes: Ctes { always_recursive: false, read_later: false, column_lists: true },
    changes_rows,
    system_columns: &["rowid"],
    describes_structure: |_, _| false,
    fence: " OFFSET 0",
    table_modifier: None,
    selects_after_filtering: true,
    redaction: Redaction::RegexpReplace { flags: ", 'g'" },
    text: Text { ignores_case: false, substr_matches: false, length_in_bytes: false, domains: DOMAINS },
    types: Types { dynamic: false, mix: false, compare_leading_digits: false },
    casts: Casts { text: "VARCHAR", number: "DOUBLE", all_to_text: true, read_money: false },
    division: Division { truncates: false, keeps_scale: false, widens: false },
    ungrouped: Ungrouped { follow_key: false, any_row: false, follow_extreme: false },
    subqueries: Subqueries {
        take_first_row: false,
        keep_order: false,
        repeat_names: true,
        are_skipped: true,
    },
    sorts_distinct_by_anything: true,
    puts_nulls_first: |_| false,
    row_id: &["rowid"],
    row_number: None,
    json_text: Some(|value| format!("CAST(to_json({value}) AS VARCHAR)")),
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("({time} + {minutes} * INTERVAL '1' MINUTE)"),
    sample: |percent, _| format!("TABLESAMPLE SYSTEM ({percent:.6} PERCENT) REPEATABLE (1)"),
    literal_table: LiteralTable {
        bytes: 1 << 20,
        rows: 20_000,
        lacks_emoji: false,
        materialized: "",
        form: Form::Values,
        types: "BIGINT|DECIMAL(38, #)|DOUBLE|BOOLEAN|VARCHAR|DATE|TIMESTAMP",
    },
    times: Times {
        start_of: times::date_trunc,
        add: times::add_interval,
        part: |time, part| times::extract(time, part, "isodow"),
        date: times::date,
        reads_text: true,
        timestamp: Some("TIMESTAMP"),
    },
    has_percentiles: true,
};

fn rewrite_tokens(at: Cursor, word: &str) -> Rewrite {
    let comma_and = |tokens: Vec<Token>| [vec![Token::Comma], tokens].concat();
    Some(match word {
        // Any operator will do that binds more tightly than a comparison, and starts no lambda.
        "->" | "->>" if !is_lambda(at) => (1, vec![Token::Caret]),
        "asof" if at.sees(1, "join left right full inner semi anti") => (1, vec![]),
        "positional" if at.sees(1, "join") => (1, keywords("CROSS")),
        "using" if at.sees(1, "sample") => (2 + sample_size(at.step(2)?)?, vec![]),
        "tablesample" => (1 + sample_size(at.step(1)?)?, vec![]),
        "glob" if follows_value(at) && at.at(1)?.kind == Kind::Text => (1, vec![operator("GLOB")]),
        "**" => (1, vec![Token::Caret]),
        ":" if at.sees(1, "=") => (2, vec![Token::Assignment]),
        // `[f(x) FOR x IN list IF p(x)]` is read as a list of two lambdas and `list`.
        "[" => (1, [vec![Token::LBracket], comprehension_lambda(at)?].concat()),
        "for" if comprehension_lambda(at.opener()?).is_some() => (3, vec![Token::Comma]),
        "&&" | "^@" => (1, vec![operator(word)]),
        "(" if at.sees(-1, "filter") && at.sees(-2, ")") && !at.sees(1, "where") => {
            (1, vec![Token::LParen, Token::make_keyword("WHERE")])
        }
        "if" if !at.sees(-1, "in") && at.last_of("for").is_some() => {
            (1, comma_and(comprehension_lambda(at.opener()?)?))
        }
        // `PIVOT t ON a USING sum(b) GROUP BY c` is read as a query that groups by all three.
        "pivot" | "unpivot" if starts_pivot(at) => {
            let names_keys =
                at.neighbours(1).take_while(|next| !next.sees(0, "pivot")).any(|next| next.sees(0, "group"));
            let list = if names_keys { Token::make_keyword("NULL") } else { Token::Mul };
            (1, vec![Token::make_keyword("SELECT"), list, Token::make_keyword("FROM")])
        }
        "on" if is_in_pivot(at) && at.last_of("join on pivot unpivot")?.sees(0, "pivot unpivot on") => {
            (1, keywords("GROUP BY"))
        }
        "using" if is_in_pivot(at) && at.last_of("on").is_some() => (1, vec![Token::Comma]),
        "group" if is_in_pivot(at) => (2, vec![Token::Comma]),
        "as" if is_in_pivot(at) && at.last_of("on").is_some() => (2, vec![]),
        "into" if at.sees(1, "name") && at.sees(3, "value") && is_in_pivot(at) => (5, vec![]),
        _ => return quantifier(at, word),
    })
}

fn edits(query: &Pinning) -> Vec<Pin> {
    let each = |at| pin(at, query).into_iter().chain(json_member(at).into_iter().flatten());
    let mut edits: Vec<Pin> = Cursor::all(query.lexemes).flat_map(each).collect();
    edits.sort_by_key(|(range, _)| range.start);
    edits
}

/// Puts `c->>'member'` in parentheses. DuckDB 1 would take all that stands before the arrow for the document.
fn json_member(first: Cursor) -> Option<[Pin; 2]> {
    let name = first.end_of_name().filter(|_| !first.sees(-1, ". :: -> ->>"))?;
    let next_key = |at: &Cursor| {
        let is_key = at.at(2).is_some_and(|key| matches!(key.kind, Kind::Text | Kind::Number));
        (is_key && at.sees(1, "-> ->>") && !is_lambda(at.step(1)?)).then_some(at.index + 2)
    };
    let keys = std::iter::successors(Some(name), |at| Some(Cursor { index: next_key(at)?, ..*at }));
    let last = keys.skip(1).last().filter(|last| !last.sees(1, "-> ->> :: ["))?;
    let stands_alone = first.sees(-1, "select , (") && !last.sees(1, "||");
    let (first, last) = (first.here(), last.here());
    (!stands_alone).then(|| {
        [(first.range(), format!("(/**/{}", first.text)), (last.range(), format!("{}/**/)", last.text))]
    })
}

/// Whether the arrow at the cursor is a lambda's. Any other takes a member of JSON.
fn is_lambda(arrow: Cursor) -> bool {
    let Some(call) = arrow.opener().filter(|_| arrow.sees(0, "->")) else { return false };
    let mut before = arrow.neighbours(-1).skip(1);
    match call.sees(-1, "columns") || call.sees(-2, ".") {
        true => before.next().is_none() && (call.sees(-1, "columns") || call.sees(-1, LAMBDA_CALLS)),
        false => {
            call.sees(-1, LAMBDA_CALLS)
                && before.next().is_some_and(|comma| comma.sees(0, ","))
                && !before.any(|other| other.sees(0, ","))
        }
    }
}

/// `x ->`, if the bracket at the cursor opens a comprehension over `x`.
fn comprehension_lambda(opener: Cursor) -> Option<Vec<Token>> {
    let first = opener.step(1).filter(|_| opener.sees(0, "["))?;
    let keyword = first.neighbours(1).take(MAX_CLAUSE_LENGTH).find(|next| next.sees(0, "for ,"))?;
    let name = keyword
        .at(1)
        .filter(|name| keyword.sees(0, "for") && name.kind == Kind::Word && keyword.sees(2, "in"))?;
    Some(vec![Token::make_word(name.text, None), Token::Arrow])
}

/// How many lexemes spell `10% (system, 1)` or `reservoir(50 ROWS) REPEATABLE (1)`.
fn sample_size(at: Cursor) -> Option<usize> {
    let is_part = |part: &Cursor| {
        (part.here().kind == Kind::Number || part.sees(0, SAMPLE_WORDS))
            && !(part.sees(0, ") ,") && part.here().opener == at.here().opener)
    };
    let parts =
        std::iter::successors(Some(at), |part| part.step(1)).take(MAX_CLAUSE_LENGTH).take_while(is_part);
    Some(parts.count()).filter(|&length| length > 0)
}

fn starts_pivot(at: Cursor) -> bool {
    at.sees(0, "pivot unpivot")
        && (at.index == 0 || at.sees(-1, "(") || at.sees(-1, ")") && at.last_of("from").is_none())
}

fn is_in_pivot(at: Cursor) -> bool {
    at.last_of("pivot unpivot select order").is_some_and(starts_pivot)
}

fn changes_rows(at: Cursor) -> bool {
    at.sees(0, "asof positional") && at.sees(1, "join left right full inner")
        || at.sees(0, "tablesample")
        || at.sees(0, "using") && at.sees(1, "sample")
}

/// The parser takes `name: value` for a member of `name`, and would not see `value` at all.
fn misreading(at: Cursor) -> Option<String> {
    let is_lambda = || at.sees(-2, "lambda") || at.sees(-4, "lambda") || at.sees(-6, "lambda");
    let is_bracketed = || at.opener().is_some_and(|opener| opener.sees(0, "[ {"));
    (at.sees(0, ":") && !at.sees(1, "=") && !is_lambda() && !is_bracketed())
        .then(|| "write an alias after its value, with AS".into())
}

fn is_internal(path: &[String], table: &str) -> bool {
    let is_file =
        path.iter().map(String::as_str).chain([table]).any(|part| part.contains(['/', '\\', '*', '?']))
            || (!path.is_empty() || table.contains('.'))
                && FILE_ENDINGS.split(' ').any(|ending| table.rsplit('.').next() == Some(ending));
    is_file
        || starts_with_any(table, "duckdb_ pragma_ sqlite_ pg_database pg_prepared_ pg_proc pg_settings")
        || path.iter().any(|part| part == "system" || part == "pg_catalog")
}

fn pin(at: Cursor, Pinning { now, .. }: &Pinning) -> Option<Pin> {
    if at.sees(0, "age") && !at.sees(-1, ". as with") && arguments(at).is_some_and(|(count, _)| count == 1) {
        return Some((at.at(1)?.range(), format!("(CAST('{}' AS TIMESTAMP), ", now.format("%F"))));
    }
    let ClockCall { name, range, .. } = reading_or(
        at,
        "today get_current_time get_current_timestamp current_localtime current_localtimestamp",
    )?;
    let (kind, layout) = match &*name {
        "current_date" | "today" => ("DATE", "%F"),
        "current_time" | "get_current_time" => ("TIMETZ", "%T%.6f%:z"),
        "localtime" | "current_localtime" => ("TIME", "%T%.6f"),
        "localtimestamp" | "current_localtimestamp" => ("TIMESTAMP", "%F %T%.6f"),
        _ => ("TIMESTAMPTZ", "%F %T%.6f%:z"),
    };
    Some((range, format!("CAST('{}' AS {kind})", now.format(layout))))
}
