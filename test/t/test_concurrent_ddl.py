"""Calls of every family, prepared and not, while another connection makes random DDL.

Each table has two versions of its rows, and `versions` says which one it holds. A call reads that
in its own statement, and must give what it gives on a plain copy of that version. The statement
names the table nowhere else, since PostgreSQL would then lock it for us.
"""

import os
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from harness import SqlError
from support import ServerTest
from workloads import CALLS, answer, create_tables, digest

ROUNDS = int(os.environ.get("IRREGPU_DDL_ROUNDS", "500"))

# Serialization failures, deadlocks, and a table that is gone by the time that it is locked.
ORDINARY = ("40001", "40P01", "42P01")


class Shape(NamedTuple):
    key: str  # partitions split at `split`, which keeps the rows in their order
    split: int | str
    second_version: str
    number: str  # a column whose type changes no answer


TABLES = {
    "streets": Shape(
        "id", 400, "id % 7 <> 3 AND NOT ARRAY[source, target] && '{2, 17, 21}'", "cost"
    ),
    "lanes": Shape("id", 50, "id % 10 NOT IN (1, 4, 7)", "cost"),
    "turns": Shape("path", "'{40}'", "path[1] <> 20", "cost"),
    "houses": Shape("id", 300, "id % 7 <> 3", "price"),
    "posts": Shape("id", 40, "id % 7 <> 3", ""),
    "photos": Shape("id", 1, "id < 2", ""),
    "dots": Shape("x", 100, "y < 68", ""),
    "bracket": Shape("x", 5, "y < 30", "y"),
    "cells": Shape("y", 6, "y < 10", "value"),
}
# The tables of one call change together, so that one number stands for both.
PAIRS = (("dots", "bracket"), ("lanes", "turns"))
CHOSEN = {name: call for name, call in CALLS.items() if call.tables and call.tables[0] in TABLES}
SCHEMAS = ("live", "next")


def version_of(call):
    return f"(SELECT version FROM public.versions WHERE name = '{call.tables[0]}')"


class Writer:
    """Keeps the same rows in both schemas, so that swapping their names changes no answer."""

    def __init__(self, sql, seed):
        self.sql, self.rng = sql, random.Random(seed)
        self.columns = {
            table: [
                name
                for (name,) in sql.run(f"""SELECT attname FROM pg_attribute
                    WHERE attrelid = 'version0.{table}'::regclass AND attnum > 0 ORDER BY attnum""")
            ]
            for table in TABLES
        }

    def fill(self, table, into):
        columns = ", ".join(self.columns[table])
        return "; ".join(
            f"""INSERT INTO {into} ({columns}) SELECT {columns} FROM version{number}.{table}
                WHERE (SELECT version FROM versions WHERE name = '{table}') = {number}"""
            for number in (0, 1)
        )

    def create(self, schema, table):
        """As a plain table, a partitioned one or a view of either."""
        name, shape = f"{schema}.{table}", TABLES[table]
        stored = f"{name}_rows" if self.rng.random() < 0.3 else name
        steps = [f"CREATE TABLE {stored} (gone text, LIKE version0.{table})"]
        if self.rng.random() < 0.6:
            steps[0] += f" PARTITION BY RANGE ({shape.key})"
            steps += [
                f"CREATE TABLE {name}_{part} PARTITION OF {stored} FOR VALUES FROM ({a}) TO ({b})"
                for part, a, b in (
                    ("low", "MINVALUE", shape.split),
                    ("high", shape.split, "MAXVALUE"),
                )
            ]
        steps.append(f"ALTER TABLE {stored} DROP gone")
        if stored != name:
            steps.append(f"CREATE VIEW {name} AS SELECT * FROM {stored}")
        return "; ".join([*steps, self.fill(table, stored)])

    def exists(self, name):
        return self.sql.value(f"SELECT to_regclass('{name}') IS NOT NULL") == "t"

    def stored(self, schema, table):
        name = f"{schema}.{table}"
        return f"{name}_rows" if self.exists(f"{name}_rows") else name

    def reload(self, _, table):
        tables = next((pair for pair in PAIRS if table in pair), (table,))
        empty = self.rng.choice(("TRUNCATE {0}", "TRUNCATE {0}; ANALYZE {0}", "DELETE FROM {0}"))
        steps = []
        for each in tables:
            steps.append(f"UPDATE versions SET version = 1 - version WHERE name = '{each}'")
            for stored in (self.stored(schema, each) for schema in SCHEMAS):
                steps += [empty.format(stored), self.fill(each, stored)]
        return "; ".join(steps)

    def replace(self, schema, table):
        drop = f"DROP TABLE {self.stored(schema, table)} CASCADE"
        return f"{drop}; {self.create(schema, table)}"

    def retype(self, schema, table):
        name, column = f"{schema}.{table}", TABLES[table].number
        if not column or self.stored(schema, table) != name:
            return self.replace(schema, table)
        kind = self.rng.choice(("numeric", "float8", "real", "bigint"))
        if self.rng.random() < 0.5:
            return f"ALTER TABLE {name} ALTER {column} TYPE {kind}"
        return f"""ALTER TABLE {name} RENAME {column} TO former;
            ALTER TABLE {name} ADD {column} {kind};
            ALTER TABLE {name} ALTER {column} TYPE {kind} USING former;
            ALTER TABLE {name} DROP former"""

    def swap_partition(self, schema, table):
        stored, high = self.stored(schema, table), f"{schema}.{table}_high"
        if not self.exists(high):
            return self.replace(schema, table)
        return f"""CREATE TABLE {schema}.fresh AS TABLE {high};
            ALTER TABLE {stored} DETACH PARTITION {high}; DROP TABLE {high};
            ALTER TABLE {schema}.fresh RENAME TO {table}_high;
            ALTER TABLE {stored} ATTACH PARTITION {high}
                FOR VALUES FROM ({TABLES[table].split}) TO (MAXVALUE)"""

    def swap_schemas(self, *_):
        return """ALTER SCHEMA live RENAME TO old; ALTER SCHEMA next RENAME TO live;
            ALTER SCHEMA old RENAME TO next"""

    def vacuum(self, schema, table):
        return f"VACUUM {self.rng.choice(('FULL', ''))} {self.stored(schema, table)}"

    def change(self):
        kind = self.rng.choice(
            (
                self.reload,
                self.replace,
                self.retype,
                self.swap_partition,
                self.swap_schemas,
                self.vacuum,
            )
        )
        steps = kind("live", self.rng.choice(list(TABLES)))
        # Holding the locks for a moment makes calls wait for them.
        whole = f"DO $$ BEGIN {steps}; PERFORM pg_sleep(0.01); END $$"
        try:
            self.sql.run(steps if kind == self.vacuum else whole)
        except SqlError as error:
            if error.sqlstate != "40P01":
                raise
        return kind.__name__


class TestConcurrentDdl(ServerTest):
    settings = {"deadlock_timeout": "20ms", "client_min_messages": "warning"}  # noqa: RUF012

    def prepare_tables(self):
        create_tables(self.sql)
        self.sql.run("CREATE TABLE versions (name text PRIMARY KEY, version int)")
        for schema in ("version0", "version1", *SCHEMAS):
            self.sql.run(f"CREATE SCHEMA {schema}")
        for table, shape in TABLES.items():
            self.sql.run(f"""ALTER TABLE {table} SET SCHEMA version0;
                CREATE TABLE version1.{table} AS
                SELECT * FROM version0.{table} WHERE {shape.second_version};
                INSERT INTO versions VALUES ('{table}', 0)""")
        expected = {}
        for version in "01":
            self.sql.run(f"SET search_path = version{version}, public")
            expected |= {(name, version): answer(self.sql, call) for name, call in CHOSEN.items()}
        self.sql.run("RESET search_path")
        assert [name for name in CHOSEN if expected[name, "0"] == expected[name, "1"]] == []
        return expected

    def prepare_statements(self, sql):
        """For each call: as it is, prepared, in PL/pgSQL, and with an input that is no constant."""
        forms = {}
        for name, call in CHOSEN.items():
            statement = f"SELECT {version_of(call)} || ' ' || ({digest(call)})"
            sql.run(f"PREPARE {name} AS {statement}")
            sql.run(f"""CREATE FUNCTION pg_temp.cached_{name}() RETURNS text LANGUAGE plpgsql
                AS $$ BEGIN RETURN ({statement}); END $$""")
            late = statement
            for table in call.tables:
                late = late.replace(f"('{table}'", f"((SELECT '{table}'::text::regclass)")
                late = late.replace(f", '{table}'", f", (SELECT '{table}'::text::regclass)")
            forms[name] = {
                "plain": statement,
                "prepared": f"EXECUTE {name}",
                "cached": f"SELECT pg_temp.cached_{name}()",
                "late": late,
            }
        return forms

    def call_at_random(self, sql, forms, seed, expected):
        rng = random.Random(seed)
        tally = Counter()
        for _ in range(ROUNDS):
            name = rng.choice(list(CHOSEN))
            form, statement = rng.choice(list(forms[name].items()))
            if is_old := rng.random() < 0.2:
                sql.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_sleep(0.02)")
            try:
                ((result,),) = sql.run(statement)
                version, _, rows = (result or "0 no rows").partition(" ")
                assert rows == expected[name, version], f"{name}, {form}"
                tally.update((name, form))
            except SqlError as error:
                assert error.sqlstate in ORDINARY, f"{name}, {form}: {error}"
                tally["errors"] += 1
            if is_old:
                sql.run("ROLLBACK")
        return tally

    def test_every_result_is_that_of_its_snapshot(self):
        expected = self.prepare_tables()
        writer = Writer(self.sql, seed=0)
        for schema in SCHEMAS:
            for table in TABLES:
                self.sql.run(writer.create(schema, table))
        callers = [self.connect(self.devices[seed % len(self.devices)]) for seed in (1, 2, 3)]
        for sql in callers:
            sql.run("SET search_path = live, public")
        forms = [self.prepare_statements(sql) for sql in callers]
        changes, done = Counter(), threading.Event()

        def change_until_done():
            while not done.wait(0.002):
                changes[writer.change()] += 1

        with ThreadPoolExecutor(4) as pool:
            changing = pool.submit(change_until_done)
            try:
                runs = [
                    pool.submit(self.call_at_random, sql, forms[seed], seed, expected)
                    for seed, sql in enumerate(callers)
                ]
                tally = sum((run.result() for run in runs), Counter())
            finally:
                done.set()
            changing.result()
        print(f"{changes.total()} changes, {3 * ROUNDS} calls, {tally['errors']} ordinary errors")
        assert {*CHOSEN, "plain", "prepared", "cached", "late"} <= set(tally)
        assert len(changes) == 6
        assert "terminated by signal" not in self.cluster.log.read_text()
