"""Building F1 at an overlap of a half, and the IoU of all built area."""

import numpy as np
import shapely

from ...engine.arrays import Array
from ...engine.overlap import pairwise_iou

SMALLEST_M2 = 4


def building_counts(true: Array, found: Array) -> Array:
    """Hits, found, true, shared area and covered area, from shapes in metres. Tiny ones count only if they are hits."""
    true_index, found_index, iou = pairwise_iou(true, found)
    hits = [np.unique(index[iou > 0.5]) for index in (found_index, true_index)]
    counts = [
        len(np.union1d(np.flatnonzero(shapely.area(side) >= SMALLEST_M2), hit))
        for side, hit in zip((found, true), hits, strict=True)
    ]
    built = shapely.union_all(true), shapely.union_all(found)
    return np.array([min(map(len, hits)), *counts, shapely.intersection(*built).area, shapely.union(*built).area])
