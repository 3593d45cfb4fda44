SELECT $$a; 'b$$, $x$ $$ pg_sleep(1) $x$, E'it\'s', 'C:\', U&'\00e9', B'10', 'one'
  'two'

SELECT 1 /* outer /* inner */ still ' a comment */

TABLE people

(TABLE people) UNION ALL (TABLE people) ORDER BY 1 FETCH FIRST 1 ROW ONLY

SELECT DISTINCT ON (city) city, name FROM people ORDER BY city, born DESC NULLS LAST

SELECT date_trunc('month', placed)::date, to_char(placed, 'YYYY'), extract(epoch FROM placed), placed AT TIME ZONE 'UTC' + interval '1 day' FROM orders

WITH days AS (SELECT d::date AS day FROM generate_series(date '2025-01-01', date '2025-01-03', '1 day') d) SELECT d.day FROM days d

SELECT g.n, u.word, u.place FROM generate_series(1, 2) g(n), LATERAL unnest(ARRAY['a']) WITH ORDINALITY u(word, place)

SELECT e.key, e.value->>0, to_jsonb(p) #>> '{name}', to_jsonb(p) @> '{}', '[1]'::jsonb->-1 FROM people p, jsonb_each('{"a": [1]}') e

SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total), count(*) FILTER (WHERE total BETWEEN SYMMETRIC 20 AND 1) FROM orders

SELECT city, count(*) FROM people GROUP BY GROUPING SETS ((city), ())

SELECT id FROM people WHERE city ISNULL OR name ~* '^a' OR name ILIKE ANY (ARRAY['b%']) OR name SIMILAR TO ('c%')

SELECT pg_catalog.lower(name), (p).name, (array_agg(id) OVER ())[1:2], name::varchar(3), id::double precision FROM people p

SELECT count(*) FROM people TABLESAMPLE SYSTEM (50) REPEATABLE (1)

SELECT sum(total) OVER (ORDER BY id GROUPS 1 PRECEDING EXCLUDE GROUP) FROM orders

SELECT make_interval(days => 1), substring(name FROM '^.'), position('a' IN name), overlay(name PLACING 'x' FROM 1), trim(BOTH 'A' FROM name) FROM people

SELECT * FROM ROWS FROM (generate_series(1, 2), unnest(ARRAY['a'])) AS t(n, word)

SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'

SELECT id AS from, id AS into, born AS current_date FROM people

SELECT '{"a": 1}'::jsonb ? 'a', '{}'::jsonb ?& ARRAY['a'], '{"a": 1}'::jsonb - 'a', '{}'::jsonb #- '{a}', 5 # 3, ARRAY[1] && ARRAY[2], ~1, 1 << 2

SELECT name COLLATE "C", name IS NOT DISTINCT FROM city, (id > 1) IS NOT TRUE, name ^@ 'A', name OPERATOR(pg_catalog.~) 'a' FROM people LIMIT ALL

SELECT int4range(1, 5) @> 3, int4range(1, 2) -|- int4range(2, 3), point(0, 0) <-> point(1, 1), inet '10.0.0.1' <<= inet '10.0.0.0/8'

SELECT id FROM people ORDER BY id OFFSET 1 ROW FETCH NEXT 1 ROWS WITH TIES

SELECT concat_ws(',', VARIADIC ARRAY['a', 'b']), format('%s', 1), substring('abc' FROM 1 FOR 2), trim(LEADING FROM ' a')

SELECT id FROM people JOIN orders USING (id) AS j WHERE id = ALL (SELECT 1) GROUP BY DISTINCT ROLLUP (id)

SELECT rank(5) WITHIN GROUP (ORDER BY total), array_agg(id ORDER BY id DESC) FILTER (WHERE id > 0) FROM orders

SELECT ARRAY[[1], [2]], ARRAY[]::text[], timestamp with time zone '2024-01-01', interval '1' day, extract(isodow FROM born), extract('year' FROM born) FROM people

WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n % 3 + 1 FROM t) CYCLE n SET again USING path SELECT n FROM t WHERE NOT again

WITH RECURSIVE t(n, m) AS (SELECT 1, 1 UNION ALL SELECT n % 3 + 1, m FROM t) SEARCH DEPTH FIRST BY n, m SET place CYCLE n, m SET again TO 'y' DEFAULT 'n' USING path, u AS (SELECT 1) SELECT n FROM t ORDER BY place

SELECT make_interval(days := 3), sum(total) OVER (ORDER BY placed RANGE '1 day'::interval PRECEDING) FROM orders

SELECT a, xmlserialize(content xmlelement(name n, a) AS text) FROM json_to_record('{"a": 1}') AS (a int) GROUP BY ALL a

SELECT xmlparse(content '<a/>') FROM people WHERE id = ANY (VALUES (1), (2)) AND id <> ALL ((SELECT 3) UNION (SELECT 4))
