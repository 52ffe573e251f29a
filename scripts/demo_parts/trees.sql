\echo 'Generating 100,000 house sales, with text, dates and NULLs. A fifth is held out.'
SELECT setseed(0.5) \gset
CREATE TABLE sales AS
SELECT id, area, district, nullif(built, 1950) AS built, garden, sold,
       round(area * rate * (1 + (sold - '2020-01-01') / 5000.0) + 400 * abs(built - 1975)
             + 25000 * garden::int + 20000 * random()) AS price
FROM (SELECT id, 30 + floor(150 * random()) AS area, 1 + floor(4 * random()) AS place,
             1900 + 5 * floor(25 * random()) AS built, random() < 0.3 AS garden,
             date '2020-01-01' + floor(1500 * random())::int AS sold
      FROM generate_series(1, 100000) id) house
JOIN (VALUES (1, 'Harbour', 4200), (2, 'Mill End', 1900), (3, 'Old Town', 5100), (4, 'Uplands', 2800))
     AS districts(place, district, rate) USING (place)
ORDER BY id;
CREATE VIEW known AS SELECT * FROM sales WHERE id % 5 <> 0;
CREATE VIEW held_out AS SELECT * FROM sales WHERE id % 5 = 0;

\timing on
\set ECHO queries
\echo 'Boosted trees learn the price from the other columns:'
CREATE TABLE models AS SELECT gpu_gbdt_train('known', 'price') AS model;

\echo 'How good they are on the held-out sales, and why one of those gets its price:'
SELECT metric, round(value::numeric, 3) AS value FROM models, gpu_gbdt_evaluate(model, 'held_out');
SELECT price, round(gpu_gbdt_predict(model, s)) AS predicted FROM models, sales s WHERE id = 5;
SELECT feature, value, round(contribution) AS contribution
FROM models, sales s, gpu_gbdt_explain(model, s) WHERE id = 5;
\set ECHO none
\timing off
