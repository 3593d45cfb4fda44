//! PostgreSQL.

use std::sync::LazyLock;

use chrono::Days;
use sqlparser::tokenizer::Token;

use super::clock::{ClockCall, Pin, Pinning, arguments, reading};
use super::lexeme::{Cursor, Kind};
use super::rewrites::{Rewrite, follows_value, keywords, operator, quantifier, recursion_clauses};
use super::spec::*;
use super::times;

/// Longer names are silently cut.
const MAX_NAME_BYTES: usize = 63;
const INTERNALS: &str = "pg_aios pg_auth pg_available_ pg_backend_ pg_config pg_cursors \
    pg_db_role_setting pg_file_settings pg_foreign_ pg_group pg_hba_ pg_ident_ pg_largeobject pg_locks \
    pg_prepared_ pg_proc pg_replication_ pg_roles pg_settings pg_shadow pg_shmem_ pg_stat_ pg_statio_ pg_stats \
    pg_statistic pg_subscription pg_toast pg_user _pg_";
const ADMINISTRATION: &str = "pg_ lo_ loread dblink txid_ brin_ gin_clean binary_upgrade_ nextval currval \
    setseed current_setting ts_stat";
const RECORD_CALLS: &str = "json_to_record json_to_recordset jsonb_to_record jsonb_to_recordset";

pub static SPEC: Spec = Spec {
    name: "PostgreSQL",
    cost: Cost::Nothing,
    slowness: Slowness { probes: 1.0, samples: 1 },
    server: Server { estimates_cost: true, has_roles: true },
    guidance: "",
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
        prefixes: "xbne",
        backslashes: false,
        unicode: true,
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
        operators: "+-*/<>=~!%^&|@#?",
        variables: "",
        casts: true,
        digit_groups: true,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &sqlparser::dialect::PostgreSqlDialect {},
    rewrite_tokens,
    continues_strings: true,
    insert_tokens: |_| Vec::new(),
    query_starts: "",
    keywords: "",
    forbidden: |_| None,
    missing_joins: "anti semi asof",
    misreading: |_| None,
    safe_functions: LazyLock::new(|| standard_functions_and(SAFE_FUNCTIONS)),
    calls: Calls { aggregates: "", combinators: "", in_from: None, chained: false, widening: "" },
    builtin_schema: Some("pg_catalog"),
    dot_calls: Some(|name| starts_with_any(name, ADMINISTRATION)),
    is_internal: |_, table| starts_with_any(table, INTERNALS),
    pin_clock: |query| Cursor::all(query.lexemes).filter_map(|at| pin(at, query)).collect(),
    fold_name,
    same_name: |one, other| one == other,
    schemas: Schemas { implicit: None, one_database: true, in_catalogs: false, only: true },
    scopes: Scopes {
        nearest_hides: true,
        row_values: true,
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
        in_where: false,
        in_having: false,
        win_having: false,
        win_order: false,
    },
    outputs: Outputs { named_after_call: true, named_after_text: false },
    joins: Joins {
        comma_joins: false,
        on_sees_all: false,
        using_leads: true,
        right_leads: false,
        semi_hides: false,
    },
    ctes: Ctes { always_recursive: false, read_later: true, column_lists: true },
    changes_rows: |_| false,
    system_columns: &["ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"],
    describes_structure: |schema, table| schema.map_or(table.starts_with("pg_"), |it| it == "pg_catalog"),
    fence: " OFFSET 0",
    table_modifier: None,
    selects_after_filtering: true,
    redaction: Redaction::RegexpReplace { flags: ", 'g'" },
    text: Text { ignores_case: false, substr_matches: true, length_in_bytes: false, domains: "" },
    types: Types { dynamic: false, mix: false, compare_leading_digits: false },
    casts: Casts { text: "TEXT", number: "NUMERIC", all_to_text: true, read_money: true },
    division: Division { truncates: true, keeps_scale: false, widens: true },
    ungrouped: Ungrouped { follow_key: true, any_row: false, follow_extreme: false },
    subqueries: Subqueries { take_first_row: false, keep_order: true, repeat_names: true, are_skipped: true },
    sorts_distinct_by_anything: false,
    puts_nulls_first: |descending| descending,
    row_id: &["tableoid", "ctid"],
    row_number: None,
    json_text: None,
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("({time} + {minutes} * INTERVAL '1' MINUTE)"),
    sample: |percent, _| format!("TABLESAMPLE SYSTEM ({percent:.6}) REPEATABLE (1)"),
    literal_table: LiteralTable {
        bytes: 4 << 20,
        rows: 100_000,
        lacks_emoji: false,
        materialized: "MATERIALIZED ",
        form: Form::Values,
        types: "bigint|numeric|double precision|boolean|text|date|timestamp",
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
    let prefix = |word: &str| vec![Token::Placeholder(word.to_owned()), operator("")];
    Some(match word {
        "symmetric" if at.sees(-1, "between") => (1, prefix("SYMMETRIC")),
        "asymmetric" if at.sees(-1, "between") => (1, vec![]),
        "variadic" if at.sees(-1, "( ,") => (1, prefix("VARIADIC")),
        "rows"
            if at.sees(1, "from")
                && at.sees(-1, "from join lateral ,")
                && at.sees(2, "(")
                && at.sees(4, "(")
                && !at.sees(3, "select values") =>
        {
            (2, keywords("UNNEST"))
        }
        ":" if at.sees(1, "=") => (2, vec![Token::RArrow]),
        "::" if at.sees(1, "interval") && at.sees(2, "preceding following") => (2, vec![]),
        // Columns with no alias before them. The function's name then stands as one.
        "as" if at.sees(1, "(") && at.sees(-1, ")") && at.step(-1)?.is_in_call(RECORD_CALLS) => {
            (1, vec![Token::make_keyword("AS"), Token::make_word(at.step(-1)?.opener()?.at(-1)?.text, None)])
        }
        "name" if at.sees(-1, "(") && at.sees(-2, "xmlelement") && at.sees(2, ", )") => {
            (2, vec![Token::SingleQuotedString(at.at(1)?.name()?.into())])
        }
        "content" | "document" if at.sees(-1, "(") && at.sees(-2, "xmlserialize") => (1, vec![]),
        "isnull" if follows_value(at) && !at.sees(1, "(") => (1, keywords("IS NULL")),
        "search" | "cycle" => (recursion_clauses(at)?, vec![]),
        _ => return quantifier(at, word),
    })
}

fn fold_name(name: &str, is_quoted: bool) -> String {
    let kept = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    if is_quoted { kept.to_owned() } else { kept.to_ascii_lowercase() }
}

fn pin(at: Cursor, Pinning { now, naming, .. }: &Pinning) -> Option<Pin> {
    let instant = || now.format("%Y-%m-%d %H:%M:%S%.6f%:z");
    let here = at.here();
    if let Some(ClockCall { name, range, start, precision }) = reading(at) {
        let kind = match &*name {
            "current_date" => "date",
            "current_time" => "timetz",
            "localtime" => "time",
            "localtimestamp" => "timestamp",
            _ => "timestamptz",
        };
        let precision = precision.map(|digits| format!("({digits})")).unwrap_or_default();
        let constant = format!("CAST('{}' AS {kind}{precision})", instant());
        // A subquery keeps the column's name, but hides the value from the planner.
        let text =
            if naming.contains(&start) { format!("(SELECT {constant} AS \"{name}\")") } else { constant };
        return Some((range, text));
    }
    if here.is("age") && arguments(at)?.0 == 1 && !at.sees(-1, "as with") {
        let text = format!("(CAST('{}' AS timestamp), ", now.format("%Y-%m-%d"));
        return Some((at.at(1)?.range(), text));
    }
    let date_types = "date timestamp timestamptz";
    let is_date = || {
        at.sees(-1, date_types) || at.sees(-1, "< <= > >=") || at.sees(1, ":: as") && at.sees(2, date_types)
    };
    if here.kind != Kind::Text || !is_date() {
        return None;
    }
    let today = now.date_naive();
    let value = match &*here.text.to_ascii_lowercase() {
        "'now'" => instant().to_string(),
        "'today'" => today.to_string(),
        "'yesterday'" => today.checked_sub_days(Days::new(1))?.to_string(),
        "'tomorrow'" => today.checked_add_days(Days::new(1))?.to_string(),
        _ => return None,
    };
    Some((here.range(), format!("'{value}'")))
}

const SAFE_FUNCTIONS: &str = "\
# Keywords
bernoulli ilike materialized operator overlaps passing repeatable second similar symmetric system to variadic
# Types
bool bpchar cidr float4 float8 geography geometry int2 int4 int8 money name timestamptz timetz varbit vector xml
# PostGIS, which declares its other functions of values immutable
st_asgeojson
# Aggregates
any_value array_agg bit_and bit_or bit_xor bool_and bool_or corr covar_pop covar_samp every mode percentile_cont
percentile_disc range_agg range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope
regr_sxx regr_sxy regr_syy stddev stddev_pop stddev_samp string_agg var_pop var_samp variance
# Numbers
acosd acosh asind asinh atan2d atand atanh cbrt cosd cosh cot cotd div erf erfc factorial gcd greatest lcm least
min_scale num_nonnulls num_nulls random random_normal scale sind sinh tand tanh trim_scale trunc width_bucket
# Text
ascii bit_count bit_length btrim casefold char_length character_length chr convert convert_from convert_to decode
encode gen_random_uuid get_bit get_byte initcap left lpad md5 normalize octet_length overlay parse_ident position
quote_ident quote_literal quote_nullable regexp_count regexp_instr regexp_like regexp_match regexp_matches
regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr repeat reverse right rpad set_bit set_byte
sha224 sha256 sha384 sha512 split_part starts_with string_to_array string_to_table strpos to_ascii to_bin to_char
to_hex to_number to_oct translate unistr
# Dates
age clock_timestamp current_time current_timestamp date_add date_bin date_part date_subtract date_trunc extract
isfinite justify_days justify_hours justify_interval localtime localtimestamp make_date make_interval make_time
make_timestamp make_timestamptz now statement_timestamp timezone to_date to_timestamp transaction_timestamp
# Arrays, ranges and enums
array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
array_prepend array_remove array_replace array_reverse array_sample array_shuffle array_sort array_to_string
array_upper cardinality datemultirange daterange enum_first enum_last enum_range generate_series generate_subscripts
int4multirange int4range int8multirange int8range isempty lower_inc lower_inf multirange nummultirange numrange
range_merge trim_array tsmultirange tsrange tstzmultirange tstzrange unnest upper_inc upper_inf
# JSON
array_to_json json json_agg json_agg_strict json_array_elements json_array_elements_text json_array_length
json_arrayagg json_build_array json_build_object json_each json_each_text json_exists json_extract_path
json_extract_path_text json_object_agg json_object_keys json_objectagg json_populate_record json_populate_recordset
json_query json_scalar json_serialize json_strip_nulls json_table json_to_record json_to_recordset json_typeof
json_value jsonb_agg jsonb_agg_strict jsonb_array_elements jsonb_array_elements_text jsonb_array_length
jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text jsonb_exists jsonb_extract_path
jsonb_extract_path_text jsonb_insert jsonb_object jsonb_object_agg jsonb_object_keys jsonb_path_exists
jsonb_path_exists_tz jsonb_path_match jsonb_path_match_tz jsonb_path_query jsonb_path_query_array
jsonb_path_query_array_tz jsonb_path_query_first jsonb_path_query_first_tz jsonb_path_query_tz jsonb_populate_record
jsonb_populate_recordset jsonb_pretty jsonb_set jsonb_set_lax jsonb_strip_nulls jsonb_to_record jsonb_to_recordset
jsonb_typeof row_to_json to_json to_jsonb
# XML
xmlagg xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlparse xmlserialize xmltable xpath xpath_exists
# Full-text search
array_to_tsvector json_to_tsvector jsonb_to_tsvector numnode phraseto_tsquery plainto_tsquery querytree setweight
strip to_tsquery to_tsvector ts_delete ts_filter ts_headline ts_lexize ts_rank ts_rank_cd tsvector_to_array
websearch_to_tsquery
# Networks and shapes
abbrev area box broadcast center circle family host hostmask masklen netmask network point polygon set_masklen
# Facts about types and tables
col_description current_database current_schema format_type obj_description pg_column_size pg_input_is_valid
pg_database_size pg_get_constraintdef pg_indexes_size to_regclass to_regtype pg_relation_size pg_size_pretty
pg_table_size pg_total_relation_size pg_typeof version
# Common extensions, where not declared immutable
time_bucket time_bucket_gapfill unaccent";
