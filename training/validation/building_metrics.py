"""Building F1 at an overlap of a half, and the IoU of all built area."""

import numpy as np
import shapely

from ...engine.arrays import Array
from ...engine.overlap import pairwise_iou

SMALLEST_M2 = 4


def match(true: Array, found: Array) -> tuple[Array, Array, Array]:
    """The labels that are hit, and the predictions and labels that count. Tiny ones count only if they are hits."""
    true_index, found_index, iou = pairwise_iou(true, found)
    true_hits, found_hits = (np.unique(index[iou > 0.5]) for index in (true_index, found_index))
    counted_found, counted_true = (
        side[np.union1d(np.flatnonzero(shapely.area(side) >= SMALLEST_M2), hits)]
        for side, hits in ((found, found_hits), (true, true_hits))
    )
    return true[true_hits[: len(found_hits)]], counted_found, counted_true


def overlap(true: Array, found: Array) -> list[shapely.Geometry]:
    """The ground that both cover, and that either covers."""
    built = shapely.union_all(true), shapely.union_all(found)
    return [shapely.intersection(*built), shapely.union(*built)]


def building_counts(true: Array, found: Array) -> Array:
    """Hits, found, true, shared area and covered area, from shapes in metres."""
    return np.array([*map(len, match(true, found)), *shapely.area(overlap(true, found))])
