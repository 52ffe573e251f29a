"""gpu_components against a flood fill, and beside the routes that share its graph."""

import random
from collections import defaultdict

import pytest

from graph_oracle import COSTS, arcs_of, load_edges, random_rows
from support import ServerTest


def expected_rows(pairs):
    neighbours = defaultdict(set)
    for tail, head in pairs:
        neighbours[tail].add(head)
        neighbours[head].add(tail)
    rows = {}
    for least in sorted(neighbours):
        if least in rows:
            continue
        members, frontier = {least}, {least}
        while frontier := {near for vertex in frontier for near in neighbours[vertex]} - members:
            members |= frontier
        rows |= {vertex: (str(vertex), str(least), str(len(members))) for vertex in members}
    return [rows[vertex] for vertex in sorted(rows)]


class TestComponents(ServerTest):
    def check(self, call, expected):
        for device in self.devices:
            assert self.connect(device).run(f"SELECT * FROM {call}") == expected, device

    @pytest.mark.parametrize("seed", range(12))
    def test_random_tables(self, seed):
        """From scattered pairs to one large component, with loops, NULLs and closed edges."""
        rng = random.Random(seed)
        vertices = (5, 300, 30_000)[seed % 3]
        count = round(vertices * (0.3, 0.6, 1, 4)[seed % 4])
        rows = random_rows(rng, vertices, count, COSTS["closures"], with_reverse=True)
        load_edges(self.sql, rows)
        pairs = [arc[:2] for arc in arcs_of(rows, directed=True)]
        # A closed edge joins nothing, but its ends are still vertices.
        pairs += [(end, end) for row in rows if None not in row[1:3] for end in row[1:3]]
        self.check("gpu_components('edges')", expected_rows(pairs))

    @pytest.mark.parametrize("order", ["i", "-i", "hashint8(i)"])
    def test_a_long_path_is_one_component(self, order):
        self.sql.run(f"""CREATE TEMP TABLE path AS
            SELECT lag(n) OVER (ORDER BY {order}) AS source, n AS target
            FROM generate_series(1::bigint, 300000) i, LATERAL (SELECT i + 6 AS n) id""")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            query = "SELECT component, size, count(*) FROM gpu_components('path') GROUP BY 1, 2"
            assert self.sql.run(query) == [("7", "300000", "300000")]

    def test_text_ids_are_ordered_by_their_bytes(self):
        self.sql.run("""CREATE TABLE flights AS SELECT * FROM (VALUES
            ('oslo', 'Zurich'), ('åre', 'oslo'), ('b', ''), ('x', 'x')) v(source, target)""")
        pairs = self.sql.run("TABLE flights")
        self.check("gpu_components_text('flights')", expected_rows(pairs))

    def test_no_edges_give_no_rows(self):
        self.sql.run("CREATE TABLE nothing (source int, target int)")
        self.check("gpu_components('nothing')", [])

    def test_it_shares_the_graph_of_routes(self):
        self.sql.run("""CREATE TABLE roads AS SELECT i AS id, i AS source, i + 2 AS target,
            1.5 AS length, i % 2 = 0 AS oneway FROM generate_series(1, 50) i""")
        calls = ["gpu_sssp('roads', 1)", "gpu_components('roads')"]
        for device in self.devices:
            session = self.connect(device)
            for first, second in (calls, calls[::-1]):
                session.run("SELECT irregpu_evict()")
                session.run(f"SELECT FROM {first}")
                session.run(f"SELECT FROM {second}")
                assert session.value("SELECT resident FROM irregpu_last_job()") == "t"
                assert session.run("SELECT kind, hits FROM irregpu_resident") == [("graph", "1")]
