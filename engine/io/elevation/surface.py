"""A digital surface model: a raster of heights."""

import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from ...arrays import Array
from ...errors import InputError
from ...frames import move_points, move_shapes
from ..raster.files import Files
from .types import Samples

UNITS = {
    "us": 1200 / 3937,
    "ftus": 1200 / 3937,
    "f": 0.3048,
    "cm": 0.01,
    "centi": 0.01,
    "mm": 0.001,
    "milli": 0.001,
    "m": 1.0,
}
"""Metres, by how the name of a band's unit begins."""


class SurfaceModel:
    def __init__(self, path: str, files: Files) -> None:
        self.path, self._files = path, files
        with rasterio.Env(GTIFF_REPORT_COMPD_CS=True), files.reading(path) as dataset:
            if dataset.count > 2 or (dataset.dtypes[0] == "uint8" and dataset.scales[0] == 1):
                raise InputError(
                    f"{path} is a picture, not heights. Give a surface model (DSM), or a LAS or LAZ point cloud."
                )
            self.crs = CRS(dataset.crs.to_wkt()) if dataset.crs else None
            self._own_from_cells, self._size = dataset.transform, (dataset.width, dataset.height)
            self._scale, self._offset = dataset.scales[0], dataset.offsets[0]
            unit = (dataset.units[0] or "").lower()
        self.bounds = move_shapes(self._own_from_cells, shapely.box(0, 0, *self._size)).bounds
        self.metres_per_height = next((metres for name, metres in UNITS.items() if unit.startswith(name)), None)

    def read(self, low: Array, high: Array, spacing: float) -> Samples:
        cells = np.reshape(move_shapes(~self._own_from_cells, shapely.box(*low, *high)).bounds, (2, 2))
        first, last = np.clip([np.floor(cells[0]), np.ceil(cells[1])], 0, self._size).astype(int)
        if (last <= first).any():
            return Samples(np.empty((0, 3)), np.empty(0, bool))
        # An odd step, so that each sample is the very cell at its middle.
        step = int(spacing / abs(self._own_from_cells.determinant) ** 0.5) | 1
        counts = np.maximum((last - first) // step, 1)
        sides = np.minimum(counts * step, last - first)
        with self._files.reading(self.path) as dataset:
            heights = dataset.read(1, window=Window(*first, *sides), out_shape=(*counts[::-1],), masked=True)
        heights = np.ma.masked_invalid(heights)
        rows, columns = np.nonzero(~np.ma.getmaskarray(heights))
        own_from_read = self._own_from_cells @ Affine.translation(*first) @ Affine.scale(*sides / counts)
        places = move_points(own_from_read, np.column_stack([columns, rows]) + 0.5)
        points = np.column_stack([places, heights.compressed().astype(float) * self._scale + self._offset])
        return Samples(points, np.zeros(len(points), bool))
