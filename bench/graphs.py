"""Shortest-path workloads, with pgRouting as the peer."""

import gzip
import re
import subprocess
from dataclasses import replace

from harness import DATA, ROOT, Cluster, install_pgrouting

from .measure import Contender, Table, UnavailableError, Workload

AS_LOADED = "WITH (autovacuum_enabled = off)"
DEVICES = ("gpu", "cpu")
UNIT = "arcs"
NEW_YORK = DATA / "graphs/road_dimacs_ny.csv.gz"


def generated(table: str, shape: str, size: int, *, vacuumed: bool = True) -> Table:
    def load(cluster: Cluster) -> None:
        columns = "id bigint, source bigint, target bigint, cost float8"
        statements = (
            f"CREATE TABLE {table} ({columns}) {AS_LOADED}",
            f"COPY {table} FROM STDIN (FORMAT binary, FREEZE {vacuumed})",
        )
        psql = [str(cluster.bindir / "psql"), "-Xq", "-c", "; ".join(statements)]
        generate = [str(ROOT / "build/bench/generate_graph"), shape, str(size)]
        with subprocess.Popen(generate, stdout=subprocess.PIPE) as rows:
            subprocess.run(psql, stdin=rows.stdout, env=cluster.environment, check=True)

    return Table(table, load, vacuumed)


def new_york(table: str, *, vacuumed: bool = True) -> Table:
    def load(cluster: Cluster) -> None:
        if not NEW_YORK.exists():
            raise UnavailableError(f"{NEW_YORK} is missing; set IRREGPU_DATA")
        with cluster.connect() as sql, gzip.open(NEW_YORK, "rt") as lines:
            columns = "id bigserial, source bigint, target bigint, cost float8, reverse_cost float8"
            sql.run(f"CREATE TABLE {table} ({columns}) {AS_LOADED}")
            sql.copy_csv(f"{table} ({next(lines).strip()})", lines)

    return Table(table, load, vacuumed)


def require_pgrouting(cluster: Cluster) -> None:
    if not install_pgrouting(cluster):
        raise UnavailableError("pgRouting is not installed")


def contender(name: str, rows: str, device: str | None, *, resident: bool = False) -> Contender:
    """`rows` selects a key and a distance. The answer covers every such pair."""
    rows = f"({rows}) AS result(key, distance)"
    timed = f"SELECT count(*), sum(distance) FROM {rows}"
    answer = f"SELECT count(*), sum(hashfloat8extended(distance, key)) FROM {rows}"
    return Contender(name, timed, answer, device, resident=resident, unit=UNIT)


def ours(rows: str, *, resident: bool) -> list[Contender]:
    return [contender(f"irregpu {device}", rows, device, resident=resident) for device in DEVICES]


def peer(function: str, columns: str, table: Table, arguments: str, where: str = "") -> Contender:
    rows = f"SELECT {columns} FROM {function}('SELECT * FROM {table.name}', {arguments}) {where}"
    if function.startswith("gpu_"):
        return contender(f"irregpu gpu, {function}", rows, "gpu", resident=True)
    return replace(contender(function, rows, None), set_up=require_pgrouting)


def all_distances(table: Table, source: int, *, mask: bool = True) -> list[Contender]:
    rows = f"SELECT vertex, distance FROM gpu_sssp('{table.name}', {source}{{}})"
    masked = rows.format(""", options => '{"method": "mask"}'""")
    return (
        ours(rows.format(""), resident=False)
        + [contender("irregpu gpu, mask", masked, "gpu")] * mask
    )


def hops(table: Table) -> list[Contender]:
    return ours(f"SELECT vertex, depth FROM gpu_bfs('{table.name}', 0)", resident=True)


def route(table: Table, source: int, target: int) -> list[Contender]:
    """Equally short paths may differ, so only their ends are compared."""
    call = f"gpu_path('{table.name}', {source}, {target})"
    return ours(f"SELECT vertex, distance FROM {call} WHERE edge IS NULL", resident=True)


def route_by(function: str, table: Table, source: int, target: int) -> Contender:
    return peer(function, "node, agg_cost", table, f"{source}, {target}", "WHERE edge = -1")


def matrix(table: Table, size: int, *, with_peer: bool) -> list[Contender]:
    vertices = f"ARRAY(SELECT 1 + {264300 // size} * generate_series(0, {size - 1}))"
    call = f"gpu_distances('{table.name}', {vertices}, {vertices})"
    rows = f"SELECT source << 32 | target, distance FROM {call} WHERE source <> target"
    theirs = peer("pgr_dijkstraCostMatrix", "start_vid << 32 | end_vid, agg_cost", table, vertices)
    return ours(rows, resident=True) + [theirs] * with_peer


def report_routes_a_second(cluster: Cluster) -> None:
    with cluster.connect() as sql:
        devices = sql.usable_devices()
        sql.run("""CREATE TABLE trips AS SELECT row_number() OVER () AS trip, start_vid, node
            FROM (SELECT DISTINCT ON (start_vid) * FROM gpu_drivingDistance('TABLE new_york',
                      ARRAY(SELECT generate_series(1, 264000, 1000)), 60000)
                  WHERE depth = 20 ORDER BY start_vid, md5(node::text)) ends""")
        trips = sql.value("SELECT count(*) FROM trips")
    script = f"""\\set trip random(1, {trips})
        SELECT path.* FROM trips, gpu_path('new_york', start_vid, node) path WHERE trip = :trip;"""
    for device in devices:
        options = ["-n", "-c", "16", "-j", "2", "-T", "3", "-f", "-"]
        environment = cluster.environment | {"PGOPTIONS": f"-c irregpu.device={device}"}
        command = [str(cluster.bindir / "pgbench"), *options]
        output = subprocess.check_output(command, input=script, env=environment, text=True)
        rate = float(re.findall(r"tps = ([0-9.]+)", output)[0])
        print(f"irregpu {device}, 16 pgbench clients on {trips} such routes: {rate:.0f} a second")


def workloads() -> list[Workload]:
    roads, fresh_roads = new_york("new_york"), new_york("new_york_fresh", vacuumed=False)
    grid, fresh_grid = (
        generated("grid", "grid", 2048),
        generated("grid_fresh", "grid", 2048, vacuumed=False),
    )
    rmat, huge_grid = generated("rmat", "rmat", 22), generated("grid_x10", "grid", 6476)
    short, corners, short_in_grid = (100000, 99887), (0, 2048**2 - 1), (0, 10 * 2048 + 10)
    newcomers = [
        replace(each, name=f"{each.name}, new connection", reconnects=True)
        for each in route(roads, *short)
    ]
    whole_tree = ("pgr_drivingDistance", "node, agg_cost")
    return [
        Workload(
            "new_york",
            "all distances on New York's roads, 0.73 M arcs, read anew",
            roads,
            [*all_distances(roads, 1), peer(*whole_tree, roads, "1, 1e300")],
        ),
        Workload(
            "new_york_route",
            "a route of 20 edges, resident",
            roads,
            [
                *route(roads, *short),
                route_by("gpu_dijkstra", roads, *short),
                *newcomers,
                route_by("pgr_dijkstra", roads, *short),
            ],
            afterwards=report_routes_a_second,
        ),
        Workload(
            "new_york_fresh",
            "that route on a table that was never vacuumed, resident",
            fresh_roads,
            route(fresh_roads, *short),
        ),
        Workload(
            "new_york_100",
            "a 100 x 100 matrix, resident",
            roads,
            matrix(roads, 100, with_peer=True),
        ),
        Workload(
            "new_york_1000",
            "a 1000 x 1000 matrix, resident",
            roads,
            matrix(roads, 1000, with_peer=False),
        ),
        Workload(
            "grid",
            "all distances on a 2048 x 2048 grid, 16.8 M arcs, read anew",
            grid,
            [*all_distances(grid, 0), peer(*whole_tree, grid, "0, 1e300")],
        ),
        Workload(
            "grid_corners",
            "corner to corner, resident",
            grid,
            [*route(grid, *corners), route_by("pgr_dijkstra", grid, *corners)],
        ),
        Workload(
            "grid_route", "a route of about 20 edges, resident", grid, route(grid, *short_in_grid)
        ),
        Workload(
            "grid_fresh",
            "that route on a table that was never vacuumed, resident",
            fresh_grid,
            route(fresh_grid, *short_in_grid),
        ),
        Workload("grid_bfs", "hops to every vertex, resident", grid, hops(grid)),
        Workload(
            "rmat",
            "all distances on an R-MAT graph of scale 22, 67 M arcs, read anew",
            rmat,
            all_distances(rmat, 0),
        ),
        Workload("rmat_bfs", "hops to every vertex, resident", rmat, hops(rmat)),
        Workload(
            "grid_x10",
            "all distances on a 6476 x 6476 grid, 168 M arcs, read anew, past shared_buffers",
            huge_grid,
            all_distances(huge_grid, 0, mask=False),
            by_default=False,
        ),
    ]
