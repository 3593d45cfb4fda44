- id: weekly
  title: Weekly review
  sections: [weekly_revenue, last_week_by_channel, last_week_by_category, weekly_refunds]
- id: customers
  title: Customer review
  sections: [new_customers, revenue_by_country, top_customers, repeat_rate]
