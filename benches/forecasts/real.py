"""Prints the series of one set, `built` or `unseen`, from ../shared as JSON lines, each cut at three ends."""

import csv
import json
import lzma
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
AHEAD = {"day": 14, "week": 8, "month": 6, "year": 3}
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
ALL = "day week month"


def yearly(table: str, column: str) -> str:
    figure = f"""replace(replace("{column}", ',', ''), '$', '')"""
    return f"SELECT Year || '-01-01', {figure} FROM {table} WHERE Year GLOB '[12][0-9][0-9][0-9]'"


def rain(town: str) -> str:
    table = f"monthly_precipitations_{town} WHERE Year BETWEEN '2000' AND '2024'"
    parts = (f"SELECT Year || '-{number:02}-01', {name} FROM {table}" for number, name in enumerate(MONTHS, 1))
    return " UNION ALL ".join(parts)


# Each is a database, the periods to add up by, and a query for dates and amounts.
SETS = {
    "built": [
        ("chinook", "week month", "SELECT InvoiceDate, Total FROM invoices"),
        ("Pagila", "day", "SELECT rental_date, 1 FROM rental WHERE rental_date < '2005-09'"),
        ("education_business", ALL, "SELECT occurred_at, 1 FROM web_events"),
        ("bank_sales_trading", "day", "SELECT txn_date, txn_amount FROM customer_transactions"),
        ("city_legislation", ALL, "SELECT insert_date, 1 FROM cities"),
        ("f1", "year", "SELECT year || '-01-01', 1 FROM races"),
        ("wildfire", "year", yearly("nifc_wildfires", "Fires")),
        ("wildfire", "year", yearly("nifc_suppression_costs", "Forest Service")),
        ("legal", "year", yearly("number_of_reports_by_type", "Other")),
        ("environment", "month", rain("amherst")),
        ("saas", ALL, "SELECT created_at, 1 FROM accounts"),
        ("saas", ALL, "SELECT created_at, 1 FROM tickets"),
    ],
    "unseen": [
        ("northwind", ALL, "SELECT orderdate, 1 FROM orders"),
        ("northwind", ALL, "SELECT orderdate, freight FROM orders"),
        ("education_business", ALL, "SELECT occurred_at, 1 FROM web_orders"),
        ("education_business", ALL, "SELECT occurred_at, total_amt_usd FROM web_orders"),
        ("bank_sales_trading", "day week", "SELECT event_time, 1 FROM shopping_cart_events"),
        ("bank_sales_trading", ALL, "SELECT txn_time, quantity FROM bitcoin_transactions"),
        ("imdb_movies", ALL, "SELECT date_published, 1 FROM movies"),
        ("oracle_sql", "month", "SELECT mth, qty FROM monthly_sales"),
        ("wildfire", "year", yearly("nifc_wildfires", "Acres")),
        ("wildfire", "year", yearly("nifc_suppression_costs", "DOI Agencies")),
        ("wildfire", "year", yearly("nifc_suppression_costs", "Total")),
        ("legal", "year", yearly("number_of_reports_by_type", "Fraud")),
        ("legal", "year", yearly("number_of_reports_by_type", "Identity Theft")),
        ("legal", "year", yearly("report_count", "# of Reports")),
        ("environment", "month", rain("boston")),
        ("environment", "month", rain("chatham")),
        ("saas", ALL, "SELECT issued_at, amount_cents FROM invoices"),
        ("saas", ALL, "SELECT occurred_at, 1 FROM events"),
        ("saas", ALL, "SELECT created_at, 1 FROM users"),
    ],
}


def saas() -> sqlite3.Connection:
    """Loads the tables of the PostgreSQL script into SQLite."""
    script = subprocess.check_output([sys.executable, DATA / "saas" / "make.py"], text=True)
    database = sqlite3.connect(":memory:")
    for block in script.split("\ncopy ")[1:]:
        name, lines = block.split()[0], block.split("\n\\.")[0].splitlines()[1:]
        database.execute(next(line for line in script.splitlines() if line.startswith(f"create table {name}(")))
        rows = list(csv.reader(lines))
        database.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(rows[0]))})", rows)
    return database


def connect(name: str, folder: str) -> sqlite3.Connection:
    if name == "saas":
        return saas()
    path = Path(folder) / name
    path.write_bytes(lzma.decompress((DATA / "real" / "db" / f"{name}.sqlite.xz").read_bytes()))
    return sqlite3.connect(path)


def start_of(day: date, grain: str) -> date:
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": date(day.year, 1, 1)}
    return starts.get(grain, day)


def cases(name: str, grain: str, rows: list[tuple[date, float]]) -> Iterator[dict[str, object]]:
    first, last = min(rows)[0], max(rows)[0]
    sums = {start_of(first + timedelta(days), grain): 0.0 for days in range((last - first).days + 1)}
    for day, amount in rows:
        sums[start_of(day, grain)] += amount
    # The periods at both ends may be partial.
    periods = list(sums.items()) if grain == "year" else list(sums.items())[1:-1]
    ahead = AHEAD[grain]
    for end in range(len(periods), max(len(periods) - 3 * ahead, ahead + 7), -ahead):
        values = [value for _, value in periods[:end]]
        history = values[:-ahead]
        source = "The software company" if name == "saas" else "Public data"
        has_trend = abs(statistics.correlation(range(len(history)), history)) > 0.7
        groups = [source, f"{source}, with a trend"] if has_trend else [source]
        start = f"{periods[0][0]}T00:00:00"
        yield {"groups": groups, "grain": grain, "start": start, "values": values, "ahead": ahead}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        databases = {name: connect(name, folder) for name in {name for name, _, _ in SETS[sys.argv[1]]}}
        for name, grains, sql in SETS[sys.argv[1]]:
            found = databases[name].execute(f"WITH t(d, n) AS ({sql}) SELECT d, CAST(n AS REAL) FROM t")
            rows = [(date.fromisoformat(day[:10]), amount or 0.0) for day, amount in found]
            for grain in grains.split():
                for case in cases(name, grain, rows):
                    print(json.dumps(case))


if __name__ == "__main__":
    main()
