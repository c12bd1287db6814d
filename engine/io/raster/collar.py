"""Tells a black or white fill that no tag marks from the imagery, with its shadows and glaring roofs."""

from collections.abc import Callable

import cv2
import numpy as np

from ...arrays import Array

BLACK, WHITE = 0, 255
SQUARE_M = {BLACK: 10.0, WHITE: 60.0}
"""No shadow is pure black, and no roof pure white, over a square of this side."""
LEAST_M2 = 10.0


def collar(values: Array, metres_per_pixel: float, corner_colours: Callable[[], set[float]], rim: Array) -> Array:
    """Where (height, width, 3) values are a fill: in regions that hold such a square, or that reach the `rim`.

    Args:
        corner_colours: the greys in the raster's corners. White counts only if it is among them, as does the rim.
        rim: the pixels that are on the raster's border.
    """
    found, least = np.zeros(rim.shape, bool), LEAST_M2 / metres_per_pixel**2
    for colour in (BLACK, WHITE) if values.dtype == np.uint8 else (BLACK,):
        if np.count_nonzero(matches := values == colour) < 3 * least:
            continue
        same = matches[..., 0] & matches[..., 1] & matches[..., 2]
        if same.sum() < least or not ((in_corner := colour in corner_colours()) or colour == BLACK):
            continue
        if same.all():
            return np.asarray(same)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(same.view(np.uint8), connectivity=4)
        square = np.ones((round(SQUARE_M[colour] / metres_per_pixel),) * 2)
        inside = cv2.erode(same.view(np.uint8), square, borderValue=(0,)) > 0
        is_fill = np.bincount(labels[inside | (rim & in_corner)], minlength=count) > 0
        found |= same & (is_fill & (stats[:, cv2.CC_STAT_AREA] >= least))[labels]
    return found
