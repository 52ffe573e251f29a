CREATE SCHEMA lda_text;
SET search_path = lda_text, public;
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION listed(model lda_model) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(word || ':' || tokens, ' ') FROM gpu_lda_vocabulary(model));

-- The vocabulary of a query's rows, or the error with its SQLSTATE and hint.
CREATE FUNCTION words(query text, options jsonb DEFAULT '{}', arguments text DEFAULT '') RETURNS text
LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
    result text;
    hint text;
BEGIN
    EXECUTE format('CREATE TEMP VIEW v AS %s', query);
    EXECUTE format('SELECT listed(gpu_lda_train(''v'', 2, 1, options => %L %s))', options, arguments) INTO result;
    DROP VIEW v;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    -- The list of languages depends on the installation.
    RETURN format(E'%s %s\n      %s', SQLSTATE, SQLERRM, regexp_replace(hint, '(several of) .*', '\1 ...'));
END $$;
CREATE FUNCTION words_of(document text, options jsonb DEFAULT '{}') RETURNS text LANGUAGE sql
RETURN words(format('SELECT %L::text AS body', document), options);

-- Text, and its options
SELECT words_of(E'The Café’s café, a CAFE; don’t govern-\r\nment 42 x 北京大学');
SELECT words_of('café cafe café', '{"fold_accents": false}');
SELECT words_of('x ox fox', jsonb_build_object('min_length', n)) FROM generate_series(1, 3) n;
SELECT words_of('the cat und l''eau', jsonb_build_object('language', language))
FROM jsonb_array_elements('["none", [], "German", ["french", "english", "french"]]') language;
SELECT words_of('the cat Dogs naïve naive', '{"stop_words": ["DOGS", "naïve", "'')--"]}');
SELECT words_of('The runners were running runs, jumping', '{"config": "english", "stop_words": ["jumps"]}');
SELECT words_of('the cats', '{"config": "simple", "language": "english"}');

-- Words that are already split
SELECT words($$SELECT '{The,the,"New York",NULL,"",x,x}'::text[] AS tokens$$);
SELECT words($$SELECT '{{The,the},{x,y}}'::varchar[] AS tokens$$, '{"language": "english", "stop_words": ["x"]}');
SELECT words('SELECT ARRAY[7, 10, 7] AS tokens');
SELECT words($$SELECT 'cat:1,5,9 The dog:2'::tsvector AS lexemes$$);
SELECT words($$SELECT * FROM (VALUES ('a', 'cat', 2), ('b', 'The', 1), ('a', 'cat', 3), ('b', 'dog', 0),
                                     ('c', NULL, NULL), (NULL, 'bird', 1)) t (doc, word, n)$$);
SELECT words($$SELECT * FROM (VALUES (1, 'cat'), (2, 'cat'), (2, 'dog')) t (id, term)$$);

-- Finding the columns
CREATE DOMAIN prose AS varchar(100);
SELECT words($$SELECT 'one' AS subject, 'two'::lda_text.prose AS "Body"$$);
SELECT words($$SELECT 'one' AS id, 5 AS doc, 'two'::char(9) AS "odd ""name"$$);
SELECT words($$SELECT 'one' AS subject, 'two' AS remark$$, '{}', arguments)
FROM unnest(ARRAY['', $$, text_column => 'subject'$$, $$, text_column => 'nothing'$$, $$, id_column => 'subject'$$,
                  $$, text_column => 'subject', word_column => 'remark'$$, $$, word_column => 'remark'$$]) arguments;
SELECT words($$SELECT 1 AS id, 'cat' AS word, 3 AS weight$$, '{}', arguments)
FROM unnest(ARRAY['', $$, count_column => 'weight'$$, $$, count_column => ''$$, $$, text_column => 'weight'$$,
                  $$, count_column => 'word'$$, $$, id_column => ''$$]) arguments;
SELECT words(query) FROM unnest(ARRAY[
    'SELECT 1 AS id', $$SELECT 'one' AS body, 'two' AS word$$, $$SELECT 1 AS id, 2 AS doc_id, 'cat' AS word$$,
    'SELECT 1 AS id, point(1, 1) AS word']) query;

-- Pruning. Of 100 documents, all have "common", 7 have "seven", and each has ten words of its own.
CREATE TABLE many AS
SELECT i AS id, concat_ws(' ', 'common', 'half' || i % 2, CASE WHEN i <= 7 THEN 'seven' END,
                          (SELECT string_agg('w' || i || 'x' || j, ' ') FROM generate_series(1, 10) j)) AS body
FROM generate_series(1, 100) i;
SELECT listed(gpu_lda_train('many', 2, 1));
SELECT words('TABLE many', options) FROM unnest('{"{\"max_df\": 1}", "{\"min_df\": 0.07}", "{\"min_df\": 8}",
                                                  "{\"max_df\": 7, \"min_df\": 2}"}'::jsonb[]) options;
SELECT cardinality(string_to_array(words(query), ' '))
FROM unnest(ARRAY['TABLE many LIMIT 99', $$SELECT string_to_array(body, ' ') FROM many$$]) query;

-- Errors
SELECT words_of('cat dog', options) FROM jsonb_array_elements('[
    {"language": "klingon"}, {"language": "../english"}, {"language": [null]}, {"config": "klingon"},
    {"config": "a.b.c\""}, {"stop_words": "cat"}, {"stop_words": [""]}, {"min_length": 0}, {"min_df": -1},
    {"min_df": 2.5}, {"max_df": 0}, {"min_df": 2}, {"max_df": 0.5}, {"min_df": 3, "max_df": 2},
    {"markup": "html"}, {"language": ["auto", "german"]}, {"stop_words": ["cat", "dog"]}]') options;
SELECT words_of(document) FROM unnest(ARRAY['', NULL, 'the']) document;
SELECT words('TABLE many LIMIT 0');
SELECT words($$SELECT ARRAY[repeat('x', 2048)]$$);
SELECT words($$SELECT ARRAY['x']$$, '{"fold_accents": true}');
SELECT words(format($$SELECT i AS id, 'cat' AS word, %L::float8 AS count FROM generate_series(1, 2) i$$, count))
FROM unnest(ARRAY['-1', '0.5', 'NaN', NULL, 'Infinity', '2097152', '0']) count;
CREATE VIEW vast AS SELECT id, 'cat' AS word, 2097151 AS count FROM generate_series(1, 2049) id;
SELECT gpu_lda_train('vast', 1);

-- Every document comes back, and the model remembers how it reads text.
CREATE TABLE pets (id text PRIMARY KEY, body text);
INSERT INTO pets VALUES ('a', 'cat dog'), ('b', ''), ('c', 'the'), ('d', NULL), ('e', 'Cats, DOGS and a CÄT');
CREATE TEXT SEARCH CONFIGURATION "Odd ""name" (COPY = english);
CREATE TABLE models AS
SELECT name, gpu_lda_train('pets', 2, 5, options => options) AS model
FROM (VALUES ('plain', '{}'::jsonb), ('stems', jsonb_build_object('config', '"Odd ""name"'))) t (name, options);
CREATE VIEW pet_arrays AS SELECT id, string_to_array(body, ' ') AS tokens FROM pets;
CREATE VIEW pet_vectors AS SELECT id, to_tsvector('english', body) FROM pets;
CREATE VIEW pet_words AS SELECT id, word FROM pets LEFT JOIN string_to_table(body, ' ') word ON true;
SELECT name, listed(model), (gpu_lda_info(model)).config FROM models;
SELECT name, input, (SELECT string_agg(id || ':' || tokens, ' ' ORDER BY id) FROM gpu_lda_transform(model, input, 1))
FROM models, unnest('{pets,pet_arrays,pet_vectors,pet_words}'::regclass[]) input
WHERE CASE name WHEN 'plain' THEN input::text <> 'pet_vectors' ELSE input::text IN ('pets', 'pet_vectors') END
ORDER BY 1, input::text;

-- A document has the same words alone as in a table.
SELECT name, count(*), max(abs(alone.weight - batch.weight)) < 1e-6
FROM models, gpu_lda_transform(model, 'pets', 1) batch JOIN pets USING (id), gpu_lda_infer(model, body) alone
WHERE alone.topic = batch.topic AND body IS NOT NULL GROUP BY 1 ORDER BY 1;

DROP TEXT SEARCH CONFIGURATION "Odd ""name";
SELECT count(*) FROM models, gpu_lda_infer(model, 'cat'::text) WHERE name = 'stems';

SET client_min_messages = warning;
DROP SCHEMA lda_text CASCADE;
