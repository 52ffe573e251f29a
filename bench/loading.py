"""Ways to fill a workload's table."""

import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

from harness import DATA, Cluster, load_csv

from .measure import Table, UnavailableError

Result = TypeVar("Result")


def in_parts(rows: int, work: Callable[[list[str]], Result], grain: int = 100_000) -> list[Result]:
    """Side by side, each with its first row and its end."""
    parts = min(len(os.sched_getaffinity(0)), rows // grain + 1)
    ends = [str(rows * part // parts) for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        return list(pool.map(work, map(list, pairwise(ends))))


def copy_from(cluster: Cluster, target: str, generator: list[str]) -> None:
    psql = [str(cluster.bindir / "psql"), "-Xqc", f"COPY {target}"]
    with subprocess.Popen(generator, stdout=subprocess.PIPE) as source:
        subprocess.run(psql, stdin=source.stdout, env=cluster.environment, check=True)


def published(name: str, file: str, copies: int) -> Table:
    def load(cluster: Cluster) -> None:
        path = DATA / f"{file}.csv.gz"
        if not path.exists():
            raise UnavailableError(f"{path} is missing; set IRREGPU_DATA")
        with cluster.connect() as sql:
            load_csv(sql, name, path)
            sql.run(f"INSERT INTO {name} SELECT t.* FROM generate_series(2, {copies}), {name} t")

    return Table(name, load, vacuumed=True)
