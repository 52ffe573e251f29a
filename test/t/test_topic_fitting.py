"""Planted topics: escaping bad states, choosing their number, seeding and updating them."""

import base64
import json
import random
import struct
from collections import Counter
from functools import reduce
from pathlib import Path

import pytest

import topic_oracle as oracle
from harness import DATA, literal, load_csv
from support import LONG, ServerTest, details

SPEECHES = DATA / "text/sotu.csv.gz"
FIXTURES = Path(__file__).parents[1] / "fixtures"


def separate(seed, sizes, length=14):
    """So many documents of each subject. A subject has 25 words of its own, such as "s3w17"."""
    rng = random.Random(seed)
    subjects = [subject for subject, size in enumerate(sizes) for _ in range(size)]
    rng.shuffle(subjects)
    return [[f"s{subject}w{rng.randrange(25)}" for _ in range(length)] for subject in subjects]


def subject_of(word):
    return int(word[1:].split("w")[0])


class FittingTest(ServerTest):
    @pytest.fixture(autouse=True)
    def on_the_last_device(self, server):
        self.sql = self.connect(self.devices[-1])

    def keep(self, table, call, **options):
        """`call` lacks its closing parenthesis."""
        self.sql.run(f"""DROP TABLE IF EXISTS {table}; CREATE TABLE {table} AS
            SELECT {call}, options => {literal(json.dumps(options))}) AS model""")

    def update(self, table, base, documents, **options):
        call = f"gpu_lda_update((SELECT model FROM {base}), '{documents}'"
        self.keep(table, call, **options)

    def subjects(self, table):
        """Of each topic's top words, in the topics' order."""
        return [set(map(subject_of, topic)) for topic in oracle.topics_of(self.sql, table, 10)]

    def info(self, table, column):
        return int(self.sql.value(f"SELECT {column} FROM {table}, gpu_lda_info(model)"))

    def vocabulary(self, table):
        rows = self.sql.run(f"SELECT word, tokens FROM {table}, gpu_lda_vocabulary(model)")
        return Counter({word: int(tokens) for word, tokens in rows})

    def assert_same_every_way(self, table, call, **options):
        """A model's options are among its bytes, so its counts and history are compared."""
        state = """SELECT (SELECT md5(string_agg(t::text, '')) FROM gpu_lda_topics(model, NULL) t),
            (SELECT string_agg(h::text, '') FROM gpu_lda_history(model) h) FROM """
        expected = self.sql.run(state + table)
        for device in self.devices:
            self.sql = self.connect(device)
            for way in ({"chunk_tokens": 3000}, {"hybrid": False, "balance": False}):
                self.keep("again", call, **options, **way)
                assert self.sql.run(state + "again") == expected, (device, way)


class TestMoves(FittingTest):
    @pytest.mark.parametrize("sizes", [[200] * 10, [40, 400] * 5], ids=["equal", "tenfold"])
    def test_separate_topics_are_all_found(self, sizes):
        table = f"sizes_{sizes[0]}"
        oracle.load(self.sql, table, separate(1, sizes))
        moves = 0
        for seed in range(20):
            self.keep("m", f"gpu_lda_train('{table}', 10", seed=seed)
            moves += details(self.sql)["moves"]
            assert sorted(map(sorted, self.subjects("m"))) == [[n] for n in range(10)], seed
        assert moves > 0
        self.assert_same_every_way("m", f"gpu_lda_train('{table}', 10", seed=19)

    def test_mixed_topics_of_tenfold_sizes_are_all_found(self):
        alpha = [0.03 * 10 ** (n / 9) for n in range(10)]
        truth, corpus = oracle.planted(3, alpha, words=1000, documents=2000, length=40)
        oracle.load(self.sql, "mixed", corpus)
        seeds = 20 if LONG else 6
        missed = 0
        for seed in range(seeds):
            self.keep("m", "gpu_lda_train('mixed', 10", seed=seed)
            topics = oracle.topics_of(self.sql, "m")
            missed += not all(any(oracle.distance(a, b) < 0.25 for b in topics) for a in truth)
        assert missed <= 1


class TestNumber(FittingTest):
    def chosen(self, table, corpus, **options):
        oracle.load(self.sql, table, corpus)
        self.keep("m", f"gpu_lda_train('{table}', NULL", **options)
        return self.info("m", "topics")

    @pytest.mark.parametrize("sizes", [[300], [200] * 3, [100] * 20, [40, 400] * 4], ids=len)
    def test_separate_topics(self, sizes):
        chosen = self.chosen(f"of_{len(sizes)}", separate(2, sizes))
        assert chosen == pytest.approx(len(sizes), rel=0.25)

    def test_mixed_topics(self):
        _, corpus = oracle.planted(4, [0.1] * 12, words=800, documents=1200, length=40)
        assert self.chosen("mixed", corpus) == pytest.approx(12, rel=0.25)

    def test_the_model_is_that_of_the_number(self):
        chosen = self.chosen("four", separate(3, [100] * 4))
        same = f"SELECT model::text = gpu_lda_train('four', {chosen})::text FROM m"
        assert self.sql.value(same) == "t"
        self.assert_same_every_way("m", "gpu_lda_train('four', NULL")

    def test_too_little_text_to_judge(self):
        assert self.chosen("one_word", [["parcel"]]) == 1

    def test_every_list_of_seeds_has_a_topic(self):
        seeds = [["s0w1"], [], ["s1w1"]]
        assert self.chosen("two", separate(4, [100] * 2), seed_words=seeds) == 3

    def test_an_alpha_for_each_topic_needs_their_number(self):
        oracle.load(self.sql, "any_", [["parcel"]])
        call = """SELECT gpu_lda_train('any_', NULL, options => '{"alpha": [1, 2]}')"""
        self.assert_fails("22023", "topics is null", self.sql.run, call)


class TestSeeds(FittingTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        corpus = separate(5, [30, 300, 100, 100, 200, 60])
        for words in [words for words in corpus if subject_of(words[0]) == 3][:3]:
            words.append("s3w99")
        with cluster.connect() as sql:
            oracle.load(sql, "posts", corpus)

    def test_seeded_topics_have_their_subjects(self):
        seeds = [["s4w1", "s4w2"], [], ["s0w7"], ["s3w99"]]
        for seed in range(10):
            self.keep("m", "gpu_lda_train('posts', 6", seed_words=seeds, seed=seed)
            subjects = self.subjects("m")
            assert (subjects[0], subjects[2], subjects[3]) == ({4}, {0}, {3}), seed
            assert sorted(map(sorted, subjects)) == [[n] for n in range(6)], seed
        self.assert_same_every_way("m", "gpu_lda_train('posts', 6", seed_words=seeds, seed=9)

    def test_a_seed_is_only_in_its_topics(self):
        seeds = [["s1w1", "s2w1"], ["s4w1", "s2w1"]]
        self.keep("m", "gpu_lda_train('posts', 6", seed_words=seeds)
        rows = self.sql.run("SELECT word, topic FROM m, gpu_lda_keywords(model, NULL)")
        assert {topic for word, topic in rows if word == "s1w1"} == {"1"}
        assert {topic for word, topic in rows if word == "s2w1"} <= {"1", "2"}

    def test_more_lists_than_topics(self):
        call = """SELECT gpu_lda('posts', 1, options => '{"seed_words": [["s1w1"], ["s2w1"]]}')"""
        self.assert_fails("22023", "2 lists", self.sql.run, call)


class TestUpdate(FittingTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        corpus = separate(6, [40, 200] * 4)
        cls.old, cls.new = corpus[:900], [[*words, "s0w77"] for words in corpus[900:]]
        with cluster.connect() as sql:
            for name, part in (("old", cls.old), ("new", cls.new), ("whole", cls.old + cls.new)):
                oracle.load(sql, f"{name}_posts", part)
            sql.run("CREATE TABLE m AS SELECT gpu_lda_train('old_posts', 8) AS model")

    @pytest.mark.parametrize("documents", ["new_posts", "whole_posts"])
    def test_every_document_counts_once_and_topics_keep_their_numbers(self, documents):
        self.update("next", "m", documents)
        assert details(self.sql)["earlier_kept"] == (documents == "new_posts")
        assert self.vocabulary("next") == Counter(w for words in self.old + self.new for w in words)
        assert (self.info("next", "documents"), self.info("next", "iterations")) == (960, 250)
        for before, after in zip(self.subjects("m"), self.subjects("next"), strict=True):
            assert after - {0} == before - {0}
        assert oracle.alpha_of(self.sql, "next") == oracle.alpha_of(self.sql, "m")
        self.assert_same_every_way("next", f"gpu_lda_update((TABLE m), '{documents}'")

    def test_a_larger_month_is_added_and_deleted_rows_are_forgotten(self):
        oracle.load(self.sql, "busy", separate(7, [120, 600] * 4))
        self.update("next", "m", "busy")
        assert self.info("next", "documents") == 900 + 2880
        self.sql.run("""CREATE VIEW fewer AS SELECT body FROM old_posts WHERE id % 5 > 0
            UNION ALL SELECT '<p>' || body FROM busy""")
        self.update("last", "next", "fewer")
        notices = self.sql.messages
        assert self.info("last", "documents") == 720 + 2880
        assert "so it takes their place" in notices

    def test_fingerprints_are_as_the_format_says(self):
        def mixed(seed, counter):
            bits = (seed * 0xD1342543DE82EF95 + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
            return bits ^ bits >> 31

        the, parcel = (reduce(mixed, word, 0) for word in (b"the", b"parcel"))
        prints = sorted(mixed(3 * the + parcel, copy) for copy in range(2))
        oracle.load(self.sql, "twins", [["The", "parcel"], [], ["<b>the</b>", "Parcel!"]])
        stored = base64.b64decode(self.sql.value("SELECT gpu_lda_train('twins', 1)")[4:])
        assert struct.pack("<I2Q", 2, *prints) in stored

    def test_seeds_stay_pinned(self):
        self.keep("seeded", "gpu_lda_train('whole_posts', 8", seed_words=[[], ["s0w77"]])
        for documents in ("whole_posts", "new_posts"):
            self.update("next", "seeded", documents)
            topics = "SELECT topic FROM next, gpu_lda_keywords(model, NULL) WHERE word = 's0w77'"
            assert self.sql.run(topics) == [("2",)]

    def test_no_words_change_nothing(self):
        self.sql.run("""CREATE TABLE blank AS SELECT unnest(ARRAY['the and of', NULL]) AS body;
            CREATE TABLE no_rows (body text)""")
        for table in ("blank", "no_rows"):
            same = f"SELECT gpu_lda_update(model, '{table}')::text = model::text FROM m"
            assert self.sql.value(same) == "t"

    def test_the_choice_can_be_given(self):
        self.update("next", "m", "old_posts", earlier="keep")
        assert self.vocabulary("next") == self.vocabulary("m") + self.vocabulary("m")
        self.update("next", "m", "new_posts", earlier="replace")
        assert self.vocabulary("next") == Counter(word for words in self.new for word in words)
        assert self.info("next", "documents") == 60

    def test_rare_words_keep_their_earlier_topics(self):
        """With more topics than a word has tokens, its row of W is a list."""
        self.keep("wide", "gpu_lda_train('old_posts', 200, 20")
        oracle.load(self.sql, "one", [["s1w1", "s0w3", "fresh"]])
        self.update("next", "wide", "one")
        counts = """SELECT topic, word, round(probability * (topic_tokens[topic] + words * beta))
            FROM {}, gpu_lda_info(model), gpu_lda_keywords(model, NULL)"""
        before, after = (
            Counter({(t, w): int(n) for t, w, n in self.sql.run(counts.format(table))})
            for table in ("wide", "next")
        )
        assert not before - after
        assert sorted(word for _, word in (after - before).elements()) == ["fresh", "s0w3", "s1w1"]

    def test_text_is_read_by_the_models_rules(self):
        self.sql.run("""CREATE TABLE june AS SELECT format('<p>Parcels%s', (ARRAY[
            ' arrived in New York', ', refunded: invoices'])[n % 2 + 1]) AS body
            FROM generate_series(1, 20) n;
            CREATE TABLE july AS SELECT '<b>Invoicing</b> in New York; drones, drone' AS body""")
        self.keep("stems", "gpu_lda_train('june', 2", config="english", phrases=True)
        self.update("next", "stems", "july")
        added = self.vocabulary("next") - self.vocabulary("stems")
        assert added == {"invoices": 1, "new_york": 1, "drone": 2}

    def test_a_model_of_format_1_goes_on_reading_as_it_did(self):
        stored = (FIXTURES / "lda_model_v1.txt").read_text().strip()
        self.sql.run(f"""CREATE TABLE first AS SELECT {literal(stored)}::lda_model AS model;
            CREATE TABLE later AS SELECT '<font>new_york</font>' AS body""")
        self.update("next", "first", "later")
        assert self.vocabulary("next") - self.vocabulary("first") == {
            "font": 2,
            "new": 1,
            "york": 1,
        }

    def test_refusals(self):
        assert self.sql.value("SELECT gpu_lda_update(NULL, 'new_posts') IS NULL") == "t"
        for sqlstate, text, arguments in (
            ("22023", "train a new model", """'new_posts', options => '{"beta": 1}'"""),
            ("54000", "200 iterations", "'new_posts', 1000000"),
        ):
            call = f"SELECT gpu_lda_update(model, {arguments}) FROM m"
            self.assert_fails(sqlstate, text, self.sql.run, call)

    @pytest.mark.skipif(not SPEECHES.exists(), reason=f"{SPEECHES} is missing; set IRREGPU_DATA")
    def test_the_speeches_topics_stay(self):
        load_csv(self.sql, "speeches", SPEECHES)
        self.sql.run(f"""CREATE VIEW used AS SELECT * FROM speeches WHERE {LONG} OR id % 4 = 0;
            CREATE VIEW earlier AS SELECT * FROM used WHERE id <= 7800;
            CREATE VIEW latest AS SELECT * FROM used WHERE id > 7800""")
        self.keep("base", "gpu_lda_train('earlier', 20")
        before = oracle.topics_of(self.sql, "base", 10)
        for documents in ("latest", "used"):
            self.update("next", "base", documents)
            after = oracle.topics_of(self.sql, "next", 10)
            shared = [len(a.keys() & b.keys()) for a, b in zip(before, after, strict=True)]
            print(f"\n  {documents}: top words kept {sorted(shared)}", end=" ")
            assert sum(count > 5 for count in shared) >= 18
