"""Seeded street maps, and seeded options for the calls that route on them."""

import json
import math

from graph_oracle import arcs_of
from harness import literal


def street_rows(rng, side, cost):
    """A grid with gaps, one-ways, parallel streets and loops, and a few islands beside it."""
    ends = []
    for vertex in range(side * side):
        ends += [(vertex, vertex + 1)] * (vertex % side < side - 1) * rng.choice((0, 1, 1, 1, 2))
        ends += [(vertex + side, vertex)] * (vertex < side * (side - 1) and rng.random() < 0.7)
        ends += [(vertex, vertex)] * (rng.random() < 0.02)
    ends += [(side * side + i, side * side + i + 1) for i in range(12) if i % 4]
    names = rng.sample(range(10 * side * side), side * side + 13)
    return [
        (edge, names[tail], names[head], cost(rng), cost(rng) if rng.random() < 0.8 else -1)
        for edge, (tail, head) in enumerate(ends)
    ]


def vertices_of(rows):
    return sorted({end for row in rows if None not in row[1:3] for end in row[1:3]})


def array(ids):
    return f"ARRAY{list(ids)}::bigint[]"


class Question:
    """A call's options, and the arcs that they leave."""

    def __init__(self, rng, rows):
        self.directed = rng.random() < 0.7
        self.options = {}
        self.arcs = list(arcs_of(rows, self.directed))
        self.limit = math.inf
        if rng.random() < 0.3:
            ids = [row[0] for row in rows if row[0] is not None]
            self.options["exclude_edges"] = closed = rng.sample(ids, len(ids) // 20 + 1)
            self.arcs = [arc for arc in self.arcs if arc[3] not in closed]
        if rng.random() < 0.2 and self.arcs:
            costs = sorted(arc[2] for arc in self.arcs)
            self.options["max_cost"] = most = costs[len(costs) * 9 // 10]
            self.arcs = [arc for arc in self.arcs if arc[2] <= most]
        if rng.random() < 0.3:
            self.options["reverse"] = True
            self.arcs = [(head, tail, *rest) for tail, head, *rest in self.arcs]

    def limit_to(self, distance):
        self.options["max_distance"] = self.limit = distance

    def call(self, function, *arguments, **more):
        options = literal(json.dumps(self.options | more))
        listed = ", ".join(("'edges'", *map(str, arguments)))
        return f"{function}({listed}, directed => {self.directed}, options => {options})"
