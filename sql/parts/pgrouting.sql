
-- pgRouting's functions and overloads, with the columns of its version 3.6.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    paths CONSTANT text := 'seq integer, path_seq integer, start_vid bigint, end_vid bigint, '
                           'node bigint, edge bigint, cost float8, agg_cost float8';
    trees CONSTANT text := 'seq bigint, depth bigint, start_vid bigint, pred bigint, '
                           'node bigint, edge bigint, cost float8, agg_cost float8';
    costs CONSTANT text := 'start_vid bigint, end_vid bigint, agg_cost float8';
    overload record;
BEGIN
    FOR overload IN
        SELECT name, name || suffix AS symbol, types, '' AS more, columns
        FROM (VALUES ('gpu_dijkstra', paths), ('gpu_dijkstracost', costs)) AS functions(name, columns),
             (VALUES ('text, bigint, bigint', ''), ('text, bigint, anyarray', ''),
                     ('text, anyarray, bigint', ''), ('text, anyarray, anyarray', ''),
                     ('text, text', '_combinations')) AS forms(types, suffix)
        UNION ALL
        SELECT name, name, types, more, columns
        FROM (VALUES ('gpu_dijkstracostmatrix', 'text, anyarray', '', costs),
                     ('gpu_drivingdistance', 'text, bigint, float8', '', trees),
                     ('gpu_drivingdistance', 'text, anyarray, float8', ', equicost boolean DEFAULT false', trees),
                     ('gpu_johnson', 'text', '', costs),
                     ('gpu_floydwarshall', 'text', '', costs)) AS others(name, types, more, columns)
    LOOP
        EXECUTE pg_catalog.format($create$
            CREATE FUNCTION %I(%s, directed boolean DEFAULT true%s) RETURNS TABLE (%s)
            AS 'MODULE_PATHNAME', %L LANGUAGE C STABLE STRICT COST 10000 SUPPORT irregpu_planner_support
            $create$, overload.name, overload.types, overload.more, overload.columns, overload.symbol);
        EXECUTE pg_catalog.format('COMMENT ON FUNCTION %I(%s, boolean%s) IS %L', overload.name, overload.types,
            CASE WHEN overload.more <> '' THEN ', boolean' END,
            'takes the place of pgRouting''s ' || pg_catalog.replace(overload.name, 'gpu_', 'pgr_'));
    END LOOP;
END $$;
