-- 1 - 2 - 3 - 4 is the main road, with a one-way short cut from 1 to 3. 8 - 9 is an island.
CREATE TABLE roads (id int, source int, target int, cost float8, reverse_cost float8);
INSERT INTO roads VALUES (12, 1, 2, 2, 2), (32, 3, 2, 2, 2), (13, 1, 3, 3, -1), (34, 3, 4, 1, 5), (89, 8, 9, 1, 1);

SELECT * FROM gpu_path('roads', 1, 4);
SELECT * FROM gpu_path('roads', 4, 1);
SELECT * FROM gpu_path('roads', 4, 1, directed => false);
SELECT * FROM gpu_path('roads', 2, 2);
SELECT * FROM gpu_path('roads', 1, 9);
SELECT * FROM gpu_path('roads', 1, 99);
\echo :SQLSTATE

SELECT * FROM gpu_path('roads', 1, 4, options => '{"exclude_edges": [13, 777]}');
SELECT * FROM gpu_path('roads', 1, 4, options => '{"max_cost": 2}');
SELECT * FROM gpu_path('roads', 4, 1, options => '{"reverse": true}');
SELECT * FROM gpu_path('roads', 1, 4, options => '{"exclude_edges": 13}');
SELECT * FROM gpu_path('roads', 1, 4, options => '{"exclude_edges": ["13"]}');
SELECT * FROM gpu_path('roads', 1, 4, options => '{"exclude_edges": [1.5]}');
SELECT * FROM gpu_path('roads', 1, 4, id_column => '', options => '{"exclude_edges": [13]}');
SELECT * FROM gpu_path('roads', 1, 4, options => '{"max_cost": -1}');
SELECT * FROM gpu_path('roads', 1, 4, options => '{"reverse": "yes"}');

-- Arrays are sets, and an unknown vertex in one is only a notice.
SELECT * FROM gpu_distances('roads', '{99, 1, 1}', '{4, 1, 9}');
SELECT * FROM gpu_distances('roads', '{1, 2, 4}', '{3, 98, 97}');
SELECT * FROM gpu_distances('roads', '{}', '{3}');
SELECT * FROM gpu_distances('roads', '{1, NULL}', '{3}');

SELECT * FROM gpu_pair_distances('roads', '{4, 1, 1, 99, 4}', '{1, 9, 1, 1, 1}');
SELECT * FROM gpu_pair_distances('roads', '{1, 2}', '{3}');
\echo :SQLSTATE

SELECT * FROM gpu_within('roads', '{99, 3, 1}', 2);
SELECT * FROM gpu_nearest('roads', '{1, 4, 8}');
SELECT * FROM gpu_nearest('roads', '{1, 4}', options => '{"reverse": true}');
SELECT * FROM gpu_apsp('roads') WHERE source IN (2, 9);

-- With no edges there are no rows, but for a pair's.
CREATE TABLE nothing (LIKE roads);
SELECT * FROM gpu_apsp('nothing');
SELECT * FROM gpu_nearest('nothing', '{1}');
SELECT * FROM gpu_pair_distances('nothing', '{1}', '{2}');

-- Text ids, which sort by their bytes.
CREATE TABLE flights (code varchar PRIMARY KEY, src char(5), dst text, weight int);
INSERT INTO flights VALUES ('AY1', 'HEL', 'LHR', 3), ('BA2', 'LHR', 'JFK', 8), ('AY5', 'HEL', 'JFK', 12), ('X', 'JFK', '', 1);
SELECT * FROM gpu_sssp_text('flights', 'HEL');
SELECT * FROM gpu_bfs_text('flights', 'HEL');
SELECT * FROM gpu_path_text('flights', 'HEL', 'JFK', options => '{"exclude_edges": ["BA2", "none"]}');
SELECT * FROM gpu_pair_distances_text('flights', '{HEL, Oz, AY1}', '{JFK, HEL, HEL}');
SELECT * FROM gpu_sssp_text('flights', 'hel');
SELECT * FROM gpu_sssp_text('flights', repeat('long', 100));
SELECT * FROM gpu_sssp_text('flights', repeat('long', 3000));
\echo :SQLSTATE
SELECT * FROM gpu_sssp('flights', 1);
UPDATE flights SET weight = -1 WHERE code = 'BA2';
SELECT * FROM gpu_apsp_text('flights');
SELECT * FROM gpu_path_text('roads', '1', '3');

CREATE TABLE links (source uuid, target uuid);
INSERT INTO links VALUES (md5('a')::uuid, md5('b')::uuid);
SELECT vertex, depth FROM gpu_bfs_text('links', upper(md5('a')));
SELECT vertex, depth FROM gpu_bfs_text('links', 'a');

-- The longest ids, over many chunks and batches.
CREATE TABLE essays AS
SELECT lpad(i::text, 8191, 'x') AS source, lpad((i + 1)::text, 8191, 'x') AS target FROM generate_series(1, 700) i;
SELECT count(*), bool_and(vertex = lpad((depth + 1)::text, 8191, 'x')) AS whole,
       bool_and(predecessor = lpad(depth::text, 8191, 'x')) AS predecessors
FROM gpu_bfs_text('essays', lpad('1', 8191, 'x'));

DROP TABLE roads, nothing, flights, links, essays;
