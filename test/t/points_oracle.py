"""pgRouting's points and restrictions, by cutting the edges and remembering a route's last ones.

With restrictions, a route turns round only while it has not left its first edge, or to stay on its
last, unless a restriction prices that turn.
"""

import heapq
import itertools
import math
from collections import defaultdict
from typing import NamedTuple


class Hop(NamedTuple):
    head: int
    edge: int
    cost: float
    way: int  # 1 or -1; 0 between a junction and a point on it


class State(NamedTuple):
    node: int
    past: tuple = ()  # of edges
    way: int = 0
    is_on_first_edge: bool = True
    is_on_last_edge: bool = False


class CutTown:
    """`rows` are (id, source, target, cost, reverse cost); `points` (pid, edge, fraction, side)."""

    def __init__(self, rows, points, driving_side, *, directed, rules=None):
        self.rules = rules or {}
        self.memory = max(map(len, self.rules), default=2) - 1
        self.hops = defaultdict(list)
        self.inner = {-pid for pid, _, fraction, _ in points if 0 < fraction < 1}
        for edge, source, target, *costs in rows:
            if not directed:
                costs = [min((cost for cost in costs if cost >= 0), default=-1)] * 2
            own = sorted((at, pid, side) for pid, on, at, side in points if on == edge)
            has_lanes = directed and min(costs) >= 0 and driving_side != "b"
            for way, cost in zip((1, -1), costs, strict=True):
                lane = [
                    (at, -pid)
                    for at, pid, side in own
                    if not has_lanes or side == "b" or (side == driving_side) == (way == 1)
                ]
                if cost >= 0:
                    self.add_lane(edge, way, cost, [(0, source), *lane, (1, target)][::way])
            for at, pid, _ in own:
                if at in (0, 1):
                    junction = (source, target)[int(at)]
                    self.hops[junction].append(Hop(-pid, edge, 0, 0))
                    self.hops[-pid].append(Hop(junction, edge, 0, 0))

    def add_lane(self, edge, way, cost, places):
        for (begin, tail), (end, head) in itertools.pairwise(places):
            self.hops[tail].append(Hop(head, edge, cost * abs(end - begin), way))
        for (begin, tail), (end, head) in itertools.permutations(places[1:-1], 2):
            if begin == end:
                self.hops[tail].append(Hop(head, edge, 0, way))

    def follow(self, state, hop, end):
        """Returns the hop's cost with any penalty, and the next state. None if it is illegal."""
        if hop.way == 0:
            return (0, State(hop.head)) if not state.past or hop.head == end else None
        if not state.past:
            return hop.cost, State(hop.head, (hop.edge,), hop.way)
        is_inside = state.node < 0
        if is_inside and hop.way == state.way:
            return hop.cost, state._replace(node=hop.head)
        edges = (*state.past, hop.edge)
        broken = [self.rules[edges[i:]] for i in range(len(edges)) if edges[i:] in self.rules]
        if hop.edge == state.past[-1] and hop.way != state.way and (is_inside or not broken):
            is_first = state.is_on_first_edge
            after = State(hop.head, (hop.edge,), hop.way, is_first, not is_first)
            return None if is_inside and state.node not in self.inner else (hop.cost, after)
        after = State(hop.head, edges[-self.memory :], hop.way, is_on_first_edge=False)
        return None if state.is_on_last_edge else (hop.cost + sum(broken), after)

    def length(self, start, end):
        """None if there is no route."""
        heap, seen = [(0, State(start))], set()
        while heap:
            distance, state = heapq.heappop(heap)
            if state.node == end:
                return distance
            if state not in seen:
                seen.add(state)
                for move in (self.follow(state, hop, end) for hop in self.hops[state.node]):
                    if move and move[0] < math.inf:
                        heapq.heappush(heap, (distance + move[0], move[1]))
        return None

    def allows(self, steps):
        """Whether these (node, edge, cost), with every point that is passed, are a legal route."""
        states = {State(steps[0][0])}
        for (_, edge, cost), (head, _, _) in itertools.pairwise(steps):
            moves = [
                self.follow(state, hop, steps[-1][0])
                for state in states
                for hop in self.hops[state.node]
                if (hop.head, hop.edge) == (head, edge)
            ]
            states = {move[1] for move in moves if move and move[0] == cost}
        return bool(states)

    def distances(self, starts, limit):
        """From the nearest of them to each node, without restrictions."""
        heap, found = [(0, start) for start in sorted(starts)], {}
        while heap:
            distance, node = heapq.heappop(heap)
            if node not in found and distance <= limit:
                found[node] = distance
                for hop in self.hops[node]:
                    heapq.heappush(heap, (distance + hop.cost, hop.head))
        return found
