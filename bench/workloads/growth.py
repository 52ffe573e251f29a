"""Time and memory at a usual size and at ten times that, and the time to cancel or to refuse."""

import math
import threading
from collections.abc import Callable
from pathlib import Path

from harness import Session, SqlError

from ..workload import EVICT, Bench, Sample, Statement, Workload, time_call, time_query
from . import growth_cases as cases
from .growth_cases import Case
from .growth_graphs import analysis_cases, route_cases

FACTOR = 10
# Sorting and cache misses stay below this, and a quadratic step gives about 100.
SUSPECT_RATIO = 30
# Less than these is too small to give a ratio.
LEAST_MS = 2.0
LEAST_MB = 2.0
# A user takes a longer wait for a hang.
SLOW_CANCEL_MS = 1000
LIMIT_EXCEEDED = "54000"
SAMPLE_SECONDS = 0.002
SETTINGS = "SET jit = off; SET irregpu.enable_resident = off"
FAMILIES = {
    "parsers": cases.parser_cases,
    "graphs": cases.graph_cases,
    "routes": route_cases,
    "analysis": analysis_cases,
    "trees": cases.tree_cases,
    "topics": cases.topic_cases,
    "shapes": cases.shape_cases,
    "grids": cases.grid_cases,
}


def backend_peak_bytes(sql: Session) -> int:
    """0 where the system does not say."""
    lines = Path(f"/proc/{sql.pid}/status").read_text().splitlines()
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


def peak_megabytes(bench: Bench, statement: str) -> float:
    """What a new backend grows by, and the most that the engine is seen to hold meanwhile."""
    used = "SELECT coalesce(sum(memory_used), 0) FROM irregpu_devices"
    with bench.connect(bench.users_device) as sql, bench.connect() as watcher:
        sql.run(EVICT)
        backend_before = backend_peak_bytes(sql)
        samples = [int(watcher.value(used))]
        running = threading.Thread(target=sql.run, args=[statement])
        running.start()
        while running.is_alive():
            samples.append(int(watcher.value(used)))
            running.join(SAMPLE_SECONDS)
        return (backend_peak_bytes(sql) - backend_before + max(samples) - samples[0]) / 2**20


def prepare(sql: Session, case: Case, size: int) -> None:
    rows = case.rows(size) if callable(case.rows) else case.rows.replace("{n}", str(size))
    sql.run(case.set_up.replace("{n}", str(size)))
    sql.run(f"DROP TABLE IF EXISTS grown; CREATE TABLE grown AS {rows}")
    sql.run("VACUUM ANALYZE grown")
    sql.run(f"{SETTINGS}; SET statement_timeout = '30s'")


def measure_size(bench: Bench, case: Case, size: int) -> tuple[float, float]:
    with bench.connect(bench.users_device) as sql:
        prepare(sql, case, size)
        runs = range(bench.repetition.runs)
        ms = min(time_query(sql, Statement(case.timed)).total_ms for _ in runs)
    return ms, peak_megabytes(bench, case.timed)


def attempt(sql: Session, statement: str) -> Sample:
    """Its answer is the first line of the error."""

    def run() -> str:
        try:
            sql.run(statement)
        except SqlError as error:
            return str(error).splitlines()[0]
        return "no error"

    return time_call(run)


def cancel_ms(bench: Bench, statement: str, whole_ms: float) -> float:
    """How long the statement goes on after a timeout that strikes half way through it."""
    timeout_ms = math.ceil(whole_ms / 2)
    with bench.connect(bench.users_device) as sql:
        sql.run(f"{SETTINGS}; SET statement_timeout = {timeout_ms}")
        return max(attempt(sql, statement).total_ms - timeout_ms, 0)


def growing(name: str, listed: Callable[[], list[Case]]) -> Workload:
    def measure(bench: Bench) -> None:
        for case in listed():
            ms, mb = measure_size(bench, case, case.size)
            more_ms, more_mb = measure_size(bench, case, FACTOR * case.size)
            ratios = more_ms / max(ms, LEAST_MS), more_mb / max(mb, LEAST_MB)
            titles = (f"at {FACTOR}x", "time grows", "MB", f"MB at {FACTOR}x", "memory grows")
            values = (round(value, 1) for value in (more_ms, ratios[0], mb, more_mb, ratios[1]))
            figures = {**dict(zip(titles, values, strict=True)), "size": case.size}
            late_ms = cancel_ms(bench, case.timed, more_ms)
            bench.record(case.name, Sample(ms), {**figures, "ms to cancel": round(late_ms)})
            bench.check(late_ms <= SLOW_CANCEL_MS, f"{case.name} is slow to cancel")
            bench.check(max(ratios) <= SUSPECT_RATIO, f"{case.name} grows faster than its size")

    description = f"time and memory at a usual size and at {FACTOR} times that"
    return Workload(f"growth-{name}", description, cases.FIXTURES, measure, with_ratios=False)


def refusals(bench: Bench) -> None:
    with bench.connect(bench.users_device) as sql:
        for case in cases.excesses():
            prepare(sql, case, case.size)
            sample = attempt(sql, case.timed)
            bench.record(case.name, sample, {"size": case.size})
            bench.check(sample.answer.startswith(LIMIT_EXCEEDED), f"{case.name}: {sample.answer}")


def workloads() -> list[Workload]:
    description = "the time to refuse what is past a limit"
    return [
        *(growing(name, listed) for name, listed in FAMILIES.items()),
        Workload("growth-limits", description, cases.FIXTURES, refusals, with_ratios=False),
    ]
