//! Trino, which plans even the smallest query and shares it out over a cluster.

use std::sync::LazyLock;

use sqlparser::tokenizer::Token;

use super::clock::{ClockCall, Pin, Pinning, reading};
use super::lexeme::Cursor;
use super::rewrites::{Rewrite, bare_rows, follows_value, quantifier};
use super::spec::*;
use super::times;

pub static SPEC: Spec = Spec {
    name: "Trino",
    cost: Cost::Time,
    slowness: Slowness { probes: 5.0, samples: 8 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: "",
    comments: Comments {
        nest: false,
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
        prefixes: "x",
        backslashes: false,
        unicode: true,
        doubled_quotes: true,
        triple_quotes: false,
        dollars: Dollars::None,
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
        operators: "+-*/<>=~!%^&|",
        variables: "$@?#",
        casts: false,
        digit_groups: true,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &sqlparser::dialect::GenericDialect {},
    rewrite_tokens,
    continues_strings: false,
    insert_tokens: bare_rows,
    query_starts: "",
    keywords: "",
    forbidden: |_| None,
    missing_joins: "anti semi asof",
    misreading: |_| None,
    safe_functions: LazyLock::new(|| standard_functions_and(SAFE_FUNCTIONS)),
    calls: Calls { aggregates: "", combinators: "", in_from: None, chained: false, widening: "" },
    builtin_schema: None,
    dot_calls: None,
    is_internal: |path, _| matches!(path, [catalog, _] if catalog == "system" || catalog == "jmx"),
    pin_clock: |query| Cursor::all(query.lexemes).filter_map(|at| pin(at, query)).collect(),
    fold_name: |name, _| name.to_owned(),
    same_name: same_in_lower_case,
    schemas: Schemas { implicit: None, one_database: false, in_catalogs: true, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: false,
        rows_first: false,
        colon_members: false,
        array_paths: false,
        contested: false,
        dot_members: true,
        has_dual: false,
    },
    aliases: Aliases {
        in_select: false,
        always_win: false,
        in_where: false,
        in_having: true,
        win_having: false,
        win_order: true,
    },
    outputs: Outputs { named_after_call: false, named_after_text: false },
    joins: Joins {
        comma_joins: false,
        on_sees_all: false,
        using_leads: true,
        right_leads: false,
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
    text: Text { ignores_case: false, substr_matches: false, length_in_bytes: false, domains: "" },
    types: Types { dynamic: false, mix: false, compare_leading_digits: false },
    casts: Casts { text: "VARCHAR", number: "DOUBLE", all_to_text: false, read_money: false },
    division: Division { truncates: true, keeps_scale: true, widens: false },
    ungrouped: Ungrouped { follow_key: false, any_row: false, follow_extreme: false },
    subqueries: Subqueries {
        take_first_row: false,
        keep_order: false,
        repeat_names: true,
        are_skipped: true,
    },
    sorts_distinct_by_anything: false,
    puts_nulls_first: |_| false,
    row_id: &[],
    row_number: None,
    json_text: None,
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("({time} + {minutes} * INTERVAL '1' MINUTE)"),
    sample: |_, rows| format!("LIMIT {rows}"),
    literal_table: LiteralTable {
        bytes: 500_000,
        rows: 10_000,
        lacks_emoji: false,
        materialized: "",
        form: Form::Values,
        types: "bigint|decimal(38, #)|double|boolean|varchar|date|timestamp(6)",
    },
    times: Times {
        start_of: times::date_trunc,
        add: |time, count, unit| format!("date_add('{unit}', {count}, {time})"),
        part: |time, part| times::extract(time, part, "dow"),
        date: times::date,
        reads_text: false,
        timestamp: Some("TIMESTAMP"),
    },
    has_percentiles: false,
};

fn rewrite_tokens(at: Cursor, word: &str) -> Rewrite {
    Some(match word {
        "row" | "map" | "array" if at.sees(-1, "as") && at.is_in_call("cast try_cast") => {
            let length = at.parenthesised()? + 1;
            let words: Vec<&str> = at.lexemes[at.index..][..length].iter().map(|part| part.text).collect();
            (length, vec![Token::make_word(&words.join(" "), None)])
        }
        "key" if at.is_in_call("json_object") && at.sees(-1, "( ,") && at.sees(2, "value") => (1, vec![]),
        ":" | "value" if at.is_in_call("json_object") && follows_value(at) => (1, vec![Token::Comma]),
        _ => return quantifier(at, word),
    })
}

fn pin(at: Cursor, Pinning { now, .. }: &Pinning) -> Option<Pin> {
    let ClockCall { name, range, precision, .. } = reading(at)?;
    let utc = now.naive_utc().format("%Y-%m-%d %H:%M:%S%.6f");
    let digits = precision.unwrap_or("3");
    let kind = match &*name {
        "current_date" => "date".to_owned(),
        "current_time" => format!("time({digits}) with time zone"),
        "localtime" => format!("time({digits})"),
        "localtimestamp" => format!("timestamp({digits})"),
        _ => format!("timestamp({digits}) with time zone"),
    };
    Some((range, format!("CAST(TIMESTAMP '{utc} UTC' AT TIME ZONE '{}' AS {kind})", now.timezone())))
}

const SAFE_FUNCTIONS: &str = "\
# Keywords
bernoulli map match_recognize pattern system table try try_cast unnest
# Row patterns
classifier last match_number permute prev
# Aggregates
any_value approx_distinct approx_most_frequent approx_percentile approx_set arbitrary array_agg bitwise_and_agg
bitwise_or_agg bool_and bool_or checksum corr count_if covar_pop covar_samp every geometric_mean histogram kurtosis
listagg map_agg map_union max_by merge min_by multimap_agg numeric_histogram reduce_agg regr_intercept regr_slope
skewness stddev stddev_pop stddev_samp tdigest_agg value_at_quantile var_pop var_samp variance
# Numbers
beta_cdf bit_count bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor cbrt cosh
cosine_similarity e format_number from_base greatest if infinity inverse_normal_cdf is_finite is_infinite is_nan least
log2 nan normal_cdf rand random sinh tanh to_base truncate typeof width_bucket wilson_interval_lower
wilson_interval_upper
# Text and bytes
chr codepoint crc32 from_base64 from_hex from_utf8 hamming_distance levenshtein_distance lpad luhn_check md5 normalize
position regexp_count regexp_extract regexp_extract_all regexp_like regexp_position regexp_replace regexp_split
reverse rpad sha1 sha256 sha512 soundex split split_part split_to_map split_to_multimap starts_with strpos to_base64
to_hex to_utf8 translate url_decode url_encode url_extract_fragment url_extract_host url_extract_parameter
url_extract_path url_extract_port url_extract_protocol url_extract_query uuid word_stem xxhash64
# Dates
at_timezone current_time current_timestamp current_timezone date_add date_diff date_format date_parse date_trunc day
day_of_month day_of_week day_of_year dow doy extract format_datetime from_iso8601_date from_iso8601_timestamp
from_unixtime from_unixtime_nanos hour human_readable_seconds last_day_of_month localtime localtimestamp millisecond
minute month now parse_datetime parse_duration quarter second timezone_hour timezone_minute to_char to_date to_iso8601
to_milliseconds to_timestamp to_unixtime week week_of_year with_timezone year year_of_week yow
# Sketches, hashes and encodings
bar bitwise_right_shift_arithmetic empty_approx_set from_base32 from_base64url from_big_endian_32 from_big_endian_64
from_ieee754_32 from_ieee754_64 from_iso8601_timestamp_nanos hash_counts hmac_md5 hmac_sha1 hmac_sha256 hmac_sha512
intersection_cardinality inverse_beta_cdf jaccard_index make_set_digest merge_set_digest murmur3 parse_data_size
qdigest_agg quantile_at_value spooky_hash_v2_32 spooky_hash_v2_64 to_base32 to_base64url to_big_endian_32
to_big_endian_64 to_ieee754_32 to_ieee754_64 values_at_quantiles
# Arrays and maps
all_match any_match array_distinct array_except array_first array_histogram array_intersect array_join array_last
array_max array_min array_position array_remove array_sort array_union arrays_overlap cardinality combinations
contains contains_sequence element_at flatten map_concat map_entries map_filter map_from_entries map_keys map_values
map_zip_with multimap_from_entries ngrams none_match reduce repeat sequence shuffle slice transform transform_keys
transform_values trim_array zip zip_with
# JSON
is_json_scalar json_array_contains json_array_get json_array_length json_exists json_extract json_extract_scalar
json_format json_parse json_query json_size json_table json_value
# Shapes, and facts about the server
great_circle_distance st_area st_astext st_contains st_distance st_geometryfromtext st_intersects st_point st_within
st_x st_y version";
