"""One raster file on a map, and its values as numbers. `Source` turns those of imagery into RGB."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS
from pyproj.exceptions import ProjError
from rasterio.windows import Window

from ...arrays import Array, Size
from ...errors import InputError
from ...frames import move_points
from .files import Files
from .georeference import converted_points, georeference, linearized
from .samples import filled_boxes

OUTLINE_PIECES = 16


class Map(NamedTuple):
    crs: CRS
    near_x: float | None = None
    """Where on it the work is. In degrees, that tells 181 from -179."""


class Raster:
    """A raster `on` a map, which is its own unless it is given. `supplied` is the user's CRS and pixel size for it.

    Attributes:
        extent: its outline on the map, without the empty space in a VRT or a large sparse GeoTIFF.
        map_from_pixels: as it is at the raster's middle, if the raster has another CRS or control points.
    """

    def __init__(
        self, path: str, files: Files, supplied: tuple[str | None, float | None] = (None, None), on: Map | None = None
    ) -> None:
        self.path, self._files = path, files
        with files.reading(path) as dataset:
            if not dataset.count:
                raise InputError(
                    f"{path} holds several rasters. Name one of them: {', '.join(dataset.subdatasets[:5])}"
                )
            self.own_crs, self._own_from_pixels, self.control = georeference(dataset, *supplied)
            self.size: Size = dataset.shape[::-1]
            outline = shapely.union_all(shapely.box(*filled_boxes(dataset).T))
        middle = np.divide(self.size, 2)
        self._own_x = (self._own_from_pixels @ middle)[0]
        self.map = on or Map(self.own_crs, self._own_x)
        self.crs = self.map.crs
        if self.crs.equals(self.own_crs, ignore_axis_order=True):
            self.own_crs = self.crs
        self._is_affine = self.own_crs is self.crs and not self.control
        refusal = InputError(f"{path} cannot be brought to {self.crs.name}, the first raster's CRS. Run it alone.")
        try:
            outline = outline if self._is_affine else outline.segmentize(max(self.size) / OUTLINE_PIECES)
            self.extent = shapely.transform(outline, self._to_map)
        except ProjError:
            raise refusal from None
        if not self.extent.is_valid:
            raise refusal
        if self._is_affine:
            turns = self._to_map(middle[None])[0, 0] - self._own_x
            self.map_from_pixels: Affine = Affine.translation(round(turns), 0) @ self._own_from_pixels
        else:
            self.map_from_pixels = linearized(self._to_map, middle)

    def _to_map(self, pixels: Array) -> Array:
        own = self.control.to_map(pixels) if self.control else move_points(self._own_from_pixels, pixels)
        return converted_points(own, self.own_crs, *self.map)

    def _to_pixels(self, points: Array) -> Array:
        own = converted_points(points, self.crs, self.own_crs, self._own_x)
        return self.control.to_pixels(own) if self.control else move_points(~self._own_from_pixels, own)

    def pixels_from(self, map_from_out: Affine, size: Size) -> Affine:
        """`pixels_from_out` about a grid's middle. Across CRSs it is within a centimetre or so over a block."""
        if self._is_affine:
            return ~self.map_from_pixels @ map_from_out
        return linearized(lambda points: self._to_pixels(move_points(map_from_out, points)), np.divide(size, 2))

    def values(self, bounds: Sequence[float], band: int = 1, step: int = 1) -> tuple[Array, Affine]:
        """The raster's own cells in (west, south, east, north) on the map, and `map_from_cells`.

        They are float32 with the band's scale and offset applied, and NaN where it has no data. A `step` takes
        every so many cells.
        """
        west, south, east, north = bounds
        map_from_box = Affine.translation(west, south) @ Affine.scale((east - west) / 100, (north - south) / 100)
        pixels_from_box = self.pixels_from(map_from_box, (100, 100))
        corners = move_points(pixels_from_box, np.array([(0, 0), (100, 0), (0, 100), (100, 100)]))
        low, high = np.array([np.floor(corners.min(0)), np.ceil(corners.max(0))]).clip(0, self.size).astype(int)
        counts = np.minimum(np.maximum((high - low) // step, 1), high - low)
        sides = np.minimum(counts * step, high - low)
        map_from_window = map_from_box @ ~pixels_from_box @ Affine.translation(*low.tolist())
        if not counts.all():
            return np.empty((0, 0), np.float32), map_from_window
        with self._files.reading(self.path) as dataset:
            cells = dataset.read(band, window=Window(*low, *sides), out_shape=tuple(counts[::-1]), masked=True)
            values = cells.astype(np.float32).filled(np.nan) * dataset.scales[band - 1] + dataset.offsets[band - 1]
        return values, map_from_window @ Affine.scale(*(sides / counts).tolist())
