"""Edge tables as loaders leave them give their owner's routes, or a hint that leads to those."""

import csv
import gzip
import heapq
import math
import random
import re
from fractions import Fraction

import pytest

from harness import DATA, SqlError
from support import ServerTest

GRAPHS = DATA / "graphs"

# Streets 1-2 and 2-3 are two-way. The short one, from 1 to 3, is one-way.
TRIANGLE = "(1, 2, 100, {both}), (2, 3, 100, {both}), ({short}, 50, {one})"


def distances_from(arcs, source):
    found, waiting = {}, [(0, source)]
    while waiting:
        distance, vertex = heapq.heappop(waiting)
        if vertex not in found:
            found[vertex] = distance
            for tail, head, cost in arcs:
                if tail == vertex:
                    heapq.heappush(waiting, (distance + cost, head))
    return found


class EdgeTest(ServerTest):
    def table(self, columns, rows):
        self.sql.run(f"DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t ({columns})")
        self.sql.run(f"INSERT INTO t VALUES {rows}")

    def on_each_device(self, query):
        results = []
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            results.append(self.sql.run(query))
        assert results == results[:1] * len(results)
        return results[0]

    def route(self, source, target, arguments="", table="t"):
        call = f"gpu_path('{table}', {source}, {target}{', ' * bool(arguments)}{arguments})"
        ((distance,),) = self.on_each_device(f"SELECT max(distance) FROM {call}")
        return distance and float(distance)

    def both_ways(self, arguments="", table="t"):
        return self.route(1, 3, arguments, table), self.route(3, 1, arguments, table)

    def hint(self, sqlstate, pattern, action, *arguments):
        return re.search(pattern, self.error_of(sqlstate, action, *arguments).hint)[0]


class TestDirections(EdgeTest):
    def test_spellings_of_one_way(self):
        spellings = (
            ("bool", "false", "true", None),
            ("bool", "NULL", "true", None),
            ("int", "0", "1", "-1"),
            ("float8", "0", "1", "-1"),
            ("text", "'no'", "'yes'", "'-1'"),
            ("text", "''", "'True'", "'reverse'"),
            ("text", "'f'", "'t'", None),
            ("char(10)", "'UNKNOWN'", "'YES'", "'REVERSED'"),
            ("way", "'no'", "'yes'", "'-1'"),
        )
        self.sql.run("CREATE TYPE way AS ENUM ('no', 'yes', '-1')")
        for kind, both, forward, backward in spellings:
            for short, one in (("1, 3", forward), ("3, 1", backward)):
                if one is None:
                    continue
                with self.subtests.test(kind=kind, one=one):
                    rows = TRIANGLE.format(both=both, short=short, one=one)
                    self.table(f'u int, v int, length int, "OneWay" {kind}', rows)
                    assert self.both_ways() == (50, 200)
                    assert self.both_ways("directed => false") == (50, 50)
        self.sql.run("VACUUM t")
        assert self.both_ways() == (50, 200)
        self.sql.run("ALTER TYPE way RENAME VALUE '-1' TO 'true'")
        assert self.both_ways() == (200, 50)

    def test_a_spelling_that_could_mean_either_way(self):
        for kind, one in (("text", "'T'"), ("int", "2"), ("text", "'[False, True]'")):
            rows = TRIANGLE.format(both="NULL", short="1, 3", one=one)
            self.table(f"u int, v int, length int, oneway {kind}", rows)
            ignored = self.hint("22023", "options => '.*'", self.both_ways)
            assert self.both_ways(ignored) == (50, None)

    def test_another_column_by_the_option(self):
        rows = TRIANGLE.format(both="false", short="1, 3", one="true")
        self.table("u int, v int, length int, einbahn bool", rows)
        assert self.both_ways() == (50, None)
        assert self.both_ways("""options => '{"oneway_column": "einbahn"}'""") == (50, 200)

    def test_a_row_for_each_direction_keeps_its_own_cost(self):
        rows = "(1, 3, 10, false), (3, 1, 90, false), (3, 2, 1, true)"
        self.table("u int, v int, length int, oneway bool", rows)
        assert self.both_ways() == (10, 90)
        self.sql.run(
            "INSERT INTO t VALUES (2, 4, 1, false); ALTER TABLE t RENAME oneway TO one_way"
        )
        as_directions = self.hint("22023", "options => '.*?'", self.both_ways)
        assert self.both_ways(as_directions) == (10, 90)
        as_streets = self.hint("22023", "options => '[^']*one_way.*?'", self.both_ways)
        assert self.both_ways(as_streets) == (10, 10)
        self.sql.run("INSERT INTO t VALUES (4, 5, 1, false)")
        assert self.both_ways() == (10, 10)

    def test_reverse_costs_that_may_be_anothers(self):
        rows = "(1, 3, 5, '1', '1')"
        for others in ("bike_cost, bike_cost_rev", "fwd_cost, rev_cost", "a, inverse_cost"):
            self.table(f"u int, v int, cost int, {others.replace(',', ' int,')} int", rows)
            none = self.hint("42702", "reverse_cost_column => ''", self.both_ways)
            assert self.both_ways(none) == (5, None)
        self.table("u int, v int, length int, time_forward int, time_backward int", rows)
        self.assert_fails("42702", '"time_backward"', self.both_ways)
        self.table("u int, v int, metres int, cost text, reverse_cost text", rows)
        self.assert_fails("42804", "not a number", self.both_ways, "cost_column => 'metres'")

    def test_random_values_and_names(self):
        """Whatever they are, a call gives a route or an error that is about its input."""
        rng = random.Random(0)
        pieces = [*"1-.tTr_é:0e ", "", "yes", "rev", "cost", "Fwd", "back", "PT", "st", "ab"]

        def word(most):
            return "".join(rng.choices(pieces, k=rng.randint(1, most)))

        outcomes = set()
        for _ in range(300):
            names = {f"{word(rng.choice((3, 40)))}x"[:30].rstrip("x") or "x" for _ in range(3)}
            names = list(names | {rng.choice(("oneway", "cost", "note"))})
            kinds = [rng.choice(("text", "int")) for _ in names]
            columns = ", ".join(f'"{n}" {k}' for n, k in zip(names, kinds, strict=True))
            values = ", ".join(f"'{word(4)}'" if kind == "text" else "1" for kind in kinds)
            self.table(f"u int, v int, {columns}", f"(1, 3, {values})")
            try:
                outcomes.add(self.route(1, 3))
            except SqlError as error:
                outcomes.add(error.sqlstate)
        assert outcomes <= {1, None, "22023", "42702", "42703", "42804"}
        assert len(outcomes) > 3

    def test_spellings_of_a_reverse_cost(self):
        rows = TRIANGLE.format(both="100", short="1, 3", one="-1")
        for name in ("rcost", "rev_cost", "cost_reverse", "reverseCost", "cost_back", "cost_r"):
            with self.subtests.test(name):
                self.table(f'source int, target int, cost int, "{name}" int', rows)
                assert self.both_ways() == (50, 200)
        self.table("source int, target int, time_forward int, time_backward int", rows)
        assert self.both_ways("cost_column => 'time_forward'") == (50, 200)

    def test_another_cost_lends_its_directions(self):
        columns = "source int, target int, length_m int, cost float8, reverse_cost float8"
        self.table(columns, TRIANGLE.format(both=".001, .001", short="1, 3", one=".0005, -.0005"))
        metres = "cost_column => 'length_m'"
        assert self.both_ways(metres) == (50, 200)
        assert self.both_ways("cost_column => ''") == (1, 2)
        mixed = f"{metres}, reverse_cost_column => 'reverse_cost'"
        self.hint("42702", "Leave reverse_cost_column out", self.both_ways, mixed)
        self.sql.run("UPDATE t SET reverse_cost = 1000000 WHERE reverse_cost < 0")
        self.hint("22023", "make it -1", self.both_ways, metres)

    def test_a_reverse_cost_without_its_own_forward_one(self):
        rows = TRIANGLE.format(both=".001", short="1, 3", one="-1")
        self.table("source int, target int, length int, reverse_cost float8", rows)
        reverse = self.hint("42702", "CASE .* AS way_back", self.both_ways)
        self.sql.run(f"CREATE VIEW v AS SELECT *, {reverse} FROM t")
        assert self.both_ways("reverse_cost_column => 'way_back'", "v") == (50, 200)

    def test_pairs_that_are_no_costs(self):
        columns = "u int, v int, length int, maxspeed_forward int, maxspeed_backward int"
        self.table(columns, TRIANGLE.format(both="30, 30", short="1, 3", one="30, 30"))
        assert self.both_ways() == (50, None)

    def test_a_one_way_column_that_the_costs_contradict(self):
        rows = TRIANGLE.format(both="100, false", short="1, 3", one="50, true")
        self.table("u int, v int, cost int, reverse_cost int, oneway bool", rows)
        obeyed = self.hint("22023", "options => '.*?'", self.both_ways)
        assert self.both_ways(obeyed) == (50, 200)
        assert self.both_ways(obeyed.replace('"oneway"', '""')) == (50, 50)

    def test_random_streets_against_dijkstra(self):
        for seed in range(12):
            rng = random.Random(seed)
            streets = [
                (*rng.sample(range(40), 2), rng.randint(1, 99), rng.choice((0, 0, 1, -1)))
                for _ in range(90)
            ]
            arcs = [(u, v, cost) for u, v, cost, way in streets if way >= 0]
            arcs += [(v, u, cost) for u, v, cost, way in streets if way <= 0]
            source = streets[0][0]
            self.table("u int, v int, metres int, oneway int", ", ".join(map(str, streets)))
            self.sql.run("""CREATE VIEW signs AS SELECT u, v, metres,
                CASE oneway WHEN -1 THEN -1 ELSE metres / 1e5 END AS cost,
                CASE oneway WHEN 1 THEN NULL ELSE metres / 1e5 END AS reverse_cost FROM t""")
            for table in ("t", "signs"):
                rows = self.on_each_device(f"""SELECT vertex, distance
                    FROM gpu_sssp('{table}', {source}, cost_column => 'metres')""")
                found = {int(vertex): int(distance) for vertex, distance in rows}
                assert found == distances_from(arcs, source), (seed, table)


class TestCosts(EdgeTest):
    def test_an_interval_counts_in_seconds(self):
        rows = "(1, 2, '10 min'), (2, 3, '0.5 s'), (1, 3, '1 day')"
        for name in ("cost", "duration"):
            self.table(f"source int, target int, {name} interval", rows)
            assert self.route(1, 3) == 600.5
        self.table("source int, target int, took interval", rows)
        named = self.hint("42703", "cost_column => '.*?'", self.route, 1, 3)
        assert self.route(1, 3, named) == 600.5
        self.sql.run("ALTER TABLE t ADD reverse_took int")
        self.assert_fails("42804", "that of the cost", self.route, 1, 3, named)

    def test_columns_that_could_be_made_a_cost(self):
        candidates = {
            "text": ("'10'", "' 10.0'", "'100'"),
            "money": (10, 10, 100),
            "int[]": ("'{10}'", "'{10}'", "'{100}'"),
            "jsonb": (*["""'{"weight": 10}'"""] * 2, """'{"weight": 100}'"""),
            "path": ("'[(0,0),(10,0)]'", "'[(10,0),(10,10)]'", "'[(0,0),(0,100)]'"),
        }
        for kind, costs in candidates.items():
            with self.subtests.test(kind):
                rows = "(1, 2, 'a', {}), (2, 3, 'b', {}), (1, 3, 'c', {})".format(*costs)
                self.table(f'source int, target int, name text, "Its Size" {kind}', rows)
                cost = self.hint("42703", r'(length)?\(?"Its Size".* AS cost', self.route, 1, 3)
                self.sql.run(f"CREATE VIEW v AS SELECT source, target, {cost} FROM t")
                assert self.route(1, 3, table="v") == 20
                assert self.route(1, 3, "cost_column => ''") == 1

    def test_text_is_judged_by_what_it_holds(self):
        for text in ("1,5 km", "0:45", "€ 3", "1h 30m", "-2", "PT10M"):
            self.table("u int, v int, note text", f"(1, 2, 'n/a'), (1, 3, '{text}'), (2, 3, NULL)")
            self.assert_fails("42703", "note::float8", self.route, 1, 3)
        for text in ("likes", "2024-05-01", "A4", "3rd Avenue", "5f3c" * 8, ""):
            self.table("u int, v int, note text, at date", f"(1, 3, '{text}', '2024-05-01')")
            assert self.route(1, 3) == 1


class TestIds(EdgeTest):
    def edges(self, table, arguments=""):
        return self.sql.value(f"SELECT array_agg(edge) FROM gpu_path('{table}', 1, 3{arguments})")

    def test_a_loaders_key_beside_the_id(self):
        columns = "ogc_fid int PRIMARY KEY, id bigint, source int, target int, cost float8"
        self.table(columns, "(1, 3, 1, 2, 1), (2, 1, 2, 3, 1), (3, 2, 1, 3, 10)")
        self.sql.run("CREATE VIEW v AS SELECT * FROM t")
        for table in ("t", "v"):
            named = self.hint("42702", "id_column => '.*?'", self.edges, table)
            assert self.edges(table, f", {named}") == "{3,1,NULL}"
            closed = f"""{named}, options => '{{"exclude_edges": [3]}}'"""
            assert self.route(1, 3, closed, table) == 10
            matrix = f"SELECT distance FROM gpu_distances('{table}', '{{1}}', '{{3}}')"
            assert self.sql.value(matrix) == "2"

    def test_a_view_has_the_key_that_it_does_not_repeat(self):
        self.table("link int PRIMARY KEY, u int, v int, w int, zone int", "(7, 1, 3, 1, 5)")
        self.sql.run("CREATE TABLE zones (zone int PRIMARY KEY); INSERT INTO zones VALUES (5)")
        views = {
            "VIEW v AS SELECT * FROM t WHERE w > 0": "7",
            "VIEW v AS SELECT w, v, u, link::bigint AS no FROM (TABLE t ORDER BY u) sorted": "7",
            "VIEW v AS WITH a AS (TABLE t), b AS (TABLE a) TABLE b": "7",
            "VIEW v AS SELECT zones.zone, link, u, v, w FROM zones JOIN t USING (zone)": "7",
            "VIEW v AS SELECT t.* FROM t JOIN t other USING (zone) GROUP BY t.link": "7",
            "MATERIALIZED VIEW v AS TABLE t": "7",
            "VIEW v AS SELECT zones.zone, u, v, w FROM t JOIN zones USING (zone)": "NULL",
            "VIEW v AS SELECT link + 1 AS link, u, v, w FROM t": "NULL",
        }
        for view, edge in views.items():
            with self.subtests.test(view):
                self.sql.run(f"BEGIN; CREATE {view}")
                edges = self.edges("v")
                self.sql.run("ROLLBACK")
                assert edges == f"{{{edge},NULL}}"

    def test_a_materialized_view_does_not_wait_for_its_table(self):
        self.table("link int PRIMARY KEY, u int, v int", "(7, 1, 3)")
        self.sql.run("CREATE MATERIALIZED VIEW m AS TABLE t; SET lock_timeout = '5s'")
        self.connect().run("BEGIN; TRUNCATE t")
        assert self.edges("m") == "{7,NULL}"

    def test_ends_are_chosen_as_a_pair(self):
        self.table("source int, from_id int, to_id int, cost int", "(9, 1, 3, 4)")
        pair = self.hint("42702", "source_column => .*'", self.route, 1, 3)
        assert self.route(1, 3, pair) == 4
        self.table("src int, u int, dst int, v int, cost int", "(8, 1, 9, 3, 4)")
        assert self.route(1, 3, "source_column => 'u'") == 4

    def test_floats_that_are_too_large_to_be_ids(self):
        for kind, limit in (("real", 2**24), ("float8", 2**53)):
            self.table(f"source {kind}, target {kind}, cost int", f"(1, {limit - 1}, 4)")
            assert self.route(1, limit - 1) == 4
            self.sql.run(f"UPDATE t SET target = {limit + 1}")
            self.assert_fails("22003", str(limit), self.route, 1, limit)

    def test_an_excluded_id_that_is_in_no_row(self):
        rows = "(-4, 1, 3, 1), (2, 1, 3, 5), (NULL, 3, 1, 1), (6, 3, 1, NULL), (8, NULL, 1, 1)"
        self.table("id int, source int, target int, cost int", rows)
        for form, ends in (("gpu_path", "1, 3"), ("gpu_path_text", "'1', '3'")):
            for ids, distance, unknown in (([-4, 6, 8], "5", None), ([0, 2, 9001], "1", "0")):
                options = f"""options => '{{"exclude_edges": {ids}}}'"""
                query = f"SELECT max(distance) FROM {form}('t', {ends}, {options})"
                assert self.on_each_device(query) == [(distance,)]
                named = re.findall(r'excluded edge "?(\w+)"? is the id of no', self.sql.messages)
                assert len(named) == bool(unknown)
                assert set(named) <= {"0", "9001"}

    def test_a_null_in_a_pair(self):
        self.table("source int, target int, cost int", "(0, 1, 1), (1, 2, 1), (2, 0, 1)")
        for form in ("gpu_pair_distances", "gpu_pair_distances_text"):
            rows = self.on_each_device(
                f"SELECT * FROM {form}('t', '{{1,NULL,2,NULL}}', '{{NULL,2,0,NULL}}')"
            )
            nulls = [("1", None, None), (None, "2", None), ("2", "0", "1"), (None, None, None)]
            assert rows == nulls
            assert self.sql.messages == ""


class TestNegativeCycles(EdgeTest):
    def distances(self):
        call = """gpu_sssp('t', 0, options => '{"negative": "allow"}')"""
        return {int(row[0]): float(row[1]) for row in self.on_each_device(f"SELECT * FROM {call}")}

    def test_a_cycle_is_judged_by_its_own_costs(self):
        for seed in range(40):
            rng = random.Random(seed)
            approach = rng.choice(("0", "1e15", "-1e15", "1e17", "123456789012345.6", "1e25"))
            scale = rng.choice((1, 10, 1000))
            costs = [Fraction(rng.randint(-9999, 9999), scale) for _ in range(rng.randint(1, 6))]
            for gain in (0, 1):
                cycle = [*costs, -sum(costs) - Fraction(gain, scale)]
                arcs = [(i + 1, (i + 1) % len(cycle) + 1, float(c)) for i, c in enumerate(cycle)]
                rows = ", ".join([f"(0, 1, {approach})", *map(str, arcs)])
                self.table("source int, target int, cost float8", rows)
                with self.subtests.test(rows):
                    if gain:
                        self.assert_fails("22023", "cycle of negative cost", self.distances)
                    else:
                        assert self.distances()[2] == float(approach) + float(costs[0])

    def test_a_small_gain_far_from_the_source(self):
        rows = "(0, 1, 1e15), (1, 3, 5), (1, 2, 4), (2, 3, -1)"
        self.table("source int, target int, cost float8", rows)
        assert self.distances()[3] == 1e15 + 3


@pytest.mark.skipif(not GRAPHS.is_dir(), reason="IRREGPU_DATA names no folder with graphs/")
class TestHelsinki(EdgeTest):
    def load(self, name, types):
        with gzip.open(GRAPHS / f"{name}.csv.gz", "rt") as file:
            lines = file.readlines()
        columns = (f'"{column}" {types.get(column, "text")}' for column in next(csv.reader(lines)))
        self.sql.run(f"DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t ({', '.join(columns)})")
        self.sql.copy_csv("t", lines[1:])
        return list(csv.DictReader(lines))

    def test_osm2pgrouting_by_length(self):
        numbers = ("length", "length_m", "cost", "reverse_cost", "cost_s", "reverse_cost_s")
        types = {"gid": "int PRIMARY KEY", "source": "int", "target": "int", "one_way": "int"}
        ways = self.load("helsinki_ways", types | dict.fromkeys(numbers, "float8"))
        metres = "cost_column => 'length_m'"
        assert self.route(1, 500, metres) == pytest.approx(2118.911, abs=5e-4)
        arcs = [
            (int(way[tail]), int(way[head]), float(way["length_m"]))
            for way in ways
            for tail, head, cost in (
                ("source", "target", "cost"),
                ("target", "source", "reverse_cost"),
            )
            if float(way[cost]) >= 0
        ]
        expected = distances_from(arcs, 1)
        for dropped in (
            "name",
            "oneway",
            "cost, DROP reverse_cost, DROP cost_s, DROP reverse_cost_s",
        ):
            self.sql.run(f"ALTER TABLE t DROP {dropped}")
            rows = self.on_each_device(f"SELECT vertex, distance FROM gpu_sssp('t', 1, {metres})")
            assert {int(v): float(d) for v, d in rows} == expected, dropped

    def test_an_osmnx_geopackage(self):
        ids = dict.fromkeys(("u", "v", "key", "from", "to"), "bigint")
        for oneway in ("bool", "text"):
            self.load("helsinki_osmnx", ids | {"fid": "int", "length": "float8", "oneway": oneway})
            tree = "SELECT count(*), sum(distance) FROM gpu_sssp('t', 25291537{})"
            ((count, total),) = self.on_each_device(tree.format(""))
            assert count == "326"
            assert math.isclose(float(total), 435615.920, abs_tol=1e-3), total
        by_u = tree.format(", source_column => 'u', target_column => 'v'")
        pair = self.hint("42702", "source_column => .*'", self.sql.run, by_u)
        assert self.on_each_device(tree.format(f", {pair}")) == [(count, total)]
        self.sql.run('ALTER TABLE t DROP "from", DROP "to"')
        self.assert_fails("22023", '"from" and "to"', self.sql.run, tree.format(""))
