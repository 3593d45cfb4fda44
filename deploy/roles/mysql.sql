-- A MySQL or MariaDB user that can only read. Run this as an administrator, in the database that
-- Tally will read, then set its password and unlock it with:
--   ALTER USER 'tally_reader'@'%' IDENTIFIED BY 'a long password' ACCOUNT UNLOCK;
CREATE USER 'tally_reader'@'%' WITH MAX_USER_CONNECTIONS 40 ACCOUNT LOCK;

-- Here * is every table of the current database. Name tables instead to keep some from Tally.
GRANT SELECT, SHOW VIEW ON * TO 'tally_reader'@'%';
