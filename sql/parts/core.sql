\echo Use "CREATE EXTENSION irregpu" to load this file. \quit

CREATE FUNCTION irregpu_planner_support(internal) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

COMMENT ON FUNCTION irregpu_planner_support IS 'locks the inputs of irregpu''s functions, and estimates their rows';

CREATE FUNCTION irregpu_list_devices()
RETURNS TABLE (
    device text, ordinal integer, name text, usable boolean, problem text, threads integer,
    memory_total bigint, memory_limit bigint, memory_used bigint, memory_pooled bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 2;

CREATE VIEW irregpu_devices AS SELECT * FROM irregpu_list_devices();

COMMENT ON FUNCTION irregpu_list_devices IS 'the rows of irregpu_devices';
COMMENT ON VIEW irregpu_devices IS 'the CPU and the GPUs, their memory, and why a GPU is unusable';

CREATE FUNCTION irregpu_list_jobs()
RETURNS TABLE (
    pid integer, function text, device text, phase text, progress float8, elapsed_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;

CREATE VIEW irregpu_jobs AS SELECT * FROM irregpu_list_jobs();

COMMENT ON FUNCTION irregpu_list_jobs IS 'the rows of irregpu_jobs';
COMMENT ON VIEW irregpu_jobs IS 'the jobs that are running now, in any database';

GRANT SELECT ON irregpu_devices, irregpu_jobs TO PUBLIC;

CREATE FUNCTION irregpu_last_job(
    OUT function text, OUT device text, OUT method text, OUT resident boolean,
    OUT read_ms float8, OUT build_ms float8, OUT compute_ms float8, OUT details jsonb)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;

COMMENT ON FUNCTION irregpu_last_job IS 'where this connection''s last job ran, and how long it took';

CREATE FUNCTION irregpu_list_resident()
RETURNS TABLE (
    database text, relation regclass, kind text, device text, rows bigint, bytes bigint,
    hits bigint, jobs integer, idle_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;

CREATE VIEW irregpu_resident AS SELECT * FROM irregpu_list_resident();

CREATE FUNCTION irregpu_evict() RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;

CREATE FUNCTION irregpu_evict(relation regclass) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT;

COMMENT ON FUNCTION irregpu_list_resident IS 'the rows of irregpu_resident';
COMMENT ON VIEW irregpu_resident IS 'the inputs that are kept built, the most recently used first';
COMMENT ON FUNCTION irregpu_evict() IS 'drops all resident inputs, and counts them';
COMMENT ON FUNCTION irregpu_evict(regclass) IS 'drops one relation''s resident inputs, and counts them';

REVOKE ALL ON FUNCTION irregpu_list_resident, irregpu_evict(), irregpu_evict(regclass) FROM PUBLIC;
