"""What training chooses by itself, and cross-validation, tuning and updating."""

import json
import re
import statistics

import pytest

from harness import SqlError, literal
from support import ServerTest

# Uniform from 0 to 1, and as good as independent for each salt.
NOISE = """CREATE OR REPLACE FUNCTION noise(n int, salt int) RETURNS float8 LANGUAGE sql IMMUTABLE
    RETURN (hashint4extended(n, salt) & 65535) / 65536.0"""


class TreeTest(ServerTest):
    @pytest.fixture(autouse=True)
    def prepared(self, server):
        self.sql.run(NOISE)
        self.sql.run("CREATE TEMP TABLE m AS SELECT NULL::gbdt_model AS model")

    def table(self, rows, columns):
        """`t` has all the rows, `fresh` the last third, and `seen` the others."""
        self.sql.run(f"""DROP TABLE IF EXISTS t CASCADE;
            CREATE TEMP TABLE t AS SELECT n AS id, {columns} FROM generate_series(1, {rows}) n;
            CREATE TEMP VIEW seen AS SELECT * FROM t WHERE id <= {rows * 2 // 3};
            CREATE TEMP VIEW fresh AS SELECT * FROM t WHERE id > {rows * 2 // 3}""")

    def on_every_device(self, query):
        answers = set()
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            answers.add(self.sql.value(query))
        self.said = self.sql.messages
        (answer,) = answers
        return answer

    def keep(self, call):
        model = self.on_every_device(f"SELECT {call} FROM m")
        self.sql.run(f"UPDATE m SET model = '{model}'")
        return json.loads(self.sql.value("SELECT to_json(gpu_gbdt_info(model)) FROM m"))

    def train(self, table="seen", arguments="", function="train", **options):
        options = literal(json.dumps(options))
        return self.keep(f"gpu_gbdt_{function}('{table}', 'y', {arguments} options => {options})")

    def metric(self, name, table="fresh"):
        return float(
            self.sql.value(f"""SELECT value FROM m, gpu_gbdt_evaluate(model, '{table}')
                WHERE metric = '{name}'""")
        )

    def number(self, expression, rows="t"):
        return float(self.sql.value(f"SELECT {expression} FROM m, {rows} r"))

    def refusal(self, query):
        with pytest.raises(SqlError) as error:
            self.sql.run(query)
        return error.value.sqlstate, self.sql.messages


class TestDefaults(TreeTest):
    def test_rounds_are_those_of_the_best_held_out_metric(self):
        self.table(450, "n % 9 AS a, noise(n, 1) AS b, n % 9 / 9.0 + noise(n, 2) > 1 AS y")
        info = self.train()
        history = self.sql.run("SELECT validation FROM m, gpu_gbdt_history(model) ORDER BY round")
        losses = [float(loss) for (loss,) in history]
        assert losses[info["rounds"] - 1] == pytest.approx(min(losses), abs=1e-6)
        assert info["rounds"] < len(losses) < 1000
        assert (
            'objective binary:logistic; classes "false", "true"; positive class "true"; '
            f"{info['rounds']} rounds, chosen on held-out rows"
        ) in self.said
        assert self.metric("logloss") == pytest.approx(min(losses), abs=0.1)
        chosen = self.metric("logloss")
        self.train(arguments="rounds => 100,")
        assert chosen < self.metric("logloss")

    def test_given_options_are_kept(self):
        self.table(300, "n % 9 AS a, n % 7 AS b, n % 9 * (n % 7) AS y")
        given = {"learning_rate": 0.5, "max_depth": 1}
        assert self.train(**given)["options"] == given
        assert "Chosen options" in self.said
        assert '"eta"' not in self.said
        assert self.number("max(depth)", "gpu_gbdt_trees(model)") == 1

    def test_a_metric_that_is_soon_at_its_best_does_not_stop_training(self):
        self.table(300, "n % 5 AS x, n % 5 = 0 AS y")
        for function, arguments in (("train", ""), ("tune", "trials => 2,")):
            self.train(arguments=arguments, function=function, eval_metric="auc")
            assert self.metric("logloss") < 0.01

    def test_class_weights_count_in_choosing_the_rounds(self):
        self.table(900, "n % 2 AS x, n / 2 % 10 < 1 + n % 2 * 2 AS y")
        self.train("t", class_weight={"true": 9})
        odds = "avg(gpu_gbdt_predict(model, r)) FILTER (WHERE x = {})"
        assert self.number(odds.format(0)) == pytest.approx(0.5, abs=0.04)
        assert self.number(odds.format(1)) == pytest.approx(27 / 34, abs=0.04)

    def test_validation_rows_choose_the_rounds(self):
        self.table(300, "noise(n, 1) AS x, noise(n, 1) + noise(n, 2) AS y")
        self.train(arguments="validation => 'fresh',")
        logged = self.number("min(validation)", "gpu_gbdt_history(model)")
        assert self.metric("rmse") == pytest.approx(logged, abs=1e-6)

    def test_a_tiny_table_is_fitted_whole(self):
        self.table(6, "n % 2 AS x, n % 2 * 10 AS y")
        assert self.train("t")["rounds"] == 100
        assert "too few rows to choose them on" in self.said
        assert self.metric("rmse", "t") < 0.01

    def test_rare_categories_of_noise_do_no_harm(self):
        self.table(
            450,
            """n % 7 AS a, n % 11 AS b, 'c' || floor(noise(n, 1) * 300) AS code,
            n % 7 + n % 11 AS y""",
        )
        for arguments in ("", "rounds => 100,"):
            for method in ("hist", "exact"):
                self.train(arguments=arguments, tree_method=method, eta=0.2)
                assert self.metric("r2") > 0.97, (arguments, method)

    def test_no_category_is_dropped(self):
        self.table(30000, "'z' || n % 5000 AS zip, n % 5000 % 3 * 50 AS y")
        for method in ("hist", "exact"):
            self.train(arguments="rounds => 12,", tree_method=method, eta=0.5)
            assert self.metric("r2") > 0.999
        assert self.number("cardinality(categories)", "gpu_gbdt_features(model)") == 5000

    def test_each_class_has_its_own_statistic(self):
        self.table(1800, "'z' || n % 200 AS zip, 'k' || n % 200 % 5 AS y")
        self.train(arguments="rounds => 10,")
        assert self.metric("accuracy") == 1

    def test_splits_on_levels_are_shown_as_what_they_do(self):
        """Walks the trees as gpu_gbdt_trees shows them, with PostgreSQL's own calendar."""
        self.table(
            300,
            """timestamp '1969-01-01' + noise(n, 1) * interval '900 days' AS at,
            nullif('c' || n % 40, 'c0') AS code, 0.0 AS y""",
        )
        self.sql.run("""UPDATE t SET y = extract(hour FROM at) / 8 + extract(isodow FROM at) / 2
            + extract(month FROM at) / 4 + id % 40 % 4; UPDATE t SET at = NULL WHERE id % 50 = 0""")
        info = self.train("t", eta=1, max_depth=2, time_column="id")
        nodes = self.sql.run("SELECT to_json(n) FROM m, gpu_gbdt_trees(model) n")
        nodes = {(n["tree"], n["node"]): n for n in (json.loads(node) for (node,) in nodes)}
        parts = {c.split()[0] for n in nodes.values() for c in n["categories"] or ()}
        assert {"hour", "weekday", "month", "c1"} <= parts
        for predicted, seconds, code, *names in self.sql.run("""SELECT gpu_gbdt_predict(model, t),
                extract(epoch FROM at), code, 'hour ' || extract(hour FROM at),
                'weekday ' || extract(isodow FROM at), 'month ' || extract(month FROM at)
                FROM m, t"""):
            margin = info["base_score"]
            for tree in range(1, info["trees"] + 1):
                node = nodes[tree, 0]
                while node["feature"]:
                    if (seconds if node["feature"] == "at" else code) is None:
                        side = node["missing"]
                    elif node["threshold"] is not None:
                        side = "right" if float(seconds) >= float(node["threshold"]) else "left"
                    else:
                        side = "right" if {code, *names} & set(node["categories"] or ()) else "left"
                    node = nodes[tree, node[f"{side}_child"]]
                margin += node["value"]
            assert float(predicted) == pytest.approx(margin, abs=1e-9)

    def test_a_weekly_pattern_carries_into_the_future(self):
        self.table(
            600,
            """timestamptz '2023-01-01 00:00+00' + n * interval '5 h' AS at,
            (n * 5 % 24 > 17)::int * 10 + (n * 5 / 24 % 7 = 6)::int * 5 AS y""",
        )
        self.train()
        assert self.metric("rmse") < 0.1
        assert self.sql.run("SELECT feature FROM m, gpu_gbdt_importance(model)") == [("at",)]
        by_position = "gpu_gbdt_predict_array(model, ARRAY[extract(epoch FROM at)])"
        assert self.number(f"max(abs(gpu_gbdt_predict(model, r) - {by_position}))") == 0
        self.train(monotone_constraints={"at": 1})
        assert self.number("count(categories)", "gpu_gbdt_trees(model)") == 0

    def test_a_rare_class_and_small_weights_are_learnt(self):
        self.table(6000, "(n % 500 = 0)::int AS x, n % 500 = 0 AS y")
        self.train()
        assert self.number("min(gpu_gbdt_predict(model, r)) FILTER (WHERE y)") > 0.98
        self.train(arguments="rounds => 5,")
        assert "no tree has a split" in self.said
        self.table(300, "n % 9 AS x, n % 9 + noise(n, 1) AS y, 1.0 AS one, 1 / 256.0 AS small")
        losses = []
        for weight in ("one", "small"):
            self.train(arguments=f"'{{x}}', weight_column => '{weight}',")
            losses.append(self.metric("rmse"))
        assert losses[0] == pytest.approx(losses[1], rel=1e-4)

    def test_gamma_and_quantile_fits_converge(self):
        self.table(1000, "n % 10 AS x, CASE WHEN n % 10 < 3 THEN 1 ELSE 1000 END AS y")
        for objective in ("reg:gamma", "reg:quantileerror", "reg:tweedie"):
            for arguments in ("", "rounds => 300,"):
                self.train("t", arguments, objective=objective)
                worst = self.number("max(abs(gpu_gbdt_predict(model, r) / y - 1))")
                assert worst < 0.01, (objective, arguments)

    def test_a_class_that_only_the_latest_rows_have_is_learnt(self):
        self.table(300, "n % 10 AS x, n > 270 AS is_new, n > 270 AND n % 10 > 4 AS y")
        self.train("t", time_column="id", eval_metric="auc")
        assert self.metric("recall", "t") == 1

    def test_ranking_holds_out_whole_groups(self):
        self.table(600, "n / 10 AS q, noise(n, 1) AS x, floor(noise(n, 1) * 3) AS y")
        self.train(arguments="group_column => 'q',")
        assert self.metric("ndcg") > 0.98


class TestModelSelection(TreeTest):
    def folds(self, arguments, **options):
        rows = self.on_every_device(f"""SELECT json_agg(c) FROM gpu_gbdt_cross_validate('t', 'y',
            {arguments}, options => {literal(json.dumps(options))}) c""")
        return {row["metric"]: row for row in json.loads(rows)}

    def by_views(self, trained, tested, name, **options):
        self.sql.run(f"""CREATE OR REPLACE TEMP VIEW seen AS SELECT * FROM t WHERE {trained};
            CREATE OR REPLACE TEMP VIEW fresh AS SELECT * FROM t WHERE {tested}""")
        self.train(arguments="'{a,b}', rounds => 5, weight_column => 'w',", **options)
        return self.metric(name)

    def test_folds_are_what_training_on_views_gives(self):
        for label, objective, name in (
            ("n % 5 * (n % 3) + noise(n, 1) * 9 + n / 100", "reg:squarederror", "rmse"),
            ("n % 5 + noise(n, 1) * 9 + n / 100", "reg:absoluteerror", "mae"),
            ("'k' || (n % 5 + floor(noise(n, 1) * 2)::int) % 3", "multi:softprob", "mlogloss"),
        ):
            self.table(
                399,
                f"""n % 5 AS a, 'b' || n % 3 AS b, n / 100 AS part, 1 + n % 2 AS w,
                {label} AS y""",
            )
            given = "'{a,b}', rounds => 5, weight_column => 'w'"
            row = self.folds(f"{given}, folds => 4", fold_column="part", objective=objective)[name]
            expected = [
                self.by_views(f"part <> {part}", f"part = {part}", name, objective=objective)
                for part in range(4)
            ]
            assert sorted(row["by_fold"]) == pytest.approx(sorted(expected), rel=1e-5)
            assert row["mean"] == pytest.approx(statistics.mean(row["by_fold"]))
            assert row["deviation"] == pytest.approx(statistics.stdev(row["by_fold"]))
            row = self.folds(f"{given}, folds => 3", time_column="part", objective=objective)[name]
            expected = [
                self.by_views(f"part < {part}", f"part = {part}", name, objective=objective)
                for part in (1, 2, 3)
            ]
            assert row["by_fold"] == pytest.approx(expected, rel=1e-5)

    def test_folds_are_stratified(self):
        self.table(100, "0 AS x, n % 20 = 0 AS y")
        assert self.folds("rounds => 1")["accuracy"]["by_fold"] == [0.95] * 5

    def test_no_label_leaks_into_its_fold(self):
        self.table(600, "'c' || n / 3 AS code, n / 3 AS person, noise(n / 3, 1) AS y")
        for rounds in ("20", "NULL"):
            arguments = f"'{{code}}', rounds => {rounds}, folds => 2"
            assert self.folds(arguments)["r2"]["mean"] > 0.4
            assert self.folds(arguments, fold_column="person")["r2"]["mean"] < 0.02

    def test_tuning_gives_options_that_train_takes(self):
        self.table(240, "n % 9 AS a, n % 7 AS b, n % 9 * (n % 7) + noise(n, 1) AS y")
        options = self.train(arguments="trials => 4,", function="tune", subsample=1)["options"]
        assert options["subsample"] == 1
        assert self.metric("r2") > 0.99
        self.train(arguments="rounds => 300,", **options)
        assert self.metric("r2") > 0.99

    def predictions(self):
        rows = self.sql.run("SELECT gpu_gbdt_predict(model, t) FROM m, t ORDER BY id")
        return [float(value) for (value,) in rows]

    def test_updating_on_the_same_rows_is_training_for_longer(self):
        self.table(
            300,
            """noise(n, 1) AS a, 'b' || n % 3 AS b, ARRAY[n % 7, 900] AS i,
            ARRAY[1, n % 4] AS v, n % 3 + n % 7 + noise(n, 1) > 5 AS y""",
        )
        sparse = "index_column => 'i', value_column => 'v',"
        self.train(arguments=f"rounds => 7, {sparse}", learning_rate=0.3, max_depth=2)
        whole = self.predictions()
        history = self.sql.run("SELECT h.* FROM m, gpu_gbdt_history(model) h")
        self.train(arguments=f"rounds => 4, {sparse}", learning_rate=0.3, max_depth=2)
        assert self.keep("gpu_gbdt_update(model, 'seen', 3)")["rounds"] == 7
        assert self.predictions() == pytest.approx(whole, abs=1e-6)
        assert self.sql.run("SELECT h.* FROM m, gpu_gbdt_history(model) h")[:4] == history[:4]
        info = self.keep("""gpu_gbdt_update(model, 'seen', 1, options => '{"eta": 0.2}')""")
        assert info["options"] == {"eta": 0.2, "max_depth": 2}

    def test_an_update_learns_new_categories_and_keeps_the_old_trees(self):
        self.table(
            900,
            """nullif('c' || n % 30 + (n > 600)::int * 15, 'c3') AS code,
            (n % 30 + (n > 600)::int * 15) % 4 * 10 AS y""",
        )
        rounds = self.train()["rounds"]
        old, before = self.sql.value("SELECT model FROM m"), self.predictions()
        self.keep("""gpu_gbdt_update(model, 'fresh', 1, options => '{"eta": 1e-12}')""")
        assert self.predictions() == pytest.approx(before, abs=1e-9)
        assert self.keep(f"gpu_gbdt_update('{old}', 'fresh')")["rounds"] > rounds
        assert self.metric("r2") > 0.98

    def test_an_update_holds_out_as_its_model_did_and_follows_its_weights(self):
        self.table(600, "n / 10 AS person, noise(n / 10, 1) AS x, noise(n / 10, 2) AS y, 1e6 AS w")
        self.train(arguments="'{x}',", fold_column="person")
        self.keep("gpu_gbdt_update(model, 'fresh')")
        assert float(re.search(r"Their rmse is (\S+)\. ", self.said)[1]) > 0.15
        self.train(
            arguments="'{x}', trials => 1, weight_column => 'w',", function="tune", max_depth=1
        )
        info = self.keep("""gpu_gbdt_update(model, 'fresh', 100, weight_column => '',
            options => '{"num_leaves": 31, "eta": 0.3}')""")
        assert {"lambda", "max_depth"}.isdisjoint(info["options"])
        assert self.metric("r2") > 0.99

    def test_refusals(self):
        self.table(60, "n % 3 AS x, n % 2 AS g, 'k' || n % 2 + (n > 50)::int AS y")
        self.train(arguments="rounds => 1,")
        folds = "gpu_gbdt_cross_validate('t', 'y', "
        for call, state, words in (
            (folds + "folds => 1)", "22023", "from 2 to 100"),
            (folds + 'options => \'{"fold_column": "g"}\')', "22023", "5 groups"),
            (folds + 'options => \'{"fold_column": "h"}\')', "42703", '"h"'),
            (folds + 'options => \'{"time_column": "y"}\')', "42804", "cast it to a date"),
            (folds + "group_column => 'g')", "22023", "fold_column"),
            ("gpu_gbdt_tune('t', 'y', trials => 0)", "22023", "trials"),
            ("gpu_gbdt_tune('t', 'y', options => '{\"num_round\": 5}')", "22023", "chooses"),
            ("gpu_gbdt_update(model, 't')", "22023", "a class that the model lacks"),
            ("gpu_gbdt_update(model, 't', options => '{\"base_score\": 1}')", "22023", "keeps"),
        ):
            sqlstate, message = self.refusal(f"SELECT {call} FROM m")
            assert (sqlstate, words in message) == (state, True), (call, message)
