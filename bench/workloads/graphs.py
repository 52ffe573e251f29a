"""Shortest-path workloads, with pgRouting and SciPy as the peers."""

import gzip
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness import Cluster, install_pgrouting

from ..loading import data_file, generator, pipe
from ..workload import (
    EVICT,
    Bench,
    Sample,
    Statement,
    Table,
    UnavailableError,
    Workload,
    module,
    time_call,
    time_job,
    time_query,
)
from .analysis_peers import read_edges
from .roads import CONTINENT

DEVICES = ("gpu", "cpu")
PGBENCH_CLIENTS = 16


def generated(table: str, shape: str, size: int, *, vacuumed: bool = True) -> Table:
    statements = f"""CREATE TABLE {table} (id bigint, source bigint, target bigint, cost float8);
        COPY {table} FROM STDIN (FORMAT binary, FREEZE {vacuumed})"""
    program = generator("graph", shape, size)
    return Table(table, lambda cluster: pipe(cluster, program, statements), vacuumed)


def new_york(table: str, *, vacuumed: bool = True) -> Table:
    def load(cluster: Cluster) -> None:
        path = data_file("graphs/road_dimacs_ny.csv.gz")
        with cluster.connect() as sql, gzip.open(path, "rt") as lines:
            columns = "id bigserial, source bigint, target bigint, cost float8, reverse_cost float8"
            sql.run(f"CREATE TABLE {table} ({columns})")
            sql.copy_csv(f"{table} ({next(lines).strip()})", lines)

    return Table(table, load, vacuumed)


ROADS = new_york("new_york")
GRID_SIDE = 2048
GRID = generated("grid", "grid", GRID_SIDE)
RMAT = generated("rmat", "rmat", 22)


@dataclass(frozen=True)
class Contender:
    name: str
    rows: str  # a query that selects a key and a distance
    device: str | None  # None for pgRouting
    resident: bool = False  # otherwise each run reads its table anew
    reconnects: bool = False  # each run is the first statement of a new connection

    def aggregating(self, value: str) -> Statement:
        query = f"SELECT count(*), sum({value}) FROM ({self.rows}) AS result(key, distance)"
        return Statement(query, EVICT if self.device and not self.resident else "")


def ours(rows: str, *, resident: bool) -> list[Contender]:
    return [Contender(f"irregpu {d}", rows, d, resident) for d in DEVICES]


def like_pgrouting(function: str, columns: str, table: Table, arguments: str) -> Contender:
    rows = f"SELECT {columns} FROM {function}('SELECT * FROM {table.name}', {arguments})"
    if function.startswith("gpu_"):
        return Contender(f"irregpu gpu, {function}", rows, "gpu", resident=True)
    return Contender(f"pgRouting, {function}", rows, None)


def distances_from(table: str, source: int, more: str = "") -> str:
    return f"SELECT vertex, distance FROM gpu_sssp('{table}', {source}{more})"


def all_distances(table: Table, source: int) -> list[Contender]:
    return ours(distances_from(table.name, source), resident=False)


def whole_graph(table: str) -> Statement:
    return Contender("", distances_from(table, 0), "auto").aggregating("distance")


def by_mask(table: Table, source: int) -> Contender:
    rows = distances_from(table.name, source, """, options => '{"method": "mask"}'""")
    return Contender("irregpu gpu, mask", rows, "gpu")


def driving_distance(table: Table, source: int) -> Contender:
    return like_pgrouting("pgr_drivingDistance", "node, agg_cost", table, f"{source}, 1e300")


def hops(table: Table) -> list[Contender]:
    return ours(f"SELECT vertex, depth FROM gpu_bfs('{table.name}', 0)", resident=True)


def components(table: Table, *, strong: bool = False) -> list[Contender]:
    return ours(f"SELECT vertex, size FROM gpu_components('{table.name}', {strong})", resident=True)


def route(table: Table, source: int, target: int) -> list[Contender]:
    """Equally short paths may differ, so only their ends are compared."""
    call = f"gpu_path('{table.name}', {source}, {target})"
    return ours(f"SELECT vertex, distance FROM {call} WHERE edge IS NULL", resident=True)


def route_by(function: str, table: Table, source: int, target: int) -> Contender:
    contender = like_pgrouting(function, "node, agg_cost", table, f"{source}, {target}")
    return replace(contender, rows=f"{contender.rows} WHERE edge = -1")


def matrix(size: int, *, with_peer: bool) -> list[Contender]:
    vertices = f"ARRAY(SELECT 1 + {264300 // size} * generate_series(0, {size - 1}))"
    call = f"gpu_distances('{ROADS.name}', {vertices}, {vertices})"
    rows = f"SELECT source << 32 | target, distance FROM {call} WHERE source <> target"
    columns = "start_vid << 32 | end_vid, agg_cost"
    theirs = like_pgrouting("pgr_dijkstraCostMatrix", columns, ROADS, vertices)
    return ours(rows, resident=True) + [theirs] * with_peer


def time_ours(bench: Bench, contender: Contender) -> tuple[Sample, object]:
    """Also gives a hash of every pair, from a run that is the warm-up and builds the graph."""
    assert contender.device
    device, timed = contender.device, contender.aggregating("distance")
    with bench.connect(device) as sql:
        pairs = time_query(sql, contender.aggregating("hashfloat8extended(distance, key)")).answer

    def connecting() -> Sample:
        with bench.connect(device) as sql:
            return time_job(sql, timed)

    if contender.reconnects:
        sample = bench.repetition.median(connecting, warm=True)
    else:
        # These time searches, and repeating one would soon bring a hierarchy.
        searched = replace(timed, before=f"SET irregpu.enable_hierarchy = off; {timed.before}")
        sample = bench.time(device, searched, warm=True)
    resident = sample.job["resident"]
    bench.check(resident == contender.resident, f"{contender.name} has resident = {resident}")
    figures = {"bytes/arc": round(sample.job["peak_bytes"] / sample.job["arcs"], 1)}
    bench.record(contender.name, sample, figures)
    return sample, pairs


def require_pgrouting(bench: Bench) -> None:
    installed = bench.run("SELECT 1 FROM pg_proc WHERE proname = 'pgr_dijkstra'")
    if not installed and not install_pgrouting(bench.cluster):
        raise UnavailableError("it is not installed")


def time_pgrouting(bench: Bench, contender: Contender) -> Sample:
    require_pgrouting(bench)
    with bench.connect() as sql:
        sample = bench.repetition.median(lambda: time_query(sql, contender.aggregating("distance")))
    bench.record(contender.name, sample, is_peer=True)
    return sample


def race(contenders: Sequence[Contender]) -> Callable[[Bench], None]:
    """Costs are whole numbers, so the timed statements' own sums must agree exactly."""

    def measure(bench: Bench) -> None:
        timed = [time_ours(bench, each) for each in contenders if each.device in bench.devices]
        sums = [sample.answer for sample, _ in timed]
        if bench.with_peers:
            with bench.if_available("pgRouting"):
                sums += [time_pgrouting(bench, c).answer for c in contenders if not c.device]
        bench.check_same(sums)
        bench.check_same([pairs for _, pairs in timed])

    return measure


def time_scipy(bench: Bench, table: Table, source: int) -> None:
    """Its matrix is ready-made, so unlike the statements it neither reads nor returns rows."""
    numpy, dijkstra = module("numpy"), module("scipy.sparse.csgraph").dijkstra
    edges = read_edges(bench.cluster, table)
    count, order = len(edges.ids), numpy.argsort(edges.tails, kind="stable")
    starts = numpy.searchsorted(edges.tails[order], numpy.arange(count + 1))
    # Given by rows, parallel arcs stay apart. Given as triples, their costs would be added up.
    rows = edges.costs[order], edges.heads[order].astype("i4"), starts.astype("i4")
    matrix = module("scipy.sparse").csr_matrix(rows, (count, count))
    first = int(numpy.searchsorted(edges.ids, source))
    search = partial(dijkstra, matrix, indices=first, return_predecessors=True)
    sample = bench.repetition.median(lambda: time_call(search))
    bench.record("SciPy, dijkstra, from memory", sample, is_peer=True)
    ours = float(bench.value(f"SELECT sum(distance) FROM gpu_sssp('{table.name}', {source})"))
    bench.check_same([ours, numpy.nan_to_num(sample.answer[0], posinf=0).sum()])


def beside_scipy(whole: Workload) -> Workload:
    """For all the distances from vertex 0, in a table without reverse costs."""

    def measure(bench: Bench) -> None:
        whole.measure(bench)
        if bench.with_peers:
            with bench.if_available("SciPy"):
                time_scipy(bench, whole.tables[0], 0)

    return replace(whole, measure=measure)


def routes_under_load(bench: Bench) -> None:
    with bench.connect() as sql:
        sql.run("DROP TABLE IF EXISTS trips")
        sql.run(f"""CREATE TABLE trips AS SELECT row_number() OVER () AS trip, start_vid, node
            FROM (SELECT DISTINCT ON (start_vid) * FROM gpu_drivingDistance('TABLE {ROADS.name}',
                      ARRAY(SELECT generate_series(1, 264000, 1000)), 60000)
                  WHERE depth = 20 ORDER BY start_vid, md5(node::text)) ends""")
        trips = sql.value("SELECT count(*) FROM trips")
    script = f"""\\set trip random(1, {trips})
        SELECT p.* FROM trips, gpu_path('{ROADS.name}', start_vid, node) p WHERE trip = :trip;"""
    options = ["-n", "-c", str(PGBENCH_CLIENTS), "-j", "2", "-T", "3", "-f", "-"]
    for device in bench.devices:
        environment = bench.cluster.environment | {"PGOPTIONS": f"-c irregpu.device={device}"}
        command = [str(bench.cluster.bindir / "pgbench"), *options]
        output = subprocess.check_output(command, input=script, env=environment, text=True)
        rate = float(re.findall(r"tps = ([0-9.]+)", output)[0])
        latency = Sample(1000 * PGBENCH_CLIENTS / rate)
        bench.record(f"irregpu {device}", latency, {"routes a second": round(rate)})


def workload(name: str, description: str, table: Table, *contenders: Contender) -> Workload:
    return Workload(name, description, [table], race(contenders), by_default=True)


def on_roads() -> list[Workload]:
    fresh, ends = new_york("new_york_fresh", vacuumed=False), (100000, 99887)
    return [
        workload(
            "new_york",
            "all distances on New York's roads, 0.73 M arcs, read anew",
            ROADS,
            *all_distances(ROADS, 1),
            by_mask(ROADS, 1),
            driving_distance(ROADS, 1),
        ),
        workload(
            "new_york_route",
            "a route of 20 edges, resident",
            ROADS,
            *route(ROADS, *ends),
            route_by("gpu_dijkstra", ROADS, *ends),
            *(
                replace(each, name=f"{each.name}, new connection", reconnects=True)
                for each in route(ROADS, *ends)
            ),
            route_by("pgr_dijkstra", ROADS, *ends),
        ),
        Workload(
            "new_york_clients",
            f"routes of 20 edges for {PGBENCH_CLIENTS} pgbench clients at once",
            [ROADS],
            routes_under_load,
            by_default=True,
        ),
        workload(
            "new_york_fresh",
            "a route of 20 edges on a table that was never vacuumed, resident",
            fresh,
            *route(fresh, *ends),
        ),
        workload(
            "new_york_100", "a 100 x 100 matrix, resident", ROADS, *matrix(100, with_peer=True)
        ),
        workload(
            "new_york_1000", "a 1000 x 1000 matrix, resident", ROADS, *matrix(1000, with_peer=False)
        ),
    ]


def on_generated() -> list[Workload]:
    fresh = generated("grid_fresh", "grid", GRID_SIDE, vacuumed=False)
    huge = generated("grid_x10", "grid", 6476)
    corners, near = (0, GRID_SIDE**2 - 1), (0, 10 * GRID_SIDE + 10)
    whole = workload(
        "grid",
        "all distances on a 2048 x 2048 grid, 16.8 M arcs, read anew",
        GRID,
        *all_distances(GRID, 0),
        by_mask(GRID, 0),
        driving_distance(GRID, 0),
    )
    continent = CONTINENT.table
    return [
        replace(
            beside_scipy(whole), headline="Shortest paths: all distances on a grid of 16.8 M arcs"
        ),
        workload(
            "grid_corners",
            "corner to corner, resident",
            GRID,
            *route(GRID, *corners),
            route_by("pgr_dijkstra", GRID, *corners),
        ),
        workload("grid_route", "a route of about 20 edges, resident", GRID, *route(GRID, *near)),
        workload(
            "grid_fresh",
            "that route on a table that was never vacuumed, resident",
            fresh,
            *route(fresh, *near),
        ),
        workload("grid_bfs", "hops to every vertex, resident", GRID, *hops(GRID)),
        workload(
            "rmat",
            "all distances on an R-MAT graph of scale 22, 67 M arcs, read anew",
            RMAT,
            *all_distances(RMAT, 0),
            by_mask(RMAT, 0),
        ),
        workload("rmat_bfs", "hops to every vertex, resident", RMAT, *hops(RMAT)),
        workload("rmat_components", "connected components, resident", RMAT, *components(RMAT)),
        workload("grid_components", "connected components, resident", GRID, *components(GRID)),
        workload(
            "rmat_strong", "strong components, resident", RMAT, *components(RMAT, strong=True)
        ),
        Workload(
            "continent_strong",
            "strong components of a continent's roads, 47 M arcs, resident",
            [continent],
            race(components(continent, strong=True)),
        ),
        Workload(
            "grid_x10",
            "all distances on a 6476 x 6476 grid, 168 M arcs, read anew, past shared_buffers",
            [huge],
            race(all_distances(huge, 0)),
        ),
    ]


def workloads() -> list[Workload]:
    return on_roads() + on_generated()
