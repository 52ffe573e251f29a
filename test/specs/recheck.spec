# An UPDATE that meets a concurrent one runs its sub-selects again, our scan among them.

setup
{
    CREATE TABLE edges AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 5) i;
    CREATE TABLE couriers AS SELECT 1 AS position, 0 AS hops_left;
}

teardown { DROP TABLE edges, couriers; }

session mover
step move    { BEGIN; UPDATE couriers SET position = 4; }
step commit  { COMMIT; }

session planner
step plan    { UPDATE couriers SET hops_left = (SELECT depth FROM gpu_bfs('edges', position) WHERE vertex = 6); }
step look    { SELECT * FROM couriers; }

permutation move plan commit look
