\echo Use "ALTER EXTENSION irregpu UPDATE" to load this file. \quit

-- Changes to the last release's objects come here, and the files of sql/added follow.

-- Only the default of rounds changes.
CREATE OR REPLACE FUNCTION gpu_gbdt_train(
    data regclass, label text, features text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
    rounds integer DEFAULT NULL, validation regclass DEFAULT NULL,
    id_column text DEFAULT NULL, weight_column text DEFAULT NULL, group_column text DEFAULT NULL,
    index_column text DEFAULT NULL, value_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;
