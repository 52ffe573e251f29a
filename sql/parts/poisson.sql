
-- It stays PARALLEL UNSAFE: its input may be a view that calls any function.
CREATE FUNCTION gpu_poisson(
    cells regclass, x_column text DEFAULT NULL, y_column text DEFAULT NULL,
    value_column text DEFAULT NULL, source_column text DEFAULT NULL,
    conductivity_column text DEFAULT NULL, grid_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (grid text, x float8, y float8, value float8, solved boolean)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_poisson_array(
    value float8[], source float8[] DEFAULT NULL, conductivity float8[] DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

CREATE FUNCTION gpu_poisson_draw(value float8[])
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_poisson IS 'a table''s grid cells, with Poisson''s equation solved for those whose value is NULL';
COMMENT ON FUNCTION gpu_poisson_array IS 'an array with Poisson''s equation solved for its NULL elements';
COMMENT ON FUNCTION gpu_poisson_draw IS 'a PNG heat map of an array';
