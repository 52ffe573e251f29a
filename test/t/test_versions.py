"""What versions after PostgreSQL 15 add, where it touches the way that tables are read."""

import pytest

import workloads
from harness import SqlError
from harness.cluster import major_version
from support import ServerTest

DISTANCE = "SELECT distance FROM gpu_path('roads', 0, 2) WHERE vertex = 2"
WAY = "SELECT details->>'reader', resident FROM irregpu_last_job()"


def since(version):
    return pytest.mark.skipif(major_version() < version, reason=f"it takes PostgreSQL {version}")


@since(16)
class TestLaterVersions(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            workloads.create_tables(sql)
            cls.expected = workloads.answers(sql)

    def create_roads(self, cost):
        self.sql.run(f"""CREATE TABLE roads (source int, target int, near float8, far float8,
                         cost float8 GENERATED ALWAYS AS {cost})""")
        self.cleanup.callback(self.sql.run, "DROP TABLE roads")
        self.sql.run("INSERT INTO roads VALUES (0, 1, 1, 10), (1, 2, 2, 20)")
        self.sql.run("VACUUM roads")

    def assert_distance(self, expected):
        for resident in "ft":
            assert self.sql.value(DISTANCE) == expected
            assert self.sql.run(WAY) == [("direct", resident)]

    def copy_with_virtual_columns(self, table, schema, expression):
        columns = self.sql.run(f"""SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
                                   WHERE attrelid = 'public.{table}'::regclass AND attnum > 0""")
        stored = [f"stored_{name} {kind}" for name, kind in columns]
        virtual = [
            f"{name} {kind} GENERATED ALWAYS AS ({expression.format(f'stored_{name}')}) VIRTUAL"
            for name, kind in columns
        ]
        self.sql.run(f"CREATE TABLE {schema}.{table} ({', '.join(stored + virtual)})")
        self.sql.run(f"INSERT INTO {schema}.{table} TABLE public.{table}")
        # Columns are found by their types too, so the stored ones must be out of sight.
        names = ", ".join(name for name, _ in columns)
        self.sql.run(f"ALTER TABLE {schema}.{table} RENAME TO whole_{table}")
        self.sql.run(f"CREATE VIEW {schema}.{table} AS SELECT {names} FROM {schema}.whole_{table}")

    @since(18)
    def test_every_function_reads_virtual_columns(self):
        for schema, expression in (("renamed", "{}"), ("computed", "coalesce({0}, {0})")):
            self.sql.run(f"CREATE SCHEMA {schema}")
            for table in workloads.table_queries():
                self.copy_with_virtual_columns(table, schema, expression)
            self.sql.run(f"SET search_path = {schema}, public")
            assert workloads.answers(self.sql) == self.expected, schema

    @since(18)
    def test_a_new_virtual_expression_is_never_stale(self):
        """It changes no page."""
        self.create_roads("(near) VIRTUAL")
        self.assert_distance("3")
        for expression, distance in (("far", "30"), ("far + near", "33"), ("far - near", "27")):
            self.sql.run(f"ALTER TABLE roads ALTER cost SET EXPRESSION AS ({expression})")
            self.assert_distance(distance)

    @since(18)
    def test_a_row_is_predicted_with_its_virtual_columns(self):
        self.sql.run("""CREATE TABLE flats (id int, size int, town text, rooms int,
                        area int GENERATED ALWAYS AS (size / 2) VIRTUAL)""")
        self.sql.run("INSERT INTO flats SELECT id, 2 * area, town, rooms FROM houses")
        for query in (
            "SELECT gpu_gbdt_predict(trees, r) FROM samples, {} r ORDER BY id",
            "SELECT prediction FROM samples, gpu_gbdt_score(trees, '{}')",
        ):
            stored, virtual = (self.sql.run(query.format(table)) for table in ("houses", "flats"))
            assert virtual == stored
            assert len(set(stored)) > 10

    @since(17)
    def test_a_new_stored_expression_is_never_stale(self):
        self.create_roads("(near) STORED")
        self.assert_distance("3")
        self.sql.run("ALTER TABLE roads ALTER cost SET EXPRESSION AS (far + near)")
        self.assert_distance("33")

    @since(17)
    def test_the_right_to_maintain_is_no_right_to_read(self):
        self.sql.run("CREATE ROLE janitor IN ROLE pg_maintain")
        self.sql.run("SET ROLE janitor")
        self.assert_fails("42501", "streets", self.sql.run, workloads.CALLS["gpu_sssp"].query)

    @since(17)
    def test_transaction_timeout_ends_the_job(self):
        session = self.connect()
        session.run("SET transaction_timeout = 500")
        with pytest.raises(SqlError, match="transaction timeout"):
            session.run("SELECT gpu_lda_train('posts', 200, 1000000)")
        self.wait_until(lambda: not self.sql.run("TABLE irregpu_jobs"), "the job has ended")

    def test_a_generic_plan_is_explained_without_its_arguments(self):
        statement = "EXPLAIN (GENERIC_PLAN) SELECT * FROM gpu_sssp($1, $2, options => $3)"
        assert b"Custom Scan" in self.psql("postgres", statement)
