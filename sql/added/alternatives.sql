
CREATE FUNCTION gpu_paths(
    edges regclass, source bigint, target bigint, k integer, directed boolean DEFAULT true,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (path integer, seq integer, vertex bigint, edge bigint, forward boolean, cost float8, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_paths_text(
    edges regclass, source text, target text, k integer, directed boolean DEFAULT true,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (path integer, seq integer, vertex text, edge text, forward boolean, cost float8, distance float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_paths IS 'the k shortest paths without loops between two vertices';
COMMENT ON FUNCTION gpu_paths_text IS 'the k shortest paths without loops between two vertices, for text and uuid ids';
