"""Topic models in a real server: dumps, several devices, memory and cancelling."""

import pytest

from support import details
from watching import WatchedTest

TRAIN = "gpu_lda_train('posts', 30, 35, options => '{\"chunk_tokens\": 200000}')"
DIGEST = f"SELECT md5({TRAIN}::text)"


class TestTopicServer(WatchedTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            sql.run("""CREATE TABLE posts AS SELECT id, string_agg('w' || id % 9 || 'x'
                    || (hashint4(id * 100 + n) & 1023) / (1 + n % 20), ' ') AS body
                FROM generate_series(1, 6000) id, generate_series(1, 80) n GROUP BY id""")
            sql.run("CREATE TABLE stored AS SELECT gpu_lda_train('posts', 9, 10) AS model")

    def test_dump_and_restore_into_another_encoding(self):
        self.restore_from_latin1("""
            CREATE TABLE t AS SELECT i AS id,
                (ARRAY['süß café thé', 'Åre Évian öl'])[i % 2 + 1] AS "wörter"
            FROM generate_series(1, 50) i;
            CREATE TABLE m AS
            SELECT gpu_lda_train('t', 2, options => '{"stop_words": ["öl"]}') AS model;
            CREATE VIEW v AS SELECT id, weight, word FROM m, gpu_lda_transform(model, 't', 1)
            JOIN gpu_lda_topics(model, 2) USING (topic)""")
        rows = [sorted(self.psql(name, "TABLE v").splitlines()) for name in ("latin", "restored")]
        assert (len(rows[0]), rows[0]) == (100, rows[1])
        self.check_binary_copy("m", "lda_model")

    def test_the_model_does_not_depend_on_cards_or_their_memory(self):
        if "gpu" not in self.devices:
            pytest.skip("no GPU is usable")
        expected = self.connect("cpu").value(DIGEST)
        self.change_setting("gpus", "0")
        self.change_setting("gpu_memory_limit", "0")
        for cards, limit in (("0,0", "0"), ("0", "3MB"), ("0,0", "5MB")):
            self.configure("gpus", cards)
            self.configure("gpu_memory_limit", limit)
            session = self.connect("gpu")
            assert session.value(DIGEST) == expected, (cards, limit)
            devices, streamed = (details(session)[name] for name in ("devices", "streamed_chunks"))
            assert (devices, streamed > 0) == (len(cards.split(",")), limit != "0")
            self.assert_idle()

    def test_cancelled_jobs_free_everything(self):
        self.sql.run("CREATE TABLE wide AS SELECT gpu_lda_train('posts', 16384, 1) AS model")
        self.sql.run("CREATE VIEW many AS SELECT body FROM posts, generate_series(1, 20)")
        for device in self.devices:
            for call in (
                "gpu_lda_train('posts', 30, 1000000)",
                "gpu_lda_evaluate((SELECT model FROM wide), 'many')",
            ):
                self.check_cancel(self.connect(device), f"SELECT * FROM {call}")

    def test_a_long_document_is_evaluated_by_its_distinct_words(self):
        self.sql.run("CREATE TABLE cats AS SELECT 1 AS id, 'cat' AS word, 250000 AS count")
        perplexity = self.sql.value("""SELECT value FROM gpu_lda_evaluate(
            gpu_lda_train('cats', 16384, 1), 'cats') WHERE metric = 'perplexity'""")
        assert float(perplexity) == pytest.approx(1, abs=5e-8)

    def test_a_timeout_while_words_are_numbered(self):
        digest = "SELECT md5(gpu_lda_train('posts', 2, 1)::text)"
        self.check_timeouts(self.connect(), digest, self.sql.value(digest), range(1, 100, 3))

    def test_running_out_of_memory_at_any_point(self):
        statements = (
            "SELECT md5(gpu_lda_train('posts', 30, 1)::text)",
            "SELECT sum(weight) FROM stored, gpu_lda_transform(model, 'posts')",
            "SELECT e.* FROM stored, gpu_lda_evaluate(model, 'posts') e",
        )
        expected = {statement: self.sql.run(statement) for statement in statements}
        for device in self.devices:
            kilobytes = range(50, 2000, 300) if device == "gpu" else range(5001, 60000, 4000)
            outcomes = self.outcomes_under_limits(device, [f"{n}kB" for n in kilobytes], expected)
            assert outcomes == {"rows", "53200"}
