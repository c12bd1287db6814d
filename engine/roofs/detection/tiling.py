"""The grid of blocks in which a scene is worked through, and what each block yields."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
import shapely
from affine import Affine, identity
from shapely import Polygon

from ...arrays import Array
from ...frames import move_shapes, trace
from ..types import Detection

BLOCK_PX, ALIGN_PX = 768, 32
"""Blocks start at multiples of the segmenter's coarsest stride, so that moving the grid changes nothing it sees."""

Cell = tuple[int, int]
"""A block's (row, column)."""


@dataclass(frozen=True)
class Core:
    """A building, or as much of it as the blocks so far show, in the grid's pixels."""

    shape: Polygon
    confidence: float


@dataclass(frozen=True)
class Scan:
    """What a block shows by itself."""

    cores: list[Core]
    coverage: shapely.Geometry


Scanner = Callable[[Iterable[Cell]], Iterable[tuple[Cell, Scan]]]
"""Scans blocks, perhaps several at once, and gives them back in order."""


@dataclass(frozen=True)
class Block:
    detections: list[Detection]
    """The buildings that this block completes."""
    coverage: shapely.Geometry
    share_done: float
    ahead: Array
    """Shapes in the ground frame, one of which each later building touches."""


class Grid:
    """Square blocks of pixels over `area`, going on as far as `extent`. Both are in the ground frame.

    A shift by one pixel changes many of the segmenter's close calls. So its pixels are laid out in the earth frame,
    where they do not move with a raster's corner or CRS.
    """

    def __init__(
        self,
        area: shapely.Geometry,
        extent: shapely.Geometry,
        metres_per_pixel: float,
        side: int,
        ground_from_earth: Affine = identity,
    ) -> None:
        self.ground_from_pixels = ground_from_earth @ Affine.scale(metres_per_pixel)
        self.area, self.extent = (move_shapes(~self.ground_from_pixels, shape) for shape in (area, extent))
        self._within_rim = self.extent.buffer(-0.25)
        shapely.prepare([self.area, self.extent, self._within_rim])
        low, high = np.reshape(self.area.buffer(ALIGN_PX).intersection(self.extent).bounds, (2, 2))
        self.origin = (low + 1e-6) // ALIGN_PX * ALIGN_PX
        # Blocks of equal size leave no sliver at the far side.
        count = np.ceil((high - self.origin) / side)
        self.size = (np.ceil((high - self.origin) / count / ALIGN_PX) * ALIGN_PX).astype(int)

    def corner(self, cell: Cell) -> Array:
        return np.asarray(self.origin + self.size * cell[::-1])

    def box(self, cell: Cell) -> Polygon:
        return shapely.box(*self.corner(cell), *self.corner(cell) + self.size)

    def cells_touching(self, shape: shapely.Geometry) -> Iterator[Cell]:
        """The blocks with imagery that a shape in pixels touches, row by row."""
        (left, top), (right, bottom) = (np.reshape(shape.bounds, (2, 2)) + [[-0.1], [0.1]] - self.origin) // self.size
        for cell in product(range(int(top), int(bottom) + 1), range(int(left), int(right) + 1)):
            box = self.box(cell)
            if shape.intersects(box) and self.extent.intersects(box.buffer(-0.5)):
                yield cell

    def cells(self) -> list[Cell]:
        """The blocks of the area, row by row. The space between its parts costs nothing."""
        parts = shapely.get_parts(self.area)
        shapely.prepare(parts)
        return sorted(
            {cell for part in parts for cell in self.cells_touching(part) if not part.touches(self.box(cell))}
        )

    def below(self, top: float) -> Polygon:
        """In the ground frame: the imagery from a y in pixels on down."""
        left, _, right, bottom = self.extent.bounds
        return move_shapes(self.ground_from_pixels, shapely.box(left, min(top, bottom), right, bottom + 1))

    def _up_to_rim(self, cell: Cell, valid: Array) -> Array:
        """Adds the pixels that the imagery's own border cuts, so that coverage follows it and has no stairs."""
        grown = cv2.dilate(valid.astype(np.uint8), np.ones((3, 3))) > 0
        rows, columns = np.nonzero(grown & ~valid)
        x, y = self.corner(cell) + 0.5
        grown[rows, columns] = ~shapely.contains_xy(self._within_rim, x + columns, y + rows)
        return grown

    def coverage(self, cell: Cell, valid: Array) -> shapely.Geometry:
        """The part of the area in which a block has data, in the ground frame."""
        regions = [shapely.box(0, 0, *self.size)] if valid.all() else list(trace(self._up_to_rim(cell, valid)))
        read = move_shapes(Affine.translation(*self.corner(cell)), shapely.MultiPolygon(regions))
        return move_shapes(self.ground_from_pixels, read.intersection(self.area))
