
CREATE FUNCTION gpu_betweenness(
    edges regclass, directed boolean DEFAULT true, samples integer DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex bigint, betweenness float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_betweenness_text(
    edges regclass, directed boolean DEFAULT true, samples integer DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex text, betweenness float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_betweenness IS 'how many shortest paths pass through each vertex';
COMMENT ON FUNCTION gpu_betweenness_text IS 'how many shortest paths pass through each vertex, for text and uuid ids';

CREATE FUNCTION gpu_edge_betweenness(
    edges regclass, directed boolean DEFAULT true, samples integer DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (edge bigint, source bigint, target bigint, betweenness float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_edge_betweenness_text(
    edges regclass, directed boolean DEFAULT true, samples integer DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (edge text, source text, target text, betweenness float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_edge_betweenness IS 'how many shortest paths run along each edge';
COMMENT ON FUNCTION gpu_edge_betweenness_text IS 'how many shortest paths run along each edge, for text and uuid ids';
