SET client_min_messages = warning;
SELECT irregpu_evict() >= 0 AS emptied;

-- The distance from 1 to 3, and how the graph was come by.
CREATE FUNCTION route(edges regclass, OUT distance float8, OUT resident boolean, OUT rows_hashed int)
LANGUAGE plpgsql AS $$
BEGIN
    SELECT max(path.distance) INTO distance FROM gpu_path(edges, 1, 3) path;
    SELECT job.resident, details -> 'rows_hashed' INTO resident, rows_hashed FROM irregpu_last_job() job;
END $$;

CREATE TABLE roads (id int, source int, target int, cost float8) WITH (autovacuum_enabled = off);
INSERT INTO roads VALUES (1, 1, 2, 1), (2, 2, 3, 1), (3, 1, 3, 9);
SELECT * FROM route('roads');
SELECT * FROM route('roads');

-- Every function and every option but `negative` uses the same graph.
SELECT count(*) FROM gpu_bfs('roads', 3, options => '{"reverse": true, "exclude_edges": [1], "max_cost": 5}');
SELECT count(*) FROM gpu_distances('roads', '{1, 2}', '{3}');
SELECT relation, kind, rows, bytes > 0 AS sized, hits, database = current_database() AS here FROM irregpu_resident;

-- Own writes, and their undoing.
BEGIN;
UPDATE roads SET cost = 3 WHERE id = 1;
SELECT * FROM route('roads');
SAVEPOINT before;
DELETE FROM roads WHERE id = 2;
SELECT * FROM route('roads');
ROLLBACK TO before;
SELECT * FROM route('roads');
ROLLBACK;
SELECT * FROM route('roads');

-- COPY FREEZE fills pages that are already marked all-visible.
BEGIN;
TRUNCATE roads;
COPY roads FROM stdin (FREEZE);
1	1	3	7
\.
SELECT * FROM route('roads');
COPY roads FROM stdin (FREEZE);
2	1	3	6
\.
SELECT * FROM route('roads');
COMMIT;

-- Once its transaction has ended, no row is hashed again.
SELECT * FROM route('roads');
SELECT * FROM route('roads');

-- Changes to the columns that touch no page.
BEGIN;
ALTER TABLE roads DROP cost, ADD cost float8 DEFAULT 4;
SELECT * FROM route('roads');
ROLLBACK;
BEGIN;
ALTER TABLE roads DROP cost, ADD cost float8 DEFAULT 5;
SELECT * FROM route('roads');
ALTER TABLE roads RENAME source TO was_source;
ALTER TABLE roads RENAME id TO source;
SELECT * FROM route('roads');
ROLLBACK;

-- Rewrites.
ALTER TABLE roads ALTER cost TYPE numeric USING cost * 10;
SELECT distance FROM route('roads');
UPDATE roads SET cost = cost + 1;
VACUUM FULL roads;
SELECT distance FROM route('roads');

-- Only a few versions of a table are kept.
SELECT irregpu_evict() > 0 AS some;
DO $$ BEGIN FOR i IN 1..9 LOOP UPDATE roads SET cost = i; PERFORM route('roads'); END LOOP; END $$;
SELECT count(*) FROM irregpu_resident;

-- Tables without WAL have no LSNs to go by.
CREATE UNLOGGED TABLE unlogged AS TABLE roads;
CREATE TEMP TABLE temporary AS TABLE roads;
VACUUM unlogged, temporary;
SELECT name, distance, resident FROM unnest('{unlogged, temporary, unlogged, temporary}'::regclass[]) name, route(name);
UPDATE unlogged SET cost = 2;
UPDATE temporary SET cost = 3;
VACUUM unlogged, temporary;
SELECT name, distance, resident FROM unnest('{unlogged, temporary}'::regclass[]) name, route(name);

-- Partitions come and go.
CREATE TABLE parted (id int, source int, target int, cost float8) PARTITION BY LIST (id);
CREATE TABLE slow PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE fast (LIKE parted);
INSERT INTO slow VALUES (1, 1, 3, 8);
INSERT INTO fast VALUES (2, 1, 3, 2);
SELECT distance, resident FROM route('parted');
ALTER TABLE parted ATTACH PARTITION fast FOR VALUES IN (2);
SELECT distance, resident FROM route('parted');
ALTER TABLE parted DETACH PARTITION fast;
SELECT distance, resident FROM route('parted');

-- A setting that a view reads is part of its key.
CREATE VIEW tolls AS SELECT id, source, target, cost + current_setting('test.toll')::int AS cost FROM slow;
SET test.toll = 1;
SELECT * FROM route('tolls');
SET test.toll = 2;
SELECT * FROM route('tolls');
SET test.toll = 1;
SELECT * FROM route('tolls');

-- Being resident grants nothing.
CREATE ROLE regress_irregpu_driver;
ALTER TABLE parted ATTACH PARTITION fast FOR VALUES IN (2);
GRANT SELECT ON parted TO regress_irregpu_driver;
SET ROLE regress_irregpu_driver;
SELECT distance, resident FROM route('parted');
SELECT * FROM irregpu_resident;
SELECT irregpu_evict();
RESET ROLE;
ALTER TABLE parted ENABLE ROW LEVEL SECURITY;
CREATE POLICY slow_lane ON parted USING (cost > 5);
SET ROLE regress_irregpu_driver;
SELECT distance, resident FROM route('parted');
RESET ROLE;
SELECT distance, resident FROM route('parted');
REVOKE SELECT ON parted FROM regress_irregpu_driver;
SET ROLE regress_irregpu_driver;
SELECT * FROM gpu_path('parted', 1, 3);
RESET ROLE;

-- Evicting, and doing without.
SELECT irregpu_evict(to_regclass('misspelt'));
CREATE TABLE lanes AS SELECT 1 AS source, 3 AS target;
CREATE VIEW all_lanes AS TABLE lanes;
SELECT resident FROM route('all_lanes');
SELECT irregpu_evict('lanes');
DROP VIEW all_lanes;
DROP TABLE lanes;
SELECT irregpu_evict('tolls');
SELECT resident FROM route('tolls');
SELECT irregpu_evict() > 1 AS several;
SET irregpu.enable_resident = off;
SELECT * FROM route('slow');
SELECT count(*) FROM irregpu_resident;

DROP TABLE roads, unlogged, parted CASCADE;
DROP FUNCTION route;
DROP ROLE regress_irregpu_driver;
