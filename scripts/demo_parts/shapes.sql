\echo 'Drawing a bracket, and three photographs of brackets, with noise and uneven light.'
SELECT setseed(0.5) \gset
CREATE TABLE placed(picture, x, y, degrees) AS VALUES
    (0, 40, 40, 0), (1, 60.5, 70, 30), (1, 170, 50.25, 200), (1, 180, 130, 115), (2, 120, 90, 287.5), (3, -99, -99, 0);
CREATE TABLE pictures AS
SELECT picture AS id, format('P2 %s %s 255 %s', width, height, string_agg(grey::text, ' ' ORDER BY py, px))::bytea AS image
FROM (SELECT picture, width, height, px, py,
             round((200 - 150 * max(least(greatest(depth + 0.5, 0), 1))) * (1 - px / 500.0) + 12 * random()) AS grey
      FROM placed, LATERAL (SELECT least(80 + 160 * picture, 240) AS width, least(80 + 100 * picture, 180) AS height) size,
           generate_series(0, width - 1) px, generate_series(0, height - 1) py,
           LATERAL (SELECT cosd(degrees) * (px - x) + sind(degrees) * (py - y) AS u,
                           cosd(degrees) * (py - y) - sind(degrees) * (px - x) AS v) part,
           LATERAL (SELECT least(28 - abs(u), 20 - abs(v), greatest(-8 - u, v - 6), hypot - 5) AS depth
                    FROM sqrt((u + 18) ^ 2 + (v + 6) ^ 2) hypot) outline
      GROUP BY picture, width, height, px, py) pixels
GROUP BY picture, width, height;
CREATE VIEW photographs AS SELECT * FROM pictures WHERE id > 0 ORDER BY id;

\timing on
\set ECHO queries
\echo 'Where the brackets are, at any angle. The third photograph has none:'
SELECT id, round(x::numeric, 1) AS x, round(y::numeric, 1) AS y, round(angle::numeric, 1) AS angle,
       round(score::numeric, 2) AS score
FROM gpu_hough_scan('photographs', (SELECT image FROM pictures WHERE id = 0));
\set ECHO none
\timing off
