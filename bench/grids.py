"""Poisson workloads: tiles against plain Jacobi, multigrid, and PyAMG as the CPU's peer."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness import Cluster, Session, SqlError, literal

from . import grid_data as data
from .grid_data import Array, Maker, module
from .measure import Table, UnavailableError, Workload, median_sample, ms_since

Sample = dict[str, Any]

# A job whose compute time is wanted is repeated for no longer than this.
COMPUTE_FOR_MS = 1000
# Without a GPU, sides are cut to these.
CPU_JACOBI_SIDE = 128
CPU_SIDE = 1024
# The paper's tile, overlap and sub-iterations come first.
TILINGS = {
    1: [(32, 4, 16), (32, 0, 16), (32, 8, 16), (32, 8, 32), (256, 32, 128), (1024, 64, 512)],
    2: [(32, 4, 32), (32, 0, 32), (32, 8, 32), (32, 4, 16), (32, 8, 64), (64, 8, 64)],
}
# What Jacobi reaches in about 10,000 sweeps at 4096 x 4096.
EQUAL_PROGRESS = 8.9e-4


@dataclass(frozen=True)
class Case:
    name: str
    side: int
    arrays: Sequence[Maker]  # value, and perhaps source and conductivity
    options: Mapping[str, object] = field(default_factory=dict)

    def call(self, table: str, **options: object) -> str:
        row = f"(SELECT cells FROM {table} WHERE side = {self.side} AND name = '%s')"
        arrays = ", ".join(row % make.__name__ for make in self.arrays)
        return f"gpu_poisson_array({arrays}, options => {as_json({**self.options, **options})})"

    def statement(self, table: str, **options: object) -> str:
        middle = self.side // 2
        return f"SELECT ({self.call(table, **options)})[{middle}][{middle}]"


# Takes the table, its cases, the number of runs and whether to run peers.
Report = Callable[[Cluster, str, Sequence[Case], int, bool], bool]


def as_json(options: Mapping[str, object]) -> str:
    return literal(json.dumps(options))


def has_gpu(cluster: Cluster) -> bool:
    with cluster.connect() as sql:
        return "gpu" in sql.usable_devices()


def fitting(cluster: Cluster, side: int, on_cpu: int = CPU_SIDE) -> int:
    return side if has_gpu(cluster) else min(side, on_cpu)


def connect_to_best(cluster: Cluster) -> Session:
    sql = cluster.connect()
    device = sql.usable_devices()[-1]
    sql.run(f"SET irregpu.device = {device}")
    if device == "cpu":
        print("There is no GPU, so these are the CPU's times, on grids cut to the size shown.")
    return sql


def time_job(sql: Session, statement: str) -> Sample:
    began = time.perf_counter()
    answer = sql.run(statement)[0]
    sample = {"total_ms": ms_since(began), "answer": answer}
    job = json.loads(sql.value("SELECT to_json(irregpu_last_job())"))
    return sample | dict(job) | dict(job["details"])


def time_compute(sql: Session, statement: str, runs: int) -> Sample:
    samples = [time_job(sql, statement)]
    while len(samples) <= runs and sum(s["total_ms"] for s in samples) < COMPUTE_FOR_MS:
        samples.append(time_job(sql, statement))
    samples = sorted(samples[1:] or samples, key=lambda sample: sample["compute_ms"])
    return samples[len(samples) // 2]


def load_cases(cluster: Cluster, table: str, cases: Sequence[Case], pack: bool) -> None:
    makers = {make for case in cases for make in case.arrays}
    sides = {make: sorted({c.side for c in cases if make in c.arrays}) for make in makers}
    data.load_arrays(cluster, table, sides, pack)


def load_cells(cluster: Cluster, table: str, side: int, columns: str, rows: str) -> None:
    """The x of `rows` is every one from 0 to side - 1."""
    with cluster.connect() as sql:
        sql.run(f"""CREATE TABLE {table} AS SELECT {columns}, 1::float8 AS source
            FROM {rows}, LATERAL (SELECT generate_series(0, {side - 1}) AS x) xs""")


class Race:
    """The paper's test: a frame of zeros about n unknowns a side, which start from 1."""

    def __init__(self, name: str, dimensions: int, unknowns: int, tolerance: float):
        self.name, self.dimensions = name, dimensions
        self.unknowns, self.tolerance = unknowns, tolerance

    def workload(self, description: str) -> Workload:
        table = Table(self.name, self.load, vacuumed=True)
        return Workload(self.name, description, table, by_default=False, measure=self.measure)

    def case(self, cluster: Cluster) -> Case:
        n = fitting(cluster, self.unknowns, CPU_JACOBI_SIDE)
        options = {"initial": 1, "tolerance": self.tolerance}
        options |= dict.fromkeys(("dx", "dy")[: self.dimensions], 1 / (n + 1))
        name = f"{n} x {n}" if self.dimensions == 2 else f"{n} copies of {n}"
        return Case(name, n + 2, (data.frame, data.ones), options)

    def load(self, cluster: Cluster) -> None:
        case = self.case(cluster)
        if self.dimensions == 2:
            load_cases(cluster, self.name, [case], pack=False)
            return
        value = f"CASE WHEN x IN (0, {case.side - 1}) THEN 0::float8 END"
        columns = f"copy, x / {case.side - 1}::float8 AS x, {value} AS value"
        load_cells(cluster, self.name, case.side, columns, f"generate_series(3, {case.side}) copy")

    def statement(self, case: Case, **options: object) -> str:
        if self.dimensions == 2:
            return case.statement(self.name, **options)
        return f"""SELECT max(value) FROM gpu_poisson('{self.name}', source_column => 'source',
            grid_column => 'copy', options => {as_json({**case.options, **options})})"""

    def measure(self, cluster: Cluster, runs: int, _with_peers: bool) -> bool:
        case = self.case(cluster)
        contenders: dict[str, dict[str, object]] = {"jacobi": {"method": "jacobi"}}
        for tile, overlap, sweeps in TILINGS[self.dimensions]:
            tiling = {"tile": tile, "overlap": overlap, "sub_iterations": sweeps}
            name = f"tile {tile}, overlap {overlap}, {sweeps} sweeps"
            contenders[name] = {"method": "hierarchical", **tiling}
        samples = []
        with connect_to_best(cluster) as sql:
            print_row(
                case.name, "compute ms", "speed-up", "iterations", "us each", "residual", "centre"
            )
            for name, options in contenders.items():
                sample = time_compute(sql, self.statement(case, **options), runs)
                samples.append(sample)
                ms, iterations = sample["compute_ms"], sample["iterations"]
                speed_up = f"{samples[0]['compute_ms'] / ms:.2f}x"
                reached = f"{sample['residual']:.3e}", f"{float(sample['answer'][0]):.4f}"
                print_row(name, ms, speed_up, iterations, 1000 * ms / iterations, *reached)
        return verdict(all(sample["residual"] <= self.tolerance for sample in samples))


def print_row(name: str, *cells: object) -> None:
    print(f"{name:<36}" + "".join(f"{c:>12{'.2f' if isinstance(c, float) else ''}}" for c in cells))


def verdict(right: bool) -> bool:
    if not right:
        print("WRONG: an answer above is missing, or is not within its tolerance")
    return right


def sizes(largest: int) -> list[Case]:
    return [
        Case(f"{name} source", side, (data.frame, source))
        for name, source in (("constant", data.ones), ("random", data.noise))
        for side in (256, 512, 1024, 2048, 4096)
        if side <= largest
    ]


def hard_cases(side: int) -> list[Case]:
    plain = (data.frame, data.ones)
    return [
        Case("fixed discs", side, (data.frame_and_discs, data.ones)),
        Case("dx = 10 dy", side, plain, {"dx": 10, "dy": 1}),
        Case("blocks of 1 and 1e6", side, (*plain, data.blocks)),
        Case("cells of 1 and 1e6", side, (*plain, data.two_valued)),
        Case("thin walls", side, (data.frame_and_walls, data.ones, data.between_walls)),
        Case("voids", side, (data.terrain_with_voids,)),
        Case("voids, biharmonic", side, (data.terrain_with_voids,), {"fill": "biharmonic"}),
    ]


def stored_cases(side: int) -> list[Case]:
    return [
        Case("constant source", side, (data.frame, data.ones)),
        Case("random source", side, (data.frame, data.noise)),
        Case("voids", side, (data.terrain_with_voids,)),
    ]


def compute_times(
    cluster: Cluster, table: str, cases: Sequence[Case], runs: int, _peers: bool
) -> bool:
    solved = True
    with connect_to_best(cluster) as sql:
        print_row("", "side", "compute ms", "iterations", "aggregated", "residual", "bytes/cell")
        for case in cases:
            try:
                sample = time_compute(sql, case.statement(table), runs)
            except SqlError as error:
                print(f"{case.name:<36}{error}")
                solved = False
                continue
            counts = sample["iterations"], sample.get("aggregated_iterations", 0)
            figures = f"{sample['residual']:.1e}", sample["peak_bytes"] / case.side**2
            print_row(case.name, case.side, float(sample["compute_ms"]), *counts, *figures)
    return verdict(solved)


def print_phase_titles() -> None:
    print_row("ms", "statement", "read", "build", "compute", "other", "iterations", "bytes/cell")


def time_phases(sql: Session, name: str, statement: str, side: int, runs: int) -> Sample:
    sample = median_sample(lambda: time_job(sql, statement), runs)
    phases = [float(sample[f"{phase}_ms"]) for phase in ("read", "build", "compute")]
    times = sample["total_ms"], *phases, sample["total_ms"] - sum(phases)
    print_row(f"{name}, {side}", *times, sample["iterations"], sample["peak_bytes"] / side**2)
    return sample


def holds_in_the_middle(cluster: Cluster, sql: Session, table: str, case: Case) -> bool:
    """Checks the equation and the fixed cells along one row of the answer."""
    np = module("numpy")
    y = case.side // 2
    above, row, below = data.fetch_array(cluster, sql, f"({case.call(table)})[{y}:{y + 2}][:]")
    given, *source = (make(case.side)[y] for make in case.arrays)
    residual = 4 * row - above - below - np.roll(row, 1) - np.roll(row, -1) - sum(source)
    free = np.isnan(given)
    return bool((row == given)[~free].all() and abs(residual[1:-1][free[1:-1]]).max() < 1e-3)


def statement_times(
    cluster: Cluster, table: str, cases: Sequence[Case], runs: int, _peers: bool
) -> bool:
    with connect_to_best(cluster) as sql:
        print_phase_titles()
        for case in cases:
            time_phases(sql, case.name, case.statement(table), case.side, runs)
        stored = f"""SELECT string_agg(format('%s %s MB%s', name, pg_column_size(cells) >> 20,
            ' in ' || pg_column_compression(cells)), ', ' ORDER BY name) FROM {table}"""
        print(f"Stored: {sql.value(stored)}")
        return verdict(all(holds_in_the_middle(cluster, sql, table, case) for case in cases))


def load_table(cluster: Cluster) -> None:
    side = fitting(cluster, 2048)
    value = f"CASE WHEN x IN (0, {side - 1}) OR y IN (0, {side - 1}) THEN 0::float8 END AS value"
    load_cells(
        cluster, "poisson_table", side, f"x, y, {value}", f"generate_series(0, {side - 1}) y"
    )


def table_times(cluster: Cluster, runs: int, _with_peers: bool) -> bool:
    side = fitting(cluster, 2048)
    statement = """SELECT count(*), max(value)
        FROM gpu_poisson('poisson_table', source_column => 'source')"""
    with connect_to_best(cluster) as sql:
        print_phase_titles()
        rows, peak = time_phases(sql, "constant source", statement, side, runs)["answer"]
    # The series for the unit square gives 0.0736713 at its centre.
    return verdict(int(rows) == side**2 and abs(float(peak) / (side - 1) ** 2 - 0.0736713) < 1e-6)


def set_threads(sql: Session, threads: int) -> None:
    sql.run("LOAD 'irregpu'")
    sql.run(f"ALTER SYSTEM SET irregpu.threads = {threads}")
    sql.run("SELECT pg_reload_conf()")
    while sql.value("SHOW irregpu.threads") != str(threads):
        time.sleep(0.01)


def time_pyamg(source: Array, ours: Array, our_ms: float) -> bool:
    """The matrix is assembled before the clock starts."""
    pyamg = module("pyamg")
    right_side = source[1:-1, 1:-1].ravel()
    matrix = pyamg.gallery.poisson(source[1:-1, 1:-1].shape, format="csr")
    agreed = True
    for name in ("ruge_stuben", "smoothed_aggregation"):
        residuals: list[float] = []
        began = time.perf_counter()
        solver = getattr(pyamg, f"{name}_solver")(matrix)
        set_up_ms = ms_since(began)
        theirs = solver.solve(right_side, tol=1e-8, accel="cg", residuals=residuals)
        ms = ms_since(began)
        difference = abs(theirs - ours[1:-1, 1:-1].ravel()).max() / abs(theirs).max()
        agreed &= bool(difference < 1e-6)
        print_row(f"PyAMG {name}", ms, "", set_up_ms, ms - set_up_ms, "", len(residuals) - 1)
        print(f"    {ms / our_ms:.1f}x the time on all threads; answers differ by {difference:.0e}")
    return agreed


def cpu_times(cluster: Cluster, table: str, cases: Sequence[Case], runs: int, peers: bool) -> bool:
    (case,) = cases
    with cluster.connect() as sql:
        sql.run("SET irregpu.device = cpu")
        print_phase_titles()
        sample = time_phases(sql, "irregpu cpu", case.statement(table), case.side, runs)
        set_threads(sql, 1)
        alone = time_phases(sql, "irregpu cpu, one thread", case.statement(table), case.side, runs)
        set_threads(sql, 0)
        ours = data.fetch_array(cluster, sql, case.call(table))
    agreed = alone["answer"] == sample["answer"]
    try:
        agreed &= not peers or time_pyamg(case.arrays[1](case.side), ours, sample["total_ms"])
    except UnavailableError as reason:
        print(f"Skipping PyAMG: {reason}")
    return verdict(agreed)


def on_arrays(
    name: str, description: str, cases: Callable[[int], list[Case]], report: Report, whole: bool
) -> Workload:
    """Whole statements are timed by default, on arrays with the default storage."""

    def load(cluster: Cluster) -> None:
        load_cases(cluster, name, cases(fitting(cluster, 4096)), pack=whole)

    def measure(cluster: Cluster, runs: int, with_peers: bool) -> bool:
        return report(cluster, name, cases(fitting(cluster, 4096)), runs, with_peers)

    table = Table(name, load, vacuumed=True)
    return Workload(name, description, table, by_default=whole, measure=measure)


def workloads() -> list[Workload]:
    def small(_largest: int) -> list[Case]:
        return stored_cases(CPU_SIDE)[:1]

    return [
        on_arrays(
            "poisson_array",
            "whole statements on stored arrays",
            stored_cases,
            statement_times,
            True,
        ),
        Workload(
            "poisson_table",
            "a whole statement on a table of cells",
            Table("poisson_table", load_table, vacuumed=True),
            measure=table_times,
        ),
        on_arrays("poisson_cpu", "the CPU path and PyAMG, to 1e-8", small, cpu_times, True),
        on_arrays(
            "poisson_sizes", "multigrid to 1e-8 as the grid grows", sizes, compute_times, False
        ),
        on_arrays(
            "poisson_hard", "multigrid to 1e-8 on harder problems", hard_cases, compute_times, False
        ),
        Race("jacobi_1d", 1, 1024, 1e-4).workload("copies of a 1-D problem, to 1e-4"),
        Race("jacobi_1024", 2, 1024, 1e-4).workload("a square, to 1e-4"),
        Race("jacobi_4096", 2, 4096, EQUAL_PROGRESS).workload("a large square, to equal progress"),
    ]
