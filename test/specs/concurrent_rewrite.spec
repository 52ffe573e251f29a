# A table that another transaction rewrites must never read as empty or half-empty.

setup
{
    CREATE TABLE edges (source int, target int, cost int) PARTITION BY LIST (source);
    CREATE TABLE edges_1 PARTITION OF edges FOR VALUES IN (1);
    CREATE TABLE edges_2 PARTITION OF edges FOR VALUES IN (2);
    CREATE TABLE edges_none PARTITION OF edges DEFAULT;
    INSERT INTO edges VALUES (1, 2, 1), (2, 3, 1);
}

teardown { DROP TABLE edges; }

session reader
step snapshot    { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step route       { SELECT max(distance) FROM gpu_sssp('edges', 1); }
step route_late  { SELECT max(distance) FROM gpu_sssp((SELECT 'edges'::regclass), 1); }
step train       { SELECT (gpu_gbdt_info(gpu_gbdt_train('edges', 'cost', ARRAY['target'], rounds => 1))).base_score; }
step own_insert  { INSERT INTO edges VALUES (2, 4, 9); }
step own_rewrite { TRUNCATE edges_2; }
step done        { ROLLBACK; }

session writer
step begin       { BEGIN; }
step reload      { TRUNCATE edges_2; INSERT INTO edges VALUES (2, 3, 5); }
step reload_all  { TRUNCATE edges; INSERT INTO edges VALUES (2, 3, 5); }
step commit      { COMMIT; }
step retype      { ALTER TABLE edges ALTER cost TYPE float8; }
step update      { UPDATE edges SET cost = 7; }
step grant       { GRANT SELECT ON edges, edges_1, edges_2 TO PUBLIC; }
step vacuum_full { VACUUM FULL edges; }

# A constant argument is locked before the snapshot, so the new rows are read.
permutation begin reload route commit
permutation begin reload_all train commit

# Otherwise the old rows are gone and the new ones invisible.
permutation begin reload route_late commit
permutation snapshot reload route done
permutation snapshot reload own_insert route done
permutation snapshot retype route done

# These keep the snapshot's rows.
permutation snapshot grant route done
permutation snapshot update vacuum_full route done
permutation snapshot own_rewrite route done
