-- pgRouting's functions for turn restrictions and for points on edges, with the overloads of its version 4.0.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    steps CONSTANT text := 'node bigint, edge bigint, cost float8, agg_cost float8';
    paths CONSTANT text := 'seq integer, path_seq integer, start_vid bigint, end_vid bigint, ' || steps;
    trees CONSTANT text := 'seq bigint, depth bigint, start_vid bigint, pred bigint, ' || steps;
    costs CONSTANT text := 'start_vid bigint, end_vid bigint, agg_cost float8';
    details CONSTANT text := ', details boolean DEFAULT false';
    overload record;
BEGIN
    FOR overload IN
        WITH forms(ids, suffix) AS (
            VALUES ('bigint, bigint', ''), ('bigint, anyarray', ''), ('anyarray, bigint', ''),
                   ('anyarray, anyarray', ''), ('text', '_combinations')),
        with_points(name, suffix, types, flags, columns) AS (
            SELECT name, suffix, queries || ids, flags, columns
            FROM (VALUES ('gpu_trsp_withpoints', 'text, text, text, ', details, paths),
                         ('gpu_withpoints', 'text, text, ', details, paths),
                         ('gpu_withpointscost', 'text, text, ', '', costs)) AS functions(name, queries, flags, columns),
                 forms
            UNION ALL
            VALUES ('gpu_withpointscostmatrix', '', 'text, text, anyarray', '', costs),
                   ('gpu_withpointsdd', '', 'text, text, bigint, float8', details, trees),
                   ('gpu_withpointsdd', '', 'text, text, anyarray, float8',
                    details || ', equicost boolean DEFAULT false', trees))
        SELECT name, suffix, types || driving_side AS types, flags, columns
        FROM with_points, (VALUES (''), (', character')) AS sides(driving_side)
        UNION ALL
        SELECT 'gpu_trsp', suffix, 'text, text, ' || ids, '', paths FROM forms
    LOOP
        EXECUTE pg_catalog.format($create$
            CREATE FUNCTION %I(%s, directed boolean DEFAULT true%s) RETURNS TABLE (%s)
            AS 'MODULE_PATHNAME', %L LANGUAGE C STABLE STRICT COST 10000 SUPPORT irregpu_planner_support
            $create$, overload.name, overload.types, overload.flags, overload.columns, overload.name || overload.suffix);
        EXECUTE pg_catalog.format('COMMENT ON FUNCTION %I(%s, boolean%s) IS %L', overload.name, overload.types,
            pg_catalog.replace(overload.flags, ' DEFAULT false', ''),
            'takes the place of pgRouting''s ' || pg_catalog.replace(overload.name, 'gpu_', 'pgr_'));
    END LOOP;
END $$;
