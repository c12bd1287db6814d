"""The user's footprints in the finder's place: they say which buildings exist."""

from collections.abc import Iterator

import numpy as np
import shapely
from affine import Affine

from ..arrays import Array
from .blocks import BLOCK_PX, Block, Found, Grid
from .finder import Ground

COVERAGE_METRES, CRUMB_M2 = 0.4, 4.0


def footprint_blocks(ground: Ground, area: shapely.Geometry, footprints: Array, rows: Array) -> Iterator[Block]:
    """The footprints, polygons in the ground frame, whose middle is in `area` and on imagery. `rows` number them."""
    grid = Grid(area, ground.extent, COVERAGE_METRES, BLOCK_PX)
    middles = shapely.STRtree(shapely.point_on_surface(footprints))
    tops, areas = shapely.bounds(footprints)[:, 1], shapely.area(footprints)
    # Repairing a polygon that crosses itself leaves crumbs, which are no buildings.
    left = areas >= np.minimum(CRUMB_M2, 0.05 * np.bincount(rows, areas)[rows])
    cells = grid.cells()
    for done, cell in enumerate(cells, 1):
        width, height = grid.size.tolist()
        _, valid = ground.read(grid.ground_from_pixels @ Affine.translation(*grid.corner(cell)), (width, height))
        coverage = grid.coverage(cell, valid)
        here = np.sort(middles.query(coverage.buffer(1e-6), "intersects"))
        found = [Found(footprints[index], footprint=int(rows[index])) for index in here[left[here]]]
        left[here] = False
        yield Block(found, coverage, done / len(cells), tops[left].min(initial=np.inf))
