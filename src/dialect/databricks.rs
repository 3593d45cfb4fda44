//! Databricks, whose SQL is that of Spark.

use std::sync::LazyLock;

use super::clock::{ClockCall, Pin, Pinning, reading_or};
use super::lexeme::{Cursor, Kind};
use super::misreadings::*;
use super::rewrites::*;
use super::spec::*;
use super::times;

const GUIDANCE: &str = "\
Quote names with backticks. \"x\" is a string, and a quote inside a string is \\'.
Dates: date_trunc('MONTH', d), date_sub(d, 7), add_months(d, -1), datediff(later, earlier), date_format(d, 'yyyy-MM').
Times are already in the business's zone, so convert none.
Divide with try_divide. A cast to DECIMAL with no scale drops the fraction, so give one: DECIMAL(38, 4).
Read a struct's member as c.member, JSON with get_json_object, and an array's items with LATERAL VIEW explode(c).";
/// `FROM csv.path` reads a file.
const FILE_FORMATS: &str = "avro binaryfile cloudfiles csv delta deltasharing excel hudi iceberg image jdbc json \
    kafka libsvm orc parquet text xml";
const AGGREGATES: &str = "any approx_count_distinct approx_top_k collect_list collect_set first histogram_numeric \
    kurtosis last mean percentile_approx regr_avgx regr_avgy regr_count regr_sxx regr_sxy regr_syy skewness some \
    try_avg try_sum";

pub static SPEC: Spec = Spec {
    name: "Databricks",
    cost: Cost::Money,
    slowness: Slowness { probes: 5.0, samples: 8 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: GUIDANCE,
    comments: Comments {
        nest: true,
        end_at_return: false,
        hash: false,
        need_space: false,
        execute: true,
        slashes: false,
        uncertain: true,
        harmless_hints: "broadcast broadcastjoin mapjoin merge shuffle_hash shuffle_merge",
    },
    strings: Strings {
        quotes: "'\"",
        prefixes: "rx",
        backslashes: true,
        unicode: false,
        doubled_quotes: false,
        triple_quotes: false,
        dollars: Dollars::None,
    },
    names: Names {
        quotes: "`",
        unicode: false,
        backslashes: false,
        hold_paths: false,
        digit_first: false,
        case_may_matter: false,
    },
    symbols: Symbols {
        operators: "+-*/<>=~!%^&|",
        variables: "@?",
        casts: true,
        digit_groups: false,
        number_suffixes: "y s l f d bd",
        substitutes: true,
    },
    grammar: &super::grammars::Databricks,
    rewrite_tokens,
    continues_strings: false,
    insert_tokens: |lexemes| [bare_rows(lexemes), bare_from(lexemes)].concat(),
    query_starts: "from",
    keywords: "anti cluster distribute minus pivot qualify semi sort struct unpivot",
    forbidden: |_| None,
    missing_joins: "asof",
    misreading,
    safe_functions: LazyLock::new(|| standard_functions_and(include_str!("functions/databricks.txt"))),
    calls: Calls {
        aggregates: AGGREGATES,
        combinators: "",
        in_from: Some(
            "explode explode_outer inline inline_outer json_tuple posexplode posexplode_outer range stack variant_explode variant_explode_outer",
        ),
        chained: false,
        widening: "explode explode_outer inline inline_outer json_tuple posexplode posexplode_outer stack",
    },
    builtin_schema: None,
    dot_calls: None,
    is_internal,
    pin_clock: |query| Cursor::all(query.lexemes).filter_map(|at| pin(at, query)).collect(),
    fold_name: |name, _| name.to_owned(),
    same_name: same_in_lower_case,
    schemas: Schemas { implicit: None, one_database: false, in_catalogs: true, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: false,
        rows_first: false,
        colon_members: true,
        array_paths: false,
        contested: true,
        dot_members: true,
        has_dual: false,
    },
    aliases: Aliases {
        in_select: true,
        always_win: false,
        in_where: false,
        in_having: true,
        win_having: true,
        win_order: true,
    },
    outputs: Outputs { named_after_call: false, named_after_text: true },
    joins: Joins {
        comma_joins: false,
        on_sees_all: false,
        using_leads: true,
        right_leads: false,
        semi_hides: true,
    },
    ctes: Ctes { always_recursive: false, read_later: false, column_lists: true },
    changes_rows: |at| at.sees(0, "minus"),
    system_columns: &[],
    describes_structure: |_, _| false,
    fence: " AND monotonically_increasing_id() >= 0",
    table_modifier: None,
    selects_after_filtering: true,
    redaction: Redaction::RegexpReplace { flags: "" },
    text: Text {
        ignores_case: false,
        substr_matches: false,
        length_in_bytes: false,
        domains: "split(#,'@')[1] element_at(split(#,'@'),2)",
    },
    types: Types { dynamic: false, mix: false, compare_leading_digits: false },
    casts: Casts { text: "STRING", number: "DOUBLE", all_to_text: true, read_money: false },
    division: Division { truncates: false, keeps_scale: false, widens: false },
    ungrouped: Ungrouped { follow_key: false, any_row: false, follow_extreme: false },
    subqueries: Subqueries {
        take_first_row: false,
        keep_order: false,
        repeat_names: true,
        are_skipped: false,
    },
    sorts_distinct_by_anything: false,
    puts_nulls_first: |descending| !descending,
    row_id: &[],
    row_number: None,
    json_text: Some(|value| format!("to_json({value})")),
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("timestampadd(MINUTE, {minutes}, {time})"),
    sample: |_, rows| format!("LIMIT {rows}"),
    literal_table: LiteralTable {
        bytes: 500_000,
        rows: 10_000,
        lacks_emoji: false,
        materialized: "",
        form: Form::Values,
        types: "BIGINT|DECIMAL(38, #)|DOUBLE|BOOLEAN|STRING|DATE|TIMESTAMP",
    },
    times: Times {
        start_of: times::date_trunc,
        add: |time, count, unit| match unit {
            "day" => format!("date_add({time}, {count})"),
            "month" => format!("add_months({time}, {count})"),
            _ => format!("timestampadd({unit}, {count}, {time})"),
        },
        part: |time, part| match part {
            "dow" => format!("(weekday({time}) + 1)"),
            _ => times::extract(time, part, ""),
        },
        date: times::date,
        reads_text: true,
        timestamp: Some("TIMESTAMP"),
    },
    has_percentiles: true,
};

fn rewrite_tokens(at: Cursor, word: &str) -> Rewrite {
    match word {
        "view" if at.sees(-1, "lateral") => Some((1, keywords("VIEW"))),
        "struct" if at.sees(2, "*") || at.sees(3, ".") && at.sees(4, "*") => Some(as_name(at)),
        _ => quantifier(at, word),
    }
}

fn misreading(at: Cursor) -> Option<String> {
    let has_minutes_for_months = at.here().kind == Kind::Text && at.here().text.contains("yyyy-mm");
    (has_minutes_for_months.then(|| "in a date's pattern mm is the minute, so write yyyy-MM".into()))
        .or_else(|| quoted_name_as_text(at))
        .or_else(|| cast_without_scale(at))
        .or_else(|| caret_as_power(at))
}

fn is_internal(path: &[String], table: &str) -> bool {
    let is_format = |name: &String| FILE_FORMATS.split(' ').any(|format| format == name);
    matches!(path, [catalog, _] if catalog == "system")
        || matches!(path, [format] if is_format(format) || format.contains('.'))
        || table.contains(['/', '.', ':', '@'])
}

fn pin(at: Cursor, Pinning { now, .. }: &Pinning) -> Option<Pin> {
    let ClockCall { name, range, .. } = reading_or(at, "curdate getdate unix_timestamp")?;
    let (kind, layout) = match &*name {
        "current_date" | "curdate" => ("DATE", "%F"),
        "current_time" | "localtime" => return None,
        "unix_timestamp" => return Some((range, format!("CAST({} AS BIGINT)", now.timestamp()))),
        "localtimestamp" => ("TIMESTAMP_NTZ", "%F %T%.6f"),
        _ => ("TIMESTAMP", "%F %T%.6f%:z"),
    };
    Some((range, format!("{kind} '{}'", now.format(layout))))
}
