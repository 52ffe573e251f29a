"""Inputs whose rows shift for every reason but a plain write: definitions, settings, other tables.

Each row is an arc from 0 to a vertex of its own, so any row that is stale shows as a distance.
The cases can all exist at once. Their names are unqualified, and belong in the schema `stage`.
"""

from typing import NamedTuple

from harness import literal

ROWS = 800
# With this and the lowest fillfactor a page takes two rows, so a table has seven parts.
PADDING = "pad char(270) DEFAULT ''"
ROOMY = "WITH (fillfactor = 10)"

EMPTY_STAGE = """SET client_min_messages = warning;
    DROP SCHEMA IF EXISTS stage, east, west, north, south CASCADE;
    RESET client_min_messages; CREATE SCHEMA stage; GRANT ALL ON SCHEMA stage TO PUBLIC;
    ALTER DEFAULT PRIVILEGES IN SCHEMA stage GRANT ALL ON TABLES TO PUBLIC"""
SETTINGS = {
    "search_path": "stage, public",
    "max_prepared_transactions": 4,
    "autovacuum": "off",
}
WITH_WORKERS = """SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off"""
ROLES = "CREATE ROLE tenant; CREATE ROLE ann; CREATE ROLE bob; CREATE ROLE eve; CREATE ROLE crew"

TABLES = f"""CREATE TYPE surface AS ENUM ('paved', 'rough');
    CREATE TABLE arcs (source int, target int, cost int, zone int DEFAULT 0, kind surface,
        owner text, seen timestamptz DEFAULT '2020-01-02 03:00+00', said text DEFAULT 'now',
        {PADDING}) {ROOMY};
    INSERT INTO arcs SELECT 0, n, 1 + n % 7, n % 4, (enum_range(NULL::surface))[1 + n % 2],
        (ARRAY['ann', 'bob', 'é'])[1 + n % 3] FROM generate_series(1, {ROWS}) n;
    CREATE TABLE zones AS SELECT zone, 1 + zone AS toll FROM generate_series(0, 3) zone;
    ALTER TABLE arcs ENABLE ROW LEVEL SECURITY"""


def comparison(edges, arcs_where="true"):
    """A statement that gives digests of irregpu's distances and of plain SQL's, in one snapshot."""
    if edges.startswith("SELECT"):
        call = f"gpu_drivingDistance({literal(edges)}, 0, 1e18)"
        ours, edges = f"SELECT node, agg_cost FROM {call}", f"({edges}) edges"
    else:
        ours = f"SELECT vertex, distance FROM gpu_sssp('{edges}', 0)"
    plain = f"SELECT target, min(cost) FROM {edges} WHERE {arcs_where} GROUP BY target"
    digest = """SELECT count(*) || ':' || sum(hashfloat8extended(d::float8, v::int8))
        FROM ({}) tree (v, d) WHERE v > 0 AND d IS NOT NULL"""
    return f"SELECT ({digest.format(ours)}), ({digest.format(plain)})"


class Case(NamedTuple):
    """Each of `changes` in turn, round and round, changes the rows. So does each of `settings`."""

    edges: str
    set_up: str = ""
    changes: tuple[str, ...] = ()  # made by any session, for all
    settings: tuple[str, ...] = ()  # made by the session that reads
    is_rerun: bool | None = False  # whether each call has to run it; None if it need not but may
    is_text: bool = False  # it is passed as a query, where otherwise a view would be made of it
    arcs_where: str = "true"  # which of its rows run from 0

    def source(self, name):
        return self.edges if self.is_text or not self.edges.startswith("SELECT") else name

    def create(self, session, name):
        session.run(self.set_up)
        if self.source(name) == name:
            session.run(f"CREATE OR REPLACE VIEW {name} AS {self.edges}")
        for change in self.changes:
            session.run(change)


def costing(cost, tables="arcs"):
    return f"SELECT target AS id, source, target, {cost} AS cost FROM {tables}"


def where(condition):
    return costing("cost", f"arcs WHERE {condition}")


def each(template, values=(2, 3)):
    return tuple(template.format(value) for value in values)


def function(signature, body, marks="IMMUTABLE PARALLEL SAFE"):
    """In PL/pgSQL, which the planner cannot see into."""
    return f"""CREATE OR REPLACE FUNCTION {signature} RETURNS int LANGUAGE plpgsql {marks}
        AS $body$ BEGIN RETURN {body}; END $body$;"""


def replaced(cost, definition, set_up=""):
    return Case(costing(cost), definition.format(1) + ";" + set_up, each(definition))


def swap(rename, first, second):
    steps = (first, "swapping"), (second, first), ("swapping", second)
    return ("; ".join(rename.format(*step) for step in steps),)


def under_policy(role, condition, *settings, set_up="", changes=()):
    policy = f"CREATE POLICY {role}_rows ON arcs TO {role} USING ({condition})"
    return Case("arcs", f"{set_up}; {policy}", changes, each(f"SET ROLE {role}; {{}}", settings))


# A session may keep the plan of a function's body when something that it names has changed.
REPLAN = ("DISCARD PLANS",)
FEW_ARCS = "arcs WHERE target % 40 = 1"
NEW_TOLL = ("UPDATE zones SET toll = toll % 50 + 1 WHERE zone = 1",)
OTHER_ZONE = each("UPDATE zones SET toll = CASE zone WHEN {} THEN 0 ELSE 1 + zone END")
TOLL = "(SELECT toll FROM zones WHERE zone = {})"
NEW_PEAK = each("UPDATE arcs SET cost = {}00 WHERE target = 5")
SQL_FUNCTION = "CREATE OR REPLACE FUNCTION {}(x int) RETURNS int LANGUAGE sql IMMUTABLE "
AGGREGATE = "CREATE OR REPLACE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, INITCOND = '{}')"

FUNCTIONS = {
    "sql_function": replaced(
        "inlined(cost)", SQL_FUNCTION.format("inlined") + "AS 'SELECT x * {}'"
    ),
    "standard_function": replaced(
        "parsed(cost)", SQL_FUNCTION.format("parsed") + "RETURN (SELECT x * {})"
    ),
    "plpgsql_function": replaced("opaque(cost)", function("opaque(x int)", "x * {}")),
    "nested_function": replaced(
        "outermost(cost)",
        function("innermost(x int)", "x * {}"),
        function("outermost(x int)", "innermost(x) + 1"),
    ),
    "folded_function": replaced("cost * folded()", function("folded()", "{}")),
    "default_argument": replaced(
        "defaulted(cost)", function("defaulted(x int, y int = {})", "x * y")
    ),
    "strictness": Case(
        costing("coalesce(lenient(nullif(zone, 1)), 9)"),
        function("lenient(x int)", "1"),
        each("ALTER FUNCTION lenient {}", ("STRICT", "CALLED ON NULL INPUT")),
    ),
    "swapped_functions": Case(
        costing("by_name(cost)"),
        function("twice(x int)", "2 * x")
        + function("thrice(x int)", "3 * x")
        + function("by_name(x int)", "twice(x)"),
        swap("ALTER FUNCTION {} RENAME TO {}", "twice", "thrice"),
    ),
    "nested_operator": Case(
        costing("operating(cost)"),
        function("operating(x int)", "x ### 5"),
        each(
            """DROP OPERATOR IF EXISTS ### (int, int);
            CREATE OPERATOR ### (FUNCTION = {}, LEFTARG = int, RIGHTARG = int)""",
            ("int4pl", "int4mul"),
        ),
    ),
    "whole_row": Case(
        costing("first_of(pairs)", "pairs"),
        """CREATE TABLE pairs AS SELECT source, target, 2 AS p, 3 AS q FROM arcs;"""
        + function("first_of(x pairs)", "x.p"),
        swap("ALTER TABLE pairs RENAME {} TO {}", "p", "q"),
        REPLAN,
    ),
    "whole_row_collation": Case(
        costing("capital(spelt)", "spelt"),
        "CREATE TABLE spelt AS SELECT source, target, 'é' AS word FROM arcs LIMIT 9;"
        + function("capital(x spelt)", "ascii(upper(x.word))"),
        each('ALTER TABLE spelt ALTER word TYPE text COLLATE "{}"', ("C", "default")),
        REPLAN,
        is_text=True,
    ),
    "search_path": Case(
        costing("searching(cost)"),
        "CREATE SCHEMA east; CREATE SCHEMA west;"
        + function("east.found(x int)", "2 * x")
        + function("west.found(x int)", "3 * x")
        + function("searching(x int)", "found(x)"),
        settings=each("SET search_path = stage, public, {}", ("east", "west")),
    ),
}

DEFINITIONS = {
    "replaced_view": Case(
        "SELECT * FROM inner_view",
        f"CREATE VIEW inner_view AS {costing('cost')}",
        each(f"CREATE OR REPLACE VIEW inner_view AS {where('zone <> {}')}"),
    ),
    "refreshed_view": Case(
        "SELECT * FROM stored WHERE cost > 0",
        f"""CREATE MATERIALIZED VIEW stored AS
        {costing("toll + 1", "arcs JOIN zones USING (zone)")};
        CREATE UNIQUE INDEX ON stored (id)""",
        each(f"{NEW_TOLL[0]}; REFRESH MATERIALIZED VIEW {{}} stored", ("", "CONCURRENTLY")),
    ),
    "enum_label": Case(
        where("kind::text = 'paved'"),
        changes=swap("ALTER TYPE surface RENAME VALUE '{}' TO '{}'", "paved", "rough"),
    ),
    "enum_literal": Case(
        costing("cost", "lanes WHERE lane = 'bus'"),
        """CREATE TYPE lane AS ENUM ('bus', 'car'); CREATE TABLE lanes AS
        SELECT source, target, cost, (enum_range(NULL::lane))[1 + zone % 2] AS lane FROM arcs""",
        swap("ALTER TYPE lane RENAME VALUE '{}' TO '{}'", "bus", "car"),
        is_text=True,
    ),
    "column_collation": Case(
        costing("cost", "named WHERE upper(owner) <> 'É'"),
        "CREATE TABLE named AS SELECT source, target, cost, owner FROM arcs",
        each('ALTER TABLE named ALTER owner TYPE text COLLATE "{}"', ("C", "default")),
        is_text=True,
    ),
    "replaced_collation": Case(
        where("upper(owner COLLATE spelling) <> 'É'"),
        changes=each(
            "DROP COLLATION IF EXISTS spelling; CREATE COLLATION spelling (LOCALE = '{}')",
            ("C", "C.UTF-8"),
        ),
        is_text=True,
    ),
}

POLICIES = {
    "replaced_policy": under_policy(
        "eve", "true", "", changes=each("ALTER POLICY eve_rows ON arcs USING (zone <> {})")
    ),
    "policy_setting": under_policy(
        "tenant", "zone = current_setting('app.zone')::int", *each("SET app.zone = {}")
    ),
    "policy_role": Case(
        "arcs",
        "CREATE POLICY own_rows ON arcs TO ann, bob USING (owner = current_user)",
        settings=each("SET ROLE {}", ("ann", "bob")),
    ),
    "policy_table": under_policy(
        "crew", "zone IN (SELECT zone FROM zones WHERE toll > 0)", "", changes=OTHER_ZONE
    ),
    "policy_membership": Case(
        "shifts",
        """CREATE TABLE shifts AS SELECT source, target, cost FROM arcs;
        CREATE POLICY early ON shifts USING (target < 99);
        CREATE POLICY late ON shifts TO pg_monitor USING (true);
        ALTER TABLE shifts ENABLE ROW LEVEL SECURITY""",
        ("GRANT pg_monitor TO eve", "REVOKE pg_monitor FROM eve"),
        ("SET ROLE eve",),
    ),
}

SESSIONS = {
    "time_zone": Case(
        costing("extract(hour FROM seen)"), settings=each("SET TimeZone = 'Etc/GMT-{}'")
    ),
    "date_style": Case(
        costing("ascii(seen::date::text)"), settings=each("SET DateStyle = {}", ("ISO", "German"))
    ),
    "date_order": Case(
        costing("ascii(substr(seen::date::text, 2))"),
        settings=each("SET DateStyle = SQL, {}", ("DMY", "MDY")),
    ),
    "interval_style": Case(
        costing("length(make_interval(days => cost)::text)"),
        settings=each("SET IntervalStyle = {}", ("postgres", "iso_8601")),
    ),
    "float_digits": Case(
        costing("length((cost / 9::float8)::text)"),
        settings=each("SET extra_float_digits = -{}"),
    ),
    "output_function": Case(
        costing("length(textin(float8out(cost / 9::float8)))"),
        settings=each("SET extra_float_digits = -{}"),
    ),
    "quoting": Case(
        costing("length(quote_ident(said))"),
        settings=each("SET quote_all_identifiers = {}", ("on", "off")),
    ),
    "bytea_output": Case(
        costing("length(sha224(int4send(target))::text)"),
        settings=each("SET bytea_output = {}", ("hex", "escape")),
    ),
    "zone_abbreviations": Case(
        costing("extract(hour FROM seen AT TIME ZONE 'IST')"),
        settings=each("SET timezone_abbreviations = '{}'", ("Default", "India")),
    ),
    "zone_in_a_function": Case(
        costing("hour_of(seen)"),
        function("hour_of(x timestamptz)", "extract(hour FROM x AT TIME ZONE 'IST')"),
        settings=each("SET timezone_abbreviations = '{}'", ("Default", "India")),
    ),
    "setting_in_a_function": Case(
        costing("cost * chosen()"),
        function("chosen()", "current_setting('app.factor')", "STABLE"),
        settings=each("SET app.factor = {}"),
    ),
    "setting_named_by_a_column": Case(
        costing("current_setting('app.zone' || zone % 1)::int"),
        settings=each("SET app.zone0 = {}"),
        is_rerun=True,
    ),
}

OTHER_TABLES = {
    "joined_table": Case(costing("cost + toll", "arcs JOIN zones USING (zone)"), changes=NEW_TOLL),
    "joined_in_text": Case(
        costing("cost + toll", "arcs LEFT JOIN zones USING (zone) ORDER BY target"),
        changes=NEW_TOLL,
        is_text=True,
    ),
    "subquery_in_filter": Case(
        where("zone NOT IN (SELECT zone FROM zones WHERE toll = 0)"), changes=OTHER_ZONE
    ),
    "subquery_in_cost": Case(costing(f"cost + {TOLL.format('arcs.zone')}"), changes=NEW_TOLL),
    "subquery_run_once": Case(costing(f"cost + {TOLL.format(1)}"), changes=NEW_TOLL),
    "stable_function": Case(
        costing("cost + first_toll()"), function("first_toll()", TOLL.format(1), "STABLE"), NEW_TOLL
    ),
}

# In each of these, a write to one part changes rows that come from the others.
WHOLES = {
    name: Case(edges, changes=NEW_PEAK)
    for name, edges in {
        "own_subquery": costing("cost + (SELECT max(cost) FROM arcs)"),
        "window_function": costing("max(cost) OVER ()"),
        "self_join": """SELECT a.source, a.target, b.cost
            FROM arcs a JOIN arcs b ON b.target = 801 - a.target""",
        "grouped": "SELECT source, zone + 1 AS target, sum(cost) AS cost FROM arcs GROUP BY 1, 2",
        "distinct_on": """SELECT DISTINCT ON (zone) source, zone + 1 AS target, cost FROM arcs
            ORDER BY zone, cost DESC""",
        "nullable_side": """SELECT 0 AS source, wanted AS target, coalesce(cost, 1) AS cost
            FROM (VALUES (200), (300)) wishes (wanted) LEFT JOIN arcs ON cost = wanted""",
        "semi_joined": """SELECT 0 AS source, wanted AS target, 1 AS cost
            FROM (VALUES (1), (200), (300)) wishes (wanted)
            WHERE wanted NOT IN (SELECT cost FROM arcs WHERE cost > 99)""",
        "difference": """SELECT source, target, 1 AS cost FROM arcs
            EXCEPT SELECT source, cost, 1 FROM arcs""",
    }.items()
}

UNVOUCHED = {
    name: case._replace(is_rerun=True)
    for name, case in {
        "stable_with_column": Case(
            costing("cost + toll_of(zone)", FEW_ARCS),
            function("toll_of(z int)", TOLL.format("z"), "STABLE PARALLEL SAFE"),
            NEW_TOLL,
        ),
        "stable_in_c": Case(
            costing("shown('app.zone' || zone % 1)::int"),
            """CREATE FUNCTION shown(text) RETURNS text LANGUAGE internal STABLE
            AS 'show_config_by_name'""",
            settings=each("SET app.zone0 = {}"),
        ),
        "volatile_function": Case(
            costing("cost + turns()", FEW_ARCS),
            "CREATE SEQUENCE turn;" + function("turns()", "last_value FROM turn", "VOLATILE"),
            ("SELECT nextval('turn'), nextval('turn')",),
        ),
        "setting_made_by_each_row": Case(
            costing(
                f"current_setting('app.row')::int + same({TOLL.format(1)})",
                "arcs WHERE set_config('app.row', target::text, true) <> ''",
            ),
            SQL_FUNCTION.format("same") + "RETURN x",
            changes=NEW_TOLL,
            settings=("SET app.row = 1",),
        ),
        "stable_aggregate": Case(
            costing("tolled(zone)", f"{FEW_ARCS} GROUP BY source, target"),
            function("add_toll(sum int, z int)", TOLL.format("z"), "STABLE")
            + "CREATE AGGREGATE tolled(int) (SFUNC = add_toll, STYPE = int)",
            NEW_TOLL,
        ),
        "json_aggregate": Case(
            costing(
                "hashtext(jsonb_object_agg('at', seen) ->> 'at') & 255",
                "arcs GROUP BY source, target",
            ),
            settings=each("SET TimeZone = 'Etc/GMT-{}'"),
        ),
        "stable_default": Case(
            costing("cost * factor", "arcs, factors() factor"),
            """CREATE FUNCTION factors(x int = current_setting('app.factor')::int) RETURNS SETOF int
            LANGUAGE plpgsql IMMUTABLE ROWS 1 AS 'BEGIN RETURN NEXT x; END'""",
            settings=each("SET app.factor = {}"),
        ),
        "foreign_partition": Case(
            "SELECT * FROM sharded WHERE cost > 0",
            """CREATE EXTENSION IF NOT EXISTS file_fdw SCHEMA stage;
            CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
            CREATE TABLE sharded (source int, target int, cost int) PARTITION BY LIST (source);
            CREATE FOREIGN TABLE shard PARTITION OF sharded DEFAULT
            SERVER files OPTIONS (filename 'shard.csv', format 'csv')""",
            each("COPY (VALUES (0, 1, {})) TO PROGRAM 'cat > shard.csv' (FORMAT csv)"),
        ),
        "stable_rows": Case(
            costing("cost + toll", "arcs JOIN tolls() USING (zone)"),
            """CREATE FUNCTION tolls() RETURNS TABLE (zone int, toll int) LANGUAGE plpgsql STABLE
            AS 'BEGIN RETURN QUERY TABLE zones; END'""",
            NEW_TOLL,
        ),
        "sequence": Case(
            costing("cost + (SELECT last_value FROM ticket)"),
            "CREATE SEQUENCE ticket",
            ("SELECT nextval('ticket'), nextval('ticket')",),
        ),
        "catalog_updated_in_place": Case(
            costing("(SELECT reltuples FROM pg_class WHERE oid = 'counted'::regclass)"),
            "CREATE TABLE counted ()",
            ("INSERT INTO counted DEFAULT VALUES; ANALYZE counted",),
        ),
        "system_column": Case(
            costing("locked.xmax::text::int8", "arcs, locked"),
            "CREATE TABLE locked AS SELECT 1 AS one",
            ("SELECT FROM locked FOR UPDATE",),
        ),
        "limited": Case(costing("cost", "arcs ORDER BY 4 DESC, 1 LIMIT 9"), changes=NEW_PEAK),
        "sampled": Case(
            costing(f"cost + {TOLL.format(1)}", "arcs TABLESAMPLE BERNOULLI (50) REPEATABLE (1)"),
            changes=NEW_TOLL,
        ),
        "clock": Case(costing("extract(epoch FROM now())"), changes=("SELECT 1",)),
        "clock_keyword": Case(costing("extract(epoch FROM localtimestamp)"), changes=("SELECT 1",)),
        "clock_in_a_column": Case(
            costing("extract(epoch FROM said::timestamptz)"), changes=("SELECT 1",)
        ),
    }.items()
}

# Functions that pass for immutable, or for depending on settings alone, and yet read the catalogs.
CATALOGS = {
    name: case._replace(is_rerun=None)
    for name, case in {
        "enum_direction": Case(
            "SELECT source, target, cost, oneway FROM ways",
            """CREATE TYPE way AS ENUM ('yes', '-1'); CREATE TABLE ways AS SELECT source, target,
            cost, (enum_range(NULL::way))[1 + zone % 2] AS oneway FROM arcs""",
            swap("ALTER TYPE way RENAME VALUE '{}' TO '{}'", "yes", "-1"),
            arcs_where="oneway::text = 'yes'",
        ),
        "enum_in_an_array": Case(
            costing("ascii(substr(ARRAY[kind]::text, 2))"),
            changes=DEFINITIONS["enum_label"].changes,
        ),
        "enum_in_a_function": Case(
            costing("initial(kind)"),
            function("initial(kind surface)", "ascii(kind::text)"),
            DEFINITIONS["enum_label"].changes,
        ),
        **{
            f"name_in_{how}": Case(
                costing(f"length({text})", f"arcs, {how}_names"),
                f"""CREATE TABLE {how}_a ();
                CREATE TABLE {how}_names AS SELECT '{how}_a'::regclass AS relation""",
                (
                    f"ALTER TABLE {how}_a RENAME TO {how}_bb",
                    f"ALTER TABLE {how}_bb RENAME TO {how}_a",
                ),
            )
            for how, text in {
                "cast": "relation::text",
                "concat": "concat(relation)",
                "array": "array_to_string(ARRAY[relation], '')",
                "record": "ROW(relation)::text",
            }.items()
        },
        "field_name": Case(
            costing("ascii(substr(to_json(ROW(1, zone)::pair)::text, 3))"),
            "CREATE TYPE pair AS (p int, q int)",
            swap("ALTER TYPE pair RENAME ATTRIBUTE {} TO {}", "p", "q"),
        ),
        "field_in_a_function": Case(
            costing("first_field(ROW(cost, 9))", FEW_ARCS),
            "CREATE TYPE couple AS (p int, q int);" + function("first_field(x couple)", "x.p"),
            swap("ALTER TYPE couple RENAME ATTRIBUTE {} TO {}", "p", "q"),
            REPLAN,
        ),
        "replaced_aggregate": Case(
            costing("total(cost)", "arcs GROUP BY source, target"),
            AGGREGATE.format(1),
            each(AGGREGATE),
        ),
        "text_search": Case(
            costing("1 + length(to_tsvector('wording', said))"),
            "CREATE TEXT SEARCH CONFIGURATION wording (COPY = simple)",
            each(
                "ALTER TEXT SEARCH CONFIGURATION wording ALTER MAPPING FOR asciiword WITH {}",
                ("english_stem", "simple"),
            ),
        ),
        "swapped_schemas": Case(
            costing("qualified(cost)"),
            "CREATE SCHEMA north; CREATE SCHEMA south;"
            + function("north.rated(x int)", "2 * x")
            + function("south.rated(x int)", "3 * x")
            + function("qualified(x int)", "north.rated(x)"),
            swap("ALTER SCHEMA {} RENAME TO {}", "north", "south"),
        ),
        "type_in_a_function": Case(
            costing("rounding(cost)", FEW_ARCS),
            "CREATE DOMAIN coarse AS numeric(9); CREATE DOMAIN fine AS numeric(9, 1);"
            + function("rounding(x int)", "(x + 0.3)::coarse * 10"),
            swap("ALTER DOMAIN {} RENAME TO {}", "coarse", "fine"),
            REPLAN,
        ),
        "collation_in_a_function": Case(
            costing("lettering(cost)", FEW_ARCS),
            """CREATE COLLATION narrow (LOCALE = 'C');
            CREATE COLLATION broad (LOCALE = 'C.UTF-8');"""
            + function("lettering(x int)", "ascii(upper('é' COLLATE narrow))"),
            swap("ALTER COLLATION {} RENAME TO {}", "narrow", "broad"),
            REPLAN,
        ),
        "cast_in_a_function": Case(
            costing("casting(cost)", FEW_ARCS),
            "CREATE TYPE grade AS ENUM ('only');"
            + function("as_2(x grade)", "2")
            + function("as_3(x grade)", "3")
            + "CREATE CAST (grade AS int) WITH FUNCTION as_3(grade);"
            + function("casting(x int)", "x * 'only'::grade::int"),
            each(
                """DROP CAST (grade AS int);
                CREATE CAST (grade AS int) WITH FUNCTION as_{}(grade)"""
            ),
            REPLAN,
        ),
    }.items()
}


def lie(name, body, set_up="", **shifts):
    set_up += function(f"{name}(z int)", body)
    return Case(costing(f"cost + {name}(zone)", FEW_ARCS), set_up, is_rerun=True, **shifts)


# Functions that are declared IMMUTABLE and are not. A plain SELECT gives the right rows.
STABLE_TOLL = (
    "CREATE FUNCTION {}(x int) RETURNS int STABLE RETURN (SELECT toll FROM zones WHERE zone = x);"
)
LIES = {
    "lie_about_a_table": lie("looks_up", TOLL.format("z"), changes=NEW_TOLL),
    "lie_about_a_quoted_table": lie(
        "quotes",
        '(SELECT toll FROM "All Zones" WHERE zone = z)',
        'CREATE VIEW "All Zones" AS TABLE zones;',
        changes=NEW_TOLL,
    ),
    "lie_about_a_setting": lie(
        "asks", "current_setting('app.factor')", settings=each("SET app.factor = {}")
    ),
    "lie_about_the_clock": lie(
        "tells_time", "extract(microseconds FROM localtimestamp)", changes=("SELECT 1",)
    ),
    "lie_by_another": lie(
        "delegates",
        "deputy(z)",
        SQL_FUNCTION.format("deputy") + f"RETURN {TOLL.format('x')};",
        changes=NEW_TOLL,
    ),
    "lie_by_a_quoted_name": lie(
        "quotes_another",
        '"getToll" /* of the zone */ (z)',
        STABLE_TOLL.format('"getToll"'),
        changes=NEW_TOLL,
    ),
    "lie_by_an_overload": lie(
        "overloads", "width(z)", STABLE_TOLL.format("width"), changes=NEW_TOLL
    ),
    "lie_by_an_operator": lie(
        "operates",
        "(@@@ z)",
        STABLE_TOLL.format("toll_at") + "CREATE OPERATOR @@@ (RIGHTARG = int, FUNCTION = toll_at);",
        changes=NEW_TOLL,
    ),
    "lie_by_a_default": lie(
        "omits",
        "factor_or()",
        """CREATE FUNCTION factor_or(f text DEFAULT current_setting('app.factor')) RETURNS text
            IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN f; END';""",
        settings=each("SET app.factor = {}"),
    ),
}

# What is folded or written out before the query is judged.
SIMPLIFIED = {
    "stable_set": Case(
        costing("cost") + " WHERE zone IN (SELECT cheap_zones())",
        """CREATE FUNCTION cheap_zones() RETURNS SETOF int STABLE LANGUAGE plpgsql AS
            'BEGIN RETURN QUERY
            SELECT generate_series(0, current_setting(''app.factor'')::int % 4); END'""",
        settings=each("SET app.factor = {}"),
    ),
    "field_of_a_stable_row": Case(
        costing("cost + (first_zone()).toll"),
        """CREATE FUNCTION first_zone() RETURNS zones STABLE LANGUAGE plpgsql AS
            'BEGIN RETURN (SELECT z FROM zones z WHERE zone = 1); END'""",
        changes=NEW_TOLL,
    ),
    "function_without_a_label": Case(
        costing("unlabelled(cost)"),
        "CREATE FUNCTION unlabelled(x int) RETURNS int RETURN x",
        changes=each("CREATE OR REPLACE FUNCTION unlabelled(x int) RETURNS int RETURN x * {}"),
    ),
    "grouping_sets": Case(
        """SELECT 0 AS source, 1 + (current_setting('app.factor') IS NULL)::int AS target,
            sum(cost) * max(current_setting('app.factor')::int) AS cost
            FROM arcs GROUP BY ROLLUP (current_setting('app.factor'))""",
        settings=each("SET app.factor = {}"),
        is_rerun=True,
    ),
}

CASES = FUNCTIONS | DEFINITIONS | POLICIES | SESSIONS | OTHER_TABLES | WHOLES | UNVOUCHED | CATALOGS
CASES |= LIES | SIMPLIFIED
