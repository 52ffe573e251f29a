"""The k shortest paths without loops, against a listing of all paths."""

import random
from collections import Counter
from itertools import groupby
from operator import itemgetter

import pytest

from graph_oracle import COSTS, arcs_of, load_edges, loopless_paths, random_rows
from streets import Question, street_rows, vertices_of
from support import ServerTest, details, last_method
from watching import WatchedTest

GRID = """CREATE TABLE grid AS
    SELECT 2 * v + step / 200 AS id, v AS source, v + step AS target, 1 AS cost, 1 AS reverse_cost
    FROM generate_series(0, 39999) v, (VALUES (1), (200)) s(step)
    WHERE v + step < 40000 AND (step = 200 OR v % 200 < 199)"""


def paths_in(rows):
    """Each is its length, and its arcs as the oracle has them."""
    paths = []
    for number, steps in groupby(rows, itemgetter(0)):
        _, places, vertices, edges, _, costs, distances = zip(*steps, strict=True)
        assert int(number) == len(paths) + 1
        assert list(map(int, places)) == list(range(1, len(places) + 1))
        assert (edges[-1], costs[-1], distances[0]) == (None, "0", "0")
        arcs = []
        for i, edge in enumerate(edges[:-1]):
            assert float(distances[i]) + float(costs[i]) == float(distances[i + 1])
            arcs.append(
                (int(vertices[i]), int(vertices[i + 1]), float(costs[i]), edge and int(edge))
            )
        paths.append((float(distances[-1]), tuple(arcs)))
    return paths


def arcs_left(question, rows):
    """An undirected edge is only one arc each way, at the lower of its costs."""
    if question.directed:
        return question.arcs
    cheapest = [
        (*row[:3], min((cost for cost in row[3:] if cost is not None and cost >= 0), default=None))
        for row in rows
    ]
    allowed = set(question.arcs)
    return [arc for arc in arcs_of(cheapest, directed=False) if arc in allowed]


class TestAnswers(ServerTest):
    settings = {"irregpu.enable_hierarchy": "off"}  # noqa: RUF012 (it is only read)

    def paths(self, question, source, target, k):
        """They must be the same on each device and with each guide, and start as gpu_path does."""
        rows = self.sql.run(f"SELECT * FROM {question.call('gpu_paths', source, target, k)}")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            for method in ("auto", "hierarchy"):
                call = question.call("gpu_paths", source, target, k, method=method)
                assert self.sql.run(f"SELECT * FROM {call}") == rows, call
        first = self.sql.run(f"SELECT * FROM {question.call('gpu_path', source, target)}")
        assert [row[1:] for row in rows if row[0] == "1"] == first, call
        return paths_in(rows)

    @pytest.mark.parametrize("costs", COSTS)
    def test_they_are_the_shortest_of_all(self, costs):
        cut_short = 0
        for seed in range(8):
            rng = random.Random(f"{costs} {seed}")
            if seed % 2:
                rows = random_rows(rng, 8, 15, COSTS[costs], with_reverse=True)
            else:
                rows = street_rows(rng, 4, COSTS[costs])
            load_edges(self.sql, rows)
            for _ in range(12):
                question = Question(rng, rows)
                source = rng.choice(vertices_of(rows))
                to_each = loopless_paths(arcs_left(question, rows), source)
                target = rng.choice([*to_each] * 5 + vertices_of(rows))
                every = sorted(to_each[target], key=itemgetter(0))
                if every and rng.random() < 0.3:
                    question.limit_to(rng.choice(every)[0])
                    every = [path for path in every if path[0] <= question.limit]
                k = rng.choice((1, 2, 5, 20, 200))
                found = self.paths(question, source, target, k)
                assert [path[0] for path in found] == [path[0] for path in every[:k]]
                assert not Counter(found) - Counter(every)
                cut_short += len(every) > k
        assert cut_short > 5

    @pytest.mark.parametrize("costs", ["few values", "fractions", "zeros"])
    def test_the_order_of_the_rows_plays_no_part(self, costs):
        rng = random.Random(costs)
        rows = street_rows(rng, 30, COSTS[costs])
        questions = [(Question(rng, rows), *rng.sample(vertices_of(rows), 2), 25) for _ in range(8)]
        answers = []
        for _ in range(2):
            rng.shuffle(rows)
            load_edges(self.sql, rows)
            answers.append([self.paths(*question) for question in questions])
        assert answers[0] == answers[1]
        assert any(len(set(paths)) == 25 for paths in answers[0])

    def test_a_hierarchy_guides_only_with_the_calls_own_costs(self):
        load_edges(self.sql, [(1, 1, 2, 1), (2, 2, 3, 1), (3, 1, 3, 5), (4, 3, 4, 1)])

        def ends(options):
            rows = self.sql.run(f"""SELECT distance
                FROM gpu_paths('edges', 1, 3, 9, options => '{options}') WHERE edge IS NULL""")
            return [row[0] for row in rows], last_method(self.sql)

        assert ends('{"method": "hierarchy"}') == (["2", "5"], "hierarchy")
        self.sql.run("SET irregpu.enable_hierarchy = on")
        assert ends("{}") == (["2", "5"], "hierarchy")
        assert ends('{"exclude_edges": [2]}') == (["5"], "yen")
        self.sql.run("UPDATE edges SET cost = 0.5 WHERE id = 3")
        assert ends("{}") == (["0.5", "2"], "yen")

    def test_text_ids(self):
        rows = [("a", "HEL", "SIN", 12), ("b", "SIN", "AKL", 10), ("c", "HEL", "AKL", 30)]
        load_edges(self.sql, rows, "text")
        found = self.sql.run(
            "SELECT path, vertex, edge FROM gpu_paths_text('edges', 'HEL', 'AKL', 3)"
        )
        assert found == [
            ("1", "HEL", "a"),
            ("1", "SIN", "b"),
            ("1", "AKL", None),
            ("2", "HEL", "c"),
            ("2", "AKL", None),
        ]

    def test_refusals(self):
        load_edges(self.sql, [(1, 1, 2, 1e308), (2, 2, 3, 1e308), (3, 1, 3, 1), (4, 4, 1, 1)])
        run = self.sql.run
        for k in (0, -1, 100001):
            self.assert_fails(
                "22023", "from 1 to 100000", run, f"SELECT gpu_paths('edges', 1, 3, {k})"
            )
        self.assert_fails("22004", "k", run, "SELECT gpu_paths('edges', 1, 3, NULL)")
        self.assert_fails(
            "22023", "vertex 9 is in no edge", run, "SELECT gpu_paths('edges', 1, 9, 2)"
        )
        assert len(run("SELECT gpu_paths('edges', 1, 3, 1)")) == 2
        self.assert_fails("22003", "too large", run, "SELECT gpu_paths('edges', 1, 3, 2)")
        run("UPDATE edges SET cost = -1 WHERE id < 3")
        negative = """SELECT gpu_paths('edges', 1, 3, 2, options => '{{"negative": "{}"}}')"""
        self.assert_fails("0A000", '"skip"', run, negative.format("allow"))
        assert len(run(negative.format("skip"))) == 2


class TestLargeCalls(WatchedTest):
    settings = TestAnswers.settings

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def grid(cls, cluster):
        with cluster.connect() as sql:
            sql.run(GRID)

    def test_ties_need_one_search_for_each_path(self):
        ends = "SELECT distance FROM gpu_paths('grid', 0, 39999, 50) WHERE edge IS NULL"
        assert self.sql.run(ends) == [("398",)] * 50
        assert details(self.sql)["searches"] <= 2 * 50

    def test_a_cursor_can_start_again(self):
        self.sql.run("BEGIN")
        self.sql.run("DECLARE c SCROLL CURSOR FOR SELECT * FROM gpu_paths('grid', 0, 39999, 400)")
        first = self.sql.run("FETCH 500 FROM c")
        self.sql.run("MOVE ALL IN c; MOVE ABSOLUTE 0 IN c")
        assert self.sql.run("FETCH 500 FROM c") == first

    def test_it_can_be_cancelled(self):
        every_pair = (
            "ARRAY(SELECT generate_series(0, 999)), ARRAY(SELECT generate_series(39000, 39999))"
        )
        self.check_cancel(
            self.connect(), f"SELECT count(*) FROM gpu_KSP('TABLE grid', {every_pair}, 2)"
        )

    def test_it_keeps_to_the_memory_limit(self):
        count = "SELECT count(*) FROM gpu_paths('grid', 0, 39999, {})"
        expected = {count.format(5): [("1995",)], count.format(100000): None}
        assert self.outcomes_under_limits("cpu", ["32MB"], expected) == {"rows", "53200"}
