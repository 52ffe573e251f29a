-- A model stored in format 1. Every later release must open it whole: never write this file again.
\set stored `cat test/fixtures/lda_model_v1.txt`
CREATE TEMP TABLE m AS SELECT :'stored'::lda_model AS model;
SELECT topics, documents, words, tokens, iterations, beta, topic_tokens, form, config, cardinality(stop_words) AS stop_words,
       'noël' = ANY (stop_words) AS has_its_own, options FROM m, gpu_lda_info(model);
SELECT round(a::numeric, 9) AS alpha FROM m, gpu_lda_info(model), unnest(alpha) a;
SELECT iteration, round(log_likelihood::numeric, 9) AS log_likelihood, round(alpha_sum::numeric, 9) AS alpha_sum FROM m, gpu_lda_history(model);
SELECT v.* FROM m, gpu_lda_vocabulary(model) v;
SELECT topic, string_agg(word || ' ' || round(probability::numeric, 6), ', ' ORDER BY rank) AS words
FROM m, gpu_lda_topics(model, 4) GROUP BY topic ORDER BY topic;

-- It reads text as it did: these have 3, 3, 2 and 0 of its words.
CREATE TEMP TABLE texts AS SELECT * FROM (VALUES
    (1, 'The CAFE''s crème, l’eau'), (2, E'O’Clock tr-\nain Straße'), (3, '北京大'), (4, 'Noël, zebra')) v(id, body);
SELECT id, topic, round(weight::numeric, 2) AS weight, tokens FROM m, gpu_lda_transform(model, 'texts', 1);

-- The same for format 2, with two languages, stems, phrases, a seed word and a common word.
\set stored `cat test/fixtures/lda_model_v2.txt`
TRUNCATE m, texts;
INSERT INTO m VALUES (:'stored');
SELECT format_version, topics, documents, words, tokens, config, cardinality(stop_words) AS stop_words, options FROM m, gpu_lda_info(model);
SELECT v.* FROM m, gpu_lda_vocabulary(model) v;

-- These have 2, 1, 2 and 0 of its words.
INSERT INTO texts VALUES (1, '<i>New</i> York&nbsp;is not at war, as the WHO opens caf&eacute;s'),
    (2, 'They would sell C++ book'), (3, 'Wir sind in Not und wollen nicht zahlen, nur zählen'),
    (4, 'who updates https://example.com/books');
SELECT id, topic, round(weight::numeric, 2) AS weight, tokens FROM m, gpu_lda_transform(model, 'texts', 1);
