"""Components against flood fills and pgRouting, and beside the routes that share their graph."""

import random
from collections import Counter, defaultdict

import pytest

from graph_oracle import COSTS, arcs_of, load_edges, random_rows
from harness import DATA, install_pgrouting, literal, load_csv
from support import ServerTest

HELSINKI = DATA / "graphs/helsinki_ways.csv.gz"
PGROUTING_NAMES = {False: "connectedComponents", True: "strongComponents"}


def flood(neighbours, start, allowed):
    found, frontier = {start}, {start}
    while frontier:
        frontier = {n for v in frontier for n in neighbours[v] if n in allowed} - found
        found |= frontier
    return found


def components_of(pairs, strong):
    """A vertex's component is what it reaches, and what reaches it within that."""
    forward, backward = defaultdict(set), defaultdict(set)
    for tail, head in pairs if strong else pairs + [pair[::-1] for pair in pairs]:
        forward[tail].add(head)
        backward[head].add(tail)
    unnamed, names = {*forward, *backward}, {}
    for least in sorted(unnamed):
        if least in unnamed:
            members = flood(backward, least, flood(forward, least, unnamed))
            unnamed -= members
            names |= dict.fromkeys(members, least)
    return names


def expected_rows(pairs, strong=False):
    names = components_of(pairs, strong)
    sizes = Counter(names.values())
    return [
        (str(vertex), str(names[vertex]), str(sizes[names[vertex]])) for vertex in sorted(names)
    ]


def signed_rows(seed):
    """As pgRouting takes them: without NULLs, and with -1 for a closed direction."""
    rng = random.Random(seed)
    ids = rng.sample(range(-1000, 1000), 3 + 10 * seed)
    costs = (-1, -1, -1, 0, 2.5)
    count = round(len(ids) * (0.7, 1.5, 3)[seed % 3])
    return [(i, *rng.choices(ids, k=2), *rng.choices(costs, k=2)) for i in range(count)]


class TestComponents(ServerTest):
    def check(self, call, expected):
        for device in self.devices:
            assert self.connect(device).run(f"SELECT * FROM {call}") == expected, device

    @pytest.mark.parametrize("strong", [False, True])
    @pytest.mark.parametrize("seed", range(12))
    def test_random_tables(self, seed, strong):
        """From scattered pairs to one large component, with loops, NULLs and closed edges."""
        rng = random.Random(seed)
        vertices = (5, 300, 1500 if strong else 30_000)[seed % 3]
        count = round(vertices * (0.3, 0.6, 1, 4)[seed % 4])
        rows = random_rows(rng, vertices, count, COSTS["closures"], with_reverse=True)
        load_edges(self.sql, rows)
        pairs = [arc[:2] for arc in arcs_of(rows, directed=True)]
        # A closed edge joins nothing, but its ends are still vertices.
        pairs += [(end, end) for row in rows if None not in row[1:3] for end in row[1:3]]
        self.check(f"gpu_components('edges', {strong})", expected_rows(pairs, strong))

    @pytest.mark.parametrize("order", ["i", "-i", "hashint8(i)"])
    def test_a_long_path_is_one_component(self, order):
        self.sql.run(f"""CREATE TEMP TABLE path AS
            SELECT lag(n) OVER (ORDER BY {order}) AS source, n AS target
            FROM generate_series(1::bigint, 300000) i, LATERAL (SELECT i + 6 AS n) id""")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            query = "SELECT component, size, count(*) FROM gpu_components('path') GROUP BY 1, 2"
            assert self.sql.run(query) == [("7", "300000", "300000")]

    def test_one_arc_turns_a_chain_of_components_into_one(self):
        self.sql.run("""CREATE TEMP TABLE chain AS
            SELECT lag(i) OVER (ORDER BY hashint4(i), i) AS source, i AS target
            FROM generate_series(1, 100000) i""")
        query = (
            "SELECT size, count(DISTINCT component) FROM gpu_components('chain', true) GROUP BY 1"
        )
        for expected in (("1", "100000"), ("100000", "1")):
            for device in self.devices:
                self.sql.run(f"SET irregpu.device = {device}")
                assert self.sql.run(query) == [expected]
            self.sql.run("""UPDATE chain SET source = (
                    SELECT target FROM chain ORDER BY hashint4(target) DESC, target DESC LIMIT 1)
                WHERE source IS NULL""")

    def test_strong_components_follow_a_one_way_column(self):
        self.sql.run("""CREATE TABLE lanes AS SELECT * FROM (VALUES
            (1, 2, 'no'), (2, 3, 'yes'), (3, 4, 'yes'), (3, 4, '-1')) v(source, target, oneway)""")
        pairs = [(1, 2), (2, 1), (2, 3), (3, 4), (4, 3)]
        self.check("gpu_components('lanes', strong => true)", expected_rows(pairs, strong=True))

    def test_text_ids_are_ordered_by_their_bytes(self):
        self.sql.run("""CREATE TABLE flights AS SELECT * FROM (VALUES
            ('oslo', 'Zurich'), ('åre', 'oslo'), ('oslo', 'åre'), ('b', ''), ('x', 'x'))
            v(source, target)""")
        pairs = self.sql.run("TABLE flights")
        for strong in (False, True):
            self.check(f"gpu_components_text('flights', {strong})", expected_rows(pairs, strong))

    def test_no_edges_give_no_rows(self):
        self.sql.run("CREATE TABLE nothing (id int, source int, target int, cost real)")
        for strong, name in PGROUTING_NAMES.items():
            self.check(f"gpu_components('nothing', {strong})", [])
            self.check(f"gpu_{name}('TABLE nothing')", [])
            self.check(f"gpu_{name}('SELECT 1 AS id, 1 AS source, 2 AS target, -1 AS cost')", [])
            self.check(f"gpu_{name}(NULL)", [])

    @pytest.mark.parametrize(
        "calls",
        [
            ("gpu_sssp('roads', 1)", "gpu_components('roads')"),
            ("gpu_sssp('roads', 1)", "gpu_components('roads', true)"),
            ("gpu_dijkstra('TABLE roads', 1, 3)", "gpu_connectedComponents('TABLE roads')"),
        ],
    )
    def test_it_shares_the_graph_of_routes(self, calls):
        self.sql.run("""CREATE TABLE IF NOT EXISTS roads AS SELECT i AS id, i AS source,
            i + 2 AS target, 1.5 AS cost, i % 2 = 0 AS oneway FROM generate_series(1, 50) i""")
        for device in self.devices:
            session = self.connect(device)
            for first, second in (calls, calls[::-1]):
                session.run("SELECT irregpu_evict()")
                session.run(f"SELECT FROM {first}")
                session.run(f"SELECT FROM {second}")
                assert session.value("SELECT resident FROM irregpu_last_job()") == "t"
                assert session.run("SELECT kind, hits FROM irregpu_resident") == [("graph", "1")]

    def test_the_rows_of_pgroutings_form(self):
        """A vertex whose edges are all closed has no row."""
        for seed in range(12):
            rows = signed_rows(seed)
            load_edges(self.sql, rows)
            pairs = [arc[:2] for arc in arcs_of(rows, directed=True)]
            for strong, name in PGROUTING_NAMES.items():
                members = sorted(pair[::-1] for pair in components_of(pairs, strong).items())
                expected = [tuple(map(str, (i + 1, *pair))) for i, pair in enumerate(members)]
                self.check(f"gpu_{name}('TABLE edges')", expected)

    @pytest.mark.parametrize(
        ("sqlstate", "text", "columns"),
        [
            ("22004", 'column "cost"', "1 AS id, NULL::real AS cost"),
            ("22023", "NaN", "1 AS id, 'NaN'::real AS cost"),
            ("42703", "id", "1 AS cost"),
        ],
    )
    def test_pgroutings_form_refuses_bad_edges(self, sqlstate, text, columns):
        edges = literal(f"SELECT 1 AS source, 2 AS target, {columns}")
        for name in PGROUTING_NAMES.values():
            self.assert_fails(sqlstate, text, self.sql.run, f"SELECT gpu_{name}({edges})")

    def test_against_pgrouting(self):
        if not install_pgrouting(self.cluster):
            pytest.skip("pgRouting is not installed")
        for seed in range(12):
            load_edges(self.sql, signed_rows(seed))
            columns = "id, source, target, cost" if seed % 4 == 3 else "*"
            for name in PGROUTING_NAMES.values():
                call = f"{name}('SELECT {columns} FROM edges')"
                self.check(f"gpu_{call}", self.sql.run(f"SELECT * FROM pgr_{call}"))

    @pytest.mark.skipif(not HELSINKI.exists(), reason="IRREGPU_DATA names no folder with graphs/")
    def test_the_islands_of_helsinki(self):
        load_csv(self.sql, "ways", HELSINKI)
        edges = "'SELECT gid AS id, source, target, cost, reverse_cost FROM ways'"
        for strong, count in ((False, "9"), (True, "55")):
            for call in (f"components('ways', {strong})", f"{PGROUTING_NAMES[strong]}({edges})"):
                self.check(f"(SELECT count(DISTINCT component) FROM gpu_{call}) found", [(count,)])
