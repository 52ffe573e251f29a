"""Hough workloads, with OpenCV as the peer."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from harness import Cluster

from ..loading import data_file, execute, generator, in_parts, pipe
from ..template_matching import PyramidMatcher
from ..workload import Bench, Sample, Statement, Table, Workload, as_json, module, time_call

FILES = {
    "clip": "clip3_template.png",
    "clips": "clip3_scene.png",
    "board": "clip_on_board_scene.png",
    "chip": "tray_template.png",
    "tray": "tray_scene.jpg",
    "coins": "../lines_circles/coins.png",
}
SCENE_COLUMNS = "id int, part bytea, image bytea, x float8, y float8, angle float8, scale float8"
BELT_IMAGES = 10_000
BELT_SCENES = 200
HARD_SCENES = 400

# Given OpenCV and a reader of pictures, it returns the search, which returns what it found.
Peer = Callable[[Any, Callable[[str], Any]], Callable[[], Any]]


def picture_bytes(name: str) -> bytes:
    return data_file(f"images/shapes/{FILES[name]}").read_bytes()


def load_pictures(cluster: Cluster) -> None:
    columns = (f"'\\x{picture_bytes(name).hex()}'::bytea AS {name}" for name in FILES)
    execute(cluster, f"CREATE TABLE pictures AS SELECT {', '.join(columns)}")


PICTURES = Table("pictures", load_pictures)


def scenes_table(name: str) -> str:
    return f"""CREATE UNLOGGED TABLE {name} ({SCENE_COLUMNS});
        ALTER TABLE {name} ALTER image SET STORAGE EXTERNAL"""


def generated(kind: str, scenes: int, rows: int) -> Table:
    name = f"{kind}_{rows}"

    def load(cluster: Cluster) -> None:
        execute(cluster, scenes_table(name))
        copy = f"COPY {name} FROM STDIN"
        in_parts(scenes, lambda *part: pipe(cluster, generator("scenes", kind, *part), copy), 10)
        execute(
            cluster,
            f"""INSERT INTO {name} SELECT id + first, NULL, image, x, y, angle, scale
                FROM generate_series({scenes}, {rows - 1}, {scenes}) first, {name}""",
        )

    return Table(name, load)


def one_scene(pixels: int) -> Table:
    name = f"scene_{pixels}"
    statements = f"{scenes_table(name)}; COPY {name} FROM STDIN"
    return Table(name, lambda c: pipe(c, generator("scenes", "sized", pixels), statements))


def finding(table: str, call: str) -> Statement:
    return Statement(f"SELECT found.* FROM {table}, {call} found")


def scan_of(table: Table) -> str:
    return f"gpu_hough_scan('{table.name}', (SELECT part FROM {table.name} WHERE id = 0 LIMIT 1))"


def match_template(scene: str, template: str, halvings: int) -> Peer:
    def prepare(cv2: Any, read: Callable[[str], Any]) -> Callable[[], Any]:
        matcher = PyramidMatcher(cv2, read(template), halvings)
        picture = read(scene)
        return lambda: module("numpy").array(matcher.find(picture))

    return prepare


def hough_lines(cv2: Any, read: Callable[[str], Any]) -> Callable[[], Any]:
    tray = read("tray")
    return lambda: cv2.HoughLines(cv2.Canny(tray, 50, 150), 1, math.pi / 180, 800)


def hough_circles(cv2: Any, read: Callable[[str], Any]) -> Callable[[], Any]:
    coins = read("coins")
    return lambda: cv2.HoughCircles(coins, cv2.HOUGH_GRADIENT_ALT, 1.5, 20, param1=300, param2=0.8)


def time_opencv(bench: Bench, function: str, peer: Peer) -> None:
    cv2, numpy = module("cv2"), module("numpy")
    search = peer(cv2, lambda name: cv2.imdecode(numpy.frombuffer(picture_bytes(name), "u1"), 0))
    sample = bench.repetition.median(lambda: time_call(search))
    found = 0 if sample.answer is None else sample.answer.size // sample.answer.shape[-1]
    bench.record(f"OpenCV {cv2.__version__} {function}", sample, {"rows": found}, is_peer=True)


def record_search(bench: Bench, name: str, sample: Sample) -> None:
    job = sample.job
    figures = {
        "less decoding": round(sample.total_ms - job["decode_us"] / 1000, 2),
        "rows": len(sample.answer),
    }
    counts = {key: job[key] for key in ("edges", "votes", "candidates") if key in job}
    bench.record(name, sample, figures | counts)


def searching(name: str, description: str, calls: Mapping[str, str], **peers: Peer) -> Workload:
    def measure(bench: Bench) -> None:
        for variant, call in calls.items():
            samples = {d: bench.time(d, finding(PICTURES.name, call)) for d in bench.devices}
            for device, sample in samples.items():
                record_search(bench, f"irregpu {device}{variant}", sample)
            bench.check_same([sample.answer for sample in samples.values()])
        for function, peer in peers.items() if bench.with_peers else ():
            with bench.if_available("OpenCV"):
                time_opencv(bench, function, peer)

    single = len(calls) == 1
    return Workload(name, description, [PICTURES], measure, by_default=single, with_ratios=single)


def scanning(name: str, objects: str, belt: Table, call: str) -> Workload:
    def measure(bench: Bench) -> None:
        scan = Statement(f"SELECT count(x), count(DISTINCT id), sum(score) FROM {call}")
        answers = []
        for device in bench.devices:
            sample = bench.time(device, scan)
            figures = {
                "images/s": round(1000 * BELT_IMAGES / sample.total_ms),
                "matches": int(sample.answer[0][0]),
            }
            bench.record(f"irregpu {device}", sample, figures)
            answers.append(sample.answer)
        bench.check_same(answers)

    description = f"{objects} in each of {BELT_IMAGES:,} pictures"
    return Workload(name, description, [belt], measure)


def accuracy(hard: Table) -> Workload:
    errors = f"""
        WITH errors AS (
            SELECT id, point(m.x, m.y) <-> point(hard.x, hard.y) AS pixels,
                   180 - abs(180 - abs(m.angle - hard.angle)) AS degrees
            FROM {hard.name} hard, gpu_hough(image, part, min_scale => 0.5, max_scale => 2) m)
        SELECT count(DISTINCT id) FILTER (WHERE pixels < 1 AND degrees < 1), count(*),
               percentile_cont(0.5) WITHIN GROUP (ORDER BY pixels),
               percentile_cont(0.5) WITHIN GROUP (ORDER BY degrees) FROM errors"""

    def measure(bench: Bench) -> None:
        sample = time_call(lambda: bench.run(errors, bench.devices[0]))
        found, rows, pixels, degrees = (float(value or "nan") for value in sample.answer[0])
        figures = {
            "a scene": round(sample.total_ms / HARD_SCENES, 1),
            "found to 1 px and 1 degree": int(found),
            "other rows": int(rows - found),
            "median px": round(pixels, 3),
            "median degrees": round(degrees, 3),
        }
        bench.record(f"irregpu {bench.devices[0]}", sample, figures)
        bench.check(found >= 0.99 * HARD_SCENES, "over 1% of the parts were missed")

    description = f"{HARD_SCENES} scaled and partly hidden parts"
    return Workload("shapes_accuracy", description, [hard], measure, with_ratios=False)


def methods(scene: str) -> dict[str, str]:
    choices = [{"method": "auto"}, {"method": "classic"}]
    choices += [{"method": "fast", "schedule": name} for name in ("balanced", "occupancy")]
    call = f"gpu_hough({scene}, clip, options => %s)"
    return {f", {scene}, {' '.join(c.values())}": call % as_json(c) for c in choices}


CLIPS = "gpu_hough(clips, clip)"


def workloads() -> list[Workload]:
    belt, discs = (generated(kind, BELT_SCENES, BELT_IMAGES) for kind in ("belt", "discs"))
    clips = searching(
        "shapes_clips",
        "three clips in 640 x 480",
        {"": CLIPS},
        matchTemplate=match_template("clips", "clip", 4),
    )
    return [
        replace(clips, headline="Shapes: three clips at any angle, in 640 x 480"),
        searching(
            "shapes_tray",
            "a part in a tray of 12 MP",
            {"": "gpu_hough(tray, chip)"},
            matchTemplate=match_template("tray", "chip", 5),
        ),
        searching(
            "lines_tray", "the tray's lines", {"": "gpu_hough_lines(tray)"}, HoughLines=hough_lines
        ),
        searching(
            "circles_coins",
            "24 coins",
            {"": "gpu_hough_circles(coins)"},
            HoughCircles=hough_circles,
        ),
        searching(
            "shapes_methods",
            "each method, on a sparse and a cluttered scene",
            methods("clips") | methods("board"),
        ),
        scanning("shapes_scan", "three parts", belt, scan_of(belt)),
        scanning("circles_scan", "12 discs", discs, f"gpu_hough_circle_scan('{discs.name}')"),
        accuracy(generated("hard", HARD_SCENES, HARD_SCENES)),
    ]
