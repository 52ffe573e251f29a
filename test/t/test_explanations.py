"""A table's SHAP values, against the function for one row, and Shapley's formula.

xgboost_support.py compares them with XGBoost's.
"""

import json
from itertools import groupby

import pytest

import tree_oracle as oracle
from harness import literal
from support import details
from watching import WatchedTest

MODEL = "(SELECT model FROM m)"


class TestExplanations(WatchedTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            sql.run("""CREATE TABLE m AS SELECT NULL::gbdt_model AS model;
                CREATE TABLE t AS SELECT *, a * coalesce(b, 9) + length(kind) + pair[1] +
                    extract(hour FROM at) / 5 + hashtext(shop) % 3 AS amount,
                    (a + length(kind))::int % 2 = 0 AS chosen, 'g' || (a + id % 2)::int % 4 AS grade
                FROM (SELECT id, id * 37 % 101 / 10.0::float8 AS a, nullif(id % 7, 3) AS b,
                    1 AS same, repeat('k', id % 5) AS kind, 's' || id * 13 % 47 AS shop,
                    ARRAY[id % 3, id % 11, 0] AS pair, ARRAY[id % 9, 900 + id % 13] AS places,
                    ARRAY[1, id % 4] AS counts, timestamp '2020-01-01' + id * interval '7 h' AS at
                    FROM generate_series(1, 30000) id) f;
                CREATE VIEW few AS SELECT * FROM t WHERE id <= 600""")

    def train(self, label, arguments="rounds => 5", table="few", **options):
        self.sql.run(f"""UPDATE m SET model = gpu_gbdt_train('{table}', '{label}', {arguments},
            options => {literal(json.dumps(options))})""")

    def train_on_all_kinds(self, label, rounds=5, **options):
        columns = (
            "'{a,b,same,kind,shop,pair,at}', index_column => 'places', value_column => 'counts'"
        )
        self.train(label, f"{columns}, rounds => {rounds}", **options)

    def assert_as_row_by_row(self, table, top="NULL", for_class="NULL"):
        """To the bit, and in the same order."""
        digest = "count(*), md5(string_agg(concat_ws(' ', id, feature, contribution), ','))"
        expected = self.sql.run(f"""SELECT {digest} FROM {table} r, LATERAL (SELECT *
            FROM gpu_gbdt_explain({MODEL}, r, {for_class}) LIMIT {top} + 1) e""")
        assert int(expected[0][0]) > 0
        call = f"gpu_gbdt_explain_table({MODEL}, '{table}', {top}, {for_class})"
        for device in self.devices:
            assert self.connect(device).run(f"SELECT {digest} FROM {call}") == expected

    def test_every_kind_of_feature_and_class(self):
        for label, classes in (("amount", []), ("chosen", ["'false'"]), ("grade", ["'g2'"])):
            self.train_on_all_kinds(label)
            for for_class in ("NULL", *classes):
                self.assert_as_row_by_row("few", for_class=for_class)
            self.assert_as_row_by_row("few", top=2)
        self.assert_as_row_by_row("few", top=1000)

    def test_many_batches_of_many_chunks(self):
        self.train_on_all_kinds("grade", rounds=2, max_depth=4)
        self.change_setting("threads", "1")
        self.assert_as_row_by_row("t", top=1)

    def test_a_default_model_speaks_of_the_columns_and_adds_up(self):
        self.train("amount", "'{a,b,shop,at}'")
        self.sql.run("CREATE VIEW some_rows AS SELECT * FROM t WHERE id BETWEEN 580 AND 620")
        self.assert_as_row_by_row("some_rows")
        assert self.sql.run(f"""SELECT DISTINCT names, abs(total - prediction) < 1e-9
            FROM gpu_gbdt_score({MODEL}, 'some_rows') JOIN (
                SELECT id, sum(contribution) AS total,
                       string_agg(feature, ' ' ORDER BY feature COLLATE "C") AS names
                FROM gpu_gbdt_explain_table({MODEL}, 'some_rows') GROUP BY id) e USING (id)""") == [
            ("(base value) a at b shop", "t")
        ]

    def test_shapleys_formula(self):
        features = ["a", "b", "same", "kind"]
        self.train("amount", f"ARRAY{features}, rounds => 3", max_depth=7)
        nodes = self.sql.value("SELECT json_agg(n) FROM m, gpu_gbdt_trees(model) n")
        trees = [list(tree) for _, tree in groupby(json.loads(nodes), lambda node: node["tree"])]
        rows = json.loads(self.sql.value("SELECT json_object_agg(id, few) FROM few"))
        explained = self.sql.run(f"""SELECT * FROM gpu_gbdt_explain_table({MODEL}, 'few')
            WHERE id::int % 50 = 3 AND feature <> '(base value)'""")
        assert len(explained) == 12 * len(features)
        for number, feature, contribution in explained:
            expected = oracle.shapley(trees, rows[number], features, feature)
            assert float(contribution) == pytest.approx(expected, abs=1e-11)

    def test_the_deepest_trees_in_several_pieces(self):
        self.sql.run("""CREATE TEMP TABLE ladder AS SELECT i AS id, ARRAY[i % 300] AS rung,
            '{1}'::int[] AS one, 1.03::float8 ^ (i % 300) AS y FROM generate_series(1, 600) i;
            CREATE TABLE rungs AS SELECT * FROM ladder WHERE id % 15 = 0""")
        sparse = "'{}', index_column => 'rung', value_column => 'one', rounds => 3"
        self.train("y", sparse, "ladder", max_depth=0, eta=0.1, reg_lambda=0)
        assert self.sql.value("SELECT max(depth) FROM m, gpu_gbdt_trees(model)") == "255"
        self.assert_as_row_by_row("rungs")
        error = self.sql.value(f"""SELECT max(abs(total - gpu_gbdt_predict({MODEL}, r)))
            FROM rungs r JOIN (SELECT id::int, sum(contribution) AS total
                  FROM gpu_gbdt_explain_table({MODEL}, 'rungs') GROUP BY 1) e USING (id)""")
        assert float(error) < 1e-9

    def test_no_splits_no_rows_and_no_ids(self):
        self.sql.run("""CREATE TEMP VIEW nothing AS SELECT * FROM t WHERE id < 0;
            CREATE TEMP VIEW named AS SELECT nullif(kind, 'k') AS name, same FROM t WHERE id < 3""")
        self.train("b", "'{same}', rounds => 2", base_score=3, eta=1e-300)
        explain = f"SELECT * FROM gpu_gbdt_explain_table({MODEL}, "
        assert self.sql.run(explain + "'nothing')") == []
        assert self.sql.run("SELECT * FROM gpu_gbdt_explain_table(NULL, 't')") == []
        for column, ids in (("name", [None, "kk"]), ("", [None, None])):
            assert self.sql.run(explain + f"'named', id_column => '{column}')") == [
                (name, *item) for name in ids for item in (("(base value)", "3"), ("same", "0"))
            ]
        for sqlstate, text, arguments in (
            ("22023", "top", "'t', 0)"),
            ("22023", 'no class "x"', "'t', for_class => 'x')"),
            ("22023", "depth", """'t', options => '{"depth": 1}')"""),
            ("42703", "id_column", "'named')"),
        ):
            self.assert_fails(sqlstate, text, self.sql.run, explain + arguments)

    def test_a_cursor_goes_back_across_batches(self):
        self.train_on_all_kinds("grade")
        query = f"SELECT * FROM gpu_gbdt_explain_table({MODEL}, 't', 2)"
        rows = self.sql.run(query)
        self.sql.run(f"BEGIN; DECLARE c SCROLL CURSOR FOR {query}")
        for place in (20000, 1, 90000, 45678, 2):
            assert self.sql.run(f"FETCH ABSOLUTE {place} FROM c") == [rows[place - 1]]
        self.sql.run("COMMIT")

    def test_a_result_that_would_not_fit_is_computed_as_it_is_read(self):
        self.sql.run("""CREATE TABLE words AS SELECT i AS id, hashint4(i) % 100 AS y,
            ARRAY[i % 3001, 4000 + i % 2999] AS word, '{1,1}'::int[] AS times
            FROM generate_series(1, 200000) i;
            CREATE VIEW some_words AS SELECT * FROM words WHERE id < 3000""")
        sparse = "'{}', index_column => 'word', value_column => 'times', rounds => 30"
        self.train("y", sparse, "some_words", max_depth=100, eta=1, reg_lambda=0)
        assert int(self.sql.value("SELECT count(*) FROM m, gpu_gbdt_importance(model)")) > 2000
        call = f"gpu_gbdt_explain_table({MODEL}, 'words')"
        for device in self.devices:
            session = self.connect(device)
            assert len(session.run(f"SELECT * FROM {call} LIMIT 5")) == 5
            assert details(session)["peak_bytes"] < 700e6  # the whole result has 400 million rows
            self.check_cancel(session, f"SELECT count(*) FROM {call}")

    def test_rows_of_any_layout_predict_as_their_table_does(self):
        self.sql.run("""CREATE TEMP TABLE packed AS SELECT id, id % 2 = 0 AS flag, a,
            gen_random_uuid() AS gone, b::int2, a::real AS narrow, at, pair[2]::int8 AS big, amount,
            kind FROM t WHERE id < 5000""")
        features = "'{flag,a,b,narrow,at,big}', rounds => 70"
        self.train("amount", features, "packed", max_depth=4)
        self.change_setting("threads", "1")
        for change in ("ADD extra int DEFAULT 1", "DROP gone", "ALTER b TYPE numeric"):
            assert self.sql.run(f"""SELECT DISTINCT prediction = gpu_gbdt_predict({MODEL}, p),
                    prediction = gpu_gbdt_predict({MODEL}, spelled)
                FROM gpu_gbdt_score({MODEL}, 'packed') s JOIN packed p ON p.id = s.id::int,
                     LATERAL (SELECT kind, flag, a, b, narrow, at, big) spelled""") == [("t", "t")]
            self.sql.run(f"ALTER TABLE packed {change}")
