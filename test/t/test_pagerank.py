"""PageRank against its definition, networkx and LDBC, and the role of the weights."""

import math
import random
from collections import Counter

import pytest

from graph_oracle import COSTS, load_edges, random_rows
from harness import DATA
from streets import vertices_of
from support import ServerTest, details

LDBC = DATA / "graphs/ldbc/analytics"


def weighted_arcs(rows, directed):
    """Yields (tail, head, weight). An undirected loop is one arc."""
    for _, source, target, weight in rows:
        if None not in (source, target, weight) and 0 <= weight < math.inf:
            yield source, target, weight
            if not directed and source != target:
                yield target, source, weight


def residual(ranks, arcs, damping, seeds):
    """How far one step of the walk moves the ranks. Their error is at most this / (1 - damping)."""
    leaving, moved = Counter(), Counter()
    for tail, _, weight in arcs:
        leaving[tail] += weight
    for tail, head, weight in arcs:
        moved[head] += weight and damping * ranks[tail] * weight / leaving[tail]
    restart = (1 - math.fsum(moved.values())) / len(seeds)
    return math.fsum(abs(moved[v] + restart * (v in seeds) - rank) for v, rank in ranks.items())


class TestPageRank(ServerTest):
    def ranks(self, call):
        return {int(vertex): float(rank) for vertex, rank in self.agreed_rows(call)}

    def random_case(self, seed):
        """Loops, parallel edges, NULLs and dangling vertices, with weights of every kind."""
        rng = random.Random(seed)
        count = (4, 60, 900)[seed % 3]
        weights = list(COSTS.values())[seed // 2 % len(COSTS)]
        rows = random_rows(rng, count, count * rng.choice((1, 6)), weights, with_reverse=False)
        load_edges(self.sql, rows)
        vertices, directed, damping = vertices_of(rows), seed % 2 == 0, rng.choice((0.5, 0.85))
        seeds = rng.choices(vertices, k=3) if seed % 4 > 1 else None
        call = f"""gpu_pagerank('edges', {directed}, {damping},
            {f"ARRAY{seeds}::bigint[]" if seeds else "NULL"},
            weight_column => 'cost', options => '{{"negative": "skip"}}')"""
        return call, vertices, list(weighted_arcs(rows, directed)), damping, set(seeds or vertices)

    @pytest.mark.parametrize("seed", range(12))
    def test_random_tables(self, seed):
        call, vertices, arcs, damping, seeds = self.random_case(seed)
        ranks = self.ranks(call)
        assert list(ranks) == vertices
        assert math.fsum(ranks.values()) == pytest.approx(1, abs=1e-13)
        assert residual(ranks, arcs, damping, seeds) <= 2e-10
        self.sql.run("""CREATE TEMP TABLE shuffled AS SELECT * FROM edges ORDER BY md5(edges::text);
            TRUNCATE edges; INSERT INTO edges TABLE shuffled; DROP TABLE shuffled""")
        assert self.ranks(call) == ranks

    def test_against_networkx(self):
        networkx = pytest.importorskip("networkx")
        pytest.importorskip("scipy.sparse")
        for seed in (1, 2, 4, 7):
            call, vertices, arcs, damping, seeds = self.random_case(seed)
            graph = networkx.MultiDiGraph() if seed % 2 == 0 else networkx.MultiGraph()
            graph.add_nodes_from(vertices)
            graph.add_weighted_edges_from(a for a in arcs if graph.is_directed() or a[0] <= a[1])
            expected = networkx.pagerank(graph, damping, dict.fromkeys(seeds, 1), 999, tol=1e-16)
            ranks = self.ranks(call)
            assert math.fsum(abs(ranks[v] - expected[v]) for v in vertices) <= 1e-10

    @pytest.mark.skipif(not LDBC.exists(), reason="IRREGPU_DATA names no folder with graphs/")
    @pytest.mark.parametrize(("name", "iterations"), [("dir", 14), ("undir", 26)])
    def test_against_ldbc(self, name, iterations):
        def lines(kind):
            return map(str.split, (LDBC / f"pr-{name}-{kind}").read_text().strip().splitlines())

        pairs = [(int(tail), int(head)) for tail, *heads in lines("input") for head in heads]
        load_edges(
            self.sql, [(0, *pair, 1) for pair in pairs if name == "dir" or pair[0] < pair[1]]
        )
        options = f"""options => '{{"iterations": {iterations}}}'"""
        expected = {int(vertex): float(rank) for vertex, rank in lines("output")}
        ranks = self.ranks(f"gpu_pagerank('edges', {name == 'dir'}, {options})")
        assert ranks == pytest.approx(expected, rel=1e-4)

    def test_a_periodic_walk_meets_each_tolerance(self):
        """On a ring the error falls as slowly as it can."""
        load_edges(self.sql, [(i, i, (i + 1) % 7, 1) for i in range(7)])
        exact = [0.01 * 0.99**i / (1 - 0.99**7) for i in range(7)]
        for tolerance in (1e-2, 1e-7, 1e-12):
            call = f"""gpu_pagerank('edges', damping => 0.99, seeds => '{{0}}',
                options => '{{"tolerance": {tolerance}}}')"""
            ranks = self.sql.run(f"SELECT rank FROM {call}")
            error = sum(abs(float(rank) - each) for (rank,), each in zip(ranks, exact, strict=True))
            assert error <= details(self.sql)["error"] <= tolerance

    def test_only_a_weight_weighs(self):
        self.sql.run("""CREATE TABLE ties AS SELECT * FROM (VALUES (1, 2, 3, 1), (1, 3, 1, 9))
                v(source, target, "Weight", cost);
            CREATE VIEW lengths AS SELECT source, target, cost FROM ties""")

        def ratio(arguments):
            ranks = self.ranks(f"gpu_pagerank({arguments}, seeds => '{{1}}')")
            return round(ranks[2] / ranks[3], 9)

        assert ratio("'ties'") == 3
        assert ratio("'ties', weight_column => ''") == ratio("'lengths'") == 1
        # This is the graph of the call before, so each call must have its own layout of it.
        assert ratio("'lengths', weight_column => 'cost'") == round(1 / 9, 9)
        self.sql.run("SELECT FROM gpu_pagerank('lengths', cost_column => 'cost')")
        assert "weight_column => 'cost'" in self.sql.messages

    def test_it_shares_the_graph_of_routes_and_its_directions(self):
        self.sql.run("""CREATE TABLE roads AS SELECT * FROM
            (VALUES (1, 1, 2, 5, -1), (2, 2, 3, 1, 7)) v(id, source, target, cost, reverse_cost);
            CREATE TABLE arcs AS SELECT * FROM (VALUES (1, 2), (2, 3), (3, 2)) v(source, target)""")
        self.sql.run("SELECT FROM gpu_sssp('roads', 1)")
        ranks = self.sql.run("SELECT * FROM gpu_pagerank('roads')")
        assert self.sql.value("SELECT resident FROM irregpu_last_job()") == "t"
        assert ranks == self.agreed_rows("gpu_pagerank('arcs')")
        self.sql.run("UPDATE roads SET reverse_cost = 1; INSERT INTO arcs VALUES (2, 1)")
        assert (
            ranks
            != self.agreed_rows("gpu_pagerank('roads')")
            == self.agreed_rows("gpu_pagerank('arcs')")
        )

    def test_text_ids_and_unknown_seeds(self):
        self.sql.run("""CREATE TABLE cites AS
            SELECT * FROM (VALUES ('b', 'å'), ('Z', 'b')) v(source, target)""")
        call = "gpu_pagerank_text('cites', damping => 0.5, seeds => '{b, nobody, b}')"
        ranks = [(vertex, round(float(rank), 9)) for vertex, rank in self.agreed_rows(call)]
        assert ranks == [("Z", 0), ("b", round(2 / 3, 9)), ("å", round(1 / 3, 9))]
        self.sql.run(f"SELECT FROM {call}")
        assert 'seed vertex "nobody" is in no edge' in self.sql.messages

    def test_no_edges_give_no_rows(self):
        self.sql.run("CREATE TABLE nothing (source int, target int, weight real)")
        assert self.agreed_rows("gpu_pagerank('nothing')") == []
        self.assert_fails(
            "22023", "no edge", self.agreed_rows, "gpu_pagerank('nothing', seeds => '{1}')"
        )
        self.sql.run("INSERT INTO nothing VALUES (1, 2, NULL)")
        assert self.ranks("gpu_pagerank('nothing')") == {1: 0.5, 2: 0.5}

    def test_bad_input(self):
        self.sql.run("""CREATE TABLE odd AS SELECT 1 AS source, 2 AS target, 1 AS weight,
            -2 AS debt, 'NaN'::real AS unknown, 'x'::text AS note""")
        for sqlstate, text, arguments in (
            ("22023", "below 1", "damping => 1"),
            ("22023", "NaN", "damping => 'NaN'"),
            ("22004", "damping", "damping => NULL"),
            ("22023", "seeds is empty", "seeds => '{}'"),
            ("22004", "element 2 of seeds", "seeds => '{1, NULL}'"),
            ("22023", "seed vertex 7 is in no edge", "seeds => '{7, 8}'"),
            ("22023", "negative weight, -2", "weight_column => 'debt'"),
            ("22023", "weight of NaN", "weight_column => 'unknown'"),
            ("42804", 'weight column "note"', "weight_column => 'note'"),
            ("22023", "beside the weight", "cost_column => 'debt'"),
            ("22023", "for weights", """options => '{"negative": "allow"}'"""),
            ("22023", "iterations", """options => '{"iterations": 0}'"""),
            ("22023", "both", """options => '{"iterations": 5, "tolerance": 0.1}'"""),
        ):
            self.assert_fails(
                sqlstate, text, self.sql.run, f"SELECT gpu_pagerank('odd', {arguments})"
            )

    def test_a_long_run_shows_progress_and_can_be_cancelled(self):
        load_edges(self.sql, [(i, i, 1 - i, 1) for i in range(2)])
        for device in self.devices:
            session = self.connect(device)
            session.send("SELECT gpu_pagerank('edges', damping => 1 - 1e-10, seeds => '{0}')")
            query = f"SELECT FROM irregpu_jobs WHERE pid = {session.pid} AND phase = 'compute'"
            self.wait_until(lambda q=query: self.sql.run(f"{q} AND progress > 0"), "it advances")
            self.cancel(session)
