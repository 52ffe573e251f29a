-- A PGM whose darkness, from 0 to 1, is an expression of x and y. Outside a band of rows it is 0.
CREATE FUNCTION pg_temp.picture(width integer, height integer, darkness text,
                                top integer DEFAULT 0, bottom integer DEFAULT NULL)
RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    band bytea;
BEGIN
    bottom := coalesce(bottom, height);
    EXECUTE format($q$
        SELECT string_agg(set_byte('.', 0, (220 - 180 * least(greatest(%s, 0), 1))::int), ''
                          ORDER BY row, col)
        FROM generate_series($1, $2 - 1) row, generate_series(0, $3 - 1) col,
             LATERAL (SELECT col::float8 AS x, row::float8 AS y) place$q$, darkness)
    INTO band USING top, bottom, width;
    RETURN format('P5 %s %s 255 ', width, height)::bytea || decode(repeat('dc', width * top), 'hex')
        || band || decode(repeat('dc', width * (height - bottom)), 'hex');
END $$;

-- The darkness of an L, 44 by 60, in a pose.
CREATE FUNCTION pg_temp.ell(x float8, y float8, angle float8, scale float8)
RETURNS text LANGUAGE sql AS $$
    SELECT format('0.5 + %3$s * least(22 - abs(%1$s), 30 - abs(%2$s), greatest(-8 - %1$s, %2$s - 14))',
        format('((x - %s) * %s + (y - %s) * %s)', x, cosd(angle) / scale, y, sind(angle) / scale),
        format('((y - %s) * %s - (x - %s) * %s)', y, cosd(angle) / scale, x, sind(angle) / scale),
        scale)
$$;

CREATE TABLE pictures AS SELECT
    pg_temp.picture(64, 80, pg_temp.ell(32, 40, 0, 1)) AS template,
    pg_temp.picture(240, 120, format('greatest(%s, %s)', pg_temp.ell(60, 55, 340, 1),
                                     pg_temp.ell(170, 62, 100, 1))) AS pair;

SELECT round(x) AS x, round(y) AS y, round(angle) AS angle, scale, score > 0.9 AS good
FROM pictures, gpu_hough(pair, template) ORDER BY x;
SELECT count(*) FROM pictures, gpu_hough(pair, template, max_matches => 1);

-- A range of angles runs upwards from the first.
SELECT least, most, (SELECT array_agg(round(angle) ORDER BY angle)
                     FROM gpu_hough(pair, template, 0.9, NULL, least, most)) AS angles
FROM pictures, (VALUES (-30, 30), (330, 30), (330, 390), (30, 330), (30, -30), (-400, -370),
                       (100, 100), (-180, 180), (-720, 720), (170, -170)) AS ranges (least, most);

SELECT options, (SELECT array_agg(round(angle) ORDER BY angle)
                 FROM gpu_hough(pair, template, options => options)) AS angles
FROM pictures, unnest(ARRAY['{"method": "classic"}', '{"method": "fast"}',
                            '{"method": "fast", "schedule": "balanced"}',
                            '{"method": "fast", "schedule": "occupancy"}']::jsonb[]) options;
SELECT method FROM irregpu_last_job();

SELECT round(x) AS x, round(y) AS y, round(angle) AS angle, round(scale::numeric, 1) AS scale
FROM pictures, gpu_hough(pg_temp.picture(150, 150, pg_temp.ell(70, 80, 45, 1.5)), template,
                         min_scale => 0.5, max_scale => 2);

-- Light on dark.
SELECT polarity, (SELECT count(*) FROM gpu_hough(negative, template, 0.9,
                                                 options => jsonb_build_object('polarity', polarity)))
FROM pictures, pg_temp.picture(100, 100, format('1 - (%s)', pg_temp.ell(50, 50, 0, 1))) negative,
     unnest('{auto, same, either}'::text[]) polarity;

-- A few percent of scale are found by default, unless the call gives its own range or tolerance.
CREATE TABLE larger AS SELECT pg_temp.picture(100, 100, pg_temp.ell(50, 50, 0, 1.04)) AS image;
SELECT most, options, (SELECT round(scale::numeric, 2)
                       FROM gpu_hough(image, template, max_scale => most, options => options))
FROM pictures, larger, (VALUES (1, '{}'::jsonb), (1, '{"scale_tolerance": 0}'), (1.01, '{}'),
                               (1.01, '{"scale_tolerance": 0.1}')) AS asked (most, options);

-- A template that is cropped to the box of the L, so that only its inner corner shows.
SELECT round(x) AS x, round(y) AS y, round(angle) AS angle
FROM pictures, gpu_hough(pair, gpu_image_crop(template, 11, 11, 43, 59)) ORDER BY x;

-- Of 12 squares that are 4 pixels apart, the template shows one, and slivers of eight more.
SELECT count(*) FROM pg_temp.picture(160, 130, '15.5 - greatest(
        abs(x - 30 - 34 * least(greatest(round((x - 30) / 34), 0), 3)),
        abs(y - 30 - 34 * least(greatest(round((y - 30) / 34), 0), 2)))') pack,
    gpu_hough(pack, gpu_image_crop(pack, 43, 43, 43, 43));

-- The end of a longer bar is no rectangle.
SELECT half, (SELECT count(*) FROM gpu_hough(
    pg_temp.picture(140, 40, format('0.5 + least(%s - abs(x - 70), 12 - abs(y - 20))', half)),
    pg_temp.picture(72, 36, '0.5 + least(30 - abs(x - 36), 12 - abs(y - 18))')))
FROM unnest('{30, 40, 60}'::int[]) half;

-- Only a notch tells the angle of a wafer.
SELECT round(angle) AS angle, score > 0.98 AS whole FROM gpu_hough(
    pg_temp.picture(140, 140, '0.5 + least(60 - (point(x, y) <-> point(70, 70)),
        (point(x, y) <-> point(70 + 60 * cosd(50), 70 + 60 * sind(50))) - 4)'),
    pg_temp.picture(130, 130, '0.5 + least(60 - (point(x, y) <-> point(65, 65)),
        (point(x, y) <-> point(125, 65)) - 4)'));

-- An object that touches the border, in a scene of odd sizes.
SELECT round(x) AS x, round(y) AS y, round(angle) AS angle
FROM pictures, gpu_hough(pg_temp.picture(401, 299, pg_temp.ell(370, 276, 90, 1), 240), template);

-- The image and the template are swapped.
SELECT count(*) FROM pictures, gpu_hough(template, pair);

-- Sixteen bits with a narrow range.
SELECT round(x) AS x, round(y) AS y, round(angle) AS angle
FROM pictures, gpu_hough((SELECT 'P5 240 120 65535 '::bytea
                              || string_agg('\x75'::bytea || substr(pair, n, 1), '' ORDER BY n)
                          FROM generate_series(16, length(pair)) n), template)
ORDER BY x;

\set VERBOSITY sqlstate
SELECT * FROM pictures, gpu_hough(pair, pg_temp.picture(40, 40, '0'));
\set VERBOSITY default

-- A square's outline has four lines.
SELECT round(abs(rho)) AS rho, round(theta)::int % 180 AS theta
FROM gpu_hough_lines(pg_temp.picture(200, 200, '1 - abs(greatest(abs(x - 100), abs(y - 90)) - 60)'))
ORDER BY 2, 1;

-- A line from (0, 1000) to (1999, 1017).
SELECT abs(theta - 90.49) < 0.05 AS tilted, least(x1, x2) < 10 AND greatest(x1, x2) > 1989 AS whole
FROM gpu_hough_lines(pg_temp.picture(2000, 1100, '(abs(y - 1000 - x * 17 / 1999) <= 0.5)::int', 995, 1022));

-- A washer is one object, with two rims.
CREATE TABLE washer AS
SELECT pg_temp.picture(160, 140, '12.5 - abs(sqrt((x - 85) ^ 2 + (y - 70) ^ 2) - 38)') AS image;
SELECT round(x) AS x, round(y) AS y, round(radius) AS radius
FROM washer, gpu_hough_circles(image, options => '{"rims": "all"}') ORDER BY radius;
SELECT polarity, round(radius) AS radius FROM washer, unnest('{either, dark, light}'::text[]) polarity,
    gpu_hough_circles(image, options => jsonb_build_object('polarity', polarity));
SELECT round(radius) AS radius FROM washer, gpu_hough_circles(image, min_radius => 40);
SELECT round(radius) AS radius FROM washer, gpu_hough_circles(image, max_radius => 40);

-- Points, far from the origin.
CREATE TABLE survey AS
SELECT 500000 + 30 * cosd(n * 2) AS x, 6700000 + 30 * sind(n * 2) AS y FROM generate_series(1, 180) n
UNION ALL SELECT 499900 + n, 6700080 FROM generate_series(0, 200) n;
SELECT round(x) AS x, round(y) AS y, round(radius) AS radius FROM gpu_hough_point_circles('survey');
SELECT round(least(x1, x2)) AS west, round(greatest(x1, x2)) AS east, round(y1) AS y
FROM gpu_hough_point_lines('survey');

-- The rows of rounded coordinates are no lines, and two close lines stay apart.
SELECT setseed(0.1);
CREATE TEMP TABLE rounded AS
SELECT round(500 * random()) AS x, round(500 * random()) AS y FROM generate_series(1, 5000);
SELECT count(*) FROM gpu_hough_point_lines('rounded');
CREATE TEMP TABLE two AS
SELECT 900 * random() AS x, 3 * random() - 1.5 AS y FROM generate_series(1, 60)
UNION ALL SELECT 400 + 300 * random(), 10 + 3 * random() - 1.5 FROM generate_series(1, 60);
SELECT round((y1 + y2) / 10)::int * 5 AS y FROM gpu_hough_point_lines('two') ORDER BY 1;

CREATE TABLE hook AS
SELECT n::float8 AS x, -20::float8 AS y FROM generate_series(-30, 30) n
UNION ALL SELECT 30, n FROM generate_series(-19, 20) n
UNION ALL SELECT 30 - n, 20 - n FROM generate_series(1, 15) n;
CREATE TABLE hooks AS
SELECT 500000 + x * cosd(70) - y * sind(70) AS east, 6700000 + x * sind(70) + y * cosd(70) AS north
FROM hook;
CREATE VIEW reversed AS SELECT east AS x, north AS y FROM hooks ORDER BY north DESC;
SELECT round(x) AS x, round(y) AS y, round(angle) AS angle
FROM gpu_hough_points('hooks', 'hook', x_column => 'east', y_column => 'north');
SELECT * FROM gpu_hough_points('hooks', 'hook', x_column => 'east', y_column => 'north')
EXCEPT SELECT * FROM gpu_hough_points('reversed', 'hook');

DROP VIEW reversed;
DROP TABLE pictures, larger, washer, survey, hook, hooks;
