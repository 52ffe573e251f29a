-- As gpu_gbdt_train, these are PARALLEL UNSAFE.
CREATE FUNCTION gpu_gbdt_cross_validate(
    data regclass, label text, features text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
    rounds integer DEFAULT NULL, folds integer DEFAULT 5,
    id_column text DEFAULT NULL, weight_column text DEFAULT NULL, group_column text DEFAULT NULL,
    index_column text DEFAULT NULL, value_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (metric text, mean float8, deviation float8, by_fold float8[])
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 ROWS 8 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_gbdt_tune(
    data regclass, label text, features text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
    trials integer DEFAULT 50, validation regclass DEFAULT NULL,
    id_column text DEFAULT NULL, weight_column text DEFAULT NULL, group_column text DEFAULT NULL,
    index_column text DEFAULT NULL, value_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_gbdt_update(
    model gbdt_model, data regclass, rounds integer DEFAULT NULL, validation regclass DEFAULT NULL,
    label text DEFAULT NULL, weight_column text DEFAULT NULL, group_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_gbdt_cross_validate IS 'how well training predicts rows that it has not seen';
COMMENT ON FUNCTION gpu_gbdt_tune IS 'trains boosted trees, and searches for their best options';
COMMENT ON FUNCTION gpu_gbdt_update IS 'a model with further trees, trained on a table';
