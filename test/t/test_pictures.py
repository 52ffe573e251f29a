"""The pixels of drawings and crops, and other people's pictures if they are there."""

import itertools
import json
import math
import random
import struct
import zlib

import pytest

from harness import DATA, SqlError
from support import ServerTest

IMAGES = DATA / "images"
CASES = DATA.parent / "cases" / "shapes"
GREY = 120

needs_images = pytest.mark.skipif(
    not IMAGES.is_dir(), reason="IRREGPU_DATA names no folder with images/"
)


def pgm(width, height, tone):
    tones = bytes(tone(x, y) for y in range(height) for x in range(width))
    return f"P5 {width} {height} 255\n".encode() + tones


def size_of(png):
    return struct.unpack(">II", png[16:24])


def png_of(rows, width, depth, colour_type, orientation=1):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4, "big")
        )

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBxxx", width, len(rows), depth, colour_type))
        + chunk(b"eXIf", b"MM\0*" + struct.pack(">IHHHIHxx", 8, 1, 0x112, 3, 1, orientation))
        + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
        + chunk(b"IEND", b"")
    )


def rows_of(png, step=1):
    """Knows only what the engine writes: each row as a change from the one above."""
    height = size_of(png)[1]
    packed, at = b"", 8
    while at < len(png):
        length, kind = struct.unpack(">I4s", png[at : at + 8])
        packed += png[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    data = zlib.decompress(packed)
    stride = len(data) // height
    row = bytes(stride - 1)[::step]
    for y in range(height):
        assert data[y * stride] == (2 if height > 1 else 0)
        changes = data[y * stride + 1 : (y + 1) * stride : step]
        row = bytes((above + change) & 255 for above, change in zip(row, changes, strict=True))
        yield row


def to_segment(x, y, start, end):
    step, offset = complex(*end) - complex(*start), complex(x, y) - complex(*start)
    return abs(offset - step * min(max((offset / step).real, 0), 1))


def tiff_of(pages, width, height):
    """Each page's greys of 8 bits, in one strip, and then its directory."""
    file = b"II*\0"
    for greys in pages:
        start = len(file) + 4
        tags = {256: width, 257: height, 258: 8, 262: 1, 273: start, 279: len(greys)}
        file += struct.pack("<I", start + len(greys)) + greys + struct.pack("<H", len(tags))
        file += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return file + bytes(4)


class TestPictures(ServerTest):
    def draw(self, image, matches=(), template=None):
        pattern = f"'\\x{template.hex()}'" if template else "NULL"
        call = f"gpu_hough_draw('\\x{image.hex()}', '{json.dumps(matches)}', {pattern})"
        return bytes.fromhex(self.sql.run(f"SELECT encode({call}, 'hex')")[0][0])

    def assert_follows(self, match, distance, template=None, slack=0.0):
        """Ink lies on the curve, and all else is as it was. Without a distance, any is right."""
        png = self.draw(pgm(160, 120, lambda _x, _y: GREY), [match], template)
        assert size_of(png) == (160, 120)
        reds = set()
        for y, row in enumerate(rows_of(png)):
            for x in range(160):
                red, green, blue = row[3 * x : 3 * x + 3]
                away = distance(x, y)
                if away is not None and away < 0.5:
                    assert red - green > (100 if slack else 140), (x, y)
                if away is not None and away > 2 + slack:
                    assert (red, green, blue) == (GREY,) * 3, (x, y)
                reds.add(red)
        assert len(reds) > 3, "the stroke is not smooth"

    def test_lines(self):
        for start, end in (
            ((10.2, 20), (140, 99.5)),
            ((80.3, 110), (80.3, 7)),
            ((150, 30.4), (5, 31)),
            ((-3e9, -1e9), (6e9, 2e9)),
            ((70, 60), (1e30, -2e30)),
        ):
            match = dict(zip(("x1", "y1", "x2", "y2"), start + end, strict=True))
            self.assert_follows(match, lambda x, y, a=start, b=end: to_segment(x, y, a, b))

    def test_a_line_without_ends(self):
        normal = complex(math.cos(math.radians(110)), math.sin(math.radians(110)))
        self.assert_follows(
            {"rho": 25, "theta": 110}, lambda x, y: abs((complex(x, y) / normal).real - 25)
        )

    def test_circles(self):
        for centre, radius in ((70.5 + 61.2j, 40), (150 + 3j, 77.7), (80 + 1e7j, 1e7 - 50.3)):

            def distance(x, y, centre=centre, radius=radius):
                away = abs(complex(x, y) - centre)
                return abs(away - radius) if away > 7 else None

            self.assert_follows({"x": centre.real, "y": centre.imag, "radius": radius}, distance)

    def test_a_shape_without_a_template(self):
        strokes = (((76, 60), (84, 60)), ((80, 56), (80, 72)), ((78, 68.8), (80, 72)),
                   ((82, 68.8), (80, 72)))  # fmt: skip
        self.assert_follows(
            {"x": 80, "y": 60, "angle": 90, "scale": 1},
            lambda x, y: min(to_segment(x, y, *stroke) for stroke in strokes),
        )

    def test_an_outline_takes_the_pose(self):
        template = pgm(
            61, 50, lambda x, y: int(255 * min(max(math.hypot(x - 46, y - 12) - 8.5, 0), 1))
        )
        centre = 70 + 50j + 1.5 * complex(0.5, math.sqrt(0.75)) * complex(46 - 30, 12 - 25)

        def distance(x, y):
            place = complex(x, y)
            return abs(abs(place - centre) - 1.5 * 9) if abs(place - 70 - 50j) > 15 else None

        match = {"x": 70, "y": 50, "angle": 60, "scale": 1.5}
        self.assert_follows(match, distance, template, slack=0.3)

    def test_a_large_template_is_drawn_small(self):
        template = pgm(401, 400, lambda x, y: 0 if math.hypot(x - 290, y - 110) < 70 else 255)

        def distance(x, y):
            return abs(math.hypot(x - 92.5, y - 72.5) - 17.5) if x > 80 or y > 65 else None

        match = {"x": 70, "y": 50, "angle": 90, "scale": 0.25}
        self.assert_follows(match, distance, template, slack=0.3)

    def crop(self, image, box):
        call = f"gpu_image_crop('\\x{image.hex()}', {box})"
        return bytes.fromhex(self.sql.value(f"SELECT encode({call}, 'hex')"))

    def test_a_crop_keeps_its_samples_and_is_upright(self):
        chance = random.Random(1)
        for colour_type, colours, alphas in ((0, 1, 0), (2, 3, 0), (4, 1, 1), (6, 3, 1)):
            for size in (1, 2):
                pixels = [
                    [
                        chance.randbytes(colours * size) + chance.randbytes(alphas) * size
                        for _ in range(9)
                    ]
                    for _ in range(7)
                ]
                clockwise = list(zip(*reversed(pixels), strict=True))
                for orientation, upright in ((1, pixels), (6, clockwise)):
                    rows = [b"".join(row) for row in pixels]
                    png = self.crop(
                        png_of(rows, 9, 8 * size, colour_type, orientation), "2, 1, 5, 6"
                    )
                    assert (size_of(png), png[24], png[25]) == ((5, 6), 8 * size, colour_type)
                    assert list(rows_of(png)) == [b"".join(row[2:7]) for row in upright[1:7]]

    def test_a_crop_of_any_depth_has_sixteen_bits(self):
        png = self.crop(b"P2 3 1 1000 0 200 1000", "0, 0, 3, 1")
        assert list(rows_of(png)) == [struct.pack(">3H", 0, 65535 // 5, 65535)]

    def test_a_crop_is_refused_clearly(self):
        image = pgm(9, 7, lambda x, y: x + y)
        for box in (
            "-1, 0, 2, 2",
            "0, -1, 2, 2",
            "8, 0, 2, 2",
            "0, 1, 9, 7",
            "1, 1, 2147483647, 1",
        ):
            self.assert_fails("22023", "which is 9 x 7", self.crop, image, box)
        self.assert_fails("22023", "width cannot be 0", self.crop, image, "0, 0, 0, 1")
        self.assert_fails("22P03", "the image is a truncated", self.crop, image[:-1], "0, 0, 1, 1")
        assert self.sql.run("SELECT gpu_image_crop(NULL, 0, 0, 1, 1)") == [(None,)]

    def test_a_page_of_a_stack(self):
        def disc(page):
            places = itertools.product(range(40), range(48))
            return bytes(
                0 if math.hypot(x - 14 - page % 20, y - 20) < 9 else 200 for y, x in places
            )

        def call(function, page):
            return f"{function}, options => '{json.dumps({'page': page})}')"

        stack = tiff_of([disc(page) for page in range(1, 101)], 48, 40)
        image = f"'\\x{stack.hex()}'::bytea"
        template = call(f"gpu_image_crop({image}, 4, 8, 25, 25", 2)
        self.sql.run(f"CREATE TEMP TABLE stacks AS SELECT 1 AS id, {image} AS image")
        for page in (1, 7, 100):
            for function in (
                f"gpu_hough({image}, {template}",
                f"gpu_hough_circles({image}",
                f"gpu_hough_scan('stacks', {template}",
                "gpu_hough_circle_scan('stacks'",
            ):
                rows = self.sql.run(f"SELECT round(x), round(y) FROM {call(function, page)}")
                assert rows == [(str(14 + page % 20), "20")]
        lines = f"SELECT count(*) FROM gpu_hough_lines({image}"
        self.sql.run(call(lines, 100))
        self.assert_fails("0A000", "several pages", self.sql.run, lines + ")")
        self.assert_fails("22023", "no page 101: its last is 100", self.sql.run, call(lines, 101))
        self.assert_fails("22023", "page", self.sql.run, call(lines, 0))
        plain = "SELECT gpu_image_crop('P1 1 1 0', 0, 0, 1, 1"
        self.sql.run(call(plain, 1))
        self.assert_fails("22023", "no page 2: its last is 1", self.sql.run, call(plain, 2))

    def test_a_long_drawing_is_canceled(self):
        self.sql.run("SET statement_timeout = 500")
        self.assert_fails(
            "57014",
            "timeout",
            self.sql.run,
            """SELECT gpu_hough_draw(('P4 4000 4000 ' || repeat('x', 2000000))::bytea,
                                     jsonb_agg('{"rho": 2800, "theta": 45}'::jsonb))
               FROM generate_series(1, 100000)""",
        )
        self.sql.run("RESET statement_timeout")
        self.wait_until(lambda: not self.sql.run("SELECT 1 FROM irregpu_jobs"), "the job stops")

    @pytest.mark.skipif(not CASES.is_dir(), reason="there is no folder of cases beside the data")
    def test_discs_as_instruments_save_them(self):
        for name in ("disc.bmp", "disc.tif", "disc_without_end_marker.jpg"):
            circles = f"gpu_hough_circles('\\x{(CASES / name).read_bytes().hex()}')"
            assert self.sql.run(f"SELECT round(x), round(y), round(radius) FROM {circles}") == [
                ("40", "40", "25")
            ], name

    def test_a_mask_leaves_out_a_templates_transparent_pixels(self):
        def plate(x, y):
            is_hole = math.dist((x, y), (15, 15)) < 4
            return 200 if 8 <= x < 72 and 8 <= y < 48 and not is_hole else 60

        def pixel(x, y):
            is_label = 24 <= x < 66 and 14 <= y < 42
            return (x // 4 % 2 * 255, 0) if is_label or x < 3 else (plate(x, y), 255)

        def search(template, alpha):
            pictures = f"'\\x{scene.hex()}', '\\x{template.hex()}'"
            call = f"gpu_hough({pictures}, 0.9, options => '{json.dumps({'alpha': alpha})}')"
            return f"SELECT round(x), round(y), round(angle)::int % 360 FROM {call}"

        scene = pgm(140, 100, lambda x, y: plate(x - 30, y - 20))
        rows = [bytes(sample for x in range(80) for sample in pixel(x, y)) for y in range(56)]
        mirrored = png_of(rows[::-1], 80, 8, 4, orientation=4)
        for template in (png_of(rows, 80, 8, 4), mirrored):
            for alpha, found in (("shape", []), ("mask", [("70", "48", "0")]), ("shape", [])):
                assert self.sql.run(search(template, alpha)) == found
        assert self.sql.run(search(pgm(80, 56, plate), "mask")) == [("70", "48", "0")]
        with pytest.raises(SqlError, match="is blank"):
            self.sql.run(search(png_of([bytes(160)] * 56, 80, 8, 4), "mask"))

    def test_a_mask_that_shows_the_edges_of_a_parts_neighbours(self):
        def pack(x, y):
            is_inside = 20 <= x < 20 + 4 * 50 and 20 <= y < 20 + 3 * 30
            return 210 if is_inside and (x - 20) % 50 < 48 and (y - 20) % 30 < 28 else 120

        def pixel(x, y):
            return pack(x + 63, y + 43), 255 * (4 <= x < 58 and 4 <= y < 38)

        rows = [bytes(sample for x in range(62) for sample in pixel(x, y)) for y in range(42)]
        pictures = f"'\\x{pgm(240, 130, pack).hex()}', '\\x{png_of(rows, 62, 8, 4).hex()}'"
        call = f"""gpu_hough({pictures}, options => '{{"alpha": "mask"}}')"""
        assert self.sql.run(f"SELECT count(*) FROM {call}") == [("12",)]

    @pytest.mark.skipif(not CASES.is_dir(), reason="there is no folder of cases beside the data")
    def test_a_masked_template_in_a_turned_scene(self):
        files = (CASES / f"masked_{name}.png" for name in ("scene", "template"))
        pictures = ", ".join(f"'\\x{file.read_bytes().hex()}'" for file in files)
        call = f"""gpu_hough({pictures}, options => '{{"alpha": "mask"}}')"""
        assert self.sql.run(
            f"SELECT round(x), round(y), round(angle), score > 0.95 FROM {call}"
        ) == [("130", "100", "25", "t")]

    @needs_images
    def test_all_of_pngsuite_decodes(self):
        files = {path.stem: path.read_bytes() for path in (IMAGES / "pngsuite").glob("*.png")}
        assert len(files) == 161
        drawn = {name: self.draw(file) for name, file in files.items()}
        for name, file in files.items():
            assert size_of(drawn[name]) == size_of(file), name
            if name.startswith("basi"):
                assert drawn[name] == drawn[name.replace("basi", "basn")], name

    @needs_images
    def test_a_photograph_is_turned_upright(self):
        one, other = (self.draw((IMAGES / f"exif/Landscape_{n}.jpg").read_bytes()) for n in (1, 6))
        assert (size_of(one), size_of(other)) == ((1800, 1200), (1800, 1200))
        gaps = [
            abs(a - b)
            for upper, lower in zip(rows_of(one, 50), rows_of(other, 50), strict=True)
            for a, b in zip(upper, lower, strict=True)
        ]
        assert sum(gaps) / len(gaps) < 4
