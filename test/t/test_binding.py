"""An input is the same table from the first look at its columns to the last of its rows."""

import time

import pytest

from harness import SqlError
from support import LONG, ServerTest

ROUTE = "SELECT distance FROM gpu_distances({}, '{{1}}', '{{3}}')"
ROWS = "INSERT INTO roads VALUES (1, 1, 3, 100), (2, 1, 2, 1), (2, 2, 3, 1)"
PLAIN = "CREATE TABLE roads (id int, source int, target int, cost float8)"
PARTITIONED = f"""{PLAIN} PARTITION BY LIST (id);
    CREATE TABLE roads_1 PARTITION OF roads FOR VALUES IN (1);
    CREATE TABLE roads_2 PARTITION OF roads FOR VALUES IN (2)"""
SWAP_PARTITION = """CREATE TABLE fresh AS TABLE roads_2;
    ALTER TABLE roads DETACH PARTITION roads_2; DROP TABLE roads_2;
    ALTER TABLE roads ATTACH PARTITION fresh FOR VALUES IN (2)"""
RELOADS = (
    (PLAIN, f"TRUNCATE roads; {ROWS}"),
    (PLAIN, f"TRUNCATE roads; ANALYZE roads; {ROWS}"),
    (PARTITIONED, SWAP_PARTITION),
    (PARTITIONED, "TRUNCATE roads_2; INSERT INTO roads VALUES (2, 1, 2, 1), (2, 2, 3, 1)"),
)


class BindingTest(ServerTest):
    @pytest.fixture(autouse=True)
    def without_tables(self, server):
        self.start_over()

    def start_over(self):
        self.sql.run("DROP SCHEMA IF EXISTS live, next CASCADE")
        self.sql.run("DROP TABLE IF EXISTS roads, roads_2, fresh CASCADE")

    def run_each(self, script, session=None):
        """Runs each statement as a transaction of its own."""
        for statement in script.split(";"):
            (session or self.sql).run(statement)

    def wait_for_lock(self, session):
        waits = f"SELECT FROM pg_locks WHERE pid = {session.pid} AND NOT granted"
        self.wait_until(lambda: self.sql.value(f"SELECT EXISTS ({waits})") == "t", "it waited")


class TestColumns(BindingTest):
    def test_ddl_by_the_call_itself(self):
        changes = {
            "RENAME cost TO old; ALTER TABLE roads RENAME other TO cost": [("1.5",)],
            "ALTER cost TYPE float8": "55000",
            "DROP cost": "42703",
        }
        for change, outcome in changes.items():
            for condition in ("", "WHERE id > 0"):
                with self.subtests.test(change, condition=condition):
                    self.start_over()
                    self.sql.run(f"""CREATE TABLE roads AS SELECT 1 AS id, 1 AS source, 2 AS target,
                            1.5 AS cost, 7.5::float8 AS other;
                        CREATE OR REPLACE FUNCTION change() RETURNS int LANGUAGE sql
                        AS $$ ALTER TABLE roads {change}; SELECT 1 $$""")
                    call = f"""SELECT agg_cost FROM gpu_dijkstraCost(
                        'SELECT id, source, target, cost FROM roads {condition}',
                        'SELECT change() AS source, 2 AS target')"""
                    try:
                        assert self.sql.run(call) == outcome
                    except SqlError as error:
                        assert error.sqlstate == outcome, error

    def swap_schemas_during(self, call):
        """The call waits in gate() between choosing its columns and reading them."""
        self.sql.run("""CREATE OR REPLACE FUNCTION gate() RETURNS int LANGUAGE sql
            AS 'SELECT pg_advisory_xact_lock(1); SELECT 1'""")
        self.sql.run("SELECT pg_advisory_lock(1)")
        caller = self.connect()
        caller.send(call)
        self.wait_for_lock(caller)
        self.run_each("""ALTER SCHEMA live RENAME TO old; ALTER SCHEMA next RENAME TO live;
            ALTER SCHEMA old RENAME TO next; SELECT pg_advisory_unlock(1)""")
        return caller.wait()

    def create_twins(self, columns):
        """The tables `live.t` and `next.t` differ in the type of a column, and in its value."""
        for schema, value in (("live", "1.5::numeric"), ("next", "9.5::float8")):
            self.sql.run(f"CREATE SCHEMA {schema}")
            self.sql.run(f"CREATE TABLE {schema}.t AS SELECT {columns.format(value)}")

    def test_schemas_that_swap_names(self):
        for condition in ("", "WHERE id > 0"):
            self.start_over()
            self.create_twins("1 AS id, 1 AS source, 2 AS target, {} AS cost")
            call = f"""SELECT agg_cost FROM gpu_dijkstraCost('SELECT * FROM live.t {condition}',
                'SELECT gate() AS source, 2 AS target')"""
            assert self.swap_schemas_during(call) == [("1.5",)]

    def test_a_second_table_whose_schema_swaps_names(self):
        self.create_twins("1 AS x, {} AS y")
        self.sql.run("""CREATE OR REPLACE FUNCTION gate() RETURNS int RETURN 1;
            CREATE VIEW live.first AS SELECT gate() AS x, 1.5 AS y""")
        call = """SELECT validation FROM gpu_gbdt_history(
            gpu_gbdt_train('live.first', 'y', rounds => 1, validation => 'live.t'))"""
        assert self.swap_schemas_during(call) == [("0",)]


class TestSnapshots(BindingTest):
    def while_reloading(self, caller, statement, reload):
        self.sql.run(f"BEGIN; {reload}")
        caller.send(statement)
        self.wait_for_lock(caller)
        self.sql.run("COMMIT")
        return caller.wait()

    def test_a_cached_plan_waits_for_a_reload_as_a_plain_select_does(self):
        query = "'SELECT * FROM roads'"
        calls = (
            ROUTE.format("'roads'"),
            ROUTE.format("'open_roads'"),
            f"SELECT agg_cost FROM gpu_dijkstraCost({query}, 1, 3)",
            f"""SELECT count(*) FROM gpu_dijkstraCost('SELECT 1 id, 1 source, 2 target, 1 AS cost
                UNION ALL SELECT 2, 2, 3, 1', {query}) WHERE agg_cost = 1""",
            "SELECT rows - 1 FROM gpu_gbdt_info(gpu_gbdt_train('roads', 'cost', rounds => 1))",
        )
        for create, reload in RELOADS:
            for call in calls:
                with self.subtests.test(reload, call=call), self.cluster.connect() as caller:
                    self.start_over()
                    self.run_each(f"""{create}; {ROWS}; ANALYZE roads;
                        CREATE VIEW open_roads AS SELECT * FROM roads WHERE cost > 0""")
                    caller.run(f"""CREATE FUNCTION pg_temp.cached() RETURNS int LANGUAGE plpgsql
                        AS $$ BEGIN RETURN ({call}); END $$""")
                    cached = "SELECT pg_temp.cached()"
                    assert caller.run(cached) == [("2",)]
                    assert self.while_reloading(caller, cached, reload) == [("2",)]

    def test_an_input_that_is_locked_too_late_is_refused(self):
        late = ROUTE.format("(SELECT 'roads'::regclass)")
        for create, reload in RELOADS:
            with self.subtests.test(reload):
                self.start_over()
                self.run_each(f"{create}; {ROWS}; ANALYZE roads")
                arguments = (self.connect(), late, reload)
                self.assert_fails("40001", "concurrent", self.while_reloading, *arguments)

    def test_a_reload_by_renaming(self):
        """The table that is put aside has no short route."""
        fill = "CREATE TABLE fresh AS TABLE roads; DELETE FROM roads WHERE id = 2"
        take_over = "ALTER TABLE fresh RENAME TO roads"
        reloads = (
            f"ALTER TABLE roads RENAME TO roads_2; {take_over}",
            f"ALTER TABLE roads RENAME TO roads_2; TRUNCATE roads_2; {take_over}",
            f"DROP TABLE roads; {take_over}",
        )
        route = ROUTE.format("'roads'")
        joined = f"{route}, (SELECT count(*) FROM roads) waits"
        for reload in reloads:
            for statement in (route, "SELECT pg_temp.cached()", joined):
                with (
                    self.subtests.test(reload, statement=statement),
                    self.cluster.connect() as caller,
                ):
                    self.start_over()
                    self.run_each(f"{PLAIN}; {ROWS}; {fill}")
                    caller.run(f"""CREATE FUNCTION pg_temp.cached() RETURNS int LANGUAGE plpgsql
                        AS $$ BEGIN RETURN ({route}); END $$""")
                    assert caller.run(statement) == [("100",)]
                    arguments = (caller, statement, reload)
                    if statement == joined:
                        self.assert_fails("40001", "rename", self.while_reloading, *arguments)
                    else:
                        assert self.while_reloading(*arguments) == [("2",)]

    def after_snapshot(self, create, changes):
        self.start_over()
        self.run_each(f"{create}; {ROWS}")
        with self.cluster.connect() as old:
            old.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            self.run_each(changes)
            return old.run(ROUTE.format("'roads'"))

    def test_rows_that_an_old_snapshot_has_lost(self):
        losses = (
            *RELOADS,
            (PLAIN, "TRUNCATE roads; ANALYZE roads"),
            (PLAIN, "TRUNCATE roads; VACUUM FULL roads"),
            (PARTITIONED, "TRUNCATE roads_2; VACUUM roads_2"),
            (PARTITIONED, "DROP TABLE roads_2"),
            (PARTITIONED, "ALTER TABLE roads DETACH PARTITION roads_2"),
            (PARTITIONED, f"DROP TABLE roads; {PARTITIONED}; {ROWS}"),
        )
        for create, changes in losses:
            with self.subtests.test(changes):
                self.assert_fails("40001", "concurrent", self.after_snapshot, create, changes)

    def test_changes_that_lose_none(self):
        spare = "CREATE TABLE roads_3 PARTITION OF roads FOR VALUES IN (3)"
        harmless = (
            (PARTITIONED, f"{spare}; INSERT INTO roads VALUES (3, 1, 3, 1)"),
            (f"{PARTITIONED}; {spare}", "VACUUM FULL roads; VACUUM FULL roads"),
            (PLAIN, "DELETE FROM roads; VACUUM FULL roads"),
        )
        for create, changes in harmless:
            with self.subtests.test(changes):
                assert self.after_snapshot(create, changes) == [("2",)]

    @pytest.mark.skipif(not LONG, reason="it takes three minutes; set IRREGPU_LONG")
    def test_a_snapshot_that_is_too_old(self):
        if self.cluster.version >= 17:
            pytest.skip("old_snapshot_threshold is gone")
        self.cluster.overrides = {"old_snapshot_threshold": "1min", "autovacuum": "off"}
        self.cleanup.callback(self.cluster.restart)
        self.cleanup.callback(setattr, self.cluster, "overrides", {})
        self.cluster.restart()
        sql, old = self.connect(), self.connect()
        sql.run("CREATE TABLE roads AS SELECT 1 AS source, 3 AS target, 5 AS cost")
        sql.run("VACUUM roads")
        route = ROUTE.format("'roads'")
        old.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert old.run(route) == [("5",)]
        sql.run("UPDATE roads SET cost = 99")
        # The server maps times to transactions a minute at a time.
        for _ in range(190):
            time.sleep(1)
            sql.run("SELECT txid_current()")
        self.run_each("VACUUM roads; VACUUM roads", sql)
        assert sql.value("SELECT relallvisible FROM pg_class WHERE relname = 'roads'") == "1"
        assert sql.run(route) == [("99",)]
        self.assert_fails("72000", "snapshot too old", old.run, route)
