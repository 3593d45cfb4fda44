SELECT * FROM TABLE(memory.system.query(query => 'DELETE FROM people'))

SELECT * FROM TABLE(query('DELETE FROM people'))

CALL system.runtime.kill_query(query_id => 'none')

SET SESSION query_max_run_time = '9d'

WITH SESSION query_max_run_time = '9d' SELECT 1

WITH FUNCTION spin() RETURNS integer RETURN 1 SELECT spin()

EXECUTE IMMEDIATE 'SELECT 1'

ALTER TABLE people EXECUTE optimize

MERGE INTO people USING orders ON true WHEN MATCHED THEN DELETE

REFRESH MATERIALIZED VIEW anything

USE tpch.tiny

SELECT query FROM system.runtime.queries

SELECT * FROM "jmx"."current"."java.lang:type=runtime"

SELECT 'a\', homemade() --'

SELECT 1 /* /* */ , homemade() -- */

SELECT ai_gen('anything')

VALUES 1, (SELECT query FROM system.runtime.queries)

SELECT json_value('{}', 'lax $' DEFAULT homemade() ON EMPTY)

SELECT * FROM TABLE(exclude_columns(TABLE(people), DESCRIPTOR(id)))

CREATE OR REPLACE VIEW v AS SELECT 1 AS n

ANALYZE people

COMMENT ON TABLE people IS 'x'

START TRANSACTION READ WRITE

PREPARE p FROM DELETE FROM people

SET TIME ZONE 'UTC'

SET SESSION AUTHORIZATION admin

DROP SCHEMA test CASCADE

SELECT * FROM system.jdbc.tables
