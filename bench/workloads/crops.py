"""Templates that are cut at random from scikit-image's sample pictures, and sought in them."""

import math
import random
from collections import Counter
from functools import partial
from pathlib import Path

from harness import Session, SqlError

from ..workload import Bench, Workload, module, time_call

PICTURES = """astronaut.png brick.png camera.png cell.png chelsea.png chessboard_GRAY.png
    clock_motion.png coffee.png coins.png color.png grass.png gravel.png horse.png
    hubble_deep_field.jpg ihc.png logo.png microaneurysms.png moon.png motorcycle_left.png page.png
    phantom.png retina.jpg rocket.jpg text.png"""
CROPS = 10  # of each picture
SIDES = (32, 128)
MOST_PIXELS_OFF = 2


def boxes_in(file: Path) -> list[tuple[int, int, int, int]]:
    with module("PIL.Image").open(file) as picture:
        size = picture.size
    dice = random.Random(file.name)
    boxes = []
    for _ in range(CROPS):
        width, height = (dice.randint(SIDES[0], min(SIDES[1], side // 2)) for side in size)
        x, y = dice.randint(0, size[0] - width), dice.randint(0, size[1] - height)
        boxes.append((x, y, width, height))
    return boxes


def outcomes_in(sql: Session, file: Path) -> Counter[str]:
    sql.run(f"CREATE TEMP TABLE sample AS SELECT '\\x{file.read_bytes().hex()}'::bytea AS image")
    outcomes: Counter[str] = Counter()
    for x, y, width, height in boxes_in(file):
        template = f"gpu_image_crop(image, {x}, {y}, {width}, {height})"
        try:
            rows = sql.run(f"SELECT x, y FROM sample, gpu_hough(image, {template})")
        except SqlError as error:
            if error.sqlstate != "22023":
                raise
            outcomes["blank"] += 1
            continue
        own = (x + width // 2, y + height // 2)
        places = ([float(value or "nan") for value in row] for row in rows)
        is_found = any(math.dist(own, place) < MOST_PIXELS_OFF for place in places)
        outcomes["missed" if not is_found else "alone" if len(rows) == 1 else "among others"] += 1
    sql.run("DROP TABLE sample")
    return outcomes


def outcomes_of(sql: Session, files: list[Path]) -> Counter[str]:
    return sum((outcomes_in(sql, file) for file in files), Counter[str]())


def measure(bench: Bench) -> None:
    folder = Path(module("skimage.data").__file__).parent
    files = [folder / name for name in PICTURES.split()]
    held_out = files[2::3]
    groups = {"development": [file for file in files if file not in held_out], "held out": held_out}
    with bench.connect(bench.devices[0]) as sql:
        for name, group in groups.items():
            sample = time_call(partial(outcomes_of, sql, group))
            bench.record(f"irregpu {bench.devices[0]}, {name}", sample, sample.answer)


def workloads() -> list[Workload]:
    description = "random crops of photographs, each sought in its own"
    return [Workload("shapes_crops", description, [], measure, with_ratios=False)]
