"""Topic models against the model that their documents came from, and against plain formulas."""

import random

import pytest

import topic_oracle as oracle
from support import ServerTest

ALPHA = [0.05, 0.1, 0.1, 0.2, 0.2, 0.4]


class TestPlantedTopics(ServerTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        cls.truth, corpus = oracle.planted(1, ALPHA, words=400, documents=3200, length=40)
        with cluster.connect() as sql:
            oracle.load(sql, "known", corpus[:2000])
            oracle.load(sql, "unseen", corpus[2000:])
            sql.run("""CREATE TABLE m AS SELECT gpu_lda_train('known', 6, 300) AS model""")
            cls.topics = oracle.topics_of(sql, "m")
            cls.alpha = oracle.alpha_of(sql, "m")
        cls.unseen = [[word for word in words if word in cls.topics[0]] for words in corpus[2000:]]

    def test_topics_and_alpha_are_recovered(self):
        for true_topic, true_alpha in zip(self.truth, ALPHA, strict=True):
            distances = [oracle.distance(true_topic, topic) for topic in self.topics]
            assert min(distances) < 0.1
            learnt = self.alpha[distances.index(min(distances))]
            assert learnt / true_alpha == pytest.approx(1, abs=0.2)

    def test_every_device_trains_the_same_model(self):
        for device in self.devices:
            same = "SELECT gpu_lda_train('known', 6, 300)::text = model::text FROM m"
            assert self.connect(device).value(same) == "t"

    def test_mixtures_are_the_fixed_point(self):
        rows = self.sql.run("""SELECT id, topic, weight, tokens
            FROM m, gpu_lda_transform(model, 'unseen', NULL) WHERE id::int < 40""")
        assert len(rows) == 40 * len(ALPHA)
        exact = [oracle.mixture(words, self.topics, self.alpha, 200) for words in self.unseen[:40]]
        for id_, topic, weight, tokens in rows:
            assert float(weight) == pytest.approx(exact[int(id_)][int(topic) - 1], abs=0.005)
            assert int(tokens) == len(self.unseen[int(id_)])

    def test_a_document_gets_the_same_mixture_alone(self):
        self.sql.run("CREATE TABLE many AS SELECT gpu_lda_train('known', 700, 5) AS model")
        for table, top in (("m", 6), ("many", 4)):
            alone = self.sql.run(f"""SELECT id, ordinality, topic, weight FROM {table}, unseen,
                gpu_lda_infer(model, body) WITH ORDINALITY WHERE ordinality <= {top}
                ORDER BY 1, 2""")
            for device in self.devices:
                batch = self.connect(device).run(f"""SELECT id, rank, topic, weight
                    FROM {table}, gpu_lda_transform(model, 'unseen', {top}) ORDER BY id::int, 2""")
                assert batch == alone, (table, device)

    def metrics(self, table):
        evaluate = f"SELECT e.* FROM m, gpu_lda_evaluate(model, '{table}') e"
        (rows,) = {tuple(self.connect(device).run(evaluate)) for device in self.devices}
        return {metric: float(value) for metric, value in rows}

    def test_perplexity(self):
        rng = random.Random(2)
        shuffled = [rng.sample(words, len(words)) for words in self.unseen]
        halves = [(words[: len(words) // 2], words[len(words) // 2 :]) for words in shuffled]
        expected = oracle.perplexity(halves, self.topics, self.alpha)
        assert self.metrics("unseen")["perplexity"] / expected == pytest.approx(1, abs=0.02)

        # Here it does not matter which half is held out.
        repeats = [[word] * (n % 5 + 1) for n, word in enumerate(self.topics[0])]
        oracle.load(self.sql, "repeats", repeats)
        halves = [(words[: len(words) // 2], words[len(words) // 2 :]) for words in repeats]
        expected = oracle.perplexity(halves, self.topics, self.alpha)
        assert self.metrics("repeats")["perplexity"] / expected == pytest.approx(1, abs=0.002)

    def test_npmi(self):
        expected = oracle.npmi(oracle.topics_of(self.sql, "m", 10), self.unseen)
        assert self.metrics("unseen")["npmi"] == pytest.approx(expected, abs=5e-13)
