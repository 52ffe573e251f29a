"""Which words a model finds in text, and that it finds the same ones in later text."""

# ruff: noqa: RUF001 (the texts are in many scripts)

import base64
import html
import json
import random
import re
from collections import Counter
from email.message import EmailMessage
from itertools import chain

import pytest

from harness import DATA, ROOT, SqlError, literal, load_csv
from support import ServerTest

NEWS = DATA / "text/german_news.csv.gz"
ENGLISH = "Many soldiers would die in the war, and they had a café for it."
GERMAN = "Die Not war groß, und wir wurden nicht zählen oder zahlen."


class WordsTest(ServerTest):
    def load(self, documents, table="t"):
        texts = ", ".join(map(literal, documents))
        self.sql.run(f"""DROP TABLE IF EXISTS {table}; CREATE TEMP TABLE {table} AS SELECT id, body
            FROM unnest(ARRAY[{texts}]::text[]) WITH ORDINALITY u (body, id)""")

    def train(self, documents, topics=2, **options):
        """Returns the vocabulary, once the model has read its own documents in the same way."""
        self.load(documents)
        self.sql.run(f"""DROP TABLE IF EXISTS m; CREATE TEMP TABLE m AS
            SELECT gpu_lda_train('t', {topics}, 5, options => {literal(json.dumps(options))})
                AS model""")
        self.notices = self.sql.messages
        rows = self.sql.run("SELECT word, tokens FROM m, gpu_lda_vocabulary(model)")
        vocabulary = {word: int(tokens) for word, tokens in rows}
        assert sum(self.known(documents)) == sum(vocabulary.values())
        return vocabulary

    def known(self, documents):
        """How many of the model's words each has. They have to be the same alone as in a table."""
        self.load(documents, "later")
        rows = self.sql.run("""SELECT tokens, batch.weight = alone.weight
            FROM m, gpu_lda_transform(model, 'later', 1) batch JOIN later l ON l.id = batch.id::int,
            gpu_lda_infer(model, body) alone WHERE alone.topic = batch.topic ORDER BY l.id""")
        assert {same for _, same in rows} == {"t"}
        return [int(tokens) for tokens, _ in rows]


class TestMarkup(WordsTest):
    def test_mail_has_the_words_of_its_text(self):
        chance = random.Random(1)
        words = ["größe", "crème", "parcel", "a<b", "R&D", "naïveté", "invoice", "x" * 50]
        texts = [" ".join(chance.choices(words, k=60)) for _ in range(24)]
        mails = []
        for number, text in enumerate(texts):
            mail = EmailMessage()
            mail["From"], mail["To"] = "Ann Lee <ann@example.com>", "bob@example.org"
            mail["Subject"], body = text.split(" ", 1)
            page = f"<html><style>p {{color: red}}</style><p class=x>{html.escape(body)}</p></html>"
            mail.set_content(
                page if number % 2 else body,
                subtype="html" if number % 2 else "plain",
                cte=("base64", "quoted-printable", "8bit")[number % 3],
                charset="utf-8" if number % 3 == 2 or number < 12 else "latin-1",
            )
            mail.add_attachment(chance.randbytes(number * 50), "image", "png", filename="scan.png")
            mail.set_boundary(f"==part{number}")
            mails.append(mail.as_bytes().decode())
        expected = self.train(texts, markup="keep")
        assert self.train(mails) == expected
        assert "boundary" in self.train(mails, markup="keep")

    def test_mail_in_its_own_character_set(self):
        texts = {
            "windows-1251": "посылка опоздала",
            "koi8-r": "курьер заблудился",
            "iso-8859-2": "przesyłka opóźniona",
            "iso-2022-jp": "荷物遅延",
            "gb2312": "包裹迟到",
            "tis-620": "พัสดุล่าช้า",
        }
        mails, plain = [], []
        for charset, text in texts.items():
            for encoding in ("base64", "quoted-printable"):
                is_long = charset == "iso-2022-jp" and encoding == "base64"
                plain.append(f"{text}\n" * (80_000 if is_long else 9))
                mail = EmailMessage()
                mail.set_content(plain[-1], charset=charset, cte=encoding)
                mails.append(mail.as_bytes().decode())
        assert self.train(mails) == self.train(plain)

    def test_a_long_mail_that_grows_in_conversion_keeps_its_end(self):
        """Each dash is one byte in the mail, and three in UTF-8."""
        mail = EmailMessage()
        text = ("—" * 99 + "\n") * 120_000 + "посылка опоздала"
        mail.set_content(text, charset="windows-1251", cte="base64")
        assert self.train([mail.as_bytes().decode()]) == self.train(["посылка опоздала"])

    def test_a_table_of_nothing_else(self):
        self.assert_fails("22023", '"markup": "keep"', self.train, ["<p>www.example.com</p>"])

    def test_with_a_configuration(self):
        self.sql.run("""
            CREATE TEXT SEARCH DICTIONARY phrases (TEMPLATE = thesaurus,
                DictFile = thesaurus_sample, Dictionary = english_stem);
            CREATE TEXT SEARCH CONFIGURATION parsing (COPY = english);
            ALTER TEXT SEARCH CONFIGURATION parsing ALTER MAPPING FOR asciiword
                WITH phrases, english_stem""")
        blob = base64.b64encode(random.Random(1).randbytes(90)).decode()
        text = f"<p>supernovae stars, caf&eacute;s</p> https://example.com/x a@example.com {blob}"
        assert self.train([text], config="english").keys() == {"supernovae", "stars", "cafés"}
        assert self.train([text], config="parsing").keys() == {"sn", "café"}


class TestLanguages(WordsTest):
    def test_each_document_has_its_own(self):
        words = self.train([ENGLISH, GERMAN, "The cafe is in the war zone"])
        expected = "soldiers die war café not groß zählen zahlen cafe war zone"
        assert words == Counter(expected.split())
        later = ["They die in a war, as we do.", "Die war nicht da und auch nicht dort.", "Not"]
        assert self.known(later) == [2, 0, 0]
        later = ["Die Not ist groß", "Wir sind nicht im Cafè", "It is a CAFÉ"]
        assert self.known(later) == [2, 0, 1]

    def test_one_document_with_two(self):
        assert self.train([f"{ENGLISH} {GERMAN} Er hat sich aber auch"]).keys() == {
            *("soldiers", "café", "groß", "zählen", "zahlen")
        }

    def test_a_sentence_of_each(self):
        text = "Der Hund und die Katze sind nicht da. The dog and the cat are in the house."
        assert self.train([text]).keys() == {"hund", "katze", "dog", "cat", "house"}
        assert not {"and", "is"} & self.train([ENGLISH, f"{GERMAN} Love is blind"]).keys()
        assert {"and", "is"} <= self.train(["Jeg har ikke and eller is, og det er dem"]).keys()

    def test_pronouns_of_other_languages(self):
        for text, word in (
            ("Nikdy jste nám toho mnoho až sám ho mu ji ti kdo pivo", "pivo"),
            ("Kto cię sobie nie jest się piwo", "piwo"),
            ("Si el vino no es de la", "vino"),
            ("Якщо ви можете, це для нас або пиво", "пиво"),
            ("Ako možete, to će biti pivo koje je za vas", "pivo"),
            ("Això és per als seus, però amb cervesa", "cervesa"),
            ("Tôi không có bia của các bạn", "bia"),
            ("यह आपके लिए पानी है और वह भी", "पानी"),
            ("این آب را برای شما می‌شود كه", "آب"),
            ("אני לא יכול עם בירה של זה", "בירה"),
            ("그는 이러한 것을 위해 맥주 때문에 있다", "맥주"),
        ):
            assert self.train([text]).keys() == {word}

    def test_every_list_is_recognized_and_leaves_english_alone(self):
        self.load(["beer"])
        train = "SELECT gpu_lda_train('t', 2, 1, options => '{{\"language\": \"{}\"}}')"
        with pytest.raises(SqlError) as refusal:
            self.sql.run(train.format("klingon"))
        names = set(re.findall(r'"(\w+)"', str(refusal.value))) - {"klingon", "auto", "none"}
        assert len(names - {"language"}) >= 44
        english = "They need a seal for the lake, and they will save the bus."
        for name in names - {"language", "english", "chinese", "japanese"}:
            listed = self.sql.run(
                f"SELECT unnest(stop_words) FROM gpu_lda_info(({train.format(name)}))"
            )
            text = " ".join(word for (word,) in listed if word.isalpha())
            words = self.train([f"beer {text}"[:500].rpartition(" ")[0], english])
            assert words.keys() == {"beer", "need", "seal", "lake", "save", "bus"}, name

    def test_signs_within_words(self):
        words = self.train(['instal·lació one·two ארה"ב ג׳ירפה "שלום"'], language="none")
        assert words.keys() == {"instal·lació", "one", "two", 'ארה"ב', "ג׳ירפה", "שלום"}

    def test_short_documents_show_it_together(self):
        titles = ["Der Zug", "Zug und Bus", "Not im Bus", "Bus für Köln", "Zug nach Koln"]
        assert self.train(titles).keys() == {"zug", "bus", "not", "köln", "koln"}
        assert self.train(["Soldiers die in the war"] * 9).keys() == {"soldiers", "die", "war"}

    def test_accents(self):
        assert len(self.train(["ma má mà mả mã mạ bàn bán bạn"])) == 9
        assert self.train(["café cafe café naïve naive"]) == {"café": 3, "naive": 2}
        assert len(self.train(["säde sade"], language="finnish")) == 2
        assert self.known(["sadé säde"]) == [1]
        assert len(self.train(["säde sade"], language="finnish", fold_accents=True)) == 1
        assert self.train(["zählen zahlen"], language="german", stop_words=["zählen"]) == {
            "zahlen": 1
        }

    def test_sharp_s_is_an_accent(self):
        assert self.train(["Die Masse ist nicht wie die Maße und das"]).keys() == {"masse", "maße"}
        assert len(self.train(["They are in the Straße or Strasse"])) == 1

    def test_one_german_document_among_many_keeps_its_words_apart(self):
        english = ["They are at the door with the parcel"] * 80
        words = self.train([*english, "Wir wollen nicht zählen und auch nicht zahlen"])
        assert {"zählen", "zahlen"} <= words.keys()

    def test_words_of_two_languages_stay_apart_later(self):
        french = "Il est sûr que le train est dans la gare"
        words = self.train([french, french, "The Big Sur train is on the coast"], min_df=2)
        assert words == {"train": 3, "sûr": 2, "gare": 2}
        self.train(["El papá de la niña y el bebé"])
        self.load(["The papa is in the city"])
        rows = self.sql.run("SELECT word FROM m, gpu_lda_vocabulary(gpu_lda_update(model, 't', 1))")
        assert {"papa", "papá"} <= {word for (word,) in rows}

    def test_the_order_of_rows_does_not_matter(self):
        """These words lean to a subject by degrees, so some are on the edge of having none."""
        chance = random.Random(1)
        bags = [
            [f"s{n % 3}w{int(400 * chance.random() ** 3)}" for _ in range(20)]
            + [f"lean{w}" for w in range(60) if chance.random() < 0.1 + (n % 3 == 0) * w / 300]
            for n in range(900)
        ]
        texts = [" ".join(chance.sample(bag, len(bag))) for bag in bags]
        words = self.train(texts)
        assert 0 < sum(word.startswith("lean") for word in words) < 60
        assert self.train(texts[::-1]) == words

    def test_chinese(self):
        words = self.train(["我们的经济是在发展。因为他们也有和平的目的。"])
        assert {"经济", "发展", "和平", "目的"} <= words.keys()
        assert not {"我们", "们的", "的经", "因为", "他们"} & words.keys()

    def test_acronyms(self):
        words = self.train(["Who told the WHO? It was IT, with a GPU or gpu.", "WHO IS IT FOR"])
        assert words == {"WHO": 1, "IT": 1, "gpu": 2}
        assert self.known(["who is it", "the WHO"]) == [0, 1]

    def test_words_of_no_subject_need_no_list(self):
        chance = random.Random(1)
        fillers = [f"filler{n}" for n in range(20)]
        subjects = [[f"s{s}w{n}" for n in range(250)] for s in range(6)]
        weights = [1 / (rank + 1) for rank in range(250)]

        def documents(filled):
            drawn = chance.choices(subjects, [10, 5, 3, 2, 1, 1], k=1500)
            return [
                " ".join(chance.choices(words, weights, k=25) + chance.choices(fillers, k=filled))
                for words in drawn
            ]

        for filled in (0, 5):
            texts = documents(filled)
            spread = Counter(word for text in texts for word in set(text.split()))
            expected = {word for word, count in spread.items() if count >= 3} - set(fillers)
            assert self.train(texts).keys() == expected
        assert "equally common in every subject" in self.notices
        assert set(fillers) <= self.train(texts, max_df=1).keys()

    @pytest.mark.skipif(not NEWS.exists(), reason=f"{NEWS} is missing; set IRREGPU_DATA")
    def test_german_news(self):
        load_csv(self.sql, "news", NEWS)
        words = {word for (word,) in self.sql.run("SELECT word FROM gpu_lda('news', 20)")}
        assert {"flüchtlinge", "polizei"} <= words
        listed = "der die und wurde sei mehr seit rund bereits sowie laut zwei dass beim etwa the"
        assert not words & set(listed.split())


class Language:
    """An invented one. A document has a subject, and a style that gives it its pronouns."""

    def __init__(self, seed, subjects=5):
        self.chance = random.Random(seed)
        self.taken = set()
        self.articles, self.prepositions = self.coin(3, 1), self.coin(8, 1)
        self.styles = [self.coin(4, 1) for _ in range(2)]
        self.verbs = self.coin(600, 3)
        self.subjects = [self.coin(300, 3) for _ in range(subjects)]
        self.function_words = {*self.articles, *self.prepositions, *chain(*self.styles)}

    def coin(self, count, syllables):
        words = []
        while len(words) < count:
            letters = ("qxz", "aeiou", "bgkpv") * syllables
            if (word := "".join(map(self.chance.choice, letters))) not in self.taken:
                self.taken.add(word)
                words.append(word)
        return words

    def pick(self, words):
        return words[int(len(words) * self.chance.random() ** 2)]

    def documents(self, count, sentences):
        return [self.document(sentences) for _ in range(count)]

    def document(self, sentences):
        nouns, pronouns = self.chance.choice(self.subjects), self.chance.choice(self.styles)
        text = []
        for _ in range(sentences):
            place = nouns.index(self.pick(nouns))
            text += [self.pick(pronouns), self.pick(self.verbs), self.pick(self.prepositions)]
            text += [self.articles[place % 3], nouns[place], self.pick(nouns)]
        return " ".join(text)


class TestWithoutAList(WordsTest):
    def check(self, language, words, may_lose=0):
        assert not language.function_words & words.keys()
        leading = {noun for nouns in language.subjects for noun in nouns[:20]}
        assert len(leading - words.keys()) <= may_lose

    def english(self, count):
        language = Language(0)
        return [
            f"It is the one that they have, and {' '.join(nouns)} would be with us"
            for subject in language.chance.choices(language.subjects, k=count)
            for nouns in [[language.pick(subject) + "ing" for _ in range(12)]]
        ]

    @pytest.mark.parametrize(("sentences", "may_lose"), [(12, 0), (2, 20)])
    def test_function_words_go_and_subjects_stay(self, sentences, may_lose):
        """A document of 12 words repeats none, so about a tenth of the 100 nouns look the same."""
        language = Language(1)
        texts = language.documents(6000 // sentences, sentences)
        words = self.train(texts)
        self.check(language, words, may_lose)
        assert self.train(texts[::-1]) == words
        assert language.function_words <= self.train(texts, max_df=1).keys()

    def test_among_english_documents(self):
        language = Language(2)
        self.check(language, self.train(self.english(1500) + language.documents(400, 10)))

    def test_an_update_brings_it(self):
        language = Language(3)
        earlier = self.train(self.english(1500))
        self.load(language.documents(400, 10))
        rows = self.sql.run("SELECT word FROM m, gpu_lda_vocabulary(gpu_lda_update(model, 't', 1))")
        words = dict.fromkeys(word for (word,) in rows)
        self.check(language, words)
        assert earlier.keys() <= words.keys()

    def test_titles_keep_their_words(self):
        """Their commonest words stand beside any other, but no title repeats one."""
        language = Language(4)
        systems, kinds = language.coin(12, 1), language.coin(12, 2)
        names = language.coin(2000, 2)
        titles = [
            " ".join(map(language.pick, (systems, names, names, kinds, names))) for _ in range(6000)
        ]
        assert {*systems, *kinds} <= self.train(titles).keys()

    def test_alerts_keep_their_words(self):
        alerts = [f"Backup job failed: disk full, host db{n % 90}x" for n in range(300)]
        words = self.train(self.english(1500) + alerts)
        assert {"backup", "job", "failed", "disk", "host"} <= words.keys()

    def test_a_bag_of_words_has_no_grammar(self):
        chance = random.Random(1)
        texts = [
            " ".join(f"w{int(2000 * chance.random() ** 2)}" for _ in range(20)) for _ in range(900)
        ]
        spread = Counter(word for text in texts for word in set(text.split()))
        assert self.train(texts).keys() == {word for word, count in spread.items() if count >= 3}

    @pytest.mark.skipif(not NEWS.exists(), reason=f"{NEWS} is missing; set IRREGPU_DATA")
    def test_german_news(self):
        """PostgreSQL's list is the oracle."""
        load_csv(self.sql, "news", NEWS)
        rows = self.sql.run("""
            WITH commonest AS (
                SELECT word FROM ts_stat($$SELECT to_tsvector('simple', body) FROM news$$)
                ORDER BY nentry DESC LIMIT 100)
            SELECT word, ts_lexize('german_stem', word) = '{}' AND word IN (TABLE commonest)
            FROM gpu_lda('news', 20, options => '{"language": "none"}')""")
        assert {"flüchtlinge", "polizei"} <= {word for word, _ in rows}
        assert [word for word, is_listed in rows if is_listed == "t"] == []


class TestPhrasesAndStems(WordsTest):
    def test_phrases(self):
        chance = random.Random(1)
        others = [f"w{n}" for n in range(200)]
        phrases = [
            "New York City",
            "prime minister",
            "prime-ministers",
            "late, parcel",
            "up to date",
        ]
        texts = [
            " ".join([*chance.sample(others, 9), phrases[n % 5], *chance.sample(others, 9)])
            for n in range(50)
        ]

        def joined(**options):
            return {w: n for w, n in self.train(texts, **options).items() if w not in others}

        apart = {"late": 10, "parcel": 10, "date": 10}
        assert joined(phrases=True) == apart | {
            "new_york_city": 10,
            "prime_minister": 10,
            "prime_ministers": 10,
        }
        later = ["a Prime\nMinister", "prime_minister", "prime. Minister", "prime the minister"]
        assert self.known(later) == [1, 1, 0, 0]
        assert joined(phrases=True, config="english") == apart | {
            "new_york_city": 10,
            "prime_minister": 20,
        }
        assert self.known(["primed ministering in new york cities"]) == [2]
        assert "york" not in joined(phrases=True, seed_words=[["York"], ["prime minister"]])
        assert not self.notices
        assert "prime_minister" not in joined()

    def test_stems_are_those_of_the_configuration(self):
        text = "Häuser Häuser Haus Hauses laufen laufen laufe Kinder Kindern Kindern"
        stems = self.sql.run(
            f"SELECT lexeme, cardinality(positions) FROM unnest(to_tsvector('german', '{text}'))"
        )
        words = self.train([text], config="german")
        assert words == {"häuser": 4, "laufen": 3, "kindern": 3}
        assert sorted(words.values()) == sorted(int(count) for _, count in stems)
        assert self.known(["Häusern Kindes Katzen"]) == [2]
        self.sql.run("CREATE TEMP VIEW v AS SELECT 1 AS id, to_tsvector('german', 'Hause Kind')")
        assert self.sql.value("SELECT tokens FROM m, gpu_lda_transform(model, 'v', 1)") == "2"


class TestSeedWords(WordsTest):
    def test_they_are_read_as_documents_are_and_kept(self):
        texts = ["The cafés would sell R to the WHO", "sell parcels", "sell parcels"]
        seeds = [["CAFÉ", "would", "WHO"], [], ["r", "the parcel", "zèbre"]]
        words = self.train(texts, 3, config="english", min_df=2, max_df=2, seed_words=seeds)
        assert words == {"cafés": 1, "would": 1, "WHO": 1, "r": 1, "parcels": 2}
        assert 'Not found: "zèbre".' in self.notices

    def test_errors(self):
        for seeds, text in (
            ([["cat"], ["zebra", "?"]], "no document has any of the seed words of topic 2"),
            (["cat"], "Give an array of words for each topic"),
            ([[["cat"]]], "Use a string."),
            ([[""]], "A word has from 1"),
        ):
            with self.subtests.test(text):
                self.assert_fails("22023", text, lambda s: self.train(["cat"], seed_words=s), seeds)


class TestFormat1(WordsTest):
    def test_its_models_read_text_as_they_did(self):
        """Release 0.1.0 made these models, and gave these tokens and weights of topic 1."""
        stored = json.loads((ROOT / "test/fixtures/lda_readings_v1.json").read_text())
        for case in stored["models"]:
            with self.subtests.test(case["name"]):
                self.sql.run(f"""DROP TABLE IF EXISTS m;
                    CREATE TEMP TABLE m AS SELECT '{case["model"]}'::lda_model AS model""")
                tokens, weights = zip(*case["answers"], strict=True)
                assert self.known(stored["texts"]) == list(tokens)
                rows = self.sql.run("""SELECT weight FROM m, gpu_lda_transform(model, 'later', NULL)
                    WHERE topic = 1 ORDER BY id::int""")
                assert [float(weight) for (weight,) in rows] == pytest.approx(weights, rel=1e-12)
                assert self.sql.value("SELECT format_version FROM m, gpu_lda_info(model)") == "1"
