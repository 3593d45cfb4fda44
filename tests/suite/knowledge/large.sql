-- :rows payments, with most of the mess in the newest hundredth of them.
CREATE TABLE bills (id bigint PRIMARY KEY, total numeric, issued date);
INSERT INTO bills
SELECT n, 20 + n * 7919 % 90001 / 100.0, date '2022-01-01' + (n * 1000 / (:rows / 10))::int
FROM generate_series(1::bigint, :rows / 10) AS n;

CREATE TABLE charges (
    id bigint PRIMARY KEY, txn text, bill_id bigint, amount bigint, state text, settled text,
    score int, extra jsonb, batch int
);
INSERT INTO charges
SELECT n,
       'ch_' || CASE WHEN copy THEN n - :rows / 2 ELSE n END,
       CASE WHEN newest AND n % 1000 < 20 THEN :rows + n ELSE (source - 1) / 10 + 1 END,
       (2000 + ((source - 1) / 10 + 1) * 7919 % 90001) / 10,
       CASE WHEN newest AND NOT copy AND n % 3 = 0 THEN 'PAID' WHEN source % 10 = 0 THEN 'failed' ELSE 'paid' END,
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
ANALYZE;
