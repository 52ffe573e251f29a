"""Loads workloads, checks that all contenders give the same answer, times them, and reports."""

import json
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from harness import Cluster, Session

# A statement slower than this is timed once.
REPEAT_UNDER_MS = 5000


class UnavailableError(Exception):
    """A workload or a peer cannot run on this machine. The message says why."""


@dataclass(frozen=True)
class Contender:
    name: str
    timed: str
    answer: str  # a statement whose rows must be the same for all contenders; not timed
    device: str | None = None  # None for a peer
    unit: str = "rows"  # the figure in the job's details that peak memory is divided by
    set_up: Callable[[Cluster], None] = field(default=lambda _: None)


@dataclass(frozen=True)
class Table:
    name: str
    load: Callable[[Cluster], None]


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    table: Table
    contenders: Sequence[Contender]  # ratios are to the first that can run
    by_default: bool = True


def describe_machine(cluster: Cluster) -> str:
    with cluster.connect() as sql:
        lines = [f"PostgreSQL {sql.value('SHOW server_version')}"]
        for setting in ("shared_buffers", "max_parallel_workers_per_gather"):
            lines[0] += f", {setting} = {sql.value(f'SHOW {setting}')}"
        devices = "SELECT upper(device), coalesce(problem, name), threads FROM irregpu_devices"
        for device, name, threads in sql.run(devices):
            lines.append(f"{device}: {name}" + (f", {threads} threads" if threads else ""))
    return "\n".join(lines)


def prepare(cluster: Cluster, workloads: Sequence[Workload]) -> list[Workload]:
    """Loads the tables side by side, and returns the workloads that can run."""

    def loaded(table: Table) -> Table | None:
        try:
            table.load(cluster)
        except UnavailableError as reason:
            print(f"Skipping {table.name}: {reason}")
            return None
        return table

    tables = dict.fromkeys(workload.table for workload in workloads)
    print(f"Loading {', '.join(table.name for table in tables)}")
    with ThreadPoolExecutor() as pool:
        ready = set(pool.map(loaded, tables))
    with cluster.connect() as sql:
        sql.run("CREATE EXTENSION pg_prewarm")
        sql.run("CHECKPOINT")
    return [workload for workload in workloads if workload.table in ready]


def connect_as(cluster: Cluster, contender: Contender) -> Session:
    sql = cluster.connect()
    if contender.device:
        sql.run(f"SET irregpu.device = {contender.device}")
    return sql


def able_contenders(cluster: Cluster, workload: Workload, with_peers: bool) -> list[Contender]:
    with cluster.connect() as sql:
        devices = [*sql.usable_devices(), *([None] if with_peers else [])]
    able = []
    for contender in workload.contenders:
        try:
            if contender.device in devices:
                contender.set_up(cluster)
                able.append(contender)
        except UnavailableError as reason:
            print(f"Skipping {contender.name}: {reason}")
    return able


def time_contender(sql: Session, contender: Contender, runs: int) -> dict[str, Any]:
    """The statement's time and its job's phases, from the run with the median time."""
    samples: list[dict[str, Any]] = []
    while len(samples) < runs and not (samples and samples[0]["total_ms"] > REPEAT_UNDER_MS):
        began = time.perf_counter()
        sql.run(contender.timed)
        sample = {"total_ms": 1000 * (time.perf_counter() - began)}
        if contender.device:
            sample |= json.loads(sql.value("SELECT to_json(irregpu_last_job())"))
        samples.append(sample)
    median = statistics.median_high(sample["total_ms"] for sample in samples)
    return next(sample for sample in samples if sample["total_ms"] == median)


def format_row(name: str, sample: dict[str, Any], baseline_ms: float, unit: str) -> str:
    row = f"{name:<22}{sample['total_ms']:>11.1f}{sample['total_ms'] / baseline_ms:>8.1f}x"
    if "details" not in sample:
        return row
    phases = [sample[f"{phase}_ms"] for phase in ("read", "build", "compute")]
    row += "".join(f"{ms:>9.1f}" for ms in (*phases, sample["total_ms"] - sum(phases)))
    return f"{row}{sample['details']['peak_bytes'] / sample['details'][unit]:>12.1f}"


def run(cluster: Cluster, workload: Workload, runs: int, with_peers: bool) -> bool:
    """Returns whether all answers agreed."""
    print(f"\n{workload.name}: {workload.description}")
    contenders = able_contenders(cluster, workload, with_peers)
    with cluster.connect() as sql:
        sql.run(f"SELECT pg_prewarm('{workload.table.name}')")

    # The checks double as each connection's warm-up. Peers take long, so theirs run meanwhile.
    sessions = [connect_as(cluster, contender) for contender in contenders]
    for contender, sql in zip(contenders, sessions, strict=True):
        if not contender.device:
            sql.send(contender.answer)
    answers = [
        sql.run(contender.answer) if contender.device else sql.wait()
        for contender, sql in zip(contenders, sessions, strict=True)
    ]

    titles = "".join(f"{title:>9}" for title in ("ratio", "read", "build", "compute", "return"))
    print(f"{'ms':<22}{'statement':>11}{titles}{'bytes/' + contenders[0].unit[:-1]:>12}")
    baseline_ms = 0.0
    for contender, sql, answer in zip(contenders, sessions, answers, strict=True):
        with sql:
            if answer != answers[0]:
                print(f"{contender.name:<22}WRONG: answered {answer}, not {answers[0]}")
                continue
            sample = time_contender(sql, contender, runs)
        baseline_ms = baseline_ms or sample["total_ms"]
        print(format_row(contender.name, sample, baseline_ms, contender.unit))
    return all(answer == answers[0] for answer in answers)
