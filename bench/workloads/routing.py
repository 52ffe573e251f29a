"""Routes and matrices between random vertices, by a contraction hierarchy.

The answers are checked against searches of a graph that is read anew, which has no hierarchy, and
against RoutingKit. Costs are whole numbers, so they must agree exactly.
"""

import functools
import itertools
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from harness import Session
from harness.session import Row

from .. import machine
from ..loading import from_query
from ..records import Figure
from ..workload import (
    EVICT,
    Bench,
    Sample,
    Statement,
    Table,
    UnavailableError,
    Workload,
    time_job,
    time_query,
)
from . import live, routingkit_peer
from .roads import CONTINENT, NEW_YORK, Roads

CLIENTS = 16
UPDATES_PER_SECOND = 20
# So many of the matrix's rows, and of the routes, are also found by plain searches.
SEARCHED_SOURCES = 4
SEARCHED_ROUTES = 32
TREES = 250
COST_FACTORS = (2, 3, 4)
# A row's checksum weighs each distance by its target's id modulo this.
WEIGHTS = 97
OTHER_STATE = """SELECT coalesce(max(hierarchy), '') FROM irregpu_resident
    WHERE relation = 'mirrored'::regclass"""
VERTEX, COST, DISTANCE = 1, 4, 5  # places among the columns of gpu_path


@dataclass(frozen=True)
class Trial:
    """The same random vertices for every contender and run."""

    roads: Roads
    side: int = 1000  # of the matrix
    routes: int = 300
    seconds: int = 5  # of pgbench

    @property
    def vertices(self) -> int:
        return self.roads.city_vertices * self.roads.side**2

    def draw(self, purpose: str, count: int) -> list[int]:
        return random.Random(purpose).sample(range(1, self.vertices + 1), count)

    @property
    def sources(self) -> list[int]:
        return self.draw("sources", self.side)

    @property
    def targets(self) -> list[int]:
        return self.draw("targets", self.side)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        ends = self.draw("routes", 2 * self.routes)
        return list(zip(ends[::2], ends[1::2], strict=True))

    def matrix(self, sources: Iterable[int]) -> str:
        return f"gpu_distances('{self.roads.name}', {array(sources)}, {array(self.targets)})"

    def checksums(self, sources: Iterable[int]) -> str:
        return f"""SELECT source, count(*), sum(distance * (1 + target % {WEIGHTS}))::bigint
            FROM {self.matrix(sources)} GROUP BY source"""


@dataclass(frozen=True)
class Answers:
    """For all of a trial's sources and routes, or only for the first."""

    checksums: dict[int, tuple[int, ...]]  # by source
    lengths: list[int | None]

    def check(self, bench: Bench, oracle: "Answers") -> None:
        bench.check_same([{s: self.checksums.get(s) for s in oracle.checksums}, oracle.checksums])
        bench.check_same([self.lengths[: len(oracle.lengths)], oracle.lengths])


def array(ids: Iterable[int]) -> str:
    return f"'{{{','.join(map(str, ids))}}}'"


def by_source(rows: Iterable[Row]) -> dict[int, tuple[int, ...]]:
    return {int(str(source)): tuple(int(str(each)) for each in sums) for source, *sums in rows}


def length_of(path: Sequence[Row]) -> int | None:
    return int(float(str(path[-1][DISTANCE]))) if path else None


def route(edges: str, pair: tuple[object, object], *, waits: bool = False) -> Statement:
    """One that `waits` has the hierarchy built, or customized, if need be."""
    options = """, options => '{"method": "hierarchy"}'""" * waits
    return Statement(f"SELECT * FROM gpu_path('{edges}', {pair[0]}, {pair[1]}{options})")


def counted(statement: Statement) -> Statement:
    return Statement(statement.sql.replace("SELECT *", "SELECT count(*)"))


def rows_alone(count: int) -> Statement:
    """What PostgreSQL and the client take for as many rows like a route's."""
    return Statement(f"""SELECT i, i + 100000::bigint, i + 200000::bigint, true,
        i + 1000::float8, i * 1000::float8 FROM generate_series(1, {count}) i""")


def search(bench: Bench, trial: Trial) -> Answers:
    starts, ends = zip(*trial.pairs[:SEARCHED_ROUTES], strict=True)
    lengths = f"""SELECT source, distance::bigint
        FROM gpu_pair_distances('{trial.roads.name}', {array(starts)}, {array(ends)})"""
    with bench.connect(bench.users_device) as sql:
        sql.run("SET irregpu.enable_resident = off")
        checksums = by_source(sql.run(trial.checksums(trial.sources[:SEARCHED_SOURCES])))
        found = {source: length for source, length in sql.run(lengths) if length is not None}
    return Answers(checksums, [int(found[str(s)]) if str(s) in found else None for s in starts])


def record(bench: Bench, name: str, sample: Sample, **figures: Figure) -> None:
    device, method = sample.job["device"], sample.job["method"]
    bench.record(name, sample, {"device": device, "method": method} | figures)
    bench.check(method == "hierarchy", f"{name} has method = {method}")


def customizing(sample: Sample) -> dict[str, Figure]:
    return {
        key: round(ms, 1) for key, ms in sample.job.items() if key in ("order_ms", "customize_ms")
    }


def build(sql: Session, trial: Trial) -> Sample:
    """The graph is resident by then."""
    sql.run(EVICT)
    sql.run(route(trial.roads.name, trial.roads.ends).sql)
    return time_job(sql, route(trial.roads.name, trial.pairs[0], waits=True))


def time_matrix(bench: Bench, sql: Session, trial: Trial) -> dict[int, tuple[int, ...]]:
    """The run for the checksums is the warm-up."""
    checksums = by_source(sql.run(trial.checksums(trial.sources)))
    statement = Statement(f"SELECT count(*), sum(distance) FROM {trial.matrix(trial.sources)}")
    sample = live.repeat(bench, sql, statement)
    record(bench, "matrix", sample)
    bench.check_same([int(sample.answer[0][0]), sum(rows for rows, _ in checksums.values())])
    return checksums


def time_routes(bench: Bench, sql: Session, trial: Trial) -> list[int | None]:
    samples = [time_job(sql, route(trial.roads.name, pair)) for pair in trial.pairs]
    times = sorted(round(sample.total_ms, 2) for sample in samples)
    figures: dict[str, Figure] = {
        "rows": sum(len(sample.answer) for sample in samples) // len(samples),
        "90%": times[len(times) * 9 // 10],
        "worst": times[-1],
    }
    record(bench, "route", live.middle(samples), **figures)
    counts = [time_job(sql, counted(route(trial.roads.name, pair))) for pair in trial.pairs]
    record(bench, "route, counted", live.middle(counts))
    bench.check_same([[int(c.answer[0][0]) for c in counts], [len(s.answer) for s in samples]])
    own = [time_query(sql, rows_alone(len(sample.answer))) for sample in samples]
    bench.record("such rows without irregpu", live.middle(own))
    for sample, pair in zip(samples, trial.pairs, strict=True):
        if path := sample.answer:
            bench.check_same([(int(path[0][VERTEX]), int(path[-1][VERTEX])), pair])
            bench.check_same([sum(float(row[COST]) for row in path), length_of(path)])
    return [length_of(sample.answer) for sample in samples]


def time_trees(bench: Bench, sql: Session, trial: Trial) -> None:
    """The first row needs one whole batch of trees, and no time goes in returning the rest."""
    sources = array(trial.sources[:TREES])
    statement = Statement(
        f"SELECT * FROM gpu_within('{trial.roads.name}', {sources}, 'inf') LIMIT 1"
    )
    for name, setting in (("trees, searched", "off"), ("trees", "on")):
        sql.run(f"SET irregpu.enable_hierarchy = {setting}")
        sample = live.repeat(bench, sql, statement)
        bench.record(name, sample, {key: sample.job[key] for key in ("method", "searches")})


def bytes_per_arc(sql: Session, arcs: int) -> dict[str, Figure]:
    (row,) = sql.run("SELECT sum(host_bytes), sum(gpu_bytes) FROM irregpu_resident")
    names = "host bytes/arc", "GPU bytes/arc"
    return {name: round(int(size or 0) / arcs, 1) for name, size in zip(names, row, strict=True)}


def time_new_costs(bench: Bench, sql: Session, trial: Trial, length: int | None) -> None:
    """A view multiplies every cost by a setting. Each statement reads all its rows too."""
    factor = "current_setting('roads.factor')::float8"
    sql.run(f"""CREATE TEMP VIEW scaled AS SELECT id, source, target, cost * {factor} AS cost,
        reverse_cost * {factor} AS reverse_cost FROM {trial.roads.name}""")
    samples = []
    for each in COST_FACTORS:
        sql.run(f"SET roads.factor = {each}")
        samples.append(time_job(sql, route("scaled", trial.pairs[0], waits=True)))
        bench.check_same([length_of(samples[-1].answer), length and length * each])
    sample = live.middle(samples)
    worst = round(max(each.total_ms for each in samples), 2)
    record(bench, "new costs", sample, worst=worst, **customizing(sample))
    bench.check("customize_ms" in sample.job, "nothing was customized")


def ask_routingkit(bench: Bench, trial: Trial) -> Answers:
    peer = routingkit_peer.Hierarchy(bench, trial.roads.name)
    sources, targets = trial.sources, trial.targets
    checksums: dict[int, tuple[int, ...]] = {}
    for source, row in zip(sources, peer.matrix(sources, targets), strict=True):
        terms = [d * (1 + t % WEIGHTS) for t, d in zip(targets, row, strict=True) if d is not None]
        checksums[source] = len(terms), sum(terms)
    return Answers(checksums, peer.routes(trial.pairs))


def hierarchy(trial: Trial, bench: Bench, *, with_peer: bool) -> None:
    """One build serves all the measurements."""
    searched = search(bench, trial)
    with bench.connect(bench.users_device) as sql:
        built = build(sql, trial)
        record(bench, "build", built, **customizing(built))
        ours = Answers(time_matrix(bench, sql, trial), time_routes(bench, sql, trial))
        time_trees(bench, sql, trial)
        sizes = bytes_per_arc(sql, built.job["arcs"])
        bench.outcome.measurements[0].figures.update(sizes)
        time_new_costs(bench, sql, trial, searched.lengths[0])
        sql.run(EVICT)
    bench.check_same([length_of(built.answer), searched.lengths[0]])
    ours.check(bench, searched)
    if with_peer and bench.with_peers:
        with bench.if_available("RoutingKit"):
            ours.check(bench, ask_routingkit(bench, trial))


def routingkit_alone(trial: Trial, bench: Bench) -> None:
    ask_routingkit(bench, trial).check(bench, search(bench, trial))


def run_clients(
    bench: Bench, trial: Trial, name: str, statement: Statement, writer: live.Writer | None = None
) -> None:
    script = f"""\\set source random(1, {trial.vertices})
        \\set target random(1, {trial.vertices})
        {statement.sql};"""
    threads = max(1, min(CLIENTS, machine.cores() // 2))
    options = f"-n -c {CLIENTS} -j {threads} -T {trial.seconds} -f -".split()
    with subprocess.Popen(
        [bench.cluster.bindir / "pgbench", *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=bench.cluster.environment | {"PGOPTIONS": f"-c irregpu.device={bench.users_device}"},
        text=True,
    ) as pgbench:
        assert pgbench.stdin
        assert pgbench.stdout
        with pgbench.stdin:
            pgbench.stdin.write(script)
        began = time.monotonic()
        while writer and len(writer.undoing) < len(writer.rows):
            time.sleep(max(0, began + len(writer.undoing) / UPDATES_PER_SECOND - time.monotonic()))
            writer.write("update")
        output = pgbench.stdout.read()
    bench.check(pgbench.returncode == 0, f"pgbench failed: {output}")
    rate = float(re.findall(r"tps = ([0-9.]+)", output)[0])
    bench.record(name, Sample(1000 * CLIENTS / rate), {"routes a second": round(rate)})


def start_other_build(sql: Session, trial: Trial) -> None:
    """Its ids are others, so it cannot borrow the order of the first."""
    sql.run(f"""CREATE TEMP VIEW mirrored AS SELECT id, -source AS source, -target AS target,
        cost, reverse_cost FROM {trial.roads.name}""")
    for source, target in itertools.cycle(trial.pairs):
        sql.run(route("mirrored", (-source, -target)).sql)
        if sql.value(OTHER_STATE):
            return


def clients(trial: Trial, bench: Bench) -> None:
    """Autovacuum is off. The routes are checked before the writes, and after them."""
    roads, device = trial.roads, bench.users_device
    edges = live.plain(roads)

    def check_routes() -> None:
        paths = (sql.run(route(roads.name, pair).sql) for pair in trial.pairs[:SEARCHED_ROUTES])
        bench.check_same([list(map(length_of, paths)), search(bench, trial).lengths])

    with bench.connect(device) as sql, live.writing(bench, device, roads) as writer:
        writer.choose(edges, trial.seconds * UPDATES_PER_SECOND)
        build(sql, trial)
        any_route = route(roads.name, (":source", ":target"))
        run_clients(bench, trial, "no writes", any_route)
        run_clients(bench, trial, "no writes, counted", counted(any_route))
        start_other_build(sql, trial)
        run_clients(bench, trial, "beside another graph's build", any_route)
        bench.outcome.measurements[-1].figures["that build, at the end"] = sql.value(OTHER_STATE)
        sql.run("SELECT irregpu_evict('mirrored')")
        check_routes()
        run_clients(bench, trial, f"{UPDATES_PER_SECOND} updates a second", any_route, writer)
        check_routes()
        live.check_writes(bench, device, writer, edges, time_job(sql, edges.route(roads)))
        writer.undo()


def on_two_threads(trial: Trial, bench: Bench) -> None:
    if "cpu" not in bench.devices:
        raise UnavailableError("it times only the CPU")
    searched = search(bench, trial)
    bench.cluster.overrides = {**bench.cluster.overrides, "irregpu.threads": 2}
    bench.cluster.restart()
    with bench.connect("cpu") as sql:
        built = build(sql, trial)
        record(bench, "build", built, **customizing(built))
        ours = Answers(time_matrix(bench, sql, trial), [length_of(built.answer)])
    ours.check(bench, Answers(searched.checksums, searched.lengths[:1]))


def islands(edges: int) -> Table:
    query = f"SELECT 2 * i AS source, 2 * i + 1 AS target FROM generate_series(0, {edges - 1}) i"
    return from_query(f"islands_{edges}", query)


def all_pairs(sizes: Sequence[int], bench: Bench) -> None:
    """Each edge gives three rows, so the time should grow linearly."""
    with bench.connect(bench.users_device) as sql:
        for edges, function in itertools.product(sizes, ("gpu_apsp", "gpu_within")):
            everywhere = f", ARRAY(SELECT generate_series(0, {2 * edges - 1}::bigint)), 1e300"
            call = f"{function}('{islands(edges).name}'{everywhere * (function == 'gpu_within')})"
            statement = Statement(f"SELECT count(*), sum(distance) FROM {call}")
            sample = bench.repetition.median(functools.partial(time_job, sql, statement))
            figures = {key: sample.job[key] for key in ("device", "method")}
            bench.record(f"{function}, {edges:,} edges", sample, figures)
            bench.check_same([sample.answer, [(str(3 * edges), str(edges))]])


def on(name: str, trial: Trial, text: str, run: Callable[..., None], **more: bool) -> Workload:
    return Workload(
        name,
        text + ("" if trial.roads.is_real else ", on generated roads"),
        [trial.roads.table],
        functools.partial(run, trial, **more),
        with_ratios=False,
    )


CITY_TRIAL, CONTINENT_TRIAL = Trial(NEW_YORK), Trial(CONTINENT)
STEPS = "a hierarchy's build, a matrix, a median route, and new costs"


def workloads(
    city: Trial = CITY_TRIAL,
    continent: Trial = CONTINENT_TRIAL,
    island_sizes: Sequence[int] = (2000, 20_000),
) -> list[Workload]:
    return [
        on("continent_routing", continent, STEPS, hierarchy, with_peer=False),
        on("new_york_routing", city, STEPS, hierarchy, with_peer=True),
        on("new_york_routing_clients", city, f"random routes for {CLIENTS} clients", clients),
        Workload(
            "islands",
            "all pairs in a graph whose edges share no vertex",
            [islands(edges) for edges in island_sizes],
            functools.partial(all_pairs, island_sizes),
            with_ratios=False,
        ),
        on("new_york_routing_two_threads", city, "a matrix on two threads", on_two_threads),
    ]


def slow_workloads(continent: Trial = CONTINENT_TRIAL) -> list[Workload]:
    return [on("continent_routingkit", continent, STEPS, routingkit_alone)]
