CREATE SCHEMA lda;
SET search_path = lda, public;

-- Every id comes back, and a document with no known word gets the prior: 1, 3 over 4.
CREATE TABLE few (id int PRIMARY KEY, body text);
INSERT INTO few VALUES (1, 'cat dog'), (2, ''), (3, 'the'), (4, NULL);
CREATE TABLE m AS SELECT gpu_lda_train('few', 2, options => '{"alpha": [1, 3]}') AS model;
SELECT function, method, details -> 'documents' AS documents, details -> 'tokens' AS tokens FROM irregpu_last_job();
SELECT id, rank, topic, CASE WHEN tokens = 0 THEN weight END AS prior, tokens FROM m, gpu_lda_transform(model, 'few');
SELECT document, i.* FROM m, unnest('{zebra,NULL}'::text[]) document, gpu_lda_infer(model, document) i;
SELECT iterations, alpha, beta, options, (SELECT count(*) FROM gpu_lda_history(model)) AS checkpoints FROM m, gpu_lda_info(model);

-- One topic is the words' frequencies, (count + beta) / (6 + 3 beta), and its likelihood is an urn's:
-- ln(3! 2! 1! 2! / 8!) / 6 = -1.2378. Any half of 'dog dog' has perplexity 9 / 3.
CREATE TABLE pets AS SELECT * FROM (VALUES ('a', 'cat cat dog'), ('b', 'Cat, dog; eel.')) v(id, body);
SELECT topic, rank, word, round((probability * 9)::numeric, 9) AS ninths FROM gpu_lda('pets', 1, options => '{"beta": 1}');
UPDATE m SET model = gpu_lda_train('pets', 1, 15, options => '{"beta": 1}');
SELECT iteration, round(log_likelihood::numeric, 4) AS log_likelihood, alpha_sum FROM m, gpu_lda_history(model);
SELECT t.* FROM m, gpu_lda_transform(model, 'pets', top => NULL) t;
-- Two of the three top words are absent, so no pair is ever together.
CREATE TABLE dogs AS SELECT 'dog dog' AS body;
SELECT metric, round(value::numeric, 9) AS value FROM m, gpu_lda_evaluate(model, 'dogs');
-- Cat and dog are in every document, and eel is independent of them: (1 + 0 + 0) / 3.
SELECT round(value::numeric, 9) AS npmi FROM m, gpu_lda_evaluate(model, 'pets') WHERE metric = 'npmi';

-- Nothing to read or to measure.
CREATE TABLE nothing (id int, body text);
SELECT count(*) FROM m, gpu_lda_transform(model, 'nothing');
SELECT e.* FROM m, gpu_lda_evaluate(model, 'nothing') e;
SELECT (SELECT count(*) FROM gpu_lda_transform(NULL, 'pets')) + (SELECT count(*) FROM gpu_lda_evaluate(NULL, 'pets'))
       + (SELECT count(*) FROM gpu_lda_infer(NULL, 'cat')) AS without_a_model;
SELECT t.* FROM m, gpu_lda_transform(model, 'dogs', id_column => '') t;

-- More topics than words, and a document of 100,000 tokens.
CREATE TABLE long AS SELECT 1 AS id, repeat('cat cat cat dog ', 25000) AS body;
-- A busy machine takes long enough for a notice of progress.
SET client_min_messages = warning;
SELECT k, count(*) AS rows, round(sum(weight)::numeric, 9) AS weight, min(tokens) AS tokens
FROM unnest('{1,7,16384}'::int[]) k, gpu_lda_transform(gpu_lda_train('long', k, 1), 'pets', NULL) GROUP BY k ORDER BY k;
RESET client_min_messages;
SELECT count(*) AS rows, round(sum(weight)::numeric, 9) AS weight, min(tokens) AS tokens
FROM gpu_lda_transform(gpu_lda_train('long', 7, 5), 'long', 100);
SELECT DISTINCT count(*), round(sum(probability)::numeric, 9) AS probability FROM gpu_lda('pets', 7) GROUP BY topic;

-- Two subjects that share no word.
CREATE TABLE tickets AS
SELECT i AS id, (SELECT string_agg((ARRAY['refund', 'invoice', 'card', 'parcel', 'courier', 'late'])[i % 2 * 3 + 1 + abs(hashint4(i * 10 + n)) % 3], ' ')
                 FROM generate_series(1, 8) n) AS body
FROM generate_series(1, 3000) i;
SELECT string_agg(word, ' ' ORDER BY word) AS words FROM gpu_lda('tickets', 2, words => 3) GROUP BY topic ORDER BY 1;
UPDATE m SET model = gpu_lda_train('tickets', 2);
SELECT count(*), count(DISTINCT id::int % 2) AS subjects, min(weight) > 0.99 AS is_pure
FROM m, gpu_lda_transform(model, 'tickets', 1) GROUP BY topic;

-- The seed changes the model, and the ways to run the sampler do not.
SELECT options, (SELECT md5(string_agg(t::text, '')) FROM gpu_lda('tickets', 5, NULL, 20, options => options) t)
              = (SELECT md5(string_agg(t::text, '')) FROM gpu_lda_topics(gpu_lda_train('tickets', 5, 20), NULL) t) AS is_same
FROM unnest(ARRAY['{"skip": false}', '{"hybrid": false}', '{"balance": false}', '{"chunk_tokens": 5000}', NULL, '{"seed": -1}']::jsonb[]) options;
SELECT options, (SELECT count(DISTINCT a) FROM unnest(alpha) a) AS alphas
FROM unnest(ARRAY['{}', '{"optimize_alpha": false}', '{"alpha": 0.5}', '{"alpha": 0.5, "optimize_alpha": true}']::jsonb[]) given,
     gpu_lda_info(gpu_lda_train('tickets', 3, 40, options => given));

-- A document gets the same mixture in each of its forms.
SELECT count(*) AS rows, count(DISTINCT (topic, weight)) AS different FROM m, LATERAL (
    SELECT * FROM gpu_lda_infer(model, 'A late, late REFUND') UNION ALL
    SELECT * FROM gpu_lda_infer(model, ARRAY['refund', 'late', 'zebra', 'late'])) i;
SELECT i.* FROM m, gpu_lda_infer(model, 'late:1,2 refund:3'::tsvector) i;

-- A cursor goes back over batches of rows.
BEGIN;
DECLARE labels SCROLL CURSOR FOR SELECT id, rank FROM gpu_lda_transform((SELECT gpu_lda_train('tickets', 500, 1)), 'tickets', 20);
FETCH LAST labels;
FETCH ABSOLUTE 21 labels;
FETCH ABSOLUTE 59980 labels;
FETCH FIRST labels;
COMMIT;

-- So does a nested loop, which gets the same rows each time.
CREATE TABLE many AS SELECT gpu_lda_train('tickets', 500, 1) AS model;
SELECT count(*) AS passes, count(DISTINCT (SELECT md5(string_agg(t::text, '')) FROM gpu_lda_transform((TABLE many), 'tickets', 5) t WHERE pass > 0)) AS results
FROM generate_series(1, 3) pass;

CREATE TABLE counts AS SELECT * FROM (VALUES (1, 'late', 2), (NULL, 'card', 1)) v(id, word, count);
SELECT id, tokens FROM m, gpu_lda_transform(model, 'counts', 1);

SELECT v.* FROM gpu_lda_vocabulary(gpu_lda_train('pets', 1, options => '{"stop_words": ["dog-eel"]}')) v;
CREATE VIEW lexemes AS SELECT to_tsvector('english', body) FROM pets;
SELECT count(*) FROM gpu_lda_transform(gpu_lda_train('lexemes', 1), 'pets');

\set SHOW_CONTEXT never
-- A role sees through a model only what it may select.
CREATE ROLE regress_lda_reader;
GRANT USAGE ON SCHEMA lda TO regress_lda_reader;
GRANT SELECT ON m, pets TO regress_lda_reader;
ALTER TABLE pets ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_only ON pets USING (id = 'a');
SET ROLE regress_lda_reader;
SELECT word FROM gpu_lda('pets', 1);
SELECT id FROM m, gpu_lda_transform(model, 'pets', 1);
SELECT gpu_lda_train('tickets', 2);
SELECT gpu_lda_evaluate(model, 'tickets') FROM m;
RESET ROLE;
DROP OWNED BY regress_lda_reader;
DROP ROLE regress_lda_reader;

-- Names that suggest rows of words do not win over the text, or over the key.
CREATE TABLE courses (id int PRIMARY KEY, body text, frequency int, term text);
SELECT gpu_lda('courses', 2);
CREATE TABLE glossary (id int PRIMARY KEY, term text, definition text);
SELECT gpu_lda('glossary', 2);
SELECT gpu_lda_train(NULL, 2);
SELECT topics FROM gpu_lda_info(gpu_lda_train('pets', NULL));
SELECT gpu_lda_train('pets', 0);
SELECT gpu_lda('pets', 16385);
SELECT gpu_lda('pets', 2, words => 0);
SELECT gpu_lda('pets', 2, iterations => 0);
SELECT gpu_lda('nothing', 2);
SELECT gpu_lda('pets', 2, options => '{"alpha": 0}');
SELECT gpu_lda('pets', 2, options => '{"alpha": "auto"}');
SELECT gpu_lda('pets', 2, options => '{"alpha": [1, 2, 3]}');
SELECT gpu_lda('pets', 2, options => '{"alpha": []}');
SELECT gpu_lda('pets', 2, options => '{"beta": 1000}');
SELECT gpu_lda('pets', 2, options => '{"eta": 1}');
SELECT gpu_lda('pets', 2, options => '{"optimise_alpha": true}');
SELECT gpu_lda_transform(model, 'pets', top => 0) FROM m;
SELECT gpu_lda_transform(model, 'dogs') FROM m;
SELECT gpu_lda_evaluate(model, 'pets', options => '{"seed": 1}') FROM m;
UPDATE long SET body = repeat(body, 3);
SELECT gpu_lda('long', 10000);

SET client_min_messages = warning;
DROP SCHEMA lda CASCADE;
