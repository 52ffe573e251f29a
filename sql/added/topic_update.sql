
-- PARALLEL UNSAFE, since the documents may be a view that calls any function.
CREATE FUNCTION gpu_lda_update(
    model lda_model, documents regclass, iterations integer DEFAULT 50,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS lda_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_lda_update IS 'trains a topic model further on more documents; its topics keep their numbers';
