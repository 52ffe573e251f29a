"""Betweenness against its definition, networkx and closed forms. test/c has the larger graphs."""

import itertools
import math
import random
from collections import Counter, defaultdict

import pytest

from graph_oracle import COSTS, arcs_of, load_edges, loopless_paths, random_rows
from support import ServerTest, details


def shortest_of(paths):
    """As tuples of vertices: the cheapest at every step, and then with the fewest free arcs."""
    distance = {vertex: min(length for length, _ in found) for vertex, found in paths.items()}
    for found in paths.values():
        free_arcs = {
            tuple(arc[:2] for arc in path): sum(distance[a[0]] == distance[a[1]] for a in path)
            for _, path in found
            if all(distance[tail] + cost == distance[head] for tail, head, cost, _ in path)
        }
        yield [steps for steps, count in free_arcs.items() if count == min(free_arcs.values())]


def by_definition(rows, directed):
    """The rows of both functions, from a list of every path."""
    arcs = list(arcs_of(rows, directed))
    vertices = sorted({end for row in rows if None not in row[1:3] for end in row[1:3]})
    through, along = defaultdict(float), defaultdict(float)
    for source in vertices:
        for paths in shortest_of(loopless_paths(arcs, source)):
            for steps in paths:
                for place, step in enumerate(steps):
                    share = 1 / len(paths) / (1 if directed else 2)
                    through[step[0]] += share * (place > 0)
                    along[step if directed else frozenset(step)] += share

    if directed:
        edges = [((tail, head), cost, edge, tail, head) for tail, head, cost, edge in arcs]
    else:
        edges = [
            (frozenset(row[1:3]), min(costs), *row[:3])
            for row in rows
            if (costs := [arc[2] for arc in arcs_of([row], directed)])
        ]
    least = {ends: min(cost for other, cost, *_ in edges if other == ends) for ends, *_ in edges}
    ties = Counter(edge[:2] for edge in edges)
    edge_rows = [
        (*names, along[ends] / ties[ends, cost] if cost == least[ends] else 0)
        for ends, cost, *names in edges
    ]
    edge_rows.sort(key=lambda row: (row[1], row[2], row[0] is None, row[0] or 0, -row[3]))
    return [(vertex, through[vertex]) for vertex in vertices], edge_rows


class TestBetweenness(ServerTest):
    settings = {"irregpu.threads": "2"}  # noqa: RUF012 (it is only read)

    def rows(self, call):
        rows = self.agreed_rows(call)
        return [(*row[:-1], float(row[-1])) for row in rows]

    def check(self, call, expected):
        rows = self.rows(call)
        names = [tuple(None if v is None else str(v) for v in row[:-1]) for row in expected]
        assert [row[:-1] for row in rows] == names
        scores = [row[-1] for row in expected]
        assert [row[-1] for row in rows] == pytest.approx(scores, rel=1e-11, abs=1e-9)

    @pytest.mark.parametrize("costs", COSTS)
    def test_small_tables_by_the_definition(self, costs):
        """With loops, parallel edges, NULLs, and costs that are 0 or vanish."""
        for seed, directed in itertools.product(range(4), (True, False)):
            rng = random.Random(seed)
            rows = random_rows(rng, 7, 12, COSTS[costs], seed % 2 == 1 or costs == "closures")
            load_edges(self.sql, rows)
            vertices, edges = by_definition(rows, directed)
            self.check(f"gpu_betweenness('edges', {directed})", vertices)
            self.check(f"gpu_edge_betweenness('edges', {directed})", edges)

    @pytest.mark.parametrize("directed", [True, False])
    @pytest.mark.parametrize("costs", [None, "few values", "fractions"])
    def test_against_networkx(self, costs, directed):
        networkx = pytest.importorskip("networkx")
        rng = random.Random(f"{costs} {directed}")
        rows = [
            (edge, int(80 * rng.random() ** 2), rng.randrange(80), COSTS[costs or "zeros"](rng))
            for edge in range(260)
        ]
        load_edges(self.sql, rows)
        graph = networkx.MultiDiGraph() if directed else networkx.MultiGraph()
        graph.add_edges_from((u, v, edge, {"cost": cost}) for edge, u, v, cost in rows)
        options = {"normalized": False, "weight": costs and "cost"}
        arguments = f"'edges', {directed}" + ("" if costs else ", cost_column => ''")

        scores = networkx.betweenness_centrality(graph, **options)
        self.check(f"gpu_betweenness({arguments})", sorted(scores.items()))
        by_key = networkx.edge_betweenness_centrality(graph, **options)
        scores = {key: score for (_, _, key), score in by_key.items()}
        rows.sort(key=lambda row: (row[1], row[2], row[0]))
        self.check(f"gpu_edge_betweenness({arguments})", [(*r[:3], scores[r[0]]) for r in rows])

    def test_counts_of_paths_do_not_overflow_on_a_grid(self):
        """From any source here, over 2^1024 paths lead to the farthest corner."""
        side = 1040
        self.sql.run(f"""CREATE TEMP VIEW grid AS SELECT v AS source, v + step AS target
            FROM generate_series(0, {side**2 - 1}) v, unnest(ARRAY[1, {side}]) step
            WHERE v + step < {side**2} AND (step > 1 OR v % {side} < {side - 1})""")
        query = """SELECT string_agg(vertex::text, ' ') FILTER (WHERE betweenness = 0),
            sum(betweenness) FROM gpu_betweenness('grid', false, samples => 1)"""
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            ((idle, total),) = self.sql.run(query)
            # Paths pass through all but the source and the corners.
            (source,) = set(map(int, idle.split())) - {0, side - 1, side**2 - side, side**2 - 1}
            hops = sum(side * abs(i - at) for at in divmod(source, side) for i in range(side))
            inner_vertices = hops - (side**2 - 1)
            assert float(total) == pytest.approx(inner_vertices * side**2 / 2, rel=1e-10)

    def test_samples_are_scaled_and_follow_the_seed(self):
        """On a one-way ring, every source gives the same sum."""
        self.sql.run("""CREATE TABLE ring AS
            SELECT i AS source, (i + 1) % 50 AS target FROM generate_series(0, 49) i""")
        exact = self.rows("gpu_betweenness('ring')")
        assert {score for _, score in exact} == {math.comb(49, 2)}
        assert self.rows("gpu_betweenness('ring', samples => 2147483647)") == exact
        draws = [
            self.rows(f"""gpu_betweenness('ring', samples => 7, options => '{{"seed": {seed}}}')""")
            for seed in (0, 1, -1)
        ]
        assert len({tuple(rows) for rows in draws}) == 3
        assert draws[0] == self.rows("gpu_betweenness('ring', samples => 7)")
        for rows in draws:
            assert sum(score for _, score in rows) == pytest.approx(50 * math.comb(49, 2))

    def test_the_order_of_the_edges_does_not_show(self):
        rng = random.Random(0)
        rows = random_rows(rng, 300, 1500, COSTS["zeros"], with_reverse=True)
        calls = ("gpu_betweenness('edges')", "gpu_edge_betweenness('edges', false, 40)")
        found = []
        for _ in range(2):
            load_edges(self.sql, rng.sample(rows, len(rows)))
            found.append([self.rows(call) for call in calls])
        assert found[0] == found[1]

    def test_it_shares_the_graph_of_routes_and_follows_changes(self):
        self.sql.run("""CREATE TABLE roads AS SELECT * FROM (VALUES
            (1, 2, 1.0), (2, 3, 1), (1, 3, 5)) v(source, target, cost)""")
        self.sql.run("SELECT FROM gpu_sssp('roads', 1); SELECT FROM gpu_betweenness('roads')")
        assert self.sql.value("SELECT resident FROM irregpu_last_job()") == "t"
        assert details(self.sql)["searches"] == 3
        for cost, score in ((5, 1), (2, 0.5), (1, 0)):
            self.sql.run(f"UPDATE roads SET cost = {cost} WHERE target - source = 2")
            self.check("gpu_betweenness('roads')", [(1, 0), (2, score), (3, 0)])

    def test_text_ids(self):
        self.sql.run("""CREATE TABLE flights AS SELECT * FROM (VALUES
            ('x', 'oslo', 'åre'), (NULL, 'Zurich', 'oslo'), ('y', 'Zurich', 'oslo'))
            v(id, source, target)""")
        self.check("gpu_betweenness_text('flights')", [("Zurich", 0), ("oslo", 1), ("åre", 0)])
        edges = [("y", "Zurich", "oslo", 1), (None, "Zurich", "oslo", 1), ("x", "oslo", "åre", 2)]
        self.check("gpu_edge_betweenness_text('flights')", edges)

    def test_tables_without_arcs(self):
        self.sql.run("CREATE TABLE nothing (source int, target int, cost real)")
        for vertices in ([], [(1, 0), (2, 0)]):
            self.check("gpu_betweenness('nothing')", vertices)
            self.check("gpu_edge_betweenness('nothing')", [])
            self.sql.run("INSERT INTO nothing VALUES (1, 2, NULL)")

    @pytest.mark.parametrize(
        ("sqlstate", "text", "cost", "arguments"),
        [
            ("22023", "samples", 1, ", samples => 0"),
            ("22004", "directed", 1, ", NULL"),
            ("22023", "negative cost", -1, ""),
            ("22023", "allow", 1, """, options => '{"negative": "allow"}'"""),
            ("22003", "overflows", 1e308, ""),
        ],
    )
    def test_bad_input(self, sqlstate, text, cost, arguments):
        load_edges(self.sql, [(1, 1, 2, cost), (2, 2, 3, cost)])
        for device in self.devices:
            query = f"SELECT gpu_betweenness('edges'{arguments})"
            self.assert_fails(sqlstate, text, self.connect(device).run, query)

    def test_a_run_of_hours_is_refused_unless_it_is_asked_for(self):
        """As many vertices in small components are quick, and are not refused."""
        self.sql.run("""CREATE VIEW circle AS
                SELECT i AS source, (i + 1) % 2000001 AS target FROM generate_series(0, 2000000) i;
            CREATE VIEW triples AS SELECT * FROM circle WHERE source % 3 < 2""")
        for device in self.devices:
            session = self.connect(device)
            self.assert_fails("54000", "samples", session.run, "SELECT gpu_betweenness('circle')")
            assert session.value("SELECT max(betweenness) FROM gpu_betweenness('triples')") == "1"
            session.send("SELECT gpu_betweenness('circle', samples => 2000001)")
            begun = "SELECT count(*) FROM irregpu_jobs WHERE phase = 'compute' AND progress > 0"
            self.wait_until(lambda: self.sql.value(begun) == "1", "it shows progress")  # noqa: B023
            self.cancel(session)
