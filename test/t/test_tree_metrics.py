"""The metrics by class, MAPE and MSE, against scikit-learn's definitions written out plainly."""

import json
import random
from statistics import fmean

import pytest

import tree_oracle
from harness import literal
from support import ServerTest

BY_CLASS = ("auc", "aucpr", "precision", "recall", "f1")


def average_precision(scored):
    """Takes (score, is positive, weight). Sums precision times the step in recall."""
    positives = sum(w for _, y, w in scored if y)
    area = recalled = 0
    for threshold in sorted({score for score, _, _ in scored}, reverse=True):
        chosen = [(y, w) for score, y, w in scored if score >= threshold]
        hits = sum(w for y, w in chosen if y)
        area += (hits / positives - recalled) * hits / sum(w for _, w in chosen)
        recalled = hits / positives
    return area


def of_class(rows, name):
    """Takes (probabilities, predicted class, label, weight). Leaves out what is not defined."""
    scored = [(chances[name], label == name, w) for chances, _, label, w in rows if w]
    actual = sum(w for _, _, label, w in rows if label == name)
    predicted = sum(w for _, chosen, _, w in rows if chosen == name)
    correct = sum(w for _, chosen, label, w in rows if chosen == label == name)
    values = {}
    if actual or predicted:
        precision, recall = correct and correct / predicted, correct and correct / actual
        f1 = correct and 2 * precision * recall / (precision + recall)
        values = {"precision": precision, "recall": recall, "f1": f1}
    if actual:
        values["aucpr"] = average_precision(scored)
    if len({y for _, y, _ in scored}) == 2:
        values["auc"] = tree_oracle.auc(scored)
    return values


def macro_averages(rows, classes):
    each = [of_class(rows, name) for name in classes]
    defined = {name: [values[name] for values in each if name in values] for name in BY_CLASS}
    return {name: fmean(values) if values else None for name, values in defined.items()}


class TestTreeMetrics(ServerTest):
    @pytest.fixture(autouse=True)
    def table(self, server):
        draw = random.Random(7)
        rows = []
        for number in range(600):  # three blocks of tallies, with many tied scores
            x = draw.randrange(12)
            signal = x + draw.gauss(0, 2.5)
            grade = "e" if number % 50 == 0 else "abcd"[min(max(int(signal // 3), 0), 3)]
            rows.append(f"({number}, {x}, {signal}, '{grade}', {draw.choice([0, 0.25, 1, 3])})")
        self.sql.run(f"""CREATE TEMP TABLE t AS
            SELECT *, CASE WHEN amount > 8 THEN 'high' ELSE 'low' END AS side
            FROM (VALUES {", ".join(rows)}) r (id, x, amount, grade, w)""")
        self.sql.run("CREATE TEMP TABLE m AS SELECT NULL::gbdt_model AS model")

    def train(self, label, options, more=""):
        options = literal(json.dumps({"eta": 0.4} | options))
        self.sql.run(f"""UPDATE m SET model = gpu_gbdt_train('t', '{label}', '{{x}}', rounds => 8,
            weight_column => 'w', options => {options} {more})""")

    def evaluate(self, condition="true"):
        self.sql.run(f"CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM t WHERE {condition}")
        query = "SELECT e.* FROM m, gpu_gbdt_evaluate(model, 'v') e"
        (rows,) = {tuple(self.run_on(device, query)) for device in self.devices}
        return {name: value and float(value) for name, value in rows}

    def run_on(self, device, query):
        self.sql.run(f"SET irregpu.device = {device}")
        return self.sql.run(query)

    def check_classes(self, label, classes, condition="true"):
        ours = self.evaluate(condition)
        rows = self.sql.run(f"""SELECT gpu_gbdt_probabilities(model, v),
            gpu_gbdt_classify(model, v), {label}, w FROM m, v""")
        rows = [(json.loads(chances), chosen, y, float(w)) for chances, chosen, y, w in rows]
        expected = macro_averages(rows, classes)
        assert {name: ours[name] for name in BY_CLASS} == pytest.approx(expected, abs=1e-8)
        return ours

    def test_two_classes_are_measured_by_the_positive_one(self):
        for objective in ("binary:logistic", "multi:softprob"):
            for positive in ("high", "low"):
                self.train("side", {"objective": objective, "positive_class": positive})
                self.check_classes("side", [positive])
                self.check_classes("side", [positive], "x < 3")
                assert self.check_classes("side", [positive], "side = 'low'")["auc"] is None

    def test_more_classes_are_averaged(self):
        self.train("grade", {})
        ours = self.check_classes("grade", "abcde")
        assert list(ours) == ["logloss", "accuracy", "mlogloss", *BY_CLASS]
        self.check_classes("grade", "abcde", "grade IN ('a', 'b') OR w = 0")

    def test_mape_and_mse(self):
        self.sql.run("UPDATE t SET amount = 0 WHERE w = 0")
        self.train("amount", {"eval_metric": "l2"})
        mape, mse = self.sql.run("""SELECT sum(w * abs(miss / amount)) / sum(w),
                sum(w * miss ^ 2) / sum(w)
            FROM m, t, LATERAL (SELECT gpu_gbdt_predict(model, t) - amount) r (miss)
            WHERE w > 0""")[0]
        ours = self.evaluate()
        assert list(ours) == ["rmse", "mae", "r2", "mse", "mape"]
        assert (ours["mape"], ours["mse"]) == pytest.approx((float(mape), float(mse)), rel=1e-12)
        self.sql.run("UPDATE t SET w = 1")
        assert self.evaluate()["mape"] is None

    def test_training_logs_them_and_stops_by_them(self):
        for metric in BY_CLASS:
            options = {"eval_metric": metric, "early_stopping_rounds": 8}
            self.train("grade", options, ", validation => 't'")
            best = self.sql.value("SELECT max(validation) FROM m, gpu_gbdt_history(model)")
            assert self.evaluate()[metric] == float(best)

    def test_names_and_formats(self):
        # A label of text would need format 3 by itself.
        self.sql.run("""ALTER TABLE t ALTER side TYPE bool USING side = 'high',
            ALTER grade TYPE int USING ascii(grade)""")
        for label, given, own, is_new in (
            ("amount", "l1", "mae", False),
            ("amount", "l2_root", "rmse", False),
            ("amount", "mean_squared_error", "mse", True),
            ("side", "binary_logloss", "logloss", False),
            ("side", "auc", "auc", False),
            ("side", "average_precision", "aucpr", True),
            ("grade", "multi_error", "merror", False),
            ("grade", "auc", "auc", True),
        ):
            objective = "multi:softprob" if label == "grade" else "auto"
            self.train(label, {"eval_metric": given, "objective": objective})
            ((name, version),) = self.sql.run("""SELECT metric, format_version
                FROM m, gpu_gbdt_history(model), gpu_gbdt_info(model) WHERE round = 1""")
            assert (name, version == "3") == (own, is_new)
        self.assert_fails("22023", "does not suit", self.train, "amount", {"eval_metric": "f1"})
