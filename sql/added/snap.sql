
CREATE FUNCTION gpu_snap(
    edges regclass, points point[],
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, geometry_column text DEFAULT NULL,
    oneway_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE ("point" integer, edge bigint, fraction float8, x float8, y float8, gap float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_snap IS 'the nearest place on the edges to each point';
