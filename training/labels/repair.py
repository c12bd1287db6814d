"""Makes roofs of faces or lines that were drawn by hand. Shapes are in ground metres."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ...engine.arrays import Array
from ...engine.frames import polygons_in

SNAP_M, GRID_M = 0.25, 0.001


def groups(shapes: Array, owners: Array | None = None) -> list[Array]:
    """The indices of shapes that hang together, and that have one owner if owners are given."""
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", SNAP_M)
    linked = np.ones(len(first), bool) if owners is None else owners[first] == owners[second]
    links = coo_array((linked[linked], (first[linked], second[linked])), (len(shapes),) * 2)
    numbers = connected_components(links, directed=False)[1]
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1) if len(shapes) else []


def cells(lines: Array) -> Array:
    """What the lines enclose, once nearby ends are one corner and a corner beside a line is on it."""
    lines = shapely.simplify(shapely.get_parts(lines), SNAP_M / 5)
    points = shapely.get_coordinates(lines)
    taken = np.zeros(len(points), bool)
    for index, near in enumerate(KDTree(points.copy()).query_ball_point(points, SNAP_M)):
        if not taken[index]:
            free = np.array(near)[~taken[near]]
            points[free], taken[free] = np.median(points[free], axis=0), True
    lines = shapely.snap(shapely.set_coordinates(lines, points), shapely.multipoints(np.unique(points, axis=0)), SNAP_M)
    return polygons_in(shapely.polygonize([shapely.union_all(lines, grid_size=GRID_M)]))


def tiled(faces: Array) -> Array:
    """Faces that meet corner to corner, with no gaps or overlaps. A courtyard stays open."""
    pieces = cells(shapely.boundary(faces))
    shared = shapely.area(shapely.intersection(pieces[:, None], faces))
    kept = (shared.sum(1) > 0.5 * shapely.area(pieces)) | shapely.is_empty(shapely.buffer(pieces, -SNAP_M))
    # A dormer that is drawn on top of its face is the smaller of the two.
    owners = (shared / shapely.area(faces) ** 0.1).argmax(1)
    return polygons_in([shapely.union_all(pieces[kept & (owners == owner)]) for owner in range(len(faces))])


def repeated(shapes: Array) -> Array:
    """The indices of the valid shapes that are nearly the same as an earlier one."""
    first, second = shapely.STRtree(shapes).query(shapes, "intersects")
    first, second = first[first < second], second[first < second]
    pairs = shapes[first], shapes[second]
    return np.unique(second[shapely.area(shapely.intersection(*pairs)) > 0.8 * shapely.area(shapely.union(*pairs))])
