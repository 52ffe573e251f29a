"""Models trained here and in the real XGBoost, with the same options, are the same."""

import json

import pytest

from harness import literal
from xgboost_support import TRAINABLE, XgboostTest, make_frame, np, train, xgb

NUMBERS = ["a", "b", "flag"]
CHOICES = (
    {"gamma": 3},
    {"alpha": 4, "lambda": 10, "min_child_weight": 12},
    {"max_delta_step": 0.4},
    {"monotone_constraints": "(0,-1,1)"},
)


class TestSameAsXgboost(XgboostTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def seeded_frame(cls):
        cls.frame = make_frame(1).round({"a": 1})  # so that each value has a bin of its own

    def compare(self, label, options, arguments="", **info):
        """Thresholds may differ where no row lies, so only the training rows are compared."""
        matrix = xgb.DMatrix(self.frame[NUMBERS], self.frame[label], **info)
        options = {"base_score": 0.5, "eta": 0.3, "max_depth": 3} | options
        theirs = train(matrix, 4, **options).predict(matrix)
        self.keep(f"""gpu_gbdt_train('named', '{label}', ARRAY{NUMBERS}, rounds => 4,
                      options => {literal(json.dumps(options))}{arguments})""")
        np.testing.assert_allclose(self.predictions("named"), theirs, rtol=1e-4, atol=1e-4)

    def test_objectives(self):
        # XGBoost interpolates quantiles, and multi:softmax is multi:softprob.
        left_out = ("reg:absoluteerror", "reg:quantileerror", "multi:softmax")
        for objective, (label, options) in TRAINABLE.items():
            options = options | ({"num_class": 3} if objective.startswith("multi") else {})
            ranks = objective.startswith("rank")
            info = {"qid": self.frame["query"]} if ranks else {}
            for method in () if objective in left_out else ("exact", "hist"):
                with self.subtests.test(objective=objective, method=method):
                    chosen = options | {"objective": objective, "tree_method": method}
                    self.compare(label, chosen, ", group_column => 'query'" * ranks, **info)

    def test_options(self):
        for options in CHOICES:
            for method in ("exact", "hist"):
                with self.subtests.test(options=options, method=method):
                    chosen = options | {"tree_method": method}
                    self.compare(
                        "amount", chosen, ", weight_column => 'size'", weight=self.frame["size"]
                    )
        self.compare("chosen", {"objective": "binary:logistic", "scale_pos_weight": 3})
