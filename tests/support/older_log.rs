//! Many turns as release 0.1.0 stored them, in SQL that both back ends of the state accept.

/// 2026-07-10T08:00:00Z, an hour before the turns of the dumps in `tests/fixtures`.
pub const LAST_ASKED: i64 = 1_783_670_400;

/// Adds `turns` turns by `people` people, spread evenly over `days`. Turn `n` is by `U(n / 20 % people)`,
/// and takes a second and `n % 10` tenths. Of every twenty, the first was declined and the second failed.
/// Even ones share some 160 wordings, and each odd one has its own. One in a hundred has a 👎.
pub fn script(turns: u64, people: u64, days: u64) -> String {
    let rows = format!(
        r#"WITH RECURSIVE r(n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM r WHERE n + 1 < {turns}),
        t AS (SELECT n, 'old' || (100000000 + n) AS id, {LAST_ASKED} - n * {days} * 86400 / {turns} AS at,
            'U' || (n / 20 % {people}) AS asker, 'slack:' || n AS conversation,
            CASE WHEN n % 40 = 0 THEN 'What is the churn rate of plan ' || (n / 40 % 25) || '?'
                 WHEN n % 20 = 0 THEN 'Show the NPS of team ' || (n / 40 % 25)
                 WHEN n % 2 = 0 THEN 'What is the revenue of shop ' || (n % 222) || '?'
                 ELSE 'How many orders did customer ' || n || ' place this year?' END AS question,
            CASE WHEN n % 20 = 1 THEN 'failed' ELSE 'answered' END AS status,
            CASE WHEN n % 20 < 2 THEN 0 ELSE 1 END AS has_rows FROM r)"#
    );
    let sql =
        "SELECT channel, count(*) AS orders, sum(total) AS revenue FROM orders GROUP BY 1 ORDER BY 2 DESC";
    let usage = r#"{"model_calls":1,"repairs":0,"input_tokens":900,"output_tokens":40,"cache_read_tokens":800,"cache_write_tokens":0}"#;
    let result = format!(
        r#"{{"query":{{"sql":"{sql}","title":"Orders by channel","chart":"none","template":"{{channel}} leads with {{orders}} orders","assumption":"","verified":false}},"headline":"web leads with 3,894 orders.","failed":false,"table":{{"columns":[{{"name":"channel","type":"text","derivation":{{"sum":null,"times_100":null}}}},{{"name":"orders","type":"integer","derivation":{{"sum":"meaningful","times_100":null}}}}],"rows":[],"total_rows":3,"truncated":true}},"limited":null,"findings":[],"notes":[],"chart":null,"chart_notes":[],"other_charts":[]}}"#
    );
    format!(
        r#"{rows} INSERT INTO audit (at, origin, asker, tokens, record) SELECT at, 'slack', asker, 140,
            '{{"turn":"' || id || '","at":' || at || ',"origin":"slack","user":"' || asker
            || '","channel":"C1","conversation":"' || conversation || '","database":"default","roles":[],"question":"'
            || question || '","decision":"' || status || '","private":false,"queries":['
            || CASE WHEN has_rows = 1 THEN '{{"sql":"{sql}","outcome":"ran","rows":3}}' ELSE '' END
            || '],"rows":' || (has_rows * 3) || ',"usage":{usage},"charged":true}}' FROM t;
        {rows} INSERT INTO turns (id, conversation, position, asked_at, question, answer, asker, clearance)
        SELECT id, conversation, 1, at,
            '{{"id":"' || id || '","conversation":"' || conversation || '","asker":{{"origin":"slack","user":"' || asker
            || '","channel":"C1","standing":"member","channel_standing":"member","groups":[],"is_manager":false,"role":null}},"ask":{{"question":"'
            || question || '"}},"context":[]}}',
            '{{"id":"' || id || '","status":"' || status || '","database":"default","title":null,"comment":null,'
            || CASE WHEN has_rows = 1 THEN '"action":"query","text":"web leads with 3,894 orders.","results":[{result}]'
                    ELSE '"action":"reply","text":"The data does not say.","results":[]' END
            || ',"options":[],"suggestions":[],"notes":[],"usage":{usage},"steps":[{{"step":"plan","seconds":1.' || (n % 10)
            || '}}],"private_to":null,"approval":null,"repeat":null}}', asker, '{{}}' FROM t;
        {rows} INSERT INTO ratings (database_id, turn, rated_by, good, question, query, rated_on)
        SELECT 'sample', id, asker, 0, question, '{sql}', '2026-07-10' FROM t WHERE n % 100 = 2;"#
    )
}
