"""Models that cross to and from the real XGBoost predict the same."""

import json
import re
import time

import pytest

from harness import SqlError, literal
from xgboost_support import (
    FEATURES,
    IMPORT_ONLY,
    ROWS,
    TOWNS,
    TRAINABLE,
    VERSION,
    XgboostTest,
    as_codes,
    make_frame,
    np,
    pd,
    saved,
    train,
    xgb,
)

# Only from 3.1 does a file have the names of its categories.
TABLE = "named" if VERSION >= (3, 1) else "coded"
NUMBERS = ["a", "b", "flag"]


def matrix_of(frame, label="amount", features=FEATURES):
    return xgb.DMatrix(frame[features], frame[label], enable_categorical=True)


class TestImport(XgboostTest):
    def assert_crosses_both_ways(self, booster, matrix, table=TABLE, arguments="", **options):
        self.bring_in(booster, arguments)
        self.assert_predicts_as(booster, matrix, table, **options)
        if "places" not in arguments:
            model = self.sql.value("SELECT model FROM kept")
            self.bring_bytes(booster.save_raw("ubj"), arguments)
            assert self.sql.value("SELECT model FROM kept") == model
        self.assert_predicts_as(self.send_out(), matrix, table)

    def test_every_objective(self):
        for objective, (label, parameters) in (TRAINABLE | IMPORT_ONLY).items():
            with self.subtests.test(objective):
                matrix = matrix_of(self.frame, label)
                if objective.startswith("rank:"):
                    matrix.set_info(qid=self.frame["query"])
                if objective == "survival:aft":
                    bound = self.frame[label]
                    matrix.set_info(label_lower_bound=bound, label_upper_bound=bound)
                classes = {"num_class": 3} if objective.startswith("multi:") else {}
                booster = train(matrix, objective=objective, **parameters, **classes)
                self.assert_crosses_both_ways(booster, matrix)
                self.assert_explains_as(booster, matrix, TABLE, FEATURES)
                self.assert_explains_as(self.send_out(), matrix, TABLE, FEATURES)

    def test_kinds_of_booster(self):
        matrix = matrix_of(self.frame, "grade")
        for parameters in (
            {"booster": "dart", "rate_drop": 0.5, "one_drop": 1},
            {"num_parallel_tree": 3, "subsample": 0.6, "objective": "multi:softprob"},
            {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 40},
            {"max_cat_to_onehot": 100, "tree_method": "approx"},
        ):
            with self.subtests.test(parameters=parameters):
                classes = {"num_class": 3} if "objective" in parameters else {}
                self.assert_crosses_both_ways(train(matrix, **parameters, **classes), matrix)

    def test_pruned_nodes(self):
        matrix = matrix_of(self.frame, features=NUMBERS)
        booster = train(matrix, tree_method="exact", max_depth=8, gamma=6)
        assert re.search('"num_deleted":"[1-9]', saved(booster))
        self.assert_crosses_both_ways(booster, matrix)
        self.assert_explains_as(booster, matrix, TABLE, NUMBERS)

    def test_extreme_base_scores(self):
        for objective, score in (
            ("binary:logistic", 1e-8),
            ("binary:logistic", 0.9999),
            ("count:poisson", 1e-3),
        ):
            with self.subtests.test(objective=objective, score=score):
                matrix = matrix_of(self.frame, "chosen")
                options = {"min_child_weight": 0, "max_delta_step": 5, "lambda": 1e-9}
                booster = train(matrix, objective=objective, base_score=score, **options)
                self.assert_crosses_both_ways(booster, matrix)

    def test_early_stopping(self):
        matrix = matrix_of(self.frame, "grade")
        stopping = {"evals": [(matrix_of(make_frame(2), "grade"), "v")], "early_stopping_rounds": 3}
        options = {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2, "eta": 1}
        booster = train(matrix, 100, stopping, **options)
        rounds = booster.best_iteration + 1
        assert rounds < booster.num_boosted_rounds()
        self.bring_in(booster)
        assert f"keeping {6 * rounds} of the {6 * rounds + 18} trees" in self.sql.messages
        assert self.sql.value(f"SELECT {self.info('rounds')}") == str(rounds)
        self.assert_crosses_both_ways(booster, matrix, iteration_range=(0, rounds))
        assert self.send_out().num_boosted_rounds() == rounds

    def test_values_at_thresholds(self):
        booster = train(matrix_of(self.frame, features=["a"]))
        trees = json.loads(saved(booster))["learner"]["gradient_booster"]["model"]["trees"]
        at = np.float32([value for tree in trees for value in tree["split_conditions"]])
        middle = (at.astype(float) + np.nextafter(at, np.float32(-np.inf))) / 2
        values = np.concatenate([at, middle, np.nextafter(middle, -9), np.nextafter(middle, 9)])
        self.store("edges", pd.DataFrame({"a": values}))
        matrix = xgb.DMatrix(values[:, None], feature_names=["a"])
        self.assert_crosses_both_ways(booster, matrix, "edges")

    def test_infinite_thresholds_and_empty_sets(self):
        file = json.loads(saved(train(matrix_of(self.frame), rounds=12)))
        for number, tree in enumerate(file["learner"]["gradient_booster"]["model"]["trees"]):
            for node, left in enumerate(tree["left_children"]):
                if left > 0 and node % 3 == 1 and not tree["split_type"][node]:
                    tree["split_conditions"][node] = np.inf if number % 2 else -np.inf
            tree["categories_sizes"][:1] = [0] * len(tree["categories_sizes"][:1])
        self.keep(f"gpu_gbdt_from_xgboost({literal(json.dumps(file))})")
        self.assert_predicts_as(self.send_out(), matrix_of(self.frame), TABLE)

    def test_no_trees(self):
        for objective, classes in (("reg:squarederror", 0), ("multi:softprob", 3)):
            matrix = matrix_of(self.frame, "grade")
            file = json.loads(saved(train(matrix, objective=objective, num_class=classes)))
            model = file["learner"]["gradient_booster"]["model"]
            model |= {"trees": [], "tree_info": [], "gbtree_model_param": {"num_trees": "0"}}
            self.keep(f"gpu_gbdt_from_xgboost({literal(json.dumps(file))})")
            self.assert_close(self.predictions(TABLE), self.send_out().predict(matrix))

    def test_codes(self):
        def coded(frame):
            values = frame[FEATURES].astype(float).to_numpy()
            types = ["q", "q", "q", "c", "c"]
            return xgb.DMatrix(values, frame.amount, feature_types=types, enable_categorical=True)

        frame = as_codes(self.frame)
        booster = train(coded(frame))
        frame.loc[:20, "town"] = 77
        self.store("unseen", frame, town="int", shop="int")
        self.bring_in(booster, f", ARRAY{FEATURES}")
        self.assert_predicts_as(booster, coded(frame), "unseen")
        self.assert_predicts_as(self.send_out(), coded(frame), "unseen", validate_features=False)

    def test_array_and_sparse_columns(self):
        values = self.frame[NUMBERS].astype(float).to_numpy()
        matrix = xgb.DMatrix(values, self.frame.amount)
        self.sql.run("""CREATE TEMP VIEW lists AS
            SELECT id, a AS f0, b AS f1, flag AS f2, ARRAY[a, b, flag::int] AS dense,
                   CASE WHEN a IS NULL THEN '{2,1}' ELSE '{2,1,0}'::int[] END AS places,
                   array_remove(ARRAY[flag::int, b, a], NULL) AS entries FROM named""")
        for arguments in ("", ", '{dense}'", ", NULL, 'places', 'entries'"):
            with self.subtests.test(arguments):
                self.assert_crosses_both_ways(train(matrix), matrix, "lists", arguments)

    @pytest.mark.skipif(VERSION < (3, 1), reason="this XGBoost does not save categories")
    def test_categories_are_matched_by_name(self):
        self.bring_in(train(matrix_of(self.frame)))
        reordered = self.frame.assign(town=self.frame.town.cat.reorder_categories(sorted(TOWNS)))
        self.assert_predicts_as(self.send_out(), matrix_of(reordered), "named")
        codes = as_codes(self.frame)[FEATURES].astype(float).to_numpy()
        self.assert_predicts_as(
            self.send_out(), xgb.DMatrix(codes, feature_names=FEATURES), "named"
        )

    @pytest.mark.skipif(VERSION < (3, 1), reason="this XGBoost does not save categories")
    def test_long_and_foreign_categories(self):
        for table, suffix in (("long", "x" * 300), ("accented", "é")):
            towns = self.frame.town.cat.rename_categories([town + suffix for town in TOWNS])
            frame = self.frame.assign(town=towns)
            self.store(table, frame, town="text")
            booster = train(matrix_of(frame, features=["a", "town"]))
            self.bring_in(booster)
            is_garbled = table == "accented" and VERSION < (3, 4)
            assert ('"town" takes category codes' in self.sql.messages) == is_garbled
            matrix = matrix_of(as_codes(frame), features=["a", "town"])
            self.assert_predicts_as(booster, matrix, "coded" if is_garbled else table)

    @pytest.mark.skipif(VERSION < (3, 1), reason="this XGBoost does not save categories")
    def test_integer_categories_of_every_width(self):
        for width in ("int8", "uint8", "int16", "int32", "int64"):
            with self.subtests.test(width):
                names = pd.Index([np.iinfo(width).min, 5, np.iinfo(width).max], dtype=width)
                frame = pd.DataFrame({"n": pd.Categorical.from_codes(self.frame.grade, names)})
                self.store(f"of_{width}", frame, n="bigint")
                matrix = xgb.DMatrix(frame, self.frame.amount, enable_categorical=True)
                booster = train(matrix)
                self.bring_in(booster)
                self.assert_predicts_as(booster, matrix, f"of_{width}")
                self.bring_bytes(booster.save_raw("ubj"))
                self.assert_predicts_as(booster, matrix, f"of_{width}")

    def bring_in_towns(self, names):
        towns = pd.Categorical.from_codes(np.arange(ROWS) % len(names), names)
        frame = pd.DataFrame({"town": towns})
        matrix = xgb.DMatrix(frame, towns.codes, enable_categorical=True)
        booster = train(matrix)
        self.bring_in(booster)
        self.store("towns", frame, town="text")
        return booster, matrix

    @pytest.mark.skipif(VERSION < (3, 1), reason="this XGBoost does not save categories")
    def test_padded_categories(self):
        booster, matrix = self.bring_in_towns([town.ljust(7) for town in TOWNS])
        for column in ("town", "town::char(7)", "town::char(12)", "town::bpchar", "trim(town)"):
            self.assert_predicts_as(booster, matrix, f"(SELECT id, {column} AS town FROM towns)")

    @pytest.mark.skipif(VERSION < (3, 1), reason="this XGBoost does not save categories")
    def test_categories_that_differ_only_in_padding(self):
        booster, matrix = self.bring_in_towns(["CA", "CA   ", "NY   "])
        self.assert_predicts_as(booster, matrix, "towns")
        padded = "(SELECT id, town::char(5) FROM towns)"
        self.assert_fails("42804", "nullif(concat(town), '')", self.predictions, padded)
        hinted = f"(SELECT id, nullif(concat(town), '') AS town FROM {padded} p)"
        self.assert_close(self.predictions(hinted)[1::3], booster.predict(matrix)[1::3])

    def test_times_in_other_units(self):
        self.sql.run(
            "CREATE TEMP VIEW dated AS SELECT id, date '2024-01-01' + id AS day FROM named"
        )
        seconds = (19723 + np.arange(ROWS)) * 86400.0
        for unit in (1, 86400, 1e-3, 1e-6, 1e-9):
            with self.subtests.test(unit=unit):
                matrix = xgb.DMatrix(pd.DataFrame({"day": seconds / unit}), self.frame.amount)
                booster, table = train(matrix), "dated"
                self.bring_in(booster)
                if unit != 1:
                    with pytest.raises(SqlError, match=r"42804.*not in seconds") as caught:
                        self.predictions(table)
                    table = f"(SELECT id, {caught.value.hint.split('that is ')[1][:-1]} FROM dated)"
                self.assert_predicts_as(booster, matrix, table)

    def test_durations_in_other_units(self):
        seconds = np.arange(ROWS) * 60.0
        for value in ("id * interval '1 min'", "time '00:00' + id * interval '1 min'"):
            table = f"(SELECT id, {value} AS f0 FROM named)"
            matrix = xgb.DMatrix(seconds[:, None], self.frame.amount)
            self.bring_in(booster := train(matrix))
            self.assert_predicts_as(booster, matrix, table)
            self.bring_in(train(xgb.DMatrix(seconds[:, None] * 1e9, self.frame.amount)))
            self.assert_fails("42804", "in another unit", self.predictions, table)

    def test_files_as_people_save_them(self):
        booster = train(matrix_of(self.frame))
        self.bring_in(booster)
        model = self.sql.value("SELECT model FROM kept")
        spread = json.dumps(json.loads(saved(booster)), indent=2).replace("\n", "\r\n")
        for file in (f"{spread}\r\n".encode("utf-8-sig"), booster.save_raw("ubj") + b"\n"):
            self.bring_bytes(file)
            assert self.sql.value("SELECT model FROM kept") == model
        self.assert_fails("22P03", "ends too soon", self.bring_bytes, booster.save_raw("ubj")[:-9])

    def test_refusals(self):
        values = self.frame[["b", "flag"]].astype(float)
        one, two = (xgb.DMatrix(values, self.frame[y]) for y in ("chosen", ["share", "size"]))
        cases = [
            ('"gblinear"', xgb.train({"booster": "gblinear"}, one, 1)),
            ('"binary:hinge"', train(one, objective="binary:hinge")),
            ("2 targets", train(two)),
        ]
        if VERSION >= (2, 0):
            vectors = {"multi_strategy": "multi_output_tree", "num_class": 2}
            cases += [
                ("vector leaves", train(one, objective="multi:softprob", **vectors)),
                (
                    "2 quantiles",
                    train(one, objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]),
                ),
            ]
        for name, booster in cases:
            self.assert_fails("0A000", name, self.bring_in, booster)
        booster = train(one)
        for name, text in (
            ("UBJSON", "\\x" + booster.save_raw("ubj").hex()),
            ("tree dump", booster.get_dump()[0]),
            ("tree dump", "[\n" + ",\n".join(booster.get_dump(dump_format="json")) + "\n]"),
        ):
            self.assert_fails("0A000", name, self.keep, f"gpu_gbdt_from_xgboost({literal(text)})")

    def test_a_large_import_can_be_cancelled(self):
        self.sql.run("CREATE TEMP TABLE large (text text)")
        self.sql.run("ALTER TABLE large ALTER text SET STORAGE external")
        self.sql.run("INSERT INTO large SELECT '[' || repeat('NaN,', 25000000) || '0]'")
        statement = "SELECT gpu_gbdt_from_xgboost(text) FROM large"
        started = time.monotonic()
        self.assert_fails("22023", "an object was expected", self.sql.run, statement)
        self.sql.run(f"SET statement_timeout = {int((time.monotonic() - started) * 400)}")
        self.assert_fails("57014", "statement timeout", self.sql.run, statement)
