"""Alternatives, tours and nearest pairs against plain Python and against pgRouting."""

import random
from itertools import groupby, pairwise, product
from operator import itemgetter

import pytest

from graph_oracle import COSTS, arcs_of, dijkstra, load_edges, loopless_paths
from harness import install_pgrouting, literal, pgrouting_version
from streets import array, street_rows, vertices_of
from support import ServerTest, last_method

EDGES = "'SELECT * FROM edges'"
UNKNOWN = -7
SIGNATURES = """SELECT substr(proname, 5), proargtypes::text, proallargtypes, proargnames,
    pg_get_expr(proargdefaults, 0), proisstrict FROM pg_proc
    WHERE proname ~ '^{}_(ksp|dijkstra(via|near|nearcost))$' ORDER BY 1, 2"""


def unique_cost(rng):
    return float(rng.randint(1, 2**30))


def combinations(pairs):
    return literal(f"SELECT * FROM (VALUES {', '.join(map(str, pairs))}) t(source, target)")


def overloads(rng, vertices):
    """Yields the arguments that name the starts and the ends, their pairs, and which are lists."""
    one, other = rng.choices(vertices, k=2)
    many, more = ([*rng.choices(vertices, k=count), UNKNOWN] for count in (4, 7))
    for starts in (one, many):
        for ends in (other, more):
            are_lists = (starts is many, ends is more)
            pairs = {
                (start, end)
                for start in (many if are_lists[0] else [one])
                for end in (more if are_lists[1] else [other])
            }
            spelled = (array(ids) if isinstance(ids, list) else str(ids) for ids in (starts, ends))
            yield ", ".join(spelled), pairs, are_lists
    pairs = [(start, end) for start in many for end in rng.sample(more, 4)]
    yield combinations(pairs * 2), set(pairs), (True, True)


class TourTest(ServerTest):
    def trials(self, costs, side):
        """Yields an RNG, `directed`, the arcs, and the vertices of the map without its islands."""
        for seed, cost in enumerate(costs):
            rng = random.Random(seed)
            rows = street_rows(rng, side, cost)
            load_edges(self.sql, rows)
            self.sql.run(f"SET irregpu.device = {self.devices[seed // 3 % len(self.devices)]}")
            directed = seed % 3 > 0
            vertices = vertices_of(rows[:-9]) * 4 + vertices_of(rows[-2:])
            yield rng, directed, list(arcs_of(rows, directed)), vertices

    def rows(self, call):
        return [tuple(map(float, row)) for row in self.sql.run(f"SELECT * FROM {call}")]


class TestAgainstPython(TourTest):
    TIED = (COSTS["few values"], COSTS["zeros"]) * 4

    def path(self, start, end, directed, closed=None):
        """gpu_path is checked elsewhere."""
        options = literal(f'{{"exclude_edges": [{"" if closed is None else int(closed)}]}}')
        return self.rows(f"""(SELECT seq, {start}, {end}, vertex, coalesce(edge, -1), cost, distance
            FROM gpu_path('edges', {start}, {end}, {directed}, options => {options})) path""")

    def test_alternatives_differ_in_their_vertices(self):
        for rng, directed, arcs, vertices in self.trials(self.TIED, 4):
            cheapest = {arc[:2]: arc for arc in sorted(arcs, key=itemgetter(2, 3), reverse=True)}
            for ends, pairs, _ in overloads(rng, vertices):
                k = rng.choice((1, 3, 40))
                rows = self.rows(f"gpu_KSP({EDGES}, {ends}, {k}, {directed})")
                found = [(*row[3:5], row[8]) for row in rows if row[6] == -1]
                expected = []
                for start, group in groupby(sorted(pairs), itemgetter(0)):
                    to_each = loopless_paths(cheapest.values(), start)
                    for _, end in group:
                        lengths = sorted(length for length, path in to_each[end] if path)
                        expected += [(start, end, length) for length in lengths[:k]]
                assert found == expected
                paths = [tuple(row[5] for row in path) for _, path in groupby(rows, itemgetter(1))]
                assert len(set(paths)) == len(found)

    def test_nearest_pairs(self):
        for rng, directed, arcs, vertices in self.trials(self.TIED, 6):
            for ends, pairs, are_lists in overloads(rng, vertices):
                if not any(are_lists):
                    continue
                cap, is_global = rng.choice((1, 2, 5)), rng.random() < 0.5
                rounds = {}
                for start, end in pairs:
                    distance = dijkstra(arcs, itemgetter(2), [start]).get(end)
                    if distance is not None and start != UNKNOWN:
                        entry = (distance, start != end, start, end)
                        rounds.setdefault(start if are_lists[1] else end, []).append(entry)
                best = sorted(each for ranked in rounds.values() for each in sorted(ranked)[:cap])
                expected = [(start, end, distance) for distance, apart, start, end in best if apart]
                arguments = f"{EDGES}, {ends}, {directed}, cap => {cap}"
                if all(are_lists):
                    arguments += f", global => {is_global}"
                    expected = expected[: cap if is_global else None]
                assert self.rows(f"gpu_dijkstraNearCost({arguments})") == expected
                rows = self.rows(f"gpu_dijkstraNear({arguments})")
                assert [(*row[2:4], row[7]) for row in rows if row[5] == -1] == expected

    def test_tours(self):
        detours = 0
        for rng, directed, _, vertices in self.trials(self.TIED, 6):
            stops = [*rng.choices(vertices, k=20), UNKNOWN, *rng.choices(vertices, k=3) * 2]
            for may_turn in (True, False):
                expected, leg, total = [], [], 0
                for number, (start, end) in enumerate(pairwise(stops), 1):
                    arrival = leg[-2][4] if leg else None
                    has_none = UNKNOWN in (start, end) or start == end
                    leg = [] if has_none else self.path(start, end, directed)
                    if leg and leg[0][4] == arrival and not may_turn:
                        leg = self.path(start, end, directed, arrival) or leg
                        detours += leg[0][4] != arrival
                    for step in leg:
                        expected.append((len(expected) + 1, number, *step, total))
                        total += step[5]
                expected[-1] = (*expected[-1][:6], -2, *expected[-1][7:])
                call = f"gpu_dijkstraVia({EDGES}, {array(stops)}, {directed}, {{}}, {may_turn})"
                assert self.rows(call.format(False)) == expected
                assert self.rows(call.format(True)) == []
        assert detours > 10

    def test_the_hierarchy_serves_them_with_the_same_rows(self):
        rng = random.Random(1)
        rows = street_rows(rng, 60, COSTS["few values"])
        load_edges(self.sql, rows)
        some = rng.sample(vertices_of(rows), 100)
        calls = [
            f"gpu_KSP({EDGES}, {array(some[:2])}, {array(some[2:5])}, 4)",
            f"gpu_dijkstraVia({EDGES}, {array(some)}, U_turn_on_edge => false)",
            f"gpu_dijkstraNearCost({EDGES}, {array(some[:50])}, {array(some[50:])}, cap => 9)",
            f"gpu_dijkstraNear({EDGES}, {array(some[:50])}, {array(some[50:])}, global => false)",
        ]
        self.sql.run("SET irregpu.enable_hierarchy = off")
        searched = list(map(self.rows, calls))
        assert all(searched)
        self.sql.run("SET irregpu.enable_hierarchy = on")

        def is_used():
            self.rows(calls[2])
            return last_method(self.sql) == "hierarchy"

        self.wait_until(is_used, "the calls had repaid a hierarchy")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            assert list(map(self.rows, calls)) == searched

    def test_empty_and_bad_arguments(self):
        load_edges(self.sql, [(1, 1, 2, 1), (2, 2, 3, 1)])
        for edges in (EDGES, "'SELECT * FROM edges WHERE false'"):
            for call in (
                "gpu_KSP({}, 1, 3, 0)",
                "gpu_KSP({}, 1, 3, -1)",
                "gpu_KSP({}, 3, 1, 2)",
                "gpu_KSP({}, ARRAY[]::int[], 3, 2)",
                "gpu_dijkstraVia({}, ARRAY[]::int[])",
                "gpu_dijkstraVia({}, ARRAY[1])",
                "gpu_dijkstraVia({}, ARRAY[3, 1, 1])",
                "gpu_dijkstraNear({}, 1, ARRAY[]::int[])",
                "gpu_dijkstraNear({}, 3, ARRAY[1, 2], cap => 9223372036854775807)",
            ):
                assert self.rows(call.format(edges)) == [], call
        self.assert_fails("22023", "at most 100000", self.rows, f"gpu_KSP({EDGES}, 1, 3, 100001)")
        with_null = f"gpu_dijkstraVia({EDGES}, ARRAY[1, NULL, 3])"
        self.assert_fails("22004", "element 2 of via_vids", self.rows, with_null)


@pytest.mark.skipif(pgrouting_version() < (4,), reason="it takes pgRouting 4")
class TestAgainstPgRouting(TourTest):
    """No two paths are equally long, so the rows must be the same."""

    UNIQUE = (unique_cost,) * 12

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def pgrouting(cls, cluster):
        assert install_pgrouting(cluster)

    def same(self, call):
        ours = self.rows(f"gpu_{call}")
        assert ours == self.rows(f"pgr_{call}"), call
        return ours

    def test_the_declarations(self):
        ours = self.sql.run(SIGNATURES.format("gpu"))
        assert len(ours) == 14
        assert ours == self.sql.run(SIGNATURES.format("pgr"))

    def test_alternatives(self):
        """pgRouting 4.0 mixes up parallel arcs, which two costs make of an undirected edge too."""
        for rng, directed, _, vertices in self.trials(self.UNIQUE, 5):
            self.sql.run(f"""DELETE FROM edges e WHERE source = target OR EXISTS (
                    SELECT FROM edges WHERE (source, target) = (e.source, e.target) AND id < e.id);
                UPDATE edges SET reverse_cost = -1 WHERE NOT {directed}""")
            for ends, _, _ in overloads(rng, vertices):
                for heap_paths in (False, True):
                    k = rng.choice((1, 2, 6))
                    self.same(f"KSP({EDGES}, {ends}, {k}, {directed}, heap_paths => {heap_paths})")

    def test_tours(self):
        """pgRouting 4.0 makes up the rows of a leg to a vertex that is in no open edge."""
        for rng, directed, arcs, vertices in self.trials(self.UNIQUE, 5):
            known = [vertex for vertex in vertices if any(vertex in arc[:2] for arc in arcs)]
            for count in (2, 3, 4, 12):
                stops = array(rng.choices(known, k=count))
                for strict, may_turn in product((False, True), repeat=2):
                    flags = f"strict => {strict}, U_turn_on_edge => {may_turn}"
                    self.same(f"dijkstraVia({EDGES}, {stops}, {directed}, {flags})")

    def test_nearest_pairs(self):
        """pgRouting 4.0 ranks the costs alone wrongly, so they are compared with its paths'."""
        for rng, directed, _, vertices in self.trials(self.UNIQUE, 5):
            for ends, _, are_lists in overloads(rng, vertices):
                scopes = (", global => true", ", global => false") if all(are_lists) else ("",)
                for cap, scope in product((0, 1, 3) if any(are_lists) else (), scopes):
                    arguments = f"{EDGES}, {ends}, {directed}, cap => {cap}{scope}"
                    paths = self.same(f"dijkstraNear({arguments})")
                    costs = [(*row[2:4], row[7]) for row in paths if row[5] == -1]
                    assert self.rows(f"gpu_dijkstraNearCost({arguments})") == costs
