"""Small seeded tables, and a call of every SQL function that runs a job.

    create_tables(session)
    expected = answers(session)
    assert answer(other_session, CALLS["gpu_sssp"]) == expected["gpu_sssp"]

No name is qualified, so `search_path` decides where the tables are made and found. An answer is
the same on every device, and for a table or a view of it.
"""

import json
import math
import re
from typing import NamedTuple


class Call(NamedTuple):
    family: str
    tables: tuple[str, ...]  # those that the job reads; it may take values from `samples` too
    query: str


def picture(width, height, places):
    """A PGM with a dark L about each place and a disc in the far corner, as a literal."""
    pixels = bytearray([220]) * (width * height)
    for x, y in places:
        for row in range(y - 14, y + 14):
            length = 8 if row < y + 6 else 22
            pixels[row * width + x - 11 : row * width + x - 11 + length] = [40] * length
    for y in range(height) if width > 100 else ():
        for x in range(width):
            if math.hypot(x - width + 25, y - height + 25) < 16:
                pixels[y * width + x] = 40
    return f"'\\x{(f'P5 {width} {height} 255 '.encode() + pixels).hex()}'::bytea"


def table_queries(scale=1):
    """What each table holds. All but `bracket` grow in step with `scale`."""
    photos = ", ".join(f"({n}, {picture(128, 96, [(25 + 9 * n, 22 + 5 * n)])})" for n in range(3))
    crossings = 400 * scale
    return {
        "streets": f"""SELECT 2 * n + down AS id, n AS source,
                (n + 1 + 19 * down) % {crossings} AS target,
                (1 + (hashint4(2 * n + down) & 15))::float8 AS cost
            FROM generate_series(0, {crossings - 1}) n, generate_series(0, 1) down ORDER BY 1""",
        "lanes": f"""SELECT 2 * n + down AS id, n AS source,
                (n + 1 + 4 * down) % {crossings // 8} AS target,
                1 + (hashint4(n + down) & 7) AS cost,
                format('[(%s,0),(%s,9)]', n, n + down)::path AS geom
            FROM generate_series(0, {crossings // 8 - 1}) n, generate_series(0, 1) down""",
        "turns": f"""SELECT ARRAY[2 * n, 2 * n + 2] || CASE n % 2 WHEN 0 THEN ARRAY[2 * n + 5] END
                AS path, nullif(n % 3, 0) AS cost
            FROM generate_series(0, {crossings // 8 - 3}, 5) n""",
        "flights": f"""SELECT 'f' || n AS id, 'p' || n / 3 AS source,
                'p' || (n * 7 + 1) % {50 * scale} AS target, 1 + (hashint4(n) & 7) AS cost
            FROM generate_series(0, {150 * scale - 1}) n""",
        "houses": f"""SELECT n AS id, area, 'town ' || n % 5 AS town, nullif(n % 4, 0) AS rooms,
                area * 3 + n % 5 * 40 + (hashint4(-n) & 15) AS price
            FROM generate_series(1, {600 * scale}) n,
                LATERAL (SELECT hashint4(n) & 127 AS area) sizes""",
        "posts": f"""SELECT id, string_agg('w' || id % 4 || 'x'
                || (hashint4(id * 100 + n) & 63) / (1 + n % 5), ' ' ORDER BY n) AS body
            FROM generate_series(1, {80 * scale}) id, generate_series(1, 25) n
            GROUP BY id ORDER BY id""",
        "photos": f"""SELECT 3 * copy + n AS id, image FROM (VALUES {photos}) photo (n, image),
            generate_series(0, {scale - 1}) copy ORDER BY 1""",
        "bracket": """SELECT greatest(n, 0)::float8 AS x, greatest(-n, 0)::float8 AS y
            FROM generate_series(-40, 25) n""",
        "dots": f"""SELECT x + 300 * copy AS x, y FROM generate_series(0, {scale - 1}) copy, (
                SELECT 20 + greatest(n, 0)::float8, 30 + greatest(-n, 0)::float8
                FROM generate_series(-40, 25) n
                UNION ALL SELECT 120 + 25 * cosd(n * 2), 50 + 25 * sind(n * 2)
                FROM generate_series(1, 180) n) figures (x, y)""",
        "cells": f"""SELECT x, y, CASE WHEN (x + 3 * y) % 11 = 0
                THEN (hashint4(x * 999 + y) & 63)::float8 END AS value
            FROM generate_series(0, {12 * scale - 1}) y, generate_series(0, 59) x ORDER BY y, x""",
    }


SAMPLES = f"""SELECT {picture(128, 96, [(40, 35)])} AS image,
    {picture(40, 40, [(20, 20)])} AS template,
    gpu_gbdt_train('houses', 'price', rounds => 4) AS trees,
    gpu_lda_train('posts', 4, 10) AS topics"""

IMAGE, TEMPLATE, TREES, TOPICS = (
    f"(SELECT {column} FROM samples)" for column in ("image", "template", "trees", "topics")
)
HASTY = {"max_depth": 1, "eta": 1, "early_stopping_rounds": 1, "max_bin": 4}
HASTILY = f"options => '{json.dumps(HASTY)}'"
UPRIGHT = "min_angle => -10, max_angle => 10"
STREETS = "'SELECT id, source, target, cost FROM streets'"
TURNS = "'SELECT ARRAY[id, id + 2] AS path, 9 AS cost FROM generate_series(0, 54, 6) id'"
STOPS = "'SELECT id AS pid, id AS edge_id, 0.25 AS fraction FROM generate_series(1, 99, 8) id'"
PLACES = "ARRAY[point(1, 2), point(37, 5), point(7, 0)]"
NEAR_STREETS = "'SELECT id, source, target, cost FROM streets WHERE source < 60'"

# A vertex is written <7> and a list of them [7,8], to suit both kinds of id.
GRAPH_ARGUMENTS = {
    "gpu_sssp": "<0>",
    "gpu_bfs": "<0>",
    "gpu_path": "<0>, <37>, false",
    "gpu_paths": "<0>, <37>, 3, false",
    "gpu_distances": "[0,7,21], [3,37]",
    "gpu_pair_distances": "[0,7,21], [3,37,0]",
    "gpu_within": "[0,21], 20",
    "gpu_nearest": "[0,21]",
}


def graph_calls():
    for name, arguments in GRAPH_ARGUMENTS.items():
        numbers = re.sub(r"<(\d+)>", r"\1", arguments).replace("[", "ARRAY[")
        words = re.sub(r"<(\d+)>|(\d+)(?=[,\d]*\])", r"'p\1\2'", arguments).replace("[", "ARRAY[")
        yield name, "streets", f"'streets', {numbers}"
        yield f"{name}_text", "flights", f"'flights', {words}"
    yield "gpu_components", "streets", "'streets'"
    yield "gpu_components_text", "flights", "'flights'"
    for suffix, table in (("", "streets"), ("_text", "flights")):
        yield f"gpu_communities{suffix}", table, f"""'{table}', options => '{{"iterations": 1}}'"""
        yield f"gpu_triangles{suffix}", table, f"'{table}'"
    yield "gpu_connectedcomponents", "streets", STREETS
    yield "gpu_strongcomponents", "streets", STREETS
    yield "gpu_pagerank", "streets", "'streets'"
    yield "gpu_pagerank_text", "flights", "'flights', seeds => '{p1, p2}'"
    yield "gpu_spanning_forest", "streets", "'streets'"
    yield "gpu_spanning_forest_text", "flights", "'flights'"
    for name in ("gpu_betweenness", "gpu_edge_betweenness"):
        yield name, "streets", "'streets', samples => 20"
        yield f"{name}_text", "flights", "'flights', false, 5"
    yield "gpu_snap", "lanes", f"'lanes', {PLACES}"
    yield "gpu_route", "lanes turns", f"'lanes', {PLACES}, 'turns'"
    yield "gpu_route_matrix", "lanes turns", f"'lanes', {PLACES}, {PLACES}, 'turns'"
    yield "gpu_catchment", "lanes turns", f"'lanes', {PLACES}, 20, 'turns'"
    yield "gpu_trsp", "streets", f"{STREETS}, {TURNS}, 0, ARRAY[7, 37]"
    yield "gpu_trsp_withpoints", "streets", f"{STREETS}, {TURNS}, {STOPS}, -1, ARRAY[-9, 37]"
    yield "gpu_withpoints", "streets", f"{STREETS}, {STOPS}, -1, ARRAY[-9, 37], details => true"
    yield "gpu_withpointscost", "streets", f"{STREETS}, {STOPS}, ARRAY[-1, 0], ARRAY[-9, 37]"
    yield "gpu_withpointscostmatrix", "streets", f"{STREETS}, {STOPS}, ARRAY[-1, -9, 37]"
    yield "gpu_withpointsdd", "streets", f"{STREETS}, {STOPS}, ARRAY[-1, 37], 20"
    yield "gpu_apsp", "streets", """'streets', options => '{"max_cost": 5}'"""
    yield "gpu_apsp_text", "flights", """'flights', options => '{"max_cost": 2}'"""
    yield "gpu_dijkstra", "streets", f"{STREETS}, 0, 37"
    yield "gpu_dijkstracost", "streets", f"{STREETS}, ARRAY[0, 7], ARRAY[3, 37]"
    yield "gpu_dijkstracostmatrix", "streets", f"{STREETS}, ARRAY[0, 7, 21]"
    yield "gpu_drivingdistance", "streets", f"{STREETS}, 0, 30"
    yield "gpu_ksp", "streets", f"{STREETS}, 0, 37, 3"
    yield "gpu_dijkstravia", "streets", f"{STREETS}, ARRAY[0, 37, 7], u_turn_on_edge => false"
    yield "gpu_dijkstranear", "streets", f"{STREETS}, 0, ARRAY[3, 37]"
    yield "gpu_dijkstranearcost", "streets", f"{STREETS}, ARRAY[0, 7], ARRAY[3, 37]"
    yield "gpu_johnson", "streets", NEAR_STREETS
    yield "gpu_floydwarshall", "streets", NEAR_STREETS


ARGUMENTS = {
    "graphs": list(graph_calls()),
    "trees": [
        ("gpu_gbdt_train", "houses", "'houses', 'price', rounds => 3, validation => 'houses'"),
        ("gpu_gbdt_cross_validate", "houses", "'houses', 'price', rounds => 2, folds => 2"),
        ("gpu_gbdt_tune", "houses", f"'houses', 'price', trials => 1, {HASTILY}"),
        ("gpu_gbdt_update", "houses", f"{TREES}, 'houses', 2"),
        ("gpu_gbdt_score", "houses", f"{TREES}, 'houses'"),
        ("gpu_gbdt_evaluate", "houses", f"{TREES}, 'houses'"),
        ("gpu_gbdt_explain_table", "houses", f"{TREES}, 'houses', 2"),
    ],
    "topics": [
        ("gpu_lda", "posts", "'posts', 3, 5, 4"),
        ("gpu_lda_train", "posts", "'posts', 4, 6"),
        ("gpu_lda_update", "posts", f"{TOPICS}, 'posts', 2"),
        ("gpu_lda_transform", "posts", f"{TOPICS}, 'posts'"),
        ("gpu_lda_evaluate", "posts", f"{TOPICS}, 'posts'"),
    ],
    "shapes": [
        ("gpu_hough", "", f"{IMAGE}, {TEMPLATE}, {UPRIGHT}"),
        ("gpu_hough_lines", "", f"{IMAGE}, 0.1"),
        ("gpu_hough_circles", "", IMAGE),
        ("gpu_hough_scan", "photos", f"'photos', {TEMPLATE}, {UPRIGHT}"),
        ("gpu_hough_line_scan", "photos", "'photos', 0.1"),
        ("gpu_hough_circle_scan", "photos", "'photos'"),
        ("gpu_hough_points", "dots bracket", f"'dots', 'bracket', {UPRIGHT}"),
        ("gpu_hough_point_lines", "dots", "'dots'"),
        ("gpu_hough_point_circles", "dots", "'dots'"),
        ("gpu_hough_draw", "", f"""{IMAGE}, '{{"x": 40, "y": 35}}', {TEMPLATE}"""),
        ("gpu_image_crop", "", f"{IMAGE}, 5, 6, 20, 10"),
    ],
}

CALLS = {
    name: Call(family, tuple(tables.split()), f"SELECT * FROM {name}({arguments})")
    for family, calls in ARGUMENTS.items()
    for name, tables, arguments in calls
}

# The devices agree on a grid only within the tolerance, so its values are rounded.
PRECISE = """options => '{"tolerance": 1e-12}'"""
PLATE = "'{{50,4,8,50},{100,NULL,NULL,100},{7,NULL,NULL,1}}'"
ISLAND = "'{{5,4,8,NULL,NULL},{3,NULL,6,NULL,NULL},{7,2,1,NULL,NULL}}'"
CALLS |= {
    "gpu_poisson": Call(
        "grids",
        ("cells",),
        f"SELECT x, y, round(value::numeric, 3), solved FROM gpu_poisson('cells', {PRECISE})",
    ),
    "gpu_surface": Call(
        "grids",
        ("cells",),
        f"SELECT x, y, round(value::numeric, 3) FROM gpu_surface('cells', 2.5, {PRECISE})",
    ),
    "gpu_poisson_array": Call(
        "grids", (), f"SELECT gpu_poisson_array({PLATE}, {PRECISE})::numeric(9, 3)[]"
    ),
    "gpu_fill_voids": Call(
        "grids", (), f"SELECT gpu_fill_voids({ISLAND}, 1, {PRECISE})::numeric(9, 3)[]"
    ),
    "gpu_poisson_flux": Call("grids", (), f"SELECT * FROM gpu_poisson_flux({PLATE})"),
    "gpu_poisson_draw": Call("grids", (), f"SELECT gpu_poisson_draw({PLATE})"),
}

# These run no job, but do enough work in the backend that a cancel or a leak could show.
IN_BACKEND = {
    name: Call("backend", (), f"SELECT * FROM {name}({argument})")
    for name, argument in (
        ("gpu_gbdt_import", f"convert_to(gpu_gbdt_to_xgboost({TREES}), 'UTF8')"),
        ("gpu_lda_keywords", TOPICS),
        ("gpu_lda_draw", TOPICS),
    )
}


def create_tables(session, scale=1):
    for name, query in table_queries(scale).items():
        session.run(f"CREATE TABLE {name} AS {query}")
    session.run(f"CREATE TABLE samples AS {SAMPLES}")


def digest(call):
    """A statement that gives the number of the call's rows and a hash of them, in any order."""
    return f"""SELECT count(*) || ' rows ' || md5(string_agg(line, '' ORDER BY line COLLATE "C"))
        FROM (SELECT result::text AS line FROM ({call.query}) result) lines"""


def answer(session, call):
    """Fails if the call gives no rows, which would be a poor thing to compare."""
    return session.value(digest(call))


def answers(session, calls=CALLS):
    return {name: answer(session, call) for name, call in calls.items()}
