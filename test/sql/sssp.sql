-- Rows come in the order of the vertex ids, so these need no ORDER BY.
CREATE TABLE edges (id bigint, source bigint, target bigint, cost float8);
CREATE PROCEDURE edges_are(VARIADIC arcs text[]) LANGUAGE sql AS $$
    TRUNCATE edges;
    INSERT INTO edges
    SELECT id, nullif(part[1], '')::bigint, nullif(part[2], '')::bigint, nullif(part[3], '')::float8
    FROM unnest(arcs) WITH ORDINALITY AS arc(text, id), regexp_split_to_array(text, '[>:]') part;
$$;

CALL edges_are('1>2:7', '1>3:2', '3>2:3', '2>4:1', '5>1:1');
SELECT * FROM gpu_sssp('edges', 1);
SELECT * FROM gpu_sssp('edges', 1, options => '{"method": "mask"}');
SELECT * FROM gpu_sssp('edges', 4);
SELECT * FROM gpu_sssp('edges', 4, directed => false);

-- max_distance is inclusive.
SELECT * FROM gpu_sssp('edges', 1, max_distance => 5);
SELECT * FROM gpu_sssp('edges', 1, max_distance => 0);
SELECT count(*) FROM gpu_sssp('edges', 1, max_distance => NULL);

-- Of parallel edges the cheapest counts, and of equally cheap ones the lowest id.
CALL edges_are('10>20:2', '10>20:1', '10>20:1');
SELECT * FROM gpu_sssp('edges', 10);
UPDATE edges SET id = NULL WHERE id = 2;
SELECT * FROM gpu_sssp('edges', 10);

-- Ids are any 64-bit integers, and memory does not grow with them.
CALL edges_are('1>17179869185:2', '17179869185>3:1');
SELECT * FROM gpu_sssp('edges', 1);
SELECT (details -> 'peak_bytes')::bigint - (device = 'cpu')::int * 4194304 < 1000000 AS small FROM irregpu_last_job();
CALL edges_are('1>-1:1', '-1>3:1');
SELECT * FROM gpu_sssp('edges', 1);
CALL edges_are('0>9223372036854775807:1', '9223372036854775807>-9223372036854775808:1');
SELECT * FROM gpu_sssp('edges', 0);

-- Distances are float8 throughout.
CALL edges_are('1>2:16777216', '2>3:1');
SELECT * FROM gpu_sssp('edges', 1);

-- Costs that are zero, or vanish in rounding, still give a tree.
CALL edges_are('0>1:0', '1>2:100');
SELECT * FROM gpu_sssp('edges', 0, directed => false);
CALL edges_are('9>3:1e17', '3>2:1', '2>1:1', '1>1:0', '9>8:-0');
SELECT * FROM gpu_sssp('edges', 9, directed => false);

-- Ties go to the lowest vertex id, on every run.
TRUNCATE edges;
INSERT INTO edges SELECT i, 1, i, 1 FROM generate_series(10000, 2, -1) i;
INSERT INTO edges SELECT -i, i, 0, 2 FROM generate_series(10000, 2, -1) i;
SELECT tree.*, count(*)
FROM generate_series(1, 20) run, gpu_sssp('edges', 1 + 0 * run) tree
WHERE vertex = 0 GROUP BY 1, 2, 3, 4;
UPDATE edges SET cost = source WHERE target = 0;
SELECT * FROM gpu_sssp('edges', 1) WHERE vertex = 0;

-- A NULL end, or a NULL or infinite cost, is no arc. The ends of a closed edge are still vertices.
CALL edges_are('1>2:1', '2>:1', '>3:1', '2>4:', '2>5:Infinity', '2>6:-Infinity');
SELECT * FROM gpu_sssp('edges', 1);
SELECT * FROM gpu_sssp('edges', 5);
SELECT * FROM gpu_sssp('edges', 3);

-- Negative costs.
CALL edges_are('1>2:4', '2>3:-2', '1>3:3');
SELECT * FROM gpu_sssp('edges', 1);
\echo :SQLSTATE
SELECT * FROM gpu_sssp('edges', 1, options => '{"negative": "skip"}');
SELECT * FROM gpu_sssp('edges', 1, options => '{"negative": "allow"}');
SELECT * FROM gpu_sssp('edges', 1, max_distance => 2, options => '{"negative": "allow"}');
SELECT * FROM gpu_sssp('edges', 1, directed => false, options => '{"negative": "allow"}');

-- A negative cycle matters only where it is reached, and one that sums to zero never does.
CALL edges_are('1>2:1', '2>3:-1', '3>2:1', '4>5:-1', '5>4:0.5');
SELECT * FROM gpu_sssp('edges', 1, options => '{"negative": "allow"}');
SELECT * FROM gpu_sssp('edges', 4, options => '{"negative": "allow"}');

CALL edges_are('1>2:0.1', '2>3:0.7', '3>2:-0.7');
SELECT * FROM gpu_sssp('edges', 1, options => '{"negative": "allow"}');

-- With a reverse cost, a negative cost means no arc.
CREATE TABLE ways (gid int, source int, target int, cost float8, reverse_cost float8);
INSERT INTO ways VALUES (1, 1, 2, 1, -1), (2, 3, 2, -1, 2), (3, 3, 4, 5, 0.5), (4, 4, 1, -1, -1);
SELECT * FROM gpu_sssp('ways', 1);
SELECT * FROM gpu_sssp('ways', 4);
SELECT * FROM gpu_sssp('ways', 1, directed => false);
SELECT * FROM gpu_sssp('ways', 1, options => '{"negative": "allow"}');

-- The first faulty row is named.
CALL edges_are('1>2:1', '2>3:NaN', '3>4:-0.1');
SELECT * FROM gpu_sssp('edges', 1);
SELECT * FROM gpu_sssp('edges', 1, id_column => '', options => '{"negative": "skip"}');

-- A sum past float8 is an error, not an unreachable vertex.
CALL edges_are('1>2:1e308', '2>3:1e308');
SELECT * FROM gpu_sssp('edges', 1);
\echo :SQLSTATE
SELECT * FROM gpu_sssp('edges', 1, max_distance => 1e308);
SELECT * FROM gpu_distances('edges', '{1, 2}', '{2, 3}');

-- It is none where the answer does not need that sum, and short routes stay short.
INSERT INTO edges SELECT n, n, n + 1, 1 FROM generate_series(4, 2000) n;
INSERT INTO edges VALUES (3, 1, 4, 1);
SELECT * FROM gpu_path('edges', 1, 5);
SELECT method FROM irregpu_last_job();
SELECT * FROM gpu_distances('edges', '{1}', '{2, 2001}');
SELECT * FROM gpu_path('edges', 2, 3);
SELECT * FROM gpu_path('edges', 1, 3);
CALL edges_are('1>2:-1e308', '2>3:-1e308');
SELECT * FROM gpu_sssp('edges', 1, options => '{"negative": "allow"}');

TRUNCATE edges;
SELECT * FROM gpu_sssp('edges', 1);
\echo :SQLSTATE

DROP PROCEDURE edges_are;
DROP TABLE edges, ways;
