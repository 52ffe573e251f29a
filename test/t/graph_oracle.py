"""A plain Python reading of the manual's rules for graphs, and seeded tables to try them on."""

import heapq
import math
from collections import defaultdict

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
    distances, offers = {}, {}
    heap = sorted((0.0, start) for start in starts)
    while heap:
        distance, vertex = heapq.heappop(heap)
        if vertex not in distances and distance <= limit:
            distances[vertex] = distance
            for arc in leaving[vertex]:
                offer = distance + length(arc)
                if arc[1] not in offers or offer < offers[arc[1]]:
                    offers[arc[1]] = offer
                    heapq.heappush(heap, (offer, arc[1]))
    return distances


def parents_among(arcs):
    """The tie rule: lowest tail, then cost, then edge id with NULL last."""
    ranked = sorted(arcs, key=lambda arc: (arc[0], arc[2], arc[3] is None, arc[3] or 0))
    return {head: (tail, edge) for tail, head, _, edge in reversed(ranked)}


def expected_tree(arcs, sources, length, limit=math.inf):
    d = dijkstra(arcs, length, sources, limit)
    tight = [a for a in arcs if a[0] in d and d[a[0]] + length(a) == d.get(a[1])]
    parents = parents_among(a for a in tight if d[a[0]] < d[a[1]]) | dict.fromkeys(
        sources, (None, None)
    )
    level = [a for a in tight if d[a[0]] == d[a[1]]]
    hops = dijkstra(level, lambda _: 1, parents)
    parents |= parents_among(a for a in level if hops[a[0]] + 1 == hops[a[1]])
    return [(vertex, d[vertex], *parents[vertex]) for vertex in sorted(d)]


def loopless_paths(arcs, source):
    """For each vertex, the length and the arcs of every path to it that has no loop."""
    leaving, paths = defaultdict(list), defaultdict(list)
    for arc in arcs:
        leaving[arc[0]].append(arc)

    def extend(vertices, length, path):
        paths[vertices[-1]].append((length, path))
        for arc in leaving[vertices[-1]]:
            if arc[1] not in vertices:
                extend((*vertices, arc[1]), length + arc[2], (*path, arc))

    extend((source,), 0.0, ())
    return paths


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


def load_edges(sql, rows, id_type="int8"):
    costs = ("cost float8", "reverse_cost float8")[: len(rows[0]) - 3]
    ids = (f"{name} {id_type}" for name in ("id", "source", "target"))
    sql.run("DROP TABLE IF EXISTS edges")
    sql.run(f"CREATE TABLE edges ({', '.join((*ids, *costs))})")
    sql.copy_csv(
        "edges", (",".join("" if v is None else str(v) for v in row) + "\n" for row in rows)
    )
