
CREATE FUNCTION gpu_components(
    edges regclass, strong boolean DEFAULT false,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex bigint, component bigint, size bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_components_text(
    edges regclass, strong boolean DEFAULT false,
    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (vertex text, component text, size bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_components IS 'the connected component of each vertex';
COMMENT ON FUNCTION gpu_components_text IS 'the connected component of each vertex, for text and uuid ids';

CREATE FUNCTION gpu_connectedcomponents(text)
RETURNS TABLE (seq bigint, component bigint, node bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_strongcomponents(text)
RETURNS TABLE (seq bigint, component bigint, node bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_connectedcomponents IS 'takes the place of pgRouting''s pgr_connectedcomponents';
COMMENT ON FUNCTION gpu_strongcomponents IS 'takes the place of pgRouting''s pgr_strongcomponents';
