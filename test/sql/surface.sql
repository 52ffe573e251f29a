CREATE TEMP TABLE wells (name, easting, northing, head) AS
VALUES ('a', 0.1, 0.1, 1.5), ('b', 0.3, 0.1, 2.5), ('c', 0.15, 0.28, 1.75), ('dry', 9, 9, NULL);
SELECT x, y, round(value::numeric, 4) AS value FROM gpu_surface('wells', 0.1);
SELECT x, y, round(value::numeric, 4) AS value
FROM gpu_surface('wells', 0.1, x_column => 'northing', y_column => 'easting', value_column => 'head');

CREATE TEMP VIEW none AS SELECT * FROM wells WHERE false;
SELECT * FROM gpu_surface('none', 1);

SELECT * FROM gpu_surface('wells', 0);
SELECT * FROM gpu_surface('wells', 'NaN');
SELECT * FROM gpu_surface('wells', NULL);
SELECT * FROM gpu_surface('wells', 1e-6);
SELECT * FROM gpu_surface('wells', 1, value_column => 'name');
SELECT * FROM gpu_surface('wells', 1, y_column => '');
SELECT * FROM gpu_surface('wells', 1, options => '{"tension": 2}');

CREATE TEMP TABLE odd (x float8, y float8, z float8);
INSERT INTO odd VALUES (0, 0, 1), (1, 'Infinity', 2);
SELECT * FROM gpu_surface('odd', 1);
UPDATE odd SET y = 1, z = 'NaN' WHERE x = 1;
SELECT * FROM gpu_surface('odd', 1);
SELECT * FROM gpu_surface('odd', 1, options => '{"nodata": "NaN"}');
UPDATE odd SET z = 1e305 WHERE x = 1;
SELECT * FROM gpu_surface('odd', 1);
UPDATE odd SET x = 1e300, z = 2 WHERE x = 1;
SELECT * FROM gpu_surface('odd', 1);

CREATE TEMP TABLE stations (lon, lat, temperature) AS VALUES (179, -17, 26), (-179, -16, 28);
SELECT * FROM gpu_surface('stations', 1);
UPDATE stations SET lon = lon + 360 WHERE lon < 179;
SELECT min(x), max(x), count(*) FROM gpu_surface('stations', 1);
SELECT * FROM gpu_surface('stations', 1000);
SELECT * FROM gpu_surface('stations', 1, x_column => 'lat', y_column => 'lon');
UPDATE stations SET lat = 5400000 WHERE lon = 179;
SELECT * FROM gpu_surface('stations', 1);
