"""Money in a currency that has no hundredths."""

import subprocess

import pytest

from harness import literal
from support import ServerTest

TRAIN = """gpu_gbdt_train('fares', 'fare', rounds => 1,
    options => '{"eta": 1, "lambda": 0, "min_child_weight": 0}')"""

# As LightGBM saves a model that was trained on amounts: 1 up to 600, and 2 above.
IMPORTED = """tree
version=v4
num_class=1
num_tree_per_iteration=1
max_feature_idx=0
objective=regression
feature_names=fare
feature_infos=[0:1000]

Tree=0
num_leaves=2
num_cat=0
split_feature=0
threshold=600
decision_type=2
left_child=-1
right_child=-2
leaf_value=1 2

end of trees"""


class TestWholeUnits(ServerTest):
    def test_labels_and_imported_features_are_amounts(self):
        locales = self.cluster.directory / "locales"
        locales.mkdir()
        make = ["localedef", "--inputfile=is_IS", "--charmap=UTF-8", locales / "krona"]
        if subprocess.run(make, capture_output=True, check=False).returncode != 0:
            pytest.skip("the sources of locales are not installed")
        self.cluster.stop()
        self.cluster.environment["LOCPATH"] = str(locales)
        self.cluster.start()
        sql = self.connect()
        sql.run(f"""SET lc_monetary = krona;
            CREATE TABLE fares AS SELECT n AS id, (n * 10)::money AS toll, (n * 500)::money AS fare
            FROM generate_series(1, 2) n;
            CREATE TABLE m AS SELECT {TRAIN} AS trained,
                gpu_gbdt_import(convert_to({literal(IMPORTED)}, 'UTF8')) AS imported""")
        assert sql.value("SELECT scale(1::money::numeric)") == "0"

        def predictions(model):
            by_row = sql.run(f"SELECT gpu_gbdt_predict({model}, f) FROM m, fares f ORDER BY id")
            scores = f"SELECT prediction FROM m, gpu_gbdt_score({model}, 'fares') ORDER BY id"
            assert sql.run(scores) == by_row
            return [float(value) for (value,) in by_row]

        assert predictions("trained") == pytest.approx([500, 1000])
        assert predictions("imported") == [1, 2]
        error = "SELECT value FROM m, gpu_gbdt_evaluate(trained, 'fares') WHERE metric = 'mae'"
        assert float(sql.value(error)) == pytest.approx(0, abs=1e-3)
        # A model's own features do not depend on the session.
        sql.run("SET lc_monetary = 'C'")
        assert predictions("trained") == pytest.approx([500, 1000])
