"""gpu_trsp and the withPoints family, against an oracle and against pgRouting 4."""

import itertools
import math
import random

import pytest

from graph_oracle import load_edges
from harness import install_pgrouting, literal, pgrouting_version
from points_oracle import CutTown
from support import ServerTest, last_method

EDGES, RULES, POINTS = (f"'SELECT * FROM {table}'" for table in ("edges", "rules", "points"))
STEPS = 16  # fractions are sixteenths and costs are multiples of 16, so every sum is exact
SIDE = 60  # of a grid
ALL = f"ARRAY(SELECT generate_series(1, {SIDE**2}))"


def query_of(columns, rows):
    return literal(f"SELECT * FROM (VALUES {', '.join(map(str, rows))}) t({columns})")


# 1 - 2 - 3, where 3 is a dead end.
STREET = query_of("id, source, target, cost, reverse_cost", [(1, 1, 2, 8, 8), (2, 2, 3, 8, 16)])


def outline(rows):
    """The start, the end and the length of each path."""
    return [(row[2], row[3], row[7]) for row in rows if row[5] == -1]


def paths_of(rows):
    return [list(path) for _, path in itertools.groupby(rows, lambda row: row[2:4])]


class Case:
    """A seeded graph with points and restrictions. A plain one has nothing that pgRouting gets
    wrong: no ties or loops, one point to an edge, and no point on a junction."""

    def __init__(self, seed, *, is_plain=False):
        self.rng = rng = random.Random(seed)
        self.is_plain, self.directed = is_plain, seed % 4 > 0
        self.most_cost = 2**20 if is_plain or seed % 2 else 2
        self.vertices = list(range(1, 5 + seed % 9))
        pick_ends = rng.sample if is_plain else rng.choices
        self.rows = [
            (edge, *pick_ends(self.vertices, k=2), self.cost(), self.cost())
            for edge in range(1, 2 * len(self.vertices))
        ]
        edges = [row[0] for row in self.rows]
        chosen = rng.sample(edges, 6) if is_plain else rng.choices(edges[: 2 + seed % 7], k=10)
        fractions = range(1, STEPS) if is_plain else (0, 2, 2, 5, 8, 8, 11, 15, STEPS)
        self.points = [
            (pid, edge, rng.choice(fractions) / STEPS, rng.choice("rlrlb"))
            for pid, edge in enumerate(chosen, 1)
        ]
        self.rules = {
            self.walk(rng.choice((2, 2, 2, 3, 4))): rng.choice((math.inf, abs(self.cost())))
            for _ in edges
        }
        self.rules = {path: cost for path, cost in self.rules.items() if len(path) > 1}
        if not is_plain:
            self.rules[chosen[0], chosen[0]] = rng.choice((math.inf, STEPS))

    def cost(self):
        is_closed = self.rng.random() < 0.2
        return -1 if is_closed else STEPS * self.rng.randint(self.is_plain, self.most_cost)

    def walk(self, length):
        edge, *ends, _, _ = self.rng.choice(self.rows)
        path, vertex = [edge], self.rng.choice(ends)
        for _ in range(length - 1):
            if onward := [row for row in self.rows if vertex in row[1:3] and row[0] != path[-1]]:
                edge, source, target, _, _ = self.rng.choice(onward)
                path.append(edge)
                vertex = source + target - vertex
        return tuple(path)

    def load(self, sql):
        load_edges(sql, self.rng.sample(self.rows, len(self.rows)))
        rules = (f"(ARRAY{list(path)}, '{cost}')" for path, cost in self.rules.items())
        sql.run(f"""
            DROP TABLE IF EXISTS points, rules;
            CREATE TABLE points (pid int, edge_id int8, fraction float8, side char);
            CREATE TABLE rules (path int8[], cost float8);
            INSERT INTO points VALUES {", ".join(map(str, self.points))};
            INSERT INTO rules VALUES {", ".join(rules)}""")

    def town(self, side, *, has_points=True, has_rules=False):
        points, rules = self.points * has_points, self.rules if has_rules else None
        return CutTown(self.rows, points, side, directed=self.directed, rules=rules)

    def ids(self, count, *, has_points=True):
        points = [-point[0] for point in self.points] * 2 * has_points
        return self.rng.choices([*self.vertices, *points, 99], k=count)

    def sides(self):
        """Yields the arguments from the driving side on, and that side."""
        side = self.rng.choice("rlb")
        yield f"directed => {self.directed}", "r"
        yield f"'{side}', directed => {self.directed}", side

    def overloads(self, **options):
        """Yields the arguments that name the pairs, and those pairs."""
        (one, other), many, more = (self.ids(count, **options) for count in (2, 4, 5))
        listed = list(zip(many + many, more[:4] + more[1:], strict=True)) * 2
        for arguments, pairs in (
            (f"{one}, {other}", [(one, other)]),
            (f"{one}, ARRAY{more}", itertools.product([one], more)),
            (f"ARRAY{many}, {other}", itertools.product(many, [other])),
            (f"ARRAY{many}, ARRAY{more}", itertools.product(many, more)),
            (query_of("source, target", listed), listed),
        ):
            yield arguments, sorted({(start, end) for start, end in pairs if start != end})


class PointsTest(ServerTest):
    def rows(self, call):
        return [tuple(map(float, row)) for row in self.sql.run(f"SELECT * FROM {call}")]

    def cases(self, count, **options):
        for seed in range(count):
            case = Case(seed, **options)
            case.load(self.sql)
            self.sql.run(f"SET irregpu.device = {self.devices[seed % len(self.devices)]}")
            yield case


def lengths(town, pairs):
    found = ((start, end, town.length(start, end)) for start, end in pairs)
    return [row for row in found if row[2] is not None]


def without_details(rows):
    """The rows at which a path's edge changes, as (start, end, node, edge, agg_cost)."""
    runs = itertools.groupby(rows, lambda row: (*row[2:4], row[5]))
    return [(*row[2:6], row[7]) for row in (next(run) for _, run in runs)]


class TestPointsAndRestrictions(PointsTest):
    def check_paths(self, rows, town, pairs):
        assert outline(rows) == lengths(town, pairs)
        self.check_sums(rows)
        for path in paths_of(rows):
            assert town.allows([row[4:7] for row in path]), path

    def check_sums(self, rows):
        assert [row[0] for row in rows] == list(range(1, len(rows) + 1))
        for path in paths_of(rows):
            assert [row[1] for row in path] == list(range(1, len(path) + 1))
            assert (path[0][4], path[-1][4]) == path[0][2:4]
            assert [0] + [row[6] + row[7] for row in path] == [r[7] for r in [*path, path[-1]]]

    def test_trsp(self):
        for case in self.cases(24):
            town = case.town("b", has_points=False, has_rules=True)
            for ids, pairs in case.overloads(has_points=False):
                rows = self.rows(f"gpu_trsp({EDGES}, {RULES}, {ids}, {case.directed})")
                self.check_paths(rows, town, pairs)

    @pytest.mark.parametrize("has_rules", [False, True])
    def test_paths_with_points(self, has_rules):
        function = (
            f"gpu_trsp_withPoints({EDGES}, {RULES}" if has_rules else f"gpu_withPoints({EDGES}"
        )
        for case in self.cases(24):
            for (flags, side), (ids, pairs) in itertools.product(case.sides(), case.overloads()):
                rows = self.rows(f"{function}, {POINTS}, {ids}, {flags}, details => true)")
                self.check_paths(rows, case.town(side, has_rules=has_rules), pairs)
                brief = self.rows(f"{function}, {POINTS}, {ids}, {flags})")
                self.check_sums(brief)
                assert [(*row[2:6], row[7]) for row in brief] == without_details(rows)

    def test_costs(self):
        for case in self.cases(16):
            for flags, side in case.sides():
                for ids, pairs in case.overloads():
                    rows = self.rows(f"gpu_withPointsCost({EDGES}, {POINTS}, {ids}, {flags})")
                    assert rows == lengths(case.town(side), pairs)
                ids = case.ids(8)
                rows = self.rows(
                    f"gpu_withPointsCostMatrix({EDGES}, {POINTS}, ARRAY{ids}, {flags})"
                )
                assert rows == lengths(case.town(side), itertools.permutations(sorted(set(ids)), 2))

    def check_tree(self, rows, town, *, has_details):
        assert [row[0] for row in rows] == list(range(1, len(rows) + 1))
        assert rows == sorted(rows, key=lambda row: (row[2], row[1], row[7], row[4]))
        by_node = {(row[2], row[4]): row for row in rows}
        assert len(by_node) == len(rows)
        for _, depth, start, pred, node, edge, cost, total in rows:
            if node == start:
                assert (depth, pred, edge, cost, total) == (0, start, -1, 0, 0)
                continue
            parent = by_node[start, pred]
            assert (depth, total) == (parent[1] + 1, parent[7] + cost)
            if has_details:
                assert (node, edge, cost) in [hop[:3] for hop in town.hops[pred]]
            else:
                assert pred > 0 or pred == start

    def test_driving_distance(self):
        for case in self.cases(24):
            limit, starts = STEPS * case.most_cost, case.ids(4)
            for (flags, side), (ids, groups) in itertools.product(
                case.sides(),
                (
                    (f"{starts[0]}, {limit}, {{}}", [starts[:1]]),
                    (f"ARRAY{starts}, {limit}, {{}}", [[start] for start in set(starts)]),
                    (f"ARRAY{starts}, {limit}, {{}}, equicost => true", [starts]),
                ),
            ):
                town = case.town(side)
                call = f"gpu_withPointsDD({EDGES}, {POINTS}, {ids.format(flags)}"
                rows, brief = self.rows(f"{call}, details => true)"), self.rows(f"{call})")
                self.check_tree(rows, town, has_details=True)
                self.check_tree(brief, town, has_details=False)
                for group in groups:
                    found = {row[4]: row[7] for row in rows if row[2] in group}
                    assert found == town.distances(group, limit)
                passed = set()
                for _, _, start, pred, node, *_ in reversed(rows):
                    if pred < 0 and pred != start and (node > 0 or (start, node) in passed):
                        passed.add((start, pred))
                assert {(row[2], row[4], row[7]) for row in brief} == {
                    (row[2], row[4], row[7]) for row in rows if (row[2], row[4]) not in passed
                }

    def test_rows_depend_on_neither_the_tables_order_nor_a_shared_hierarchy(self):
        for case in self.cases(12):
            many, more, flags = case.ids(8), case.ids(8), f"directed => {case.directed}"
            pairs = query_of("source, target", zip(many, more, strict=True))
            guided = [
                f"gpu_withPoints({EDGES}, {POINTS}, {pairs}, {flags}, details => true)",
                f"gpu_withPointsCost({EDGES}, {POINTS}, {pairs}, {flags})",
                f"gpu_withPointsCostMatrix({EDGES}, {POINTS}, ARRAY{many}, {flags})",
            ]
            others = [
                f"gpu_trsp_withPoints({EDGES}, {RULES}, {POINTS}, {pairs}, {flags})",
                f"gpu_withPointsDD({EDGES}, {POINTS}, ARRAY{many}, 1e9, {flags}, equicost => true)",
            ]
            before = {call: self.rows(call) for call in guided + others}
            case.load(self.sql)
            options = """options => '{"method": "hierarchy", "negative": "skip"}'"""
            _, source, target, _, _ = case.rows[0]
            self.sql.run(f"SELECT gpu_path('edges', {source}, {target}, {flags}, {options})")
            for call, rows in before.items():
                assert self.rows(call) == rows
                assert call in others or last_method(self.sql) == "hierarchy"
            self.sql.run("SET irregpu.enable_hierarchy = off")
            assert (self.rows(guided[0]), last_method(self.sql)) == (before[guided[0]], "dijkstra")
            self.sql.run("RESET irregpu.enable_hierarchy")

    def street_costs(self, points, ids="-1, 1", columns="pid, edge_id, fraction, side"):
        return self.rows(f"gpu_withPointsCost({STREET}, {query_of(columns, points)}, {ids})")

    def test_sides(self):
        for side, cost in (("'r'", 28), ("'R'", 28), ("'l'", 16), ("'b'", 16), ("NULL", 16)):
            assert self.street_costs([f"(1, 2, 0.5, {side})"]) == [(-1, 1, cost)]
        assert self.street_costs([(1, 2, 0.5, "r")], "-1, 1, 'L'") == [(-1, 1, 16)]

    def test_a_route_leaves_a_dead_end_despite_restrictions(self):
        points = query_of("edge_id, fraction, side", [(2, 0.5, "r")])
        for rule, rows in (
            ("1, 2], 5", [(-1, 1, 28)]),
            ("2, 2], 5", [(-1, 1, 33)]),
            ("2, 2], NULL::int", []),
        ):
            rules = query_of("path, cost", [f"(ARRAY[{rule})"])
            assert (
                outline(self.rows(f"gpu_trsp_withPoints({STREET}, {rules}, {points}, -1, 1)"))
                == rows
            )

    def test_points_without_pids_are_numbered_even_on_unknown_edges(self):
        rows = self.street_costs([(7, 0.5), (1, 0.25)], "ARRAY[-1, -2], 1", "edge_id, fraction")
        assert rows == [(-2, 1, 2)]
        assert "skipped 1 of the points" in self.sql.messages
        assert "point 1 lies on edge 7" in self.sql.messages

    def test_stray_restrictions_are_skipped(self):
        rules = query_of("path, cost", ["(ARRAY[1, 7], 1)", "(ARRAY[1, 2], 5)"])
        assert outline(self.rows(f"gpu_trsp({STREET}, {rules}, 1, 3)")) == [(1, 3, 21)]
        assert "skipped 1 of the restrictions" in self.sql.messages

    def test_empty_inputs(self):
        points = "'SELECT 1 AS edge_id, 0.5 AS fraction'"
        no_edges = "'SELECT 1 AS id, 1 AS source, 2 AS target, 1 AS cost WHERE false'"
        no_rules = "'SELECT ARRAY[1, 2] AS path, 1 AS cost WHERE false'"
        no_points = "'SELECT 1 AS edge_id, 0.5 AS fraction WHERE false'"
        for function, (edges, ids) in itertools.product(
            ("gpu_withPoints", "gpu_withPointsCost"),
            ((no_edges, "-1, 2"), (STREET, "'{}'::int[], 2"), (STREET, "-1, '{}'::int[]")),
        ):
            assert self.rows(f"{function}({edges}, {points}, {ids})") == []
        rows = self.rows(f"gpu_trsp_withPoints({STREET}, {no_rules}, {no_points}, 1, 3)")
        assert outline(rows) == [(1, 3, 16)]

    def test_bad_points(self):
        assert self.street_costs([(1, 1, 0.5, "b")] * 2) == [(-1, 1, 4)]
        for sqlstate, text, points in (
            ("22023", "point 4 has a fraction of 1.5", [(4, 1, 1.5, "b")]),
            ("22023", "point 4 has a fraction of -0.25", [(4, 7, -0.25, "b")]),
            ("22023", "point 4 has a fraction of NaN", ["(4, 1, 'NaN'::float8, 'b')"]),
            ("22023", "a point has the pid -4", [(-4, 1, 0.5, "b")]),
            ("22023", 'the side of point 4 is "right"', [(4, 1, 0.5, "right")]),
            ("22023", 'the side of point 4 is ""', [(4, 1, 0.5, "")]),
            (
                "22023",
                "at 0.5 of edge 1 and at 0.5 of edge 2",
                [(4, 1, 0.5, "b"), (4, 2, 0.5, "b")],
            ),
            ("22023", "on another side", [(4, 1, 0.5, "b"), (4, 1, 0.5, "r")]),
            ("22004", "pid is NULL in row 2", [(4, 1, 0.5, "b"), "(NULL, 1, 0.5, 'b')"]),
            ("22004", "edge_id is NULL in row 1", ["(4, NULL::int, 0.5, 'b')"]),
            ("22004", "fraction is NULL in row 1", ["(4, 1, NULL::real, 'b')"]),
            ("42804", "side", [(4, 1, 0.5, 1)]),
        ):
            self.assert_fails(sqlstate, text, self.street_costs, points)
        self.assert_fails("42703", "fraction", self.street_costs, [(1, 1)], "1, 2", "pid, edge_id")

    def test_bad_arguments_and_edges(self):
        point = "'SELECT 1 AS edge_id, 0.5 AS fraction'"
        columns = "id, source, target, cost"
        for sqlstate, text, edges, rest in (
            ("22023", 'the driving side is "x"', STREET, "1, 5, 'x'"),
            ("22023", "distance", STREET, "1, -5"),
            ("22023", "distance", STREET, "1, 'NaN'"),
            ("22004", "element 2 of start_vids", STREET, "ARRAY[1, NULL], 5"),
            ("22004", "cost", query_of(columns, ["(1, 1, 2, NULL::int)"]), "1, 5"),
            ("22023", "several edges", query_of(columns, [(1, 1, 2, 1), (1, 2, 1, 1)]), "1, 5"),
            ("22023", "both a vertex and point 1", query_of(columns, [(1, -1, 2, 1)]), "2, 5"),
        ):
            self.assert_fails(
                sqlstate, text, self.rows, f"gpu_withPointsDD({edges}, {point}, {rest})"
            )

    def load_grid(self):
        """It is large enough for several batches of rows, and for a hierarchy to pay."""
        self.sql.run(f"""
            DROP TABLE IF EXISTS edges, rules, points;
            CREATE TABLE edges AS
            SELECT 2 * v + (step > 1)::int AS id, v AS source, v + step AS target,
                   16 * (1 + v * v % 7) AS cost, 16 * (1 + v % 5) AS reverse_cost
            FROM generate_series(1, {SIDE**2}) v, unnest(ARRAY[1, {SIDE}]) step
            WHERE v + step <= {SIDE**2} AND (step > 1 OR v % {SIDE} > 0);
            CREATE TABLE rules AS
            SELECT ARRAY[a.id, b.id] AS path, 1000 AS cost
            FROM edges a JOIN edges b ON a.target = b.source WHERE (a.id + 3 * b.id) % 11 = 0;
            CREATE TABLE points AS
            SELECT id AS pid, id AS edge_id, id % 17 / 16.0 AS fraction,
                   substr('rlb', id % 3 + 1, 1) AS side FROM edges""")

    def test_many_routes_with_restrictions_earn_a_hierarchy(self):
        self.load_grid()
        start = f"gpu_trsp_withPoints({EDGES}, {RULES}, {POINTS}"
        pairs = query_of("source, target", [(-2 - i, -7000 + 3 * i) for i in range(12)])
        rows = self.rows(f"{start}, {pairs}, details => true)")
        assert last_method(self.sql) == "dijkstra"
        assert len(outline(rows)) > 9
        many = f"SELECT count(*) FROM {start}, ARRAY(SELECT generate_series(1, 600)), -7001)"
        self.wait_until(
            lambda: self.sql.run(many) and last_method(self.sql) == "hierarchy", "it is built"
        )
        assert self.rows(f"{start}, {pairs}, details => true)") == rows
        assert last_method(self.sql) == "hierarchy"

    def test_one_source_with_every_target_agrees_with_its_tree(self):
        self.load_grid()
        start = f"{EDGES}, {POINTS}, -9"
        answers = {
            self.sql.value(f"SELECT array_agg(agg_cost ORDER BY {end}) FROM {call}")
            for end, call in (
                ("end_vid", f"gpu_withPoints({start}, {ALL}) WHERE edge = -1"),
                ("end_vid", f"gpu_withPointsCost({start}, {ALL})"),
                ("node", f"gpu_withPointsDD({start}, 'Infinity') WHERE node > 0"),
            )
        }
        assert [answer.count(",") + 1 for answer in answers] == [SIDE**2]

    def test_points_leave_what_is_resident_as_it_is(self):
        self.load_grid()
        listing = """SELECT array_agg(kind ORDER BY kind), sum(bytes) FROM irregpu_resident
                     WHERE relation IN ('edges', 'rules', 'points')"""
        self.sql.run("SET irregpu.enable_hierarchy = off")
        self.rows(f"gpu_trsp_withPoints({EDGES}, {RULES}, {POINTS}, -2, -9)")
        before = self.sql.run(listing)
        assert before[0][0] == '{graph,restrictions,"turn graph"}'
        self.rows(f"gpu_trsp_withPoints({EDGES}, {RULES}, 'SELECT 9 edge_id, 0.3 fraction', -1, 9)")
        assert self.sql.run(listing) == before

    def test_a_cursor_can_go_back(self):
        self.load_grid()
        some = "ARRAY(SELECT generate_series(-300, -1))"
        for call in (
            f"gpu_withPoints({EDGES}, {POINTS}, ARRAY[-2, -3, 5], {ALL})",
            f"gpu_withPointsCost({EDGES}, {POINTS}, {some}, {ALL})",
            f"gpu_withPointsDD({EDGES}, {POINTS}, {some}, 900)",
        ):
            self.sql.run(f"BEGIN; DECLARE c SCROLL CURSOR FOR SELECT * FROM {call}")
            first = self.sql.run("FETCH 50 FROM c")
            assert len(self.sql.run("MOVE 200000 IN c; FETCH 1 FROM c")) == 1
            assert self.sql.run("MOVE ABSOLUTE 0 IN c; FETCH 50 FROM c") == first
            self.sql.run("COMMIT")

    def test_rows_come_as_they_are_wanted_and_a_call_can_be_cancelled(self):
        self.load_grid()
        call = f"gpu_trsp({EDGES}, {RULES}, {ALL}, {ALL})"
        assert len(self.rows(f"{call} LIMIT 5")) == 5
        session = self.connect()
        session.send(f"SELECT count(*) FROM {call}")
        running = f"SELECT count(*) FROM irregpu_jobs WHERE pid = {session.pid}"
        self.wait_until(lambda: self.sql.value(running) == "1", "it runs")
        self.cancel(session)


@pytest.mark.skipif(pgrouting_version() < (4,), reason="pgRouting 4 is not installed")
class TestAgainstPgRouting(PointsTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def pgrouting(cls, cluster):
        assert install_pgrouting(cluster)

    def both(self, call):
        return self.rows(f"gpu_{call}"), self.rows(f"pgr_{call}")

    def test_declarations(self):
        ours, theirs = (
            self.sql.run(f"""
                SELECT substr(proname, 5), proargtypes::text, proargnames, proallargtypes,
                       pg_get_expr(proargdefaults, 0), proisstrict
                FROM pg_proc WHERE proname ~ '^{prefix}_(trsp|withpoints)' AND proname !~ 'via|ksp'
                ORDER BY 1, 2""")
            for prefix in ("gpu", "pgr")
        )
        assert ours == theirs

    def test_paths_and_costs(self):
        for case in self.cases(16, is_plain=True):
            for flags, _ in case.sides():
                for ids, _ in case.overloads():
                    arguments = f"{EDGES}, {POINTS}, {ids}, {flags}"
                    for call in (
                        f"withPoints({arguments})",
                        f"withPoints({arguments}, details => true)",
                        f"withPointsCost({arguments})",
                    ):
                        ours, theirs = self.both(call)
                        assert ours == theirs, call
                ours, theirs = self.both(
                    f"withPointsCostMatrix({EDGES}, {POINTS}, ARRAY{case.ids(6)}, {flags})"
                )
                assert ours == theirs

    def test_driving_distance(self):
        for case in self.cases(16, is_plain=True):
            for (flags, _), ids in itertools.product(
                case.sides(), (case.ids(1)[0], f"ARRAY{case.ids(3)}")
            ):
                call = f"withPointsDD({EDGES}, {POINTS}, {ids}, {STEPS * case.most_cost}, {flags}"
                ours, theirs = self.both(f"{call}, details => true)")
                assert ours == theirs, call
                ours, theirs = (
                    [(*row[1:3], *row[4:]) for row in rows if row[4] > 0]
                    for rows in self.both(f"{call})")
                )
                assert ours == theirs, call

    def test_restrictions(self):
        """pgRouting's path is ours, unless the oracle finds it broken, mispriced or too long."""
        same = compared = 0
        for case in self.cases(16, is_plain=True):
            calls = [
                (f"trsp({EDGES}, {RULES}, {ids}, {case.directed})", "b", False)
                for ids, _ in case.overloads(has_points=False)
            ] + [
                (
                    f"trsp_withPoints({EDGES}, {RULES}, {POINTS}, {ids}, {flags}, details => true)",
                    side,
                    True,
                )
                for (flags, side), (ids, _) in itertools.product(case.sides(), case.overloads())
            ]
            for call, side, has_points in calls:
                town = case.town(side, has_points=has_points, has_rules=True)
                ours, theirs = (
                    {path[0][2:4]: [row[1:] for row in path] for path in paths_of(rows)}
                    for rows in self.both(call)
                )
                for pair, path in theirs.items():
                    compared += 1
                    same += ours.get(pair) == path
                    is_whole = (path[0][3], path[-1][3]) == pair and path[-1][6] < math.inf
                    if is_whole and town.allows([row[3:6] for row in path]):
                        assert ours[pair] == path or ours[pair][-1][6] < path[-1][6], call
        assert same > 0.9 * compared
