"""A backend obeys statement_timeout in the middle of its own work on a huge input.

The tests count the backend's processor time, which a busy machine does not lengthen. Each
statement would take several times its timeout if nothing stopped it.
"""

import base64
import hashlib
import json
import os
import random
import struct
from pathlib import Path

import pytest

from harness import literal
from support import ServerTest, spelled

GRACE_SECONDS = 1
NAME_BYTES = 12
LETTERS = bytes(ord("a") + byte % 26 for byte in range(256))
CATEGORY = 3


def processor_seconds(session):
    fields = Path(f"/proc/{session.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def names(count):
    """A model's list of that many names, in no order."""
    letters = bytearray(random.Random(1).randbytes(count * NAME_BYTES).translate(LETTERS))
    letters[NAME_BYTES - 1 :: NAME_BYTES] = bytes(count)
    return struct.pack("<I", count) + letters


def tree_model(categories):
    """It has one feature and no trees. docs/models.md describes the bytes."""
    return spelled(
        "gbdt:",
        b"\1\0\0\0GBDTreg:squarederror\0" + struct.pack("<d", 0) + b"hist\0\0y\0\0\0",
        struct.pack("<BQIIId", 0, 1, 0, 0, 1, 0),
        struct.pack("<I", 1) + b"x\0\0" + struct.pack("<BI", CATEGORY, 1),
        names(categories),
        struct.pack("<IIII", 0, 0, 1, 0),
    )


def topic_model(stop_words):
    """It has one topic and one word."""
    return spelled(
        "lda:",
        b"\1\0\0\0TOPI\0\0",
        names(stop_words),
        b"\2\1\0" + struct.pack("<IIddIIdd", 1, 1, 0.1, 0.01, 1, 1, -1, 1),
        names(1) + struct.pack("<I", 1) + b"\1\0\1",
    )


class TestCancel(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            columns = ", ".join(f"c{i} real" for i in range(1590))
            sql.run(f"CREATE TABLE wide (y real, {columns}, last real[])")
            sql.run("CREATE TABLE posts AS SELECT 'some words' AS body")

    def store(self, column_type, expression):
        """Makes the table `given`, so that making the input is no part of what is timed."""
        self.sql.run(f"CREATE TEMP TABLE given (value {column_type})")
        self.sql.run("ALTER TABLE given ALTER value SET STORAGE EXTERNAL")
        self.sql.run(f"INSERT INTO given SELECT ({expression})::{column_type}")

    def store_text(self, column_type, text):
        path = self.cluster.directory / "given"
        path.write_text(text)
        self.store(column_type, f"pg_read_file({literal(str(path))})")

    def check_ends(self, statement, timeout, sqlstate="57014", message="statement timeout"):
        """The timeout must let the statement reach the work in question. 0 is none."""
        self.sql.run(f"SET statement_timeout = '{timeout}s'")
        before = processor_seconds(self.sql)
        # The sleep is for a machine so fast that the work ends before the timeout.
        block = f"DO $$ BEGIN EXECUTE {literal(statement)}; PERFORM pg_sleep(10); END $$"
        self.assert_fails(sqlstate, message, self.sql.run, block)
        assert processor_seconds(self.sql) - before < timeout + GRACE_SECONDS

    def test_names_are_looked_up_among_many_columns(self):
        exclude = "array_fill('c1'::text, ARRAY[1000000])"
        self.check_ends(f"SELECT gpu_gbdt_train('wide', 'y', exclude => {exclude})", 0.5)

    def test_constraints_are_looked_up_among_many_features(self):
        self.store(
            "jsonb",
            """SELECT jsonb_build_object('monotone_constraints',
                jsonb_object_agg('last[' || i || ']', 1)) FROM generate_series(1, 500000) i""",
        )
        self.check_ends("SELECT gpu_gbdt_train('wide', 'y', options => value) FROM given", 0.7)

    def test_a_long_string_of_constraints_is_parsed(self):
        self.store("jsonb", "jsonb_build_object('monotone_constraints', repeat('1,', 20000000))")
        self.check_ends("SELECT gpu_gbdt_train('wide', 'y', options => value) FROM given", 0.5)

    def test_the_categories_of_a_typed_model_are_sorted(self):
        self.store_text("text", tree_model(8_000_000))
        self.check_ends("SELECT value::gbdt_model IS NULL FROM given", 1.2)

    def test_the_stop_words_of_a_model_are_hashed(self):
        self.store_text("lda_model", topic_model(8_000_000))
        self.check_ends("SELECT topic FROM given, gpu_lda_infer(value, 'word'::text)", 1.6)

    def test_a_document_has_no_words_or_one_endless_word(self):
        self.store_text("lda_model", topic_model(0))
        for character in " 7":
            with self.subtests.test(character=character):
                document = f"repeat(repeat('{character}', 1000), (SELECT 300000))"
                self.check_ends(f"SELECT topic FROM given, gpu_lda_infer(value, {document})", 0.5)

    def test_a_name_made_of_quotes_is_refused_at_once(self):
        options = "jsonb_build_object('config', repeat('\"', 2000000))"
        train = f"SELECT gpu_lda_train('posts', 2, options => {options})"
        self.check_ends(train, 0, "42704", "text search configuration")

    def test_a_model_comes_through_its_text_in_pieces(self):
        for categories in (200_000, 200_001):
            text = tree_model(categories)
            lines = "\r\n ".join(text[at : at + 77] for at in range(0, len(text), 77))
            digest = self.sql.value(f"SELECT md5('{lines}'::gbdt_model::text)")
            assert digest == hashlib.md5(text.encode()).hexdigest()
        for length in range(2**20 - 3, 2**20 + 1):
            typed = f"SELECT ('gbdt:' || repeat('A', {length}) || '€')::gbdt_model"
            self.assert_fails("22023", 'invalid symbol "€"', self.sql.run, typed)

    def test_options_are_spelled_as_postgresql_spells_them(self):
        for value in ("[]", '"a\\n"', "1.50", "null", '[{}, [[1], {"a": true, "é": [false]}], 2]'):
            shown = self.sql.value(f"SELECT '{value}'::jsonb")
            train = f"SELECT gpu_lda_train('posts', 2, options => '{value}')"
            self.assert_fails("22023", f"JSON object, not {shown}\n", self.sql.run, train)
        self.sql.run(
            "CREATE TEMP TABLE few AS SELECT i AS x, i > 1 AS y FROM generate_series(1, 2) i"
        )
        options = json.dumps({"eta": 0.5, "eval_metric": ["auc"], "class_weight": {"true": 2}})
        model = self.sql.value(f"SELECT gpu_gbdt_train('few', 'y', options => '{options}')")
        stored = base64.b64decode(model.removeprefix("gbdt:"))
        assert self.sql.value(f"SELECT '{options}'::jsonb").encode() + b"\0" in stored
