\echo
\echo 'Devices'
SELECT device, name, pg_size_pretty(memory_total) AS memory, problem FROM irregpu_devices;

\ir demo_parts/routes.sql
\ir demo_parts/trees.sql
\ir demo_parts/topics.sql
\ir demo_parts/shapes.sql
\ir demo_parts/grids.sql
