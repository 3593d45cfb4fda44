SELECT "name", 'C:\', U&'\00e9', X'00ff', DECIMAL '1.5' FROM people

SELECT approx_percentile(total, 0.5), approx_distinct(id), max_by(id, total), count_if(total > 1), count(*) FILTER (WHERE id > 1) FROM orders

SELECT date_trunc('month', placed), date_diff('day', placed, now()), placed + INTERVAL '1' DAY, format_datetime(placed, 'yyyy'), placed AT TIME ZONE 'Asia/Tokyo' FROM orders

SELECT transform(ARRAY[1, 2], x -> x + 1), reduce(ARRAY[1], 0, (s, x) -> s + x, s -> s), filter(sequence(1, 3), x -> x > 1)[1]

SELECT t.n, t.place FROM people CROSS JOIN UNNEST(ARRAY[1, 2]) WITH ORDINALITY AS t (n, place)

SELECT CAST(ROW(1, 'a') AS ROW(n integer, word varchar)).n, CAST(JSON '[1]' AS ARRAY(bigint)), CAST(MAP(ARRAY['a'], ARRAY[1]) AS MAP(varchar, double))['a']

SELECT TRY_CAST(name AS integer), try(1 / 0), json_extract_scalar('{"a": 1}', '$.a'), if(id > 1, 'a') FROM people

SELECT listagg(name, ', ') WITHIN GROUP (ORDER BY name), array_join(array_agg(name ORDER BY id), ',') FROM people

SELECT city, grouping(city), count(*) FROM people GROUP BY ROLLUP (city) ORDER BY 3 OFFSET 1 ROWS FETCH FIRST 2 ROWS ONLY

SELECT * FROM (VALUES (1, 'a'), (2, 'b')) AS v (n, word) OFFSET 1 LIMIT 1

SELECT count(*) FROM tpch.tiny.nation TABLESAMPLE BERNOULLI (50)

SELECT lag(total) IGNORE NULLS OVER (ORDER BY id), CAST(placed AS timestamp(6) with time zone) FROM orders

WITH t (d) AS (VALUES DATE '2024-01-01', date('2024-01-02')) SELECT d FROM t, (VALUES 1, 2 UNION VALUES 3) v (n) WHERE n IN (VALUES 1)

VALUES ARRAY[1, 2], ARRAY[3]

SELECT json_query('{"a": [1]}', 'lax $.a' WITH ARRAY WRAPPER), json_value('{}', 'lax $.a' RETURNING int DEFAULT 0 ON EMPTY), json_object('a' : 1, KEY 'b' VALUE 2)

SELECT * FROM TABLE(sequence(start => 1, stop => 3))

SELECT * FROM orders MATCH_RECOGNIZE (ORDER BY id MEASURES LAST(b.total) AS low PATTERN (a b+) DEFINE b AS total < PREV(total))

SELECT id FROM people WHERE id = SOME (VALUES 1, 2)
