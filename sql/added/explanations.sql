
CREATE FUNCTION gpu_gbdt_explain_table(
    model gbdt_model, data regclass, top integer DEFAULT NULL, for_class text DEFAULT NULL,
    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (id text, feature text, contribution float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_gbdt_explain_table IS 'the SHAP values of each row of a table';
