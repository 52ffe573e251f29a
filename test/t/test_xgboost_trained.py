"""Models trained here predict the same in the real XGBoost, and after coming back from it."""

import json

from harness import literal
from xgboost_support import (
    FEATURES,
    ROWS,
    TRAINABLE,
    XgboostTest,
    loaded,
    np,
    pd,
    saved,
    with_extra_features,
    xgb,
)

METHODS = ("exact", "hist")


class TestTrained(XgboostTest):
    def train(self, table, label, features, arguments="", **options):
        self.keep(f"""gpu_gbdt_train('{table}', '{label}', ARRAY{features}::text[], rounds => 6,
                      options => {literal(json.dumps({"max_depth": 4} | options))}{arguments})""")

    def fields(self):
        return self.sql.run("SELECT f.* FROM kept, gpu_gbdt_features(model) f")

    def matrix(self, frame, features):
        """With each category replaced by the model's code for it."""
        coded = frame[features].copy()
        for name, categories in self.sql.run("""SELECT feature, to_json(categories)
                FROM kept, gpu_gbdt_features(model) WHERE kind = 'category'"""):
            codes = {category: code for code, category in enumerate(json.loads(categories))}
            coded[name] = frame[name].astype(object).map(codes)
        return xgb.DMatrix(coded.astype(float))

    def assert_goes_and_returns(self, matrix, table):
        booster = self.send_out()
        assert self.sql.messages == ""
        self.assert_predicts_as(booster, matrix, table)
        schema, predictions = (self.fields(), self.classes()), self.predictions(table)
        self.bring_in(loaded(saved(booster)))
        assert (self.fields(), self.classes()) == schema
        self.assert_close(self.predictions(table), predictions)

    def test_every_objective(self):
        for objective, (label, options) in TRAINABLE.items():
            group = ", group_column => 'query'" if objective.startswith("rank:") else ""
            features = [name for name in FEATURES if name != "shop"]
            for method in METHODS:
                with self.subtests.test(objective=objective, method=method):
                    chosen = options | {"objective": objective, "tree_method": method}
                    self.train("named", label, features, group, **chosen)
                    matrix = self.matrix(self.frame, features)
                    self.assert_explains_as(self.send_out(), matrix, "named", features)
                    self.assert_goes_and_returns(matrix, "named")

    def test_dates_and_named_classes(self):
        self.sql.run("""CREATE TEMP VIEW dated AS SELECT *, date '2024-01-01' + id AS day,
                        (ARRAY['low', 'fair', 'high'])[grade::int + 1] AS verdict FROM named""")
        frame = self.frame.assign(day=(19723 + np.arange(ROWS)) * 86400)
        for method in METHODS:
            with self.subtests.test(method):
                self.train("dated", "verdict", ["a", "day", "town"], tree_method=method)
                assert self.classes() == ["fair", "high", "low"]
                self.assert_goes_and_returns(self.matrix(frame, ["a", "day", "town"]), "dated")

    def test_array_and_sparse_columns(self):
        self.sql.run("""CREATE TEMP VIEW lists AS
            SELECT id, amount, flag, ARRAY[a, b] AS dense,
                   CASE WHEN a IS NULL THEN '{5}' ELSE '{5,2}'::int[] END AS places,
                   array_remove(ARRAY[b, a], NULL) AS entries FROM named""")
        flag, a, b = (self.frame[name].astype(float) for name in ("flag", "a", "b"))
        dense = xgb.DMatrix(pd.DataFrame({"flag": flag, "dense_1": a, "dense_2": b}))
        spread = np.full((ROWS, 7), np.nan)
        spread[:, 0], spread[:, 1 + 2], spread[:, 1 + 5] = flag, a, b
        sparse = ", index_column => 'places', value_column => 'entries'"
        for method in METHODS:
            with self.subtests.test(method):
                self.train("lists", "amount", ["flag", "dense"], tree_method=method)
                self.assert_goes_and_returns(dense, "lists")
                self.train("lists", "amount", ["flag"], sparse, tree_method=method)
                self.assert_goes_and_returns(xgb.DMatrix(spread), "lists")

    def test_names_that_xgboost_would_mistake_are_left_out(self):
        for names in (["a", "b", "é"], ["a", "b" * 300, "c"]):
            with self.subtests.test(names=names):
                self.sql.run(f"""CREATE OR REPLACE TEMP VIEW odd AS SELECT id, id % 3 * 10 AS y,
                                 (ARRAY{names})[id % 3 + 1] AS c FROM named""")
                self.train("odd", "y", ["c"])
                booster = self.send_out()
                assert "must be given the categories' codes" in self.sql.messages
                column = pd.Categorical.from_codes(np.arange(ROWS) % 3, names)
                matrix = xgb.DMatrix(pd.DataFrame({"c": column}), enable_categorical=True)
                self.assert_predicts_as(booster, matrix, "odd")

    def assert_goes_with_extras(self, frame, table):
        """Returns the exported booster and the notice."""
        booster = self.send_out()
        notice = self.sql.messages
        assert "WARNING" not in notice
        self.assert_predicts_as(booster, xgb.DMatrix(with_extra_features(booster, frame)), table)
        fields, predictions = self.fields(), self.predictions(table)
        self.bring_bytes(booster.save_raw("ubj"))
        assert (self.sql.messages, self.fields()) == ("", fields)
        assert list(self.predictions(table)) == list(predictions)
        return booster, notice

    def test_splits_finer_than_float32(self):
        # Two bursts, a year apart, of rows that are a millisecond apart.
        self.sql.run("""CREATE TEMP VIEW fine AS
            SELECT id, a AS at_bin, id / 10 % 2 * 100 AS amount,
            timestamp '2024-01-01' + nullif(id % 200, 7) * interval '1 ms'
                + id / 200 * interval '365 days' AS at FROM named""")
        rows = self.sql.run("SELECT extract(epoch FROM at), at_bin FROM fine ORDER BY id")
        frame = pd.DataFrame(rows, columns=["at", "at_bin"]).astype(float)
        for method in METHODS:
            with self.subtests.test(method):
                self.train("fine", "amount", ["at", "at_bin"], tree_method=method)
                booster, notice = self.assert_goes_with_extras(frame, "fine")
                assert booster.feature_names[-1] == "at_bin_"
                assert '"at_bin_", is how many of its' in notice

    def test_training_that_goes_on_in_xgboost(self):
        self.sql.run("""CREATE TEMP VIEW fine AS
            SELECT id, a, 1e9 + id AS stamp, amount + id / 10 % 2 * 9 AS amount FROM named""")
        self.train("fine", "amount", ["a", "stamp"])
        first = self.send_out()
        frame = with_extra_features(first, self.frame[["a"]].assign(stamp=1e9 + np.arange(ROWS)))
        matrix = xgb.DMatrix(frame, np.arange(ROWS) % 50)
        longer = xgb.train({"nthread": 1, "max_depth": 3}, matrix, 4, xgb_model=first)
        for booster in (longer, longer[3:]):
            self.bring_in(booster)
            assert self.sql.messages == ""
            self.assert_predicts_as(booster, matrix, "fine")

    def test_parts_of_times_and_levels_of_categories(self):
        self.sql.run("""SET timezone = 'Asia/Kolkata';
            CREATE TEMP TABLE trips AS
            SELECT id, at, nullif('zone ' || id % 61, 'zone 5') AS zone,
                   coalesce(extract(hour FROM utc) % 12 + 4 * (extract(isodow FROM utc) > 5)::int
                            + 5 * (extract(month FROM utc) > 6)::int, 30) + id % 61 % 7 AS amount
            FROM generate_series(0, 999) id,
                LATERAL (SELECT timestamptz '1965-01-01' + nullif(id, 3) * interval '173 h') t (at),
                timezone('UTC', at) utc""")
        self.keep("gpu_gbdt_train('trips', 'amount', ARRAY['at', 'zone'])")
        rows = self.sql.run("SELECT extract(epoch FROM at), zone FROM trips ORDER BY id")
        zones = self.sql.run("SELECT unnest(categories) FROM kept, gpu_gbdt_features(model)")
        frame = pd.DataFrame(rows, columns=["at", "zone"]).astype({"at": float})
        frame["zone"] = frame.zone.map({zone: code for code, (zone,) in enumerate(zones)})
        booster, notice = self.assert_goes_with_extras(frame, "trips")
        assert booster.feature_names[:5] == ["at", "zone", "at_hour", "at_weekday", "at_month"]
        assert 'Feature 2, "at_hour", is the hour of "at" in UTC, from 0 to 23.' in notice
