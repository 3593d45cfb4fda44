- id: revenue
  term: revenue
  aliases: [sales, turnover, spend]
  definition: The sum of orders.total over completed orders, by order date. After discounts, before refunds, without shipping.
- id: net_revenue
  term: net revenue
  aliases: [net sales, revenue after refunds]
  definition: Revenue less refunds.amount. A refund counts on the day it was paid (refunded_on).
- id: average_order_value
  term: average order value
  aliases: [AOV, basket size]
  definition: Revenue divided by the number of completed orders.
- id: gross_margin
  term: gross margin
  aliases: [margin]
  definition: Revenue less the cost of the goods sold (quantity times products.cost), as a share of revenue.
- id: refund_rate
  term: refund rate
  aliases: [return rate]
  definition: The share of the lines of completed orders that have a refund.
- id: cancellation_rate
  term: cancellation rate
  definition: Cancelled orders as a share of all orders placed.
- id: repeat_customer
  term: repeat customer
  aliases: [returning customer]
  definition: A customer with two or more completed orders.
- id: new_customer
  term: new customer
  aliases: [sign-up]
  definition: A customer counted by signed_up_on, whether or not they have ordered.
