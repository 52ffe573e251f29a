"""Communities against planted ones, a plain reading of modularity, and networkx."""

import json
import math
import random
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from graph_oracle import COSTS, load_edges, random_rows
from harness import DATA, load_csv
from support import details
from watching import WatchedTest

GITHUB = DATA / "graphs/social_github_musae.csv.gz"


def modularity(edges, labels, resolution=1):
    total = math.fsum(weight for *_, weight in edges)
    strengths = defaultdict(float)
    for *ends, weight in edges:
        for end in ends:
            strengths[labels[end]] += weight / (2 * total)
    inside = math.fsum(weight for u, v, weight in edges if labels[u] == labels[v])
    return inside / total - resolution * math.fsum(share**2 for share in strengths.values())


def pieces(edges, labels):
    """For each vertex, the least one that it reaches within its community."""
    neighbours, least = defaultdict(list), {}
    for u, v, weight in edges:
        if weight > 0 and labels[u] == labels[v]:
            neighbours[u].append(v)
            neighbours[v].append(u)
    for start in sorted(labels):
        frontier = [start]
        while frontier:
            if (vertex := frontier.pop()) not in least:
                least[vertex] = start
                frontier += neighbours[vertex]
    return least


def planted(rng, groups, size, inside, outside):
    """Each vertex starts so many edges of each kind. Its group is its remainder."""
    count = groups * size
    return [
        (u, rng.randrange(u % groups, count, groups) if i < inside else rng.randrange(count), 1)
        for u in range(count)
        for i in range(inside + outside)
    ]


def cliques(count, size):
    """A ring of them, with one edge from each to the next."""
    starts = range(0, count * size, size)
    edges = [(*pair, 1) for s in starts for pair in combinations(range(s, s + size), 2)]
    return edges + [(s, (s + size + 1) % (count * size), 1) for s in starts]


class TestCommunities(WatchedTest):
    def load(self, edges, weight="weight"):
        self.sql.run("DROP TABLE IF EXISTS edges")
        self.sql.run(f"CREATE TABLE edges (source int8, target int8, {weight} float8)")
        self.sql.copy_csv("edges", (f"{u},{v},{w}\n" for u, v, w in edges))

    def find(self, edges, resolution=1, more="", table="edges"):
        """Checks all that must hold of any answer, and returns each vertex's community."""
        answers = []
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            rows = self.sql.run(f"SELECT * FROM gpu_communities('{table}', {resolution}{more})")
            answers.append((rows, details(self.sql)["modularity"]))
        assert all(answer == answers[0] for answer in answers)
        rows = [tuple(map(int, row)) for row in rows]
        labels = {vertex: community for vertex, community, _ in rows}
        sizes = Counter(labels.values())
        assert rows == [(v, labels[v], sizes[labels[v]]) for v in sorted(labels)]
        assert labels == pieces(edges, labels)
        assert answers[0][1] == pytest.approx(modularity(edges, labels, resolution), abs=1e-9)
        assert details(self.sql)["communities"] == len(sizes)
        return labels

    @pytest.mark.parametrize("weights", ["fractions", "zeros", "any magnitude"])
    @pytest.mark.parametrize("vertices", [6, 300, 7000])
    def test_any_order_and_direction_of_the_rows(self, vertices, weights):
        rng = random.Random(vertices)
        rows = random_rows(rng, vertices, 3 * vertices, COSTS[weights], with_reverse=False)
        edges = [row[1:] for row in rows if None not in row[1:]]
        resolution = rng.choice((0.5, 1, 3))
        self.load(edges)
        labels = self.find(edges, resolution)
        assert set(labels) == {end for edge in edges for end in edge[:2]}
        self.load((*rng.sample(ends, 2), w) for *ends, w in rng.sample(edges, len(edges)))
        assert self.find(edges, resolution) == labels

    @pytest.mark.parametrize(("groups", "size"), [(4, 32), (20, 50), (12, 400)])
    def test_planted_groups_are_recovered(self, groups, size):
        edges = planted(random.Random(groups), groups, size, 9, 2)
        self.load(edges)
        assert self.find(edges) == {vertex: vertex % groups for vertex in range(groups * size)}

    def test_weights_alone_can_make_the_groups(self):
        edges = [(u, v, 9 if u % 3 == v % 3 else 1) for u, v in combinations(range(30), 2)]
        self.load(edges)
        assert self.find(edges) == {vertex: vertex % 3 for vertex in range(30)}
        alike = [(u, v, 1) for u, v, _ in edges]
        assert set(self.find(alike, more=", weight_column => ''").values()) == {0}
        self.load(edges, "cost")
        assert set(self.find(alike).values()) == {0}
        assert set(self.find(edges, more=", weight_column => 'cost'").values()) == {0, 1, 2}

    def test_the_resolution_sets_their_size(self):
        edges = cliques(40, 5)
        self.load(edges)
        counts = [len(set(self.find(edges, each).values())) for each in (0, 1, 4, 1000)]
        assert counts[0] == 1 < counts[1] < counts[2] == 40 < counts[3] == 200

    def test_a_row_counts_once_whichever_ways_it_is_open(self):
        rows = random_rows(random.Random(1), 200, 900, COSTS["closures"], with_reverse=True)
        load_edges(self.sql, rows)
        edges = [
            (u, v, any(cost is not None and 0 <= cost < math.inf for cost in costs))
            for _, u, v, *costs in rows
            if None not in (u, v)
        ]
        self.find(edges)
        edges = cliques(5, 4)
        self.load(edges)
        self.sql.run("ALTER TABLE edges ADD oneway bool; UPDATE edges SET oneway = source % 3 = 0")
        self.find(edges)

    def test_seeds_and_iterations(self):
        edges = planted(random.Random(1), 1, 500, 3, 0)
        self.load(edges)

        def find(**options):
            return self.find(edges, more=f", options => '{json.dumps(options)}'")

        assert find(seed=1) == find(seed=1) != find(seed=2)
        assert modularity(edges, find(iterations=1)) < modularity(edges, find(iterations=20))
        assert details(self.sql)["iterations"] == 20

    def test_against_networkx(self):
        """Either method may be the luckier on one graph, so the sum is compared."""
        networkx = pytest.importorskip("networkx")
        graphs = [
            networkx.karate_club_graph(),
            networkx.les_miserables_graph(),
            networkx.powerlaw_cluster_graph(1000, 3, 0.5, seed=1),
            networkx.random_geometric_graph(500, 0.08, seed=1),
            networkx.gnm_random_graph(500, 2000, seed=1),
        ]
        lead = 0
        for graph in map(networkx.convert_node_labels_to_integers, graphs):
            edges = list(graph.edges(data="weight", default=1))
            self.load(edges)
            labels = {vertex: vertex for vertex in graph} | self.find(edges)
            ours = networkx.community.modularity(graph, networkx.utils.groups(labels).values())
            assert details(self.sql)["modularity"] == pytest.approx(ours)
            theirs = networkx.community.louvain_communities(graph, seed=1)
            lead += ours - networkx.community.modularity(graph, theirs)
        assert lead > 0

    @pytest.mark.skipif(not GITHUB.exists(), reason="needs IRREGPU_DATA")
    def test_github_is_divided_as_well_as_by_networkit(self):
        """The best of 30 runs of NetworKit's PLM on 16 threads reached 0.4559."""
        load_csv(self.sql, "github", GITHUB)
        edges = [(int(u), int(v), 1) for u, v in self.sql.run("SELECT source, target FROM github")]
        assert modularity(edges, self.find(edges, table="github")) > 0.4559

    def test_text_ids_and_graphs_without_edges(self):
        self.sql.run("""CREATE TABLE friends AS SELECT * FROM (VALUES
            ('b', 'Z', 1), ('å', 'b', 1), ('x', 'x', 1), ('', 'x', 0), ('n', 'b', NULL))
            v(source, target, weight)""")
        query = "SELECT * FROM gpu_communities_text('friends')"
        for device in self.devices:
            self.sql.run(f"BEGIN; SET irregpu.device = {device}")
            assert [row[1] for row in self.sql.run(query)] == ["", "Z", "Z", "n", "x", "Z"]
            self.sql.run("UPDATE friends SET weight = 0")
            assert [row[1] for row in self.sql.run(query)] == ["", "Z", "b", "n", "x", "å"]
            assert details(self.sql)["modularity"] == 0
            self.sql.run("DELETE FROM friends")
            assert self.sql.run(query) == []
            self.sql.run("ROLLBACK")

    def test_it_shares_the_graph_of_routes_and_follows_changes(self):
        edges = cliques(3, 4)
        self.load(edges, "cost")
        self.sql.run("SELECT FROM gpu_sssp('edges', 0)")
        self.sql.run("SELECT FROM gpu_communities('edges')")
        assert self.sql.value("SELECT resident FROM irregpu_last_job()") == "t"
        self.sql.run("DELETE FROM edges WHERE source = 0")
        self.find([edge for edge in edges if edge[0] != 0])

    @pytest.mark.parametrize(
        ("arguments", "sqlstate", "text"),
        [
            ("-1", "22023", "resolution"),
            ("'NaN'", "22023", "resolution"),
            ("NULL", "22004", "resolution"),
            ("""options => '{"iterations": 0}'""", "22023", "iterations"),
            ("""options => '{"negative": "allow"}'""", "22023", "weights"),
            ("1", "22023", "negative weight"),
        ],
    )
    def test_refusals(self, arguments, sqlstate, text):
        self.load([(1, 2, 1), (2, 3, -1)])
        query = f"SELECT * FROM gpu_communities('edges', {arguments})"
        self.assert_fails(sqlstate, text, self.sql.run, query)

    def test_it_shows_progress_and_can_be_cancelled(self):
        self.sql.run("""CREATE TABLE mesh AS SELECT i / 3 AS source,
            abs(hashint4(i) % 100000) AS target FROM generate_series(1, 300000) i""")
        query = """SELECT FROM gpu_communities('mesh', options => '{"iterations": 1000}')"""
        for device in self.devices:
            self.check_cancel(self.connect(device), query, "progress > 0")
