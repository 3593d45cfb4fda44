SELECT [name], `city`, "born", 'C:\' AS folder, x'00ff', 0x1F, 1_000 FROM people

WITH a AS MATERIALIZED (SELECT 1 AS n), b AS NOT MATERIALIZED (SELECT n FROM a) SELECT * FROM b

SELECT id FROM people WHERE name NOT GLOB '*[0-9]*' AND name REGEXP '^[A-Z]' AND name NOT REGEXP 'z$' AND city ISNULL OR born NOTNULL

SELECT sum(total) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE NO OTHERS) FROM orders

SELECT strftime('%Y', placed), date(placed, 'start of month'), printf('%.1f', total(total)), iif(id > 1, 'a', 'b') FROM orders

SELECT j.value, '{"a": 1}' ->> '$.a' FROM json_each('[1, 2]') j, json_tree('{}')

SELECT count(*) FILTER (WHERE id > 1), group_concat(name, ', ' ORDER BY name) FROM people

SELECT name FROM people WHERE name = 'ada' COLLATE NOCASE AND city IS NOT 'x' ORDER BY city NULLS LAST LIMIT 0, 5

SELECT name FROM sqlite_master WHERE type == 'table'

SELECT id FROM people WHERE (id, city) IN (VALUES (1, 'Lima')) AND city IS NOT DISTINCT FROM 'Lima' AND name LIKE 'a\%' ESCAPE '\'

SELECT id FROM people NOT INDEXED WHERE id NOT IN () AND id NOT NULL AND id IS NOT FALSE ORDER BY id LIMIT -1 OFFSET 1

SELECT name AS 'the name', CAST(id AS BIGINT), CAST(id AS NUMERIC), max(id, 2), trim(name, 'A'), substr(name, -1), like('a%', name), glob('A*', name), .5, 5. FROM people

SELECT p.id FROM people p CROSS JOIN orders o ON o.id = p.id NATURAL LEFT JOIN locals

VALUES (1), (2) UNION SELECT 3

SELECT interval, count(*) FROM (people, (SELECT 1 AS interval)) CROSS JOIN (SELECT id AS m FROM orders) o ON o.m = id NATURAL CROSS JOIN locals
