"""A resident graph must answer as the caller's snapshot would, whatever others do meanwhile."""

import os
import random
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT, SqlError, pg_config
from support import ServerTest

# Each row is an arc from 0 to a vertex of its own, so any row that is stale shows.
AGREES = """SELECT (SELECT array_agg((vertex, distance)) FROM gpu_sssp('{0}', 0) WHERE vertex > 0) =
    (SELECT array_agg((target, cost::float8) ORDER BY target) FROM {0})"""

# What concurrent DDL and strict isolation may rightly cause.
RETRYABLE = ("40001", "40P01")

SET_UP = (
    "DROP TABLE IF EXISTS plain, parted, spare, unlogged",
    "DROP ROLE IF EXISTS tenant",
    "CREATE ROLE tenant",
    "CREATE TABLE plain (source int, target int8, cost int) WITH (fillfactor = 50)",
    "CREATE UNLOGGED TABLE unlogged (LIKE plain) WITH (fillfactor = 50)",
    "CREATE TABLE parted (LIKE plain) PARTITION BY RANGE (target)",
    "CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (300) WITH (fillfactor = 50)",
    "CREATE TABLE high PARTITION OF parted FOR VALUES FROM (300) TO (600) WITH (fillfactor = 50)",
    "CREATE TABLE spare PARTITION OF parted FOR VALUES FROM (600) TO (900)",
    "CREATE POLICY half ON plain USING (target % 2 = 0)",
    "GRANT SELECT ON plain TO tenant",
    *(
        f"INSERT INTO {t} SELECT 0, generate_series(1, 800), 1"
        for t in ("plain", "unlogged", "parted")
    ),
)
REVOKED = """REVOKE SELECT ON plain FROM tenant; SET ROLE tenant;
    BEGIN PERFORM gpu_sssp('plain', 0); RAISE 'read without a grant';
    EXCEPTION WHEN insufficient_privilege THEN RESET ROLE; END;
    GRANT SELECT ON plain TO tenant"""
TABLES = ("plain", "plain", "parted", "unlogged")


def update(rng, table):
    return f"UPDATE {table} SET cost = {rng.randint(1, 99)} WHERE target = {rng.randint(1, 800)}"


def change(rng):
    """The statements of one change. Mostly an update, then the VACUUM that hides its traces."""
    table = rng.choice(TABLES)
    rare = (
        [f"VACUUM FULL {table}"],
        [
            f"TRUNCATE {table};"
            f" INSERT INTO {table} SELECT 0, generate_series(1, 599), {rng.randint(1, 9)}"
        ],
        [f"ALTER TABLE plain ALTER cost TYPE {rng.choice(('int', 'float8', 'numeric'))}"],
        [f"ALTER TABLE plain DROP cost, ADD cost int DEFAULT {rng.randint(1, 9)}"],
        [f"ALTER TABLE plain {rng.choice(('ENABLE', 'DISABLE'))} ROW LEVEL SECURITY"],
        [REVOKED],
        [f"DELETE FROM {table} WHERE target > {rng.randint(500, 800)}"],
        [
            "ALTER TABLE parted DETACH PARTITION spare",
            "ALTER TABLE parted ATTACH PARTITION spare FOR VALUES FROM (600) TO (900)",
        ],
    )
    return rng.choice(rare) if rng.random() < 0.1 else [update(rng, table), f"VACUUM {table}"]


def transaction(rng):
    """A reader's statements. Those that are SELECTs are the checks."""
    table = rng.choice(TABLES)
    check = AGREES.format(table)
    level = rng.choice(("READ COMMITTED", "REPEATABLE READ", "REPEATABLE READ", "SERIALIZABLE"))
    return rng.choices(
        (
            [check],
            [f"BEGIN ISOLATION LEVEL {level}", check, check, check],
            [
                "BEGIN",
                update(rng, table),
                check,
                "SAVEPOINT s",
                update(rng, table),
                check,
                "ROLLBACK TO s",
                check,
            ],
            ["BEGIN", "SET LOCAL ROLE tenant", AGREES.format("plain")],
            [update(rng, "mine"), "VACUUM mine", AGREES.format("mine")],
        ),
        weights=(12, 2, 1, 1, 1),
    )[0]


class TestResidency(ServerTest):
    def write_until(self, done, seed):
        rng = random.Random(seed)
        with self.cluster.connect() as sql:
            while not done.wait(0.004):
                for statement in change(rng):
                    while not self.attempt(
                        sql, f"DO $$ BEGIN {statement}; END $$" if ";" in statement else statement
                    ):
                        continue

    def attempt(self, sql, statement):
        try:
            return sql.run(statement) or True
        except SqlError as error:
            assert error.sqlstate in RETRYABLE, error
            return False

    def read(self, seed, device, transactions):
        rng = random.Random(seed)
        tally = Counter()
        with self.cluster.connect() as sql:
            sql.run(f"SET irregpu.device = {device}")
            sql.run("SET deadlock_timeout = 20")
            sql.run("CREATE TEMP TABLE mine (source int, target int8, cost int)")
            sql.run("INSERT INTO mine SELECT 0, generate_series(1, 800), 1")
            while transactions and not tally["stale"]:
                transactions -= 1
                for statement in transaction(rng):
                    if not (result := self.attempt(sql, statement)):
                        break
                    if statement.startswith("SELECT"):
                        tally["stale"] += result != [("t",)]
                        tally["hits"] += sql.value("SELECT resident FROM irregpu_last_job()") == "t"
                sql.run("ROLLBACK")
        return tally

    def churn(self, devices, transactions):
        for statement in SET_UP:
            self.connect().run(statement)
        done = threading.Event()
        with ThreadPoolExecutor(8) as pool:
            writer = pool.submit(self.write_until, done, 0)
            try:
                readers = [
                    pool.submit(self.read, seed, devices[seed % len(devices)], transactions)
                    for seed in (1, 2, 3)
                ]
                tally = sum((reader.result() for reader in readers), Counter())
            finally:
                done.set()
            writer.result()
        return tally

    def test_no_result_is_stale_under_concurrent_changes(self):
        tally = self.churn(self.devices, 1500)
        assert tally["stale"] == 0
        assert tally["hits"] > 1000

    def install_library_without(self, line):
        """Builds irregpu.so with one line of the fingerprint left out, for this cluster only."""
        source = (ROOT / "src/pg/read/fingerprint.c").read_text()
        assert source.count(line) == 1
        built = ROOT / f"build/postgresql-{self.cluster.version}"
        linked = (built / "link.flags").read_text().split()
        objects = [ROOT / path for path in linked if not path.endswith("/fingerprint.o")]
        folders = ROOT / "src", ROOT / "src/pg/fallback", pg_config("--includedir-server")
        includes = [*(f"-I{folder}" for folder in folders), "-D_GNU_SOURCE"]
        library = self.cluster.staged(pg_config("--pkglibdir")) / "irregpu.so"
        original = library.rename(library.with_suffix(".whole"))
        self.cleanup.callback(original.replace, library)
        command = [
            "gcc",
            "-w",
            "-O",
            "-shared",
            "-fPIC",
            *includes,
            "-o",
            library,
            *objects,
            "-x",
            "c",
            "-",
        ]
        subprocess.run(command, input=source.replace(line, ""), text=True, check=True)

    def test_that_test_fails_without_the_lsn(self):
        self.install_library_without("hasher_add_word(hasher, lsn);")
        assert self.churn(["cpu"], 20000)["stale"] > 0

    def test_that_test_fails_without_the_rows_of_unvouched_pages(self):
        self.install_library_without("hasher_add_bytes(hasher, &rows.digest, sizeof rows.digest);")
        assert self.churn(["cpu"], 20000)["stale"] > 0

    def make_large_table(self):
        self.sql.run("DROP TABLE IF EXISTS large")
        self.sql.run(
            "CREATE TABLE large AS SELECT u, u + 1 AS v FROM generate_series(1, 3000000) u"
        )
        self.sql.run("VACUUM large")

    def test_many_who_ask_together_build_once(self):
        self.make_large_table()
        for device in self.devices:
            sessions = [self.connect(device) for _ in range(8)]
            for session in sessions:
                session.send("SELECT count(*) FROM gpu_path('large', 1, 9)")
            assert [session.wait() for session in sessions] == [[("9",)]] * 8
            jobs = Counter(
                s.run("SELECT resident, details -> 'rows_read' FROM irregpu_last_job()")[0]
                for s in sessions
            )
            assert jobs == {("f", "3000000"): 1, ("t", "0"): 7}

    def test_waiter_builds_when_the_builder_is_cancelled(self):
        self.make_large_table()
        builder, waiter = self.connect("cpu"), self.connect("cpu")
        builder.run("SET max_parallel_workers_per_gather = 0")
        phase = "SELECT phase FROM irregpu_jobs WHERE progress BETWEEN {} AND pid = {}"
        while True:
            self.sql.run("SELECT irregpu_evict()")
            builder.send("SELECT count(*) FROM gpu_path('large', 1, 9)")
            self.wait_until(
                lambda: self.sql.run(phase.format("0.001 AND 1", builder.pid)), "the builder read"
            )
            os.kill(builder.pid, signal.SIGSTOP)
            if self.sql.run(phase.format("0.001 AND 0.9", builder.pid)) == [("read",)]:
                break
            os.kill(builder.pid, signal.SIGCONT)  # it was too quick for us
            builder.wait()
        try:
            waiter.send("SELECT count(*) FROM gpu_path('large', 1, 9)")
            self.wait_until(
                lambda: self.sql.run(phase.format("0 AND 1", waiter.pid)) == [("build",)],
                "the waiter waited",
            )
            os.kill(builder.pid, signal.SIGINT)
        finally:
            os.kill(builder.pid, signal.SIGCONT)
        self.assert_fails("57014", "canceling", builder.wait)
        assert waiter.wait() == [("9",)]
        assert waiter.value("SELECT resident FROM irregpu_last_job()") == "f"
