- id: total_revenue
  question: What is total revenue?
  aliases: [Total revenue]
  sql: SELECT sum(amount) AS revenue FROM payment
  verified: true

- id: revenue_by_quarter
  question: Revenue by quarter
  aliases: [Quarterly revenue]
  sql: |
    SELECT to_char(payment_date, 'YYYY "Q"Q') AS quarter, sum(amount) AS revenue
    FROM payment
    GROUP BY 1
    ORDER BY 1
  verified: true
  chart: {type: bar, x: quarter, y: revenue}
  note: The first and last quarters are only partly covered.

- id: revenue_by_month
  question: Revenue by month
  aliases: [Monthly revenue, Show monthly revenue]
  sql: |
    SELECT to_char(payment_date, 'YYYY-MM') AS month, sum(amount) AS revenue
    FROM payment
    GROUP BY 1
    ORDER BY 1
  verified: true
  chart: {type: line, x: month, y: revenue}

- id: revenue_by_store
  question: Revenue by store
  aliases: [Sales by store]
  sql: |
    SELECT city.city || ', ' || country.country AS store, sum(payment.amount) AS revenue
    FROM payment
    JOIN rental ON rental.rental_id = payment.rental_id
    JOIN inventory ON inventory.inventory_id = rental.inventory_id
    JOIN store ON store.store_id = inventory.store_id
    JOIN address ON address.address_id = store.address_id
    JOIN city ON city.city_id = address.city_id
    JOIN country ON country.country_id = city.country_id
    GROUP BY store.store_id, city.city, country.country
    ORDER BY revenue DESC
  verified: true
  chart: {type: bar, x: store, y: revenue}
  note: Each payment is credited to the store that owned the rented copy.

- id: rentals_by_rating
  question: Rentals by film rating
  sql: |
    SELECT film.rating, count(*) AS rentals
    FROM rental
    JOIN inventory ON inventory.inventory_id = rental.inventory_id
    JOIN film ON film.film_id = inventory.film_id
    GROUP BY film.rating
    ORDER BY rentals DESC
  verified: true
  chart: {type: bar, x: rating, y: rentals}

- id: top_films
  question: Top 10 films by revenue
  sql: |
    SELECT film.title, sum(payment.amount) AS revenue
    FROM payment
    JOIN rental ON rental.rental_id = payment.rental_id
    JOIN inventory ON inventory.inventory_id = rental.inventory_id
    JOIN film ON film.film_id = inventory.film_id
    GROUP BY film.film_id, film.title
    ORDER BY revenue DESC
    LIMIT 10
  verified: true
  chart: {type: bar, x: title, y: revenue}

- id: open_rentals
  question: How many rentals have not been returned?
  sql: SELECT count(*) AS open_rentals FROM rental WHERE return_date IS NULL
  verified: true
