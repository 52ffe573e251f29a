"""Boosting, SHAP and metrics from their definitions, by brute force."""

import math
from itertools import combinations


def sigmoid(margin):
    return 1 / (1 + math.exp(-margin))


def softmax(margins):
    powers = [math.exp(margin) for margin in margins]
    return [power / sum(powers) for power in powers]


def slope(objective, options, margins, label, output):
    """The gradient and Hessian of one row."""
    margin = margins[output]
    mean = math.exp(min(margin, 100))
    if objective == "multi:softprob":
        p = softmax(margins)[output]
        return p - (label == output), 2 * p * (1 - p)
    if objective == "reg:tweedie":
        power = options["tweedie_variance_power"]
        pull, push = label * mean ** (1 - power), mean ** (2 - power)
        return push - pull, (2 - power) * push - (1 - power) * pull
    share = options.get("quantile_alpha", 0)
    return {
        "reg:squarederror": (margin - label, 1),
        "reg:absoluteerror": ((margin > label) - (margin < label), 1),
        "reg:quantileerror": ((margin > label) * (1 - share) - (margin < label) * share, 1),
        "binary:logistic": (sigmoid(margin) - label, sigmoid(margin) * sigmoid(-margin)),
        "count:poisson": (mean - label, mean * math.exp(0.7)),
        "reg:gamma": (1 - label / mean, label / mean),
    }[objective]


class Rules:
    def __init__(self, objective, options):
        self.l2 = options.get("lambda", 1)
        self.l1 = options.get("alpha", 0)
        self.least_h = options.get("min_child_weight", 1)
        self.most_step = 0.7 if objective == "count:poisson" else math.inf

    def weight(self, slopes):
        g, h = map(math.fsum, zip(*slopes, strict=True))
        step = min(max(abs(g) - self.l1, 0) / (h + self.l2), self.most_step)
        return -math.copysign(step, g)

    def score(self, slopes):
        g, h = map(math.fsum, zip(*slopes, strict=True))
        weight = self.weight(slopes)
        return -(2 * g * weight + (h + self.l2) * weight**2 + 2 * self.l1 * abs(weight))

    def gain(self, slopes, goes_right):
        sides = [
            [s for s, r in zip(slopes, goes_right, strict=True) if r == side] for side in (0, 1)
        ]
        if any(not side or sum(h for _, h in side) < self.least_h - 1e-9 for side in sides):
            return 0
        return sum(map(self.score, sides)) - self.score(slopes)


def partitions(values):
    """Every way that a split may part a column's values."""
    present = sorted({value for value in values if value is not None})
    if present and isinstance(present[0], str):
        for size in range(1, len(present) + 1):
            for chosen in combinations(present, size):
                yield [value in chosen for value in values]
        return
    for least in present:
        for missing_right in (False, True):
            yield [missing_right if value is None else value >= least for value in values]


def goes_right(node, value):
    if value is None:
        return node["missing"] == "right"
    return value in node["categories"] if node["categories"] else value >= float(node["threshold"])


def quantile(weighted, share):
    weighted = sorted(pair for pair in weighted if pair[1] > 0)
    wanted, so_far = share * sum(weight for _, weight in weighted), 0
    for place, (value, weight) in enumerate(weighted):
        so_far += weight
        if math.isclose(so_far, wanted):
            return (value + weighted[place + 1][0]) / 2
        if so_far > wanted:
            return value
    raise AssertionError("no weight")


def expected_value(tree, node, row, known):
    if node["feature"] is None:
        return node["value"]
    children = tree[node["left_child"]], tree[node["right_child"]]
    if node["feature"] in known:
        return expected_value(tree, children[goes_right(node, row[node["feature"]])], row, known)
    return sum(c["cover"] * expected_value(tree, c, row, known) for c in children) / node["cover"]


def shapley(trees, row, features, feature):
    def worth(known):
        return sum(expected_value(tree, tree[0], row, known) for tree in trees)

    others = [other for other in features if other != feature]
    return sum(
        (worth({*known, feature}) - worth(set(known)))
        / math.comb(len(others), size)
        / len(features)
        for size in range(len(features))
        for known in combinations(others, size)
    )


def auc(scored):
    """Takes (score, label, weight)."""
    pairs = [(a, b, v * w) for a, y, v in scored if y for b, z, w in scored if not z]
    return sum(w * ((a > b) + (a == b) / 2) for a, b, w in pairs) / sum(w for _, _, w in pairs)


def ndcg(scored, top):
    """Takes one group's (score, relevance)."""

    def gain(order):
        return sum((2**y - 1) / math.log2(rank + 2) for rank, (_, y) in enumerate(order[:top]))

    ideal = gain(sorted(scored, key=lambda pair: -pair[1]))
    return gain(sorted(scored, key=lambda pair: -pair[0])) / ideal if ideal else 1
