- id: monthly_revenue
  question: Show monthly revenue
  aliases: [Monthly revenue, Revenue by month, Show revenue by month, Show me monthly revenue]
  sql: |-
    SELECT strftime('%Y-%m', ordered_on) AS month, ROUND(SUM(total), 2) AS revenue
    FROM orders
    WHERE status = 'completed'
    GROUP BY month
    ORDER BY month
  verified: true
  chart: {type: line, x: month, y: revenue}
  headline: "Revenue totals {sum(revenue):$,.2f} over {count()} months. The highest month is {top(month, revenue)}, at {max(revenue):$,.2f}."

- id: total_revenue
  question: What is total revenue?
  aliases: [Total revenue, "What is our total revenue?"]
  sql: SELECT ROUND(SUM(total), 2) AS revenue FROM orders WHERE status = 'completed'
  verified: true
  headline: "Total revenue is {revenue:$,.2f}."

- id: yearly_revenue
  question: Show revenue by year
  aliases: [Revenue by year, Yearly revenue]
  sql: |-
    SELECT CAST(strftime('%Y', ordered_on) AS INTEGER) AS year, ROUND(SUM(total), 2) AS revenue
    FROM orders
    WHERE status = 'completed'
    GROUP BY year
    ORDER BY year
  verified: true
  chart: {type: bar, x: year, y: revenue}
  headline: "From {first(year)} to {last(year)}, revenue {change(revenue)}, to {last(revenue):$,.2f}."

- id: revenue_by_country
  question: Show revenue by country
  aliases: [Revenue by country, Sales by country]
  sql: |-
    SELECT n.name AS country, ROUND(SUM(o.total), 2) AS revenue
    FROM orders o
    JOIN customers c ON c.id = o.customer_id
    JOIN countries n ON n.code = c.country_code
    WHERE o.status = 'completed'
    GROUP BY n.code, n.name
    ORDER BY revenue DESC
  verified: true
  chart: {type: bar, x: country, y: revenue}
  headline: "{country} leads with {revenue:$,.2f}, {share(revenue)} of revenue."

- id: revenue_by_category
  question: Show revenue by category
  aliases: [Revenue by category, Sales by category]
  sql: |-
    SELECT c.name AS category, ROUND(SUM(i.quantity * i.unit_price - i.discount), 2) AS revenue
    FROM order_items i
    JOIN orders o ON o.id = i.order_id
    JOIN products p ON p.id = i.product_id
    JOIN categories c ON c.id = p.category_id
    WHERE o.status = 'completed'
    GROUP BY c.id, c.name
    ORDER BY revenue DESC
  verified: true
  chart: {type: bar, x: category, y: revenue}
  headline: "{category} leads with {revenue:$,.2f}, {share(revenue)} of revenue."

- id: revenue_by_channel
  question: Show revenue by channel
  aliases: [Revenue by channel, Sales by channel]
  sql: |-
    SELECT channel, ROUND(SUM(total), 2) AS revenue
    FROM orders
    WHERE status = 'completed'
    GROUP BY channel
    ORDER BY revenue DESC
  verified: true
  chart: {type: pie, x: channel, y: revenue}
  headline: "The largest channel is {channel}, with {revenue:$,.2f}, {share(revenue)} of revenue."

- id: top_products
  question: What are the top 10 products by revenue?
  aliases: [Top 10 products by revenue, Top 10 products]
  sql: |-
    SELECT p.name AS product, ROUND(SUM(i.quantity * i.unit_price - i.discount), 2) AS revenue
    FROM order_items i
    JOIN orders o ON o.id = i.order_id
    JOIN products p ON p.id = i.product_id
    WHERE o.status = 'completed'
    GROUP BY p.id, p.name
    ORDER BY revenue DESC
    LIMIT 10
  verified: true
  chart: {type: bar, x: product, y: revenue}
  headline: "{product} leads with {revenue:$,.2f}."

- id: top_customers
  question: Who are the top 10 customers by revenue?
  aliases: [Top 10 customers by revenue, Top 10 customers]
  sql: |-
    SELECT c.name AS customer, ROUND(SUM(o.total), 2) AS revenue
    FROM orders o
    JOIN customers c ON c.id = o.customer_id
    WHERE o.status = 'completed'
    GROUP BY c.id, c.name
    ORDER BY revenue DESC
    LIMIT 10
  verified: true
  chart: {type: bar, x: customer, y: revenue}
  headline: "{customer} has spent the most, {revenue:$,.2f}."

- id: average_order_value
  question: What is the average order value?
  aliases: [Average order value]
  sql: SELECT ROUND(AVG(total), 2) AS average_order_value FROM orders WHERE status = 'completed'
  verified: true
  headline: "The average completed order is worth {average_order_value:$,.2f}."

- id: customer_count
  question: How many customers do we have?
  aliases: ["How many customers are there?"]
  sql: SELECT COUNT(*) AS customers FROM customers
  verified: true
  headline: "{customers:,d} customers have signed up."

- id: new_customers
  question: Show new customers by month
  aliases: [New customers by month]
  sql: |-
    SELECT strftime('%Y-%m', signed_up_on) AS month, COUNT(*) AS new_customers
    FROM customers
    GROUP BY month
    ORDER BY month
  verified: true
  chart: {type: bar, x: month, y: new_customers}
  headline: "{sum(new_customers):,d} customers signed up over {count()} months, {last(new_customers):,d} of them in {last(month)}."

- id: repeat_rate
  question: What share of buyers are repeat customers?
  sql: |-
    SELECT AVG(CASE WHEN orders >= 2 THEN 1.0 ELSE 0.0 END) AS repeat_share
    FROM (SELECT COUNT(*) AS orders FROM orders WHERE status = 'completed' GROUP BY customer_id) AS buyers
  verified: true
  headline: "{repeat_share:.1%} of the customers who have bought have done so more than once."

- id: refund_rate_by_category
  question: Show the refund rate by category
  aliases: [Refund rate by category]
  sql: |-
    SELECT c.name AS category, ROUND(100.0 * COUNT(r.id) / COUNT(*), 2) AS refund_percent
    FROM order_items i
    JOIN orders o ON o.id = i.order_id
    JOIN products p ON p.id = i.product_id
    JOIN categories c ON c.id = p.category_id
    LEFT JOIN refunds r ON r.order_item_id = i.id
    WHERE o.status = 'completed'
    GROUP BY c.id, c.name
    ORDER BY refund_percent DESC
  verified: true
  chart: {type: bar, x: category, y: refund_percent}
  headline: "{category} has the highest refund rate, {refund_percent:,.2f}% of order lines."

- id: cancellations
  question: Show cancelled orders by month
  aliases: [Cancelled orders by month]
  sql: |-
    SELECT strftime('%Y-%m', ordered_on) AS month,
           COUNT(CASE WHEN status = 'cancelled' THEN 1 END) AS cancelled_orders
    FROM orders
    GROUP BY month
    ORDER BY month
  verified: true
  chart: {type: bar, x: month, y: cancelled_orders}
  headline: "{sum(cancelled_orders):,d} orders were cancelled. The highest month is {top(month, cancelled_orders)}, with {max(cancelled_orders):,d}."

# The sample's orders stop on a fixed day, so the weekly review counts back from there, not from today.
- id: weekly_revenue
  question: Show revenue for the last 12 full weeks on record
  sql: |-
    WITH latest AS (SELECT date(MAX(ordered_on), '-6 days', 'weekday 0') AS sunday FROM orders)
    SELECT date(ordered_on, '-6 days', 'weekday 1') AS week, ROUND(SUM(total), 2) AS revenue
    FROM orders
    WHERE status = 'completed'
      AND ordered_on BETWEEN (SELECT date(sunday, '-83 days') FROM latest) AND (SELECT sunday FROM latest)
    GROUP BY week
    ORDER BY week
  verified: true
  chart: {type: line, x: week, y: revenue}
  headline: "Revenue was {last(revenue):$,.2f} in the week of {last(week)}, against a {count()}-week average of {avg(revenue):$,.2f}."

- id: last_week_by_channel
  question: Show revenue by channel for the last full week on record
  sql: |-
    WITH latest AS (SELECT date(MAX(ordered_on), '-6 days', 'weekday 0') AS sunday FROM orders)
    SELECT channel, ROUND(SUM(total), 2) AS revenue
    FROM orders
    WHERE status = 'completed'
      AND ordered_on BETWEEN (SELECT date(sunday, '-6 days') FROM latest) AND (SELECT sunday FROM latest)
    GROUP BY channel
    ORDER BY revenue DESC
  verified: true
  chart: {type: pie, x: channel, y: revenue}
  headline: "The week's largest channel was {channel}, with {revenue:$,.2f}, {share(revenue)} of its revenue."

- id: last_week_by_category
  question: Show revenue by category for the last full week on record
  sql: |-
    WITH latest AS (SELECT date(MAX(ordered_on), '-6 days', 'weekday 0') AS sunday FROM orders)
    SELECT c.name AS category, ROUND(SUM(i.quantity * i.unit_price - i.discount), 2) AS revenue
    FROM order_items i
    JOIN orders o ON o.id = i.order_id
    JOIN products p ON p.id = i.product_id
    JOIN categories c ON c.id = p.category_id
    WHERE o.status = 'completed'
      AND o.ordered_on BETWEEN (SELECT date(sunday, '-6 days') FROM latest) AND (SELECT sunday FROM latest)
    GROUP BY c.id, c.name
    ORDER BY revenue DESC
  verified: true
  chart: {type: bar, x: category, y: revenue}
  headline: "{category} led the week with {revenue:$,.2f}, {share(revenue)} of its revenue."

- id: weekly_refunds
  question: Show refunds for the last 12 full weeks on record
  sql: |-
    WITH latest AS (SELECT date(MAX(ordered_on), '-6 days', 'weekday 0') AS sunday FROM orders)
    SELECT date(refunded_on, '-6 days', 'weekday 1') AS week, ROUND(SUM(amount), 2) AS refunded
    FROM refunds
    WHERE refunded_on BETWEEN (SELECT date(sunday, '-83 days') FROM latest) AND (SELECT sunday FROM latest)
    GROUP BY week
    ORDER BY week
  verified: true
  chart: {type: bar, x: week, y: refunded}
  headline: "Refunds came to {last(refunded):$,.2f} in the week of {last(week)}, against a {count()}-week average of {avg(refunded):$,.2f}."
