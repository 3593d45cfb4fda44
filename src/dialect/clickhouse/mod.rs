//! ClickHouse.

mod edits;
mod rules;
mod syntax;

use std::sync::LazyLock;

use edits::edits;
use rules::{forbidden, is_internal, misreading};
use syntax::{changes_rows, insert_tokens, rewrite_tokens};

use super::spec::*;
use super::times;

const GUIDANCE: &str = "\
Names of columns and functions are case-sensitive. Write no SETTINGS, FORMAT or WITH TOTALS. To sort or limit a UNION, put it in a subquery.
An alias hides a column of its name everywhere in the query, so give a computed value a new name.
Write x IN (SELECT …), never x IN name.
Dates: toStartOfMonth(d), toMonday(d), d - INTERVAL 7 DAY, dateDiff('day', earlier, later).
Count distinct values with uniqExact, and take quantiles with quantileExact: uniq, median and quantile only estimate.
Divide by nullIf(x, 0), as x / 0 is infinity. Use lag and lead, not lagInFrame and leadInFrame.
length, substring and left count bytes. For letters use lengthUTF8, substringUTF8 and leftUTF8.";
const AGGREGATES: &str = "any anyheavy anylast argmax argmin array_agg avg avgweighted boundingratio contingency \
    corr corrstable count covarpop covarsamp cramersv deltasum entropy exponentialmovingaverage first_value \
    grouparray grouparrayinsertat grouparrayintersect grouparraylast grouparraymovingavg grouparraymovingsum \
    grouparraysample grouparraysorted groupbitand groupbitmap groupbitor groupbitxor groupconcat groupuniqarray \
    histogram intervallengthsum kurtpop kurtsamp last_value mannwhitneyutest max maxintersections median \
    medianexact medianexacthigh medianexactlow medianexactweighted mediantdigest mediantiming min quantile \
    quantilebfloat16 quantiledeterministic quantileexact quantileexactexclusive quantileexacthigh \
    quantileexactinclusive quantileexactlow quantileexactweighted quantileinterpolatedweighted quantiles \
    quantilesexact quantilesexactexclusive quantilesexactinclusive quantilesexactweighted quantilestdigest \
    quantilestiming quantiletdigest quantiletdigestweighted quantiletiming rankcorr retention sequencecount \
    sequencematch simplelinearregression singlevalueornull skewpop skewsamp sparkbar stddevpop stddevpopstable \
    stddevsamp stddevsampstable studentttest sum sumcount sumkahan sumwithoverflow theilsu topk topkweighted uniq \
    uniqcombined uniqcombined64 uniqexact uniqhll12 uniqtheta uniqupto varpop varpopstable varsamp varsampstable \
    welchttest windowfunnel";
const COMBINATORS: &str =
    "if array map simplestate state merge foreach distinct ordefault ornull resample argmin argmax";

pub static SPEC: Spec = Spec {
    name: "ClickHouse",
    cost: Cost::Time,
    slowness: Slowness { probes: 2.0, samples: 2 },
    server: Server { estimates_cost: false, has_roles: false },
    guidance: GUIDANCE,
    comments: Comments {
        nest: true,
        end_at_return: false,
        hash: true,
        need_space: false,
        execute: false,
        slashes: true,
        uncertain: true,
        harmless_hints: "",
    },
    strings: Strings {
        quotes: "'",
        prefixes: "xb",
        backslashes: true,
        unicode: false,
        doubled_quotes: true,
        triple_quotes: false,
        dollars: Dollars::Bare,
    },
    names: Names {
        quotes: "`\"",
        unicode: false,
        backslashes: true,
        hold_paths: false,
        digit_first: false,
        case_may_matter: false,
    },
    symbols: Symbols {
        operators: "+-*/<>=!%|?",
        variables: "@{",
        casts: true,
        digit_groups: true,
        number_suffixes: "",
        substitutes: false,
    },
    grammar: &super::grammars::ClickHouse,
    rewrite_tokens,
    continues_strings: false,
    insert_tokens,
    query_starts: "from",
    keywords: "anti format global prewhere qualify semi settings",
    forbidden,
    missing_joins: "",
    misreading,
    safe_functions: LazyLock::new(|| standard_functions_and(include_str!("../functions/clickhouse.txt"))),
    calls: Calls {
        aggregates: AGGREGATES,
        combinators: COMBINATORS,
        in_from: Some("generate_series generateseries numbers unnest values"),
        chained: false,
        widening: "columns untuple",
    },
    builtin_schema: None,
    dot_calls: None,
    is_internal,
    pin_clock: edits,
    fold_name: |name, _| name.to_owned(),
    same_name: |one, other| one == other,
    schemas: Schemas { implicit: None, one_database: false, in_catalogs: false, only: false },
    scopes: Scopes {
        nearest_hides: false,
        row_values: false,
        rows_first: false,
        colon_members: false,
        array_paths: false,
        contested: true,
        dot_members: true,
        has_dual: false,
    },
    aliases: Aliases {
        in_select: true,
        always_win: true,
        in_where: true,
        in_having: true,
        win_having: true,
        win_order: true,
    },
    outputs: Outputs { named_after_call: false, named_after_text: true },
    joins: Joins {
        comma_joins: true,
        on_sees_all: false,
        using_leads: true,
        right_leads: false,
        semi_hides: false,
    },
    ctes: Ctes { always_recursive: false, read_later: false, column_lists: true },
    changes_rows,
    system_columns: &[],
    describes_structure: |_, _| false,
    fence: " LIMIT 9223372036854775807",
    table_modifier: Some("final"),
    selects_after_filtering: true,
    redaction: Redaction::RegexpReplace { flags: "" },
    text: Text {
        ignores_case: false,
        substr_matches: false,
        length_in_bytes: true,
        domains: "splitbychar('@',#)[2] splitbystring('@',#)[2] arrayelement(splitbychar('@',#),2)",
    },
    types: Types { dynamic: false, mix: false, compare_leading_digits: false },
    casts: Casts {
        text: "Nullable(String)",
        number: "Nullable(Float64)",
        all_to_text: true,
        read_money: false,
    },
    division: Division { truncates: false, keeps_scale: false, widens: false },
    ungrouped: Ungrouped { follow_key: false, any_row: false, follow_extreme: false },
    subqueries: Subqueries {
        take_first_row: false,
        keep_order: false,
        repeat_names: true,
        are_skipped: false,
    },
    sorts_distinct_by_anything: true,
    puts_nulls_first: |_| false,
    row_id: &[],
    row_number: None,
    json_text: Some(|value| format!("toJSONString({value})")),
    concat: |parts| parts.join(" || "),
    add_minutes: |time, minutes| format!("addMinutes({time}, {minutes})"),
    sample: |_, rows| format!("LIMIT {rows}"),
    literal_table: LiteralTable {
        bytes: 150_000,
        rows: 10_000,
        lacks_emoji: false,
        materialized: "",
        form: Form::Arrays,
        types: "Nullable(Int64)|Nullable(Decimal(38, #))|Nullable(Float64)|Nullable(Bool)|\
            Nullable(String)|Nullable(Date32)|Nullable(DateTime64(6))",
    },
    times: Times {
        start_of: |time, unit| match unit {
            "day" => format!("toDate({time})"),
            "week" => format!("toMonday({time})"),
            _ if times::is_whole_days(unit) => format!("toDate(date_trunc('{unit}', {time}))"),
            _ => format!("date_trunc('{unit}', {time})"),
        },
        add: |time, count, unit| format!("add{}{}s({time}, {count})", unit[..1].to_uppercase(), &unit[1..]),
        part: |time, part| {
            let name = match part {
                "year" => "Year",
                "quarter" => "Quarter",
                "month" => "Month",
                "day" => "DayOfMonth",
                "doy" => "DayOfYear",
                _ => "DayOfWeek",
            };
            format!("to{name}({time})")
        },
        date: |text| format!("toDate('{text}')"),
        reads_text: true,
        timestamp: Some("Nullable(DateTime)"),
    },
    has_percentiles: false,
};
