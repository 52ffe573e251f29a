
CREATE FUNCTION gpu_communities(
    edges regclass, resolution float8 DEFAULT 1,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    weight_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex bigint, community bigint, size bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_communities_text(
    edges regclass, resolution float8 DEFAULT 1,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    weight_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex text, community text, size bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_communities IS 'the community of each vertex, by the Leiden method';
COMMENT ON FUNCTION gpu_communities_text IS 'the community of each vertex, by the Leiden method, for text and uuid ids';
