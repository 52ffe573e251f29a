"""Real tables, against the metrics that XGBoost 3.4.2 reaches with the same settings."""

import pytest

from harness import DATA, load_csv
from support import ServerTest

# Each table's label, further arguments, and XGBoost's metrics with exact and with hist.
TABLES = {
    "adult": ("income", "", {"auc": (0.9287, 0.9286), "logloss": (0.2780, 0.2780)}),
    "california_housing": ("median_house_value", "", {"rmse": (49425, 49370)}),
    "letter": ("letter", "", {"accuracy": (0.9467, 0.9467)}),
    "sotu_year_sparse": (
        "label",
        "index_column => 'idx', value_column => 'val',",
        {"rmse": (23.85, 23.87)},
    ),
}


@pytest.mark.skipif(
    not (DATA / "tables").exists(), reason=f"{DATA} has no tables; set IRREGPU_DATA"
)
class TestTreeQuality(ServerTest):
    def check(self, table):
        label, arguments, metrics = TABLES[table]
        load_csv(self.sql, table, DATA / f"tables/{table}.csv.gz")
        self.sql.run(f"CREATE TEMP VIEW train AS SELECT * FROM {table} WHERE id % 5 <> 0")
        self.sql.run(f"CREATE TEMP VIEW test AS SELECT * FROM {table} WHERE id % 5 = 0")
        for place, method in enumerate(("exact", "hist")):
            models = set()
            for device in self.devices:
                self.sql.run(f"SET irregpu.device = {device}")
                self.sql.run(f"""CREATE TEMP TABLE m AS SELECT gpu_gbdt_train('train', '{label}',
                    {arguments} rounds => 100,
                    options => '{{"tree_method": "{method}"}}') AS model""")
                reached = dict(
                    self.sql.run("SELECT e.* FROM m, gpu_gbdt_evaluate(model, 'test') e")
                )
                models.add(self.sql.value("SELECT md5(model::text) FROM m"))
                self.sql.run("DROP TABLE m")
                for metric, peers in metrics.items():
                    ratio = float(reached[metric]) / peers[place]
                    print(f"\n  {method}, {device}: {metric} {float(reached[metric]):.5g}", end=" ")
                    shortfall = 1 - ratio if metric in ("auc", "accuracy") else ratio - 1
                    assert shortfall < 0.01, (method, device, metric)
            assert len(models) == 1, method

    def test_adult(self):
        self.check("adult")

    def test_california_housing(self):
        self.check("california_housing")

    def test_letter(self):
        self.check("letter")

    def test_sparse_words(self):
        self.check("sotu_year_sparse")
