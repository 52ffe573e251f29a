
-- These three stay PARALLEL UNSAFE: the data may be a view that calls any function.
CREATE FUNCTION gpu_gbdt_train(
    data regclass, label text, features text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
    rounds integer DEFAULT NULL, validation regclass DEFAULT NULL,
    id_column text DEFAULT NULL, weight_column text DEFAULT NULL, group_column text DEFAULT NULL,
    index_column text DEFAULT NULL, value_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_gbdt_score(
    model gbdt_model, data regclass, id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (id text, prediction float8, class text, confidence float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_gbdt_evaluate(
    model gbdt_model, data regclass, label text DEFAULT NULL, weight_column text DEFAULT NULL,
    group_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (metric text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_gbdt_train IS 'trains boosted trees to predict a column from the others';
COMMENT ON FUNCTION gpu_gbdt_score IS 'a model''s prediction for each row of a table';
COMMENT ON FUNCTION gpu_gbdt_evaluate IS 'how well a model predicts a table''s labels';

-- STABLE, since features are found by the names of columns and of enums' values.
CREATE FUNCTION gpu_gbdt_predict(model gbdt_model, r record) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 50;

CREATE FUNCTION gpu_gbdt_predict_array(model gbdt_model, features float8[]) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;

CREATE FUNCTION gpu_gbdt_classify(model gbdt_model, r record) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 50;

CREATE FUNCTION gpu_gbdt_probabilities(model gbdt_model, r record) RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION gpu_gbdt_explain(model gbdt_model, r record, for_class text DEFAULT NULL)
RETURNS TABLE (feature text, value text, contribution float8, class text)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION gpu_gbdt_predict IS 'a row''s value, or its probability of the positive class';
COMMENT ON FUNCTION gpu_gbdt_predict_array IS 'as gpu_gbdt_predict, for features given by position';
COMMENT ON FUNCTION gpu_gbdt_classify IS 'a row''s likeliest class';
COMMENT ON FUNCTION gpu_gbdt_probabilities IS 'a row''s probability of each class';
COMMENT ON FUNCTION gpu_gbdt_explain IS 'the SHAP values that add up to a row''s margin';

CREATE FUNCTION gpu_gbdt_info(
    model gbdt_model, OUT objective text, OUT label text, OUT features text[], OUT classes text[],
    OUT positive_class text, OUT method text, OUT rounds integer, OUT trees integer,
    OUT nodes bigint, OUT rows bigint, OUT base_score float8, OUT options jsonb,
    OUT format_version integer)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION gpu_gbdt_features(model gbdt_model)
RETURNS TABLE (feature text, kind text, "position" integer, width integer, categories text[])
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 20;

CREATE FUNCTION gpu_gbdt_history(model gbdt_model)
RETURNS TABLE (round integer, metric text, train float8, validation float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 100;

CREATE FUNCTION gpu_gbdt_importance(model gbdt_model)
RETURNS TABLE (feature text, importance float8, gain float8, splits bigint, cover float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 20;

CREATE FUNCTION gpu_gbdt_trees(model gbdt_model)
RETURNS TABLE (
    tree integer, class text, node integer, depth integer, feature text, threshold float8,
    categories text[], missing text, left_child integer, right_child integer, value float8,
    gain float8, cover float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 10000;

COMMENT ON FUNCTION gpu_gbdt_info IS 'what a model predicts, and how it was trained';
COMMENT ON FUNCTION gpu_gbdt_features IS 'the columns that a model reads, and their categories';
COMMENT ON FUNCTION gpu_gbdt_history IS 'a model''s metrics after each round of training';
COMMENT ON FUNCTION gpu_gbdt_importance IS 'a model''s features, by the gain of their splits';
COMMENT ON FUNCTION gpu_gbdt_trees IS 'every node of a model';

CREATE FUNCTION gpu_gbdt_to_xgboost(model gbdt_model) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL SAFE COST 10000;

CREATE FUNCTION gpu_gbdt_from_xgboost(
    model_json text, features text[] DEFAULT NULL, index_column text DEFAULT NULL,
    value_column text DEFAULT NULL)
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_gbdt_to_xgboost IS 'a model as a JSON file that XGBoost loads';
COMMENT ON FUNCTION gpu_gbdt_from_xgboost IS 'the model in a JSON file that XGBoost saved';
