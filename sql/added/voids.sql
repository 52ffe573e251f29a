
CREATE FUNCTION gpu_fill_voids(
    value float8[], max_distance float8 DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

CREATE FUNCTION gpu_poisson_flux(
    value float8[], conductivity float8[] DEFAULT NULL, options jsonb DEFAULT '{}',
    OUT x float8[], OUT y float8[])
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_fill_voids IS 'an array with the NULLs filled that its data encloses, or that lie near it';
COMMENT ON FUNCTION gpu_poisson_flux IS 'the flow through each face between the cells of an array';
