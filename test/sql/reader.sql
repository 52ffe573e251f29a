-- Every row here is an arc from 0 to a vertex of its own, so the result shows each value read.
SET irregpu.enable_resident = off;
SET client_min_messages = warning;
SET min_parallel_table_scan_size = 0;

-- Reads a relation by executor, directly, and directly with workers. Each is checked against SELECT.
CREATE FUNCTION readings(edges regclass)
RETURNS TABLE (reader text, parallel boolean, rows_read bigint, wrong_rows bigint)
LANGUAGE plpgsql AS $$
BEGIN
    FOR way IN 0..2 LOOP
        PERFORM set_config('irregpu.enable_direct_read', (way > 0)::text, true),
                set_config('max_parallel_workers_per_gather', (3 * (way / 2))::text, true);
        EXECUTE format($q$
            SELECT count(*) FROM (SELECT * FROM gpu_sssp(%1$L, 0) WHERE vertex <> 0) tree
            FULL JOIN (SELECT * FROM %1$s WHERE source + target + cost IS NOT NULL) e ON vertex = target
            WHERE (vertex, distance, edge) IS DISTINCT FROM (target, cost::float8, id)$q$, edges)
        INTO wrong_rows;
        SELECT details ->> 'reader', (details -> 'workers')::int > 0, details -> 'rows_read'
        INTO reader, parallel, rows_read FROM irregpu_last_job();
        RETURN NEXT;
    END LOOP;
END $$;

CREATE TABLE plain (id bigint, source bigint, target bigint, cost float8);
INSERT INTO plain SELECT -i, 0, i, i / 7.0 FROM generate_series(1, 100000) i;
SELECT * FROM readings('plain');

-- Dead, updated and rolled-back rows, before and after VACUUM.
DELETE FROM plain WHERE target % 3 = 0 OR target BETWEEN 5000 AND 45000;
UPDATE plain SET cost = cost + 1 WHERE target % 5 = 0;
BEGIN;
INSERT INTO plain VALUES (1, 0, 200001, 1);
SAVEPOINT undone;
DELETE FROM plain WHERE target < 90000;
ROLLBACK TO undone;
SELECT * FROM readings('plain');
ROLLBACK;
VACUUM plain;
SELECT * FROM readings('plain');

-- Mixed alignments, a dropped column, and NULLs before, in and after the columns that are read.
CREATE TABLE padded (flag bool, source smallint, gone uuid, cost real, letter "char", id bigint,
                     target int, tail text);
INSERT INTO padded
SELECT nullif(i % 11, 0) > 5, CASE WHEN i % 13 > 0 THEN 0 END, md5(i::text)::uuid, nullif(i % 17, 0),
       'x', nullif(i % 19, 0), CASE WHEN i % 23 > 0 THEN i END, CASE WHEN i % 2 = 0 THEN 'y' END
FROM generate_series(1, 40000) i;
ALTER TABLE padded DROP gone;
INSERT INTO padded SELECT true, 0, 1, 'x', i, i FROM generate_series(40001, 41000) i;
SELECT * FROM readings('padded');

-- Short, compressed and external values ahead of the columns, and numerics among them.
CREATE TABLE varying (name text, id numeric, source int, shape bytea, target numeric, cost numeric);
ALTER TABLE varying ALTER shape SET STORAGE external;
INSERT INTO varying
SELECT repeat('n', CASE WHEN i % 500 = 0 THEN 50000 ELSE i % 200 END), i, 0,
       repeat('s', CASE WHEN i % 700 = 0 THEN 9000 ELSE 1 END)::bytea, i, i / 3.0
FROM generate_series(1, 20000) i;
SELECT * FROM readings('varying');

-- Rows from before ADD COLUMN have the default without storing it.
CREATE TABLE grown (source int, target int);
INSERT INTO grown SELECT 0, i FROM generate_series(1, 70000) i;
ALTER TABLE grown ADD cost float8 DEFAULT 2.5, ADD id int;
INSERT INTO grown SELECT 0, i, 4, i FROM generate_series(70001, 71000) i;
SELECT * FROM readings('grown');

CREATE TABLE computed (id int, source int, target int, cost int GENERATED ALWAYS AS (2 * id) STORED);
INSERT INTO computed SELECT i, 0, i FROM generate_series(1, 100) i;
SELECT * FROM readings('computed');

-- Partitions with other column numbers, a nested one and an empty one.
CREATE TABLE parted (id int, source int, target int, cost float8) PARTITION BY RANGE (target);
CREATE TABLE parted_1 (cost float8, junk text, target int, source int, id int);
ALTER TABLE parted_1 DROP junk;
ALTER TABLE parted ATTACH PARTITION parted_1 FOR VALUES FROM (0) TO (50000);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (50000) TO (70000) PARTITION BY HASH (id);
CREATE TABLE parted_2a PARTITION OF parted_2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE UNLOGGED TABLE parted_2b PARTITION OF parted_2 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE parted_3 PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT i + 1, 0, i, i % 10 FROM generate_series(1, 60000) i;
SELECT * FROM readings('parted');

CREATE TABLE heir (extra text) INHERITS (computed);
INSERT INTO heir (id, source, target) VALUES (101, 0, 101);
SELECT * FROM readings('computed');

-- Workers cannot see a temporary table.
CREATE TEMP TABLE scratch AS SELECT * FROM parted;
SELECT * FROM readings('scratch');

-- With no worker to be had, the backend reads it all.
SET max_parallel_workers = 0;
SELECT * FROM readings('parted');
RESET max_parallel_workers;

-- A covering index does not take a table off the direct path.
CREATE INDEX ON plain (source, target, cost, id);
SET enable_seqscan = off;
SELECT reader FROM readings('plain');
RESET enable_seqscan;

-- A view that only renames is read directly; one that filters or computes is not.
CREATE VIEW renamed AS SELECT target AS id, source, id AS target, cost FROM parted;
SELECT * FROM readings('renamed');
CREATE VIEW filtered AS SELECT * FROM parted WHERE cost > 4;
SELECT * FROM readings('filtered');
CREATE VIEW doubled AS SELECT id, source, target, 2 * cost AS cost FROM parted;
SELECT * FROM readings('doubled');
CREATE VIEW nested AS
SELECT edge AS id, predecessor AS source, vertex AS target, distance AS cost FROM gpu_sssp('parted', 0);
SELECT * FROM readings('nested');

CREATE MATERIALIZED VIEW kept AS SELECT * FROM filtered WITH NO DATA;
SELECT * FROM gpu_sssp('kept', 0);
REFRESH MATERIALIZED VIEW kept;
SELECT * FROM readings('kept');

-- Whoever reads it, the faulty row that comes first in the table is the one reported.
UPDATE parted SET cost = -target WHERE target % 10000 = 9999;
SET max_parallel_workers_per_gather = 3;
SELECT * FROM gpu_sssp('parted', 0);

-- Rows that a statement writes itself are not there for it to read, however often it is run.
CREATE FUNCTION fresh() RETURNS regclass LANGUAGE plpgsql
AS $$ BEGIN CREATE TABLE too_late AS SELECT 1 AS source, 2 AS target; RETURN 'too_late'::text; END $$;
SELECT * FROM gpu_bfs(fresh(), 1);
DROP FUNCTION fresh;

-- The reader's own settings do not outlast it.
BEGIN;
SELECT count(*) FROM gpu_sssp('computed', 0);
SELECT current_setting('synchronize_seqscans'), current_setting('enable_indexonlyscan');
COMMIT;

DROP TABLE plain, padded, varying, grown, computed, parted CASCADE;
DROP FUNCTION readings;

-- The table's statistics count a direct read as one scan of all its rows.
BEGIN;
CREATE TABLE counted AS SELECT n AS source, n + 1 AS target FROM generate_series(1, 1000) n;
SET LOCAL irregpu.enable_resident = off;
SET LOCAL irregpu.enable_direct_read = on;
SET LOCAL max_parallel_workers_per_gather = 0;
SELECT count(*) FROM gpu_bfs('counted', 1);
SELECT details ->> 'reader' AS reader, seq_scan, seq_tup_read
FROM irregpu_last_job(), pg_stat_xact_user_tables WHERE relname = 'counted';
ROLLBACK;
