"""Loads workloads, checks that all contenders give the same answer, times them, and reports."""

import json
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Any

from harness import Cluster, Session
from harness.session import Row

# A statement slower than this is timed once.
REPEAT_UNDER_MS = 5000
# A quicker one is repeated until it has had this long, and its number of runs.
REPEAT_FOR_MS = 200

# Takes the number of runs and whether to run peers. Returns whether all answers agreed.
Measure = Callable[[Cluster, int, bool], bool]


class UnavailableError(Exception):
    """A workload or a peer cannot run on this machine. The message says why."""


@dataclass(frozen=True)
class Contender:
    name: str
    timed: str
    answer: str  # a statement whose rows must be the same for all contenders; not timed
    device: str | None = None  # None for a peer
    resident: bool = False  # otherwise each run reads its table anew
    reconnects: bool = False  # each run is the first statement of a new connection
    unit: str = "rows"  # the figure in the job's details that peak memory is divided by
    set_up: Callable[[Cluster], None] = field(default=lambda _: None)


@dataclass(frozen=True)
class Table:
    name: str
    load: Callable[[Cluster], None]
    vacuumed: bool


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    table: Table
    contenders: Sequence[Contender] = ()  # ratios are to the first that can run
    by_default: bool = True
    measure: Measure | None = None  # in place of contenders
    afterwards: Callable[[Cluster], None] = field(default=lambda _: None)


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
        # Only now: a load that is still running would keep VACUUM from marking pages all-visible.
        for table in filter(ready.__contains__, tables):
            sql.run(f"{'VACUUM ' if table.vacuumed else ''}ANALYZE {table.name}")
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


def ms_since(began: float) -> float:
    return 1000 * (time.perf_counter() - began)


def time_once(cluster: Cluster, sql: Session, contender: Contender) -> dict[str, Any]:
    if contender.device and not contender.resident:
        sql.run("SELECT irregpu_evict()")
    with connect_as(cluster, contender) if contender.reconnects else nullcontext(sql) as timed:
        began = time.perf_counter()
        timed.run(contender.timed)
        sample: dict[str, Any] = {"total_ms": ms_since(began)}
        if contender.device:
            sample |= json.loads(timed.value("SELECT to_json(irregpu_last_job())"))
            assert sample["resident"] == contender.resident, sample
    return sample


def median_sample(take: Callable[[], dict[str, Any]], runs: int) -> dict[str, Any]:
    samples = [take()]
    if samples[0]["total_ms"] < REPEAT_UNDER_MS:
        samples = []  # that was the warm-up
        while len(samples) < runs or sum(s["total_ms"] for s in samples) < REPEAT_FOR_MS:
            samples.append(take())
    median = statistics.median_high(sample["total_ms"] for sample in samples)
    return next(sample for sample in samples if sample["total_ms"] == median)


def time_statement(sql: Session, statement: str) -> dict[str, Any]:
    began = time.perf_counter()
    answer = sql.run(statement)[0][0]
    return {"total_ms": ms_since(began), "answer": answer}


def time_model(sql: Session, device: str, call: str, runs: int) -> dict[str, Any]:
    """Times storing what the call returns, which is left in the table `trained`."""

    def take() -> dict[str, Any]:
        sql.run("DROP TABLE IF EXISTS trained")
        began = time.perf_counter()
        sql.run(f"CREATE TABLE trained AS SELECT {call} AS model")
        sample = {"total_ms": ms_since(began)}
        return sample | dict(json.loads(sql.value("SELECT to_json(irregpu_last_job())")))

    sql.run(f"SET irregpu.device = {device}")
    return median_sample(take, runs)


def time_contender(cluster: Cluster, contender: Contender, runs: int) -> dict[str, Any]:
    """The statement's time and its job's phases, from the run with the median time."""
    if contender.resident:
        with connect_as(cluster, contender) as builder:
            builder.run(contender.timed)
    with connect_as(cluster, contender) as sql:
        return median_sample(lambda: time_once(cluster, sql, contender), runs)


def format_row(contender: Contender, sample: dict[str, Any], baseline_ms: float) -> str:
    total_ms = sample["total_ms"]
    row = f"{contender.name:<30}{total_ms:>11.2f}{total_ms / baseline_ms:>9.1f}x"
    if not contender.device:
        return row
    phases = [sample[f"{phase}_ms"] for phase in ("read", "build", "compute")]
    row += "".join(f"{ms:>10.2f}" for ms in (*phases, total_ms - sum(phases)))
    return f"{row}{sample['details']['peak_bytes'] / sample['details'][contender.unit]:>11.1f}"


def answers_of(cluster: Cluster, contenders: Sequence[Contender]) -> list[list[Row]]:
    """Nothing is timed here, so they run side by side."""
    with ExitStack() as stack:
        sessions = [stack.enter_context(connect_as(cluster, each)) for each in contenders]
        for contender, sql in zip(contenders, sessions, strict=True):
            sql.send(contender.answer)
        return [sql.wait() for sql in sessions]


def run(cluster: Cluster, workload: Workload, runs: int, with_peers: bool) -> bool:
    """Returns whether all answers agreed."""
    print(f"\n{workload.name}: {workload.description}")
    contenders = able_contenders(cluster, workload, with_peers)
    with cluster.connect() as sql:
        sql.run(f"SELECT pg_prewarm('{workload.table.name}')")
    if workload.measure:
        return workload.measure(cluster, runs, with_peers)
    answers = answers_of(cluster, contenders)

    titles = "".join(f"{title:>10}" for title in ("ratio", "read", "build", "compute", "other"))
    print(f"{'ms':<30}{'statement':>11}{titles}{'bytes/' + contenders[0].unit[:-1]:>11}")
    baseline_ms = 0.0
    for contender, answer in zip(contenders, answers, strict=True):
        if answer != answers[0]:
            print(f"{contender.name:<30}WRONG: answered {answer}, not {answers[0]}")
            continue
        sample = time_contender(cluster, contender, runs)
        baseline_ms = baseline_ms or sample["total_ms"]
        print(format_row(contender, sample, baseline_ms))
    workload.afterwards(cluster)
    return all(answer == answers[0] for answer in answers)
