"""A database as a user of the last release might have it, for test_last_release.

Each query of KEPT must give the rows that it gave. Each of CHANGED gives others, or an error, and
CHANGELOG.md says so. A query that is passed as text names its schema, as a restore needs.
"""

import json
from typing import NamedTuple

import workloads
from harness import literal
from workloads import IMAGE, TEMPLATE, UPRIGHT, picture

VERSION = "0.1.0"
COMMIT = "4097ed10bca814e7b70b0f3216a2b2b5e2c60119"


class Change(NamedTuple):
    entry: str  # some words of its entry in CHANGELOG.md
    query: str
    step: str | None = None  # the query after that entry's step
    restores: bool = True  # the step gives the old rows, and not just right ones


def options(**given):
    return f"options => {literal(json.dumps(given))}"


def change(entry, query, step=None):
    """The query has {} where the step, if there is one, adds its arguments."""
    return Change(entry, query.replace("{}", ""), step and query.replace("{}", f", {step}"))


def stump(feature, threshold, categories=None):
    """XGBoost's file for one split. If there are categories, the first goes right."""
    tree = {
        "tree_param": {"num_nodes": "3"},
        "left_children": [1, -1, -1],
        "right_children": [2, -1, -1],
        "split_indices": [0, 0, 0],
        "split_conditions": [threshold, -50, 80],
        "default_left": [1, 0, 0],
    }
    forest = {"gbtree_model_param": {"num_trees": "1"}, "tree_info": [0], "trees": [tree]}
    if categories:
        tree |= {"split_type": [1, 0, 0], "categories": [0], "categories_nodes": [0]}
        tree |= {"categories_segments": [0], "categories_sizes": [1]}
        names = {
            "offsets": [len("".join(categories[:n])) for n in range(len(categories) + 1)],
            "values": list("".join(categories).encode()),
        }
        order = list(range(len(categories)))
        forest["cats"] = {"enc": [names], "feature_segments": [0, len(order)], "sorted_idx": order}
    learner = {
        "feature_names": [feature],
        "feature_types": ["c" if categories else "float"],
        "objective": {"name": "reg:squarederror"},
        "learner_model_param": {"base_score": "[2E2]", "num_feature": "1"},
        "gradient_booster": {"name": "gbtree", "model": forest},
    }
    file = json.dumps({"version": [3, 2, 0], "learner": learner})
    return f"gpu_gbdt_from_xgboost({literal(file)})"


def drawing(shade):
    """A picture of 120 by 100, whose grey is an expression of x and y."""
    return f"""(SELECT format('P2 120 100 255 %s', string_agg(({shade})::text, ' ' ORDER BY y, x))
        FROM generate_series(0, 99) y, generate_series(0, 119) x)::bytea"""


def bracket(scale, shade):
    """The grey of a picture with an L at its centre."""
    u, v = f"(x - 60) / {scale:.2f}", f"(y - 50) / {scale:.2f}"
    return f"""CASE WHEN abs({u}) < 40 AND abs({v}) < 35 AND ({u} < -15 OR {v} > 10)
        THEN {shade} ELSE 130 END"""


def rows(columns, values):
    return f"SELECT * FROM (VALUES {values}) given ({columns})"


def lattice(columns, x="x", y="y"):
    return f"""SELECT {x}, {y}, CASE WHEN x IN (0, 8) THEN x * y END::float8 AS value{columns}
        FROM generate_series(0, 8) x, generate_series(0, 5) y"""


SET_UP = """CREATE EXTENSION citext;
    CREATE TABLE keyed (code int PRIMARY KEY, number serial, source int, target int, cost int);
    INSERT INTO keyed (code, source, target, cost)
        SELECT 100 + n, n, n + 1, n % 7 FROM generate_series(1, 50) n;
    CREATE VIEW keyed_view AS SELECT code, source, target, cost FROM keyed;
    CREATE TABLE twice_keyed (fid int PRIMARY KEY, id int, source int, target int, cost int);
    INSERT INTO twice_keyed VALUES (1, 7, 1, 2, 3)"""

TABLES = workloads.table_queries() | {
    "samples": f"""SELECT {picture(128, 96, [(40, 35)])} AS image,
        {picture(40, 40, [(20, 20)])} AS template""",
    "sales": """SELECT n AS id, area, (ARRAY['Åre', 'Bod', NULL, 'bod'])[n % 4 + 1] AS town,
            n % 3 = 0 AS is_new, date '2024-01-01' + n % 90 AS day,
            timestamptz '2024-01-01 00:00Z' + n % 24 * interval '1 h' AS opened,
            ARRAY[n % 5, n % 11] AS pair, ARRAY[n % 17 * 100] AS items, ARRAY[n % 3] AS amounts,
            n % 20 AS shopper, 1 + area * 3 + n % 4 * 40 + n % 24 * 9 + n % 5 AS price,
            (area + n % 4 * 20) / 48 AS stars, area + n % 4 * 20 > 90 AS is_sold,
            (ARRAY['low', 'fair', 'high'])[area / 43 + 1] AS grade
        FROM generate_series(1, 900) n, LATERAL (SELECT hashint4(n) & 127 AS area) sizes""",
    "letters": """SELECT n AS id, (ARRAY['The cafés were baking cakes, <b>crème</b> and new_york',
            'WHO sells C++ books at https://example.com/books', 'Running trains run late at AT&T',
            'Wir wollen nicht zahlen, und sie sind in der Not zu zählen'])[n % 4 + 1] AS body
        FROM generate_series(1, 40) n""",
    "vectors": "SELECT id, to_tsvector('english', body) AS body FROM letters",
    "arrays": "SELECT id, string_to_array(body, ' ') AS body FROM posts",
    "words": "SELECT id, unnest(body) AS word FROM arrays",
    "plain_words": "SELECT id, '{running, cakes}'::text[] AS body FROM letters",
    "tagged": "SELECT '<span class=\"big\">cakes</span> https://example.com/tarts' AS body",
    "german": "SELECT 'Wir wollen nicht zahlen, und sie sind in der Not zu zählen' AS body",
    "signs": "SELECT 'new_york C++ AT&T U.S. WHO cakes' AS body",
    "no_signs": "SELECT translate(lower(body), '_+&.', '    ') AS body FROM signs",
    "one_way": rows("source, target, cost, oneway", "(1, 2, 1, false), (2, 3, 1, true)"),
    "rcosts": rows("source, target, cost, rcost", "(1, 2, 1, 5), (2, 3, 1, 5)"),
    "lengths": rows(
        "source, target, length, cost_s, cost_s_rev", "(1, 2, 9, 1, 1), (2, 3, 9, 1, -1)"
    ),
    "metres": rows("source, target, length_m, cost, reverse_cost", "(1, 2, 9, 1, 1)"),
    "durations": rows("source, target, duration", "(2, 3, interval '1 min')"),
    "fares": rows("source, target, fare", "(2, 3, 5::money)"),
    "returns": rows("source, target, cost, return_cost", "(1, 2, 1, 5), (2, 3, 1, 5)"),
    "spellings": rows("source, target, cost, oneway", "(1, 2, 1, 'T'), (2, 3, 1, 'F')"),
    "osmnx": rows(
        'u, v, key, "from", "to", reversed, oneway, length',
        "(1, 2, 0, 2, 1, true, false, 9), (2, 3, 0, 2, 3, false, true, 9)",
    ),
    "mixed_ends": rows("source, from_id, to_id, cost", "(2, 5, 3, 1)"),
    "real_ids": rows("source, target", "(2::real, 16777216::real)"),
    "whole_ids": "SELECT source::bigint, target::bigint FROM real_ids",
    "odd_text": rows("text, body", "(true, 'some cakes')"),
    "waits": """SELECT n % 7 AS a, n % 5 * interval '1 h' AS wait, n % 5 + n % 7 AS y
        FROM generate_series(1, 99) n""",
    "cased": """SELECT (ARRAY['a', 'A', 'b'])[n % 3 + 1]::citext AS c, n % 3 AS y
        FROM generate_series(1, 99) n""",
    "uncased": 'SELECT c::text COLLATE "C", y FROM cased',
    "heated": lattice(", 0.5 AS source, 1 + x AS conductivity"),
    "walled": "SELECT x, y, value FROM heated WHERE (x, y) <> (4, 2)",
    "globe": lattice("", "10 * x AS lon", "10 * y + 20 AS lat"),
    "half_globe": lattice("", "x AS lon"),
    "seam": rows("lon, lat, value", "(179.5, 0, 1), (-179.5, 0, NULL), (-178.5, 0, 3)"),
    "eastern": "SELECT lon + CASE WHEN lon < 0 THEN 360 ELSE 0 END AS lon, lat, value FROM seam",
    "unnamed_y": rows("x, y_m, value", "(0, 0, 1), (1, 1, NULL), (2, 2, 3)"),
    "scattered": rows("x, y, value", "(0, 0, 1), (2, 7, 5), (5, 2, 3), (13, 11, 4), (20, 17, 9)"),
    "latticed": "TABLE scattered UNION ALL VALUES (1, 1, NULL::int)",
    "hours": """SELECT timestamp '2024-01-01' + n * interval '1 h' AS at, n AS y
        FROM generate_series(0, 47) n""",
    "zoned_hours": "SELECT at AT TIME ZONE 'UTC' AS at FROM hours",
    "instants": """SELECT timestamp '2024-01-01' + n * interval '1 s' AS at, n AS y
        FROM generate_series(0, 47) n""",
    "shouted": "SELECT upper(town) AS town FROM houses",
    "silenced": "SELECT NULL::text AS town FROM houses",
    "rare": "SELECT 'c' || n / 2 % 400 AS c, n % 7 AS y FROM generate_series(1, 2400) n",
    "skewed": "SELECT n % 50 AS x, exp(n % 50 / 3.0)::float8 AS y FROM generate_series(1, 500) n",
    "pictures": f"""SELECT
        {drawing("CASE WHEN point(x, y) <-> '(60, 50)' BETWEEN 15 AND 35 THEN 30 ELSE 220 END")}
            AS washer,
        {drawing("CASE WHEN point(x, y) <-> '(60, 50)' < 3.5 THEN 30 ELSE 220 END")} AS speck,
        {drawing(bracket(1.04, "30"))} AS larger,
        {drawing(bracket(1, "CASE WHEN y < 42 THEN 250 ELSE 10 END"))} AS two_toned,
        {drawing(bracket(1, "30"))} AS part""",
}

FEATURES = "'{area, town, is_new, day, opened, pair}'"
SPARSE = "'{area}', index_column => 'items', value_column => 'amounts'"


def trained(label, features=FEATURES, **given):
    return f"gpu_gbdt_train('sales', '{label}', {features}, rounds => 6, {options(**given)})"


STEADY_OBJECTIVES = ("reg:squarederror", "reg:absoluteerror", "count:poisson", "reg:tweedie")
NUMBER_MODELS = {
    **{name: trained("price", objective=name) for name in STEADY_OBJECTIVES},
    "gamma": trained("price", objective="reg:gamma"),
    "quantile": trained("price", objective="reg:quantileerror", quantile_alpha=0.8),
    "exact": trained("price", tree_method="exact", subsample=0.8),
    "sparse": trained("price", SPARSE),
    "ranking": trained("stars", f"{FEATURES}, group_column => 'shopper'"),
    "returned": f"gpu_gbdt_from_xgboost(gpu_gbdt_to_xgboost({trained('price', SPARSE)}))",
}
CLASS_MODELS = {
    "two classes": trained("is_sold", class_weight="balanced"),
    "three classes": trained("grade", f"{FEATURES}, validation => 'sales'"),
}
OTHER_MODELS = {
    "area": trained("price", "'{area}'"),
    "hours": "gpu_gbdt_train('hours', 'y', rounds => 6)",
    "instants": "gpu_gbdt_train('instants', 'y', rounds => 6)",
    "imported": stump("area", 60.5),
    "imported categories": stump("town", 0, ["Bod", "bod"]),
    "padded": stump("town", 0, ["Bod  ", "bod  "]),
    "days": stump("day", 19750),
}
TOPIC_MODELS = {
    "text": "gpu_lda_train('letters', 3, 20)",
    "posts": "gpu_lda_train('posts', 4, 20)",
    "stemmed": f"gpu_lda_train('letters', 3, 20, {options(config='english')})",
    "tsvector": "gpu_lda_train('vectors', 3, 20)",
    "stemmed tsvector": f"gpu_lda_train('vectors', 3, 20, {options(config='english')})",
    "arrays": "gpu_lda_train('arrays', 4, 20)",
    "words": "gpu_lda_train('words', 4, 20)",
}


def models(named):
    return rows("name, model", ", ".join(f"('{name}', {call})" for name, call in named.items()))


TABLES |= {
    "number_models": models(NUMBER_MODELS),
    "class_models": models(CLASS_MODELS),
    "other_models": models(OTHER_MODELS),
    "topic_models": models(TOPIC_MODELS),
}


def other(name):
    return f"(SELECT model FROM other_models WHERE name = '{name}')"


def topics(name):
    return f"(SELECT model FROM topic_models WHERE name = '{name}')"


TREES = "(TABLE number_models UNION ALL TABLE class_models) trees"
ALL_TREES = "(TABLE number_models UNION ALL TABLE class_models UNION ALL TABLE other_models) trees"
READABLE = {
    "letters": "'text', 'stemmed', 'stemmed tsvector'",
    "vectors": "'tsvector', 'stemmed', 'stemmed tsvector'",
    "posts": "'posts', 'arrays', 'words'",
    "arrays": "'posts', 'arrays', 'words'",
}
GRAPH_FUNCTIONS = (
    "sssp bfs path distances pair_distances within nearest apsp sssp_text bfs_text path_text "
    "distances_text pair_distances_text within_text nearest_text apsp_text dijkstra dijkstracost "
    "dijkstracostmatrix drivingdistance johnson floydwarshall"
)


def usual(function):
    return workloads.CALLS[f"gpu_{function}"].query.replace("FROM streets", "FROM public.streets")


def predictions(model, table="sales"):
    return f"SELECT gpu_gbdt_predict(model, r) FROM {model} model, {table} r"


def exported(model):
    """All that XGBoost reads of the file, which has bare words for some numbers."""
    file = rf"""regexp_replace(gpu_gbdt_to_xgboost({model}), 'NaN|-?Infinity', '"\&"', 'g')"""
    return f"md5(({file}::jsonb #- '{{learner, attributes}}')::text)"


def vocabulary(table, more="{}"):
    return f"SELECT * FROM gpu_lda_vocabulary(gpu_lda_train('{table}', 2, 2{more}))"


def rounded(columns, call):
    listed = ", ".join(f"round({column})::int AS {column}" for column in columns.split())
    return f"SELECT {listed} FROM {call}"


def field(call):
    return f"SELECT x, y, round(value::numeric, 4), solved FROM gpu_poisson({call})"


def plate(call):
    return f"SELECT gpu_poisson_array({call})::numeric(12, 4)[]"


def reach(table, source=2, more="{}"):
    return f"SELECT * FROM gpu_sssp('{table}', {source}{more})"


KEPT = [
    *map(usual, GRAPH_FUNCTIONS.split()),
    f"SELECT gpu_hough_draw({IMAGE}, NULL)",
    *map(usual, ("poisson", "poisson_array", "poisson_draw")),
    reach("streets", 0, f", {options(reverse=True, exclude_edges=[3], max_cost=14)}"),
    f"SELECT name, model::text FROM {ALL_TREES}",
    *(
        f"SELECT name, r::text FROM {ALL_TREES}, gpu_gbdt_{function}(model) r"
        for function in ("info", "features", "history", "importance", "trees")
    ),
    f"SELECT name, id, gpu_gbdt_predict(model, s) FROM {TREES}, sales s",
    f"SELECT name, s.* FROM {TREES}, gpu_gbdt_score(model, 'sales') s",
    f"""SELECT name, id, feature, value, round(contribution::numeric, 9), class
        FROM {TREES}, sales s, gpu_gbdt_explain(model, s) WHERE id < 20""",
    f"""SELECT name, metric, value FROM {TREES}, gpu_gbdt_evaluate(model, 'sales')
        WITH ORDINALITY e WHERE ordinality <= 2""",
    """SELECT name, id, gpu_gbdt_classify(model, s), gpu_gbdt_probabilities(model, s)
        FROM class_models, sales s""",
    f"SELECT gpu_gbdt_predict_array({other('area')}, ARRAY[area]) FROM sales",
    f"SELECT name, {exported('model')} FROM {ALL_TREES} WHERE name <> 'instants'",
    f"SELECT gpu_gbdt_predict({other('hours')}, r) FROM zoned_hours r",
    *(
        f"SELECT gpu_gbdt_predict({model}, s) FROM sales s"
        for name in ("imported", "imported categories")
        for model in (other(name), f"(SELECT {OTHER_MODELS[name]})")
    ),
    *(predictions(NUMBER_MODELS[name]) for name in (*STEADY_OBJECTIVES, "exact", "sparse")),
    predictions(NUMBER_MODELS["ranking"]),
    predictions(CLASS_MODELS["two classes"]),
    f"SELECT gpu_gbdt_probabilities(model, s) FROM {CLASS_MODELS['three classes']} model, sales s",
    "SELECT name, model::text FROM topic_models",
    *(
        f"SELECT name, r::text FROM topic_models, gpu_lda_{function}(model) r"
        for function in ("info", "topics", "history", "vocabulary")
    ),
    *(
        f"SELECT name, r::text FROM topic_models, {call} r WHERE name IN ({names})"
        for table, names in READABLE.items()
        for call in (
            f"gpu_lda_transform(model, '{table}')",
            f"gpu_lda_evaluate(model, '{table}')",
            f"{table}, gpu_lda_infer(model, body)",
        )
    ),
    *(vocabulary(table, "") for table in ("posts", "vectors", "arrays", "words")),
    rounded("x y scale", f"gpu_hough({IMAGE}, {TEMPLATE}, {UPRIGHT})"),
    rounded("x y", f"gpu_hough_scan('photos', {TEMPLATE}, {UPRIGHT})"),
    rounded("x y radius", f"gpu_hough_circles({IMAGE})"),
    rounded("x y score", f"gpu_hough_points('dots', 'bracket', {UPRIGHT})"),
    rounded("rho theta", "gpu_hough_point_lines('dots')"),
    rounded("x y radius", "gpu_hough_point_circles('dots')"),
    plate(f"'{{1,NULL,NULL,7}}', '{{0,1,2,0}}', '{{1,2,3,4}}', {options(method='jacobi')}"),
    field("'heated', source_column => 'source', conductivity_column => 'conductivity'"),
    "SELECT device, usable FROM irregpu_devices WHERE device = 'cpu'",
    "SELECT count(r.*) >= 0 AS a, count(hits) >= 0 AS b FROM irregpu_resident r",
    "SELECT count(*) >= 0 FROM irregpu_jobs, irregpu_last_job()",
]


def matched(image, shown):
    return f"SELECT {shown} FROM pictures, gpu_hough({image}, part, 0.3, 1, -10, 10{{}})"


def mixtures(model, table):
    return f"SELECT * FROM gpu_lda_transform({topics(model)}, '{table}')"


NO_ONEWAY = options(oneway_column="")
NO_REVERSE = "reverse_cost_column => ''"
NO_COST = "cost_column => ''"
METRES = "SELECT * FROM gpu_sssp('metres', 2, cost_column => 'length_m'"
KEYED = "gpu_gbdt_train('keyed', 'cost', rounds => 3{})"
HOURLY = predictions("gpu_gbdt_train('hours', 'y', rounds => 6)", "zoned_hours")
BY_TOWN = "gpu_gbdt_train('houses', 'price', '{town}', rounds => 3)"
PADDED = "(SELECT 'Bod'::char(5) AS town) r"
OLD_STOP_WORDS = f"(SELECT stop_words FROM gpu_lda_info({topics('text')}))"
OLD_LANGUAGE = f"""options => jsonb_build_object(
    'language', 'none', 'stop_words', {OLD_STOP_WORDS}, 'fold_accents', true)"""
BIHARMONIC = options(fill="biharmonic")
SOLVED = options(absent="solve")
WALLED = options(absent="wall")

CHANGED = [
    change("a view that shows its table's primary key", reach("keyed_view"), "id_column => ''"),
    change("has both a primary key and a column", reach("twice_keyed", 1), "id_column => 'fid'"),
    change(
        "would mix two pairs",
        reach("mixed_ends"),
        "source_column => 'source', target_column => 'to_id'",
    ),
    change("has a type that cannot be read", vocabulary("odd_text"), "text_column => 'body'"),
    Change("a `real` id from", reach("real_ids", more=""), reach("whole_ids", more="")),
    change("edges with a `oneway` column", reach("one_way"), NO_ONEWAY),
    change("edges with `rcost`", reach("rcosts"), NO_REVERSE),
    change("beside `cost_s` and `cost_s_rev`", reach("lengths"), NO_REVERSE),
    change("only measure is an interval", reach("durations"), NO_COST),
    change("edges have no cost, but", reach("fares"), NO_COST),
    Change(
        "names the reverse of another cost",
        f"{METRES}, reverse_cost_column => 'reverse_cost')",
        f"{METRES})",
        restores=False,
    ),
    change("may or may not be the reverse cost", reach("returns"), NO_REVERSE),
    change("has an unknown spelling", reach("spellings"), NO_ONEWAY),
    Change(
        "osmnx's streets",
        reach("osmnx", more=", source_column => 'u', target_column => 'v'"),
        reach("osmnx", more=""),
        restores=False,
    ),
    change(
        "a key or a serial column",
        f"SELECT feature FROM gpu_gbdt_features({KEYED})",
        "features => '{number, source, target}'",
    ),
    Change("a `timestamptz` for a model", HOURLY, f"SET LOCAL timezone = UTC; {HOURLY}"),
    change(
        "an interval, a time of day",
        predictions("gpu_gbdt_train('waits', 'y', rounds => 3{})", "waits"),
        "exclude => '{wait}'",
    ),
    Change(
        "a `citext`",
        predictions("gpu_gbdt_train('cased', 'y', rounds => 3)", "cased"),
        predictions("gpu_gbdt_train('uncased', 'y', rounds => 3)", "uncased"),
    ),
    Change("by case or padding", predictions(BY_TOWN, "shouted"), predictions(BY_TOWN, "silenced")),
    change(
        "without `rounds`",
        predictions("gpu_gbdt_train('houses', 'price'{})", "houses"),
        "rounds => 100",
    ),
    Change("rare or very many", predictions("gpu_gbdt_train('rare', 'y', rounds => 3)", "rare")),
    *(
        Change(
            "with steps that converge",
            predictions(f"gpu_gbdt_train('skewed', 'y', rounds => 50, {given})", "skewed"),
        )
        for given in (
            options(objective="reg:gamma", eta=1),
            options(objective="reg:quantileerror", quantile_alpha=0.9, eta=1),
        )
    ),
    Change(
        "a new model of three or more classes",
        predictions(trained("grade")),
        predictions(trained("grade", positive_class="low")),
    ),
    Change(
        "for an imported feature whose thresholds",
        f"SELECT gpu_gbdt_predict({other('days')}, s) FROM sales s",
        f"""SELECT gpu_gbdt_predict({other("days")}, s)
            FROM (SELECT extract(epoch FROM day) / 86400 AS day FROM sales) s""",
        restores=False,
    ),
    Change(
        "imported with padded categories",
        f"SELECT gpu_gbdt_predict({other('padded')}, r) FROM {PADDED}",
        f"SELECT gpu_gbdt_predict({OTHER_MODELS['padded']}, r) FROM {PADDED}",
        restores=False,
    ),
    Change("float32 is too coarse", f"SELECT {exported(other('instants'))}"),
    Change("keys in another order", f"SELECT gpu_gbdt_to_xgboost({other('area')})"),
    Change("gives more rows", f"SELECT * FROM gpu_gbdt_evaluate({other('area')}, 'sales')"),
    change("with tags, entities, URLs", vocabulary("tagged"), options(markup="keep")),
    change("each document's own [language]", vocabulary("german"), OLD_LANGUAGE),
    Change("with `new_york`", vocabulary("signs", ""), vocabulary("no_signs", "")),
    Change(
        "the same, with `config`",
        vocabulary("letters", f", {options(config='english')}"),
        vocabulary("vectors", ""),
    ),
    Change("a seed gives other topics", "SELECT * FROM gpu_lda('posts', 12)"),
    Change("A topic with no tokens", "SELECT count(*) FROM gpu_lda('tagged', 50)"),
    Change("a `tsvector` for a topic model of other", mixtures("text", "vectors")),
    Change("text for a model of `tsvector`", mixtures("tsvector", "letters")),
    Change(
        "arrays or rows of words for",
        mixtures("stemmed", "plain_words"),
        f"""SELECT i.* FROM plain_words, gpu_lda_infer({topics("stemmed")},
            to_tsvector('english', array_to_string(body, ' '))) i""",
        restores=False,
    ),
    change(
        "a picture, for circles",
        "SELECT count(*) FROM pictures, gpu_hough_circles(speck{})",
        "min_radius => 5",
    ),
    change(
        "concentric circles",
        rounded("x y radius", "pictures, gpu_hough_circles(washer{})"),
        options(rims="all"),
    ),
    Change("a few pixels differently", usual("hough_draw")),
    Change("such as DICOM", "SELECT gpu_hough_draw((repeat(' ', 128) || 'DICM ')::bytea, NULL)"),
    Change("a picture, for lines", usual("hough_lines")),
    change(
        "with both scales at 1",
        matched("larger", "scale = 1 AS is_exact"),
        options(scale_tolerance=0),
    ),
    change(
        "on the opposite contrast",
        matched("two_toned", "round(score::numeric, 1)"),
        options(polarity="same"),
    ),
    Change("any template in a picture", usual("hough")),
    Change("points, for lines or circles", usual("hough_point_lines")),
    change(
        "numeric columns `source` or `conductivity`",
        field("'heated'{}"),
        "source_column => '', conductivity_column => ''",
    ),
    change("cells by longitude and latitude", field("'globe'{}"), options(dx=10, dy=10)),
    change("only one of a grid's axes", field("'half_globe'{}"), options(dx=1, dy=1)),
    change("a usual nodata mark", plate("'{1,NULL,-9999,3}'{}"), options(nodata=None)),
    Change(
        "`dx` without `dy`",
        plate(f"{workloads.PLATE}, {options(dx=2)}"),
        plate(f"{workloads.PLATE}, {options(dx=2, dy=1)}"),
    ),
    Change(
        "longitudes jump", field(f"'seam', {WALLED}"), field(f"'eastern', {WALLED}"), restores=False
    ),
    Change(
        "scattered whole-number", field(f"'scattered', {SOLVED}"), field(f"'latticed', {SOLVED}")
    ),
    change("cells have no y", field("'unnamed_y'{}"), "y_column => ''"),
    Change("a thin plate with free edges", plate(f"'{{NULL,NULL,3,4,5}}', {BIHARMONIC}")),
    Change(
        "a thin plate with free edges",
        field(f"'walled', {options(fill='biharmonic', absent='wall', dx=1, dy=200)}"),
    ),
    Change("A grid with no value", plate("'{NULL,NULL}'")),
]

# Some words of an example in the old manual that prints something else, and of the entry for that.
CHANGED_EXAMPLES = {
    "gpu_gbdt_train('houses', 'price') model": "without `rounds`",
    "SELECT * FROM gpu_hough_point_circles('survey')": "points, for lines or circles",
    '{"config": "english"': "the same, with `config`",
    "gpu_gbdt_evaluate(": "gives more rows",
}
