"""A graph that is derived from an older version is the one that a new build would give."""

import random

import pytest

from graph_oracle import arcs_of, expected_tree
from networks import KINDS, ROWS, SETTINGS, Network, outcome
from support import LONG, ServerTest, details

TREE = "gpu_sssp('edges', 0)"


class TestRevisions(ServerTest):
    settings = SETTINGS

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def role(cls, cluster):
        with cluster.connect() as sql:
            sql.run("CREATE ROLE driver LOGIN")

    def rebuilding(self, device, **parameters):
        session = self.connect(device, **parameters)
        session.run("SET irregpu.enable_resident = off")
        return session

    def walk(self, network, device):
        """Other graphs than the tree's are asked for now and then, so they fall further behind."""
        rng, revised = network.rng, 0
        reader, older = (self.connect(device, user="driver") for _ in range(2))
        builder = self.rebuilding(device, user="driver")
        network.create(self.sql)
        assert network.check_tree(reader) > 100
        sorts = list(range(len(network.small_writes()))) * (10 if LONG else 1)
        rng.shuffle(sorts)
        for step, sort in enumerate(sorts):
            if step % 7 == 0:
                older.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            write = network.small_writes()[sort]
            self.sql.run(write)
            if rng.random() < 0.3:
                self.sql.run("VACUUM t")
            network.check_tree(reader)
            job = details(reader)
            assert job["rows_read"] <= 2 * job.get("rows_kept", 0), (step, write)
            revised += "rows_kept" in job
            for call in rng.sample(list(network.other_calls(self.sql)), 3):
                assert outcome(reader, call) == outcome(builder, call), (write, call)
            if step % 7 == 4:
                network.check_tree(older)
                older.run("COMMIT")
        older.run("COMMIT")
        assert revised > len(sorts) / 2

    @pytest.mark.parametrize("kind", KINDS)
    def test_each_small_write_is_a_revision_that_equals_a_build(self, kind):
        for seed, device in enumerate(self.devices):
            self.walk(Network(KINDS[kind], f"{kind} {seed}"), device)

    def comparisons(self, kind, call=TREE):
        """For each device, a function that writes, compares with a build, and gives the outcome."""
        for device in self.devices:
            Network(KINDS[kind], 0).create(self.sql)
            self.reader, builder = self.connect(device), self.rebuilding(device)

            def after(write, builder=builder):
                self.sql.run(write)
                found = outcome(self.reader, call)
                assert found == outcome(builder, call), write
                return found

            yield after

    @pytest.mark.parametrize(
        ("kind", "bad", "sqlstate"),
        [
            ("plain", "cost = 'NaN'", "22023"),
            ("plain", "cost = -2", "22023"),
            ("plain", "cost = -2, target = 7777", "22023"),
            ("reverse costs", "reverse_cost = 'NaN'", "22023"),
            ("one-way column", "oneway = 7", "22023"),
            ("expressions", "cost = 1e308, zone = 1", "22003"),
            ("text ids", "target = repeat('long', 3000)", "54000"),
        ],
    )
    def test_a_bad_row_is_the_error_that_a_build_gives(self, kind, bad, sqlstate):
        call = "gpu_sssp_text('edges', 'v0')" if kind == "text ids" else TREE
        for after in self.comparisons(kind, call):
            sound = after("INSERT INTO t SELECT -1, id, source, source, 1, 1, 1, 0 FROM t LIMIT 1")
            for _ in range(2):
                assert after(f"UPDATE t SET {bad} WHERE n = -1")[0] == sqlstate
            assert after("UPDATE t SET cost = 1 WHERE n = 999")[0] == sqlstate
            assert after("DELETE FROM t WHERE n = -1")[1] == sound[1] == ""
            assert "rows_kept" in details(self.reader)

    def test_negative_costs_come_and_go(self):
        call = """gpu_sssp('edges', 0, options => '{"negative": "allow"}')"""
        for after in self.comparisons("plain", call):
            plain = after("INSERT INTO t (n, source, target, cost) VALUES (-1, 0, 999, 0)")
            assert after("UPDATE t SET cost = -5 WHERE n = -1") != plain
            cycle = "INSERT INTO t (n, source, target, cost) VALUES (-2, 999, 0, 4)"
            assert after(cycle)[0] == "22023"
            assert after("UPDATE t SET cost = 0 WHERE n = -1") == plain
            assert "rows_kept" in details(self.reader)

    def test_costs_of_any_size_and_precision_replace_small_whole_ones(self):
        for after in self.comparisons("plain"):
            outcomes = [after("INSERT INTO t (n, source, target, cost) VALUES (-1, 0, 999, 1)")]
            for cost in ("0.1", "1e300", "5e-324", "0", "16777217", "'Infinity'", "2"):
                outcomes.append(after(f"UPDATE t SET cost = {cost} WHERE n = -1"))
                assert outcomes[-1] != outcomes[-2]
                assert "rows_kept" in details(self.reader)

    def test_a_vertex_lasts_as_long_as_a_row_names_it(self):
        """Its rows are in different parts, and some of them give no arc."""
        call = "gpu_distances('edges', '{0, 5000, -5000}', '{0, 5000, -5000}')"
        for after in self.comparisons("plain", call):
            assert "5000" in after("")[1]
            after("UPDATE t SET target = 5000, cost = NULL WHERE n = 300")
            after("UPDATE t SET source = 5000, target = NULL WHERE n = 900")
            joined = after("UPDATE t SET source = -5000, target = 5000 WHERE n = 1500")
            assert "5000" not in joined[1]
            for n in (1500, 300, 900):
                assert "5000" in after(f"DELETE FROM t WHERE n = {n}")[1]
                assert "rows_kept" in details(self.reader)

    def test_an_excluded_id_is_known_as_long_as_a_row_has_it(self):
        call = """gpu_sssp('edges', 0, options => '{"exclude_edges": [7777]}')"""
        for after in self.comparisons("plain", call):
            assert "7777" in after("")[1]
            assert "7777" not in after("UPDATE t SET id = 7777, source = NULL WHERE n = 300")[1]
            assert "7777" not in after("UPDATE t SET id = 7777, cost = NULL WHERE n = 900")[1]
            assert "7777" not in after("DELETE FROM t WHERE n = 900")[1]
            assert "7777" in after("DELETE FROM t WHERE n = 300")[1]

    def test_of_equal_rows_only_those_that_went_are_gone(self):
        for after in self.comparisons("no ids"):
            copies = "UPDATE t SET source = 0, target = 999, cost = 1 WHERE n IN (300, 301, 900)"
            after("")
            reached = after(copies)
            for n in (300, 900):
                after(f"DELETE FROM t WHERE n = {n}")
                assert self.reader.run(f"SELECT distance FROM {TREE} WHERE vertex = 999") == [
                    ("1",)
                ]
            assert after("DELETE FROM t WHERE n = 301") != reached

    def test_a_table_empties_and_fills_again(self):
        for after in self.comparisons("filter"):
            full = after("CREATE TABLE saved AS TABLE t")
            for last in range(ROWS - 400, -400, -400):
                after(f"DELETE FROM t WHERE n >= {last}")
                emptier = after("VACUUM t")
            assert emptier[0] == "22023"
            for first in range(0, ROWS, 400):
                fuller = after(f"INSERT INTO t SELECT * FROM saved WHERE n / 400 = {first // 400}")
            assert fuller == full

    def test_two_way_rows_gain_and_lose_their_twins(self):
        """The share that has twins decides how every two-way row is read, or that none can be."""
        places = {200 + 300 * i: (900 + i // 2, 0)[:: 1 - i % 2 * 2] for i in range(6)}
        for after in self.comparisons("one-way column"):
            rng, present, rules = random.Random(0), set(), []
            after("UPDATE t SET oneway = 1")
            after("VACUUM FULL t")
            for _ in range(40):
                n = rng.choice(list(places))
                present ^= {n}
                source, target = places[n]
                found = after(f"""UPDATE t SET source = {source}, target = {target}, cost = {n},
                    oneway = {int(n not in present)} WHERE n = {n}""")
                links = len({frozenset(places[n]) for n in present})
                twinned = len(present) - links
                rules.append("twins" if twinned == links else "streets")
                if twinned < links <= 2 * twinned:
                    rules[-1] = found[0]
                    continue
                assert "rows_kept" in details(self.reader) or rules[-2:-1] != rules[-1:]
                back = "NULL" if rules[-1] == "twins" else "CASE oneway WHEN 0 THEN cost END"
                rows = self.sql.run(f"SELECT 0, source, target, cost, {back} FROM t")
                rows = [[value and int(value) for value in row] for row in rows]
                expected = expected_tree(list(arcs_of(rows, True)), [0], lambda arc: arc[2])
                tree = self.reader.run(f"SELECT vertex, distance FROM {TREE} ORDER BY 1")
                assert [(int(v), float(d)) for v, d in tree] == [row[:2] for row in expected]
            assert set(rules) == {"twins", "streets", "22023"}

    def test_an_open_cursor_keeps_its_version_while_others_are_derived(self):
        for after in self.comparisons("plain"):
            pairs = "SELECT * FROM gpu_within('edges', ARRAY(SELECT generate_series(0, 300)), 99)"
            expected = self.reader.run(pairs)
            holder = self.connect(self.reader.value("SHOW irregpu.device"))
            rows = holder.run(f"BEGIN; DECLARE pairs CURSOR FOR {pairs}; FETCH pairs")
            for n in range(100, 1000, 100):
                after(f"UPDATE t SET cost = cost + 1, target = target + {n // 900} WHERE n = {n}")
            self.sql.run("SELECT irregpu_evict()")
            assert rows + holder.run("FETCH ALL pairs") == expected
            holder.run("COMMIT")
