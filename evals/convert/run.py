"""Convert a suite if it needs it, run it, and write its scorecard in the work folder.

With --relay, the model is a slow stand-in: time limits are raised, every case starts at once, and
the clock is fixed so that a second run sends the same requests. Without it, the model comes from
the environment, as for any `tally` command.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import real
from convert import PROJECT, add_options, convert
from postgres import ensure_database
from sets import SETS, Source

OWN_SUITES = ["shop", "pagila", "warehouse", "files"]
NOW = "2027-01-04T12:00:00Z"
RELAY_JOBS = 1000
RELAY_SETTINGS = """\
[model]
stall_seconds = 3600
retries = 0

[limits]
turn_seconds = 14400
query_seconds = 120

# Every case starts at once, so these wait on each other.
[audit]
budget_seconds = 60

[knowledge]
wait_seconds = 300

[charts]
timeout_seconds = 300
"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="evals/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", choices=[*OWN_SUITES, "real", *SETS])
    add_options(parser)
    parser.add_argument("--relay", metavar="URL", help="an OpenAI-compatible endpoint")
    parser.add_argument("--engine", help="for the warehouse and files suites; `evals/shop-on --help` lists them")
    parser.add_argument("--plain", action="store_true", help="score the plain prompt, not Tally")
    parser.add_argument("--tally", type=Path, default=PROJECT / "target/release/tally", metavar="BINARY")
    parser.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir()) / "tally-evals", metavar="DIR"
    )
    parser.add_argument("--keep", action="store_true", help="also put the scorecard in evals/scorecards")
    options = parser.parse_args()
    if options.suite not in SETS and (options.sample or options.exclude):
        parser.error("this suite runs whole")
    if options.suite != "files" and (options.suite == "warehouse") != bool(options.engine):
        parser.error("the warehouse suite needs --engine, and only the files suite takes it too")
    if options.suite == "real" and options.plain:
        parser.error("the real questions have no plain run")
    if not options.tally.is_file():
        parser.error(f"{options.tally} is missing: run `cargo build --release`, or pass --tally")
    return options


def keep(scorecard: Path, name: str, is_own: bool) -> None:
    """Copy a scorecard into the project, without a public set's questions, SQL or rows."""
    scores = json.loads(Path(f"{scorecard}.json").read_text("utf-8"))
    markdown = Path(f"{scorecard}.md").read_text("utf-8")
    if not is_own:
        scores["cases"] = [{"id": case["id"], "passed": case["passed"]} for case in scores["cases"]]
        summary, heading, _ = markdown.partition("## Failures\n\n")
        failed = "".join(f"- {case['id']}\n" for case in scores["cases"] if not case["passed"])
        markdown = summary + heading + failed
    folder = PROJECT / "evals/scorecards"
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(scores, indent=1, ensure_ascii=False) + "\n", "utf-8")
    (folder / f"{name}.md").write_text(markdown, "utf-8")


def environment_in(home: str, options: argparse.Namespace) -> dict[str, str]:
    """A folder of its own keeps the run clear of your settings, history and taught answers."""
    own = ("TALLY_DATABASE_URL", "TALLY_CORPUS")
    environment = {name: value for name, value in os.environ.items() if name not in own}
    environment |= {"TALLY_STATE": home, "TALLY_NOW": NOW}
    if (PROJECT / ".git").exists():
        environment |= {"GIT_DIR": str(PROJECT / ".git"), "GIT_WORK_TREE": str(PROJECT)}
    if options.relay:
        environment |= {"TALLY_MODEL": "openai:relay", "TALLY_MODEL_URL": options.relay, "OPENAI_API_KEY": ""}
        Path(home, "tally.toml").write_text(RELAY_SETTINGS)
    if options.suite == "files" and options.engine:
        environment["TALLY_CORPUS"] = str(PROJECT / "corpora/shop")
    if options.suite == "pagila":
        scripts = (options.data / f"pagila/pagila-{part}.sql" for part in ("schema", "data"))
        environment["PAGILA_URL"] = ensure_database(options.postgres, "pagila", *scripts)
    return environment


@contextmanager
def shop_on(engine: str | None, tally: Path) -> Iterator[dict[str, str]]:
    """The variables that reach the sample shop on that engine, while it is up."""
    if not engine:
        yield {}
        return
    command = [str(PROJECT / "evals/shop-on"), engine, "--tally", str(tally)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        lines = [line.strip().partition("=") for line in takewhile(str.strip, peer.stdout or ())]
        if not lines:
            sys.exit(f"{engine} did not start")
        yield {name: value for name, _, value in lines}


def run_real(home: str, scorecard: Path, options: argparse.Namespace) -> int:
    environment = environment_in(home, options)

    def tally(arguments: list[str]) -> subprocess.CompletedProcess[str]:
        command = [options.tally.resolve(), *arguments]
        return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, check=False)

    source = Source(options.data.resolve(), scorecard.parent, None, False)
    verdicts = real.ask_all(source, tally, RELAY_JOBS if options.relay else 4)
    describe = ["git", "-C", str(PROJECT), "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip()
    print(real.write_scorecard(verdicts, scorecard, commit))
    return 0 if all(verdict.passed for verdict in verdicts) else 1


def run_cases(home: str, cases: Path, options: argparse.Namespace) -> int:
    if options.suite in SETS:
        convert(options.suite, cases, options)
    command = [options.tally.resolve(), "eval", cases, "--out", options.work.resolve()]
    command += ["--plain"] if options.plain else []
    command += ["--jobs", str(RELAY_JOBS)] if options.relay else []
    with shop_on(options.engine, options.tally) as variables:
        environment = environment_in(home, options) | variables
        return subprocess.run(command, cwd=home, env=environment, check=False).returncode


def main() -> int:
    options = parse_options()
    work = options.work.resolve()
    name = f"{options.suite}-{options.sample}-seed{options.seed}" if options.sample else options.suite
    cases = (PROJECT / "evals" if options.suite in OWN_SUITES else work) / f"{name}.yaml"
    variant = "-plain" if options.plain else ""
    scorecard = work / f"{name}{variant}.scorecard"
    for suffix in ("json", "md"):
        Path(f"{scorecard}.{suffix}").unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as home:
        is_real = options.suite == "real"
        status = run_real(home, scorecard, options) if is_real else run_cases(home, cases, options)
    if options.keep and Path(f"{scorecard}.json").exists():
        engine = f"-{options.engine}" if options.engine else ""
        keep(scorecard, options.suite + engine + variant, options.suite in OWN_SUITES)
    return status


if __name__ == "__main__":
    sys.exit(main())
