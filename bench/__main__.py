import argparse
import os
import sys

from harness import Cluster

from . import graphs, grids, growth, operations, shapes, topics, trees
from .measure import describe_machine, prepare, run

FAMILIES = (graphs, trees, topics, shapes, grids, growth, operations)


def server_settings(cores: int, stock: bool) -> dict[str, object]:
    # Minimal WAL only speeds up loading; the tables are still ordinary logged ones.
    settings: dict[str, object] = {"wal_level": "minimal", "max_wal_senders": 0}
    if not stock:
        memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") >> 20
        settings |= {
            "shared_buffers": f"{min(memory_mb // 3, 8192)}MB",
            "max_worker_processes": cores + 8,
            "max_parallel_workers": cores,
            "max_parallel_workers_per_gather": cores - 1,
        }
    return settings


def main() -> int:
    workloads = {w.name: w for family in FAMILIES for w in family.workloads()}
    parser = argparse.ArgumentParser(prog='make bench ARGS="..."')
    parser.add_argument("workload", nargs="*", help=f"any of: {', '.join(workloads)}")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each statement")
    parser.add_argument("--cores", type=int, help="use only this many cores")
    parser.add_argument("--stock", action="store_true", help="stock shared_buffers and workers")
    parser.add_argument("--no-peers", action="store_true", help="time irregpu alone")
    arguments = parser.parse_args()
    if unknown := set(arguments.workload) - set(workloads):
        parser.error(f"unknown workload: {', '.join(unknown)}")
    chosen = [workloads[name] for name in arguments.workload]
    chosen = chosen or [w for w in workloads.values() if w.by_default]

    cores = sorted(os.sched_getaffinity(0))[: arguments.cores]
    os.sched_setaffinity(0, cores)
    with Cluster(server_settings(len(cores), arguments.stock)) as cluster:
        print(describe_machine(cluster))
        ready = prepare(cluster, chosen)
        agreed = [run(cluster, w, arguments.runs, not arguments.no_peers) for w in ready]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
