"""Ask why each figure changed, and mark whether what was planted is named first."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
NOW = "2026-07-10T09:00:00Z"
PATIENT = "[limits]\nturn_seconds = 7200\n[model]\nstall_seconds = 3600\n[charts]\ntimeout_seconds = 120\n"

Json = dict[str, Any]


def stated_plan(case: Json) -> str:
    """The reply of a model that reads the question exactly as the case defines it."""
    figure, tables = case["measure_sql"].removeprefix("SELECT ").split(" FROM ", 1)
    sql = f"SELECT {case['time']}, {figure} AS figure FROM {tables} GROUP BY 1"
    periods = {"in": "..".join(case["later"]), "vs": "..".join(case["earlier"])}
    return json.dumps({"do": {"change": sql, **periods, "title": "The figure", "note": ""}})


def serve_plans(cases: list[Json]) -> str:
    """Stand in for the model, so that only the search is measured. The model's name is the case's id."""
    plans = {case["id"]: stated_plan(case) for case in cases}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            chunk = {"choices": [{"delta": {"content": plans[request["model"]]}, "finish_reason": "stop"}]}
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def ask(case: Json, options: argparse.Namespace, folder: Path) -> Json:
    environment = {name: value for name, value in os.environ.items() if name != "TALLY_CORPUS"}
    with tempfile.TemporaryDirectory() as home:
        Path(home, "tally.toml").write_text(PATIENT)
        environment |= {"TALLY_STATE": home, "TALLY_NOW": NOW}
        environment |= {"TALLY_DATABASE_URL": f"sqlite:{folder / case['id']}.db"}
        if options.relay:
            model = f"openai:{case['id'] if options.no_model else 'relay'}"
            environment |= {"TALLY_MODEL": model, "TALLY_MODEL_URL": options.relay, "OPENAI_API_KEY": ""}
        command = [str(options.tally.resolve()), "ask", case["question"], "--json"]
        started = time.monotonic()
        printed = subprocess.run(command, cwd=home, env=environment, capture_output=True, check=False).stdout
    answer: Json = json.loads(printed)
    return answer | {"seconds": time.monotonic() - started}


def names(part: str, planted: Json) -> bool:
    """Whether one `dimension value` of an answer is the planted one, by its value or by its name."""
    value, column = planted["value"], planted["column"].removesuffix("_id").replace("_", " ")
    if value is None:
        return part.startswith("no ") and column in part
    texts = [text for text in (value, planted.get("label")) if isinstance(text, str)]
    return any(part.endswith(f"“{text}”") for text in texts) or part.endswith(f"{column} {value}")


def is_right(case: Json, answer: Json) -> bool:
    text = answer["text"]
    if answer["status"] != "answered" or answer["usage"]["model_calls"] > 2:
        return False
    if case["kind"] == "noise":
        return "Nothing stands out" in text and "stalled" not in text.split("Ruled out")[0]
    if not case["planted"]:
        return bool(text.startswith("Loading may have stalled"))
    if "Everything else" not in text:
        return False
    parts = re.split(r" with (?![^“]*”)", answer["results"][0]["rows"][0][0])
    is_named = all(any(names(part, planted) for part in parts) for planted in case["planted"])
    told = {"stalled": "may have stalled", "mix": "shift in the mix"}.get(case["kind"], "accounts for")
    return is_named and len(parts) == len(case["planted"]) and told in text.split("\n")[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="evals/why", description=__doc__)
    parser.add_argument("--tally", type=Path, default=HERE.parents[1] / "target/release/tally")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--work", type=Path, help="keep the cases and the answers in this folder")
    parser.add_argument("--relay", help="an OpenAI-compatible base URL, in place of the model that is set up")
    parser.add_argument("--no-model", action="store_true", help="give each figure's SQL, and test the search alone")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.work or Path(scratch)).resolve()
        if not (folder / "cases.json").exists():
            subprocess.run([sys.executable, "-B", HERE / "cases.py", folder, "--seed", options.seed], check=True)
        cases: list[Json] = json.loads((folder / "cases.json").read_text())
        if options.no_model:
            options.relay = serve_plans(cases)
        with ThreadPoolExecutor(options.jobs) as pool:
            answers = list(pool.map(lambda case: ask(case, options, folder), cases))
        (folder / "answers.json").write_text(json.dumps(answers))
    right: Counter[str] = Counter()
    for case, answer in zip(cases, answers, strict=True):
        right[case["kind"]] += is_right(case, answer)
        if not is_right(case, answer):
            print(f"{case['id']} {case['kind']} {case['planted']}\n{answer['text']}\n", file=sys.stderr)
    for kind, count in sorted(Counter(case["kind"] for case in cases).items()):
        print(f"{kind}: {right[kind]} of {count}")
    print(f"planted: {right.total() - right['noise']} of {sum(case['kind'] != 'noise' for case in cases)}")
    print(f"model calls: {statistics.mean(answer['usage']['model_calls'] for answer in answers):.2f}")
    print(f"median seconds: {statistics.median(answer['seconds'] for answer in answers):.2f}")


if __name__ == "__main__":
    main()
