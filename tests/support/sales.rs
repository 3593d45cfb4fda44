//! The small database that the chat and HTTP tests serve. Its total is 48,213.

use toml::Table;

pub const DATABASE: &str = "
    CREATE TABLE sales (city TEXT, amount INTEGER);
    INSERT INTO sales VALUES ('São Paulo', 30000), ('Oslo', 12000), ('Lima', 6213);";
pub const EXAMPLES: &str = "
- {id: total, question: 'What is the total?', sql: SELECT sum(amount) AS total FROM sales, verified: true}
- id: cities
  question: Show the cities
  sql: SELECT city, amount FROM sales ORDER BY 2 DESC
  verified: true
  chart: {type: bar, x: city, y: amount}
";
pub const BY_CITY: &str = "SELECT city, amount FROM sales ORDER BY amount DESC";

/// Time limits that a loaded machine does not reach, unless `settings` has its own.
pub fn patient(settings: &str) -> String {
    let mut all: Table = settings.parse().unwrap();
    for (table, key) in [
        ("limits", "query_seconds"),
        ("model", "stall_seconds"),
        ("knowledge", "wait_seconds"),
        ("audit", "budget_seconds"),
        ("charts", "timeout_seconds"),
    ] {
        let table = all.entry(table).or_insert(Table::new().into());
        table.as_table_mut().unwrap().entry(key).or_insert(110.into());
    }
    all.to_string()
}
