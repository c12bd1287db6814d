"""Quadrangles as (n, 4, 2) arrays of pixels, y down."""

import numpy as np
import shapely

from ...arrays import Array
from ...frames import as_complex

SHARED = 0.45
"""Two quadrangles are one window if they share more than this much of the smaller."""


def ordered(quads: Array) -> Array:
    """Corners as top left, bottom left, bottom right, top right. The left and right sides are the steeper pair."""
    x, y = (quads - quads.mean(1, keepdims=True)).transpose(2, 0, 1)
    around = np.take_along_axis(quads, np.argsort(-np.arctan2(y, x))[..., None], 1)
    sides = np.roll(around, -1, 1) - around
    falling = sides - np.roll(sides, 2, 1)
    first = (falling[..., 1] / np.linalg.norm(falling, axis=-1).clip(1e-9)).argmax(1)
    return np.take_along_axis(around, ((first[:, None] + np.arange(4)) % 4)[..., None], 1)


def is_convex(quads: Array) -> Array:
    """Whether each of some ordered quadrangles turns left at every corner."""
    sides = as_complex(np.roll(quads, -1, 1) - quads)
    return np.asarray(((np.roll(sides, -1, 1) * sides.conj()).imag < 0).all(1))


def distinct(quads: Array) -> Array:
    """Which of some convex quadrangles, listed best first, are no duplicate of a better one."""
    shapes = shapely.polygons(quads)
    better, worse = shapely.STRtree(shapes).query(shapes, "intersects")
    better, worse = better[better < worse], worse[better < worse]
    areas = shapely.area(shapes)
    shared = shapely.area(shapely.intersection(shapes[better], shapes[worse]))
    clash = shared > SHARED * np.minimum(areas[better], areas[worse])
    kept = np.ones(len(quads), bool)
    for winner, loser in sorted(zip(better[clash], worse[clash], strict=True)):
        kept[loser] &= ~kept[winner]
    return kept


def agreed(quads: Array, others: Array, weights: Array) -> Array:
    """Each quadrangle as the weighted mean of those `others` whose boxes overlap its box by more than half."""
    (low, high), (lows, highs) = ((each.min(1), each.max(1)) for each in (quads, others))
    shared = (np.minimum(high[:, None], highs) - np.maximum(low[:, None], lows)).clip(0).prod(2)
    votes = weights * (3 * shared > (high - low).prod(1)[:, None] + (highs - lows).prod(1))
    return np.asarray(np.tensordot(votes / votes.sum(1, keepdims=True), others, 1))
