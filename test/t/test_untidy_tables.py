"""Tables as people have them give a clean table's result, or a message that names the cause."""

import re
from collections import Counter

import pytest

from harness import SqlError, literal
from support import ServerTest
from workloads import CALLS, SAMPLES, create_tables, table_queries

NUMBERS = ("integer", "double precision")
QUERIES = {name: call.query for name, call in CALLS.items() if call.tables}
# A model also holds names and counts of rows, so only what it has learned is compared.
for trainer in ("gpu_gbdt_train", "gpu_gbdt_tune", "gpu_gbdt_update"):
    QUERIES[trainer] = f"""SELECT lower(node::text)
        FROM ({QUERIES[trainer]}) trained (model), gpu_gbdt_trees(model) node"""
for trainer in ("gpu_lda_train", "gpu_lda_update"):
    QUERIES[trainer] = f"""SELECT gpu_lda_topics(model, NULL)
        FROM ({QUERIES[trainer]}) trained (model)"""
# These take a query, and as in pgRouting it names the columns and may hold no NULL.
TAKE_QUERIES = {name for name, query in QUERIES.items() if "'SELECT " in query}

ODD_SCHEMA = '"Q1 ""final""; DROP TABLE samples; --%s\\"'


def odd(name):
    return f'"{name.title()} %n ""é\'; --"'


def results(session, queries=QUERIES):
    return {name: sorted(session.run(query), key=repr) for name, query in queries.items()}


class TestUntidyTables(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            create_tables(sql)
            cls.clean = results(sql)
            cls.columns = {
                table: dict(
                    sql.run(f"""SELECT attname, atttypid::regtype FROM pg_attribute
                        WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum""")
                )
                for table in table_queries()
            }

    @pytest.fixture(autouse=True)
    def empty_schemas(self, server):
        self.sql.run("DROP SCHEMA IF EXISTS untidy, tidied CASCADE")
        self.sql.run("CREATE SCHEMA untidy; CREATE SCHEMA tidied; SET search_path = untidy, public")

    def copy_tables(self, select=lambda column, kind: column):
        for table, columns in self.columns.items():
            items = ", ".join(select(*column) for column in columns.items())
            self.sql.run(f"CREATE TABLE untidy.{table} AS SELECT {items} FROM public.{table}")

    def assert_same(self, got, expected):
        for name, rows in got.items():
            with self.subtests.test(name):
                assert rows
                assert rows == expected[name]

    def assert_same_as_when_tidied(self):
        """For tables whose values or order differ from the clean ones'."""
        got = results(self.sql)
        for table, columns in self.columns.items():
            self.sql.run(f"CREATE TABLE tidied.{table} (LIKE public.{table})")
            self.sql.run(f"INSERT INTO tidied.{table} SELECT {', '.join(columns)} FROM {table}")
        self.sql.run("SET search_path = tidied, public")
        self.assert_same(got, results(self.sql))

    def test_quoted_names_in_another_schema(self):
        self.copy_tables(lambda column, kind: f'{column} AS "{column.title()}"')
        queries = {name: query for name, query in QUERIES.items() if name not in TAKE_QUERIES}
        self.sql.run(f"CREATE SCHEMA {ODD_SCHEMA}")
        for table in self.columns:
            self.sql.run(f"ALTER TABLE {table} RENAME TO {odd(table)}")
            self.sql.run(f"ALTER TABLE {odd(table)} SET SCHEMA {ODD_SCHEMA}")
            name = literal(f"{ODD_SCHEMA}.{odd(table)}")
            queries = {key: query.replace(f"'{table}'", name) for key, query in queries.items()}
        self.assert_same(results(self.sql, queries), self.clean)
        query = literal(f"TABLE {ODD_SCHEMA}.{odd('streets')}")
        self.assert_fails("42703", '"Source"', self.sql.run, f"SELECT gpu_dijkstra({query}, 0, 1)")

    def test_columns_with_odd_names(self):
        self.copy_tables(lambda column, kind: f"{column} AS {odd(column)}")
        roles = {
            "gpu_sssp": {role: role for role in ("source", "target", "cost", "id")},
            "gpu_path_text": {role: role for role in ("source", "target", "cost", "id")},
            "gpu_lda_transform": {"id": "id", "text": "body"},
            "gpu_hough_scan": {"id": "id", "image": "image"},
            "gpu_hough_points": {"x": "x", "y": "y"},
            "gpu_poisson": {"x": "x", "y": "y", "value": "value"},
        }

        def named(column):
            return literal(odd(column)[1:-1].replace('""', '"'))

        queries = {
            name: QUERIES[name][:-1]
            + "".join(f", {role}_column => {named(column)}" for role, column in columns.items())
            + ")"
            for name, columns in roles.items()
        }
        self.assert_same(results(self.sql, queries), self.clean)
        model = (
            f"gpu_gbdt_train('houses', {named('price')}, rounds => 4, id_column => {named('id')})"
        )
        scores = f"SELECT * FROM gpu_gbdt_score({model}, 'houses', {named('id')})"
        assert Counter(self.sql.run(scores)) == Counter(self.clean["gpu_gbdt_score"])

    def test_numeric_columns(self):
        self.copy_tables(lambda column, kind: f"{column}::numeric" if kind in NUMBERS else column)
        self.assert_same_as_when_tidied()

    def test_real_columns(self):
        self.copy_tables(lambda column, kind: f"{column}::real" if kind in NUMBERS else column)
        self.assert_same_as_when_tidied()

    def test_domains_over_domains(self):
        for kind in {kind for columns in self.columns.values() for kind in columns.values()}:
            self.sql.run(f'CREATE DOMAIN "inner {kind}" AS {kind}')
            self.sql.run(f'CREATE DOMAIN "outer {kind}" AS "inner {kind}" CHECK (true)')
        self.copy_tables(lambda column, kind: f'{column}::"outer {kind}"')
        self.assert_same(results(self.sql), self.clean)

    def test_dropped_columns(self):
        self.copy_tables(
            lambda column,
            kind: f"{'7::int2' if kind in NUMBERS else column} AS old_{column}, {column}"
        )
        for table, columns in self.columns.items():
            self.sql.run(f"ALTER TABLE {table} " + ", ".join(f"DROP old_{c}" for c in columns))
        self.assert_same(results(self.sql), self.clean)

    def test_partitions_with_their_columns_in_another_order(self):
        for table, columns in self.columns.items():
            key = next(iter(columns))
            backward = ", ".join(f"{column} {kind}" for column, kind in reversed(columns.items()))
            self.sql.run(f"""CREATE TABLE {table} (LIKE public.{table}) PARTITION BY HASH ({key});
                CREATE TABLE {table}0 PARTITION OF {table} FOR VALUES WITH (MODULUS 2, REMAINDER 0)
                    PARTITION BY LIST ({key});
                CREATE TABLE {table}00 PARTITION OF {table}0 DEFAULT;
                CREATE TABLE {table}1 (gone int, {backward});
                ALTER TABLE {table}1 DROP gone;
                ALTER TABLE {table} ATTACH PARTITION {table}1
                    FOR VALUES WITH (MODULUS 2, REMAINDER 1);
                INSERT INTO {table} TABLE public.{table}""")
        self.assert_same_as_when_tidied()

    def test_rows_of_nothing_but_nulls(self):
        for table in self.columns:
            self.sql.run(f"""CREATE TABLE {table} (LIKE public.{table});
                INSERT INTO {table} DEFAULT VALUES; INSERT INTO {table} TABLE public.{table};
                INSERT INTO {table} DEFAULT VALUES""")
        for name, query in QUERIES.items():
            with self.subtests.test(name):
                if name in TAKE_QUERIES and "WHERE" not in query:
                    self.assert_fails("22004", "holds a NULL", self.sql.run, query)
                    continue
                # A function with a result for each row has one for these too, with no id.
                rows = [row for row in self.sql.run(query) if row[0] is not None]
                assert sorted(rows, key=repr) == self.clean[name]

    def assert_same_or_explained(self, name, column):
        try:
            if sorted(self.sql.run(QUERIES[name]), key=repr) == self.clean[name]:
                return
        except SqlError as error:
            assert error.sqlstate == "42804", error
        assert re.search(f'"{column}".* (not a number|text)', self.sql.messages)

    def test_numbers_loaded_as_text(self):
        self.copy_tables()
        for table, columns in self.columns.items():
            for column in (column for column, kind in columns.items() if kind in NUMBERS):
                self.sql.run(f"ALTER TABLE {table} ALTER {column} TYPE text")
                for name, query in QUERIES.items():
                    if table not in CALLS[name].tables or "WHERE" in query:
                        continue
                    with self.subtests.test(name, column=column):
                        self.assert_same_or_explained(name, column)
                kind = columns[column]
                self.sql.run(
                    f"ALTER TABLE {table} ALTER {column} TYPE {kind} USING {column}::{kind}"
                )

    def test_a_latin1_database(self):
        self.sql.run("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
        latin = self.connect(dbname="latin")
        latin.run("CREATE EXTENSION irregpu")
        for session in (self.sql, latin):
            for table, query in table_queries().items():
                session.run(f"CREATE TABLE {table} AS {query}")
            session.run("""UPDATE flights SET id = 'ÿ' || id, target = replace(target, 'p4', 'é');
                UPDATE houses SET town = replace(town, 'o', 'ö');
                UPDATE posts SET body = replace(body, 'x1', 'ßÉ');
                ALTER TABLE houses RENAME area TO größe;
                ALTER TABLE photos ALTER id TYPE text USING 'ñ' || id""")
            session.run(f"CREATE TABLE samples AS {SAMPLES}")
        self.assert_same(results(latin), results(self.sql))
        for session in (self.sql, latin):
            self.assert_fails("22023", '"ñu"', session.run, "SELECT gpu_sssp_text('flights', 'ñu')")
