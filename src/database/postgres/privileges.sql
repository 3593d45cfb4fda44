-- The user's name, then a row for each thing that it can do beyond reading.
SELECT session_user::text;

-- Roles that it can switch to count as its own.
WITH own AS (SELECT * FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER'))
SELECT 'is a superuser' WHERE EXISTS (SELECT FROM own WHERE rolsuper)
UNION ALL
SELECT power FROM (
  SELECT 'can create roles or databases' FROM own HAVING bool_or(rolcreaterole OR rolcreatedb)
  UNION ALL
  SELECT 'can reach the server''s files or programs' FROM own
  HAVING bool_or(rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))
  UNION ALL
  SELECT 'can write to ' || min(c.oid::regclass::text)
    || CASE WHEN count(*) > 1 THEN ' and ' || count(*) - 1 || ' more' ELSE '' END
  FROM pg_class c
  WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v', 'f') AND c.relpersistence <> 't' AND EXISTS (
    SELECT FROM own WHERE own.oid = c.relowner OR has_table_privilege(own.oid, c.oid, 'DELETE, TRUNCATE')
      OR has_any_column_privilege(own.oid, c.oid, 'INSERT, UPDATE'))
  HAVING count(*) > 0
  UNION ALL
  -- Before version 15 everyone may create tables in public, which no role script can undo alone.
  SELECT 'can create tables in the schema ' || min(n.nspname::text)
  FROM pg_namespace n
  WHERE n.nspname !~ '^pg_' AND NOT has_schema_privilege('public', n.oid, 'CREATE')
    AND EXISTS (SELECT FROM own WHERE has_schema_privilege(own.oid, n.oid, 'CREATE'))
  HAVING count(*) > 0
) AS powers (power)
WHERE NOT EXISTS (SELECT FROM own WHERE rolsuper)
