-- The pixels that drawing makes are checked in test/t/test_pictures.py.
CREATE FUNCTION pg_temp.draw(matches jsonb, template bytea DEFAULT NULL) RETURNS bytea
RETURN gpu_hough_draw(('P5 40 30 255 ' || repeat('x', 1200))::bytea, matches, template);

-- The signature, and then the width, the height, 8 bits and RGB.
SELECT substr(png, 1, 8) AS signature, substr(png, 17, 10) AS header FROM pg_temp.draw('[]') png;
SELECT function, device FROM irregpu_last_job();
SELECT gpu_hough_draw(NULL, '[]') IS NULL AS no_image;

SELECT matches, pg_temp.draw(matches::jsonb) <> pg_temp.draw('[]') AS shows
FROM (VALUES (NULL), ('null'), ('[null]'),
             ('[{"id": "7", "x": null, "y": null, "error": "the picture is empty"}]'),
             ('[{"rho": null, "x1": null}]'),
             ('{"x": 9, "y": 9}'),
             ('{"x": 9, "y": 9, "angle": 1e300, "scale": 0}'),
             ('{"x": 9, "y": 9, "radius": 0}'),
             ('{"x": 9, "y": 9, "radius": 1e18}'),
             ('{"x": 1e9, "y": 9, "radius": 999999990}'),
             ('{"x": -1e400, "y": 1e400, "angle": 5}'),
             ('{"x1": 5, "y1": 5, "x2": 5, "y2": 5}'),
             ('{"x1": -1e400, "y1": 5, "x2": 1e400, "y2": 5}'),
             ('{"x1": -1e30, "y1": -9, "x2": 1e30, "y2": -9}'),
             ('{"rho": 20, "theta": 45}')) cases (matches);

SELECT pg_temp.draw('{"x": 9, "y": 9}') = pg_temp.draw('[{"x": 9, "y": 9}]') AS one_object,
       gpu_hough_draw(pg_temp.draw('{"x": 9, "y": 9}'), NULL) = pg_temp.draw('{"x": 9, "y": 9}')
           AS keeps_colours,
       pg_temp.draw('{"x": 9, "y": 9, "scale": 1e300}', ('P1 20 20 ' || repeat('0000011111', 40))::bytea)
           IS NOT NULL AS huge_outline;

SET irregpu.device = gpu;
SELECT pg_temp.draw('[]') IS NOT NULL AS needs_no_gpu;
RESET irregpu.device;

SELECT pg_temp.draw('5');
SELECT pg_temp.draw('[[{"x": 1, "y": 2}]]');
SELECT pg_temp.draw('[{"x": 1, "y": 2}, {"left": 1}]');
SELECT pg_temp.draw('{"x": 1, "y": "NaN"}');
SELECT pg_temp.draw('{"x1": 1, "y1": 2, "x2": null, "y2": 3}');
SELECT pg_temp.draw('{"x": 1, "y": 2, "radius": -3}');
SELECT pg_temp.draw(to_jsonb(array_fill(NULL::int, ARRAY[1000001])));
SELECT pg_temp.draw('[]', 'P1 2 2 0000');
SELECT pg_temp.draw('[]', 'GIF89a');
SELECT pg_temp.draw('[]', '');
SELECT gpu_hough_draw('P5 60000 60000 255 ', '[]');
SELECT gpu_hough_draw(substr(pg_temp.draw('[]'), 1, 60), '[]');
SELECT gpu_hough_draw(encode(pg_temp.draw('[]'), 'base64')::bytea, '[]');
