"""Trees on seeded random tables against the oracle, whole rows compared."""

import math
import random

from graph_oracle import (
    COSTS,
    arcs_of,
    bellman_ford,
    dijkstra,
    expected_tree,
    load_edges,
    parents_among,
    random_rows,
)
from support import ServerTest, working_bytes


class TestRandomGraphs(ServerTest):
    def tree(self, device, call):
        self.sql.run(f"SET irregpu.device = {device}")
        return [
            (int(vertex), float(distance), parent and int(parent), edge and int(edge))
            for vertex, distance, parent, edge in self.sql.run(f"SELECT * FROM {call}")
        ]

    def check_tree(self, seed, vertices, count, devices):
        rng = random.Random(seed)
        cost = list(COSTS.values())[seed % len(COSTS)]
        rows = random_rows(rng, vertices, count, cost, with_reverse=rng.random() < 0.4)
        source, directed = rows[0][1], rng.random() < 0.6
        arcs = list(arcs_of(rows, directed))
        load_edges(self.sql, rows)
        for function, length in (("gpu_sssp", lambda arc: arc[2]), ("gpu_bfs", lambda _: 1)):
            distances = sorted(dijkstra(arcs, length, [source]).values())
            limit = rng.choice(distances) if rng.random() < 0.3 else math.inf
            argument = "NULL" if limit == math.inf else f"{limit!r}::float8"
            argument += "::int" if function == "gpu_bfs" else ""
            expected = expected_tree(arcs, [source], length, limit)
            for device in devices:
                for method in ("auto", "mask"):
                    options = f"""'{{"method": "{method}", "negative": "skip"}}'"""
                    arguments = f"{source}, {directed}, {argument}, options => {options}"
                    call = f"{function}('edges', {arguments})"
                    assert self.tree(device, call) == expected, f"seed {seed}, {device}: {call}"

    def test_small_graphs(self):
        for seed in range(240):
            vertices = 1 + seed % 7 * (seed % 37)
            self.check_tree(seed, vertices, 1 + vertices * (1 + seed % 5), self.devices)

    def test_graphs_of_several_chunks(self):
        for seed in range(1000, 1000 + len(COSTS)):
            self.check_tree(seed, 25000, 70000, [*self.devices, "auto"])

    def test_negative_costs(self):
        outcomes = set()
        for seed in range(120):
            rng = random.Random(seed)
            pairs = [(0, 1)] + [(rng.randrange(40), rng.randrange(40)) for _ in range(100)]
            height = [rng.randrange(20) for _ in range(40)]
            least = -(seed % 2)  # differences of heights alone make no cycle negative
            arcs = [
                (u, v, float(height[v] - height[u] + rng.randint(least, 6)), number)
                for number, (u, v) in enumerate(pairs)
            ]
            load_edges(self.sql, [(number, u, v, cost) for u, v, cost, number in arcs])
            distances = bellman_ford(arcs, 0)
            outcomes.add(distances is None)
            call = """gpu_sssp('edges', 0, options => '{"negative": "allow"}')"""
            if distances is None:
                for device in self.devices:
                    self.assert_fails("22023", "cycle of negative cost", self.tree, device, call)
                continue
            tight = [
                a for a in arcs if a[0] in distances and distances[a[0]] + a[2] == distances[a[1]]
            ]
            hops = dijkstra(tight, lambda _: 1, [0])
            parents = parents_among(a for a in tight if hops[a[0]] + 1 == hops[a[1]])
            expected = [(v, distances[v], *parents.get(v, (None, None))) for v in sorted(distances)]
            for device in self.devices:
                assert self.tree(device, call) == expected, f"seed {seed}, {device}"
        assert outcomes == {True, False}

    def test_hub_that_improves_at_every_hop_takes_little_memory(self):
        n = 5000
        rows = [(0, i, i + 1, 1.0) for i in range(1, n)]
        rows += [(0, i, 0, 2.5 * n - 2 * i) for i in range(1, n)]
        rows += [(0, 0, -i, 1e9) for i in range(1, n)]
        load_edges(self.sql, rows)
        expected = expected_tree(list(arcs_of(rows, True)), [1], lambda arc: arc[2])
        for device in self.devices:
            assert self.tree(device, "gpu_sssp('edges', 1)") == expected, device
            assert working_bytes(self.sql) < 300 * len(rows)
