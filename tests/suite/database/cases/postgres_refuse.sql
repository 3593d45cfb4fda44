WITH gone AS (DELETE FROM people RETURNING id) SELECT count(*) FROM gone

SELECT (WITH added AS (INSERT INTO people (id) VALUES (9) RETURNING 1) SELECT 1)

SELECT * FROM people FOR KEY SHARE

SELECT * FROM people FOR NO KEY UPDATE SKIP LOCKED

SELECT PG_SLEEP(0)

SELECT "pg_sleep"(0)

SELECT pg_catalog . pg_sleep (0)

SELECT (0::float8).pg_sleep

SELECT (ARRAY[0::float8])[1].pg_sleep

SELECT (ROW(0::float8)).f1.pg_sleep

SELECT s.pg_sleep FROM unnest(ARRAY[0::float8]) s

SELECT generate_series.pg_advisory_lock FROM generate_series(1, 1)

SELECT s.pg_sleep FROM CAST(0 AS float8) s

SELECT u.current_setting FROM current_user u

SELECT s.pg_sleep FROM ROWS FROM (abs(0::float8)) s

SELECT * FROM ROWS FROM (abs(1), pg_sleep(0))

SELECT * FROM people, LATERAL pg_ls_dir('.')

SELECT count(*) FROM people TABLESAMPLE SYSTEM (length(current_setting('port')))

SELECT U&"\0070g_sleep"(0)

SELECT E'a'
'\'', pg_sleep(0) --'

SELECT 1 +-- '
length(pg_sleep(0)::text) --'

SELECT 2 */* ' */ length(pg_sleep(0)::text) --'

SELECT 1 AS a$$, pg_sleep(0) AS b$$

SELECT $é$ ' $é$, pg_sleep(0) --'

SELECT setseed(0), txid_current(), pg_notify('a', 'b')

SELECT table_to_xml('people', true, true, '')

SELECT * FROM ts_stat('SELECT to_tsvector(name) FROM people')

SELECT * FROM pg_catalog.pg_authid

TABLE pg_shadow

SELECT * FROM pg_hba_file_rules

SELECT most_common_vals FROM pg_stats

SELECT query FROM pg_stat_activity

SELECT $1

SELECT abs.pg_sleep FROM ROWS FROM (abs(0::float8))

SELECT s.pg_sleep FROM (abs(0::float8) s CROSS JOIN people)

SELECT (s.*).pg_sleep FROM abs(0::float8) s

WITH RECURSIVE t(n) AS (SELECT 1) CYCLE n SET c TO pg_sleep(0) DEFAULT 0 USING path SELECT 1

WITH RECURSIVE t(n) AS (SELECT 1) CYCLE n SET c USING path DELETE FROM people

SELECT xmlelement(name n, pg_read_file('none'))

SELECT make_interval(days := nextval('numbers'))

SELECT btrim.current_setting FROM trim('port')

SELECT abs.pg_sleep FROM CAST(abs(0::float8) AS float8)

SELECT t.pg_sleep_until FROM localtimestamp t

SELECT * FROM ONLY (pg_authid)
