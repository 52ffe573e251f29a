"""Real graphs with published answers. They are other people's data, so they may be absent."""

import csv
import gzip
import math

import pytest

from harness import DATA
from support import ServerTest

GRAPHS = DATA / "graphs"
UNREACHABLE = ("Infinity", "9223372036854775807")

# The file, the source, and the count, maximum and sum of the distances.
KNOWN = (
    ("road_dimacs_ny", 1, 264346, 1440081, 186686642878),
    ("road_osm_helsinki", 1372477605, 5986, 2045.939, 5002111.06),
    ("social_github_musae", 0, 37700, 8, 137074),
)


@pytest.mark.skipif(not GRAPHS.is_dir(), reason="IRREGPU_DATA names no folder with graphs/")
class TestKnownAnswers(ServerTest):
    def load(self, path):
        with gzip.open(path, "rt") as lines:
            names = next(lines).strip().split(",")
            columns = ", ".join(
                f"{name} {'float8' if 'cost' in name else 'int8'}" for name in names
            )
            self.sql.run("DROP TABLE IF EXISTS edges")
            self.sql.run(f"CREATE TABLE edges ({columns})")
            self.sql.copy_csv("edges", lines)

    def results(self, query):
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            for method in ("auto", "mask"):
                yield self.sql.run(query.format(f"""options => '{{"method": "{method}"}}'"""))

    def test_roads_and_a_social_network(self):
        for name, source, *answers in KNOWN:
            self.load(GRAPHS / f"{name}.csv.gz")
            call = f"gpu_sssp('edges', {source}, {{}}) tree"
            digest = "sum(hashtext(tree::text))"
            rows = list(
                self.results(f"SELECT count(*), max(distance), sum(distance), {digest} FROM {call}")
            )
            assert rows == rows[:1] * len(rows), name
            for found, answer in zip(rows[0][0], answers, strict=False):
                assert float(found) == pytest.approx(answer, abs=0.005), name

    def test_hops_in_the_social_network(self):
        self.load(GRAPHS / "social_github_musae.csv.gz")
        for rows in self.results(
            "SELECT count(*), max(depth), sum(depth) FROM gpu_bfs('edges', 0, {})"
        ):
            assert rows == [("37700", "8", "137074")]

    def test_ldbc_graphalytics(self):
        outputs = [
            p for kind in ("bfs", "sssp") for p in GRAPHS.glob(f"ldbc/*.expected_{kind}.csv.gz")
        ]
        assert len(outputs) == 8
        for path in outputs:
            name, kind = path.name.removesuffix(".csv.gz").split(".expected_")
            self.load(path.with_name(f"{name}.csv.gz"))
            with gzip.open(path, "rt") as lines:
                expected = {
                    v: float(d) for v, d in list(csv.reader(lines))[1:] if d not in UNREACHABLE
                }
            source = 2 if name == "example_undir" else 1
            for rows in self.results(f"SELECT * FROM gpu_{kind}('edges', {source}, {{}})"):
                assert {row[0] for row in rows} == set(expected), path.name
                for vertex, distance, *_ in rows:
                    close = math.isclose(float(distance), expected[vertex], rel_tol=1e-12)
                    assert close, f"{path.name}: vertex {vertex} at {distance}"
