"""Loads a CSV file whose columns' types have to be told from their values."""

import csv
import gzip
import re
from pathlib import Path

from .session import Session

TYPES = (
    ("integer", re.compile(r"-?\d{1,9}")),
    ("float8", re.compile(r"-?[\d.]+(e[-+]?\d+)?")),
    ("timestamp", re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")),
    ("integer[]", re.compile(r"\{[\d,]*\}")),
    ("float8[]", re.compile(r"\{[-\d.,]*\}")),
)


def type_of(values: set[str]) -> str:
    fitting = (name for name, form in TYPES if all(map(form.fullmatch, values - {""})))
    return next(fitting, "text")


def load_csv(sql: Session, table: str, path: Path) -> None:
    with gzip.open(path, "rt") as file:
        lines = file.readlines()
    columns = zip(*csv.reader(lines), strict=True)
    definitions = (f'"{name.lower()}" {type_of(set(values))}' for name, *values in columns)
    sql.run(f"CREATE TABLE {table} ({', '.join(definitions)})")
    sql.copy_csv(table, lines[1:])
