REPLACE INTO people (id) VALUES (1)

PRAGMA writable_schema = ON

ATTACH ':memory:' AS other

VACUUM INTO 'copy.db'

SELECT load_extension('x')

SELECT [load_extension]('x')

SELECT fts3_tokenizer('simple')

SELECT * FROM "PRAGMA_database_list"

SELECT * FROM 'pragma_database_list'

SELECT 1 WHERE 'ok' IN pragma_integrity_check

SELECT * FROM main.dbstat

SELECT $a(') , load_extension('x') --')

SELECT x'\', load_extension('x') --'

SELECT [a]], load_extension('x') --]

SELECT 1 /* /* */ , load_extension('x') -- */

SELECT :name, ?1

SELECT CAST(placed AS DATE) FROM orders

SELECT * FROM (people, pragma_database_list)
