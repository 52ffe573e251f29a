-- The result of `fan` spans three batches, and that of `line` fits in one.
CREATE TABLE fan AS SELECT i AS id, 0 AS source, i AS target, i % 100 AS cost FROM generate_series(1, 130000) i;
CREATE TABLE line AS SELECT i AS id, i AS source, i + 1 AS target, 2 AS cost FROM generate_series(1, 4) i;
ANALYZE fan, line;

CREATE FUNCTION plan_of(query text, options text DEFAULT '') RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('EXPLAIN (%s FORMAT json) %s', options, query) INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

-- Runs a query with and without the custom scan.
CREATE FUNCTION both_ways(query text, OUT custom_scan boolean, OUT rows bigint, OUT same boolean)
LANGUAGE plpgsql AS $$
DECLARE
    digest text := format('SELECT count(*), md5(string_agg(q::text, '','')) FROM (%s OFFSET 0) q', query);
    streamed text;
    ordinary text;
BEGIN
    custom_scan := plan_of(query, 'VERBOSE,')::text LIKE '%"Custom Scan"%';
    EXECUTE digest INTO rows, streamed;
    SET LOCAL irregpu.enable_custom_scan = off;
    EXECUTE digest INTO rows, ordinary;
    RESET irregpu.enable_custom_scan;
    same := streamed IS NOT DISTINCT FROM ordinary;
END $$;

EXPLAIN (COSTS OFF) SELECT sum(distance) FROM gpu_sssp('line', 1) tree WHERE vertex > 2;

SELECT plan ->> 'Device' = (irregpu_last_job()).device AS device, plan ->> 'Method' AS method,
       plan ?& '{Read Time, Build Time, Compute Time}' AS timed
FROM plan_of($$SELECT * FROM gpu_sssp('line', 1)$$, 'ANALYZE,') plan;

-- Estimates follow the table.
SELECT plan_of($$SELECT * FROM gpu_sssp('line', 1)$$) -> 'Plan Rows' AS line,
       plan_of($$SELECT * FROM gpu_sssp('fan', 0)$$) -> 'Plan Rows' AS fan,
       plan_of($$SELECT * FROM gpu_bfs('fan', 0, max_depth => 2)$$) -> 'Plan Rows' AS limited;

SELECT shape, custom_scan, rows, same FROM (VALUES
    ('all', $$SELECT * FROM gpu_sssp('fan', 0)$$),
    ('no columns', $$SELECT count(*) FROM gpu_sssp('fan', 0)$$),
    ('reordered', $$SELECT edge, depth, edge + 1 AS next FROM gpu_bfs('fan', 0)$$),
    ('aliased', $$SELECT d FROM gpu_sssp('line', 1) AS t(v, d) WHERE v > 2$$),
    ('filtered', $$SELECT vertex FROM gpu_sssp('fan', 0) WHERE distance < 1 AND edge > 5$$),
    ('limited', $$SELECT * FROM gpu_sssp('fan', 0) LIMIT 3$$),
    ('sorted', $$SELECT vertex FROM gpu_sssp('fan', 0) ORDER BY distance DESC, vertex$$),
    ('expanded', $$SELECT generate_series(1, depth), vertex FROM gpu_bfs('line', 1)$$),
    ('joined', $$SELECT cost, depth FROM gpu_bfs('line', 1) JOIN line ON id = edge ORDER BY id$$),
    ('outer joined', $$SELECT id, known FROM line LEFT JOIN (SELECT vertex, coalesce(edge, 0) AS known
                       FROM gpu_bfs('line', 3)) t ON vertex = id ORDER BY id$$),
    ('lateral', $$SELECT id, t.* FROM line, gpu_sssp('line', source) t WHERE vertex <> target$$),
    ('lateral table', $$SELECT t.* FROM unnest('{line, fan}'::regclass[]) r, gpu_sssp(r, 1) t$$),
    ('sub-select argument', $$SELECT * FROM gpu_sssp('line', (SELECT max(id) FROM line))$$),
    ('correlated', $$SELECT (SELECT max(depth) FROM gpu_bfs('line', (SELECT line.id))) FROM line$$),
    ('rewound', $$SELECT (SELECT max(vertex) FROM gpu_sssp('fan', 0) WHERE distance = id) FROM line$$),
    ('left early', $$SELECT (SELECT vertex FROM gpu_bfs('fan', 0) WHERE edge > id LIMIT 1) FROM line$$),
    ('two at once', $$SELECT * FROM gpu_bfs('fan', 0) UNION ALL SELECT * FROM gpu_bfs('fan', 7)$$),
    ('whole row', $$SELECT t FROM gpu_sssp('line', 1) t$$),
    ('ordinality', $$SELECT * FROM gpu_sssp('line', 1) WITH ORDINALITY$$),
    ('rows from', $$SELECT * FROM ROWS FROM (gpu_bfs('line', 1), generate_series(1, 2))$$),
    ('select list', $$SELECT gpu_sssp('fan', 0) LIMIT 70000$$),
    ('locking', $$SELECT id FROM line, gpu_bfs('line', 2) WHERE id = edge FOR UPDATE OF line$$)
) AS shapes(shape, query), both_ways(query);

-- A rescan with the same arguments does not run the job again.
CREATE SEQUENCE readings;
CREATE VIEW counted AS SELECT * FROM line WHERE nextval('readings') > 0;
SELECT (SELECT count(*) FROM gpu_bfs('counted', 1) WHERE depth < id) FROM line;
SELECT last_value FROM readings;

-- Cursors move both ways across batches, and outlive their transaction.
BEGIN;
DECLARE tree SCROLL CURSOR WITH HOLD FOR SELECT * FROM gpu_sssp('fan', 0);
FETCH BACKWARD 1 FROM tree;
FETCH 2 FROM tree;
FETCH LAST FROM tree;
MOVE BACKWARD 100000 IN tree;
FETCH BACKWARD 2 FROM tree;
SELECT function, phase FROM irregpu_jobs WHERE pid = pg_backend_pid();
COMMIT;
SELECT count(*) FROM irregpu_jobs WHERE pid = pg_backend_pid();
FETCH 1 FROM tree;
CLOSE tree;

-- A cursor reads the table as it was when it was declared.
BEGIN;
DECLARE tree CURSOR FOR SELECT count(*) FROM gpu_sssp('line', 1);
DELETE FROM line WHERE id = 2;
FETCH tree;
SELECT count(*) FROM gpu_sssp('line', 1);
ROLLBACK;

-- An error lets go of the job.
BEGIN;
SAVEPOINT before_cursor;
DECLARE tree CURSOR FOR SELECT 1 / (vertex - 1) AS inverse FROM gpu_sssp('fan', 0);
FETCH 2 FROM tree;
ROLLBACK TO before_cursor;
SELECT count(*) FROM irregpu_jobs WHERE pid = pg_backend_pid();
COMMIT;

SET plan_cache_mode = force_generic_plan;
PREPARE farthest(regclass, bigint) AS SELECT max(distance) FROM gpu_sssp($1, $2);
EXECUTE farthest('line', 1);
EXECUTE farthest('fan', 0);

UPDATE line SET cost = distance FROM gpu_sssp('line', 1) WHERE edge = id;
SELECT array_agg(cost ORDER BY id) FROM line;

DROP VIEW counted;
DROP SEQUENCE readings;
DROP FUNCTION plan_of, both_ways;
DROP TABLE fan, line;
