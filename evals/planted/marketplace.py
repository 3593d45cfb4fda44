"""An online marketplace: orders, with declared foreign keys."""

from datetime import date
from random import Random

from model import Company, Measure, Row, Table, Value, number
from sampling import Pool, Shares, firm, moments, pick, standout, start_date, token

# Name, region, weight.
COUNTRIES = (
    ("United States", "Americas", 24), ("Canada", "Americas", 7), ("Mexico", "Americas", 4),
    ("United Kingdom", "Northern Europe", 15), ("Sweden", "Northern Europe", 4),
    ("Ireland", "Northern Europe", 3), ("Germany", "Western Europe", 14), ("France", "Western Europe", 9),
    ("Netherlands", "Western Europe", 4), ("Australia", "Asia Pacific", 8), ("Japan", "Asia Pacific", 5),
    ("Singapore", "Asia Pacific", 3),
)  # fmt: skip
# Name, department, typical price.
CATEGORIES = (
    ("Audio", "Electronics", 85), ("Cameras", "Electronics", 110), ("Gaming", "Electronics", 75),
    ("Shoes", "Fashion", 50), ("Outerwear", "Fashion", 60), ("Knitwear", "Fashion", 38),
    ("Bags", "Fashion", 45), ("Kitchen", "Home", 36), ("Lighting", "Home", 44), ("Bedding", "Home", 48),
    ("Garden", "Home", 32), ("Books", "Leisure", 17), ("Toys", "Leisure", 24), ("Fitness", "Leisure", 34),
    ("Skincare", "Beauty", 22), ("Fragrance", "Beauty", 35),
)  # fmt: skip
CHANNELS = ("Direct", "Organic search", "Paid search", "Paid social", "Email", "Affiliate")
RETURN_RISK: dict[Value, float] = {"pay_later": 1.4, "voucher": 0.5}
BASKET: dict[Value, float] = {"express": 1.3, "locker": 0.8}

ORDERS = Table(
    "orders",
    "id INTEGER, order_ref TEXT, ordered_at TIMESTAMP, customer_id INTEGER, product_id INTEGER,"
    "channel_id INTEGER, device TEXT, browser TEXT, payment_method TEXT, delivery_option TEXT,"
    "is_gift BOOLEAN, source_system TEXT, status TEXT, total_amount REAL, cart_token TEXT",
    refs={"customer_id": "customers", "product_id": "products", "channel_id": "channels"},
)
DIMENSIONS = (
    "channel_id", "device", "browser", "payment_method", "delivery_option", "is_gift", "source_system",
    "customers.loyalty_tier", "customers.age_band", "customers.is_business", "customers.country_id",
    "countries.region", "products.category_id", "products.item_condition", "categories.department",
    "sellers.fulfilment", "sellers.seller_level",
)  # fmt: skip
MEASURES = (
    Measure("count", ("the number of orders", "order volume"), "SELECT COUNT(*) FROM orders"),
    Measure(
        "sum", ("total order value", "the total value of all orders placed"),
        "SELECT SUM(orders.total_amount) FROM orders", "total_amount",
    ),
    Measure(
        "sum", ("revenue from completed orders", "the total value of completed orders"),
        "SELECT SUM(orders.total_amount) FROM orders WHERE orders.status = 'completed'",
        "total_amount", only={"status": "completed"},
    ),
    Measure(
        "distinct", ("the number of customers who placed an order", "the number of unique buyers"),
        "SELECT COUNT(DISTINCT orders.customer_id) FROM orders", "customer_id",
    ),
    Measure(
        "average", ("average order value", "the average amount per order"),
        "SELECT AVG(orders.total_amount) FROM orders", "total_amount",
    ),
    Measure(
        "rate", ("the return rate on orders", "the share of orders that were returned"),
        "SELECT AVG(CASE WHEN orders.status = 'returned' THEN 1.0 ELSE 0.0 END) FROM orders",
        "status", hit="returned", miss="completed",
    ),
)  # fmt: skip


def lookups(rng: Random) -> list[Table]:
    home = {i: country[2] for i, country in enumerate(COUNTRIES, 1)}
    customers: list[Row] = [
        {
            "id": i,
            "email": f"{token(rng)}@example.com",
            "country_id": pick(rng, home),
            "loyalty_tier": pick(rng, {"basic": 45, "silver": 27, "gold": 18, "platinum": 10}),
            "age_band": pick(rng, {"18-24": 15, "25-34": 28, "35-49": 27, "50+": 18, None: 12}),
            "is_business": int(rng.random() < 0.17),
            "signed_up_on": start_date(rng),
        }
        for i in range(1, 6001)
    ]
    sellers: list[Row] = [
        {
            "id": i,
            "name": firm(rng, i),
            "fulfilment": pick(rng, {"warehouse": 45, "seller_shipped": 33, "dropship": 22}),
            "seller_level": pick(rng, {1: 25, 2: 32, 3: 26, 4: 17}),
        }
        for i in range(1, 181)
    ]
    products: list[Row] = []
    for i in range(1, 901):
        category = rng.randrange(len(CATEGORIES))
        products.append({
            "id": i,
            "sku": token(rng).upper(),
            "category_id": category + 1,
            "seller_id": rng.randint(1, len(sellers)),
            "item_condition": pick(rng, {"new": 62, "refurbished": 20, "used": 18}),
            "price": CATEGORIES[category][2] * rng.lognormvariate(0, 0.25),  # not stored
        })  # fmt: skip
    return [
        Table(
            "countries", "id INTEGER, name TEXT, region TEXT",
            [{"id": i, "name": c[0], "region": c[1]} for i, c in enumerate(COUNTRIES, 1)],
        ),
        Table(
            "categories", "id INTEGER, name TEXT, department TEXT",
            [{"id": i, "name": c[0], "department": c[1]} for i, c in enumerate(CATEGORIES, 1)],
        ),
        Table("channels", "id INTEGER, name TEXT", [{"id": i, "name": c} for i, c in enumerate(CHANNELS, 1)]),
        Table("sellers", "id INTEGER, name TEXT, fulfilment TEXT, seller_level INTEGER", sellers),
        Table(
            "customers",
            "id INTEGER, email TEXT, country_id INTEGER, loyalty_tier TEXT, age_band TEXT,"
            "is_business BOOLEAN, signed_up_on DATE",
            customers, {"country_id": "countries"},
        ),
        Table(
            "products", "id INTEGER, sku TEXT, category_id INTEGER, seller_id INTEGER, item_condition TEXT",
            products, {"category_id": "categories", "seller_id": "sellers"},
        ),
    ]  # fmt: skip


def build(rng: Random) -> Company:
    tables = {table.name: table for table in lookups(rng)}
    customers = Pool(rng, tables["customers"].rows, ("country_id", "loyalty_tier"), 0.9, "signed_up_on")
    products = Pool(rng, tables["products"].rows, ("category_id", "item_condition"), 0.7)
    shares = {
        "channel_id": Shares(rng, {1: 24, 2: 22, 3: 19, 4: 15, 5: 12, 6: 8}),
        "device": Shares(rng, {"desktop": 34, "iphone": 30, "android": 25, "tablet": 11}),
        "browser": Shares(rng, {"Chrome": 50, "Safari": 12, "Firefox": 15, "Edge": 15, None: 8}),
        "payment_method": Shares(rng, {"card": 40, "wallet": 24, "pay_later": 20, "bank": 10, "voucher": 6}),
        "delivery_option": Shares(rng, {"standard": 46, "express": 22, "locker": 20, "collect": 12}),
        "is_gift": Shares(rng, {0: 86, 1: 14}),
        "source_system": Shares(rng, {"storefront": 48, "checkout_v2": 30, "partner_api": 22}),
    }
    large, large_value = standout(rng, shares, ("channel_id", "device", "payment_method"))
    risky, risky_value = standout(rng, shares, ("channel_id", "device", "payment_method", "delivery_option"))

    def draw(day: date, count: int) -> list[Row]:
        columns = zip(*(share.draw(day, count) for share in shares.values()), strict=True)
        parts = (columns, moments(rng, day, count), customers.draw(day, count), products.draw(day, count))
        rows: list[Row] = []
        for values, moment, customer, product in zip(*parts, strict=True):
            row: Row = dict(zip(shares, values, strict=True))
            if row["device"] == "iphone" and rng.random() < 0.65:
                row["browser"] = "Safari"
            amount = number(product["price"]) * BASKET.get(row["delivery_option"], 1.0)
            amount *= (1.4 if customer["is_business"] else 1.0) * rng.lognormvariate(0, 0.25)
            amount *= 2.0 if row[large] == large_value else 1.0
            risk = (0.38 if row[risky] == risky_value else 0.1) * RETURN_RISK.get(row["payment_method"], 1.0)
            risk *= 1.5 if product["item_condition"] == "used" else 1.0
            roll = rng.random()
            row.update(
                order_ref=token(rng).upper(),
                ordered_at=moment,
                customer_id=customer["id"],
                product_id=product["id"],
                status="returned" if roll < risk else "cancelled" if roll > 0.95 else "completed",
                total_amount=round(amount, 2),
                cart_token=token(rng),
            )
            rows.append(row)
        return rows

    weekdays = (1.05, 1.0, 0.97, 0.95, 0.9, 0.98, 1.15)
    return Company(ORDERS, tables, True, "ordered_at", "source_system", DIMENSIONS, MEASURES, weekdays, draw)
