"""Routes and matrices between points, with a twentieth of all turns banned.

The peer is pgRouting's pgr_trsp_withPoints, which is given the points already snapped.
"""

import functools
from collections.abc import Sequence

from harness import Session

from ..workload import (
    EVICT,
    Bench,
    Sample,
    Statement,
    Workload,
    time_job,
    time_query,
)
from . import live
from .graphs import require_pgrouting
from .places import NEW_YORK, City, uniform
from .routing import counted, customizing, record

BANNED_SHARE = 0.05
PEER_ROUTES = 3
WAIT = """, options => '{"method": "hierarchy"}'"""


def ban_turns(sql: Session, city: City) -> None:
    sql.run(f"""DROP TABLE IF EXISTS bans; CREATE TABLE bans AS
        WITH arcs AS (SELECT id, source, target FROM {city.name} WHERE cost >= 0
            UNION ALL SELECT id, target, source FROM {city.name} WHERE reverse_cost >= 0)
        SELECT a.id AS from_edge, b.id AS to_edge FROM arcs a JOIN arcs b ON a.target = b.source
        WHERE a.id <> b.id AND {uniform("(a.id << 32) + b.id", 7)} < {BANNED_SHARE}""")
    sql.run("VACUUM ANALYZE bans")


def array(points: Sequence[str]) -> str:
    return f"'{{{','.join(points)}}}'::point[]"


def route(city: City, stops: Sequence[str], options: str = "") -> Statement:
    return Statement(f"SELECT * FROM gpu_route('{city.name}', {array(stops)}, 'bans'{options})")


def length_of(sample: Sample) -> float:
    return float(str(sample.answer[-1][-1]))


def ask_pgrouting(bench: Bench, sql: Session, city: City, ours: Sequence[Sample]) -> None:
    """Its routes are not always the cheapest, so ours are only held to be no dearer."""
    require_pgrouting(bench)
    samples = []
    for sample in ours[:PEER_ROUTES]:
        (_, _, first, start, *_), (_, _, last, _, end, *_) = sample.answer[0], sample.answer[-1]
        call = f"""pgr_trsp_withPoints(
            'SELECT id, source, target, cost, reverse_cost FROM {city.name}',
            'SELECT ARRAY[from_edge, to_edge] AS path, 1e9::float8 AS cost FROM bans',
            'SELECT * FROM (VALUES (1, {first}, {start}::float8), (2, {last}, {end}))
                p(pid, edge_id, fraction)', -1, -2)"""
        samples.append(time_query(sql, Statement(f"SELECT max(agg_cost) FROM {call}")))
        theirs = float(samples[-1].answer[0][0] or "inf")
        bench.note(f"A route costs {length_of(sample):.1f}, and pgRouting's {theirs:.1f}")
        bench.check(length_of(sample) <= theirs * (1 + 1e-9), "pgRouting's route is cheaper")
    bench.record("pgr_trsp_withPoints", live.middle(samples), is_peer=True)


def time_matrices(bench: Bench, sql: Session, city: City, points: Sequence[str]) -> str:
    """Returns the call with restrictions. gpu_distances gets an end of each point's edge."""
    halves = [array(points[0::2]), array(points[1::2])]
    vertices = [
        sql.value(f"""SELECT quote_literal(array_agg(source))
            FROM gpu_snap('{city.name}', {half}) JOIN {city.name} ON id = edge""")
        for half in halves
    ]
    calls = {
        "gpu_distances": f"gpu_distances('{city.name}', {', '.join(map(str, vertices))}",
        "matrix without bans": f"gpu_route_matrix('{city.name}', {', '.join(halves)}",
        "matrix": f"gpu_route_matrix('{city.name}', {', '.join(halves)}, 'bans'",
    }
    for name, call in calls.items():
        sql.run(f"SELECT count(*) FROM {call}{WAIT})")
        statement = Statement(f"SELECT count(distance), sum(distance) FROM {call})")
        record(bench, name, live.repeat(bench, sql, statement))
    return calls["matrix"] + ")"


def legal_routes(city: City, side: int, trips: int, bench: Bench) -> None:
    with bench.connect(bench.users_device) as sql:
        ban_turns(sql, city)
        listing = f"SELECT {city.random_point('n')} FROM generate_series(1, {2 * side}) n"
        points = [f'"{point}"' for (point,) in sql.run(listing)]
        pairs = [points[2 * trip : 2 * trip + 2] for trip in range(trips)]
        sql.run(EVICT)
        searched = time_job(sql, route(city, pairs[0]))
        bench.record("first route", searched)
        built = time_job(sql, route(city, pairs[0], WAIT))
        record(bench, "build", built, **customizing(built))
        bench.check_same([built.answer, searched.answer])

        routes = [time_job(sql, route(city, pair)) for pair in pairs]
        rows = sum(len(sample.answer) for sample in routes) // trips
        record(bench, "route", live.middle(routes), rows=rows)
        counts = [time_job(sql, counted(route(city, pair))) for pair in pairs]
        record(bench, "route, counted", live.middle(counts))

        matrix = time_matrices(bench, sql, city, points)
        cells = sql.run(f"SELECT distance FROM {matrix} WHERE source = target ORDER BY source")
        for sample, (cell,) in zip(routes, cells, strict=False):
            gap = abs(float(cell or "inf") - length_of(sample))
            bench.check(gap <= 1e-12 * length_of(sample), f"a cell is {gap} off its route")
        write = f"UPDATE {city.name} SET cost = cost WHERE id = 1"
        after_write = Statement(route(city, pairs[0]).sql, write)
        bench.record("route after a write", live.repeat(bench, sql, after_write))
        sql.run(f"VACUUM {city.name}")
        if bench.with_peers:
            with bench.if_available("pgRouting"):
                ask_pgrouting(bench, sql, city, routes)
        sql.run("DROP TABLE bans")


def workloads(city: City = NEW_YORK, side: int = 1000, trips: int = 300) -> list[Workload]:
    description = f"routes and a {side} x {side} matrix between points, on generated streets"
    measure = functools.partial(legal_routes, city, side, trips)
    return [Workload("legal_routes", description, [city.table], measure, with_ratios=False)]
