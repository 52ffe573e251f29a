"""The machine, and the server's settings for it."""

import os

from harness import Cluster

# None of these changes how a statement runs. Minimal WAL speeds up loading, and autovacuum would
# work beside a timed statement.
BASE_SETTINGS = {
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "autovacuum": "off",
    "max_connections": 300,
}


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
