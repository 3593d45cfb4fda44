-- :rows payments, with most of the mess in the newest hundredth of them.
CREATE TABLE payers (id bigint PRIMARY KEY, total_billed numeric);
CREATE TABLE bills (id bigint PRIMARY KEY, payer_id bigint, total numeric, issued date);
INSERT INTO bills
SELECT n, 1 + n % (:rows / 100), 20 + n * 7919 % 90001 / 100.0, date '2022-01-01' + (n * 1000 / (:rows / 10))::int
FROM generate_series(1::bigint, :rows / 10) AS n;
INSERT INTO payers SELECT payer_id, sum(total) FILTER (WHERE issued < '2024-01-01') FROM bills GROUP BY 1 ORDER BY 1;

CREATE TABLE charges (
    id bigint PRIMARY KEY, txn text, bill_id bigint, payer_id bigint, amount bigint, state text, settled text,
    score int, extra jsonb, batch int
);
INSERT INTO charges
SELECT n,
       'ch_' || source,
       CASE WHEN newest AND n % 1000 < 20 THEN :rows + n ELSE (source - 1) / 10 + 1 END,
       CASE WHEN source % 7 = 0 THEN 1 + ((source - 1) / 10 + 1) % (:rows / 100) END,
       (2000 + ((source - 1) / 10 + 1) * 7919 % 90001) / 10,
       CASE WHEN newest AND NOT copy AND n % 3 = 0 THEN 'PAID' WHEN source % 11 = 0 THEN 'failed' ELSE 'paid' END,
       to_char(date '2022-01-01' + (source * 1000 / :rows)::int,
               CASE WHEN newest AND NOT copy THEN 'DD/MM/YYYY' ELSE 'YYYY-MM-DD' END),
       CASE WHEN newest AND NOT copy AND n % 4 = 0 THEN -1 ELSE source % 5 + 1 END,
       CASE WHEN newest AND NOT copy THEN '{"chan": "app"}' ELSE '{"channel": "web"}' END::jsonb,
       n / 1000
FROM generate_series(1::bigint, :rows) AS n,
     LATERAL (SELECT n > :rows * 0.99 AS newest, n > :rows * 0.993 AND n <= :rows * 0.996 AND n % 1000 >= 20 AS copy) AS kind,
     LATERAL (SELECT CASE WHEN copy THEN n - :rows / 2 ELSE n END AS source) AS origin;

-- No key to sample by.
CREATE TABLE visits (seen timestamp, device text);
INSERT INTO visits
SELECT timestamp '2022-01-01' + n * interval '1000 days' / (:rows / 5),
       CASE WHEN n > :rows / 5 * 0.999 THEN 'MOBILE' WHEN n % 2 = 0 THEN 'mobile' ELSE 'desktop' END
FROM generate_series(1::bigint, :rows / 5) AS n;

CREATE TABLE postings (id bigint PRIMARY KEY, side text, amount bigint, fee text, posted bigint);
INSERT INTO postings
SELECT n, side, (50 + n * 7919 % 400) * CASE side WHEN 'CR' THEN -1 ELSE 1 END * CASE WHEN newest THEN 100 ELSE 1 END,
       CASE WHEN newest THEN to_char(1000 + n % 900, 'FM$9,999') ELSE (1000 + n % 900)::text END,
       (1640995200 + n * 86400000 / (:rows / 10)) * CASE WHEN newest THEN 1000 ELSE 1 END
FROM generate_series(1::bigint, :rows / 10) AS n,
     LATERAL (SELECT n > :rows / 10 * 0.99 AS newest, CASE WHEN n % 4 = 0 THEN 'CR' ELSE 'DR' END AS side) AS kind;

CREATE TABLE contracts (id bigint PRIMARY KEY, ref text, seats int, updated_on date);
INSERT INTO contracts
SELECT n, 'C-' || CASE WHEN n > :rows / 10 * 0.99 THEN n - :rows / 20 ELSE n END, n * 7919 % 97,
       date '2022-01-01' + (n * 1000 / (:rows / 10))::int
FROM generate_series(1::bigint, :rows / 10) AS n;

-- The second took over from the first, and began with a copy of its last tenth.
CREATE TABLE cases (id bigint PRIMARY KEY, number text, topic text, opened timestamp);
CREATE TABLE requests (LIKE cases INCLUDING ALL);
INSERT INTO cases
SELECT n, 'T-' || n, (ARRAY['login', 'billing'])[1 + n % 2], timestamp '2022-01-01' + n * interval '500 days' / (:rows / 20)
FROM generate_series(1::bigint, :rows / 10) AS n;
WITH moved AS (DELETE FROM cases WHERE id > :rows / 20 RETURNING *)
INSERT INTO requests SELECT * FROM cases WHERE id > :rows / 20 * 0.9 ORDER BY id;
ANALYZE;
