
CREATE FUNCTION gpu_hough_draw(image bytea, matches jsonb, template bytea DEFAULT NULL)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_hough_draw IS 'a PNG of an image with shapes, lines or circles drawn over it';
