"""Every overload of the six compatible functions against pgRouting itself, on seeded graphs."""

import json
import random
from itertools import groupby, pairwise

import pytest

from graph_oracle import arcs_of, load_edges
from harness import install_pgrouting, literal
from support import ServerTest

EDGE_QUERIES = (
    "SELECT * FROM edges",
    "SELECT id, source, target, cost FROM edges",
    "SELECT id::int, source::int2, target, 2 * cost AS cost, reverse_cost::real"
    " FROM edges WHERE id % 9 > 0;",
)


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


class TestAgainstPgRouting(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def pgrouting(cls, cluster):
        if not install_pgrouting(cluster):
            pytest.skip("pgRouting is not installed")

    def rows(self, call):
        return [json.loads(row) for (row,) in self.sql.run(f"SELECT to_json(r) FROM {call} r")]

    def both(self, function, arguments):
        """Yields our rows on each device beside pgRouting's."""
        theirs = self.rows(f"pgr_{function}({arguments})")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            yield self.rows(f"gpu_{function}({arguments})"), theirs

    def trials(self):
        """Yields the edges query, `directed`, its arcs, whether paths are unique, and an RNG."""
        for seed in range(45):
            rng = random.Random(seed)
            vertices, unique = 3 + seed, seed % 2 == 0

            def cost(rng=rng, unique=unique):
                return (
                    -1.0 if rng.random() < 0.25 else float(rng.randint(1, 2**20 if unique else 3))
                )

            ends = [(rng.randrange(vertices), rng.randrange(vertices)) for _ in range(2 * vertices)]
            load_edges(self.sql, [(i + 1, *pair, cost(), cost()) for i, pair in enumerate(ends)])
            query, directed = EDGE_QUERIES[seed % 3], seed % 5 < 3
            table = [
                (*map(int, row[:3]), *map(float, row[3:]))
                for row in self.sql.run(query.rstrip(";"))
            ]

            def some(count, rng=rng, vertices=vertices):
                return rng.sample(range(vertices + 2), min(count, vertices))

            yield literal(query), directed, set(arcs_of(table, directed)), unique, some

    def check_paths(self, ours, theirs, arcs, unique):
        assert pick(ours, "seq") == [(i + 1,) for i in range(len(ours))]
        for (start, end), steps in groupby(ours, lambda row: (row["start_vid"], row["end_vid"])):
            path = list(steps)
            assert pick(path, "path_seq") == [(i + 1,) for i in range(len(path))]
            assert (path[0]["node"], path[0]["agg_cost"]) == (start, 0)
            assert pick(path[-1:], "node", "edge", "cost") == [(end, -1, 0)]
            for here, there in pairwise(path):
                assert (here["node"], there["node"], here["cost"], here["edge"]) in arcs
                assert here["agg_cost"] + here["cost"] == there["agg_cost"]

        def outline(rows):
            ends = [row for row in rows if row["path_seq"] == 1 or row["edge"] == -1]
            return pick(ends, "node", "agg_cost")

        assert outline(ours) == outline(theirs)
        if unique and theirs:
            assert pick(ours, *theirs[0]) == pick(theirs, *theirs[0])

    def test_dijkstra_and_its_cost(self):
        for edges, directed, arcs, unique, some in self.trials():
            one, other, many, more = some(1)[0], some(1)[0], some(4) + some(2), some(3)
            pairs = [(a, b) for a in some(3) for b in some(2)] * 2
            to_one = [(a, other) for a in some(3)]
            overloads = [
                f"{one}, {other}",
                f"{one}, ARRAY{many}",
                f"ARRAY{many}, {other}",
                f"ARRAY{many}, ARRAY{more}",
            ]
            overloads += [
                literal(f"SELECT * FROM (VALUES {', '.join(map(str, chosen))}) t(source, target)")
                for chosen in (pairs, to_one)
            ]
            for vertices in overloads:
                arguments = f"{edges}, {vertices}, directed => {directed}"
                for ours, theirs in self.both("dijkstra", arguments):
                    self.check_paths(ours, theirs, arcs, unique)
                for ours, theirs in self.both("dijkstraCost", arguments):
                    assert ours == theirs

    def test_matrices(self):
        def ordered(rows):
            return sorted(pick(rows, "start_vid", "end_vid", "agg_cost"))

        for edges, directed, _, _, some in self.trials():
            for ours, theirs in self.both(
                "dijkstraCostMatrix", f"{edges}, ARRAY{some(5) + some(1)}, {directed}"
            ):
                assert ours == theirs
            for function in ("johnson", "floydWarshall"):
                for ours, theirs in self.both(function, f"{edges}, {directed}"):
                    assert ordered(ours) == ordered(theirs)

    def check_trees(self, ours, arcs):
        assert pick(ours, "seq") == [(i + 1,) for i in range(len(ours))]
        rows = {(row["start_vid"], row["node"]): row for row in ours}
        for (start, node), row in rows.items():
            if node == start:
                assert pick([row], "depth", "pred", "edge", "cost", "agg_cost") == [
                    (0, start, -1, 0, 0)
                ]
                continue
            parent = rows[start, row["pred"]]
            assert (row["pred"], node, row["cost"], row["edge"]) in arcs
            assert (row["depth"], row["agg_cost"]) == (
                parent["depth"] + 1,
                parent["agg_cost"] + row["cost"],
            )

    def test_driving_distance(self):
        for edges, directed, arcs, unique, some in self.trials():
            reach = 2**20 if unique else 4
            columns = ("seq", "node", "agg_cost", *(("edge", "cost") if unique else ()))
            for starts in (some(1)[0], f"ARRAY{sorted(some(4))}"):
                for ours, theirs in self.both(
                    "drivingDistance", f"{edges}, {starts}, {reach}, {directed}"
                ):
                    self.check_trees(ours, arcs)
                    for row in theirs:  # pgRouting 3.4 gives a start the edge of a loop on it
                        row |= {"edge": -1, "cost": 0} if row["agg_cost"] == 0 else {}
                    assert pick(ours, *columns) == pick(theirs, *columns)

            # pgRouting 3.4's own equicost loses vertices, so its separate trees are the oracle.
            arguments = f"{edges}, ARRAY{sorted(some(4))}, {reach}, {directed}"
            separate = pick(self.rows(f"pgr_drivingDistance({arguments})"), "node", "agg_cost")
            nearest = sorted(dict(sorted(separate, reverse=True)).items())
            for ours, _ in self.both("drivingDistance", f"{arguments}, equicost => true"):
                self.check_trees(ours, arcs)
                assert sorted(pick(ours, "node", "agg_cost")) == nearest
