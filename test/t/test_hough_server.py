"""Hough searches in a real server: scans, memory, cancelling and privileges."""

import math
import random

import pytest

from support import details
from watching import WatchedTest

TEMPLATE = "(SELECT image FROM part)"
COLUMNS = "x, y, angle, scale, score"
QUICK = "min_angle => 0, max_angle => 0"


def picture(width, height, places, padding=0):
    """A PGM with a dark L about each place, as a literal. A comment pads it."""
    pixels = bytearray([220]) * (width * height)
    for x, y in places:
        for row in range(y - 14, y + 14):
            length = 8 if row < y + 6 else 22
            pixels[row * width + x - 11 : row * width + x - 11 + length] = [40] * length
    rest = f"\n{width} {height} 255\n".encode() + pixels
    return f"('P5 #'::bytea || repeat('.', {padding})::bytea || '\\x{rest.hex()}'::bytea)"


def drawing(is_dark):
    """A PGM of 128 x 96 pixels, as a literal."""
    pixels = bytes(40 if is_dark(x, y) else 220 for y in range(96) for x in range(128))
    return f"('P5 128 96 255 '::bytea || '\\x{pixels.hex()}'::bytea)"


def discs(*centres):
    return drawing(lambda x, y: any(math.dist((x, y), centre) < 18 for centre in centres))


def strokes(*starts):
    """A stroke slants down and to the right from each start."""
    return drawing(
        lambda x, y: any(
            0 <= y - top < 48 and abs(x - left - (y - top) / 2) < 2 for left, top in starts
        )
    )


def scan(table, arguments=QUICK):
    return f"gpu_hough_scan('{table}', {TEMPLATE}, {arguments})"


class TestHoughServer(WatchedTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        chance = random.Random(1)
        cls.places = {
            number: [
                (30 + 60 * i + chance.randrange(10), chance.randrange(25, 70))
                for i in range(number % 3)
            ]
            for number in range(1, 25)
        }
        with cluster.connect() as sql:
            sql.run(f"CREATE TABLE part AS SELECT {picture(40, 40, [(20, 20)])} AS image")
            sql.run("CREATE TABLE photos (id integer PRIMARY KEY, image bytea)")
            sql.run("ALTER TABLE photos ALTER image SET STORAGE EXTERNAL")
            for number, places in cls.places.items():
                # Some fill a chunk, and some are too long for one, or for a whole buffer.
                padding = {5: 600_000, 10: 1_000_000, 20: 5_000_000}.get(number, number)
                sql.run(
                    f"INSERT INTO photos VALUES ({number}, {picture(128, 96, places, padding)})"
                )
            sql.run(f"CREATE TABLE poster AS SELECT {picture(1200, 900, [(700, 300)])} AS image")
            sql.run("""CREATE VIEW endless AS
                SELECT generate_series(1, 100000000) AS id, image FROM photos WHERE id = 1""")

    def test_a_scan_equals_lateral_calls_however_it_is_read(self):
        lateral = f"""SELECT id, {COLUMNS}, NULL FROM photos
            LEFT JOIN LATERAL gpu_hough(image, {TEMPLATE}, {QUICK}) ON true"""
        expected = self.connect("cpu").run(lateral)
        assert sorted(
            (int(r[0]), round(float(r[1])), round(float(r[2]))) for r in expected if r[1]
        ) == [(number, *place) for number, places in self.places.items() for place in places]
        for device in self.devices:
            session = self.connect(device)
            assert session.run(lateral) == expected
            for setting in (
                "irregpu.enable_resident = off",
                "irregpu.enable_direct_read = off",
                "irregpu.enable_custom_scan = off",
                "min_parallel_table_scan_size = 0",
            ):
                session.run("BEGIN")
                session.run(f"SET LOCAL {setting}")
                assert session.run(f"SELECT * FROM {scan('photos')}") == expected, setting
                session.run("COMMIT")

    def test_scans_for_lines_and_circles_equal_lateral_calls(self):
        self.sql.run("CREATE TABLE plates (id integer PRIMARY KEY, image bytea)")
        self.sql.run(f"""INSERT INTO plates VALUES (1, {discs((40, 40), (90, 55))}), (2, NULL),
            (3, (SELECT image FROM photos WHERE id = 2)), (4, 'P5 9 9 255 cut'),
            (5, {discs((60, 30))})""")
        for device in self.devices:
            session = self.connect(device)
            for kind, arguments in (
                ("line", "0.1"),
                ("circle", "10, 30"),
                ("circle", "max_matches => 1"),
            ):
                expected = session.run(f"""SELECT id, found.*, CASE id WHEN 4 THEN
                        'the image is a truncated PNM file: it stops after 14 bytes' END
                    FROM plates LEFT JOIN LATERAL
                        gpu_hough_{kind}s(CASE WHEN id <> 4 THEN image END, {arguments}) found
                        ON true""")
                assert sum(row[1] is not None for row in expected) >= 2
                call = f"gpu_hough_{kind}_scan('plates', {arguments})"
                assert session.run(f"SELECT * FROM {call}") == expected, call

    def test_a_region_is_searched_in_the_whole_pictures_coordinates(self):
        region = """options => '{"region": [62, 20, 60, 70]}'"""
        corners = picture(128, 96, [(30, 40), (90, 55)])
        self.sql.run("CREATE TABLE halves (id integer PRIMARY KEY, image bytea)")
        for device in self.devices:
            session = self.connect(device)
            for single, many, image, arguments, kept in (
                ("gpu_hough", "gpu_hough_scan", corners, f"{TEMPLATE}, {QUICK}", "x > 62"),
                (
                    "gpu_hough_circles",
                    "gpu_hough_circle_scan",
                    discs((30, 40), (90, 55)),
                    "9",
                    "x > 62",
                ),
                (
                    "gpu_hough_lines",
                    "gpu_hough_line_scan",
                    strokes((10, 20), (78, 30)),
                    "0.5",
                    "x1 > 62",
                ),
            ):
                whole = session.run(f"SELECT *, {kept} FROM {single}({image}, {arguments})")
                assert sorted(row[-1] for row in whole) == ["f", "t"]
                (wanted,) = (row[:-2] for row in whole if row[-1] == "t")
                (row,) = session.run(f"SELECT * FROM {single}({image}, {arguments}, {region})")
                assert [*map(float, row[:-1])] == pytest.approx([*map(float, wanted)], abs=1)
                session.run(
                    f"TRUNCATE halves; INSERT INTO halves VALUES (1, {image}), (2, {TEMPLATE})"
                )
                fits, small = session.run(f"SELECT * FROM {many}('halves', {arguments}, {region})")
                assert fits == ("1", *row, None)
                assert str(small[-1]).endswith("is not within the image, which is 40 x 40")

    def test_parallel_workers_search_pictures(self):
        query = f"""SELECT id, {COLUMNS} FROM photos, gpu_hough(image, {TEMPLATE}, {QUICK})
            ORDER BY 1, 2"""
        expected = self.sql.run(query)
        for name in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"):
            self.sql.run(f"SET {name} = 0")
        self.sql.run("SET parallel_leader_participation = off")
        assert "Gather" in str(self.sql.run(f"EXPLAIN {query}"))
        assert self.sql.run(query) == expected

    def test_unreadable_rows_leave_their_neighbours_alone(self):
        self.sql.run("""CREATE VIEW mixed AS SELECT id, CASE id % 4
            WHEN 0 THEN substr(image, 1, 900) WHEN 1 THEN image
            WHEN 2 THEN 'P5 60000 60000 255 ' END AS image FROM photos""")
        for device in self.devices:
            session = self.connect(device)
            whole = session.run(f"SELECT * FROM {scan('photos')} WHERE id::int % 4 = 1")
            rows = session.run(f"SELECT * FROM {scan('mixed')}")
            assert [row for row in rows if int(row[0]) % 4 == 1] == whole
            assert [int(row[0]) for row in rows if row[-1]] == list(range(2, 25, 2))
            assert {int(row[0]) for row in rows} == set(self.places)
            assert details(session)["errors"] == 12
        self.assert_idle()

    def test_a_table_far_larger_than_the_memory_limit(self):
        self.sql.run("""CREATE VIEW heavy AS SELECT n AS id, image
            FROM photos, generate_series(1, 150) n WHERE id IN (5, 10)""")
        self.change_setting("threads", "4")
        self.change_setting("host_memory_limit", "32MB")
        for device in self.devices:
            counts = f"SELECT count(x), count(error) FROM {scan('heavy')}"
            assert self.connect(device).run(counts) == [("450", "0")]
        self.assert_idle()

    def test_parallel_readers_bring_long_files_one_at_a_time(self):
        self.sql.run(
            "CREATE TABLE long (LIKE photos INCLUDING STORAGE, note char(1900) DEFAULT '')"
        )
        self.sql.run(f"""INSERT INTO long
            SELECT generate_series(1, 9), {picture(64, 64, [(30, 30)], 9_000_000)}""")
        self.sql.run("SET min_parallel_table_scan_size = 0")
        self.change_setting("host_memory_limit", "28MB")
        assert self.sql.value(f"SELECT count(x) FROM {scan('long')}") == "9"
        assert details(self.sql)["workers"] > 0
        self.assert_idle()

    def test_large_pictures_take_turns(self):
        self.sql.run(
            "CREATE VIEW posters AS SELECT id, image FROM poster, generate_series(1, 9) id"
        )
        self.change_setting("threads", "8")
        for device in self.devices:
            session = self.connect(device)
            one = session.run(f"SELECT * FROM gpu_hough((TABLE poster), {TEMPLATE}, {QUICK})")
            spare = 0 if device == "gpu" else 10 << 20
            limit = details(session)["peak_bytes"] * 3 // 2 + spare
            self.limit_memory(device, f"{limit >> 10 | 1}kB")
            assert session.run(f"SELECT {COLUMNS} FROM {scan('posters')}") == one * 9
            self.limit_memory(device, "0")
        self.assert_idle()

    def test_auto_goes_by_size_and_falls_back_on_the_cpu(self):
        large = f"gpu_hough((TABLE poster), {TEMPLATE}, {QUICK})"
        small = f"gpu_hough((SELECT image FROM photos WHERE id = 1), {TEMPLATE}, {QUICK})"
        session = self.connect("auto")

        def run(call, device):
            rows = session.run(f"SELECT * FROM {call}")
            assert session.value("SELECT device FROM irregpu_last_job()") == device, call
            return rows

        run(small, "cpu")
        expected = {call: run(call, self.devices[-1]) for call in (large, scan("photos"))}
        self.change_setting("gpu_memory_limit", "1kB")
        for call, rows in expected.items():
            assert run(call, "cpu") == rows
        self.configure("gpu_memory_limit", "0")
        run(scan("photos"), self.devices[-1])

    def test_a_long_result_can_be_read_in_any_direction(self):
        self.sql.run("""CREATE VIEW sparse AS SELECT 'row ' || n AS id,
            CASE WHEN n % 10000 = 0 THEN image END AS image
            FROM photos, generate_series(1, 40000) n WHERE id = 1""")
        self.sql.run("BEGIN; SET LOCAL work_mem = 64")
        self.sql.run(f"DECLARE rows SCROLL CURSOR FOR SELECT id, x > 0 FROM {scan('sparse')}")
        for number in (1, 40000, 9999, 30000, 2):
            assert self.sql.run(f"FETCH ABSOLUTE {number} rows") == [
                (f"row {number}", None if number % 10000 else "t")
            ]
        self.sql.run("COMMIT")
        self.assert_idle()

    def test_a_scan_stops_when_no_more_rows_are_wanted(self):
        self.sql.run("""CREATE VIEW cliff AS SELECT n + 0 / (n - 100) AS id, image
            FROM photos, generate_series(1, 200) n WHERE id = 1""")
        for call in (
            scan("cliff"),
            "gpu_hough_line_scan('cliff', 0.1, 1)",
            "gpu_hough_circle_scan('cliff', max_matches => 1)",
        ):
            assert self.sql.run(f"SELECT id FROM {call} LIMIT 20") == [
                (str(n),) for n in range(1, 21)
            ]
            assert details(self.sql)["images"] == 8 + 16
            assert self.sql.value(f"SELECT EXISTS (SELECT FROM {call} WHERE id = '50')") == "t"
            self.assert_fails("22012", "by zero", self.sql.run, f"SELECT id FROM {call} LIMIT 150")
        self.assert_idle()

    def test_a_cursor_over_a_scan_keeps_its_rows(self):
        self.sql.run("CREATE TABLE fleeting (LIKE photos INCLUDING ALL)")
        self.sql.run("INSERT INTO fleeting TABLE photos")
        query = f"SELECT * FROM {scan('fleeting')}"
        expected = self.sql.run(query)
        self.sql.run(
            f"BEGIN; SET LOCAL work_mem = 64; DECLARE held SCROLL CURSOR WITH HOLD FOR {query}"
        )
        self.sql.run(f"DECLARE unfinished CURSOR FOR {query}; SAVEPOINT before")
        assert self.sql.run("FETCH 3 held") == self.sql.run("FETCH 3 unfinished") == expected[:3]
        assert self.sql.value("SHOW synchronize_seqscans") == "on"
        self.assert_idle()
        self.sql.run("ROLLBACK TO before; DELETE FROM fleeting")
        assert self.sql.run("FETCH 20 held") == expected[3:23]
        assert self.sql.run("FETCH BACKWARD ALL held") == expected[21::-1]
        self.sql.run("COMMIT")
        assert self.sql.run("FETCH ALL held") == expected
        assert self.sql.run(f"{query} LIMIT 1") == []

    def test_a_limited_scan_starts_again_for_new_arguments(self):
        assert self.sql.run(f"""SELECT n, count(x) FROM generate_series(1, 2) n, LATERAL (
            SELECT x FROM {scan("photos", f"max_matches => n, {QUICK}")} LIMIT 3) first
            GROUP BY n ORDER BY n""") == [("1", "2"), ("2", "3")]

    def test_cancelled_scans_free_everything(self):
        for device in self.devices:
            endless = f"SELECT * FROM {scan('endless')}"
            self.check_cancel(self.connect(device), endless, "progress > 0")

    def test_a_timeout_at_any_point(self):
        for device in self.devices:
            session = self.connect(device)
            count = f"SELECT count(x) FROM {scan('photos')}"
            self.check_timeouts(session, count, "24", range(1, 30, 2))

    def test_running_out_of_memory_at_any_point(self):
        self.sql.run("""CREATE TABLE ring AS SELECT 50 * cosd(n / 4.0) AS x, 50 * sind(n / 4.0) AS y
            FROM generate_series(1, 1440) n""")
        photo = "(SELECT image FROM photos WHERE id = 2)"
        statements = [
            f"SELECT * FROM {call}"
            for call in (
                scan("photos"),
                f"gpu_hough({photo}, {TEMPLATE})",
                f"gpu_hough_lines({photo})",
                f"gpu_hough_circles({photo})",
                "gpu_hough_point_circles('ring')",
            )
        ]
        expected = {statement: self.sql.run(statement) for statement in statements}
        for device in self.devices:
            limits = [f"{2**step + (1 if device == 'gpu' else 4097)}kB" for step in range(3, 16)]
            outcomes = self.outcomes_under_limits(device, limits, expected)
            assert outcomes == {"rows", "53200"}

    def test_privileges_and_row_security(self):
        self.sql.run("CREATE ROLE clerk")
        self.sql.run("CREATE TABLE guarded AS SELECT * FROM photos WHERE id < 5")
        self.sql.run("CREATE TABLE dots AS SELECT n AS x, n AS y FROM generate_series(1, 9) n")
        self.sql.run("CREATE TABLE secret AS TABLE dots")
        self.sql.run("GRANT SELECT ON part, dots TO clerk")
        self.sql.run("GRANT SELECT (id) ON guarded TO clerk")
        clerk = self.connect()
        clerk.run("SET ROLE clerk")
        for call in (
            scan("guarded"),
            "gpu_hough_points('dots', 'secret')",
            "gpu_hough_points('secret', 'dots')",
        ):
            self.assert_fails("42501", "permission denied", clerk.run, f"SELECT * FROM {call}")
        self.sql.run("GRANT SELECT ON guarded TO clerk")
        self.sql.run("ALTER TABLE guarded ENABLE ROW LEVEL SECURITY")
        self.sql.run("CREATE POLICY odd ON guarded USING (id % 2 = 1)")
        assert clerk.run(f"SELECT id FROM {scan('guarded')}") == [("1",), ("3",)]

    def test_a_role_keeps_few_enough_templates_to_spare_the_graphs(self):
        self.assert_idle()
        self.sql.run("CREATE TABLE pair AS SELECT 1 AS source, 2 AS target")
        self.sql.run("SELECT * FROM gpu_sssp('pair', 1)")
        self.sql.run(f"""SELECT count(*) FROM part, generate_series(1, 70) n,
            gpu_hough(image, overlay(image PLACING n::text::bytea FROM 5 FOR 0), {QUICK})""")
        assert self.sql.run(
            "SELECT kind, count(*) FROM irregpu_resident GROUP BY 1 ORDER BY 1"
        ) == [("graph", "1"), ("template", "64")]
