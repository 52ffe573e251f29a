"""Lists of topics' words, and their picture, against counts that the tests choose."""

import math
import random
import struct
from collections import Counter, defaultdict
from itertools import combinations
from xml.etree import ElementTree

import pytest

import topic_oracle as oracle
from harness import literal
from support import ServerTest, spelled

BETA = 0.01
SVG = "{http://www.w3.org/2000/svg}"


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def frequencies(topics):
    """Each word's tokens, in the vocabulary's order."""
    totals = Counter()
    for topic in topics:
        totals.update(topic)
    return dict(totals.most_common())


def model_of(topics):
    """From each topic's counts by word. docs/models.md describes the bytes."""
    rows = {word: [] for word in frequencies(topics)}
    for number, topic in enumerate(topics):
        for word, count in topic.items():
            rows[word].append((number, count))
    counts = []
    for row in rows.values():
        counts.append(varint(len(row)))
        for (before, _), (number, count) in zip([(0, 0), *row], row, strict=False):
            counts.append(varint(number - before) + varint(count))
    text = spelled(
        "lda:",
        b"\1\0\0\0TOPI\1\0\0\0\0\0\2\1\0" + struct.pack("<II", 1234, len(topics)),
        struct.pack("<d", 0.1) * len(topics) + struct.pack("<dIIddI", BETA, 1, 1, -1, 1, len(rows)),
        *(word.encode() + b"\0" for word in rows),
        struct.pack("<I", sum(map(len, topics))),
        *counts,
    )
    return f"'{text}'::lda_model"


def random_topics(seed, topics, own_words, vocabulary):
    rng = random.Random(seed)
    return [
        {
            f"w{word}": int(rng.paretovariate(0.6)) % 5000 + 1
            for word in rng.sample(range(vocabulary), rng.randint(1, own_words))
        }
        for _ in range(topics)
    ]


def keywords(topic, totals, relevance):
    """Sievert and Shirley's formula, with the count that the manual says is sure."""
    tokens, all_tokens = sum(topic.values()), sum(totals.values())

    def score(word):
        if topic[word] <= 2:
            return 0, topic[word]
        chance = (math.sqrt(topic[word]) - math.sqrt(2)) ** 2 / tokens
        lift = chance / (totals[word] / all_tokens)
        return 1, relevance * math.log(chance) + (1 - relevance) * math.log(lift)

    return sorted((word for word in totals if word in topic), key=score, reverse=True)


def unit_vectors(topics, totals):
    """Of the topics that have tokens, by number. Their dot products are the similarities."""
    likeliest = {n: keywords(topic, totals, 1)[:100] for n, topic in enumerate(topics, 1) if topic}
    having = Counter(word for words in likeliest.values() for word in words)
    vectors = {}
    for number, words in likeliest.items():
        weights = {
            word: math.sqrt(topics[number - 1][word]) * math.log(1 + len(likeliest) / having[word])
            for word in words
        }
        length = math.hypot(*weights.values())
        vectors[number] = {word: weight / length for word, weight in weights.items()}
    return vectors


def dot(a, b):
    return sum(a[word] * b[word] for word in a.keys() & b.keys())


def of_class(element, name):
    return [each for each in element.iter() if each.get("class") == name]


def texts(element):
    return [each.text for each in element.iter(f"{SVG}text")]


def rows_of(picture):
    return {int(texts(row)[0]): row for row in of_class(picture, "topic")}


def words_of(row):
    return texts(of_class(row, "words")[0])


def box_of(text):
    """For digits and the letter w, at their widths in DejaVu Sans Bold."""
    size, x, y = float(text.get("font-size", 13)), float(text.get("x")), float(text.get("y"))
    width = size * sum({"w": 0.93, "%": 1, ".": 0.38}.get(each, 0.7) for each in text.text)
    left = x - width if text.get("text-anchor") == "end" else x
    return left, y - 0.8 * size, left + width, y + 0.2 * size


class TestTopicViews(ServerTest):
    def lists(self, call):
        words = defaultdict(list)
        for topic, rank, word, *_ in self.sql.run(f"SELECT * FROM {call}"):
            words[int(topic)].append(word)
            assert int(rank) == len(words[int(topic)])
        return words

    def draw(self, topics, words=10):
        svg = self.sql.value(f"SELECT gpu_lda_draw({model_of(topics)}, {words})")
        return ElementTree.fromstring(svg)

    def test_an_empty_topic_lists_no_words_and_keywords_are_never_padded(self):
        model = model_of([{}, {"a": 9, "b": 1}, {}, {"c": 5}, {}])
        assert self.lists(f"gpu_lda_topics({model}, NULL)") == {2: [*"abc"], 4: [*"cab"]}
        assert self.lists(f"gpu_lda_keywords({model}, NULL)") == {2: [*"ab"], 4: ["c"]}

    def test_an_empty_topic_does_not_count_in_npmi(self):
        topics = [{f"w{n}": 90 - n for n in range(first, first + 10)} for first in (0, 5, 20)]
        rng = random.Random(1)
        corpus = [rng.sample(list(rng.choice(topics)), 6) for _ in range(100)]
        oracle.load(self.sql, "sampled", corpus)
        npmi = self.sql.value(f"""SELECT value FROM gpu_lda_evaluate(
            {model_of([{}, *topics, {}])}, 'sampled') WHERE metric = 'npmi'""")
        assert float(npmi) == pytest.approx(oracle.npmi(topics, corpus), abs=1e-12)

    @pytest.mark.parametrize("relevance", [0, 0.3, 0.6, 1])
    def test_keywords_follow_the_formula(self, relevance):
        topics = random_topics(1, 12, 150, 300)
        totals, model = frequencies(topics), model_of(topics)
        for words in (1, 10, None):
            assert self.lists(f"gpu_lda_keywords({model}, {words or 'NULL'}, {relevance})") == {
                number: keywords(topic, totals, relevance)[:words]
                for number, topic in enumerate(topics, 1)
            }
        call = f"SELECT * FROM gpu_lda_keywords({model}, 10, {relevance})"
        for number, _, word, probability, lift in self.sql.run(call):
            topic = topics[int(number) - 1]
            chance = (topic[word] + BETA) / (sum(topic.values()) + len(totals) * BETA)
            assert float(probability) == pytest.approx(chance)
            assert float(lift) == pytest.approx(chance * sum(totals.values()) / totals[word])

    def test_neither_a_common_nor_a_rare_word_leads(self):
        first = {"said": 500, "tax": 300, "levy": 40, "thrice": 3, "twice": 2, "once": 1}
        model = model_of([first, *({"said": 500, "tax": 5} for _ in range(30))])
        leaders = [self.lists(f"gpu_lda_keywords({model}, 6, {r})")[1] for r in (1, 0.6, 0)]
        assert [words[0] for words in leaders] == ["said", "tax", "levy"]
        assert all(words[-2:] == ["twice", "once"] for words in leaders)

    def test_gpu_lda_takes_a_relevance(self):
        oracle.load(self.sql, "planted", oracle.planted(1, [0.5] * 4, 100, 200, 30)[1])
        plain = self.lists("gpu_lda('planted', 4, 5, 20)")
        assert plain == self.lists("gpu_lda_keywords(gpu_lda_train('planted', 4, 20), 5, 1)")
        ranked = self.lists("""gpu_lda('planted', 4, 5, 20, options => '{"relevance": 0}')""")
        assert ranked == self.lists("gpu_lda_keywords(gpu_lda_train('planted', 4, 20), 5, 0)")
        assert ranked != plain

    def test_arguments(self):
        model = model_of([{"a": 1}])
        self.sql.run("CREATE TABLE notes AS SELECT 'some words' AS body")
        for call, message in {
            f"gpu_lda_keywords({model}, 0)": "words cannot be 0",
            f"gpu_lda_keywords({model}, 1, 1.5)": "relevance cannot be 1.5",
            f"gpu_lda_keywords({model}, 1, 'NaN')": "relevance cannot be NaN",
            f"gpu_lda_draw({model}, 51)": "from 1 to 50",
            """gpu_lda('notes', 2, options => '{"relevance": -1}')""": "relevance",
            """gpu_lda_train('notes', 2, options => '{"relevance": 0.5}')""": "gpu_lda_keywords",
        }.items():
            self.assert_fails("22023", message, self.sql.run, f"SELECT * FROM {call}")
        for call in (f"gpu_lda_keywords({model}, 1, NULL)", f"gpu_lda_draw({model}, NULL)"):
            self.assert_fails("22004", "NULL", self.sql.run, f"SELECT * FROM {call}")
        assert self.sql.run("SELECT * FROM gpu_lda_keywords(NULL)") == []
        assert self.sql.run("SELECT gpu_lda_draw(NULL)") == [(None,)]

    def test_the_picture_has_each_topics_size_words_and_neighbours(self):
        topics = [*random_topics(2, 12, 160, 200), {}, {"alone": 7}]
        totals, picture = frequencies(topics), self.draw(topics, 7)
        assert picture.find(f"{SVG}title").text == "14 topics in 1,234 documents; 1 is empty"
        rows, vectors = rows_of(picture), unit_vectors(topics, totals)
        assert sorted(rows) == [*range(1, 13), 14]
        for number, row in rows.items():
            topic = topics[number - 1]
            assert words_of(row) == keywords(topic, totals, 0.6)[:7]
            size = float(of_class(row, "size")[0].text.strip("<%"))
            assert size == pytest.approx(100 * sum(topic.values()) / sum(totals.values()), abs=0.05)
            others = [(dot(vectors[number], vectors[n]), n) for n in rows if n != number]
            assert [texts(each) for each in of_class(row, "neighbour")] == [
                [f"{alike:.2f}", str(other), words_of(rows[other])[0]]
                for alike, other in sorted(others, reverse=True)[:3]
                if alike >= 0.02
            ]

    def test_a_family_of_topics_is_in_adjacent_rows(self):
        topics = [{f"own{n}": 50 + n, f"family{n % 5}": 30, "all": 10} for n in range(30)]
        families = [number % 5 for number in rows_of(self.draw(topics))]
        assert [len(set(families[first : first + 6])) for first in range(0, 30, 6)] == [1] * 5

    @pytest.mark.parametrize(("count", "words"), [(1, 1), (2, 50), (100, 10), (16384, 10)])
    def test_nothing_overlaps(self, count, words):
        topics = random_topics(3, count, words + 2, 500)
        picture = self.draw(topics, words)
        rows = rows_of(picture)
        sizes = [sum(topic.values()) for topic in topics]
        assert sorted(sizes[number - 1] for number in rows) == sorted(sizes)[-1000:]
        width, height = int(picture.get("width")), int(picture.get("height"))
        assert max(width, height) < 32768
        places = defaultdict(list)
        for row in rows.values():
            for box in map(box_of, row.iter(f"{SVG}text")):
                left, top, right, bottom = box
                assert 0 < left < right < width
                assert 0 < top < bottom < height
                for band in {top // 16, bottom // 16}:
                    places[band].append(box)
        for a, b in (pair for boxes in places.values() for pair in combinations(boxes, 2)):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]

    def test_words_stay_text(self):
        kept = ["<script>", "</text>", "a&amp;b", '"it\'s"', "]]>", "<!--", "%s%n", "北京", "שלום"]
        shown = {word: word for word in kept} | {
            "a\x01\n\x7f": "a\u2401\u240a\u2421",
            "\uffff\x85": "\ufffd\ufffd",
        }
        array = ", ".join(map(literal, shown))
        self.sql.run(f"CREATE TABLE lists AS SELECT ARRAY[{array}] AS tokens")
        svg = self.sql.value("SELECT gpu_lda_draw(gpu_lda_train('lists', 1), 50)")
        picture = ElementTree.fromstring(svg)
        assert sorted(words_of(picture)) == sorted(shown.values())
        tags = {each.tag.removeprefix(SVG) for each in picture.iter()}
        assert tags == {"svg", "title", "style", "g", "rect", "circle", "text"}

    def test_any_characters_give_xml(self):
        rng = random.Random(4)
        codes = [*range(1, 0x300), *range(0x2000, 0x2070), 0xD7FF, 0xFFFE, 0xFFFF, 0x10FFFF]
        topics = [
            {"".join(map(chr, rng.choices(codes, k=rng.randint(1, 80)))): 3 for _ in range(50)}
            for _ in range(20)
        ]
        drawn = rows_of(self.draw(topics, 50))
        assert [len(words_of(drawn[n + 1])) for n in range(20)] == [len(each) for each in topics]

    def test_a_long_word_is_cut_and_has_a_tooltip(self):
        picture = self.draw([{"x" * 2047: 9, "国" * 30: 8, "ש" * 30: 7}])
        assert words_of(picture) == ["x" * 22 + "…", "国" * 14 + "…", "ש" * 19 + "…\u200f"]
        tips = [title.text for title in of_class(picture, "words")[0].iter(f"{SVG}title")]
        assert tips == ["x" * 64 + "…", "国" * 30, "ש" * 30]

    def test_the_picture_is_ascii_in_another_encoding(self):
        self.sql.run("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
        self.psql("latin", "CREATE EXTENSION irregpu")
        svg = self.psql("latin", f"SELECT gpu_lda_draw({model_of([{'café': 9, '北京': 5}])})")
        assert svg.isascii()
        assert words_of(ElementTree.fromstring(svg)) == ["café", "北京"]
