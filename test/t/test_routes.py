"""gpu_route, gpu_route_matrix and gpu_catchment, against a plain search of the turn graph."""

import gzip
import itertools
import json
import math
import random
from collections import defaultdict

import pytest

from harness import DATA, literal
from support import ServerTest, last_method
from turn_oracle import Segment, Spot, Town
from watching import WatchedTest

# Not degrees, whatever the size of a town.
EAST, NORTH, BLOCK = 5000, 7000, 64
COSTS = {
    "ties": lambda rng: float(rng.choice((0, 4, 4, 8))),
    "fractions": lambda rng: rng.uniform(1, 9),
}


def near(value):
    return None if value is None else pytest.approx(value, rel=1e-9, abs=1e-9)


def array(points):
    listed = ", ".join("NULL" if p is None else f"point({p[0]!r}, {p[1]!r})" for p in points)
    return f"ARRAY[{listed}]::point[]"


class Plan:
    """A seeded grid of streets, with one-ways, gaps, crescents, a loop and restrictions."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.side = 3 + seed % 4
        self.cost = list(COSTS.values())[seed % 2]
        self.rows, self.shapes, self.twins = [], {}, {}
        for x, y, (dx, dy) in itertools.product(
            range(self.side), range(self.side), ((1, 0), (0, 1))
        ):
            if max(x + dx, y + dy) < self.side and rng.random() < 0.9:
                ends = rng.sample([(x, y), (x + dx, y + dy)], 2)
                self.add_street(ends, has_twin=seed % 3 == 2)
                if rng.random() < 0.1:
                    self.add_street([ends[0], (x + 0.25, y + 0.25), ends[1]], has_twin=False)
        self.add_street([(1, 1), (0.75, 0.875), (0.875, 0.75), (1, 1)], has_twin=False)
        self.rules = {}
        for _ in range(len(self.rows) * (seed % 5 > 0)):
            path = self.walk(rng.choice((2, 2, 2, 3, 3, 5)))
            self.rules[path] = rng.choice((math.inf, math.inf, self.cost(rng)))
        self.u_turn_cost = (math.inf, math.inf, 0, 3)[seed // 2 % 4]

    def add_street(self, corners, *, has_twin):
        rng = self.rng
        is_two_way = rng.random() < 0.7
        edge = self.add_row(corners, self.cost(rng) if is_two_way and not has_twin else -1)
        if is_two_way and has_twin:
            twin = self.add_row(corners[::-1], -1)
            self.twins |= {edge: twin, twin: edge}

    def add_row(self, corners, reverse_cost):
        edge = 2**53 + 1 + len(self.rows)  # no float holds these
        source, target = (x * self.side + y for x, y in (corners[0], corners[-1]))
        self.rows.append((edge, source, target, self.cost(self.rng), reverse_cost))
        self.shapes[edge] = [(EAST + BLOCK * x, NORTH + BLOCK * y) for x, y in corners]
        return edge

    def walk(self, length):
        row = self.rng.choice(self.rows)
        path, vertex = [row[0]], self.rng.choice(row[1:3])
        while len(path) < length:
            row = self.rng.choice([row for row in self.rows if vertex in row[1:3]])
            path.append(row[0])
            vertex = row[1] + row[2] - vertex
        return tuple(path)

    def points(self, count):
        """Several share an edge, and some lie on junctions."""
        edges = self.rng.sample(sorted(self.shapes), 4)
        for _ in range(count):
            (x, y), (x2, y2), *_ = self.shapes[self.rng.choice(edges)]
            share = self.rng.choice((0, 1, 0.25, 0.5, 0.625))
            yield x + share * (x2 - x), y + share * (y2 - y)

    def town(self, closed=()):
        rows = [(*row[:3], -1, -1) if row[0] in closed else row for row in self.rows]
        return Town(rows, self.rules, self.u_turn_cost, self.twins)

    def load(self, sql):
        def line(edge):
            return f"[{','.join(map(str, self.shapes[edge]))}]"

        rows = self.rng.sample(self.rows, len(self.rows))
        streets = ", ".join(f"({', '.join(map(str, row))}, '{line(row[0])}')" for row in rows)
        sql.run(f"""DROP TABLE IF EXISTS streets, turns;
            CREATE TABLE streets (id bigint, source int, target int, cost float8,
                                  reverse_cost float8, geom path);
            CREATE TABLE turns (path bigint[], cost float8);
            INSERT INTO streets VALUES {streets}""")
        for path, cost in self.rules.items():
            sql.run(
                f"INSERT INTO turns VALUES (ARRAY{list(path)}, nullif('{cost}'::float8, 'inf'))"
            )

    def options(self, **more):
        """Random restrictions often name the wrong one of two twins."""
        options = {"snap": "any", "stray_restrictions": "skip" if self.twins else "error"} | more
        return options | ({"u_turn_cost": self.u_turn_cost} if self.u_turn_cost < math.inf else {})


class RouteTest(ServerTest):
    edges, restrictions, roles = "streets", "'turns'", ""

    def call(self, function, arguments, options):
        return f"""{function}('{self.edges}', {arguments}{self.roles},
            options => {literal(json.dumps(options))})"""

    def rows(self, function, arguments, options=None):
        call = self.call(function, f"{arguments}, {self.restrictions}", options or {})
        return [json.loads(row) for (row,) in self.sql.run(f"SELECT to_json(r) FROM {call} r")]

    def spots(self, points, snap="any"):
        call = self.call("gpu_snap", array(points), {"snap": snap})
        return [
            Spot(int(e), float(f)) for e, f in self.sql.run(f"SELECT edge, fraction FROM {call}")
        ]

    def check_route(self, town, stops, rows):
        length = town.length(stops)
        assert (rows[-1]["distance"] if rows else None) == near(length)
        if not rows:
            return
        legs = [
            [Segment(row["edge"], row["from_fraction"], row["to_fraction"], 0) for row in leg]
            for _, leg in itertools.groupby(rows, lambda row: row["leg"])
        ]
        costs = [row["cost"] for row in rows]
        assert costs == [near(cost) for cost in town.price(legs, stops)]
        assert [row["distance"] for row in rows] == list(itertools.accumulate(costs))
        assert [row["seq"] for row in rows] == list(range(1, len(rows) + 1))

    def check_matrix(self, town, sources, targets, rows, limit=math.inf):
        expected = [
            {
                "source": i,
                "target": j,
                "distance": near(d if d is not None and d <= limit else None),
            }
            for i, source in enumerate(sources, 1)
            for j, d in enumerate(town.distances(source, targets), 1)
        ]
        assert rows == expected


class TestSeededTowns(RouteTest):
    def plans(self, count):
        for seed, device in itertools.product(range(count), self.devices):
            plan = Plan(seed)
            plan.load(self.sql)
            self.sql.run(f"SET irregpu.device = {device}; SET irregpu.enable_hierarchy = off")
            yield plan

    def test_routes_are_legal_and_cheapest_and_the_same_with_a_hierarchy(self):
        found = 0
        for plan in self.plans(30):
            for count in (2, 2, 2, 3, 5):
                points = list(plan.points(count))
                rows = self.rows("gpu_route", array(points), plan.options())
                assert last_method(self.sql) == "dijkstra"
                self.check_route(plan.town(), self.spots(points), rows)
                assert rows == self.rows(
                    "gpu_route", array(points), plan.options(method="hierarchy")
                )
                assert last_method(self.sql) == "hierarchy"
                found += bool(rows)
        assert found > 75

    def test_rows_do_not_depend_on_the_order_of_the_table(self):
        for plan in self.plans(8):
            trips = [array(plan.points(3)) for _ in range(5)]
            before = [self.rows("gpu_route", trip, plan.options()) for trip in trips]
            plan.load(self.sql)
            assert [self.rows("gpu_route", trip, plan.options()) for trip in trips] == before

    def test_matrices(self):
        for plan in self.plans(30):
            sources, targets = list(plan.points(5)), list(plan.points(4))
            targets += sources
            # Mostly on streets that no source is on.
            targets += plan.points(3)
            spots = self.spots(sources), self.spots(targets)
            others = sorted(set(plan.shapes) - {spot.edge for spot in spots[1]} - set(plan.twins))
            closed = plan.rng.sample(others, min(len(others), 2))
            for method, more in itertools.product(
                ("auto", "hierarchy"), ({}, {"exclude_edges": closed, "max_distance": 11.1})
            ):
                options = plan.options(method=method, **more)
                rows = self.rows("gpu_route_matrix", f"{array(sources)}, {array(targets)}", options)
                town = plan.town(more.get("exclude_edges", ()))
                self.check_matrix(town, *spots, rows, more.get("max_distance", math.inf))
                assert last_method(self.sql) == method.replace("auto", "dijkstra")

    def test_catchments_list_each_place_in_reach_once_with_its_distance(self):
        for plan in self.plans(30):
            # A twin is listed as an edge of its own.
            if plan.twins:
                continue
            points, limit = list(plan.points(2)), plan.rng.uniform(1, 20)
            parts = defaultdict(list)
            for row in self.rows("gpu_catchment", f"{array(points)}, {limit}", plan.options()):
                parts[row["source"], row["edge"]].append(row)
            for number, source in enumerate(self.spots(points), 1):
                probes = [Spot(edge, plan.rng.random()) for edge in plan.shapes for _ in range(3)]
                distances = plan.town().distances(source, probes)
                for (edge, share), distance in zip(probes, distances, strict=True):
                    found = [
                        row["distance"]
                        - abs(end - share) * plan.town().rows[edge][3 + (begin > end)]
                        for row in parts[number, edge]
                        for begin, end in [(row["from_fraction"], row["to_fraction"])]
                        if min(begin, end) < share < max(begin, end)
                    ]
                    assert found == [near(distance)] * (distance is not None and distance <= limit)

    def test_routes_follow_writes_to_both_tables_beside_an_older_hierarchy(self):
        for plan in self.plans(8):
            points = list(plan.points(6))
            spots = self.spots(points)
            self.sql.run("RESET irregpu.enable_hierarchy")
            for change in range(8):
                if change % 4 == 0:
                    self.rows("gpu_route", array(points), plan.options(method="hierarchy"))
                self.write(plan, change % 3)
                rows = self.rows("gpu_route", array(points[:3]), plan.options())
                self.check_route(plan.town(), spots[:3], rows)
                rows = self.rows(
                    "gpu_route_matrix", f"{array(points)}, {array(points)}", plan.options()
                )
                self.check_matrix(plan.town(), spots, spots, rows)

    def write(self, plan, kind):
        if kind == 0:
            place = plan.rng.randrange(len(plan.rows))
            edge, source, target, _, reverse_cost = plan.rows[place]
            plan.rows[place] = edge, source, target, plan.cost(plan.rng), reverse_cost
            self.sql.run(f"UPDATE streets SET cost = {plan.rows[place][3]} WHERE id = {edge}")
        elif kind == 1:
            path = plan.walk(plan.rng.choice((2, 3)))
            plan.rules[path] = math.inf
            self.sql.run(f"INSERT INTO turns VALUES (ARRAY{list(path)})")
        else:
            for path in plan.rng.sample(sorted(plan.rules), len(plan.rules) // 3):
                del plan.rules[path]
                self.sql.run(f"DELETE FROM turns WHERE path = ARRAY{list(path)}")


class TestMainNetworks(RouteTest):
    """Roads run east, and each of their edges is 10 long and costs 10."""

    @pytest.fixture(autouse=True)
    def tables(self, server):
        self.sql.run("""DROP TABLE IF EXISTS streets, turns;
            CREATE TABLE streets (id int, source int, target int, cost float8,
                                  reverse_cost float8, geom path);
            CREATE TABLE turns (from_edge int, to_edge int)""")

    def add_road(self, y, edges, reverse_cost=10):
        """Its ids are from 100 y on."""
        self.sql.run(f"""INSERT INTO streets
            SELECT id, id, id + 1, 10, {reverse_cost}, '[(0,0),(10,0)]'::path + point(10 * i, {y})
            FROM generate_series(0, {edges - 1}) i, CAST(100 * {y} + i AS int) id""")

    def distances(self, *points):
        cells = self.rows("gpu_route_matrix", f"{array(points)}, {array(points)}")
        return [cell["distance"] for cell in cells]

    def test_points_stay_on_a_large_island_and_leave_a_small_one(self):
        for y, edges in ((1000, 1500), (1100, 999), (1200, 998)):
            self.add_road(y, edges)
        assert [spot.edge for spot in self.spots([(5, 1000), (5, 1100), (5, 1200)], "main")] == [
            *(100_000, 110_000, 110_000)
        ]
        assert self.distances((5, 1100), (95, 1100)) == [0, 90, 90, 0]
        assert self.distances((5, 1000), (95, 1100)) == [0, None, None, 0]

    def test_no_ban_is_blamed_for_the_sea_between_islands(self):
        self.add_road(1000, 1500)
        self.add_road(1100, 999)
        self.sql.run("""INSERT INTO streets VALUES
                (1, 101500, 100000, 10, 10, '[(15000,1000),(7500,0),(0,1000)]');
            INSERT INTO turns VALUES (100700, 100701)""")
        assert self.distances((5, 1000), (95, 1100)) == [0, None, None, 0]
        assert self.sql.messages == ""

    def test_one_short_cycle_does_not_draw_all_points_of_a_river(self):
        self.add_road(1000, 50, reverse_cost=-1)
        self.sql.run("UPDATE streets SET reverse_cost = 10 WHERE id = 100049")
        assert self.distances((5, 1000), (95, 1000)) == [0, 90, None, 0]

    def test_nor_does_one_of_many_pieces(self):
        for y in range(1000, 1200, 10):
            self.add_road(y, 2)
        assert self.distances((5, 1050), (15, 1050)) == [0, 10, 10, 0]
        assert self.distances((5, 1050), (5, 1060)) == [0, None, None, 0]


class TestOneBlock(RouteTest):
    """Edge 1 comes from the west to a junction, where 2 goes south. 3 to 6 are a block beyond."""

    west, south = (1005, 1000), (1010, 995)
    trip = array([west, south])

    @pytest.fixture(autouse=True)
    def tables(self, server):
        self.sql.run("""DROP TABLE IF EXISTS streets, turns CASCADE;
            CREATE TABLE streets AS
            SELECT id, source, target, 10.0 AS cost, 10.0 AS reverse_cost,
                   geom::path + point(1000, 1000) AS geom
            FROM (VALUES (1, 1, 2, '[(0,0),(10,0)]'), (2, 2, 3, '[(10,0),(10,-10)]'),
                         (3, 2, 4, '[(10,0),(20,0)]'), (4, 4, 5, '[(20,0),(20,10)]'),
                         (5, 5, 6, '[(20,10),(10,10)]'), (6, 6, 2, '[(10,10),(10,0)]'))
                AS e(id, source, target, geom);
            UPDATE streets SET reverse_cost = -1 WHERE id = 5;
            CREATE TABLE turns AS SELECT 1 AS from_edge, 2 AS to_edge""")

    def route(self, stops=trip, **options):
        return [row["edge"] for row in self.rows("gpu_route", stops, options)]

    def replace_turns(self, query):
        self.sql.run(f"DROP TABLE turns; CREATE TABLE turns AS {query}")

    def test_a_ban_is_met_by_a_loop_and_a_price_is_paid_if_it_is_less(self):
        assert self.route() == [1, 3, 4, 5, 6, 2]
        assert self.route(u_turn_cost=19) in ([1, 3, 3, 2], [1, 6, 6, 2])
        assert self.route(u_turn_cost=21) == [1, 3, 4, 5, 6, 2]
        for name, cost, edges in (
            ("cost", 39, [1, 2]),
            ("cost", 41, [1, 3, 4, 5, 6, 2]),
            ("turn_penalty", 39, [1, 2]),
            ("cost", "interval '39 s'", [1, 2]),
        ):
            self.replace_turns(f"""SELECT 1 AS "From_Edge", 2.0 AS to_edge, {cost} AS {name}
                FROM generate_series(1, 2)""")
            assert self.route() == edges

    def test_a_column_that_may_be_the_price_is_not_passed_over(self):
        for column in ("5 AS seconds", "2.5 AS turn_time", "interval '5 s' AS wait"):
            self.replace_turns(f"SELECT 1 AS from_edge, 2 AS to_edge, {column}")
            self.assert_fails("42702", "is the cost of a turn", self.route)
            self.sql.run("ALTER TABLE turns ADD cost float8")
            assert self.route() == [1, 3, 4, 5, 6, 2]
        self.replace_turns("SELECT 1 AS from_edge, 2 AS to_edge, 7 AS osm_id, now() AS edit_time")
        assert self.route() == [1, 3, 4, 5, 6, 2]

    def test_a_stop_on_the_junction_does_not_excuse_the_turn(self):
        assert self.route(array([self.west, (1010, 1000), self.south])) == [1, 3, 4, 5, 6, 2]

    def test_fractions_run_along_a_geometry_that_is_drawn_backwards(self):
        self.sql.run("UPDATE streets SET geom = '[(1010,1000),(1000,1000)]' WHERE id = 1")
        self.sql.run("UPDATE streets SET geom = '[(1020,1010),(1020,1000)]' WHERE id = 4")
        rows = self.rows("gpu_route", array([(1002, 1000), self.south]))
        assert [(r["from_fraction"], r["to_fraction"], r["cost"]) for r in rows[:3]] == [
            (near(0.8), 0, near(8)),
            (0, 1, 10),
            (1, 0, 10),
        ]

    def test_a_point_that_bans_cut_off_is_moved_only_for_a_route_that_needs_it(self):
        self.replace_turns("SELECT 1 AS from_edge, unnest(ARRAY[3, 6]) AS to_edge")
        east = (1015, 1000)
        assert self.route() == [1, 2]
        assert self.sql.messages == ""
        assert self.route(array([self.west, east])) == [3]
        assert "restrictions cut off the street of element 1 of stops" in self.sql.messages
        for options in ({"snap": "any"}, {"max_gap": 4}):
            assert self.route(array([self.west, east]), **options) == []
            assert "no route leads from stop 1 to stop 2" in self.sql.messages
        points = array([self.west, self.south, east])
        cells = self.rows("gpu_route_matrix", f"{points}, {points}")
        assert [cell["distance"] for cell in cells] == [0, 10, 5, 10, 0, 10, 10, 10, 0]

    def test_only_the_end_at_fault_is_moved_and_never_for_a_limit(self):
        """Edges 1 and 2 can then be left but not reached."""
        self.replace_turns("""SELECT unnest(ARRAY[6, 6, 3, 3, 1, 2]) AS from_edge,
            unnest(ARRAY[1, 2, 1, 2, 2, 1]) AS to_edge""")
        north = (1015, 1010)
        rows = self.rows("gpu_route", array([self.west, north, self.south]))
        assert [(row["leg"], row["edge"]) for row in rows[:4]] == [(1, 1), (1, 3), (1, 4), (1, 5)]
        assert "element 3 of stops" in self.sql.messages
        for limit, distance in ((30, 30), (29, None)):
            assert bool(self.route(array([self.west, north]), max_distance=limit)) == bool(distance)
            ends = f"{array([self.west])}, {array([north])}"
            (cell,) = self.rows("gpu_route_matrix", ends, {"max_distance": limit})
            assert (cell["distance"], self.sql.messages) == (distance, "")

    def test_a_point_that_misses_a_junction_by_rounding_is_on_it(self):
        starts = array([(1020, 1010), (1020 - 1e-6, 1010), (1019.5, 1010)])
        cells = self.rows("gpu_route_matrix", f"{starts}, {array([(1020, 1005)])}")
        assert [cell["distance"] for cell in cells] == [5, 5, near(34.5)]

    def test_a_leg_that_goes_nowhere_stays_on_the_route(self):
        junction = (1010, 1000)
        assert self.route(array([self.west, junction, junction, self.south])) == [
            1,
            3,
            4,
            5,
            6,
            6,
            2,
        ]
        assert self.route(array([junction, junction, self.south])) == [2, 2]

    def test_a_sum_that_overflows_is_an_error(self):
        self.sql.run("UPDATE streets SET cost = 1e308")
        self.assert_fails("22003", "too large for float8", self.route)
        self.assert_fails(
            "22003", "too large", self.rows, "gpu_route_matrix", f"{self.trip}, {self.trip}"
        )

    def test_a_restriction_must_name_the_row_that_is_driven(self):
        self.sql.run("""UPDATE streets SET reverse_cost = -1 WHERE id = 1;
            INSERT INTO streets VALUES (7, 2, 1, 10, -1, '[(1010,1000),(1000,1000)]')""")
        assert self.route() == [1, 3, 4, 5, 6, 2]
        self.sql.run("UPDATE turns SET from_edge = 7")
        self.assert_fails("22023", "only by the row for the other direction", self.route)

    def test_null_points_and_short_lists(self):
        points = array([None, self.west])
        assert [r["distance"] for r in self.rows("gpu_route_matrix", f"{points}, {points}")] == [
            *(None, None, None, 0)
        ]
        reached = self.rows("gpu_catchment", f"{points}, 1")
        assert [(r["source"], r["edge"]) for r in reached] == [(1, None), (2, 1), (2, 1)]
        self.assert_fails("22004", "element 1 of stops is NULL", self.route, points)
        assert self.route(array([])) == self.route(array([self.west])) == []
        assert self.rows("gpu_route_matrix", f"{points}, {array([])}") == []
        assert self.rows("gpu_catchment", f"{array([])}, 1") == []

    def test_bad_restrictions_are_refused(self):
        for query, sqlstate, text in (
            ("1 AS from_edge, 77 AS to_edge", "22023", "the edge 77, which is the id of no edge"),
            ("1 AS from_edge, 4 AS to_edge", "22023", "from edge 1 to edge 4, which do not meet"),
            ("ARRAY[1, 3, 5] AS path", "22023", "from edge 3 to edge 5, which do not meet"),
            ("1 AS from_edge, NULL::int AS to_edge", "22004", "from edge 1 has a NULL"),
            ("NULL::int[] AS path, 1 AS cost", "22004", "edges are NULL"),
            ("ARRAY[1, NULL] AS path", "22004", "holds a NULL"),
            ("ARRAY[1] AS path", "22023", "only the edge 1"),
            ("'{}'::int[] AS path", "22023", "no edges"),
            ("array_fill(1, '{101}') AS path", "54000", "at most 100"),
            ("ARRAY[1, 2] AS path, -1 AS cost", "22023", "has a cost of -1"),
            ("ARRAY[1, 2] AS path, 'nan'::real AS cost", "22023", "has a cost of NaN"),
            ("ARRAY[1, 2] AS path, 1 AS cost_a, 2 AS cost_b", "42702", '"cost_a" or "cost_b"'),
            ("ARRAY[1, 2] AS path, 1 AS from_edge", "42702", "has both"),
            ("'{1,2}' AS path", "42804", "an array of integers"),
            ("1 AS from_edge, 3 AS via_edge, 4 AS to_edge", "42702", "more than two edges"),
            ("ARRAY[1, 2] AS path, '5' AS cost", "42804", "Cast it to float8"),
            ("1 AS a, 2 AS b", "42703", "from_edge"),
        ):
            with self.subtests.test(query):
                self.replace_turns(f"SELECT {query}")
                self.assert_fails(sqlstate, text, self.route)

    def test_stray_restrictions_can_be_skipped_and_a_closed_edge_is_none(self):
        self.sql.run("INSERT INTO turns VALUES (1, 77), (1, 4), (6, 3)")
        assert self.route(stray_restrictions="skip") == [1, 3, 4, 5, 6, 2]
        assert "skipped 2 of the restrictions" in self.sql.messages
        self.replace_turns("SELECT 1 AS from_edge, 3 AS to_edge")
        self.sql.run("UPDATE streets SET cost = -1, reverse_cost = -1 WHERE id = 3")
        assert self.route() == [1, 2]

    def test_restrictions_stay_resident_and_follow_the_snapshot(self):
        self.sql.run("SELECT irregpu_evict()")
        self.route()
        residents = "SELECT kind, bytes FROM irregpu_resident ORDER BY 1"
        before = self.sql.run(residents)
        assert [kind for kind, _ in before] == ["graph", "lines", "restrictions", "turn graph"]
        self.sql.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert self.route(array([self.south, (1015, 1000)])) == [2, 3]
        assert self.sql.value("SELECT resident FROM irregpu_last_job()") == "t"
        assert self.sql.run(residents) == before
        self.connect().run("UPDATE turns SET to_edge = 3")
        assert self.route() == [1, 3, 4, 5, 6, 2]
        self.sql.run("COMMIT")
        assert self.route() == [1, 2]

    def test_new_costs_keep_the_turn_graph_and_its_hierarchy(self):
        """The table has enough pages for a write to leave most of them alone."""
        self.sql.run("""INSERT INTO streets SELECT i, i, i + 1, 1, -1,
            format('[(%s,0),(%s,0)]', i, i + 1)::path FROM generate_series(100, 30000) i""")
        self.replace_turns("SELECT 1 AS from_edge, 2 AS to_edge, 50 AS cost")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            assert self.route(method="hierarchy") == [1, 3, 4, 5, 6, 2]
            for cost, distance in ((15, 55), (30, 60), (5, 45), (10, 50)):
                self.sql.run(f"UPDATE streets SET cost = {cost} WHERE id = 4")
                assert self.rows("gpu_route", self.trip)[-1]["distance"] == distance
                assert last_method(self.sql) == "hierarchy"
                (cell,) = self.rows(
                    "gpu_route_matrix", f"{array([self.west])}, {array([self.south])}"
                )
                assert cell["distance"] == distance

    def test_cursors_go_back_through_many_batches(self):
        many = "ARRAY(SELECT point(1000 + i / 100.0, 1000) FROM generate_series(1, 300) i)"
        for call in (
            f"gpu_route_matrix('streets', {many}, {many}",
            f"gpu_catchment('streets', {many}, 99",
        ):
            self.sql.run(f"BEGIN; DECLARE c SCROLL CURSOR FOR SELECT * FROM {call}, 'turns')")
            rows = self.sql.run("FETCH ALL c")
            assert self.sql.run("FETCH ABSOLUTE 2 c") == rows[1:2]
            assert self.sql.run("FETCH ALL c") == rows[2:]
            self.sql.run("COMMIT")


class TestRowOrder(WatchedTest):
    def test_a_matrix_with_restrictions_has_the_same_bits_for_any_order_of_rows(self):
        """A GPU gives a vertex's arcs another order in every build, as shuffled rows do."""
        plan = Plan(3)
        plan.load(self.sql)
        points = array(plan.points(40))
        matrices = set()
        for seed in range(4):
            self.sql.run(f"""SELECT irregpu_evict(); CREATE TABLE shuffled_{seed} AS
                SELECT * FROM streets s ORDER BY hashtextextended(s::text, {seed})""")
            query = f"""SELECT * FROM gpu_route_matrix('shuffled_{seed}', {points}, {points},
                'turns', options => '{{"method": "hierarchy"}}')"""
            matrices |= {tuple(self.connect(device).run(query)) for device in self.devices}
        assert len(matrices) == 1


class TestLittleMemory(WatchedTest):
    def test_a_matrix_whose_labels_do_not_all_fit_is_the_same(self):
        plan = Plan(3)
        plan.load(self.sql)
        targets = f"""ARRAY(SELECT point({EAST} + i % 307, {NORTH} + i % 311)
            FROM generate_series(1, 60000) i)"""
        query = f"""SELECT count(distance), sum(distance * target) FROM gpu_route_matrix('streets',
            {array(plan.points(3))}, {targets}, 'turns', options => '{{"method": "hierarchy"}}')"""
        expected = {query: self.sql.run(query)}
        for device in self.devices:
            assert self.outcomes_under_limits(device, ["40MB"], expected) == {"rows"}

    def test_a_matrix_does_without_the_hierarchy_that_it_has_no_room_to_build(self):
        self.sql.run("""CREATE TABLE grid AS SELECT 2 * v + (step > 1)::int AS id, v AS source,
                v + step AS target, 1 + v * step % 7 AS cost, 2 AS reverse_cost,
                format('[(%s,%s),(%s,%s)]', 1000 + v % 100, v / 100, 1000 + (v + step) % 100,
                       (v + step) / 100)::path AS geom
            FROM generate_series(0, 9899) v, unnest(ARRAY[1, 100]) step
            WHERE step > 1 OR v % 100 < 99;
            CREATE TABLE ban AS SELECT 0 AS from_edge, 2 AS to_edge""")
        points = "ARRAY(SELECT point(1000.5 + i % 97, i % 89) FROM generate_series(1, 200) i)"
        query = f"SELECT count(distance) FROM gpu_route_matrix('grid', {points}, {points}, 'ban')"
        # More threads than there is room for searches.
        self.change_setting("threads", "16")
        assert self.outcomes_under_limits("cpu", ["32MB"], {query: [("40000",)]}) == {"rows"}


class TestHelsinki(RouteTest):
    edges, restrictions, roles = "ways", "'bans'", ", cost_column => 'cost_s'"

    def test_every_trip_has_a_legal_route(self):
        if not DATA.exists():
            pytest.skip("the shared data is not there")
        for table, file in (("ways", "helsinki_ways"), ("bans", "helsinki_bans")):
            text = gzip.decompress((DATA / "graphs" / f"{file}.csv.gz").read_bytes())
            integers = ("gid", "source", "target", "from_edge", "to_edge", "one_way")
            columns = ", ".join(
                f"{name} {'int' if name in integers else 'float8' if 'cost' in name else 'text'}"
                for name in text.decode().partition("\n")[0].strip().split(",")
            )
            self.sql.run(f"CREATE TABLE {table} ({columns})")
            self.psql("postgres", f"COPY {table} FROM STDIN CSV HEADER", text)
        rows = self.sql.run("SELECT gid, source, target, cost_s, reverse_cost_s FROM ways")
        town = Town(
            [(*map(int, row[:3]), *map(float, row[3:])) for row in rows],
            {tuple(map(int, pair)): math.inf for pair in self.sql.run("TABLE bans")},
        )
        rng = random.Random(1)
        points = [(rng.uniform(24.936, 24.952), rng.uniform(60.165, 60.178)) for _ in range(200)]
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            cells = self.rows("gpu_route_matrix", f"{array(points)}, {array(points)}")
            assert "km from" not in self.sql.messages
            self.rows("gpu_route", array([points[0], (0, 0)]))
            assert "the point (0,0) is 70" in self.sql.messages
            assert None not in (cell["distance"] for cell in cells)
            for number in range(0, 40, 2):
                rows = self.rows("gpu_route", array(points[number : number + 2]))
                ends = (rows[0], "from_fraction"), (rows[-1], "to_fraction")
                self.check_route(town, [Spot(row["edge"], row[end]) for row, end in ends], rows)
                assert rows[-1]["distance"] == near(cells[number * 201 + 1]["distance"])
