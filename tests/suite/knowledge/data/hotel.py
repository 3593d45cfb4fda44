"""Builds the database of an invented hotel group, with many kinds of mess: python3 hotel.py OUT.sqlite"""

import json
import sqlite3
import sys
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from random import Random

SCHEMA = """
CREATE TABLE hotels (id INTEGER PRIMARY KEY, name TEXT, city TEXT, region TEXT, rooms TEXT);
CREATE TABLE room_types (code TEXT PRIMARY KEY, label TEXT, rack_rate REAL);
CREATE TABLE staff (id INTEGER PRIMARY KEY, full_name TEXT, email TEXT, hotel_id INTEGER, dept TEXT,
  active TEXT, pay REAL, pay_basis TEXT, terminated TEXT);
CREATE TABLE postings (id INTEGER PRIMARY KEY, emp_id INTEGER, site_id INTEGER, starts TEXT, ends TEXT);
CREATE TABLE guests (id INTEGER PRIMARY KEY, name TEXT, email TEXT, state TEXT, nights_stayed INTEGER,
  points INTEGER, born TEXT, opt_in, prefs TEXT, merged_into INTEGER, is_test INTEGER);
CREATE TABLE tier_log (id INTEGER PRIMARY KEY, guest_id INTEGER, tier TEXT, changed_at TEXT);
CREATE TABLE bookings (id INTEGER PRIMARY KEY, conf TEXT, guest_id INTEGER, hotel_id INTEGER, room TEXT,
  arrive TEXT, nights INTEGER, nightly REAL, discount REAL, channel TEXT, st TEXT, made INTEGER);
CREATE TABLE ota_res (res_id INTEGER PRIMARY KEY, locator TEXT, cust INTEGER, prop INTEGER, checkin TEXT,
  los INTEGER, gross TEXT);
CREATE TABLE folios (id INTEGER PRIMARY KEY, booking_id INTEGER, billed REAL, closed TEXT);
CREATE TABLE folio_items (id INTEGER PRIMARY KEY, folio_id INTEGER, kind TEXT, amt INTEGER, deleted INTEGER);
CREATE TABLE card_txns (id INTEGER PRIMARY KEY, auth TEXT, folio_id INTEGER, psp TEXT, amt REAL, type TEXT,
  result TEXT, at TEXT, src_file TEXT);
CREATE TABLE point_moves (id INTEGER PRIMARY KEY, guest_id INTEGER, delta INTEGER, why TEXT, day TEXT);
CREATE TABLE work_orders (id INTEGER PRIMARY KEY, wo INTEGER, hotel_id INTEGER, stage TEXT, cost REAL, logged TEXT);
CREATE TABLE shuttle_trips (id INTEGER PRIMARY KEY, hotel_id INTEGER, driver INTEGER, dist REAL, dur INTEGER,
  tracker TEXT, day TEXT);
CREATE TABLE laundry (id INTEGER PRIMARY KEY, hotel_id INTEGER, weight REAL, day TEXT);
CREATE TABLE meter_reads (id INTEGER PRIMARY KEY, hotel_id INTEGER, day TEXT, kwh REAL, temp REAL);
CREATE TABLE reviews (id INTEGER PRIMARY KEY, booking_id INTEGER, site TEXT, rating INTEGER, posted TEXT);
CREATE TABLE spa_sales (id INTEGER PRIMARY KEY, guest_id INTEGER, treatment TEXT, price REAL, sold TEXT);
CREATE TABLE pos_tickets (id INTEGER PRIMARY KEY, customer_id INTEGER, item TEXT, total INTEGER, ts INTEGER);
CREATE TABLE daily_sales (hotel_id INTEGER, day TEXT, n INTEGER, PRIMARY KEY (hotel_id, day));
CREATE TABLE stock_counts (id INTEGER PRIMARY KEY, hotel_id INTEGER, item TEXT, on_hand INTEGER, counted TEXT);
CREATE TABLE supplier_bills (id INTEGER PRIMARY KEY, supplier TEXT, bill_no TEXT, amount TEXT, billed_on TEXT,
  entered_by INTEGER, entered_on TEXT);
"""
START, DAYS = date(2024, 1, 1), 900
random = Random(3)
pick, between = random.choice, random.randint
rows = {line.split()[2]: [] for line in SCHEMA.splitlines() if line.startswith("CREATE")}


def day(offset):
    return START + timedelta(days=offset)


def moment(offset):
    return datetime.combine(day(offset), time(8), UTC) + timedelta(seconds=between(0, 40_000))


def stamp(offset):
    return f"{moment(offset):%F %T}"


def add(table, *row):
    rows[table].append([len(rows[table]) + 1, *row])
    return len(rows[table])


def person():
    return " ".join("".join(pick("bdklmnrst") + pick("aeiou") for _ in range(3)).title() for _ in range(2))


for number in range(24):
    add("hotels", f"Hotel {person().split()[0]}", pick(["Leeds", "Austin", "Lyon", "Denver", "Porto"]),
        "US" if number % 3 == 0 else pick(["EU", "Europe", "EMEA"]), pick([f"{between(40, 300)}", "120 rooms"]))
RATES = {"STD": 110.0, "DLX": 165.0, "STE": 320.0, "FAM": 190.0}
rows["room_types"] = [[code, code.title() + " room", rate] for code, rate in RATES.items()]
for number in range(1, 181):
    name, home, hourly, gone = person(), between(1, 24), random.random() < 0.6, random.random() < 0.2
    add("staff", name, f"s{number}@example.com", home, pick(["Front Desk", "FO", "Housekeeping", "HSKP", "F&B"]),
        pick(["N", "no", "0"] if gone else ["Y", "yes", "1", "true"]),
        between(14, 30) if hourly else between(35, 90) * 1000, "H" if hourly else "A",
        str(day(between(0, DAYS))) if gone else "2999-01-01")
    since = between(0, 200)
    while (until := since + between(200, 900)) < DAYS:
        add("postings", number, home, str(day(since)), str(day(until)))
        since, home = until, between(1, 24)
    add("postings", number, home, str(day(since)), None)

STATES = """AL Alabama,AZ Arizona,CA California,CO Colorado,FL Florida,GA Georgia,IL Illinois,MA Massachusetts,\
MI Michigan,NC North Carolina,NJ New Jersey,NY New York,OH Ohio,OR Oregon,PA Pennsylvania,TX Texas,VA Virginia,\
WA Washington"""
for number in range(1, 2401):
    code, state = pick(STATES.split(",")).split(" ", 1)
    prefs = {"floor": pick(["high", "low"]), "diet" if number < 900 else "dietary": pick(["vegan", "halal", "none"])}
    add("guests", person(), f"g{number}@example.com", pick([code, code, state, code.lower(), state[:4] + "."]), 0, 0,
        "1900-01-01" if number % 9 == 0 else str(day(-between(7000, 25000))), pick([1, 0, "Y", "N", "true", None]),
        json.dumps(prefs), None, int(number % 60 == 0))
    for step, offset in enumerate(sorted(random.sample(range(DAYS), between(1, 3)))):
        add("tier_log", number, ["blue", "silver", "gold"][step], stamp(offset))
for original in random.sample(rows["guests"], 110):
    add("guests", original[1].upper(), original[2].upper() + " ", *original[3:9], original[0], 0)

sales = Counter()
for number in range(9000):
    offset, guest, hotel, room, nights = number // 10, between(1, 2400), between(1, 24), pick(list(RATES)), between(1, 6)
    nightly, cancelled = round(RATES[room] * random.uniform(0.8, 1.3), 2), random.random() < 0.12
    conf, channel = "".join(random.choices("ABCDEFGHJKLMNPQRSTUVWXYZ", k=6)), pick(["web", "phone", "ota"])
    booking = add("bookings", conf, guest, hotel, room, f"{day(offset):%d/%m/%Y}" if hotel % 3 else f"{day(offset):%m/%d/%Y}",
                  nights, nightly, pick([0, 5, 10, 15, 20]) / (100 if offset < 500 else 1), channel,
                  pick(["X", "CANC", "cancelled"] if cancelled else ["OK", "CO", "checked_out"]),
                  int(moment(offset - between(0, 40)).timestamp()))
    if channel == "ota":
        add("ota_res", conf, guest, hotel, f"{day(offset):%Y%m%d}", nights, f"USD {nights * nightly:,.2f}")
    sales[hotel, offset] += 1
    if cancelled:
        continue
    rows["guests"][guest - 1][4] += nights * (offset < 560)
    add("point_moves", guest, nights * 100, "earn", str(day(offset)))
    rows["guests"][guest - 1][5] += nights * 100 * (offset < 700)
    if random.random() < 0.1:
        add("point_moves", guest, 100, "redeem", str(day(offset)))
        rows["guests"][guest - 1][5] -= 100 * (offset < 700)
    items = [("room", round(nightly * 100) * nights, 0)]
    items += [(pick(["bar", "parking"]), between(500, 9000), int(random.random() < 0.2)) for _ in range(between(0, 3))]
    cents = sum(amount for _, amount, deleted in items if not deleted)
    folio = add("folios", booking, cents / 100, str(day(offset + nights)))
    for item in items:
        add("folio_items", folio, *item)
    psp = pick(["adyo", "payline"])
    for kind in ["SALE"] + ["RFND"] * (random.random() < 0.06):
        charge = [f"{between(10**8, 10**9)}", folio, psp, cents if psp == "adyo" else cents / 100, kind,
                  pick(["00", "00", "APPROVED", "05"]), stamp(offset + nights)]
        for load in range(1 + (610 < offset < 640)):
            add("card_txns", *charge, f"settle_{offset // 7}_{load}.csv")
    if random.random() < 0.3:
        site = pick(["own", "tripz"])
        add("reviews", booking, site, pick([3, 4, 4, 5, 5, 2, 1]) * (2 if site == "tripz" else 1), f"{day(offset + 9):%b %d, %Y}")
rows["daily_sales"] = [[hotel, str(day(offset)), count] for (hotel, offset), count in sales.items() if offset < 660]

for number in range(700):
    offset, hotel, cost = between(0, DAYS - 20), between(1, 24), between(40, 900)
    for step, stage in enumerate(["open", "assigned", "done"][: pick([1, 2, 3, 3, 3])]):
        add("work_orders", 7000 + number, hotel, stage, cost, stamp(offset + 3 * step))
for offset in range(DAYS):
    for _ in range(3):
        tracker, km = pick(["geo1", "fleetx"]), random.lognormvariate(2.8, 0.5)
        add("shuttle_trips", between(1, 24), between(1, 180), round(km / (1.609 if tracker == "geo1" else 1), 1),
            round(km * 2 * (60 if offset > 450 else 1)), tracker, str(day(offset)))
        hotel = between(1, 24)
        add("laundry", hotel, round(random.gauss(200, 30) * (2.205 if hotel % 3 == 1 else 1), 1), str(day(offset)))
        treatment, price = pick([("Massage", 90), ("Facial", 75), ("Sauna", 25), ("Manicure", 40)])
        if offset < 480:
            add("spa_sales", between(1, 2400), treatment, price, f"{day(offset):%d.%m.%y}")
        else:
            add("pos_tickets", between(1, 2400), treatment.upper(), price * 100, int(moment(offset).timestamp()))
    for hotel in range(1, 25, 4):
        read = [hotel, str(day(offset)), pick([round(random.gauss(900, 90), 1)] * 30 + [-999]),
                pick([round(random.gauss(12, 9), 1)] * 30 + [-273.15])]
        for _ in range(1 + (300 < offset < 330)):
            add("meter_reads", *read)
    if offset % 30 == 0:
        for hotel in range(1, 25):
            for item in ["towels", "soap", "sheets"]:
                add("stock_counts", hotel, item, between(50, 900), str(day(offset)))
    amount, supplier = between(100, 900_000) / 100, pick(["Linco Ltd", "LINCO", "Linco Limited", "Brightway", "Aqua Co."])
    text = pick([f"{amount:.2f}", f"${amount:,.2f}", f"{amount:,.2f}"] * 6 + [f"({amount:,.2f})"])
    for again in range(1 + (random.random() < 0.05)):
        add("supplier_bills", supplier, f"inv {4000 + offset} " if again else f"INV-{4000 + offset}", text, str(day(offset)),
            between(1, 180), str(day(offset + 2 + 9 * again)))

with sqlite3.connect(sys.argv[1]) as database:
    database.executescript(SCHEMA)
    for table, held in rows.items():
        database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(held[0]))})", held)
