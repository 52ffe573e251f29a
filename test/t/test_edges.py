"""Edges that a grey of 8 bits lacks: between colours of one brightness, and of dim objects."""

import math
import random
import struct
import zlib

import pytest

from support import ServerTest

# Each pair has one grey.
COLOURS = [((220, 30, 30), (20, 133, 30)), ((90, 100, 250), (130, 126, 10))]


def pnm(width, height, samples, white=255):
    """A picture as a literal. `samples` gives a tuple for each pixel."""
    pixels = [samples(x, y) for y in range(height) for x in range(width)]
    body = b"".join(round(v).to_bytes(1 + (white > 255)) for pixel in pixels for v in pixel)
    head = f"P{5 if len(pixels[0]) == 1 else 6} {width} {height} {white}\n"
    return f"'\\x{(head.encode() + body).hex()}'::bytea"


def in_part(x, y):
    """An L about the origin."""
    return -14 <= y < 14 and -11 <= x < (-3 if y < 6 else 11)


class TestEdges(ServerTest):
    def find(self, columns, call):
        results = []
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            results.append(self.sql.run(f"SELECT {columns} FROM {call}"))
        assert results == results[:1] * len(results)
        return sorted(tuple(round(float(cell)) for cell in row) for row in results[0])

    @pytest.mark.parametrize(("inside", "outside"), COLOURS)
    def test_colours_of_one_brightness(self, inside, outside):
        chance = random.Random(1)

        def picture(width, height, is_inside):
            return pnm(
                width,
                height,
                lambda x, y: [
                    tone + chance.uniform(-5, 5)
                    for tone in (inside if is_inside(x, y) else outside)
                ],
            )

        disc = picture(120, 80, lambda x, y: math.dist((x, y), (70, 40)) < 25)
        for options in ("{}", '{"region": [30, 5, 80, 70]}'):
            call = f"gpu_hough_circles({disc}, options => '{options}')"
            assert self.find("x, y, radius", call) == [(70, 40, 25)]
        half = picture(80, 120, lambda x, y: x + y / 10 < 40.5)
        assert self.find("theta", f"gpu_hough_lines({half})") == [(6,)]
        part = picture(40, 40, lambda x, y: in_part(x - 20, y - 20))
        scene = picture(120, 80, lambda x, y: in_part(y - 30, 70 - x))
        assert self.find("x, y, angle", f"gpu_hough({scene}, {part})") == [(70, 30, 90)]

    @pytest.mark.parametrize("channels", [1, 3])
    def test_a_dim_part_beside_a_bright_one(self, channels):
        chance = random.Random(2)

        def tone(x, y):
            parts = 50000 * in_part(x - 30, y - 40) + 150 * in_part(x - 90, y - 40)
            return [400 + parts + chance.gauss(0, 10) for _ in range(channels)]

        part = pnm(40, 40, lambda x, y: [200 * in_part(x - 20, y - 20)])
        call = f"gpu_hough({pnm(130, 80, tone, 65535)}, {part})"
        assert self.find("x, y", call) == [(30, 40), (90, 40)]

    @pytest.mark.parametrize(("white", "bright", "dim"), [(65535, 50000, 150), (255, 240, 8)])
    def test_dim_beads_and_lines_beside_bright_ones(self, white, bright, dim):
        chance = random.Random(3)

        def picture(has):
            return pnm(
                140,
                90,
                lambda x, y: [
                    dim + bright * has(x - 40, y) + dim * has(x - 75, y) + chance.gauss(0, dim / 15)
                ],
                white,
            )

        beads = picture(lambda x, y: math.dist((x, y), (0, 45)) < 15)
        assert self.find("x, y, radius", f"gpu_hough_circles({beads})") == [
            (40, 45, 15),
            (75, 45, 15),
        ]
        strokes = picture(lambda x, _: abs(x) < 2)
        assert self.find("rho, theta", f"gpu_hough_lines({strokes})") == [(40, 0), (75, 0)]

    def test_a_dim_bead_in_a_picture_that_is_turned(self):
        def chunk(name, data):
            return (
                struct.pack(">I", len(data))
                + name
                + data
                + struct.pack(">I", zlib.crc32(name + data))
            )

        def tone(x, y):
            return (
                400
                + 50000 * (math.dist((x, y), (25, 25)) < 15)
                + 100 * (math.dist((x, y), (80, 40)) < 12)
            )

        rows = b"".join(
            b"\0" + b"".join(tone(x, y).to_bytes(2) for x in range(110)) for y in range(70)
        )
        quarter_turn = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
        png = b"\x89PNG\r\n\x1a\n" + chunk(
            b"IHDR", struct.pack(">IIBBBBB", 110, 70, 16, 0, 0, 0, 0)
        )
        png += (
            chunk(b"eXIf", quarter_turn) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
        )
        found = self.find("x, y, radius", f"gpu_hough_circles('\\x{png.hex()}')")
        assert found == [(29, 80, 12), (44, 25, 15)]
