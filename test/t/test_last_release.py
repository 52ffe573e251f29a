"""Builds the last release from the git history, and takes its databases to this version.

One is made from old_calls, and one by each page of that release's manual. They go through an
update in place, and through a dump and a restore. This runs only with IRREGPU_LONG.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Cluster, SqlError
from manual import PAGES, Page
from old_calls import CHANGED, CHANGED_EXAMPLES, COMMIT, KEPT, SET_UP, TABLES, VERSION
from support import LONG

SHOP = "shop"
# The first two show the state of a server, and the last needs a second server.
UNCOMPARED_PAGES = ("docs/administration.md", "docs/resident-graphs.md", "docs/replication.md")
# Outside UTC, a time's zone matters.
SETTINGS = {"timezone": "Asia/Tokyo", "irregpu.device": "cpu", "jit": "off"}
RELATIONS = """SELECT oid::regclass FROM pg_class
    WHERE relkind IN ('r', 'v', 'm') AND relnamespace = 'public'::regnamespace
        AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')"""

pytestmark = pytest.mark.skipif(not LONG, reason="set IRREGPU_LONG to build the last release")


def run(*command, **arguments):
    done = subprocess.run(command, capture_output=True, check=False, **arguments)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def psql(cluster, database, script, folder=None):
    command = [cluster.bindir / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", database]
    return run(*command, input=script.encode(), env=cluster.environment, cwd=folder).decode()


def outcome(session, query):
    """Its rows in any order, or its SQLSTATE."""
    try:
        return sorted(session.run(query), key=str)
    except SqlError as error:
        return error.sqlstate


def contents(cluster, database):
    with cluster.connect(dbname=database) as sql:
        return {name: outcome(sql, f"TABLE {name}") for (name,) in sql.run(RELATIONS)}


class Release(Cluster):
    def __init__(self, source):
        super().__init__(SETTINGS)
        self.source = source

    def install(self, root):
        make = ["make", f"--jobs={os.cpu_count()}", "NVCC=", f"PG_CONFIG={self.pg_config_program}"]
        run(*make, cwd=self.source)
        run(*make, "install", f"DESTDIR={root}", cwd=self.source)

    def update(self, databases):
        """By the statements of the manual, which may be given once the new files are there."""
        super().install(self.staged(Path("/")))
        examples = PAGES["docs/installation.md"].examples()
        (steps,) = (each.text for each in examples if "ALTER EXTENSION irregpu UPDATE" in each.text)
        for database in databases:
            psql(self, database, steps)


def open_shop(cluster):
    psql(cluster, "postgres", f"CREATE DATABASE {SHOP}")
    with cluster.connect(dbname=SHOP) as sql:
        sql.run(f"CREATE EXTENSION irregpu; {SET_UP}")
        for name, query in TABLES.items():
            sql.run(f"CREATE TABLE {name} AS {query}")
        for number, query in enumerate(KEPT):
            sql.run(f"CREATE VIEW kept_{number} AS {query}")
            sql.run(f"CREATE MATERIALIZED VIEW stored_{number} AS {query}")
        for number, change in enumerate(CHANGED):
            sql.run(f"CREATE VIEW changed_{number} AS {change.query}")


def follow_manual(cluster, source, prefix=""):
    """Gives each page a database. Returns what each of its examples prints."""
    streets = re.search(r'(?s)TOWN = """(.*?)"""', (source / "test/t/test_docs.py").read_text())[1]
    has_postgis = "postgis_raster" in psql(cluster, "postgres", "TABLE pg_available_extensions")
    printed = {}
    for path in [source / "README.md", *sorted(source.glob("docs/**/*.md"))]:
        page = Page(path, source)
        scripts = [block.text for block in page.examples() if block.language == "sql"]
        if page.name == "docs/tutorials/shortest-paths.md":
            scripts.insert(0, streets)
        if not scripts or ("EXTENSION postgis" in "".join(scripts) and not has_postgis):
            continue
        if "CREATE EXTENSION irregpu" not in scripts[0]:
            scripts.insert(0, "CREATE EXTENSION irregpu")
        if page.name not in UNCOMPARED_PAGES:
            psql(cluster, "postgres", f'CREATE DATABASE "{prefix}{page.name}"')
            printed[page.name] = {s: psql(cluster, prefix + page.name, s, source) for s in scripts}
    return printed


class TestLastRelease:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def both_ways(cls, tmp_path_factory):
        if subprocess.call(["sh", "-c", f"git cat-file -e {COMMIT} 2>/dev/null"], cwd=ROOT):
            pytest.skip("the last release is not in this history")
        source = tmp_path_factory.mktemp("release")
        run("tar", "-x", "-C", source, input=run("git", "archive", COMMIT, cwd=ROOT))
        with Release(source) as cls.updated, Cluster(SETTINGS) as cls.restored:
            old = cls.updated
            open_shop(old)
            cls.printed = follow_manual(old, source)
            cls.printed_now = follow_manual(cls.restored, source, "again ")
            databases = [SHOP, *cls.printed]
            cls.before = {name: contents(old, name) for name in databases}
            for name in databases:
                dump = run(old.bindir / "pg_dump", "--create", name, env=old.environment)
                psql(cls.restored, "postgres", dump.decode())
            old.update(databases)
            yield

    @pytest.fixture(params=["updated", "restored"])
    def arrived(self, request):
        return getattr(self, request.param)

    def test_every_function_has_a_view(self):
        listing = (ROOT / f"test/releases/{VERSION}.txt").read_text()
        released = re.findall(r"function (gpu_\w+)", listing)
        views = "SELECT definition FROM pg_views WHERE schemaname = 'public'"
        called = re.findall(r"(gpu_\w+)\(", psql(self.updated, SHOP, views))
        assert set(released) - set(called) == set()

    def test_tables_and_views_hold_what_they_held(self, arrived, subtests):
        for database, before in self.before.items():
            now = contents(arrived, database)
            assert now.keys() == before.keys()
            for name in sorted(name for name in before if not name.startswith("changed_")):
                with subtests.test(f"{database}: {name}"):
                    assert now[name] == before[name]
                    assert database != SHOP or (isinstance(now[name], list) and now[name])

    def test_each_change_is_listed_and_its_step_works(self, arrived, subtests):
        changelog = (ROOT / "CHANGELOG.md").read_text()
        with arrived.connect(dbname=SHOP) as sql:
            for number, change in enumerate(CHANGED):
                with subtests.test(change.entry):
                    before = self.before[SHOP][f"changed_{number}"]
                    assert change.entry in changelog
                    assert outcome(sql, f"TABLE changed_{number}") != before
                    if change.step:
                        after = sorted(sql.run(change.step), key=str)
                        assert after == before if change.restores else after

    def test_a_monitor_needs_its_grant(self):
        is_shown = "SELECT memory_used IS NOT NULL FROM irregpu_devices WHERE device = 'cpu'"
        with self.updated.connect(dbname=SHOP) as sql:
            assert sql.value(f"CREATE ROLE monitor; SET LOCAL ROLE monitor; {is_shown}") == "f"
            sql.run("GRANT pg_read_all_stats TO monitor")
            assert sql.value(f"SET LOCAL ROLE monitor; {is_shown}") == "t"

    def test_the_old_manual_prints_what_it_printed(self, subtests):
        changelog = (ROOT / "CHANGELOG.md").read_text()
        for page, printed in self.printed.items():
            for script, before in printed.items():
                if "irregpu_devices" in script:
                    continue  # The old build has no CUDA, and today's may have.
                with subtests.test(f"{page}: {script}"):
                    entries = [entry for part, entry in CHANGED_EXAMPLES.items() if part in script]
                    assert all(entry in changelog for entry in entries)
                    assert entries or self.printed_now[page][script] == before
