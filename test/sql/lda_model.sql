-- Models are put together here from the format in docs/models.md, without the library's encoder.
CREATE FUNCTION pg_temp.reversed(bytes bytea) RETURNS bytea LANGUAGE sql AS
$$ SELECT string_agg(substr(bytes, i, 1), '' ORDER BY i DESC) FROM generate_series(1, length(bytes)) i $$;
CREATE FUNCTION pg_temp.u32(n bigint) RETURNS bytea LANGUAGE sql AS $$ SELECT pg_temp.reversed(substr(int8send(n), 5)) $$;
CREATE FUNCTION pg_temp.f64(x float8) RETURNS bytea LANGUAGE sql AS $$ SELECT pg_temp.reversed(float8send(x)) $$;
CREATE FUNCTION pg_temp.reals(xs float8[]) RETURNS bytea LANGUAGE sql AS
$$ SELECT pg_temp.u32(count(*)) || coalesce(string_agg(pg_temp.f64(x), ''), '') FROM unnest(xs) x $$;
CREATE FUNCTION pg_temp.texts(ts text[]) RETURNS bytea LANGUAGE sql AS
$$ SELECT pg_temp.u32(count(*)) || coalesce(string_agg(convert_to(t, 'UTF8') || '\x00'::bytea, ''), '') FROM unnest(ts) t $$;
CREATE FUNCTION pg_temp.point(iteration int, likelihood float8 DEFAULT -2, alpha_sum float8 DEFAULT 1) RETURNS bytea LANGUAGE sql AS
$$ SELECT pg_temp.u32(iteration) || pg_temp.f64(likelihood) || pg_temp.f64(alpha_sum) $$;

-- Tokens    cat  dog  café  猫
-- topic 1   200    2     0   2
-- topic 2     0    0     0   0
-- topic 3     1    7     7   0
CREATE FUNCTION pg_temp.body(
    header bytea DEFAULT '\001\000\000\000TOPI', form bytea DEFAULT '\x00', config bytea DEFAULT '',
    stop_words bytea DEFAULT pg_temp.texts('{the,où}'), folds bytea DEFAULT '\x01', options bytea DEFAULT '{"seed": 7}',
    documents bigint DEFAULT 12, alpha float8[] DEFAULT '{0.5,0.125,0.25}', beta float8 DEFAULT 0.25,
    history bytea DEFAULT pg_temp.u32(2) || pg_temp.point(10, -3.5, 1.5) || pg_temp.point(20, -2.25, 0.875),
    words bytea DEFAULT pg_temp.texts('{cat,dog,café,猫}'), entries bigint DEFAULT 6,
    cat bytea DEFAULT '\x02 00 c801 02 01', others bytea DEFAULT '\x02 00 02 02 07  01 02 07  01 00 02')
RETURNS bytea LANGUAGE sql AS $$
SELECT header || form || config || '\x00'::bytea || stop_words || '\x02'::bytea || folds || options || '\x00'::bytea
       || pg_temp.u32(documents) || pg_temp.reals(alpha) || pg_temp.f64(beta) || history || words
       || pg_temp.u32(entries) || cat || others $$;
CREATE FUNCTION pg_temp.spelled(body bytea, digest bytea DEFAULT NULL) RETURNS text LANGUAGE sql AS
$$ SELECT 'lda:' || replace(encode(body || coalesce(digest, sha256(body)), 'base64'), E'\n', '') $$;

CREATE TEMP TABLE m AS SELECT pg_temp.spelled(pg_temp.body())::lda_model AS model;
SELECT i.* FROM m, gpu_lda_info(model) i \gx
SELECT h.* FROM m, gpu_lda_history(model) h;
SELECT v.* FROM m, gpu_lda_vocabulary(model) v;
SELECT i.form, config, stop_words, options IS NULL AS no_options, documents
FROM unnest('{\\x01,\\x02,\\x03}'::bytea[]) code,
     gpu_lda_info(pg_temp.spelled(pg_temp.body(form => code, config => 'pg_catalog.simple', stop_words => pg_temp.texts('{}'),
                                               options => '', documents => 4294967295))::lda_model) i;

-- A probability is (count + 0.25) / (the topic's tokens + 1), so this gives the counts back.
SELECT t.*, round((probability * (topic_tokens[topic] + 1) - 0.25)::numeric, 9)::float8 AS count
FROM m, gpu_lda_info(model), gpu_lda_topics(model) t;
SELECT wanted, count(*), string_agg(word, ' ' ORDER BY topic, rank) AS words
FROM m, unnest('{1,2,3,2147483647,NULL}'::int[]) wanted, gpu_lda_topics(model, wanted) GROUP BY 1 ORDER BY 1;
SELECT t.* FROM m, gpu_lda_topics(model, 0) t;
SELECT (SELECT count(*) FROM gpu_lda_topics(NULL)) AS topics, (SELECT count(*) FROM gpu_lda_history(NULL)) AS history,
       (SELECT count(*) FROM gpu_lda_vocabulary(NULL)) AS vocabulary, gpu_lda_info(NULL) IS NULL AS no_info;

-- More words than are ranked at once. Word i has one token, in topic i % 100 + 1.
CREATE TEMP TABLE wide AS
SELECT pg_temp.spelled(pg_temp.body(
    alpha => array_fill(0.1, '{100}'), words => pg_temp.texts(array_agg(i::text)), entries => 3000, cat => '',
    others => string_agg(set_byte('\x010001', 1, i % 100), '')))::lda_model AS model
FROM generate_series(0, 2999) i;
SELECT count(*) AS topics, bool_and(words = 3000) AS whole, bool_and(abs(total - 1) < 1e-12) AS sum_to_one, bool_and(own) AS own_words_first
FROM (SELECT count(*) AS words, sum(probability) AS total,
             bool_and(CASE WHEN rank <= 30 THEN word::int = 100 * (rank - 1) + topic - 1 ELSE word::int % 100 <> topic - 1 END) AS own
      FROM wide, gpu_lda_topics(model, NULL) GROUP BY topic) topics;

-- Text and bytes come back as they went in.
SELECT model::text = pg_temp.spelled(pg_temp.body()) AS same_text,
       irregpu_lda_model_send(model) = pg_temp.body() || sha256(pg_temp.body()) AS same_bytes FROM m;
SELECT typstorage FROM pg_type WHERE oid = 'lda_model'::regtype;
CREATE TEMP TABLE copied (model lda_model);
\copy (SELECT * FROM m UNION ALL SELECT * FROM wide) TO 'results/lda_model.bin' (FORMAT binary)
\copy copied FROM 'results/lda_model.bin' (FORMAT binary)
SELECT count(*) FROM copied WHERE model::text IN (SELECT model::text FROM m UNION ALL SELECT model::text FROM wide);
\copy (SELECT pg_temp.body(beta => 0) || sha256(pg_temp.body(beta => 0))) TO 'results/lda_model.bin' (FORMAT binary)
\copy copied FROM 'results/lda_model.bin' (FORMAT binary)

-- Damaged bytes are refused, even with a checksum that matches.
CREATE FUNCTION pg_temp.opened(body bytea, digest bytea DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_temp.spelled(body, digest)::lda_model;
    RETURN 'opened';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT pg_temp.opened(pg_temp.body(), sha256('')) AS checksum, pg_temp.opened('', '') AS empty;
SELECT change, pg_temp.opened(body) FROM (VALUES
    ('cut', substr(pg_temp.body(), 1, length(pg_temp.body()) - 1)),
    ('longer', pg_temp.body() || '\x00'::bytea),
    ('version', pg_temp.body(header => '\003\000\000\000TOPI')),
    ('trees', pg_temp.body(header => '\001\000\000\000GBDT')),
    ('form', pg_temp.body(form => '\x04')),
    ('boolean', pg_temp.body(folds => '\x02')),
    ('config', pg_temp.body(config => '\xff')),
    ('stop word', pg_temp.body(stop_words => '\x01000000 c3 00')),
    ('options', pg_temp.body(options => '{')),
    ('options in Latin-1', pg_temp.body(options => '"\351"')),
    ('documents', pg_temp.body(documents => 0)),
    ('no topics', pg_temp.body(alpha => '{}')),
    ('16384 topics', pg_temp.body(alpha => array_fill(1, '{16384}'))),
    ('16385 topics', pg_temp.body(alpha => array_fill(1, '{16385}'))),
    ('extreme priors', pg_temp.body(alpha => '{1e-5,100,1}', beta => 1e-6)),
    ('small alpha', pg_temp.body(alpha => '{1,1,9e-6}')),
    ('large alpha', pg_temp.body(alpha => '{1,1,101}')),
    ('NaN alpha', pg_temp.body(alpha => '{1,NaN,1}')),
    ('large beta', pg_temp.body(beta => 101)),
    ('NaN beta', pg_temp.body(beta => 'NaN')),
    ('no history', pg_temp.body(history => pg_temp.u32(0))),
    ('iteration twice', pg_temp.body(history => pg_temp.u32(2) || pg_temp.point(5) || pg_temp.point(5))),
    ('late iteration', pg_temp.body(history => pg_temp.u32(1) || pg_temp.point(1000001))),
    ('likelihood', pg_temp.body(history => pg_temp.u32(1) || pg_temp.point(1, '-Infinity'))),
    ('alpha_sum', pg_temp.body(history => pg_temp.u32(1) || pg_temp.point(1, -2, 'NaN'))),
    ('no words', pg_temp.body(words => pg_temp.texts('{}'), entries => 0, cat => '', others => '')),
    ('empty word', pg_temp.body(words => pg_temp.texts('{a,b,c,""}'))),
    ('2047 bytes', pg_temp.body(words => pg_temp.texts(ARRAY['a', 'b', 'c', repeat('d', 2047)]))),
    ('2048 bytes', pg_temp.body(words => pg_temp.texts(ARRAY['a', 'b', 'c', repeat('d', 2048)]))),
    ('word twice', pg_temp.body(words => pg_temp.texts('{a,b,c,a}'))),
    ('surrogate', pg_temp.body(words => '\x04000000 6100 6200 6300 eda08000')),
    ('huge count', pg_temp.body(entries => 4294967295)),
    ('fewer entries', pg_temp.body(entries => 5)),
    ('more entries', pg_temp.body(entries => 7)),
    ('empty row', pg_temp.body(entries => 4, cat => '\x00')),
    ('topic twice', pg_temp.body(cat => '\x02 00 70 00 01')),
    ('topic 4', pg_temp.body(cat => '\x02 00 70 03 01')),
    ('gap that wraps', pg_temp.body(cat => '\x02 02 70 ffffffff0f 01')),
    ('zero count', pg_temp.body(cat => '\x02 00 70 02 00')),
    ('rare word first', pg_temp.body(cat => '\x02 00 07 02 01')),
    ('2^32 - 1 tokens', pg_temp.body(cat => '\x02 00 ecffffff0f 02 01')),
    ('2^32 tokens', pg_temp.body(cat => '\x02 00 edffffff0f 02 01')),
    ('padded number', pg_temp.body(cat => '\x02 00 f000 02 01')),
    ('33 bits', pg_temp.body(cat => '\x02 00 f080808010 02 01')),
    ('six bytes', pg_temp.body(cat => '\x02 00 f08080808001 02 01'))) AS cases(change, body);
SELECT 'gbdt:AAAA'::lda_model;

-- A database whose encoding lacks one of the words keeps the model, and shows the others.
SELECT model AS stored, current_database() AS home FROM m \gset
CREATE DATABASE regression_lda_latin1 ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0;
\c regression_lda_latin1
SET client_encoding = 'UTF8';
CREATE EXTENSION irregpu;
CREATE TABLE m AS SELECT :'stored'::lda_model AS model;
SELECT model::text = :'stored' AS same, stop_words FROM m, gpu_lda_info(model);
SELECT topic, word, octet_length(word) FROM m, gpu_lda_topics(model, 2) WHERE topic = 3;
SELECT v.* FROM m, gpu_lda_vocabulary(model) v;
\c :home
DROP DATABASE regression_lda_latin1;
