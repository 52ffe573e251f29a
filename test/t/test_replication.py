"""More than one machine: hot standbys, and shards behind postgres_fdw."""

import random
from collections import Counter
from contextlib import ExitStack

import pytest

from clusters import Copy, Primary, add_foreign_server
from harness import SqlError
from schedules import COLUMNS, HOLD, REPLAYABLE, fill, write
from shifting_inputs import ROWS, SETTINGS, comparison
from stage import PROMPT_WAL, Stage
from support import LONG, ServerTest, details
from workloads import CALLS, TEMPLATE, TOPICS, TREES, answer, answers, create_tables, table_queries

TABLE_CALLS = {name: call for name, call in CALLS.items() if call.tables}

# The functions that run no job.
MODEL_QUERIES = [
    *(
        f"SELECT gpu_gbdt_{name}(trees, h) FROM samples, houses h"
        for name in ("predict", "explain")
    ),
    *(
        f"""SELECT gpu_gbdt_{name}(model, h) FROM houses h,
            gpu_gbdt_train('houses', 'town', rounds => 2) model"""
        for name in ("classify", "probabilities")
    ),
    "SELECT gpu_gbdt_predict_array(trees, '{50, 1, 2}') FROM samples",
    *(
        f"SELECT gpu_gbdt_{name}(trees) FROM samples"
        for name in ("info", "features", "history", "importance", "trees")
    ),
    "SELECT gpu_gbdt_from_xgboost(gpu_gbdt_to_xgboost(trees)) FROM samples",
    *(
        f"SELECT gpu_lda_{name}(topics) FROM samples"
        for name in ("topics", "history", "info", "vocabulary")
    ),
    "SELECT gpu_lda_infer(topics, body) FROM samples, posts",
    "SELECT device FROM irregpu_devices WHERE usable",
]

CHANGES = {
    "streets": "cost = cost + 1 WHERE id % 7 = turn % 7",
    "lanes": "cost = cost + 1 WHERE id % 7 = turn % 7",
    "turns": "cost = turn",
    "flights": "cost = cost + 1 WHERE abs(hashtext(id) % 5) = turn % 5",
    "houses": "price = price + 9, area = area + 1 WHERE id % 9 = turn % 9",
    "posts": "body = body || ' w1x' || turn % 9 WHERE id % 11 = turn % 11",
    "photos": "id = id + 10",
    "bracket": "x = x",
    "dots": "x = x + 1",
    "cells": "value = value + 1 WHERE y = turn % 12",
}
WRITES = "".join(f"UPDATE {table} SET {CHANGES[table]};" for table in table_queries())


class Clusters(ServerTest):
    @pytest.fixture(scope="class")
    @classmethod
    def cluster(cls):
        with Primary({"autovacuum": "off"}) as primary:
            with primary.connect() as session:
                create_tables(session)
            yield primary

    def connect_to(self, cluster):
        return self.cleanup.enter_context(cluster.connect())


class TestStandby(Clusters):
    @pytest.fixture(scope="class")
    @classmethod
    def standby(cls, cluster):
        """It is copied while the primary's engine runs, whose socket is in the data directory."""
        with Copy(cluster, is_standby=True) as standby:
            yield standby

    @pytest.fixture(autouse=True)
    def open_reader(self, server, standby):
        self.reader = self.connect_to(standby)
        assert self.reader.value("SELECT pg_is_in_recovery()") == "t"
        self.catch_up()

    def catch_up(self):
        self.sql.run("SELECT pg_logical_emit_message(true, 'flush', '')")
        written = self.sql.value("SELECT pg_current_wal_lsn()")
        replayed = f"SELECT pg_last_wal_replay_lsn() >= '{written}'"
        self.wait_until(lambda: self.reader.value(replayed) == "t", "the standby catches up")

    def test_every_function_answers_as_on_the_primary(self):
        assert answers(self.reader) == answers(self.sql)
        for query in MODEL_QUERIES:
            assert self.reader.run(query) == self.sql.run(query), query
        assert self.reader.value("SELECT count(*) FROM irregpu_jobs") == "0"
        kept = self.reader.value("SELECT count(*) FROM irregpu_resident")
        assert int(kept) > 0
        assert self.reader.value("SELECT irregpu_evict()") == kept

    def test_answers_match_the_snapshot_while_writes_are_replayed(self, standby):
        writer, holder = self.connect(), self.connect()
        newer = self.connect_to(standby)
        for session in (self.reader, newer):
            session.run("SET min_parallel_table_scan_size = 0")
        earlier = {}
        for _ in range(2):
            self.sql.run("VACUUM (TRUNCATE false)")
            self.catch_up()
            expected = answers(self.sql, TABLE_CALLS)
            for family in {call.family for call in TABLE_CALLS.values()}:
                names = [name for name, call in TABLE_CALLS.items() if call.family == family]
                assert any(expected[name] != earlier.get(name) for name in names), family
            # The holder does at once what hot_standby_feedback would do within seconds.
            for session in (holder, self.reader):
                session.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
                session.run("SELECT 1")
            writer.send(f"""DO $$ BEGIN FOR turn IN 1..10000 LOOP {WRITES}
                COMMIT; PERFORM pg_sleep(0.05); END LOOP; END $$""")
            self.wait_until(
                lambda expected=expected: answer(newer, CALLS["gpu_sssp"]) != expected["gpu_sssp"],
                "a write is replayed",
            )
            self.sql.run("VACUUM (TRUNCATE false) streets")
            assert answers(self.reader, TABLE_CALLS) == expected
            self.sql.run(f"SELECT pg_cancel_backend({writer.pid})")
            with pytest.raises(SqlError):
                writer.wait()
            for session in (holder, self.reader):
                session.run("COMMIT")
            earlier = expected
        self.catch_up()
        assert answers(newer, TABLE_CALLS) == answers(self.sql, TABLE_CALLS)

    def test_a_replayed_truncate_is_not_read_as_an_empty_table(self):
        self.sql.run("CREATE TABLE reloaded AS TABLE streets")
        self.catch_up()
        self.reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        self.reader.run("SELECT 1")
        self.sql.run("DO $$ BEGIN TRUNCATE reloaded; INSERT INTO reloaded TABLE streets; END $$")
        self.catch_up()
        self.assert_fails("40001", "rewrite", self.reader.run, "SELECT gpu_sssp('reloaded', 0)")

    def test_an_unlogged_table_is_refused(self):
        self.sql.run("CREATE UNLOGGED TABLE unlogged AS TABLE streets")
        self.catch_up()
        self.assert_fails("0A000", "unlogged", self.reader.run, "SELECT gpu_sssp('unlogged', 0)")

    def test_a_promoted_standby_sees_its_own_writes(self):
        with Copy(self.cluster, is_standby=True) as spare, spare.connect() as session:
            nearest = "SELECT min(distance) FROM gpu_sssp('streets', 0) WHERE vertex <> 0"
            assert session.value(nearest) == self.sql.value(nearest)
            assert session.value("SELECT pg_promote()") == "t"
            session.run("UPDATE streets SET cost = 0.25 WHERE source = 0")
            session.run("VACUUM streets")
            assert session.value(nearest) == "0.25"


class TestReplay(ServerTest):
    """The quick check on a standby, whose pages and visibility map are written by replay."""

    @pytest.fixture(scope="class")
    @classmethod
    def cluster(cls):
        with Primary(SETTINGS | PROMPT_WAL | {"max_standby_streaming_delay": "3s"}) as primary:
            yield primary

    @pytest.fixture(scope="class")
    @classmethod
    def standby(cls, cluster):
        with Copy(cluster, is_standby=True) as standby:
            yield standby

    @pytest.fixture
    def stage(self, server, standby):
        """With the table `t`, vacuumed."""
        with Stage(self.connect, standby.connect) as stage:
            stage.play_schedule("new: check")
            yield stage
            stage.session("new").run("SELECT pg_wal_replay_resume()")

    @pytest.mark.parametrize("name", REPLAYABLE)
    def test_a_schedule_is_never_stale(self, standby, name):
        for kind in ("vacuumed", "fresh"):
            with self.subtests.test(kind), Stage(self.connect, standby.connect) as stage:
                stage.play_schedule(REPLAYABLE[name], kind)

    def work(self, stage):
        """The rows that a call reads and hashes. Its snapshot differs from every earlier one."""
        stage.run("one", "SELECT pg_current_xact_id()")
        stage.check("new", "t")
        job = details(stage.session("new"))
        return job["rows_read"], job["rows_hashed"]

    def test_only_what_replay_changed_is_hashed_and_read(self, stage):
        assert self.work(stage) == (0, 0)
        stage.run("one", write(400))
        assert all(0 < rows < ROWS / 4 for rows in self.work(stage))
        assert self.work(stage) == (0, 0)
        stage.run("one", "VACUUM t")
        assert self.work(stage)[0] == 0
        assert self.work(stage) == (0, 0)

    def test_a_snapshot_that_the_map_has_overtaken_is_cancelled(self, stage):
        """Nothing holds VACUUM back here, so it marks a row that the snapshot must not see."""
        old = stage.session("old")
        old.run(HOLD)
        stage.check("old", "t")
        stage.run("one", "INSERT INTO t VALUES (0, 9999, 1)")
        stage.run("one", "VACUUM t")
        stage.check("new", "t")
        with pytest.raises(SqlError, match="conflict with recovery"):
            old.run(comparison("t"))

    def test_no_result_is_stale_while_replay_stops_and_goes(self, stage):
        """Calls race with the replay of what was written during a pause, and none waits for it."""
        rng, tally = random.Random(0), Counter()
        new, old = stage.session("new"), stage.session("old")

        def check(session):
            ((ours, plain),) = session.run(comparison("t"))
            assert ours == plain
            job = details(session)
            tally["not hashed"] += job["rows_hashed"] == 0
            tally["revised"] += "rows_kept" in job
            return plain

        for _ in range(200 if LONG else 12):
            stage.run("old", HOLD)
            held = check(old)
            for _ in range(3):
                new.run("SELECT pg_wal_replay_pause()")
                for _ in range(rng.randint(1, 4)):
                    target, end = rng.randint(1, ROWS), rng.choice(("COMMIT", "COMMIT", "ROLLBACK"))
                    change = rng.choice((write(target), f"DELETE FROM t WHERE target = {target}"))
                    stage.run("one", f"BEGIN; {change}; {end}")
                    stage.run("one", rng.choice(("", "VACUUM (TRUNCATE false) t")))
                    check(new)
                new.run("SELECT pg_wal_replay_resume()")
                for _ in range(3):
                    check(new)
                    assert check(old) == held
            stage.run("old", "COMMIT")
            stage.run("one", "VACUUM (TRUNCATE false) t")
            check(new)
            stage.check("new", "t")
        assert tally["not hashed"] > 50
        assert tally["revised"] > 10

    def test_promotion_ends_open_writes_and_begins_new_ones(self):
        """The last writes on the primary are lost, so their LSNs and transaction ids come again."""
        self.sql.run(f"CREATE TABLE public.kept {COLUMNS}; {fill(1, 'kept')}")
        self.sql.run("VACUUM kept")
        change = "UPDATE kept SET cost = cost + 1 WHERE target = {}".format
        with (
            Copy(self.cluster, is_standby=True) as spare,
            Stage(self.connect, spare.connect) as stage,
        ):
            stage.run("open", f"BEGIN; {change(1)}")
            stage.run("one", f"BEGIN; {change(400)}; PREPARE TRANSACTION 'p'")
            stage.run("old", "BEGIN ISOLATION LEVEL REPEATABLE READ")
            answers = [stage.check(name, "kept") for name in ("old", "new")]
            assert stage.run("new", "SELECT pg_promote()") == [("t",)]
            new, old = stage.session("new"), stage.session("old")
            for statement in ("COMMIT PREPARED 'p'", change(1), change(800)):
                new.run(statement)
                for _ in range(2):
                    ((ours, plain),) = new.run(comparison("kept"))
                    assert ours == plain
                    assert old.run(comparison("kept")) == [(answers[0], answers[0])]
                    new.run("VACUUM kept")
                assert plain not in answers
                answers.append(plain)


class TestShards(Clusters):
    """The schema `sharded` has each table, with its rows in the schema `part` of two servers."""

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql, ExitStack() as running:
            sql.run("CREATE SCHEMA part; CREATE SCHEMA sharded; CREATE SCHEMA gathered")
            for table in table_queries():
                sql.run(f"CREATE TABLE part.{table} (LIKE {table})")
            cls.shards = [running.enter_context(Copy(cluster, is_standby=False)) for _ in range(2)]
            for number, shard in enumerate(cls.shards):
                add_foreign_server(sql, f"shard{number}", shard)
            for table in table_queries():
                cls.spread(sql, table, f"LIKE {table}")
                sql.run(f"INSERT INTO sharded.{table} TABLE {table}")
            yield

    @classmethod
    def spread(cls, sql, table, columns):
        sql.run(f"CREATE TEMPORARY TABLE form ({columns})")
        key = sql.value(
            "SELECT min(attname) FROM pg_attribute WHERE attnum = 1 AND attrelid = 'form'::regclass"
        )
        sql.run(
            f"CREATE TABLE sharded.{table} (LIKE form) PARTITION BY HASH ({key}); DROP TABLE form"
        )
        for number in range(len(cls.shards)):
            sql.run(f"""CREATE FOREIGN TABLE sharded.{table}{number} PARTITION OF sharded.{table}
                FOR VALUES WITH (MODULUS {len(cls.shards)}, REMAINDER {number})
                SERVER shard{number} OPTIONS (schema_name 'part', table_name '{table}')""")

    def test_every_function_reads_shards_as_one_table(self):
        for shard in self.shards:
            assert self.connect_to(shard).value("SELECT count(*) FROM part.posts") != "0"
        for table in table_queries():
            self.sql.run(f"CREATE TABLE gathered.{table} AS TABLE sharded.{table}0")
            self.sql.run(f"INSERT INTO gathered.{table} TABLE sharded.{table}1")
        self.sql.run("SET search_path = gathered, public")
        expected = answers(self.sql, TABLE_CALLS)
        self.sql.run("SET search_path = sharded, public")
        assert answers(self.sql, TABLE_CALLS) == expected

    def test_a_write_on_a_shard_replaces_the_resident_graph(self):
        nearest = "SELECT min(distance) FROM gpu_sssp('sharded.streets', 0) WHERE vertex <> 0"
        before = self.sql.value(nearest)
        assert self.sql.value(nearest) == before
        assert self.sql.value("SELECT resident FROM irregpu_last_job()") == "t"
        shard = self.connect_to(self.shards[0])
        shard.run("INSERT INTO part.streets VALUES (-1, 0, 5, 0.25)")
        assert self.sql.value(nearest) == "0.25"
        shard.run("DELETE FROM part.streets WHERE id = -1")
        assert self.sql.value(nearest) == before

    def test_a_shard_that_is_down_is_an_error_and_not_fewer_rows(self):
        self.shards[1].stop()
        self.cleanup.callback(self.shards[1].start)
        self.sql.run("SET search_path = sharded, public")
        for call in {call.family: call for call in TABLE_CALLS.values()}.values():
            self.assert_fails("08001", "shard1", answer, self.sql, call)
        assert self.sql.value("SELECT count(*) FROM irregpu_jobs") == "0"

    def test_shards_predict_with_a_model_that_is_sent_to_them(self):
        predictions = {
            "prices": f"SELECT id::text, gpu_gbdt_predict({TREES}, h) AS value FROM houses h",
            "scores": f"SELECT id, prediction AS value FROM gpu_gbdt_score({TREES}, 'houses')",
            "themes": f"SELECT id::text, weight AS value FROM posts, gpu_lda_infer({TOPICS}, body)",
            "mixtures": f"SELECT id, weight AS value FROM gpu_lda_transform({TOPICS}, 'posts')",
            "places": f"""SELECT id, x AS value
                FROM gpu_hough_scan('photos', {TEMPLATE}, max_angle => 10)""",
        }
        self.sql.run("""UPDATE samples
            SET trees = gpu_gbdt_train('sharded.houses', 'price', rounds => 5),
            topics = gpu_lda_train('sharded.posts', 3, 5)""")
        for number, shard in enumerate(self.shards):
            remote = self.connect_to(shard)
            remote.run("SET search_path = part, public; CREATE TABLE samples (LIKE public.samples)")
            self.sql.run(f"""CREATE FOREIGN TABLE samples{number}
                (template bytea, trees gbdt_model, topics lda_model)
                SERVER shard{number} OPTIONS (schema_name 'part', table_name 'samples')""")
            self.sql.run(f"INSERT INTO samples{number} SELECT template, trees, topics FROM samples")
            for name, query in predictions.items():
                remote.run(f"CREATE VIEW {name} AS {query}")
        for name, query in predictions.items():
            self.spread(self.sql, name, "id text, value float8")
            assert Counter(self.sql.run(f"TABLE sharded.{name}")) == Counter(self.sql.run(query))
