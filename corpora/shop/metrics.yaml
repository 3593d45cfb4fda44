- id: revenue
  aliases: [sales, turnover, spend]
  description: After discounts, before refunds, without shipping.
  table: orders
  value: SUM(total)
  where: status = 'completed'
  time: ordered_on
  unit: $

- id: product_revenue
  label: Revenue
  description: The same revenue, for splitting by product or category.
  table: order_items
  value: SUM(quantity * unit_price - discount)
  where: orders.status = 'completed'
  time: orders.ordered_on
  unit: $

- {id: orders, table: orders, value: COUNT(*), where: "status = 'completed'", time: ordered_on}
- {id: orders_placed, table: orders, value: COUNT(*), time: ordered_on}
- {id: cancelled_orders, formula: orders_placed, where: "status = 'cancelled'", fill: 0}
- {id: buyers, table: orders, value: COUNT(DISTINCT customer_id), where: "status = 'completed'", time: ordered_on}
- {id: new_customers, aliases: [sign-ups], table: customers, value: COUNT(*), time: signed_up_on}
- {id: units_sold, table: order_items, value: SUM(quantity), where: "orders.status = 'completed'", time: orders.ordered_on}
- {id: refunded, label: Refunds, table: refunds, value: SUM(amount), time: refunded_on, fill: 0, unit: $}

- id: cost_of_goods
  table: order_items
  value: SUM(quantity * products.cost)
  where: orders.status = 'completed'
  time: orders.ordered_on
  unit: $

- {id: net_revenue, aliases: [net sales], formula: revenue - refunded, unit: $}
- {id: average_order_value, aliases: [AOV, basket size], formula: revenue / orders, unit: $}
- {id: gross_margin, aliases: [margin], formula: 100 * (product_revenue - cost_of_goods) / product_revenue, unit: "%"}
- {id: cancellation_rate, formula: 100 * cancelled_orders / orders_placed, unit: "%"}
- {id: running_revenue, label: Revenue so far in the year, formula: revenue, cumulative: year to date, unit: $}

- {id: country, dimension: countries.name}
- {id: region, dimension: countries.region}
- {id: customer, dimension: customers.name, key: customers.id}
- {id: product, dimension: products.name}
- {id: category, dimension: categories.name}
- {id: with_coupon, segment: orders.coupon_code IS NOT NULL}
