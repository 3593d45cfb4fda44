SELECT `name`, "double \" quoted", 'it\'s', 'a' 'b', 1 AS 2nd FROM people # it's a comment

SELECT 5--1, 7 MOD 2, 7 MOD (2), MOD(7, 2), 7 DIV 2, !0, 1 <=> NULL

SELECT EXTRACT(YEAR_MONTH FROM placed), placed + INTERVAL '1 2' DAY_HOUR, DATE_ADD(placed, INTERVAL (id) DAY), TIMESTAMPDIFF(DAY, placed, NOW()) FROM orders

SELECT DATE_FORMAT(placed, '%Y-%m'), GROUP_CONCAT(id ORDER BY id SEPARATOR '; ') FROM orders GROUP BY 1 WITH ROLLUP

SELECT CAST(name AS CHAR(3) CHARACTER SET utf8mb4), CAST(id AS UNSIGNED), CONVERT(name USING latin1), CHAR(66 USING ascii) FROM people

SELECT id FROM people WHERE name SOUNDS LIKE 'Ada' OR name RLIKE '^B' OR name = BINARY 'x' LIMIT 0, 2

SELECT t.n FROM JSON_TABLE('[1]', '$[*]' COLUMNS (n int PATH '$')) AS t

SELECT STRAIGHT_JOIN p.id FROM people p USE INDEX () JOIN orders o ON o.id = p.id

SELECT DISTINCTROW SQL_NO_CACHE id, 1 ^ 3, 1 << 2, ~0, 1 XOR 0, name NOT REGEXP 'x', name NOT LIKE 'a|%' ESCAPE '|' FROM people

SELECT 1 FROM DUAL WHERE 1 IS NOT UNKNOWN

(SELECT id FROM people ORDER BY id LIMIT 1) UNION DISTINCT (SELECT 2) ORDER BY 1

SELECT INTERVAL 1 DAY + born, POSITION('a' IN name), GET_FORMAT(DATE, 'ISO'), CAST(id AS SIGNED INTEGER), CAST(born AS DATETIME(3)), {d '2024-01-01'} FROM people

-- MariaDB only
SELECT GROUP_CONCAT(name ORDER BY id DESC LIMIT 2), SUBSTRING_INDEX(MAX(name), ' ', -1), WEEK(MAX(born), 3) FROM people

SELECT p.id FROM people p STRAIGHT_JOIN orders o ON o.id = p.id JOIN (orders a CROSS JOIN orders b) ON a.id = p.id NATURAL JOIN numbers LIMIT 1

-- MariaDB only
VALUES (1, 2), (3, 4)

-- MariaDB only
SELECT p.city, count(*) FROM people p LEFT JOIN (orders o, numbers) ON o.id = p.id AND n = 1 GROUP BY p.city DESC

SELECT INTERVAL(id, 1, 5), CAST(id AS UNSIGNED INT), CAST(name AS CHAR(9) BINARY), !!id FROM people WHERE name LIKE '%' || city || '%' OR name || 'x' = 'a' || 'x'

-- MariaDB only
SELECT GROUP_CONCAT(name SEPARATOR ', ' LIMIT 2), GROUP_CONCAT(name LIMIT 1, 2) FROM people

-- MariaDB only
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n % 3 + 1 FROM t) CYCLE n RESTRICT SELECT n FROM t
