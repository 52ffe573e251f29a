"""Snapping points to a generated city of New York's size, with PostGIS as the peer."""

import functools
import math
from dataclasses import dataclass, replace

from harness import Cluster, Session

from ..workload import (
    EVICT,
    Bench,
    Statement,
    Table,
    UnavailableError,
    Workload,
    time_job,
    time_query,
)
from . import live
from .roads import NEW_YORK_ROWS, NEW_YORK_VERTICES

CENTRE = -73.95, 40.75
UTM_ZONE = 32618
METRES_PER_DEGREE = 84_400, 111_050  # there
BLOCK_METRES = 160  # on average; the centre's are a quarter of that
AVENUE_EVERY = 16
# PostGIS is timed on so many of the points, and its time is scaled up.
PEER_POINTS = 20_000


def uniform(number: str, purpose: int) -> str:
    """From 0 to 1, and the same on every run."""
    return f"((hashint8extended({number}, {purpose}) & 1048575) / 1048576::float8)"


@dataclass(frozen=True)
class City:
    """A bent grid that thins out towards its edge, in pgRouting's layout, with a `path` as `geom`.

    Its avenues are whole and fast. Of the other streets some are missing, which leaves dead ends
    and islands, and a tenth are one-way. An edge has up to three bends, and its cost is in whole
    hundredths of a second.
    """

    name: str
    vertices: int = NEW_YORK_VERTICES

    @property
    def table(self) -> Table:
        return Table(self.name, self.load)

    @property
    def width(self) -> int:
        return math.isqrt(self.vertices)

    def spot(self, column: str, row: str) -> str:
        """The point at that place in the grid, which need not be a crossing."""
        u, v = (f"(2 * ({each}) / {self.width}::float8 - 1)" for each in (column, row))
        reach = f"{self.width * BLOCK_METRES / 2} * (0.25 + 0.5 * ({u} ^ 2 + {v} ^ 2))"
        return f"""point({CENTRE[0]} + {reach} * (0.87 * {u} + 0.49 * {v}) / {METRES_PER_DEGREE[0]},
            {CENTRE[1]} + {reach} * (0.87 * {v} - 0.49 * {u}) / {METRES_PER_DEGREE[1]})"""

    def random_point(self, number: str) -> str:
        """An expression of a number. Points are densest where the streets are."""
        return self.spot(*(f"{self.width} * {uniform(number, axis)}" for axis in (11, 12)))

    def load(self, cluster: Cluster) -> None:
        width, rows = self.width, NEW_YORK_ROWS * self.vertices // NEW_YORK_VERTICES
        columns = [f"{end} % {width} + 0.5 * {uniform(end, 1)}" for end in ("source", "target")]
        lines = [f"{end} / {width} + 0.5 * {uniform(end, 2)}" for end in ("source", "target")]
        column, line = (
            f"""({ends[0]}) * (1 - t) + ({ends[1]}) * t
                + t * (1 - t) * ({uniform("4 * id + i", purpose)} - 0.5)"""
            for ends, purpose in ((columns, 3), (lines, 4))
        )
        in_metres = f"point(p[0] * {METRES_PER_DEGREE[0]}, p[1] * {METRES_PER_DEGREE[1]})"
        as_path = "('[' || string_agg({}::text, ',' ORDER BY i) || ']')::path"
        with cluster.connect() as sql:
            sql.run(f"""CREATE TABLE {self.name} AS
                WITH chosen AS (
                    SELECT v AS source, v + step AS target, is_avenue
                    FROM generate_series(0::bigint, {self.vertices - 1}) v,
                        unnest(ARRAY[1, {width}]) step, LATERAL (SELECT CASE step WHEN 1
                            THEN v / {width} ELSE v % {width} END % {AVENUE_EVERY} = 0) a(is_avenue)
                    WHERE v + step < {self.vertices} AND (step > 1 OR (v + 1) % {width} > 0)
                    ORDER BY NOT is_avenue, hashint8(2 * v + step / {width}), v, step LIMIT {rows}),
                numbered AS (
                    SELECT row_number() OVER (ORDER BY source, target) AS id, * FROM chosen)
                SELECT id, source, target, CASE WHEN way >= 0.05 THEN cost ELSE -1 END AS cost,
                    CASE WHEN way < 0.95 THEN cost ELSE -1 END AS reverse_cost, geom
                FROM numbered,
                    LATERAL (SELECT 1 + floor(4 * {uniform("id", 5)})::int AS segments,
                        CASE WHEN is_avenue THEN 0.5 ELSE {uniform("id", 6)} END AS way) drawn,
                    LATERAL (SELECT {as_path.format("p")} AS geom,
                        ceil(length({as_path.format(in_metres)})
                             * CASE WHEN is_avenue THEN 6 ELSE 12 END) AS cost
                        FROM generate_series(0, segments) i,
                            LATERAL (SELECT i::float8 / segments AS t) share,
                            LATERAL (SELECT {column} AS x, {line} AS y OFFSET 0) grid,
                            LATERAL (SELECT {self.spot("x", "y")} AS p OFFSET 0) corner) course""")


NEW_YORK = City("new_york_streets")


def snapped(city: City, count: int, options: str = "{}") -> str:
    return f"gpu_snap('{city.name}', (SELECT points[:{count}] FROM asked), options => '{options}')"


def ask_postgis(bench: Bench, sql: Session, city: City, count: int) -> None:
    """It is given projected lines and points, on which its index is quickest."""
    if not sql.run("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"):
        raise UnavailableError("it is not installed")
    few = min(count, PEER_POINTS)
    sql.run(f"""CREATE EXTENSION IF NOT EXISTS postgis;
        CREATE TEMP TABLE lines AS SELECT id,
            ST_Transform(ST_SetSRID(geom::geometry, 4326), {UTM_ZONE}) AS geom FROM {city.name};
        CREATE INDEX ON lines USING gist (geom);
        CREATE TEMP TABLE spots AS
        SELECT n, ST_Transform(ST_SetSRID(p::geometry, 4326), {UTM_ZONE}) AS spot
        FROM asked, unnest(points[:{few}]) WITH ORDINALITY each(p, n);
        ANALYZE lines, spots""")
    nearest = """SELECT n, id, ST_LineLocatePoint(geom, spot) AS fraction, distance FROM spots,
        LATERAL (SELECT *, geom <-> spot AS distance FROM lines ORDER BY distance LIMIT 1) line"""
    statement = Statement(f"SELECT count(*), sum(fraction) FROM ({nearest}) found")
    sample = bench.repetition.median(lambda: time_query(sql, statement))
    whole = replace(sample, total_ms=sample.total_ms * count / few)
    bench.record("PostGIS", whole, {"points timed": few}, is_peer=True)
    wrong = sql.value(f"""SELECT count(*) FROM {snapped(city, few, '{"snap": "any"}')} ours
        JOIN ({nearest}) theirs ON n = point WHERE abs(gap - distance) > 0.001 * (1 + gap)""")
    bench.check(wrong == "0", f"{wrong} gaps differ from PostGIS's")


def snap(city: City, count: int, bench: Bench) -> None:
    many = Statement(f"SELECT count(edge), sum(fraction) FROM {snapped(city, count)}")
    two = Statement(f"""SELECT * FROM gpu_snap('{city.name}',
        ARRAY[{city.random_point("1")}, {city.random_point("2")}])""")
    write = f"UPDATE {city.name} SET cost = cost WHERE id = 1"
    answers = []
    with bench.connect() as sql:
        sql.run(f"""CREATE TEMP TABLE asked (points point[]);
            ALTER TABLE asked ALTER points SET STORAGE EXTERNAL;
            INSERT INTO asked SELECT array_agg({city.random_point("n")} ORDER BY n)
            FROM generate_series(1, {count}) n""")
        for device in bench.devices:
            sql.run(f"SET irregpu.device = {device}; {EVICT}")
            bench.record(f"{device}, first call", time_job(sql, two))
            bench.record(f"{device}, two points", live.repeat(bench, sql, two))
            sample = bench.repetition.median(lambda: time_job(sql, many))
            bench.record(f"{device}, {count:,} points", sample)
            answers.append(sample.answer)
            after_write = live.repeat(bench, sql, replace(two, before=write))
            bench.record(f"{device}, two points after a write", after_write)
            sql.run(f"VACUUM {city.name}")
        bench.check_same(answers)
        bench.check_same([int(answers[0][0][0]), count])
        if bench.with_peers:
            with bench.if_available("PostGIS"):
                ask_postgis(bench, sql, city, count)


def workloads(city: City = NEW_YORK, points: int = 1_000_000) -> list[Workload]:
    description = f"the nearest edge to each of {points:,} points, on generated streets"
    measure = functools.partial(snap, city, points)
    return [Workload("snap", description, [city.table], measure, with_ratios=False)]
