"""From a table to words: other encodings, long documents, and every way of reading."""

import random
from collections import Counter

from harness import literal
from support import ServerTest

WORDS = [f"w{number}x" for number in range(3000)]
KEEP_ALL = """options => '{"min_df": 1, "max_df": 1}'"""
PARALLEL = "SET min_parallel_table_scan_size = 0; SET max_parallel_workers_per_gather = 3"


def vocabulary(session, table, arguments=KEEP_ALL):
    model = f"gpu_lda_train('{table}', 2, 1, {arguments})"
    rows = session.run(f"SELECT * FROM gpu_lda_vocabulary({model})")
    return {word: int(tokens) for word, tokens in rows}


class TestEncodings(ServerTest):
    def database(self, encoding):
        self.sql.run(
            f"CREATE DATABASE {encoding} ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
        )
        session = self.connect(dbname=encoding.lower())
        session.run("CREATE EXTENSION irregpu")
        return session

    def test_words_are_those_of_utf8(self):
        cases = {
            "LATIN1": ("CAFÉ café cafe Größe 5 µg", "größe", {"café": 3, "µg": 1}),
            "WIN1252": ("Œuvre\u2019s œuvre “quoted” šest", "šest", {"œuvre": 2, "quoted": 1}),
            "KOI8R": ("Привет ПРИВЕТ и мир", "МИР", {"привет": 2}),
            "EUC_JP": ("東京都 コーヒー", "京都", {"東京": 1, "コーヒー": 1}),
            "EUC_KR": ("한글 ㅋㅋ 한글 사전", "사전", {"한글": 2, "ㅋㅋ": 1}),
        }
        for encoding, (text, stop_word, expected) in cases.items():
            with self.subtests.test(encoding):
                sql = self.database(encoding)
                sql.run(f"CREATE TABLE t AS SELECT 1 AS id, {literal(text)} AS body")
                sql.run("CREATE VIEW arrays AS SELECT string_to_array(body, ' ') FROM t")
                options = f'{{"language": ["english", "russian"], "stop_words": ["{stop_word}"]}}'
                assert vocabulary(sql, "t", f"options => '{options}'") == expected
                assert vocabulary(sql, "arrays") == Counter(text.split())

    def test_vietnamese_tones_stay_apart_where_the_encoding_has_them_so(self):
        sql = self.database("WIN1258")
        words = ["viê\u0323t", "tiê\u0301ng", "ngươ\u0300i", "ho\u0323c", "chào"]
        sql.run(f"CREATE TABLE t AS SELECT 1 AS id, {literal(' '.join(words))} AS body")
        options = """options => '{"language": "none"}'"""
        assert vocabulary(sql, "t", options) == Counter(words)
        shown = sql.run(f"SELECT word FROM gpu_lda('t', 1, {options})")
        assert sorted(word for (word,) in shown) == sorted(words)
        named = "gpu_lda_train('t', 1, options => '{\"language\": \"vietnamese\"}')"
        assert sql.value(f"SELECT 'cu\u0309a' = ANY (stop_words) FROM gpu_lda_info({named})") == "t"

    def test_stop_words_that_the_encoding_lacks_are_not_listed(self):
        sql = self.database("LATIN2")
        sql.run("CREATE TABLE t AS SELECT 'colet' AS body")
        model = """gpu_lda_train('t', 1, 1, options => '{"language": "romanian"}')"""
        query = f"SELECT unnest(stop_words) FROM gpu_lda_info({model})"
        self.sql.run("CREATE TEMPORARY TABLE t AS SELECT 'colet' AS body")
        every = [word for (word,) in self.sql.run(query)]
        held = [word for word in every if b"?" not in word.encode("latin2", "replace")]
        assert 0 < len(held) < len(every)
        assert [word for (word,) in sql.run(query)] == held

    def test_sql_ascii_may_hold_any_bytes(self):
        sql = self.database("SQL_ASCII")
        sql.run(r"CREATE TABLE t AS SELECT 'café ' || E'one\xff' || E'two \xc3' AS body")
        sql.run("CREATE VIEW arrays AS SELECT string_to_array(body, ' ') FROM t")
        assert vocabulary(sql, "t") == {"café": 1, "one": 1, "two": 1}
        assert vocabulary(sql, "arrays") == {"café": 1}


class TestReading(ServerTest):
    def load(self, table, lengths):
        """Even documents repeat themselves, so that they are compressed."""
        chance = random.Random(1)
        documents = [
            chance.choices(WORDS[: len(WORDS) if number % 2 else 3], k=length)
            for number, length in enumerate(lengths)
        ]
        self.sql.run(f"CREATE TABLE {table} (id text PRIMARY KEY, body text)")
        self.sql.copy_csv(table, (f"d{n},{' '.join(words)}\n" for n, words in enumerate(documents)))
        return documents

    def tokens(self, model, table):
        rows = self.sql.run(f"SELECT id, tokens FROM gpu_lda_transform({model}, '{table}', 1)")
        return {name: int(tokens) for name, tokens in rows}

    def test_long_documents(self):
        """Of 4 and 7 bytes a word: around half a slot's heap, a slot, and all the slots."""
        lengths = [5, 100_000, 196_607, 0, 196_608, 300_000, 524_287, 1_500_000, 524_288, 7]
        documents = self.load("books", lengths)
        self.sql.run("CREATE VIEW book_view AS SELECT * FROM books OFFSET 0")
        self.sql.run("CREATE VIEW book_arrays AS SELECT id, string_to_array(body, ' ') FROM books")
        expected = Counter(word for words in documents for word in words)
        self.sql.run(f"CREATE TABLE m AS SELECT gpu_lda_train('books', 2, 1, {KEEP_ALL})")
        for table in ("books", "book_view", "book_arrays"):
            with self.subtests.test(table):
                assert vocabulary(self.sql, table) == expected
                assert self.tokens("(TABLE m)", table) == {
                    f"d{n}": k for n, k in enumerate(lengths)
                }
        stemmed = vocabulary(self.sql, "books", """options => '{"config": "simple"}'""")
        assert stemmed == expected

    def test_every_reader_gives_one_model(self):
        self.load("posts", [250_000 if n % 997 == 1 else n * 37 % 700 for n in range(2400)])
        for options in ("{}", '{"config": "english"}'):
            results = set()
            for settings, reader in (
                ("SET max_parallel_workers_per_gather = 0", ("direct", "f")),
                (PARALLEL, ("direct", "t")),
                ("SET irregpu.enable_direct_read = off", ("executor", "f")),
            ):
                sql = self.connect()
                sql.run(settings)
                sql.run(
                    "CREATE TEMP TABLE m AS"
                    f" SELECT gpu_lda_train('posts', 3, 2, options => '{options}') AS model"
                )
                how = "SELECT details->>'reader', details->'workers' > '0' FROM irregpu_last_job()"
                assert sql.run(how) == [reader]
                mixtures = sql.run("SELECT t.* FROM m, gpu_lda_transform(model, 'posts') t")
                results.add((sql.value("SELECT md5(model::text) FROM m"), tuple(mixtures)))
            assert len(results) == 1, options
