
-- pgRouting's functions for alternatives, tours and nearest pairs, with the overloads of its version 4.0.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    steps CONSTANT text := 'path_seq integer, start_vid bigint, end_vid bigint, '
                           'node bigint, edge bigint, cost float8, agg_cost float8';
    overload record;
BEGIN
    FOR overload IN
        WITH forms(types, suffix, has_many_of_both) AS (
            VALUES ('text, bigint, bigint', '', NULL), ('text, bigint, anyarray', '', false),
                   ('text, anyarray, bigint', '', false), ('text, anyarray, anyarray', '', true),
                   ('text, text', '_combinations', true))
        SELECT 'gpu_ksp' AS name, suffix, types || ', integer' AS types,
               'heap_paths boolean DEFAULT false' AS more, 'boolean' AS more_types,
               'seq integer, path_id integer, ' || steps AS columns
        FROM forms
        UNION ALL
        SELECT name, suffix, types,
               'cap bigint DEFAULT 1' || CASE WHEN has_many_of_both THEN ', global boolean DEFAULT true' ELSE '' END,
               'bigint' || CASE WHEN has_many_of_both THEN ', boolean' ELSE '' END, columns
        FROM (VALUES ('gpu_dijkstranear', 'seq integer, ' || steps),
                     ('gpu_dijkstranearcost', 'start_vid bigint, end_vid bigint, agg_cost float8')) AS functions(name, columns),
             forms
        WHERE has_many_of_both IS NOT NULL
        UNION ALL
        SELECT 'gpu_dijkstravia', '', 'text, anyarray',
               'strict boolean DEFAULT false, u_turn_on_edge boolean DEFAULT true', 'boolean, boolean',
               'seq integer, path_id integer, ' || steps || ', route_agg_cost float8'
    LOOP
        EXECUTE pg_catalog.format($create$
            CREATE FUNCTION %I(%s, directed boolean DEFAULT true, %s) RETURNS TABLE (%s)
            AS 'MODULE_PATHNAME', %L LANGUAGE C STABLE STRICT COST 10000 SUPPORT irregpu_planner_support
            $create$, overload.name, overload.types, overload.more, overload.columns, overload.name || overload.suffix);
        EXECUTE pg_catalog.format('COMMENT ON FUNCTION %I(%s, boolean, %s) IS %L', overload.name, overload.types,
            overload.more_types, 'takes the place of pgRouting''s ' || pg_catalog.replace(overload.name, 'gpu_', 'pgr_'));
    END LOOP;
END $$;
