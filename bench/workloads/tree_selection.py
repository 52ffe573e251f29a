"""Trees with all defaults, cross-validation and tuning: their time, and their loss."""

import json
import math
import statistics
import time
from dataclasses import dataclass
from typing import Any

from ..loading import published
from ..machine import cores
from ..workload import Bench, Sample, Statement, Workload, module, ms_since, storing, time_job
from .trees import MILLION, ROUNDS

FOLDS = 5
ENOUGH_TEST_ROWS = 4000
TRAINERS = {"defaults": "gpu_gbdt_train", "tuned": "gpu_gbdt_tune"}


@dataclass(frozen=True)
class RealTable:
    name: str
    label: str
    is_class: bool
    left_out: tuple[str, ...] = ()


REAL_TABLES = (
    RealTable("credit", "default", is_class=True),
    RealTable("telco", "churn", is_class=True),
    RealTable("mpg", "mpg", is_class=False),
    RealTable("taxis", "fare", is_class=False, left_out=("tip", "total", "tolls", "dropoff")),
    RealTable("bike", "cnt", is_class=False, left_out=("instant", "casual", "registered")),
    RealTable("adult", "income", is_class=True, left_out=("id",)),
    RealTable("california_housing", "median_house_value", is_class=False, left_out=("id",)),
)


def deal_folds(bench: Bench, table: RealTable) -> dict[str, str]:
    """Makes the table `dealt`, with the columns `fold` and `y`. Returns the others' types."""
    listed = bench.run(f"""SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
        WHERE attrelid = '{table.name}'::regclass AND attnum > 0 ORDER BY attnum""")
    types = {str(n): str(t) for n, t in listed if n not in (table.label, *table.left_out)}
    columns = ", ".join(f'"{name}"' for name in types)
    bench.run(f"""DROP TABLE IF EXISTS dealt CASCADE; CREATE TABLE dealt AS
        SELECT row_number() OVER (ORDER BY md5(t::text)) % {FOLDS} AS fold, {columns},
            "{table.label}"::{"text" if table.is_class else "float8"} AS y FROM {table.name} t""")
    return types


def hold_out(bench: Bench, fold: int) -> None:
    bench.run(f"""DROP TABLE IF EXISTS seen, fresh;
        CREATE TABLE seen AS SELECT * FROM dealt WHERE fold <> {fold};
        CREATE TABLE fresh AS SELECT * FROM dealt WHERE fold = {fold}""")


def time_ours(bench: Bench, table: RealTable, function: str) -> Sample:
    """Its answer is the held-out loss."""
    with bench.connect(bench.devices[-1]) as sql:
        sample = time_job(sql, storing(f"{function}('seen', 'y', exclude => '{{fold}}')"))
        loss = sql.value(f"""SELECT value FROM trained, gpu_gbdt_evaluate(model, 'fresh')
            WHERE metric = '{"logloss" if table.is_class else "rmse"}'""")
    return Sample(sample.total_ms, float(loss))


def frame_of(bench: Bench, rows: str, types: dict[str, str]) -> tuple[Any, list[Any]]:
    """CatBoost takes times as seconds, and has no missing category."""
    forms = {"text": "coalesce({}, '')", "timestamp without time zone": "extract(epoch FROM {})"}
    cells = (forms.get(kind, "{}").format(f'"{name}"') for name, kind in types.items())
    values = bench.value(f"SELECT json_agg(json_build_array({', '.join(cells)}, y)) FROM {rows}")
    frame = module("pandas").DataFrame(json.loads(values), columns=[*types, "y"])
    return frame.drop(columns="y"), frame["y"].tolist()


def time_catboost(bench: Bench, table: RealTable, types: dict[str, str]) -> Sample:
    catboost = module("catboost")
    kind = catboost.CatBoostClassifier if table.is_class else catboost.CatBoostRegressor
    model = kind(thread_count=cores(), verbose=False, allow_writing_files=False)
    categories = [name for name, column_type in types.items() if column_type == "text"]
    features, labels = frame_of(bench, "seen", types)
    began = time.perf_counter()
    model.fit(features, labels, cat_features=categories)
    total_ms = ms_since(began)
    features, labels = frame_of(bench, "fresh", types)
    if table.is_class:
        classes = list(model.classes_)
        chances = zip(model.predict_proba(features), labels, strict=True)
        return Sample(
            total_ms, statistics.fmean(-math.log(p[classes.index(y)]) for p, y in chances)
        )
    values = zip(model.predict(features), labels, strict=True)
    return Sample(total_ms, math.sqrt(statistics.fmean((p - y) ** 2 for p, y in values)))


def measure_table(bench: Bench, table: RealTable) -> dict[str, float]:
    """Returns each contender's mean loss."""
    types = deal_folds(bench, table)
    rows = int(bench.value("SELECT count(*) FROM dealt"))
    samples: dict[str, list[Sample]] = {}
    for fold in range(min(math.ceil(ENOUGH_TEST_ROWS * FOLDS / rows), FOLDS)):
        hold_out(bench, fold)
        for name, function in TRAINERS.items():
            samples.setdefault(name, []).append(time_ours(bench, table, function))
        if bench.with_peers:
            with bench.if_available("CatBoost"):
                theirs = time_catboost(bench, table, types)
                samples.setdefault("CatBoost", []).append(theirs)
    losses = {name: statistics.fmean(s.answer for s in each) for name, each in samples.items()}
    for name, each in samples.items():
        mean = Sample(statistics.fmean(sample.total_ms for sample in each))
        figures = {"loss": float(f"{losses[name]:.4g}"), "folds": len(each)}
        bench.record(f"{table.name}, {name}", mean, figures, is_peer=name not in TRAINERS)
    return losses


def quality(bench: Bench) -> None:
    losses = [measure_table(bench, table) for table in REAL_TABLES]
    for name in TRAINERS if "CatBoost" in losses[0] else ():
        ratios = [each[name] / each["CatBoost"] for each in losses]
        mean = statistics.geometric_mean(ratios)
        bench.note(f"{name}: {mean:.4f} of CatBoost's loss, and at most {max(ratios):.3f}")


def selection_times(bench: Bench) -> None:
    data = f"'{MILLION.table.name}', 'label'"
    folds = "SELECT mean FROM gpu_gbdt_cross_validate({}) WHERE metric = 'logloss'"
    statements = {
        "all defaults": storing(f"gpu_gbdt_train({data})"),
        "5 folds, all defaults": Statement(folds.format(data)),
        f"{ROUNDS} rounds": storing(f"gpu_gbdt_train({data}, rounds => {ROUNDS})"),
        f"5 folds, {ROUNDS} rounds": Statement(folds.format(f"{data}, rounds => {ROUNDS}")),
        "50 trials": storing(f"gpu_gbdt_tune({data})"),
    }
    for name, statement in statements.items():
        sample = bench.time(bench.devices[0], statement)
        bench.record(f"{name}, {bench.devices[0]}", sample, {"trees grown": sample.job["trees"]})


def workloads() -> list[Workload]:
    tables = [published(table.name, f"tables/{table.name}", 1) for table in REAL_TABLES]
    return [
        Workload(
            "trees_quality",
            "held-out loss on real tables, with all defaults and tuned, on the CPU",
            tables,
            quality,
            with_ratios=False,
        ),
        Workload(
            "trees_selection",
            f"all defaults, 5 folds and 50 trials, on {MILLION.rows:,} rows",
            [MILLION.table],
            selection_times,
            with_ratios=False,
        ),
    ]
