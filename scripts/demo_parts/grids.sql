\echo 'Generating a terrain of 400 x 400 heights, with 25 round voids.'
CREATE TABLE terrain AS
SELECT x, y, truth, CASE WHEN point(x % 80, y % 80) <-> point(40, 40) > 15 THEN truth END AS value
FROM generate_series(0, 399) y, generate_series(0, 399) x,
     LATERAL (SELECT 800 + 200 * sin(x / 50.0::float8) * cos(y / 35.0::float8)
                         + 40 * sin((x + 2 * y) / 45.0::float8) AS truth) hills;

\timing on
\set ECHO queries
\echo 'Filling the voids with a stretched membrane, and with a stiff plate, which carries slopes in:'
SELECT fill, count(*) AS cells, round(sqrt(avg((filled.value - truth) ^ 2))::numeric, 2) AS rms_error
FROM unnest('{harmonic, biharmonic}'::text[]) fill,
     gpu_poisson('terrain', options => jsonb_build_object('fill', fill)) filled
     JOIN terrain USING (x, y)
WHERE solved GROUP BY fill ORDER BY rms_error DESC;
\set ECHO none
\timing off
