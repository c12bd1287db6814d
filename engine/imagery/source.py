"""One raster file."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from ..arrays import Array, Image, Size
from ..errors import InputError
from ..frames import move_shapes, warp, warp_mask
from .bands import choose_bands, sample_windows
from .stretch import Stretch


class Source:
    """A raster, which must be in `crs` if that is given. `opener` keeps its file open while it is in use."""

    def __init__(self, path: str, bands: Sequence[int] | None, crs: CRS | None, opener: Callable[[str], Any]) -> None:
        self.path, self._opener = path, opener
        with self._reading(), warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            dataset = self.dataset
            if not dataset.count:
                raise InputError(
                    f"{path} holds several rasters. Name one of them: {', '.join(dataset.subdatasets[:5])}"
                )
            if dataset.transform.is_identity:
                raise InputError(
                    f"{path} is not georeferenced. Give it a world file, or georeference or warp it in QGIS."
                )
            if not dataset.crs:
                raise InputError(f"{path} has no CRS. Assign one, as with Raster > Projections > Assign Projection.")
            self.bands = choose_bands(dataset, bands)
            self.crs = crs or CRS.from_user_input(dataset.crs).to_2d()
            self.is_8_bit = self.bands.palette is not None or dataset.dtypes[self.bands.indexes[0] - 1] == "uint8"
            if not self.crs.equals(CRS.from_user_input(dataset.crs).to_2d(), ignore_axis_order=True):
                raise InputError(f"{path} is not in {self.crs.name}, as the first raster is. Run them one by one.")
        self.map_from_pixels: Affine = dataset.transform
        self.extent = move_shapes(self.map_from_pixels, shapely.box(0, 0, dataset.width, dataset.height))

    @property
    def dataset(self) -> Any:
        return self._opener(self.path)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except RasterioError as error:
            raise InputError(f"The raster {self.path} cannot be read: {error.__cause__ or error}") from error

    def sample(self, count: int) -> Array:
        """(n, 3) valid pixels from `count` x `count` places, or from all over if those miss most of the data."""
        with self._reading():
            parts = [self.bands.read(self.dataset, (w.height, w.width), w) for w in sample_windows(self.dataset, count)]
            if np.mean([valid for _, valid in parts]) < 0.1:
                parts.append(self.bands.read(self.dataset, np.minimum(self.dataset.shape, 512).tolist(), None))
        return np.concatenate([values[valid] for values, valid in parts])

    def read(self, map_from_out: Affine, size: Size, stretch: Stretch | None) -> tuple[Image, Array]:
        """The raster on another grid, and where it has data there."""
        pixels_from_out = ~self.map_from_pixels @ map_from_out
        bounds = np.reshape(move_shapes(pixels_from_out, shapely.box(0, 0, *size)).bounds, (2, 2))
        # Whole steps, counted from the raster's corner, give a place the same values whichever window holds it.
        step = max(int(abs(pixels_from_out.determinant) ** 0.5 + 0.02) // (1 if self.bands.can_average else 3), 1)
        limit = self.dataset.shape[::-1]
        low, high = (np.array([np.floor(bounds[0] / step) - 1, np.ceil(bounds[1] / step) + 1]) * step).clip(0, limit)
        columns, rows = np.ceil((high - low) / step).astype(int).tolist()
        with self._reading():
            values, valid = self.bands.read(self.dataset, (rows, columns), Window(*low, *high - low))
        out_from_read = ~pixels_from_out @ Affine.translation(*low) @ Affine.scale(*(high - low) / (columns, rows))
        image = values
        if stretch and not self.is_8_bit:
            image, valid = stretch(values), valid & ~stretch.is_collar(values)
        return warp(image, out_from_read, size, cv2.BORDER_REPLICATE), warp_mask(valid, out_from_read, size)
