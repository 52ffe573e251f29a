"""Jobs that want more memory than there is: they take turns, and no role shuts out another."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import SqlError
from harness.cluster import server_account
from support import details
from watching import WatchedTest, handles
from workloads import CALLS, UPRIGHT, answer, create_tables, picture

MB = 1 << 20

TRAIN = "SELECT md5(gpu_gbdt_train('{}', 'y', rounds => 3)::text)"
ENDLESS = (
    """SELECT gpu_gbdt_train('examples', 'y', rounds => 50000, options => '{"max_depth": 1}')"""
)
TREE = "SELECT count(*), sum(distance) FROM gpu_sssp('{}', 1)"
SMALL = "SELECT count(*) FROM gpu_sssp('pair', 1)"

TABLES = """
    CREATE TABLE examples AS SELECT hashint4(i) % 999 AS a, hashint4(-i) % 99 AS b, i % 7 AS c,
        i % 11 AS d, i % 13 AS e, i % 101 + 0.5::float8 AS y FROM generate_series(1, 400000) i;
    CREATE VIEW filtered AS SELECT * FROM examples WHERE c < 99;
    CREATE TABLE fan AS SELECT 1 AS source, i AS target, 1.0::float8 AS cost
        FROM generate_series(2, 600000) i;
    CREATE VIEW filtered_fan AS SELECT * FROM fan WHERE cost > 0;
    CREATE VIEW derived AS SELECT vertex % 7 AS a, vertex % 5 + distance AS y
        FROM gpu_sssp('fan', 1);
    CREATE TABLE medium AS SELECT i AS source, i + 1 AS target FROM generate_series(1, 200000) i;
    CREATE TABLE star AS SELECT 0 AS source, i AS target FROM generate_series(1, 300) i;
    CREATE TABLE galaxy AS SELECT 0 AS source, i AS target FROM generate_series(1, 20000) i;
    CREATE TABLE named_fan AS SELECT 'hub' AS source, 'v' || i AS target
        FROM generate_series(2, 600000) i;
    CREATE TABLE pair AS SELECT 1 AS source, 2 AS target;
    CREATE TABLE articles AS SELECT id, string_agg('w' || id % 20 || 'x'
            || (hashint4(id * 1000 + n) & 1023) / (1 + n % 5), ' ' ORDER BY n) AS body
        FROM generate_series(1, 20000) id, generate_series(1, 100) n GROUP BY id;
    CREATE TABLE plate AS SELECT x, y, CASE WHEN (x + 3 * y) % 11 = 0 THEN x % 64.0 END AS value
        FROM generate_series(0, 799) y, generate_series(0, 799) x;
    CREATE TABLE plate_array AS SELECT array_agg(line ORDER BY y) AS cells
        FROM (SELECT y, array_agg(value::float8 ORDER BY x) AS line FROM plate GROUP BY y) lines;
    CREATE ROLE hog LOGIN;
    CREATE ROLE guest LOGIN;
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC"""


LARGE_CALLS = {
    "trees": "gpu_gbdt_train('examples', 'y', rounds => 1)",
    "trees of a view": "gpu_gbdt_train('filtered', 'y', rounds => 1)",
    "exact trees": """gpu_gbdt_train('examples', 'y', rounds => 1,
        options => '{"tree_method": "exact", "max_depth": 2}')""",
    "paths": "gpu_sssp('fan', 1)",
    "components": "gpu_components('fan')",
    "topics": "gpu_lda_train('articles', 50, 1)",
    "shapes": f"gpu_hough((TABLE poster), (SELECT template FROM samples), {UPRIGHT})",
    "lines": "gpu_hough_lines((TABLE poster))",
    "circles": "gpu_hough_circles((TABLE poster))",
    "grid": "gpu_poisson('plate')",
    "array": "gpu_poisson_array((TABLE plate_array))",
}
# Without workers, its peak has no margin in which a graph could stay.
CROWDING = f"""SET max_parallel_workers_per_gather = 0;
    SELECT count(*) FROM {LARGE_CALLS["exact trees"]}"""
ROUTE = "SELECT count(*), sum(hashtext(path::text)) FROM gpu_path('medium', 199000, 200001) path"


class TestFairness(WatchedTest):
    settings = {"irregpu.threads": 8}  # noqa: RUF012 (it is only read)

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def fill(cls, cluster):
        with cluster.connect() as sql:
            create_tables(sql)
            sql.run(TABLES)
            sql.run(f"CREATE TABLE poster AS SELECT {picture(3000, 2000, [(99, 99)])}")
            sql.run("VACUUM ANALYZE")

    @pytest.fixture(autouse=True)
    def start_idle(self, server):
        self.assert_idle()

    def trial(self, device, statement):
        """Its rows, and the limit that it needs alone."""
        session = self.connect(device)
        rows = session.run(statement)
        self.assert_idle()
        return rows, details(session)["peak_bytes"]

    def set_limit(self, device, size):
        """In an odd number of kB, so that the server shows it as it was given."""
        self.limit_memory(device, f"{-(-int(size) // 1024) | 1}kB")

    def all_at_once(self, device, statements):
        """Each one's rows, or its SQLSTATE."""

        def run(session, statement):
            try:
                return session.run(statement)
            except SqlError as error:
                return error.sqlstate

        sessions = [self.connect(device) for _ in statements]
        with ThreadPoolExecutor(len(sessions)) as threads:
            return list(threads.map(run, sessions, statements))

    def wait_for_phase(self, session, phase):
        job = f"SELECT FROM irregpu_jobs WHERE pid = {session.pid} AND phase = '{phase}'"
        self.wait_until(lambda: self.sql.run(job), f"its phase was {phase}")

    def resident_rows(self):
        return sorted(int(rows) for (rows,) in self.sql.run("SELECT rows FROM irregpu_resident"))

    def open_cursors(self, session, call):
        """As many as it may. Returns the error that stopped it."""
        session.run("BEGIN")
        for number in range(10_000):
            session.run("SAVEPOINT before")
            try:
                session.run(f"DECLARE c{number} CURSOR FOR SELECT * FROM {call}; FETCH c{number}")
            except SqlError as error:
                session.run("ROLLBACK TO before")
                return error
        raise AssertionError("nothing limits its cursors")

    def test_peak_bytes_is_a_limit_that_suffices(self):
        for device in self.devices:
            session = self.connect(device)
            for statement in (
                TRAIN.format("examples"),
                TRAIN.format("filtered"),
                TREE.format("fan"),
            ):
                self.limit_memory(device, "0")
                rows, peak = self.trial(device, statement)
                self.set_limit(device, peak)
                assert session.run(statement) == rows
                self.assert_idle()
                self.set_limit(device, peak // 3)
                self.assert_fails("53200", "memory_limit", session.run, statement)
            self.limit_memory(device, "0")

    def test_peak_bytes_suffices_for_every_function(self):
        for device in self.devices:
            session = self.connect(device)
            for name, call in CALLS.items():
                self.limit_memory(device, "0")
                expected = answer(session, call)
                self.assert_idle()
                if session.run("SELECT device FROM irregpu_last_job()") == [(device,)]:
                    peak = details(session)["peak_bytes"]
                    self.set_limit(device, peak)
                    assert answer(session, call) == expected, name
                    self.assert_idle()
                session.close()
                session = self.connect(device)
            self.limit_memory(device, "0")

    @pytest.mark.parametrize("fit", [1, 2.5])
    @pytest.mark.parametrize(
        "job",
        [TRAIN.format("examples"), TRAIN.format("filtered"), TREE.format("filtered_fan")],
        ids=["table", "view", "graph"],
    )
    def test_jobs_that_each_fit_all_finish(self, job, fit):
        for device in self.devices:
            rows, peak = self.trial(device, job)
            self.set_limit(device, 1.1 * peak * fit)
            assert self.all_at_once(device, [job] * 6) == [rows] * 6
            self.limit_memory(device, "0")
            self.assert_idle()

    def test_a_wait_shows_and_can_be_cancelled_and_routes_pass_it(self):
        for device in self.devices:
            job = TRAIN.format("examples")
            rows, peak = self.trial(device, job)
            self.set_limit(device, 1.1 * peak)
            first, second, third = (self.connect(device) for _ in range(3))
            first.send(ENDLESS)
            self.wait_for_phase(first, "compute")
            for session in (second, third):
                session.send(job)
                self.wait_for_phase(session, "wait")
            assert self.connect(device).value(SMALL) == "2"
            self.cancel(second)
            self.cancel(first)
            assert third.wait() == rows
            self.limit_memory(device, "0")
            self.assert_idle()

    def test_a_graph_in_use_is_not_evicted_to_train_side_by_side(self):
        # The room that is left for it must also do for a route, so it has validation rows too.
        job = TRAIN.format("filtered").replace("rounds", "validation => 'filtered', rounds")
        rows, peak = self.trial("cpu", job)
        first, second = self.connect("cpu"), self.connect("cpu")
        first.send(ENDLESS)
        self.wait_for_phase(first, "compute")
        route = "SELECT FROM gpu_path('fan', 1, 2)"
        second.run(route)
        graph = int(self.sql.value("SELECT bytes FROM irregpu_resident"))
        used = int(self.sql.value("SELECT memory_used FROM irregpu_devices WHERE device = 'cpu'"))
        # Beside the headroom, the second would fit only in place of the graph.
        self.set_limit("cpu", used + peak + 16 * MB - 0.9 * graph)
        second.run(route)
        second.send(job)
        self.wait_for_phase(second, "wait")
        assert self.resident_rows() == [599_999]
        self.cancel(first)
        assert second.wait() == rows

    def hold_open_result(self, session):
        session.run("BEGIN; DECLARE held CURSOR FOR SELECT * FROM gpu_sssp('fan', 1); FETCH held")

    def test_an_open_result_is_waited_for_but_not_for_ever(self):
        job = TRAIN.format("examples")
        rows, peak = self.trial("cpu", job)
        self.set_limit("cpu", max(peak, self.trial("cpu", TREE.format("fan"))[1]))
        holder, waiter = self.connect("cpu"), self.connect("cpu")
        self.hold_open_result(holder)
        waiter.send(job)
        self.wait_for_phase(waiter, "wait")
        holder.run("COMMIT")
        assert waiter.wait() == rows

        # The holder now waits for the waiter's lock, which no engine can know.
        self.hold_open_result(holder)
        waiter.run("BEGIN; SELECT pg_advisory_xact_lock(1)")
        holder.send("SELECT pg_advisory_xact_lock(1)")
        self.assert_fails("53200", "Close the cursors", waiter.run, job)
        assert "waiting for memory" in waiter.messages
        holder.wait()

    def test_statements_that_hold_one_job_and_need_another_do_not_deadlock(self):
        job = TRAIN.format("examples")
        rows, peak = self.trial("cpu", job)
        sessions = [self.connect("cpu") for _ in range(2)]
        for session in sessions:
            self.hold_open_result(session)
        held = int(self.sql.value("SELECT memory_used FROM irregpu_devices WHERE device = 'cpu'"))
        self.set_limit("cpu", held + peak - 20 * MB)

        def finish(session):
            return session.run(job), len(session.run("FETCH ALL FROM held"))

        with ThreadPoolExecutor(2) as threads:
            assert list(threads.map(finish, sessions)) == [(rows, 599_999)] * 2

    def spooled_bytes(self):
        return int(self.sql.value("SELECT coalesce(sum(size), 0) FROM pg_ls_tmpdir()"))

    def hold_and_leave_no_room(self, call):
        """A session with a cursor on the call, beside which training does not fit."""
        _, peak = self.trial("cpu", TRAIN.format("examples"))
        session = self.connect("cpu")
        session.run(f"BEGIN; DECLARE held SCROLL CURSOR FOR SELECT * FROM {call}; MOVE held")
        held = self.sql.value("SELECT memory_used FROM irregpu_devices WHERE device = 'cpu'")
        self.set_limit("cpu", max(peak, int(held)) + MB)
        return session

    @pytest.mark.parametrize(
        "call", ["gpu_sssp('fan', 1)", "gpu_sssp_text('named_fan', 'hub')"], ids=["numbers", "text"]
    )
    def test_a_spooled_cursor_scrolls(self, call):
        session = self.hold_and_leave_no_room(call)
        moves = ["ABSOLUTE 200000", "150000", "BACKWARD 300000", "LAST", "NEXT", "PRIOR", "FIRST"]
        expected = [session.run(f"FETCH {move} FROM held") for move in moves]
        session.run(f"MOVE {moves[0]} FROM held; SAVEPOINT before")
        session.run(TRAIN.format("examples"))
        session.run("ROLLBACK TO before")
        assert self.spooled_bytes() > 10 * MB
        self.assert_idle()
        assert [session.run(f"FETCH {move} FROM held") for move in moves[1:]] == expected[1:]
        session.run("CLOSE held")
        assert self.spooled_bytes() == 0

    def test_spooling_obeys_temp_file_limit_and_spares_the_cursor(self):
        session = self.hold_and_leave_no_room("gpu_sssp('fan', 1)")
        session.run("SAVEPOINT before; SET LOCAL temp_file_limit = '5MB'")
        self.assert_fails("53400", "temp_file_limit", session.run, TRAIN.format("examples"))
        session.run("ROLLBACK TO before")
        assert len(session.run("FETCH ALL FROM held")) == 599_999
        session.run("ROLLBACK")
        assert self.spooled_bytes() == 0

    def test_a_result_far_larger_than_its_memory_is_not_spooled(self):
        session = self.hold_and_leave_no_room("gpu_apsp('galaxy', false)")
        expected = session.run("FETCH 100000 FROM held")
        session.run("MOVE ABSOLUTE 1 FROM held; SAVEPOINT before")
        self.assert_fails("53200", "Close the cursors", session.run, TRAIN.format("examples"))
        session.run("ROLLBACK TO before")
        assert self.spooled_bytes() == 0
        assert session.run("FETCH 100000 FROM held") == expected

    def test_spooled_cursors_leave_room_for_other_roles(self):
        self.limit_memory("cpu", "100MB")
        hog = self.connect("cpu", user="hog")
        call = "gpu_apsp('star', false)"
        hog.run("BEGIN")
        for number in range(40):
            hog.run(f"DECLARE c{number} CURSOR FOR SELECT * FROM {call}; FETCH c{number}")
        assert self.connect("cpu", user="guest").value(SMALL) == "2"
        assert len(hog.run("FETCH ALL FROM c0")) == 301 * 301 - 1

    def test_idle_cursors_leave_room_for_other_roles(self):
        for device in self.devices:
            self.limit_memory("cpu", "200MB")
            hogs = [self.connect("cpu", user="hog") for _ in range(2)]
            for hog in hogs:
                # This one cannot be spooled, and so the connection's others stay as well.
                hog.run("BEGIN; DECLARE vast CURSOR FOR SELECT * FROM gpu_apsp('galaxy', false)")
                hog.run(f"FETCH vast; SET irregpu.device = {device}")
            for hog in hogs:
                assert self.open_cursors(hog, "gpu_apsp('star', false)").sqlstate == "53200"
            used = self.sql.value("SELECT memory_used FROM irregpu_devices WHERE device = 'cpu'")
            assert 170 * MB < int(used) <= 200 * MB
            assert self.connect(device, user="guest").value(SMALL) == "2"
            for hog in hogs:
                hog.close()
            self.assert_idle()

    def test_a_connection_with_many_cursors_spools_none(self):
        self.limit_memory("cpu", "700MB")
        first, second = (self.connect("cpu", user="hog") for _ in range(2))
        declare = "DECLARE c{} CURSOR FOR SELECT * FROM gpu_apsp('star', false); FETCH c{}"
        first.run("BEGIN; " + "; ".join(declare.format(n, n) for n in range(20)))
        assert self.open_cursors(second, "gpu_apsp('star', false)").sqlstate == "53200"
        assert self.sql.value("SELECT count(*) FROM pg_ls_tmpdir()") == "0"

    def test_one_result_that_fills_the_memory_leaves_room_too(self):
        hog = self.connect("cpu", user="hog")
        self.hold_open_result(hog)
        self.set_limit(
            "cpu", self.sql.value("SELECT memory_used FROM irregpu_devices WHERE device = 'cpu'")
        )
        assert self.connect("cpu", user="guest").value(SMALL) == "2"
        assert len(hog.run("FETCH 100000 FROM held")) == 100_000

    def test_small_inputs_do_not_flush_a_large_one(self):
        self.connect("cpu").run(TREE.format("fan"))
        hog = self.connect("cpu", user="hog")
        for cost in range(300):
            hog.run(f"SELECT gpu_dijkstra('SELECT 1 id, 1 source, 2 target, {cost} AS cost', 1, 2)")
        assert self.resident_rows() == [1] * 255 + [599_999]

        large = int(self.sql.value("SELECT max(bytes) FROM irregpu_resident"))
        self.set_limit("cpu", large + 12 * MB)
        edges = "SELECT i id, i source, i + 1 target, {} AS cost FROM generate_series(1, 10000) i"
        for cost in range(60):
            hog.run(f"SELECT gpu_dijkstra('{edges.format(cost)}', 1, 2)")
        assert self.resident_rows()[-1] == 599_999
        assert 0 < self.resident_rows().count(10_000) < 60

    def parked_files(self):
        return handles([self.engine_pid()])["pgsql_tmp"]

    def assert_resident(self, session, statement, rows):
        assert session.run(statement) == rows
        assert session.value("SELECT resident FROM irregpu_last_job()") == "t"

    @pytest.mark.parametrize("name", LARGE_CALLS)
    def test_a_job_that_can_never_fit_evicts_nothing(self, name):
        job = f"SELECT count(*) FROM {LARGE_CALLS[name]}"
        for device in self.devices:
            rows, peak = self.trial(device, job)
            session, router = self.connect(device), self.connect(device)
            route = router.run(ROUTE)
            least = details(router)["peak_bytes"]  # or the limit itself might evict the graph
            refusals = 0
            # A peak has a margin, and some jobs can make do with less, so each ends by fitting.
            for percent in (30, 60, 80, 90, 97, 100):
                self.set_limit(device, max(peak * percent / 100, least))
                try:
                    assert session.run(job) == rows
                    break
                except SqlError as error:
                    assert (error.sqlstate, percent < 100) == ("53200", True), error
                refusals += 1
                assert 200_000 in self.resident_rows(), percent
                self.assert_resident(router, ROUTE, route)
            assert refusals > 0 or device == "gpu"
            assert self.parked_files() == 0
            self.limit_memory(device, "0")
            self.assert_idle()

    def leave_room_only_by_evicting(self, device):
        """Returns the rows of CROWDING, and those of a tree whose graph is now in its way."""
        rows, peak = self.trial(device, CROWDING)
        self.set_limit(device, max(peak, self.trial(device, TREE.format("fan"))[1]))
        return rows, self.connect(device).run(TREE.format("fan"))

    def test_an_eviction_is_final_only_when_its_job_returns_rows(self):
        for device in self.devices:
            rows, tree = self.leave_room_only_by_evicting(device)
            session = self.connect(device)
            session.send(CROWDING.replace("rounds => 1", "rounds => 50000"))
            self.wait_for_phase(session, "compute")
            assert (self.resident_rows(), self.parked_files()) == ([], 1)
            self.cancel(session)
            self.assert_resident(session, TREE.format("fan"), tree)
            assert session.run(CROWDING) == rows
            assert (self.resident_rows(), self.parked_files()) == ([], 0)
            self.limit_memory(device, "0")
            self.assert_idle()

    def test_a_graph_that_cannot_be_saved_is_evicted(self):
        self.cleanup.callback(self.stop_engine)
        rows, _ = self.leave_room_only_by_evicting("cpu")
        command = ["prlimit", f"--pid={self.engine_pid()}", f"--fsize={5 * MB}"]
        subprocess.run(command, check=True, cwd="/", **server_account())
        assert self.connect("cpu").run(CROWDING) == rows
        assert (self.resident_rows(), self.parked_files()) == ([], 0)

    def test_a_job_that_starts_again_loses_nothing(self):
        """It first gives way to be rid of its connection's cursor, and then fails for good."""
        job = TRAIN.format("examples")
        _, peak = self.trial("cpu", job)
        session = self.connect("cpu")
        spooled = 0
        # It gives way only under a limit at which the cursor is what an allocation lacks.
        for limit in range(int(0.9 * peak), int(0.5 * peak), -3 * MB):
            self.set_limit("cpu", limit)
            route = session.run(ROUTE)
            session.run("BEGIN; DECLARE held CURSOR FOR SELECT * FROM gpu_apsp('star', false)")
            session.run("FETCH held; SAVEPOINT before")
            try:
                session.run(job)
            except SqlError as error:
                assert (error.sqlstate, "memory_limit" in str(error)) == ("53200", True)
            else:
                # The peak allows for every thread at once, so a run may do with less.
                session.run("ROLLBACK")
                continue
            session.run("ROLLBACK TO before")
            spooled = self.spooled_bytes()
            self.assert_resident(session, ROUTE, route)
            session.run("ROLLBACK")
            if spooled:
                break
        assert spooled > 0

    def test_a_job_that_only_the_planner_thinks_too_large_runs(self):
        self.sql.run("""CREATE OR REPLACE FUNCTION few() RETURNS TABLE (source int, target int)
            LANGUAGE plpgsql ROWS 1e9 AS 'BEGIN RETURN QUERY TABLE pair; END';
            CREATE OR REPLACE VIEW overrated AS SELECT * FROM few()""")
        session = self.connect("cpu")
        session.run("SELECT FROM gpu_sssp('star', 0)")
        self.limit_memory("cpu", "100MB")
        assert session.run(TREE.format("overrated")) == [("2", "1")]
        assert self.resident_rows() == [1, 300]

    def test_a_backend_that_runs_out_of_descriptors(self):
        session = self.connect("cpu")
        error = self.open_cursors(session, "gpu_apsp('star', false)")
        assert error.sqlstate == "53000"
        assert "too many irregpu results are open" in str(error)
        assert len(session.run("FETCH ALL FROM c0")) == 301 * 301 - 1

    @pytest.mark.parametrize("files", [120, 121], ids=["even", "odd"])
    def test_an_engine_with_few_descriptors(self, files):
        """A job takes two, so the last may be missed by its socket or by its buffer."""
        self.stop_engine()
        self.cleanup.callback(self.stop_engine)
        self.change_setting("gpus", "")
        command = ["prlimit", f"--pid={self.engine_pid()}", f"--nofile={files}"]
        subprocess.run(command, check=True, cwd="/", **server_account())
        hog, guest = self.connect("cpu", user="hog"), self.connect("cpu", user="guest")
        error = self.open_cursors(hog, "gpu_apsp('star', false)")
        assert (error.sqlstate, "open for this role" in str(error)) == ("53000", True)
        assert guest.value(SMALL) == "2"
        error = self.open_cursors(guest, "gpu_apsp('star', false)")
        assert (error.sqlstate, "open files" in str(error)) == ("53000", True)
        assert len(guest.run("FETCH ALL FROM c0")) == 301 * 301 - 1

    def test_a_silent_statement_is_waited_for_as_long_as_it_runs(self):
        self.sql.run("""CREATE FUNCTION slowly() RETURNS SETOF examples LANGUAGE plpgsql AS $$
            BEGIN
                WHILE EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory') LOOP
                    PERFORM pg_sleep(0.05);
                END LOOP;
                RETURN QUERY TABLE examples LIMIT 9;
            END $$;
            CREATE VIEW slow AS SELECT * FROM slowly()""")
        job = TRAIN.format("examples")
        rows, peak = self.trial("cpu", job)
        self.set_limit("cpu", 1.1 * peak)
        reader, waiter = self.connect("cpu"), self.connect("cpu")
        self.sql.run("SELECT pg_advisory_lock(2)")
        reader.send("SELECT gpu_gbdt_train('examples', 'y', rounds => 1, validation => 'slow')")
        asleep = f"SELECT FROM pg_stat_activity WHERE pid = {reader.pid} AND wait_event = 'PgSleep'"
        self.wait_until(lambda: self.sql.run(asleep), "it had read its first table")
        waiter.send(job)
        self.wait_for_phase(waiter, "wait")
        self.sql.run("SELECT pg_sleep(15)")  # longer than it would wait for a cursor
        self.sql.run("SELECT pg_advisory_unlock(2)")
        reader.wait()
        assert waiter.wait() == rows

    def test_a_forgotten_cursor_on_a_busy_connection_holds_up_nobody_for_ever(self):
        job = TRAIN.format("examples")
        self.limit_memory("cpu", "80MB")
        holder, waiter = self.connect("cpu", user="hog"), self.connect("cpu")
        self.hold_open_result(holder)
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(self.assert_fails, "53200", "cursors", waiter.run, job)
            while not outcome.done():
                assert holder.value(SMALL) == "2"
                self.sql.run("SELECT pg_sleep(0.1)")
            outcome.result()

    def test_a_job_that_was_just_closed_is_waited_for(self):
        session = self.connect("cpu")
        self.set_limit("cpu", self.trial("cpu", SMALL)[1] + MB)
        routes = "SELECT count(*) FROM generate_series(1, 500) i, gpu_sssp('pair', 1 + i % 2)"
        assert session.value(routes) == "750"

    @pytest.mark.parametrize(
        "statement",
        [
            "SELECT count(*) FROM gpu_components('fan') JOIN gpu_sssp('fan', 1) USING (vertex)",
            """SELECT count(*) FROM gpu_sssp('fan', 1) near, gpu_sssp('fan', near.vertex - 1) far
               WHERE near.vertex = 2""",
            TRAIN.format("derived"),
        ],
        ids=["join", "lateral", "view"],
    )
    def test_statements_with_two_calls_all_finish(self, statement):
        """The limit is enough for either call, and for the buffer of one that reads the other."""
        rows, peak = self.trial("cpu", statement)
        self.set_limit("cpu", max(peak, self.trial("cpu", TREE.format("fan"))[1]) + 5 * MB)
        assert self.all_at_once("cpu", [statement]) == [rows]
        for _ in range(3):
            self.assert_idle()
            assert self.all_at_once("cpu", [statement] * 5) == [rows] * 5

    def test_a_far_larger_input_than_the_planner_expects_evicts_nothing(self):
        self.sql.run("""CREATE VIEW underrated AS SELECT source, target + k AS target, cost
            FROM fan, generate_series(1, 20) k WHERE (target + k) % 1 = 0""")
        session = self.connect("cpu")
        session.run(TREE.format("fan"))
        self.limit_memory("cpu", "100MB")
        self.assert_fails("53200", "memory_limit", session.run, TREE.format("underrated"))
        assert self.resident_rows() == [599_999]
