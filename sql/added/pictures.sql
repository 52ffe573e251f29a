
CREATE FUNCTION gpu_image_crop(
    image bytea, x integer, y integer, width integer, height integer, options jsonb DEFAULT '{}')
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_image_crop IS 'a PNG of a box of an image''s pixels';

-- These two stay PARALLEL UNSAFE: their input may be a view that calls any function.
CREATE FUNCTION gpu_hough_line_scan(
    images regclass, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    id_column text DEFAULT NULL, image_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (id text, rho float8, theta float8, x1 float8, y1 float8, x2 float8, y2 float8,
               score float8, error text)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_circle_scan(
    images regclass, min_radius float8 DEFAULT NULL, max_radius float8 DEFAULT NULL,
    min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    id_column text DEFAULT NULL, image_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (id text, x float8, y float8, radius float8, score float8, error text)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_hough_line_scan IS 'the straight lines in each image of a table';
COMMENT ON FUNCTION gpu_hough_circle_scan IS 'the circles in each image of a table';
