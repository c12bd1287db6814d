"""How likely a found roof is one whole building, beyond what the two networks each say of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from ...arrays import Array
from ...overlap import best_iou
from ..types import Roof

TOUCH_M, SHED_M2, MOST_LEANING = 0.8, 10.0, 0.8


def _leaning(outlines: Array) -> Array:
    """The share of each outline that runs along larger ones, of which it may be a mere annex."""
    mine, theirs = shapely.STRtree(outlines).query(outlines, "dwithin", TOUCH_M)
    larger = shapely.area(outlines[theirs]) > shapely.area(outlines[mine])
    mine, beside = mine[larger], shapely.buffer(outlines[theirs[larger]], TOUCH_M, quad_segs=1)
    lengths = shapely.length(shapely.intersection(shapely.boundary(outlines[mine]), beside))
    return np.asarray(np.bincount(mine, lengths, len(outlines)) / shapely.length(outlines))


def judged(roofs: Sequence[Roof], prompts: Sequence[Polygon]) -> list[Roof]:
    """Lowers the confidence of roofs that are small, lean on larger ones, or fit none of the segmenter's prompts.

    The root keeps the mean confidence near the share of buildings that are right.
    """
    outlines = np.array([roof.outline for roof in roofs], object)
    areas, alone = shapely.area(outlines), 1 - _leaning(outlines).clip(max=MOST_LEANING)
    factors = np.sqrt(best_iou(outlines, np.array(prompts, object)) * alone * areas / (areas + SHED_M2))
    return [replace(roof, confidence=roof.confidence * by) for roof, by in zip(roofs, factors.tolist(), strict=True)]
