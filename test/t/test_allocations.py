"""Refuses each of the engine's requests for memory in turn; see test/fragile.

With IRREGPU_LONG=1 no call is left out, and each is also tried with all later requests refused.
"""

import ctypes
import json
import mmap
import re
import shutil

import pytest

from harness import ROOT, SqlError, pg_config
from support import LONG, details
from watching import WatchedTest
from workloads import (
    CALLS,
    HASTY,
    IMAGE,
    PLACES,
    TEMPLATE,
    UPRIGHT,
    Call,
    answer,
    create_tables,
    digest,
)

FOR_GOOD = 1 << 62

# Some only repeat another's job, or one step of it for each vertex or each member of an ensemble.
REPEATS = (
    r"(?!gpu_path).*_text"
    r"|gpu_(apsp|dijkstra.*cost.*|drivingdistance|johnson|floydwarshall|lda|gbdt_tune)"
)
USUAL_CALLS = {name: c for name, c in CALLS.items() if LONG or not re.fullmatch(REPEATS, name)}

# Progressive, of 8 by 8 grey pixels: a table of steps, the frame, one code, and one scan.
JPEG = f"""ffd8 ffdb004300{"01" * 64} ffc2000b080008000801011100 ffc400140001{"00" * 16}
    ffda0008010100000000 7f ffd9"""

MORE_TABLES = {
    "triangle": "SELECT u, (u + 1) % 3 AS v FROM generate_series(0, 2) u",
    "rings": "SELECT u, u / 3 * 3 + (u + 1) % 3 AS v FROM generate_series(0, 5) u",
    "clique": """SELECT u, v, 1 + (hashint4(u * 200 + v) & 63) AS cost
        FROM generate_series(0, 127) u, generate_series(0, 127) v WHERE (u + v) % 8 = 1""",
    "baskets": """SELECT n AS id, ARRAY[n % 7, 10 + n % 3] AS items, ARRAY[1, n % 5] AS amounts,
        n % 3 AS grade, n % 10 AS shopper, n % 4 = 0 AS paid FROM generate_series(1, 100) n""",
    "plates": """SELECT *, 'plate ' || x / 11 AS plate, 10 ^ (x * y % 5) AS k
        FROM cells WHERE x < 33""",
    "stations": "SELECT 40 * n AS lon, 20 * n AS lat, n % 2 AS z FROM generate_series(0, 4) n",
    "maze": """SELECT x, y, CASE WHEN x < 2 AND y < 2 OR x + y = 28 THEN x * y END AS value
        FROM generate_series(0, 14) x, generate_series(0, 14) y
        WHERE y % 3 < 2 OR y = 14 OR abs(x - y / 3 % 2 * 14) < 2""",
    "word_counts": """SELECT n / 5 AS id, 'w' || n % 23 AS word, 1 + n % 3 AS count
        FROM generate_series(1, 200) n""",
    "files": f"SELECT gpu_hough_draw({IMAGE}, NULL) AS png, decode('{JPEG}', 'hex') AS jpeg",
}


def variant(function, arguments, **options):
    return Call(
        "", (), f"SELECT * FROM {function}({arguments}, options => '{json.dumps(options)}')"
    )


def trees(arguments, **options):
    return variant("gpu_gbdt_train", f"{arguments}, rounds => 1", max_depth=2, **options)


def grid(arguments="", **options):
    call = variant("gpu_poisson", f"'plates'{arguments}", **options)
    return call._replace(query=call.query.replace("*", "round(sum(value)::numeric, 2)"))


MANY = "ARRAY(SELECT generate_series(0, 40))::bigint[]"
SPARSE = "'baskets', 'grade', index_column => 'items', value_column => 'amounts'"

# What the usual calls do not reach.
VARIANTS = {
    "the mask method": variant("gpu_sssp", "'streets', 0", method="mask", exclude_edges=[1]),
    "all pairs": variant("gpu_apsp", "'triangle'"),
    "a long list": variant("gpu_distances", "'triangle', array_fill(1, '{20000}'), '{2}'"),
    "a corridor": variant("gpu_path", "'clique', 0, 9", method="hierarchy", reverse=True),
    "labels": variant(
        "gpu_distances", f"'clique', {MANY}, {MANY}", method="hierarchy", max_cost=60
    ),
    "labels of places": variant(
        "gpu_route_matrix", f"'lanes', {PLACES}, {PLACES}, 'turns'", method="hierarchy"
    ),
    "sweeps": variant("gpu_within", "'clique', '{1, 2}', 30", method="hierarchy"),
    "levels": variant("gpu_bfs", "'clique', 0"),
    "Floyd-Warshall": Call("", (), "SELECT sum(distance) FROM gpu_apsp('clique')"),
    "weighted ranks": variant("gpu_pagerank", "'clique', weight_column => 'cost'"),
    "a forest in two stages": variant("gpu_spanning_forest", "'clique'"),
    "strong components": variant("gpu_components", "'rings', true"),
    "one-way betweenness": variant("gpu_betweenness", "'rings'"),
    "exact trees": trees("'houses', 'price'", tree_method="exact", subsample=0.8),
    "quantiles": trees("'houses', 'price'", objective="reg:quantileerror", colsample_bynode=0.7),
    "a small ensemble": variant(
        "gpu_gbdt_train", "'houses', 'price', validation => 'houses'", **HASTY
    ),
    "tuning one member": variant(
        "gpu_gbdt_tune", "'houses', 'price', trials => 1", time_column="id", **HASTY
    ),
    "sparse classes": trees(SPARSE, objective="multi:softprob", tree_method="hist"),
    "ranking": trees(f"{SPARSE}, group_column => 'shopper'"),
    "an AUC": trees("'baskets', 'paid'", eval_metric="auc"),
    "word counts": variant("gpu_lda_train", "'word_counts', 3, 20", chunk_tokens=200, min_df=2),
    "phrases and stems": variant(
        "gpu_lda_train", "'posts', 3, 2", config="english", phrases=True, seed_words=[["w1x1"]]
    ),
    "classic votes": variant("gpu_hough", f"{IMAGE}, {TEMPLATE}, {UPRIGHT}", method="classic"),
    "fast votes": variant("gpu_hough", f"{IMAGE}, {TEMPLATE}, {UPRIGHT}", method="fast"),
    "Jacobi": grid(method="jacobi"),
    "tiles": grid(method="hierarchical", tile=8),
    "biharmonic": grid(fill="biharmonic"),
    "harmonic voids": variant("gpu_fill_voids", "'{NULL,1,NULL,3}'", fill="harmonic"),
    "a plate with thin walls": variant("gpu_poisson", "'maze'", fill="biharmonic", absent="wall"),
    "a wide band": variant("gpu_fill_voids", "'{0,NULL,100000000}'"),
    "a flimsy plate": variant(
        "gpu_poisson", "'maze'", fill="biharmonic", absent="wall", dx=1000, dy=1
    ),
    "a polar surface": variant("gpu_surface", "'stations', 20"),
    "many grids": grid(", grid_column => 'plate', conductivity_column => 'k'", absent="wall"),
    "a JPEG": Call("", (), "SELECT gpu_hough_draw(jpeg, NULL) FROM files"),
    "a PNG": variant("gpu_hough_lines", "(SELECT png FROM files), 0.1"),
}
if LONG:
    VARIANTS["a number of topics"] = variant("gpu_lda_train", "'word_counts', NULL, 1")


class Plan(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in ("first", "last", "requests", "held"))


class TestAllocations(WatchedTest):
    # A build in the background would take some of the refusals that are meant for a call.
    settings = {"irregpu.threads": 3, "irregpu.enable_hierarchy": "off"}  # noqa: RUF012

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def fragile_engine(cls, cluster):
        path = cluster.data / "fragile.plan"
        path.write_bytes(bytes(ctypes.sizeof(Plan)))
        path.chmod(0o666)
        with path.open("r+b") as file:
            cls.plan = Plan.from_buffer(mmap.mmap(file.fileno(), 0))
        with cluster.connect() as sql:
            create_tables(sql)
            for name, query in MORE_TABLES.items():
                sql.run(f"CREATE TABLE {name} AS {query}")
        installed = cluster.staged(pg_config("--pkglibdir")) / "irregpu-engine"
        installed.unlink()
        shutil.copy(ROOT / "build/fragile/irregpu-engine", installed)

    @pytest.fixture(autouse=True)
    def without_engine(self, server):
        self.stop_engine()

    def refuse_in_turn(self, session, call, expected, reset, for_good=False):
        """Returns how many requests there were. A call may do without one, but never be wrong."""
        number = errors = 0
        while True:
            number += 1
            reset()
            self.plan.requests, self.plan.first = 0, number
            self.plan.last = FOR_GOOD if for_good else number
            try:
                assert answer(session, call) == expected, f"request {number}"
            except SqlError as error:
                assert error.sqlstate[:2] == "53", f"request {number}: {error}"
                errors += 1
            finally:
                self.plan.last = 0
            if self.plan.requests < number:
                assert errors > 0
                return number - 1

    def assert_nothing_is_held(self):
        self.empty_pools()
        self.wait_until(lambda: self.plan.held == 0, "all was given back")

    def check_call(self, session, call):
        expected = answer(session, call)

        def check_and_drop_what_is_resident():
            for row in session.run(f"SELECT ({digest(call)}) FROM irregpu_resident"):
                assert row == (expected,)
                session.run("SELECT irregpu_evict()")

        for for_good in (False, True)[: 1 + LONG]:
            count = self.refuse_in_turn(
                session, call, expected, check_and_drop_what_is_resident, for_good
            )
        self.assert_nothing_is_held()
        return count

    @pytest.mark.parametrize("device", ["cpu", "gpu"])
    def test_every_call(self, device):
        if device not in self.devices:
            pytest.skip("there is no GPU")
        session = self.connect(device)
        engine = self.engine_pid()
        total = 0
        for name, call in (USUAL_CALLS | VARIANTS).items():
            with self.subtests.test(name):
                total += self.check_call(session, call)
        assert self.engine_pid() == engine
        print(f"\n{device}: refused each of {total} requests")

    @pytest.mark.parametrize("change", ["cost = 2", "target = 'new'"])
    def test_deriving_a_graph(self, change):
        """A job that cannot derive its graph reads it whole, so only lasting refusals fail it."""
        self.sql.run("""DROP TABLE IF EXISTS lanes; CREATE TABLE lanes WITH (fillfactor = 10) AS
            SELECT n::text AS source, (n + 1)::text AS target, nullif(n % 50, 49) AS cost,
                n % 2 = 0 AS oneway, repeat('.', 400) AS pad FROM generate_series(0, 299) n""")
        call = variant("gpu_sssp_text", "'lanes', '0'")
        for device in self.devices:
            session = self.connect(device)

            def change_a_resident_graph(session=session):
                session.run("ROLLBACK")
                session.run("SELECT irregpu_evict()")
                answer(session, call)
                session.run(f"BEGIN; UPDATE lanes SET {change} WHERE source = '7'")

            change_a_resident_graph()
            expected = answer(session, call)
            assert "rows_kept" in details(session)
            self.refuse_in_turn(session, call, expected, change_a_resident_graph, for_good=True)
            session.run("ROLLBACK")
            self.assert_nothing_is_held()

    def test_the_first_call_of_an_engine(self):
        """It makes the threads and the buffers that later calls find waiting."""
        session = self.connect("cpu")
        call = CALLS["gpu_bfs"]
        expected = answer(session, call)
        for for_good in (False, True):
            self.refuse_in_turn(session, call, expected, self.stop_engine, for_good)

    def test_parallel_readers_of_values_too_long_for_a_buffer(self):
        self.sql.run("CREATE TABLE long (id integer, image bytea, note char(1900) DEFAULT '')")
        self.sql.run("ALTER TABLE long ALTER image SET STORAGE EXTERNAL")
        self.sql.run(f"""INSERT INTO long SELECT id, {TEMPLATE} || repeat(' ', size)::bytea
            FROM generate_series(1, 6) id, unnest(ARRAY[id % 4 / 3 * 4400000]) size""")
        call = variant("gpu_hough_scan", f"'long', {TEMPLATE}, min_angle => 0, max_angle => 0")
        session = self.connect(self.devices[-1])
        session.run("SET min_parallel_table_scan_size = 0")
        session.run("SET irregpu.enable_resident = off")
        self.check_call(session, call)
        assert details(session)["workers"] > 0
