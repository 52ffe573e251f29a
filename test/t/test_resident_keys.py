"""Whatever can change an input's rows is in its key."""

import pytest

from schedules import SCHEDULES, VIRTUAL_COLUMN
from shifting_inputs import CASES, ROLES, SETTINGS
from stage import KINDS, Stage, check_copied_databases
from support import ServerTest


class TestResidentKeys(ServerTest):
    settings = SETTINGS

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def roles(cls, cluster):
        with cluster.connect() as session:
            session.run(ROLES)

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

    def test_a_virtual_column_gets_another_expression(self):
        if self.cluster.version < 18:
            pytest.skip("virtual columns came with PostgreSQL 18")
        with Stage(self.connect) as stage:
            stage.play_schedule(VIRTUAL_COLUMN)

    def test_a_copy_of_a_database_has_the_same_files_but_its_own_rows(self):
        check_copied_databases(self.cluster)
