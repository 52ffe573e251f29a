CREATE SCHEMA gbdt;
SET search_path = gbdt, public;

-- One split, worked out by hand: gain 30^2/4 - 30^2/6, and the leaf 0.5 * 30/4.
CREATE TABLE five AS SELECT * FROM (VALUES (1, 0), (2, 0), (3, 10), (4, 10), (NULL, 10)) v(x, y);
SELECT method, node, feature, threshold, missing, gain, value, cover
FROM unnest('{exact,hist}'::text[]) method,
     gpu_gbdt_trees(gpu_gbdt_train('five', 'y', rounds => 1, options => jsonb_build_object(
         'base_score', 0, 'eta', 0.5, 'max_depth', 1, 'tree_method', method)));

-- Values that a float32 cannot tell apart, and timestamps a microsecond apart.
CREATE TABLE fine AS
SELECT 20180130 + i % 2 AS stamp, timestamptz '2024-05-01 12:00+00' + i % 2 * interval '1 us' AS at,
       1 - i % 2 AS y
FROM generate_series(1, 200) i;
SELECT feature, method, e.value AS accuracy
FROM unnest('{stamp,at}'::text[]) feature, unnest('{exact,hist}'::text[]) method,
     gpu_gbdt_evaluate(gpu_gbdt_train('fine', 'y', ARRAY[feature], rounds => 5,
                                      options => jsonb_build_object('tree_method', method)), 'fine') e
WHERE metric = 'accuracy';

-- A table as people have them. The price is a sum of the other columns' effects.
CREATE TYPE condition AS ENUM ('poor', 'fair', 'good');
CREATE DOMAIN area AS numeric CHECK (VALUE > 0);
CREATE TABLE "House Sales" (
    sale text PRIMARY KEY, token uuid, gone int, "Area" area, town varchar(20), state condition,
    garden boolean, sold date, scores real[], remark text, place point, nothing float8, price numeric);
ALTER TABLE "House Sales" DROP COLUMN gone;
INSERT INTO "House Sales"
SELECT 's' || i, md5(i::text)::uuid, 50 + i % 7 * 10, (ARRAY['Åre', 'Bod', 'Cray', 'Dun', NULL])[i % 5 + 1],
       (enum_range(NULL::condition))[i % 3 + 1], i % 2 = 0, date '2020-01-01' + i % 11,
       ARRAY[i % 13, nullif(i % 4, 0)], repeat('x', 9000 * (i = 1)::int) || i, point(i, i), NULL,
       CASE WHEN i % 100 > 0 THEN 100 + i % 7 * 10 + (ARRAY[0, 90, 10, 80, 40])[i % 5 + 1]
            + i % 3 * 20 + (i % 2 = 0)::int * 15 + (i % 11 > 5)::int * 30 + (i % 13 > 6)::int * 25 END
FROM generate_series(1, 2000) i;
CREATE TABLE m AS SELECT gpu_gbdt_train('"House Sales"', 'PRICE', rounds => 100, options => '{"learning_rate": 0.3}') AS model;
SELECT function, method, resident, details -> 'rows' AS rows, details -> 'features' AS features FROM irregpu_last_job();
SELECT f.* FROM m, gpu_gbdt_features(model) f;
SELECT objective, label, classes, method, rounds, trees, rows, round(base_score) AS base, options, format_version
FROM m, gpu_gbdt_info(model);
SELECT feature, round(importance::numeric, 2) FROM m, gpu_gbdt_importance(model) WHERE importance > 0.005 OR splits = 0;
SELECT metric, round(value) FROM m, gpu_gbdt_evaluate(model, '"House Sales"');

-- Row by row, for a whole table, by position, and explained: all the same number.
SELECT count(*), bool_and(s.prediction = gpu_gbdt_predict(model, h)) AS same_as_score,
       bool_and(s.prediction = gpu_gbdt_predict_array(model, ARRAY[
           "Area", array_position('{Bod,Cray,Dun,Åre}', town::text) - 1,
           array_position('{fair,good,poor}', state::text) - 1, garden::int, extract(epoch FROM sold),
           scores[1], scores[2], NULL]::float8[])) AS same_as_array,
       max(abs(s.prediction - price)) < 3 AS fits, count(class) AS classes
FROM m, gpu_gbdt_score(model, '"House Sales"') s JOIN "House Sales" h ON h.sale = s.id;
SELECT feature, value, 5 * round(contribution / 5) + 0 AS about,
       abs(sum(contribution) OVER () - gpu_gbdt_predict(model, h)) < 1e-9 AS adds_up
FROM m, "House Sales" h, gpu_gbdt_explain(model, h) WHERE sale = 's6' ORDER BY feature COLLATE "C";

-- Features go by name, in any order and of any type of their kind. An unseen category is missing.
SELECT count(*), count(DISTINCT gpu_gbdt_predict(model, r))
FROM m, (SELECT 'good' AS state, town, 80 AS area, true AS garden, timestamp '2020-01-09' AS sold,
                '{3,1}'::int[] AS scores, 1 AS nothing, 'more' AS other
         FROM unnest('{Elsewhere,NULL}'::text[]) town) r;
SELECT gpu_gbdt_predict(NULL, h), (SELECT count(*) FROM gpu_gbdt_explain(NULL, h)) FROM "House Sales" h LIMIT 1;

-- Named features may be near-unique, long, or the key.
SELECT feature, cardinality(categories), (SELECT max(length(c)) FROM unnest(categories) c) AS longest
FROM gpu_gbdt_features(gpu_gbdt_train('"House Sales"', 'price', '{token,remark,sale,garden}', '{garden}', 1));

-- Classes: text in byte order, an enum in its own, booleans, and 0 and 1. Of two, the last is positive.
CREATE TABLE pets AS
SELECT i AS id, i % 3 AS x, (ARRAY['cat', 'Dog', 'ant'])[i % 3 + 1] AS kind, (ARRAY['yes', 'no', 'no'])[i % 3 + 1] AS purrs,
       (enum_range(NULL::condition))[i % 3 + 1] AS state, i % 3 = 2 AS bites, (i % 3 = 1)::int AS barks, i % 3 * 5 - 5 AS code
FROM generate_series(1, 300) i;
SELECT asked.*, objective, classes, positive_class, gpu_gbdt_classify(model, p),
       CASE WHEN positive_class IS NOT NULL THEN round(gpu_gbdt_predict(model, p)) END AS predict
FROM (VALUES ('kind', '{}'::jsonb), ('kind', '{"positive_class": "Dog"}'), ('purrs', '{}'),
             ('purrs', '{"positive_class": "no"}'), ('state', '{}'), ('bites', '{}'),
             ('bites', '{"positive_class": false}'), ('barks', '{}'), ('code', '{"objective": "multi:softmax"}')) asked(label, options),
     gpu_gbdt_train('pets', asked.label, '{x}', rounds => 100, options => asked.options) model, gpu_gbdt_info(model), pets p
WHERE id = 1;
UPDATE m SET model = gpu_gbdt_train('pets', 'kind', '{x}', rounds => 100);
SELECT key, round(value::numeric, 1) FROM m, pets p, jsonb_each(gpu_gbdt_probabilities(model, p)) WHERE id = 1;
SELECT id, class, round(prediction) AS prediction, confidence > 0.9 AS sure FROM m, gpu_gbdt_score(model, 'pets') LIMIT 3;
SELECT DISTINCT asked, class, contribution > 0 AS speaks_for
FROM m, pets p, unnest('{NULL,ant}'::text[]) asked, gpu_gbdt_explain(model, p, asked) WHERE id = 1 AND feature = 'x' ORDER BY 1;
CREATE VIEW strangers AS SELECT x, replace(kind, 'ant', 'bee') AS kind FROM pets;
SELECT metric, round(value) FROM m, gpu_gbdt_evaluate(model, 'strangers');

-- With nothing to split on, class weights set the odds: 1:2 as they are, then 1:1, 3:2 and 1:8.
SELECT options, round(gpu_gbdt_predict_array(gpu_gbdt_train('pets', 'purrs', '{x}', rounds => 100, options => options || '{"gamma": 1e9}'), '{0}')::numeric, 3)
FROM unnest('{"{}","{\"class_weight\": \"balanced\"}","{\"scale_pos_weight\": 3}","{\"class_weight\": {\"no\": 4}}"}'::jsonb[]) options;

-- An undefined metric is NULL, and no rows give no rows.
CREATE VIEW cats AS SELECT * FROM pets WHERE kind = 'cat';
CREATE VIEW nobody AS SELECT * FROM pets WHERE false;
SELECT metric, round(value) FROM gpu_gbdt_evaluate(gpu_gbdt_train('cats', 'bites', '{x}', rounds => 100), 'cats');
SELECT metric, round(value) FROM gpu_gbdt_evaluate(gpu_gbdt_train('cats', 'code', '{x}', rounds => 100), 'cats');
SELECT (SELECT count(*) FROM gpu_gbdt_score(model, 'nobody')), (SELECT count(*) FROM gpu_gbdt_evaluate(model, 'nobody')) FROM m;

-- Early stopping keeps the best round's trees, whose metric is the logged one.
CREATE TABLE noisy AS SELECT i, i % 10 AS x, i * 7919 % 1009 AS junk, i % 10 + i * i % 97 / 10.0 AS y FROM generate_series(1, 600) i;
CREATE VIEW fit AS SELECT * FROM noisy WHERE i <= 400;
CREATE VIEW held_out AS SELECT y, junk::bigint, x FROM noisy WHERE i > 400;
UPDATE m SET model = gpu_gbdt_train('fit', 'y', '{x,junk}', rounds => 500, validation => 'held_out',
                                    options => '{"early_stopping_rounds": 10, "eval_metric": ["mae", "rmse"]}');
SELECT rounds BETWEEN 5 AND 100 AS stopped, max(round) - rounds AS rounds_after, count(*) / max(round) AS metrics,
       min(validation) FILTER (WHERE metric = 'rmse') = (SELECT value FROM gpu_gbdt_evaluate((SELECT model FROM m), 'held_out') WHERE metric = 'rmse') AS is_logged
FROM m, gpu_gbdt_info(model), gpu_gbdt_history(model) GROUP BY rounds;

-- Sparse rows: any order, huge indexes, and an absent value is missing rather than 0.
CREATE TABLE bags AS
SELECT i AS id, ARRAY[999999999 - i % 2, i % 50] AS words, ARRAY[0, i % 3] AS counts, i % 2 * 10 AS y FROM generate_series(1, 400) i;
SELECT asked, i.method, t.feature, t.threshold, t.missing
FROM unnest('{auto,hist}'::text[]) asked,
     gpu_gbdt_train('bags', 'y', '{}', rounds => 1, index_column => 'words', value_column => 'counts',
                    options => jsonb_build_object('tree_method', asked)) model, gpu_gbdt_info(model) i, gpu_gbdt_trees(model) t
WHERE node = 0;
-- On the host there is also the shared buffer, of 4 MB, and 2 MB in which to sort a row.
SELECT (details ->> 'peak_bytes')::bigint - (device = 'cpu')::int * 6291456 < 1e6 AS is_small FROM irregpu_last_job();

-- Bins go where the values and the weights are. A very common value takes one, wherever it lies.
CREATE TABLE capped AS SELECT least(i % 5000, 1000) AS x, least(i % 5000, 1000) AS y, (i % 5000 < 100)::int AS w FROM generate_series(1, 10000) i;
SELECT bins, weight, count(DISTINCT threshold) AS cuts, max(threshold) > 900 AS reaches_the_top
FROM (VALUES (256, ''), (512, ''), (16, 'w')) v(bins, weight),
     gpu_gbdt_trees(gpu_gbdt_train('capped', 'y', '{x}', rounds => 1, weight_column => weight,
                                   options => jsonb_build_object('max_bin', bins, 'max_depth', 0, 'lambda', 0)))
GROUP BY 1, 2 ORDER BY 1;

-- With no missing value in training, one goes with the heavier side.
CREATE TABLE lopsided AS SELECT (i % 10 = 0)::text AS c, (i % 10 > 0)::int AS x, (i % 10 = 0)::int * 10 AS y FROM generate_series(1, 100) i;
SELECT feature, method, round(gpu_gbdt_predict_array(
           gpu_gbdt_train('lopsided', 'y', ARRAY[feature], rounds => 100, options => jsonb_build_object('tree_method', method)), '{NULL}'))
FROM unnest('{c,x}'::text[]) feature, unnest('{exact,hist}'::text[]) method;

-- Constraints by position count the features that are used. Here the second may not fall, and so is of no use.
CREATE TABLE falling AS SELECT md5(i::text) AS name, i % 10 AS a, i % 7 AS b, -(i % 10) - i % 7 AS y, 9007199254740992 + i % 2 AS huge FROM generate_series(1, 490) i;
SELECT feature, splits > 0 AS is_used
FROM gpu_gbdt_importance(gpu_gbdt_train('falling', 'y', rounds => 100, options => '{"monotone_constraints": "(0,1)"}'));

-- SHAP values add up in a tree that is 199 features deep.
CREATE TABLE ladder AS SELECT ARRAY[i % 200] AS rung, '{1}'::int[] AS one, 1.05::float8 ^ (i % 200) AS y FROM generate_series(1, 4000) i;
UPDATE m SET model = gpu_gbdt_train('ladder', 'y', '{}', rounds => 1, index_column => 'rung', value_column => 'one',
                                    options => '{"max_depth": 0, "eta": 1, "lambda": 0}');
SELECT (SELECT max(depth) FROM gpu_gbdt_trees(model)) AS depth,
       abs((SELECT sum(contribution) FROM gpu_gbdt_explain(model, l)) - gpu_gbdt_predict(model, l)) < 1e-8 AS adds_up
FROM m, (SELECT * FROM ladder WHERE rung = '{3}' LIMIT 1) l;

-- Groups are equal by value, however they are spelled.
CREATE TABLE searches AS SELECT i / 10 AS query, round(i / 10, i % 2) AS spelled, i % 7 AS x, i * i % 3 AS y FROM generate_series(0, 299) i;
UPDATE m SET model = gpu_gbdt_train('searches', 'y', '{x}', rounds => 3, group_column => 'query');
SELECT metric, abs(a.value - b.value) < 1e-12 AS same
FROM m, gpu_gbdt_evaluate(model, 'searches') a JOIN gpu_gbdt_evaluate(model, 'searches', group_column => 'spelled') b USING (metric);

-- A model for each group, used in any order; and a generated column.
CREATE TABLE per_group AS
SELECT label, gpu_gbdt_train('pets', label, '{x}', rounds => 100) AS model FROM unnest('{bites,barks}'::text[]) label;
SELECT id, label, round(gpu_gbdt_predict(model, p)) FROM pets p, per_group WHERE id <= 2 ORDER BY 1, 2;
SELECT model FROM per_group WHERE label = 'bites' \gset
CREATE TABLE judged (x float8, risk float8 GENERATED ALWAYS AS (gpu_gbdt_predict_array(:'model', ARRAY[x])) STORED);
INSERT INTO judged VALUES (0), (2) RETURNING x, round(risk);

SET client_min_messages = warning;
DROP SCHEMA gbdt CASCADE;
