"""Inputs and results of over 1 GB, with and without room. test_engine has those of graphs."""

import threading
from contextlib import contextmanager

import pytest

from support import LONG
from watching import WatchedTest, resident_bytes
from workloads import picture

MB = 1 << 20
FEATURES = ", ".join(f"(n % {2 + i})::float8 AS x{i}" for i in range(28))

VIEWS = {
    "numbers": f"""SELECT {FEATURES}, n % 2 * 10 + 1 AS y
        FROM (SELECT generate_series(1, 5000000) n) numbers""",
    "essays": """SELECT generate_series(1, 11000) AS id,
        repeat(rpad('cat', 100) || rpad('dog', 100), 500) AS body""",
    "notes": "SELECT generate_series(1, 2200) AS id, 'cat dog' AS body",
    "films": f"""SELECT generate_series(1, 220) AS id,
        {picture(64, 64, [(30, 30)])} || repeat(' ', 5000000)::bytea AS image""",
    # Each unknown lies between two fixed cells of a plane.
    "terrain": """SELECT n % 6801 AS x, n / 6801 AS y,
            CASE WHEN n % 6801 % 2 = 0 THEN n % 6801 END AS value
        FROM (SELECT generate_series(0, 6801 * 6801 - 1) n) numbers""",
}

# A statement, and its answer. The first three hold their whole input.
TREES = (
    """SELECT count(*), max(abs(prediction - 6))::int FROM gpu_gbdt_score(
        gpu_gbdt_train('numbers', 'y', rounds => 1, options => '{"eta": 1}'), 'numbers', '')""",
    [("5000000", "5")],
)
TOPICS = ("SELECT tokens FROM gpu_lda_info(gpu_lda_train('essays', 2, 1))", [("11000000",)])
GRID = (
    "SELECT count(*), max(abs(value - x)) < 0.01 FROM gpu_poisson('terrain')",
    [(str(6801**2), "t")],
)
SCAN = (
    f"SELECT count(x) FROM gpu_hough_scan('films', {picture(40, 40, [(20, 20)])})",
    [("220",)],
)
MIXTURES = (
    """SELECT count(*), round(sum(weight)) FROM gpu_lda_transform(
        gpu_lda_train('notes', 16384, 1), 'notes', top => NULL)""",
    [(str(2200 * 16384), "2200")],
)


@pytest.mark.skipif(not LONG, reason="takes minutes and 8 GB; set IRREGPU_LONG")
class TestGigabytes(WatchedTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            for name, query in VIEWS.items():
                sql.run(f"CREATE VIEW {name} AS {query}")

    @contextmanager
    def growth_within(self, allowed):
        engine = self.engine_pid()
        self.empty_pools()
        sizes = [resident_bytes(engine)]
        done = threading.Event()

        def sample():
            while not done.wait(0.005):
                sizes.append(resident_bytes(engine))

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            yield
        finally:
            done.set()
            sampler.join()
        print(f"the engine grew by {(max(sizes) - sizes[0]) // MB} MB", end=", ")
        assert max(sizes) - sizes[0] < allowed

    def test_each_family(self):
        self.sql.run(f"SET irregpu.device = {self.devices[-1]}")
        for statement, rows in (TREES, TOPICS, GRID, SCAN, MIXTURES):
            with self.subtests.test(statement[:70]):
                assert self.sql.run(statement) == rows
                self.assert_idle()

    def test_the_engine_stays_within_its_limit(self):
        self.change_setting("host_memory_limit", "200MB")
        self.change_setting("threads", "4")
        self.sql.run("SET irregpu.device = cpu")
        for statement, _ in (TREES, TOPICS, GRID):
            with self.growth_within(230 * MB):
                self.assert_fails("53200", "irregpu.host_memory_limit", self.sql.run, statement)
        for statement, rows in (SCAN, MIXTURES):
            with self.growth_within(230 * MB):
                assert self.sql.run(statement) == rows
