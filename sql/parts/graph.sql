
-- Each function has a form for integer ids and a _text form. In the templates, @ is the ids' type.
-- They stay PARALLEL UNSAFE: the edges may be a view that calls any function.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    template record;
    id_type text;
    name text;
BEGIN
    FOR template IN SELECT * FROM (VALUES
        ('gpu_sssp',
         'source @, directed boolean DEFAULT true, max_distance float8 DEFAULT ''Infinity''',
         'vertex @, distance float8, predecessor @, edge @',
         'shortest distances from one vertex, and the tree of their paths'),
        ('gpu_bfs',
         'source @, directed boolean DEFAULT true, max_depth integer DEFAULT NULL',
         'vertex @, depth integer, predecessor @, edge @',
         'fewest hops from one vertex, and the tree of their paths'),
        ('gpu_path',
         'source @, target @, directed boolean DEFAULT true',
         'seq integer, vertex @, edge @, forward boolean, cost float8, distance float8',
         'the shortest path between two vertices'),
        ('gpu_distances',
         'sources @[], targets @[], directed boolean DEFAULT true',
         'source @, target @, distance float8',
         'the distance from each source to each target'),
        ('gpu_pair_distances',
         'sources @[], targets @[], directed boolean DEFAULT true',
         'source @, target @, distance float8',
         'the distance from the i-th source to the i-th target'),
        ('gpu_within',
         'sources @[], max_distance float8, directed boolean DEFAULT true',
         'source @, vertex @, distance float8, predecessor @, edge @',
         'for each source, the vertices within a distance of it'),
        ('gpu_nearest',
         'sources @[], directed boolean DEFAULT true, max_distance float8 DEFAULT ''Infinity''',
         'source @, vertex @, distance float8, predecessor @, edge @',
         'for each vertex, the nearest of the sources'),
        ('gpu_apsp',
         'directed boolean DEFAULT true',
         'source @, target @, distance float8',
         'the distances between all pairs of vertices')
    ) AS templates(name, arguments, columns, description) LOOP
        FOREACH id_type IN ARRAY ARRAY['bigint', 'text'] LOOP
            name := template.name || CASE id_type WHEN 'text' THEN '_text' ELSE '' END;
            EXECUTE pg_catalog.format($create$
                CREATE FUNCTION %I(
                    edges regclass, %s,
                    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
                    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
                    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
                RETURNS TABLE (%s)
                AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support
                $create$, name, pg_catalog.replace(template.arguments, '@', id_type), pg_catalog.replace(template.columns, '@', id_type));
            EXECUTE pg_catalog.format('COMMENT ON FUNCTION %I IS %L', name,
                template.description || CASE id_type WHEN 'text' THEN ', for text and uuid ids' ELSE '' END);
        END LOOP;
    END LOOP;
END $$;
