"""What a workload is, and what it measures with."""

import importlib
import json
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from harness import Cluster, Session, literal
from harness.session import Row, rows_of

from .records import Figure, Measurement, Outcome

# Beside this a warm-up makes no difference, so the first run is the only one.
ONCE_OVER_MS = 10_000
# A quick statement gets more than its number of runs, until it has had this long.
REPEAT_FOR_MS = 200
EVICT = "SELECT irregpu_evict()"


class UnavailableError(Exception):
    """A workload or a peer cannot run on this machine. The message says why."""


@dataclass(frozen=True)
class Table:
    name: str
    load: Callable[[Cluster], None] = field(compare=False)
    vacuumed: bool = True


@dataclass(frozen=True)
class Statement:
    sql: str
    before: str = ""  # runs before each run, and is not timed


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    tables: Sequence[Table]
    measure: Callable[["Bench"], None]
    by_default: bool = False
    with_ratios: bool = True  # its contenders all do the same work
    stock: bool = False  # it runs with PostgreSQL's own settings
    headline: str = ""  # its title in the chart
    without_gpu: "Workload | None" = None  # a smaller one, to run in its place


@dataclass(frozen=True)
class Sample:
    """One timed run."""

    total_ms: float
    answer: Any = None
    job: Mapping[str, Any] = field(default_factory=dict)  # irregpu_last_job(), with its details

    def phases(self) -> dict[str, float]:
        """`return` is all that the job does not account for. A scan's phases overlap."""
        if not self.job:
            return {}
        phases = {phase: float(self.job[f"{phase}_ms"]) for phase in ("read", "build", "compute")}
        rest = self.total_ms - sum(phases.values())
        return phases | ({"return": rest} if rest >= 0 else {})


@dataclass(frozen=True)
class Repetition:
    runs: int
    most_ms: float  # no further run starts after this long

    def median(self, take: Callable[[], Sample], *, warm: bool = False) -> Sample:
        """Unless the same work has just run, the first run is a warm-up."""
        samples = [take()]
        if not warm and samples[0].total_ms < ONCE_OVER_MS:
            samples = [take()]
        while (spent := sum(sample.total_ms for sample in samples)) < self.most_ms and (
            len(samples) < self.runs or spent < REPEAT_FOR_MS
        ):
            samples.append(take())
        median = statistics.median_high(sample.total_ms for sample in samples)
        return next(sample for sample in samples if sample.total_ms == median)


def module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise UnavailableError(f"Python lacks {name}") from error


def as_json(options: Mapping[str, object]) -> str:
    return literal(json.dumps(options))


def storing(call: str) -> Statement:
    """Leaves a model in the table `trained`."""
    return Statement(
        f"CREATE TABLE trained AS SELECT {call} AS model", "DROP TABLE IF EXISTS trained"
    )


def ms_since(began: float) -> float:
    return 1000 * (time.perf_counter() - began)


def time_call(call: Callable[[], Any]) -> Sample:
    began = time.perf_counter()
    answer = call()
    return Sample(ms_since(began), answer)


def time_query(sql: Session, statement: Statement) -> Sample:
    """Until the client has every row. Python then takes microseconds to convert each value."""
    if statement.before:
        sql.run(statement.before)
    began = time.perf_counter()
    sql.send(statement.sql)
    result = sql.receive()
    return Sample(ms_since(began), rows_of(result))


def time_job(sql: Session, statement: Statement) -> Sample:
    sample = time_query(sql, statement)
    job = json.loads(sql.value("SELECT to_json(irregpu_last_job())"))
    return Sample(sample.total_ms, sample.answer, job.pop("details") | job)


@dataclass(frozen=True)
class Bench:
    """A workload times its contenders with this, and reports only through it."""

    cluster: Cluster
    devices: Sequence[str]  # those to time, the GPU first
    with_peers: bool
    repetition: Repetition
    outcome: Outcome
    earlier: Sequence[Measurement]  # of this workload on this machine

    @property
    def users_device(self) -> str:
        """`auto`, unless there is only one device to time."""
        return "auto" if len(self.devices) > 1 else self.devices[0]

    def within(self, most_ms: float) -> "Bench":
        """One that stops repeating a statement sooner."""
        return replace(self, repetition=replace(self.repetition, most_ms=most_ms))

    def connect(self, device: str = "auto") -> Session:
        sql = self.cluster.connect()
        sql.run(f"SET irregpu.device = {device}")
        return sql

    def run(self, statement: str, device: str = "auto") -> list[Row]:
        with self.connect(device) as sql:
            return sql.run(statement)

    def value(self, statement: str) -> str:
        with self.connect() as sql:
            return sql.value(statement)

    def time(self, device: str, statement: Statement, *, warm: bool = False) -> Sample:
        with self.connect(device) as sql:
            return self.repetition.median(lambda: time_job(sql, statement), warm=warm)

    def record(
        self,
        contender: str,
        sample: Sample,
        figures: Mapping[str, Figure] | None = None,
        *,
        is_peer: bool = False,
    ) -> None:
        self.outcome.measurements.append(
            Measurement(contender, sample.total_ms, sample.phases(), dict(figures or {}), is_peer)
        )

    def note(self, text: str) -> None:
        self.outcome.notes.append(text)

    def check(self, holds: bool, otherwise: str) -> None:
        if not holds:
            self.outcome.failures.append(otherwise)

    def check_same(self, answers: Sequence[object]) -> None:
        self.check(all(a == answers[0] for a in answers), f"the answers differ: {answers!s:.400}")

    @contextmanager
    def if_available(self, peer: str) -> Iterator[None]:
        try:
            yield
        except UnavailableError as reason:
            self.note(f"Skipped {peer}: {reason}")
