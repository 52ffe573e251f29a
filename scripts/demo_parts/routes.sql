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
\echo 'Travel times from one corner to every crossing. This first call reads the table:'
SELECT count(*) AS crossings, max(distance) AS farthest FROM gpu_sssp('streets', 0);
\set ECHO none
\timing off
SELECT * FROM irregpu_last_job() \gset first_
\timing on
\set ECHO queries

\echo 'The graph is now resident. A short route, and one across the river:'
SELECT * FROM gpu_path('streets', 0, 1403);
SELECT count(edge) AS streets, max(distance) AS seconds FROM gpu_path('streets', 0, 489999);

\echo 'The crossings that each of three fire stations reaches first, within ten minutes:'
SELECT source, count(*) FROM gpu_nearest('streets', '{70100,245340,420600}', max_distance => 600)
GROUP BY 1 ORDER BY 1;

\set ECHO none
\timing off
\echo 'Where the first and the last call ran:'
SELECT device, resident, round(read_ms::numeric, 1) AS read_ms,
       round(build_ms::numeric, 1) AS build_ms, round(compute_ms::numeric, 1) AS compute_ms
FROM (VALUES (:'first_device', :'first_resident'::boolean, :first_read_ms, :first_build_ms,
              :first_compute_ms)
      UNION ALL
      SELECT device, resident, read_ms, build_ms, compute_ms FROM irregpu_last_job())
     AS job(device, resident, read_ms, build_ms, compute_ms);
