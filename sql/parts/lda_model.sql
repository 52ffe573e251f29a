
CREATE TYPE lda_model;

CREATE FUNCTION irregpu_lda_model_in(cstring) RETURNS lda_model
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION irregpu_lda_model_out(lda_model) RETURNS cstring
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION irregpu_lda_model_recv(internal) RETURNS lda_model
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION irregpu_lda_model_send(lda_model) RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE lda_model (
    INPUT = irregpu_lda_model_in, OUTPUT = irregpu_lda_model_out,
    RECEIVE = irregpu_lda_model_recv, SEND = irregpu_lda_model_send, STORAGE = external);

COMMENT ON TYPE lda_model IS 'topics, with their words, their history and how text is split';
COMMENT ON FUNCTION irregpu_lda_model_in IS 'reads and validates an lda_model''s text';
COMMENT ON FUNCTION irregpu_lda_model_out IS 'writes an lda_model as text';
COMMENT ON FUNCTION irregpu_lda_model_recv IS 'reads and validates an lda_model''s bytes';
COMMENT ON FUNCTION irregpu_lda_model_send IS 'writes an lda_model as bytes';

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
