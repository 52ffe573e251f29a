-- x < 2.5 or missing gives 1. Otherwise the kinds 1 and 33 give 3, and the others 2.
CREATE TABLE xgboost_file AS SELECT '{"version": [3, 2, 0], "learner": {
    "attributes": {}, "feature_names": ["x", "kind"], "feature_types": ["float", "c"],
    "learner_model_param":
        {"base_score": "[2.0719469E0]", "num_class": "0", "num_feature": "2", "num_target": "1"},
    "objective": {"name": "reg:squarederror"},
    "gradient_booster": {"name": "gbtree", "model": {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": "1"}, "tree_info": [0],
        "trees": [{
            "tree_param": {"num_nodes": "6", "size_leaf_vector": "1"},
            "left_children": [4, -1, -1, -1, -1, 2], "right_children": [5, -1, -1, -1, -1, 3],
            "split_indices": [0, 2147483647, 0, 0, 0, 1], "split_type": [0, 0, 0, 0, 0, 1],
            "split_conditions": [2.5E0, 9E0, 2E0, 3, 1E0, NaN], "default_left": [1, 0, 0, 0, 0, 0],
            "loss_changes": [8E0, 0E0, 0E0, 0E0, 0E0, 1E0], "sum_hessian": [8, 0, 3, 1, 4, 4],
            "categories": [1, 33], "categories_nodes": [5], "categories_segments": [0],
            "categories_sizes": [2]}]}}}}' AS file;

-- The file, with each odd argument replaced by the next.
CREATE FUNCTION edited(VARIADIC edits text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text := (SELECT file FROM xgboost_file);
BEGIN
    FOR i IN 1 .. cardinality(edits) BY 2 LOOP
        ASSERT strpos(result, edits[i]) > 0, edits[i];
        result := replace(result, edits[i], edits[i + 1]);
    END LOOP;
    RETURN result;
END $$;
CREATE FUNCTION imported(VARIADIC edits text[]) RETURNS gbdt_model
RETURN gpu_gbdt_from_xgboost(edited(VARIADIC edits));

CREATE TABLE xgboost_model AS SELECT gpu_gbdt_from_xgboost(file) AS model FROM xgboost_file;
CREATE TABLE xgboost_rows (x float8, kind int);
INSERT INTO xgboost_rows VALUES (2, 1), (NULL, 1), (2.5, 0), (2.5, 33), (2.5, 64), (2.5, NULL);
SELECT r.*, gpu_gbdt_predict(model, r)::real,
       gpu_gbdt_predict(gpu_gbdt_from_xgboost(gpu_gbdt_to_xgboost(model)), r)::real AS again
FROM xgboost_rows r, xgboost_model;
SELECT t.* FROM xgboost_model, gpu_gbdt_trees(model) t;
SELECT objective, features, method, rounds, nodes, base_score::real
FROM xgboost_model, gpu_gbdt_info(model);
SELECT jsonb_pretty(gpu_gbdt_to_xgboost(model)::jsonb
                    #- '{learner,attributes}' #- '{learner,gradient_booster}')
FROM xgboost_model;
SELECT gpu_gbdt_from_xgboost(NULL) IS NULL AS import, gpu_gbdt_to_xgboost(NULL) IS NULL AS export;

-- DART, in both of its layouts.
SELECT gpu_gbdt_predict_array(model, '{2, 0}')::real
FROM (VALUES (imported('"gbtree", ', '"dart", "weight_drop": [5E-1], "gbtree": {', ']}]}', ']}]}}')),
             (imported('"tree_info"', '"weight_drop": [5E-1], "tree_info"'))) dart (model);

-- Names of features and of categories.
SELECT * FROM gpu_gbdt_features(imported('["x", "kind"]', '[]', '["float", "c"]', '[]'));
SELECT feature = E'a\tA/"' AS unescaped
FROM gpu_gbdt_features(imported('"x"', '"a\t\u0041\/\""')) LIMIT 1;
CREATE TABLE xgboost_named AS
SELECT gpu_gbdt_to_xgboost(imported('"x"', '"x[0]<"', '[1, 33]', '[1, 2]', '"tree_info"', '"cats": {
    "enc": [{"offsets": [], "values": []}, {"offsets": [0, 1, 3, 4], "values": [122, 97, 98, 99]}]},
    "tree_info"')) AS file;
SELECT file::json #> '{learner,feature_names}' AS names,
       file::json #> '{learner,gradient_booster,model,cats,sorted_idx}' AS sorted
FROM xgboost_named;
SELECT f.* FROM xgboost_named, gpu_gbdt_features(gpu_gbdt_from_xgboost(file)) f;
SELECT f.* FROM xgboost_named, gpu_gbdt_features(gpu_gbdt_from_xgboost(file, '{p, q}')) f;
SELECT f.* FROM xgboost_named,
    gpu_gbdt_features(gpu_gbdt_from_xgboost(replace(file, '"kind"', '"sort"'))) f;
SELECT f.* FROM xgboost_named,
    gpu_gbdt_features(gpu_gbdt_from_xgboost(replace(file, '122', '121'))) f;
SELECT f.* FROM xgboost_named,
    gpu_gbdt_features(gpu_gbdt_from_xgboost(replace(file, '_schema":"01', '_schema":"02'))) f;

-- Unsigned categories, as their bits come from UBJSON, and padded ones.
SELECT f.* FROM gpu_gbdt_features(imported(
    '[0, 2147483647, 0, 0, 0, 1]', '[1, 0, 0, 0, 0, 1]', '2.5E0', 'Infinity', '[1, 33]', '[0, 1]', '"tree_info"',
    '"cats": {"enc": [{"type": 12, "values": [-1]}, {"type": 14, "values": [7, -2]}]}, "tree_info"')) f;
SELECT t.categories FROM gpu_gbdt_trees(imported('[1, 33]', '[0, 1]', '"tree_info"', '"cats": {
    "enc": [{"values": []}, {"offsets": [0, 2, 4, 5], "values": [97, 32, 98, 32, 98]}]},
    "tree_info"')) t WHERE feature = 'kind';

-- Arrays and sparse rows. Nothing is written for each of a billion features.
CREATE TABLE xgboost_wide AS
SELECT edited('["x", "kind"]', '[]', '["float", "c"]', '[]', '"2", "num_t', '"1000000001", "num_t',
              '[0, 0, 0, 0, 0, 1]', '[0, 0, 0, 0, 0, 0]', 'NaN', '-Infinity') AS file;
SELECT f.* FROM xgboost_wide, gpu_gbdt_features(gpu_gbdt_from_xgboost(file, '{list}')) f;
SELECT f.*, length(exported) < 2000 AS is_short
FROM xgboost_wide, gpu_gbdt_to_xgboost(gpu_gbdt_from_xgboost(file, '{x}', 'i', 'v')) exported,
     gpu_gbdt_features(gpu_gbdt_from_xgboost(exported)) f;

CREATE FUNCTION refusal(file text, features text[] = NULL, index text = NULL, value text = NULL)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    PERFORM gpu_gbdt_from_xgboost(file, features, index, value);
    RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    ASSERT hint <> '';
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

-- One chain of splits, each with the given categories.
CREATE FUNCTION chain(depth int, code int) RETURNS text RETURN (
    SELECT edited('"trees": [', '"trees": [' || json_build_object(
        'tree_param', json_build_object('num_nodes', count(*)),
        'left_children', json_agg(CASE WHEN splits THEN n + 1 ELSE -1 END),
        'right_children', json_agg(CASE WHEN splits THEN n + 2 ELSE -1 END),
        'split_indices', json_agg(1), 'split_type', json_agg(1), 'split_conditions', json_agg(0),
        'default_left', json_agg(0), 'categories', json_agg(code) FILTER (WHERE splits),
        'categories_nodes', json_agg(n) FILTER (WHERE splits),
        'categories_segments', json_agg(n / 2) FILTER (WHERE splits),
        'categories_sizes', json_agg(1) FILTER (WHERE splits)) || '], "unused": [')
    FROM generate_series(0, 2 * depth) n, LATERAL (SELECT n % 2 = 0 AND n < 2 * depth) s (splits));

\pset format unaligned
\pset tuples_only on

-- What cannot be imported.
SELECT refusal(file) FROM unnest(ARRAY[
    edited('"gbtree", ', '"gblinear", '),
    edited('reg:squarederror', 'binary:hinge'),
    edited('reg:squarederror', 'binary:logitraw', '[3, 2, 0]', '[1, 2, 0]'),
    edited('"reg:squarederror"',
           '"reg:quantileerror", "quantile_loss_param": {"quantile_alpha": "[1E-1,9E-1]"}'),
    edited('"num_target": "1"', '"num_target": "2"'),
    edited('"num_class": "0"', '"num_class": "3"'),
    edited('"num_class": "0"', '"num_class": "1001"', 'reg:squarederror', 'multi:softprob'),
    edited('"size_leaf_vector": "1"', '"size_leaf_vector": "3"'),
    edited('["float", "c"]', '["c", "c"]'),
    edited('[1, 33]', '[1, 16777216]'),
    chain(255, 1), chain(256, 1), chain(129, 16777215),
    (SELECT file FROM xgboost_wide),
    '{L\000\000', '\x7b4c00', 'binf\000', E'booster[0]:\n0:leaf=1', '[{"nodeid": 0, "leaf": 1}]'
]) file;

-- What is not JSON.
SELECT refusal(file) FROM unnest(ARRAY[
    '', 'model.json', '\x7b7d', '{"a": 1', '{"a": 1,}', '{"a" 1}', '[1 2]', '[01]', '[1.]', '{} {}',
    '["\u0000"]', '["\ud800"]', '["\q"]', E'["\n"]', repeat('[', 100000)
]) file;

-- What is not a model.
SELECT refusal(file) FROM unnest(ARRAY[
    '[]', '{}',
    edited('"tree_info": [0]', '"tree_info": [0], "tree_info": [0]'),
    edited('"tree_info": [0]', '"tree_info": [1]'),
    edited('"tree_info": [0]', '"tree_info": [0.5]'),
    edited('"num_trees": "1"', '"num_trees": "2000000000"'),
    edited('"gbtree", ', '"dart", '),
    edited('[2.0719469E0]', '[1,2]'),
    edited('[2.0719469E0]', '[2.07'),
    edited('reg:squarederror', 'binary:logistic'),
    edited('[4, -1, -1, -1, -1, 2]', '[4, -1, -1, -1, -1, 0]'),
    edited('[5, -1, -1, -1, -1, 3]', '[5, -1, -1, -1, -1, -1]'),
    edited('[0, 2147483647,', '[2, 2147483647,'),
    edited('2.5E0', 'NaN'),
    edited('3, 1E0', '3, 1E39'),
    edited('"categories_sizes": [2]', '"categories_sizes": [2, 2]'),
    edited('"categories_segments": [0]', '"categories_segments": [1]'),
    edited('"tree_info"', '"cats": {"enc": [{"values": []}, {"values": [5, 6]}]}, "tree_info"'),
    edited('"kind"', '"x"')
]) file;

-- Files that gpu_gbdt_import does not read.
CREATE FUNCTION refusal(file bytea) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN gpu_gbdt_import(file) IS NULL;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT refusal(file) FROM unnest(ARRAY[
    NULL, '', 'model.txt', 'CBM1', '{"features_info": {}}', '<PMML>', 'PK\003\004', 'booster[0]:',
    decode(repeat('00', 170), 'hex') || 'gbtree' || decode(repeat('00', 99), 'hex'),
    '{}\000', 'tree\012version=v4', '{i\001a?', '{i\377', '{i\001a[$Z#i\001}', '{i\001aZ}}',
    '{i\001a' || repeat('[', 100)::bytea
]::bytea[]) file;
DROP FUNCTION refusal(bytea);

-- Columns that do not fit.
SELECT refusal(file, features::text[], index, value)
FROM xgboost_file, (VALUES ('{a, b, c}', NULL, NULL), ('{a, NULL}', NULL, NULL),
                           ('{a, ""}', NULL, NULL), ('{list}', NULL, NULL), (NULL, 'i', NULL),
                           ('{a, b}', 'i', 'v')) chosen (features, index, value);

SELECT gpu_gbdt_from_xgboost(replace(file, '9E0', '9F0')) FROM xgboost_file;
SELECT gpu_gbdt_to_xgboost(imported('3, 1E0', '3, 3E38', '"tree_info"',
                                    '"weight_drop": [2], "tree_info"'));
