"""Ways to fill a table, and the loading of all that a run needs."""

import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from harness import DATA, ROOT, Cluster, load_csv

from .machine import cores
from .workload import Table, UnavailableError

Result = TypeVar("Result")

# With `in_parts`, each takes a connection for every core.
MOST_LOADS = 16


def generator(name: str, *arguments: object) -> list[str]:
    return [str(ROOT / f"build/bench/generate_{name}"), *map(str, arguments)]


def data_file(name: str) -> Path:
    if not (path := DATA / name).exists():
        raise UnavailableError(f"{path} is missing; set IRREGPU_DATA")
    return path


def in_parts(rows: int, work: Callable[[int, int], Result], grain: int = 100_000) -> list[Result]:
    """Side by side, each with its first row and its end."""
    parts = min(cores(), MOST_LOADS, rows // grain + 1)
    ends = [rows * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        return list(pool.map(lambda part: work(*part), pairwise(ends)))


def pipe(cluster: Cluster, program: list[str], statements: str) -> None:
    """The statements are one transaction, whose COPY reads what the program writes."""
    psql = [str(cluster.bindir / "psql"), "-Xqc", statements]
    with subprocess.Popen(program, stdout=subprocess.PIPE) as source:
        subprocess.run(psql, stdin=source.stdout, env=cluster.environment, check=True)
    if source.returncode:
        raise subprocess.CalledProcessError(source.returncode, program)


def execute(cluster: Cluster, *statements: str) -> None:
    with cluster.connect() as sql:
        for statement in filter(None, statements):
            sql.run(statement)


def from_query(name: str, query: str, set_up: str = "") -> Table:
    return Table(name, lambda cluster: execute(cluster, set_up, f"CREATE TABLE {name} AS {query}"))


def published(name: str, file: str, copies: int) -> Table:
    def load(cluster: Cluster) -> None:
        with cluster.connect() as sql:
            load_csv(sql, name, data_file(f"{file}.csv.gz"))
            sql.run(f"INSERT INTO {name} SELECT t.* FROM generate_series(2, {copies}), {name} t")

    return Table(name, load)


def load_tables(cluster: Cluster, tables: Iterable[Table]) -> dict[Table, BaseException]:
    """Loads, side by side, those that the cluster lacks. Returns why any of them failed."""
    with cluster.connect() as sql:
        sql.run("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
        # A crash empties the unlogged tables, and so this list of what is loaded too.
        sql.run("CREATE UNLOGGED TABLE IF NOT EXISTS loaded (name text)")
        loaded = {name for (name,) in sql.run("TABLE loaded")}
    missing = [table for table in dict.fromkeys(tables) if table.name not in loaded]

    def load(table: Table) -> None:
        execute(cluster, f"DROP TABLE IF EXISTS {table.name} CASCADE")
        table.load(cluster)

    def finish(table: Table) -> None:
        vacuum = f"{'VACUUM ' if table.vacuumed else ''}ANALYZE {table.name}"
        execute(cluster, vacuum, f"INSERT INTO loaded VALUES ('{table.name}')")

    errors: dict[Table, BaseException] = {}
    # In turn, since a load that is still running keeps VACUUM from marking pages all-visible.
    for step in (load, finish):
        pool = ThreadPoolExecutor(min(cores() + 2, MOST_LOADS))
        try:
            tasks = {table: pool.submit(step, table) for table in missing if table not in errors}
            errors |= {table: error for table, task in tasks.items() if (error := task.exception())}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    if missing:
        execute(cluster, "CHECKPOINT")
    return errors
