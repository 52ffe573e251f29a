"""An ordinary role learns nothing through irregpu that SELECT would refuse it."""

import base64
import hashlib
import json
import re

import pytest

from support import ServerTest
from workloads import CALLS, answer, answers, create_tables, table_queries

TABLE_CALLS = {name: call for name, call in CALLS.items() if call.tables}
TABLES = ", ".join(table_queries())

# Each of these would change an answer, or be quoted in an error.
HIDDEN_ROWS = {
    "streets": "(-1, 0, 31337, -31337)",
    "lanes": "(-1, 0, 31337, 1, NULL)",
    "turns": "(ARRAY[0, 31337], -31337)",
    "flights": "('secret', 'p0', 'secret', 1)",
    "houses": "(-1, 5, 'secret', 1, 31337)",
    "posts": "(-1, repeat('secret w0x1 ', 99))",
    "photos": "(-1, 'secret')",
    "bracket": "(31337, 'NaN')",
    "dots": "(31337, 'NaN')",
    "cells": "(0, 0, 31337)",
}

RESIDENT = "SELECT resident FROM irregpu_last_job()"


def all_that_is_said(session, call):
    """Notices of progress are left out, since they come only on a slow machine."""
    rows = answer(session, call)
    return rows, re.sub(r"NOTICE: .* phase, about \d+% done, after \d+ s\n", "", session.messages)


class TestTrust(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            create_tables(sql)
            sql.run("CREATE ROLE guest LOGIN; CREATE ROLE rival LOGIN")
            sql.run("GRANT SELECT ON samples TO PUBLIC")
            sql.run("VACUUM")
            # Which also leaves the graphs resident.
            cls.clean = {name: all_that_is_said(sql, call) for name, call in CALLS.items()}

    @pytest.fixture(autouse=True)
    def guest_without_grants(self, server):
        self.guest = self.connect(user="guest")
        self.sql.run(f"REVOKE ALL ON {TABLES} FROM guest; DROP SCHEMA IF EXISTS own CASCADE")
        self.sql.run("CREATE SCHEMA own; GRANT ALL ON SCHEMA own TO PUBLIC")
        for session in (self.sql, self.guest):
            session.run("SET search_path = own, public")

    def assert_refused(self, calls):
        for name, call in calls.items():
            with self.subtests.test(name):
                self.assert_fails("42501", "permission denied", answer, self.guest, call)
                assert not re.search("NOTICE|DETAIL", self.guest.messages)

    def assert_clean(self, session):
        for name, call in TABLE_CALLS.items():
            with self.subtests.test(name):
                assert all_that_is_said(session, call) == self.clean[name]

    def test_each_table_needs_a_grant(self):
        for table in table_queries():
            self.sql.run(f"GRANT SELECT ON {TABLES} TO guest; REVOKE SELECT ON {table} FROM guest")
            self.assert_refused({n: call for n, call in CALLS.items() if table in call.tables})

    def test_each_column_needs_a_grant(self):
        for table in table_queries():
            columns = self.sql.run(
                f"SELECT json_object_keys(to_json(t)) FROM (TABLE {table} LIMIT 1) t"
            )
            columns = {column for (column,) in columns}
            for withheld in columns - {"id"}:  # which not every function reads
                self.sql.run(f"""GRANT SELECT ON {TABLES} TO guest;
                    REVOKE ALL ON {table} FROM guest;
                    GRANT SELECT ({", ".join(columns - {withheld})}) ON {table} TO guest""")
                calls = {name: call for name, call in CALLS.items() if table in call.tables}
                if withheld == "price":
                    answer(self.guest, calls.pop("gpu_gbdt_score"))
                    answer(self.guest, calls.pop("gpu_gbdt_explain_table"))
                self.assert_refused(calls)

    def test_a_view_lends_its_owners_rights_unless_it_is_a_security_invoker(self):
        for table in table_queries():
            self.sql.run(f"CREATE VIEW {table} AS TABLE public.{table}")
        self.sql.run(f"GRANT SELECT ON {TABLES} TO guest")
        self.assert_clean(self.guest)
        for table in table_queries():
            self.sql.run(f"ALTER VIEW {table} SET (security_invoker)")
        self.assert_refused(TABLE_CALLS)

    def test_hidden_rows_are_in_no_answer_error_or_notice(self):
        for table in table_queries():
            self.sql.run(f"CREATE TABLE {table} AS TABLE public.{table}")
            last = self.sql.value(f"SELECT max(ctid) FROM {table}")
            self.sql.run(f"""CREATE POLICY first_rows ON {table} USING (ctid <= '{last}');
                ALTER TABLE {table} ENABLE ROW LEVEL SECURITY; GRANT SELECT ON {table} TO guest;
                INSERT INTO {table} DEFAULT VALUES;
                INSERT INTO {table} VALUES {HIDDEN_ROWS[table]}""")
        assert answer(self.sql, CALLS["gpu_sssp_text"]) != self.clean["gpu_sssp_text"][0]
        self.assert_clean(self.guest)

    def create_tenants(self, policy):
        self.sql.run(f"""CREATE TABLE roads (tenant text, source int, target int, cost int);
            CREATE POLICY own_rows ON roads USING (tenant = {policy});
            ALTER TABLE roads ENABLE ROW LEVEL SECURITY; GRANT ALL ON roads TO PUBLIC""")

    def test_residency_confirms_no_guess_at_another_roles_rows(self):
        self.create_tenants("current_user")
        for session in (self.connect(user="rival"), self.guest):
            session.run("INSERT INTO own.roads VALUES (current_user, 1, 2, 31337)")
            session.run("CREATE TEMPORARY TABLE mine AS SELECT 1 AS source, 2 AS target, 7 AS cost")
            for call in ("gpu_sssp('own.roads', 1)", "gpu_johnson('TABLE mine OFFSET 0')"):
                for is_resident in "ft":
                    session.run(f"SELECT * FROM {call}")
                    assert session.value(RESIDENT) == is_resident, call

    def test_tenants_of_one_role_keep_their_graphs(self):
        self.create_tenants("current_setting('app.tenant')")
        self.sql.run("INSERT INTO roads SELECT n, 1, 2, n FROM generate_series(1, 9) n")
        for turn in range(3):
            for tenant in range(1, 10):
                self.guest.run(f"SET app.tenant = {tenant}")
                far = self.guest.value("SELECT max(distance) FROM gpu_sssp('roads', 1)")
                assert far == str(tenant)
                if turn == 2:
                    assert self.guest.value(RESIDENT) == "t", tenant

    def test_the_last_job_is_hidden_from_a_role_that_did_not_run_it(self):
        self.sql.run("""CREATE FUNCTION far() RETURNS float8 SECURITY DEFINER
            RETURN (SELECT max(distance) FROM gpu_sssp('streets', 0))""")
        self.guest.run("SELECT far()")
        assert self.guest.value("SELECT irregpu_last_job() IS NULL") == "t"
        answer(self.guest, CALLS["gpu_hough_lines"])
        assert self.guest.value("SELECT function FROM irregpu_last_job()") == "gpu_hough_lines"

    def test_status_views_hide_other_roles_work(self):
        self.sql.run("BEGIN; DECLARE pairs CURSOR FOR SELECT * FROM gpu_apsp('streets')")
        self.sql.run("FETCH pairs")
        assert self.guest.run("TABLE irregpu_jobs") == [(str(self.sql.pid), *[None] * 5)]
        for statement in (
            "TABLE irregpu_resident",
            "SELECT irregpu_list_resident()",
            "SELECT irregpu_evict()",
            "SELECT irregpu_evict('streets')",
        ):
            self.assert_fails("42501", "permission denied", self.guest.run, statement)

    def test_estimates_tell_nothing_of_a_table_behind_ones_own_view(self):
        self.sql.run("CREATE TABLE wages AS TABLE streets; ANALYZE wages")
        estimates = {}
        for cost in (3, 99):
            # Making a view takes no privilege on its tables.
            self.guest.run(f"CREATE VIEW paid{cost} AS SELECT * FROM wages WHERE cost = {cost}")
        for is_granted in (False, True):
            for cost in (3, 99):
                explain = f"EXPLAIN (FORMAT json) SELECT * FROM gpu_sssp('paid{cost}', 0)"
                estimates[cost] = json.loads(self.guest.value(explain))[0]["Plan"]["Plan Rows"]
            assert (estimates[3] != estimates[99]) == is_granted, estimates
            self.sql.run("GRANT SELECT ON wages TO guest")

    def test_a_hostile_search_path_changes_nothing(self):
        self.guest.run("""CREATE TEXT SEARCH CONFIGURATION english (COPY = simple);
            CREATE TABLE pg_class (); CREATE DOMAIN float8 AS int; CREATE DOMAIN int8 AS bool""")
        self.sql.run(f"GRANT SELECT ON {TABLES} TO guest")
        stemmed = """(SELECT gpu_lda_train('stems', 2, 2, options => '{"config": "english"}'))"""
        self.sql.run(
            "CREATE TABLE stems AS SELECT 'cats running' AS body FROM generate_series(1, 4)"
        )
        self.sql.run(
            f"CREATE TABLE stemmed AS SELECT {stemmed} AS model; GRANT ALL ON stemmed TO guest"
        )
        infer = "SELECT gpu_lda_infer(model, 'cats cats') FROM stemmed"
        calls = dict(TABLE_CALLS)
        for table in table_queries():
            self.guest.run(f"CREATE TABLE {table} (); CREATE TEMPORARY TABLE {table} ()")
            for name, call in calls.items():
                query = call.query.replace(f"'{table}'", f"'public.{table}'")
                calls[name] = call._replace(
                    query=query.replace(f"FROM {table}", f"FROM public.{table}")
                )
        self.guest.run("SET search_path = own, pg_temp, pg_catalog, public")
        assert answers(self.guest, calls) == {name: self.clean[name][0] for name in calls}
        assert self.guest.run(infer) == self.sql.run(infer)

    def test_installing_calls_no_function_that_was_planted_in_its_schema(self):
        self.sql.run("CREATE DATABASE planted")
        owner, guest = (self.connect(user=user, dbname="planted") for user in ("postgres", "guest"))
        owner.run("GRANT CREATE ON SCHEMA public TO guest")
        # An exact match is preferred to PostgreSQL's variadic function.
        for count in range(1, 9):
            guest.run(f"""CREATE FUNCTION format({", ".join(["text"] * count)}) RETURNS text
                LANGUAGE plpgsql AS $$ BEGIN RAISE 'called as %', current_user; END $$""")
        owner.run("CREATE EXTENSION irregpu")
        assert guest.value("SELECT count(*) FROM irregpu_devices WHERE device = 'cpu'") == "1"

    def test_a_model_whose_options_cannot_be_shown_is_refused(self):
        options = """'{"seed": 123456789012}'"""
        for kind, training in (
            ("gbdt", "'houses', 'price', rounds => 1"),
            ("lda", "'posts', 2, 1"),
        ):
            model = self.sql.value(f"SELECT gpu_{kind}_train({training}, options => {options})")
            body = base64.b64decode(model.partition(":")[2])[: -hashlib.sha256().digest_size]
            for value in (b"5", rb'"\u0000"', rb'"\ud800"', b"1e999999999", b"[", '"é"'.encode()):
                forged = body.replace(b"123456789012", value.ljust(12))
                text = base64.b64encode(forged + hashlib.sha256(forged).digest()).decode()
                cast = f"'{kind}:{text}'::{kind}_model"
                with self.subtests.test(kind, value=value):
                    if value in (b"5", '"é"'.encode()):
                        shown = self.guest.value(
                            f"SELECT options -> 'seed' FROM gpu_{kind}_info({cast})"
                        )
                        assert shown == value.decode()
                    else:
                        self.assert_fails("22P03", "options", self.guest.run, f"SELECT {cast}")
