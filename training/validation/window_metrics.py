"""Pixel F1, and window F1 at overlaps of a half and of 0.8."""

import numpy as np
import shapely
from rasterio.features import rasterize

from ...engine.arrays import Array
from ...engine.overlap import pairwise_iou
from ..datasets.facades import UNLABELLED, WINDOW

SCORES = ("pixel_f1", "window_f1", "tight_f1")


def window_counts(true: Array, mask: Array, quads: Array) -> Array:
    """Hits, found and true for each of `SCORES`. A false window in an unlabelled place does not count."""
    found = shapely.polygons(quads)
    drawn = rasterize(found, mask.shape) > 0 if len(found) else np.zeros(mask.shape, bool)
    true_index, found_index, iou = pairwise_iou(true, found)
    hits = [min(len(np.unique(index[iou > least])) for index in (true_index, found_index)) for least in (0.5, 0.8)]
    x, y = shapely.get_coordinates(shapely.centroid(found)).clip(0, np.subtract(mask.shape[::-1], 1)).astype(int).T
    counted = len(np.union1d(np.flatnonzero(mask[y, x] != UNLABELLED), found_index[iou > 0.5]))
    pixels = [drawn & (mask == WINDOW), drawn & (mask != UNLABELLED), mask == WINDOW]
    return np.array([[each.sum() for each in pixels], *([count, counted, len(true)] for count in hits)])
