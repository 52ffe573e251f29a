
-- It stays PARALLEL UNSAFE: its input may be a view that calls any function.
CREATE FUNCTION gpu_surface(
    points regclass, cell float8, x_column text DEFAULT NULL, y_column text DEFAULT NULL,
    value_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_surface IS 'the cells of a smooth surface through a table''s scattered points';
