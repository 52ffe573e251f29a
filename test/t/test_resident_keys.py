"""Whatever can change an input's rows is in its key, and each part of the key is needed."""

import pytest

from schedules import KINDS, SCHEDULES, Stage, scaled_by
from shifting_inputs import CASES, ROLES, SETTINGS
from support import ServerTest


class KeyTest(ServerTest):
    settings = SETTINGS

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def roles(cls, cluster):
        with cluster.connect() as session:
            session.run(ROLES)


class TestWholeKey(KeyTest):
    @pytest.mark.parametrize("name", CASES)
    def test_a_case_is_never_stale_and_runs_only_if_it_must(self, name):
        with Stage(self.connect) as stage:
            rows_read = stage.play_case(name)
        if CASES[name].is_rerun is not None:
            assert {rows > 0 for rows in rows_read} == {CASES[name].is_rerun}

    @pytest.mark.parametrize("name", SCHEDULES)
    def test_a_schedule_is_never_stale(self, name):
        for kind in KINDS:
            with self.subtests.test(kind), Stage(self.connect) as stage:
                stage.play_schedule(SCHEDULES[name], kind)

    def test_a_function_that_is_replaced_during_a_call_and_put_back(self):
        """The call computes rows by both definitions, and no later one may be given those."""
        gate = """CREATE FUNCTION gate(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
            IF n = 400 THEN PERFORM pg_advisory_xact_lock_shared(1); PERFORM FROM pg_am; END IF;
            RETURN scaled(n); END $$"""
        with Stage(self.connect) as stage:
            stage.play_schedule("")
            stage.run("one", f"{scaled_by(1)} {gate}; SELECT pg_advisory_lock(1)")
            stage.run("one", "CREATE VIEW v AS SELECT source, target, gate(target) AS cost FROM t")
            caller = stage.session("caller")
            caller.send("SELECT gpu_sssp('v', 0)")
            blocked = f"SELECT cardinality(pg_blocking_pids({caller.pid}))"
            self.wait_until(lambda: self.sql.value(blocked) == "1", "the call was at the gate")
            stage.run("one", scaled_by(2))
            stage.run("one", "SELECT pg_advisory_unlock(1)")
            caller.wait()
            stage.check("new", "v")
            stage.run("one", scaled_by(1))
            stage.check("new", "v")
