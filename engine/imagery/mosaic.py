"""One or more rasters, read as one picture of the ground."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike, fspath

import numpy as np
import rasterio
import shapely
from affine import Affine

from ..arrays import BLANK, Array, Image, Size
from ..errors import InputError
from ..frames import move_shapes
from .ground import Ruler
from .source import Source
from .stretch import Stretch

COARSEST_METRES = 1.25
CACHE_BYTES, OPEN_FILES = 384 * 2**20, 64


class Mosaic:
    """Where rasters overlap, the first that has data is used.

    Attributes:
        extent: the rasters' outline, in the ground frame.
        metres_per_pixel: the ground size of the finest raster's pixels.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.crs = sources[0].crs
        self.ruler = Ruler(self.crs)
        extents = [source.extent for source in sources]
        self._index = shapely.STRtree(extents)
        self.map_extent = shapely.union_all(extents)
        self.focus_on(self.map_extent)
        deep = [source for source in sources if not source.is_8_bit]
        samples = [source.sample(max(round(9 / len(deep) ** 0.5), 2)) for source in deep]
        self._stretch = Stretch.of(np.concatenate(samples)) if deep else None

    def focus_on(self, place: shapely.Geometry) -> None:
        """Makes the ground frame true at a place on the map. Its origin stays at the first raster's corner."""
        scaled = self.ruler.near(place)
        corner = scaled @ (self.sources[0].map_from_pixels @ (0, 0))
        self.ground_from_map: Affine = Affine.translation(-corner[0], -corner[1]) @ scaled
        self.map_from_ground: Affine = ~self.ground_from_map
        self.extent = move_shapes(self.ground_from_map, self.map_extent)
        sizes = [abs((self.ground_from_map @ source.map_from_pixels).determinant) ** 0.5 for source in self.sources]
        self.metres_per_pixel: float = min(sizes)
        if max(sizes) > COARSEST_METRES:
            about = round(max(sizes), 1 if max(sizes) < 1.75 else 0)
            raise InputError(
                f"{self.sources[sizes.index(max(sizes))].path} has about {about:g} m a pixel, "
                "which is too coarse for roofs. "
                f"Use imagery of {COARSEST_METRES} m a pixel or finer; ridges need 0.5 m."
            )

    def read(self, ground_from_out: Affine, size: Size) -> tuple[Image, Array]:
        """An image on any grid, and the mask of where it has data. Elsewhere it is `BLANK`."""
        map_from_out = self.map_from_ground @ ground_from_out
        image, valid = np.full((size[1], size[0], 3), BLANK, np.uint8), np.zeros(size[::-1], bool)
        for index in sorted(self._index.query(move_shapes(map_from_out, shapely.box(0, 0, *size)), "intersects")):
            part, there = self.sources[index].read(map_from_out, size, self._stretch)
            if there.all() and not valid.any():
                return part, there
            np.copyto(image, part, where=(there & ~valid)[..., None])
            valid |= there
        return image, valid


@contextmanager
def open_mosaic(paths: Sequence[str | PathLike[str]], bands: Sequence[int] | None = None) -> Iterator[Mosaic]:
    if not paths:
        raise InputError("Give at least one raster.")
    # A dataset closes when the cache lets go of it. A city's tiles are more files than a process may have open.
    opener = lru_cache(OPEN_FILES)(rasterio.open)
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
        try:
            first = Source(fspath(paths[0]), bands, None, opener)
            yield Mosaic([first, *(Source(fspath(path), bands, first.crs, opener) for path in paths[1:])])
        finally:
            opener.cache_clear()
