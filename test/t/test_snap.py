"""gpu_snap against a trial of every segment, and against PostGIS."""

import csv
import gzip
import json
import math
import random
import struct
from itertools import pairwise

import pytest

from harness import DATA, SqlError, literal
from support import ServerTest, details
from watching import handles

GRAPHS = DATA / "graphs"
ANY = {"snap": "any"}
PLANAR = {"snap": "any", "coordinates": "planar"}
COLUMNS = "id bigint, source bigint, target bigint, cost float8, reverse_cost float8"
# From this many on, points go to a GPU if the graph is there.
MANY = 2048


def wkb(points, srid=None, order="<", code=2, extra=()):
    header = struct.pack(f"{order}BI", order == "<", code | (0x20000000 if srid else 0))
    header += struct.pack(f"{order}I", srid) if srid else b""
    numbers = [number for point in points for number in (*point, *extra)]
    return header + struct.pack(f"{order}I{len(numbers)}d", len(points), *numbers)


def collection(parts, code=5):
    return struct.pack("<BII", 1, code, len(parts)) + b"".join(parts)


def points_of(text):
    """Of a little-endian line with an SRID."""
    return list(struct.iter_unpack("<2d", bytes.fromhex(text)[13:]))


def array(points):
    items = (f'"({point[0]!r},{point[1]!r})"' if point else "NULL" for point in points)
    return f"'{{{','.join(items)}}}'"


def on_plane(origin, point):
    return point[0] - origin[0], point[1] - origin[1]


def on_earth(origin, point):
    """Metres east and north, by the ellipsoid's curvatures halfway. It is good for a town."""
    latitude = math.radians((origin[1] + point[1]) / 2)
    squeeze = 1 - 0.00669437999014 * math.sin(latitude) ** 2
    east = math.radians((point[0] - origin[0] + 180) % 360 - 180) * math.cos(latitude)
    north = math.radians(point[1] - origin[1]) * 0.99330562000986 / squeeze
    return 6378137 * east / math.sqrt(squeeze), 6378137 * north / math.sqrt(squeeze)


def gap_to(shape, point, offset):
    gaps = []
    for (ax, ay), (bx, by) in pairwise([offset(point, corner) for corner in shape]):
        dx, dy = bx - ax, by - ay
        share = min(max(-(ax * dx + ay * dy) / (dx * dx + dy * dy or 1), 0), 1)
        gaps.append(math.hypot(ax + share * dx, ay + share * dy))
    return min(gaps)


def miss_at_fraction(shape, fraction, point, offset):
    """How far the point is from that fraction of the line."""
    lengths = [math.hypot(*offset(*ends)) for ends in pairwise(shape)]
    left, at = fraction * sum(lengths), 0
    while at < len(lengths) - 1 and left > lengths[at]:
        left, at = left - lengths[at], at + 1
    share = left / (lengths[at] or 1)
    (ax, ay), (bx, by) = (offset(point, corner) for corner in shape[at : at + 2])
    return math.hypot(ax + share * (bx - ax), ay + share * (by - ay))


def main_network(rows):
    """The ids of its edges, from rows that begin with COLUMNS."""
    arcs = [(row[1], row[2]) for row in rows if row[3] >= 0]
    arcs += [(row[2], row[1]) for row in rows if row[4] >= 0]
    onward, back = {}, {}
    for tail, head in arcs:
        onward.setdefault(tail, set()).add(head)
        back.setdefault(head, set()).add(tail)

    def reach(start, links):
        seen, frontier = {start}, {start}
        while frontier := {near for at in frontier for near in links.get(at, ())} - seen:
            seen |= frontier
        return seen

    main, placed = set(), set()
    for vertex in sorted(onward):
        if vertex not in placed:
            component = reach(vertex, onward) & reach(vertex, back)
            main, placed = max(main, component, key=len), placed | component
    return {row[0] for row in rows if max(row[3:5]) >= 0 and {row[1], row[2]} <= main}


def random_town(rng, spot, vertices=90):
    """A dense centre, thin outskirts, a few edges right across, islands and one-way streets."""
    places = [(rng.gauss(0, s), rng.gauss(0, s)) for s in rng.choices((0.02, 0.4), k=vertices)]
    rows = []
    for number in rng.sample(range(-500, 500), 2 * vertices):
        source = rng.randrange(vertices)
        nearby = sorted(range(vertices), key=lambda v: math.dist(places[v], places[source]))
        target = rng.choice(nearby[: vertices if rng.random() < 0.03 else 5])
        (ax, ay), (bx, by) = places[source], places[target]
        sway = math.dist((ax, ay), (bx, by)) / 8
        bends = [
            (ax + t * (bx - ax) + rng.gauss(0, sway), ay + t * (by - ay) + rng.gauss(0, sway))
            for t in sorted(rng.random() for _ in range(rng.randrange(3)))
        ]
        shape = [spot(*corner) for corner in ((ax, ay), *bends, (bx, by))]
        costs = rng.choice([(1, 1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
        rows.append((number, source, target, *costs, shape))
    return rows


def around(longitude, latitude, first=-180):
    return lambda x, y: ((longitude + x / 100 - first) % 360 + first, latitude + y / 100)


def square(spot=lambda x, y: (x, y)):
    corners = [spot(0, 0), spot(4, 0), spot(4, 4), spot(0, 4)]
    return [(i + 1, i, (i + 1) % 4, 1, 1, [corners[i], corners[(i + 1) % 4]]) for i in range(4)]


class SnapTest(ServerTest):
    def load(self, rows, srid=None):
        self.sql.run(f"DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t ({COLUMNS}, geom bytea)")
        lines = (f"{','.join(map(str, row[:5]))},\\x{wkb(row[5], srid).hex()}\n" for row in rows)
        self.sql.copy_csv("t", lines)

    def snap(self, points, options=None, table="t", more=""):
        """The edge, fraction, x, y and gap of each, which must be the same on all devices."""
        call = f"gpu_snap('{table}', {array(points)}{more}, options => "
        query = f"SELECT * FROM {call}{literal(json.dumps(options or {}))})"
        rows, *others = (self.sql.run(f"SET irregpu.device = {d}; {query}") for d in self.devices)
        assert all(other == rows for other in others)
        assert [int(row[0]) for row in rows] == list(range(1, len(points) + 1))
        return [row[1] and (int(row[1]), *map(float, row[2:])) for row in rows]

    def refusal(self, sqlstate, text, *arguments, **named):
        with pytest.raises(SqlError, match=text) as caught:
            self.snap(*arguments, **named)
        assert caught.value.sqlstate == sqlstate
        assert caught.value.hint
        return caught.value

    def last(self, column):
        return self.sql.value(f"SELECT {column} FROM irregpu_last_job()")

    def check(self, places, points, shapes, offset, tolerance):
        for (edge, fraction, x, y, gap), point in zip(places, points, strict=True):
            least = pytest.approx(
                min(gap_to(shape, point, offset) for shape in shapes.values()),
                rel=tolerance,
                abs=200 * tolerance,
            )
            assert gap == least
            assert gap_to(shapes[edge], point, offset) == least
            assert math.hypot(*offset(point, (x, y))) == least
            assert 0 <= fraction <= 1
            assert miss_at_fraction(shapes[edge], fraction, (x, y), offset) < 1000 * tolerance


class TestPlaces(SnapTest):
    @pytest.mark.parametrize(
        ("spot", "srid", "offset", "tolerance"),
        [
            (lambda x, y: (x * 1000 + 385_000, y * 1000 + 6_672_000), 3067, on_plane, 1e-10),
            (lambda x, y: (x * 30, y * 30), None, on_plane, 1e-12),
            (around(24.94, 60.17), 4326, on_earth, 3e-4),
            (around(-70.65, -33.45), None, on_earth, 3e-4),
            (around(180, -16.8), None, on_earth, 3e-4),
            (around(180, 51.9, first=0), 4269, on_earth, 3e-4),
        ],
    )
    def test_random_towns(self, spot, srid, offset, tolerance):
        rng = random.Random(str(spot(1, 1)))
        rows = random_town(rng, spot)
        self.load(rows, srid)
        points = [spot(rng.gauss(0, s), rng.gauss(0, s)) for s in rng.choices((0.02, 1), k=MANY)]
        points[:5] = [row[5][-1] for row in rows[:5]]
        main = main_network(rows)
        assert 1 < len(main) < len(rows)
        for options, edges in ((ANY, {row[0] for row in rows}), (None, main)):
            shapes = {row[0]: row[5] for row in rows if row[0] in edges}
            places = self.snap(points, options)
            self.check(places[:60], points[:60], shapes, offset, tolerance)
            assert self.snap(points[:60], options) == places[:60]

    def test_ties_go_to_the_least_id(self):
        """At a crossing, and between rows for the two directions, in any order of the rows."""
        spot = around(24.94, 60.17)
        rows = square(spot)
        rows += [(-i, b, a, 1, 1, shape[::-1]) for i, a, b, _, _, shape in rows]
        rng = random.Random(1)
        points = [spot(rng.uniform(-1, 5), rng.uniform(-1, 5)) for _ in range(200)]
        results = []
        for _ in range(2):
            rng.shuffle(rows)
            self.load(rows)
            results.append(self.snap([spot(4, 0), *points]))
        assert results[0] == results[1]
        assert results[0][0] == (-2, 1, *spot(4, 0), 0)
        assert all(place[0] < 0 for place in results[0])

    def test_nulls_and_empty_inputs(self):
        self.load(square())
        assert self.snap([None, (1, -1), None]) == [None, (1, 0.25, 1, 0, 1), None]
        assert self.snap([]) == []
        self.sql.run("UPDATE t SET cost = -1, reverse_cost = -1")
        assert self.snap([(1, -1)]) == [None]
        assert self.snap([(1, -1)], ANY) == [(1, 0.25, 1, 0, 1)]
        self.sql.run("UPDATE t SET source = NULL, geom = NULL")
        assert self.snap([(1, -1)], ANY) == [None]
        self.sql.run("TRUNCATE t")
        assert self.snap([(1, -1)]) == [None]
        self.refusal("22023", r"element 2 of points is \(NaN,1\)", [(0, 0), (math.nan, 1)])

    def test_without_a_cycle_every_open_edge_serves(self):
        self.load([(*row[:3], 1 if row[0] < 4 else -1, -1, row[5]) for row in square()])
        assert [place[0] for place in self.snap([(1, -1), (5, 1), (0, 3)])] == [1, 2, 3]

    def test_many_points_keep_their_order_and_can_be_read_again(self):
        self.load(square())
        points = """ARRAY(SELECT point(nullif(i * 77 % 1024, 0) / 256.0, -1)
            FROM generate_series(1, 300000) i)"""
        for device in self.devices:
            session = self.connect(device)
            right = session.value(f"""SELECT count(*) FROM gpu_snap('t', {points})
                WHERE fraction * 1024 IS NOT DISTINCT FROM nullif(point * 77 % 1024, 0)""")
            assert right == "300000"
            session.run(f"""BEGIN; DECLARE c SCROLL CURSOR FOR
                SELECT point, fraction * 1024 FROM gpu_snap('t', {points})""")
            assert session.run("FETCH LAST c") == [("300000", "608")]
            assert session.run("FETCH ABSOLUTE 2 c") == [("2", "154")]
            session.run("COMMIT")

    def test_max_gap(self):
        self.load(square())
        assert self.snap([(2, -3)], {"max_gap": 3})[0][4] == 3
        error = self.refusal("22023", r"\(2,-3\).*max_gap", [(0, 0), (2, -3)], {"max_gap": 2.5})
        assert error.detail == "It is element 2 of its array, and its gap is 3."

    @pytest.mark.parametrize(
        ("spot", "srid", "outside", "mistakes"),
        [
            (
                around(24.94, 60.17),
                4326,
                [(27, 61), (24.75, 59.44), (-74, 40.7)],
                {(60.18, 24.95): "latitude and longitude swapped", (385e3, 6672e3): "projection"},
            ),
            (around(139.7, 35.7), None, [(135.5, 34.7)], {(35.7, 139.7): "swapped"}),
            (
                lambda x, y: (385e3 + 500 * x, 6672e3 + 500 * y),
                3067,
                [(330e3, 6822e3)],
                {
                    (24.94, 60.17): "longitude and latitude, but the edges are in another",
                    (6672e3, 385e3): "swapped",
                    (2776e3, 8437e3): "another projection",
                    (1e300, 0): "another projection",
                },
            ),
        ],
    )
    def test_points_in_the_wrong_coordinates(self, spot, srid, outside, mistakes):
        self.load(square(spot), srid)
        assert all(self.snap(outside))
        for point, text in mistakes.items():
            error = self.refusal("22023", text, [spot(1, 1)] * MANY + [point, point])
            assert f"element {MANY + 1} " in error.detail
            assert ("max_gap" in error.hint) == (point[1] <= 90 if srid != 3067 else point[0] < 1e9)
            if "max_gap" in error.hint:
                assert self.snap([point], {"max_gap": 1e8})[0][4] > 1e6

    @pytest.mark.parametrize(
        ("spot", "srid", "coordinates", "method", "has_notice"),
        [
            (lambda x, y: (x, y), None, "auto", "planar", False),
            (lambda x, y: (x / 100, y / 100), None, "auto", "planar", True),
            (lambda x, y: (x + 10.3, y + 50.1), None, "auto", "planar", True),
            (lambda x, y: (x + 10.3, y + 50.1), None, "degrees", "degrees", False),
            (lambda x, y: (x, y), 4326, "auto", "degrees", False),
            (around(151.2, -33.9), 7844, "auto", "degrees", False),
            (lambda x, y: (x + 140.3, y - 33.9), 7844, "auto", "degrees", False),
            (lambda x, y: (x + 120.1, y + 21.9), 3824, "auto", "degrees", False),
            (lambda x, y: (x, y), 7856, "auto", "planar", False),
            (lambda x, y: (x + 10.3, y + 50.1), 900001, "auto", "planar", True),
            (around(24.94, 60.17), 3857, "auto", "planar", False),
            (around(24.94, 60.17), 4326, "planar", "planar", False),
            (lambda x, y: (x + 32.5e6, y + 5.8e6), 4647, "auto", "planar", False),
        ],
    )
    def test_degrees_or_planar(self, spot, srid, coordinates, method, has_notice):
        self.load(square(spot), srid)
        self.snap([spot(1, 1)], {"coordinates": coordinates})
        assert ("taken as planar" in self.sql.messages) == has_notice
        assert self.last("method") == method


class TestTables(SnapTest):
    SHAPE = ((0, 0), (3, 0), (3, 1), (3, 5))

    def with_geometry(self, value, kind="bytea"):
        self.sql.run(f"""DROP TABLE IF EXISTS t; CREATE TABLE t AS
            SELECT 7 AS id, 1 AS source, 2 AS target, {value}::{kind} AS geom""")

    def test_every_form_gives_the_same_place(self):
        shape = self.SHAPE
        parts = [wkb(shape[1:3]), wkb([]), wkb(shape[1::-1], order=">"), wkb(shape[2:])]
        forms = [
            wkb(shape),
            wkb(shape, 3067, ">"),
            wkb(shape, code=1002, extra=[9]),
            wkb(shape, code=2002, extra=[math.nan]),
            wkb(shape, code=3002, extra=[9, 9], order=">"),
            wkb(shape, 3067, code=0xC0000002, extra=[9, 9]),
            wkb([shape[0]] * 100_000 + list(shape)),
            collection([wkb(shape)]),
            collection(parts),
        ]
        values = [(f"'\\x{form.hex()}'", "bytea") for form in forms]
        values += [(f"'{form.hex().upper()}'", "text") for form in forms]
        values += [(f"'\\x{forms[0].hex()}'", "varchar")]
        values += [(f"'{list(shape)}'", "path"), (f"'{shape}'", "path")]
        for value, kind in values:
            self.with_geometry(value, kind)
            assert self.snap([(1, 2)]) == [(7, 0.125, 1, 0, 2)], value[:200]

    def test_a_loop_and_a_line_without_length(self):
        self.with_geometry("'((0,0),(4,0),(4,4),(0,4))'", "path")
        self.sql.run("UPDATE t SET target = source")
        assert self.snap([(-1, 2)]) == [(7, 0.875, 0, 2, 1)]
        for path in ("'[(1,1),(1,1)]'", "'[(1,1)]'"):
            self.with_geometry(path, "path")
            assert self.snap([(4, 5)]) == [(7, 0, 1, 1, 5)]

    def test_bad_geometry_names_its_edge(self):
        line = wkb(self.SHAPE)
        for form, sqlstate, text in (
            (b"", "22023", "is empty"),
            (wkb([]), "22023", "is empty"),
            (collection([]), "22023", "is empty"),
            (struct.pack("<BI2d", 1, 1, 0, 0), "22023", "is a POINT"),
            (collection([b""], 7) * 200_000 + line, "22023", "is a GEOMETRYCOLLECTION"),
            (collection([b""]) * 200_000 + line, "22P03", "not valid WKB"),
            (line[:-1], "22P03", "not valid WKB"),
            (line + b"\0", "22P03", "not valid WKB"),
            (b"LINESTRING(0 0, 1 1)", "22P03", "not valid WKB"),
            (collection([line, wkb([(9, 9), (8, 8)])]), "22023", "do not join"),
            (collection([line] * 1001), "54000", "more than 1000 parts"),
            (wkb([(0, 0), (math.nan, 1)]), "22023", r"has the point \(NaN,1\)"),
            (wkb([(0, 0), (1, math.inf)]), "22023", r"has the point \(1,Infinity\)"),
            (wkb([(0, 0), (35.7, 139.7)], 4326), "22023", "no longitude and latitude"),
            (wkb([(10, 20), (-170, -20)], 4326), "22023", "opposite sides"),
        ):
            self.with_geometry(f"'\\x{form.hex()}'")
            self.refusal(sqlstate, f"edge 7 .*{text}", [(0, 0)])
        self.with_geometry("NULL")
        self.refusal("22004", "edge 7 is NULL", [(0, 0)])

    def test_ids(self):
        self.load(square())
        expected = self.snap([(1, -1)])
        for old, new in pairwise(("id", "fid", "ogc_fid")):
            self.sql.run(f"ALTER TABLE t RENAME {old} TO {new}")
            assert self.snap([(1, -1)]) == expected
        self.sql.run("ALTER TABLE t DROP ogc_fid")
        hint = self.refusal("42703", "no id column", [(1, -1)]).hint
        self.sql.run(hint[hint.index("ALTER") : -1])
        assert self.snap([(1, -1)]) == expected
        self.sql.run("UPDATE t SET id = 2 WHERE id = 3")
        self.refusal("22023", "more than one edge has the id 2", [(1, -1)])
        self.sql.run("ALTER TABLE t ALTER id TYPE text")
        assert "_text" not in self.refusal("42804", '"id"', [(1, -1)]).hint
        self.load(square())
        self.sql.run("UPDATE t SET id = NULL WHERE id = 3")
        self.refusal("22004", "from 2 to 3 has a NULL id", [(1, -1)])

    def test_roles(self):
        self.load([*square(), (5, 0, 9, 1, 1, [(0, 0), (-4, 0)])])
        self.sql.run("""ALTER TABLE t RENAME geom TO course; ALTER TABLE t DROP reverse_cost;
            ALTER TABLE t ADD exit bool; UPDATE t SET exit = id = 5""")
        point = [(-2, 0)]
        assert self.snap(point, more=", oneway_column => 'exit'")[0][0] == 1
        assert self.snap(point, {"oneway_column": "exit"})[0][0] == 1
        self.refusal("22023", "both", point, {"oneway_column": ""}, more=", oneway_column => ''")
        self.sql.run("ALTER TABLE t ADD photo bytea; UPDATE t SET exit = false")
        self.refusal("42702", '"course" and "photo"', point)
        named = ", geometry_column => 'course', oneway_column => 'exit'"
        assert self.snap(point, more=named)[0][0] == 5
        self.refusal("42804", '"cost"', point, more=", geometry_column => 'cost'")
        self.sql.run("ALTER TABLE t DROP course, DROP photo")
        self.refusal("42703", "no column of geometry", point)

    def test_a_type_that_is_only_named_like_postgiss(self):
        self.sql.run("""CREATE SCHEMA own; CREATE TYPE own.geometry AS (bytes bytea);
            CREATE FUNCTION own.bytes(own.geometry) RETURNS bytea IMMUTABLE PARALLEL SAFE
                RETURN $1.bytes;
            CREATE CAST (own.geometry AS bytea) WITH FUNCTION own.bytes""")
        self.with_geometry(f"ROW('\\x{wkb(self.SHAPE).hex()}')", "own.geometry")
        self.refusal("42804", "has type own.geometry", [(0, 0)])


class TestResidents(SnapTest):
    ROWS = 30_000

    @pytest.fixture(autouse=True)
    def street(self, server):
        self.sql.run(f"""DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t AS
            SELECT i AS id, i AS source, i + 1 AS target, 1 AS cost, 1 AS reverse_cost,
                   format('[(%s,0),(%s,0)]', i, i + 1)::path AS geom
            FROM generate_series(1, {self.ROWS}) i""")
        self.sql.run("VACUUM t")
        self.sql.run("SELECT irregpu_evict()")

    def test_the_graph_is_shared_and_points_change_nothing(self):
        self.sql.run("SET irregpu.device = cpu; SELECT * FROM gpu_path('t', 1, 2)")
        self.sql.run("SELECT * FROM gpu_snap('t', '{}')")
        assert (self.last("resident"), details(self.sql)["rows_read"]) == ("f", self.ROWS)
        assert self.snap([(5.5, 1)]) == [(5, 0.5, 5.5, 0, 1)]
        listing = "SELECT kind, device, host_bytes, gpu_bytes FROM irregpu_resident ORDER BY 1, 2"
        before = self.sql.run(listing)
        assert [row[1] for row in before if row[0] == "lines"] == ["cpu"]
        assert self.snap([(77.25, 2)]) == [(77, 0.25, 77.25, 0, 2)]
        assert (self.last("resident"), details(self.sql)["rows_read"]) == ("t", 0)
        assert self.sql.run(listing) == before

    def test_a_later_call_is_one_round_trip(self):
        """Only such a call leaves its connection open."""
        query = f"SELECT edge FROM gpu_snap('t', {array([(5.5, 1)])})"
        assert self.sql.value(query) == "5"
        sockets = handles([self.sql.pid])["socket:"]
        assert self.sql.value(query) == "5"
        assert handles([self.sql.pid])["socket:"] == sockets + 1
        for other in (", reverse_cost_column => '')", f", options => '{json.dumps(PLANAR)}')"):
            assert self.sql.value(query[:-1] + other) == "5"
            assert (self.last("resident"), details(self.sql)["rows_read"]) == ("f", self.ROWS)

    def test_rows_that_are_their_own_key(self):
        self.sql.run("CREATE VIEW v AS SELECT * FROM t WHERE random() < 2")
        for _ in range(2):
            assert self.snap([(5.5, 1)], table="v") == [(5, 0.5, 5.5, 0, 1)]
        assert self.last("resident") == "t"
        self.sql.run("UPDATE t SET geom = '[(5,0),(6,0),(6,0),(5,0)]' WHERE id = 5")
        assert self.snap([(5.5, 1)], table="v") == [(5, 0.25, 5.5, 0, 1)]

    def test_writes_are_followed_without_reading_everything(self):
        points = [(100.5, 3), (200.5, 3), (29_000.5, -1)]
        old = self.connect()
        old.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        query = f"SELECT * FROM gpu_snap('t', {array(points)})"
        first = old.run(query)
        for write in (
            "UPDATE t SET cost = 2 WHERE id = 100",
            "UPDATE t SET geom = '[(100,0),(100.5,2),(101,0)]' WHERE id = 100",
            "UPDATE t SET cost = 3 WHERE id IN (100, 20000)",
            "INSERT INTO t VALUES (-1, 200, 201, 1, 1, '[(200,0),(200.5,4),(201,0)]')",
            "UPDATE t SET id = 0 WHERE id = -1",
            "UPDATE t SET reverse_cost = -1 WHERE id = 28000",
            "DELETE FROM t WHERE id = 0",
        ):
            self.sql.run(write)
            revised = self.sql.run(query)
            assert details(self.sql)["rows_read"] < self.ROWS
            assert details(self.sql)["rows_kept"] > self.ROWS / 2
            self.sql.run("SET irregpu.enable_resident = off")
            assert self.sql.run(query) == revised, write
            self.sql.run("RESET irregpu.enable_resident")
        assert old.run(query) == first
        self.sql.run("UPDATE t SET id = 7 WHERE id = 20000")
        self.refusal("22023", "more than one edge has the id 7", points)

    def test_mixed_srids(self):
        rows = [(i, i, i + 1, 1, 1, [(i, 0), (i + 1, 0)]) for i in range(self.ROWS)]
        self.load(rows, 3067)
        self.sql.run("VACUUM t")
        self.snap([(0, 0)])
        self.sql.run(f"UPDATE t SET geom = '\\x{wkb(rows[9][5], 3857).hex()}' WHERE id = 9")
        for _ in range(2):
            self.refusal("22023", "edge 9 has SRID 3857", [(0, 0)])
            self.sql.run("SELECT irregpu_evict()")


class TestWithPostgis(SnapTest):
    @pytest.fixture(autouse=True)
    def postgis(self, server):
        if not self.sql.run("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"):
            pytest.skip("PostGIS is not installed")
        self.sql.run("CREATE EXTENSION IF NOT EXISTS postgis")

    def test_its_types_stay_resident(self):
        spot = around(24.94, 60.17)
        self.load(random_town(random.Random(2), spot), 4326)
        points = [spot(i / 50, i / 70) for i in range(-20, 20)]
        expected = self.snap(points)
        self.sql.run("CREATE DOMAIN course AS geometry")
        for value in ("geom::geometry", "ST_Multi(ST_Force4D(geom))::course", "geom::geography"):
            select = f"SELECT id, source, target, cost, reverse_cost, {value} AS shape FROM t"
            self.sql.run(f"""DROP TABLE IF EXISTS stored; DROP VIEW IF EXISTS computed;
                CREATE TABLE stored AS {select};
                CREATE VIEW computed AS SELECT * FROM ({select}) s WHERE id IS NOT NULL""")
            for table in ("stored", "computed")[: 1 if "course" in value else 2]:
                assert self.snap(points, table=table) == expected
                assert self.snap(points, table=table) == expected
                assert (self.last("resident"), details(self.sql)["rows_read"]) == ("t", 0), value

    def test_long_edges_all_over_the_earth(self):
        rng = random.Random(3)

        def anywhere():
            return rng.uniform(-180, 180), math.degrees(math.asin(rng.uniform(-1, 1)))

        shapes = [[anywhere(), anywhere()] for _ in range(30)] + [[(10, 85), (-170, 86)]]
        self.load([(i, i, i + 1, 1, 1, shape) for i, shape in enumerate(shapes)], 4326)
        points = [(0, 90), (0, -90), (180, 0), *(anywhere() for _ in range(100))]
        rows = self.sql.run(f"""SELECT gap, least, ST_Distance(given, found),
                ST_Distance(geom::geography, found), fraction * ST_Length(geom::geography),
                ST_Distance(ST_StartPoint(geom)::geography, found)
            FROM gpu_snap('t', {array(points)}) s JOIN t ON id = edge,
                CAST(ST_Point(x, y) AS geography) found,
                CAST(({array(points)}::point[])[point]::geometry AS geography) given,
                LATERAL (SELECT min(ST_Distance(geom::geography, given)) AS least FROM t) l""")
        assert len(rows) == len(points)
        for gap, least, direct, off_edge, by_fraction, along in (map(float, row) for row in rows):
            assert gap == pytest.approx(least, rel=2e-3, abs=1)
            assert gap == pytest.approx(direct, rel=2e-3, abs=1)
            assert by_fraction == pytest.approx(along, rel=1e-2)
            assert off_edge < 20_000  # its edges are great circles of a sphere


@pytest.mark.skipif(not GRAPHS.is_dir(), reason="IRREGPU_DATA names no folder with graphs/")
class TestHelsinki(SnapTest):
    def compare(self, name, types, row_of, geometry):
        with gzip.open(GRAPHS / f"{name}.csv.gz", "rt") as file:
            lines = file.readlines()
        columns = (f'"{column}" {types.get(column, "text")}' for column in next(csv.reader(lines)))
        self.sql.run(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({', '.join(columns)})")
        self.sql.copy_csv("t", lines[1:])
        ways = list(csv.DictReader(lines))
        rows = [(*row_of(way), points_of(way[geometry])) for way in ways]
        main = main_network(rows)
        rng = random.Random(name)
        points = [(rng.uniform(24.93, 24.96), rng.uniform(60.16, 60.18)) for _ in range(40)]
        shapes = {row[0]: row[5] for row in rows if row[0] in main}
        self.check(self.snap(points), points, shapes, on_earth, 3e-4)

    def test_osm2pgrouting(self):
        integers, reals = ("gid", "source", "target"), ("cost", "reverse_cost")
        self.compare(
            "helsinki_ways",
            dict.fromkeys(integers, "int") | dict.fromkeys(reals, "float8"),
            lambda way: [int(way[key]) for key in integers] + [float(way[key]) for key in reals],
            "the_geom",
        )

    def test_osmnx(self):
        integers = "fid", "from", "to"
        self.compare(
            "helsinki_osmnx",
            dict.fromkeys((*integers, "u", "v"), "bigint") | {"length": "float8", "oneway": "bool"},
            lambda way: [int(way[key]) for key in integers] + [1, 1 - 2 * (way["oneway"] == "t")],
            "geom",
        )
