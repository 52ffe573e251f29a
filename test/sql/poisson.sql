-- Tables of cells. The solvers' accuracy is checked in test/t.
CREATE SCHEMA grids;
SET search_path = grids, public;

CREATE TABLE plate (x int, y int, value float8);
INSERT INTO plate VALUES (3, 1, 100), (0, 0, 50), (1, 0, 4), (2, 0, 8), (3, 0, 50),
                         (0, 1, 100), (2, 1, NULL), (1, 1, NULL);
SELECT grid, x, y, round(value::numeric, 4) AS value, solved FROM gpu_poisson('plate');
SELECT function, method, details->'cells' AS cells, details->'grids' AS grids,
       (details->>'iterations')::int > 0 AS iterated, (details->>'residual')::float8 <= 1e-8 AS converged
FROM irregpu_last_job();

CREATE FUNCTION solved(cells regclass, options jsonb DEFAULT '{}', source text DEFAULT NULL,
                       conductivity text DEFAULT NULL, grid text DEFAULT NULL) RETURNS SETOF text
BEGIN ATOMIC
    SELECT concat_ws(' ', p.grid, x, y, '=', trim_scale(round(value::numeric, 4)))
    FROM gpu_poisson(cells, source_column => source, conductivity_column => conductivity,
                     grid_column => solved.grid, options => options) p
    WHERE p.solved;
END;

-- Other usual names and types; a role that is not named is not used. -u'' = 2 gives x (1 - x).
CREATE TABLE rod AS
SELECT i / 4.0 AS "Easting", CASE WHEN i IN (0, 4) THEN 0 END::int2 AS z, 2 AS source
FROM generate_series(0, 4) i;
SELECT solved('rod', source => '') AS no_source, solved('rod') AS with_source,
       solved('rod', '{"dx": 1}', 'source') AS with_dx;
SELECT count(*) AS cells, count(y) AS ys, count(grid) AS grids FROM gpu_poisson('rod');

-- Resistances of 1, 2/3 and 1/3 in series. A NULL source is 0.
CREATE TABLE layers (x, value, k, f) AS
VALUES (0, 0, 1, NULL::int), (1, NULL, 1, NULL), (2, NULL, 3, NULL), (3, 6, 3, NULL);
SELECT solved('layers', source => 'f', conductivity => 'k');
UPDATE layers SET k = NULL WHERE x > 1;
SELECT solved('layers', conductivity => 'k');

-- Neighbours twice as far away count a quarter.
CREATE TABLE cross_ (x, y, value) AS
VALUES (0, 2, 10), (2, 2, 10), (1, 0, 0), (1, 4, 0), (1, 2, NULL);
SELECT solved('cross_');
SELECT solved('cross_', '{"absent": "wall"}') AS by_lattice,
       solved('cross_', '{"absent": "wall", "dx": 1, "dy": 1}') AS by_option;
SELECT count(*) AS rows_with_walls FROM gpu_poisson('cross_', options => '{"absent": "wall"}');

-- An absent cell takes the coordinate that its line has in other rows.
CREATE TABLE holed AS
SELECT 0.1::float8 * i AS x, j AS y, 10.0 * i AS value, 1 AS k
FROM generate_series(0, 6) i, generate_series(0, 1) j WHERE i <> 5 AND (i, j) <> (3, 1);
SELECT x::text, y, round(value::numeric, 4) AS value
FROM gpu_poisson('holed', options => '{"absent": "solve"}') WHERE solved AND x < 0.4;
SELECT round(x::numeric, 9) AS x, y, round(value::numeric, 4) AS value
FROM gpu_poisson('holed', options => '{"absent": "solve"}') WHERE solved AND x > 0.4;
SELECT solved('holed', '{"absent": "solve"}', conductivity => 'k');

-- Fixed cells come back bit for bit.
CREATE TABLE odd (x, value) AS
VALUES ('-0'::float8, '-0'::float8), (1, 5e-324), (2, 0.1), (3, NULL), (4, pi());
SELECT x, value FROM gpu_poisson('odd') WHERE NOT solved;

CREATE TABLE voids (x int, a float4, b float4, c float8, d numeric);
INSERT INTO voids VALUES (0, 1, 1, 1, 1), (1, -3.4028235e38, -9999.9, '-Infinity', 'NaN'), (2, 3, 3, 3, 3);
SELECT name, round(value::numeric, 4) AS value
FROM (VALUES ('a', '-3.4028235e38'), ('b', '-9999.9'), ('c', '"-Infinity"'), ('d', '"NaN"')) v (name, nodata),
     gpu_poisson('voids', value_column => name, options => jsonb_build_object('nodata', nodata::jsonb))
WHERE solved;

-- Each grid has its own lattice. Rows with a NULL coordinate or grid are skipped.
CREATE TABLE several (id bigint, x float8, y float8, value float8);
INSERT INTO several VALUES (10, 0, 7, 0), (10, 5, 7, NULL), (10, 10, 7, 1), (9, 1, 0.5, 4), (9, 1, 1, NULL),
                           (-9223372036854775808, 0, 0, 2), (-9223372036854775808, 1, 0, NULL),
                           (NULL, 0, 0, 0), (9, NULL, 0, 0), (9, 0, NULL, 0);
SELECT solved('several', grid => 'id');
CREATE VIEW named AS SELECT 'no. ' || id AS id, x, y, value FROM several WHERE id + x + y IS NOT NULL;
SELECT solved('named', grid => 'id');
INSERT INTO several VALUES (9, 1, 1, 3), (10, 0, 7, 0);
SELECT solved('named', grid => 'id');

-- Many shapes, in shuffled rows. A plane that is fixed on the border is the solution.
CREATE TABLE many AS
SELECT g, g + i * 0.25 AS x, j * (1 + g % 3) AS y, g + 2 * i - j AS plane,
       CASE WHEN i IN (0, 1 + g % 13) OR j IN (0, g % 7) THEN g + 2 * i - j END AS value
FROM generate_series(1, 1500) g, generate_series(0, 1 + g % 13) i, generate_series(0, g % 7) j
ORDER BY hashint4(g * 1000 + i * 20 + j);
CREATE TABLE result AS SELECT * FROM gpu_poisson('many', grid_column => 'g') WITH ORDINALITY;
SELECT details->'grids' AS grids FROM irregpu_last_job();
SELECT count(*) = (SELECT count(*) FROM many) AS all_rows, max(abs(r.value - plane)) < 1e-3 AS on_plane,
       bool_and(solved = (m.value IS NULL)) AS flagged, bool_and(ordinality = place) AS in_order
FROM result r JOIN (SELECT *, row_number() OVER (ORDER BY g, y, x) AS place FROM many) m
  ON (r.grid::int, r.x, r.y) = (m.g, m.x::float8, m.y::float8);
CREATE VIEW sorted AS SELECT * FROM many ORDER BY y, x, g;
SELECT count(*) AS differing
FROM (SELECT * FROM gpu_poisson('sorted', grid_column => 'g') WITH ORDINALITY EXCEPT TABLE result) d;

CREATE VIEW nothing AS SELECT * FROM many WHERE false;
SELECT (SELECT count(*) FROM gpu_poisson('nothing')) AS plain,
       (SELECT count(*) FROM gpu_poisson('nothing', grid_column => 'g')) AS by_grid;

-- A grid with no value stays empty, unless it has a source. The solver's complaints name the table's cells.
CREATE TABLE adrift (g, x, value) AS
VALUES ('a', 1, 0::float8), ('a', 2, NULL), ('b', 7, NULL), ('c', 1, 1);
SELECT * FROM gpu_poisson('adrift', grid_column => 'g');
CREATE VIEW heated_adrift AS SELECT *, 1 AS source FROM adrift;
SELECT solved('heated_adrift', grid => 'g');
DROP VIEW heated_adrift;
UPDATE adrift SET value = 'NaN' WHERE g = 'b';
SELECT solved('adrift', grid => 'g');

SELECT * FROM gpu_poisson(NULL);
SELECT * FROM gpu_poisson('voids');
SELECT * FROM gpu_poisson('plate', y_column => '');
SELECT * FROM gpu_poisson('plate', source_column => 'heat');
SELECT * FROM gpu_poisson('named', value_column => 'id');

SET client_min_messages = warning;
DROP SCHEMA grids CASCADE;
