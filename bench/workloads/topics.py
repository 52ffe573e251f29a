"""Topic-model workloads, with tomotopy as the peer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from harness import Cluster

from ..loading import execute, generator, in_parts, pipe, published
from ..machine import cores
from ..workload import (
    Bench,
    Sample,
    Statement,
    Table,
    Workload,
    as_json,
    module,
    storing,
    time_call,
)

DOCUMENTS = 300_000
PEER_DOCUMENTS = 15_000
TOPICS = 1000
SWEEPS = 100
DEFAULT_SWEEPS = 200
ALPHA = 0.05
BETA = 0.01
# Every word is kept, and the priors stay fixed, as they do in the peer.
AS_GENERATED = {"alpha": ALPHA, "beta": BETA, "language": "none", "min_df": 1, "max_df": 1}
MORE_SWEEPS = 1.25
MOST_SWEEPS = 5000
METHODS: dict[str, dict[str, object]] = {
    "": {},
    ", no skip": {"skip": False},
    ", W all dense": {"hybrid": False},
    ", no balancing": {"balance": False},
}


@dataclass(frozen=True)
class Corpus:
    table: Table
    topics: int
    options: Mapping[str, object]

    def call(self, sweeps: int, table: str = "", **more: object) -> str:
        options = as_json({**self.options, **more})
        arguments = f"'{table or self.table.name}', {self.topics}, {sweeps}"
        return f"gpu_lda_train({arguments}, options => {options})"


def generated(documents: int, topics: int = TOPICS) -> Corpus:
    name = f"news_{documents}"

    def load(cluster: Cluster) -> None:
        execute(cluster, f"CREATE UNLOGGED TABLE {name} (id int, body text)")
        in_parts(
            documents,
            lambda *part: pipe(cluster, generator("corpus", *part), f"COPY {name} FROM STDIN"),
            PEER_DOCUMENTS + 1,
        )

    return Corpus(Table(name, load), topics, AS_GENERATED)


PART_OF_NEWS = generated(PEER_DOCUMENTS)


def labels(table: str) -> Statement:
    call = f"gpu_lda_transform(model, '{table}', top => 1)"
    return Statement(f"SELECT sum(topic * weight) FROM trained, {call}")


def record_training(bench: Bench, name: str, sample: Sample) -> float:
    """Returns the likelihood, which is summed exactly and so tells any two states apart."""
    info = "SELECT iterations, log_likelihood FROM trained, gpu_lda_info(model)"
    sweeps, likelihood = (float(value or "nan") for value in bench.run(info)[0])
    job = sample.job
    tokens, draws = job["tokens"], job["tokens"] * sweeps
    figures = {
        "sweeps": int(sweeps),
        "likelihood": likelihood,
        "text MB/s": round(job["text_bytes"] / (job["read_ms"] + job["build_ms"]) / 1e3),
        "M tokens/s": round(draws / job["compute_ms"] / 1e3),
        "% skipped": round(100 * job.get("skipped_draws", 0) / draws, 1),
        "bytes/token": round(job["peak_bytes"] / tokens, 1),
    }
    bench.record(name, sample, figures)
    return likelihood


def sampling(
    name: str, description: str, corpus: Corpus, variants: Mapping[str, Mapping[str, object]]
) -> Workload:
    def measure(bench: Bench) -> None:
        device = bench.devices[0]
        likelihoods: list[float] = []
        for variant, options in variants.items():
            statement = storing(corpus.call(SWEEPS, "", **options))
            sample = bench.time(device, statement, warm=bool(likelihoods))
            likelihoods.append(record_training(bench, f"irregpu {device}{variant}", sample))
        sizes = "{tokens:,} tokens of {words:,} words, in {text_bytes:,} bytes"
        bench.note(sizes.format(**sample.job))
        bench.check_same(likelihoods)

    return Workload(name, description, [corpus.table], measure)


def time_tomotopy(bench: Bench, table: Table) -> None:
    """Only its sweeps are timed: the documents are split, added and given first topics before."""
    tomotopy = module("tomotopy")
    model = tomotopy.LDAModel(k=TOPICS, alpha=ALPHA, eta=BETA)
    model.optim_interval = 0
    for (body,) in bench.run(f"SELECT body FROM {table.name}"):
        model.add_doc(str(body).split())
    model.train(0, workers=cores())
    sample = time_call(lambda: model.train(SWEEPS, workers=cores()))
    figures = {"sweeps": SWEEPS, "likelihood": model.ll_per_word}
    bench.record(f"tomotopy {tomotopy.__version__}", sample, figures, is_peer=True)


def sweeps_to_reach(bench: Bench, corpus: Corpus, likelihood: float) -> int:
    sweeps = SWEEPS
    while sweeps < MOST_SWEEPS:
        final = f"SELECT log_likelihood FROM gpu_lda_info({corpus.call(sweeps)})"
        if float(bench.value(final)) >= likelihood:
            break
        sweeps = math.ceil(sweeps * MORE_SWEEPS)
    return sweeps


def against_peer(bench: Bench) -> None:
    corpus = PART_OF_NEWS
    if bench.with_peers:
        with bench.if_available("tomotopy"):
            time_tomotopy(bench, corpus.table)
    # Without the peer, the mark is that of its last run, whose time stays in the results.
    peers = [each for each in (*bench.earlier, *bench.outcome.measurements) if each.is_peer]
    mark = float(peers[-1].figures["likelihood"]) if peers else -math.inf
    statement = storing(corpus.call(sweeps_to_reach(bench, corpus, mark) if peers else SWEEPS))
    likelihoods = [
        record_training(bench, f"irregpu {device}", bench.time(device, statement))
        for device in bench.devices
    ]
    bench.outcome.measurements.sort(key=lambda each: each.is_peer)
    bench.check_same(likelihoods)
    bench.check(likelihoods[0] >= mark, "the peer's likelihood was not reached")


def labelling(name: str, description: str, corpus: Corpus) -> Workload:
    def measure(bench: Bench) -> None:
        model = storing(corpus.call(SWEEPS))
        execute(bench.cluster, model.before, model.sql)
        answers = []
        for device in bench.devices:
            sample = bench.time(device, labels(corpus.table.name))
            bench.record(f"irregpu {device}", sample)
            answers.append(sample.answer)
        bench.check_same(answers)

    return Workload(name, f"gpu_lda_transform, with {description}", [corpus.table], measure)


def stemming(name: str, description: str, corpus: Corpus) -> Workload:
    def measure(bench: Bench) -> None:
        device = bench.devices[0]
        variants: dict[str, dict[str, object]] = {"": {}, ", stemmed": {"config": "english"}}
        for variant, options in variants.items():
            sample = bench.time(device, storing(corpus.call(DEFAULT_SWEEPS, "", **options)))
            record_training(bench, f"irregpu {device}{variant}", sample)

    return Workload(name, description, [corpus.table], measure)


def workloads() -> list[Workload]:
    news = generated(DOCUMENTS)
    speeches = Corpus(published("speeches", "text/sotu", 20), 20, {})
    of_news = f"{TOPICS} topics in {DOCUMENTS:,} documents"
    of_part = f"{TOPICS} topics in the first {PEER_DOCUMENTS:,} documents"
    of_speeches = "20 topics in the State of the Union addresses, repeated 20 times"
    return [
        sampling("topics_news", of_news, news, {"": {}}),
        sampling("topics_methods", of_news, news, METHODS),
        sampling("topics_speeches", of_speeches, speeches, METHODS),
        stemming(
            "topics_stemmed", "100 topics in the same addresses", Corpus(speeches.table, 100, {})
        ),
        Workload(
            "topics_peer",
            of_part,
            [PART_OF_NEWS.table],
            against_peer,
            headline=f"Topics: {TOPICS:,} in {PEER_DOCUMENTS:,} documents, to equal likelihood",
        ),
        labelling("topics_label", of_speeches, speeches),
        labelling("topics_label_news", of_part, PART_OF_NEWS),
    ]
