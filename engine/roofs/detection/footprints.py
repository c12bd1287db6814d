"""The user's footprints in the segmenter's place: they say which buildings exist."""

from collections.abc import Iterator

import numpy as np
import shapely
from affine import Affine

from ...arrays import Array
from ...frames import polygons_in
from ..types import Detection, ImageSource
from .alignment import common_shift, sample_windows, with_margin
from .segmenter import BuildingSegmenter
from .tiling import Block, Cell, Grid, Scan, Scanner

COVERAGE_METRES, CRUMB_M2 = 0.4, 4.0
WINDOWS = 6
"""The places where the segmenter looks for the footprints' common shift."""


def shift_onto(source: ImageSource, segmenter: BuildingSegmenter, footprints: Array) -> Affine:
    """What moves footprints, in the ground frame, onto the buildings that the imagery shows."""
    windows = sample_windows(footprints[shapely.intersects(source.extent, footprints)], WINDOWS)
    places = polygons_in(shapely.intersection(shapely.union_all(with_margin(windows)), source.extent))
    seen = [found.prompt for place in places for block in segmenter.blocks(source, place) for found in block.detections]
    return common_shift(footprints, np.array(seen, object), windows)


def scan_coverage(source: ImageSource, grid: Grid, cell: Cell) -> Scan:
    width, height = grid.size.tolist()
    _, valid = source.read(grid.ground_from_pixels @ Affine.translation(*grid.corner(cell)), (width, height))
    return Scan([], grid.coverage(cell, valid))


def footprint_blocks(grid: Grid, scanner: Scanner, footprints: Array, rows: Array) -> Iterator[Block]:
    """The footprints, polygons in the ground frame, whose middle is on the area's imagery. `rows` number them."""
    middles = shapely.STRtree(shapely.point_on_surface(footprints))
    tops, depths = shapely.bounds(footprints)[:, 1::2].T / grid.ground_from_pixels.e
    areas = shapely.area(footprints)
    # Repairing a polygon that crosses itself leaves crumbs, which are no buildings.
    left = areas >= np.minimum(CRUMB_M2, 0.05 * np.bincount(rows, areas)[rows])
    cells = grid.cells()
    for done, (cell, scan) in enumerate(scanner(cells), 1):
        here = np.sort(middles.query(scan.coverage.buffer(1e-6), "intersects"))
        found = [Detection(footprints[index], footprint=int(rows[index])) for index in here[left[here]]]
        left[here] = False
        # A footprint that an earlier row of blocks has left is off the imagery, and will never come.
        later = left & (depths >= grid.corner(cell)[1])
        yield Block(found, scan.coverage, done / len(cells), np.array([grid.below(tops[later].min(initial=np.inf))]))
