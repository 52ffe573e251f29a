CREATE SCHEMA gbdt;
SET search_path = gbdt, public;
CREATE TABLE t AS
SELECT i AS id, i AS x, 'c' || i % 3 AS c, ARRAY[i, i] AS pair, point(i, i) AS p, i - 2 AS y, i % 2 AS flag
FROM generate_series(1, 30) i;
CREATE TABLE m AS SELECT gpu_gbdt_train('t', 'y', '{x,c,pair}', rounds => 3) AS model;

-- Shows each statement's error with its SQLSTATE and hint.
CREATE FUNCTION try(VARIADIC statements text[]) RETURNS SETOF text LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
    statement text;
    hint text;
BEGIN
    FOREACH statement IN ARRAY statements LOOP
        BEGIN
            EXECUTE statement;
            RETURN NEXT 'no error: ' || statement;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
            RETURN NEXT format(E'%s %s\n      %s', SQLSTATE, SQLERRM, hint);
        END;
    END LOOP;
END $$;
CREATE FUNCTION train(VARIADIC arguments text[]) RETURNS SETOF text LANGUAGE sql
RETURN try(VARIADIC ARRAY(SELECT format('SELECT gpu_gbdt_train(%s)', a) FROM unnest(arguments) a));
CREATE FUNCTION train_on(query text, arguments text DEFAULT '') RETURNS SETOF text LANGUAGE sql
RETURN try(format('CREATE TEMP VIEW v AS %s; SELECT gpu_gbdt_train(''v'', ''y''%s)', query, arguments));
\pset format unaligned
\pset tuples_only on

-- Arguments.
SELECT train($$NULL, 'y'$$, $$'t', NULL$$, $$'t', 'z'$$, $$'t', 'p'$$, $$'t', 'y', '{z}'$$, $$'t', 'y', '{p}'$$,
    $$'t', 'y', '{y}'$$, $$'t', 'y', '{x,X}'$$, $$'t', 'y', '{NULL}'$$, $$'t', 'y', '{}'$$, $$'t', 'y', exclude => '{z}'$$,
    $$'t', 'y', rounds => 0$$, $$'t', 'y', weight_column => 'c'$$, $$'t', 'y', index_column => 'pair'$$,
    $$'t', 'y', index_column => 'x', value_column => 'pair'$$, $$'t', 'y', validation => 'm'$$);

-- Options.
SELECT train(format($$'t', 'y', options => %L$$, options))
FROM unnest(ARRAY['{"learning_rat": 1}', '{"eta": 0}', '{"eta": 0.1, "learning_rate": 0.2}', '{"max_depth": 2.5}',
    '{"max_depth": 256}', '{"subsample": 1.5}', '{"lambda": -1}', '{"lambda": 1e999}', '{"tree_method": "approx"}',
    '{"objective": "survival:cox"}', '{"objective": "rank:ndcg"}', '{"quantile_alpha": 0.9}',
    '{"objective": "reg:quantileerror", "quantile_alpha": 1}', '{"early_stopping_rounds": 5, "num_round": 9}', '{"eval_metric": "f2"}',
    '{"eval_metric": "auc"}', '{"monotone_constraints": {"z": 1}}', '{"monotone_constraints": {"c": 1}}',
    '{"monotone_constraints": [2]}', '{"monotone_constraints": "(1,0,0,0,0,0)"}', '{"positive_class": 1}',
    '{"scale_pos_weight": 2}', '{"class_weight": "even"}', '{"objective": "binary:logistic"}',
    '{"objective": "count:poisson"}', '{"objective": "multi:softprob", "num_class": 3}',
    '{"monotone_constraints": {"pair[3]": 1}}', '{"num_class": 30}', '{"n_jobs": 4}',
    '{"eta": 10, "n_estimators": 500}']) options;
SELECT train($$'t', 'c', options => '{"objective": "reg:gamma"}'$$, $$'t', 'c', options => '{"class_weight": {"c9": 2}}'$$,
    $$'t', 'flag', options => '{"base_score": 1}'$$, $$'t', 'flag', group_column => 'c', options => '{"objective": "binary:logistic"}'$$);

SELECT train($$'t', 'y', rounds => 7, options => '{"n_estimators": 3}'$$);

-- Rows.
SELECT train_on('SELECT x, flag AS y, flag AS c FROM t', $$, group_column => 'c', validation => 't'$$);
SELECT train_on('SELECT x, y FROM t WHERE false');
SELECT train_on('SELECT x, NULL::int AS y FROM t');
SELECT train_on($$SELECT x, 'NaN'::float8 AS y FROM t$$);
SELECT train_on($$SELECT x, 'only' AS y FROM t$$);
SELECT train_on('SELECT x, x::text AS y FROM generate_series(1, 1001) x');
SELECT train_on('SELECT x::text AS name, y FROM t');
SELECT train_on('SELECT x, y, y AS w FROM t', $$, weight_column => 'w'$$);
SELECT train_on('SELECT x, y, 0 AS w FROM t', $$, weight_column => 'w'$$);
SELECT train_on('SELECT x, y, c FROM t', $$, group_column => 'c'$$);
SELECT train_on('SELECT x, flag AS y, c, id AS w FROM t', $$, group_column => 'c', weight_column => 'w'$$);
SELECT train_on('SELECT x, 1 AS y, 1 AS g FROM generate_series(0, 100000) x', $$, group_column => 'g'$$);
SELECT train_on('SELECT array_fill(1, ARRAY[200000]) AS wide, 1 AS y');
SELECT train_on('SELECT 1 AS x, true AS y', $$, validation => 'v', options => '{"eval_metric": "auc", "early_stopping_rounds": 1}'$$);
SELECT train_on(format('SELECT %L::float8[] AS i, ''{1,2}''::int[] AS v, 1 AS y', indexes), $$, index_column => 'i', value_column => 'v'$$)
FROM unnest(ARRAY['{1}', '{4,4}', '{1,-1}', '{1,2.5}', '{1,NULL}', '{1,3e9}']) indexes;

-- Applying a model.
SELECT try(format('SELECT gpu_gbdt_predict(model, r) FROM m, (SELECT %s FROM t) r', columns))
FROM unnest(ARRAY['x, c', 'x, c, pair, x', 'x::text, c, pair', 'x, 1 AS c, pair', 'x, c, pair || 1 AS pair']) columns;
CREATE VIEW keyless AS SELECT x, c, pair, y::text FROM t;
SELECT try('SELECT gpu_gbdt_predict_array(model, ''{1,2}'') FROM m', 'SELECT gpu_gbdt_classify(model, t) FROM m, t',
    'SELECT gpu_gbdt_explain(model, t, ''c0'') FROM m, t', 'SELECT gpu_gbdt_score(model, ''keyless'') FROM m',
    'SELECT gpu_gbdt_score(model, ''m'', '''') FROM m', 'SELECT gpu_gbdt_score(model, ''t'', options => ''{"eta": 1}'') FROM m',
    'SELECT gpu_gbdt_evaluate(model, ''keyless'') FROM m', 'SELECT gpu_gbdt_evaluate(model, ''t'', group_column => ''c'') FROM m');

-- Nothing is read that SELECT would refuse.
CREATE ROLE regress_irregpu_analyst;
GRANT USAGE ON SCHEMA gbdt TO regress_irregpu_analyst;
GRANT SELECT (x, y) ON t TO regress_irregpu_analyst;
GRANT SELECT ON m TO regress_irregpu_analyst;
SET ROLE regress_irregpu_analyst;
SELECT train($$'t', 'y'$$, $$'t', 'y', '{x}'$$);
SELECT try('SELECT gpu_gbdt_score(model, ''t'') FROM m');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA gbdt CASCADE;
DROP ROLE regress_irregpu_analyst;
