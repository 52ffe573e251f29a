-- The usual names are found in any letter case and order.
CREATE TABLE a ("W" real, "To" smallint, note text, "FROM" int);
INSERT INTO a VALUES (0.5, 2, 'x', 1);
SELECT * FROM gpu_sssp('a', 1);

-- Any numeric type serves, and so does a domain over one.
CREATE DOMAIN metres AS numeric(8, 2);
CREATE DOMAIN short_metres AS metres CHECK (VALUE < 100);
CREATE TABLE b (gid numeric, u numeric, v float8, length short_metres);
INSERT INTO b VALUES (7.0, 9223372036854775807, 2, 1.25);
SELECT * FROM gpu_sssp('b', 9223372036854775807);

-- Ids must be whole and in range.
UPDATE b SET u = 1.5;
SELECT * FROM gpu_sssp('b', 1);
\echo :SQLSTATE
UPDATE b SET u = 9223372036854775808;
SELECT * FROM gpu_sssp('b', 1);
UPDATE b SET u = 'NaN';
SELECT * FROM gpu_sssp('b', 1);
UPDATE b SET u = 1, v = 1e19;
SELECT * FROM gpu_sssp('b', 1);

-- Edges cost 1 only if no other column could be the cost.
CREATE TABLE c (source int, target int, label text);
INSERT INTO c VALUES (1, 2, 'x');
SELECT * FROM gpu_sssp('c', 1);
ALTER TABLE c ADD minutes int DEFAULT 30;
SELECT * FROM gpu_sssp('c', 1);
\echo :SQLSTATE
SELECT * FROM gpu_sssp('c', 1, cost_column => 'MINUTES');
SELECT * FROM gpu_sssp('c', 1, cost_column => '');
SELECT * FROM gpu_sssp('c', 1, cost_column => 'hours');
SELECT * FROM gpu_sssp('c', 1, cost_column => 'label');
\echo :SQLSTATE

-- Rivals are an error, but a column named after its role wins.
ALTER TABLE c ADD weight int DEFAULT 5, ADD length int DEFAULT 6;
SELECT * FROM gpu_sssp('c', 1);
\echo :SQLSTATE
ALTER TABLE c ADD cost int DEFAULT 7, ADD src int DEFAULT 99;
SELECT * FROM gpu_sssp('c', 1);

-- Naming the ends the other way round follows the arcs backwards.
SELECT * FROM gpu_sssp('c', 2, source_column => 'target', target_column => 'source');

CREATE TABLE d (here int, there int);
SELECT * FROM gpu_sssp('d', 1);
SELECT * FROM gpu_sssp('d', 1, source_column => 'here');
CREATE TABLE e ();
SELECT * FROM gpu_sssp('e', 1);
CREATE TABLE f (source text, target text);
SELECT * FROM gpu_sssp('f', 1);
CREATE TABLE g ("Source" int, "SOURCE" int, target int);
SELECT * FROM gpu_sssp('g', 1);

-- A cost pairs with its own reverse, never with one in another unit.
CREATE TABLE ways (gid int PRIMARY KEY, osm_id int, source int, target int, length_m float8,
                   cost float8, reverse_cost float8, cost_s float8, reverse_cost_s float8);
INSERT INTO ways VALUES (11, 500, 1, 2, 100, 0.001, 0.002, 10, 20);
SELECT * FROM gpu_sssp('ways', 2);
SELECT * FROM gpu_sssp('ways', 2, cost_column => 'cost_s');
SELECT * FROM gpu_sssp('ways', 2, cost_column => 'length_m');
SELECT * FROM gpu_sssp('ways', 2, cost_column => 'length_m', reverse_cost_column => '');
SELECT * FROM gpu_sssp('ways', 2, cost_column => 'length_m', reverse_cost_column => 'length_m');
SELECT * FROM gpu_sssp('ways', 2, cost_column => '', reverse_cost_column => 'reverse_cost_s');

-- The edge id is the primary key, or a column with a usual name, or the one that is named.
SELECT edge FROM gpu_sssp('ways', 1, id_column => 'osm_id') WHERE vertex = 2;
SELECT edge FROM gpu_sssp('ways', 1, id_column => '') WHERE vertex = 2;
CREATE TABLE h (link_no int PRIMARY KEY, source int, target int);
INSERT INTO h VALUES (42, 1, 2);
SELECT * FROM gpu_sssp('h', 1);
CREATE TABLE i (id uuid, source int, target int);
INSERT INTO i VALUES (gen_random_uuid(), 1, 2);
SELECT * FROM gpu_sssp('i', 1);

-- Names stay data, whatever they hold.
CREATE SCHEMA "odd "" schema";
CREATE TABLE "odd "" schema"."x; DROP TABLE a; --" ("a"", 1 --" int, "select" int, "%s 'u'" int);
INSERT INTO "odd "" schema"."x; DROP TABLE a; --" VALUES (1, 2, 3);
SELECT * FROM gpu_sssp('"odd "" schema"."x; DROP TABLE a; --"', 1,
    source_column => 'a", 1 --', target_column => 'select', cost_column => '%s ''u''');

DROP TABLE a, b, c, d, e, f, g, h, i, ways, "odd "" schema"."x; DROP TABLE a; --";
DROP SCHEMA "odd "" schema";
DROP DOMAIN short_metres, metres;
