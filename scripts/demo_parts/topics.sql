\echo 'Generating 20,000 support tickets, each about one or two things.'
SELECT setseed(0.5) \gset
CREATE TABLE tickets AS
WITH subjects(words) AS (VALUES (ARRAY[
    '{invoice,charged,refund,payment,card,billing,twice,receipt}'::text[],
    '{password,login,reset,locked,account,email,code,expired}',
    '{parcel,delivery,late,courier,tracking,address,damaged,box}',
    '{app,crashes,update,screen,freezes,phone,version,error}']))
SELECT id, (SELECT 'Hello, ' || string_agg(
                       (ARRAY['the ', 'my ', 'and ', ''])[1 + floor(4 * random())]
                       || words[subject][1 + floor(8 * random() ^ 1.5)], ' ') || '. Thanks!'
            FROM (SELECT CASE WHEN n % 4 = 0 THEN minor ELSE major END AS subject
                  FROM generate_series(1, 12) n) slots) AS body
FROM subjects,
     (SELECT id, 1 + floor(4 * random()) AS major, 1 + floor(4 * random()) AS minor
      FROM generate_series(1, 20000) id) ticket;

\timing on
\set ECHO queries
\echo 'A topic model finds what they are about, from the raw text:'
CREATE TABLE topics AS
SELECT gpu_lda_train('tickets', 4, options => '{"stop_words": ["hello", "thanks"]}') AS model;
SELECT topic, string_agg(word, ' ' ORDER BY rank) AS words
FROM topics, gpu_lda_topics(model, 6) GROUP BY topic ORDER BY topic;

\echo 'The topics of a new ticket:'
SELECT topic, round(weight::numeric, 2) AS weight
FROM topics, gpu_lda_infer(model, 'The courier lost my parcel, so I want a refund.') LIMIT 2;
\set ECHO none
\timing off
