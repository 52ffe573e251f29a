"""The inputs of the growth workloads for routes and for the analysis of graphs."""

from .growth_cases import Case, count, edges, noise, series

SIDE = "sqrt({n} / 2)::int"
# A square lattice of two-way streets. Vertex v stands at (v % side, v / side).
STREETS = f"""SELECT 2 * v + up AS id, v AS source, v + 1 + up * (side - 1) AS target,
        cost, cost AS reverse_cost,
        format('[(%s,%s),(%s,%s)]', x, y, x + 1 - up, y + up)::path AS geom
    FROM (SELECT {SIDE} AS side) town, generate_series(0, side - 1) y,
        generate_series(0, side - 1) x, generate_series(0, 1) up,
        LATERAL (SELECT y * side + x AS v) place,
        LATERAL (SELECT 1 + (hashint4(2 * v + up) & 7) AS cost) price
    WHERE greatest(x + 1 - up, y + up) < side"""
FAR = "(SELECT max(target) FROM grown)::bigint"
CORNERS = "ARRAY[point(0.5, 0), (SELECT point(sqrt(count(*) / 2), sqrt(count(*) / 2)) FROM grown)]"
# A place, a banned turn or a point of pgRouting's for every sixteenth street.
PLACES = """ARRAY(SELECT point(source % side + 0.3, source / side + 0.1)
    FROM grown, (SELECT sqrt(count(*) / 2)::int AS side FROM grown) town WHERE id % 16 = 0)"""
TURNS = "SELECT ARRAY[id, id + 2] AS path, 100 AS cost FROM grown WHERE id % 16 = 0"
POINTS = "'SELECT id + 1 AS pid, id AS edge_id, 0.25 AS fraction FROM grown WHERE id % 16 = 0'"
EDGES = "'SELECT id, source, target, cost, reverse_cost FROM grown'"
BANS = f"""DROP TABLE IF EXISTS bans; CREATE TABLE bans AS
    SELECT ARRAY[id, id + 2] AS path FROM ({STREETS}) streets
    WHERE id % 16 = 0 AND source % {SIDE} < {SIDE} - 2"""
ENDS = f"ARRAY[0, {FAR}]"

ON_STREETS = {
    "gpu_bfs": "'grown', 0",
    "gpu_distances": f"'grown', {ENDS}, {ENDS}",
    "gpu_within": f"'grown', {ENDS}, 1e9",
    "gpu_nearest": "'grown', ARRAY(SELECT source FROM grown WHERE id % 16 = 0)",
    "gpu_paths": f"'grown', 0, {FAR}, 3",
    "gpu_snap": f"'grown', {PLACES}",
    "gpu_route": f"'grown', {CORNERS}, 'bans'",
    "gpu_route_matrix": f"'grown', {CORNERS}, {PLACES}, 'bans'",
    "gpu_catchment": f"'grown', {CORNERS}, 1e9, 'bans'",
    "gpu_dijkstra": f"{EDGES}, 0, {FAR}",
    "gpu_dijkstracost": f"{EDGES}, {ENDS}, {ENDS}",
    "gpu_dijkstracostmatrix": f"{EDGES}, {ENDS}",
    "gpu_drivingdistance": f"{EDGES}, 0, 1e9",
    "gpu_dijkstravia": f"{EDGES}, {ENDS} || 1::bigint, u_turn_on_edge => false",
    "gpu_dijkstranear": f"{EDGES}, 0, ARRAY(SELECT target FROM grown WHERE id % 16 = 0)",
    "gpu_dijkstranearcost": f"{EDGES}, ARRAY(SELECT source FROM grown WHERE id % 16 = 0), {FAR}",
    "gpu_ksp": f"{EDGES}, 0, {FAR}, 3",
    "gpu_trsp": f"{EDGES}, '{TURNS}', 0, {FAR}",
    "gpu_trsp_withpoints": f"{EDGES}, '{TURNS}', {POINTS}, -1, {FAR}",
    "gpu_withpoints": f"{EDGES}, {POINTS}, -1, {FAR}, details => true",
    "gpu_withpointscost": f"{EDGES}, {POINTS}, -1, {FAR}",
    "gpu_withpointscostmatrix": f"{EDGES}, {POINTS}, {ENDS} || -1::bigint",
    "gpu_withpointsdd": f"{EDGES}, {POINTS}, -1, 1e9, details => true",
}


def route_cases() -> list[Case]:
    def in_a_small_town(name: str, size: int, rows: str, call: str) -> Case:
        town = f"CREATE TABLE IF NOT EXISTS town AS {STREETS.replace('{n}', '2000')}"
        return Case(name, size, rows, count(f"grown, {call}"), set_up=town)

    stops = series(f"array_agg(point({noise(0, '300')} / 10.0, {noise(1, '300')} / 10.0)) AS stops")
    pieces = edges("i", "i / 4 * 4 + (i + 1) % 4")
    return [
        *(
            Case(f"{name}, streets", 10_000, STREETS, count(f"{name}({arguments})"), set_up=BANS)
            for name, arguments in ON_STREETS.items()
        ),
        in_a_small_town("gpu_route, stops", 200, stops, "gpu_route('town', stops)"),
        in_a_small_town(
            "gpu_paths, alternatives", 50, "SELECT {n} AS k", "gpu_paths('town', 0, 500, k)"
        ),
        Case(
            "gpu_snap, one line's points",
            20_000,
            series("""1 AS id, 1 AS source, 2 AS target, 1 AS cost,
                popen(string_agg(point(i, i % 7)::text, ',' ORDER BY i)::path) AS geom"""),
            count("gpu_snap('grown', ARRAY(SELECT point(i, 3) FROM generate_series(1, 999) i))"),
        ),
        Case("gpu_apsp, small pieces", 10_000, pieces, count("gpu_apsp('grown')")),
        *(
            Case(
                f"{name}, small pieces",
                10_000,
                pieces,
                count(f"{name}('SELECT source, target, cost FROM grown')"),
            )
            for name in ("gpu_johnson", "gpu_floydwarshall")
        ),
    ]


def analysis_cases() -> list[Case]:
    query = "'SELECT id, source, target, cost FROM grown'"
    scattered = edges("i / 4", noise(1, "{n} / 4"))
    calls = {
        "components": "gpu_components('grown')",
        "strong components": "gpu_components('grown', true)",
        "PageRank": "gpu_pagerank('grown')",
        "a spanning forest": "gpu_spanning_forest('grown')",
        "triangles": "gpu_triangles('grown')",
        "communities": "gpu_communities('grown')",
        "betweenness": "gpu_betweenness('grown', samples => 8)",
        "edge betweenness": "gpu_edge_betweenness('grown', false, 8)",
    }
    shapes = {
        "random edges": scattered,
        "one chain": edges("i", "i + 1"),
        "one hub": edges("1", "i"),
        # Each ring leads to the next, so that peeling vertices off the ends gets nowhere.
        "a chain of rings": edges("i / 3 * 2 + least(i % 3, 1)", "i / 3 * 2 + (4 - i % 3) % 3"),
    }
    return [
        *(
            Case(f"{name}, {shape}", 10_000, rows, count(call))
            for name, call in calls.items()
            for shape, rows in shapes.items()
        ),
        *(
            Case(f"{name}, random edges", 10_000, scattered, count(f"{name}({query})"))
            for name in ("gpu_connectedcomponents", "gpu_strongcomponents")
        ),
    ]
