//! Snowflake.

use std::sync::LazyLock;

use super::clock::{ClockCall, Pin, Pinning, reading_or};
use super::lexeme::{Cursor, Kind};
use super::misreadings::*;
use super::rewrites::*;
use super::spec::*;
use super::times;

const GUIDANCE: &str = "\
A name without quotes is read in upper case, so write each as the schema does. A CTE that reads itself needs RECURSIVE.
Dates: DATE_TRUNC('month', d), DATEADD(day, -7, d), DATEDIFF(day, earlier, later). Divide by NULLIF(x, 0).
A cast to NUMBER or DECIMAL with no scale drops the fraction, so give one: NUMBER(38, 4).
Read a VARIANT's member as c:member::string, and an array's items with LATERAL FLATTEN(input => c).";
const AGGREGATES: &str = "approx_count_distinct approx_top_k approximate_count_distinct array_union_agg \
    array_unique_agg arrayagg bitand_agg bitor_agg bitxor_agg booland_agg boolor_agg boolxor_agg hash_agg hll \
    kurtosis object_agg regr_avgx regr_avgy regr_count regr_sxx regr_sxy regr_syy skew variance_pop variance_samp";

pub static SPEC: Spec = Spec {
    name: "Snowflake",
    cost: Cost::Money,
    slowness: Slowness { probes: 5.0, samples: 8 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: GUIDANCE,
    comments: Comments {
        nest: false,
        end_at_return: false,
        hash: false,
        need_space: false,
        execute: false,
        slashes: true,
        uncertain: true,
        harmless_hints: "",
    },
    strings: Strings {
        quotes: "'",
        prefixes: "x",
        backslashes: true,
        unicode: false,
        doubled_quotes: true,
        triple_quotes: false,
        dollars: Dollars::Bare,
    },
    names: Names {
        quotes: "\"",
        unicode: false,
        backslashes: false,
        hold_paths: false,
        digit_first: false,
        case_may_matter: false,
    },
    symbols: Symbols {
        operators: "+-*/<>=!%|",
        variables: "@?",
        casts: true,
        digit_groups: false,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &sqlparser::dialect::SnowflakeDialect {},
    rewrite_tokens,
    continues_strings: false,
    insert_tokens: |_| Vec::new(),
    query_starts: "",
    keywords: "asof connect exclude match_condition minus pivot qualify start unpivot",
    forbidden,
    missing_joins: "anti semi",
    misreading: cast_without_scale,
    safe_functions: LazyLock::new(|| standard_functions_and(include_str!("functions/snowflake.txt"))),
    calls: Calls {
        aggregates: AGGREGATES,
        combinators: "",
        in_from: Some("flatten generator split_to_table strtok_split_to_table"),
        chained: false,
        widening: "",
    },
    builtin_schema: None,
    dot_calls: None,
    is_internal,
    pin_clock: |query| Cursor::all(query.lexemes).filter_map(|at| pin(at, query)).collect(),
    fold_name: |name, is_quoted| if is_quoted { name.to_owned() } else { name.to_ascii_uppercase() },
    same_name: |one, other| one == other,
    schemas: Schemas { implicit: None, one_database: false, in_catalogs: true, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: false,
        rows_first: false,
        colon_members: true,
        array_paths: false,
        contested: true,
        dot_members: false,
        has_dual: true,
    },
    aliases: Aliases {
        in_select: true,
        always_win: false,
        in_where: true,
        in_having: true,
        win_having: false,
        win_order: true,
    },
    outputs: Outputs { named_after_call: false, named_after_text: true },
    joins: Joins {
        comma_joins: false,
        on_sees_all: false,
        using_leads: true,
        right_leads: false,
        semi_hides: false,
    },
    ctes: Ctes { always_recursive: false, read_later: false, column_lists: true },
    changes_rows: |at| at.sees(0, "minus"),
    system_columns: &[],
    describes_structure: |_, _| false,
    fence: " LIMIT 9223372036854775807",
    table_modifier: None,
    selects_after_filtering: true,
    redaction: Redaction::PosixReplace,
    text: Text {
        ignores_case: false,
        substr_matches: false,
        length_in_bytes: false,
        domains: "split(#,'@')[1]",
    },
    types: Types { dynamic: false, mix: false, compare_leading_digits: false },
    casts: Casts { text: "VARCHAR", number: "DOUBLE", all_to_text: false, read_money: false },
    division: Division { truncates: false, keeps_scale: false, widens: false },
    ungrouped: Ungrouped { follow_key: false, any_row: false, follow_extreme: false },
    subqueries: Subqueries {
        take_first_row: false,
        keep_order: false,
        repeat_names: true,
        are_skipped: false,
    },
    sorts_distinct_by_anything: false,
    puts_nulls_first: |descending| descending,
    row_id: &[],
    row_number: None,
    json_text: Some(|value| format!("TO_JSON(CAST({value} AS VARIANT))")),
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("DATEADD(minute, {minutes}, {time})"),
    sample: |percent, _| format!("TABLESAMPLE SYSTEM ({percent:.6})"),
    literal_table: LiteralTable {
        bytes: 500_000,
        rows: 16_000,
        lacks_emoji: false,
        materialized: "",
        form: Form::Values,
        types: "BIGINT|NUMBER(38, #)|FLOAT|BOOLEAN|VARCHAR|DATE|TIMESTAMP_NTZ",
    },
    times: Times {
        // DATE_TRUNC's week follows a parameter of the account.
        start_of: |time, unit| match unit {
            "week" => format!("CAST(DATEADD(day, 1 - DAYOFWEEKISO({time}), {time}) AS DATE)"),
            _ => times::date_trunc(time, unit),
        },
        add: |time, count, unit| times::dated(format!("DATEADD({unit}, {count}, {time})"), unit),
        part: |time, part| match part {
            "dow" => format!("DAYOFWEEKISO({time})"),
            "doy" => format!("DAYOFYEAR({time})"),
            _ => format!("{part}({time})"),
        },
        date: times::date,
        reads_text: true,
        timestamp: Some("TIMESTAMP"),
    },
    has_percentiles: true,
};

fn rewrite_tokens(at: Cursor, word: &str) -> Rewrite {
    match word {
        "top" => top(at),
        "sample" => sample(at),
        _ => quantifier(at, word),
    }
}

fn forbidden(at: Cursor) -> Option<&'static str> {
    if at.here().kind == Kind::Operator && at.here().text.contains("->>") {
        Some(
            "Here ->> starts another statement, and only one can run. Take a member of a VARIANT with c:member.",
        )
    } else if at.sees(-1, ".") && at.here().name().is_some_and(|name| name == "nextval") {
        Some("Tally only reads data, with SELECT, so advancing a sequence is not allowed.")
    } else if at.sees(0, "!") {
        Some("Here ! calls a method of a model or another object, which is not allowed.")
    } else {
        None
    }
}

fn is_internal(path: &[String], table: &str) -> bool {
    matches!(path, [database, _] if database == "snowflake")
        || path
            .last()
            .is_some_and(|schema| schema.ends_with("account_usage") || schema == "organization_usage")
        || table.contains('/')
}

fn pin(at: Cursor, Pinning { now, .. }: &Pinning) -> Option<Pin> {
    let ClockCall { name, range, .. } = reading_or(at, "getdate sysdate systimestamp")?;
    let (kind, value) = match &*name {
        "current_date" => ("DATE", now.format("%F")),
        "current_time" | "localtime" => ("TIME", now.format("%T%.6f")),
        "sysdate" => ("TIMESTAMP_NTZ", now.naive_utc().format("%F %T%.6f")),
        _ => ("TIMESTAMP_LTZ", now.format("%F %T%.6f%:z")),
    };
    Some((range, format!("CAST('{value}' AS {kind})")))
}
