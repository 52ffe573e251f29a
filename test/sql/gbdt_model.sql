-- A model stored in format 1. Every later release must open it whole: never write this file again.
\set stored `cat test/fixtures/gbdt_model_v1.txt`
CREATE TEMP TABLE m AS SELECT :'stored'::gbdt_model AS model;
SELECT objective, label, classes, positive_class, method, rounds, trees, nodes, rows, options FROM m, gpu_gbdt_info(model);
SELECT feature, kind, position, width, right(categories::text, 40) AS categories FROM m, gpu_gbdt_features(model);
SELECT round, metric, round(train::numeric, 9) AS train, round(validation::numeric, 9) AS validation FROM m, gpu_gbdt_history(model);
SELECT feature, splits, round(gain::numeric, 6) AS gain, round(cover::numeric, 6) AS cover FROM m, gpu_gbdt_importance(model);

-- Its training rows, on which it gives the metric of its last round.
CREATE TEMP TABLE sales AS
SELECT i AS id, 20180130 + i % 2 AS stamp, i % 3 = 0 AS flag, date '2020-01-01' + i % 7 AS day,
       (ARRAY['Åre', 'Bod', repeat('long ', 60), NULL])[i % 4 + 1] AS town, ARRAY[i % 5, i % 11] AS pair,
       array_fill(i % 13, ARRAY[i % 2 + 1]) AS ragged, ARRAY[i % 17 * 1000] AS idx, ARRAY[0.5] AS val, 1 + i % 2 AS w,
       (ARRAY['low', 'fair', 'high'])[width_bucket(
           i % 2 * 2 + (i % 3 = 0)::int * 2 + (i % 7 > 3)::int * 2 + (i % 4 = 2)::int * 3 + (i % 11 > 5)::int * 2
           + (i % 13 > 6)::int * 2 + (i % 17 = 3)::int * 6, ARRAY[0, 5, 8])] AS grade
FROM generate_series(1, 3000) i;
SELECT metric, round(value::numeric, 9) FROM m, gpu_gbdt_evaluate(model, 'sales');
SELECT id, grade, gpu_gbdt_classify(model, s), round(gpu_gbdt_predict(model, s)::numeric, 9) FROM m, sales s WHERE id <= 6;

-- Text gives the same bytes back, and so does a column that compresses them.
SELECT model::text = :'stored' AS same FROM m;
CREATE TEMP TABLE squeezed (model gbdt_model);
ALTER TABLE squeezed ALTER model SET STORAGE main;
INSERT INTO squeezed VALUES (:'stored');
SELECT pg_column_compression(q.model) IS NOT NULL AS compressed, bool_and(gpu_gbdt_predict(q.model, s) = gpu_gbdt_predict(m.model, s)) AS same
FROM squeezed q, m, sales s GROUP BY 1;

-- A model that 0.1.0 imported from XGBoost. Its one split gives 280 for "Bod", and otherwise 150.
\set imported `cat test/fixtures/gbdt_imported_v1.txt`
SELECT town, gpu_gbdt_predict(:'imported', r) FROM (VALUES ('Bod'), ('bod'), (NULL)) r (town);

-- A model stored in format 2, with three classes and both kinds of time. The same holds for this file.
\set zoned `cat test/fixtures/gbdt_model_v2.txt`
SELECT classes, positive_class, format_version, :'zoned'::gbdt_model::text = :'zoned' AS same FROM gpu_gbdt_info(:'zoned');
SET timezone = 'Asia/Tokyo';
SELECT opened, closed, gpu_gbdt_classify(:'zoned', r)
FROM (VALUES (timestamptz '2024-01-01 07:00', timestamp '2024-01-01 20:00'), ('2024-01-01 10:00', '2024-01-01 20:00'),
             ('2024-01-01 10:00', '2024-01-01 23:00')) r (opened, closed);
RESET timezone;

-- A model stored in format 3: an updated ensemble, with rare categories, the parts of a time and an interval. The same holds.
\set derived `cat test/fixtures/gbdt_model_v3.txt`
SELECT rounds, trees, format_version, :'derived'::gbdt_model::text = :'derived' AS same FROM gpu_gbdt_info(:'derived');
SELECT r.*, gpu_gbdt_predict(:'derived', r)
FROM (VALUES ('c1', timestamp '2024-01-01 07:00', interval '1 h'), (' C2', '2024-01-01 20:00', '1 h'), ('c44', '2024-01-06 20:00', '3 h'),
             ('other', NULL, NULL)) r (code, at, wait);

-- Damaged bytes are refused, even with a checksum that matches.
CREATE FUNCTION pg_temp.opened(body bytea, digest bytea DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM ('gbdt:' || encode(body || coalesce(digest, sha256(body)), 'base64'))::gbdt_model;
    RETURN 'opened';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT damage, pg_temp.opened(damaged, digest)
FROM m, irregpu_gbdt_model_send(model) whole, substr(whole, 1, length(whole) - 32) body, LATERAL (VALUES
    ('none', body, NULL::bytea), ('checksum', body, sha256('')), ('empty', '', ''), ('cut', substr(body, 1, length(body) - 1), NULL),
    ('longer', body || '\x00'::bytea, NULL), ('version', set_byte(body, 0, 99), NULL), ('relabeled', set_byte(body, 0, 2), NULL),
    ('magic', set_byte(body, 4, 0), NULL),
    ('objective', set_byte(body, 8, 120), NULL), ('encoding', set_byte(body, position('Bod' IN body), 255), NULL),
    ('options', set_byte(body, position('{"eta"' IN body), 120), NULL),
    ('last node', set_byte(body, length(body) - 1, 127), NULL)) AS cases(damage, damaged, digest);
SELECT '{"learner": {}}'::gbdt_model;
