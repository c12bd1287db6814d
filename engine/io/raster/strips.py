"""A raster in strips, as PNG, JPEG and many a GeoTIFF are, decodes its whole width for any window.

Where a row of blocks is too wide for GDAL's cache, that would happen for every block and building anew.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from affine import Affine
from rasterio.errors import RasterioError
from rasterio.windows import Window

from ...arrays import Array
from ...errors import InputError
from .bands import OPENCV_TYPES, Bands
from .files import Files

TILE_PX, FILES_ASKED = 256, 8
LAYOUT = {"tiled": True, "sparse_ok": True, "bigtiff": "yes", "photometric": "minisblack"}


class Strip(NamedTuple):
    """What decoding one row puts in GDAL's cache. Both are 0 for a raster in tiles."""

    bytes: int = 0
    pixels: int = 0


def widest_strip(files: Files, path: str) -> Strip:
    """Of a raster or, for a VRT, of some of the files behind it."""
    with files.reading(path) as dataset:
        if dataset.driver != "VRT":
            pixels = dataset.width * (dataset.block_shapes[0][1] >= dataset.width)
            return Strip(pixels * dataset.count * np.dtype(dataset.dtypes[0]).itemsize, pixels)
        names = [name for name in dataset.files if not name.startswith(path)]
    strips = [Strip()]
    for name in names[:: len(names) // FILES_ASKED + 1]:
        with suppress(InputError):
            strips.append(widest_strip(files, name))
    return max(strips)


@contextmanager
def _own_fault() -> Iterator[None]:
    """Keeps a full disk from being blamed on the user's raster."""
    try:
        yield
    except RasterioError as error:
        raise OSError("there is no room for a tiled copy of the imagery") from error


class TiledCopy:
    """A raster's chosen bands in a scratch file, to which each row is copied when it is first needed.

    A row is copied `span` pixels at a time, since a VRT may be many of its files wide.
    """

    def __init__(self, dataset: Any, bands: Bands, span: int, path: Path) -> None:
        self._bands, self._span, self._copied = bands, span, set[tuple[int, int]]()
        self._own_bands = Bands((1, 2, 3), masked=bands.masked or bool(bands.alpha) or bands.palette is not None)
        kind = "uint8" if bands.palette is not None else dataset.dtypes[bands.indexes[0] - 1]
        kind = kind if kind in OPENCV_TYPES else "float32"
        grid = {"width": dataset.width, "height": dataset.height, "transform": Affine.scale(2)}
        with _own_fault():
            self._file = rasterio.open(path, "w+", "GTiff", count=3, dtype=kind, **grid, **LAYOUT)
        # With no name it goes when its process does, even a killed one. Windows keeps the name.
        with suppress(OSError):
            path.unlink()

    def _copy(self, dataset: Any, piece: Window) -> None:
        values, valid = self._bands.read(dataset, (piece.height, piece.width), piece)
        with _own_fault():
            self._file.write(values.transpose(2, 0, 1), window=piece)
            if self._own_bands.masked:
                self._file.write_mask(valid, piece)

    def read(self, dataset: Any, shape: tuple[int, int], window: Window) -> tuple[Array, Array]:
        (top, bottom), (left, right) = window.toranges()
        rows = range(int(top) // TILE_PX * TILE_PX, int(bottom), TILE_PX)
        for row, column in product(rows, range(int(left) // self._span * self._span, int(right), self._span)):
            if (row, column) not in self._copied:
                self._copy(dataset, Window(column, row, self._span, TILE_PX).crop(*self._file.shape))
                self._copied.add((row, column))
        with _own_fault():
            return self._own_bands.read(self._file, shape, window)

    def close(self) -> None:
        self._file.close()
