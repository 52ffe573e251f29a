"""The inputs of the growth workloads, for each parser and each family.

Several are lopsided on purpose, since that is where a quadratic step would hide.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from harness import literal

from ..loading import from_query


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    rows: str | Callable[[int], str]  # the query behind the table `grown`; {n} is the size
    timed: str
    set_up: str = ""


def series(columns: str, count: str = "{n}") -> str:
    return f"SELECT {columns} FROM generate_series(1, {count}) i"


def noise(salt: int, sides: str) -> str:
    return f"(hashint8(i * 8::int8 + {salt}) & 2147483647) % ({sides})"


def count(call: str) -> str:
    return f"SELECT count(*) FROM {call}"


def xgboost_json(trees: int, features: int) -> str:
    def stump(number: int) -> dict[str, object]:
        return {
            "tree_param": {"num_nodes": "3"},
            "left_children": [1, -1, -1],
            "right_children": [2, -1, -1],
            "split_indices": [number % features, 0, 0],
            "split_conditions": [0.5, -1.0, 1.0],
            "default_left": [1, 0, 0],
            "loss_changes": [1.0, 0.0, 0.0],
            "sum_hessian": [2.0, 1.0, 1.0],
        }

    forest = {
        "gbtree_model_param": {"num_trees": str(trees)},
        "trees": [stump(number) for number in range(trees)],
        "tree_info": [0] * trees,
    }
    learner = {
        "feature_names": [f"column{number}" for number in range(features)],
        "gradient_booster": {"name": "gbtree", "model": forest},
        "learner_model_param": {"base_score": "0.5", "num_feature": str(features)},
        "objective": {"name": "reg:squarederror"},
    }
    return literal(json.dumps({"learner": learner, "version": [2, 0, 0]}))


def lightgbm_text(trees: int, features: int) -> str:
    head = f"""tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1
max_feature_idx={features - 1}\nobjective=regression
feature_names={" ".join(f"column{number}" for number in range(features))}
feature_infos={" ".join(["[0:1]"] * features)}"""
    stumps = (
        f"""Tree={number}\nnum_leaves=2\nnum_cat=0\nsplit_feature={number % features}
threshold=0.5\ndecision_type=2\nleft_child=-1\nright_child=-2\nleaf_value=-1 1"""
        for number in range(trees)
    )
    return literal("\n\n".join([head, *stumps, "end of trees"]))


def forest(shape: Callable[[int], tuple[int, int]]) -> Callable[[int], str]:
    return (
        lambda n: f"""SELECT json, model, model::text AS spelled,
            convert_to({lightgbm_text(*shape(n))}, 'UTF8') AS lightgbm
        FROM (VALUES ({xgboost_json(*shape(n))})) file (json), gpu_gbdt_from_xgboost(json) model"""
    )


def model_cases() -> list[Case]:
    uses = {
        "XGBoost import": "SELECT gpu_gbdt_from_xgboost(json) IS NULL FROM grown",
        "LightGBM import": "SELECT gpu_gbdt_import(lightgbm) IS NULL FROM grown",
        "XGBoost export": "SELECT length(gpu_gbdt_to_xgboost(model)) FROM grown",
        "importance": count("grown, gpu_gbdt_importance(model)"),
        "gbdt_model input": "SELECT spelled::gbdt_model IS NULL FROM grown",
    }
    shapes: dict[str, Callable[[int], tuple[int, int]]] = {
        "trees": lambda n: (n, 10),
        "features": lambda n: (n, n),
    }
    return [
        Case(f"{use}, {unit}", 5000, forest(shape), timed)
        for use, timed in uses.items()
        for unit, shape in shapes.items()
    ]


def text_case(name: str, size: int, text: str, model: str = "plain") -> Case:
    timed = count(f"grown, topic_models, gpu_lda_infer({model}, body)")
    return Case(name, size, f"SELECT {text} AS body", timed)


def picture_case(name: str, size: int, image: str) -> Case:
    timed = "SELECT length(gpu_hough_draw(image, '[]')) FROM grown"
    return Case(name, size, f"SELECT {image} AS image", timed)


WORDS = series("i / 20 AS id, 'w' || i AS word")
KEEP_ALL = """options => '{"min_df": 1}'"""
GREY = "('P5 1000 ' || {n} / 1000 || ' 255 ' || repeat('abcdefghij', {n} / 10))::bytea"
# A grey JPEG of one block, around a place for segments. Each Huffman table has one code.
JPEG_HEAD = r"'\xffd8'::bytea"
JPEG_TAIL = (
    rf"'\xffdb004300{'01' * 64}ffc0000b080008000801011100"
    + "".join(f"ffc40014{table}01{'00' * 16}" for table in ("00", "10"))
    + "ffda0008010100003f003fffd9'::bytea"
)
EXIF_SEGMENT = "ffe1001c4578696600004d4d002a000000080001010000030000000100"


def parser_cases() -> list[Case]:
    segments = f"decode(repeat('{EXIF_SEGMENT}01', {{n}}), 'hex')"
    return [
        *model_cases(),
        Case(
            "lda_model input, words",
            50_000,
            f"SELECT gpu_lda_train('words', 4, 1, {KEEP_ALL})::text AS spelled",
            "SELECT spelled::lda_model IS NULL FROM grown",
            set_up=f"CREATE TEMPORARY TABLE words AS {WORDS}",
        ),
        Case(
            "options, stop words",
            50_000,
            series("jsonb_build_object('stop_words', jsonb_agg('stop' || i)) AS options"),
            "SELECT gpu_lda_train('notes', 2, 1, options => options) IS NULL FROM grown",
        ),
        text_case("tokenizer, words", 200_000, "repeat('Café w1 naïve-ish, ', {n} / 4)"),
        text_case("tokenizer, one word's letters", 1_000_000, "repeat('é', {n})"),
        text_case(
            "tokenizer, one letter's accents", 500_000, "'a' || repeat(U&'\\0301\\0323', {n})"
        ),
        text_case("tokenizer, hyphens and blanks", 200_000, "repeat(E'a- \\n ', {n})"),
        text_case("markup, tags", 100_000, "repeat('<p class=\"a\">w1 &amp; <b>w2</b>', {n})"),
        text_case("markup, tags that never close", 100_000, "repeat('<a w1 <!-- <script> ', {n})"),
        text_case(
            "mail, quoted messages",
            10_000,
            "repeat(E'From: a@b.example\\nSubject: w1\\n\\nw2 http://b.example/c\\n> ', {n})",
        ),
        text_case("text search parser, words", 20_000, "repeat('w1 cats ', {n} / 2)", "stemmed"),
        picture_case("PNM, pixels", 1_000_000, GREY),
        picture_case(
            "PNM as text, pixels",
            500_000,
            "('P2 1000 ' || {n} / 1000 || ' 255 ' || repeat('17 ', {n}))::bytea",
        ),
        picture_case(
            "PNM, comments", 500_000, "('P5 ' || repeat(E'#\\n', {n}) || '1 1 255 x')::bytea"
        ),
        picture_case("PNG, pixels", 1_000_000, f"gpu_hough_draw({GREY}, '[]')"),
        Case(
            "cropping, pixels",
            1_000_000,
            f"SELECT {GREY} AS image, {{n}} / 1000 AS height",
            "SELECT length(gpu_image_crop(image, 1, 0, 999, height)) FROM grown",
        ),
        picture_case("JPEG, EXIF segments", 10_000, f"{JPEG_HEAD} || {segments} || {JPEG_TAIL}"),
        Case(
            "drawing, matches",
            20_000,
            series("jsonb_agg(jsonb_build_object('x', i % 99, 'y', i % 97)) AS matches"),
            f"SELECT length(gpu_hough_draw({TEMPLATE}, matches)) FROM grown",
        ),
    ]


def edges(source: str, target: str) -> str:
    return series(f"i AS id, {source} AS source, {target} AS target, 1 + {noise(0, '9')} AS cost")


PARTITIONS = """DO $$ BEGIN
    DROP TABLE IF EXISTS parted;
    CREATE TABLE parted (source int, target int) PARTITION BY LIST (source);
    FOR i IN 1..{n} LOOP
        EXECUTE format('CREATE TABLE part%s PARTITION OF parted
            FOR VALUES IN (%s)', i, i);
        INSERT INTO parted VALUES (i, i + 1);
    END LOOP; END $$"""


def graph_cases() -> list[Case]:
    sssp = count("gpu_sssp('grown', 1)")
    scattered = ("i / 4", noise(1, "{n} / 4"))
    return [
        Case("graphs, random edges", 200_000, edges(*scattered), sssp),
        Case("graphs, one chain", 20_000, edges("i", "i + 1"), sssp),
        Case(
            "graphs, a chain of zero costs",
            20_000,
            series("i AS source, i + 1 AS target, 0 AS cost"),
            sssp,
        ),
        Case(
            "graphs, a chain of negative costs",
            20_000,
            series("i AS source, i + 1 AS target, -1 AS cost"),
            count("""gpu_sssp('grown', 1, options => '{"negative": "allow"}')"""),
        ),
        Case(
            "graphs, a path's length",
            20_000,
            edges("i", "i + 1"),
            count("gpu_path('grown', 1, (SELECT max(target) FROM grown))"),
        ),
        Case(
            "graphs, partitions",
            100,
            "SELECT {n} AS parts",
            count("gpu_sssp('parted', 1)"),
            set_up=PARTITIONS,
        ),
        Case("graphs, one hub", 200_000, edges("1", "i"), sssp),
        Case(
            "graphs, text ids",
            100_000,
            edges(*(f"'v' || {end}" for end in scattered)),
            count("gpu_sssp_text('grown', 'v1')"),
        ),
        Case(
            "graphs, ids in arguments",
            50_000,
            edges("1", "i"),
            count("""(SELECT array_agg(source) s, array_agg(target) t,
                    jsonb_build_object('exclude_edges', jsonb_agg(-id)) o FROM grown) ids,
                gpu_pair_distances('grown', s, t, options => o)"""),
        ),
    ]


def tree_cases() -> list[Case]:
    def train(more: str = "") -> str:
        return f"SELECT gpu_gbdt_train('grown', 'y', rounds => 5{more}) IS NULL"

    def columns(n: int) -> str:
        return series(
            ", ".join(f"(i * {c} % 97)::int2 AS x{c}" for c in range(n)) + ", i AS y", "500"
        )

    numbers = series(f"i AS id, {noise(0, '999')} AS a, {noise(1, '99999')} AS b, i % 9 AS y")
    model = "gpu_gbdt_train('pairs', 'y', rounds => 20)"
    sparse = f"ARRAY[{noise(0, '{n} / 9')}, {{n}} + i % 7] AS indexes, ARRAY[1, 2] AS amounts"
    return [
        Case("trees, rows", 100_000, numbers, train()),
        Case(
            "trees, rows, exact",
            30_000,
            numbers,
            train(""", options => '{"tree_method": "exact"}'"""),
        ),
        Case(
            "trees, rounds",
            500,
            "SELECT {n} AS rounds",
            "SELECT gpu_gbdt_train('pairs', 'y', rounds => rounds) IS NULL FROM grown",
        ),
        Case("trees, classes", 50, series("i AS a, 'c' || i % {n} AS y", "2000"), train()),
        Case(
            "trees, an array's elements",
            2000,
            series("array_fill(i % 7, ARRAY[{n}]) AS a, i AS y", "40"),
            train(),
        ),
        Case("trees, columns", 150, columns, train()),
        Case("trees, categories", 50_000, series("'c' || i / 5 AS c, i % 9 AS y"), train()),
        Case(
            "trees, sparse rows and indexes",
            30_000,
            series(f"{sparse}, i % 9 AS y"),
            train(", index_column => 'indexes', value_column => 'amounts'"),
        ),
        Case(
            "trees, rows of one ranking group",
            5000,
            series(f"1 AS query, {noise(0, '999')} AS a, i % 4 AS y"),
            train(", group_column => 'query'"),
        ),
        Case(
            "trees, rows scored",
            100_000,
            numbers,
            count(f"gpu_gbdt_score({model}, 'grown')"),
        ),
        Case(
            "trees, rows evaluated", 100_000, numbers, count(f"gpu_gbdt_evaluate({model}, 'grown')")
        ),
        Case(
            "trees, rows explained",
            10_000,
            numbers,
            count(f"gpu_gbdt_explain_table({model}, 'grown')"),
        ),
        Case(
            "trees, rows of an update",
            30_000,
            numbers,
            count(f"gpu_gbdt_update({model}, 'grown', 5)"),
        ),
        Case(
            "trees, rows cross-validated",
            20_000,
            numbers,
            count("gpu_gbdt_cross_validate('grown', 'y', rounds => 5)"),
        ),
        Case(
            "trees, folds",
            10,
            "SELECT {n} AS folds",
            count("grown, gpu_gbdt_cross_validate('pairs', 'y', rounds => 5, folds => folds)"),
        ),
        Case(
            "trees, rows tuned on", 2000, numbers, count("gpu_gbdt_tune('grown', 'y', trials => 2)")
        ),
    ]


def topic_cases() -> list[Case]:
    documents = series(
        "i AS id, "
        + " || ' ' || ".join(f"'w' || {noise(k, '2000')}" for k in range(8))
        + " AS body"
    )
    train = f"SELECT gpu_lda_train('grown', 20, 5, {KEEP_ALL}) IS NULL"
    return [
        Case("topics, documents", 10_000, documents, train),
        Case(
            "topics, topics",
            500,
            "SELECT {n} AS topics",
            "SELECT gpu_lda_train('notes', topics, 20) IS NULL FROM grown",
        ),
        Case(
            "topics, documents evaluated",
            10_000,
            documents,
            count("topic_models, gpu_lda_evaluate(plain, 'grown')"),
        ),
        Case("topics, different words", 50_000, WORDS, train),
        Case(
            "topics, one document's words",
            100_000,
            series("string_agg('w' || i % 999, ' ') AS body"),
            train,
        ),
        Case(
            "topics, documents transformed",
            10_000,
            documents,
            count("topic_models, gpu_lda_transform(plain, 'grown')"),
        ),
        Case(
            "topics, documents of an update",
            10_000,
            documents,
            count("topic_models, gpu_lda_update(plain, 'grown', 5)"),
        ),
        Case(
            "topics, documents with phrases and stems",
            10_000,
            documents,
            count("""gpu_lda('grown', 20, 5, 5,
                options => '{"phrases": true, "config": "english"}')"""),
        ),
        *(
            Case(
                f"topics, {function} by {unit}",
                size,
                f"SELECT gpu_lda_train({arguments}) AS model",
                count(f"grown, {function}(model)"),
                set_up=f"CREATE TEMPORARY TABLE words AS {WORDS}",
            )
            for function in ("gpu_lda_keywords", "gpu_lda_draw")
            for unit, size, arguments in (
                ("words", 20_000, f"'words', 4, 1, {KEEP_ALL}"),
                ("topics", 20, "'notes', {n}, 1"),
            )
        ),
    ]


def discs(height: str) -> str:
    """A picture 640 wide, with three quarters of a disc in each square of 64."""
    shade = """CASE WHEN (x % 64 - 32) ^ 2 + (y - 32) ^ 2 < 600 AND (x % 64 < 32 OR y < 32)
        THEN '0' ELSE 'z' END"""
    return f"""(SELECT ('P5 640 ' || {height} || ' 255 '
        || repeat(string_agg({shade}, '' ORDER BY y, x), {height} / 64))::bytea
        FROM generate_series(0, 63) y, generate_series(0, 639) x)"""


TEMPLATE = """(SELECT ('P5 64 64 255 ' || string_agg(
    CASE WHEN (x - 32) ^ 2 + (y - 32) ^ 2 < 600 AND (x < 32 OR y < 32) THEN '0' ELSE 'z' END,
    '' ORDER BY y, x))::bytea FROM generate_series(0, 63) y, generate_series(0, 63) x)"""


def shape_cases() -> list[Case]:
    picture = f"SELECT {discs('{n} / 640')} AS image"
    album = series(f"i AS id, {discs('64')} AS image")
    # Rings of 100 points, in a square of them.
    side = "sqrt({n} / 100.0)::int"
    rings = series(f"""i / 100 % {side} * 50 + 20 * cosd(i * 3.6) AS x,
        i / 100 / {side} * 50 + 20 * sind(i * 3.6) AS y""")
    return [
        Case("shapes, pixels", 163_840, picture, count(f"grown, gpu_hough(image, {TEMPLATE})")),
        Case("lines, pixels", 163_840, picture, count("grown, gpu_hough_lines(image)")),
        Case("circles, pixels", 163_840, picture, count("grown, gpu_hough_circles(image)")),
        Case("shapes, images scanned", 4, album, count(f"gpu_hough_scan('grown', {TEMPLATE})")),
        Case("lines, images scanned", 4, album, count("gpu_hough_line_scan('grown')")),
        Case("circles, images scanned", 4, album, count("gpu_hough_circle_scan('grown')")),
        Case("shapes, points", 2000, rings, count("gpu_hough_points('grown', 'corner')")),
        Case("lines, points", 2000, rings, count("gpu_hough_point_lines('grown')")),
        Case("circles, points", 2000, rings, count("gpu_hough_point_circles('grown')")),
    ]


def grid_cases() -> list[Case]:
    side = "sqrt({n})::int"
    value = f"CASE WHEN i = 1 OR {noise(0, '500')} = 0 THEN i % 9 END::float8"
    square = series(
        f"(i - 1) % {side} AS x, (i - 1) / {side} AS y, {value} AS value", f"{side} * {side}"
    )

    def array(cell: str) -> str:
        return f"""SELECT array_agg(line ORDER BY y) AS plate
            FROM (SELECT y, array_agg(({cell})::float8 ORDER BY x) AS line FROM ({square}) cells
                GROUP BY y) lines"""

    def voids(name: str, is_void: str) -> Case:
        terrain = array(f"CASE WHEN NOT ({is_void}) THEN sin(x / 9.0) * y END")
        fill = "SELECT gpu_fill_voids(plate) IS NULL FROM grown"
        return Case(f"voids, {name}", 20_000, terrain, fill)

    def surface(name: str, size: int, points: str) -> Case:
        place = f"{noise(0, '99999')} / 1e5 * {side} AS x, {noise(1, '99999')} / 1e5 * {side} AS y"
        rows = series(f"{place}, i % 9 AS z", points)
        return Case(f"surfaces, {name}", size, rows, count("gpu_surface('grown', 1)"))

    plate = array("value")
    solve = count("gpu_poisson('grown')")
    ends = "CASE WHEN i IN (1, {n}) THEN i END AS value"
    return [
        Case("grids, cells", 100_000, square, solve),
        Case("grids, cells of one line", 100_000, series(f"i AS x, {ends}"), solve),
        Case(
            "grids, small grids",
            100_000,
            series("i / 10 AS g, i % 10 AS x, nullif(i % 2, 1) + i AS value"),
            count("gpu_poisson('grown', grid_column => 'g')"),
        ),
        Case(
            "grids, cells of varied conductivity",
            50_000,
            f"SELECT *, 1 + (hashint4(x * 9999 + y) & 255) AS k FROM ({square}) cells",
            count("gpu_poisson('grown', conductivity_column => 'k')"),
        ),
        Case(
            "grids, an array's cells",
            100_000,
            plate,
            "SELECT gpu_poisson_array(plate) IS NULL FROM grown",
        ),
        Case(
            "grids, a heat map's cells",
            100_000,
            plate,
            "SELECT length(gpu_poisson_draw(plate)) FROM grown",
        ),
        Case(
            "grids, cells' flows", 100_000, array("x * y"), count("grown, gpu_poisson_flux(plate)")
        ),
        voids("many small ones", "x % 8 > 4 AND y % 8 > 4"),
        voids("one large one", f"least(x, y, {side} - 1 - x, {side} - 1 - y) > 2"),
        surface("cells among a hundred points", 20_000, "100"),
        surface("cells and points", 20_000, "{n} / 4"),
    ]


def excesses() -> list[Case]:
    """Each is past a limit."""
    return [
        Case(
            "XGBoost JSON, nesting",
            10**7,
            "SELECT repeat('{\"a\":', {n}) AS json",
            "SELECT gpu_gbdt_from_xgboost(json) FROM grown",
        ),
        picture_case("a picture's side, by its header", 60_000, "'P5 {n} {n} 255 x'::bytea"),
        Case(
            "matches to draw",
            1_000_001,
            series("jsonb_agg(0) AS matches"),
            f"SELECT gpu_hough_draw({TEMPLATE}, matches) FROM grown",
        ),
        Case(
            "stop words",
            1_000_001,
            series("jsonb_build_object('stop_words', jsonb_agg(i)) AS options"),
            "SELECT gpu_lda_train('notes', 2, 1, options => options) FROM grown",
        ),
        Case(
            "a split word's bytes",
            10**7,
            "SELECT ARRAY[repeat('w', {n})] AS body",
            "SELECT gpu_lda_train('grown', 2)",
        ),
        Case(
            "a text id's bytes",
            10**7,
            "SELECT 'a' AS source, repeat('b', {n}) AS target",
            count("gpu_sssp_text('grown', 'a')"),
        ),
        Case(
            "ids in arguments",
            10**7 + 1,
            "SELECT 1 AS source, {n} AS target",
            count("grown, gpu_nearest('grown', array_fill(1::int8, ARRAY[target]))"),
        ),
        Case(
            "classes",
            200_000,
            series("i AS a, 'c' || i AS y"),
            "SELECT gpu_gbdt_train('grown', 'y')",
        ),
        Case(
            "elements in a row of features",
            10**6,
            "SELECT array_fill(1, ARRAY[{n}]) AS a, 1 AS y",
            "SELECT gpu_gbdt_train('grown', 'y')",
        ),
        Case(
            "a template's points",
            100_001,
            series("i AS x, i % 99 AS y"),
            count("gpu_hough_points('corner', 'grown')"),
        ),
        Case(
            "a lattice's side",
            10**6,
            "SELECT x, x AS y, 1 AS value FROM unnest(ARRAY[0, 1, {n}]) x",
            count("""gpu_poisson('grown', options => '{"absent": "solve"}')"""),
        ),
    ]


NOTES = series("'w' || i % 99 || ' cats' AS body", "400")
FIXTURES = [
    from_query("notes", NOTES),
    from_query("pairs", series("i % 999 AS a, i AS b, i % 9 AS y", "2000")),
    from_query("corner", series("greatest(i - 12, 0) AS x, greatest(12 - i, 0) AS y", "30")),
    from_query(
        "topic_models",
        """SELECT gpu_lda_train('own_notes', 4, 5) AS plain,
            gpu_lda_train('own_notes', 4, 5, options => '{"config": "english"}') AS stemmed""",
        set_up=f"CREATE TEMPORARY TABLE own_notes AS {NOTES}",
    ),
]
