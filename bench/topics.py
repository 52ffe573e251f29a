"""Topic-model workloads, with tomotopy as the peer."""

import functools
import importlib
import json
import math
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness import ROOT, Cluster, Session, literal

from .loading import copy_from, in_parts, published
from .measure import (
    Measure,
    Table,
    UnavailableError,
    Workload,
    median_sample,
    ms_since,
    time_model,
    time_statement,
)

GENERATOR = str(ROOT / "build/bench/generate_corpus")
DOCUMENTS = 300_000
PEER_DOCUMENTS = 15_000
TOPICS = 1000
SWEEPS = 100
ALPHA = 0.05
BETA = 0.01
# Every word is kept, and the priors stay fixed, as they do in the peer.
AS_GENERATED = {"alpha": ALPHA, "beta": BETA, "language": "none", "min_df": 1, "max_df": 1}
MORE_SWEEPS = 1.25
MOST_SWEEPS = 5000


@dataclass(frozen=True)
class Corpus:
    table: Table
    topics: int
    options: Mapping[str, object]

    def call(self, sweeps: int, **more: object) -> str:
        options = literal(json.dumps({**self.options, **more}))
        return f"gpu_lda_train('{self.table.name}', {self.topics}, {sweeps}, options => {options})"


def generated(name: str, documents: int) -> Corpus:
    def load(cluster: Cluster) -> None:
        with cluster.connect() as sql:
            sql.run(f"CREATE UNLOGGED TABLE {name} (id int, body text)")
        copy = functools.partial(copy_from, cluster, f"{name} FROM STDIN")
        in_parts(documents, lambda part: copy([GENERATOR, *part]), PEER_DOCUMENTS + 1)

    return Corpus(Table(name, load, vacuumed=True), TOPICS, AS_GENERATED)


def time_training(sql: Session, device: str, call: str, runs: int) -> dict[str, Any]:
    sample = time_model(sql, device, call, runs)
    ((sweeps, likelihood),) = sql.run(
        "SELECT iterations, log_likelihood FROM trained, gpu_lda_info(model)"
    )
    return sample | {"sweeps": int(sweeps or 0), "likelihood": float(likelihood or "nan")}


def print_titles() -> None:
    titles = ("sweeps", "likelihood", "whole ms", "read", "build", "compute")
    rates = ("text MB/s", "M tokens/s", "skipped", "bytes/token")
    print(f"{'':<22}" + "".join(f"{title:>12}" for title in (*titles, *rates)))


def print_training(name: str, sample: Mapping[str, Any]) -> None:
    row = (
        f"{name:<22}{sample['sweeps']:>12}{sample['likelihood']:>12.4f}{sample['total_ms']:>12.0f}"
    )
    if details := sample.get("details"):
        draws = details["tokens"] * sample["sweeps"]
        row += "".join(f"{sample[f'{phase}_ms']:>12.0f}" for phase in ("read", "build", "compute"))
        row += f"{details['text_bytes'] / (sample['read_ms'] + sample['build_ms']) / 1e3:>12.0f}"
        row += (
            f"{draws / sample['compute_ms'] / 1e3:>12.0f}{details['skipped_draws'] / draws:>12.1%}"
        )
        row += f"{details['peak_bytes'] / details['tokens']:>12.1f}"
    print(row)


def agree(samples: list[dict[str, Any]]) -> bool:
    """The likelihood is summed exactly, so it tells any two states apart."""
    same = len({sample["likelihood"] for sample in samples}) == 1
    if not same:
        print("WRONG: the models differ")
    return same


def sampling(corpus: Corpus, variants: Mapping[str, Mapping[str, object]]) -> Measure:
    def measure(cluster: Cluster, runs: int, _with_peers: bool) -> bool:
        samples = []
        print_titles()
        with cluster.connect() as sql:
            device = sql.usable_devices()[-1]
            for name, options in variants.items():
                samples.append(time_training(sql, device, corpus.call(SWEEPS, **options), runs))
                print_training(f"{device}{name}", samples[-1])
        print(
            "{tokens:,} tokens of {words:,} words, in {text_bytes:,} bytes".format(
                **samples[0]["details"]
            )
        )
        return agree(samples)

    return measure


def time_tomotopy(sql: Session, table: str) -> dict[str, Any]:
    """Only its sweeps are timed: the documents are split, added and given first topics before."""
    try:
        tomotopy = importlib.import_module("tomotopy")
    except ImportError as error:
        raise UnavailableError("tomotopy is not installed") from error
    model = tomotopy.LDAModel(k=TOPICS, alpha=ALPHA, eta=BETA)
    model.optim_interval = 0
    for (body,) in sql.run(f"SELECT body FROM {table}"):
        model.add_doc(str(body).split())
    workers = len(os.sched_getaffinity(0))
    model.train(0, workers=workers)
    began = time.perf_counter()
    model.train(SWEEPS, workers=workers)
    sample = {"total_ms": ms_since(began), "sweeps": SWEEPS, "likelihood": model.ll_per_word}
    print_training(f"tomotopy {tomotopy.__version__}", sample)
    return sample


def sweeps_to_reach(sql: Session, corpus: Corpus, likelihood: float) -> int:
    sweeps = SWEEPS
    final = "SELECT log_likelihood FROM gpu_lda_info({})"
    while sweeps < MOST_SWEEPS and float(sql.value(final.format(corpus.call(sweeps)))) < likelihood:
        sweeps = math.ceil(sweeps * MORE_SWEEPS)
    return sweeps


def against_peer(corpus: Corpus) -> Measure:
    def measure(cluster: Cluster, runs: int, with_peers: bool) -> bool:
        print_titles()
        with cluster.connect() as sql:
            sweeps, target = SWEEPS, -math.inf
            try:
                if with_peers:
                    target = time_tomotopy(sql, corpus.table.name)["likelihood"]
                    sweeps = sweeps_to_reach(sql, corpus, target)
            except UnavailableError as reason:
                print(f"Skipping the peer: {reason}")
            samples = []
            for device in reversed(sql.usable_devices()):
                samples.append(time_training(sql, device, corpus.call(sweeps), runs))
                print_training(f"irregpu {device}", samples[-1])
        if samples[0]["likelihood"] < target:
            print("WRONG: the peer's likelihood was not reached")
        return agree(samples) and samples[0]["likelihood"] >= target

    return measure


def labelling(corpus: Corpus) -> Measure:
    label = f"""SELECT sum(topic * weight)
        FROM trained, gpu_lda_transform(model, '{corpus.table.name}', top => 1)"""

    def measure(cluster: Cluster, runs: int, _with_peers: bool) -> bool:
        answers = set()
        with cluster.connect() as sql:
            sql.run("DROP TABLE IF EXISTS trained")
            sql.run(f"CREATE TABLE trained AS SELECT {corpus.call(SWEEPS)} AS model")
            for device in reversed(sql.usable_devices()):
                sql.run(f"SET irregpu.device = {device}")
                sample = median_sample(lambda: time_statement(sql, label), runs)
                answers.add(sample["answer"])
                print(f"gpu_lda_transform, {device}{sample['total_ms']:>9.0f} ms")
        return len(answers) == 1

    return measure


def workloads() -> list[Workload]:
    news = generated("news", DOCUMENTS)
    part = generated("news_part", PEER_DOCUMENTS)
    speeches = Corpus(published("speeches", "text/sotu", 20), 20, {})
    methods: dict[str, dict[str, object]] = {
        "": {},
        ", no skip": {"skip": False},
        ", W all dense": {"hybrid": False},
        ", no balancing": {"balance": False},
    }
    of_news = f"{TOPICS} topics in {DOCUMENTS:,} documents"
    of_part = f"{TOPICS} topics in the first {PEER_DOCUMENTS:,} documents"
    of_speeches = "20 topics in the State of the Union addresses, repeated 20 times"
    return [
        Workload(name, description, corpus.table, by_default=False, measure=measure)
        for name, description, corpus, measure in (
            ("topics_news", of_news, news, sampling(news, {"": {}})),
            ("topics_methods", of_news, news, sampling(news, methods)),
            ("topics_speeches", of_speeches, speeches, sampling(speeches, methods)),
            ("topics_peer", of_part, part, against_peer(part)),
            ("topics_label", of_speeches, speeches, labelling(speeches)),
            ("topics_label_news", of_part, part, labelling(part)),
        )
    ]
