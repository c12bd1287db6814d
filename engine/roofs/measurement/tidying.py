"""Removes the corners that splitting and merging leave in the middle of edges, or right beside other corners."""

import numpy as np
import shapely

from ...arrays import Array
from ...frames import as_complex, as_points, rings
from ..graph import Graph
from .splitting import HAIR_M, SNAP_M


def _without(face: shapely.Polygon, dropped: Array) -> shapely.Polygon:
    shell, *holes = (ring[:-1][~np.isin(as_complex(ring[:-1]), dropped)] for ring in rings(face))
    return shapely.Polygon(shell, holes)


def _moved(faces: Array, corners: Array, targets: Array) -> Array:
    """`corners` are all those of the faces, sorted. The faces stay as they are if they would no longer tile."""
    moved = shapely.transform(faces, lambda points: as_points(targets[np.searchsorted(corners, as_complex(points))]))
    if shapely.is_valid(moved).all() and shapely.coverage_is_valid(moved := shapely.remove_repeated_points(moved)):
        return np.asarray(moved)
    return faces


def tidied(faces: Array, given: Array) -> Array:
    """The outline keeps the corners of the `given` faces.

    A new corner on it goes a hair inwards, or rounding might put it inside an attached building.
    """
    graph, outline = Graph.of_polygons(faces), shapely.union_all(given)
    corners, places = as_complex(graph.corners), shapely.points(graph.corners)
    is_old = np.isin(corners, as_complex(shapely.get_coordinates(given)))
    is_outer = shapely.dwithin(outline.boundary, places, HAIR_M)
    inside = shapely.shortest_line(outline.buffer(-HAIR_M, join_style="mitre"), places)
    targets = np.where(is_outer & ~is_old, as_complex(shapely.get_coordinates(inside)[::2]), corners)
    is_spare = is_outer & ~is_old & (np.bincount(graph.edges.ravel()) == 2)
    ranks = (1 + np.arange(len(corners)) + (is_old | is_outer) * len(corners)) * ~is_spare
    welds = np.where(
        is_old | is_outer, targets, targets[((abs(corners[:, None] - corners) < SNAP_M) * ranks).argmax(1)]
    )
    faces = np.array([_without(face, corners[is_spare]) for face in faces])
    if (welded := _moved(faces, corners, welds)) is faces:
        return _moved(faces, corners, targets)
    straightened = np.asarray(shapely.coverage_simplify(welded, SNAP_M, simplify_boundary=False))
    return straightened if (shapely.area(straightened) > shapely.area(faces) / 2).all() else welded
