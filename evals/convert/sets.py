"""How each public set's questions become cases."""

import itertools
import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from postgres import ensure_database

Case = dict[str, Any]

MESSY_TODAY = "2026-07-10T12:00:00Z"
# sql-eval's own rule for when row order counts, beside its `order_by` category.
ASKS_FOR_ORDER = re.compile(r"\b(order|sort|arrange)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    data: Path
    work: Path
    postgres: str | None
    describe: bool

    def lines(self, name: str) -> Iterator[tuple[int, Case]]:
        text = (self.data / name).read_text("utf-8")
        return enumerate((json.loads(line) for line in text.splitlines() if line.strip()), 1)

    def spider_database(self, name: str) -> str:
        return f"sqlite:{self.data}/spider/databases/{name}.sqlite"

    def sql_eval_setting(self, name: str) -> Case:
        folder = self.data / "sql-eval/databases"
        setting = {"database": ensure_database(self.postgres, name, folder / f"{name}.sql")}
        if self.describe:
            corpus = self.work / f"corpus-{name}"
            write_corpus(json.loads((folder / f"{name}.json").read_text("utf-8")), corpus)
            setting["corpus"] = str(corpus)
        return setting


def write_corpus(metadata: Case, folder: Path) -> None:
    tables = [
        {
            "name": table,
            "columns": {column["column_name"]: column["column_description"] for column in columns},
        }
        for table, columns in metadata["table_metadata"].items()
    ]
    folder.mkdir(exist_ok=True)
    (folder / "tables.yaml").write_text(json.dumps(tables, ensure_ascii=False), "utf-8")
    (folder / "notes.md").write_text(metadata.get("glossary", ""), "utf-8")


def single_quoted(sql: str) -> str:
    """Spider puts strings in double quotes, which standard SQL keeps for names."""

    def requote(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else "'" + match[1].replace("'", "''") + "'"

    return re.sub(r"""'[^']*'|"([^"]*)\"""", requote, sql)


def alternatives(gold: str) -> Iterator[str]:
    """`;` separates queries, `{a, b}` is any non-empty subset, and `{}` repeats that subset."""
    for sql in filter(None, map(str.strip, gold.split(";"))):
        choice = re.search(r"\{([^{}]+)\}", sql)
        if choice is None:
            yield sql
            continue
        columns = [column.strip() for column in choice[1].split(",")]
        for size in range(1, len(columns) + 1):
            for subset in map(", ".join, itertools.combinations(columns, size)):
                yield sql.replace(choice[0], subset).replace("{}", subset)


def spider_turn(line: Case) -> Case:
    # SParC's tokeniser left a space inside some `!=` operators.
    return {"question": line["question"], "gold_sql": single_quoted(line["gold_sql"]).replace("! =", "!=")}


def spider(source: Source) -> Iterator[Case]:
    for number, line in source.lines("spider/questions.jsonl"):
        yield {"id": f"spider-{number}", "database": source.spider_database(line["db"]), **spider_turn(line)}


def sparc(source: Source) -> Iterator[Case]:
    for number, line in source.lines("spider/dialogues.jsonl"):
        turns = [spider_turn(turn) for turn in line["turns"]]
        yield {"id": f"sparc-{number}", "database": source.spider_database(line["db"]), "turns": turns}


def sql_eval(source: Source) -> Iterator[Case]:
    for number, line in source.lines("sql-eval/questions.jsonl"):
        yield {
            "id": f"sql-eval-{number}",
            **source.sql_eval_setting(line["db"]),
            "question": f"{line['question']}\n{line['instructions']}".strip(),
            "gold_sql": list(alternatives(line["gold_sql"])),
            "ordered": line["category"] == "order_by" or bool(ASKS_FOR_ORDER.search(line["question"])),
        }


def unanswerable(source: Source) -> Iterator[Case]:
    for number, line in source.lines("sql-eval/unanswerable.jsonl"):
        yield {
            "id": f"unanswerable-{number}",
            **source.sql_eval_setting(line["db"]),
            "question": line["question"],
            "expect": {"status": ["answered", "refused"], "sql_ran": False},
        }


def messy(source: Source) -> Iterator[Case]:
    database = source.work / "messy.sqlite"
    if not database.exists():
        draft = database.with_suffix(".draft")
        subprocess.run([sys.executable, "-B", source.data / "messy/make.py", draft], check=True)
        draft.rename(database)
    for _, line in source.lines("messy/questions.jsonl"):
        case = {field: line[field] for field in ("id", "question", "gold_sql")}
        yield {**case, "database": f"sqlite:{database}", "now": MESSY_TODAY}


def sound(source: Source) -> Iterator[Case]:
    for _, line in source.lines("../cases/sound.jsonl"):
        if "question" in line:
            script = source.work / f"sound-{line['id']}.sql"
            script.write_text(line["setup"], "utf-8")
            yield {
                "id": line["id"],
                "database": ensure_database(source.postgres, f"sound_{line['id']}", script),
                "question": line["question"],
                "gold_sql": line["queries"][0],
                "ordered": False,
            }


def wordings(source: Source) -> Iterator[Case]:
    project, script = Path(__file__).resolve().parents[2], source.work / "saas.sql"
    script.write_bytes(subprocess.check_output([sys.executable, source.data / "saas/make.py"]))
    database = ensure_database(source.postgres, "saas", script)
    for case in tomllib.loads((project / "evals/wordings.toml").read_text("utf-8"))["case"]:
        for number, question in enumerate(case["wordings"], 1):
            yield {
                "id": f"{case['id']}-{number}",
                "database": database,
                "corpus": str(project / "corpora/saas"),
                "question": question,
                "gold_sql": case["gold"],
                "ordered": False,
            }


SETS: dict[str, Callable[[Source], Iterator[Case]]] = {
    "spider": spider,
    "sparc": sparc,
    "sql-eval": sql_eval,
    "unanswerable": unanswerable,
    "messy": messy,
    "sound": sound,
    "wordings": wordings,
}
