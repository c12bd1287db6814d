"""Moves a roof's sides onto the walls of its neighbours. A plain cut would leave notches, spikes and thin gaps."""

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ...arrays import Array
from ...frames import as_complex, as_points, move_shapes, polygons_in, rings
from ..graph import Graph
from .regularize import main_direction

DEEPEST_M, MOST_LOST_M2 = 1.2, 10.0
"""A side moves back by up to this much, and gives up no more ground than this. What overlaps further is cut out."""
STRAIGHT_M, SLACK_M = 0.05, 0.002
CLEARANCE_M = 0.003
"""Round each placed roof, so that rounding cannot make another overlap it."""
SPIKE_M = 0.4
GAP_M, FLUSH_M, SHORTEST_WALL_M = 0.5, 0.35, 1.5
"""A side moves out to a wall that faces it across this gap, or sideways into line with a wall that it continues."""
TURN, TURN_M = np.radians(8), 0.6
"""A roof turns by up to this angle to run parallel to its neighbour, if that moves no corner further than this."""
PARALLEL = np.radians(0.5)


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


def _sides(shapes: Array) -> tuple[Array, Array]:
    """The starts and vectors of polygons' sides, each with its polygon on the left."""
    loops = [as_complex(ring) for ring in rings(shapely.orient_polygons(shapely.simplify(shapes, STRAIGHT_M)))]
    return np.concatenate([ring[:-1] for ring in loops]), np.concatenate([np.diff(ring) for ring in loops])


def _offsets(starts: Array, vectors: Array, taken: shapely.Geometry) -> Array:
    """How far in each side must move to meet a parallel wall of the neighbours, or 0 if none is close."""
    wall_starts, walls = _sides(polygons_in(taken))
    length, turn = abs(vectors)[:, None], walls / vectors[:, None]
    first, last = ((each - starts[:, None]) / vectors[:, None] * length for each in (wall_starts, wall_starts + walls))
    beside = np.minimum(np.maximum(first.real, last.real), length) - np.minimum(first.real, last.real).clip(0)
    offsets = (first + last).imag / 2
    facing = (abs(np.angle(-turn)) < PARALLEL) & (beside > SHORTEST_WALL_M) & (offsets < 0) & (offsets > -GAP_M)
    flush = (abs(np.angle(turn)) < PARALLEL) & (abs(beside) < DEEPEST_M) & (abs(offsets) < FLUSH_M)
    offsets = np.where(facing | flush, offsets + np.where(facing, SLACK_M, CLEARANCE_M), np.inf)
    return np.nan_to_num(offsets[np.arange(len(starts)), abs(offsets).argmin(1)], posinf=0)


def turned_to(faces: Array, neighbour: Polygon) -> Array:
    """The faces, turned about their middle so that their walls run parallel to the neighbour's, if they nearly do."""
    own, theirs = (main_direction(_sides(shapes)[1]) for shapes in (faces, np.array([neighbour])))
    points, angle = _points(faces), (theirs - own + np.pi / 4) % (np.pi / 2) - np.pi / 4
    middle = complex(*np.reshape(shapely.total_bounds(faces), (2, 2)).mean(0))
    if abs(angle) > min(TURN, TURN_M / abs(points - middle).max()):
        return faces
    return np.asarray(move_shapes(Affine.rotation(np.degrees(angle), (middle.real, middle.imag)), faces))


def against_walls(faces: Array, taken: shapely.Geometry) -> Array:
    """The faces, with each outer side that reaches into `taken` or nearly touches it moved parallel to itself."""
    outline = shapely.union_all(faces)
    if not isinstance(outline, Polygon) or outline.area < 6 * DEEPEST_M**2:
        return faces
    overlap, graph = outline.intersection(taken), Graph.of_polygons(faces)
    starts, vectors = _sides(np.array([Polygon(outline.exterior)]))
    depths = _offsets(starts, vectors, taken)
    for side in np.flatnonzero(
        shapely.dwithin(
            overlap, shapely.linestrings(as_points(starts[:, None] + vectors[:, None] * [0, 1])), STRAIGHT_M
        )
    ):
        depths[side] = _depth(starts[side], starts[side] + vectors[side], overlap) or depths[side]
    if not depths.any():
        return faces
    local = (as_complex(graph.corners)[:, None] - starts) / vectors
    on_side = abs((local - local.real.clip(0, 1)) * vectors) <= STRAIGHT_M
    normals = as_points(1j * vectors / abs(vectors))
    # Least squares, in which two sides that nearly run on count as one, or their corner would slide far along them.
    corners = graph.corners + np.linalg.pinv(on_side[..., None] * normals, 0.3) @ depths
    moved = shapely.transform(faces, lambda xy: corners[np.searchsorted(as_complex(graph.corners), as_complex(xy))])
    return np.asarray(moved if shapely.is_valid(moved).all() and shapely.coverage_is_valid(moved) else faces)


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
