"""Models and training in a real server: dumps, encodings, readers, memory and cancelling."""

import json
import re
from pathlib import Path

import pytest

from support import details
from watching import WatchedTest

TRAIN = "gpu_gbdt_train('wide', 'y', rounds => 3)"


class TestTreeServer(WatchedTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            columns = ", ".join(f"hashint8(i * 9 + {n}) AS x{n}" for n in range(9))
            sql.run(f"""CREATE TABLE wide AS SELECT i AS id, {columns}, i % 3 = 0 AS flag,
                date '2020-01-01' + i % 99 AS day, timestamp '2020-01-01' + i * interval '1s' AS at,
                i % 7 AS y FROM generate_series(1, 30000) i""")

    def test_dump_and_restore_into_another_encoding(self):
        self.restore_from_latin1("""
            CREATE TABLE t AS SELECT i AS id,
                (ARRAY['Åre', 'Évian', repeat('ö', 200)])[i % 3 + 1] "städte",
                (ARRAY['süß', 'café', 'thé'])[i % 3 + 1] AS y FROM generate_series(1, 90) i;
            CREATE TABLE m AS SELECT gpu_gbdt_train('t', 'y') AS model;
            CREATE VIEW v AS SELECT s.id, y, class, gpu_gbdt_classify(model, t)
            FROM m, gpu_gbdt_score(model, 't') s JOIN t ON t.id = s.id::int""")
        right = "SELECT count(*) FROM v WHERE y = class AND y = gpu_gbdt_classify"
        assert [self.psql(name, right) for name in ("latin", "restored")] == [b"90\n"] * 2
        self.check_binary_copy("m", "gbdt_model")

    def test_every_reader_gives_the_same_model(self):
        self.sql.run(
            "CREATE TABLE texty AS SELECT *, 'k' || x0 % 50 AS k, ARRAY[x1, x2] a FROM wide"
        )
        for table in ("wide", "texty"):
            train = f"gpu_gbdt_train('{table}', 'y', rounds => 3, validation => '{table}')"
            models, readers = set(), []
            for setting in (
                "min_parallel_table_scan_size = 0",
                "max_parallel_workers_per_gather = 0",
                "irregpu.enable_direct_read = off",
            ):
                session = self.connect()
                session.run(f"SET {setting}")
                models.add(session.value(f"SELECT {train}"))
                readers += session.run("""SELECT details ->> 'reader', details -> 'workers' > '0'
                    FROM irregpu_last_job()""")
            assert readers == [("direct", "t"), ("direct", "f"), ("executor", "f")]
            assert len(models) == 1

    def test_a_table_of_1600_columns(self):
        columns = ", ".join(f"(i * {n} % 1601)::int2 AS x{n}" for n in range(1, 1599))
        self.sql.run(f"""CREATE TABLE widest AS SELECT {columns}, (i % 2)::text AS odd, i % 2 AS y
            FROM generate_series(1, 300) i""")
        self.sql.run("CREATE TABLE m AS SELECT gpu_gbdt_train('widest', 'y', rounds => 2) AS model")
        assert "x50 and 1549 more" in self.sql.messages
        right = "SELECT count(*) FROM m, widest w WHERE gpu_gbdt_classify(model, w) = y::text"
        assert self.sql.value(right) == "300"

    def test_thousands_of_categories(self):
        self.sql.run("""CREATE TEMP VIEW codes AS
            SELECT 'c' || i % n AS code, hashint4(i % n) > 0 AS y
            FROM unnest('{1000,5000}'::int[]) n, generate_series(1, 20000) i""")
        accuracy = self.sql.value("""SELECT value FROM gpu_gbdt_evaluate(
            gpu_gbdt_train('codes', 'y', rounds => 40), 'codes') WHERE metric = 'accuracy'""")
        assert float(accuracy) == 1

    def test_a_rare_flag_outside_the_sample_is_learnt(self):
        self.sql.run("""CREATE TEMP VIEW rare AS SELECT (i BETWEEN 7 AND 10)::int * 9 AS y,
            ARRAY[i = 7, i = 8, i = 9, i = 10]::int[] AS flags FROM generate_series(1, 800000) i""")
        used = "SELECT count(*) FROM gpu_gbdt_importance(gpu_gbdt_train('rare', 'y', rounds => 1))"
        assert self.sql.value(used) == "4"

    def test_deep_trees_take_memory_by_their_real_nodes(self):
        for device in self.devices:
            for method in ("exact", "hist"):
                session = self.connect(device)
                options = {"max_depth": 20, "objective": "multi:softprob", "tree_method": method}
                ((depth, nodes),) = session.run(f"""SELECT max(depth), count(*)
                    FROM gpu_gbdt_trees(gpu_gbdt_train('wide', 'y', exclude => '{{flag,day,at}}',
                         rounds => 1, options => '{json.dumps(options)}'))""")
                assert depth == "20"
                assert int(nodes) > 1000
                assert details(session)["peak_bytes"] < 100e6

    def test_large_values_are_read_one_at_a_time(self):
        self.sql.run("""CREATE TABLE big AS SELECT repeat(i::text, 2000000) AS note, i AS x, i AS y
            FROM generate_series(10, 69) i""")
        session = self.connect()
        session.run("SELECT gpu_gbdt_train('big', 'y', rounds => 1)")
        status = Path(f"/proc/{session.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 120_000

    def test_a_model_is_unpacked_once_and_let_go(self):
        kept = "SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'irregpu model'"
        self.sql.run(f"CREATE TEMP TABLE stored AS SELECT {TRAIN} AS model")
        self.sql.run("""CREATE FUNCTION pg_temp.guess(r wide) RETURNS float8 LANGUAGE sql
            AS 'SELECT gpu_gbdt_predict(model, r) FROM stored'""")
        total = "SELECT sum(pg_temp.guess(w)) FROM wide w WHERE id < 100"
        before = self.sql.value(total)
        assert self.sql.value(kept) == "1"
        self.sql.run("UPDATE stored SET model = gpu_gbdt_train('wide', 'x0', rounds => 3)")
        assert self.sql.value(total) != before
        assert self.sql.value(kept) == "2"

        large = """gpu_gbdt_train('wide', 'x0', rounds => 16,
            options => '{"max_depth": 0, "tree_method": "exact", "lambda": 0}')"""
        self.sql.run(f"UPDATE stored SET model = {large}")
        self.sql.run(total)
        size = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name ~ '^irregpu'"
        assert self.sql.value(kept) == "1"
        assert int(self.sql.value(size)) > 32 << 20
        self.sql.run(f"UPDATE stored SET model = {TRAIN}")
        assert self.sql.value(total) == before
        assert self.sql.value(kept) == "1"
        assert int(self.sql.value(size)) < 1 << 20

    def test_kept_models_count_their_row_types(self):
        others = ", ".join(f"1 AS other{n}" for n in range(1000))
        self.sql.run(f"CREATE TEMP TABLE broad AS SELECT 1 AS x, 1 AS y, {others}")
        self.sql.run("""SELECT count(gpu_gbdt_predict(gpu_gbdt_train('broad', 'y', '{x}',
            rounds => 1, options => jsonb_build_object('seed', n)), b))
            FROM broad b, generate_series(1, 600) n""")
        kept = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name ~ '^irregpu'"
        assert 30 << 20 < int(self.sql.value(kept)) < 33 << 20

    def test_cancelled_training_frees_everything(self):
        for device in self.devices:
            for method in ("exact", "hist"):
                endless = f"""SELECT gpu_gbdt_train('wide', 'y', rounds => 1000000,
                    validation => 'wide', options => '{{"tree_method": "{method}"}}')"""
                trains = "function = 'gpu_gbdt_train' AND progress > 0"
                self.check_cancel(self.connect(device), endless, trains)

    def test_running_out_of_memory_at_any_point(self):
        train = f"SELECT {TRAIN}"
        rows = self.sql.run(train)
        for device in self.devices:
            self.limit_memory(device, "9MB")
            self.assert_fails("53200", "out of", self.connect(device).run, train)
            if device == "gpu":
                assert self.sql.run(train) == rows
            limits = [f"{megabytes}MB" for megabytes in range(11, 25, 2)]
            outcomes = self.outcomes_under_limits(device, limits, {train: rows})
            assert outcomes <= {"rows", "53200"}
