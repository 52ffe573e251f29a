
CREATE FUNCTION gpu_image_crop(image bytea, x integer, y integer, width integer, height integer)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_image_crop IS 'a PNG of a box of an image''s pixels';
