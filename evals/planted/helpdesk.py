"""A software firm's support desk: tickets, with foreign keys left undeclared."""

from datetime import date
from random import Random

from model import Company, Measure, Row, Table, Value
from sampling import Pool, Shares, firm, moments, pick, standout, start_date, token

PLANS = ("Free", "Starter", "Team", "Business", "Enterprise")
TEAMS = (
    ("Falcon", "Dublin"), ("Heron", "Dublin"), ("Osprey", "Austin"), ("Raven", "Austin"),
    ("Swift", "Manila"), ("Tern", "Manila"), ("Wren", "Lisbon"), ("Kite", "Lisbon"),
)  # fmt: skip
TOPICS = {
    "Billing": ("Invoice query", "Refund request", "Failed payment", "Plan change"),
    "Access": ("Password reset", "Single sign-on", "Permissions", "Two-factor"),
    "Integrations": ("API errors", "Webhooks", "CRM sync", "Rate limits"),
    "Reporting": ("Dashboards", "Exports", "Scheduled reports"),
    "Workspace": ("Editor", "Search", "Notifications", "File uploads", "Templates"),
}
INDUSTRIES = {"Software": 24, "Retail": 19, "Finance": 15, "Health": 13, "Education": 11, "Media": 9, None: 9}
LOCAL_LANGUAGE: dict[Value, str] = {"EMEA": "de", "LATAM": "es", "APAC": "ja"}
EFFORT: dict[Value, float] = {"phone": 1.4, "chat": 0.7}
ESCALATION: dict[Value, float] = {1: 0.22, 2: 0.13, 3: 0.08, 4: 0.05}

TICKETS = Table(
    "tickets",
    "id INTEGER, external_ref TEXT, created_at TEXT, account_id INTEGER, agent_id INTEGER, topic_id INTEGER,"
    "channel TEXT, priority INTEGER, language TEXT, platform TEXT, is_first_contact INTEGER,"
    "import_feed TEXT, escalated INTEGER, handle_minutes REAL, requester_email TEXT",
    refs={"account_id": "accounts", "agent_id": "agents", "topic_id": "topics"},
)
DIMENSIONS = (
    "topic_id", "channel", "priority", "language", "platform", "is_first_contact", "import_feed",
    "accounts.plan_id", "accounts.industry", "accounts.region", "accounts.size_band", "plans.is_paid",
    "agents.team_id", "agents.employment", "teams.site", "topics.product_area",
)  # fmt: skip
MEASURES = (
    Measure("count", ("ticket volume", "the number of tickets opened"), "SELECT COUNT(*) FROM tickets"),
    Measure(
        "count", ("the number of tickets from paying accounts", "ticket volume from paying accounts"),
        "SELECT COUNT(*) FROM tickets JOIN accounts ON accounts.id = tickets.account_id"
        " JOIN plans ON plans.id = accounts.plan_id WHERE plans.is_paid = 1",
        only={"plans.is_paid": 1},
    ),
    Measure(
        "sum", ("total handle time", "the total time spent handling tickets"),
        "SELECT SUM(tickets.handle_minutes) FROM tickets", "handle_minutes",
    ),
    Measure(
        "distinct", ("the number of accounts that opened a ticket", "the count of accounts raising tickets"),
        "SELECT COUNT(DISTINCT tickets.account_id) FROM tickets", "account_id",
    ),
    Measure(
        "average", ("average handle time", "the average handling time per ticket"),
        "SELECT AVG(tickets.handle_minutes) FROM tickets", "handle_minutes",
    ),
    Measure(
        "rate", ("the escalation rate", "the share of tickets that got escalated"),
        "SELECT AVG(tickets.escalated) FROM tickets", "escalated",
    ),
)  # fmt: skip


def lookups(rng: Random) -> list[Table]:
    accounts: list[Row] = []
    for i in range(1, 4001):
        size = pick(rng, {"1-10": 34, "11-50": 30, "51-250": 21, "251+": 15})
        large = size in ("51-250", "251+")
        accounts.append({
            "id": i,
            "name": firm(rng, i),
            "plan_id": rng.choices(range(1, 6), (4, 10, 22, 34, 30) if large else (24, 32, 26, 13, 5))[0],
            "industry": pick(rng, INDUSTRIES),
            "region": pick(rng, {"NA": 38, "EMEA": 30, "APAC": 19, "LATAM": 13}),
            "size_band": size,
            "created_on": start_date(rng),
        })  # fmt: skip
    agents: list[Row] = [
        {
            "id": i,
            "login": f"agent{i:03}",
            "team_id": i % len(TEAMS) + 1,
            "employment": pick(rng, {"full_time": 52, "part_time": 23, "contractor": 25}),
        }
        for i in range(1, 97)
    ]
    topics = [(name, area) for area, names in TOPICS.items() for name in names]
    return [
        Table(
            "plans", "id INTEGER, name TEXT, is_paid INTEGER",
            [{"id": i, "name": name, "is_paid": int(i > 1)} for i, name in enumerate(PLANS, 1)],
        ),
        Table(
            "teams", "id INTEGER, name TEXT, site TEXT",
            [{"id": i, "name": name, "site": site} for i, (name, site) in enumerate(TEAMS, 1)],
        ),
        Table(
            "topics", "id INTEGER, name TEXT, product_area TEXT",
            [{"id": i, "name": name, "product_area": area} for i, (name, area) in enumerate(topics, 1)],
        ),
        Table(
            "accounts",
            "id INTEGER, name TEXT, plan_id INTEGER, industry TEXT, region TEXT, size_band TEXT,"
            "created_on TEXT",
            accounts, {"plan_id": "plans"},
        ),
        Table(
            "agents", "id INTEGER, login TEXT, team_id INTEGER, employment TEXT", agents, {"team_id": "teams"}
        ),
    ]  # fmt: skip


def build(rng: Random) -> Company:
    tables = {table.name: table for table in lookups(rng)}
    accounts = Pool(rng, tables["accounts"].rows, ("plan_id", "region", "industry"), 0.8, "created_on")
    agents = Pool(rng, tables["agents"].rows, ("team_id", "employment"), 0.35)
    topics = Pool(rng, tables["topics"].rows, ("id",), 0.6)
    shares = {
        "channel": Shares(rng, {"email": 34, "chat": 27, "phone": 20, "web_form": 14, "social": 5}),
        "priority": Shares(rng, {1: 16, 2: 24, 3: 38, 4: 22}),
        "language": Shares(rng, {"en": 82, "fr": 10, "pt": 8}),
        "platform": Shares(rng, {"web": 40, "windows": 18, "macos": 14, "mobile": 17, None: 11}),
        "is_first_contact": Shares(rng, {0: 27, 1: 73}),
        "import_feed": Shares(rng, {"desk_core": 50, "legacy_desk": 27, "partner_portal": 23}),
    }
    large, large_value = standout(rng, shares, ("platform", "priority", "import_feed"))
    risky, risky_value = standout(rng, shares, ("platform", "channel", "import_feed"))

    def draw(day: date, count: int) -> list[Row]:
        columns = zip(*(share.draw(day, count) for share in shares.values()), strict=True)
        linked = zip(accounts.draw(day, count), agents.draw(day, count), topics.draw(day, count), strict=True)
        parts = zip(columns, moments(rng, day, count), linked, strict=True)
        rows: list[Row] = []
        for values, moment, (account, agent, topic) in parts:
            row: Row = dict(zip(shares, values, strict=True))
            if rng.random() < 0.5:
                row["language"] = LOCAL_LANGUAGE.get(account["region"], "en")
            technical = topic["product_area"] == "Integrations"
            minutes = 18 * EFFORT.get(row["channel"], 1.0) * (1.8 if technical else 1.0)
            minutes *= 2.0 if row[large] == large_value else 1.0
            risk = ESCALATION[row["priority"]] + (0.32 if row[risky] == risky_value else 0.0)
            row.update(
                external_ref=token(rng),
                created_at=moment,
                account_id=account["id"],
                agent_id=agent["id"],
                topic_id=topic["id"],
                escalated=int(rng.random() < risk * (1.3 if technical else 1.0)),
                handle_minutes=round(minutes * rng.lognormvariate(0, 0.45), 2),
                requester_email=f"user{rng.getrandbits(3)}@org{account['id']}.example.com",
            )
            rows.append(row)
        return rows

    weekdays = (1.3, 1.25, 1.18, 1.12, 1.0, 0.55, 0.5)
    return Company(TICKETS, tables, False, "created_at", "import_feed", DIMENSIONS, MEASURES, weekdays, draw)
