"""A database with irregpu in an awkward schema, and a view and a materialized view over every
function, gives the same answers after each way of moving it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import workloads
from harness import ROOT, Cluster
from harness.cluster import link_missing, server_account
from support import ServerTest
from workloads import TOPICS, TREES, Call

SCHEMA = '"Not on the ""Path"" é"'

# Those that run in the backend.
OTHER_QUERIES = {
    **{
        f"gpu_gbdt_{name}": f"SELECT id, gpu_gbdt_{name}(model, h) FROM houses h, towns"
        for name in ("classify", "probabilities")
    },
    **{
        f"gpu_gbdt_{name}": f"SELECT * FROM gpu_gbdt_{name}({TREES})"
        for name in ("info", "features", "history", "importance", "trees")
    },
    **{
        f"gpu_lda_{name}": f"SELECT * FROM gpu_lda_{name}({TOPICS})"
        for name in ("info", "topics", "history", "vocabulary")
    },
    "gpu_gbdt_predict": f"SELECT id, gpu_gbdt_predict({TREES}, h) FROM houses h",
    "gpu_gbdt_predict_array": f"SELECT gpu_gbdt_predict_array({TREES}, ARRAY[70, 1, 2])",
    "gpu_gbdt_explain": f"SELECT e.* FROM houses h, gpu_gbdt_explain({TREES}, h) e WHERE id < 9",
    "gpu_gbdt_to_xgboost": f"SELECT gpu_gbdt_to_xgboost({TREES})",
    "gpu_gbdt_from_xgboost": f"SELECT gpu_gbdt_from_xgboost(gpu_gbdt_to_xgboost({TREES}))",
    "gpu_lda_infer": f"SELECT id, t.* FROM posts, gpu_lda_infer({TOPICS}, body) t",
}
QUERIES = {
    **{name: call.query for name, call in (workloads.CALLS | workloads.IN_BACKEND).items()},
    **OTHER_QUERIES,
    "gpu_poisson": "SELECT * FROM gpu_poisson('rod')",
    "gpu_poisson_array": "SELECT gpu_poisson_array('{0,NULL,4}')",
    "gpu_poisson_draw": "SELECT gpu_poisson_draw('{0,NULL,4}')",
    "models": "SELECT trees, topics, model FROM samples, towns",
    # Its input sorts after it, so only the dependency makes a restore refresh them in order.
    "a_chain": "SELECT * FROM gpu_sssp('short_streets', 0, false)",
}


def qualified(query, schema):
    """A restore runs with no search_path, so a query that is passed as text names its schema."""
    query = re.sub(r"(FROM )(streets\b[^']*')", r"\1public.\2", query)
    return re.sub(r"\b(gpu_\w+\()", rf"{schema}.\1", query)


def digest(session, query):
    return workloads.answer(session, Call("", (), query))


def fill(session, schema):
    session.run(f"SET search_path = public, {schema}")
    workloads.create_tables(session)
    session.run("CREATE TABLE towns AS SELECT gpu_gbdt_train('houses', 'town', rounds => 2) model")
    session.run("CREATE MATERIALIZED VIEW short_streets AS SELECT * FROM streets WHERE cost < 12")
    session.run("CREATE TABLE rod (x, value) AS VALUES (0, 0), (1, NULL), (2, 4)")
    session.run("RESET search_path")


class TestDumpAndUpgrade(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            fill(sql, "public")
            cls.expected = {name: digest(sql, query) for name, query in QUERIES.items()}
            sql.run("CREATE ROLE operator")
            sql.run("CREATE DATABASE shop")
        with cluster.connect(dbname="shop") as sql:
            sql.run(f"CREATE SCHEMA {SCHEMA}")
            sql.run(f"CREATE EXTENSION irregpu SCHEMA {SCHEMA}")
            sql.run(f"GRANT EXECUTE ON FUNCTION {SCHEMA}.irregpu_evict() TO operator")
            fill(sql, SCHEMA)
            for name, query in QUERIES.items():
                sql.run(f"CREATE VIEW live_{name} AS {qualified(query, SCHEMA)}")
                sql.run(f"CREATE MATERIALIZED VIEW kept_{name} AS {qualified(query, SCHEMA)}")

    def assert_views_hold(self, sql, kinds=("live", "kept")):
        for kind in kinds:
            answers = {name: digest(sql, f"TABLE {kind}_{name}") for name in QUERIES}
            assert answers == self.expected, kind

    def assert_arrived(self, cluster, database):
        with cluster.connect(dbname=database) as sql:
            self.assert_views_hold(sql)
            grant = f"has_function_privilege(role, '{SCHEMA}.irregpu_evict()', 'EXECUTE')"
            rows = sql.run(f"SELECT {grant} FROM unnest(ARRAY['operator', 'public']) role")
            assert rows == [("t",), ("f",)]

    def test_every_function_has_a_view(self):
        names = self.sql.run(r"SELECT DISTINCT proname FROM pg_proc WHERE proname LIKE 'gpu\_%'")
        assert {name for (name,) in names} - set(QUERIES) == set()

    def test_any_schema_serves_and_the_extension_moves(self):
        self.assert_arrived(self.cluster, "shop")
        with self.cluster.connect(dbname="shop") as sql:
            sql.run("BEGIN")
            sql.run('CREATE SCHEMA "Else.where"')
            sql.run('ALTER EXTENSION irregpu SET SCHEMA "Else.where"')
            sql.run(f"DROP SCHEMA {SCHEMA}")
            self.assert_views_hold(sql, ["live"])
            plan = sql.run("""EXPLAIN SELECT * FROM "Else.where".gpu_sssp('streets', 0)""")
            assert "Custom Scan" in plan[0][0]
            assert ("cpu",) in sql.run('SELECT device FROM "Else.where".irregpu_devices')

    def test_a_plain_dump(self):
        self.sql.run("CREATE DATABASE plain")
        dump = self.run_program("pg_dump", "shop")
        self.run_program("psql", "-Xq1", "-v", "ON_ERROR_STOP=1", "-f", "-", "plain", text=dump)
        self.assert_arrived(self.cluster, "plain")

    def test_a_custom_dump_restored_in_parallel(self):
        self.sql.run("CREATE DATABASE custom")
        archive = self.cluster.directory / "shop.dump"
        self.run_program("pg_dump", "--format=custom", "--file", archive, "shop")
        self.run_program("pg_restore", "--exit-on-error", "--jobs=3", "-d", "custom", archive)
        self.assert_arrived(self.cluster, "custom")

    def run_as_server(self, cluster, program, *arguments):
        done = subprocess.run(
            [cluster.bindir / program, *arguments],
            cwd=cluster.directory,
            env=cluster.environment,
            capture_output=True,
            text=True,
            check=False,
            **server_account(),
        )
        logs = [
            Path(path).read_text()[-2000:] for path in re.findall(r'"(/\S+\.log)"', done.stdout)
        ]
        assert done.returncode == 0, "\n".join([done.stdout, done.stderr, *logs])

    def stop_for_upgrade(self, cluster):
        """Gives a folder of programs whose pg_ctl, which looks beside itself, starts our server."""
        cluster.stop()
        programs = cluster.staged(cluster.bindir)
        shutil.copy(cluster.bindir / "pg_ctl", programs)
        link_missing(cluster.bindir, programs)
        return programs

    def forget_column_versions(self):
        """Recent minor releases give each column an option, on which an older pg_upgrade fails."""
        for database in ("postgres", "shop"):
            self.psql(
                database,
                """UPDATE pg_attribute SET attoptions = NULL
                   WHERE attrelid >= 16384 AND attoptions[1] LIKE 'pg_attver=%'""",
            )

    def upgrade_to(self, new):
        if b"pg_attver" not in (new.bindir / "pg_dump").read_bytes():
            self.forget_column_versions()
        with new.connect() as sql:
            sql.run("DROP EXTENSION irregpu")
            checksums = [each.value("SHOW data_checksums") for each in (self.sql, sql)]
        self.cleanup.callback(self.cluster.start)
        old_programs, new_programs = map(self.stop_for_upgrade, (self.cluster, new))
        if checksums == ["off", "on"]:
            self.run_as_server(new, "pg_checksums", "--disable", "--no-sync", new.data)
        old_options = ["--old-bindir", old_programs, "--old-datadir", self.cluster.data]
        new_options = ["--new-bindir", new_programs, "--new-datadir", new.data]
        self.run_as_server(new, "pg_upgrade", "--no-sync", *old_options, *new_options)
        new.start()

    def test_pg_upgrade_to_the_newest_version_that_is_installed(self):
        for copy in ("plain", "custom"):
            self.sql.run(f"DROP DATABASE IF EXISTS {copy}")
        finder = [ROOT / "scripts/find-postgresql", "newest"]
        with Cluster(pg_config_program=subprocess.check_output(finder, text=True).strip()) as new:
            print(f"from {self.cluster.version} to {new.version}", end=" ")
            self.upgrade_to(new)
            self.assert_arrived(new, "shop")
            with new.connect(dbname="shop") as sql:
                for name in QUERIES:
                    sql.run(f"REFRESH MATERIALIZED VIEW kept_{name}")
                self.assert_views_hold(sql, ["kept"])
