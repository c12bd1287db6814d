"""One raster of imagery, as 8-bit RGB."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from uuid import uuid4

import cv2
import numpy as np
from affine import Affine
from rasterio.windows import Window

from ...arrays import Array, Image, Size
from .bands import choose_bands, is_black_or_white
from .collar import BLACK, NEIGHBOURS, Colour, collar, large_for
from .files import CACHE_BYTES, Files
from .raster import Map, Raster
from .resampling import blank, plan_read, resample
from .samples import sample_windows
from .stretch import Stretch
from .strips import Strip, TiledCopy, widest_strip

ROWS_IN_USE_M = 700
"""Two rows of blocks are being read at a time."""
CORNER_PX, FILL_GREYS = 4, 8


class Source(Raster):
    """A raster of imagery. The mosaic sets `metres_per_pixel` and the attributes below.

    Attributes:
        stretch: the one that suits its values, unless they have 8 bits.
        chosen_stretch: the user's, which then gives the colours.
    """

    metres_per_pixel: float
    stretch: Stretch | None = None
    chosen_stretch: Stretch | None = None

    def __init__(
        self,
        path: str,
        files: Files,
        bands: Sequence[int] | None,
        supplied: tuple[str | None, float | None],
        on: Map | None = None,
    ) -> None:
        super().__init__(path, files, supplied, on)
        self._copy: TiledCopy | None = None
        with files.reading(path) as dataset:
            self.bands = choose_bands(dataset, bands)
            first = self.bands.indexes[0] - 1
            self._nodata, self._kind = dataset.nodatavals[first], dataset.dtypes[first]
        self.is_8_bit = self.bands.palette is not None or self._kind == "uint8"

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
            self.chosen_stretch,
        )
        yield from self._files.versions(self.path)

    def sample(self, count: int) -> Array:
        """(n, 3) pixels that are data and not black, from `count` x `count` places; or from all over if those miss."""

        def data(window: Window | None, shape: tuple[int, int]) -> Array:
            values, valid = self.bands.read(dataset, shape, window)
            return values[valid & values.any(2) & (values != self._nodata).any(2)]

        with self._files.reading(self.path) as dataset:
            windows = sample_windows(dataset, count)
            parts = [data(window, (window.height, window.width)) for window in windows]
            if sum(map(len, parts)) < 0.1 * sum(window.width * window.height for window in windows):
                parts.append(data(None, np.minimum(dataset.shape, 512).tolist()))
        return np.concatenate(parts)

    def _is_fill(self, corner: Array) -> bool:
        """Whether it has one colour, of which each band is about as dark or as bright as can be."""
        shown = (self.stretch(corner) if self.stretch else corner)[0, 0]
        return not np.ptp(corner, axis=(0, 1)).any() and bool((np.minimum(shown, 255 - shown) <= FILL_GREYS).all())

    @cached_property
    def fills(self) -> set[Colour]:
        """The colours that a collar may have, by the nodata value, the corners and the middles of the sides.

        Reading the last corner also shows that a file is cut short.
        """
        width, height = np.minimum(self.size, CORNER_PX).tolist()
        right, bottom = self.size[0] - width, self.size[1] - height
        places = list(product((0, bottom // 2, bottom), (0, right // 2, right)))
        del places[4]
        with self._files.reading(self.path) as dataset:
            parts = [self.bands.read(dataset, (height, width), Window(x, y, width, height)) for y, x in places]
        fills = {tuple(part[0, 0].tolist()) for part, valid in parts if valid.all() and self._is_fill(part)}
        is_tagged = self.bands.palette is None and is_black_or_white(self._nodata, self._kind)
        return fills | {(self._nodata,) * 3} if is_tagged else fills

    @cached_property
    def _strip(self) -> Strip:
        return widest_strip(self._files, self.path)

    def _values(self, low: Array, high: Array, step: int) -> tuple[Array, Array]:
        """A box of the raster's pixels, of which `step` in a row make one."""
        (columns, rows), window = np.ceil((high - low) / step).astype(int).tolist(), Window(*low, *high - low)
        with self._files.reading(self.path) as dataset:
            too_wide = self._strip.bytes * ROWS_IN_USE_M / self.metres_per_pixel > CACHE_BYTES
            if not too_wide or not self._files.scratch or (step > 1 and dataset.overviews(self.bands.indexes[0])):
                return self.bands.read(dataset, (rows, columns), window)
            if not self._copy:
                self._copy = TiledCopy(dataset, self.bands, self._strip.pixels, self._files.scratch / f"{uuid4()}.tif")
            return self._copy.read(dataset, (rows, columns), window)

    def _collar(self, values: Array, colour: Colour, low: Array, high: Array, step: int) -> Array | None:
        """Where these values are a collar of one colour. Where they show too little to tell, more is read."""
        metres = step * self.metres_per_pixel
        found, is_cut = collar(values, colour, metres, np.append(low == 0, high == self.size), colour in self.fills)
        if is_cut:
            reach = step * round(max(large_for(colour)) / metres + 1)
            start, end = (low - reach).clip(0), np.minimum(high + reach, self.size)
            wider, _ = self._values(start, end, step)
            found, _ = collar(wider, colour, metres, np.append(start == 0, end == self.size))
            left, top = ((low - start) // step).astype(int).tolist()
            found = None if found is None else found[top:, left:][: len(values), : values.shape[1]]
        # Averaging has mixed the collar into the pixels beside it.
        return found if found is None or step == 1 else cv2.dilate(found, NEIGHBOURS)

    def _gaps(self, values: Array, low: Array, high: Array, step: int) -> list[Array]:
        """Those that the file does not mark."""
        if self.bands.has_mask:
            return []
        gaps = [self._collar(values, colour, low, high, step) for colour in self.fills | {BLACK}]
        return [gap for gap in [*gaps, self.stretch.is_void(values) if self.stretch else None] if gap is not None]

    def read(self, map_from_out: Affine, size: Size) -> tuple[Image, Array]:
        """The raster on another grid, and where it has data there."""
        pixels_from_out = self.pixels_from(map_from_out, size)
        low, high, step = plan_read(pixels_from_out, size, self.size, self.bands.can_average)
        if not (low < high).all():
            return blank(size)
        values, valid = self._values(low, high, step)
        for gap in self._gaps(values, low, high, step):
            valid &= gap == 0
        if not valid.any():
            return blank(size)
        (left, top), (across, down) = low.tolist(), ((high - low) / valid.shape[::-1]).tolist()
        out_from_read = ~pixels_from_out @ Affine(across, 0, left, 0, down, top)
        stretch = self.chosen_stretch or self.stretch
        return resample(stretch(values) if stretch else values, valid, out_from_read, size)

    def close(self) -> None:
        if self._copy:
            self._copy.close()
