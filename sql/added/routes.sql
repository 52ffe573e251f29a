
CREATE FUNCTION gpu_route(
    edges regclass, stops point[], restrictions regclass DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, geometry_column text DEFAULT NULL,
    oneway_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (seq integer, leg integer, edge bigint, from_fraction float8, to_fraction float8,
               cost float8, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_route_matrix(
    edges regclass, sources point[], targets point[], restrictions regclass DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, geometry_column text DEFAULT NULL,
    oneway_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (source integer, target integer, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_catchment(
    edges regclass, sources point[], max_distance float8, restrictions regclass DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, geometry_column text DEFAULT NULL,
    oneway_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (source integer, edge bigint, from_fraction float8, to_fraction float8, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_route IS 'the cheapest legal route through some points, in their order';
COMMENT ON FUNCTION gpu_route_matrix IS 'the cost of the cheapest legal route from each source point to each target point';
COMMENT ON FUNCTION gpu_catchment IS 'the parts of the edges that are within reach of each point';
