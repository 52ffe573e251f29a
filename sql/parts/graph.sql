
-- These stay PARALLEL UNSAFE: the edges may be a view that calls any function.

CREATE FUNCTION gpu_sssp(
    edges regclass,
    source bigint,
    directed boolean DEFAULT true,
    max_distance float8 DEFAULT 'Infinity',
    source_column text DEFAULT NULL,
    target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL,
    reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (vertex bigint, distance float8, predecessor bigint, edge bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_sssp IS 'shortest distances from one vertex, and the tree of their paths';

CREATE FUNCTION gpu_bfs(
    edges regclass,
    source bigint,
    directed boolean DEFAULT true,
    max_depth integer DEFAULT NULL,
    source_column text DEFAULT NULL,
    target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL,
    reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (vertex bigint, depth integer, predecessor bigint, edge bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_bfs IS 'fewest hops from one vertex, and the tree of their paths';
