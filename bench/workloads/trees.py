"""Boosted-tree workloads, with XGBoost as the peer."""

import functools
import math
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace

from harness import Cluster

from ..loading import execute, generator, in_parts, pipe, published
from ..records import Figure
from ..workload import Bench, Sample, Statement, Table, Workload, as_json, storing, time_query
from . import xgboost_peer

FEATURES = 28
ROUNDS = 100
# The loss moves by about 1% with the round in which trees first chance upon x0 * x1.
LOSS_TOLERANCE = 0.02
DEFAULT_DEPTH = 6
WARM_UP_ROWS = 1000


def generated(rows: int) -> Table:
    name = f"normal_{rows}"

    def load(cluster: Cluster) -> None:
        columns = ", ".join(f"x{i} float8" for i in range(FEATURES))
        execute(cluster, f"CREATE UNLOGGED TABLE {name} (label float8, {columns})")
        copy = f"COPY {name} FROM STDIN (FORMAT binary)"
        in_parts(rows, lambda *part: pipe(cluster, generator("table", "copy", *part), copy))

    return Table(name, load)


@functools.lru_cache(2)
def arrays_of(rows: int) -> xgboost_peer.Arrays:
    parts = in_parts(rows, lambda *p: subprocess.check_output(generator("table", "floats", *p)))
    cuts = [(memoryview(part), len(part) // (FEATURES + 1) * FEATURES) for part in parts]
    return xgboost_peer.Arrays(
        b"".join(part[:cut] for part, cut in cuts), b"".join(part[cut:] for part, cut in cuts)
    )


def training(arguments: str, options: Mapping[str, object]) -> Statement:
    return storing(f"gpu_gbdt_train({arguments}, options => {as_json(options)})")


def scoring(table: str) -> Statement:
    return Statement(f"SELECT sum(prediction) FROM trained, gpu_gbdt_score(model, '{table}', '')")


def tree_figures(set_up_ms: float, tree_ms: float, loss: float) -> dict[str, Figure]:
    return {"set-up": round(set_up_ms), "each tree": round(tree_ms, 2), "loss": round(loss, 4)}


def time_training(
    bench: Bench, device: str, statement: Statement
) -> tuple[Sample, dict[str, Figure]]:
    """The sample's answer is a hash of the trees."""
    sample = bench.time(device, statement)
    job = sample.job
    trees = "SELECT md5(string_agg(t::text, '')) FROM trained, gpu_gbdt_trees(model) t"
    loss = "SELECT train FROM trained, gpu_gbdt_history(model) ORDER BY round DESC LIMIT 1"
    set_up_ms = sample.total_ms - job["compute_ms"]
    figures = tree_figures(set_up_ms, job["compute_ms"] / job["trees"], float(bench.value(loss)))
    figures["peak MB"] = round(job["peak_bytes"] / 1e6)
    figures["then MB"] = round(job["boosting_bytes"] / 1e6)
    return replace(sample, answer=bench.value(trees)), figures


@dataclass(frozen=True)
class Training:
    rows: int
    method: str = "hist"
    depth: int = DEFAULT_DEPTH

    @property
    def table(self) -> Table:
        return generated(self.rows)

    @property
    def options(self) -> dict[str, object]:
        return {"tree_method": self.method, "max_depth": self.depth, "eta": 0.1}

    def statement(self, table: str) -> Statement:
        return training(f"'{table}', 'label', rounds => {ROUNDS}", self.options)

    def time_xgboost(self, bench: Bench, device: str) -> float:
        """Returns its loss."""
        if device == "gpu":
            xgboost_peer.require_cuda()
        on = {"objective": "binary:logistic", "device": device.replace("gpu", "cuda")}
        train = functools.partial(xgboost_peer.time_training, parameters=on | self.options)
        # A run that is too long to repeat must not pay for starting CUDA or the threads.
        train(arrays_of(WARM_UP_ROWS), rounds=2)
        sample = bench.repetition.median(lambda: train(arrays_of(self.rows), rounds=ROUNDS))
        set_up_ms, loss = sample.answer
        figures = tree_figures(set_up_ms, (sample.total_ms - set_up_ms) / (ROUNDS - 1), loss)
        name = f"XGBoost {xgboost_peer.version()}, {device.upper()}"
        bench.record(name, sample, figures, is_peer=True)
        return float(loss)

    def measure(self, bench: Bench) -> None:
        answers, losses = [], []
        for device in bench.devices:
            sample, figures = time_training(bench, device, self.statement(self.table.name))
            bench.record(f"irregpu {device}", sample, figures)
            answers.append(sample.answer)
            losses.append(float(figures["loss"]))
        bench.check_same(answers)
        for device in bench.devices:
            if bench.with_peers and (device, self.method) != ("gpu", "exact"):
                with bench.if_available(f"XGBoost on the {device}"):
                    losses.append(self.time_xgboost(bench, device))
        near = all(math.isclose(loss, losses[0], rel_tol=LOSS_TOLERANCE) for loss in losses)
        bench.check(near, f"the losses are too far apart: {losses}")

    def workload(self, name: str, *, by_default: bool = False, headline: str = "") -> Workload:
        trees = f"{ROUNDS} trees of depth {self.depth} by {self.method}"
        description = f"{trees}, on {self.rows:,} rows of {FEATURES}"
        return Workload(
            name, description, [self.table], self.measure, by_default, headline=headline
        )


MILLION = Training(1_000_000)
TEN_MILLION = Training(10_000_000, depth=8)


def compression(name: str, description: str, table: Table, arguments: str) -> Workload:
    def measure(bench: Bench) -> None:
        answers = []
        for device in bench.devices:
            for compress, variant in ((True, "runs"), (False, "no runs")):
                options = {"tree_method": "exact", "compress_runs": compress}
                statement = training(f"'{table.name}', {arguments}", options)
                sample, figures = time_training(bench, device, statement)
                counts = {key: sample.job[key] for key in ("values", "runs") if key in sample.job}
                bench.record(f"irregpu {device}, {variant}", sample, figures | counts)
                answers.append(sample.answer)
        bench.check_same(answers)

    return Workload(name, description, [table], measure)


def time_predicting(bench: Bench, table: Table) -> list[float]:
    """In the backends, without the engine. Returns the sums of the predictions."""
    predict = f"SELECT sum(gpu_gbdt_predict((SELECT model FROM trained), t)) FROM {table.name} t"
    with bench.connect() as sql:

        def time(name: str, query: str) -> float:
            sample = bench.repetition.median(lambda: time_query(sql, Statement(query)))
            bench.record(name, sample)
            return float(sample.answer[0][0])

        sums = [time("gpu_gbdt_predict, in a parallel query", predict)]
        sql.run("SET max_parallel_workers_per_gather = 0")
        sums.append(time("gpu_gbdt_predict, one process", predict))
        time("its scan alone", f"SELECT count(*) FROM {table.name}")
    return sums


def prediction(bench: Bench) -> None:
    table, rows = MILLION.table, MILLION.rows
    model = storing(f"gpu_gbdt_train('{table.name}', 'label', rounds => {ROUNDS})")
    execute(bench.cluster, model.before, model.sql, "ANALYZE trained")
    compare_predictions(bench, table, rows)


def compare_predictions(bench: Bench, table: Table, rows: int) -> None:
    """By the model in the table `trained`."""
    sums = []
    for device in bench.devices:
        sample = bench.time(device, scoring(table.name))
        bench.record(f"gpu_gbdt_score, {device}", sample)
        sums.append(float(sample.answer[0][0]))
    if "cpu" in bench.devices:
        sums += time_predicting(bench, table)
    if bench.with_peers:
        with bench.if_available("XGBoost"):
            name = f"XGBoost {xgboost_peer.version()}, one thread, from an array"
            exported = bench.value("SELECT gpu_gbdt_to_xgboost(model) FROM trained")
            predict = functools.partial(xgboost_peer.time_prediction, arrays_of(rows), exported)
            sample = bench.repetition.median(predict)
            bench.record(name, sample, is_peer=True)
            sums.append(sample.answer)
    near = all(math.isclose(each, sums[0], rel_tol=1e-5) for each in sums)
    bench.check(near, f"the sums of the predictions differ: {sums}")


def workloads() -> list[Workload]:
    return [
        Training(100_000).workload("trees_100k", by_default=True),
        MILLION.workload(
            "trees_1m",
            by_default=True,
            headline=f"Boosted trees: {ROUNDS} trees on 1 M rows of {FEATURES} features",
        ),
        TEN_MILLION.workload("trees_10m"),
        replace(MILLION, method="exact").workload("trees_exact"),
        Workload(
            "trees_predict",
            f"{ROUNDS} trees of depth 6, for {MILLION.rows:,} rows",
            [MILLION.table],
            prediction,
            by_default=True,
        ),
        compression(
            "runs_letter",
            "104 exact trees on the letter table, repeated to 1,000,000 rows",
            published("letters", "tables/letter", 50),
            "'letter', rounds => 4",
        ),
        compression(
            "runs_sparse",
            f"{ROUNDS} exact trees on sparse word counts",
            published("word_counts", "tables/sotu_year_sparse", 1),
            f"'label', rounds => {ROUNDS}, index_column => 'idx', value_column => 'val'",
        ),
    ]
