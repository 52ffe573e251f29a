"""Routes and matrices from a hierarchy, against plain Python and against a search."""

import json
import math
import random
from functools import partial
from operator import itemgetter

import pytest

from graph_oracle import COSTS, dijkstra, expected_tree, load_edges, random_rows
from harness import literal
from streets import Question, array, street_rows, vertices_of
from support import ServerTest, details, last_method

WHOLE_COSTS = {"few values", "zeros", "closures"}


def expected_path(arcs, source, target, limit):
    tree = {row[0]: row for row in expected_tree(arcs, [source], lambda arc: arc[2], limit)}
    path, vertex, edge = [], target if target in tree else None, None
    while vertex is not None:
        path.append((vertex, edge, tree[vertex][1]))
        vertex, edge = tree[vertex][2:]
    return path[::-1]


class TestAnswers(ServerTest):
    settings = {"irregpu.enable_hierarchy": "off"}  # noqa: RUF012 (it is only read)

    def load(self, costs, seed):
        rng = random.Random(f"{costs} {seed}")
        if seed == 0:
            rows = random_rows(rng, 60, 110, COSTS[costs], with_reverse=True)
        else:
            rows = street_rows(rng, (5, 24)[seed % 2], COSTS[costs])
        load_edges(self.sql, rows)
        return rng, rows, [self.connect(device) for device in self.devices]

    def served(self, session, query):
        rows = session.run(query)
        assert last_method(session) == "hierarchy", query
        return rows

    @pytest.mark.parametrize("seed", range(4))
    @pytest.mark.parametrize("costs", COSTS)
    def test_paths_are_those_of_a_search(self, costs, seed):
        rng, rows, sessions = self.load(costs, seed)
        vertices = vertices_of(rows)
        for _ in range(20):
            question = Question(rng, rows)
            source, target = rng.choices(vertices, k=2)
            if rng.random() < 0.3:
                near = dijkstra(question.arcs, lambda arc: arc[2], [source])
                question.limit_to(rng.choice((near.get(target, 1), *rng.choices([*near.values()]))))
            call = partial(question.call, "gpu_path", source, target)
            expected = expected_path(question.arcs, source, target, question.limit)
            for session in sessions:
                found = self.served(session, f"SELECT * FROM {call(method='hierarchy')}")
                assert found == session.run(f"SELECT * FROM {call()}"), call()
                path = [(int(row[1]), row[2] and int(row[2]), float(row[5])) for row in found]
                assert path == expected, call()

    @pytest.mark.parametrize("seed", range(4))
    @pytest.mark.parametrize("costs", COSTS)
    def test_distances_are_exact_or_all_but(self, costs, seed):
        rng, rows, sessions = self.load(costs, seed)
        vertices = vertices_of(rows)
        tolerance = 0 if costs in WHOLE_COSTS else 1e-12
        for counts in [(1, 1), (1, 400), (9, 2), (20, 30), (3, 3)] * 2:
            question = Question(rng, rows)
            sources, targets = (rng.choices(vertices, k=count) for count in counts)
            length = itemgetter(2)
            if rng.random() < 0.3:
                question.limit_to(rng.choice([*dijkstra(question.arcs, length, sources).values()]))
            exact = {s: dijkstra(question.arcs, length, [s], question.limit) for s in sources}
            pairs = [(rng.choice(sources), target) for target in targets]
            every = [(s, t) for s in sorted(exact) for t in sorted(set(targets)) if t in exact[s]]
            for function, lists, wanted in (
                ("gpu_distances", (sources, targets), every),
                ("gpu_pair_distances", zip(*pairs, strict=True), pairs),
            ):
                call = question.call(function, *map(array, lists), method="hierarchy")
                for session in sessions:
                    found = self.served(session, f"SELECT * FROM {call}")
                    assert [(int(s), int(t)) for s, t, _ in found] == wanted, call
                    assert [float(row[2] or "inf") for row in found] == pytest.approx(
                        [exact[s].get(t, math.inf) for s, t in wanted], rel=tolerance, abs=0
                    ), call

    @pytest.mark.parametrize("costs", sorted(WHOLE_COSTS))
    def test_many_trees_and_all_pairs_are_swept(self, costs):
        rng, rows, sessions = self.load(costs, 1)
        sources = array(rng.sample(vertices_of(rows), 40))
        for reverse in (False, True):
            for call in (
                f"gpu_within('edges', {sources}, 'Infinity', options => %s)",
                f"gpu_within('edges', {sources}, 9, options => %s)",
                "gpu_apsp('edges', options => %s)",
            ):
                query = f"SELECT count(*), sum(hashtextextended(r::text, 0)) FROM {call} r"
                options = {"reverse": reverse}
                expected = self.sql.run(query % literal(json.dumps(options)))
                swept = query % literal(json.dumps(options | {"method": "hierarchy"}))
                for session in sessions:
                    assert self.served(session, swept) == expected, call

    @pytest.mark.parametrize("costs", ["fractions", "zeros", "few values"])
    def test_pgrouting_forms_use_it_unasked(self, costs):
        rng = random.Random(costs)
        rows = street_rows(rng, 60, COSTS[costs])
        load_edges(self.sql, rows)
        vertices = vertices_of(rows)
        edges = "'SELECT id, source, target, cost, reverse_cost FROM edges'"
        for session in map(self.connect, self.devices):
            session.run("SET irregpu.enable_hierarchy = on")

            def is_used(session=session):
                ends = array(rng.sample(vertices, 30))
                session.run(f"SELECT count(*) FROM gpu_dijkstraCost({edges}, {ends}, {ends})")
                return last_method(session) == "hierarchy"

            self.wait_until(is_used, "the calls had repaid a hierarchy")
            methods = set()
            for counts in [(1, 1), (3, 1), (2, 3)] * 5:
                starts, ends = (array(rng.sample(vertices, count)) for count in counts)
                query = f"SELECT * FROM gpu_dijkstra({edges}, {starts}, {ends})"
                assert session.run(query) == self.sql.run(query)
                methods.add(last_method(session))
            assert "hierarchy" in methods

    @pytest.mark.parametrize("id_type", ["int8", "text"])
    @pytest.mark.parametrize("seed", range(3))
    def test_every_answer_is_that_of_its_snapshot(self, seed, id_type):
        rng = random.Random(seed)
        cost = COSTS[("fractions", "few values", "zeros")[seed]]
        rows = street_rows(rng, 70, cost)
        vertices = vertices_of(rows)
        suffix, spell = ("_text", lambda v: f"'{v}'") if id_type == "text" else ("", str)
        for device in self.devices:
            load_edges(self.sql, rows, id_type)
            self.sql.run("ALTER TABLE edges SET (fillfactor = 10); CREATE INDEX ON edges (id)")
            self.sql.run("VACUUM FULL edges")
            new, old = self.connect(device), self.connect(device)
            for session in (new, old):
                session.run("SET irregpu.enable_hierarchy = on")

            def compare(session):
                ends = [spell(vertex) for vertex in rng.sample(vertices, 12)]
                listed = f"ARRAY[{', '.join(ends)}]"
                used = []
                for query in (
                    f"""SELECT * FROM gpu_path{suffix}('edges', {ends[0]}, {ends[1]},
                        options => '{{"reverse": {rng.choice(("true", "false"))}}}')""",
                    f"""SELECT source, target, round(distance::numeric, 8)
                        FROM gpu_distances{suffix}('edges', {listed}, {listed})""",
                ):
                    found = session.run(query)
                    used.append(last_method(session))
                    session.run("SET irregpu.enable_hierarchy = off")
                    assert found == session.run(query), query
                    session.run("SET irregpu.enable_hierarchy = on")
                return used

            first = spell(vertices[0])
            wait = f"""SELECT FROM gpu_path{suffix}('edges', {first}, {first},
                options => '{{"method": "hierarchy"}}')"""
            new.run(wait)
            assert details(new)["order_ms"] > 0
            old.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
            compare(old)
            served = 0
            for step in range(24):
                edge = spell(rng.randrange(len(rows)))
                if step % 6 == 5:
                    ends = (rng.choice(vertices), rng.choice((rng.choice(vertices), -step)))
                    values = ", ".join(map(spell, (-step, *ends)))
                    self.sql.run(f"INSERT INTO edges VALUES ({values}, {cost(rng)}, {cost(rng)})")
                elif step % 6 == 4:
                    self.sql.run(f"UPDATE edges SET cost = -1 WHERE id = {edge}")
                else:
                    some = ", ".join(spell(rng.randrange(len(rows))) for _ in range(3))
                    self.sql.run(f"""UPDATE edges SET cost = cost * {rng.choice((0, 0.5, 30))}
                        WHERE id IN ({some}) AND cost > 0""")
                served += compare(new).count("hierarchy")
                compare(old)
                if step % 6 >= 4:
                    new.run(wait)
                    assert details(new).get("order_ms", 0) == 0, "the order was not kept"
            assert served > 0
            old.run("COMMIT")

    def test_a_route_keeps_to_its_corridor_after_costs_change(self):
        rng = random.Random(5)
        rows = street_rows(rng, 60, lambda rng: rng.uniform(1, 2))
        for device in self.devices:
            load_edges(self.sql, rows)
            self.sql.run("ALTER TABLE edges SET (fillfactor = 10)")
            self.sql.run("VACUUM FULL edges")
            session = self.connect(device)
            session.run("SET irregpu.enable_hierarchy = on")
            source, target = rows[0][1], rows[len(rows) // 2][1]
            route = f"SELECT edge FROM gpu_path('edges', {source}, {target}%s)"
            edges = session.run(route % """, options => '{"method": "hierarchy"}'""")
            assert details(session)["settled"] == len(edges) > 20
            for factor in (1.2, 0.7):
                self.sql.run(f"""UPDATE edges SET cost = cost * {factor},
                    reverse_cost = reverse_cost * {factor} WHERE id = {edges[10][0]}""")
                assert self.served(session, route % "") == self.sql.run(route % "")
                assert "customize_ms" not in details(session)

    def test_a_cursor_scrolls_over_several_parts(self):
        rows = street_rows(random.Random(1), 50, COSTS["fractions"])
        load_edges(self.sql, rows)
        ends = array(vertices_of(rows)[:2200])
        options = """'{"method": "hierarchy", "exclude_edges": [5, 6]}'"""
        for session in map(self.connect, self.devices):
            session.run(f"""BEGIN; DECLARE c SCROLL CURSOR FOR
                SELECT * FROM gpu_distances('edges', {ends}, {ends}, options => {options})""")
            first = session.run("FETCH 50 FROM c")
            last = session.run("FETCH LAST FROM c")
            session.run("MOVE ABSOLUTE 0 IN c")
            assert session.run("FETCH 50 FROM c") == first
            assert session.run("FETCH LAST FROM c") == last
            session.run("COMMIT")

    def test_what_it_cannot_answer_is_searched(self):
        self.sql.run("""CREATE TEMP TABLE debts AS SELECT * FROM
            (VALUES (1, 2, 5.5), (2, 3, -4), (1, 3, 2)) v(source, target, cost)""")
        options = """'{"method": "hierarchy", "negative": "allow"}'"""
        route = self.sql.run(f"SELECT distance FROM gpu_path('debts', 1, 3, options => {options})")
        assert route == [("0",), ("5.5",), ("1.5",)]
        assert self.sql.run("SELECT hierarchy FROM irregpu_resident LIMIT 1") == [(None,)]
