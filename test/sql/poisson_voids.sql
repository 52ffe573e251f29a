-- gpu_fill_voids, gpu_poisson_flux, and what stays NULL. Larger cases meet SciPy in test/t.
CREATE FUNCTION pg_temp.rounded(cells float8[]) RETURNS text RETURN cells::numeric(20, 3)[];
\pset format unaligned
\pset null NULL

CREATE TEMP TABLE island AS
SELECT '{{5,5,5,NULL,NULL},{5,NULL,5,NULL,NULL},{5,5,5,NULL,NULL}}'::float8[] AS value,
       '{{1,1,1,0,0},{1,1,1,0,0},{1,1,1,0,0}}'::float8[] AS land;
SELECT distance, gpu_fill_voids(value, distance) FROM island, unnest('{NULL,0,0.9,1,Infinity}'::float8[]) distance;
SELECT function, details->'cells' AS cells FROM irregpu_last_job();
SELECT fill, gpu_poisson_array(value, conductivity => land, options => jsonb_build_object('fill', fill))
FROM island, unnest('{harmonic,biharmonic}'::text[]) fill;

SELECT what, gpu_fill_voids(value::float8[], distance, options::jsonb) FROM (VALUES
    ('a line has only its ends for an edge', '[-1:3]={NULL,1,NULL,3,NULL}', NULL, NULL),
    ('so has one row', '{{NULL,1,NULL,3,NULL}}', NULL, NULL),
    ('and one column', '{{NULL},{1},{NULL},{3},{NULL}}', NULL, NULL),
    ('a corner lets the outside in', '{{NULL,1,1},{1,NULL,1},{1,1,1}}', NULL, NULL),
    ('a diagonal', '{{7,NULL,NULL},{NULL,NULL,NULL}}', sqrt(2), NULL),
    ('marks', '{-9999,1,-9999,3}', NULL, '{"nodata": -9999}'),
    ('no data', '{{NULL,NULL},{NULL,NULL}}', 5, NULL),
    ('no void', '{1}', NULL, NULL),
    ('empty', '{}', NULL, NULL),
    ('NULL', NULL, NULL, NULL)) cases (what, value, distance, options);

-- The cubic through these dips below 0, which a band of bytes cannot hold.
SELECT options, pg_temp.rounded(gpu_fill_voids(value, options => options)) AS voids,
       pg_temp.rounded(gpu_poisson_array(value, options => options)) AS poisson
FROM (VALUES ('{30,15,2,NULL,NULL,2,15,30,1}'::float8[])) v (value),
     unnest(ARRAY['{"fill": "biharmonic"}', '{"fill": "biharmonic", "clamp": "none"}',
                  '{"fill": "biharmonic", "clamp": "rim"}', '{"fill": "biharmonic", "clamp": "data"}']::jsonb[]) options;

-- Whole numbers come out whole, and a huge value elsewhere does not round a half.
SELECT gpu_poisson_array('{-3,NULL,NULL,NULL,NULL,NULL,3}'), pg_temp.rounded(gpu_poisson_array('{1e15,0,NULL,1}'));
SELECT gpu_poisson_array(tile) FROM (VALUES ('{{1,NULL},{1,1}}'::float8[]), ('{{NULL,NULL},{NULL,NULL}}')) t (tile);

SELECT gpu_fill_voids('{1}', -1);
SELECT gpu_fill_voids('{1}', 'NaN');
SELECT gpu_fill_voids('{1,NULL,-9999,2}');
SELECT gpu_fill_voids('{{1}}', options => '{"dx": 2}');
SELECT gpu_poisson_array('{1,NULL,NULL}', conductivity => '{1,0,1}');

SELECT what, flux.* FROM (VALUES
    ('a line', '[0:2]={4,3,5}', NULL, '{"dx": 0.5}'),
    ('a plane', '[0:1][5:7]={{9,6,6},{1,2,8}}', NULL, '{"dx": 1, "dy": 2}'),
    ('a harmonic mean', '{2,0}', '{1,3}', NULL),
    ('NULL and closed', '{1,NULL,2,NULL,3,-9999}', '{1,1,1,0,1,1}', '{"nodata": -9999}'),
    ('one column', '{{1},{3}}', NULL, NULL),
    ('one cell', '{1}', NULL, NULL),
    ('empty', '{}', NULL, NULL),
    ('NULL', NULL, NULL, NULL)) cases (what, value, conductivity, options),
    gpu_poisson_flux(value::float8[], conductivity::float8[], options::jsonb) flux;

SELECT gpu_poisson_flux('{1,2}', '{1}');
SELECT gpu_poisson_flux('{1,2}', '{1,NULL}');
SELECT gpu_poisson_flux('{1,2}', '{1,-1}');
SELECT gpu_poisson_flux('{1,NaN}');
SELECT gpu_poisson_flux('{1e300,0}', '{1e300,1e300}');
