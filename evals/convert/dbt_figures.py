"""Build MetricFlow's tutorial project with dbt, import it, and compare each figure with `mf query`.

`dbt` and `mf` must be on PATH: pip install 'dbt-metricflow[dbt-duckdb]' 'dbt-core<1.12'.
TALLY_DUCKDB_LIBRARY must name a DuckDB that is as new as Python's.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from convert import PROJECT

SPLITS = [
    [],
    ["metric_time__day"],
    ["metric_time__month"],
    ["customer__customer_country"],
    ["metric_time__week", "transaction__is_large"],
]


def comparable(cell: object) -> str:
    text = "" if cell is None else str(cell).lower().removesuffix("00:00:00").rstrip("t ")
    try:
        return f"{float(text) * (1 + 1e-10):.6e}"
    except ValueError:
        return text


def figures(rows: list[dict[str, object]], columns: list[str]) -> list[list[str]]:
    return sorted([comparable(row[column]) for column in columns] for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="evals/dbt", description=__doc__)
    parser.add_argument("--tally", type=Path, default=PROJECT / "target/release/tally", metavar="BINARY")
    binary = str(parser.parse_args().tally.resolve())
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "mf_tutorial_project")
        quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "TALLY_STATE": home}

        def run(*command: str, folder: Path = project) -> subprocess.CompletedProcess[str]:
            environment = os.environ | quiet
            return subprocess.run(
                command, cwd=folder, env=environment, input="y\ny\n", capture_output=True, text=True, check=False
            )

        run("mf", "tutorial", folder=Path(home)).check_returncode()
        run("dbt", "build").check_returncode()
        tally = (binary, "--db", "duckdb:mf_tutorial.duckdb", "--corpus", "corpus")
        learnt = run(*tally, "learn", "--no-model", "--dbt", "target")
        print(learnt.stdout, learnt.stderr)
        learnt.check_returncode()
        metrics = json.loads(run(*tally, "metric", "--json").stdout)["metrics"]
        # mf refuses a whole query if one of its metrics lacks the dimension, so each kind goes apart.
        groups: dict[str, list[str]] = {}
        for metric in metrics:
            groups.setdefault("cumulative" if "cumulative" in metric else metric.get("table", ""), []).append(
                metric["id"]
            )
        same, compared = 0, 0
        for ids in (",".join(group) for group in groups.values()):
            for split in SPLITS:
                grouping = ["--group-by", ",".join(split)] if split else []
                if run("mf", "query", "--metrics", ids, *grouping, "--csv", "out.csv").returncode:
                    continue
                with (project / "out.csv").open() as file:
                    gold: list[dict[str, object]] = [dict(row) for row in csv.DictReader(file)]
                answer = json.loads(run(*tally, "metric", ids, "--by", ",".join(split), "--json").stdout)
                result = (answer["results"] or [{"columns": [], "rows": []}])[0]
                names = [column["name"] for column in result["columns"]]
                rows = [dict(zip(names, row, strict=True)) for row in result["rows"]]
                is_same = figures(rows, list(gold[0])) == figures(gold, list(gold[0]))
                print("same" if is_same else f"DIFFERENT ({answer['text']})", ids, *split)
                same, compared = same + is_same, compared + 1
    print(f"{same} of {compared} queries give dbt's figures, for {len(metrics)} metrics.")
    return 0 if 0 < same == compared else 1


if __name__ == "__main__":
    sys.exit(main())
