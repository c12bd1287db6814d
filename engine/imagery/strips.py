"""A raster in strips, as PNG, JPEG and many a GeoTIFF are, decodes its whole width for any window.

Where a row of blocks is too wide for GDAL's cache, that would happen for every block and building anew.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.errors import RasterioError
from rasterio.windows import Window

from ..arrays import Array
from .bands import Bands

TILE_PX = 256
LAYOUT = {"tiled": True, "sparse_ok": True, "bigtiff": "yes", "photometric": "minisblack"}


def bytes_per_row(dataset: Any) -> int:
    """What decoding one row puts in the cache, or 0 for a raster in tiles."""
    in_strips = dataset.block_shapes[0][1] >= dataset.width
    return int(in_strips * dataset.width * dataset.count * np.dtype(dataset.dtypes[0]).itemsize)


@contextmanager
def _own_fault() -> Iterator[None]:
    """Keeps a full disk from being blamed on the user's raster."""
    try:
        yield
    except RasterioError as error:
        raise OSError("there is no room for a tiled copy of the imagery") from error


class TiledCopy:
    """A raster's chosen bands in a scratch file, to which each row is copied when it is first needed."""

    def __init__(self, dataset: Any, bands: Bands, path: Path) -> None:
        self._bands, self._copied = bands, set[int]()
        self._own_bands = Bands((1, 2, 3), masked=bands.masked or bool(bands.alpha) or bands.palette is not None)
        kind = "uint8" if bands.palette is not None else dataset.dtypes[bands.indexes[0] - 1]
        grid = {"width": dataset.width, "height": dataset.height, "transform": Affine.scale(2)}
        with _own_fault():
            self._file = rasterio.open(path, "w+", "GTiff", count=3, dtype=kind, **grid, **LAYOUT)
        # With no name it goes when its process does, even a killed one. Windows keeps the name.
        with suppress(OSError):
            path.unlink()

    def read(self, dataset: Any, shape: tuple[int, int], window: Window) -> tuple[Array, Array]:
        (top, bottom), _ = window.toranges()
        for row in range(int(top) // TILE_PX * TILE_PX, int(bottom), TILE_PX):
            if row not in self._copied:
                rows = Window(0, row, self._file.width, min(TILE_PX, self._file.height - row))
                values, valid = self._bands.read(dataset, (rows.height, rows.width), rows)
                with _own_fault():
                    self._file.write(values.transpose(2, 0, 1), window=rows)
                    if self._own_bands.masked:
                        self._file.write_mask(valid, rows)
                self._copied.add(row)
        with _own_fault():
            return self._own_bands.read(self._file, shape, window)

    def close(self) -> None:
        self._file.close()
