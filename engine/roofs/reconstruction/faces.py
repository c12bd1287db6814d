"""Changes to a roof's faces as a whole: a new outline, a missing ridge, and no slivers."""

import numpy as np
import shapely
from shapely import Polygon

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in
from ..graph import Graph

SNAP_M, EXTEND_M = 1.0, 3.0
"""An inner edge ends in a corner of a new outline if that is this close, and otherwise runs on this far to meet it."""
SURE_SLOPE, NARROWEST_M = 0.42, 1.5
"""A ridge is added where the mean slopes on both sides fall away from it by this much, over this width each."""
GRID = 1e-4


def merge_small(faces: Array, small: Array) -> Array:
    """Merges each face that is marked as `small` into the neighbour along its longest border."""
    faces = faces.copy()
    for index in np.flatnonzero(small)[np.argsort(shapely.area(faces[small]))].tolist():
        shared = shapely.length(shapely.intersection(faces[index], faces)) * (np.arange(len(faces)) != index)
        if shared.any():
            faces[shared.argmax()] |= faces[index]
            faces[index] = Polygon()
    return polygons_in(faces)


def divided(outline: shapely.Geometry, lines: Array, smallest: float) -> Array:
    """The faces into which lines cut an outline, with none under the `smallest` area."""
    cells = polygons_in(shapely.polygonize([shapely.union_all([outline.boundary, *lines], grid_size=GRID)]))
    cells = cells[shapely.contains(outline, shapely.point_on_surface(cells))]
    return merge_small(cells, shapely.area(cells) < smallest)


def carried_to(outline: Polygon, graph: Graph, on_outline: Array) -> Array:
    """The graph's inner edges as lines that reach another outline, in metres."""
    points, corners = as_complex(graph.corners), as_complex(shapely.get_coordinates(outline))
    inner = graph.edges[~on_outline]
    ends, loose = points[inner], np.isin(inner, graph.edges[on_outline])
    outward = (ends - ends[:, ::-1]) / abs(ends - ends[:, ::-1]).clip(1e-9)
    nearest = corners[abs(ends[..., None] - corners).argmin(-1)] if len(inner) else ends
    aside = abs(((nearest - ends) / outward).imag)
    meets = (abs(nearest - ends) < SNAP_M) & (aside < 0.2 * abs(ends - ends[:, ::-1]))
    moved = np.where(loose, np.where(meets, nearest, ends + EXTEND_M * outward), ends)
    return np.asarray(shapely.linestrings(as_points(moved)))


def missing_ridge(inside: Array, slopes: Array, narrowest: Array) -> tuple[int, float] | None:
    """The axis and the place of a line across which a face falls both ways, in cells.

    Args:
        inside: (h, w) the face's cells.
        slopes: (2, h, w) downhill along x and along y.
        narrowest: the least width of a face along x and along y.
    """
    best, gain = None, 0.0
    for axis in (0, 1):
        count, fall = inside.sum(axis).cumsum(), (slopes[axis] * inside).sum(axis).cumsum()
        ridge, width = int(fall.argmin()), inside.any(axis).cumsum()
        wide = min(width[ridge], width[-1] - width[ridge]) >= narrowest[axis]
        away = -fall[ridge], fall[-1] - fall[ridge]
        if wide and min(away[0] / count[ridge], away[1] / (count[-1] - count[ridge])) > SURE_SLOPE and min(away) > gain:
            best, gain = (axis, ridge + 1.0), min(away)
    return best
