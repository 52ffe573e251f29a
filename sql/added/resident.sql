-- It runs for the roles that may execute irregpu_list_resident, whose columns it begins with.
CREATE FUNCTION irregpu_describe_resident()
RETURNS TABLE (
    database text, relation regclass, kind text, device text, rows bigint, bytes bigint,
    hits bigint, jobs integer, idle_ms float8,
    host_bytes bigint, gpu_bytes bigint, hierarchy text, hierarchy_progress float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;

CREATE OR REPLACE VIEW irregpu_resident AS SELECT * FROM irregpu_describe_resident();

COMMENT ON FUNCTION irregpu_describe_resident IS 'the rows of irregpu_resident, with all its columns';
