//! SQLite.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::Offset;

use super::clock::{ClockCall, Pin, Pinning, arguments, reading};
use super::lexeme::Cursor;
use super::rewrites::{Rewrite, as_name, follows_value, keywords, lists_tables, operator};
use super::spec::*;

const INTERNALS: &str = "pragma_ sqlite_dbpage sqlite_stat sqlite_stmt sqlite_memstat";
const DATE_CALLS: &str = "date time datetime julianday unixepoch strftime timediff";

pub static SPEC: Spec = Spec {
    name: "SQLite",
    cost: Cost::Nothing,
    slowness: Slowness { probes: 1.0, samples: 1 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: "",
    comments: Comments {
        nest: false,
        end_at_return: false,
        hash: false,
        need_space: false,
        execute: false,
        slashes: false,
        uncertain: false,
        harmless_hints: "",
    },
    strings: Strings {
        quotes: "'",
        prefixes: "x",
        backslashes: false,
        unicode: false,
        doubled_quotes: true,
        triple_quotes: false,
        dollars: Dollars::None,
    },
    names: Names {
        quotes: "\"`[",
        unicode: false,
        backslashes: false,
        hold_paths: false,
        digit_first: false,
        case_may_matter: false,
    },
    symbols: Symbols {
        operators: "+-*/<>=~!%^&|",
        variables: "$@?#:",
        casts: false,
        digit_groups: true,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &sqlparser::dialect::SQLiteDialect {},
    rewrite_tokens,
    continues_strings: false,
    insert_tokens: |_| Vec::new(),
    query_starts: "",
    keywords: "",
    forbidden: |_| None,
    missing_joins: "anti semi asof",
    misreading,
    safe_functions: LazyLock::new(|| standard_functions_and(SAFE_FUNCTIONS)),
    calls: Calls { aggregates: "", combinators: "", in_from: None, chained: false, widening: "" },
    builtin_schema: None,
    dot_calls: None,
    is_internal: |_, table| starts_with_any(table, INTERNALS) || table == "dbstat",
    pin_clock,
    fold_name: |name, _| name.to_owned(),
    same_name: str::eq_ignore_ascii_case,
    schemas: Schemas { implicit: Some("main"), one_database: false, in_catalogs: false, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: false,
        rows_first: false,
        colon_members: false,
        array_paths: false,
        contested: false,
        dot_members: false,
        has_dual: false,
    },
    aliases: Aliases {
        in_select: false,
        always_win: false,
        in_where: true,
        in_having: true,
        win_having: false,
        win_order: false,
    },
    outputs: Outputs { named_after_call: false, named_after_text: true },
    joins: Joins {
        comma_joins: true,
        on_sees_all: true,
        using_leads: false,
        right_leads: false,
        semi_hides: false,
    },
    ctes: Ctes { always_recursive: true, read_later: true, column_lists: true },
    changes_rows: |_| false,
    system_columns: &["rowid", "oid", "_rowid_"],
    describes_structure: |_, table| matches!(table, "sqlite_master" | "sqlite_schema"),
    fence: " LIMIT -1 OFFSET 0",
    table_modifier: None,
    selects_after_filtering: false,
    redaction: Redaction::Function("tally_redact"),
    text: Text { ignores_case: false, substr_matches: false, length_in_bytes: false, domains: "" },
    types: Types { dynamic: true, mix: true, compare_leading_digits: false },
    casts: Casts { text: "TEXT", number: "REAL", all_to_text: true, read_money: false },
    division: Division { truncates: true, keeps_scale: false, widens: false },
    ungrouped: Ungrouped { follow_key: false, any_row: true, follow_extreme: true },
    subqueries: Subqueries { take_first_row: true, keep_order: true, repeat_names: true, are_skipped: true },
    sorts_distinct_by_anything: true,
    puts_nulls_first: |descending| !descending,
    row_id: &["rowid"],
    row_number: Some("rowid"),
    json_text: None,
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("COALESCE(datetime({time}, {minutes} || ' minutes'), {time})"),
    sample: |_, rows| format!("LIMIT {rows}"),
    // Its planner misjudges a long list, so real rows go in a temporary table.
    literal_table: LiteralTable {
        bytes: 100_000,
        rows: 100,
        lacks_emoji: false,
        materialized: "",
        form: Form::NumberedValues,
        types: "INTEGER|REAL|REAL|INTEGER|TEXT|TEXT|TEXT",
    },
    times: Times {
        start_of,
        add: |time, count, unit| match unit {
            "day" => format!("date({time}, {count} || ' days')"),
            "month" => format!("date({time}, {count} || ' months', 'floor')"),
            "millisecond" => {
                format!("strftime('%Y-%m-%d %H:%M:%f', {time}, ({count} / 1000.0) || ' seconds')")
            }
            _ => format!("datetime({time}, {count} || ' {unit}s')"),
        },
        part,
        date: |text| format!("'{text}'"),
        reads_text: true,
        timestamp: None,
    },
    has_percentiles: false,
};

fn start_of(time: &str, unit: &str) -> String {
    match unit {
        "millisecond" => format!("strftime('%Y-%m-%d %H:%M:%f', {time})"),
        "second" => format!("datetime({time})"),
        "minute" => format!("strftime('%Y-%m-%d %H:%M:00', {time})"),
        "hour" => format!("strftime('%Y-%m-%d %H:00:00', {time})"),
        "day" => format!("date({time})"),
        "week" => format!("date({time}, '-6 days', 'weekday 1')"),
        "quarter" => {
            format!("date({time}, 'start of month', (-((strftime('%m', {time}) - 1) % 3)) || ' months')")
        }
        _ => format!("date({time}, 'start of {unit}')"),
    }
}

fn part(time: &str, part: &str) -> String {
    let number = |format: &str| format!("CAST(strftime('{format}', {time}) AS INTEGER)");
    match part {
        "year" => number("%Y"),
        "quarter" => format!("(({} + 2) / 3)", number("%m")),
        "month" => number("%m"),
        "day" => number("%d"),
        "doy" => number("%j"),
        _ => number("%u"),
    }
}

fn rewrite_tokens(at: Cursor, word: &str) -> Rewrite {
    Some(match word {
        "cross" if at.sees(1, "join") && (at.sees(-1, "natural") || has_condition(at.step(1)?)) => {
            (1, vec![])
        }
        "as" if at.sees(1, "materialized") && at.sees(2, "(") => (2, keywords("AS")),
        "as" if at.sees(1, "not") && at.sees(2, "materialized") => (3, keywords("AS")),
        "not" if at.sees(1, "glob match") => (2, vec![operator(&format!("NOT {}", at.at(1)?.text))]),
        "interval" | "array" => as_name(at),
        "isnull" if follows_value(at) && !at.sees(1, "(") => (1, keywords("IS NULL")),
        "," if lists_tables(at.opener()?) => (1, keywords("CROSS JOIN")),
        _ => return None,
    })
}

/// Whether the `JOIN` at the cursor has `ON` or `USING`.
fn has_condition(join: Cursor) -> bool {
    let after_table = join.neighbours(1).take(6).find(|at| at.sees(0, "on using join ,"));
    after_table.is_some_and(|at| at.sees(0, "on using"))
}

fn misreading(at: Cursor) -> Option<String> {
    (at.sees(0, "date datetime time timestamp") && at.sees(-1, "as") && at.is_in_call("cast")).then(|| {
        format!(
            "SQLite's CAST to {} keeps only the first number, such as the year, so use date(), time() or datetime()",
            at.here().text.to_uppercase()
        )
    })
}

/// SQLite has no time zones, so `'now'` becomes the business's wall-clock time.
fn pin_clock(Pinning { lexemes, now, .. }: &Pinning) -> Vec<Pin> {
    let wall_clock = format!("'{}'", now.format("%Y-%m-%d %H:%M:%S%.3f"));
    let to_utc = format!("'{:+} seconds'", -now.offset().fix().local_minus_utc());
    let mut edits: Vec<Pin> = Vec::new();
    // The numbered comment makes each edit unique, so that it can be undone in a column's name.
    let mut replace = |range: Range<usize>, before: &str, after: &str| {
        edits.push((range.clone(), format!("{before}/*{}*/{after}", range.start)));
    };
    let mut date_call_ends = 0;
    for at in Cursor::all(lexemes) {
        let here = at.here();
        if let Some(ClockCall { name, range, .. }) = reading(at) {
            let layout = match &*name {
                "current_date" => "%Y-%m-%d",
                "current_time" => "%H:%M:%S",
                "current_timestamp" => "%Y-%m-%d %H:%M:%S",
                _ => continue,
            };
            replace(range, "(", &format!("'{}')", now.format(layout)));
        } else if here.is("'now'") && at.index < date_call_ends && at.sees(-1, "( , then else") {
            replace(here.range(), "", &wall_clock);
        } else if here.is_any(DATE_CALLS)
            && let Some((count, close)) = arguments(at)
        {
            date_call_ends = date_call_ends.max(close);
            let has_format = here.is("strftime");
            let omits_time = count == usize::from(has_format);
            if !omits_time && !at.sees(if has_format { 4 } else { 2 }, "'now' current_timestamp current_date")
            {
                continue;
            }
            // Seconds since 1970 are the same in every zone.
            let mut is_epoch =
                here.is("unixepoch") || has_format && at.at(2).is_some_and(|first| first.text == "'%s'");
            for modifier in &at.lexemes[at.index..close] {
                if modifier.is_any("'localtime' 'utc'") {
                    replace(
                        modifier.range(),
                        "",
                        if modifier.is("'utc'") { &to_utc } else { "'+0 seconds'" },
                    );
                    is_epoch = false;
                }
            }
            let added = [omits_time.then_some(&*wall_clock), is_epoch.then_some(&*to_utc)];
            let added: Vec<&str> = added.into_iter().flatten().collect();
            if !added.is_empty() {
                replace(
                    at.lexemes[close].range(),
                    if count > 0 { ", " } else { "" },
                    &(added.join(", ") + ")"),
                );
            }
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    edits.dedup_by_key(|(range, _)| range.start);
    edits
}

const SAFE_FUNCTIONS: &str = "\
# Keywords
glob match materialized regexp
# Types
number varchar2
# Aggregates
group_concat string_agg total
# Numbers
acosh asinh atanh cosh log2 random sinh tanh trunc
# Text and NULL
hex if ifnull iif instr likelihood likely octet_length printf quote randomblob soundex sqlite_version typeof unhex
unicode unistr unistr_quote unlikely zeroblob
# Dates
datetime julianday strftime timediff unixepoch
# JSON
json json_array_insert json_array_length json_each json_error_position json_extract json_group_array json_group_object
json_insert json_patch json_pretty json_quote json_remove json_replace json_set json_tree json_type json_valid jsonb
jsonb_array jsonb_each jsonb_extract jsonb_group_array jsonb_group_object jsonb_insert jsonb_object jsonb_patch
jsonb_remove jsonb_replace jsonb_set jsonb_tree
# Full-text search
bm25 highlight matchinfo offsets snippet
# Registered by Tally
tally_redact";
