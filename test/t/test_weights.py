"""Which columns the analyses read as weights, lengths and directions, and that their hints work."""

import pytest

from harness import SqlError
from support import ServerTest

ALLOW = """options => '{"negative": "allow"}'"""
SKIP = """options => '{"negative": "skip"}'"""


class TestWeights(ServerTest):
    def table(self, columns, rows, name="edges"):
        self.sql.run(f"""DROP TABLE IF EXISTS {name} CASCADE;
            CREATE TABLE {name} AS SELECT * FROM (VALUES {rows}) v(source, target, {columns})""")

    def notices(self, call):
        session = self.connect("cpu")
        session.run(f"SELECT FROM {call}")
        return session.messages

    def hint(self, call):
        with pytest.raises(SqlError) as caught:
            self.sql.run(f"SELECT FROM {call}")
        return str(caught.value).partition("HINT:")[2]

    def follow(self, function, *cures):
        """The call fails, and each of these cures is in its hint, and works without a word."""
        hint = self.hint(f"{function}('edges')")
        for cure in cures:
            assert cure in hint
            assert "HINT" not in self.notices(f"{function}('edges', {cure})")
        return hint

    @pytest.mark.parametrize("call", ["gpu_communities('{}')", "gpu_pagerank('{}', false)"])
    def test_without_direction_two_weights_add_up_as_two_rows_do(self, call):
        self.table(
            "weight, reverse_weight",
            "(1, 2, 10, 0), (2, 3, 0, 10), (3, 1, 9, 1), (3, 4, 1, 1), (4, 5, 7, NULL), "
            "(5, 6, -1, 8), (6, 6, 1, 2), (6, 7, -1, NULL)",
        )
        self.sql.run("""CREATE VIEW halves AS
            SELECT source, target, nullif(weight, -1) AS weight FROM edges
            UNION ALL SELECT target, source, reverse_weight FROM edges""")

        def numbers(table):
            return [float(value) for row in self.agreed_rows(call.format(table)) for value in row]

        # A route reads the same columns, but its graph has the lesser of the two.
        route = "gpu_pair_distances('edges', '{3}', '{4}', directed => false)"
        assert self.agreed_rows(route)[0][2] == "1"
        assert numbers("edges") == pytest.approx(numbers("halves"))
        assert self.agreed_rows(route)[0][2] == "1"
        self.sql.run("UPDATE edges SET reverse_weight = 90 WHERE target = 4")
        assert numbers("edges") == pytest.approx(numbers("halves"))

    def test_a_sum_of_two_weights_stays_finite(self):
        self.table("weight, reverse_weight", "(1, 2, 1e308, 1e308), (2, 3, 1e308, 0)")
        assert {row[1] for row in self.agreed_rows("gpu_communities('edges', 0)")} == {"1"}
        ranks = [float(rank) for _, rank in self.agreed_rows("gpu_pagerank('edges', false)")]
        assert ranks[1] > ranks[0] > ranks[2]

    @pytest.mark.parametrize(
        ("weight", "other"),
        [("amount", "amount_reversed"), ("amount", "reverse_amount"), ("weight", "return_weight")],
    )
    def test_a_reverse_weight_is_never_guessed(self, weight, other):
        self.table(f"{weight}, {other}", "(1, 2, 100, 20)")
        call = f"gpu_pagerank('edges', weight_column => '{weight}'"
        for cure, first_rank in (("", 0.351), (other, 0.5)):
            assert f"reverse_cost_column => '{cure}'" in self.notices(f"{call})")
            cured = f"{call}, reverse_cost_column => '{cure}')"
            assert round(float(self.agreed_rows(cured)[0][1]), 3) == first_rank
            assert not self.notices(cured)
        assert round(float(self.agreed_rows(f"{call})")[0][1]), 3) == 0.351

    def test_a_pair_of_costs_gives_a_weight_its_directions(self):
        self.table("weight, cost, reverse_cost", "(1, 2, 3, 1, 5), (2, 3, 1, 1, -1)")
        self.table("weight", "(1, 2, 3), (2, 1, 3), (2, 3, 1)", "arcs")
        assert self.agreed_rows("gpu_pagerank('edges')") == self.agreed_rows("gpu_pagerank('arcs')")
        self.table("weight, bike_cost, bike_cost_rev", "(1, 2, 3, 1, 5)")
        assert '"cost" and "reverse_cost"' in self.follow(
            "gpu_pagerank", "reverse_cost_column => ''"
        )

    @pytest.mark.parametrize("function", ["gpu_betweenness", "gpu_spanning_forest"])
    def test_a_weight_that_is_taken_for_a_length_is_told(self, function):
        self.table("weight", "(1, 2, 1), (2, 3, 1), (1, 3, 100)")
        assert "cost_column => 'weight'" in self.notices(f"{function}('edges')")
        assert not self.notices(f"{function}('edges', cost_column => 'weight')")
        assert not self.notices("gpu_sssp('edges', 1)")

    def test_hops_go_in_the_directions_of_any_two_weights(self):
        self.table("weight, reverse_weight", "(1, 2, 5000, 1), (2, 3, 1, -1)")
        self.table("cost", "(1, 2, 1), (2, 1, 1), (2, 3, 1)", "arcs")
        assert "cost_column => ''" in self.notices("gpu_betweenness('edges')")
        for function, role in (("gpu_betweenness", "cost"), ("gpu_pagerank", "weight")):
            expected = self.agreed_rows(f"{function}('arcs')")
            assert self.agreed_rows(f"{function}('edges', {role}_column => '')") == expected
        assert len(self.agreed_rows("gpu_communities('edges', weight_column => '')")) == 3

    def test_the_hints_for_the_costliest_forest(self):
        self.table("weight", "(1, 2, 0), (2, 3, 1), (1, 3, 100)")
        assert f"-weight AS cost, and {ALLOW}" in self.notices("gpu_spanning_forest('edges')")
        self.sql.run("CREATE VIEW strongest AS SELECT *, -weight AS cost FROM edges")
        forest = self.agreed_rows(f"gpu_spanning_forest('strongest', {ALLOW})")
        assert [row[3] for row in forest] == ["-100", "-1"]

        for name in ("weight", "cost"):
            rows = "(1, 2, 5, -1), (2, 3, 2, 4), (1, 3, 1, 1), (3, 4, -1, -1)"
            self.table(f"{name}, reverse_{name}", rows)
            greater = f"greatest({name}, reverse_{name})"
            hints = [self.hint(f"gpu_spanning_forest('edges', {ALLOW})")]
            if name == "weight":
                hints.append(self.notices("gpu_spanning_forest('edges')"))
            assert all(f"-{greater} AS cost" in h and f"WHERE {greater} >= 0" in h for h in hints)
            self.sql.run(f"""CREATE VIEW costliest AS
                SELECT source, target, -{greater} AS cost FROM edges WHERE {greater} >= 0""")
            forest = self.agreed_rows(f"gpu_spanning_forest('costliest', {ALLOW})")
            assert [row[3] for row in forest] == ["-5", "-4"]

    @pytest.mark.parametrize("name", ["betweenness", "triangles", "pagerank", "components"])
    def test_the_hint_for_a_negative_cost(self, name):
        self.table("cost", "(1, 2, -5)")
        assert "allow" not in self.follow(f"gpu_{name}", SKIP, "cost_column => ''")

    def test_the_hints_for_two_costs(self):
        self.table("weight, length", "(1, 2, 9, 1)")
        self.follow("gpu_triangles", "cost_column => ''")
        self.follow("gpu_betweenness", "cost_column => 'length'")
        self.table("w, length", "(1, 2, 9, 1)")
        self.follow("gpu_pagerank", "cost_column => ''", "weight_column => 'w'")

    @pytest.mark.parametrize("function", ["gpu_pagerank", "gpu_triangles"])
    def test_the_hint_for_a_pair_that_is_no_cost(self, function):
        self.table("amount, reverse_amount", "(1, 2, 9, 1)")
        self.follow(
            function, "reverse_cost_column => ''", "reverse_cost_column => 'reverse_amount'"
        )

    def test_an_id_that_is_not_shown_is_not_spoken_of(self):
        self.table("id", "(1, 2, gen_random_uuid())")
        assert not self.notices("gpu_pagerank('edges')") + self.notices("gpu_betweenness('edges')")
        assert "edge is NULL" in self.notices("gpu_spanning_forest('edges')")

    def test_a_route_between_places_is_not_offered_negative_costs(self):
        self.table(
            "id, cost, geom",
            "(1, 2, 1, 5, path '[(0, 0), (500, 0)]'), (2, 3, 2, -5, '[(500, 0), (900, 0)]')",
        )
        call = "gpu_route('edges', ARRAY[point(100, 0), point(400, 0)]{})"
        hint = self.hint(call.format(""))
        assert SKIP in hint
        assert "allow" not in hint
        assert len(self.agreed_rows(call.format(f", {SKIP}"))) == 1
