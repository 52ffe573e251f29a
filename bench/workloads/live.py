"""Views, queries, policies and tables that are being written, each beside the plain table."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness import Session, literal

from ..loading import execute
from ..records import Figure
from ..workload import EVICT, Bench, Sample, Statement, UnavailableError, Workload, time_job
from . import trees
from .roads import CLASSES, CONTINENT, NEW_YORK, Roads

MOST_WRITES = 21
MEMORY_UPDATES = 10_000
# A standard normal feature is below this in four rows of five.
FOUR_IN_FIVE = 0.8416
# What a job reports, but for these, is recorded beside its time.
NOT_RECORDED = {"function", "device", "method", "vertices", "searches", "rounds", "relaxed_arcs"}

# Each changes the row at one place, and returns the statement that undoes that.
WRITES = {
    "update": """UPDATE {table} SET cost = cost + 1, reverse_cost = reverse_cost + 1
        WHERE ctid = '{place}' RETURNING format('UPDATE {table}
            SET cost = cost - 1, reverse_cost = reverse_cost - 1 WHERE ctid = %L', ctid)""",
    "insert": """INSERT INTO {table} SELECT -id, source, target, cost / 2, reverse_cost / 2
        FROM {table} WHERE ctid = '{place}'
        RETURNING format('DELETE FROM {table} WHERE ctid = %L', ctid)""",
    "delete": """DELETE FROM {table} r WHERE ctid = '{place}'
        RETURNING format('INSERT INTO {table} SELECT (%L::{table}).*', r)""",
}


@dataclass(frozen=True)
class Edges:
    """One way to give the roads to a call."""

    name: str
    source: str  # a relation, or a query in pgRouting's style
    order: str = ""
    role: str = ""  # if there is one, it calls under row-level security

    @property
    def is_query(self) -> bool:
        return self.source.startswith("SELECT")

    def route(self, roads: Roads) -> Statement:
        call = "(agg_cost) FROM gpu_dijkstra" if self.is_query else "(distance) FROM gpu_path"
        start, end = roads.ends
        return Statement(f"SELECT max{call}({literal(self.source + self.order)}, {start}, {end})")


def plain(roads: Roads) -> Edges:
    return Edges("table", roads.name)


def view(roads: Roads) -> Edges:
    return Edges("view", roads.view)


def relations(roads: Roads) -> list[Edges]:
    return [plain(roads), view(roads), Edges("policy", roads.name, role=roads.driver)]


def queries(roads: Roads) -> list[Edges]:
    joined = f"""SELECT id, source, target,
            CASE WHEN cost > 2000 THEN cost * 0.75 ELSE cost * penalty END AS cost,
            CASE WHEN id % 97 = 0 THEN -1 ELSE reverse_cost * penalty END AS reverse_cost
        FROM {roads.name} JOIN {roads.classes} ON class = id % {CLASSES} WHERE id % 1000 <> 0"""
    return [
        Edges("table", f"SELECT id, source, target, cost, reverse_cost FROM {roads.name}"),
        Edges("join", joined, " ORDER BY id"),
    ]


def record(
    bench: Bench, name: str, sample: Sample, beside: Sample | None = None, **more: Figure
) -> None:
    ratio = {"ratio": round(sample.total_ms / beside.total_ms, 2)} if beside else {}
    details = {
        key: value
        for key, value in sample.job.items()
        if value is not None and key not in NOT_RECORDED and not key.endswith(("_ms", "_bytes"))
    }
    bench.record(name, sample, {**ratio, **more, **details})


def middle(samples: Sequence[Sample]) -> Sample:
    return sorted(samples, key=lambda sample: sample.total_ms)[len(samples) // 2]


def record_series(bench: Bench, name: str, samples: Sequence[Sample], beside: Sample) -> None:
    times = [round(sample.total_ms, 2) for sample in samples]
    record(bench, name, middle(samples), beside, first=times[0], worst=max(times), calls=len(times))


def repeat(
    bench: Bench, sql: Session, statement: Statement, before: Callable[[], object] = lambda: None
) -> Sample:
    """The median, with no warm-up."""

    def take() -> Sample:
        before()
        return time_job(sql, statement)

    return bench.repetition.median(take, warm=True)


@contextmanager
def reading(bench: Bench, device: str, roads: Roads, edges: Edges) -> Iterator[Session]:
    """The policy is enabled only meanwhile, so that the table is otherwise a plain one."""
    with bench.connect(device) as sql:
        if not edges.role:
            yield sql
            return
        sql.run(f"ALTER TABLE {roads.name} ENABLE ROW LEVEL SECURITY")
        try:
            sql.run(f"SET ROLE {edges.role}; SET roads.closed = 0")
            yield sql
        finally:
            bench.run(f"ALTER TABLE {roads.name} DISABLE ROW LEVEL SECURITY")


def expected(bench: Bench, roads: Roads, edges: Edges) -> tuple[object, int]:
    """The route on a copy of the first city, and the number of all arcs. Plain SQL reads both."""
    rows = f"({edges.source}) edges" if edges.is_query else edges.source
    with reading(bench, "cpu", roads, edges) as sql:
        sql.run(f"""CREATE TEMP TABLE first_city AS SELECT * FROM {rows}
            WHERE source <= {roads.city_vertices} AND target <= {roads.city_vertices}""")
        arcs = sql.value(f"SELECT sum((cost >= 0)::int + (reverse_cost >= 0)::int) FROM {rows}")
        return sql.run(Edges("", "first_city").route(roads).sql), int(arcs)


def routes(roads: Roads, ways: Sequence[Edges], bench: Bench) -> None:
    """The first of the ways is the one that the others are compared with."""
    answers = [expected(bench, roads, edges) for edges in ways]
    for device in bench.devices:
        beside: dict[str, Sample] = {}
        for edges, answer in zip(ways, answers, strict=True):
            route = edges.route(roads)
            with reading(bench, device, roads, edges) as sql, bench.connect() as owner:
                if not beside:
                    sql.run(route.sql)
                first = repeat(bench, sql, route, functools.partial(owner.run, EVICT))
                calls = {"first call": first, "resident": repeat(bench, sql, route)}
            for call, sample in calls.items():
                name = f"{device}, {edges.name}, {call}"
                record(bench, name, sample, beside.setdefault(call, sample))
                resident = sample.job["resident"]
                bench.check(resident == (call == "resident"), f"{name} has resident = {resident}")
                bench.check_same([(sample.answer, sample.job["arcs"]), answer])


class Writer:
    """Writes rows from a connection of its own, and remembers how to put them back."""

    def __init__(self, sql: Session, roads: Roads):
        self.sql, self.roads = sql, roads
        self.undoing: list[str] = []
        self.rows: list[tuple[str, ...]] = []  # each has its place, its source and its target

    def choose(self, edges: Edges, count: int) -> None:
        """The first row is on the route, and the others are spread over the table.

        The view has them all. They are found now, so that no scan comes before a timed call.
        """
        roads, (start, end) = self.roads, self.roads.ends
        path = self.sql.run(f"SELECT edge FROM gpu_path('{edges.source}', {start}, {end})")
        on_route = [int(edge) for (edge,) in path if edge]
        rows = roads.city_rows * roads.side**2
        spread = (1 + n * 1_000_003 % rows for n in range(1, rows))
        others = (each for each in spread if each % 1000 and each not in on_route)
        ids = [on_route[len(on_route) // 2], *(next(others) for _ in range(count - 1))]
        found = self.sql.run(f"""SELECT id, ctid, source, target FROM {roads.name}
            WHERE id = ANY ('{{{",".join(map(str, ids))}}}')""")
        by_id = {row[0]: tuple(map(str, row[1:])) for row in found}
        self.rows = [by_id[str(each)] for each in ids]

    def write(self, kind: str) -> None:
        place = self.rows[len(self.undoing)][0]
        self.undoing.append(self.sql.value(WRITES[kind].format(table=self.roads.name, place=place)))

    def vacuum(self) -> None:
        """A transaction ends too, so that the next call has to look at the pages."""
        self.sql.run(f"VACUUM (TRUNCATE off) {self.roads.name}")
        self.sql.run("SELECT pg_current_xact_id()")

    def undo(self) -> None:
        self.sql.run(";".join(self.undoing))
        self.undoing.clear()
        self.vacuum()


@contextmanager
def writing(bench: Bench, device: str, roads: Roads) -> Iterator[Writer]:
    """If the writes are not undone, the table stays off the list of those that are loaded."""
    with bench.connect(device) as sql:
        unlisted = sql.run(f"DELETE FROM loaded WHERE name = '{roads.name}' RETURNING name")
        yield Writer(sql, roads)
        if unlisted:
            sql.run(f"INSERT INTO loaded VALUES ('{roads.name}')")


def read_anew(bench: Bench, device: str, query: str) -> object:
    with bench.connect(device) as sql:
        sql.run("SET irregpu.enable_resident = off")
        return sql.run(query)


def check_writes(bench: Bench, device: str, writer: Writer, edges: Edges, last: Sample) -> None:
    """The route, and the way along every row that was written, are those of a graph read anew."""
    pairs = [writer.roads.ends, *(row[1:] for row in writer.rows[: len(writer.undoing)])]
    starts, ends = (",".join(map(str, ids)) for ids in zip(*pairs, strict=True))
    query = (
        f"SELECT distance FROM gpu_pair_distances('{edges.source}', '{{{starts}}}', '{{{ends}}}')"
    )
    resident = bench.run(query, device)
    bench.check_same([resident, read_anew(bench, device, query)])
    # That call may search backward, and so round differently.
    bench.check_same([round(float(str(rows[0][0])), 4) for rows in (last.answer, resident)])


def after_writes(roads: Roads, edges: Edges, kinds: Sequence[str], bench: Bench) -> None:
    """Each kind of write starts from a vacuumed table and a graph that has just been built."""
    route = edges.route(roads)
    for device in bench.devices:
        name, vacuumed = f"{device}, {edges.name}", []
        with bench.connect(device) as sql, writing(bench, device, roads) as writer:
            sql.run(plain(roads).route(roads).sql)
            beside = repeat(bench, sql, plain(roads).route(roads))
            record(bench, f"{device}, table, no writes", beside, beside)
            for kind in kinds:
                sql.run(EVICT)
                writer.choose(edges, MOST_WRITES)
                unwritten = sql.run(route.sql)
                samples: list[Sample] = []
                while not samples or (
                    len(samples) < MOST_WRITES
                    and sum(each.total_ms for each in samples) < bench.repetition.most_ms
                ):
                    writer.write(kind)
                    samples.append(time_job(sql, route))
                writer.vacuum()
                vacuumed.append(time_job(sql, route))
                record_series(bench, f"{name}, after one {kind}", samples, beside)
                bench.check(samples[0].answer != unwritten, f"the {kind} left the route as it was")
                bench.check_same([each.answer for each in (*samples, vacuumed[-1])])
                check_writes(bench, device, writer, edges, samples[-1])
                writer.undo()
        record_series(bench, f"{name}, after VACUUM", vacuumed, beside)


def on_two_threads(roads: Roads, bench: Bench) -> None:
    if "cpu" not in bench.devices:
        raise UnavailableError("it times only the CPU")
    two = {"irregpu.threads": 2, "max_parallel_workers_per_gather": 1}
    bench.cluster.overrides = {**bench.cluster.overrides, **two}
    bench.cluster.restart()
    bench.run(f"SELECT pg_prewarm('{roads.name}')")
    after_writes(roads, plain(roads), ["update"], replace(bench, devices=["cpu"]))


def unvacuumed(roads: Roads, bench: Bench) -> None:
    """Every hundredth row is updated, which leaves no page as it was. Autovacuum is off."""
    route = plain(roads).route(roads)
    everywhere = f"""SELECT count(*), sum(hashfloat8extended(distance, vertex))
        FROM gpu_sssp('{roads.name}', {roads.ends[0]})"""
    update = f"UPDATE {roads.name} SET cost = cost + {{}} WHERE id % 100 = 1"
    for device in bench.devices:
        with bench.connect(device) as sql, writing(bench, device, roads) as writer:
            writer.sql.run("DROP TABLE IF EXISTS elsewhere; CREATE TABLE elsewhere (n integer)")
            servers: dict[str, Callable[[], object]] = {
                "idle": lambda: None,
                "writes elsewhere": functools.partial(
                    writer.sql.run, "INSERT INTO elsewhere VALUES (1)"
                ),
            }
            unwritten = sql.run(everywhere)
            beside = {state: repeat(bench, sql, route, act) for state, act in servers.items()}
            writer.sql.run(update.format(1))
            writer.undoing.append(update.format(-1))
            first = time_job(sql, route)
            later = {state: repeat(bench, sql, route, act) for state, act in servers.items()}
            written = sql.run(everywhere)
            bench.check(written != unwritten, "the updates changed no distance")
            bench.check_same([written, read_anew(bench, device, everywhere)])
            writer.vacuum()
            last = time_job(sql, route)
            answers = [each.answer for each in (first, *later.values(), last)]
            bench.check_same([*answers, read_anew(bench, device, route.sql)])
            writer.undo()
        for state in servers:
            record(bench, f"{device}, vacuumed, {state}", beside[state], beside[state])
            record(bench, f"{device}, 1% updated, {state}", later[state], beside[state])
        record(bench, f"{device}, 1% updated, first call", first, beside["idle"])
        record(bench, f"{device}, 1% updated, after VACUUM", last, beside["idle"])


def memory_figures(sql: Session) -> dict[str, Figure]:
    """In MB. A process's own memory leaves out the shared buffers that it has touched."""
    used = "SELECT upper(device), sum(memory_used) FROM irregpu_devices WHERE usable GROUP BY 1"
    sizes = {f"{device} used": int(str(size)) for device, size in sql.run(f"{used} ORDER BY 1")}
    worker = sql.value("SELECT pid FROM pg_stat_activity WHERE backend_type LIKE 'irregpu%'")
    (engine,) = Path(f"/proc/{worker}/task/{worker}/children").read_text().split()
    for process, pid in (("engine", engine), ("backend", sql.pid)):
        status = Path(f"/proc/{pid}/status").read_text()
        for name, field in (("RSS", "VmRSS"), ("own", "RssAnon")):
            for kilobytes in re.findall(rf"{field}:\s*(\d+)", status):
                sizes[f"{process} {name}"] = 1024 * int(kilobytes)
    return {name: round(size / 1e6, 1) for name, size in sizes.items()}


def memory(roads: Roads, updates: int, bench: Bench) -> None:
    """Nothing is vacuumed. Each line has the median of the calls since the line before."""
    edges = plain(roads)
    route = edges.route(roads)
    marks = [updates * percent // 100 for percent in (1, 10, 25, 50, 75, 100)]
    for device in bench.devices:
        with bench.connect(device) as sql, writing(bench, device, roads) as writer:
            sql.run(EVICT)
            writer.choose(edges, updates)
            last = repeat(bench, sql, route)
            bench.record(f"{device}, no updates", last, memory_figures(sql))
            for mark in marks:
                samples = []
                while len(writer.undoing) < mark:
                    writer.write("update")
                    samples.append(last := time_job(sql, route))
                worst = {"worst": round(max(each.total_ms for each in samples), 2)}
                name = f"{device}, {mark:,} updates"
                bench.record(name, middle(samples), memory_figures(sql) | worst)
            check_writes(bench, device, writer, edges, last)
            writer.undo()


def training_from_view(training: trees.Training, bench: Bench) -> None:
    """The view's trees must be those of a table that holds its rows in the same order."""
    table = training.table.name
    execute(
        bench.cluster,
        "DROP TABLE IF EXISTS kept_copy; DROP VIEW IF EXISTS kept",
        f"CREATE VIEW kept AS SELECT * FROM {table} WHERE x{trees.FEATURES - 1} < {FOUR_IN_FIVE}",
    )
    answers = []
    for device in bench.devices:
        whole, figures = trees.time_training(bench, device, training.statement(table))
        bench.record(f"{device}, table", whole, {"ratio": 1} | figures)
        sample, figures = trees.time_training(bench, device, training.statement("kept"))
        ratio = round(sample.total_ms / whole.total_ms, 2)
        bench.record(f"{device}, view", sample, {"ratio": ratio} | figures)
        answers.append(sample.answer)
    execute(
        bench.cluster,
        "SET max_parallel_workers_per_gather = 0; SET synchronize_seqscans = off",
        "CREATE UNLOGGED TABLE kept_copy AS TABLE kept",
    )
    copy, _ = trees.time_training(
        bench.within(0), bench.devices[0], training.statement("kept_copy")
    )
    bench.check_same([*answers, copy.answer])
    bench.run("DROP TABLE kept_copy; DROP VIEW kept")


def workloads(
    city: Roads = NEW_YORK,
    continent: Roads = CONTINENT,
    training: trees.Training = trees.TEN_MILLION,
    updates: int = MEMORY_UPDATES,
) -> list[Workload]:
    def on(roads: Roads, name: str, text: str, run: Callable[..., None], *more: object) -> Workload:
        return Workload(
            f"{'new_york' if roads is city else 'continent'}_{name}",
            text + ("" if roads.is_real else ", on generated roads"),
            [roads.table],
            functools.partial(run, roads, *more),
            with_ratios=False,
        )

    def on_both(roads: Roads) -> list[Workload]:
        route = "a route of about 20 edges"
        written = f"{route} after one row is written"
        through = f"{written}, through a view"
        return [
            on(roads, "views", f"{route} through a view or a policy", routes, relations(roads)),
            on(roads, "join", f"{route} through a query with a join", routes, queries(roads)),
            on(roads, "writes", written, after_writes, plain(roads), list(WRITES)),
            on(roads, "view_writes", through, after_writes, view(roads), list(WRITES)),
        ]

    return [
        *on_both(city),
        on(city, "unvacuumed", "each route after 1% of the rows are updated", unvacuumed),
        on(city, "memory", f"MB in use over {updates:,} updates and routes", memory, updates),
        *on_both(continent),
        Workload(
            "trees_view",
            f"training from a view that keeps four in five of {training.rows:,} rows",
            [training.table],
            functools.partial(training_from_view, training),
            with_ratios=False,
        ),
        on(city, "two_threads", "the route after one row is updated", on_two_threads),
    ]
