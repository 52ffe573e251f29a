
CREATE FUNCTION gpu_pagerank(
    edges regclass, directed boolean DEFAULT true, damping float8 DEFAULT 0.85,
    seeds bigint[] DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    weight_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex bigint, rank float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_pagerank_text(
    edges regclass, directed boolean DEFAULT true, damping float8 DEFAULT 0.85,
    seeds text[] DEFAULT NULL,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    weight_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex text, rank float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_pagerank IS 'the PageRank of each vertex';
COMMENT ON FUNCTION gpu_pagerank_text IS 'the PageRank of each vertex, for text and uuid ids';
