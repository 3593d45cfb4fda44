"""A freight forwarder: shipments, with text codes as keys and money in cents."""

from datetime import date
from random import Random

from model import Company, Measure, Row, Table, Value
from sampling import Pool, Shares, firm, pick, standout, start_date, token

DEPOTS = {
    "North": ("Hamburg", "Bremen", "Malmo", "Aarhus", "Oslo", "Gdansk"),
    "West": ("Rotterdam", "Antwerp", "Lille", "Cologne", "Paris", "Nantes"),
    "Central": ("Frankfurt", "Munich", "Leipzig", "Zurich", "Linz", "Prague"),
    "South": ("Milan", "Lyon", "Barcelona", "Madrid", "Porto", "Bologna"),
    "East": ("Warsaw", "Poznan", "Brno", "Budapest", "Zagreb", "Riga"),
}
# Code, name, fleet type, weight.
CARRIERS = (
    ("ARW", "Arrowline", "own_fleet", 21), ("BLT", "Baltic Haul", "contracted", 17),
    ("CRS", "Crossway", "contracted", 16), ("DVR", "Dovetail Road", "own_fleet", 14),
    ("EVG", "Everglen Cargo", "spot_market", 13), ("FXT", "Foxtrail", "spot_market", 10),
    ("GLD", "Goldspan", "contracted", 9),
)  # fmt: skip
SECTORS = ("Automotive", "Food and drink", "Pharma", "Machinery", "Consumer goods", "Chemicals", "Textiles")
WEIGHT: dict[Value, float] = {"parcel": 45, "pallet": 130, "crate": 260, "drum": 110}
TARIFF: dict[Value, float] = {"economy": 0.7, "standard": 1.0, "next_day": 1.5, "timed": 1.3}
LATE_RISK: dict[Value, float] = {"domestic": 0.07, "intra_eu": 0.11, "customs": 0.2}

SHIPMENTS = Table(
    "shipments",
    "shipment_id INTEGER, tracking_no TEXT, ship_date DATE, shipper_id INTEGER, depot_id INTEGER,"
    "carrier_code TEXT, service_level TEXT, package_type TEXT, route_type TEXT, incoterm TEXT,"
    "dest_zone INTEGER, is_insured BOOLEAN, booking_feed TEXT, weight_kg REAL, charge_cents INTEGER,"
    "is_late BOOLEAN, customer_po TEXT",
    refs={"shipper_id": "shippers", "depot_id": "depots", "carrier_code": "carriers"},
)
DIMENSIONS = (
    "depot_id", "carrier_code", "service_level", "package_type", "route_type", "incoterm", "dest_zone",
    "is_insured", "booking_feed", "shippers.sector_id", "shippers.contract_type", "shippers.terms_days",
    "depots.region_id", "depots.is_automated", "carriers.fleet_type", "sectors.is_regulated",
)  # fmt: skip
MEASURES = (
    Measure("count", ("the number of shipments", "the shipment count"), "SELECT COUNT(*) FROM shipments"),
    Measure(
        "sum", ("freight revenue", "the total we charged for shipments"),
        "SELECT SUM(shipments.charge_cents) / 100.0 FROM shipments", "charge_cents",
    ),
    Measure(
        "sum", ("total weight shipped", "the total weight of our shipments"),
        "SELECT SUM(shipments.weight_kg) FROM shipments", "weight_kg",
    ),
    Measure(
        "distinct", ("the number of shippers who sent something", "the number of shippers with a shipment"),
        "SELECT COUNT(DISTINCT shipments.shipper_id) FROM shipments", "shipper_id",
    ),
    Measure(
        "average", ("the average charge per shipment", "revenue per shipment"),
        "SELECT AVG(shipments.charge_cents) / 100.0 FROM shipments", "charge_cents",
    ),
    Measure(
        "rate", ("the late shipment rate", "the percentage of shipments that were late"),
        "SELECT 100.0 * SUM(shipments.is_late) / COUNT(*) FROM shipments", "is_late",
    ),
)  # fmt: skip


def lookups(rng: Random) -> list[Table]:
    shippers: list[Row] = [
        {
            "shipper_id": i,
            "name": firm(rng, i),
            "vat_number": f"EU{rng.getrandbits(30):010}",
            "sector_id": rng.choices(range(1, 8), (20, 19, 13, 15, 17, 9, 7))[0],
            "contract_type": pick(rng, {"annual": 38, "pay_as_you_go": 30, "framework": 23, None: 9}),
            "terms_days": pick(rng, {14: 22, 30: 42, 45: 17, 60: 19}),
            "onboarded_on": start_date(rng),
        }
        for i in range(1, 3501)
    ]
    cities = [(city, region) for region, names in enumerate(DEPOTS.values(), 1) for city in names]
    depots: list[Row] = [
        {"depot_id": i, "name": city, "region_id": region, "is_automated": int(rng.random() < 0.3)}
        for i, (city, region) in enumerate(cities, 1)
    ]
    sectors: list[Row] = [
        {"sector_id": i, "name": name, "is_regulated": int(name in ("Pharma", "Chemicals"))}
        for i, name in enumerate(SECTORS, 1)
    ]
    return [
        Table(
            "regions", "region_id INTEGER, name TEXT",
            [{"region_id": i, "name": name} for i, name in enumerate(DEPOTS, 1)],
        ),
        Table("sectors", "sector_id INTEGER, name TEXT, is_regulated BOOLEAN", sectors),
        Table(
            "carriers", "carrier_code TEXT, name TEXT, fleet_type TEXT",
            [{"carrier_code": c[0], "name": c[1], "fleet_type": c[2]} for c in CARRIERS],
        ),
        Table(
            "depots", "depot_id INTEGER, name TEXT, region_id INTEGER, is_automated BOOLEAN",
            depots, {"region_id": "regions"},
        ),
        Table(
            "shippers",
            "shipper_id INTEGER, name TEXT, vat_number TEXT, sector_id INTEGER, contract_type TEXT,"
            "terms_days INTEGER, onboarded_on DATE",
            shippers, {"sector_id": "sectors"},
        ),
    ]  # fmt: skip


def build(rng: Random) -> Company:
    tables = {table.name: table for table in lookups(rng)}
    shippers = Pool(rng, tables["shippers"].rows, ("sector_id", "contract_type"), 0.9, "onboarded_on")
    depots = Pool(rng, tables["depots"].rows, ("depot_id", "region_id"), 0.6)
    shares = {
        "carrier_code": Shares(rng, {carrier[0]: carrier[3] for carrier in CARRIERS}),
        "service_level": Shares(rng, {"economy": 27, "standard": 40, "next_day": 21, "timed": 12}),
        "package_type": Shares(rng, {"parcel": 33, "pallet": 38, "crate": 18, "drum": 11}),
        "route_type": Shares(rng, {"domestic": 46, "intra_eu": 34, "customs": 20}),
        "incoterm": Shares(rng, {"DAP": 42, "EXW": 24, "DDP": 20, "FCA": 14}),
        "dest_zone": Shares(rng, {zone: 12 - zone for zone in range(1, 10)}),
        "is_insured": Shares(rng, {0: 72, 1: 28}),
        "booking_feed": Shares(rng, {"portal": 36, "edi": 28, "api": 22, "broker_upload": 14}),
    }
    large, large_value = standout(rng, shares, ("carrier_code", "incoterm", "booking_feed"))
    risky, risky_value = standout(rng, shares, ("carrier_code", "service_level", "package_type"))

    def draw(day: date, count: int) -> list[Row]:
        columns = zip(*(share.draw(day, count) for share in shares.values()), strict=True)
        parts = zip(columns, shippers.draw(day, count), depots.draw(day, count), strict=True)
        text = day.isoformat()
        rows: list[Row] = []
        for values, shipper, depot in parts:
            row: Row = dict(zip(shares, values, strict=True))
            if row["route_type"] == "domestic" and rng.random() < 0.5:
                row["incoterm"] = None
            if row["package_type"] == "crate" and rng.random() < 0.4:
                row["is_insured"] = 1
            weight = WEIGHT[row["package_type"]] * rng.lognormvariate(0, 0.45)
            charge = (3500 + 48 * weight) * TARIFF[row["service_level"]] * rng.uniform(0.85, 1.15)
            risk = LATE_RISK[row["route_type"]] * (0.8 if depot["is_automated"] else 1.1)
            charge *= 2.0 if row[large] == large_value else 1.0
            risk += 0.32 if row[risky] == risky_value else 0.0
            row.update(
                tracking_no=token(rng).upper(),
                ship_date=text,
                shipper_id=shipper["shipper_id"],
                depot_id=depot["depot_id"],
                weight_kg=round(weight, 2),
                charge_cents=round(charge),
                is_late=int(rng.random() < risk),
                customer_po=f"PO-{rng.getrandbits(24)}" if rng.random() < 0.8 else None,
            )
            rows.append(row)
        return rows

    weekdays = (1.22, 1.25, 1.2, 1.18, 1.15, 0.62, 0.38)
    return Company(SHIPMENTS, tables, True, "ship_date", "booking_feed", DIMENSIONS, MEASURES, weekdays, draw)
