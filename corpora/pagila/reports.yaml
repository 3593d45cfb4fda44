- id: quarterly
  title: Quarterly review
  sections: [revenue_by_quarter, revenue_by_month, revenue_by_store, top_films, rentals_by_rating, open_rentals]
