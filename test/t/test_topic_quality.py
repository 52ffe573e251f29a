"""The State of the Union addresses, against what MALLET 2.0.8 reaches with the same settings."""

import re
import statistics
from collections import Counter

import pytest

import topic_oracle as oracle
from harness import DATA, load_csv
from support import LONG, ServerTest

SPEECHES = DATA / "text/sotu.csv.gz"
MALLET_LIKELIHOOD = -8.617
SEEDS = 5 if LONG else 2


def prepared(bodies):
    corpus = [re.findall("[a-z]{3,}", body.lower()) for body in bodies]
    documents = Counter(word for words in corpus for word in set(words))
    common = dict(Counter(word for words in corpus for word in words).most_common(100))
    return [[w for w in words if documents[w] >= 5 and w not in common] for words in corpus]


@pytest.mark.skipif(not SPEECHES.exists(), reason=f"{SPEECHES} is missing; set IRREGPU_DATA")
class TestTopicQuality(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            load_csv(sql, "speeches", SPEECHES)

    def test_likelihood_and_coherence(self):
        corpus = prepared(body for (body,) in self.sql.run("SELECT body FROM speeches"))
        oracle.load(self.sql, "prepared", corpus)
        self.sql.run("CREATE VIEW split AS SELECT string_to_array(body, ' ') FROM prepared")
        session = self.connect(self.devices[-1])
        scores = []
        for seed in range(SEEDS):
            session.run(f"""CREATE TABLE m{seed} AS SELECT gpu_lda_train('split', 20, 300,
                options => '{{"alpha": 0.1, "beta": 0.01, "seed": {seed}}}') AS model""")
            ((words, tokens, likelihood, npmi),) = session.run(f"""
                SELECT words, tokens, log_likelihood, value FROM m{seed}, gpu_lda_info(model),
                gpu_lda_evaluate(model, 'split') WHERE metric = 'npmi'""")
            print(f"\n  likelihood {float(likelihood):.3f}, NPMI {float(npmi):.3f}", end=" ")
            assert (words, tokens) == ("10640", "751561")
            scores.append(
                (float(likelihood), oracle.npmi(oracle.topics_of(session, f"m{seed}", 10), corpus))
            )
            assert float(npmi) == pytest.approx(scores[-1][1], abs=5e-13)
        likelihoods, npmis = zip(*scores, strict=True)
        assert min(likelihoods) > MALLET_LIKELIHOOD - 0.05
        assert statistics.mean(npmis) > 0.145

    def test_the_defaults_find_known_subjects_in_raw_text(self):
        session = self.connect(self.devices[-1])
        session.run("CREATE TABLE m AS SELECT gpu_lda_train('speeches', 20) AS model")
        topics = [set(topic) for topic in oracle.topics_of(session, "m", 20)]
        for subject in ("navy ships", "gold currency", "treaty convention", "health care"):
            assert any(set(subject.split()) <= topic for topic in topics), subject
        npmi = "SELECT value FROM m, gpu_lda_evaluate(model, 'speeches') WHERE metric = 'npmi'"
        assert float(session.value(npmi)) >= 0.14
        assert not {"would", "must", "may", "upon", "shall"} & set().union(*topics)
