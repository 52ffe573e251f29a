
CREATE FUNCTION gpu_gbdt_to_xgboost(model gbdt_model) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL SAFE COST 10000;

CREATE FUNCTION gpu_gbdt_from_xgboost(
    model_json text, features text[] DEFAULT NULL, index_column text DEFAULT NULL,
    value_column text DEFAULT NULL)
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_gbdt_to_xgboost IS 'a model as a JSON file that XGBoost loads';
COMMENT ON FUNCTION gpu_gbdt_from_xgboost IS 'the model in a JSON file that XGBoost saved';
