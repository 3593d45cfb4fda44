- name: orders
  description: One row an order, cancelled ones included.
  columns:
    total: The value of the goods after discounts, without shipping.
    cancel_reason: NULL unless the order was cancelled.
- name: order_items
  description: One row for each product in an order.
  columns:
    unit_price: The price on the day of the order.
    discount: Dollars off the whole line.
- name: products
  columns:
    price: Today's list price.
    cost: What one unit costs the shop.
    discontinued_on: NULL while the product is on sale.
- name: refunds
  description: Money returned for one whole order line.
- name: reviews
  columns:
    rating: From 1 (worst) to 5.
