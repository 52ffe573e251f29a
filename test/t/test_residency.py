"""A resident graph must answer as the caller's snapshot would, whatever others do meanwhile."""

import itertools
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SqlError
from schedules import COLUMNS, fill
from shifting_inputs import (
    CASES,
    EMPTY_STAGE,
    ROLES,
    ROOMY,
    ROWS,
    SETTINGS,
    TABLES,
    WITH_WORKERS,
    comparison,
)
from support import LONG, ServerTest, details

# What concurrent DDL and strict isolation may rightly cause.
RETRYABLE = ("40001", "40P01")
LEVELS = ("READ COMMITTED", "REPEATABLE READ", "REPEATABLE READ", "SERIALIZABLE")
WITHOUT_WORKERS = "RESET min_parallel_table_scan_size"

SPARE_BOUNDS = "FOR VALUES FROM (600) TO (900)"
WHOLE_TABLES = f"""CREATE TABLE plain {COLUMNS}; CREATE UNLOGGED TABLE unlogged {COLUMNS};
    CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY RANGE (target);
    CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (300) {ROOMY};
    CREATE TABLE high PARTITION OF parted FOR VALUES FROM (300) TO (600) {ROOMY};
    CREATE TABLE spare PARTITION OF parted {SPARE_BOUNDS};
    CREATE POLICY half ON plain USING (target % 2 = 0);
    {fill(1, "plain")}; {fill(1, "unlogged")}; {fill(1, "parted")}"""
REVOKED = """REVOKE SELECT ON plain FROM PUBLIC; SET ROLE tenant;
    BEGIN PERFORM gpu_sssp('plain', 0); RAISE 'read without a grant';
    EXCEPTION WHEN insufficient_privilege THEN RESET ROLE; END;
    GRANT SELECT ON plain TO PUBLIC"""
NAMES = ("plain", "plain", "parted", "unlogged")


def atomically(statements):
    return f"DO $$ BEGIN {statements}; END $$"


def update(rng, table):
    return f"UPDATE {table} SET cost = {rng.randint(1, 99)} WHERE target = {rng.randint(1, ROWS)}"


def write(rng, table):
    """No two rows get the same target, since the one that costs more would not show."""
    if rng.random() < 0.7:
        return update(rng, table)
    target = rng.randint(6, 599)
    delete = f"DELETE FROM {table} WHERE target = {target}"
    insert = (
        f"INSERT INTO {table} (source, target, cost) VALUES (0, {target}, {rng.randint(1, 99)})"
    )
    return rng.choice((delete, atomically(f"{delete}; {insert}")))


def table_change(rng):
    """The statements of one change. Mostly a write, then often the VACUUM that hides its traces."""
    table = rng.choice(NAMES)
    refill = f"INSERT INTO {table} (source, target, cost) SELECT 0, generate_series(1, 599), "
    rare = (
        [f"VACUUM FULL {table}"],
        [f"VACUUM FREEZE {table}"],
        [atomically(f"TRUNCATE {table}; {refill} {rng.randint(1, 9)}")],
        [f"ALTER TABLE plain ALTER cost TYPE {rng.choice(('int', 'float8', 'numeric'))}"],
        [f"ALTER TABLE plain DROP cost, ADD cost int DEFAULT {rng.randint(1, 9)}"],
        [f"ALTER TABLE plain {rng.choice(('ENABLE', 'DISABLE'))} ROW LEVEL SECURITY"],
        [atomically(REVOKED)],
        [f"DELETE FROM {table} WHERE target > {rng.randint(500, ROWS)}"],
        [
            "ALTER TABLE parted DETACH PARTITION spare",
            # Without the lock it could commit after plain SQL is planned, and before the call is.
            atomically(f"LOCK parted; ALTER TABLE parted ATTACH PARTITION spare {SPARE_BOUNDS}"),
        ],
    )
    usual = [write(rng, table), f"VACUUM {table}"][: rng.randint(1, 2)]
    return rng.choice(rare) if rng.random() < 0.1 else usual


def slow_write(rng, table):
    """Calls come while it is open or prepared. It has one row, so it is in no deadlock."""
    pause = f"DO $$ BEGIN PERFORM pg_sleep({rng.random() / 50}); END $$"
    end = rng.choice(("COMMIT", "COMMIT", "ROLLBACK"))
    start = f"BEGIN; {rng.choice(('', 'SAVEPOINT s;'))} {update(rng, table)}"
    if rng.random() < 0.5:
        return [f"{start}; {pause}; {end}"]
    return [f"{start}; PREPARE TRANSACTION 'slow'", pause, f"{end} PREPARED 'slow'"]


def table_transaction(rng):
    """A reader's statements. Those that are SELECTs are the checks."""
    table = rng.choice(NAMES)
    check = comparison(table)
    begin = f"BEGIN ISOLATION LEVEL {rng.choice(LEVELS)}"
    own_writes = update(rng, table), check, "SAVEPOINT s", update(rng, table), check
    return rng.choices(
        (
            [check],
            [begin, check, check, check],
            [begin, *own_writes, "ROLLBACK TO s", check],
            ["BEGIN", "SET LOCAL ROLE tenant", comparison("plain")],
            [update(rng, "mine"), "VACUUM mine", comparison("mine")],
        ),
        weights=(12, 2, 1, 1, 1),
    )[0]


def lock(name, mode=""):
    """Definitions have no snapshots, so a check must not overlap a change to those of its case."""
    return atomically(f"PERFORM pg_advisory_xact_lock{mode}(hashtext('{name}'))")


def case_transaction(rng, name):
    """Its snapshot may be older than the definitions that it finds once it has the lock."""
    case = CASES[name]
    check = comparison(case.source(name), case.arcs_where)

    def checks():
        return [rng.choice(case.settings or ("",)), check, check]

    own_write = ["RESET ROLE; SAVEPOINT s", update(rng, "arcs"), *checks(), "ROLLBACK TO s"]
    return [
        f"BEGIN ISOLATION LEVEL {rng.choice(LEVELS)}",
        lock(name, "_shared"),
        *checks(),
        *(own_write if rng.random() < 0.1 else ()),
        *checks(),
    ]


def attempt(sql, statement):
    """Gives None if the transaction has to start again."""
    try:
        return sql.run(statement)
    except SqlError as error:
        assert error.sqlstate in RETRYABLE, error
        sql.run("ROLLBACK")
        return None


class TestResidency(ServerTest):
    settings = SETTINGS | {"deadlock_timeout": 20}

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def stage(cls, cluster):
        with cluster.connect() as sql:
            sql.run(f"{ROLES}; {EMPTY_STAGE}")

    def write_until(self, done, seed, change):
        rng = random.Random(seed)
        with self.cluster.connect() as sql:
            while not done.wait(0.008):
                for statement in change(rng):
                    while attempt(sql, statement) is None:
                        continue

    def read(self, seed, transactions):
        tally = Counter()
        with self.cluster.connect() as sql:
            sql.run(f"SET irregpu.device = {self.devices[seed % len(self.devices)]}")
            sql.run(f"CREATE TEMP TABLE mine {COLUMNS}; {fill(1, 'mine')}")
            rng = random.Random(seed)
            for transaction in transactions(rng):
                sql.run(WITH_WORKERS if rng.random() < 0.05 else WITHOUT_WORKERS)
                for statement in transaction:
                    if (rows := attempt(sql, statement)) is None:
                        break
                    if statement.startswith("SELECT"):
                        assert rows[0][0] == rows[0][1], transaction
                        job = details(sql)
                        tally["not run"] += job["rows_read"] == 0
                        tally["revised"] += "rows_kept" in job
                sql.run("ROLLBACK")
        return tally

    def churn(self, changes, transactions):
        """A writer for each of `changes`, beside three readers. Gives what their calls did."""
        done = threading.Event()
        with ThreadPoolExecutor(8) as pool:
            writers = [pool.submit(self.write_until, done, *each) for each in enumerate(changes)]
            try:
                readers = [pool.submit(self.read, seed, transactions) for seed in (11, 12, 13)]
                return sum((reader.result() for reader in readers), Counter())
            finally:
                done.set()
                for writer in writers:
                    writer.result()

    def test_no_result_is_stale_while_tables_change(self):
        self.sql.run(WHOLE_TABLES)
        tally = self.churn(
            (table_change, lambda rng: slow_write(rng, rng.choice(NAMES))),
            lambda rng: (table_transaction(rng) for _ in range(10000 if LONG else 600)),
        )
        assert tally["not run"] > 100
        assert tally["revised"] > 10

    def test_no_result_is_stale_while_what_a_query_depends_on_changes(self):
        self.sql.run(TABLES)
        for name, case in CASES.items():
            case.create(self.sql, name)
        turns = {name: itertools.cycle(case.changes or ("",)) for name, case in CASES.items()}
        wanted = [next(iter(CASES))]

        def shift(rng):
            """It aims at a case that a reader has just begun."""
            name = rng.choice(wanted[-2:])
            return [f"{lock(name)}; {next(turns[name])}"]

        def transactions(rng):
            for name in list(CASES) * (10 if LONG else 1):
                wanted.append(name)
                yield from (case_transaction(rng, name) for _ in range(2))

        def write_arcs(rng):
            return [write(rng, "arcs"), "VACUUM arcs, zones"][: rng.randint(1, 2)]

        tally = self.churn((shift, write_arcs, lambda rng: slow_write(rng, "arcs")), transactions)
        assert tally["not run"] > 100
        assert tally["revised"] > 10
