SELECT SLEEP (0)

SELECT `sleep`(0)

SELECT LOAD_FILE('none')

SELECT RELEASE_ALL_LOCKS()

SELECT NEXT VALUE FOR numbers

SELECT NEXTVAL(numbers)

SELECT id FROM people INTO DUMPFILE 'none'

SELECT id FROM people PROCEDURE ANALYSE()

SELECT id FROM people LOCK IN SHARE MODE

SELECT @a, @@version

SELECT 1 /*M!100000 , SLEEP(0) */

SELECT /*+ SET_VAR(sql_select_limit = 9) */ 1

SELECT "\"", SLEEP(0) -- "

SELECT 1 AS `\`, SLEEP(0) -- `

SELECT 1 --SLEEP(0)

SELECT * FROM mysql.user

SELECT * FROM `information_schema`.`PROCESSLIST`

HANDLER people OPEN

SELECT count(*) FROM people FULL JOIN orders USING (id)

SELECT id FROM people WHERE id = 1 || id = 2

SELECT id FROM people WHERE (id = 1) || (name LIKE 'A%')

SELECT * FROM (people, mysql.user)

SELECT GROUP_CONCAT(name LIMIT 1, SLEEP(0)) FROM people
