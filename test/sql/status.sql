SELECT irregpu_last_job() IS NULL AS none_yet;

CREATE TABLE hop AS SELECT 1 AS source, 2 AS target;
SELECT count(*) FROM gpu_bfs('hop', 1);
SELECT function, method, resident, least(read_ms, build_ms, compute_ms) > 0 AS timed,
       device = replace(current_setting('irregpu.device'), 'auto', 'cpu') AS on_chosen_device,
       details - '{rounds, relaxed_arcs, peak_bytes, host_peak_bytes, fingerprint_ms}'::text[] AS details
FROM irregpu_last_job();

-- A job that fails leaves the last one in place.
SELECT count(*) FROM gpu_sssp('hop', 3);
SELECT function FROM irregpu_last_job();
SELECT count(*) FROM gpu_sssp('hop', 1, options => '{"method": "mask"}');
SELECT function, method FROM irregpu_last_job();

SELECT usable, name <> '' AS named, threads > 0 AS threaded,
       memory_total > 0 AND memory_used BETWEEN 0 AND memory_limit AS memory_adds_up
FROM irregpu_devices WHERE device = 'cpu';

-- There is always a row about GPUs: either one works, or it says why not.
SELECT bool_and(usable = (problem IS NULL) AND usable = (memory_total IS NOT NULL)) AS explained
FROM irregpu_devices WHERE device = 'gpu';

SELECT name, boot_val, unit, context FROM pg_settings WHERE name LIKE 'irregpu.%' ORDER BY name COLLATE "C";
SET irregpu.device = 'tpu';

SELECT left(proname, 3) AS family, provolatile, prosecdef, count(*),
       bool_and(obj_description(pg_proc.oid, 'pg_proc') IS NOT NULL) AS commented
FROM pg_proc JOIN pg_depend ON objid = pg_proc.oid AND classid = 'pg_proc'::regclass
JOIN pg_extension ON refobjid = pg_extension.oid AND extname = 'irregpu'
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

DROP TABLE hop;
