CREATE TABLE ways (gid int, source int, target int, cost float8, reverse_cost float8);
INSERT INTO ways VALUES (12, 1, 2, 2, 2), (32, 3, 2, 2, 2), (13, 1, 3, 3, -1), (34, 3, 4, 1, 5), (89, 8, 9, -1, -1);
\set edges '''SELECT gid AS id, source, target, cost, reverse_cost FROM ways'''

SELECT * FROM gpu_dijkstra(:edges, 1, 4);

-- A plain SELECT is read directly, and shares its graph with our own functions.
SET client_min_messages = warning;
SELECT count(*) FROM gpu_path('ways', 1, 4);
SELECT resident, details ->> 'reader' AS reader FROM irregpu_last_job();
RESET client_min_messages;

SELECT * FROM gpu_dijkstra(:edges, ARRAY[4, 2, 99], 1);
SELECT * FROM gpu_dijkstra(:edges, 'SELECT 4 AS source, 1 AS target', directed => false);
SELECT * FROM gpu_dijkstraCost(:edges, 1, '{1, 4, 9}'::numeric[]);
SELECT * FROM gpu_dijkstraCostMatrix(:edges, ARRAY[4, 1]::smallint[]);
SELECT * FROM gpu_drivingDistance(:edges, ARRAY[3, 0, 99], 2);
SELECT * FROM gpu_drivingDistance(:edges, ARRAY[0, 1, 4], 9, equicost => true);
SELECT * FROM gpu_johnson('SELECT source, target, cost FROM ways WHERE gid < 20');
SELECT count(*) FROM gpu_floydWarshall('TABLE ways; -- a comment', false);

-- No rows.
SELECT * FROM gpu_dijkstra(:edges, 1, 1);
SELECT * FROM gpu_dijkstra(:edges, 1, NULL::int);
SELECT * FROM gpu_dijkstra(NULL, 1, 2);
SELECT * FROM gpu_drivingDistance(:edges, 1, -1);
SELECT gpu_drivingDistance(:edges, 1, 'NaN');

PREPARE all_ways AS SELECT gid AS id, * FROM ways;
SELECT * FROM gpu_dijkstraCost('all_ways', 1, 4);
PREPARE some_ways(int) AS SELECT gid AS id, * FROM ways WHERE gid < $1;
SELECT * FROM gpu_dijkstraCost('some_ways', 1, 4);

SELECT * FROM gpu_dijkstra('SELECT * FROM ways', 1, 4);
SELECT * FROM gpu_dijkstra('SELECT gid::text AS id, * FROM ways', 1, 4);
SELECT * FROM gpu_dijkstra('SELECT gid AS id, source, target, nullif(cost, 3) AS cost FROM ways', 1, 4);
\echo :SQLSTATE
SELECT * FROM gpu_dijkstra('SELECT id FROM ways', 1, 4);
SELECT * FROM gpu_dijkstra(:edges, ARRAY['1'], 4);
SELECT * FROM gpu_dijkstra(:edges, 'SELECT 1 AS source, NULL::int AS target');

-- As in pgRouting, names match exactly, and the first column of a name counts.
SELECT * FROM gpu_dijkstraCost('SELECT gid AS id, source, target, cost, 1 AS "Reverse_Cost" FROM ways', 4, 1);
SELECT * FROM gpu_dijkstraCost('SELECT gid AS id, 10 AS cost, * FROM ways', 1, 4);

-- The query may name a table that does not exist yet when the statement is planned.
SELECT CASE WHEN to_regclass('later') IS NOT NULL THEN (SELECT count(*) FROM gpu_johnson('TABLE later')) END;
CREATE FUNCTION pairs_in_a_copy() RETURNS bigint LANGUAGE sql AS $$
    CREATE TEMP TABLE later ON COMMIT DROP AS TABLE ways;
    SELECT count(*) FROM gpu_johnson('TABLE later', false);
$$;
SELECT pairs_in_a_copy();
DROP FUNCTION pairs_in_a_copy;

-- A covering index does not turn the direct reader off.
CREATE TABLE wide AS SELECT n AS source, n + 1 AS target, 1 AS cost, repeat('x', 900) FROM generate_series(1, 900) n;
CREATE INDEX ON wide (source, target, cost);
VACUUM ANALYZE wide;
SELECT count(*) FROM gpu_dijkstra('SELECT source AS id, source, target, cost FROM wide', 1, 3);
SELECT details ->> 'reader' AS reader FROM irregpu_last_job();
DROP TABLE wide;

-- The query can change nothing.
SELECT * FROM gpu_johnson('');
SELECT * FROM gpu_johnson('TABLE ways; DROP TABLE ways');
SELECT * FROM gpu_johnson('DELETE FROM ways RETURNING *');
SELECT * FROM gpu_johnson('WITH gone AS (DELETE FROM ways RETURNING *) TABLE gone');
SELECT * FROM gpu_johnson('SELECT * INTO copied FROM ways');
SELECT * FROM gpu_johnson('TABLE ways FOR UPDATE');
SELECT count(*) FROM ways;

DROP TABLE ways;
