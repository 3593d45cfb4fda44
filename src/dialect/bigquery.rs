//! BigQuery's GoogleSQL.

use std::sync::LazyLock;

use super::clock::{ClockCall, Pin, Pinning, reading_or};
use super::lexeme::{Cursor, Kind, Lexeme};
use super::misreadings::*;
use super::rewrites::*;
use super::spec::*;
use super::times;

const GUIDANCE: &str = "\
Quote names with backticks. \"x\" is a string, and a quote inside a string is \\'. Write no pipe syntax.
Each column read is paid for, whatever the LIMIT: name only those needed, and filter on the partition column.
Dates: DATE_TRUNC(d, MONTH), DATE_SUB(d, INTERVAL 7 DAY), DATE_DIFF(later, earlier, DAY). WEEK starts on Sunday, \
and ISOWEEK on Monday. Compare a TIMESTAMP with a date through DATE(t).
Divide with SAFE_DIVIDE. Read a struct's member as c.member, JSON with JSON_VALUE, and an array's items with UNNEST.";
const DOMAINS: &str = "split(#,'@')[1] split(#,'@')[offset(1)] split(#,'@')[safe_offset(1)] \
    split(#,'@')[ordinal(2)] split(#,'@')[safe_ordinal(2)] regexp_extract(#,r'@(.+)') \
    regexp_extract(#,r'@(.*)') regexp_extract(#,r'@(.+)$') regexp_extract(#,r'@(.*)$') \
    regexp_extract(#,'@(.+)') regexp_extract(#,'@(.*)')";
const AGGREGATES: &str = "approx_count_distinct approx_quantiles approx_top_count approx_top_sum array_concat_agg \
    countif logical_and logical_or st_centroid_agg st_extent st_union_agg";

pub static SPEC: Spec = Spec {
    name: "BigQuery",
    cost: Cost::Money,
    slowness: Slowness { probes: 5.0, samples: 8 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: GUIDANCE,
    comments: Comments {
        nest: false,
        end_at_return: false,
        hash: true,
        need_space: false,
        execute: false,
        slashes: false,
        uncertain: true,
        harmless_hints: "",
    },
    strings: Strings {
        quotes: "'\"",
        prefixes: "rb",
        backslashes: true,
        unicode: false,
        doubled_quotes: false,
        triple_quotes: true,
        dollars: Dollars::None,
    },
    names: Names {
        quotes: "`",
        unicode: false,
        backslashes: true,
        hold_paths: true,
        digit_first: false,
        case_may_matter: false,
    },
    symbols: Symbols {
        operators: "+-*/<>=~!^&|",
        variables: "@?",
        casts: false,
        digit_groups: false,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &sqlparser::dialect::BigQueryDialect {},
    rewrite_tokens,
    continues_strings: false,
    insert_tokens: |_| Vec::new(),
    query_starts: "",
    keywords: "format pivot qualify struct unpivot",
    forbidden: |_| None,
    missing_joins: "anti semi asof",
    misreading,
    safe_functions: LazyLock::new(|| standard_functions_and(include_str!("functions/bigquery.txt"))),
    calls: Calls {
        aggregates: AGGREGATES,
        combinators: "",
        in_from: Some("unnest"),
        chained: false,
        widening: "",
    },
    builtin_schema: Some("safe"),
    dot_calls: None,
    is_internal,
    pin_clock: |query| Cursor::all(query.lexemes).filter_map(|at| pin(at, query)).collect(),
    fold_name: |name, _| name.to_owned(),
    same_name: |one, other| one.eq_ignore_ascii_case(other),
    schemas: Schemas { implicit: None, one_database: false, in_catalogs: true, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: true,
        rows_first: true,
        colon_members: false,
        array_paths: true,
        contested: true,
        dot_members: true,
        has_dual: false,
    },
    aliases: Aliases {
        in_select: false,
        always_win: false,
        in_where: false,
        in_having: true,
        win_having: true,
        win_order: true,
    },
    outputs: Outputs { named_after_call: false, named_after_text: false },
    joins: Joins {
        comma_joins: true,
        on_sees_all: false,
        using_leads: true,
        right_leads: false,
        semi_hides: false,
    },
    ctes: Ctes { always_recursive: false, read_later: false, column_lists: false },
    changes_rows: |_| false,
    system_columns: &["_partitiontime", "_partitiondate", "_table_suffix"],
    describes_structure: |_, _| false,
    fence: " LIMIT 9223372036854775807",
    table_modifier: None,
    selects_after_filtering: true,
    redaction: Redaction::RegexpReplace { flags: "" },
    text: Text { ignores_case: false, substr_matches: false, length_in_bytes: false, domains: DOMAINS },
    types: Types { dynamic: false, mix: false, compare_leading_digits: false },
    casts: Casts { text: "STRING", number: "FLOAT64", all_to_text: false, read_money: false },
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
    json_text: Some(|value| format!("TO_JSON_STRING({value})")),
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("({time} + INTERVAL {minutes} MINUTE)"),
    sample: |percent, _| format!("TABLESAMPLE SYSTEM ({percent:.6} PERCENT)"),
    literal_table: LiteralTable {
        bytes: 500_000,
        rows: 10_000,
        lacks_emoji: false,
        materialized: "",
        form: Form::Structs,
        types: "INT64|BIGNUMERIC|FLOAT64|BOOL|STRING|DATE|DATETIME",
    },
    times: Times {
        start_of: |time, unit| match unit {
            "week" => format!("DATE_TRUNC(DATE({time}), ISOWEEK)"),
            _ if times::is_whole_days(unit) => format!("DATE_TRUNC(DATE({time}), {})", unit.to_uppercase()),
            _ => format!("DATETIME_TRUNC(DATETIME({time}), {})", unit.to_uppercase()),
        },
        add: |time, count, unit| {
            let kind = if times::is_whole_days(unit) { "DATE" } else { "DATETIME" };
            format!("{kind}_ADD({time}, INTERVAL {count} {})", unit.to_uppercase())
        },
        part: |time, part| match part {
            "dow" => format!("(MOD(EXTRACT(DAYOFWEEK FROM {time}) + 5, 7) + 1)"),
            "doy" => format!("EXTRACT(DAYOFYEAR FROM {time})"),
            _ => format!("EXTRACT({} FROM {time})", part.to_uppercase()),
        },
        date: times::date,
        reads_text: true,
        timestamp: Some("DATETIME"),
    },
    has_percentiles: false,
};

fn rewrite_tokens(at: Cursor, word: &str) -> Rewrite {
    Some(match word {
        "unnest" if at.sees(-1, "any some all") && at.sees(-2, "like") => (1, vec![]),
        // The type in `ARRAY<INT64>[1]`.
        "array" if at.sees(1, "<") => {
            let is_type = |part: &&Lexeme| {
                part.kind == Kind::Word && !part.is_any(CLAUSES) || part.is_any("< > >> >>> ,")
            };
            let length = at.lexemes[at.index..].iter().take(MAX_CLAUSE_LENGTH).take_while(is_type).count();
            (at.sees(length as isize, "[") && is_one_type(&at.lexemes[at.index + 1..][..length - 1]))
                .then(|| (length, vec![]))?
        }
        _ => return None,
    })
}

/// Whether the angle bracket that `words` starts with is closed by the last of them.
fn is_one_type(words: &[Lexeme]) -> bool {
    let depths = words.iter().scan(0, |depth, word| {
        *depth += word.text.matches('<').count() as isize - word.text.matches('>').count() as isize;
        Some(*depth)
    });
    depths.take_while(|&depth| depth > 0).count() + 1 == words.len()
}

fn misreading(at: Cursor) -> Option<String> {
    quoted_name_as_text(at).or_else(|| caret_as_power(at))
}

fn is_internal(path: &[String], table: &str) -> bool {
    // Hidden datasets hold cached results, and the tables of sessions and scripts.
    path.last().is_some_and(|dataset| dataset.starts_with('_'))
        || table.starts_with("__")
        // An exported audit log holds everyone's queries.
        || table.starts_with("cloudaudit_googleapis_com")
        || table.contains(['@', '$'])
}

fn pin(at: Cursor, Pinning { now, .. }: &Pinning) -> Option<Pin> {
    let has_zone = at.sees(1, "(") && !at.sees(2, ")");
    if has_zone && at.sees(0, "current_date current_datetime current_time") {
        let kind = at.here().text["current_".len()..].to_uppercase();
        let start = format!("{kind}(CAST('{}' AS TIMESTAMP), ", now.format("%F %T%.6f%:z"));
        return Some((at.here().offset..at.at(1)?.range().end, start));
    }
    let is_bare = at.sees(0, "current_datetime") && !at.sees(1, "(") && !at.sees(-1, ". as");
    if is_bare {
        return Some((at.here().range(), format!("CAST('{}' AS DATETIME)", now.format("%F %T%.6f"))));
    }
    let ClockCall { name, range, .. } = reading_or(at, "current_datetime")?;
    let (kind, layout) = match &*name {
        "current_date" => ("DATE", "%F"),
        "current_time" => ("TIME", "%T%.6f"),
        "current_datetime" => ("DATETIME", "%F %T%.6f"),
        _ => ("TIMESTAMP", "%F %T%.6f%:z"),
    };
    Some((range, format!("CAST('{}' AS {kind})", now.format(layout))))
}
