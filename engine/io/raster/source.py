"""One raster file."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any
from uuid import uuid4

import cv2
import numpy as np
from affine import Affine
from rasterio.windows import Window

from ...arrays import BLANK, Array, Image, Size
from ...frames import warp_mask
from .bands import choose_bands, sample_windows
from .collar import collar
from .files import CACHE_BYTES, Files
from .raster import Map, Raster
from .resampling import plan_read, resample
from .stretch import Stretch
from .strips import Strip, TiledCopy, widest_strip

ROWS_IN_USE_M = 700
"""Two rows of blocks are being read at a time."""
CORNER_PX = 4


class Source(Raster):
    """A raster on the map `crs`, which is its own unless it is given.

    Attributes:
        map_from_pixels: for a raster in another CRS, as it is at the raster's middle.
        metres_per_pixel: set by the mosaic.
    """

    metres_per_pixel: float

    def __init__(
        self,
        path: str,
        files: Files,
        bands: Sequence[int] | None,
        supplied: tuple[str | None, float | None],
        beside: Map | None = None,
    ) -> None:
        super().__init__(path, files, supplied, beside)
        self._copy: TiledCopy | None = None
        self._corners: set[float] | None = None
        with files.reading(path) as dataset:
            self.bands = choose_bands(dataset, bands)
            self.is_8_bit = self.bands.palette is not None or dataset.dtypes[self.bands.indexes[0] - 1] == "uint8"
            self._nodata = dataset.nodatavals

    def versions(self) -> Iterator[object]:
        """Values that change when what `read` gives may."""
        palette = None if self.bands.palette is None else self.bands.palette.tobytes()
        yield (
            self.own_crs.to_wkt(),
            self._own_from_pixels[:],
            self._nodata,
            self.bands.indexes,
            self.bands.alpha,
            palette,
        )
        yield from self._files.versions(self.path)

    def sample(self, count: int) -> Array:
        """(n, 3) valid pixels from `count` x `count` places, or from all over if those miss most of the data."""
        with self._files.reading(self.path) as dataset:
            parts = [self.bands.read(dataset, (w.height, w.width), w) for w in sample_windows(dataset, count)]
            if np.mean([valid for _, valid in parts]) < 0.1:
                parts.append(self.bands.read(dataset, np.minimum(dataset.shape, 512).tolist(), None))
        return np.concatenate([values[valid] for values, valid in parts])

    def corner_colours(self) -> set[float]:
        """The greys that fill a corner. Reading the last also shows that a file is cut short."""
        with self._files.reading(self.path) as dataset:
            if self._corners is None:
                width, height = np.minimum(self.size, CORNER_PX).tolist()
                places = product((0, self.size[1] - height), (0, self.size[0] - width))
                parts = [self.bands.read(dataset, (height, width), Window(x, y, width, height)) for y, x in places]
                self._corners = {float(part.min()) for part, valid in parts if valid.all() and not np.ptp(part)}
            return self._corners

    @cached_property
    def _strip(self) -> Strip:
        return widest_strip(self._files, self.path)

    def _values(self, dataset: Any, shape: tuple[int, int], window: Window) -> tuple[Array, Array]:
        too_wide = self._strip.bytes * ROWS_IN_USE_M / self.metres_per_pixel > CACHE_BYTES
        has_overview = shape[1] < window.width and dataset.overviews(self.bands.indexes[0])
        if not too_wide or has_overview or not self._files.scratch:
            return self.bands.read(dataset, shape, window)
        if not self._copy:
            self._copy = TiledCopy(dataset, self.bands, self._strip.pixels, self._files.scratch / f"{uuid4()}.tif")
        return self._copy.read(dataset, shape, window)

    def read(self, map_from_out: Affine, size: Size, stretch: Stretch | None) -> tuple[Image, Array]:
        """The raster on another grid, and where it has data there."""
        pixels_from_out = self.pixels_from(map_from_out, size)
        low, high, step = plan_read(pixels_from_out, size, self.size, self.bands.can_average)
        columns, rows = np.ceil((high - low) / step).astype(int).tolist()
        with self._files.reading(self.path) as dataset:
            values, valid = self._values(dataset, (rows, columns), Window(*low, *high - low))
        if valid.any():
            rim = np.zeros_like(valid)
            rim[:, 0], rim[:, -1] = low[0] == 0, high[0] == self.size[0]
            rim[0] |= low[1] == 0
            rim[-1] |= high[1] == self.size[1]
            valid &= ~collar(values, step * self.metres_per_pixel, self.corner_colours, rim)
        if not valid.any():
            return np.full((size[1], size[0], 3), BLANK, np.uint8), np.zeros(size[::-1], bool)
        if stretch and not self.is_8_bit:
            values, valid = stretch(values), valid & ~stretch.is_collar(values)
        if not valid.all():
            values = cv2.copyTo(values, valid.view(np.uint8), np.full_like(values, BLANK))
        out_from_read = ~pixels_from_out @ Affine.translation(*low) @ Affine.scale(*(high - low) / (columns, rows))
        return resample(values, out_from_read, size), warp_mask(valid, out_from_read, size)

    def close(self) -> None:
        if self._copy:
            self._copy.close()
