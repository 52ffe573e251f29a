"""Lines and circles in photographs. They are other people's data, so they may be absent."""

import csv
import itertools
import math

import pytest

from harness import DATA
from support import ServerTest

PICTURES = DATA / "images"

# Where the sudoku's grid lines cross its middle column and its middle row, model-labelled.
ROW_CROSSINGS = [(280, y) for y in (85, 126, 170, 214, 260, 309, 358, 410, 464, 517)]
COLUMN_CROSSINGS = [(x, 309) for x in (55, 103, 152, 202, 253, 304, 354, 405, 455, 505)]


def distance(line, x, y):
    rho, theta = line[0], math.radians(line[1])
    return abs(x * math.cos(theta) + y * math.sin(theta) - rho)


def length(line):
    return math.dist(line[2:4], line[4:6])


@pytest.mark.skipif(not PICTURES.is_dir(), reason="IRREGPU_DATA names no folder with images/")
class TestPhotographs(ServerTest):
    def find(self, function, name, arguments=""):
        image = f"decode('{(PICTURES / name).read_bytes().hex()}', 'hex')"
        results = []
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            results.append(self.sql.run(f"SELECT * FROM {function}({image}{arguments})"))
        assert results == results[:1] * len(results)
        return [[float(cell) for cell in row] for row in results[0]]

    def test_each_coin_once(self):
        found = self.find("gpu_hough_circles", "lines_circles/coins.png")
        with (PICTURES / "lines_circles/coins_circles.csv").open() as lines:
            coins = [[float(row[name]) for name in "xyr"] for row in csv.DictReader(lines)]
        assert len(found) == len(coins)
        # The list comes from OpenCV, which puts three of the centres 4 to 5 pixels off their coins.
        for coin in coins:
            nearest = min(found, key=lambda row, coin=coin: math.dist(row[:2], coin[:2]))
            assert math.dist(nearest[:2], coin[:2]) < 5, coin
            assert nearest[2] == pytest.approx(coin[2], abs=3), coin

    @pytest.mark.parametrize(
        ("name", "count", "least", "most"),
        [
            ("touching_coins.jpg", 24, 22, 26),
            ("smarties.png", 12, 24, 29),
            ("wells.jpg", 96, 20, 37),
        ],
    )
    def test_counts(self, name, count, least, most):
        found = self.find("gpu_hough_circles", f"counting/{name}")
        assert len(found) == count
        assert all(least < row[2] < most for row in found)
        assert (
            min(math.dist(a[:2], b[:2]) for a, b in itertools.combinations(found, 2)) > 1.5 * least
        )

    def test_colonies_and_their_dish(self):
        *colonies, dish = sorted(
            row[2] for row in self.find("gpu_hough_circles", "counting/colonies.tif")
        )
        assert len(colonies) == pytest.approx(75, rel=0.1)
        assert colonies[-1] < 7
        assert dish == pytest.approx(151, abs=3)

    def test_each_grid_line_once(self):
        found = self.find("gpu_hough_lines", "lines_circles/sudoku.png")
        for crossings, are_rows in ((ROW_CROSSINGS, True), (COLUMN_CROSSINGS, False)):
            for x, y in crossings:
                near = [
                    line
                    for line in found
                    if (45 < line[1] < 135) == are_rows and distance(line, x, y) < 7
                ]
                assert len(near) == 1, (x, y, near)
                assert length(near[0]) > 400, (x, y)
        assert len(found) < 32

    def test_a_grid_has_no_circles(self):
        assert (
            self.find("gpu_hough_circles", "lines_circles/sudoku.png", ", min_radius => 12") == []
        )

    def test_a_building_and_not_its_lawn(self):
        found = self.find("gpu_hough_lines", "lines_circles/building.jpg")
        assert sum(length(line) > 300 for line in found) >= 10
        assert [line for line in found if min(line[3], line[5]) > 555] == []
        assert self.find("gpu_hough_circles", "lines_circles/building.jpg") == []
