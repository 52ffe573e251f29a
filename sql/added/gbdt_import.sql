
CREATE FUNCTION gpu_gbdt_import(file bytea, features text[] DEFAULT NULL) RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_gbdt_import IS 'the model in a file that XGBoost or LightGBM saved';
