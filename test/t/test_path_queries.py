"""Paths, matrices, catchments and their options on seeded tables, against the oracle."""

import json
import math
import random
from itertools import pairwise

from graph_oracle import arcs_of, dijkstra, expected_tree, load_edges, random_rows
from support import ServerTest, details, last_method, working_bytes

# Sums of these are exact, so a search from the other end gives the very same distances.
EXACT_COSTS = (
    lambda rng: float(rng.randint(1, 3)),
    lambda rng: rng.randint(1, 400) / 8,
    lambda rng: float(rng.choice((0, 0, 1, 2))),
    lambda rng: rng.choice((1.0, 2.0, 5.0, 7.0, -1.0, None)),
)


def cost_of(arc):
    return arc[2]


def street_rows(rng, vertices, cost, with_reverse):
    """Edges join near numbers only, so a short route explores little of the graph."""
    return [
        (
            number,
            number // 2,
            number // 2 + rng.randint(1, 6),
            *(cost(rng) for _ in range(1 + with_reverse)),
        )
        for number in range(2 * vertices)
    ]


def as_text(value):
    """Ids whose byte order is not their numeric order, with multi-byte and long ones among them."""
    return value if value is None else f"{'ñode' if value % 3 else 'a long shared prefix '}{value}"


class Trial:
    """One table and one choice of options, with the arcs that they leave."""

    def __init__(self, seed, rows, text):
        self.rng = rng = random.Random(seed)
        self.text = text
        self.rows = [(*map(as_text, row[:3]), *row[3:]) for row in rows] if text else rows
        self.directed = rng.random() < 0.7
        self.options = {"negative": "skip", "method": "mask" if seed % 5 == 0 else "auto"}
        ids = [row[0] for row in self.rows if row[0] is not None]
        if rng.random() < 0.3:
            self.options["exclude_edges"] = rng.sample(ids, len(ids) // 5)
        if rng.random() < 0.3:
            self.options["max_cost"] = rng.choice((0, 2, 30))
        self.options["reverse"] = rng.random() < 0.3
        closed = set(self.options.get("exclude_edges", ()))
        self.arcs = [
            (head, tail, cost, edge) if self.options["reverse"] else (tail, head, cost, edge)
            for tail, head, cost, edge in arcs_of(self.rows, self.directed)
            if edge not in closed and cost <= self.options.get("max_cost", math.inf)
        ]
        ends = [row[1:3] for row in self.rows if None not in row[1:3]]
        self.vertices = list(dict.fromkeys(end for pair in ends for end in pair))
        self.unknown = "nowhere" if text else 123456789012345

    def near(self, count):
        start = self.rng.randrange(len(self.vertices))
        return self.rng.choices(self.vertices[start : start + 30], k=count)

    def call(self, function, *arguments):
        def spell(value):
            if isinstance(value, list):
                return f"ARRAY[{', '.join(map(spell, value))}]::{'text' if self.text else 'int8'}[]"
            return f"'{value}'"

        listed = "".join(f", {spell(argument)}" for argument in arguments)
        named = f"directed => {self.directed}, options => '{json.dumps(self.options)}'"
        return f"{function}{'_text' if self.text else ''}('edges'{listed}, {named})"


class TestPathQueries(ServerTest):
    def rows(self, call):
        """The rows, which must be the same on every device."""
        results = []
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            rows = self.sql.run(f"SELECT to_json(result) FROM {call} result")
            results.append([tuple(json.loads(row).values()) for (row,) in rows])
        assert all(result == results[0] for result in results), f"devices differ: {call}"
        return results[0]

    def check(self, call, expected):
        assert self.rows(call) == expected, call

    def check_path(self, trial):
        source, target = trial.near(2)
        tree = {row[0]: row for row in expected_tree(trial.arcs, [source], cost_of)}
        steps = [tree[target]] if target in tree else []
        while steps and steps[0][2] is not None:
            steps.insert(0, tree[steps[0][2]])
        path = self.rows(trial.call("gpu_path", source, target))
        following = [*steps[1:], (None, steps[-1][1], None, None)] if steps else []
        expected = [
            (seq, here[0], there[3], there[1] - here[1], here[1])
            for seq, (here, there) in enumerate(zip(steps, following, strict=True), 1)
        ]
        assert [(*row[:3], *row[4:]) for row in path] == expected
        ends = {row[0]: row[1:3] for row in trial.rows}
        for (_, vertex, edge, forward, _, _), onward in pairwise(path):
            travel = (onward[1], vertex) if trial.options["reverse"] else (vertex, onward[1])
            if edge is not None:
                assert ends[edge] == (travel if forward else travel[::-1])

    def check_distances(self, trial):
        rng = trial.rng
        sources = [*trial.near(rng.choice((1, 2, 6))), trial.unknown]
        targets = [trial.unknown, *trial.near(rng.choice((0, 1, 2, 6)))]
        d = {source: dijkstra(trial.arcs, cost_of, [source]) for source in sources[:-1]}
        expected = [(s, t, d[s][t]) for s in sorted(d) for t in sorted(set(targets)) if t in d[s]]
        self.check(trial.call("gpu_distances", sources, targets), expected)

        pairs = [(rng.choice(sources), rng.choice(targets)) for _ in range(12)]
        call = trial.call("gpu_pair_distances", *map(list, zip(*pairs, strict=True)))
        self.check(call, [(s, t, d.get(s, {}).get(t)) for s, t in pairs])

    def check_trees(self, trial):
        sources = trial.near(3) + trial.near(2)
        limit = trial.rng.choice((0, 3, 40, math.inf))
        trees = [
            (s, *row)
            for s in sorted(set(sources))
            for row in expected_tree(trial.arcs, [s], cost_of, limit)
        ]
        self.check(trial.call("gpu_within", [*sources, trial.unknown], limit), trees)

        forest = expected_tree(trial.arcs, set(sources), cost_of, limit)
        roots = {vertex: vertex if parent is None else parent for vertex, _, parent, _ in forest}
        while (higher := {vertex: roots[root] for vertex, root in roots.items()}) != roots:
            roots = higher
        call = trial.call("gpu_nearest", sources)[:-1] + f", max_distance => '{limit}')"
        self.check(call, [(roots[row[0]], *row) for row in forest])

    def check_all_pairs(self, trial):
        vertices = sorted(trial.vertices)
        expected = [
            (s, *pair)
            for s in vertices
            for pair in sorted(dijkstra(trial.arcs, cost_of, [s]).items())
        ]
        assert self.rows(trial.call("gpu_apsp")) == expected, trial.call("gpu_apsp")

    def trial(self, seed, rows):
        trial = Trial(seed, rows, text=seed % 3 == 0)
        load_edges(self.sql, trial.rows, "text" if trial.text else "int8")
        return trial

    def test_small_graphs(self):
        for seed in range(150):
            rng = random.Random(seed)
            vertices = 2 + seed % 50
            rows = random_rows(
                rng, vertices, vertices * (1 + seed % 4), EXACT_COSTS[seed % 4], seed % 7 < 3
            )
            trial = self.trial(seed, rows)
            with self.subtests.test(seed=seed):
                for check in (
                    self.check_path,
                    self.check_distances,
                    self.check_trees,
                    self.check_all_pairs,
                ):
                    check(trial)

    def test_short_queries_in_large_graphs(self):
        for seed in range(1, 15):
            rows = street_rows(random.Random(seed), 9000, EXACT_COSTS[seed % 4], seed % 7 < 4)
            trial = self.trial(seed, rows)
            with self.subtests.test(seed=seed):
                for check in (
                    self.check_path,
                    self.check_path,
                    self.check_distances,
                    self.check_trees,
                ):
                    check(trial)

    def test_dense_graphs_use_floyd_warshall(self):
        for seed in range(1, 5):
            rng = random.Random(seed)
            trial = self.trial(
                seed, random_rows(rng, 130 + 45 * seed, 6000, EXACT_COSTS[seed % 4], False)
            )
            self.check_all_pairs(trial)
            assert last_method(self.sql) == "floyd_warshall"

    def test_hops_in_dense_graphs_go_by_levels(self):
        methods = set()
        for seed in range(1, 25):
            rng = random.Random(seed)
            reach = rng.choice((12, 300))  # the shorter makes the graph too deep
            ends = [(i // 30, i // 30 + rng.randint(-reach, reach)) for i in range(9000)]
            trial = self.trial(
                seed, [(i, *pair, rng.randint(1, 40)) for i, pair in enumerate(ends)]
            )
            source, limit = trial.vertices[0], rng.choice((1, 2, 16, 17, 1000))
            call = trial.call("gpu_bfs", source)[:-1] + f", max_depth => {limit})"
            self.check(call, expected_tree(trial.arcs, [source], lambda _: 1, limit))
            methods.add(last_method(self.sql))
        assert {"levels", "window"} <= methods

    def test_inexact_costs_agree_between_devices_and_within_rounding(self):
        rng = random.Random(1)
        rows = [(i, rng.randrange(200), rng.randrange(200), rng.random()) for i in range(3000)]
        load_edges(self.sql, rows)
        d = {s: dijkstra(list(arcs_of(rows, True)), cost_of, [s]) for s in range(200)}
        for call in ("gpu_apsp('edges')", "gpu_distances('edges', '{1,2,3,4,5}', '{7,8}')"):
            for source, target, distance in self.rows(call):
                assert math.isclose(distance, d[source][target], rel_tol=1e-14)

    def test_negative_costs(self):
        for seed in range(20):
            rng = random.Random(seed)
            height = [rng.randrange(30) for _ in range(25)]
            plain = [
                (u, rng.randrange(25), float(rng.randint(0, 6)), u + 25 * k)
                for u in range(25)
                for k in range(3)
            ]
            load_edges(
                self.sql, [(edge, u, v, cost + height[v] - height[u]) for u, v, cost, edge in plain]
            )
            expected = [
                (s, t, d + height[t] - height[s])
                for s in range(25)
                for t, d in sorted(dijkstra(plain, cost_of, [s]).items())
            ]
            allow = """options => '{"negative": "allow"}'"""
            self.check(f"gpu_apsp('edges', {allow})", expected)
            to_one = [row for row in expected if row[0] < 3 and row[1] == 9]
            self.check(f"gpu_distances('edges', '{{0,1,2}}', '{{9}}', {allow})", to_one)
            for source, _, distance in to_one:
                path = self.rows(f"gpu_path('edges', {source}, 9, {allow})")
                assert (sum(step[4] for step in path), path[-1][5]) == (distance, distance)

    def test_work_follows_the_question(self):
        self.sql.run("""CREATE TABLE square AS SELECT u, u + step AS v
            FROM generate_series(0, 999999) u, unnest('{1, 1000}'::int[]) step""")

        def detail(call, name):
            self.sql.run(f"SELECT * FROM {call}")
            return details(self.sql)[name]

        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            assert detail("gpu_path('square', 0, 150150)", "relaxed_arcs") < 400000
            self.sql.run("SELECT * FROM gpu_path('square', 0, 5005)")
            peak = working_bytes(self.sql)
            kept = self.sql.value(
                f"SELECT max(bytes) FROM irregpu_resident WHERE device = '{device}'"
            )
            assert peak - int(kept) < 500000
            assert detail("gpu_distances('square', '{0,1,2,3}', '{5005}')", "searches") == 1
            assert detail("gpu_apsp('square') LIMIT 5", "searches") < 100

    def test_sources_on_islands_search_only_their_own(self):
        """Islands of four vertices. Vertex 40 also leads to a mainland, too large to scout."""
        for name, vertices in (("few", 400), ("many", 64000)):
            self.sql.run(f"""CREATE TABLE {name} AS
                SELECT v AS id, v AS source, v + 1 AS target, v % 7 * 0.1::float8 AS cost
                FROM generate_series(0, {vertices} - 1) v WHERE v % 4 < 3
                UNION ALL SELECT -v, 40, {vertices} + v, 1
                FROM generate_series(1, {vertices} / 10) v""")
        sources = "ARRAY(SELECT generate_series(0, 300))"
        mask = """options => '{"method": "mask"}'"""
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            for call, rows in (
                ("gpu_apsp('few'", "ALL"),
                ("gpu_apsp('few', false", "ALL"),
                ("gpu_apsp('many'", 6800),
                (f"gpu_within('few', {sources}, 'Infinity'", "ALL"),
            ):
                expected = self.sql.run(f"SELECT * FROM {call}, {mask}) LIMIT {rows}")
                assert self.sql.run(f"SELECT * FROM {call}) LIMIT {rows}") == expected, call
            scouted = ["gpu_apsp('many') LIMIT 20", "gpu_johnson('TABLE many') LIMIT 20"]
            if device == "cpu":
                scouted.append("gpu_within('many', '{0, 4, 8}', 'Infinity')")
            for call in scouted:
                self.sql.run(f"SELECT * FROM {call}")
                assert last_method(self.sql) == "scout", call

    def test_cursor_goes_back_through_a_result_of_many_parts(self):
        self.sql.run(
            "CREATE TABLE ring AS SELECT u, (u + 1) % 3000 AS v FROM generate_series(0, 2999) u"
        )
        for device in self.devices:
            session = self.connect(device)
            session.run("BEGIN")
            session.run("DECLARE pairs SCROLL CURSOR FOR SELECT * FROM gpu_apsp('ring')")
            for row in (8999999, 8999000, 4500123, 7):
                source, target = divmod(row, 3000)
                expected = tuple(map(str, (source, target, (target - source) % 3000)))
                assert session.run(f"FETCH ABSOLUTE {row + 1} IN pairs") == [expected]
