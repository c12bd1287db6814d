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
SIDES = np.s_[:, 0], np.s_[0, :], np.s_[:, -1], np.s_[-1, :]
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


def collar(
    values: Array, colour: Colour, metres_per_pixel: float, rim: Array, is_likely: bool = False
) -> tuple[Array | None, bool]:
    """Where (height, width, 3) values are a collar, if anywhere; and whether a larger window might show more of one.

    `rim` says whether the window's left, top, right and bottom sides are the raster's. A larger window is asked for
    only if the colour `is_likely` to be a collar's.
    """
    is_8_bit, least = values.dtype == np.uint8, LEAST_M2 / metres_per_pixel**2
    if cv2.countNonZero(same := _near(values, colour, int(is_8_bit))) < least:
        return None, False
    rim_px, square_px = np.divide(large_for(colour), metres_per_pixel)
    on_sides, stride = np.array([np.count_nonzero(same[side]) for side in SIDES]), max(int(square_px / 3), 1)
    may_hold_square = cv2.erode(same[::stride, ::stride], NEIGHBOURS, borderValue=(0,)).any()
    # Labelling is slow, and most windows have only specks of the colour.
    if not (may_hold_square or on_sides[rim].sum() >= rim_px or (is_likely and on_sides[~rim].any())):
        return None, False
    count, labels = cv2.connectedComponents(same, connectivity=4)
    sides = np.array([np.bincount(labels[side], minlength=count) for side in SIDES])
    is_fill = sides[rim].sum(0) >= rim_px
    if may_hold_square:
        is_fill[labels[cv2.erode(same, np.ones((round(square_px),) * 2), borderValue=(0,)) > 0]] = True
    is_fill[0] = False
    areas = np.bincount(labels[same > 0], minlength=count)
    is_cut = is_likely and bool((sides[~rim].any(0) & ~is_fill & (areas >= least)).any())
    if not is_fill.any():
        return None, is_cut
    fill = is_fill.view(np.uint8)[labels]
    return (_with_fringe(values, colour, fill) if is_8_bit else fill), is_cut
