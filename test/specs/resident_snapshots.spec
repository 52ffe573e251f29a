# Each snapshot gets its own graph, whichever is resident and whoever built it.

setup
{
    CREATE TABLE edges (source int, target int, cost int) WITH (autovacuum_enabled = off);
    INSERT INTO edges VALUES (1, 2, 1), (2, 3, 1);
    CREATE FUNCTION route(OUT distance float8, OUT resident boolean) LANGUAGE plpgsql AS $$
    BEGIN
        SELECT max(path.distance) INTO distance FROM gpu_path('edges', 1, 3) path;
        resident := (irregpu_last_job()).resident;
    END $$;
}

setup { VACUUM edges; }

teardown { DROP TABLE edges; DROP FUNCTION route; }

session old
step old_begin  { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step old_route  { SELECT distance FROM route(); }
step old_end    { COMMIT; }

session writer
step begin      { BEGIN; }
step update     { UPDATE edges SET cost = 5 WHERE source = 1; }
step own_route  { SELECT distance FROM route(); }
step commit     { COMMIT; }
step rollback   { ROLLBACK; }
step vacuum     { VACUUM edges; }
step savepoint  { SAVEPOINT before; }
step update_2   { UPDATE edges SET cost = 20 WHERE source = 2; }
step undo       { ROLLBACK TO before; }
step new_column { ALTER TABLE edges DROP cost, ADD cost int DEFAULT 3; }
step reload     { TRUNCATE edges; INSERT INTO edges VALUES (1, 2, 4), (2, 3, 4); }

session new
step new_route  { SELECT distance FROM route(); }
step new_shared { SELECT * FROM route(); }

# One connection's graph serves another.
permutation old_route new_shared

# An uncommitted write is in its writer's graph only.
permutation new_route begin update own_route new_route commit new_shared
permutation begin update own_route rollback own_route new_shared

# An old snapshot keeps the old rows, through the newer graph and a VACUUM.
permutation old_begin old_route update new_route old_route vacuum old_route new_route old_end old_route

# VACUUM restores every bit of the map, and TRUNCATE the size of the table.
permutation new_route update vacuum new_route reload vacuum new_route

# What a savepoint undoes leaves the writer's graph, and never enters another's.
permutation begin update savepoint update_2 own_route new_route undo own_route commit new_shared

# A new column changes no page.
permutation new_route new_column new_route
