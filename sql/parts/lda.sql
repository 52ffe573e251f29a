
-- These four stay PARALLEL UNSAFE: the documents may be a view that calls any function.
CREATE FUNCTION gpu_lda(
    documents regclass, topics integer, words integer DEFAULT 10, iterations integer DEFAULT 200,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (topic integer, rank integer, word text, probability float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 ROWS 200 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_lda_train(
    documents regclass, topics integer, iterations integer DEFAULT 200,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS lda_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_lda_transform(
    model lda_model, documents regclass, top integer DEFAULT 3,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (id text, rank integer, topic integer, weight float8, tokens bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_lda_evaluate(
    model lda_model, documents regclass,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (metric text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_lda IS 'finds the topics of some documents, and shows their words';
COMMENT ON FUNCTION gpu_lda_train IS 'trains a topic model on some documents';
COMMENT ON FUNCTION gpu_lda_transform IS 'the greatest topics of each document of a table';
COMMENT ON FUNCTION gpu_lda_evaluate IS 'a topic model''s perplexity and coherence on some documents';

-- STABLE, since a model may name a text search configuration.
CREATE FUNCTION gpu_lda_infer(model lda_model, document text)
RETURNS TABLE (topic integer, weight float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

CREATE FUNCTION gpu_lda_infer(model lda_model, document text[])
RETURNS TABLE (topic integer, weight float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

CREATE FUNCTION gpu_lda_infer(model lda_model, document tsvector)
RETURNS TABLE (topic integer, weight float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION gpu_lda_infer(lda_model, text) IS 'a text''s topics, the greatest first';
COMMENT ON FUNCTION gpu_lda_infer(lda_model, text[]) IS 'the same for a list of words';
COMMENT ON FUNCTION gpu_lda_infer(lda_model, tsvector) IS 'the same for lexemes';
