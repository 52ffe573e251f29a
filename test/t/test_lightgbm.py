"""Models from the real LightGBM predict and explain as they do there, or are refused."""

import gzip
import json
import pickle
import zlib

import pytest

from xgboost_support import FEATURES, ROWS, XgboostTest, as_codes, np, pd, with_extra_features, xgb

try:
    import lightgbm as lgb
except ImportError:
    lgb = None

# Each objective, the column that it learns, and its parameters.
OBJECTIVES = [
    *((name, "amount", {}) for name in ("regression", "regression_l1", "huber", "fair", "mape")),
    *((name, "size", {}) for name in ("poisson", "gamma", "tweedie")),
    *((name, "share", {}) for name in ("cross_entropy", "cross_entropy_lambda")),
    *((name, "grade", {}) for name in ("lambdarank", "rank_xendcg")),
    ("regression", "amount", {"reg_sqrt": True}),
    ("quantile", "amount", {"alpha": 0.2}),
    ("binary", "chosen", {}),
    ("multiclass", "grade", {"num_class": 3}),
]


def train(rows, labels, dataset=None, rounds=6, **parameters):
    usual = {"num_leaves": 12, "min_data_in_leaf": 3, "min_data_per_group": 3, "cat_smooth": 1}
    usual |= {"learning_rate": 0.3, "num_threads": 1, "verbose": -1}
    return lgb.train(usual | parameters, lgb.Dataset(rows, labels, **(dataset or {})), rounds)


@pytest.mark.skipif(not lgb, reason="LightGBM is not installed")
class TestLightgbm(XgboostTest):
    def bring_in(self, booster, arguments=""):
        self.bring_bytes(booster.model_to_string().encode(), arguments)

    def assert_same(self, booster, rows, table, scale=1):
        """`scale` is what LightGBM multiplies its raw score by."""
        theirs = booster.predict(rows)
        assert len(np.unique(theirs)) > 1
        np.testing.assert_allclose(self.predictions(table), theirs, rtol=1e-12, atol=1e-12)
        names = [name for (name,) in self.sql.run(f"SELECT unnest({self.info('features')})")]
        shares = booster.predict(rows[:40], pred_contrib=True).reshape(40, -1, len(names) + 1)
        self.assert_contributions(shares * scale, table, names)
        column, theirs = (
            ("confidence", theirs.max(axis=1)) if theirs.ndim > 1 else ("prediction", theirs)
        )
        for device in self.devices:
            scored = self.sql.run(f"""SET LOCAL irregpu.device = {device};
                SELECT {column} FROM kept, gpu_gbdt_score(model, '{table}') ORDER BY id::int""")
            self.assert_close(np.array(scored, float).squeeze(), theirs)

    def test_every_objective(self):
        rows = self.frame[FEATURES]
        for objective, label, parameters in OBJECTIVES:
            with self.subtests.test(objective, **parameters):
                groups = {"group": [20] * (ROWS // 20)} if "rank" in objective else {}
                booster = train(rows, self.frame[label], groups, objective=objective, **parameters)
                self.bring_in(booster)
                self.assert_same(booster, rows, "named")

    def test_kinds_of_booster(self):
        rows = self.frame[FEATURES]
        forest = {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1}
        for parameters, scale in (
            ({"objective": "binary", "sigmoid": 0.7}, 0.7),
            ({"objective": "binary", "sigmoid": 2} | forest, 2 / 6),
            ({"objective": "multiclass", "num_class": 3} | forest, 1 / 6),
            ({"objective": "multiclassova", "num_class": 3, "sigmoid": 1.5}, 1.5),
            ({"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0}, 1),
            ({"objective": lambda scores, data: (scores - data.get_label(), np.ones(ROWS))}, 1),
        ):
            with self.subtests.test(str(parameters)):
                booster = train(rows, self.frame.chosen, **parameters)
                self.bring_in(booster)
                self.assert_same(booster, rows, "named", scale)

    def test_one_versus_all_is_evaluated_by_its_classes(self):
        rows, labels = self.frame[["a", "b"]], self.frame.grade
        booster = train(rows, labels, objective="multiclassova", num_class=3)
        self.bring_in(booster)
        right = np.mean(booster.predict(rows).argmax(axis=1) == labels)
        metrics = self.sql.run("SELECT e.* FROM kept, gpu_gbdt_evaluate(model, 'named', 'grade') e")
        expected = {"accuracy": right, "merror": 1 - right}
        assert {name: float(value) for name, value in metrics} == pytest.approx(expected)

    def test_a_lone_leaf(self):
        booster = train(self.frame[FEATURES], self.frame.amount, min_gain_to_split=1e9)
        assert "num_leaves=1\n" in booster.model_to_string()
        self.bring_in(booster)
        self.assert_close(self.predictions("named"), booster.predict(self.frame[FEATURES]))

    def test_missing_values_zeros_and_thresholds(self):
        random = np.random.default_rng(3)
        whole = random.integers(-3, 4, (ROWS, 2)).astype(float)
        rows = pd.DataFrame({"a": self.frame.a, "b": whole[:, 0], "c": whole[:, 1]})
        rows.loc[::7, "c"] = None
        labels = rows.a.fillna(9) + rows.b + 5 * (rows.b == 0) + rows.c.fillna(8) * (rows.b > 0)
        for number, parameters in enumerate(
            ({}, {"zero_as_missing": True}, {"use_missing": False})
        ):
            with self.subtests.test(str(parameters)):
                booster = train(rows, labels, **parameters)
                lines = booster.model_to_string().split("\nthreshold=")[1:]
                at = np.array(
                    [word for line in lines for word in line.split("\n")[0].split()], float
                )
                odd = [0, 1e-36, -1e-36, np.nan, np.inf, -np.inf] * 30
                values = np.concatenate([at, np.nextafter(at, -9), np.nextafter(at, 9), odd])
                edges = pd.DataFrame(random.choice(values, (2000, 3)), columns=rows.columns)
                self.store(f"edges{number}", edges)
                self.bring_in(booster)
                self.assert_same(booster, edges, f"edges{number}")

    def test_codes(self):
        rows = as_codes(self.frame)[["a", "town", "shop"]].astype(float)
        booster = train(rows.to_numpy(), self.frame.amount, {"categorical_feature": [1, 2]})
        rows.loc[:199, "town"] = [-1, -0.5, 0.5, 2.9999999999, 40, 77, 1e12, np.nan] * 25
        self.store("odd", rows.set_axis(["column_0", "column_1", "column_2"], axis=1))
        self.bring_in(booster)
        self.assert_same(booster, rows.to_numpy(), "odd")

    def test_lists_find_their_features(self):
        number = np.arange(ROWS)
        sizes = ["small", "médium", 'very "large"', "huge"]
        rows = pd.DataFrame(
            {
                "plain code": number % 5,
                "constant": pd.Categorical(["same"] * ROWS),
                "ordered": pd.Categorical.from_codes(number // 3 % 4, sizes, ordered=True),
                "town": self.frame.town,
                "bit": number // 7 % 2,
                "floats": pd.Categorical(np.where(number % 11, number // 5 % 3 * 10, np.nan)),
                "flag": pd.Categorical(self.frame.flag),
                "padded": pd.Categorical.from_codes(number // 2 % 3, ["CA   ", "NY   ", "TEXAS"]),
            }
        )
        labels = as_codes(rows).astype(float).fillna(1).mod(3).sum(axis=1)
        chosen = ["plain code", "constant", "town", "floats", "flag", "padded"]
        booster = train(rows, labels, {"categorical_feature": chosen}, rounds=20)
        assert np.count_nonzero(booster.feature_importance()) == len(rows.columns) - 1
        rows["ordered"] = rows.ordered.cat.rename_categories({"huge": "unseen"})
        texts = dict.fromkeys(["constant", "ordered", "town"], "text")
        self.store("mixed", rows, floats="bigint", padded="char(5)", **texts)
        self.bring_in(booster)
        self.assert_same(booster, rows, "mixed")
        self.store("labelled", rows.assign(y=labels), floats="bigint", padded="char(5)", **texts)
        self.sql.run("UPDATE kept SET model = gpu_gbdt_update(model, 'labelled', 3, label => 'y')")
        errors = [
            np.std(each - labels) for each in (self.predictions("mixed"), booster.predict(rows))
        ]
        assert errors[0] < errors[1]

    def test_lists_that_could_be_another_features(self):
        number = np.arange(ROWS)
        ordered = pd.Categorical.from_codes(number % 3, [30, 10, 20], ordered=True)
        rows = pd.DataFrame({"count": number // 3 % 3, "grade": ordered})
        booster = train(rows, number % 9)
        self.assert_fails("0A000", "could not tell which list", self.bring_in, booster)
        lists = booster.pandas_categorical
        booster.pandas_categorical = [None, *lists]
        self.bring_in(booster)
        booster.pandas_categorical = lists
        self.store("graded", rows, grade="int")
        self.assert_same(booster, rows, "graded")

    def test_an_array_and_chosen_names(self):
        values = self.frame[["a", "b"]].to_numpy()
        booster = train(values, self.frame.amount)
        self.sql.run("CREATE TEMP VIEW lists AS SELECT *, ARRAY[a, b] AS dense FROM named")
        for arguments in (", '{dense}'", ", '{a, b}'"):
            self.bring_in(booster, arguments)
            self.assert_close(self.predictions("lists"), booster.predict(values))

    def test_on_to_xgboost(self):
        rows = self.frame[FEATURES]
        booster = train(rows, self.frame.chosen, objective="binary")
        self.bring_in(booster)
        exported = self.send_out()
        matrix = xgb.DMatrix(with_extra_features(exported, as_codes(rows).astype(float)))
        self.assert_close(exported.predict(matrix), booster.predict(rows))
        for text, parameters in (
            ("reg:sqrt", {"reg_sqrt": True}),
            ("zeros", {"zero_as_missing": True}),
        ):
            self.bring_in(train(rows, self.frame.amount + 9 * (rows.b == 0), **parameters))
            self.assert_fails("0A000", text, self.send_out)

    def test_files_as_people_save_them(self):
        file = train(self.frame[FEATURES], self.frame.amount).model_to_string().encode()
        models = set()
        for variant in (
            file,
            b"\xef\xbb\xbf" + file.replace(b"\n", b"\r\n"),
            file.replace(b"\n", b"\r"),
            b"\n" + file.replace(b"\n", b" \n") + b"\n\n",
            file.strip(),
        ):
            self.bring_bytes(variant)
            models.add(self.sql.value("SELECT model FROM kept"))
        assert len(models) == 1
        for end in (b"Tree=3", b"[alpha"):
            self.assert_fails("22023", "ends too soon", self.bring_bytes, file[: file.index(end)])
        self.assert_fails("22P02", "ends too soon", self.bring_bytes, file[:-5])
        self.assert_fails("22023", "another model starts", self.bring_bytes, file + file)

    def test_refusals(self):
        rows, labels = self.frame[["a", "b"]], self.frame.grade
        for text, booster in (
            ("linear models", train(rows, labels, linear_tree=True)),
            (
                "custom objective",
                train(rows, labels, objective=lambda s, _: (s - 1, s + 1), num_class=3),
            ),
            ('categories of "b"', train(rows.astype({"b": "category"}), labels)),
        ):
            self.assert_fails("0A000", text, self.bring_in, booster)
        booster = train(rows, labels)
        text = booster.model_to_string()
        for name, file in (
            ("pickle", pickle.dumps(booster)),
            ("gzip", gzip.compress(text.encode())),
            ("zlib", zlib.compress(pickle.dumps(booster))),
            ("UTF-16", text.encode("utf-16")),
            ("dump_model", json.dumps(booster.dump_model()).encode()),
            ('"v5"', text.replace("version=v4", "version=v5").encode()),
        ):
            self.assert_fails("0A000", name, self.bring_bytes, file)
