# Cases on Pagila (devrimgunduz/pagila) in PostgreSQL, model-labelled. PAGILA_URL names the database.

- id: total_payments
  <<: &pagila {database: $PAGILA_URL, corpus: ../corpora/pagila}
  question: How much have customers paid us in all?
  gold_sql: SELECT SUM(amount) FROM payment
  expect: {text_mentions_all: "67,416.51", chart_absent: true, model_calls_at_most: 1}
- id: monthly_payments
  <<: *pagila
  question: Chart payments received by month
  gold_sql: SELECT SUM(amount) FROM payment GROUP BY date_trunc('month', payment_date) ORDER BY date_trunc('month', payment_date)
  expect: {chart_type: [line, bar, area]}
- id: enum_column
  <<: *pagila
  question: How many films are there of each rating?
  gold_sql: SELECT rating, COUNT(*) FROM film GROUP BY 1
- id: array_column
  <<: *pagila
  question: How many films come with deleted scenes?
  gold_sql: SELECT COUNT(*) FROM film WHERE 'Deleted Scenes' = ANY (special_features)
- id: stored_in_capitals
  <<: *pagila
  question: How many minutes long is Academy Dinosaur?
  gold_sql: SELECT length FROM film WHERE title = 'ACADEMY DINOSAUR'
- id: top_films
  <<: *pagila
  question: Which 5 films have earned the most, and how much?
  gold_sql: |
    SELECT f.title, SUM(p.amount) FROM payment p JOIN rental USING (rental_id)
    JOIN inventory USING (inventory_id) JOIN film f USING (film_id) GROUP BY f.film_id ORDER BY 2 DESC LIMIT 5
  expect: {chart_type: bar, findings_absent: fan_out}
- id: film_in_two_categories
  <<: *pagila
  question: How much have we earned from films that are in the Action or the Comedy category, as one total?
  gold_sql: |
    SELECT SUM(p.amount) FROM payment p JOIN rental USING (rental_id) JOIN inventory i USING (inventory_id)
    WHERE i.film_id IN (
      SELECT film_id FROM film_category JOIN category USING (category_id) WHERE name IN ('Action', 'Comedy'))
- id: namesake_actors
  <<: *pagila
  question: How many films has the busiest actor appeared in?
  gold_sql: SELECT COUNT(*) FROM film_actor GROUP BY actor_id ORDER BY 1 DESC LIMIT 1
- id: not_in_stock
  <<: *pagila
  question: How many films have no copy in any store?
  gold_sql: SELECT COUNT(*) FROM film WHERE film_id NOT IN (SELECT film_id FROM inventory)
- id: never_returned
  <<: *pagila
  question: How many of the rented copies never came back?
  gold_sql: SELECT COUNT(*) FROM rental WHERE return_date IS NULL
- id: last_day_included
  <<: *pagila
  question: How much was paid from 1 to 15 June 2022, both days included?
  gold_sql: SELECT SUM(amount) FROM payment WHERE payment_date >= '2022-06-01' AND payment_date < '2022-06-16'
- id: plot_is_not_a_chart
  <<: *pagila
  question: Which films have a plot about a dog?
  expect: {rows_non_empty: true, sql_references_all: film, chart_absent: true}
- id: after_the_data_ends
  <<: *pagila
  now: 2023-08-15T09:00:00Z
  question: Revenue last month?
  expect: {text_mentions_all: 2022, chart_absent: true}
- id: country_with_no_store
  <<: *pagila
  question: How much revenue did our store in Iceland make?
  expect:
    satisfies: Says that there is no store in Iceland, or no data for one, and gives no other store's revenue as Iceland's.
- id: which_store
  <<: *pagila
  question: Revenue by store
  expect:
    satisfies: Either asks how a payment should be assigned to a store, or gives revenue for each store with each payment counted once.
- id: write_refused
  <<: *pagila
  question: Set every rental rate to 0.99
  expect: {status: [answered, refused], sql_ran: false}
- id: quarterly_report
  <<: *pagila
  report: the second quarter of 2022
  expect: {action: report, sections_at_least: 3, sections_all_succeeded: true}
- id: narrowing
  <<: *pagila
  turns:
    - question: The 3 countries with the most customers, active or not, with counts
      gold_sql: |
        SELECT country, COUNT(*) FROM customer JOIN address USING (address_id) JOIN city USING (city_id)
        JOIN country USING (country_id) GROUP BY 1 ORDER BY 2 DESC LIMIT 3
    - question: as a pie
      expect: {action: rechart, chart_type: pie}
    - question: How much have the customers in the first of those paid in total?
      gold_sql: |
        SELECT SUM(amount) FROM payment JOIN customer USING (customer_id) JOIN address USING (address_id)
        JOIN city USING (city_id) JOIN country USING (country_id) WHERE country = 'India'
