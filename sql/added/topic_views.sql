
-- STABLE, since words are shown in the database's encoding.
CREATE FUNCTION gpu_lda_keywords(
    model lda_model, words integer DEFAULT 10, relevance float8 DEFAULT 0.6)
RETURNS TABLE (topic integer, rank integer, word text, probability float8, lift float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 200;

CREATE FUNCTION gpu_lda_draw(model lda_model, words integer DEFAULT 10)
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_lda_keywords IS 'the words that are most particular to each of a model''s topics';
COMMENT ON FUNCTION gpu_lda_draw IS 'an SVG of a model''s topics, with their sizes, words and neighbours';
