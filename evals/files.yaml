# Questions that join a file to the sample shop, model-labelled. Run them with `evals/run files`, and on
# PostgreSQL with `--engine postgres`. The gold figures were worked out apart from Tally, and from any SQL join.

- id: known_leads
  files: files/leads.csv
  question: How many of these people are already customers?
  gold_sql: SELECT 34

- id: unknown_leads
  files: files/leads.csv
  question: List the e-mail addresses in this file that belong to no customer
  gold_sql: >-
    SELECT * FROM (VALUES ('guest1@example.com'), ('guest2@example.com'), ('guest3@example.com'),
    ('guest4@example.com'), ('guest5@example.com'), ('guest6@example.com'), ('guest7@example.com'),
    ('guest8@example.com'), ('guest9@example.com'), ('guest10@example.com'), ('guest11@example.com'),
    ('guest12@example.com'), ('guest13@example.com'), ('guest14@example.com'), ('guest15@example.com'),
    ('guest16@example.com')) AS gold

- id: revenue_of_leads
  files: files/leads.csv
  question: What revenue have the people on this list brought in, in total?
  gold_sql: SELECT 11016.78

- id: leads_by_source
  files: files/leads.csv
  question: For each source, how many different people are customers?
  gold_sql: SELECT * FROM (VALUES ('Trade fair',16), ('Referral',10), ('Webinar',8)) AS gold

- id: leads_by_region
  files: files/leads.csv
  question: How many of these are customers in Europe?
  gold_sql: SELECT 17

- id: products_not_sold
  files: files/supplier prices.csv
  question: Which of these products don't we carry?
  gold_sql: SELECT * FROM (VALUES ('Cast Iron Wok'), ('Picnic Hamper')) AS gold

- id: dearer_products
  files: files/supplier prices.csv
  question: For how many of our products is the new price above our current cost?
  gold_sql: SELECT 12

- id: cost_at_new_prices
  files: files/supplier prices.csv
  question: >-
    What would the units of these products that we sold in completed orders in 2026 have cost at the new prices?
  gold_sql: SELECT 153489.01

- id: products_not_quoted
  files: files/supplier prices.csv
  question: How many of our products are missing from this price list?
  gold_sql: SELECT 12

- id: countries_over_target
  files: files/plan.xlsx
  question: Which countries beat their revenue target in 2026?
  gold_sql: SELECT * FROM (VALUES ('United States'), ('France'), ('Japan')) AS gold

- id: gap_to_target
  files: files/plan.xlsx
  question: What is total 2026 revenue minus the total target?
  gold_sql: SELECT -346.74

- id: return_on_advertising
  files: files/plan.xlsx
  question: For each month of 2026, what was revenue divided by ad spend?
  gold_sql: >-
    SELECT * FROM (VALUES (6.7062), (6.9398), (4.916), (3.8685), (10.7562), (7.3937), (11.0868), (3.7379),
    (10.0727), (13.7007), (12.9953), (9.7093)) AS gold

- id: short_payouts
  files: files/payouts.tsv
  question: Which orders were paid less than the order's total?
  gold_sql: SELECT * FROM (VALUES (7362), (7392), (7301), (7666), (7556)) AS gold

- id: unknown_payouts
  files: files/payouts.tsv
  question: How much was paid out for order numbers that we do not have?
  gold_sql: SELECT 243.0

- id: days_to_payout
  files: files/payouts.tsv
  question: On average, how many days after the order date were these paid?
  gold_sql: SELECT 5.1333

- id: payouts_by_channel
  files: files/payouts.tsv
  question: Show the amount paid out by sales channel, for the orders that we know
  gold_sql: SELECT * FROM (VALUES ('marketplace',616.8), ('mobile_app',2138.2), ('web',2561.32)) AS gold

- id: revenue_by_manager
  files: files/customers.csv
  question: What is all-time revenue by account manager?
  gold_sql: SELECT * FROM (VALUES ('Dana',8319.59), ('Mei',4669.68), ('Ravi',7549.96)) AS gold

- id: accounts_without_orders
  files: files/customers.csv
  question: How many of these accounts exist in our database but have never placed an order of any kind?
  gold_sql: SELECT 2

- id: pasted_orders
  question: >-
    How many of these order ids were cancelled? 2515, 5786, 4719, 4883, 152, 1164, 1109, 3054, 8385, 1609, 3110,
    5902, 4422, 5774, 963, 2656, 609, 8112, 4510, 6545, 2592, 532, 1706, 3813, 5876, 8824, 4104, 6692, 3260, 3171,
    8595, 6939, 1284, 5319, 3590, 3502, 8238, 664, 5772, 8726, 2853, 345, 6038, 8091, 7840, 2655, 7234, 309, 4581,
    912, 3561, 8737, 1831, 5087, 6393, 3444, 7604, 6013, 185, 5766
  gold_sql: SELECT 2

- id: two_files
  files: [files/customers.csv, files/payouts.tsv]
  question: >-
    How many of the payouts are for orders of customers who have no account manager in the other file? Leave out
    order numbers that we don't have.
  gold_sql: SELECT 44
