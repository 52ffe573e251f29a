"""gpu_surface against SciPy's thin-plate spline, against exact fields, and on bad input."""

import re

import pytest

from grid_oracle import np
from grid_support import GridTest, needs_scipy, options_of
from harness import DATA
from support import details

if np:
    from scipy.interpolate import CubicSpline, RBFInterpolator, RegularGridInterpolator

JACKSBORO = DATA / "grids/jacksboro.asc"


def wells(count, side, seed=0):
    return np.random.default_rng(seed).uniform(0, side, (2, count))


def track(chance):
    """Complex places on a straight, bowed or winding line of length 1, and values from 0 to 1."""
    count = chance.choice([3, 5, 12, 40, 300])
    along = np.linspace(-0.5, 0.5, count)
    along += chance.choice([0, 0.25]) * chance.uniform(-1, 1, count) / count
    bow = chance.choice([0, 0, 0.003, 0.02, 0.08]) * np.cos(chance.choice([3, 8]) * along + 0.3)
    jitter = chance.choice([0, 1e-5, 1e-3, 3e-3, 1e-2]) * chance.normal(0, 1, count)
    bearing = np.radians(chance.choice([0, 2, 10, 45, 80, 90, chance.uniform(0, 180)]))
    places = (along + 1j * (bow + jitter)) * np.exp(1j * bearing)
    noise = chance.choice([0, 0.1, 10]) * chance.uniform(-1, 1, count)
    z = np.cos(chance.uniform(1, 9) * along + chance.choice([0, 1])) + noise
    return places, (z - z.min()) / np.ptp(z)


def on_the_globe(places, latitude):
    """From radians on a plane that touches it, where a straight line is a great circle."""
    middle = np.radians(latitude)
    outward = np.cos(middle) - places.imag * np.sin(middle)
    upward = np.sin(middle) + places.imag * np.cos(middle)
    lon = np.arctan2(places.real, outward)
    return 6 + np.degrees(lon), np.degrees(np.arctan2(upward, np.hypot(places.real, outward)))


def call(cell, **options):
    return f"SELECT * FROM gpu_surface('points', {cell}, {options_of(options)})"


class Surface:
    """Checks that the rows are a whole lattice, by y and then x."""

    def __init__(self, session, cell, **options):
        x, y, value = np.array(session.run(call(cell, **options)), float).T
        across, down = np.unique(x), np.unique(y)
        self.x, self.y = np.meshgrid(across, down)
        np.testing.assert_array_equal([x, y], [self.x.ravel(), self.y.ravel()])
        for lines in (across, down):
            multiples = round(lines[0] / cell) + np.arange(len(lines))
            np.testing.assert_allclose(lines, multiples * cell, rtol=1e-15)
        self.value = value.reshape(self.x.shape)
        self.iterations = details(session)["iterations"]

    def at(self, x, y):
        """It fails for a point that the centres do not surround."""
        return RegularGridInterpolator((self.y[:, 0], self.x[0]), self.value)((y, x))


@needs_scipy
class TestSurface(GridTest):
    def load(self, x, y, z, names=("x", "y")):
        self.sql.run("DROP TABLE IF EXISTS points")
        self.sql.run(f"CREATE TABLE points ({names[0]} float8, {names[1]} float8, z float8)")
        rows = np.array([x, y, z], float).T.tolist()
        self.sql.copy_csv(
            "points", [",".join(map(repr, r)).replace("nan", "") + "\n" for r in rows]
        )

    def surfaces(self, cell, **options):
        return [Surface(session, cell, **options) for session in self.sessions.values()]

    def test_a_plane_in_projected_coordinates(self):
        x, y = wells(7, 900) + np.array([[-2_512_345], [6_700_001]])

        def plane(x, y):
            return 1e6 + 0.03 * (x + 2_512_345) - 0.07 * (y - 6_700_001)

        self.load(x, y, plane(x, y))
        for surface in self.surfaces(12.5):
            assert abs(surface.value - plane(surface.x, surface.y)).max() < 1e-5
            assert 0 <= x.min() - surface.x.min() < 12.5
            assert 0 <= surface.y.max() - y.max() < 12.5

    def test_wells_are_honoured_and_joined_as_by_a_thin_plate_spline(self):
        x, y = wells(60, 100)
        z = 10 * np.sin(x / 15) * np.cos(y / 20)
        # The spline's plate is endless. Far points give ours a wide margin too.
        x, y, z = np.c_[[x, y, z], [[-70, -70, 170, 170], [-70, 170, -70, 170], [0] * 4]]
        self.load(x, y, z)
        spline = RBFInterpolator(np.c_[x, y], z)
        for surface in self.surfaces(1):
            assert abs(surface.at(x, y) - z).max() < 1e-3
            inner = (abs(surface.x - 50) < 30) & (abs(surface.y - 50) < 30)
            theirs = spline(np.c_[surface.x[inner], surface.y[inner]])
            assert abs(surface.value[inner] - theirs).max() < 0.2
            assert surface.iterations < 55

    @pytest.mark.skipif(not JACKSBORO.exists(), reason=f"{JACKSBORO} is missing; set IRREGPU_DATA")
    def test_a_real_terrain_from_a_few_of_its_cells(self):
        terrain = np.loadtxt(JACKSBORO, skiprows=6)
        y, x = np.nonzero(np.random.default_rng(0).random(terrain.shape) < 0.03)
        self.load(x, y, terrain[y, x])
        v, u = (lines.ravel()[::11] for lines in np.indices(terrain.shape))
        theirs = RBFInterpolator(np.c_[x, y], terrain[y, x])(np.c_[u, v])
        for surface in self.surfaces(1):
            errors = [np.linalg.norm(each - terrain[v, u]) for each in (surface.at(u, v), theirs)]
            assert errors[0] < 1.03 * errors[1]

    def test_dense_contours(self):
        angle, radius = np.meshgrid(
            np.linspace(0, 2 * np.pi, 900, endpoint=False), np.arange(4, 41, 4)
        )
        x, y = (radius * np.cos(angle)).ravel(), (radius * np.sin(angle)).ravel()
        z = 100 * np.exp(-(x * x + y * y) / 600)
        self.load(x, y, z)
        spline = RBFInterpolator(np.c_[x, y][::9], z[::9])
        for surface in self.surfaces(1):
            inner = np.hypot(surface.x, surface.y) < 36
            theirs = spline(np.c_[surface.x[inner], surface.y[inner]])
            assert abs(surface.value[inner] - theirs).max() < 0.2

    def test_close_points_that_disagree_are_averaged(self):
        corners = [0, 40, 0, 40], [0, 0, 40, 40], [15] * 4
        for pair in ((20, 20), (19.9, 20.3), (20.45, 20.55), (20.3, 20.7)):
            self.load(*np.c_[corners, [pair, (20, 20), (10, 20)]])
            for surface in self.surfaces(1):
                assert abs(surface.value - 15).max() < 1e-6, pair

    def test_tension_takes_the_overshoot_away(self):
        x, y = wells(40, 60, seed=3)
        z = np.where(x > 30, 100, 0)
        self.load(x, y, z)
        overshoots = []
        for tension in (0, 0.25, 0.75, 1):
            for surface in self.surfaces(0.5, tension=tension):
                assert abs(surface.at(x, y) - z).max() < (3 if tension == 1 else 0.1)
            overshoots.append(np.ptp(surface.value) - 100)
        assert overshoots[0] > overshoots[1] > overshoots[2] > overshoots[3] == 0

    def test_a_membrane_is_harmonic_between_its_points(self):
        x, y = wells(12, 30).round()
        self.load(x, y, x * y % 7)
        for surface in self.surfaces(1, tension=1):
            u = np.pad(surface.value, 1, "edge")
            flow = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * surface.value
            flow[(y - y.min()).astype(int), (x - x.min()).astype(int)] = 0
            assert abs(flow).max() < 1e-6

    def test_a_membrane_keeps_to_the_range_rather_than_reach_a_peak_between_centres(self):
        self.load([0.5, 10.5, 5.5, 2.5], [0.5, 0.5, 5.5, 9.5], [0, 0, 100, 0])
        for surface in self.surfaces(1, tension=1):
            assert 98 < surface.at(5.5, 5.5) < surface.value.max() <= 100

    def test_one_two_and_collinear_points(self):
        self.load([3.5], [-7], [42])
        for surface in self.surfaces(1):
            assert surface.value.tolist() == [[42, 42]]
        for along in ([0, 1], np.linspace(0, 1, 37)):
            x, y = 0.3 + 60 * np.array(along), 0.9 + 25 * np.array(along)
            self.load(x, y, along)
            for surface in self.surfaces(1):
                ramp = ((surface.x - 0.3) * 60 + (surface.y - 0.9) * 25) / (60**2 + 25**2)
                assert abs(surface.value - ramp).max() < 1e-6
        y, z = [0, 13, 31, 50, 80], [1, 5, 2, 2, 7]
        self.load([6] * 5, y, z)
        for surface in self.surfaces(1):
            spline = CubicSpline(y, z, bc_type="natural")
            assert abs(surface.value - spline(surface.y)).max() < 0.02

    def test_noise_along_a_road_is_no_slope_across_it(self):
        chance = np.random.default_rng(4)
        along = np.linspace(0, 100, 30)
        self.load(along + chance.normal(0, 0.02, 30), along, chance.normal(0, 1, 30))
        for surface in self.surfaces(1):
            assert abs(surface.value).max() < 5

    def test_a_transect_in_degrees_is_not_tilted(self):
        for length in (0.1, 0.01):
            along = np.array([0, 0.5, 1]) * length
            self.load(6 + along, 50 + along, [20, 21, 20], ("lon", "lat"))
            for surface in self.surfaces(length / 20):
                assert 19.8 < surface.value.min() < surface.value.max() < 21.2

    def test_tracks_stay_near_the_range_of_their_values(self):
        chance = np.random.default_rng(0)
        for case in range(60):
            places, z = track(chance)
            if case % 3:
                places *= 10 ** chance.uniform(-5, 0)
                x, y = on_the_globe(places, chance.choice([0, 5, -35, 50, 62]))
            else:
                places *= 10 ** chance.uniform(0, 6)
                x, y = places.real + 5e5, places.imag - 4e6
            self.load(x, y, z, ("lon", "lat") if case % 3 else ("x", "y"))
            for surface in self.surfaces(max(np.ptp(x), np.ptp(y)) / 10 ** chance.uniform(0.3, 2)):
                assert abs(surface.value - 0.5).max() < 1.5, case

    def test_a_track_has_no_cliff_as_its_cell_or_its_width_changes(self):
        def corner(offset, cell):
            self.load([0, 500 - offset, 1000], [0, 500 + offset, 1000], [20, 21, 20])
            return [surface.value[-1, 0] for surface in self.surfaces(cell)]

        assert np.ptp([corner(2, cell) for cell in (50, 20, 10, 5)]) < 0.1
        widening = [corner(offset, 50) for offset in (0, 0.01, 1, *range(10, 400, 10))]
        assert abs(np.diff(widening, axis=0)).max() < 0.25
        assert widening[-1] == pytest.approx([20 + 500 / 390] * len(self.sessions))

    def test_a_plane_in_a_long_strip_or_from_a_track_and_two_wells(self):
        along = np.linspace(0, 60, 200)
        for x, y in (wells(50, 1) * [[200], [10]], np.c_[[along, along], [[0, 60], [60, 0]]]):
            self.load(x, y, 3 + 2 * x - y)
            for surface in self.surfaces(1):
                assert abs(surface.value - (3 + 2 * surface.x - surface.y)).max() < 1e-4

    def test_merging_comes_before_the_plane(self):
        x, y = np.array([[0, 3, 0, 1000], [0, 0, 3, 1000]])
        self.load(x, y, 3 + 2 * x - y)
        for surface in self.surfaces(20):
            assert abs(surface.value - (3 + (surface.x + surface.y) / 2)).max() < 1e-4

    def test_a_column_of_points_gets_a_view_that_works(self):
        places = ["point(x, y)"]
        if self.sql.run("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"):
            self.sql.run("CREATE EXTENSION IF NOT EXISTS postgis")
            places += ["ST_Point(x, y)", "ST_Point(x, y)::geography"]
        self.load([0, 1, 0, 1], [0, 0, 1, 1], [1, 2, 3, 4])
        for place in places:
            self.sql.run(f'CREATE TABLE sites AS SELECT {place} AS "The place", z FROM points')
            for function in ("gpu_surface('{}', 1)", "gpu_poisson('{}')"):
                query = f"SELECT round(value) FROM {function}"
                self.assert_fails("42703", "no x column", self.sql.run, query.format("sites"))
                columns = re.findall("a view that has (.* AS x) and (.* AS y)", self.sql.messages)
                self.sql.run(f"CREATE VIEW apart AS SELECT {', '.join(columns[-1])}, z FROM sites")
                assert np.ravel(self.sql.run(query.format("apart"))).tolist() == list("1234")
                self.sql.run("DROP VIEW apart")
            self.sql.run("DROP TABLE sites")

    def test_centres_are_the_numbers_that_one_would_type(self):
        self.load([0, 90], [0, 0], [1, 1])
        for cell in ("0.07", "0.1", "0.3", "1.1", "0.0123"):
            query = f"SELECT count(*) FROM ({call(cell)}) s WHERE x <> round(x::numeric, 4)::float8"
            assert self.sql.value(query) == "0", cell

    def test_longitudes_and_latitudes_are_measured_on_the_ground(self):
        """At 60 degrees a small survey is one on a plane, whose x is halved."""
        x, y = wells(25, 1) * [[0.4], [0.2]]
        z = np.sin(20 * x) * np.cos(30 * y)
        self.load(x + 10, y + 59.9, z, ("lon", "lat"))
        on_globe = self.surfaces(0.004)
        self.load(x / 2, y, z)
        u, v = wells(200, 1, seed=1) * [[0.2], [0.1]] + [[0.1], [0.05]]
        for surface, flat in zip(on_globe, self.surfaces(0.002), strict=True):
            assert abs(surface.at(u + 10, v + 59.9) - flat.at(u / 2, v)).max() < 0.01

    def test_the_whole_globe(self):
        lon, sine = wells(1500, 2) - 1
        lon, lat = 180 * lon, np.degrees(np.arcsin(sine))
        self.load(lon, lat, np.cos(np.radians(lat)) * np.cos(np.radians(lon)), ("lon", "lat"))
        for surface in self.surfaces(4):
            exact = np.cos(np.radians(surface.y)) * np.cos(np.radians(surface.x))
            assert abs(surface.value - exact).max() < 0.05
            assert abs(surface.y).max() <= 90
            assert surface.iterations < 100

    def test_the_order_of_the_rows_changes_no_bit(self):
        points = np.r_[wells(3000, 20), np.random.default_rng(1).normal(0, 1, (1, 3000))]
        found = []
        for order in (points, points[:, ::-1]):
            self.load(*order)
            found.append([surface.value.tobytes() for surface in self.surfaces(1)])
        assert found[0] == found[1]

    def test_missing_values(self):
        self.load([0, 1, 0, 9, np.nan, 9], [0, 0, 1, 9, 9, 9], [1, 2, 3, np.nan, 5, -9999])
        self.assert_fails("22023", "point (9, 9) has the value -9999", self.sql.run, call(1))
        for surface in self.surfaces(1, nodata=-9999):
            np.testing.assert_allclose(surface.value, [[1, 2], [3, 4]], atol=1e-6)
        assert self.surfaces(1, nodata=None)[0].value.min() < -9000
        self.sql.run("DELETE FROM points WHERE z > 0")
        assert self.sql.run(call(1, nodata=-9999)) == []

    def test_an_absurd_cell_is_refused_with_one_that_works(self):
        self.load([5e6, 5e6 + 950, 5e6], [0, 0, 950], [1, 1, 1])
        for cell in (1e-3, 1e-60):
            self.assert_fails("54000", "too small", self.sql.run, call(cell))
            assert re.findall(r"cell => ([^,]+),", self.sql.messages)[-1] == "1"
        assert self.sql.value("SELECT count(*) FROM gpu_surface('points', 1)") == str(951**2)
