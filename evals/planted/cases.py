"""Write an evaluation set of "why did X change?" cases: OUT_DIR/ID.db and OUT_DIR/cases.json.

A period includes both of its days. The `time` column may hold a time of day, so a figure is
`measure_sql` restricted to `date(time) BETWEEN first AND last`. Weeks run from Monday to Sunday.
"""

import argparse
import gc
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import database
import plan
import scenario
from figures import Comparison, Side
from findable import findable
from model import Company, Row, Slot, Value
from questions import ask


def describe(company: Company, key: str, value: Value) -> Row:
    name, _, column = key.rpartition(".")
    table = company.lookups[name] if name else company.fact
    entry: Row = {"table": table.name, "column": column, "value": value}
    if column in table.refs:
        lookup = company.lookups[table.refs[column]]
        entry["label"] = next(row["name"] for row in lookup.rows if row[lookup.key] == value)
    return entry


def make_case(rng: Random, slot: Slot, path: Path) -> dict[str, object]:
    made = scenario.build(rng, slot)
    company, measure, periods = made.company, made.measure, (made.earlier, made.later)
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db:
        database.write(db, rng, company, made.rows)
        first, second = (database.figure(db, company, measure, period) for period in periods)
        before, after = (database.read(db, company, period) for period in periods)
    # Check again, this time from what the database holds.
    seen = Comparison(measure, Side(measure, before), Side(measure, after))
    agrees = abs(second / first - seen.after.figure / seen.before.figure) < 1e-9
    if not (agrees and findable(company, slot, seen, made.segment, made.later)):
        raise RuntimeError(f"{path.name} does not show what was planted")
    return {
        "id": path.stem,
        "schema": slot.schema,
        "kind": slot.kind,
        "question": ask(rng, measure, slot.grain, made.earlier, made.later, second > first),
        "planted": [describe(company, key, value) for key, value in made.segment.items()],
        "measure_sql": measure.sql,
        "time": database.time_column(company),
        "earlier": made.earlier.text(),
        "later": made.later.text(),
        "earlier_value": round(first, 8),
        "later_value": round(second, 8),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    gc.set_threshold(200_000)  # rows hold no cycles, so frequent collection only costs time
    args.out_dir.mkdir(parents=True, exist_ok=True)
    cases = [
        make_case(Random(f"{args.seed}/{serial}"), slot, args.out_dir / f"case_{serial:02}.db")
        for serial, slot in enumerate(plan.slots(Random(f"{args.seed}/plan")), 1)
    ]
    (args.out_dir / "cases.json").write_text(json.dumps(cases, indent=2) + "\n", encoding="utf-8")
    print(f"wrote {len(cases)} cases to {args.out_dir}")


if __name__ == "__main__":
    main()
