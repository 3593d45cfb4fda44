-- Sound records that look like mess. `a`, `b` and `c` are evenly scattered numbers.
CREATE TEMP TABLE n AS
WITH RECURSIVE r(i, x) AS (SELECT 1, 12345 UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM r WHERE i < 1500)
SELECT i, x % 9973 AS a, x / 7 % 9967 AS b, x / 1009 % 9949 AS c,
       i / 3 AS trio, date('2025-01-01', (i / 3) || ' days') AS day
FROM r;

CREATE TABLE clients (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO clients SELECT i, 'Client ' || i FROM n WHERE i <= 300;
CREATE TABLE jobs (id INTEGER PRIMARY KEY, title TEXT);
INSERT INTO jobs SELECT i, 'Job ' || i FROM n WHERE i <= 40;

-- Parts and events that share an identifier.
CREATE TABLE stops (id INTEGER PRIMARY KEY, route_ref TEXT, seq INT, van TEXT, arrived_at TEXT, minutes_late INT);
INSERT INTO stops
SELECT i, 'R' || trio, 1 + i % 3, 'van ' || (trio % 9), datetime(day, (8 + i % 3) || ' hours'), a % 30 - 9 FROM n;
CREATE TABLE instalments (id INTEGER PRIMARY KEY, agreement_no TEXT, amount REAL, due_date TEXT, status TEXT);
INSERT INTO instalments
SELECT i, 'AG' || trio, 10 + trio * 37 % 500, date(day, (i % 3) || ' months'), iif(i % 3 = 2, 'due', 'paid') FROM n;
CREATE TABLE readings (id INTEGER PRIMARY KEY, meter_no TEXT, kwh INT, recorded_at TEXT);
INSERT INTO readings SELECT i, 'M' || (i % 200), a, day FROM n;
CREATE TABLE picks (id INTEGER PRIMARY KEY, wave_no TEXT, sku TEXT, qty INT, updated_at TEXT);
INSERT INTO picks SELECT i, 'O' || trio, 'SKU-' || (a % 80), 1 + b % 5, datetime(day, c || ' seconds') FROM n;
CREATE TABLE covers (id INTEGER PRIMARY KEY, client_id INT, premium INT, effective_date TEXT);
INSERT INTO covers SELECT i, 1 + a % 300, 100 + b % 900, day FROM n;
CREATE TABLE sessions (id INTEGER PRIMARY KEY, client_id INT, app_version INT, pages INT);
INSERT INTO sessions SELECT i, 1 + a % 300, 100 + b % 400, 1 + c % 9 FROM n;
CREATE TABLE refills (id INTEGER PRIMARY KEY, rx_no TEXT, client_id INT, written_on TEXT, filled_on TEXT);
INSERT INTO refills SELECT i, 'RX' || trio, 1 + trio * 7 % 300, day, date(day, (i % 3 * 28) || ' days') FROM n;
CREATE TABLE seats (id INTEGER PRIMARY KEY, booking_ref TEXT, ticket_no TEXT, fare INT, flies_on TEXT);
INSERT INTO seats SELECT i, 'B' || trio, 'T' || (70000 + i), 50 + trio * 37 % 400, day FROM n WHERE a % 3;
CREATE TABLE shifts (id INTEGER PRIMARY KEY, client_id INT, job_id INT, hours INT, worked_on TEXT);
INSERT INTO shifts SELECT i, 1 + a % 300, 1 + b % 40, 2 + c % 6, day FROM n;
INSERT INTO shifts SELECT id + 1500, client_id, 1 + job_id % 40, hours, worked_on FROM shifts WHERE id % 4 = 0;
CREATE TABLE attempts (id INTEGER PRIMARY KEY, case_no TEXT, client_id INT, attempt INT, made_on TEXT);
INSERT INTO attempts SELECT i, 'C' || trio, 1 + trio * 7 % 300, 1 + i % 3, day FROM n;
CREATE TABLE claims (id INTEGER PRIMARY KEY, claim_no TEXT, ward TEXT, paid INT, paid_on TEXT);
INSERT INTO claims SELECT i, 'K' || trio, 'ward ' || (trio % 9), a, date(day, (i % 3) || ' months') FROM n;
CREATE TABLE rides (id INTEGER PRIMARY KEY, card_id INT, line TEXT, fare REAL, day TEXT);
INSERT INTO rides SELECT NULL, a, 'line ' || (b % 6), 2.8, day FROM n, (SELECT 1 UNION SELECT 2);

-- Values that are what they seem.
CREATE TABLE checks (id INTEGER PRIMARY KEY, temp_c INT, floor INT, pain_score INT, discount_pct INT);
INSERT INTO checks SELECT i, a % 8 - 1, b % 5 - 1, max(0, c % 14 - 3), iif(a % 9, b % 35, 100) FROM n;
CREATE TABLE streams (id INTEGER PRIMARY KEY, away_score INT, bytes_transferred INT);
INSERT INTO streams SELECT i, 4 - length(a * b * c % 10000), 100000000 + a * 190000 FROM n;

-- Sizes that differ with no change of unit.
CREATE TABLE calls (id INTEGER PRIMARY KEY, team TEXT, duration INT, unit TEXT, beds_free INT);
INSERT INTO calls SELECT i, iif(a % 2, 'sales', 'care'), (100 + b % 200) * iif(a % 2, 16, 10) / 10, iif(c % 2, 'ICU', 'ER'), b % 20 FROM n;
CREATE TABLE hauls (id INTEGER PRIMARY KEY, vehicle_type TEXT, weight INT, volume INT, volume_unit TEXT, crew INT);
INSERT INTO hauls SELECT i, iif(a % 2, 'van', 'car'), (100 + b % 200) * iif(a % 2, 22, 10), 1 + b % 50, iif(c % 2, 'l', 'gal'), 1 + a % 5 FROM n;
CREATE TABLE sales (id INTEGER PRIMARY KEY, currency TEXT, amount REAL, amount_usd REAL, fx_rate REAL);
INSERT INTO sales
SELECT i, iif(a % 2, 'EUR', 'SEK'), (500 + b) / 100.0 * iif(a % 2, 1, 11), (500 + b) / 90.0, iif(a % 2, 1.1, 0.1) + c % 9 / 1e3 FROM n;
CREATE TABLE rewards (id INTEGER PRIMARY KEY, sale_id INT, points INT, commission REAL);
INSERT INTO rewards SELECT id, id, round(amount * 100), amount / 100 FROM sales;

-- Two tills, at which a client sometimes buys on the same day.
CREATE TABLE web_orders (id INTEGER PRIMARY KEY, client_id INT, placed_on TEXT, price INT);
CREATE TABLE shop_orders (id INTEGER PRIMARY KEY, client_id INT, placed_on TEXT, price INT);
INSERT INTO web_orders SELECT i, 1 + a % 300, day, 10 + c % 3 FROM n;
INSERT INTO shop_orders SELECT i, 1 + b % 300, day, 10 + a % 3 FROM n;
