- id: revenue
  term: revenue
  aliases: [sales, takings, income]
  definition: The sum of payment.amount, dated by payment.payment_date.
- id: store_revenue
  term: store revenue
  aliases: [sales by store]
  definition: Revenue credited to the store that owned the rented copy, through rental and inventory.store_id.
- id: trading_store
  term: trading store
  aliases: [active store]
  definition: A store with at least one row in inventory.
- id: copy
  term: copy
  aliases: [disc, stock]
  definition: One row of inventory. A film has any number of copies, and may have none.
- id: active_customer
  term: active customer
  definition: A customer whose active column is 1.
- id: lifetime_value
  term: lifetime value
  aliases: [LTV, customer spend]
  definition: The sum of payment.amount over all of one customer's payments.
- id: open_rental
  term: open rental
  aliases: [unreturned, still out]
  definition: A rental whose return_date is NULL.
- id: late_return
  term: late return
  aliases: [returned late]
  definition: A rental whose return_date is more than film.rental_duration days after its rental_date.
- id: genre
  term: genre
  aliases: [category]
  definition: category.name, reached from film through film_category.
- id: popularity
  term: popularity
  aliases: [most popular, most rented]
  definition: The number of rows in rental, not the revenue.
