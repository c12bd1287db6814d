"""Holds labels out by place, since neighbours look alike and a random choice would flatter the model."""

import numpy as np
import shapely
from shapely import Polygon

from ...engine.arrays import Array
from ..sampling import spread

HELD_OUT_SHARE, MOST_HELD_OUT_ROOFS = 0.2, 150
SURROUNDINGS_M = 30


def _halved(points: Array, members: Array, box: Array, depth: int) -> list[tuple[Array, Array]]:
    if not depth:
        return [(members, box)]
    axis = np.ptp(points[members], axis=0).argmax()
    first, second = np.array_split(members[np.argsort(points[members, axis], kind="stable")], 2)
    before, beyond = box.copy(), box.copy()
    before[1, axis] = beyond[0, axis] = points[[first[-1], second[0]], axis].mean()
    return _halved(points, first, before, depth - 1) + _halved(points, second, beyond, depth - 1)


def spatial_split(points: Array, most: int, per_place: int) -> list[tuple[Array, Polygon]]:
    """Boxes far apart that hold about a fifth of the points, and at most about `most`. Each comes with its points."""
    depth = max(int(np.log2(len(points) / per_place)), 2)
    cells = _halved(points, np.arange(len(points)), np.array([[-np.inf] * 2, [np.inf] * 2]), depth)
    wanted = max(round(min(HELD_OUT_SHARE, most / len(points)) * len(cells)), 1)
    places = []
    for members, box in (cells[index] for index in spread(len(cells), wanted)):
        near = np.array([points[members].min(0) - SURROUNDINGS_M, points[members].max(0) + SURROUNDINGS_M])
        places.append((members, shapely.box(*near.clip(*box).ravel())))
    return places
