\echo
\echo 'Devices'
SELECT device, name, pg_size_pretty(memory_total) AS memory, problem FROM irregpu_devices;

\echo 'Generating a city of 700 x 700 crossings. Every tenth street is a fast avenue, some side'
\echo 'streets are one-way, and a river with few bridges runs through it. Costs are seconds.'
SELECT setseed(0.5) \gset
CREATE TABLE streets AS
SELECT row_number() OVER () AS id, source, target, cost,
       CASE WHEN NOT avenue AND random() < 0.1 THEN -1 ELSE cost END AS reverse_cost
FROM (SELECT 700 * y + x AS source, 700 * (y + dy) + x + dx AS target, avenue,
             round(CASE WHEN avenue THEN 4 ELSE 9 END * (1 + random())) AS cost
      FROM generate_series(0, 699) y, generate_series(0, 699) x,
           (VALUES (1, 0), (0, 1)) AS step(dx, dy),
           LATERAL (SELECT (dx * y + dy * x) % 10 = 0 AS avenue) kind
      WHERE x + dx < 700 AND y + dy < 700 AND NOT (x = 350 AND dx = 1 AND y % 100 <> 0)) street;
VACUUM ANALYZE streets;
SELECT count(*) AS streets FROM streets;

\timing on
\set ECHO queries
\echo 'Travel times from one corner to every crossing:'
CREATE TEMP TABLE tree AS SELECT * FROM gpu_sssp('streets', 0);
SELECT * FROM tree ORDER BY distance, vertex LIMIT 5;

\set ECHO none
\timing off
\echo
\echo 'The route to the far corner, from the predecessors:'
CREATE INDEX ON tree (vertex);
WITH RECURSIVE route AS (
    SELECT * FROM tree WHERE vertex = 700 * 700 - 1
    UNION ALL
    SELECT tree.* FROM route JOIN tree ON tree.vertex = route.predecessor)
SELECT count(edge) AS streets, make_interval(secs => max(distance)) AS takes,
       (array_agg(vertex ORDER BY distance))[:6] AS starts_with
FROM route;

\timing on
\set ECHO queries
\echo 'How many crossings are within ten minutes of the centre, and how long the whole city takes:'
SELECT count(*) FROM gpu_sssp('streets', 245340, max_distance => 600);
SELECT count(*), max(distance) FROM gpu_sssp('streets', 245340);

\set ECHO none
\timing off
\echo
\echo 'Where that last call ran:'
SELECT device, round(read_ms::numeric, 1) AS read_ms, round(build_ms::numeric, 1) AS build_ms,
       round(compute_ms::numeric, 1) AS compute_ms, details -> 'arcs' AS arcs
FROM irregpu_last_job();
