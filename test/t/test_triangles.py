"""Triangles against sets of neighbours, networkx and LDBC's outputs."""

import random

import pytest

from graph_oracle import COSTS, arcs_of, load_edges, random_rows
from harness import DATA
from support import ServerTest

LDBC = DATA / "graphs/ldbc/analytics"


class TestTriangles(ServerTest):
    def count(self, call="gpu_triangles('edges')", key=int):
        rows = self.agreed_rows(call)
        return [(key(v), int(d), int(t), float(c)) for v, d, t, c in rows]

    @pytest.mark.parametrize("seed", range(6))
    def test_random_tables(self, seed):
        """With loops, parallel edges, NULLs and closed edges."""
        vertices = (4, 60, 800)[seed % 3]
        rows = random_rows(random.Random(seed), vertices, 9 * vertices, COSTS["closures"], True)
        load_edges(self.sql, rows)
        near = {end: set() for row in rows if None not in row[1:3] for end in row[1:3]}
        for tail, head, *_ in arcs_of(rows, directed=False):
            near[tail] |= {head} - {tail}
        expected = []
        for vertex, own in sorted(near.items()):
            walks, degree = sum(len(own & near[other]) for other in own), len(own)
            expected.append((vertex, degree, walks // 2, walks / max(degree * (degree - 1), 1)))
        assert self.count() == expected

    def test_against_networkx(self):
        networkx = pytest.importorskip("networkx")
        graph = networkx.powerlaw_cluster_graph(2000, 5, 0.6, seed=1)
        load_edges(self.sql, [(None, u, v, 1) for u, v in graph.edges])
        triangles, clustering = networkx.triangles(graph), networkx.clustering(graph)
        assert self.count() == [(v, graph.degree[v], triangles[v], clustering[v]) for v in graph]

    @pytest.mark.skipif(not LDBC.exists(), reason="needs IRREGPU_DATA")
    def test_ldbc(self):
        lists, output = (
            [line.split() for line in (LDBC / f"lcc-undir-{part}").read_text().splitlines()]
            for part in ("input", "output")
        )
        load_edges(self.sql, [(None, u, v, 1) for u, *heads in lists for v in heads])
        expected = {int(vertex): float(value) for vertex, value in output}
        assert {row[0]: row[3] for row in self.count()} == pytest.approx(expected, abs=1e-6)

    def test_text_ids_and_changes(self):
        self.sql.run("""CREATE TABLE friends AS SELECT * FROM
            (VALUES ('b', 'Z'), ('å', 'b'), ('x', 'x')) v(source, target)""")
        call = "gpu_triangles_text('friends')"
        alone = ("x", 0, 0, 0)
        assert self.count(call, str) == [("Z", 1, 0, 0), ("b", 2, 0, 0), alone, ("å", 1, 0, 0)]
        self.sql.run("INSERT INTO friends VALUES ('Z', 'å')")
        assert self.count(call, str) == [("Z", 2, 1, 1), ("b", 2, 1, 1), alone, ("å", 2, 1, 1)]
        self.sql.run("DELETE FROM friends")
        assert self.count(call, str) == []

    def test_it_shares_the_graph_of_routes(self):
        load_edges(self.sql, [(1, 1, 2, 5), (2, 2, 3, 5)])
        self.sql.run("SELECT FROM gpu_sssp('edges', 1)")
        self.sql.run("SELECT FROM gpu_triangles('edges')")
        assert self.sql.value("SELECT resident FROM irregpu_last_job()") == "t"
