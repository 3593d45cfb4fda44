//! MySQL and MariaDB.

use std::sync::LazyLock;

use sqlparser::tokenizer::Token;

use super::clock::Pin;
use super::lexeme::Cursor;
use super::rewrites::*;
use super::spec::*;
use super::times;

const COMPOUND_UNITS: &str = "year_month day_hour day_minute day_second day_microsecond hour_minute \
    hour_second hour_microsecond minute_second minute_microsecond second_microsecond";
const COMPARISONS: &str = "= <> != < > <= >= <=> like in is between regexp rlike exists";
const OPERAND_ENDS: &str =
    "|| && , and or xor select from where on by having when then else end as join group order limit union";

pub static SPEC: Spec = Spec {
    name: "MySQL",
    cost: Cost::Nothing,
    slowness: Slowness { probes: 1.0, samples: 1 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: "",
    comments: Comments {
        nest: false,
        end_at_return: false,
        hash: true,
        need_space: true,
        execute: true,
        slashes: false,
        uncertain: false,
        harmless_hints: "",
    },
    strings: Strings {
        quotes: "'\"",
        prefixes: "xbn",
        backslashes: true,
        unicode: false,
        doubled_quotes: true,
        triple_quotes: false,
        dollars: Dollars::None,
    },
    names: Names {
        quotes: "`",
        unicode: false,
        backslashes: false,
        hold_paths: false,
        digit_first: true,
        case_may_matter: true,
    },
    symbols: Symbols {
        operators: "+-*/<>=~!%^&|",
        variables: "$@?#:",
        casts: false,
        digit_groups: false,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &sqlparser::dialect::MySqlDialect {},
    rewrite_tokens,
    continues_strings: false,
    insert_tokens: |_| Vec::new(),
    query_starts: "",
    keywords: "",
    forbidden: |_| None,
    missing_joins: "anti semi asof full",
    misreading,
    safe_functions: LazyLock::new(|| standard_functions_and(SAFE_FUNCTIONS)),
    calls: Calls { aggregates: "", combinators: "", in_from: None, chained: false, widening: "" },
    builtin_schema: None,
    dot_calls: None,
    is_internal: |path, _| matches!(path, [.., it] if matches!(&**it, "mysql" | "performance_schema" | "sys")),
    pin_clock: |query| Cursor::all(query.lexemes).filter_map(pin).collect(),
    fold_name: |name, _| name.to_owned(),
    same_name: same_in_lower_case,
    schemas: Schemas { implicit: None, one_database: false, in_catalogs: false, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: false,
        rows_first: false,
        colon_members: false,
        array_paths: false,
        contested: false,
        dot_members: false,
        has_dual: true,
    },
    aliases: Aliases {
        in_select: false,
        always_win: false,
        in_where: false,
        in_having: true,
        win_having: true,
        win_order: false,
    },
    outputs: Outputs { named_after_call: false, named_after_text: true },
    joins: Joins {
        comma_joins: false,
        on_sees_all: false,
        using_leads: true,
        right_leads: true,
        semi_hides: false,
    },
    ctes: Ctes { always_recursive: false, read_later: false, column_lists: true },
    changes_rows: |_| false,
    system_columns: &[],
    describes_structure: |_, _| false,
    fence: " LIMIT 9223372036854775807",
    table_modifier: None,
    selects_after_filtering: true,
    redaction: Redaction::RegexpReplace { flags: "" },
    text: Text { ignores_case: true, substr_matches: false, length_in_bytes: true, domains: "" },
    types: Types { dynamic: false, mix: true, compare_leading_digits: true },
    casts: Casts { text: "CHAR", number: "DOUBLE", all_to_text: false, read_money: false },
    division: Division { truncates: false, keeps_scale: false, widens: false },
    ungrouped: Ungrouped { follow_key: false, any_row: true, follow_extreme: false },
    subqueries: Subqueries {
        take_first_row: false,
        keep_order: false,
        repeat_names: false,
        are_skipped: true,
    },
    sorts_distinct_by_anything: false,
    puts_nulls_first: |descending| !descending,
    row_id: &[],
    row_number: None,
    json_text: None,
    concat: |parts| format!("CONCAT({})", parts.join(", ")),
    add_minutes: |time, minutes| format!("({time} + INTERVAL {minutes} MINUTE)"),
    sample: |_, rows| format!("LIMIT {rows}"),
    literal_table: LiteralTable {
        bytes: 900_000,
        rows: 5_000,
        lacks_emoji: true,
        materialized: "",
        form: Form::Union,
        // Beside a utf8mb3 text, a stored column keeps its own collation. Two of utf8mb4 could clash.
        types: "SIGNED|DECIMAL(65, #)|DOUBLE|SIGNED|CHAR CHARACTER SET utf8mb3|DATE|DATETIME(6)",
    },
    times: Times {
        start_of,
        add: |time, count, unit| match unit {
            "millisecond" => format!("({time} + INTERVAL {count} * 1000 MICROSECOND)"),
            _ => format!("({time} + INTERVAL {count} {unit})"),
        },
        part: |time, part| match part {
            "dow" => format!("(WEEKDAY({time}) + 1)"),
            "doy" => format!("DAYOFYEAR({time})"),
            _ => format!("EXTRACT({part} FROM {time})"),
        },
        date: times::date,
        reads_text: true,
        timestamp: None,
    },
    has_percentiles: false,
};

fn start_of(time: &str, unit: &str) -> String {
    let spelt = |format: &str, kind: &str| format!("CAST(DATE_FORMAT({time}, '{format}') AS {kind})");
    match unit {
        "millisecond" => format!("CAST(LEFT(DATE_FORMAT({time}, '%Y-%m-%d %T.%f'), 23) AS DATETIME(3))"),
        "second" => spelt("%Y-%m-%d %T", "DATETIME"),
        "minute" => spelt("%Y-%m-%d %H:%i:00", "DATETIME"),
        "hour" => spelt("%Y-%m-%d %H:00:00", "DATETIME"),
        "day" => format!("DATE({time})"),
        "week" => format!("(DATE({time}) - INTERVAL WEEKDAY({time}) DAY)"),
        "month" => spelt("%Y-%m-01", "DATE"),
        "quarter" => format!("(MAKEDATE(YEAR({time}), 1) + INTERVAL (QUARTER({time}) - 1) QUARTER)"),
        _ => spelt("%Y-01-01", "DATE"),
    }
}

fn rewrite_tokens(at: Cursor, word: &str) -> Rewrite {
    let in_type = || at.is_in_call("cast convert");
    Some(match word {
        "sounds" if at.sees(1, "like") => (2, vec![operator("SOUNDS LIKE")]),
        "mod" if follows_value(at) && at.at(1).is_some() && !at.sees(1, ", from )") => (1, vec![Token::Mod]),
        "!" => (1, keywords("NOT")),
        "!!" => (1, keywords("NOT NOT")),
        "character" if at.sees(1, "set") && at.sees(3, ")") => (3, vec![]),
        "character" if at.sees(1, "set") && at.sees(3, "collate") && at.sees(5, ")") => (5, vec![]),
        "charset" if at.sees(-1, "char )") && at.sees(2, ")") => (2, vec![]),
        "binary" | "ascii" | "unicode" if at.sees(-1, "char )") && at.sees(1, ")") && in_type() => {
            (1, vec![])
        }
        "int" if at.sees(-1, "signed unsigned") && in_type() => (1, keywords("INTEGER")),
        "using" if at.sees(2, ")") && at.is_in_call("char") => (2, vec![]),
        "limit" if at.is_in_call("group_concat json_arrayagg") && !at.opener()?.sees(1, "select with (") => (
            constant_tail(at, "limit offset ,").filter(|&length| length > 2 || at.sees(-2, "separator"))?,
            vec![],
        ),
        "asc" | "desc" if is_in_group_by(at) => (1, vec![]),
        "interval" if at.sees(1, "(") && at.step(2)?.neighbours(1).any(|part| part.sees(0, ",")) => {
            as_name(at)
        }
        "search" | "cycle" => (recursion_clauses(at)?, vec![]),
        "," if lists_tables(at.opener()?) => (1, keywords("CROSS JOIN")),
        _ if at.sees(0, COMPOUND_UNITS) && (follows_value(at) || at.sees(1, "from")) => (1, keywords("DAY")),
        _ => return None,
    })
}

fn is_in_group_by(at: Cursor) -> bool {
    let by = at.neighbours(-1).take(MAX_CLAUSE_LENGTH).find(|before| before.sees(0, "by"));
    by.is_some_and(|by| by.sees(-1, "group"))
}

fn misreading(at: Cursor) -> Option<String> {
    (at.here().is("||") && is_condition(at, -1) && is_condition(at, 1))
        .then(|| "here || joins text, so write OR between conditions".into())
}

/// Whether the operand on one side of the operator at the cursor is a comparison.
fn is_condition(at: Cursor, side: isize) -> bool {
    let operand: Vec<Cursor> = at.neighbours(side).take_while(|part| !part.sees(0, OPERAND_ENDS)).collect();
    match operand[..] {
        [only] if only.sees(0, "(") && !only.sees(1, "select with case") => {
            only.step(1).is_some_and(|first| first.neighbours(1).any(|part| part.sees(0, COMPARISONS)))
        }
        _ => operand.iter().any(|part| part.sees(0, COMPARISONS)),
    }
}

/// The session's own `timestamp` pins all the rest. The odd case marks the word as ours.
fn pin(at: Cursor) -> Option<Pin> {
    (at.here().is("sysdate") && at.sees(1, "(")).then(|| (at.here().range(), "LocalTimeStamp".into()))
}

const SAFE_FUNCTIONS: &str = "\
# Keywords and types
against datetime default div index key match of partition regexp rlike separator straight_join xor
# Aggregates
any_value bit_and bit_or bit_xor group_concat json_arrayagg json_objectagg median percentile_cont percentile_disc std
stddev stddev_pop stddev_samp var_pop var_samp variance
# Numbers and NULL
bit_count conv cot crc32 greatest if ifnull isnull least log2 nvl nvl2 rand truncate
# Text
ascii bin bit_length char_length character_length charset chr collation convert elt export_set field find_in_set
from_base64 hex insert instr lcase left locate lpad make_set md5 mid natural_sort_key oct octet_length ord position
quote regexp_instr regexp_like regexp_replace regexp_substr repeat reverse right rpad sformat sha sha1 sha2 soundex
space strcmp substring_index to_base64 to_char ucase unhex coercibility compress crc32c extractvalue lengthb
uncompress uncompressed_length updatexml weight_string
# Dates
add_months adddate addtime convert_tz curdate current_date current_time current_timestamp curtime date_add date_format
date_sub datediff day dayname dayofmonth dayofweek dayofyear extract from_days from_unixtime get_format hour last_day
localtime localtimestamp makedate maketime microsecond minute month monthname now period_add period_diff quarter
sec_to_time second str_to_date subdate subtime sysdate time_format time_to_sec timediff timestampadd timestampdiff
to_days to_seconds unix_timestamp utc_date utc_time utc_timestamp week weekday weekofyear year yearweek
# JSON
json_array_append json_array_insert json_compact json_contains json_contains_path json_depth json_equals json_exists
json_extract json_insert json_keys json_length json_merge json_merge_patch json_merge_preserve json_overlaps
json_pretty json_query json_quote json_remove json_replace json_search json_set json_table json_type json_unquote
json_valid json_value json_detailed json_loose json_normalize json_schema_valid json_storage_size
# Networks, ids and shapes
bin_to_uuid inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv6 is_uuid point st_area st_asgeojson st_astext
st_contains st_distance st_distance_sphere st_geomfromtext st_intersects st_latitude st_length st_longitude st_within
st_x st_y uuid uuid_to_bin is_ipv4_compat is_ipv4_mapped linestring mbrcontains mbrintersects mbrwithin polygon
st_buffer st_centroid st_envelope st_geomfromgeojson st_makeenvelope st_pointfromtext st_srid
# Facts about the database
database rownum schema version";
