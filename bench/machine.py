"""The machine: what it is, how fast it moves bytes and rows, and the server's settings for it."""

import json
import os
import subprocess
import sys

from harness import Cluster

from . import bandwidth
from .floors import ROW_RATE
from .workload import Statement, time_query

# None of these changes how a statement runs. Minimal WAL speeds up loading, and autovacuum would
# work beside a timed statement.
BASE_SETTINGS = {
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "autovacuum": "off",
    "max_connections": 300,
}
RATE_SECONDS = 30
ROWS = 1_000_000
# Of a table, a nested loop, unnest and this, PostgreSQL 15 returns these rows the quickest.
OWN_ROWS = Statement(f"SELECT count(*), sum(x) FROM (SELECT generate_series(1, {ROWS})) own (x)")


def cores() -> int:
    return len(os.sched_getaffinity(0))


def memory_mb() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") >> 20


def tuned_settings() -> dict[str, object]:
    return {
        "shared_buffers": f"{min(memory_mb() // 3, 8192)}MB",
        "max_worker_processes": cores() + 8,
        "max_parallel_workers": cores(),
        "max_parallel_workers_per_gather": cores() - 1,
    }


def describe(cluster: Cluster) -> dict[str, str]:
    """The same for every run on one machine, whatever its options."""
    with cluster.connect() as sql:
        names = "SELECT upper(device), min(name) FROM irregpu_devices WHERE usable GROUP BY 1"
        machine = {str(device): str(name) for device, name in sql.run(f"{names} ORDER BY 1")}
        return machine | {
            "cores": str(os.cpu_count()),
            "memory": f"{memory_mb() / 1024:.0f} GB",
            "PostgreSQL": sql.value("SHOW server_version").split()[0],
        }


def memory_rates(kind: str) -> dict[str, float]:
    """In a process of its own, so that neither a failure nor a CUDA context stays behind."""
    command = [sys.executable, bandwidth.__file__, kind]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=RATE_SECONDS, check=True
        )
        return dict(json.loads(done.stdout))
    except (subprocess.SubprocessError, ValueError) as error:
        reason = str(getattr(error, "stderr", None) or error).strip().splitlines()[-1]
        print(f"There are no floors that need the rates of the {kind}: {reason}")
        return {}


def row_rate(cluster: Cluster) -> float:
    """Of the aggregate that the workloads use, over the cheapest of PostgreSQL's row sources."""
    with cluster.connect() as sql:
        sql.run("SET jit = off")
        return ROWS / min(time_query(sql, OWN_ROWS).total_ms for _ in range(3)) / 1e3


def measure_rates(cluster: Cluster, *, of_gpu: bool) -> dict[str, float]:
    rates = memory_rates("host") | (memory_rates("gpu") if of_gpu else {})
    return rates | {ROW_RATE: row_rate(cluster)}
