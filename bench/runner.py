"""Runs workloads in turn, so that one's failure does not touch the others."""

import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Cluster

from . import machine, report
from .loading import execute, load_tables
from .records import Outcome, Results
from .workload import Bench, Repetition, Table, UnavailableError, Workload


@dataclass(frozen=True)
class Options:
    results: Path
    repetition: Repetition
    device: str | None = None
    with_peers: bool = True
    stock: bool = False
    variant: str = ""  # follows a workload's name in the results, if options change its figures


class Runner:
    def __init__(self, cluster: Cluster, options: Options):
        self.cluster, self.options = cluster, options
        self.results = Results.resume(options.results, machine.describe(cluster))
        with cluster.connect() as sql:
            self.devices = [
                d for d in reversed(sql.usable_devices()) if options.device in (d, None)
            ]
            if not self.devices:
                problem = "SELECT min(problem) FROM irregpu_devices"
                raise UnavailableError(f"no GPU is usable: {sql.value(problem)}")

    def run_all(self, workloads: Sequence[Workload]) -> list[str]:
        """Returns the names of those that failed."""
        if "gpu" not in self.devices:
            workloads = [workload.without_gpu or workload for workload in workloads]
        print(report.describe_machine(self.results))
        began = time.monotonic()
        tables = dict.fromkeys(table for workload in workloads for table in workload.tables)
        print(f"Loading {len(tables)} tables", end="", flush=True)
        errors = load_tables(self.cluster, tables)
        print(f" took {time.monotonic() - began:.1f} s")
        in_order = sorted(workloads, key=lambda workload: workload.stock)
        return [workload.name for workload in in_order if not self.run(workload, errors)]

    def run(self, workload: Workload, errors: Mapping[Table, BaseException]) -> bool:
        name = workload.name + self.options.variant
        outcome = Outcome(name, workload.description, workload.with_ratios)
        print(report.heading(outcome), flush=True)
        began = time.monotonic()
        try:
            for table in workload.tables:
                if table in errors:
                    raise errors[table]
            self.measure(workload, outcome)
        except UnavailableError as reason:
            print(f"Skipped: {reason}")
            return True
        except Exception as error:
            traceback.print_exc(limit=-3)
            outcome.failures.append(f"{type(error).__name__}: {error}".strip())
            # Its statements may still be running. The next workload starts the server again.
            self.cluster.stop()
        outcome.seconds = time.monotonic() - began
        print(report.describe_outcome(outcome), flush=True)
        partial = bool(self.options.device) or not self.options.with_peers
        self.results.update(outcome, keep_others=partial)
        self.results.write(self.options.results)
        return not outcome.failures

    def measure(self, workload: Workload, outcome: Outcome) -> None:
        options = self.options
        settings = {} if workload.stock or options.stock else machine.tuned_settings()
        if settings != self.cluster.overrides or not self.cluster.server:
            self.cluster.overrides = settings
            self.cluster.restart()
        prewarming = (f"SELECT pg_prewarm('{table.name}')" for table in workload.tables)
        execute(self.cluster, "TABLE irregpu_devices", *prewarming)
        earlier = self.results.outcomes.get(outcome.workload)
        bench = Bench(
            self.cluster,
            self.devices,
            options.with_peers,
            options.repetition,
            outcome,
            earlier.measurements if earlier else (),
        )
        workload.measure(bench)
