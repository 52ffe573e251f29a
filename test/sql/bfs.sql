CREATE TABLE follows (id int, source int, target int, cost float8);
INSERT INTO follows VALUES
    (1, 1, 3, 9), (2, 1, 2, 9), (3, 3, 4, 1), (4, 2, 4, 9), (5, 4, 5, 0), (6, 6, 5, 1), (7, 1, 1, 1);

SELECT * FROM gpu_bfs('follows', 1);
SELECT * FROM gpu_bfs('follows', 1, options => '{"method": "mask"}');
SELECT * FROM gpu_bfs('follows', 6, directed => false);
SELECT * FROM gpu_bfs('follows', 1, max_depth => 1);
SELECT * FROM gpu_bfs('follows', 1, max_depth => 0);
SELECT * FROM gpu_bfs('follows', 1, max_depth => -1);
SELECT * FROM gpu_bfs('follows', 7);

-- Costs decide which rows are arcs, as they do for gpu_sssp.
UPDATE follows SET cost = NULL WHERE id = 4;
SELECT * FROM gpu_bfs('follows', 1) WHERE vertex = 4;
UPDATE follows SET cost = -1 WHERE id = 4;
SELECT * FROM gpu_bfs('follows', 1) WHERE vertex = 4;
SELECT * FROM gpu_bfs('follows', 1, options => '{"negative": "allow"}') WHERE vertex = 4;
SELECT * FROM gpu_bfs('follows', 1, cost_column => '') WHERE vertex = 4;

CREATE TABLE one_ways (source int, target int, cost real, reverse_cost real);
INSERT INTO one_ways VALUES (1, 2, 1, -1), (3, 2, -1, 1), (3, 4, -1, 1);
SELECT * FROM gpu_bfs('one_ways', 1);

-- Hops need no cost column, unless it says which way an edge goes.
CREATE TABLE trips (source int, target int, minutes int);
INSERT INTO trips VALUES (1, 2, 30);
SELECT * FROM gpu_bfs('trips', 1);
ALTER TABLE trips ADD reverse_minutes int;
SELECT * FROM gpu_bfs('trips', 1);

DROP TABLE follows, one_ways, trips;
