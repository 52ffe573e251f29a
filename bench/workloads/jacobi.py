"""The paper's test of tiles against plain Jacobi: a frame of zeros, and a start from 1."""

from dataclasses import dataclass, replace

from ..loading import from_query
from ..workload import Bench, Statement, Table, Workload, as_json
from . import grid_data as data
from .grids import Case

CPU_UNKNOWNS = 128
# The paper's tile, overlap and sub-iterations come first.
TILINGS = {
    1: [(32, 4, 16), (32, 0, 16), (32, 8, 16), (32, 8, 32), (256, 32, 128), (1024, 64, 512)],
    2: [(32, 4, 32), (32, 0, 32), (32, 8, 32), (32, 4, 16), (32, 8, 64), (64, 8, 64)],
}
# What Jacobi reaches in about 10,000 sweeps at 4096 x 4096.
EQUAL_PROGRESS = 8.9e-4
# These runs are long and steady, so they are repeated less.
MOST_MS = 500


@dataclass(frozen=True)
class Race:
    name: str
    dimensions: int
    unknowns: int  # on a side
    tolerance: float

    @property
    def case(self) -> Case:
        n = self.unknowns
        options = {"initial": 1, "tolerance": self.tolerance}
        options |= dict.fromkeys(("dx", "dy")[: self.dimensions], 1 / (n + 1))
        name = f"{n} x {n}" if self.dimensions == 2 else f"{n} copies of {n}"
        return Case(name, n + 2, (data.frame, data.ones), options)

    @property
    def lines(self) -> Table:
        last = self.unknowns + 1
        return from_query(
            f"lines_{self.unknowns}",
            f"""SELECT copy, x / {last}::float8 AS x,
                    CASE WHEN x IN (0, {last}) THEN 0::float8 END AS value, 1::float8 AS source
                FROM generate_series(1, {self.unknowns}) copy,
                    LATERAL (SELECT generate_series(0, {last}) AS x) xs""",
        )

    def statement(self, **options: object) -> Statement:
        if self.dimensions == 2:
            return self.case.statement(**options)
        return Statement(f"""SELECT max(value) FROM gpu_poisson('{self.lines.name}',
            source_column => 'source', grid_column => 'copy',
            options => {as_json({**self.case.options, **options})})""")

    def measure(self, bench: Bench) -> None:
        bench = bench.within(MOST_MS)
        device = bench.devices[0]
        contenders: dict[str, dict[str, object]] = {"jacobi": {"method": "jacobi"}}
        for tile, overlap, sweeps in TILINGS[self.dimensions]:
            tiling = {"tile": tile, "overlap": overlap, "sub_iterations": sweeps}
            name = f"tile {tile}, overlap {overlap}, {sweeps} sweeps"
            contenders[name] = {"method": "hierarchical", **tiling}
        plain_ms = 0.0
        for name, options in contenders.items():
            sample = bench.time(device, self.statement(**options))
            ms, iterations = sample.job["compute_ms"], sample.job["iterations"]
            plain_ms = plain_ms or ms
            figures = {
                "speed-up": round(plain_ms / ms, 2),
                "iterations": iterations,
                "us each": round(1000 * ms / iterations, 2),
                "residual": f"{sample.job['residual']:.3e}",
                "centre": round(float(sample.answer[0][0]), 4),
            }
            bench.record(f"{device}, {self.case.name}, {name}", sample, figures)
            bench.check(sample.job["residual"] <= self.tolerance, f"{name} is not solved")

    def workload(self) -> Workload:
        tables = self.case.tables if self.dimensions == 2 else [self.lines]
        description = f"{self.case.name}, to {self.tolerance:.1e}; the speed-up is of compute"
        return Workload(self.name, description, tables, self.measure, with_ratios=False)


def workloads() -> list[Workload]:
    return [
        replace(race.workload(), without_gpu=replace(race, unknowns=CPU_UNKNOWNS).workload())
        for race in (
            Race("jacobi_1d", 1, 1024, 1e-4),
            Race("jacobi_1024", 2, 1024, 1e-4),
            Race("jacobi_4096", 2, 4096, EQUAL_PROGRESS),
        )
    ]
