"""Kinds of features, and which values are one category, alike in every function that reads rows."""

import json
import unicodedata

import pytest

from harness import ROOT, literal
from support import ServerTest

EXACT = """options => '{"eta": 1, "lambda": 0, "min_child_weight": 0, "max_depth": 12}'"""
BLIND = "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"


class TestTreeFeatures(ServerTest):
    @pytest.fixture(autouse=True)
    def transaction(self, server):
        self.sql.run("BEGIN")

    def needs(self, extension):
        if not self.sql.run(f"SELECT FROM pg_available_extensions WHERE name = '{extension}'"):
            pytest.skip(f"{extension} is not installed")
        self.sql.run(f"CREATE SCHEMA aside; CREATE EXTENSION {extension} SCHEMA aside")

    def needs_icu(self):
        if not self.sql.run("SELECT FROM pg_collation WHERE collprovider = 'i' LIMIT 1"):
            pytest.skip("the server is built without ICU")
        self.sql.run(f"CREATE COLLATION blind {BLIND}")

    def train(self, table="t", more=EXACT):
        """Returns the notices."""
        self.sql.run("DROP TABLE IF EXISTS m")
        self.sql.run(f"""CREATE TABLE m AS
            SELECT gpu_gbdt_train('{table}', 'y', rounds => 2, {more})::text::gbdt_model model""")
        return self.sql.messages

    def fill(self, table, kind, pairs, copies=1, label="float8"):
        rows = ", ".join(f"({literal(x)}, {literal(str(y))})" for x, y in pairs)
        self.sql.run(f"""DROP TABLE IF EXISTS {table};
            CREATE TABLE {table} (id serial PRIMARY KEY, x {kind}, y {label});
            INSERT INTO {table} (x, y) VALUES {", ".join([rows] * copies)}""")

    def predictions(self, table):
        """Of the two ways, which must agree. The messages are those of scoring."""
        by_row = self.sql.run(f"SELECT gpu_gbdt_predict(model, r) FROM m, {table} r ORDER BY id")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            assert by_row == self.sql.run(f"""SELECT prediction
                FROM m, gpu_gbdt_score(model, '{table}') ORDER BY id::int""")
        return [float(value) for (value,) in by_row]

    def categories(self):
        query = "SELECT to_json(categories) FROM m, gpu_gbdt_features(model) WHERE feature = 'x'"
        return json.loads(self.sql.value(query))

    def metric(self, table, name):
        query = f"SELECT value FROM m, gpu_gbdt_evaluate(model, '{table}') WHERE metric = '{name}'"
        return self.sql.value(query)

    def check_matches(self, kind, matches):
        """`matches` has the category of each value, or None. Returns the messages of scoring."""
        self.fill("fresh", kind, [(value, 0) for value in matches])
        codes = [self.categories().index(name) if name else "NULL" for name in matches.values()]
        calls = (f"gpu_gbdt_predict_array(model, ARRAY[{code}]::float8[])" for code in codes)
        expected = [float(value) for value in self.sql.run(f"SELECT {', '.join(calls)} FROM m")[0]]
        assert self.predictions("fresh") == expected
        messages = self.sql.messages
        unseen = list(matches.values()).count(None)
        assert (f"in {unseen} of {len(matches)} rows" in messages) if unseen else not messages
        self.train(more=f"validation => 'fresh', {EXACT}")
        logged = self.sql.value("SELECT validation FROM m, gpu_gbdt_history(model) WHERE round = 2")
        assert self.metric("fresh", "rmse") == logged
        return messages

    def train_on_names(self, kind, groups):
        """Each group has its own label, and so have missing values."""
        self.fill("t", kind, [(x, 10 * y) for y, group in enumerate(groups) for x in group], 30)
        self.sql.run("INSERT INTO t (y) SELECT -100 FROM generate_series(1, 30)")
        return self.train()

    def test_quantities_train_as_their_numbers_do(self):
        for kind, name, value, number in (
            (
                "interval",
                "interval",
                "make_interval(0, n - 9, 0, 1, 0, 0, n)",
                "(n - 9) * 2592000 + 86400 + n",
            ),
            ("time", "time of day", "time '0:00:00.5' + n * interval '7 min'", "n * 420 + 0.5"),
            (
                "timetz",
                "time of day with zone",
                "timetz '0:00+02' + n * interval '7 min'",
                "(n * 420 + 79200) % 86400",
            ),
            ("money", "money", "(n * 1.25 - 40)::money", "n * 1.25 - 40"),
        ):
            self.sql.run(f"""DROP TABLE IF EXISTS t, plain;
                CREATE DOMAIN own_{kind} AS {kind};
                CREATE TABLE t AS SELECT n id, ({value})::own_{kind} x, n * n % 17 y
                FROM generate_series(1, 200) n;
                CREATE TABLE plain AS SELECT n id, {number} x, y FROM t, abs(id) n;
                INSERT INTO t VALUES (201, NULL, 50); INSERT INTO plain VALUES (201, NULL, 50)""")
            trees = "SELECT n FROM m, gpu_gbdt_trees(model) n"
            self.train("plain")
            expected = self.sql.run(trees), self.predictions("plain")
            for is_direct in (True, False):
                self.sql.run(f"SET irregpu.enable_direct_read = {is_direct}")
                assert "features: x" in self.train()
                assert (self.sql.run(trees), self.predictions("t")) == expected
            assert self.sql.value("SELECT kind FROM m, gpu_gbdt_features(model)") == name
            self.sql.run("SAVEPOINT s")
            self.assert_fails("42804", name, self.predictions, "plain")
            self.sql.run("ROLLBACK TO s")

    def test_equal_quantities_predict_alike(self):
        self.fill("t", "interval", [(f"{days} days", days) for days in range(350, 370)])
        self.train()
        self.fill("fresh", "interval", [("1 year", 0), ("360 days", 0), ("8640 hours", 0)])
        assert self.predictions("fresh") == pytest.approx([360] * 3)

    def test_money_is_a_label(self):
        self.fill("t", "int", [("1", 12.5), ("2", -0.75)], 5, "money")
        self.train()
        assert self.predictions("t")[:2] == pytest.approx([12.5, -0.75])
        assert float(self.metric("t", "mae")) == pytest.approx(0, abs=1e-6)

    def test_a_vector_is_an_array(self):
        self.needs("vector")
        self.sql.run("""CREATE DOMAIN embedding AS aside.vector(3);
            CREATE TABLE plain AS
            SELECT n id, nullif(ARRAY[n % 7, n % 5 / 4.0, -n % 3], '{0,0,0}')::real[] x, n % 35 y
            FROM generate_series(1, 300) n;
            SET min_parallel_table_scan_size = 0""")
        self.train("plain")
        expected = self.sql.value("SELECT model FROM m"), self.predictions("plain")
        has_halves = self.sql.value("SELECT to_regtype('aside.halfvec')")
        for kind in ["aside.vector", "embedding", *["aside.halfvec"] * bool(has_halves)]:
            self.sql.run(f"""DROP TABLE IF EXISTS t;
                CREATE TABLE t AS SELECT id, x::{kind}, y FROM plain""")
            self.train()
            assert (self.sql.value("SELECT model FROM m"), self.predictions("t")) == expected
        self.fill("fresh", "aside.vector", [("[1, 2]", 0)])
        self.assert_fails("2202E", "2 elements", self.predictions, "fresh")

    def test_a_type_that_is_only_named_vector_is_left_out(self):
        self.sql.run("""CREATE TYPE vector AS (a real, b real);
            CREATE FUNCTION spread(vector, int, bool) RETURNS real[]
                IMMUTABLE PARALLEL SAFE RETURN ARRAY[$1.a];
            CREATE CAST (vector AS real[]) WITH FUNCTION spread(vector, int, bool);
            CREATE TABLE t AS SELECT n % 9 x, (n, n)::vector v, n y
            FROM generate_series(1, 30) n""")
        assert "Left out: v (vector)" in self.train()
        self.assert_fails("42804", "has type vector", self.train, "t", "features => '{v}'")

    def test_plain_text_keeps_its_spellings_apart(self):
        names = ["NY", "a", "A", "Zürich", "ΟΔΟΣ", "Straße", "m2", "new york"]
        assert 'SQL tells "A" from "a"' in self.train_on_names("text", [[name] for name in names])
        assert self.categories() == sorted(names)
        matches = {"ny": "NY", " Ny\t\u00a0": "NY", "a": "a", "A": "A", "ZÜRICH": "Zürich"}
        matches |= {"οδος": "ΟΔΟΣ", "STRASSE": "Straße"}
        self.check_matches("text", matches)
        self.check_matches("char(9)", matches)
        unseen = dict.fromkeys(["a ", "Zurich", "m²", "newyork", ""])
        messages = self.check_matches("varchar", matches | unseen)
        assert '"x" has 5 unseen values' in messages
        assert 'such as "a "' in messages

    def test_case_is_folded_as_unicode_says(self):
        cased = [
            c
            for c in map(chr, range(0x20000))
            if c.casefold() != c and c != "İ" and unicodedata.ucd_3_2_0.category(c) != "Cn"
        ]
        folded = sorted({c.casefold() for c in cased})
        self.fill("t", "text", [(name, y) for y, name in enumerate(folded)], 2)
        self.train(more=f"features => '{{x}}', {EXACT}")
        self.fill("fresh", "text", [(c.casefold(), 0) for c in cased])
        expected = self.predictions("fresh")
        self.fill("fresh", "text", [(c, 0) for c in cased])
        assert self.predictions("fresh") == expected
        assert not self.sql.messages

    def test_citext_has_one_category_for_equal_values(self):
        self.needs("citext")
        self.sql.run("CREATE DOMAIN state AS aside.citext; SET min_parallel_table_scan_size = 0")
        assert "differ" not in self.train_on_names(
            "state", [["Ny", "NY", "ny"], ["é", "É"], ["TX"]]
        )
        assert self.categories() == ["Ny", "TX", "é"]
        for kind in ("state", "text"):
            self.check_matches(kind, {"nY": "Ny", "É": "é", "tx ": "TX", "e": None})

    def test_a_collation_says_what_is_equal(self):
        self.needs_icu()
        self.train_on_names("text COLLATE blind", [["café", "CAFE", "cafe\u0301"], ["tea"]])
        assert self.categories() == ["café", "tea"]
        matches = {"Cafè": "café", "TÉA": "tea", "cafe ": "café", "cafè ": None}
        self.check_matches("varchar COLLATE blind", matches)
        self.check_matches("text", {"CAFE": "café", "Cafe\u0301": "café", "Cafè": None})
        self.train_on_names("text", [["resume"], ["résumé"], ["tea"]])
        matches = {"résumé": "résumé", "RESUME": "resume", "resumé": None, "téa": "tea"}
        self.check_matches("text COLLATE blind", matches)

    def test_equal_labels_are_one_class(self):
        self.needs("citext")
        classes = "SELECT classes FROM m, gpu_gbdt_info(model)"
        self.fill(
            "t", "int", [("1", "YES"), ("0", "no"), ("1", "yes"), ("0", "No")], 5, "aside.citext"
        )
        self.fill("fresh", "int", [("1", "Yes "), ("0", "NO"), ("0", "yEs"), ("1", "?")], 1, "text")
        assert "skipped 1 of" in self.train(more="validation => 'fresh'")
        assert self.sql.value(classes) == "{no,YES}"
        assert float(self.metric("t", "accuracy")) == 1
        assert float(self.metric("fresh", "accuracy")) == pytest.approx(2 / 3)
        logged = self.sql.value("SELECT validation FROM m, gpu_gbdt_history(model) WHERE round = 2")
        assert self.metric("fresh", "logloss") == logged
        self.train(more="""options => '{"positive_class": "NO"}'""")
        assert self.sql.value(classes) == "{YES,no}"

    def test_another_encoding_is_folded_too(self):
        self.sql.run("ROLLBACK")
        self.sql.run("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
        self.sql = self.connect(dbname="latin")
        self.sql.run("CREATE EXTENSION irregpu")
        # The bytes of the last name, and of the last value, are é and É in UTF-8.
        self.train_on_names("text", [["Zürich"], ["NY"], ["Ã©"]])
        self.check_matches("text", {"ZÜRICH ": "Zürich", "ny": "NY", "ã©": "Ã©", "Ã\x89": None})

    def test_a_model_of_format_1_compares_bytes(self):
        stored = (ROOT / "test/fixtures/gbdt_model_v1.txt").read_text().strip()
        self.sql.run(f"CREATE TABLE m AS SELECT '{stored}'::gbdt_model model")
        self.sql.run("""CREATE TABLE fresh AS SELECT id, town, 20180130 stamp, true flag,
                date '2020-01-01' AS day, '{1,9}'::int[] pair, '{9}'::int[] ragged,
                '{0}'::int[] idx, '{0.5}'::real[] val
            FROM (VALUES (1, 'Bod'), (2, 'bod'), (3, NULL)) r (id, town)""")
        known, other_case, missing = self.predictions("fresh")
        assert known != other_case == missing
        assert 'such as "bod"' in self.sql.messages

    def test_unseen_values_are_counted_by_column(self):
        def columns(value):
            return ", ".join(f"{value.format(number)} c{number}" for number in range(1, 8))

        some_unseen = "CASE WHEN n <= {} THEN repeat('ж', 90) || n % 2 WHEN n < 20 THEN 'A' END"
        self.sql.run(f"""CREATE TABLE t AS SELECT n id, n y, {columns("chr(97 + n % 3)")}
                FROM generate_series(1, 30) n;
            CREATE TABLE fresh AS SELECT n id, n y,
                {columns(some_unseen)}
                FROM generate_series(1, 30) n""")
        self.train()
        for function in ("gpu_gbdt_score", "gpu_gbdt_evaluate"):
            self.sql.run(f"SELECT count(*) FROM m, {function}(model, 'fresh')")
            assert self.sql.messages.count("WARNING") == 5
            for number in range(4, 8):
                assert f'"c{number}" has 2 unseen values, in {number} of 30' in self.sql.messages
            assert f'"{"ж" * 34}..."' in self.sql.messages
            assert '"c3" 3, "c2" 2, "c1" 1.' in self.sql.messages

    def test_default_training_matches_names_alike(self):
        self.needs("citext")
        self.sql.run("""CREATE TABLE t AS SELECT n id,
                timestamp '2020-01-01' + n * interval '5h' moment,
                n % 50 * interval '1 min' wait, n % 70 % 9 + n % 24 / 12 y,
                (CASE WHEN n % 3 = 0 THEN 'É' ELSE 'é' END || n % 70)::aside.citext x
            FROM generate_series(1, 700) n;
            CREATE VIEW fresh AS SELECT id, moment, wait, upper(x::text) || ' ' x FROM t;
            CREATE TABLE m AS SELECT gpu_gbdt_train('t', 'y') model""")
        assert len(self.categories()) == 70
        assert float(self.metric("t", "r2")) > 0.9
        assert self.predictions("t") == self.predictions("fresh")
        assert not self.sql.messages

    def test_dates_as_text_get_a_notice(self):
        for form in ("YYYY-MM-DD", "DD.MM.YYYY", "Mon DD, YYYY HH24:MI"):
            self.sql.run(f"""DROP TABLE IF EXISTS t;
                CREATE TABLE t AS SELECT to_char(date '2020-01-01' + n % 70, '{form}') x,
                    (n % 9)::text z, n y FROM generate_series(1, 300) n""")
            messages = self.train()
            assert '"x" holds dates as text' in messages
            assert '"z" holds numbers as text' in messages
