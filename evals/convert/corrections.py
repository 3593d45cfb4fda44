"""Correct ten answers as someone who is no curator, and ask again in other words in new threads.

Each later question is asked twice: while the proposals wait, and once they are approved.
"""

import argparse
import json
import math
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from convert import PROJECT
from postgres import ensure_database, psql
from run import RELAY_SETTINGS

NOW = "2027-01-02T10:00:00Z"
READER = "tally_corrections"
NOT_INTERNAL = "account_id NOT IN (SELECT id FROM accounts WHERE is_internal)"

Json = dict[str, Any]


class Tally:
    """A server, whose token is no curator's, and the operator's commands on the same state."""

    def __init__(self, binary: Path, home: str, database: str, relay: str | None) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        self.binary, self.home, self.token = binary.resolve(), home, secrets.token_hex(24)
        self.environment = {name: value for name, value in os.environ.items() if name != "TALLY_CORPUS"}
        self.environment |= {"TALLY_STATE": home, "TALLY_NOW": NOW, "TALLY_DATABASE_URL": database}
        self.environment |= {"TALLY_LISTEN": self.address, "TALLY_API_TOKEN": self.token}
        if relay:
            self.environment |= {"TALLY_MODEL": "openai:relay", "TALLY_MODEL_URL": relay}
            self.environment |= {"OPENAI_API_KEY": ""}
            Path(home, "tally.toml").write_text(RELAY_SETTINGS)

    def serve(self) -> subprocess.Popen[bytes]:
        server = subprocess.Popen([self.binary, "serve"], cwd=self.home, env=self.environment)
        while server.poll() is None:
            with suppress(OSError), build_opener(ProxyHandler({})).open(f"http://{self.address}/readyz"):
                return server
            time.sleep(0.2)
        sys.exit("tally serve did not start")

    def run(self, *arguments: str) -> Json:
        command = [str(self.binary), *arguments, "--json"]
        printed: Json = json.loads(subprocess.check_output(command, cwd=self.home, env=self.environment))
        return printed

    def ask(self, question: str, conversation: str) -> Json:
        body = json.dumps({"question": question, "conversation": conversation}).encode()
        request = Request(f"http://{self.address}/v1/ask", body, {"Authorization": f"Bearer {self.token}"})
        with build_opener(ProxyHandler({})).open(request) as response:
            answer: Json = json.load(response)
        print(f"[{conversation}] {question}\n{answer['text']}\n", file=sys.stderr)
        return answer


def reader_of(database: str) -> str:
    """The URL for a role that can only read, as Tally serves with no other."""
    password, url = secrets.token_hex(16), urlsplit(database)
    if not psql(database, f"--command=SELECT 1 FROM pg_roles WHERE rolname = '{READER}'"):
        psql(database, f"--command=CREATE ROLE {READER} LOGIN IN ROLE pg_read_all_data")
    psql(database, f"--command=ALTER ROLE {READER} PASSWORD '{password}'")
    return url._replace(netloc=f"{READER}:{password}@{url.netloc.rpartition('@')[2]}").geturl()


def correct(tally: Tally, case: Json) -> None:
    tally.ask(case["question"], case["id"])
    if tally.ask(case["correction"], case["id"])["lesson"] == "offered":
        tally.ask("Remember that", case["id"])


def gives(answer: Json, database: str, sql: str) -> bool:
    gold = float(psql(database, f"--command={sql}"))
    rows = answer["results"][0]["rows"] if answer["results"] else []
    with suppress(TypeError, ValueError):
        return len(rows) == 1 and math.isclose(float(rows[0][-1]), gold, rel_tol=1e-6)
    return False


def measure(tally: Tally, database: str, cases: list[Json]) -> int:
    with ThreadPoolExecutor(len(cases)) as pool:
        list(pool.map(lambda case: correct(tally, case), cases))
        before = list(pool.map(lambda case: tally.ask(case["later"], f"{case['id']}-before"), cases))
        proposals = tally.run("learn", "list")["proposals"]
        for proposal in proposals:
            tally.run("learn", "approve", proposal["id"])
        # A server reads the lessons again after a second.
        time.sleep(2)
        after = list(pool.map(lambda case: tally.ask(case["later"], f"{case['id']}-after"), cases))
    early = applied = 0
    for case, waiting, approved in zip(cases, before, after, strict=True):
        gold, alone = (case["gold"].replace("{counted}", counted) for counted in (NOT_INTERNAL, "TRUE"))
        was_early = gives(waiting, database, gold) or gives(waiting, database, alone)
        is_applied = gives(approved, database, gold)
        early, applied = early + was_early, applied + is_applied
        print(f"{case['id']}: before approval {was_early}, after {is_applied}")
    print(f"{len(proposals)} proposals. Of {len(cases)}, {early} applied early and {applied} once approved.")
    return 0 if (early, applied) == (0, len(cases)) else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="evals/corrections", description=__doc__)
    parser.add_argument("--data", type=Path, default=PROJECT.parent / "shared/data", metavar="DIR")
    parser.add_argument("--postgres", metavar="URL", required=True, help="where the data is loaded")
    parser.add_argument("--relay", metavar="URL", help="an OpenAI-compatible endpoint")
    parser.add_argument("--tally", type=Path, default=PROJECT / "target/release/tally", metavar="BINARY")
    options = parser.parse_args()
    cases = tomllib.loads((PROJECT / "evals/corrections.toml").read_text("utf-8"))["case"]
    with tempfile.TemporaryDirectory() as home:
        script = Path(home, "saas.sql")
        script.write_bytes(subprocess.check_output([sys.executable, options.data / "saas/make.py"]))
        database = ensure_database(options.postgres, "saas", script)
        tally = Tally(options.tally, home, reader_of(database), options.relay)
        # With every profile made first, a second run sends the same prompts.
        tally.run("context", cases[0]["question"])
        with tally.serve() as server:
            try:
                return measure(tally, database, cases)
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
