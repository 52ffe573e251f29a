\echo
\echo 'Devices'
SELECT device, name, pg_size_pretty(memory_total) AS memory, problem FROM irregpu_devices;
