"""A user's building footprints: a layer's polygons, with each building once."""

from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from .reading import Polygons, Vector, read_polygons

SAME_IOU = 0.5


def _is_repeat(shapes: Array) -> Array:
    """Which polygons are much the same as an earlier one."""
    # Exact copies go first: a block with a row for each of its flats would make the pairs too many.
    is_repeat = np.ones(len(shapes), bool)
    firsts = np.unique(shapely.to_wkb(shapely.normalize(shapes)), return_index=True)[1]
    is_repeat[firsts] = False
    areas, tree = shapely.area(shapes), shapely.STRtree(shapes[firsts])
    one, other = firsts[tree.query(shapely.point_on_surface(shapes[firsts]), "intersects")]
    one, other = one[one != other], other[one != other]
    shared = shapely.area(shapely.intersection(shapes[one], shapes[other]))
    is_repeat[np.maximum(one, other)[shared > SAME_IOU * (areas[one] + areas[other] - shared)]] = True
    return is_repeat


def read_footprints(vector: Vector, crs: CRS, near: shapely.Geometry | None, own_crs: str | None = None) -> Polygons:
    """As `read_polygons`. Of footprints that are listed twice, the first counts."""
    polygons = read_polygons(vector, crs, near, own_crs)
    is_kept = ~_is_repeat(polygons.shapes)
    repeats = len(np.setdiff1d(polygons.rows, rows := polygons.rows[is_kept]))
    return replace(
        polygons, shapes=polygons.shapes[is_kept], rows=rows, features=polygons.features - repeats, repeats=repeats
    )
