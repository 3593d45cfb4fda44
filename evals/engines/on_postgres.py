"""The shop in a PostgreSQL server of its own, with its keys."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from on_duckdb import definition
from shop import Table


@contextmanager
def serve(tables: list[Table], folder: Path) -> Iterator[dict[str, str]]:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or sys.exit("install postgresql")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port: int = unused.getsockname()[1]
    # PostgreSQL refuses to run as root.
    owner = "nobody" if os.geteuid() == 0 else None
    if owner:
        shutil.chown(folder, owner)

    def run(program: str, *arguments: str, script: str = "") -> None:
        command = [str(programs / program), *arguments]
        subprocess.run(command, input=script.encode(), cwd=folder, user=owner, stdout=subprocess.DEVNULL, check=True)

    run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
    run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -N 200")
    try:
        script = "".join(
            f"CREATE TABLE {table.name} ({', '.join(map(definition, table.columns))});\n{table.insert()};\n"
            for table in tables
        )
        script += "ANALYZE; CREATE ROLE tally LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO tally;"
        run("psql", "-X", "--set=ON_ERROR_STOP=1", f"postgres://postgres@127.0.0.1:{port}", script=script)
        yield {"TALLY_DATABASE_URL": f"postgres://tally@127.0.0.1:{port}/postgres"}
    finally:
        run("pg_ctl", "stop", "-D", "data", "-m", "fast")
