"""What a newcomer sees: each family's usual statement, on a server with PostgreSQL's own settings.

A restart leaves the operating system's cache as it is.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..loading import execute, from_query
from ..workload import Bench, Statement, Table, Workload, storing, time_job
from . import graphs, grids, shapes, topics, trees


@dataclass(frozen=True)
class Usual:
    name: str
    table: Table
    on: Callable[[str], Statement]  # takes the name of that table, or of a copy


USUAL = (
    Usual("grid", graphs.GRID, graphs.whole_graph),
    Usual("trees_1m", trees.MILLION.table, trees.MILLION.statement),
    Usual(
        f"topics_peer, {topics.SWEEPS} sweeps",
        topics.PART_OF_NEWS.table,
        lambda table: storing(topics.PART_OF_NEWS.call(topics.SWEEPS, table)),
    ),
    Usual("shapes_clips", shapes.PICTURES, lambda table: shapes.finding(table, shapes.CLIPS)),
    Usual("poisson_table", grids.PLATE, grids.solving),
)
README = Usual(
    "the README's three edges",
    from_query(
        "edges",
        """SELECT * FROM (VALUES (1, 0, 1, 4::float8), (2, 0, 2, 1), (3, 2, 1, 2))
            AS edges (id, source, target, cost)""",
    ),
    lambda table: Statement(f"SELECT * FROM gpu_sssp('{table}', 0)"),
)


def warmed_up(bench: Bench) -> None:
    for usual in USUAL:
        sample = bench.time(bench.users_device, usual.on(usual.table.name))
        bench.record(usual.name, sample, {key: sample.job[key] for key in ("device", "workers")})


def record_first_call(bench: Bench, name: str, statement: Statement) -> None:
    with bench.cluster.connect() as sql:
        sql.run(f"SET irregpu.device = {bench.users_device}")
        first, second = time_job(sql, statement), time_job(sql, statement)
    bench.record(
        name, first, {"device": first.job["device"], "next call": round(second.total_ms, 1)}
    )
    bench.check_same([first.answer, second.answer])


def just_loaded(bench: Bench) -> None:
    """Like COPY, CREATE TABLE AS sets no hint bits and leaves little in the shared buffers."""
    copies = {f"fresh_{usual.table.name}": usual for usual in USUAL}

    def copy(name: str) -> None:
        creation = f"CREATE TABLE {name} AS TABLE {copies[name].table.name}"
        execute(bench.cluster, f"DROP TABLE IF EXISTS {name}", creation)

    with ThreadPoolExecutor(len(copies)) as pool:
        list(pool.map(copy, copies))
    for name, usual in copies.items():
        # The engine has done such work before, so only the table is new.
        with bench.connect(bench.users_device) as sql:
            time_job(sql, usual.on(usual.table.name))
        record_first_call(bench, usual.name, usual.on(name))
        bench.run(f"DROP TABLE {name}")


def just_restarted(bench: Bench) -> None:
    for usual in (README, *USUAL):
        bench.cluster.restart()
        record_first_call(bench, usual.name, usual.on(usual.table.name))


def workloads() -> list[Workload]:
    tables = [usual.table for usual in (README, *USUAL)]
    return [
        Workload(name, f"stock settings, {state}", tables, measure, with_ratios=False, stock=True)
        for name, state, measure in (
            ("newcomer_stock", "after a warm-up", warmed_up),
            (
                "newcomer_fresh",
                "the first read of a table, never vacuumed or analyzed",
                just_loaded,
            ),
            ("newcomer_restart", "the first call after a restart", just_restarted),
        )
    ]
