"""A write costs what it changed, counted in rows that are read or hashed and in memory."""

import pytest

from networks import KINDS, ROWS, SETTINGS, Network
from support import LONG, details
from watching import WatchedTest, resident_bytes

ROUTE = "SELECT count(*) FROM gpu_path('edges', 0, 4)"
# No part has more rows than this.
PART = 3 * 64 + 64


class TestWriteCosts(WatchedTest):
    settings = SETTINGS

    def readers(self, kind="plain"):
        for device in self.devices:
            Network(KINDS[kind], 0).create(self.sql)
            reader = self.connect(device)
            assert self.work(reader)[0] > ROWS / 2
            yield reader

    def work(self, reader):
        """The rows that a call reads and hashes. Its snapshot differs from every earlier one."""
        self.sql.run("SELECT pg_current_xact_id()")
        reader.run(ROUTE)
        job = details(reader)
        return job["rows_read"], job.get("rows_hashed", 0)

    @pytest.mark.parametrize("kind", ["plain", "partitioned", "filter", "join"])
    def test_vacuum_rebuilds_nothing(self, kind):
        for reader in self.readers(kind):
            for write, vacuum in (
                ("UPDATE t SET cost = cost + 1 WHERE n % 50 = 0", "VACUUM"),
                ("DELETE FROM t WHERE n % 50 = 1", "VACUUM FREEZE"),
                (f"DELETE FROM t WHERE n > {ROWS - 500}", "VACUUM"),
                ("UPDATE zones SET toll = 2", "VACUUM ANALYZE"),
            ):
                self.sql.run(write)
                self.work(reader)
                self.sql.run(f"{vacuum} t, zones")
                assert self.work(reader)[0] == 0, write
                assert self.work(reader) == (0, 0), write

    def test_unvacuumed_pages_are_hashed_once(self):
        for reader in self.readers():
            self.sql.run("UPDATE t SET cost = cost + 1 WHERE n % 50 = 0")
            assert self.work(reader)[1] > 0
            # That call may have pruned the pages, which is a change to them.
            assert self.work(reader)[0] == 0
            assert self.work(reader) == (0, 0)
            assert self.work(self.connect(reader.value("SHOW irregpu.device"))) == (0, 0)

    def test_one_row_costs_one_part(self):
        for reader in self.readers():
            for write in (
                "UPDATE t SET cost = 77 WHERE n = 1000",
                "INSERT INTO t (source, target, cost) VALUES (5, 999, 1)",
                "DELETE FROM t WHERE n = 500",
            ):
                self.sql.run(write)
                read, hashed = self.work(reader)
                assert 0 < read <= 2 * PART, write
                assert hashed <= 3 * PART, write
                assert details(reader)["rows_kept"] + read == int(
                    self.sql.value("SELECT count(*) FROM t")
                )

    def test_a_write_that_is_open_or_aborted_rebuilds_nothing(self):
        for reader in self.readers():
            writer = self.connect()
            writer.run("BEGIN; UPDATE t SET cost = 77 WHERE n = 1000")
            for statement in ("", "SELECT FROM t WHERE n = 1001 FOR UPDATE", "ROLLBACK"):
                writer.run(statement)
                read, hashed = self.work(reader)
                assert read == 0
                assert hashed <= PART

    def test_the_same_snapshot_hashes_nothing_in_an_unlogged_table(self):
        for reader in self.readers("unlogged"):
            reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
            assert self.work(reader) == (0, ROWS)
            assert self.work(reader) == (0, 0)
            reader.run("COMMIT")

    def test_a_write_to_another_table_costs_nothing(self):
        for reader in self.readers("filter"):
            self.sql.run("UPDATE zones SET toll = 9; CREATE TABLE unrelated ()")
            assert self.work(reader) == (0, 0)

    def test_many_tenants_each_keep_their_graph_when_a_shared_table_changes(self):
        Network(KINDS["plain"], 0).create(self.sql)
        self.sql.run("""CREATE VIEW own AS SELECT source, target, cost FROM t
            WHERE n % 10 <> current_setting('app.tenant')::int
            AND zone IN (SELECT zone FROM zones)""")
        reader = self.connect("cpu")

        def builds():
            count = 0
            for tenant in range(10):
                reader.run(f"SET app.tenant = {tenant}; SELECT FROM gpu_components('own')")
                count += reader.value("SELECT resident FROM irregpu_last_job()") == "f"
            return count

        assert [builds() for _ in range(4)][-1] == 0
        self.sql.run("UPDATE zones SET toll = toll + 1")
        assert (builds(), builds()) == (10, 0)

    def test_a_change_to_most_parts_is_a_new_build(self):
        for reader in self.readers():
            self.sql.run("UPDATE t SET cost = cost + 1 WHERE n % 50 = 0")
            assert self.work(reader)[0] == ROWS
            assert "rows_kept" not in details(reader)

    def test_parts_beyond_the_first_thousands_of_pages(self):
        """Those are larger. A page takes one row, and the writes are about their boundaries."""
        self.sql.run("""CREATE TABLE public.long WITH (fillfactor = 10) AS
            SELECT n AS source, n + 1 AS target, 1 AS cost, repeat('.', 400) AS pad
            FROM generate_series(0, 4699) n""")
        self.sql.run("VACUUM long")
        far = "SELECT max(distance) FROM gpu_sssp('long', 0)"
        for reader in map(self.connect, self.devices):
            reader.run(far)
            for page in (63, 64, 4095, 4096, 4351, 4352, 4699):
                self.sql.run(f"UPDATE long SET cost = cost + 1 WHERE source = {page}")
                assert reader.value(far) == self.sql.value("SELECT sum(cost) FROM long")
                assert 0 < details(reader)["rows_read"] <= (64 if page < 4096 else 256)

    @pytest.mark.parametrize("kind", ["plain", "text ids"])
    def test_memory_is_flat(self, kind):
        """Costs change, and vertices and edges come and go. Text that no row has any more stays
        for a while, so it is the peaks that are compared."""
        for device in self.devices:
            network = Network(KINDS[kind], 0)
            network.create(self.sql)
            self.sql.run(f"""CREATE INDEX ON t (n);
                CREATE PROCEDURE churn(first int, last int, OUT peak int8, OUT revisions int)
                LANGUAGE plpgsql AS $$ BEGIN revisions := 0; FOR turn IN first..last LOOP
                    UPDATE t SET cost = turn % 9 WHERE n = 200 + turn * 37 % 1700;
                    UPDATE t SET id = {network.spell("100000 + 100 * turn + n")},
                        target = {network.spell("1000000 + 100 * turn + n")}
                        WHERE n BETWEEN 50 AND 149 AND turn % 2 = 0;
                    COMMIT;
                    PERFORM {network.call("gpu_sssp", "{start}, max_distance => 1")};
                    revisions := revisions + ((irregpu_last_job()).details ? 'rows_kept')::int;
                    peak := greatest(peak, sum(bytes)) FROM irregpu_resident;
                END LOOP; END $$""")
            self.assert_idle()
            reader = self.connect(device)
            early = self.memory_after(reader, 1, 300)
            late = self.memory_after(reader, 301, 10000 if LONG else 1000)
            assert all(b <= a * 1.15 for a, b in zip(early, late, strict=True)), (early, late)

    def memory_after(self, reader, first, last):
        ((peak, revisions),) = reader.run(f"CALL churn({first}, {last}, NULL, NULL)")
        assert int(revisions) > 0.9 * (last - first)
        assert int(reader.value("SELECT count(*) FROM irregpu_resident")) <= 4
        backend = reader.value("SELECT sum(total_bytes) FROM pg_backend_memory_contexts")
        self.empty_pools()
        return int(peak), int(backend), resident_bytes(self.engine_pid())
