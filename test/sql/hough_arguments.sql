CREATE TABLE part AS
SELECT 'P5 32 32 255 '::bytea || string_agg(
    CASE WHEN x BETWEEN 6 AND 25 AND y BETWEEN 6 AND 25 AND (x < 13 OR y > 20)
         THEN '\x20'::bytea ELSE '\xe0' END, '' ORDER BY y, x) AS image
FROM generate_series(0, 31) y, generate_series(0, 31) x;
SELECT image AS part FROM part \gset

-- A NULL picture gives no rows, but the other arguments are still checked.
SELECT (SELECT count(*) FROM gpu_hough(NULL, :'part')) AS image,
       (SELECT count(*) FROM gpu_hough(:'part', NULL)) AS template,
       (SELECT count(*) FROM gpu_hough_lines(NULL)) AS lines,
       (SELECT count(*) FROM gpu_hough_circles(NULL)) AS circles,
       (SELECT count(*) FROM gpu_hough_scan('part', NULL)) AS scan;
SELECT * FROM gpu_hough(NULL, NULL, min_score => 80);
SELECT * FROM gpu_hough_lines(NULL, min_score => 'NaN');
SELECT * FROM gpu_hough(NULL, NULL, max_matches => 0);
SELECT * FROM gpu_hough(NULL, NULL, min_angle => NULL);
SELECT * FROM gpu_hough(NULL, NULL, max_angle => 1000);
SELECT * FROM gpu_hough(NULL, NULL, min_scale => 0);
SELECT * FROM gpu_hough(NULL, NULL, min_scale => 2);
SELECT * FROM gpu_hough_circles(NULL, min_radius => -1);
SELECT * FROM gpu_hough_circles(NULL, max_radius => 'Infinity');
SELECT * FROM gpu_hough_circles(NULL, 20, 10);
SELECT * FROM gpu_hough_circles(NULL, options => '{"polarity": "same"}');
SELECT * FROM gpu_hough_circles(NULL, options => '{"rims": 2}');

SELECT * FROM gpu_hough(NULL, NULL, options => '{"metod": "fast"}');
SELECT * FROM gpu_hough(NULL, NULL, options => '{"method": "slow"}');
SELECT * FROM gpu_hough(NULL, NULL, options => '{"schedule": "balanced"}');
SELECT * FROM gpu_hough(NULL, NULL, options => '{"tolerance": 1}');
SELECT * FROM gpu_hough(NULL, NULL, options => '{"alpha": "matte"}');
SELECT * FROM gpu_hough(NULL, NULL, options => '{"scale_tolerance": 5}');
SELECT * FROM gpu_hough_points('part', 'part', options => '{"alpha": "mask"}');
SELECT * FROM gpu_hough_lines(NULL, options => '{"method": "fast"}');
SELECT * FROM gpu_hough_point_lines('part', options => '{"tolerance": 0}');
SELECT * FROM gpu_hough_point_lines('part', options => '{"region": [0, 0, 9, 9]}');
SELECT * FROM gpu_hough_lines(NULL, options => '{"region": [0, 0, 9]}');
SELECT * FROM gpu_hough_lines(NULL, options => '{"region": {"x": 1}}');
SELECT * FROM gpu_hough_lines(NULL, options => '{"region": [0, 0, 0, 9]}');
SELECT * FROM gpu_hough_lines(NULL, options => '{"region": [-1, 0.5, 9, 9]}');
SELECT * FROM gpu_hough_circles('P2 2 1 9 0 0', options => '{"region": [1, 0, 2, 1]}');

-- An error says which picture it is about.
\set VERBOSITY terse
SELECT * FROM gpu_hough('', :'part');
SELECT * FROM gpu_hough(:'part', '');
SELECT * FROM gpu_hough(:'part', substr(:'part'::bytea, 1, 100));
SELECT * FROM gpu_hough_lines('GIF89a..........');
SELECT * FROM gpu_hough_circles('P5 60000 60000 255 ');
SELECT * FROM gpu_hough_scan('part', 'text', id_column => '');
\set VERBOSITY default

-- A scan's roles.
CREATE TABLE album (name text PRIMARY KEY, image text, data bytea);
SELECT count(*) FROM gpu_hough_scan('album', :'part');
ALTER TABLE album RENAME image TO caption;
SELECT count(*) FROM gpu_hough_scan('album', :'part');
INSERT INTO album VALUES ('whole', '', :'part'), ('none', '', NULL), ('empty', '', ''),
    ('blank', '', 'P5 40 40 255 '::bytea || repeat('a', 1600)::bytea);
SELECT id, round(x) AS x, round(y) AS y, error FROM gpu_hough_scan('album', :'part');
SELECT function, method, details -> 'images' AS images, details -> 'errors' AS errors,
       details -> 'pixels' AS pixels
FROM irregpu_last_job();
SELECT * FROM gpu_hough_scan('album', :'part', image_column => 'caption');
ALTER TABLE album ADD thumbnail bytea;
SELECT * FROM gpu_hough_scan('album', :'part');
SELECT count(*), count(x) AS found FROM gpu_hough_scan('album', :'part', image_column => 'thumbnail');
ALTER TABLE album RENAME data TO "Photo";
SELECT count(*), count(x) AS found FROM gpu_hough_scan('album', :'part');
ALTER TABLE album DROP "Photo", DROP thumbnail;
SELECT * FROM gpu_hough_scan('album', :'part');
SELECT * FROM gpu_hough_scan('part', :'part');
SELECT id, round(x) AS x FROM gpu_hough_scan('part', :'part', id_column => '');
SELECT * FROM gpu_hough_scan(NULL, :'part');

-- A rescan with another argument runs the job again.
SELECT n, (SELECT count(x) FROM gpu_hough_scan('part', template, id_column => '')) AS found
FROM (VALUES (1, :'part'::bytea), (2, NULL), (3, :'part')) AS calls (n, template);

-- The roles of points.
CREATE TABLE dots (east numeric, "Y" integer, angle real, place point);
SELECT * FROM gpu_hough_point_lines('dots');
SELECT * FROM gpu_hough_point_lines('dots', x_column => 'place');
ALTER TABLE dots DROP place;
SELECT * FROM gpu_hough_point_lines('dots');
SELECT * FROM gpu_hough_point_lines('dots', x_column => 'west');
SELECT count(*) FROM gpu_hough_point_lines('dots', x_column => 'east');
ALTER TABLE dots RENAME east TO easting;
SELECT * FROM gpu_hough_points('dots', 'dots');
SELECT * FROM gpu_hough_points('dots', NULL);

INSERT INTO dots SELECT 2 * n, 7 FROM generate_series(0, 100) n;
INSERT INTO dots VALUES (NULL, 1), (1, NULL);
SELECT round(rho) AS rho, round(theta) AS theta FROM gpu_hough_point_lines('dots');
SELECT function, details -> 'points' AS points FROM irregpu_last_job();
CREATE TABLE motif AS SELECT 'NaN'::float8 AS x, 1 AS y;
SELECT * FROM gpu_hough_points('dots', 'motif', x_column => 'easting');
INSERT INTO dots VALUES (1, 1, '-Infinity');
SELECT * FROM gpu_hough_point_circles('dots');
INSERT INTO dots VALUES ('Infinity', 1);
SELECT * FROM gpu_hough_point_circles('dots', angle_column => '');

-- A template stays resident for its role.
SELECT irregpu_evict() >= 0 AS evicted;
CREATE FUNCTION pg_temp.was_resident(template bytea) RETURNS boolean LANGUAGE sql AS $$
    SELECT count(*) FROM gpu_hough(template, template);
    SELECT resident FROM irregpu_last_job()
$$;
SELECT pg_temp.was_resident(:'part') AS first, pg_temp.was_resident(:'part') AS second;
SELECT function, method, details ->> 'reader' AS reader, details -> 'pixels' AS pixels,
       details ?& '{edges, votes, candidates, decode_us}' AS counted
FROM irregpu_last_job();
SELECT relation, kind, bytes > 0 AS sized, hits FROM irregpu_resident;
SET irregpu.enable_resident = off;
SELECT pg_temp.was_resident(:'part') AS when_off;
RESET irregpu.enable_resident;
CREATE ROLE regress_inspector;
SET ROLE regress_inspector;
SELECT pg_temp.was_resident(:'part') AS for_another_role;
RESET ROLE;
SELECT irregpu_evict();
SELECT count(x) FROM gpu_hough_scan('part', :'part', id_column => '');
SELECT count(x) FROM gpu_hough_scan('part', :'part', id_column => '');
SELECT resident FROM irregpu_last_job();
SELECT irregpu_evict();

DROP ROLE regress_inspector;
DROP TABLE part, album, dots, motif;
