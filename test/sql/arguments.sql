CREATE TABLE pair (source int PRIMARY KEY, target int, cost int);
INSERT INTO pair VALUES (1, 2, 3);

SELECT * FROM gpu_sssp(NULL, 1);
\echo :SQLSTATE
SELECT * FROM gpu_sssp('pair', NULL);
SELECT * FROM gpu_sssp('pair', 1, directed => NULL);
SELECT * FROM gpu_sssp('pair', 1, max_distance => -0.5);
\echo :SQLSTATE
SELECT * FROM gpu_sssp('pair', 1, max_distance => 'NaN');
SELECT * FROM gpu_sssp('pair_pkey', 1);
\echo :SQLSTATE
SELECT * FROM gpu_sssp(0::oid, 1);
\echo :SQLSTATE

SELECT * FROM gpu_sssp('pair', 1, options => NULL);
SELECT * FROM gpu_sssp('pair', 1, options => '{"methd": "mask"}');
\echo :SQLSTATE
SELECT * FROM gpu_sssp('pair', 1, options => '{"negatives": "skip"}');
SELECT * FROM gpu_sssp('pair', 1, options => jsonb_build_object(repeat('k', 100000), 1));
SELECT * FROM gpu_sssp('pair', 1, options => '{"method": "dijkstra"}');
SELECT * FROM gpu_sssp('pair', 1, options => '{"method": {"name": ["mask"]}}');
SELECT * FROM gpu_sssp('pair', 1, options => '{"negative": null}');
SELECT * FROM gpu_sssp('pair', 1, options => '["mask"]');
SELECT * FROM gpu_sssp('pair', 1, options => '"mask"');

-- A declaration that does not fit the library is refused before it can be misread.
CREATE FUNCTION stale(regclass, bigint) RETURNS TABLE (vertex bigint)
AS '$libdir/irregpu', 'gpu_sssp' LANGUAGE C;
SELECT * FROM stale('pair', 1);
DROP FUNCTION stale;

DROP TABLE pair;
