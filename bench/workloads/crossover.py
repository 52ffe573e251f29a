"""Where the GPU overtakes the CPU on small inputs, and what `auto` loses by its choice."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..loading import execute, from_query
from ..records import Figure
from ..workload import EVICT, Bench, Statement, Table, Workload, storing, time_job
from . import explanations, graphs, grids, shapes, topics, trees

# Each statement is repeated for this long on each device.
MOST_MS = 60
# An input that takes this long is no longer small, and ends its ladder.
LARGE_MS = 500
# A ladder also ends once the GPU has been this much quicker twice, and `auto` has followed.
CLEAR_LEAD = 1.5
TOPICS = 20
SWEEPS = 200  # the default


@dataclass(frozen=True)
class Rung:
    size: int
    cpu_ms: float
    gpu_ms: float


def steps(least: int, most: int) -> list[int]:
    sizes = (lead * 10**power for power in range(9) for lead in (1, 3))
    return [size for size in sizes if least <= size <= most]


def verdict(rungs: Sequence[Rung], unit: str) -> str:
    """Between the last size that the CPU wins and the next, it interpolates on logarithms."""
    lost = [place for place, rung in enumerate(rungs) if rung.gpu_ms >= rung.cpu_ms]
    if not lost:
        return f"The GPU wins at every size, from {rungs[0].size:,} {unit}"
    if lost[-1] == len(rungs) - 1:
        return f"The CPU still wins at {rungs[-1].size:,} {unit}"
    below, above = rungs[lost[-1]], rungs[lost[-1] + 1]
    behind, ahead = math.log(below.gpu_ms / below.cpu_ms), math.log(above.cpu_ms / above.gpu_ms)
    even = float(f"{below.size * (above.size / below.size) ** (behind / (behind + ahead)):.2g}")
    return f"The GPU wins from {above.size:,} {unit}, and breaks even near {even:,.0f}"


@dataclass(frozen=True)
class Ladder:
    name: str
    description: str
    unit: str  # the figure of the job that its threshold counts
    tables: Sequence[Table]
    on: Callable[[str], Statement]
    model: str = ""  # a call whose result the statement finds in `trained`
    other_tables: Sequence[Table] = ()

    def measure(self, bench: Bench) -> None:
        if self.model:
            execute(bench.cluster, storing(self.model).before, storing(self.model).sql)
        repetition = bench.within(MOST_MS).repetition
        unit = self.unit.removesuffix("_read")
        rungs = []
        with bench.connect() as sql:
            for table in self.tables:
                statement, samples = self.on(table.name), {}
                for device in (*bench.devices, "auto"):
                    sql.run(f"SET irregpu.device = {device}")
                    samples[device] = repetition.median(
                        functools.partial(time_job, sql, statement), warm=device == "auto"
                    )
                auto = samples.pop("auto")
                size, times = auto.job[self.unit], {d: s.total_ms for d, s in samples.items()}
                figures: dict[str, Figure] = {d: round(ms, 2) for d, ms in times.items()}
                figures["auto took"] = auto.job["device"]
                figures["auto / best"] = round(auto.total_ms / min(times.values()), 2)
                bench.record(f"auto, {size:,} {unit}", auto, figures)
                if len(times) > 1:
                    rungs.append(Rung(size, times["cpu"], times["gpu"]))
                clear = [rung.cpu_ms > CLEAR_LEAD * rung.gpu_ms for rung in rungs[-2:]]
                settled = clear == [True, True] and auto.job["device"] == "gpu"
                if settled or max(times.values()) > LARGE_MS:
                    break
        if rungs:
            bench.note(verdict(rungs, unit))

    def workload(self) -> Workload:
        name, tables = f"crossover_{self.name}", [*self.tables, *self.other_tables]
        return Workload(name, self.description, tables, self.measure, with_ratios=False)


def graph_ladders() -> list[Ladder]:
    arcs = steps(1000, 1_000_000)
    sizes = {
        "grid": [round(math.sqrt(n / 4)) for n in arcs],
        "rmat": [round(math.log2(n / 16)) for n in arcs],
    }
    return [
        Ladder(
            shape,
            f"gpu_sssp on {title}, read anew",
            "rows_read",
            [graphs.generated(f"{shape}_{size}", shape, size) for size in sizes[shape]],
            graphs.whole_graph,
        )
        for shape, title in (("grid", "a grid"), ("rmat", "an R-MAT graph"))
    ]


def tree_ladders() -> list[Ladder]:
    trees_of = f"{trees.ROUNDS} trees of depth 6"
    training = [
        Ladder(
            method,
            f"training {trees_of} by {method}, on {trees.FEATURES} features",
            "rows",
            [trees.generated(rows) for rows in steps(30, 30_000)],
            replace(trees.MILLION, method=method).statement,
        )
        for method in ("hist", "exact")
    ]
    tables = [trees.generated(rows) for rows in steps(300, 300_000)]
    model = f"gpu_gbdt_train('{tables[3].name}', 'label', rounds => 100)"
    scoring = Ladder("score", f"gpu_gbdt_score, {trees_of}", "rows", tables, trees.scoring, model)
    title = f"gpu_gbdt_explain_table, {trees_of}"
    explaining = Ladder("explain", title, "rows", tables, explanations.explaining, model)
    return [*training, scoring, explaining]


def topic_ladders() -> list[Ladder]:
    corpora = [topics.generated(documents, TOPICS) for documents in steps(1, 3000)]
    tables, model = [corpus.table for corpus in corpora], corpora[5].call(SWEEPS)

    def training(table: str) -> Statement:
        return storing(corpora[0].call(SWEEPS, table))

    def evaluating(table: str) -> Statement:
        return Statement(f"SELECT sum(value) FROM trained, gpu_lda_evaluate(model, '{table}')")

    of_model = f"with {TOPICS} topics"
    return [
        Ladder("topics", f"{SWEEPS} sweeps of training, {of_model}", "tokens", tables, training),
        Ladder(
            "transform", f"gpu_lda_transform, {of_model}", "tokens", tables, topics.labels, model
        ),
        Ladder("evaluate", f"gpu_lda_evaluate, {of_model}", "tokens", tables, evaluating, model),
    ]


def picture_ladders() -> list[Ladder]:
    # The part would not fit in a smaller one.
    tables = [shapes.one_scene(pixels) for pixels in (20_000, 50_000, *steps(100_000, 3_000_000))]
    return [
        Ladder(
            name,
            f"{call.partition('(')[0]} in a cluttered JPEG",
            "pixels",
            tables,
            functools.partial(shapes.finding, call=call),
        )
        for name, call in (
            ("shapes", "gpu_hough(image, part)"),
            ("lines", "gpu_hough_lines(image)"),
            ("circles", "gpu_hough_circles(image)"),
        )
    ]


CORNER = """SELECT 2 * greatest(i - 40, 0) AS x, 2 * greatest(40 - i, 0) AS y
    FROM generate_series(1, 100) i"""
TEMPLATE = from_query("cloud_template", CORNER)


def cloud(points: int) -> Table:
    """Besides the corner, a third each lie on 4 lines, on 4 circles and anywhere."""
    draws = ", ".join(
        f"(hashint8(i * 2::int8 + {salt}) & 1048575) / 1048576.0::float8 AS {name}"
        for salt, name in enumerate("uv")
    )
    return from_query(
        f"cloud_{points}",
        f"""SELECT (ARRAY[1000 * u, 200 * k + 90 * cosd(360 * u), 1000 * u])[kind] AS x,
                   (ARRAY[200 * k + 70 * (k - 2) * u + v, 500 + (90 + v) * sind(360 * u),
                          1000 * v])[kind] AS y
            FROM (SELECT 1 + i % 3 AS kind, 1 + i % 4 AS k, {draws}
                  FROM generate_series(101, {points}) i) draws
            UNION ALL SELECT 400 + x, 800 + y FROM ({CORNER}) corner""",
    )


def point_ladders() -> list[Ladder]:
    def finding(call: str, table: str) -> Statement:
        return Statement(f"SELECT * FROM {call % table}", EVICT)

    tables = [cloud(points) for points in steps(100, 300_000)]
    return [
        Ladder(
            f"point_{name}",
            f"{call.partition('(')[0]} among scattered points",
            "points",
            tables,
            functools.partial(finding, call),
            other_tables=[TEMPLATE],
        )
        for name, call in (
            ("shapes", f"gpu_hough_points('%s', '{TEMPLATE.name}')"),
            ("lines", "gpu_hough_point_lines('%s')"),
            ("circles", "gpu_hough_point_circles('%s')"),
        )
    ]


def grid_ladders() -> list[Ladder]:
    sides = [round(math.sqrt(cells)) for cells in steps(1000, 1_000_000)]
    cases = [grids.stored_cases(side)[0] for side in sides]
    values, sources = zip(*(case.tables for case in cases), strict=True)
    by_value = {case.tables[0].name: case.statement() for case in cases}
    return [
        Ladder("array", "gpu_poisson_array", "cells", values, by_value.__getitem__, "", sources),
        Ladder(
            "cells", "gpu_poisson", "cells", [grids.plate(side) for side in sides], grids.solving
        ),
    ]


def workloads() -> list[Workload]:
    groups = (
        graph_ladders,
        tree_ladders,
        topic_ladders,
        picture_ladders,
        point_ladders,
        grid_ladders,
    )
    return [ladder.workload() for group in groups for ladder in group()]
