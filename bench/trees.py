"""Boosted-tree workloads, with XGBoost as the peer."""

import functools
import json
import math
import subprocess
from collections.abc import Callable, Mapping
from typing import Any

from harness import ROOT, Cluster, Session, literal

from . import xgboost_peer
from .loading import copy_from, in_parts, published
from .measure import (
    Measure,
    Table,
    UnavailableError,
    Workload,
    median_sample,
    time_model,
    time_statement,
)

FEATURES = 28
ROUNDS = 100
GENERATOR = str(ROOT / "build/bench/generate_table")
# The loss moves by about 1% with the round in which trees first chance upon x0 * x1.
LOSS_TOLERANCE = 0.02


def generated(name: str, rows: int) -> Table:
    def load(cluster: Cluster) -> None:
        with cluster.connect() as sql:
            columns = ", ".join(f"x{i} float8" for i in range(FEATURES))
            sql.run(f"CREATE UNLOGGED TABLE {name} (label float8, {columns})")
        target = f"{name} FROM STDIN (FORMAT binary)"
        in_parts(rows, lambda part: copy_from(cluster, target, [GENERATOR, "copy", *part]))

    return Table(name, load, vacuumed=True)


@functools.lru_cache(1)
def arrays_of(rows: int) -> xgboost_peer.Arrays:
    parts = in_parts(rows, lambda part: subprocess.check_output([GENERATOR, "floats", *part]))
    cuts = [(part, len(part) // (FEATURES + 1) * FEATURES) for part in parts]
    return xgboost_peer.Arrays(
        b"".join(part[:cut] for part, cut in cuts), b"".join(part[cut:] for part, cut in cuts)
    )


def time_training(
    sql: Session, device: str, arguments: str, options: Mapping[str, object], runs: int
) -> dict[str, Any]:
    """`answer` stands for the trees, and `loss` is the last round's."""
    call = f"gpu_gbdt_train({arguments}, options => {literal(json.dumps(options))})"
    sample = time_model(sql, device, call, runs)
    trees = "SELECT md5(string_agg(t::text, '')) FROM trained, gpu_gbdt_trees(model) t"
    loss = "SELECT train FROM trained, gpu_gbdt_history(model) ORDER BY round DESC LIMIT 1"
    return sample | {
        "set_up_ms": sample["total_ms"] - sample["compute_ms"],
        "tree_ms": sample["compute_ms"] / sample["details"]["trees"],
        "answer": sql.value(trees),
        "loss": float(sql.value(loss)),
    }


def print_titles() -> None:
    titles = ("whole", "set-up", "each tree", "loss", "read", "build", "peak MB", "then MB")
    print(f"{'ms':<26}" + "".join(f"{title:>11}" for title in titles))


def print_training(name: str, sample: Mapping[str, Any]) -> None:
    row = f"{name:<26}{sample['total_ms']:>11.0f}{sample['set_up_ms']:>11.0f}"
    row += f"{sample['tree_ms']:>11.2f}{sample['loss']:>11.4f}"
    if details := sample.get("details"):
        row += f"{sample['read_ms']:>11.0f}{sample['build_ms']:>11.0f}"
        row += "".join(f"{details[size] / 1e6:>11.1f}" for size in ("peak_bytes", "boosting_bytes"))
    print(row)


def agree(samples: list[dict[str, Any]]) -> bool:
    """Our trees must be the same on every device, and a peer's loss about the same."""
    same = all(
        sample.get("answer", samples[0]["answer"]) == samples[0]["answer"]
        and math.isclose(sample["loss"], samples[0]["loss"], rel_tol=LOSS_TOLERANCE)
        for sample in samples
    )
    if not same:
        print("WRONG: the models differ")
    return same


def time_peer(device: str, rows: int, options: Mapping[str, object], runs: int) -> dict[str, Any]:
    if device == "gpu":
        xgboost_peer.require_cuda()
    parameters = {
        "objective": "binary:logistic",
        "device": device.replace("gpu", "cuda"),
        **options,
    }
    arrays = arrays_of(rows)
    return median_sample(lambda: xgboost_peer.time_training(arrays, parameters, ROUNDS), runs)


def training(table: Table, rows: int, method: str, depth: int) -> Measure:
    options = {"tree_method": method, "max_depth": depth, "eta": 0.1}

    def measure(cluster: Cluster, runs: int, with_peers: bool) -> bool:
        samples = []
        print_titles()
        with cluster.connect() as sql:
            for device in reversed(sql.usable_devices()):
                arguments = f"'{table.name}', 'label', rounds => {ROUNDS}"
                samples.append(time_training(sql, device, arguments, options, runs))
                print_training(f"irregpu {device}", samples[-1])
                try:
                    if with_peers and (device, method) != ("gpu", "exact"):
                        samples.append(time_peer(device, rows, options, runs))
                        print_training(f"XGBoost {xgboost_peer.version()} {device}", samples[-1])
                except UnavailableError as reason:
                    print(f"Skipping XGBoost on the {device}: {reason}")
        return agree(samples)

    return measure


def compression(arguments: str) -> Measure:
    def measure(cluster: Cluster, runs: int, _with_peers: bool) -> bool:
        samples = []
        print_titles()
        with cluster.connect() as sql:
            for device in reversed(sql.usable_devices()):
                for compress, name in ((True, "runs"), (False, "no runs")):
                    options = {"tree_method": "exact", "compress_runs": compress}
                    samples.append(time_training(sql, device, arguments, options, runs))
                    print_training(f"irregpu {device}, {name}", samples[-1])
        details = samples[0]["details"]
        print(f"{details['values']} values in {details['runs']} runs")
        return agree(samples)

    return measure


def prediction(table: Table, rows: int) -> Measure:
    score = f"SELECT sum(prediction) FROM trained, gpu_gbdt_score(model, '{table.name}', '')"

    def measure(cluster: Cluster, runs: int, with_peers: bool) -> bool:
        def show(name: str, take: Callable[[], dict[str, Any]]) -> float:
            sample = median_sample(take, runs)
            print(f"{name:<44}{sample['total_ms']:>9.0f} ms")
            return float(sample["answer"])

        with cluster.connect() as sql:
            timing = functools.partial(functools.partial, time_statement, sql)
            sql.run("DROP TABLE IF EXISTS trained")
            sql.run(f"CREATE TABLE trained AS SELECT gpu_gbdt_train('{table.name}', 'label') model")
            sql.run("ANALYZE trained")
            model = "(SELECT model FROM trained)"
            predict = timing(f"SELECT sum(gpu_gbdt_predict({model}, t)) FROM {table.name} t")
            sums = [show("gpu_gbdt_predict, in a parallel query", predict)]
            for device in reversed(sql.usable_devices()):
                sql.run(f"SET irregpu.device = {device}")
                sums.append(show(f"gpu_gbdt_score, {device}", timing(score)))
            sql.run("SET max_parallel_workers_per_gather = 0")
            sums.append(show("gpu_gbdt_predict, one process", predict))
            show("its scan alone", timing(f"SELECT count(*) FROM {table.name}"))
            exported = sql.value("SELECT gpu_gbdt_to_xgboost(model) FROM trained")
        try:
            if with_peers:
                name = f"XGBoost {xgboost_peer.version()}, one thread, from an array"
                sums.append(
                    show(name, lambda: xgboost_peer.time_prediction(arrays_of(rows), exported))
                )
        except UnavailableError as reason:
            print(f"Skipping XGBoost: {reason}")
        return all(math.isclose(each, sums[0], rel_tol=1e-5) for each in sums)

    return measure


def workloads() -> list[Workload]:
    sizes = {"100k": 100_000, "1m": 1_000_000, "10m": 10_000_000}
    tables = {size: generated(f"normal_{size}", rows) for size, rows in sizes.items()}

    def trees(name: str, size: str, method: str, depth: int, by_default: bool) -> Workload:
        return Workload(
            name,
            f"{ROUNDS} trees of depth {depth} by {method}, on {sizes[size]:,} rows of {FEATURES}",
            tables[size],
            by_default=by_default,
            measure=training(tables[size], sizes[size], method, depth),
        )

    sparse = "'words', 'label', index_column => 'idx', value_column => 'val'"
    return [
        trees("trees_100k", "100k", "hist", 6, True),
        trees("trees_1m", "1m", "hist", 6, True),
        trees("trees_10m", "10m", "hist", 8, False),
        trees("trees_exact", "1m", "exact", 6, False),
        Workload(
            "trees_predict",
            f"{ROUNDS} trees of depth 6, for {sizes['1m']:,} rows",
            tables["1m"],
            measure=prediction(tables["1m"], sizes["1m"]),
        ),
        Workload(
            "runs_letter",
            "104 exact trees on the letter table, repeated to 1,000,000 rows",
            published("letters", "tables/letter", 50),
            by_default=False,
            measure=compression("'letters', 'letter', rounds => 4"),
        ),
        Workload(
            "runs_sparse",
            f"{ROUNDS} exact trees on sparse word counts",
            published("words", "tables/sotu_year_sparse", 1),
            by_default=False,
            measure=compression(sparse),
        ),
    ]
