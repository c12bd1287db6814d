"""A digital surface model: a raster of heights."""

import numpy as np
import rasterio
from pyproj import CRS

from ...arrays import Array
from ...errors import InputError
from ...frames import move_points
from ..raster.files import Files
from ..raster.raster import Raster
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
    """If it has no CRS, it is read as if it had `assumed`."""

    def __init__(self, path: str, files: Files, assumed: CRS) -> None:
        self.path = path
        with rasterio.Env(GTIFF_REPORT_COMPD_CS=True), files.reading(path) as dataset:
            if dataset.count > 2 or (dataset.dtypes[:1] == ("uint8",) and dataset.scales[0] == 1):
                raise InputError(
                    f"{path} is a picture, not heights. Give a surface model (DSM), or a LAS or LAZ point cloud."
                )
            self.crs = CRS(dataset.crs.to_wkt()) if dataset.crs else None
            self._raster = Raster(path, files, (None if self.crs else assumed.to_wkt(), None))
            unit = (dataset.units[0] or "").lower()
        self.bounds = self._raster.extent.bounds
        self.metres_per_height = next((metres for name, metres in UNITS.items() if unit.startswith(name)), None)

    def read(self, low: Array, high: Array, spacing: float) -> Samples:
        # An odd step, so that each sample is the very cell at its middle.
        step = int(spacing / abs(self._raster.map_from_pixels.determinant) ** 0.5) | 1
        with np.errstate(invalid="ignore"):
            heights, own_from_cells = self._raster.values((*low, *high), step=step)
        rows, columns = np.nonzero(np.isfinite(heights))
        places = move_points(own_from_cells, np.column_stack([columns, rows]) + 0.5)
        return Samples(np.column_stack([places, heights[rows, columns]]), np.zeros(len(places), bool))
