"""The height of each corner of each roof face, in millimetres.

Planes that were fitted or typed face by face only roughly agree at the corners that the faces share. Here they are made
to agree exactly, unless there is a step between them, or the faces would have to bend.
"""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from ...arrays import Array

Corner = tuple[int, int]
Side = tuple[int, int, bool]
"""The cells on its left and right, and whether it is a ridge, hip or valley."""
GROUND = -1
"""The cell that surrounds the building."""
LEAST_STEP_MM, MOST_CREASE_GAP_MM = 300, 2000
"""Faces that are closer at a corner are joined there: any two, and two with a ridge, hip or valley between them."""
WIDEST_GAPS_MM = MOST_CREASE_GAP_MM, 1000, 500, 250, 100, 30
"""Limits on the gaps that are closed, which are tried in turn until the faces can stay planar."""
MOST_FLATTENING_MM, LEAST_WALL_MM = 400, 100


def plane_residuals(points: Array) -> Array:
    """The (n, n) matrix that takes heights at (n, 2) points to their distances above their least-squares plane."""
    basis = np.linalg.qr(np.c_[points - points.mean(0), np.ones(len(points))]).Q
    return np.asarray(np.eye(len(points)) - basis @ basis.T)


def _on_planes(corners: list[list[Corner]], planes: Array) -> list[dict[Corner, float]]:
    """A cell with no plane gets the least steep one through the corners that it shares with cells that have one."""
    heights: dict[int, dict[Corner, float]] = {}
    known = defaultdict[Corner, list[float]](list)
    waiting = set(range(len(corners)))
    while waiting:
        cell = max(waiting, key=lambda at: (np.isfinite(planes[at]).all(), sum(each in known for each in corners[at])))
        points = np.array(corners[cell])
        if np.isfinite(planes[cell]).all():
            z = points @ planes[cell, :2] + planes[cell, 2]
        else:
            shared = [corner for corner in corners[cell] if corner in known] or list(known)
            middle, given = np.mean(shared, 0), np.array([np.mean(known[corner]) for corner in shared])
            z = given.mean() + (points - middle) @ np.linalg.lstsq(shared - middle, given - given.mean(), rcond=0.1)[0]
        heights[cell] = dict(zip(corners[cell], z.tolist(), strict=True))
        for corner, height in heights[cell].items():
            known[corner].append(height)
        waiting.remove(cell)
    return [heights[cell] for cell in sorted(heights)]


def _levels(heights: dict[int, float], sides: list[Side], widest: float) -> list[list[int]]:
    """Groups the cells at a corner by height, given the sides that leave it.

    A solid may have only two walls at a vertical edge, so a gap that more walls would span is closed too.
    """
    order = sorted(heights, key=heights.__getitem__)
    levels = [order[:1]]
    for at, (below, above) in enumerate(pairwise(order), 1):
        upper = order[at:]
        walls = [is_crease for left, right, is_crease in sides if (left in upper) != (right in upper)]
        gap = heights[above] - heights[below]
        if len(walls) > 2 or gap < min(widest, MOST_CREASE_GAP_MM if any(walls) else LEAST_STEP_MM):
            levels[-1].append(above)
        else:
            levels.append([above])
    return levels


def _joined(
    heights: list[dict[Corner, float]], sides: dict[Corner, list[Side]], widest: float
) -> tuple[Array, list[dict[Corner, int]]]:
    """The heights of the solid's vertices, and which vertex each cell has at each of its corners."""
    nodes: list[dict[Corner, int]] = [{} for _ in heights]
    z: list[float] = []
    for corner, own in sides.items():
        here = {cell: heights[cell][corner] for cell, *_ in own if cell != GROUND}
        for level in _levels(here, own, widest):
            for cell in level:
                nodes[cell][corner] = len(z)
            z.append(sum(here[cell] for cell in level) / len(level))
    return np.array(z), nodes


def _at_corners(z: Array, nodes: list[dict[Corner, int]]) -> list[dict[Corner, Any]]:
    return [dict(zip(cell, z[list(cell.values())].tolist(), strict=True)) for cell in nodes]


def _flattened(z: Array, nodes: list[dict[Corner, int]]) -> Array:
    """The nearest heights at which every cell is planar."""
    system = np.eye(len(z))
    for cell in nodes:
        system[np.ix_(*[list(cell.values())] * 2)] += 1e6 * plane_residuals(np.array(list(cell)))
    return np.asarray(np.linalg.solve(system, z))


def corner_heights(
    rings: dict[int, list[list[Corner]]], planes: Array, creases: shapely.Geometry
) -> list[dict[Corner, int]]:
    """For the cells 0, 1, ... of a planar subdivision. Each cell, and `GROUND`, lies on the left of its `rings`."""
    left = {side: cell for cell, own in rings.items() for ring in own for side in pairwise([*ring, ring[0]])}
    is_crease = shapely.dwithin(creases, shapely.points(np.mean(list(left), 1)), 5)
    sides = defaultdict[Corner, list[Side]](list)
    for (start, end), crease in zip(left, is_crease, strict=True):
        pair = left[start, end], left[end, start]
        sides[start].append((*pair, crease and GROUND not in pair))
    corners = [list(dict.fromkeys(corner for ring in rings[cell] for corner in ring)) for cell in range(len(planes))]
    heights = _on_planes(corners, planes)
    for widest in WIDEST_GAPS_MM:
        z, nodes = _joined(heights, sides, widest)
        if abs((flat := _flattened(z, nodes)) - z).max() <= MOST_FLATTENING_MM:
            z = flat
            break
    # Flattening can change the order of the faces at a corner, and so the walls that meet there.
    z, nodes = _joined(_at_corners(z.clip(LEAST_WALL_MM), nodes), sides, 1)
    return _at_corners(z.round().astype(int), nodes)
