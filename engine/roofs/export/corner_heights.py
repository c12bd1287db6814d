"""The height of each corner of each roof face, in millimetres.

Planes that were fitted or typed face by face only roughly agree at the corners that the faces share. Here they are made
to agree exactly, unless there is a step between them.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import shapely

from ...arrays import Array

Corner = tuple[int, int]
GROUND = -1
"""The cell that surrounds the building."""
LEAST_STEP_MM, MOST_CREASE_GAP_MM = 300, 2000
"""Faces that are closer at a corner are joined there: any two, and two with a ridge, hip or valley between them."""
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


def _levels(heights: dict[int, float], sides: list[tuple[int, int, bool]]) -> list[list[int]]:
    """Groups the cells at a corner by height. Each side that leaves it has two cells, and may be a crease.

    A solid may have only two walls at a vertical edge, so a gap that more walls would span is closed too.
    """
    order = sorted(heights, key=heights.__getitem__)
    levels = [order[:1]]
    for at, (below, above) in enumerate(pairwise(order), 1):
        upper = order[at:]
        walls = [is_crease for left, right, is_crease in sides if (left in upper) != (right in upper)]
        if len(walls) > 2 or heights[above] - heights[below] < (MOST_CREASE_GAP_MM if any(walls) else LEAST_STEP_MM):
            levels[-1].append(above)
        else:
            levels.append([above])
    return levels


def _flattened(z: Array, nodes: list[dict[Corner, int]]) -> Array:
    """The nearest heights at which every cell is planar, if they are near enough."""
    system = np.eye(len(z))
    for cell in nodes:
        system[np.ix_(*[list(cell.values())] * 2)] += 1e6 * plane_residuals(np.array(list(cell)))
    flat = np.linalg.solve(system, z)
    return flat if abs(flat - z).max() <= MOST_FLATTENING_MM else z


def corner_heights(
    rings: dict[int, list[list[Corner]]], planes: Array, creases: shapely.Geometry
) -> list[dict[Corner, int]]:
    """For the cells 0, 1, ... of a planar subdivision. Each cell, and `GROUND`, lies on the left of its `rings`."""
    left = {side: cell for cell, own in rings.items() for ring in own for side in pairwise([*ring, ring[0]])}
    is_crease = shapely.dwithin(creases, shapely.points(np.mean(list(left), 1)), 5)
    sides = defaultdict[Corner, list[tuple[int, int, bool]]](list)
    for (start, end), crease in zip(left, is_crease, strict=True):
        pair = left[start, end], left[end, start]
        sides[start].append((*pair, crease and GROUND not in pair))
    corners = [list(dict.fromkeys(corner for ring in rings[cell] for corner in ring)) for cell in range(len(planes))]
    heights = _on_planes(corners, planes)
    nodes: list[dict[Corner, int]] = [{} for _ in corners]
    joined: list[float] = []
    for corner, own in sides.items():
        here = {cell: heights[cell][corner] for cell, *_ in own if cell != GROUND}
        for level in _levels(here, own):
            for cell in level:
                nodes[cell][corner] = len(joined)
            joined.append(sum(here[cell] for cell in level) / len(level))
    z = _flattened(np.array(joined), nodes).clip(LEAST_WALL_MM).round().astype(int).tolist()
    return [{corner: z[node] for corner, node in cell.items()} for cell in nodes]
