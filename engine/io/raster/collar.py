"""Tells the fill round a raster's imagery from shadows and glaring roofs of the same colour: a collar is large.

It runs far along the raster's rim. Away from the rim, it holds a square that no shadow or roof of one colour does.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Array

Colour = tuple[float, ...]
BLACK: Colour = (0, 0, 0)
LEAST_M2 = 2.0
NEIGHBOURS = np.ones((3, 3), np.uint8)
FRINGE_PX, FAINT_GREYS, FRINGE_GREYS = 16, 16, 48
"""JPEG's noise reaches across one of its blocks. It is mostly faint, and seldom stronger than the last."""


class Large(NamedTuple):
    rim_m: float
    square_m: float


def large_for(colour: Colour) -> Large:
    return Large(20, 10) if max(colour) <= FAINT_GREYS else Large(50, 60)


def _near(values: Array, colour: Colour, greys: int) -> Array:
    return cv2.inRange(values, np.subtract(colour, greys, dtype=float), np.add(colour, greys, dtype=float))


def _with_fringe(values: Array, colour: Colour, fill: Array) -> Array:
    """Adds the noise that lossy compression leaves along a fill, if there is any."""
    beside = cv2.dilate(fill, NEIGHBOURS) > fill
    if not beside.any() or (_near(values, colour, FAINT_GREYS)[beside] > 0).mean() < 0.5:
        return fill
    near, grown = _near(values, colour, FRINGE_GREYS) & 1, fill
    for _ in range(FRINGE_PX):
        grown = cv2.bitwise_and(cv2.dilate(grown, NEIGHBOURS), near)
    return cv2.dilate(grown, NEIGHBOURS, iterations=2)


def collar(values: Array, colour: Colour, metres_per_pixel: float, rim: Array) -> tuple[Array | None, bool]:
    """Where (height, width, 3) values are a collar, if anywhere; and whether a larger window might show more of one.

    `rim` says whether the window's left, top, right and bottom sides are the raster's.
    """
    is_8_bit, least = values.dtype == np.uint8, LEAST_M2 / metres_per_pixel**2
    if cv2.countNonZero(same := _near(values, colour, int(is_8_bit))) < least:
        return None, False
    count, labels, stats, _ = cv2.connectedComponentsWithStats(same, connectivity=4)
    sides = np.array(
        [np.bincount(side, minlength=count) for side in (labels[:, 0], labels[0], labels[:, -1], labels[-1])]
    )
    rim_px, square_px = np.divide(large_for(colour), metres_per_pixel)
    is_fill = sides[rim].sum(0) >= rim_px
    if ((stats[1:, 2:4].min(1) >= square_px) & ~is_fill[1:]).any():
        is_fill[labels[cv2.erode(same, np.ones((round(square_px),) * 2), borderValue=(0,)) > 0]] = True
    is_fill[0] = False
    is_cut = bool((sides[~rim].any(0) & ~is_fill & (stats[:, cv2.CC_STAT_AREA] >= least))[1:].any())
    if not is_fill.any():
        return None, is_cut
    fill = is_fill.view(np.uint8)[labels]
    return (_with_fringe(values, colour, fill) if is_8_bit else fill), is_cut
