"""Multigrid on arrays and tables, with PyAMG and the sine transform as the peers."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from harness import SqlError

from ..loading import from_query
from ..machine import cores
from ..records import Figure
from ..workload import (
    Bench,
    Sample,
    Statement,
    Table,
    Workload,
    as_json,
    module,
    ms_since,
    time_call,
)
from . import grid_data as data
from .grid_data import Array, Maker

SIDE = 4096
CPU_SIDE = 1024  # in place of SIDE, without a GPU
PEER_SIDE = 1024
TABLE_SIDE = 2048
# The series for the unit square gives this at its centre.
CENTRE = 0.0736713


@dataclass(frozen=True)
class Case:
    name: str
    side: int
    arrays: Sequence[Maker]  # value, and perhaps source and conductivity
    options: Mapping[str, object] = field(default_factory=dict)
    packed: bool = False  # the arrays have the default storage

    @property
    def tables(self) -> list[Table]:
        return [data.stored(make, self.side, packed=self.packed) for make in self.arrays]

    def call(self, **options: object) -> str:
        arrays = ", ".join(f"(TABLE {table.name})" for table in self.tables)
        return f"gpu_poisson_array({arrays}, options => {as_json({**self.options, **options})})"

    def statement(self, **options: object) -> Statement:
        middle = self.side // 2
        return Statement(f"SELECT ({self.call(**options)})[{middle}][{middle}]")


def plate(side: int) -> Table:
    """The cells of a square with a frame of zeros and a source of 1."""
    value = f"CASE WHEN x IN (0, {side - 1}) OR y IN (0, {side - 1}) THEN 0::float8 END"
    steps = f"generate_series(0, {side - 1})"
    return from_query(
        f"plate_{side}",
        f"""SELECT x, y, {value} AS value, 1::float8 AS source
            FROM {steps} y, LATERAL (SELECT {steps} AS x) xs""",
    )


PLATE = plate(TABLE_SIDE)


def solving(table: str) -> Statement:
    call = f"gpu_poisson('{table}', source_column => 'source')"
    return Statement(f"SELECT count(*), max(value) FROM {call}")


def solver_figures(sample: Sample) -> dict[str, Figure]:
    job = sample.job
    return {
        "iterations": job["iterations"],
        "on aggregates": job.get("aggregated_iterations", 0),
        "residual": f"{job['residual']:.1e}",
        "bytes/cell": round(job["peak_bytes"] / job["cells"], 1),
    }


def time_case(bench: Bench, name: str, device: str, case: Case) -> Sample:
    sample = bench.time(device, case.statement())
    bench.record(name, sample, solver_figures(sample))
    return sample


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
        Case("constant source", side, (data.frame, data.ones), packed=True),
        Case("random source", side, (data.frame, data.noise), packed=True),
        Case("voids", side, (data.terrain_with_voids,), packed=True),
    ]


def holds_in_the_middle(bench: Bench, case: Case) -> bool:
    """Checks the equation and the fixed cells along one row of the answer."""
    np = module("numpy")
    y = case.side // 2
    with bench.connect(bench.devices[0]) as sql:
        above, row, below = data.fetch_array(bench.cluster, sql, f"({case.call()})[{y}:{y + 2}][:]")
    given, *source = (make(case.side)[y] for make in case.arrays)
    residual = 4 * row - above - below - np.roll(row, 1) - np.roll(row, -1) - sum(source)
    free = np.isnan(given)
    return bool((row == given)[~free].all() and abs(residual[1:-1][free[1:-1]]).max() < 1e-3)


def on_arrays(name: str, description: str, listed: Callable[[int], list[Case]]) -> Workload:
    """Those with the default storage are whole statements as a user has them, and are checked."""

    def sized(cases: Sequence[Case]) -> Workload:
        def measure(bench: Bench) -> None:
            device = bench.devices[0]
            for case in cases:
                try:
                    time_case(bench, f"{device}, {case.name}, {case.side}", device, case)
                except SqlError as error:
                    bench.check(False, f"{case.name}: {error}")
                    continue
                if case.packed:
                    bench.check(holds_in_the_middle(bench, case), f"{case.name} is not solved")

        tables = [table for case in cases for table in case.tables]
        return Workload(name, description, tables, measure, cases[0].packed, with_ratios=False)

    return replace(sized(listed(SIDE)), without_gpu=sized(listed(CPU_SIDE)))


def on_a_table(bench: Bench) -> None:
    cells = TABLE_SIDE**2
    for device in bench.devices:
        sample = bench.time(device, solving(PLATE.name))
        bench.record(f"irregpu {device}", sample, solver_figures(sample))
        ((rows, peak),) = sample.answer
        right = int(rows) == cells and abs(float(peak) / (TABLE_SIDE - 1) ** 2 - CENTRE) < 1e-6
        bench.check(right, f"the {device} gave {rows} rows, with a peak of {peak}")


def set_threads(bench: Bench, threads: int) -> None:
    with bench.connect() as sql:
        sql.run("LOAD 'irregpu'")
        sql.run(f"ALTER SYSTEM SET irregpu.threads = {threads}")
        sql.run("SELECT pg_reload_conf()")
        while sql.value("SHOW irregpu.threads") != str(threads):
            time.sleep(0.01)


def check_peer(bench: Bench, name: str, theirs: Array, ours: Array) -> None:
    difference = abs(theirs - ours).max() / abs(theirs).max()
    bench.check(difference < 1e-6, f"{name}'s answer differs by {difference:.0e}")


def time_transform(bench: Bench, given: Array, source: Array, ours: Array) -> None:
    """Sines are the operator's eigenvectors, if the only fixed cells are a frame of zeros."""
    np, fft = module("numpy"), module("scipy.fft")
    inner = len(given) - 2
    angles = np.pi * np.arange(1, inner + 1) / (inner + 1)
    along = 2 - 2 * np.cos(angles)
    eigenvalues = along + along[:, None]

    def race(name: str, solve: Callable[[], Array]) -> None:
        sample = bench.repetition.median(lambda: time_call(solve))
        bench.record(name, Sample(sample.total_ms), is_peer=True)
        check_peer(bench, name, sample.answer, ours[1:-1, 1:-1])

    with fft.set_workers(cores()):
        race(
            "SciPy's sine transform",
            lambda: fft.idstn(fft.dstn(source[1:-1, 1:-1], 1) / eigenvalues, 1),
        )
    if "gpu" not in bench.devices:
        return
    # CuPy lacks this type of transform, but at this size its matrix is as quick.
    upload = module("cupy").asarray
    sines = upload(np.sin(np.outer(angles, np.arange(1, inner + 1))) * (2 / (inner + 1)) ** 0.5)
    divisors = upload(eigenvalues)
    race(
        "CuPy's sine transform, with the copies",
        lambda: (sines @ (sines @ upload(source)[1:-1, 1:-1] @ sines / divisors) @ sines).get(),
    )


def time_pyamg(bench: Bench, given: Array, source: Array, ours: Array) -> None:
    """The matrix is assembled before the clock starts. All the fixed cells are 0."""
    pyamg = module("pyamg")
    free = module("numpy").isnan(given).ravel()
    right_side = source.ravel()[free]
    matrix = pyamg.gallery.poisson(given.shape, format="csr")[free][:, free]
    for method, title in (("ruge_stuben", "Ruge-Stüben"), ("smoothed_aggregation", "aggregation")):
        residuals: list[float] = []
        began = time.perf_counter()
        solver = getattr(pyamg, f"{method}_solver")(matrix)
        set_up_ms = ms_since(began)
        theirs = solver.solve(right_side, tol=1e-8, accel="cg", residuals=residuals)
        sample = Sample(ms_since(began))
        figures = {"iterations": len(residuals) - 1, "set-up": round(set_up_ms)}
        bench.record(f"PyAMG {pyamg.__version__}, {title}", sample, figures, is_peer=True)
        check_peer(bench, "PyAMG", theirs, ours.ravel()[free])


def against_peer(name: str, case: Case, peer: str, time_peer: Callable[..., None]) -> Workload:
    def measure(bench: Bench) -> None:
        samples = {d: time_case(bench, f"irregpu {d}", d, case) for d in bench.devices}
        if "cpu" in samples:
            set_threads(bench, 1)
            try:
                alone = time_case(bench, "irregpu cpu, one thread", "cpu", case)
            finally:
                set_threads(bench, 0)
            bench.check_same([samples["cpu"].answer, alone.answer])
        if bench.with_peers:
            with bench.connect(bench.devices[0]) as sql:
                ours = data.fetch_array(bench.cluster, sql, case.call())
            with bench.if_available(peer):
                time_peer(bench, *(make(case.side) for make in case.arrays), ours)

    description = f"a stored array of {case.side} x {case.side} {case.name}, to 1e-8"
    return Workload(name, description, case.tables, measure, by_default=True)


def workloads() -> list[Workload]:
    of_table = f"a table of {TABLE_SIDE} x {TABLE_SIDE} cells"
    masked = Case("with fixed discs", PEER_SIDE, (data.frame_and_discs, data.ones), packed=True)
    plain = Case("in a plain frame", PEER_SIDE, (data.frame, data.ones), packed=True)
    headline = f"Grids: Poisson's equation on {PEER_SIDE} x {PEER_SIDE} masked cells, to 1e-8"
    return [
        on_arrays("poisson_array", "whole statements on stored arrays", stored_cases),
        Workload("poisson_table", of_table, [PLATE], on_a_table, by_default=True),
        replace(against_peer("poisson_peer", masked, "PyAMG", time_pyamg), headline=headline),
        against_peer("poisson_plain", plain, "a transform", time_transform),
        on_arrays("poisson_sizes", "multigrid to 1e-8 as the grid grows", sizes),
        on_arrays("poisson_hard", "multigrid to 1e-8 on harder problems", hard_cases),
    ]
