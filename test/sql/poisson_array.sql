-- Arrays, options and heat maps. The solvers' accuracy is checked in test/t.
CREATE FUNCTION pg_temp.rounded(cells float8[]) RETURNS text RETURN cells::numeric(20, 3)[];

SELECT pg_temp.rounded(gpu_poisson_array('{{50,4,8,50},{100,NULL,NULL,100}}'));
SELECT function, method, details->'cells' AS cells, details->'grids' AS grids FROM irregpu_last_job();
SELECT pg_temp.rounded(gpu_poisson_array(value::float8[], source::float8[], conductivity::float8[], options::jsonb))
FROM (VALUES ('[-1:1]={0,NULL,4}', NULL, NULL, NULL),
             ('[5:7][0:0]={{0},{NULL},{4}}', NULL, NULL, NULL),
             ('{7}', NULL, NULL, NULL),
             ('{}', '{}', NULL, NULL),
             (NULL, '{1}', NULL, NULL),
             ('{0,NULL,NULL,0}', '[0:3]={NULL,3,NULL,NULL}', NULL, NULL),
             ('{0,NULL,0}', '{2,2,2}', NULL, '{"dx": 0.5}'),
             ('{0,NULL,NULL,6}', NULL, '{1,1,3,3}', NULL),
             ('{{0,0,0},{10,NULL,10},{0,0,0}}', NULL, NULL, '{"dx": 1, "dy": 2}'),
             ('{0,-9999,4}', NULL, NULL, '{"nodata": -9999}'),
             ('{0,-9999.900390625,4}', NULL, NULL, '{"nodata": -9999.9}'),
             ('{0,NaN,NULL,3}', NULL, NULL, '{"nodata": "NaN"}'),
             ('{0,NULL,4}', NULL, NULL, '{"nodata": 1e-300, "initial": -5}'),
             ('{0,NULL,4}', NULL, NULL, '{"nodata": null, "method": "jacobi", "tile": 2}'),
             ('{0,NULL,4}', NULL, NULL, '{"method": "hierarchical", "tile": 3, "sub_iterations": 2}'),
             ('{0,1,4,NULL,16,25,36}', NULL, NULL, '{"fill": "biharmonic"}')
     ) cases (value, source, conductivity, options);

-- Every way of storing an array gives the same. These take several batches each way.
CREATE TEMP TABLE stored (how text, value float8[], source float8[]);
CREATE TEMP VIEW made AS
SELECT array_agg(value ORDER BY y) AS value, array_agg(source ORDER BY y) AS source
FROM (SELECT y, array_agg(CASE WHEN x % 2 = 0 OR y % 2 = 0 THEN x * x + y END::float8 ORDER BY x) AS value,
             array_agg(CASE WHEN x % 2 = 1 THEN -2 END::float8 ORDER BY x) AS source
      FROM generate_series(0, 500) y, generate_series(0, 700) x GROUP BY y) lines;
INSERT INTO stored SELECT 'compressed', * FROM made;
ALTER TABLE stored ALTER value SET STORAGE EXTERNAL, ALTER source SET STORAGE EXTERNAL;
INSERT INTO stored SELECT 'external', value[:][:], source[:][:] FROM stored;
SELECT how, pg_column_compression(value) IS NOT NULL AS is_compressed, array_dims(u),
       (SELECT max(abs(cell - ((n - 1) % 701) ^ 2 - (n - 1) / 701)) < 0.1
        FROM unnest(u) WITH ORDINALITY c (cell, n)) AS is_solved
FROM (TABLE stored UNION ALL SELECT 'in memory', value[:][:], source[:][:] FROM stored WHERE how = 'external') s,
     gpu_poisson_array(value, source, options => '{"tolerance": 1e-12}') u;

DO $$
DECLARE
    expanded float8[] := '{0}';
BEGIN
    expanded[4] := 3;
    RAISE NOTICE '%', pg_temp.rounded(gpu_poisson_array(expanded));
END $$;

SELECT gpu_poisson_array('{{{1}}}');
SELECT gpu_poisson_array('{{1,2,3},{4,5,6}}', '{{1,2},{3,4},{5,6}}');
SELECT gpu_poisson_array('{1}', conductivity => '{}');
SELECT gpu_poisson_array('[0:1][5:6]={{1,2},{3,NULL}}', conductivity => '{{1,1},{NULL,NULL}}');
SELECT gpu_poisson_array('[3:3]={NULL}', '{1}');
SELECT gpu_poisson_array('{{1,NULL},{Infinity,1}}');

SELECT gpu_poisson_array('{1}', options => '{"absent": "wall"}');
SELECT gpu_poisson_array('{1}', options => '{"tolerence": 0.1}');
SELECT gpu_poisson_array('{1}', options => '{"tolerance": 1}');
SELECT gpu_poisson_array('{1}', options => '{"dx": 0}');
SELECT gpu_poisson_array('{1}', options => '{"overlap": 3}');
SELECT gpu_poisson_array('{1}', options => '{"overlap": 8, "tile": 8}');
SELECT gpu_poisson_array('{1}', options => '{"nodata": "none"}');
SELECT gpu_poisson_array('{1}', '{1}', options => '{"fill": "biharmonic"}');
SELECT gpu_poisson_array('{1,1}', conductivity => '{1,2}', options => '{"fill": "biharmonic"}');
SELECT gpu_poisson_array('{1}', options => '{"fill": "biharmonic", "method": "jacobi"}');

-- The signature, and then the width, the height, 8 bits and RGB.
SELECT substr(png, 1, 8) AS signature, substr(png, 17, 10) AS header
FROM (VALUES ('{{1,2,3},{4,5,6}}'), ('{1,2,3}')) v (value), gpu_poisson_draw(value::float8[]) png;
SELECT a, b, gpu_poisson_draw(a::float8[]) = gpu_poisson_draw(b::float8[]) AS alike
FROM (VALUES ('{0,1,2}', '{-1.7e308,0,1.7e308}'), ('{0,1,2}', '{0,5e-324,1e-323}'), ('{0,1,2}', '{2,1,0}'),
             ('{0,NULL,NULL,1}', '{0,NaN,-Infinity,1}'), ('{5,5}', '{0,-0}'), ('{5,5}', '{NULL,NULL}')) v (a, b);
SELECT gpu_poisson_draw(NULL) IS NULL AS of_null, gpu_poisson_draw('{}') IS NULL AS of_empty;
SELECT gpu_poisson_draw('{{{1}}}');
SELECT gpu_poisson_draw(array_fill(0, '{1000001}'));
