"""Keeps a roof's shape where it overlaps a neighbour a little. A plain cut would leave notches and spikes."""

import numpy as np
import shapely
from shapely import Polygon

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in
from ..graph import Graph

DEEPEST_M, MOST_LOST_M2 = 0.75, 5.0
"""A side moves back by up to this much, and gives up no more ground than this. What overlaps further is cut out."""
STRAIGHT_M, SLACK_M = 0.05, 0.002
SPIKE_M = 0.4


def _points(shapes: Array) -> Array:
    return as_complex(shapely.get_coordinates(shapes))


def _depth(start: complex, end: complex, overlap: shapely.Geometry) -> float:
    """How far the shallow parts of an overlap reach in from a side, which has the roof on its left."""
    inward = 1j * (end - start) / abs(end - start)
    strip = np.array([start, end, end + DEEPEST_M * inward, start + DEEPEST_M * inward])
    parts = polygons_in(overlap.intersection(Polygon(as_points(strip))))
    reaches = [((_points(part) - start) / inward).real for part in parts]
    limit = min(DEEPEST_M - SLACK_M, MOST_LOST_M2 / abs(end - start))
    shallow = [each.max() + SLACK_M for each in reaches if each.min() < STRAIGHT_M and each.max() < limit]
    return float(max(shallow, default=0))


def stepped_back(faces: Array, taken: shapely.Geometry) -> Array:
    """The faces, with each outer side that reaches into `taken` moved in, parallel to itself."""
    if not shapely.intersects(taken, faces).any():
        return faces
    outline = shapely.union_all(faces)
    if not isinstance(outline, Polygon) or outline.area < 20 * DEEPEST_M**2:
        return faces
    overlap, graph = outline.intersection(taken), Graph.of_polygons(faces)
    ring = _points(shapely.orient_polygons(outline.simplify(STRAIGHT_M)).exterior)
    starts, vectors = ring[:-1], np.diff(ring)
    depths = np.array([_depth(start, end, overlap) for start, end in zip(starts, ring[1:], strict=True)])
    local = (as_complex(graph.corners)[:, None] - starts) / vectors
    on_side = abs((local - local.real.clip(0, 1)) * vectors) <= STRAIGHT_M
    normals = as_points(1j * vectors / abs(vectors))
    # Least squares, in which two sides that nearly run on count as one, or their corner would slide far along them.
    moves = np.linalg.pinv(on_side[..., None] * normals, 0.3) @ depths
    moved = Graph(graph.corners + moves, graph.edges)
    if not shapely.multilinestrings(moved.lines()).is_simple:
        return faces
    known = as_complex(graph.corners)
    return np.asarray(shapely.transform(faces, lambda xy: moved.corners[np.searchsorted(known, as_complex(xy))]))


def without_spikes(piece: Polygon, fixed: shapely.Geometry) -> Polygon:
    """A face that was cut, less the corners of thin triangles on its rim, except those on the lines `fixed`."""
    ring = _points(shapely.orient_polygons(piece).exterior)[:-1]
    free = ~shapely.dwithin(fixed, shapely.points(ring.real, ring.imag), SLACK_M)
    while len(ring) > 4 and free.any():
        before, after = ring - np.roll(ring, 1), np.roll(ring, -1) - ring
        heights = (before.conj() * after).imag / np.abs([before, after, before + after]).max(0)
        thinnest = np.where(free & (heights > -SLACK_M / 2), heights, np.inf).argmin()
        if not (free[thinnest] and -SLACK_M / 2 < heights[thinnest] < SPIKE_M):
            break
        simpler = Polygon(as_points(np.delete(ring, thinnest)), piece.interiors)
        if simpler.is_valid and simpler.difference(piece).area < SLACK_M * abs(before + after)[thinnest]:
            piece, ring, free = simpler, np.delete(ring, thinnest), np.delete(free, thinnest)
        else:
            free[thinnest] = False
    return piece
