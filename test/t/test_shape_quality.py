"""Real pictures, against their model-labelled poses."""

import csv
import itertools
import json
import math

import pytest

from harness import DATA
from support import ServerTest

SHAPES = DATA / "images/shapes"
TRAY_SIZE = (4096, 3000)
TRAY_PART_SIZE = (848, 446)


def is_at(match, pose):
    x, y, angle = (float(value) for value in match[:3])
    is_near = math.dist((x, y), (float(pose["x"]), float(pose["y"]))) <= float(pose["tol_px"])
    turn = abs(math.remainder(angle - float(pose["angle_deg"]), 360))
    return is_near and turn <= float(pose["tol_deg"])


def is_cut_by_the_border_of_the_tray(match):
    places = zip(map(float, match[:2]), TRAY_PART_SIZE, TRAY_SIZE, strict=True)
    return any(not part / 2 <= place <= whole - part / 2 for place, part, whole in places)


@pytest.mark.skipif(not SHAPES.exists(), reason=f"{SHAPES} is missing; set IRREGPU_DATA")
class TestShapeQuality(ServerTest):
    def check(self, method, passed_over=()):
        with (SHAPES / "poses.csv").open() as file:
            rows = list(csv.DictReader(file))
        for names, group in itertools.groupby(rows, lambda row: (row["scene"], row["template"])):
            if names[0] in passed_over:
                continue
            poses = list(group)
            pictures = ", ".join(f"'\\x{(SHAPES / name).read_bytes().hex()}'" for name in names)
            options = json.dumps({"method": method})
            search = f"SELECT * FROM gpu_hough({pictures}, options => '{options}')"
            with self.subtests.test(names[0]):
                (matches,) = {tuple(self.connect(device).run(search)) for device in self.devices}
                for pose in (pose for pose in poses if "required" in pose["note"]):
                    assert sum(is_at(match, pose) for match in matches) == 1, pose
                for match in matches:
                    is_cut = "tray" in names[0] and is_cut_by_the_border_of_the_tray(match)
                    assert is_cut or any(is_at(match, pose) for pose in poses), match

    def test_the_defaults(self):
        self.check("auto")

    def test_the_classic_transform(self):
        self.check("classic")

    def test_the_fast_transform_on_sparse_scenes(self):
        self.check("fast", passed_over=("clip_on_board_scene.png", "tray_scene.jpg"))

    def test_counts_with_the_defaults(self):
        def picture(name):
            return f"'\\x{(DATA / 'images/counting' / name).read_bytes().hex()}'"

        leds = f"gpu_hough({picture('leds_scene.bmp')}, {picture('leds_template.bmp')})"
        whole = "x BETWEEN 70 AND 1628 - 70 AND y BETWEEN 51 AND 1236 - 51"
        assert self.sql.run(f"SELECT count(*) FROM {leds} WHERE {whole}") == [("36",)]
        for name, box, count in (
            ("touching_coins.jpg", "40, 12, 53, 53", "24"),
            ("smarties.png", "239, 87, 62, 62", "12"),
        ):
            call = f"gpu_hough({picture(name)}, gpu_image_crop({picture(name)}, {box}))"
            assert self.sql.run(f"SELECT count(*) FROM {call}") == [(count,)], name
