"""Made-up rows, as both XGBoost and the server see them, and models carried between the two."""

import re
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, literal
from support import ServerTest

try:
    import numpy as np
    import pandas as pd
    import xgboost as xgb
except ImportError:
    np = pd = xgb = None

VERSION = tuple(int(part) for part in xgb.__version__.split(".")[:2]) if xgb else ()
TOLERANCE = 1e-5
ROWS = 400
FEATURES = ["a", "b", "flag", "town", "shop"]
TOWNS = [f"town {n}" for n in range(40, 0, -1)]
SHOPS = [-7, 3, 10, 2**40]

# Each objective, the column that it learns, and its parameters.
TRAINABLE = {
    "reg:squarederror": ("amount", {}),
    "reg:absoluteerror": ("amount", {}),
    "reg:quantileerror": ("amount", {"quantile_alpha": 0.8}),
    "reg:logistic": ("share", {}),
    "binary:logistic": ("chosen", {}),
    "multi:softprob": ("grade", {}),
    "multi:softmax": ("grade", {}),
    "count:poisson": ("grade", {}),
    "reg:gamma": ("size", {}),
    "reg:tweedie": ("size", {"tweedie_variance_power": 1.3}),
    "rank:ndcg": ("grade", {}),
    "rank:pairwise": ("grade", {}),
}
IMPORT_ONLY = {
    "rank:map": ("chosen", {}),
    "reg:pseudohubererror": ("amount", {}),
    "reg:squaredlogerror": ("size", {}),
    "binary:logitraw": ("chosen", {}),
    "survival:cox": ("size", {}),
    "survival:aft": ("size", {}),
}
if VERSION < (2, 0):
    del TRAINABLE["reg:quantileerror"]


def make_frame(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.normal(size=ROWS),
            "b": random.integers(0, 6, ROWS) / 10,
            "flag": random.random(ROWS) < 0.3,
            "town": pd.Categorical(random.choice(TOWNS, ROWS), TOWNS),
            "shop": pd.Categorical(random.choice(SHOPS, ROWS), SHOPS),
        }
    )
    for name in ("a", "town", "shop"):
        frame.loc[random.random(ROWS) < 0.1, name] = None
    signal = (
        frame.a.fillna(2) * (1 + frame.b)
        + frame.flag
        + frame.town.cat.codes % 3
        - frame.shop.cat.codes % 2 * 2
        + random.normal(size=ROWS) / 4
    )
    return frame.assign(
        amount=signal,
        share=1 / (1 + np.exp(-signal)),
        size=np.exp(signal / 4),
        chosen=(signal > 1).astype(int),
        grade=np.digitize(signal, [0, 2.5]),
        query=np.arange(ROWS) // 20,
    )


def as_codes(frame):
    coded = frame.copy()
    for name in frame.select_dtypes("category"):
        coded[name] = frame[name].cat.codes.astype("Int64").replace(-1, None)
    return coded


def saved(booster):
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(Path(folder) / "model.json")
        return (Path(folder) / "model.json").read_text(encoding="utf-8")


def loaded(text):
    return xgb.Booster({"nthread": 1}, model_file=bytearray(text.encode()))


def with_extra_features(booster, frame):
    """By the function in the manual."""
    (source,) = re.findall("```python\n(.*?)```", (ROOT / "docs/xgboost.md").read_text(), re.DOTALL)
    names = {}
    exec(source, names)
    return names["with_extra_features"](booster, frame)


def train(matrix, rounds=6, stopping=None, **parameters):
    parameters = {"max_depth": 4, "tree_method": "hist", "nthread": 1, "seed": 1} | parameters
    return xgb.train(parameters, matrix, rounds, verbose_eval=False, **(stopping or {}))


@pytest.mark.skipif(not xgb, reason="XGBoost or pandas is not installed")
class XgboostTest(ServerTest):
    """`frame` is in the table `named`, and in `coded` with codes for its categories."""

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def seeded_frame(cls):
        cls.frame = make_frame(1)

    @pytest.fixture(autouse=True)
    def store_frame(self, server):
        self.sql.run("CREATE TEMP TABLE kept (model gbdt_model)")
        self.store("named", self.frame, town="text", shop="bigint")
        self.store("coded", as_codes(self.frame), town="int", shop="int")

    def store(self, table, frame, **types):
        types = {"flag": "boolean"} | types
        columns = ", ".join(f'"{name}" {types.get(name, "float8")}' for name in frame)
        self.sql.run(f"CREATE TEMP TABLE {table} (id int, {columns})")
        integers = [name for name, kind in types.items() if kind == "bigint"]
        text = frame.astype(dict.fromkeys(integers, "Int64")).to_csv(header=False)
        self.sql.copy_csv(table, text)

    def keep(self, expression):
        self.sql.run("TRUNCATE kept")
        self.sql.run(f"INSERT INTO kept SELECT {expression}")

    def bring_in(self, booster, arguments=""):
        self.keep(f"gpu_gbdt_from_xgboost({literal(saved(booster))}{arguments})")

    def bring_bytes(self, file, arguments=""):
        self.keep(f"gpu_gbdt_import('\\x{file.hex()}'{arguments})")

    def send_out(self):
        return loaded(self.sql.value("SELECT gpu_gbdt_to_xgboost(model) FROM kept"))

    def for_rows(self, expression, table):
        return self.sql.run(f"SELECT {expression} FROM {table} r, kept ORDER BY id")

    def classes(self):
        return [name for (name,) in self.sql.run(f"SELECT unnest({self.info('classes')})")]

    @staticmethod
    def info(column):
        return f"(SELECT (gpu_gbdt_info(model)).{column} FROM kept)"

    def predictions(self, table):
        classes = self.classes()
        each = [f"gpu_gbdt_probabilities(model, r) -> {literal(name)}" for name in classes]
        columns = ", ".join(each) if len(classes) > 2 else "gpu_gbdt_predict(model, r)"
        return np.array(self.for_rows(columns, table), float).squeeze()

    def assert_close(self, ours, theirs):
        np.testing.assert_allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=False)

    def assert_predicts_as(self, booster, matrix, table, **options):
        ours, theirs = self.predictions(table), booster.predict(matrix, **options)
        assert len(np.unique(theirs)) > 1
        if ours.ndim > theirs.ndim:  # multi:softmax shows only the class
            names = [name for (name,) in self.for_rows("gpu_gbdt_classify(model, r)", table)]
            assert names == list(np.array(self.classes())[theirs.astype(int)])
            powers = np.exp(booster.predict(matrix, output_margin=True, **options))
            theirs = powers / powers.sum(axis=1, keepdims=True)
        self.assert_close(ours, theirs)

    def assert_explains_as(self, booster, matrix, table, features):
        theirs = booster.predict(matrix, pred_contribs=True, strict_shape=True)[:40]
        self.assert_contributions(theirs, table, features)

    def assert_contributions(self, theirs, table, features):
        """Those of the first 40 rows, for each output."""
        classes = self.classes() if theirs.shape[1] > 1 else [None]
        places = {name: place for place, name in enumerate([*features, "(base value)"])}
        for call in (
            f"{table} r, gpu_gbdt_explain(model, r, {{}})",
            f"gpu_gbdt_explain_table(model, '{table}', for_class => {{}})",
        ):
            ours = np.zeros(theirs.shape)
            for output, name in enumerate(classes):
                for row, feature, contribution in self.sql.run(
                    f"""SELECT id, feature, contribution FROM kept,
                        {call.format(literal(name) if name else "NULL")} WHERE id::int < 40"""
                ):
                    ours[int(row), output, places[feature]] = float(contribution)
            self.assert_close(ours, theirs)
