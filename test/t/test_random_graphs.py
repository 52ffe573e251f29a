"""Seeded random tables against a plain Python reading of the manual, whole rows compared."""

import heapq
import math
import random
from collections import defaultdict

from support import ServerTest

COSTS = {
    "few values": lambda rng: float(rng.randint(1, 3)),
    "fractions": lambda rng: rng.randint(1, 30) / 10,
    "zeros": lambda rng: float(rng.choice((0, 0, 1, 2))),
    "vanishing": lambda rng: rng.choice((1e18, 1.0, 3.0, 1e-18)),
    "any magnitude": lambda rng: 10 ** rng.uniform(-30, 30),
    "closures": lambda rng: rng.choice((1.0, 2.0, 5.0, -1.0, math.inf, None)),
}


def arcs_of(rows, directed):
    """Yields (tail, head, cost, edge id)."""
    for edge, source, target, *costs in rows:
        if source is None or target is None:
            continue
        for cost, ends in zip(costs, ((source, target), (target, source)), strict=False):
            if cost is not None and 0 <= cost < math.inf:
                yield *ends, cost, edge
                if not directed:
                    yield *ends[::-1], cost, edge


def dijkstra(arcs, length, starts, limit=math.inf):
    leaving = defaultdict(list)
    for arc in arcs:
        leaving[arc[0]].append(arc)
    distances = {}
    heap = sorted((0.0, start) for start in starts)
    while heap:
        distance, vertex = heapq.heappop(heap)
        if vertex not in distances and distance <= limit:
            distances[vertex] = distance
            for arc in leaving[vertex]:
                heapq.heappush(heap, (distance + length(arc), arc[1]))
    return distances


def parents_among(arcs):
    """The tie rule: lowest tail, then cost, then edge id with NULL last."""
    ranked = sorted(arcs, key=lambda arc: (arc[0], arc[2], arc[3] is None, arc[3] or 0))
    return {head: (tail, edge) for tail, head, _, edge in reversed(ranked)}


def expected_tree(arcs, source, length, limit):
    d = dijkstra(arcs, length, [source], limit)
    tight = [a for a in arcs if a[0] in d and d[a[0]] + length(a) == d.get(a[1])]
    parents = parents_among(a for a in tight if d[a[0]] < d[a[1]]) | {source: (None, None)}
    level = [a for a in tight if d[a[0]] == d[a[1]]]
    hops = dijkstra(level, lambda _: 1, parents)
    parents |= parents_among(a for a in level if hops[a[0]] + 1 == hops[a[1]])
    return [(vertex, d[vertex], *parents[vertex]) for vertex in sorted(d)]


def bellman_ford(arcs, source):
    """Returns None for a reachable negative cycle."""
    distances = {source: 0.0}
    for _ in range(len(arcs) + 1):
        before = dict(distances)
        for tail, head, cost, _ in arcs:
            if tail in distances:
                distances[head] = min(distances.get(head, math.inf), distances[tail] + cost)
        if distances == before:
            return distances
    return None


def random_rows(rng, vertices, count, cost, with_reverse):
    span = rng.choice((vertices, 5 * vertices, 2**40, 2**63))
    ids = [rng.randrange(-span, span) for _ in range(vertices)]
    skew = rng.choice((1, 3))

    def end():
        return ids[int(vertices * rng.random() ** skew)] if rng.random() > 0.01 else None

    def edge_id(number):
        return number if rng.random() > 0.05 else None

    rows = [
        (edge_id(number), end(), end(), *(cost(rng) for _ in range(1 + with_reverse)))
        for number in rng.sample(range(-count, count), count)
    ]
    return [(rows[0][0], ids[0], ids[-1], *rows[0][3:]), *rows[1:]]


class RandomGraphs(ServerTest):
    def load(self, rows):
        costs = ("cost float8", "reverse_cost float8")[: len(rows[0]) - 3]
        self.sql.run("DROP TABLE IF EXISTS edges")
        self.sql.run(f"CREATE TABLE edges (id int, source int8, target int8, {', '.join(costs)})")
        lines = (",".join("" if v is None else repr(v) for v in row) + "\n" for row in rows)
        self.sql.copy_csv("edges", lines)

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
        self.load(rows)
        for function, length in (("gpu_sssp", lambda arc: arc[2]), ("gpu_bfs", lambda _: 1)):
            distances = sorted(dijkstra(arcs, length, [source]).values())
            limit = rng.choice(distances) if rng.random() < 0.3 else math.inf
            argument = "NULL" if limit == math.inf else f"{limit!r}::float8"
            argument += "::int" if function == "gpu_bfs" else ""
            expected = expected_tree(arcs, source, length, limit)
            for device in devices:
                for method in ("auto", "mask"):
                    options = f"""'{{"method": "{method}", "negative": "skip"}}'"""
                    arguments = f"{source}, {directed}, {argument}, options => {options}"
                    call = f"{function}('edges', {arguments})"
                    self.assertTrue(
                        self.tree(device, call) == expected, f"seed {seed}, {device}: {call}"
                    )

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
            self.load([(number, u, v, cost) for u, v, cost, number in arcs])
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
                self.assertEqual(self.tree(device, call), expected, f"seed {seed}, {device}")
        self.assertEqual(outcomes, {True, False})
