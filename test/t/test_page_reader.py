"""The page reader evaluates filters and expressions as the executor does, workers or none."""

import re
from pathlib import Path

import pytest

from shifting_inputs import WITH_WORKERS
from support import ServerTest, details
from workloads import CALLS, Call, answer, create_tables

READERS = {
    "executor": "SET irregpu.enable_direct_read = off",
    "alone": "SET max_parallel_workers_per_gather = 0",
    "workers": f"SET max_parallel_workers_per_gather = 3; {WITH_WORKERS}",
}
FUNCTIONS = {
    name: CALLS[name]
    for name in (
        *("gpu_sssp", "gpu_sssp_text", "gpu_drivingdistance"),
        *("gpu_gbdt_train", "gpu_gbdt_score"),
        *("gpu_lda_train", "gpu_lda_transform"),
        *("gpu_hough_scan", "gpu_hough_point_lines"),
    )
}
FUNCTIONS["gpu_poisson"] = Call(
    "grids", ("cells",), """SELECT * FROM gpu_poisson('cells', options => '{"absent": "solve"}')"""
)

# A table's columns as they are, computed, and cast.
COLUMNS = {
    "streets": (
        "id, source, target, cost",
        "-id AS id, source, target, CASE WHEN n % 3 = 0 THEN sqrt(cost) ELSE 2 END AS cost",
        "id::int8, source::int2, target::int8, cost::numeric",
    ),
    "flights": (
        "id, source, target, cost",
        "upper(id) AS id, source || '' AS source, target, nullif(cost, 3) AS cost",
        "id::varchar(3), source::varchar, target::varchar, cost::real",
    ),
    "houses": (
        "id, area, town, rooms, price",
        "id, ln(1 + area) AS area, upper(town) AS town, rooms % 3 AS rooms, price / 2 AS price",
        "id::text, area::numeric, town::varchar(9), rooms::real, price::float8",
    ),
    "posts": (
        "id, body",
        "id + 1 AS id, replace(body, 'x1', 'y') || ' and so on' AS body",
        "id::text, body::varchar(99)",
    ),
    "photos": ("id, image", "-id AS id, image || '' AS image", "id::text, image::bytea"),
    "dots": ("x, y", "y * 2 AS x, x * 2 + 1 AS y", "x::int, y::numeric(9, 2)"),
    "cells": (
        "x, y, value",
        "y AS x, x + 1 AS y, value * 2 AS value",
        "x::int2, y::int8, value::int",
    ),
}

SHOWN = "n % 7 <> 2"
BARRIER = f"CREATE VIEW {{0}}_barrier WITH (security_barrier) AS SELECT * FROM {{1}} WHERE {SHOWN};"
# Each gives the view {0} of the table {1}. {2}, {3} and {4} are the three lists of columns.
VIEWS = {
    "filtered": f"CREATE VIEW {{0}} AS SELECT {{2}} FROM {{1}} WHERE {SHOWN}",
    "computed": "CREATE VIEW {0} AS SELECT {3} FROM {1}",
    "converted": f"CREATE VIEW {{0}} AS SELECT {{4}} FROM {{1}} WHERE ({SHOWN})::text = 'true'",
    "by_function": "CREATE VIEW {0} AS SELECT {2} FROM {1} WHERE is_shown(n)",
    "by_policy": "CREATE VIEW {0} WITH (security_invoker) AS SELECT {2} FROM {1} WHERE leak(n)",
    "by_barrier": BARRIER + "CREATE VIEW {0} AS SELECT {2} FROM {0}_barrier WHERE leak(n)",
    "united": """CREATE VIEW {0} AS SELECT {2} FROM {1} WHERE n % 7 < 2
        UNION ALL SELECT {2} FROM {1} WHERE n % 7 > 2""",
    "joined": "CREATE VIEW {0} AS SELECT {2} FROM {1} JOIN days ON day = n % 7",
    "by_subquery": "CREATE VIEW {0} AS SELECT {2} FROM {1} WHERE n % 7 IN (TABLE days)",
}
# The planner makes joins of these, and either reader may run those.
JOINS = ("joined", "by_subquery")

SET_UP = f"""CREATE ROLE guest LOGIN; CREATE ROLE rival LOGIN; CREATE SCHEMA spread;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC;
    ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO PUBLIC;
    GRANT USAGE ON SCHEMA spread TO PUBLIC;
    CREATE TABLE days AS SELECT day FROM generate_series(0, 6) day WHERE day <> 2; ANALYZE days;
    CREATE FUNCTION is_shown(n int8) RETURNS bool LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
        AS 'BEGIN RETURN {SHOWN}; END';
    CREATE FUNCTION leak(n int8) RETURNS bool LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 0.0001
        AS $$ BEGIN ASSERT {SHOWN}, 'it saw a hidden row'; RETURN true; END $$"""


def spread(table):
    """A copy with a page for each row and empty pages between, which makes three parts or more."""
    return f"""CREATE TABLE spread.{table} WITH (fillfactor = 10) AS
        SELECT numbered.*, copy, repeat('.', 400) AS pad
        FROM (SELECT *, row_number() OVER () AS n FROM {table}) numbered,
            generate_series(0, (SELECT 150 / count(*) FROM {table})) copy ORDER BY n, copy;
        DELETE FROM spread.{table} WHERE copy > 0; ANALYZE spread.{table};
        CREATE POLICY shown ON spread.{table} USING (is_shown(n));
        ALTER TABLE spread.{table} ENABLE ROW LEVEL SECURITY"""


def costs(view):
    return f"SELECT count(*), sum(vertex * distance) FROM gpu_sssp('{view}', 0)"


class TestPageReader(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            sql.run(SET_UP)
            create_tables(sql)
            for table in COLUMNS:
                sql.run(spread(table))

    def reader(self, name, **parameters):
        session = self.connect(**parameters)
        session.run(f"SET irregpu.enable_resident = off; {READERS[name]}")
        return session

    def star(self, cost="cost", condition="true"):
        """Makes the view `star` anew, with an arc from 0 for each street."""
        self.sql.run(f"""DROP VIEW IF EXISTS star; CREATE VIEW star AS
            SELECT 0 AS source, n AS target, {cost} AS cost
            FROM spread.streets WHERE {condition}""")

    def assert_as_sql(self, session):
        plain = session.run("SELECT count(*) + 1, sum(target * cost::float8) FROM star")
        assert session.run(costs("star")) == plain

    def assert_read_by(self, name, session):
        job = details(session)
        assert job["reader"] == ("executor" if name == "executor" else "direct")
        assert (job.get("workers", 0) > 0) == (name == "workers")

    @pytest.mark.parametrize("view", VIEWS)
    def test_every_family_gets_the_executors_rows(self, view):
        self.sql.run(f"CREATE SCHEMA {view}")
        for table, columns in COLUMNS.items():
            self.sql.run(VIEWS[view].format(f"{view}.{table}", f"spread.{table}", *columns))
        sessions = {name: self.reader(name, user="guest") for name in READERS}
        for function, call in FUNCTIONS.items():
            found = set()
            for name, session in sessions.items():
                session.run(f"SET search_path = {view}, public")
                found.add((answer(session, call), session.messages))
                if view not in JOINS:
                    with self.subtests.test(function=function, reader=name):
                        self.assert_read_by(name, session)
            assert len(found) == 1, function

    def test_the_leaky_function_would_see_hidden_rows_without_a_barrier(self):
        self.star(condition="is_shown(n) AND leak(n)")
        for name in READERS:
            self.assert_fails("P0004", "hidden row", self.reader(name).run, costs("star"))

    def test_an_error_in_any_part_is_the_calls_error(self):
        sessions = [self.reader(name) for name in READERS]
        for n in (1, 300, 800):
            for cost, condition in ((f"1 / abs(n - {n})", "true"), ("cost", f"9 / (n - {n}) < 99")):
                self.star(cost, condition)
                for session in sessions:
                    self.assert_fails("22012", "division by zero", session.run, costs("star"))
        self.star("800 / abs(n - 300)", "n <> 300")
        for session in sessions:
            self.assert_as_sql(session)
        self.wait_until(lambda: not self.sql.run("TABLE irregpu_jobs"), "the jobs were gone")

    @pytest.mark.parametrize(
        ("cost", "condition"),
        [
            ("CASE WHEN cost < 0 THEN current_setting('no.such')::int ELSE cost END", "true"),
            ("coalesce(cost, current_setting('no.such')::int)", "true"),
            ("cost", "CASE WHEN cost > 0 THEN true ELSE n = current_setting('no.such')::int END"),
            ("CASE WHEN n < 0 THEN current_setting('work_mem')::int ELSE cost END", "true"),
        ],
    )
    def test_an_expression_that_no_row_reaches_raises_no_error(self, cost, condition):
        self.star(cost, condition)
        for session in (self.sql, *map(self.reader, READERS)):
            self.assert_as_sql(session)

    @pytest.mark.parametrize("marks", ["IMMUTABLE", "IMMUTABLE PARALLEL RESTRICTED", "STABLE"])
    def test_a_function_that_is_not_parallel_safe_stays_in_the_backend(self, marks):
        self.sql.run(f"""CREATE OR REPLACE FUNCTION own_pid(n int8) RETURNS int LANGUAGE plpgsql
            {marks} AS 'BEGIN RETURN pg_backend_pid(); EXCEPTION WHEN others THEN RETURN 0; END'""")
        session = self.reader("workers")
        for cost, condition in (("own_pid(n)", "true"), ("cost", f"own_pid(n) = {session.pid}")):
            self.star(cost, condition)
            self.assert_as_sql(session)
            assert details(session).get("workers", 0) == 0

    def test_a_volatile_function_is_called_once_for_each_row_in_order(self):
        self.sql.run("CREATE SEQUENCE calls")
        self.star("nextval('calls')", SHOWN)
        order = "SELECT array_agg(distance ORDER BY vertex) FROM gpu_sssp('star', 0)"
        rows = int(self.sql.value(f"SELECT count(*) FROM spread.streets WHERE {SHOWN}"))
        for name in READERS:
            self.sql.run("ALTER SEQUENCE calls RESTART")
            assert self.reader(name).value(order) == f"{{{','.join(map(str, range(rows + 1)))}}}"

    def test_a_volatile_function_follows_the_order_that_the_view_asks_for(self):
        self.sql.run("""CREATE SEQUENCE ranks; CREATE VIEW ranked AS
            SELECT 0 AS source, n AS target, nextval('ranks') AS cost
            FROM (SELECT n FROM spread.streets ORDER BY n DESC) sorted""")
        first = "SELECT vertex FROM gpu_sssp('ranked', 0) WHERE distance = 1"
        assert self.sql.value(first) == self.sql.value("SELECT max(n) FROM spread.streets")

    def test_a_join_whose_hash_table_outgrows_its_memory(self):
        """The planner expects a few rows of the second, where there are many."""
        self.sql.run("CREATE TABLE many AS SELECT generate_series(1, 30000) AS m")
        self.sql.run("""CREATE FUNCTION a_few() RETURNS SETOF int LANGUAGE plpgsql IMMUTABLE ROWS 9
            PARALLEL SAFE AS 'BEGIN RETURN QUERY SELECT generate_series(1, 30000); END'""")
        for other in ("many", "a_few() m", "many WHERE m + 0 = m AND m - 0 = m"):
            self.star(condition=f"n IN (SELECT m FROM {other})")
            for name in READERS:
                session = self.reader(name)
                session.run(
                    "SET work_mem = 64; SET enable_mergejoin = off; SET enable_nestloop = off"
                )
                self.assert_as_sql(session)

    def test_plans_that_the_planner_would_not_choose(self):
        """It joins to a table without statistics by merging, and takes many rows by an index."""
        self.sql.run("""CREATE TABLE ordered AS SELECT generate_series(1, 100000) AS n;
            CREATE INDEX ON ordered (n); ANALYZE ordered; DROP VIEW IF EXISTS star;
            CREATE TABLE kinds WITH (autovacuum_enabled = off) AS SELECT generate_series(0, 3) k""")
        for rest, node, reader in (
            ("JOIN kinds ON k = n % 8", "Merge Join", "direct"),
            ("WHERE n < 30000", "Index", "direct"),
            ("WHERE n < 30", "Index", "executor"),
        ):
            self.sql.run(f"""CREATE OR REPLACE VIEW star AS
                SELECT 0 AS source, n AS target, 1 AS cost FROM ordered {rest}""")
            session = self.reader("alone")
            assert node in str(session.run("EXPLAIN TABLE star"))
            self.assert_as_sql(session)
            assert details(session)["reader"] == reader

    def test_nested_choices_take_little_memory(self):
        cost = "n % 40"
        for _ in range(4):
            branches = " ".join(f"WHEN {n} THEN {n * 7 % 40}" for n in range(40))
            cost = f"CASE {cost} {branches} ELSE 1 END"
        self.star(cost)
        session = self.reader("alone")
        self.assert_as_sql(session)
        status = Path(f"/proc/{session.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 100_000

    def test_workers_have_the_callers_settings_role_and_own_writes(self):
        self.star(
            "cost + extract(hour FROM to_timestamp(n)) + length(current_user)",
            "n % current_setting('app.step')::int = 0",
        )
        session = self.reader("workers")
        session.run("""BEGIN; UPDATE spread.streets SET cost = 99 WHERE n % 50 = 0;
            SET ROLE guest; SET app.step = 2; SET TimeZone = 'Asia/Tokyo'""")
        self.assert_as_sql(session)
        self.assert_read_by("workers", session)

    def test_whole_rows_system_columns_and_added_columns_can_be_read(self):
        self.sql.run("""CREATE TABLE altered AS
            SELECT 1 AS gone, n FROM generate_series(1, 40000) n;
            ALTER TABLE altered DROP gone, ADD later int DEFAULT 7;
            INSERT INTO altered VALUES (40001, 8); DROP VIEW IF EXISTS star""")
        for cost in ("later + 1", "hash_record(altered) & 7", "hashtid(ctid) & 7", "tableoid::int"):
            self.sql.run(f"""CREATE OR REPLACE VIEW star AS SELECT 0 AS source, n AS target,
                {cost} AS cost FROM altered WHERE n % 100 = 1""")
            for name in READERS:
                self.assert_as_sql(self.reader(name))

    def test_privileges_are_checked_when_the_query_is_not_run(self):
        self.sql.run("""CREATE FUNCTION fare(n int8) RETURNS int LANGUAGE plpgsql IMMUTABLE
            AS 'BEGIN RETURN 2; END'; CREATE FUNCTION base_fare() RETURNS int STABLE RETURN 1""")
        self.star("fare(n) + base_fare() + abs(n)", "n % 7 IN (TABLE days)")
        self.sql.run("ALTER VIEW star SET (security_invoker)")
        guest = self.connect(user="guest")
        for privilege in (
            "SELECT ON star",
            "SELECT ON days",
            "SELECT ON spread.streets",
            "EXECUTE ON FUNCTION fare",
            "EXECUTE ON FUNCTION base_fare",
            "EXECUTE ON FUNCTION abs(int8)",
        ):
            for is_inherited in (False, True):
                revoke = f"REVOKE {privilege} FROM PUBLIC"
                if is_inherited:
                    self.sql.run(f"{revoke}; GRANT {privilege} TO rival; GRANT rival TO guest")
                    revoke = "REVOKE rival FROM guest"
                for _ in range(2):
                    self.assert_as_sql(guest)
                assert details(guest)["rows_read"] == 0
                self.sql.run(revoke)
                try:
                    with self.subtests.test(privilege, is_inherited=is_inherited):
                        self.assert_fails("42501", "permission denied", guest.run, costs("star"))
                finally:
                    self.sql.run(f"GRANT {privilege} TO PUBLIC")

    def test_no_role_finds_or_revises_anothers_graph(self):
        """Nor does it learn from the counts how many rows are hidden."""
        self.sql.run("""CREATE VIEW shared AS SELECT 0 AS source, n AS target, cost
            FROM spread.streets WHERE is_shown(n); CREATE VIEW guarded WITH (security_invoker) AS
            SELECT source, target, cost FROM spread.streets""")
        shown = int(self.sql.value("SELECT count(*) FROM shared"))
        for view in ("shared", "guarded"):
            sessions = [self.connect(user=role) for role in ("postgres", "guest", "rival")]
            sessions[0].run(costs(view))
            for session in sessions[1:]:
                session.run(costs(view))
                job = details(session)
                assert (job["rows_read"], job.get("rows_hashed", 0)) == (shown, 0)
                assert "rows_kept" not in job
                self.sql.run("UPDATE spread.streets SET cost = cost + 1 WHERE n = 400")
                session.run(costs(view))
                job = details(session)
                assert (job["rows_read"] + job["rows_kept"], job.get("rows_hashed", 0)) == (
                    shown,
                    0,
                )

    @pytest.mark.parametrize(
        ("edges", "write"),
        [
            ("TABLE skewed", "INSERT INTO skewed VALUES (0, 1, 1)"),
            ("SELECT * FROM skewed WHERE cost < 9", "INSERT INTO skewed VALUES (0, 1, 1)"),
            ("SELECT skewed.* FROM skewed JOIN days ON day = cost", "INSERT INTO days VALUES (9)"),
            (
                "SELECT * FROM skewed WHERE cost < (SELECT max(day) FROM days)",
                "INSERT INTO days VALUES (9)",
            ),
        ],
    )
    def test_serializable_finds_write_skew_through_a_resident_graph(self, edges, write):
        self.sql.run(f"""DROP TABLE IF EXISTS skewed CASCADE; CREATE TABLE skewed AS
            SELECT 0 AS source, n AS target, 1 AS cost FROM generate_series(1, 30000) n;
            CREATE VIEW skew AS {edges}""")
        self.cleanup.callback(self.sql.run, "DELETE FROM days WHERE day = 9")
        route = "SELECT gpu_path('skew', 0, 1)"
        pair = self.connect(), self.connect()
        for steps in ((route, write), (write, route)):
            self.sql.run("VACUUM skewed, days")
            self.sql.run(route)

            def interleave(steps=steps):
                for statement in ("BEGIN ISOLATION LEVEL SERIALIZABLE", *steps, "COMMIT"):
                    for session in pair:
                        session.run(READERS["workers"])
                        session.run(statement)

            self.assert_fails("40001", "read/write dependencies", interleave)
            for session in pair:
                session.run("ROLLBACK")
