"""Builds the database of an invented wholesaler, with many kinds of mess: python3 wholesale.py OUT.sqlite"""

import sqlite3
import sys
import uuid
from datetime import date, datetime, timedelta
from random import Random

TABLES = {
    "Warehouse": "WarehouseID integer primary key, Currency text",
    "Product": "ProductID integer primary key, SKU text, ListPrice real",
    "PriceHist": "Id integer primary key, ProductID integer, Price real, FromDate text",
    "Cust": "CustID integer primary key, OrderCnt integer, Region text, RegionV2 text",
    "Ord": "OrdID integer primary key, OrdNo text, CustID integer, Placed text, Status integer, Total real",
    "OrdLine": "Id integer primary key, OrdID integer, Sku text, Qty integer, UnitPrice real",
    "Ord_2023": "OrdID integer primary key, OrdNo text, CustID integer, Placed text, Status text, Total real",
    "Shipment": "Id integer primary key, OrderRef text, Shipped text, Transit text",
    "Returns": "Id integer primary key, OrdLineId integer, Credit real, At text",
    "Clicks": "Id integer primary key, Uid text, CustID integer, At text, Received text",
    "Contract": "Id integer primary key, CustID integer, Fee real, IsCurrent integer, AsOf text",
    "Payout": "Id integer primary key, WarehouseID integer, Amount real, PaidOn text",
    "Wallet": "Id integer primary key, CustID integer, Amount real, At text",
    "AdSpend": "Id integer primary key, Month text, Spend integer",
}
DAYS = 900
random = Random(9)
pick, between = random.choice, random.randint
rows = {table: [] for table in TABLES}


def add(table, *row):
    rows[table].append([len(rows[table]) + 1, *row])
    return len(rows[table])


def day(offset):
    return str(date(2024, 1, 1) + timedelta(offset))


def moment(offset):
    return datetime.fromisoformat(day(offset)) + timedelta(seconds=between(30_000, 60_000))


def some_days():
    return [day(offset) for offset in sorted(random.sample(range(DAYS), between(1, 4)))]


for currency in ["USD", "JPY", "EUR"] * 2:
    add("Warehouse", currency)
for number in range(300):
    price = round(random.lognormvariate(3.3, 0.7), 2)
    product = add("Product", f"AB-{number:04}", price)
    for since in some_days():
        add("PriceHist", product, round(price * random.uniform(0.8, 1.2), 2), since)
for number in range(2000):
    region = pick("NSEW")
    customer = add("Cust", 0, region if number < 900 else None, region if number >= 900 else None)
    changes = some_days() if number < 500 else []
    for since in changes:
        add("Contract", customer, between(80, 400), int(since == changes[-1]), since)

for number in range(-1500, 9000):
    offset, customer, status = number // 10, pick(rows["Cust"]), pick([1, 2, 3, 3, 3, 3, 9])
    lines = [(pick(rows["Product"]), between(1, 4)) for _ in range(between(1, 4))]
    total, placed = round(sum(product[2] * units for product, units in lines), 2), moment(offset)
    if number < 300:
        add("Ord_2023", str(101_500 + number), customer[0], f"{placed:%m/%d/%y %I:%M %p}", pick("CS"), total)
    if number < 0:
        continue
    order = add("Ord", str(101_500 + number), customer[0], str(placed), status, total * (100 if offset > 700 else 1))
    customer[1] += random.random() < 0.7
    for (_, sku, price), units in lines:
        line = add("OrdLine", order, pick([sku, sku, sku, sku.lower(), sku.replace("-", "")]), units, price)
        if random.random() < 0.05:
            add("Returns", line, round(units * price, 2) * (-1 if offset < 400 else 1), day(offset + 9))
    if status == 3:
        hours = between(10, 90)
        transit = pick([f"{hours}", f"{hours // 24}d {hours % 24}h", f"{hours}:00"])
        add("Shipment", f"SO-{101_500 + number}", day(offset + 1), transit)

for offset in range(DAYS):
    for _ in range(6):
        visitor = pick([between(1, 2000)] * 4 + [999_999])
        click = [str(uuid.UUID(int=random.getrandbits(128))), visitor, str(moment(offset))]
        for again in range(1 + (random.random() < 0.04)):
            add("Clicks", *click, str(moment(offset + again)))
    warehouse, currency = pick(rows["Warehouse"])
    add("Payout", warehouse, between(200, 3000) * (150 if currency == "JPY" else 1), day(offset))
    for _ in range(2):
        customer, amount, paid = between(1, 2000), between(500, 20_000) / 100, moment(offset)
        for again in range(1 + (random.random() < 0.06)):
            add("Wallet", customer, amount, str(paid + again * timedelta(seconds=between(1, 20))))
for month in range(30):
    add("AdSpend", f"{2024 + month // 12}{month % 12 + 1:02}", between(1000, 9000))

with sqlite3.connect(sys.argv[1]) as database:
    for table, held in rows.items():
        database.execute(f"CREATE TABLE {table} ({TABLES[table]})")
        database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(held[0]))})", held)
