"""Faces that tile an outline exactly. All shapes are in metres."""

from collections.abc import Container
from typing import Any

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from shapely import Polygon

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in, rings
from ..graph import Graph

SNAP_M = 0.002
"""Points this close are one point."""
WELD_M = 0.01
SLIVER_M, ANNEX_M = 0.2, 1.5
"""A narrower offcut of a face, and narrower ground that has no face, become part of the face beside them."""


def valid(shapes: Any) -> Array:
    """The valid polygons that some shapes enclose."""
    return polygons_in(shapely.make_valid(shapes, method="structure", keep_collapsed=False))


def is_narrower(shapes: Any, width: float) -> Any:
    return shapely.is_empty(shapely.buffer(shapes, -width / 2))


def is_same(first: shapely.Geometry, second: shapely.Geometry) -> bool:
    return bool(is_narrower(first.symmetric_difference(second), 2 * SNAP_M))


def vertices(shapes: Any) -> Array:
    """As complex numbers, each once."""
    return np.unique(as_complex(shapely.get_coordinates(shapes)))


def _points(shapes: Any) -> shapely.Geometry:
    return shapely.extract_unique_points(shapely.GeometryCollection(list(shapes)))


def outline_of(faces: Array) -> shapely.Geometry:
    """Without the hairline gaps between faces that do not quite meet."""
    parts = polygons_in(shapely.union_all(shapely.make_valid(shapely.snap(faces, _points(faces), SNAP_M))))
    holes = [[ring for ring in part.interiors if not is_narrower(Polygon(ring), SLIVER_M)] for part in parts]
    return shapely.union_all([Polygon(part.exterior, own) for part, own in zip(parts, holes, strict=True)])


def cells(outline: shapely.Geometry, lines: Any) -> Array:
    """The polygons into which lines cut an outline. They meet corner to corner."""
    snapped = [outline.boundary]
    for line in lines:
        snapped.append(shapely.snap(line, _points(snapped), SNAP_M))
    noded = shapely.union_all(shapely.snap(snapped, _points(snapped), SNAP_M))
    found = polygons_in(shapely.polygonize([noded]))
    return np.asarray(found[shapely.contains(outline, shapely.point_on_surface(found))])


def without_straight_corners(faces: Array, candidates: Array, degrees: float) -> Array:
    """Drops those of some vertices at which only two edges meet, within `degrees` of a straight line."""
    graph = Graph.of_polygons(faces)
    points, gone = as_complex(graph.corners), []
    for point, others in zip(points, graph.neighbours(), strict=True):
        if len(others) == 2 and point in candidates:
            one, other = points[list(others)] - point
            gone += [point] * bool(abs(np.angle(-one / other, deg=True)) < degrees)
    kept = [[ring[:-1][~np.isin(as_complex(ring[:-1]), gone)] for ring in rings(face)] for face in faces]
    if any(len(ring) < 3 for face in kept for ring in face):
        return faces
    fewer = np.array([Polygon(outer, holes) for outer, *holes in kept], object)
    return fewer if shapely.is_valid(fewer).all() and shapely.coverage_is_valid(fewer) else faces


def without_spikes(polygon: Polygon) -> shapely.Geometry:
    """Drops the corners at which its outline turns straight back."""
    ring = as_complex(shapely.get_coordinates(shapely.remove_repeated_points(polygon.exterior))[:-1])
    is_tip = abs(np.angle((np.roll(ring, 1) - ring) / (np.roll(ring, -1) - ring), deg=True)) < 0.1
    if not is_tip.any() or (~is_tip).sum() < 3:
        return polygon
    return without_spikes(Polygon(as_points(ring[~is_tip]), polygon.interiors))


def welded(faces: Array, fixed: Container[complex]) -> Array:
    """Closes up edges too short to see, which cuts leave behind. Vertices that are `fixed` stay if they can."""
    graph = Graph.of_polygons(faces)
    points, groups = as_complex(graph.corners), DisjointSet(range(len(graph.corners)))
    for ends in graph.edges[shapely.length(graph.lines()) < WELD_M].tolist():
        groups.merge(*ends)
    if groups.n_subsets == len(points):
        return faces
    targets = points.copy()
    for group in map(sorted, groups.subsets()):
        targets[group] = max(points[group], key=lambda point: point in fixed)
    closed = shapely.transform(faces, lambda at: as_points(targets[np.searchsorted(points, as_complex(at))]))
    outline = outline_of(closed := valid(shapely.remove_repeated_points(valid(closed))))
    return tiled(closed, outline) if isinstance(outline, Polygon) else faces


def tiled(faces: Array, outline: shapely.Geometry) -> Array:
    """The faces cut to an outline and grown to fill it. Where two overlap, the later one keeps the overlap."""
    pieces = cells(outline, shapely.boundary(faces))
    labels = np.full(len(pieces), -1)
    np.maximum.at(labels, *shapely.STRtree(faces).query(shapely.point_on_surface(pieces), "within"))
    is_offcut = shapely.area(pieces) < np.append(shapely.area(faces) / 2, np.inf)[labels]
    labels[is_offcut & is_narrower(pieces, SLIVER_M)] = -1
    bare = np.flatnonzero((labels < 0) & ~is_narrower(pieces, ANNEX_M))
    labels[bare] = len(faces) + bare
    while len(loose := np.flatnonzero(labels < 0)):
        shared = shapely.length(shapely.intersection(pieces[loose, None], pieces)) * (labels >= 0)
        piece, beside = np.unravel_index(shared.argmax(), shared.shape)
        labels[loose[piece]] = labels[beside] if shared.any() else labels.max() + 1
    joined = polygons_in([shapely.union_all(pieces[labels == label]) for label in np.unique(labels)])
    if not len(joined):
        return joined
    return without_straight_corners(joined, np.setdiff1d(vertices(joined), vertices([*faces, outline])), 0.1)
