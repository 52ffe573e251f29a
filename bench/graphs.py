"""Shortest-path workloads, with pgRouting as the peer."""

import gzip
import subprocess
from collections.abc import Callable

from harness import DATA, ROOT, Cluster, pg_config

from .measure import Contender, Table, UnavailableError, Workload

UNIT = "arcs"
NEW_YORK = DATA / "graphs/road_dimacs_ny.csv.gz"


def generated(table: str, shape: str, size: int) -> Table:
    def load(cluster: Cluster) -> None:
        statements = (
            f"CREATE TABLE {table} (id bigint, source bigint, target bigint, cost float8)",
            f"COPY {table} FROM STDIN (FORMAT binary, FREEZE)",
        )
        psql = [str(cluster.bindir / "psql"), "-Xq", "-c", "; ".join(statements)]
        generate = [str(ROOT / "build/bench/generate_graph"), shape, str(size)]
        with subprocess.Popen(generate, stdout=subprocess.PIPE) as rows:
            subprocess.run(psql, stdin=rows.stdout, env=cluster.environment, check=True)
        with cluster.connect() as sql:
            sql.run(f"VACUUM ANALYZE {table}")

    return Table(table, load)


def load_new_york(cluster: Cluster) -> None:
    if not NEW_YORK.exists():
        raise UnavailableError(f"{NEW_YORK} is missing; set IRREGPU_DATA")
    with cluster.connect() as sql, gzip.open(NEW_YORK, "rt") as lines:
        columns = "id bigserial, source bigint, target bigint, cost float8, reverse_cost float8"
        sql.run(f"CREATE TABLE new_york ({columns})")
        sql.copy_csv(f"new_york ({next(lines).strip()})", lines)
        sql.run("VACUUM ANALYZE new_york")


def install_pgrouting(cluster: Cluster) -> None:
    """Runs its script directly, which spares PostGIS: only functions on geometry fail to load."""
    scripts = sorted(pg_config("--sharedir").glob("extension/pgrouting--*.sql"))
    scripts = [script for script in scripts if script.name.count("--") == 1]
    libraries = sorted(pg_config("--pkglibdir").glob("libpgrouting*.so"))
    if not scripts or not libraries:
        raise UnavailableError("pgRouting is not installed")
    script = scripts[-1].read_text().replace("MODULE_PATHNAME", str(libraries[-1]))
    subprocess.run(
        [cluster.bindir / "psql", "-Xq"],
        input="SET check_function_bodies = off;" + script.replace("\\echo", "--"),
        env=cluster.environment,
        capture_output=True,
        text=True,
        check=True,
    )


def contender(
    name: str, rows: str, device: str | None, **extra: Callable[[Cluster], None]
) -> Contender:
    """`rows` gives (vertex, distance). The answer covers every pair of them."""
    digest = "sum(hashfloat8extended(distance, vertex))"
    timed = f"SELECT count(*), sum(distance) FROM {rows}"
    return Contender(name, timed, f"SELECT count(*), {digest} FROM {rows}", device, UNIT, **extra)


def ours(function: str, table: str, source: int, *, mask: bool = False) -> list[Contender]:
    call = f"{function}('{table}', {source}{{}}) AS tree(vertex, distance)"
    found = [contender(f"irregpu {device}", call.format(""), device) for device in ("gpu", "cpu")]
    if mask:
        masked = call.format(""", options => '{"method": "mask"}'""")
        found.append(contender("irregpu gpu, mask", masked, "gpu"))
    return found


def pgrouting(table: str, source: int) -> Contender:
    call = f"pgr_drivingDistance('SELECT * FROM {table}', {source}, 1e300)"
    rows = f"(SELECT node AS vertex, agg_cost AS distance FROM {call}) tree"
    return contender("pgr_drivingDistance", rows, None, set_up=install_pgrouting)


def workloads() -> list[Workload]:
    grid, rmat = generated("grid", "grid", 2048), generated("rmat", "rmat", 22)
    return [
        Workload(
            "new_york",
            "all distances on New York's roads, 0.73 M arcs",
            Table("new_york", load_new_york),
            [*ours("gpu_sssp", "new_york", 1, mask=True), pgrouting("new_york", 1)],
        ),
        Workload(
            "grid",
            "all distances on a 2048 x 2048 grid, 16.8 M arcs",
            grid,
            [*ours("gpu_sssp", "grid", 0, mask=True), pgrouting("grid", 0)],
        ),
        Workload("grid_bfs", "hops on the 2048 x 2048 grid", grid, ours("gpu_bfs", "grid", 0)),
        Workload(
            "rmat",
            "all distances on an R-MAT graph of scale 22, 67 M arcs",
            rmat,
            ours("gpu_sssp", "rmat", 0, mask=True),
        ),
        Workload("rmat_bfs", "hops on the R-MAT graph", rmat, ours("gpu_bfs", "rmat", 0)),
        Workload(
            "grid_x10",
            "all distances on a 6476 x 6476 grid, 168 M arcs, larger than shared_buffers",
            generated("grid_x10", "grid", 6476),
            ours("gpu_sssp", "grid_x10", 0),
            by_default=False,
        ),
    ]
