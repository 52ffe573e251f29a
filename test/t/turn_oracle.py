"""A plain search of the turn graph, which shares no idea with the engine's but Dijkstra's.

Each direction of a row is cut at the points on it, and a route remembers its last few edges.
"""

import heapq
import itertools
import math
from collections import defaultdict
from typing import NamedTuple


class Spot(NamedTuple):
    edge: int
    share: float  # from the row's source


class Segment(NamedTuple):
    edge: int
    begin: float  # shares from the row's source, so `begin > end` is travel against it
    end: float
    cost: float


class Town:
    """`rows` are (id, source, target, cost, reverse cost); `rules` map edge ids to a penalty.

    `twins` pairs the rows that are the two directions of one street.
    """

    def __init__(self, rows, rules=None, u_turn_cost=math.inf, twins=None):
        self.rows = {row[0]: row for row in rows}
        self.rules = rules or {}
        self.u_turn_cost = u_turn_cost if self.rules else 0
        self.twins = twins or {}
        self.memory = max(map(len, self.rules), default=2) - 1

    def node(self, edge, share):
        """A vertex, or a point inside a street."""
        if share in (0, 1):
            return self.rows[edge][1 + int(share)]
        twin = self.twins.get(edge, edge)
        return (edge, round(share, 9)) if edge <= twin else (twin, round(1 - share, 9))

    def cut(self, spots):
        shares = defaultdict(lambda: {0.0, 1.0})
        for edge, share in spots:
            shares[edge].add(share)
            if edge in self.twins:
                shares[self.twins[edge]].add(1 - share)
        leaving = defaultdict(list)
        for edge, (_, _, _, *costs) in self.rows.items():
            for pair in itertools.pairwise(sorted(shares[edge])):
                for cost, (begin, end) in zip(costs, (pair, pair[::-1]), strict=True):
                    if cost >= 0:
                        segment = Segment(edge, begin, end, cost * abs(end - begin))
                        leaving[self.node(edge, begin)].append(segment)
        return leaving

    def turns_back(self, last, onto):
        is_same_way = (last.begin < last.end) == (onto.begin < onto.end)
        if last.edge == onto.edge:
            return not is_same_way
        return self.twins.get(last.edge) == onto.edge and is_same_way

    def follow(self, last, past, onto, *, is_at_stop):
        """Returns the penalty for going on with a segment, and the edges remembered then."""
        if last is None:
            return 0, (onto.edge,)
        if onto.begin not in (0, 1):
            if self.turns_back(last, onto):
                return 0 if is_at_stop else math.inf, (onto.edge,)
            return 0, past
        edges = (*past, onto.edge)
        broken = [self.rules[edges[i:]] for i in range(len(past)) if edges[i:] in self.rules]
        if not broken and self.turns_back(last, onto):
            return (0, (onto.edge,)) if is_at_stop else (self.u_turn_cost, edges[-self.memory :])
        return sum(broken), edges[-self.memory :]

    def search(self, stops, others=()):
        """Yields each distance, the stops passed, the node, and how the route came there."""
        leaving = self.cut([*stops, *others])
        nodes = [self.node(*stop) for stop in stops]
        order = itertools.count()
        heap, seen = [(0.0, next(order), (1, nodes[0], None, (), True))], set()
        while heap:
            distance, _, state = heapq.heappop(heap)
            if state in seen or distance == math.inf:
                continue
            seen.add(state)
            passed, node, last, past, is_at_stop = state
            yield distance, passed, node
            if passed < len(nodes) and node == nodes[passed]:
                heapq.heappush(heap, (distance, next(order), (passed + 1, node, last, past, True)))
            for onto in leaving[node]:
                penalty, edges = self.follow(last, past, onto, is_at_stop=is_at_stop)
                after = passed, self.node(onto.edge, onto.end), onto, edges, False
                heapq.heappush(heap, (distance + penalty + onto.cost, next(order), after))

    def length(self, stops):
        """None if there is no route."""
        return next((d for d, passed, _ in self.search(stops) if passed == len(stops)), None)

    def distances(self, source, targets):
        found = {}
        for distance, _, node in self.search([source], targets):
            found.setdefault(node, distance)
        return [found.get(self.node(*target)) for target in targets]

    def price(self, legs, stops):
        """What each segment of a route costs by the rules. It must join the stops."""
        last, past, costs = None, (), []
        for segments, (start, end) in zip(legs, itertools.pairwise(stops), strict=True):
            node = self.node(*start)
            for number, segment in enumerate(segments):
                assert self.node(segment.edge, segment.begin) == node
                node = self.node(segment.edge, segment.end)
                if segment.begin == segment.end:
                    costs.append(0)
                    continue
                cost = self.rows[segment.edge][3 + (segment.begin > segment.end)]
                assert cost >= 0, f"{segment} goes the wrong way"
                penalty, past = self.follow(last, past, segment, is_at_stop=number == 0)
                costs.append(penalty + cost * abs(segment.end - segment.begin))
                last = segment
            assert node == self.node(*end)
        return costs
