"""Generates grids with NumPy, and carries them to and from the server by binary COPY."""

import struct
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import Cluster, Session, literal

from ..loading import execute
from ..workload import Table, module

Array = Any  # NumPy's, in which NaN stands for NULL
Maker = Callable[[int], Array]  # takes the side

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"
FLOAT8_OID = 701
FLOAT8_FIELD = [("length", ">i4"), ("value", ">f8")]
CONTRAST = 1e6


def frame(side: int) -> Array:
    np = module("numpy")
    return np.pad(np.full((side - 2, side - 2), np.nan), 1)


def ones(side: int) -> Array:
    return module("numpy").ones((side, side))


def noise(side: int) -> Array:
    return module("numpy").random.default_rng(1).standard_normal((side, side))


def discs(side: int) -> Array:
    """A mask of 400 discs, with radii up to a fortieth of the side. They cover about a quarter."""
    np = module("numpy")
    chance = np.random.default_rng(2)
    mask = np.zeros((side, side), bool)
    for radius in chance.integers(2, side // 40, 400, endpoint=True):
        y, x = chance.integers(0, side - 2 * radius, 2)
        v, u = np.ogrid[-radius : radius + 1, -radius : radius + 1]
        mask[y : y + len(v), x : x + len(v)] |= u * u + v * v <= radius * radius
    return mask


def frame_and_discs(side: int) -> Array:
    return module("numpy").where(discs(side), 0, frame(side))


def terrain_with_voids(side: int) -> Array:
    """Its heights have a float4's digits, as a raster's do."""
    np = module("numpy")
    x = np.linspace(0, 1, side)
    y = x[:, None]
    hills = sum(np.sin(3**n * 5 * x + n) * np.cos(3**n * 4 * y) * (300 / 2**n) for n in range(4))
    return np.where(discs(side), np.nan, (800 + hills + noise(side)).astype("f4")).astype("f8")


def two_valued(side: int, block: int = 1) -> Array:
    np = module("numpy")
    high = np.random.default_rng(3).random((side // block, side // block)) < 0.5
    return np.where(high, CONTRAST, 1).repeat(block, 0).repeat(block, 1)


def blocks(side: int) -> Array:
    """They are shifted, so that their edges do not lie on those of the coarser grids."""
    return module("numpy").roll(two_valued(side, side // 16), (5, 11), (0, 1))


def between_walls(side: int) -> Array:
    """The conductivity of a winding corridor: 0 in 30 walls that are one cell thick."""
    conductivity = ones(side)
    for wall in range(1, 31):
        span = slice(side // 20, None) if wall % 2 else slice(-side // 20)
        conductivity[wall * side // 31, span] = 0
    return conductivity


def frame_and_walls(side: int) -> Array:
    return module("numpy").where(between_walls(side) == 0, 0, frame(side))


def float8_fields(values: Array) -> Array:
    """For each value its length, which is -1 for NULL, and its bytes."""
    np = module("numpy")
    fields = np.empty(values.size, FLOAT8_FIELD)
    fields["length"] = np.where(np.isnan(values.ravel()), -1, 8)
    fields["value"] = values.ravel()
    return fields


def without_null_bytes(fields: Array) -> Array:
    np = module("numpy")
    null = fields["length"] < 0
    if not null.any():
        return fields
    kept = np.ones((len(fields), 3), bool)
    kept[:, 1] = kept[:, 2] = ~null
    return fields.view("u4")[kept.ravel()]


def copy_in(cluster: Cluster, table: str, *pieces: Any) -> None:
    with tempfile.NamedTemporaryFile(dir=cluster.directory) as file, cluster.connect() as sql:
        file.writelines((COPY_HEADER, *pieces, COPY_TRAILER))
        file.flush()
        Path(file.name).chmod(0o644)  # the server may run as another user
        sql.run(f"COPY {table} FROM {literal(file.name)} (FORMAT binary)")


def stored(make: Maker, side: int, *, packed: bool) -> Table:
    """A table of one array. Unless `packed`, that is uncompressed, which loads sooner."""
    name = f"{make.__name__}_{side}" + "_packed" * packed

    def load(cluster: Cluster) -> None:
        elements = without_null_bytes(float8_fields(make(side)))
        shape = struct.pack(">7i", 2, 1, FLOAT8_OID, side, 1, side, 1)
        execute(
            cluster,
            f"CREATE UNLOGGED TABLE {name} (cells float8[])",
            "" if packed else f"ALTER TABLE {name} ALTER cells SET STORAGE EXTERNAL",
        )
        start = struct.pack(">hi", 1, len(shape) + elements.nbytes)
        copy_in(cluster, name, start, shape, elements.view("u1"))

    return Table(name, load)


def fetch_array(cluster: Cluster, sql: Session, expression: str) -> Array:
    """Of two dimensions, and without NULLs."""
    path = cluster.directory / "fetched"
    sql.run(f"COPY (SELECT {expression}) TO {literal(str(path))} (FORMAT binary)")
    data = path.read_bytes()[len(COPY_HEADER) + 6 : -len(COPY_TRAILER)]
    path.unlink()
    *_, height, _, width, _ = struct.unpack_from(">7i", data)
    fields = module("numpy").frombuffer(data, FLOAT8_FIELD, offset=28)
    return fields["value"].astype("f8").reshape(height, width)
