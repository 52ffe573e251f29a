-- How coordinates become a lattice. Every cell is fixed, so the size of the lattice tells all.
CREATE FUNCTION pg_temp.cells(points text, absent text DEFAULT 'error') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    EXECUTE format('CREATE TEMP VIEW points AS SELECT *, 0 AS value FROM (%s) p (x, y)', points);
    PERFORM FROM gpu_poisson('points'::text::regclass, options => jsonb_build_object('absent', absent));
    DROP VIEW points;
    RETURN details->>'cells' FROM irregpu_last_job();
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN concat_ws(E'\n', SQLSTATE || ' ' || SQLERRM, nullif(detail, ''));
END $$;

CREATE FUNCTION pg_temp.jitter(seed int) RETURNS float8 RETURN hashint4(seed) / 2147483648.0;
CREATE TEMP VIEW ij AS SELECT i, j, i * 1000 + j AS n FROM generate_series(0, 39) i, generate_series(0, 29) j;

\pset format unaligned
\pset tuples_only on

-- All of these have 40 x 30 cells.
SELECT name, pg_temp.cells('SELECT ' || points, absent) FROM (VALUES
    ('tenths', '0.1::float8 * i, -0.1::float8 * j FROM ij', 'error'),
    ('sums', '0.1::float8 * (i + j) - 0.1::float8 * j, j FROM ij', 'error'),
    ('float4', '(170 + i / 3600.0)::float4, (60 + j / 3600.0)::float4 FROM ij', 'error'),
    ('six decimals', 'round((24 + i / 3600.0 + 1e-6 * pg_temp.jitter(n))::numeric, 6),
                      round((60 + j / 3600.0 + 1e-6 * pg_temp.jitter(-n))::numeric, 6) FROM ij', 'wall'),
    ('1% jitter', 'i + 0.01 * pg_temp.jitter(n), j + 0.01 * pg_temp.jitter(-n) FROM ij', 'error'),
    ('whole metres', 'round(i * 926.625), round(j * 926.625) FROM ij', 'error'),
    ('missing lines', 'i + 0.01 * pg_temp.jitter(n), j FROM ij WHERE i NOT BETWEEN 3 AND 37 AND j <> 7', 'wall'),
    ('samples', '* FROM (VALUES (0, 0), (1, 1), (7, 29), (39, 11)) v', 'solve')) v (name, points, absent);

SELECT name, pg_temp.cells('SELECT ' || points, absent) FROM (VALUES
    ('one cell', '0.5, 0.5', 'error'),
    ('one row of 40', 'i / 8.0, 5 FROM ij WHERE j = 0', 'error'),
    ('one jittered column of 30', '3 + 0.001 * pg_temp.jitter(n), j FROM ij WHERE i = 0', 'error'),
    ('2 x 30, narrow', 'i * 1e-3, j FROM ij WHERE i < 2', 'error'),
    ('two islands in 2003 x 30', '(i % 3 + i / 3 * 2000) / 2.0, j FROM ij WHERE i < 6', 'wall'),
    ('300 x 200, jittered', 'i + 0.01 * pg_temp.jitter(i * 999 + j), j / 10.0
                             FROM generate_series(1, 300) i, generate_series(1, 200) j', 'error')
) v (name, points, absent);

-- These are refused.
SELECT name, pg_temp.cells('SELECT ' || points, absent) FROM (VALUES
    ('scattered', '* FROM (VALUES (0, 0), (7, 29), (39, 11)) v', 'solve'),
    ('stray', 'i + (n = 7003)::int * 0.37, j FROM ij', 'wall'),
    ('stray halfway', 'i, j + (n = 7003)::int * 0.5 FROM ij', 'error'),
    ('stray first', 'i - (i = 0)::int * 0.3, j FROM ij', 'error'),
    ('stray in jitter', 'round((i + 0.005 * pg_temp.jitter(n))::numeric, 3) + (n = 7003)::int * 0.3, j FROM ij', 'error'),
    ('stray among few', '* FROM (VALUES (0, 0), (1, 0), (1.37, 1), (2, 0)) v', 'error'),
    ('drifting', 'i + i * i / 5000.0, j FROM ij', 'error'),
    ('absent', 'i / 10.0, j FROM ij WHERE n NOT IN (3004, 2005)', 'error'),
    ('absent line', 'i, j FROM ij WHERE i <> 4', 'error'),
    ('absent among few', '* FROM (VALUES (0, 0), (20, 0), (30, 0)) v', 'error'),
    ('twice', 'i, j FROM ij UNION ALL VALUES (9, 9), (30, 2)', 'error'),
    ('twice, nearly', 'i * 0.1::float8, j FROM ij UNION ALL VALUES (0.3, 2)', 'error'),
    ('all five times', 'i / 2.0, j FROM ij, generate_series(1, 5)', 'error'),
    ('gigantic', '* FROM (VALUES (0, 0), (1, 1), (30000, 30000)) v', 'solve'),
    ('outlier', 'i / 2.0, j FROM ij UNION ALL VALUES (1e12, 0)', 'wall'),
    ('endless', '* FROM (VALUES (-1e308, 0), (1e308, 0)) v', 'wall'),
    ('tiny', 'i * 1e-200, j FROM ij', 'error'),
    ('NaN', 'i, j FROM ij UNION ALL VALUES (1, ''NaN''::float8)', 'error'),
    ('infinite', 'i, j FROM ij UNION ALL VALUES (''-Infinity''::float8, 1)', 'error')) v (name, points, absent);

-- Steps of 30.87, rounded to whole numbers, are not samples of a lattice 1 apart.
CREATE TEMP VIEW rounded AS SELECT round(i * 30.87) AS x, i AS value FROM generate_series(0, 40) i;
SELECT count(*) FROM gpu_poisson('rounded', options => '{"absent": "solve"}');

-- Nor are wells, whether or not their coordinates are whole numbers.
CREATE TEMP TABLE wells (x, y, z) AS VALUES (1774, 3127, 10), (1727, 3074, 11), (1867, 3053, 6), (0, 0, 2), (1009, 846, 3);
SELECT count(*) FROM gpu_poisson('wells', options => '{"absent": "solve", "dx": 40, "dy": 40}');
CREATE TEMP VIEW surveyed AS SELECT x + z / 7.0 AS x, y + z / 3.0 AS y, z FROM wells;
SELECT count(*) FROM gpu_poisson('surveyed', options => '{"absent": "solve", "dx": 40, "dy": 40}');
