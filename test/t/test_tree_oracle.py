"""Replays trained models against a brute-force oracle: every split, leaf, metric and SHAP value."""

import json
import math
import random
from itertools import groupby, pairwise, product

import pytest

import tree_oracle as oracle
from harness import literal
from support import ServerTest

FEATURES = ["a", "b", "c", "kind"]
LABELS = ["amount", "size", "chosen", "grade"]
# Each objective's label and options. The base score is given, so that the oracle knows it.
OBJECTIVES = {
    "reg:squarederror": ("amount", {"base_score": 0.5, "alpha": 2, "lambda": 3}),
    "reg:absoluteerror": ("amount", {"base_score": 0.5}),
    "reg:quantileerror": ("amount", {"base_score": 0.5, "quantile_alpha": 0.75}),
    "binary:logistic": ("chosen", {"base_score": 0.4, "min_child_weight": 2.1}),
    "multi:softprob": ("grade", {"base_score": 0}),
    "count:poisson": ("grade", {"base_score": 1}),
    "reg:gamma": ("size", {"base_score": 1, "lambda": 0}),
    "reg:tweedie": ("size", {"base_score": 1, "tweedie_variance_power": 1.3}),
}


def make_row(draw, number):
    row = {
        "id": number,
        "a": round(draw.gauss(0, 1), 3),
        "b": draw.choice([None, 1, 2, 3, 4]),
        "c": draw.choice([None, draw.randrange(40) / 4]),
        "kind": draw.choice([None, *"pqrst"]),
        "w": draw.choice([0, 1, 1, 2, 0.5]),
        "query": number // 10,
    }
    signal = row["a"] * (row["b"] or -1) / 2 + (row["kind"] in ("p", "s")) * 2 + draw.random()
    signal += math.sin(row["c"] or 2)
    grade = (signal > 1) + (signal > 2.5)
    return row | dict(
        zip(LABELS, (signal, math.exp(signal / 3), int(signal > 1.5), grade), strict=True)
    )


class TestTreeOracle(ServerTest):
    @pytest.fixture(autouse=True)
    def table(self, server):
        draw = random.Random(4)
        self.rows = [make_row(draw, number) for number in range(90)]
        columns = ", ".join(
            f"{name} {'text' if name == 'kind' else 'float8'}" for name in self.rows[0]
        )
        self.sql.run(f"""CREATE TEMP TABLE t AS SELECT *
            FROM json_to_recordset({literal(json.dumps(self.rows))}) AS r({columns})""")
        self.sql.run("CREATE TEMP TABLE m AS SELECT NULL::gbdt_model AS model")

    def train(self, label, options, arguments="weight_column => 'w'", rounds=3):
        """Returns the trees, which must be the same on every device."""
        options = {"eta": 0.5, "max_depth": 3} | options
        models = set()
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            self.sql.run(f"""UPDATE m SET model = gpu_gbdt_train('t', '{label}', ARRAY{FEATURES},
                rounds => {rounds}, {arguments}, options => {literal(json.dumps(options))})""")
            models.add(self.sql.value("SELECT model FROM m"))
        assert len(models) == 1
        nodes = self.sql.run("SELECT to_json(n) FROM m, gpu_gbdt_trees(model) n")
        nodes = [json.loads(node) for (node,) in nodes]
        return [list(tree) for _, tree in groupby(nodes, lambda node: node["tree"])]

    def predictions(self):
        rows = self.sql.run("SELECT gpu_gbdt_predict(model, t) FROM m, t ORDER BY id")
        return [float(value) for (value,) in rows]

    def metrics(self):
        rows = self.sql.run("SELECT e.* FROM m, gpu_gbdt_evaluate(model, 't') e")
        return {name: value and float(value) for name, value in rows}

    def assert_near(self, ours, expected):
        assert ours == pytest.approx(expected, abs=2e-5 * max(1, abs(expected)))

    def check_node(self, tree, node, members, rules):
        """`members` are (row, slope). Yields each leaf with its members."""
        slopes = [slope for _, slope in members]
        self.assert_near(node["cover"], sum(h for _, h in slopes))
        counted = [(row, slope) for row, slope in members if row["w"]]

        # Ranking categories need not find their best set under limits and penalties.
        least = max(
            rules.gain([slope for _, slope in counted], sides)
            for feature in FEATURES[:-1]
            for sides in oracle.partitions([row[feature] for row, _ in counted])
        )
        if node["feature"] is None:
            assert node["depth"] == 3 or least < 1e-5, node
            yield node, members
            return
        sides = [oracle.goes_right(node, row[node["feature"]]) for row, _ in members]
        self.assert_near(rules.gain(slopes, sides), node["gain"])
        self.assert_near(node["gain"], max(least, node["gain"]))
        for side, child in enumerate(("left_child", "right_child")):
            own = [member for member, right in zip(members, sides, strict=True) if right == side]
            yield from self.check_node(tree, tree[node[child]], own, rules)

    def replay(self, objective, method):
        label, options = OBJECTIVES[objective]
        trees = self.train(label, options | {"objective": objective, "tree_method": method})
        rules = oracle.Rules(objective, options)
        base = options["base_score"]
        if objective in ("binary:logistic", "count:poisson", "reg:gamma", "reg:tweedie"):
            base = math.log(base / (1 - base) if objective == "binary:logistic" else base)
        outputs = len(trees) // 3
        margins = [[base] * outputs for _ in self.rows]
        for number, tree in enumerate(trees):
            output = number % outputs
            if output == 0:
                before = [list(each) for each in margins]
            members = [
                (
                    row,
                    [
                        row["w"] * x
                        for x in oracle.slope(objective, options, own, row[label], output)
                    ],
                )
                for row, own in zip(self.rows, before, strict=True)
            ]
            for leaf, own in self.check_node(tree, tree[0], members, rules):
                weight = rules.weight([slope for _, slope in own])
                if objective in ("reg:absoluteerror", "reg:quantileerror"):
                    residuals = [(row[label] - margins[row["id"]][0], row["w"]) for row, _ in own]
                    weight = oracle.quantile(residuals, options.get("quantile_alpha", 0.5))
                if objective == "reg:gamma" and weight < 0:
                    weight = max(weight, -math.log(1 - weight) / 0.5)
                self.assert_near(leaf["value"], 0.5 * weight)
                for row, _ in own:
                    margins[row["id"]][output] += leaf["value"]

    def test_every_split_is_the_best_and_every_leaf_right(self):
        for objective, method in product(OBJECTIVES, ("exact", "hist")):
            with self.subtests.test(objective=objective, method=method):
                self.replay(objective, method)

    def test_the_best_set_of_categories_is_found(self):
        self.sql.run("UPDATE t SET a = NULL, b = NULL, c = NULL")
        slopes = [(-row["amount"], 1) for row in self.rows]
        sets = oracle.partitions([row["kind"] for row in self.rows])
        best = max(oracle.Rules("", {"lambda": 0}).gain(slopes, sides) for sides in sets)
        for way in ({"tree_method": "exact"}, {"tree_method": "hist"}, {"max_bin": 5000}):
            options = {"lambda": 0, "base_score": 0, "tree_method": "hist"} | way
            (tree,) = self.train("amount", options, "weight_column => ''", 1)
            self.assert_near(tree[0]["gain"], best)
            assert tree[0]["categories"] == ["p", "s"]

    def test_shap_values(self):
        trees = self.train("amount", {"max_depth": 6})
        for number, feature, contribution in self.sql.run("""SELECT id, feature, contribution
                FROM m, t, gpu_gbdt_explain(model, t) WHERE id < 12 AND feature !~ 'base'"""):
            expected = oracle.shapley(trees, self.rows[int(number)], FEATURES, feature)
            assert float(contribution) == pytest.approx(expected, abs=1e-9)

    def mean(self, label, loss):
        weighted = [
            row["w"] * loss(p, row[label])
            for p, row in zip(self.predictions(), self.rows, strict=True)
        ]
        return sum(weighted) / sum(row["w"] for row in self.rows)

    def test_metrics(self):
        losses = {
            ("reg:absoluteerror", "mae"): lambda p, y: abs(p - y),
            ("reg:quantileerror", "quantile"): lambda p, y: (y - p) * (0.75 - (y < p)),
            ("binary:logistic", "logloss"): lambda p, y: -math.log(p if y else 1 - p),
            ("binary:logistic", "accuracy"): lambda p, y: (p > 0.5) == y,
            ("count:poisson", "poisson-nloglik"): lambda p, y: p
            - y * math.log(p)
            + math.lgamma(y + 1),
            ("reg:gamma", "gamma-deviance"): lambda p, y: 2 * (math.log(p / y) + y / p - 1),
            ("reg:tweedie", "tweedie-nloglik"): lambda p, y: y * p**-0.3 / 0.3 + p**0.7 / 0.7,
        }
        for (objective, metric), loss in losses.items():
            label, options = OBJECTIVES[objective]
            self.train(label, options | {"objective": objective})
            assert self.metrics()[metric] == pytest.approx(self.mean(label, loss), abs=5e-10), (
                metric
            )

        self.train("amount", {})
        squared, center = (
            self.mean("amount", lambda p, y: (p - y) ** 2),
            self.mean("amount", lambda _, y: y),
        )
        assert self.metrics()["rmse"] == pytest.approx(math.sqrt(squared), abs=5e-10)
        variance = self.mean("amount", lambda _, y: (y - center) ** 2)
        assert self.metrics()["r2"] == pytest.approx(1 - squared / variance, abs=5e-10)

        self.train("chosen", {}, rounds=1)
        scored = [
            (p, r["chosen"], r["w"]) for p, r in zip(self.predictions(), self.rows, strict=True)
        ]
        assert self.metrics()["auc"] == pytest.approx(oracle.auc(scored), abs=5e-8)

        self.train(
            "grade", {"eval_metric": "ndcg@3", "min_child_weight": 0}, "group_column => 'query'", 1
        )
        scored = [(p, r["grade"]) for p, r in zip(self.predictions(), self.rows, strict=True)]
        for name, top in (("ndcg", 10), ("ndcg@3", 3)):
            groups = [oracle.ndcg(scored[first : first + 10], top) for first in range(0, 90, 10)]
            assert self.metrics()[name] == pytest.approx(sum(groups) / 9, abs=5e-10)

    def test_monotone_constraints_hold_everywhere(self):
        grid = """SELECT array_agg(gpu_gbdt_predict(model, r) ORDER BY step)
            FROM m, t, generate_series(-30, 100) step, LATERAL (SELECT {} AS a, b, {} AS c, kind) r
            WHERE id < 25 GROUP BY id"""
        for objective, method in product(
            ("reg:squarederror", "reg:quantileerror"), ("exact", "hist")
        ):
            options = {"objective": objective, "tree_method": method, "max_depth": 6}
            self.train("amount", options | {"monotone_constraints": {"a": 1, "c": -1}}, rounds=20)
            for sign, columns in ((1, ("step / 10.0", "c")), (-1, ("a", "step / 10.0"))):
                curves = [
                    json.loads(f"[{text[1:-1]}]") for (text,) in self.sql.run(grid.format(*columns))
                ]
                steps = [
                    sign * (after - value) for curve in curves for value, after in pairwise(curve)
                ]
                assert min(steps) > -1e-12
                assert max(steps) > 0.01

    def test_sampling(self):
        def features(trees):
            return [{node["feature"] for node in tree} - {None} for tree in trees]

        unweighted = "weight_column => ''"
        by_tree = features(
            self.train("amount", {"colsample_bytree": 0.5, "eta": 0.01}, unweighted, 60)
        )
        assert max(map(len, by_tree)) == 2
        assert len({frozenset(used) for used in by_tree if len(used) == 2}) == 6
        by_level = self.train("amount", {"colsample_bylevel": 0.25, "eta": 0.01}, unweighted, 20)
        levels = [
            list(level) for tree in by_level for _, level in groupby(tree, lambda n: n["depth"])
        ]
        assert (max(map(len, features(levels))), max(map(len, features(by_level)))) == (1, 3)
        by_node = self.train("amount", {"colsample_bynode": 0.25, "eta": 0.01}, unweighted, 40)
        assert {tree[0]["feature"] for tree in by_node} == set(FEATURES)

        covers = [
            [
                tree[0]["cover"]
                for tree in self.train("amount", {"subsample": 0.3, "seed": seed}, unweighted, 50)
            ]
            for seed in (1, 2)
        ]
        assert covers[0] != covers[1]
        assert sum(covers[0]) / 50 == pytest.approx(27, abs=2)

    def test_max_leaves_keeps_the_best_first_part_of_the_whole_tree(self):
        def splits(tree, number=0, path=""):
            node = tree[number]
            if node["feature"] is None:
                return {}
            own = {path: (node["gain"], node["feature"], node["threshold"], node["categories"])}
            left = splits(tree, node["left_child"], path + "l")
            return own | left | splits(tree, node["right_child"], path + "r")

        orders = {"lossguide": lambda path: -whole[path][0], "depthwise": lambda p: (len(p), p)}
        for method in ("exact", "hist"):
            options = {"tree_method": method, "lambda": 0, "max_depth": 0}
            whole = splits(*self.train("amount", options, rounds=1))
            assert len(whole) > 40
            for policy, leaves in product(orders, (1, 2, 5, 13, 31, 1000)):
                expected, queue = {}, [""]
                while queue and len(expected) + 1 < leaves:
                    path = min(queue, key=orders[policy])
                    queue.remove(path)
                    expected[path] = whole[path]
                    queue += [path + side for side in "lr" if path + side in whole]
                limit = {"num_leaves": leaves, "grow_policy": policy}
                (tree,) = self.train("amount", options | limit, rounds=1)
                assert splits(tree) == expected, (method, policy, leaves)
                logged = self.sql.value("SELECT train FROM m, gpu_gbdt_history(model)")
                assert float(logged) == pytest.approx(self.metrics()["rmse"])

    def test_min_data_in_leaf_counts_rows_whatever_their_hessians(self):
        def leaf_rows(tree, node, rows):
            if node["feature"] is None:
                return [len(rows)]
            right = [row for row in rows if oracle.goes_right(node, row[node["feature"]])]
            left = [row for row in rows if row not in right]
            children = (tree[node["left_child"]], left), (tree[node["right_child"]], right)
            return [count for child, own in children for count in leaf_rows(tree, child, own)]

        for label, method, weight in product(("amount", "chosen"), ("exact", "hist"), ("w", "")):
            options = {"tree_method": method, "max_depth": 9, "min_child_samples": 7}
            arguments = f"weight_column => '{weight}'"
            trees = self.train(label, options | {"min_child_weight": 0}, arguments, 12)
            rows = [row for row in self.rows if row["w"] or not weight]
            assert min(min(leaf_rows(tree, tree[0], rows)) for tree in trees) == 7

    def test_lightgbm_names_mean_the_same(self):
        for theirs, ours in (
            (
                {"objective": "quantile", "alpha": 0.8},
                {"objective": "reg:quantileerror", "quantile_alpha": 0.8},
            ),
            (
                {"objective": "regression", "lambda_l1": 2, "lambda_l2": 5, "min_gain_to_split": 1},
                {"alpha": 2, "lambda": 5, "gamma": 1},
            ),
            (
                {"bagging_fraction": 0.5, "bagging_freq": 1, "feature_fraction": 0.5},
                {"subsample": 0.5, "colsample_bytree": 0.5},
            ),
            ({"bagging_fraction": 0.5, "bagging_freq": 0, "max_depth": -1}, {"max_depth": 0}),
        ):
            assert self.train("amount", theirs) == self.train("amount", ours), theirs
