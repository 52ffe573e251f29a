"""Documents drawn from known topics, and the textbook formulas, in plain Python."""

import itertools
import math
import random
from collections import Counter, defaultdict


def dirichlet(rng, parameters):
    draws = [rng.gammavariate(parameter, 1) for parameter in parameters]
    return [draw / sum(draws) for draw in draws]


def planted(seed, alpha, words, documents, length):
    """Each topic's probabilities by word, and the documents as lists of words."""
    rng = random.Random(seed)
    names = [f"w{number}" for number in range(words)]
    topics = [dirichlet(rng, [0.05] * words) for _ in alpha]
    ends = [list(itertools.accumulate(topic)) for topic in topics]
    corpus = [
        [
            rng.choices(names, cum_weights=topic)[0]
            for topic in rng.choices(ends, dirichlet(rng, alpha), k=rng.randint(1, 2 * length))
        ]
        for _ in range(documents)
    ]
    return [dict(zip(names, topic, strict=True)) for topic in topics], corpus


def load(sql, table, corpus):
    sql.run(f"CREATE TABLE {table} (id int PRIMARY KEY, body text)")
    sql.copy_csv(table, (f"{id_},{' '.join(words)}\n" for id_, words in enumerate(corpus)))


def topics_of(sql, table, words="NULL"):
    topics = defaultdict(dict)
    for topic, _, word, chance in sql.run(
        f"SELECT t.* FROM {table}, gpu_lda_topics(model, {words}) t"
    ):
        topics[topic][word] = float(chance)
    return list(topics.values())


def alpha_of(sql, table):
    return [float(a) for (a,) in sql.run(f"SELECT unnest(alpha) FROM {table}, gpu_lda_info(model)")]


def distance(first, second):
    """The total variation between two distributions."""
    return sum(abs(first.get(key, 0) - second.get(key, 0)) for key in first | second) / 2


def chance_of(word, weights, topics):
    return sum(weight * topic[word] for weight, topic in zip(weights, topics, strict=True))


def mixture(words, topics, alpha, rounds):
    weights = [1 / len(alpha)] * len(alpha)
    for _ in range(rounds):
        masses = list(alpha)
        for word, count in Counter(words).items():
            whole = chance_of(word, weights, topics)
            for k, topic in enumerate(topics):
                masses[k] += count * weights[k] * topic[word] / whole
        weights = [mass / sum(masses) for mass in masses]
    return weights


def perplexity(halves, topics, alpha):
    total = 0
    for seen, held_out in halves:
        weights = mixture(seen, topics, alpha, 30)
        total += sum(math.log(chance_of(word, weights, topics)) for word in held_out)
    return math.exp(-total / sum(len(held_out) for _, held_out in halves))


def npmi(top_words, corpus):
    documents = [words for words in corpus if words]
    having = defaultdict(set)
    for number, words in enumerate(documents):
        for word in words:
            having[word].add(number)
    scores = []
    for a, b in (pair for words in top_words for pair in itertools.combinations(words, 2)):
        first, second, both = (
            len(s) / len(documents) for s in (having[a], having[b], having[a] & having[b])
        )
        scores.append(math.log(both / first / second) / -math.log(both) if both else -1)
    return sum(scores) / len(scores)
