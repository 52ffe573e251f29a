CREATE ROLE regress_irregpu_guest;
CREATE SCHEMA private;
CREATE TABLE private.roads (id int, source int, target int, cost int, toll int, open boolean);
INSERT INTO private.roads VALUES (1, 1, 2, 1, 5, true), (2, 2, 3, 1, 5, true), (3, 1, 3, 1, -7, false);
SELECT 'private.roads'::regclass::oid AS roads \gset
GRANT SELECT ON private.roads TO regress_irregpu_guest;

-- Passing the table's OID does not get around its schema.
SET ROLE regress_irregpu_guest;
\set VERBOSITY sqlstate
SELECT * FROM gpu_sssp(:roads::oid, 1);
\set VERBOSITY default
RESET ROLE;

GRANT USAGE ON SCHEMA private TO regress_irregpu_guest;
REVOKE SELECT ON private.roads FROM regress_irregpu_guest;
SET ROLE regress_irregpu_guest;
SELECT * FROM gpu_sssp('private.roads', 1);
\echo :SQLSTATE
SELECT * FROM gpu_dijkstra('SELECT * FROM private.roads', 1, 3);
RESET ROLE;

-- The estimate is the default one, and says nothing about the table.
CREATE FUNCTION estimate() RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXPLAIN (FORMAT json) SELECT * FROM gpu_sssp('private.roads', 1) INTO plan;
    RETURN plan -> 0 -> 'Plan' -> 'Plan Rows';
END $$;
ANALYZE private.roads;
SELECT estimate();
SET ROLE regress_irregpu_guest;
SELECT estimate();
RESET ROLE;
DROP FUNCTION estimate;

-- Only the columns that are read need a grant.
GRANT SELECT (source, target, cost) ON private.roads TO regress_irregpu_guest;
SET ROLE regress_irregpu_guest;
SELECT * FROM gpu_sssp('private.roads', 1, id_column => '');
SELECT * FROM gpu_sssp('private.roads', 1);
SELECT * FROM gpu_sssp('private.roads', 1, id_column => '', cost_column => 'toll');
RESET ROLE;

-- A view lends its owner's rights, unless it is a security invoker.
CREATE VIEW roads AS SELECT id, source, target, cost FROM private.roads;
GRANT SELECT ON roads TO regress_irregpu_guest;
SET ROLE regress_irregpu_guest;
SELECT * FROM gpu_sssp('roads', 1);
RESET ROLE;
ALTER VIEW roads SET (security_invoker);
SET ROLE regress_irregpu_guest;
SELECT * FROM gpu_sssp('roads', 1);
RESET ROLE;

-- A row hidden by a policy is in no result and no error.
GRANT SELECT ON private.roads TO regress_irregpu_guest;
ALTER TABLE private.roads ENABLE ROW LEVEL SECURITY;
SET ROLE regress_irregpu_guest;
SELECT * FROM gpu_sssp('private.roads', 1);
RESET ROLE;
CREATE POLICY open_roads ON private.roads USING (open);
SET ROLE regress_irregpu_guest;
SELECT * FROM gpu_sssp('private.roads', 1, cost_column => 'toll');
SELECT details ->> 'reader' AS reader FROM irregpu_last_job();
SET row_security = off;
SELECT * FROM gpu_sssp('private.roads', 1);
RESET row_security;
RESET ROLE;

-- Both ways of returning rows need EXECUTE.
REVOKE EXECUTE ON FUNCTION gpu_bfs FROM PUBLIC;
SET ROLE regress_irregpu_guest;
SELECT * FROM gpu_bfs('private.roads', 1);
SET irregpu.enable_custom_scan = off;
SELECT * FROM gpu_bfs('private.roads', 1);

-- Any role may look at the devices, but not at the memory in use, nor change the server's limits.
SELECT memory_limit > 0 AS has_limit, memory_used, memory_pooled FROM irregpu_devices WHERE device = 'cpu';
SET irregpu.host_memory_limit = '1TB';
RESET ROLE;
GRANT pg_read_all_stats TO regress_irregpu_guest;
SET ROLE regress_irregpu_guest;
SELECT memory_used + memory_pooled >= 0 AS shown FROM irregpu_devices WHERE device = 'cpu';
RESET ROLE;

GRANT EXECUTE ON FUNCTION gpu_bfs TO PUBLIC;
DROP VIEW roads;
DROP TABLE private.roads;
DROP SCHEMA private;
DROP ROLE regress_irregpu_guest;
