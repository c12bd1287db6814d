"""One or more rasters, read as one picture of the ground."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

import cv2
import numpy as np
import rasterio
import shapely
from affine import Affine

from ...arrays import Array, Image, Size
from ...errors import InputError
from ...frames import move_points, move_shapes
from .files import CACHE_BYTES, Files
from .geodesy import Ruler
from .georeference import earth_from_ground
from .listing import open_sources
from .remarks import remarks
from .resampling import CORNERS, blank, plan_read, resample, shared_grid
from .source import Source
from .stretch import Stretch, stretches

FINEST_METRES, COARSEST_METRES = 0.001, 1.25
MOST_STEP_JOINED = 2
"""For a coarser view, joining tiles at their full resolution would cost too much."""


@dataclass(frozen=True)
class Rasters:
    """Files, and what the user says of them."""

    paths: tuple[str, ...]
    bands: tuple[int, ...] | None
    crs: str | None
    pixel_size: float | None
    stretch: tuple[float, ...] | None = None


class Mosaic:
    """The map is in the first raster's CRS. Where rasters overlap, the first that has data is used.

    Several threads may read at once. `scratch` is a folder for tiled copies of very wide rasters in strips.

    Attributes:
        extent: the rasters' outline, in the ground frame.
        metres_per_pixel: the ground size of the finest raster's pixels.
    """

    def __init__(self, rasters: Rasters, scratch: Path | None) -> None:
        chosen, self._files = Stretch.chosen(rasters.stretch) if rasters.stretch else None, Files(scratch)
        sources, paths, self._left_out = open_sources(
            rasters.paths, self._files, rasters.bands, (rasters.crs, rasters.pixel_size)
        )
        self.sources, self.crs, self.rasters = sources, sources[0].crs, replace(rasters, paths=tuple(paths))
        if rasters.pixel_size and len({source.map_from_pixels for source in sources}) < len(sources):
            raise InputError("Nothing says how these pictures lie beside each other. Run them one by one.")
        self.ruler = Ruler(self.crs)
        extents = [source.extent for source in sources]
        self._index = shapely.STRtree(extents)
        self.map_extent = shapely.union_all(extents)
        self._whole = shared_grid(self.map_extent, [source.map_from_pixels for source in sources])
        self.focus_on(self.map_extent)
        deep = [source for source in sources if not source.is_8_bit]
        samples = [source.sample(max(round(9 / len(deep) ** 0.5), 3))[:: len(deep) // 20 + 1].copy() for source in deep]
        if len(deep) == len(sources) and not rasters.bands and not any(len(it) and np.ptp(it) for it in samples):
            raise InputError(
                f"{sources[0].path} has one value throughout, so it is no imagery. "
                "Is it an elevation model or a mask, or did its export fail?"
            )
        for source, stretch in zip(deep, stretches(samples), strict=True):
            source.stretch = stretch
        for source in sources:
            source.chosen_stretch = chosen

    @cached_property
    def remarks(self) -> list[str]:
        """Sentences for the user on what was guessed, stretched or left out."""
        return remarks(self.sources, self._left_out)

    def focus_on(self, place: shapely.Geometry) -> None:
        """Makes the ground frame true at a place on the map. Its origin is the first raster's top left."""
        x, y = np.reshape(place.bounds, (2, 2)).mean(0).tolist()
        self._focus = x, y
        scaled = self.ruler.ground_from_map(x, y)
        corner = move_shapes(scaled, self.sources[0].extent).bounds
        self.ground_from_map: Affine = Affine.translation(-corner[0], -corner[1]) @ scaled
        self.map_from_ground: Affine = ~self.ground_from_map
        self.extent = move_shapes(self.ground_from_map, self.map_extent)
        sizes = [abs((self.ground_from_map @ source.map_from_pixels).determinant) ** 0.5 for source in self.sources]
        self.metres_per_pixel: float = min(sizes)
        for source, size in zip(self.sources, sizes, strict=True):
            source.metres_per_pixel = size
        if min(sizes) < FINEST_METRES:
            raise InputError(
                f"{self.sources[sizes.index(min(sizes))].path} would have {min(sizes):.1g} m a pixel in "
                f"{self.crs.name}. Is the CRS right? --crs sets another."
            )
        if max(sizes) > COARSEST_METRES:
            about = round(max(sizes), 1 if max(sizes) < 1.75 else 0)
            raise InputError(
                f"{self.sources[sizes.index(max(sizes))].path} has about {about:g} m a pixel, "
                "which is too coarse for roofs. "
                f"Use imagery of {COARSEST_METRES} m a pixel or finer; ridges need 0.5 m."
            )

    @property
    def ground_from_earth(self) -> Affine:
        """The earth frame is the same for every raster of a place."""
        return ~earth_from_ground(self.map_from_ground, self.crs, self._focus)

    def read(self, ground_from_out: Affine, size: Size) -> tuple[Image, Array]:
        """An image on any grid, and the mask of where it has data. Elsewhere it is `BLANK`."""
        map_from_out = self.map_from_ground @ ground_from_out
        if len(under := self._under(map_from_out, size)) == 1:
            return under[0].read(map_from_out, size)
        if self._whole and under:
            map_from_whole, whole = self._whole
            low, high, step = plan_read(~map_from_whole @ map_from_out, size, whole, can_average=True)
            if step <= MOST_STEP_JOINED:
                # Tiles are put together on their own pixels before resampling, so that they give what one file would.
                map_from_box, (width, height) = (
                    map_from_whole @ Affine.translation(*low),
                    (high - low).astype(int).tolist(),
                )
                return resample(*self._pasted(map_from_box, (width, height)), ~map_from_out @ map_from_box, size, step)
        return self._pasted(map_from_out, size)

    def _under(self, map_from_out: Affine, size: Size) -> list[Source]:
        if len(self.sources) == 1:
            return self.sources
        place = shapely.convex_hull(shapely.linestrings(move_points(map_from_out, CORNERS * size)))
        return [self.sources[index] for index in sorted(self._index.query(place, "intersects"))]

    def _pasted(self, map_from_out: Affine, size: Size) -> tuple[Image, Array]:
        image, valid = blank(size)
        for source in self._under(map_from_out, size):
            bounds = move_shapes(~map_from_out, source.extent).bounds + np.array([-1, -1, 2, 2])
            left, top, right, bottom = bounds.clip(0, size * 2).astype(int).tolist()
            map_from_part, place = map_from_out @ Affine.translation(left, top), np.s_[top:bottom, left:right]
            part, there = source.read(map_from_part, (right - left, bottom - top))
            if there.shape == valid.shape and there.all() and not valid.any():
                return part, there
            image[place] = cv2.copyTo(part, (there & ~valid[place]).view(np.uint8), image[place].copy())
            valid[place] |= there
        return image, valid

    def check(self, place: shapely.Geometry) -> None:
        """Refuses the rasters at a place on the map that are cut short, before hours go into the others."""
        for index in self._index.query(place, "intersects"):
            _ = self.sources[index].fills

    def parts(self) -> Iterator[str]:
        """The files that hold the pixels."""
        return (name for path in self.rasters.paths for name in self._files.parts(path))

    def close(self) -> None:
        for source in self.sources:
            source.close()
        self._files.close()


@contextmanager
def open_mosaic(
    paths: Sequence[str | PathLike[str]],
    bands: Sequence[int] | None = None,
    crs: str | None = None,
    pixel_size: float | None = None,
    scratch: Path | None = None,
    stretch: Sequence[float] | None = None,
) -> Iterator[Mosaic]:
    """Each path is a raster, or a folder, a wildcard or a zip of them.

    `crs` takes the place of the rasters' own. `pixel_size`, in metres, is for a picture that has none. `stretch` is the
    values of black and white, and perhaps a gamma.
    """
    options = tuple(bands) if bands else None, crs, pixel_size, tuple(stretch) if stretch else None
    rasters = Rasters(tuple(fspath(path) for path in paths), *options)
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), closing(Mosaic(rasters, scratch)) as mosaic:
        yield mosaic
