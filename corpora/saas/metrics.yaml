- id: revenue
  aliases: [sales]
  description: Paid invoices in US dollars, without internal accounts.
  table: marts.fct_invoices
  value: SUM(amount_usd)
  where: status = 'paid'
  time: issued_at
  unit: $
- {id: paying_customers, table: marts.fct_invoices, value: COUNT(DISTINCT account_id), where: "status = 'paid'", time: issued_at}
- {id: revenue_per_customer, aliases: [ARPA], formula: revenue / paying_customers, unit: $}
- {id: revenue_to_date, formula: revenue, cumulative: year to date, unit: $}
- {id: mrr, label: MRR, table: marts.fct_mrr_monthly, value: SUM(mrr_usd), time: month, grain: month, balance: last, unit: $}
- {id: signups, aliases: [new accounts], table: accounts, value: COUNT(*), where: NOT is_internal, time: created_at}
- {id: active_accounts, table: events, value: COUNT(DISTINCT account_id), where: NOT accounts.is_internal, time: occurred_at}
- id: churned_subscriptions
  aliases: [cancellations]
  table: subscriptions
  value: COUNT(*)
  where: ended_at IS NOT NULL AND NOT accounts.is_internal
  time: ended_at
- {id: tickets, table: tickets, value: COUNT(*), where: NOT accounts.is_internal, time: created_at}
- {id: csat, label: Satisfaction, table: tickets, value: AVG(csat), where: NOT accounts.is_internal, time: created_at}

- {id: account, dimension: accounts.name, key: accounts.id}
- {id: country, dimension: accounts.country}
- {id: segment, dimension: accounts.segment}
- {id: channel, dimension: accounts.signup_channel}
