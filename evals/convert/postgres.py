"""Finds a set's database on a PostgreSQL server, and loads it there if it is missing."""

import functools
import subprocess
from pathlib import Path
from urllib.parse import urlsplit


def psql(url: str, *arguments: str) -> str:
    command = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", "--set=ON_ERROR_STOP=1", *arguments, url]
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        raise SystemExit("psql failed.")
    return finished.stdout.strip()


@functools.cache
def ensure_database(server: str | None, name: str, *scripts: Path) -> str:
    """Return the database's URL."""
    if server is None:
        raise SystemExit("This set needs --postgres URL.")
    url, admin = (urlsplit(server)._replace(path=f"/{database}").geturl() for database in (name, "postgres"))
    if not psql(admin, f"--command=SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        psql(admin, f'--command=CREATE DATABASE "{name}"')
        psql(url, "--single-transaction", *(f"--file={script}" for script in scripts))
    return url
