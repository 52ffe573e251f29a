\echo Use "CREATE EXTENSION irregpu" to load this file. \quit

CREATE FUNCTION irregpu_planner_support(internal) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

COMMENT ON FUNCTION irregpu_planner_support IS 'locks the inputs of irregpu''s functions, and estimates their rows';

CREATE FUNCTION irregpu_list_devices()
RETURNS TABLE (
    device text, ordinal integer, name text, usable boolean, problem text, threads integer,
    memory_total bigint, memory_limit bigint, memory_used bigint, memory_pooled bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 2;

CREATE VIEW irregpu_devices AS SELECT * FROM irregpu_list_devices();

COMMENT ON FUNCTION irregpu_list_devices IS 'the rows of irregpu_devices';
COMMENT ON VIEW irregpu_devices IS 'the CPU and the GPUs, their memory, and why a GPU is unusable';

CREATE FUNCTION irregpu_list_jobs()
RETURNS TABLE (
    pid integer, function text, device text, phase text, progress float8, elapsed_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;

CREATE VIEW irregpu_jobs AS SELECT * FROM irregpu_list_jobs();

COMMENT ON FUNCTION irregpu_list_jobs IS 'the rows of irregpu_jobs';
COMMENT ON VIEW irregpu_jobs IS 'the jobs that are running now, in any database';

GRANT SELECT ON irregpu_devices, irregpu_jobs TO PUBLIC;

CREATE FUNCTION irregpu_last_job(
    OUT function text, OUT device text, OUT method text, OUT resident boolean,
    OUT read_ms float8, OUT build_ms float8, OUT compute_ms float8, OUT details jsonb)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;

COMMENT ON FUNCTION irregpu_last_job IS 'where this connection''s last job ran, and how long it took';

CREATE FUNCTION irregpu_list_resident()
RETURNS TABLE (
    database text, relation regclass, kind text, device text, rows bigint, bytes bigint,
    hits bigint, jobs integer, idle_ms float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE ROWS 10;

CREATE VIEW irregpu_resident AS SELECT * FROM irregpu_list_resident();

CREATE FUNCTION irregpu_evict() RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;

CREATE FUNCTION irregpu_evict(relation regclass) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT;

COMMENT ON FUNCTION irregpu_list_resident IS 'the rows of irregpu_resident';
COMMENT ON VIEW irregpu_resident IS 'the inputs that are kept built, the most recently used first';
COMMENT ON FUNCTION irregpu_evict() IS 'drops all resident inputs, and counts them';
COMMENT ON FUNCTION irregpu_evict(regclass) IS 'drops one relation''s resident inputs, and counts them';

REVOKE ALL ON FUNCTION irregpu_list_resident, irregpu_evict(), irregpu_evict(regclass) FROM PUBLIC;

-- The model types. DEFINE_MODEL_TYPE defines their four functions in the library.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    model record;
BEGIN
    FOR model IN SELECT * FROM (VALUES
        ('gbdt_model', 'a', 'boosted trees, with their features, classes and history'),
        ('lda_model', 'an', 'topics, with their words, their history and how text is split')
    ) AS models(name, article, description) LOOP
        EXECUTE pg_catalog.format($create$
            CREATE TYPE %1$s;

            CREATE FUNCTION irregpu_%1$s_in(cstring) RETURNS %1$s
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE FUNCTION irregpu_%1$s_out(%1$s) RETURNS cstring
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE FUNCTION irregpu_%1$s_recv(internal) RETURNS %1$s
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE FUNCTION irregpu_%1$s_send(%1$s) RETURNS bytea
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE TYPE %1$s (
                INPUT = irregpu_%1$s_in, OUTPUT = irregpu_%1$s_out,
                RECEIVE = irregpu_%1$s_recv, SEND = irregpu_%1$s_send, STORAGE = external);

            COMMENT ON TYPE %1$s IS %3$L;
            COMMENT ON FUNCTION irregpu_%1$s_in IS 'reads and validates %2$s %1$s''s text';
            COMMENT ON FUNCTION irregpu_%1$s_out IS 'writes %2$s %1$s as text';
            COMMENT ON FUNCTION irregpu_%1$s_recv IS 'reads and validates %2$s %1$s''s bytes';
            COMMENT ON FUNCTION irregpu_%1$s_send IS 'writes %2$s %1$s as bytes';
            $create$, model.name, model.article, model.description);
    END LOOP;
END $$;

-- Each function has a form for integer ids and a _text form. In the templates, @ is the ids' type.
-- They stay PARALLEL UNSAFE: the edges may be a view that calls any function.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    template record;
    id_type text;
    name text;
BEGIN
    FOR template IN SELECT * FROM (VALUES
        ('gpu_sssp',
         'source @, directed boolean DEFAULT true, max_distance float8 DEFAULT ''Infinity''',
         'vertex @, distance float8, predecessor @, edge @',
         'shortest distances from one vertex, and the tree of their paths'),
        ('gpu_bfs',
         'source @, directed boolean DEFAULT true, max_depth integer DEFAULT NULL',
         'vertex @, depth integer, predecessor @, edge @',
         'fewest hops from one vertex, and the tree of their paths'),
        ('gpu_path',
         'source @, target @, directed boolean DEFAULT true',
         'seq integer, vertex @, edge @, forward boolean, cost float8, distance float8',
         'the shortest path between two vertices'),
        ('gpu_distances',
         'sources @[], targets @[], directed boolean DEFAULT true',
         'source @, target @, distance float8',
         'the distance from each source to each target'),
        ('gpu_pair_distances',
         'sources @[], targets @[], directed boolean DEFAULT true',
         'source @, target @, distance float8',
         'the distance from the i-th source to the i-th target'),
        ('gpu_within',
         'sources @[], max_distance float8, directed boolean DEFAULT true',
         'source @, vertex @, distance float8, predecessor @, edge @',
         'for each source, the vertices within a distance of it'),
        ('gpu_nearest',
         'sources @[], directed boolean DEFAULT true, max_distance float8 DEFAULT ''Infinity''',
         'source @, vertex @, distance float8, predecessor @, edge @',
         'for each vertex, the nearest of the sources'),
        ('gpu_apsp',
         'directed boolean DEFAULT true',
         'source @, target @, distance float8',
         'the distances between all pairs of vertices')
    ) AS templates(name, arguments, columns, description) LOOP
        FOREACH id_type IN ARRAY ARRAY['bigint', 'text'] LOOP
            name := template.name || CASE id_type WHEN 'text' THEN '_text' ELSE '' END;
            EXECUTE pg_catalog.format($create$
                CREATE FUNCTION %I(
                    edges regclass, %s,
                    source_column text DEFAULT NULL, target_column text DEFAULT NULL,
                    cost_column text DEFAULT NULL, reverse_cost_column text DEFAULT NULL,
                    id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
                RETURNS TABLE (%s)
                AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support
                $create$, name, pg_catalog.replace(template.arguments, '@', id_type), pg_catalog.replace(template.columns, '@', id_type));
            EXECUTE pg_catalog.format('COMMENT ON FUNCTION %I IS %L', name,
                template.description || CASE id_type WHEN 'text' THEN ', for text and uuid ids' ELSE '' END);
        END LOOP;
    END LOOP;
END $$;

-- pgRouting's functions and overloads, with the columns of its version 3.6.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    paths CONSTANT text := 'seq integer, path_seq integer, start_vid bigint, end_vid bigint, '
                           'node bigint, edge bigint, cost float8, agg_cost float8';
    trees CONSTANT text := 'seq bigint, depth bigint, start_vid bigint, pred bigint, '
                           'node bigint, edge bigint, cost float8, agg_cost float8';
    costs CONSTANT text := 'start_vid bigint, end_vid bigint, agg_cost float8';
    overload record;
BEGIN
    FOR overload IN
        SELECT name, name || suffix AS symbol, types, '' AS more, columns
        FROM (VALUES ('gpu_dijkstra', paths), ('gpu_dijkstracost', costs)) AS functions(name, columns),
             (VALUES ('text, bigint, bigint', ''), ('text, bigint, anyarray', ''),
                     ('text, anyarray, bigint', ''), ('text, anyarray, anyarray', ''),
                     ('text, text', '_combinations')) AS forms(types, suffix)
        UNION ALL
        SELECT name, name, types, more, columns
        FROM (VALUES ('gpu_dijkstracostmatrix', 'text, anyarray', '', costs),
                     ('gpu_drivingdistance', 'text, bigint, float8', '', trees),
                     ('gpu_drivingdistance', 'text, anyarray, float8', ', equicost boolean DEFAULT false', trees),
                     ('gpu_johnson', 'text', '', costs),
                     ('gpu_floydwarshall', 'text', '', costs)) AS others(name, types, more, columns)
    LOOP
        EXECUTE pg_catalog.format($create$
            CREATE FUNCTION %I(%s, directed boolean DEFAULT true%s) RETURNS TABLE (%s)
            AS 'MODULE_PATHNAME', %L LANGUAGE C STABLE STRICT COST 10000 SUPPORT irregpu_planner_support
            $create$, overload.name, overload.types, overload.more, overload.columns, overload.symbol);
        EXECUTE pg_catalog.format('COMMENT ON FUNCTION %I(%s, boolean%s) IS %L', overload.name, overload.types,
            CASE WHEN overload.more <> '' THEN ', boolean' END,
            'takes the place of pgRouting''s ' || pg_catalog.replace(overload.name, 'gpu_', 'pgr_'));
    END LOOP;
END $$;

-- These three stay PARALLEL UNSAFE: the data may be a view that calls any function.
CREATE FUNCTION gpu_gbdt_train(
    data regclass, label text, features text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
    rounds integer DEFAULT 100, validation regclass DEFAULT NULL,
    id_column text DEFAULT NULL, weight_column text DEFAULT NULL, group_column text DEFAULT NULL,
    index_column text DEFAULT NULL, value_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_gbdt_score(
    model gbdt_model, data regclass, id_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (id text, prediction float8, class text, confidence float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_gbdt_evaluate(
    model gbdt_model, data regclass, label text DEFAULT NULL, weight_column text DEFAULT NULL,
    group_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (metric text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_gbdt_train IS 'trains boosted trees to predict a column from the others';
COMMENT ON FUNCTION gpu_gbdt_score IS 'a model''s prediction for each row of a table';
COMMENT ON FUNCTION gpu_gbdt_evaluate IS 'how well a model predicts a table''s labels';

-- STABLE, since features are found by the names of columns and of enums' values.
CREATE FUNCTION gpu_gbdt_predict(model gbdt_model, r record) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 50;

CREATE FUNCTION gpu_gbdt_predict_array(model gbdt_model, features float8[]) RETURNS float8
AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;

CREATE FUNCTION gpu_gbdt_classify(model gbdt_model, r record) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 50;

CREATE FUNCTION gpu_gbdt_probabilities(model gbdt_model, r record) RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION gpu_gbdt_explain(model gbdt_model, r record, for_class text DEFAULT NULL)
RETURNS TABLE (feature text, value text, contribution float8, class text)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION gpu_gbdt_predict IS 'a row''s value, or its probability of the positive class';
COMMENT ON FUNCTION gpu_gbdt_predict_array IS 'as gpu_gbdt_predict, for features given by position';
COMMENT ON FUNCTION gpu_gbdt_classify IS 'a row''s likeliest class';
COMMENT ON FUNCTION gpu_gbdt_probabilities IS 'a row''s probability of each class';
COMMENT ON FUNCTION gpu_gbdt_explain IS 'the SHAP values that add up to a row''s margin';

CREATE FUNCTION gpu_gbdt_info(
    model gbdt_model, OUT objective text, OUT label text, OUT features text[], OUT classes text[],
    OUT positive_class text, OUT method text, OUT rounds integer, OUT trees integer,
    OUT nodes bigint, OUT rows bigint, OUT base_score float8, OUT options jsonb,
    OUT format_version integer)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION gpu_gbdt_features(model gbdt_model)
RETURNS TABLE (feature text, kind text, "position" integer, width integer, categories text[])
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 20;

CREATE FUNCTION gpu_gbdt_history(model gbdt_model)
RETURNS TABLE (round integer, metric text, train float8, validation float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 100;

CREATE FUNCTION gpu_gbdt_importance(model gbdt_model)
RETURNS TABLE (feature text, importance float8, gain float8, splits bigint, cover float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 20;

CREATE FUNCTION gpu_gbdt_trees(model gbdt_model)
RETURNS TABLE (
    tree integer, class text, node integer, depth integer, feature text, threshold float8,
    categories text[], missing text, left_child integer, right_child integer, value float8,
    gain float8, cover float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE ROWS 10000;

COMMENT ON FUNCTION gpu_gbdt_info IS 'what a model predicts, and how it was trained';
COMMENT ON FUNCTION gpu_gbdt_features IS 'the columns that a model reads, and their categories';
COMMENT ON FUNCTION gpu_gbdt_history IS 'a model''s metrics after each round of training';
COMMENT ON FUNCTION gpu_gbdt_importance IS 'a model''s features, by the gain of their splits';
COMMENT ON FUNCTION gpu_gbdt_trees IS 'every node of a model';

CREATE FUNCTION gpu_gbdt_to_xgboost(model gbdt_model) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL SAFE COST 10000;

CREATE FUNCTION gpu_gbdt_from_xgboost(
    model_json text, features text[] DEFAULT NULL, index_column text DEFAULT NULL,
    value_column text DEFAULT NULL)
RETURNS gbdt_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_gbdt_to_xgboost IS 'a model as a JSON file that XGBoost loads';
COMMENT ON FUNCTION gpu_gbdt_from_xgboost IS 'the model in a JSON file that XGBoost saved';

-- These four stay PARALLEL UNSAFE: the documents may be a view that calls any function.
CREATE FUNCTION gpu_lda(
    documents regclass, topics integer, words integer DEFAULT 10, iterations integer DEFAULT 200,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (topic integer, rank integer, word text, probability float8)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 ROWS 200 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_lda_train(
    documents regclass, topics integer, iterations integer DEFAULT 200,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS lda_model
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_lda_transform(
    model lda_model, documents regclass, top integer DEFAULT 3,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (id text, rank integer, topic integer, weight float8, tokens bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_lda_evaluate(
    model lda_model, documents regclass,
    id_column text DEFAULT NULL, text_column text DEFAULT NULL, word_column text DEFAULT NULL,
    count_column text DEFAULT NULL, options jsonb DEFAULT '{}')
RETURNS TABLE (metric text, value float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_lda IS 'finds the topics of some documents, and shows their words';
COMMENT ON FUNCTION gpu_lda_train IS 'trains a topic model on some documents';
COMMENT ON FUNCTION gpu_lda_transform IS 'the greatest topics of each document of a table';
COMMENT ON FUNCTION gpu_lda_evaluate IS 'a topic model''s perplexity and coherence on some documents';

-- STABLE, since a model may name a text search configuration.
CREATE FUNCTION gpu_lda_infer(model lda_model, document text)
RETURNS TABLE (topic integer, weight float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

CREATE FUNCTION gpu_lda_infer(model lda_model, document text[])
RETURNS TABLE (topic integer, weight float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

CREATE FUNCTION gpu_lda_infer(model lda_model, document tsvector)
RETURNS TABLE (topic integer, weight float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 1000 ROWS 20;

COMMENT ON FUNCTION gpu_lda_infer(lda_model, text) IS 'a text''s topics, the greatest first';
COMMENT ON FUNCTION gpu_lda_infer(lda_model, text[]) IS 'the same for a list of words';
COMMENT ON FUNCTION gpu_lda_infer(lda_model, tsvector) IS 'the same for lexemes';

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

CREATE FUNCTION gpu_hough(
    image bytea, template bytea, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    min_angle float8 DEFAULT 0, max_angle float8 DEFAULT 360,
    min_scale float8 DEFAULT 1, max_scale float8 DEFAULT 1,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, angle float8, scale float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_lines(
    image bytea, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (rho float8, theta float8, x1 float8, y1 float8, x2 float8, y2 float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_circles(
    image bytea, min_radius float8 DEFAULT NULL, max_radius float8 DEFAULT NULL,
    min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, radius float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_hough IS 'where a template lies in an image, the best match first';
COMMENT ON FUNCTION gpu_hough_lines IS 'an image''s straight lines, the best first';
COMMENT ON FUNCTION gpu_hough_circles IS 'an image''s circles, the best first';

-- These four stay PARALLEL UNSAFE: their input may be a view that calls any function.
CREATE FUNCTION gpu_hough_scan(
    images regclass, template bytea, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    min_angle float8 DEFAULT 0, max_angle float8 DEFAULT 360,
    min_scale float8 DEFAULT 1, max_scale float8 DEFAULT 1,
    id_column text DEFAULT NULL, image_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (id text, x float8, y float8, angle float8, scale float8, score float8, error text)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_points(
    points regclass, template regclass, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    min_angle float8 DEFAULT 0, max_angle float8 DEFAULT 360,
    min_scale float8 DEFAULT 1, max_scale float8 DEFAULT 1,
    x_column text DEFAULT NULL, y_column text DEFAULT NULL, angle_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, angle float8, scale float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_point_lines(
    points regclass, min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    x_column text DEFAULT NULL, y_column text DEFAULT NULL, angle_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (rho float8, theta float8, x1 float8, y1 float8, x2 float8, y2 float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_hough_point_circles(
    points regclass, min_radius float8 DEFAULT NULL, max_radius float8 DEFAULT NULL,
    min_score float8 DEFAULT NULL, max_matches integer DEFAULT NULL,
    x_column text DEFAULT NULL, y_column text DEFAULT NULL, angle_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (x float8, y float8, radius float8, score float8)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 ROWS 10 SUPPORT irregpu_planner_support;

COMMENT ON FUNCTION gpu_hough_scan IS 'where a template lies in each image of a table';
COMMENT ON FUNCTION gpu_hough_points IS 'where one table''s points lie among another''s, the best match first';
COMMENT ON FUNCTION gpu_hough_point_lines IS 'the straight lines in a table of points, the best first';
COMMENT ON FUNCTION gpu_hough_point_circles IS 'the circles in a table of points, the best first';

CREATE FUNCTION gpu_hough_draw(image bytea, matches jsonb, template bytea DEFAULT NULL)
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_hough_draw IS 'a PNG of an image with shapes, lines or circles drawn over it';

-- It stays PARALLEL UNSAFE: its input may be a view that calls any function.
CREATE FUNCTION gpu_poisson(
    cells regclass, x_column text DEFAULT NULL, y_column text DEFAULT NULL,
    value_column text DEFAULT NULL, source_column text DEFAULT NULL,
    conductivity_column text DEFAULT NULL, grid_column text DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS TABLE (grid text, x float8, y float8, value float8, solved boolean)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE COST 10000 SUPPORT irregpu_planner_support;

CREATE FUNCTION gpu_poisson_array(
    value float8[], source float8[] DEFAULT NULL, conductivity float8[] DEFAULT NULL,
    options jsonb DEFAULT '{}')
RETURNS float8[]
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE COST 10000;

CREATE FUNCTION gpu_poisson_draw(value float8[])
RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL SAFE COST 10000;

COMMENT ON FUNCTION gpu_poisson IS 'a table''s grid cells, with Poisson''s equation solved for those whose value is NULL';
COMMENT ON FUNCTION gpu_poisson_array IS 'an array with Poisson''s equation solved for its NULL elements';
COMMENT ON FUNCTION gpu_poisson_draw IS 'a PNG heat map of an array';
