
CREATE FUNCTION gpu_hough(
    image bytea, template bytea, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    min_angle float8 DEFAULT 0, max_angle float8 DEFAULT 360,
    min_scale float8 DEFAULT 1, max_scale float8 DEFAULT 1,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, angle float8, scale float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_lines(
    image bytea, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (rho float8, theta float8, x1 float8, y1 float8, x2 float8, y2 float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_circles(
    image bytea, min_radius float8 DEFAULT NULL, max_radius float8 DEFAULT NULL,
    min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, radius float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_hough IS 'where a template lies in an image, the best match first';
COMMENT ON FUNCTION gpu_hough_lines IS 'an image''s straight lines, the best first';
COMMENT ON FUNCTION gpu_hough_circles IS 'an image''s circles, the best first';

-- These four stay PARALLEL UNSAFE: their input may be a view that calls any function.
CREATE FUNCTION gpu_hough_scan(
    images regclass, template bytea, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    min_angle float8 DEFAULT 0, max_angle float8 DEFAULT 360,
    min_scale float8 DEFAULT 1, max_scale float8 DEFAULT 1,
    id_column text DEFAULT NULL, image_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (id text, x float8, y float8, angle float8, scale float8, score float8, error text)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_points(
    points regclass, template regclass, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    min_angle float8 DEFAULT 0, max_angle float8 DEFAULT 360,
    min_scale float8 DEFAULT 1, max_scale float8 DEFAULT 1,
    x_column text DEFAULT NULL, y_column text DEFAULT NULL, angle_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, angle float8, scale float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_point_lines(
    points regclass, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    x_column text DEFAULT NULL, y_column text DEFAULT NULL, angle_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (rho float8, theta float8, x1 float8, y1 float8, x2 float8, y2 float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_point_circles(
    points regclass, min_radius float8 DEFAULT NULL, max_radius float8 DEFAULT NULL,
    min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    x_column text DEFAULT NULL, y_column text DEFAULT NULL, angle_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, radius float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_hough_scan IS 'where a template lies in each image of a table';
COMMENT ON FUNCTION gpu_hough_points IS 'where one table''s points lie among another''s, the best match first';
COMMENT ON FUNCTION gpu_hough_point_lines IS 'the straight lines in a table of points, the best first';
COMMENT ON FUNCTION gpu_hough_point_circles IS 'the circles in a table of points, the best first';

CREATE FUNCTION gpu_hough_draw(image bytea, matches jsonb, template bytea DEFAULT NULL)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_hough_draw IS 'a PNG of an image with shapes, lines or circles drawn over it';
