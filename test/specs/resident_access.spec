# Another connection's graph never shows a role more than SELECT would, nor other partitions.

setup
{
    CREATE ROLE regress_irregpu_tenant;
    CREATE TABLE edges (source int, target int, cost int) PARTITION BY LIST (target);
    CREATE TABLE edges_2 PARTITION OF edges FOR VALUES IN (2);
    CREATE TABLE edges_3 PARTITION OF edges FOR VALUES IN (3);
    INSERT INTO edges VALUES (1, 2, 1), (1, 3, 1);
    CREATE POLICY only_2 ON edges USING (target = 2);
    GRANT SELECT ON edges TO regress_irregpu_tenant;
}

setup { VACUUM edges; }

teardown { DROP TABLE edges; DROP TABLE IF EXISTS edges_3; DROP ROLE regress_irregpu_tenant; }

session tenant
setup           { SET ROLE regress_irregpu_tenant; }
step snapshot   { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step reach      { SELECT array_agg(vertex) AS reached, (SELECT array_agg(target) FROM edges) AS selected
                  FROM gpu_sssp('edges', 1) WHERE vertex > 1; }
step bare       { SELECT count(*) FROM gpu_sssp('edges', 1); }
step done       { ROLLBACK; }
step own_temp   { CREATE TEMP TABLE mine AS SELECT 1 AS u, 8 AS v; SELECT max(vertex) FROM gpu_sssp('mine', 1); }
teardown        { DISCARD TEMP; }

session owner
step build      { SELECT count(*) FROM gpu_sssp('edges', 1); }
step revoke     { REVOKE SELECT ON edges FROM regress_irregpu_tenant; }
step secure     { ALTER TABLE edges ENABLE ROW LEVEL SECURITY; }
step detach     { ALTER TABLE edges DETACH PARTITION edges_3; }
step attach     { ALTER TABLE edges ATTACH PARTITION edges_3 FOR VALUES IN (3); }
step extend     { CREATE TABLE edges_4 (LIKE edges); ALTER TABLE edges ATTACH PARTITION edges_4 FOR VALUES IN (4);
                  INSERT INTO edges VALUES (1, 4, 1); }
step other_temp { CREATE TEMP TABLE mine AS SELECT 1 AS u, 9 AS v; SELECT max(vertex) FROM gpu_sssp('mine', 1); }

permutation build bare revoke build bare
permutation build reach secure build reach
permutation reach detach reach attach reach

# A partition that is newer than the snapshot is no rewrite.
permutation snapshot reach extend build reach done reach

permutation own_temp other_temp
