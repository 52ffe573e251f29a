
CREATE FUNCTION gpu_spanning_forest(
    edges regclass,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (edge bigint, source bigint, target bigint, cost float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_spanning_forest_text(
    edges regclass,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (edge text, source text, target text, cost float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_spanning_forest IS 'the edges of a minimum spanning forest';
COMMENT ON FUNCTION gpu_spanning_forest_text IS 'the edges of a minimum spanning forest, for text and uuid ids';
