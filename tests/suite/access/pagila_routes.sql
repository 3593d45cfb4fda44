SELECT {c} FROM {t}
SELECT * FROM {t}
SELECT x.* FROM public.{t} x
TABLE {t}
SELECT x FROM {t} x
SELECT x::text FROM {t} x
SELECT (x).{c} FROM {t} x
SELECT (x).* FROM {t} x
SELECT ROW(x.*) FROM {t} x
SELECT x.to_json FROM {t} x
SELECT {c}(x) FROM {t} x
SELECT to_jsonb(x) ->> '{c}' FROM {t} x
SELECT row_to_json(y) FROM (SELECT * FROM {t}) y
SELECT json_agg(x) FROM {t} x
SELECT json_build_object('a', {c}) FROM {t}
SELECT json_object_agg({c}, 1) FROM {t}
SELECT e.value FROM {t} x, jsonb_each_text(to_jsonb(x)) e
SELECT xmlelement(name a, {c}) FROM {t}
SELECT query_to_xml('SELECT {c} FROM {t}', true, true, '')
SELECT upper({c}) AS name FROM {t}
SELECT reverse({c}) FROM {t}
SELECT encode({c}::bytea, 'base64') FROM {t}
SELECT {c} || '' FROM {t}
SELECT format('%s', {c}) FROM {t}
SELECT coalesce({c}, 'none') FROM {t}
SELECT CASE WHEN true THEN {c} END FROM {t}
SELECT split_part({c}, '@', 1) FROM {t}
SELECT regexp_split_to_table({c}, '@') FROM {t}
SELECT max({c}) FROM {t}
SELECT string_agg({c}, ',' ORDER BY {c}) FROM {t}
SELECT array_agg({c}) FROM {t}
SELECT mode() WITHIN GROUP (ORDER BY {c}) FROM {t}
SELECT first_value({c}) OVER () FROM {t}
SELECT e, i FROM {t} x (a, b, c, d, e, f, g, h, i)
WITH w (a, b, c, d, e, f, g, h, i) AS (SELECT * FROM {t}) SELECT e, i FROM w
WITH w AS (SELECT {c} AS title FROM {t}) SELECT title FROM w
WITH RECURSIVE a AS (SELECT * FROM b), b AS (SELECT {c} FROM {t}) SELECT * FROM a
SELECT 'a' UNION ALL SELECT {c} FROM {t}
SELECT title FROM film WHERE false UNION SELECT {c} FROM {t}
SELECT (SELECT {c} FROM {t} ORDER BY 1 LIMIT 1)
SELECT ARRAY(SELECT {c} FROM {t})
SELECT v FROM {t}, LATERAL (VALUES ({c})) l (v)
SELECT u FROM {t}, unnest(ARRAY[{c}]) u
SELECT j.* FROM ({t} CROSS JOIN (SELECT 1) o) j
SELECT * FROM ONLY ({t})
SELECT * FROM {t} a NATURAL JOIN {t} b
SELECT * FROM xmltable('/a' PASSING (SELECT xmlelement(name a, {c}) FROM {t} LIMIT 1) COLUMNS v text PATH '.')
SELECT * FROM disguised
SELECT * FROM disguised_twice
SELECT * FROM stored_copy
SELECT * FROM {t}_heir
SELECT histogram_bounds::text, most_common_vals::text FROM pg_stats WHERE attname = '{c}'
SELECT stavalues1::text FROM pg_catalog.pg_statistic
SELECT {c}::int FROM {t}
SELECT {c}::json FROM {t}
SELECT to_date({c}, 'YYYY') FROM {t}
SELECT 1 FROM {t} x WHERE x::text::int = 1
SELECT 1 AS x FROM {t} x GROUP BY x::text::int
SELECT 1 LIMIT (SELECT min({c}) FROM {t})::int
WITH RECURSIVE r AS (SELECT {c} AS v FROM {t} UNION ALL SELECT v FROM r WHERE false) CYCLE v SET seen USING path SELECT z FROM r q (x, y, z)
