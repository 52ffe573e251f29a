"""Spanning forests against Kruskal's method and networkx."""

import math
import random

import pytest

from graph_oracle import COSTS, load_edges, random_rows
from support import ServerTest, details


def open_edges(rows):
    """Yields (id, source, target, the lower cost) of each row that can be traveled."""
    for edge, source, target, *costs in rows:
        costs = [cost for cost in costs if cost is not None and 0 <= cost < math.inf]
        if costs and None not in (source, target):
            yield edge, source, target, min(costs)


def kruskal(edges):
    """With the manual's order among equal costs, and in its order of rows."""

    def rank(edge):
        return edge[3], sorted(edge[1:3]), edge[0] is None, edge[0] or 0, edge[1]

    def root(vertex):
        while vertex in parents:
            vertex = parents[vertex]
        return vertex

    parents, forest = {}, []
    for edge in sorted(edges, key=rank):
        lesser, greater = sorted(map(root, edge[1:3]))
        if lesser != greater:
            parents[greater] = lesser
            forest.append(edge)
    return sorted(forest, key=lambda edge: sorted(edge[1:3]))


class TestSpanningForest(ServerTest):
    def forest(self, call, kind=int):
        rows = self.agreed_rows(call)
        return [(e and kind(e), kind(s), kind(t), float(cost)) for e, s, t, cost in rows]

    def random_table(self, seed):
        """The dense ones take two stages, and the small ones have many parallel edges."""
        rng = random.Random(seed)
        vertices, count = ((6, 90), (700, 900), (150, 4000))[seed % 3]
        costs = list(COSTS.values())[seed // 3 % len(COSTS)]
        rows = random_rows(rng, vertices, count, costs, with_reverse=seed % 2)
        load_edges(self.sql, rows)
        return rows, """gpu_spanning_forest('edges', options => '{"negative": "skip"}')"""

    @pytest.mark.parametrize("seed", range(18))
    def test_random_tables(self, seed):
        rows, call = self.random_table(seed)
        assert self.forest(call) == kruskal(open_edges(rows))

    def test_against_networkx(self):
        networkx = pytest.importorskip("networkx")
        for seed in (1, 2, 4, 5):
            rows, call = self.random_table(seed)
            graph = networkx.MultiGraph()
            graph.add_weighted_edges_from(edge[1:] for edge in open_edges(rows))
            expected = networkx.minimum_spanning_tree(graph).edges(data="weight")
            assert sorted(e[3] for e in self.forest(call)) == sorted(e[2] for e in expected)

    def test_without_ids_or_costs(self):
        pairs = [(2, 1), (1, 2), (3, 2), (3, 1), (4, 4), (6, 5)]
        load_edges(self.sql, [(0, *pair, 1) for pair in pairs])
        call = "gpu_spanning_forest('edges', cost_column => '', id_column => '')"
        assert self.forest(call) == [(None, 1, 2, 1), (None, 3, 1, 1), (None, 6, 5, 1)]
        self.sql.run(f"SELECT FROM {call}")
        assert details(self.sql)["trees"] == 3

    def test_the_extremes_of_ids_and_negative_costs(self):
        least, most = -(2**63), 2**63 - 1
        rows = [(None, 1, 2, -5), (most, 1, 2, -5), (0, 3, 2, -1e308), (least, 3, 2, -1e308)]
        rows += [(7, 1, 3, 0), (8, least, most, 1e308)]
        load_edges(self.sql, rows)
        self.assert_fails("22023", "negative cost", self.forest, "gpu_spanning_forest('edges')")
        call = """gpu_spanning_forest('edges', options => '{"negative": "allow"}')"""
        assert self.forest(call) == [rows[5], rows[1], rows[3]]

    def test_text_ids(self):
        rows = [("b", "oslo", "åre", 2), ("a", "åre", "oslo", 2), (None, "Z", "oslo", 1)]
        load_edges(self.sql, [*rows, ("c", "Z", "åre", 3)], "text")
        assert self.forest("gpu_spanning_forest_text('edges')", str) == [rows[2], rows[1]]

    def test_no_edges_give_no_rows(self):
        self.sql.run("CREATE TABLE nothing (source int, target int, cost real)")
        assert self.forest("gpu_spanning_forest('nothing')") == []
        self.sql.run("INSERT INTO nothing VALUES (1, 1, 1), (2, 3, NULL)")
        assert self.forest("gpu_spanning_forest('nothing')") == []

    def test_it_shares_the_graph_of_routes(self):
        load_edges(self.sql, [(1, 1, 2, 1.5, -1)])
        self.sql.run("SELECT FROM gpu_sssp('edges', 1)")
        self.sql.run("SELECT FROM gpu_spanning_forest('edges')")
        assert self.sql.value("SELECT resident FROM irregpu_last_job()") == "t"
