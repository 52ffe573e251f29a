# Reading pages directly takes predicate locks: of two transactions that each extend the graph
# after searching it, one must fail. That holds for a table that is still empty, too.

setup
{
    CREATE TABLE edges (source int, target int) PARTITION BY LIST (source);
    CREATE TABLE edges_1 PARTITION OF edges FOR VALUES IN (1);
    CREATE TABLE edges_none PARTITION OF edges DEFAULT;
    INSERT INTO edges VALUES (1, 2);
}

teardown { DROP TABLE edges; }

session a
setup         { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_search { SELECT count(*) FROM gpu_bfs('edges', 1); }
step a_extend { INSERT INTO edges VALUES (2, 3); }
step a_commit { COMMIT; }

session b
setup         { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_search { SELECT count(*) FROM gpu_bfs('edges', 1); }
step b_extend { INSERT INTO edges VALUES (2, 4); }
step b_commit { COMMIT; }

permutation a_search b_search a_extend b_extend a_commit b_commit
permutation a_extend b_extend a_search b_search a_commit b_commit
