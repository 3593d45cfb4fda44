"""Writing a case to SQLite, and reading it back."""

import sqlite3
from operator import itemgetter
from random import Random

from model import Company, Measure, Period, Row, Table, number


def create(db: sqlite3.Connection, company: Company, table: Table, rows: list[Row]) -> None:
    lines = table.definitions
    lines[0] += " PRIMARY KEY"
    if company.declares_keys:
        for column, name in table.refs.items():
            lines.append(f"FOREIGN KEY ({column}) REFERENCES {name} ({company.lookups[name].key})")
    body = ",\n  ".join(lines)
    db.execute(f"CREATE TABLE {table.name} (\n  {body}\n)")
    marks = ", ".join("?" for _ in table.columns)
    db.executemany(f"INSERT INTO {table.name} VALUES ({marks})", map(itemgetter(*table.columns), rows))


def write(db: sqlite3.Connection, rng: Random, company: Company, rows: list[Row]) -> None:
    # Keys follow time, with ties shuffled, so that they show no trace of added or removed rows.
    ordered = sorted(rows, key=lambda row: (str(row[company.time]), rng.random()))
    key = company.fact.key
    for serial, row in enumerate(ordered, 1):
        row[key] = serial
    db.execute("PRAGMA synchronous = OFF")
    for table in company.lookups.values():
        create(db, company, table, table.rows)
    create(db, company, company.fact, ordered)
    db.commit()


def time_column(company: Company) -> str:
    return f"{company.fact.name}.{company.time}"


def figure(db: sqlite3.Connection, company: Company, measure: Measure, period: Period) -> float:
    glue = "AND" if " WHERE " in measure.sql else "WHERE"
    sql = f"{measure.sql} {glue} date({time_column(company)}) BETWEEN ? AND ?"
    return number(db.execute(sql, period.text()).fetchone()[0])


def joins(company: Company, table: Table) -> str:
    sql = ""
    for column, name in table.refs.items():
        parent = company.lookups[name]
        sql += f" LEFT JOIN {name} ON {name}.{parent.key} = {table.name}.{column}{joins(company, parent)}"
    return sql


def read(db: sqlite3.Connection, company: Company, period: Period) -> list[Row]:
    """The fact rows of a period, joined to every dimension."""
    fact = company.fact
    linked = [key for key in company.dimensions if "." in key]
    sql = (
        f"SELECT {fact.name}.*, {', '.join(linked)} FROM {fact.name}{joins(company, fact)}"
        f" WHERE date({time_column(company)}) BETWEEN ? AND ?"
    )
    names = fact.columns + linked
    return [dict(zip(names, values, strict=True)) for values in db.execute(sql, period.text())]
