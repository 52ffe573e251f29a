
CREATE FUNCTION gpu_triangles(
    edges regclass,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex bigint, degree bigint, triangles bigint, clustering float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_triangles_text(
    edges regclass,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex text, degree bigint, triangles bigint, clustering float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_triangles IS 'the triangles and the clustering coefficient of each vertex';
COMMENT ON FUNCTION gpu_triangles_text IS 'the triangles and the clustering coefficient of each vertex, for text and uuid ids';
