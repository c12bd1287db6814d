"""Building F1 at an overlap of a half, and the IoU of all built area."""

import numpy as np
import shapely

from ...engine.arrays import Array

SMALLEST_M2 = 4


def building_counts(true: Array, found: Array) -> Array:
    """Hits, found, true, shared area and covered area, from shapes in metres. Tiny ones count only if they are hits."""
    true_index, found_index = shapely.STRtree(found).query(true, "intersects")
    pairs = true[true_index], found[found_index]
    alike = shapely.area(shapely.intersection(*pairs)) > 0.5 * shapely.area(shapely.union(*pairs))
    hits = [np.unique(index[alike]) for index in (found_index, true_index)]
    counts = [
        len(np.union1d(np.flatnonzero(shapely.area(side) >= SMALLEST_M2), hit))
        for side, hit in zip((found, true), hits, strict=True)
    ]
    built = shapely.union_all(true), shapely.union_all(found)
    return np.array([min(map(len, hits)), *counts, shapely.intersection(*built).area, shapely.union(*built).area])
