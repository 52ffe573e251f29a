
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

-- STABLE, since words are shown in the database's encoding.
CREATE FUNCTION gpu_lda_topics(model lda_model, words integer DEFAULT 10)
RETURNS TABLE (topic integer, rank integer, word text, probability float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 200;

CREATE FUNCTION gpu_lda_history(model lda_model)
RETURNS TABLE (iteration integer, log_likelihood float8, alpha_sum float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;

CREATE FUNCTION gpu_lda_info(
    model lda_model, OUT topics integer, OUT documents bigint, OUT words integer,
    OUT tokens bigint, OUT iterations integer, OUT log_likelihood float8, OUT alpha float8[],
    OUT beta float8, OUT topic_tokens bigint[], OUT form text, OUT config text,
    OUT stop_words text[], OUT options jsonb, OUT format_version integer)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000;

CREATE FUNCTION gpu_lda_vocabulary(model lda_model)
RETURNS TABLE (word text, tokens bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000 ROWS 10000;

COMMENT ON FUNCTION gpu_lda_topics IS 'the likeliest words of each of a model''s topics';
COMMENT ON FUNCTION gpu_lda_history IS 'a model''s log-likelihood in the course of training';
COMMENT ON FUNCTION gpu_lda_info IS 'a topic model''s sizes and priors, and how it reads text';
COMMENT ON FUNCTION gpu_lda_vocabulary IS 'a model''s words, the most frequent first';
