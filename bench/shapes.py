"""Hough workloads, with OpenCV as the peer."""

import functools
import importlib
import json
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from harness import DATA, ROOT, Cluster, Session, literal

from .loading import copy_from, in_parts
from .measure import Measure, Table, UnavailableError, Workload, median_sample, ms_since

GENERATOR = str(ROOT / "build/bench/generate_scenes")
PICTURES = {
    "clip": "clip3_template.png",
    "clips": "clip3_scene.png",
    "board": "clip_on_board_scene.png",
    "chip": "tray_template.png",
    "tray": "tray_scene.jpg",
    "coins": "../lines_circles/coins.png",
}
BELT_IMAGES = 10_000
BELT_SCENES = 200
HARD_SCENES = 400

# Given the module and a reader of pictures, it returns the search, which returns what it found.
Peer = Callable[[Any, Callable[[str], Any]], Callable[[], Any]]


def picture_bytes(name: str) -> bytes:
    path = DATA / "images/shapes" / PICTURES[name]
    if not path.exists():
        raise UnavailableError(f"{path} is missing; set IRREGPU_DATA")
    return path.read_bytes()


def load_pictures(cluster: Cluster) -> None:
    columns = (f"'\\x{picture_bytes(name).hex()}'::bytea AS {name}" for name in PICTURES)
    with cluster.connect() as sql:
        sql.run(f"CREATE TABLE pictures AS SELECT {', '.join(columns)}")


def generated(name: str, kind: str, scenes: int, rows: int) -> Table:
    def load(cluster: Cluster) -> None:
        with cluster.connect() as sql:
            pose = "x float8, y float8, angle float8, scale float8"
            sql.run(f"CREATE UNLOGGED TABLE {name} (id int, part bytea, image bytea, {pose})")
            sql.run(f"ALTER TABLE {name} ALTER image SET STORAGE EXTERNAL")
            copy = functools.partial(copy_from, cluster, f"{name} FROM STDIN")
            in_parts(scenes, lambda part: copy([GENERATOR, kind, *part]), 10)
            sql.run(f"""INSERT INTO {name} SELECT id + first, NULL, image, x, y, angle, scale
                FROM generate_series({scenes}, {rows - 1}, {scenes}) first, {name}""")

    return Table(name, load, vacuumed=True)


def time_search(sql: Session, statement: str, runs: int) -> dict[str, Any]:
    def take() -> dict[str, Any]:
        began = time.perf_counter()
        rows = sql.run(statement)
        sample = {"total_ms": ms_since(began), "rows": rows}
        return sample | dict(json.loads(sql.value("SELECT to_json(irregpu_last_job())")))

    return median_sample(take, runs)


def time_peer(name: str, peer: Peer, runs: int) -> None:
    try:
        cv2 = importlib.import_module("cv2")
    except ImportError:
        print("Skipping OpenCV: it is not installed")
        return
    numpy = importlib.import_module("numpy")
    search = peer(
        cv2, lambda picture: cv2.imdecode(numpy.frombuffer(picture_bytes(picture), "u1"), 0)
    )

    def take() -> dict[str, Any]:
        began = time.perf_counter()
        found = search()
        return {
            "total_ms": ms_since(began),
            "found": 0 if found is None else found.size // found.shape[-1],
        }

    sample = median_sample(take, runs)
    title = f"OpenCV {cv2.__version__} {name}"
    print(f"{title:<36}{sample['found']:>8}{sample['total_ms']:>24.2f}")


def guil(cv2: Any, read: Callable[[str], Any]) -> Callable[[], Any]:
    detector = cv2.createGeneralizedHoughGuil()
    detector.setTemplate(read("clip"))
    scene = read("clips")
    return lambda: detector.detect(scene)[0]


def hough_lines(cv2: Any, read: Callable[[str], Any]) -> Callable[[], Any]:
    tray = read("tray")
    return lambda: cv2.HoughLines(cv2.Canny(tray, 50, 150), 1, math.pi / 180, 800)


def hough_circles(cv2: Any, read: Callable[[str], Any]) -> Callable[[], Any]:
    coins = read("coins")
    return lambda: cv2.HoughCircles(coins, cv2.HOUGH_GRADIENT_ALT, 1.5, 20, param1=300, param2=0.8)


def print_titles() -> None:
    titles = ("statement", "less decode", "compute", "edges", "votes", "candidates")
    print(f"{'ms':<36}{'rows':>8}" + "".join(f"{title:>12}" for title in titles))


def print_search(name: str, sample: Mapping[str, Any]) -> None:
    details = sample["details"]
    times = (
        sample["total_ms"],
        sample["total_ms"] - details["decode_us"] / 1000,
        sample["compute_ms"],
    )
    row = f"{name:<36}{len(sample['rows']):>8}" + "".join(f"{ms:>12.2f}" for ms in times)
    print(
        row + "".join(f"{details.get(key, 0):>12.3g}" for key in ("edges", "votes", "candidates"))
    )


def searching(calls: Mapping[str, str], peers: Mapping[str, Peer]) -> Measure:
    def measure(cluster: Cluster, runs: int, with_peers: bool) -> bool:
        same = True
        print_titles()
        with cluster.connect() as sql:
            for name, call in calls.items():
                answers = set()
                for device in reversed(sql.usable_devices()):
                    sql.run(f"SET irregpu.device = {device}")
                    sample = time_search(sql, f"SELECT found.* FROM pictures, {call} found", runs)
                    print_search(f"irregpu {device}{name}", sample)
                    answers.add(tuple(sample["rows"]))
                same &= len(answers) == 1
        for name, peer in peers.items() if with_peers else ():
            time_peer(name, peer, runs)
        if not same:
            print("WRONG: the devices' rows differ")
        return same

    return measure


def scanning(cluster: Cluster, runs: int, _with_peers: bool) -> bool:
    scan = """SELECT count(x), count(DISTINCT id), sum(score)
        FROM gpu_hough_scan('belt', (SELECT part FROM belt WHERE id = 0 LIMIT 1))"""
    answers = set()
    with cluster.connect() as sql:
        for device in reversed(sql.usable_devices()):
            sql.run(f"SET irregpu.device = {device}")
            sample = time_search(sql, scan, runs)
            answers.add(sample["rows"][0])
            rate = 1000 * BELT_IMAGES / sample["total_ms"]
            matches = sample["rows"][0][0]
            print(f"{device}: {sample['total_ms']:.0f} ms, {rate:.0f} images/s, {matches} matches")
    return len(answers) == 1


def accuracy(cluster: Cluster, _runs: int, _with_peers: bool) -> bool:
    errors = """
        WITH errors AS (
            SELECT id, point(m.x, m.y) <-> point(hard.x, hard.y) AS pixels,
                   180 - abs(180 - abs(m.angle - hard.angle)) AS degrees
            FROM hard, gpu_hough(image, part, min_scale => 0.5, max_scale => 2) m)
        SELECT count(DISTINCT id) FILTER (WHERE pixels < 1 AND degrees < 1), count(*),
               percentile_cont(0.5) WITHIN GROUP (ORDER BY pixels),
               percentile_cont(0.5) WITHIN GROUP (ORDER BY degrees) FROM errors"""
    with cluster.connect() as sql:
        began = time.perf_counter()
        found, rows, pixels, degrees = (float(value or "nan") for value in sql.run(errors)[0])
    print(f"{found:.0f} found to within 1 px and 1 degree, and {rows - found:.0f} other rows")
    each_ms = ms_since(began) / HARD_SCENES
    print(f"median errors {pixels:.3f} px and {degrees:.3f} degrees; {each_ms:.1f} ms a scene")
    return found >= 0.99 * HARD_SCENES


def methods(scene: str) -> dict[str, str]:
    choices = [{"method": "auto"}, {"method": "classic"}]
    choices += [{"method": "fast", "schedule": name} for name in ("balanced", "occupancy")]
    call = f"gpu_hough({scene}, clip, options => %s)"
    return {f", {scene}, {' '.join(c.values())}": call % literal(json.dumps(c)) for c in choices}


def workloads() -> list[Workload]:
    pictures = Table("pictures", load_pictures, vacuumed=True)
    belt = generated("belt", "belt", BELT_SCENES, BELT_IMAGES)
    hard = generated("hard", "hard", HARD_SCENES, HARD_SCENES)

    def search(name: str, description: str, call: str, **peers: Peer) -> Workload:
        return Workload(name, description, pictures, measure=searching({"": call}, peers))

    return [
        search("shapes_clips", "three clips in 640 x 480", "gpu_hough(clips, clip)", Guil=guil),
        search("shapes_tray", "a part in a tray of 12 MP", "gpu_hough(tray, chip)"),
        search("lines_tray", "the tray's lines", "gpu_hough_lines(tray)", HoughLines=hough_lines),
        search("circles_coins", "24 coins", "gpu_hough_circles(coins)", HoughCircles=hough_circles),
        *(
            Workload(name, description, table, by_default=False, measure=measure)
            for name, description, table, measure in (
                (
                    "shapes_methods",
                    "each method, on a sparse and a cluttered scene",
                    pictures,
                    searching(methods("clips") | methods("board"), {}),
                ),
                ("shapes_scan", f"three parts in each of {BELT_IMAGES:,} pictures", belt, scanning),
                (
                    "shapes_accuracy",
                    f"{HARD_SCENES} scaled and partly hidden parts",
                    hard,
                    accuracy,
                ),
            )
        ),
    ]
